"""Opening a file that is said to be NWB, with a plain message where it is not."""

import re
from pathlib import Path

import h5py

from nwbtui.core.errors import NwbtuiError, cause_of, unreadable
from nwbtui.nwb.journal import in_use, recover


def open_nwb(path: Path) -> h5py.File:
    """Read-only."""
    try:
        if not path.is_file():
            path.stat()
            raise _not_nwb(path, "it is not a file")
        path.open("rb").close()
    except (OSError, ValueError) as error:
        raise unreadable(path, error) from None
    recover(path)
    try:
        file = h5py.File(path, "r")
    except OSError as error:
        if isinstance(error, BlockingIOError) or re.search("unable to lock|already open", str(error)):
            raise in_use(path) from None
        if "signature not found" in str(error):
            raise _not_nwb(path, "it is not an HDF5 file") from None
        cause = "it is cut short" if "truncated" in str(error) else f"it is damaged ({cause_of(error)})"
        remedies = ["Copy it again, or wait for the copy to finish.", "Or convert the recording again."]
        raise NwbtuiError("damaged_nwb", f"Cannot open {path}: {cause}.", remedies) from None
    if "nwb_version" not in file.attrs and "nwb_version" not in file:
        file.close()
        raise _not_nwb(path, "it is HDF5, but has no NWB version")
    return file


def _not_nwb(path: Path, cause: str) -> NwbtuiError:
    remedies = ["Give the path of an .nwb file.", "To make one from a recording, run `nwbtui convert`."]
    return NwbtuiError("not_nwb", f"{path} is not an NWB file: {cause}.", remedies)
