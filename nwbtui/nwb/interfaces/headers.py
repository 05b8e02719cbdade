"""What a file's header says, where NeuroConv's interface does not look and would assume something else."""

import math
from pathlib import Path
from typing import Any

from defusedxml.ElementTree import fromstring

from nwbtui.recordings.header_text import read_header_text

_TIFF_AXES = "CZT"


def is_neuroscope_lfp(interface: str, path: Path) -> bool:
    """Neo gives these files the rate of the wideband .dat."""
    return interface.startswith("NeuroScope") and path.suffix.lower() in (".lfp", ".eeg")


def neuroscope_lfp_rate(path: Path) -> dict[str, float]:
    root = fromstring(read_header_text(path.with_suffix(".xml")))
    try:
        rate = float(root.findtext("fieldPotentials/lfpSamplingRate", ""))
    except ValueError:
        return {}
    return {"sampling_frequency": rate} if 0 < rate < math.inf else {}


def tiff_layout(path: Path) -> dict[str, Any]:
    """The channels and planes of an ImageJ or OME stack, whose pages would each be taken for a moment."""
    from tifffile import TiffFile

    with TiffFile(path) as tiff:
        series = tiff.series[0]
        sizes = {axis: size for axis, size in zip(series.axes, series.shape, strict=True) if size > 1}
    if len(sizes.keys() - set("YXS")) < 2:
        return {}  # tifffile calls the frames of a plain movie channels, unless it is told otherwise
    if "T" not in sizes:
        # ImageJ calls the pages of any plain stack slices.
        sizes = {axis.replace("Z", "T"): size for axis, size in sizes.items()}
    if not sizes.keys() & {"C", "Z"}:
        return {}
    fastest_first = [axis for axis in reversed(sizes) if axis in _TIFF_AXES]
    return {
        "dimension_order": "".join(dict.fromkeys([*fastest_first, *_TIFF_AXES])),
        "num_channels": sizes.get("C", 1),
        "num_planes": sizes.get("Z", 1),
    }


def edf_spare_bytes(path: Path) -> int:
    """A recorder that stops abruptly leaves more records than its header counts, and pyedflib ignores them."""
    with path.open("rb") as file:
        head = file.read(256)
        signals = int(head[252:])
        file.seek(256 + 216 * signals)
        samples = sum(int(file.read(8)) for _ in range(signals))
    width = 3 if head.startswith(b"\xff") else 2
    return path.stat().st_size - 256 * (signals + 1) - int(head[236:244]) * samples * width


def edf_signal_notes(path: Path) -> str:
    """Each signal's label, transducer and prefiltering, as a table with tabs."""
    with path.open("rb") as file:
        signals = int(file.read(256)[252:])
        head = file.read(216 * signals).decode("latin-1")
    columns = [
        [head[offset * signals + width * number :][:width].strip() for number in range(signals)]
        for offset, width in ((0, 16), (16, 80), (136, 80))
    ]
    rows = [("label", "transducer", "prefiltering"), *zip(*columns, strict=True)]
    return "".join("\t".join(row) + "\n" for row in rows)
