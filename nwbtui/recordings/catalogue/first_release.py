"""Formats that 0.1.0 read through NeuroConv, and that have readers of their own now.

NeuroConv still reads them where it is named, in a preview or Zarr, and to verify the files of that release.
"""

from nwbtui.recordings.catalogue.entry import Entry

# fmt: off
_ENTRIES = (
    Entry("neurophotometrics", "Neurophotometrics", "NPMFiberPhotometryInterface", "photometry", "npm-fp", (".csv",)),
    Entry("pyphotometry", "pyPhotometry", "PyPhotometryFiberPhotometryInterface", "photometry", "pyphotometry-fp",
          (".ppd",)),
)
# fmt: on
_BY_NAME = {name.casefold(): entry for entry in _ENTRIES for name in (entry.name, entry.interface)}


def earlier_entry(name: str) -> Entry | None:
    return _BY_NAME.get(name.strip().casefold())
