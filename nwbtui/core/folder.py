"""The files of a folder that a receipt covers, and the few that are known by name to hold no recorded data."""

import os
from collections.abc import Iterator
from pathlib import Path

# Where videos are kept beside NWB files. It is output, so no search goes into it.
VIDEO_FOLDER = "nwb-videos"
VIDEO_SUFFIXES = (".mp4", ".avi", ".mov", ".mkv", ".wmv", ".flv")
_LITTER = {".ds_store", "thumbs.db", "desktop.ini", "__macosx"}
_DERIVED = {
    "kilosort.log", "kilosort2.log", "kilosort2_5.log", "kilosort3.log", "kilosort4.log", "phy.log",
    "pc_feature_ind.npy", "pc_features.npy", "similar_templates.npy", "temp_wh.dat",
    "template_feature_ind.npy", "template_features.npy", "templates.npy", "templates_ind.npy",
    "whitening_mat.npy", "whitening_mat_dat.npy", "whitening_mat_inv.npy",
}  # fmt: skip


def is_litter(name: str) -> bool:
    return name.startswith("._") or name.lower() in _LITTER


def is_derived(path: Path) -> bool:
    """Whether it is one of a sorter's working files, in that sorter's folder."""
    return path.name in _DERIVED and os.path.lexists(path.with_name("spike_times.npy"))


def files_in(folder: Path) -> Iterator[Path]:
    """Every file at or below `folder`. A link, and a folder that cannot be listed, stand for what they hold."""
    pending = [folder]
    while pending:
        current = pending.pop()
        try:
            with os.scandir(current) as entries:
                for entry in entries:
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(Path(entry.path))
                    else:
                        yield Path(entry.path)
        except FileNotFoundError:
            continue
        except OSError:
            yield current
