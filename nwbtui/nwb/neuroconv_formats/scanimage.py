"""What NeuroConv's ScanImage reader gets wrong."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from nwbtui.core.errors import NwbtuiError

INTERFACE = "ScanImageImagingInterface"
MOST_PAGES = 2**16
SAVED_CHANNELS = "SI.hChannels.channelSave"


@contextlib.contextmanager
def channels_as_a_list() -> Iterator[None]:
    """ScanImage writes its channels as a column, `[1;2]`. tifffile gives rows, and the reader needs one list."""
    from tifffile import tifffile

    parse = tifffile.matlabstr2py

    def flattened(text: str, /) -> Any:
        values = parse(text)
        if isinstance(values, dict) and isinstance(values.get(SAVED_CHANNELS), list):
            values[SAVED_CHANNELS] = np.ravel(values[SAVED_CHANNELS]).tolist()
        return values

    tifffile.matlabstr2py = flattened
    try:
        yield
    finally:
        tifffile.matlabstr2py = parse


def check_pages(interface: Any, path: Path) -> None:
    """The reader counts a file's pages in 16 bits, and would give the first ones again."""
    if max(interface.imaging_extractor._ifds_per_file) > MOST_PAGES:
        message = f"NeuroConv would repeat the frames of {path} after page {MOST_PAGES:,}."
        raise NwbtuiError(
            "format_refused", message, ["Keep the original, and log fewer frames to each file."]
        )


def drop_angles(metadata: Any) -> None:
    """ScanImage gives the field's size and place as angles of its mirrors, which NeuroConv takes for micrometres."""
    for plane in metadata["Ophys"]["ImagingPlanes"].values():
        for key in ("grid_spacing", "grid_spacing_unit", "origin_coords", "origin_coords_unit"):
            plane.pop(key, None)
