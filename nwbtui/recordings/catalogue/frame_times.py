"""The file beside a pose file that gives the time of each frame of its video."""

import re
from pathlib import Path

from nwbtui.recordings.catalogue.entry import Folder

SUFFIXES = (".csv", ".tsv", ".txt", ".npy")
_WORDS = r"(frame|camera|cam|video)[\W_]?time(s|[\W_]?stamps?)?|time[\W_]?stamps?"
_GENERAL = re.compile(_WORDS, re.IGNORECASE)
_AFTER_VIDEO = re.compile(rf"[\W_]*({_WORDS}|times?|ts)", re.IGNORECASE)


def frame_time_files(path: Path, folder: Folder) -> list[Path]:
    """Those named after the video. One with a general name counts only where one video has poses."""
    video, tables = _video_of(path), folder.ending(*SUFFIXES)
    # DeepLabCut-Live saves NAME_VIDEO.avi beside NAME_TS.npy.
    stems = {video, video.removesuffix("_VIDEO")}
    named = [
        each
        for each in tables
        if any(
            each.stem.startswith(stem) and _AFTER_VIDEO.fullmatch(each.stem[len(stem) :]) for stem in stems
        )
    ]
    videos = {video, *(_video_of(each) for each in folder.ending(".h5", ".csv") if "DLC" in each.stem)}
    if named or len(videos) > 1:
        return named
    # Open Ephys gives the name timestamps.npy to the times of its samples.
    return [each for each in tables if _GENERAL.fullmatch(each.stem) and each.name != "timestamps.npy"]


def _video_of(path: Path) -> str:
    return path.stem.rsplit("DLC", 1)[0]
