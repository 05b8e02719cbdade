"""The analysis.h5 file that SLEAP exports: a track for each animal, from the video's first frame on."""

import json
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from nwbtui.core.decode import as_text
from nwbtui.core.errors import NwbtuiError, malformed, unreadable
from nwbtui.core.text import size_text
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.sources.frame_times import KEYS, own_frames
from nwbtui.recordings.sources.model import Options, Source, SourceFormat, Text
from nwbtui.recordings.sources.poses import Animal, Poses

MOST_BYTES = 2_000_000_000
# The order of each array's axes, unless its `dims` attribute gives another.
AXES = {
    "tracks": ["track", "xy", "node", "frame"],
    "point_scores": ["track", "node", "frame"],
    "instance_scores": ["track", "frame"],
    "tracking_scores": ["track", "frame"],
    "track_occupancy": ["frame", "track"],
}
NOTES = ("labels_path", "video_path", "video_ind", "provenance")
NAMES = ("node_names", "track_names", "edge_inds", "edge_names")


def is_sleap(path: Path) -> bool:
    if path.suffix.lower() not in (".h5", ".hdf5"):
        return False
    import h5py

    try:
        with h5py.File(path, locking=False) as file:
            return all(name in file for name in ("tracks", "node_names", "track_occupancy"))
    except (OSError, KeyError, RuntimeError, ValueError):
        return False


def read_sleap(path: Path, options: Options, ledger: Ledger) -> Source:
    import h5py

    source = Source(path.name, SLEAP.name, path, [path], options=dict(options))
    try:
        path.open("rb").close()
    except OSError as error:
        raise unreadable(path, error) from None
    try:
        with h5py.File(path, locking=False) as file:
            animals = _animals(path, file)
            notes = {name: as_text(file[name][()]) for name in NOTES if name in file}
            notes |= {name: as_text(value) for name, value in file.attrs.items()}
            unknown = sorted(file.keys() - {*AXES, *NOTES, *NAMES})
    except (OSError, LookupError, TypeError, ValueError, RuntimeError, AttributeError):
        raise malformed(path, "it is damaged, or is not an analysis file as SLEAP exports one") from None
    # Either kind of slash parts a Windows path, and the file may come from any system.
    video = str(options.get("video") or PureWindowsPath(notes.get("video_path", "")).stem or path.stem)
    rows = np.arange(len(animals[0].points))
    frames = own_frames(source, video, len(rows), ledger)
    confidence = "The score that SLEAP gave the point."
    source.contents.append(Poses("SLEAP", None, video, animals, rows, frames, confidence, whole=False))
    source.contents.append(Text(f"{path.name} notes", json.dumps(notes, indent=1, ensure_ascii=False)))
    if unknown:
        ledger.left_behind(path, f"converted but for {', '.join(unknown)}")
    else:
        ledger.converted(path)
    return source


def _animals(path: Path, file: Any) -> list[Animal]:
    if (size := sum(file[name].nbytes for name in AXES if name in file)) > MOST_BYTES:
        raise NwbtuiError(
            "source_too_large",
            f"The tracks of {path} take {size_text(size)}, and the limit is {size_text(MOST_BYTES)}.",
            ["In SLEAP, join the pieces of each animal's track, and export the analysis file again."],
        )
    arrays = {name: _in_order(file[name], axes) for name, axes in AXES.items() if name in file}
    arrays["track_occupancy"] = arrays["track_occupancy"].T
    tracks, scores = arrays.pop("tracks"), arrays.pop("point_scores", None)
    parts, names = ([as_text(each) for each in file.get(key, ())] for key in ("node_names", "track_names"))
    if not tracks.size:
        raise malformed(path, "it holds no frames")
    number, _, _, frames = tracks.shape
    edges = [(int(first), int(second)) for first, second in file.get("edge_inds", ())]
    names = names or ([""] if number == 1 else [str(each) for each in range(number)])
    if (
        tracks.shape[:3] != (len(names), 2, len(parts))
        or (scores is not None and scores.shape != (number, len(parts), frames))
        or any(each.shape != (number, frames) for each in arrays.values())
        or any(not 0 <= end < len(parts) for edge in edges for end in edge)
    ):
        raise malformed(path, "its arrays do not agree on the numbers of tracks, parts and frames")
    return [
        Animal(
            name,
            parts,
            tracks[track].transpose(2, 1, 0),
            None if scores is None else scores[track].T,
            edges,
            {key: values[track] for key, values in arrays.items()},
        )
        for track, name in enumerate(names)
    ]


def _in_order(dataset: Any, axes: list[str]) -> np.ndarray:
    stored = dataset.attrs.get("dims", axes)
    stored = json.loads(stored) if isinstance(stored, str | bytes) else list(map(as_text, stored))
    if dataset.dtype.kind not in "biuf":
        raise TypeError(dataset.name)
    return dataset[()].transpose([stored.index(axis) for axis in axes])


SLEAP = SourceFormat("sleap-analysis", "SLEAP analysis file", is_sleap, read_sleap, (*KEYS, "video"))
