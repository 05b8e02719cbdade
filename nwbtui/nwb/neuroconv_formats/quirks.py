"""Corrections to an interface that has just been opened, where its reader assumes what the file does not say."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from nwbtui.nwb.neuroconv_formats import axona, plexon, poses, scanimage, tiff


def _mcs(interface: Any, path: Path) -> None:
    """Neo takes a signed export for unsigned, and gives every channel the electrodes' gain."""
    recording = interface.recording_extractor
    neo = recording.neo_reader
    if neo._info["adc_zero"] == 0:
        recording._dtype = np.dtype(np.int16)
        neo._buffer_descriptions[0][0]["0"]["dtype"] = "int16"
    electrode = np.char.startswith(neo._info["channel_names"], "El")
    for key, otherwise in (
        ("physical_unit", ""),
        ("gain_to_physical_unit", 1),
        ("offset_to_physical_unit", 0),
    ):
        recording.set_property(key, np.where(electrode, recording.get_property(key), otherwise))


def _turn_masks(extractor: Any) -> None:
    """NWB's masks and images have x first. NeuroConv turns the images, and leaves the masks with y first."""
    masks = [mask[:, [1, 0, 2]] for mask in extractor.get_roi_pixel_masks()]
    extractor.get_roi_pixel_masks = lambda: masks


def _suite2p(interface: Any, path: Path) -> None:
    """The correlation image covers a part of the frame, and the reader counts its rows from the wrong edge."""
    extractor = interface.segmentation_extractor
    _turn_masks(extractor)
    options = extractor.options
    if "Vcorr" in options and options["Vcorr"].shape != tuple(extractor.get_frame_shape()):
        image = np.zeros(extractor.get_frame_shape(), options["Vcorr"].dtype)
        image[slice(*options["yrange"]), slice(*options["xrange"])] = options["Vcorr"]
        extractor._summary_images["correlation"] = image


def _caiman(interface: Any, path: Path) -> None:
    """The reader calls the sum of the background a mean image, and accepts cells that were never evaluated."""
    extractor = interface.segmentation_extractor
    _turn_masks(extractor)
    extractor._summary_images.pop("mean", None)
    accepted = extractor._estimates.get("idx_components")
    if accepted is None or extractor._is_scalar_dataset(accepted):
        del extractor._properties["is_accepted"]


MENDS: dict[str, Callable[[Any, Path], None]] = {
    axona.RAW: axona.mend_tetrodes,
    "CaimanSegmentationInterface": _caiman,
    poses.DEEPLABCUT: poses.check_columns,
    "MCSRawRecordingInterface": _mcs,
    "PlexonLFPInterface": plexon.mend_recording,
    "PlexonRecordingInterface": plexon.mend_recording,
    "PlexonSortingInterface": plexon.mend_sorting,
    scanimage.INTERFACE: scanimage.check_pages,
    "Suite2pSegmentationInterface": _suite2p,
    tiff.INTERFACE: tiff.check_planes,
}
