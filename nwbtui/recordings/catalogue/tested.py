"""The formats that a test converts: from a rig's own files, or from files written to the published format."""

from typing import Literal

from nwbtui.recordings.catalogue.superseded import SUPERSEDED

# Each has a test that compares its NWB file with an independent reading of a real file, and accounts for the bytes.
HELD_IN_FULL = (
    "openephys-binary", "openephys-legacy", "spikeglx", "intan", "abf", "audio", "deeplabcut", "edf",
    "kilosort", "phy", "trials", "neurophotometrics", "pyphotometry", "sleap-analysis", "video",
)  # fmt: skip
# A real file of each of these is compared too, but not all that it holds is copied.
_REAL = (
    *HELD_IN_FULL, *SUPERSEDED.values(), "mda", "scanimage-legacy", "spikegadgets", "suite2p", "tiff",
    "bpod", "pybpod", "pycontrol", "medpc",
)  # fmt: skip
_GENERATED = ("whitematter", "caiman", "mcsraw", "scanimage", "tdt")
UNPROVEN = "converted, but no test on a real file shows that nwbtui takes all that this format holds"


def tested_with(name: str) -> Literal["real", "generated"] | None:
    name = SUPERSEDED.get(name, name)
    return "real" if name in _REAL else "generated" if name in _GENERATED else None


def held_in_full(format_name: str) -> bool:
    """Whether a receipt may say that the output holds all that a file of this format does."""
    return format_name in HELD_IN_FULL
