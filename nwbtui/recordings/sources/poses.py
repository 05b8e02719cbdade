"""The poses of one video, whichever tracker estimated them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from nwbtui.recordings.sources.frame_times import Frames
from nwbtui.recordings.sources.model import ToMain


@dataclass(frozen=True)
class Animal:
    """`points` are row by part by x and y, in pixels, and `confidence` is row by part.

    `name` is empty where the tracker names no animal. `edges` are pairs of places in `parts`. `scores` are any
    further numbers that the tracker gives the whole animal in each row.
    """

    name: str
    parts: list[str]
    points: np.ndarray
    confidence: np.ndarray | None
    edges: list[tuple[int, int]] = field(default_factory=list)
    scores: Mapping[str, np.ndarray] = field(default_factory=dict)


@dataclass(frozen=True)
class Poses:
    """`video` is the video's name, less its suffix, and `rows` has the frame of that video for each row.

    With `whole`, the tracker writes every frame, so a longer video is not this one.
    """

    software: str
    scorer: str | None
    video: str
    animals: list[Animal]
    rows: np.ndarray
    frames: Frames
    confidence: str
    whole: bool = True

    def retimed(self, to_main: ToMain) -> Self:
        return replace(self, frames=self.frames.retimed(to_main))
