"""In Zarr a series is a folder, and Windows keeps some names, such as Intan's AUX, for devices."""

import re
from collections.abc import Iterator

from nwbtui.nwb.check.checksums import Manifest
from nwbtui.recordings.model import Experiment, Series

_RESERVED = re.compile(r"aux|con|nul|prn|(com|lpt)\d", re.IGNORECASE)
_ENDING = "_signals"


def _reserved(experiment: Experiment) -> Iterator[Series]:
    return (series for series in experiment.series if _RESERVED.fullmatch(series.name))


def rename_reserved(experiment: Experiment) -> None:
    for series in _reserved(experiment):
        series.name += _ENDING


def rename_as_in(manifest: Manifest, experiment: Experiment) -> None:
    """A folder that was written on Windows may be verified anywhere."""
    for series in _reserved(experiment):
        if any(f"/{series.name}{_ENDING}/" in path for path in manifest.arrays):
            series.name += _ENDING
