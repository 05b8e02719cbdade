"""The signatures of a sorter's folder. One reader serves both, so a folder has only one of the two names."""

from pathlib import Path

from nwbtui.recordings.catalogue.entry import Folder

_KILOSORT_FILES = ("cluster_KSLabel.tsv", "rez.mat", "ops.npy", "kilosort4.log")
_ARRAYS = (
    "spike_times.npy",
    "spike_clusters.npy",
    "spike_templates.npy",
    "amplitudes.npy",
    "spike_positions.npy",
)


def phy(path: Path, folder: Folder) -> bool:
    return _is_sorting(path, folder) and not any(map(folder.has, _KILOSORT_FILES))


def kilosort(path: Path, folder: Folder) -> bool:
    return _is_sorting(path, folder) and any(map(folder.has, _KILOSORT_FILES))


def files(path: Path, folder: Folder) -> list[Path]:
    tables = [table for table in folder.ending(".tsv", ".csv") if table.name.startswith("cluster_")]
    return [path / name for name in ("params.py", *_ARRAYS) if folder.has(name)] + tables


def _is_sorting(path: Path, folder: Folder) -> bool:
    return (
        path.name == "spike_times.npy"
        and any(map(folder.has, ("params.py", "spike_clusters.npy", "spike_templates.npy")))
        and folder.head(path).startswith(b"\x93NUMPY")
    )
