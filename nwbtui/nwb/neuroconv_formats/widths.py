"""The type of sample that a header states, held against the one that a reader returns."""

import itertools
from pathlib import Path
from typing import Any

import numpy as np

from nwbtui.core.errors import NwbtuiError
from nwbtui.nwb.neuroconv_formats import tiff
from nwbtui.recordings.model import Part


def check_frames(part: Part, interface: Any) -> None:
    """The readers force every page of a TIFF file into one type.

    A microscope writes one type throughout, so only a stack from elsewhere has all of its pages checked.
    """
    plain = part.interface == tiff.INTERFACE
    files = [each for each in part.files if plain or each.suffix.lower() in (".tif", ".tiff")]
    for path in files if plain else files[:1]:
        from tifffile import TiffFile

        returned = np.dtype(interface.imaging_extractor.get_dtype())
        with TiffFile(path) as stack:
            for number, page in enumerate(itertools.islice(stack.pages, None if plain else 1), 1):
                if page.dtype is not None and not np.can_cast(page.dtype, returned):
                    raise _altered(path, f"{page.dtype} pixels on page {number:,}", returned)


def _altered(path: Path, stated: str, returned: np.dtype[Any]) -> NwbtuiError:
    return NwbtuiError(
        "format_refused",
        f"{path} has {stated}, but its reader gives {returned.name}, which would change their values.",
        ["Keep the original.", "Export it again, with one type of sample throughout."],
    )
