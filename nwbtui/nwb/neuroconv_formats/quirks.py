"""Which of a vendor's corrections each interface gets. The corrections themselves are in the vendor's module."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

from nwbtui.nwb.neuroconv_formats import (
    axon,
    axona,
    blackrock,
    caiman,
    edf,
    lightningpose,
    mcs,
    plexon,
    scanimage,
    suite2p,
    tiff,
)

MENDS: dict[str, Callable[[Any, Path], None]] = {
    axona.RAW: axona.mend_tetrodes,
    caiman.INTERFACE: caiman.mend,
    mcs.INTERFACE: mcs.mend,
    "PlexonLFPInterface": plexon.mend_recording,
    "PlexonRecordingInterface": plexon.mend_recording,
    "PlexonSortingInterface": plexon.mend_sorting,
    scanimage.INTERFACE: scanimage.check_pages,
    suite2p.INTERFACE: suite2p.mend,
    tiff.INTERFACE: tiff.check_planes,
}


# What the start that NeuroConv states should be, by the beginning of the interface's name.
STARTS: dict[str, Callable[[Any, Any], datetime | None]] = {
    "AxonIntracellular": axon.true_start,
    "Blackrock": blackrock.true_start,
    "EDF": edf.true_start,
    "LightningPose": lightningpose.no_start,
}
