"""Plain, ImageJ and OME stacks, where NeuroConv's reader assumes what the file does not say."""

from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from nwbtui.core.errors import NwbtuiError
from nwbtui.nwb.neuroconv_formats.read_guard import place_of
from nwbtui.recordings.model import Part

INTERFACE = "TiffImagingInterface"
MOST_PLANES = 2**8
_AXES = "CZT"


def open_tiff(path: Path) -> Any:
    """tifffile works out where an old ScanImage file's pages lie, and can miss the last. Here it follows them."""
    from tifffile import TiffFile

    tiff = TiffFile(path, is_scanimage=False)
    if not (tiff.is_bigtiff or tiff.is_imagej) and tiff.filehandle.size > 2**32:
        tiff.close()
        message = f"{path} is over 4 GB, and a TIFF file of its kind cannot say where its later pages lie."
        raise NwbtuiError("format_refused", message, ["Keep the original.", "Save it again as BigTIFF."])
    return tiff


@cache
def stack_interface() -> Any:
    """NeuroConv's interface, with its files opened by `open_tiff`."""
    import tifffile
    from neuroconv.datainterfaces import TiffImagingInterface

    theirs = TiffImagingInterface.get_extractor_class()
    library = SimpleNamespace(TiffFile=open_tiff, TIFF=tifffile.TIFF)
    extractor: Any = type(theirs.__name__, (theirs,), {})
    extractor._tifffile = property(lambda self: library, lambda self, module: None)
    return type(INTERFACE, (TiffImagingInterface,), {"get_extractor_class": staticmethod(lambda: extractor)})


def layout(path: Path) -> dict[str, Any]:
    """The channels and planes of an ImageJ or OME stack, whose pages would each be taken for a moment."""
    with open_tiff(path) as tiff:
        series = tiff.series[0]
        sizes = {axis: size for axis, size in zip(series.axes, series.shape, strict=True) if size > 1}
    if len(sizes.keys() - set("YXS")) < 2:
        return {}  # tifffile calls the frames of a plain movie channels, unless it is told otherwise
    if "T" not in sizes:
        # ImageJ calls the pages of any plain stack slices.
        sizes = {axis.replace("Z", "T"): size for axis, size in sizes.items()}
    if not sizes.keys() & {"C", "Z"}:
        return {}
    fastest_first = [axis for axis in reversed(sizes) if axis in _AXES]
    return {
        "dimension_order": "".join(dict.fromkeys([*fastest_first, *_AXES])),
        "num_channels": sizes.get("C", 1),
        "num_planes": sizes.get("Z", 1),
    }


def check_planes(interface: Any, path: Path) -> None:
    """The reader counts planes in 8 bits, and would put the later ones among the first."""
    extractor = interface.imaging_extractor
    if extractor.is_volumetric and extractor.get_num_planes() > MOST_PLANES:
        message = f"{path} has more than {MOST_PLANES} planes, which NeuroConv would put out of order."
        raise NwbtuiError("format_refused", message, ["Save it as several stacks with fewer planes."])


def spare_pages(part: Part, interfaces: list[Any]) -> str:
    stacks = [each.imaging_extractor for each in interfaces]
    spare = -sum(
        each.get_num_samples() * (each.get_num_planes() if each.is_volumetric else 1) for each in stacks
    )
    for path in part.arguments.get("file_paths") or [place_of(part)]:
        with open_tiff(path) as tiff:
            # ImageJ gives a stack of over 4 GB one page only, and the rest follow it unlisted.
            spare += max(len(tiff.pages), (tiff.imagej_metadata or {}).get("images", 0))
    return "the pages that are not frames of the series" if spare else ""
