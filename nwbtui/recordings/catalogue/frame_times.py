"""The file beside a video or its poses that gives the time of each frame."""

import re
from pathlib import Path

from nwbtui.core.folder import VIDEO_SUFFIXES
from nwbtui.recordings.catalogue.entry import Folder

SUFFIXES = (".csv", ".tsv", ".txt", ".npy")
_WORDS = r"(frame|camera|cam|video)[\W_]?time(s|[\W_]?stamps?)?|time[\W_]?stamps?|frame[\W_]?counter"
_GENERAL = re.compile(_WORDS, re.IGNORECASE)
_AFTER_VIDEO = re.compile(rf"[\W_]*({_WORDS}|times?|ts|frames)", re.IGNORECASE)


def frame_time_files(path: Path, folder: Folder, video: str = "") -> list[Path]:
    """Those named after the video. One with a general name counts only in a folder with one video."""
    video, tables = video or video_of(path), folder.ending(*SUFFIXES)
    # DeepLabCut-Live saves NAME_VIDEO.avi beside NAME_TS.npy.
    stems = {video, video.removesuffix("_VIDEO")}
    named = [
        each
        for each in tables
        if any(
            each.stem.startswith(stem) and _AFTER_VIDEO.fullmatch(each.stem[len(stem) :]) for stem in stems
        )
    ]
    # Open Ephys gives the name timestamps.npy to the times of its samples.
    general = [each for each in tables if _GENERAL.fullmatch(each.stem) and each.name != "timestamps.npy"]
    if named or not general:
        return named
    poses = [each for each in folder.ending(".h5", ".csv") if "DLC" in each.stem]
    videos = {video, *map(video_of, poses + folder.ending(*VIDEO_SUFFIXES))}
    return general if len(videos) == 1 else []


def video_of(path: Path) -> str:
    """DeepLabCut names its results after the video, with the model's name added."""
    return path.stem.rsplit("DLC", 1)[0]
