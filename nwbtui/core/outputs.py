"""The kinds of output, their names, and how to tell that one has changed."""

import os
from pathlib import Path

PREVIEW_ENDING = ".PREVIEW.nwb.h5"
ZARR_ENDING = ".nwb.zarr"
PREVIEW_SECONDS = 5
PREVIEW_NOTICE = (
    f"This is a preview of the first {PREVIEW_SECONDS} seconds of each signal. "
    "It does not hold all of the data."
)


def ending_of(zarr: bool, preview: bool) -> str:
    return PREVIEW_ENDING if preview else ZARR_ENDING if zarr else ""


def report_path_of(nwb_path: Path) -> Path:
    return nwb_path.with_suffix(".report.json")


def rest_path_of(nwb_path: Path) -> Path:
    return nwb_path.with_suffix(".rest.zip")


def separate_path(nwb_path: Path) -> Path:
    """Of the file for processed data, as DANDI would name it."""
    return nwb_path.with_name(f"{nwb_path.stem}_desc-processed.nwb")


def kept_beside(nwb_path: Path) -> list[Path]:
    """An output, its file of processed data, the reports on both, and its pack."""
    files = (nwb_path, separate_path(nwb_path))
    reports = (each for file in files for each in (report_path_of(file), file.with_suffix(".report.html")))
    return [*files, *reports, rest_path_of(nwb_path)]


def stamp_of(path: Path) -> str:
    """Tells whether a file has changed since. A file that is not there has an empty stamp."""
    try:
        parts = [each.stat() for each in _parts_of(path)]
    except OSError:
        return ""
    return f"{sum(part.st_size for part in parts)}:{max((part.st_mtime_ns for part in parts), default=0)}"


def _parts_of(path: Path) -> list[Path]:
    """A Zarr folder's own time does not move when a chunk is lost or changed. Its working files do not count."""
    if not (path.name.endswith(ZARR_ENDING) and path.is_dir()):
        return [path]
    parts = []
    for folder, below, names in os.walk(path):
        below[:] = [name for name in below if not name.startswith(".nwbtui")]
        parts += [Path(folder, name) for name in names]
    return parts


def mount_of(path: Path) -> str:
    """Where the disk that holds `path` is attached. Empty for a drive that is not there."""
    places = (path, *path.parents)
    return next((str(each) for each in places if os.path.ismount(each) and os.path.lexists(each)), "")
