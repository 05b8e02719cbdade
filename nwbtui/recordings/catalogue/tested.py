"""The formats that a test converts: from a rig's own files, or from files written to the published format."""

from typing import Literal

_REAL = ("openephys-binary", "openephys-legacy", "abf", "edf", "deeplabcut")
_GENERATED = (
    "spikeglx", "intan", "audio", "blackrock", "mda", "neuroscope", "phy", "suite2p", "tiff", "trials",
    "video", "whitematter", "axona", "axona-lfp", "caiman", "kilosort", "mcsraw", "neuralynx",
    "neuralynx-sorting", "neuroscope-lfp", "plexon", "plexon-sorting", "scanimage", "spikegadgets", "tdt",
)  # fmt: skip


def tested_with(name: str) -> Literal["real", "generated"] | None:
    return "real" if name in _REAL else "generated" if name in _GENERATED else None
