"""Suite2p's results."""

from pathlib import Path
from typing import Any

import numpy as np

from nwbtui.nwb.neuroconv_formats.masks import turn_masks

INTERFACE = "Suite2pSegmentationInterface"
TRACES = {"F.npy", "Fneu.npy", "spks.npy", "F_chan2.npy", "Fneu_chan2.npy"}


PARTLY = {
    "stat.npy": "the masks are converted, and the other statistics of each cell are not",
    "ops.npy": "the mean and correlation images are converted, and the settings and motion are not",
    "iscell.npy": "which regions are cells is converted, and the classifier's probabilities are not",
}


def mend(interface: Any, path: Path) -> None:
    """The correlation image covers a part of the frame, and the reader counts its rows from the wrong edge."""
    extractor = interface.segmentation_extractor
    turn_masks(extractor)
    options = extractor.options
    if "Vcorr" in options and options["Vcorr"].shape != tuple(extractor.get_frame_shape()):
        image = np.zeros(extractor.get_frame_shape(), options["Vcorr"].dtype)
        image[slice(*options["yrange"]), slice(*options["xrange"])] = options["Vcorr"]
        extractor._summary_images["correlation"] = image
