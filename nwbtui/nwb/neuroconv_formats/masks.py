"""What the readers of segmentations share."""

from typing import Any


def turn_masks(extractor: Any) -> None:
    """NWB's masks and images have x first. NeuroConv turns the images, and leaves the masks with y first."""
    masks = [mask[:, [1, 0, 2]] for mask in extractor.get_roi_pixel_masks()]
    extractor.get_roi_pixel_masks = lambda: masks
