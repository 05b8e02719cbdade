"""CaImAn's results."""

from pathlib import Path
from typing import Any

from nwbtui.nwb.neuroconv_formats.masks import turn_masks

INTERFACE = "CaimanSegmentationInterface"


def mend(interface: Any, path: Path) -> None:
    """The reader calls the sum of the background a mean image, and accepts cells that were never evaluated."""
    extractor = interface.segmentation_extractor
    turn_masks(extractor)
    extractor._summary_images.pop("mean", None)
    accepted = extractor._estimates.get("idx_components")
    if accepted is None or extractor._is_scalar_dataset(accepted):
        del extractor._properties["is_accepted"]
