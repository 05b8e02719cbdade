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
    lightningpose,
    mcs,
    miniscope,
    plexon,
    scanimage,
    scanimage_legacy,
    spikegadgets,
    suite2p,
    tdt,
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
    spikegadgets.INTERFACE: spikegadgets.mend,
    suite2p.INTERFACE: suite2p.mend,
    tiff.INTERFACE: tiff.check_planes,
}


# What the start that NeuroConv states should be, by the beginning of the interface's name.
STARTS: dict[str, Callable[[Any, Any], datetime | None]] = {
    "AxonIntracellular": axon.true_start,
    "Blackrock": blackrock.true_start,
    "LightningPose": lightningpose.no_start,
    "MiniscopeImaging": miniscope.true_start,
}

# Starts that are read without opening the interface, so that none is asked for beside the interface's own questions.
HEADER_STARTS: dict[str, Callable[[Path], datetime | None]] = {
    axon.INTERFACE: axon.start_in,
    scanimage_legacy.INTERFACE: lambda path: scanimage_legacy.settings_of(path).start,
    spikegadgets.INTERFACE: spikegadgets.start_in,
    tdt.INTERFACE: tdt.start_in,
}
