"""A camera's frames on the main clock: each takes the time of its own pulse, and poses follow their video.

A camera's pulses are regular, so their intervals cannot say which is which. Only counting can.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nwbtui.align import ClockMap
from nwbtui.core.public_json import Question
from nwbtui.core.text import count
from nwbtui.recordings.sources.frame_times import FRAMES, RATE, Frames
from nwbtui.recordings.sources.model import Source
from nwbtui.recordings.sources.poses import Poses
from nwbtui.recordings.sources.video import Video

FROM_FIRST, FROM_LAST, LEAVE_OUT = CHOICES = ["from-first", "from-last", "leave-out"]
# How far, in frames, an interval between two frames may be from the one between their pulses.
SLACK = 1 / 3
MOST_PLACES = 10_000_000


@dataclass(frozen=True)
class Timed:
    """`source` is on the main clock already. `map` passes through each frame's own time and its pulse."""

    source: Source
    map: ClockMap

    @property
    def method(self) -> str:
        return self.map.method


def has_frames(source: Source) -> bool:
    return any(isinstance(each, Video | Poses) for each in source.contents)


def frames_on_line(
    source: Source, pulses: np.ndarray, line: str, answers: Mapping[str, Any]
) -> Timed | Question:
    """`pulses` are the onsets on the named line. No frame is dropped, and nothing unproved is taken unasked."""
    frames, name = _camera(source).frames, source.path.name
    counts = f"{name} has {count(len(frames.times), 'frame')}, and the line {line} has {count(len(pulses), 'pulse')}"
    if len(pulses) < 2:
        prompt = f"{counts}. Name the camera's own line in the recipe, or leave {name} out."
        return Question(field=FRAMES, prompt=prompt, choices=[LEAVE_OUT])
    period, warnings = float(np.median(np.diff(pulses))), []
    places = _places(frames, period)
    if proved := _proved(frames, pulses, period, places):
        method, index = proved
    elif (answer := "-".join(str(answers.get(FRAMES, "")).lower().split())) in (FROM_FIRST, FROM_LAST):
        method = f"frames counted {answer.replace('-', ' the ')} pulse, as answered"
        index = places + (0 if answer == FROM_FIRST else len(pulses) - 1 - places[-1])
        warnings.append(f"{counts}. Nothing proves their times: {method}.")
    else:
        return _question(counts, len(places), int(places[-1]) + 1, len(pulses))
    within = np.clip(index, 0, len(pulses) - 1)
    times, paired = pulses[within] + (index - within) * period, index == within
    if not paired.any():
        return _question(counts, len(places), int(places[-1]) + 1, len(pulses))
    if missing := int((~paired).sum()):
        warnings.append(
            f"{name} has {count(missing, 'frame')} with no pulse, timed at the pace of the others."
        )
    if proved and len(index) < len(pulses):
        warnings.append(f"{counts}. Each frame has its own pulse, found by {method}.")
    if frames.basis == "measured" and _slips(frames.times, times, period):
        warnings.append(
            f"The frames of {name} have their pulses' times, and their own times disagree with those by "
            "more than half a frame. Check the video against an event that it shows."
        )
    own = places * period if frames.basis == "numbers" else frames.times
    clock = replace(ClockMap.from_pairs(own[paired], times[paired], method), knots_own=own, knots_main=times)
    about = f"Each frame has the time of its pulse on the line {line} ({method})."
    return Timed(_with_frames(source, Frames(times, "measured", about, frames.counter), warnings), clock)


def video_for(poses: Source, videos: Iterable[Video]) -> Video | None:
    """The one video with the name that the poses give and the frames that they need."""
    tracked = next((each for each in poses.contents if isinstance(each, Poses)), None)
    if tracked is None:
        return None
    needed = len(tracked.frames.times)
    fitting = [
        video
        for video in videos
        if video.name == tracked.video
        and (len(video.frames.times) == needed or (len(video.frames.times) > needed and not tracked.whole))
    ]
    beside = [video for video in fitting if video.path.parent == poses.path.parent]
    return next((each[0] for each in (fitting, beside) if len(each) == 1), None)


def follow_video(poses: Source, videos: Iterable[Source]) -> Source | None:
    """The poses with the times of their video's frames, if it is among `videos`."""
    video = video_for(
        poses, (each for source in videos for each in source.contents if isinstance(each, Video))
    )
    return _with_frames(poses, video.frames, []) if video else None


def _camera(source: Source) -> Video | Poses:
    return next(each for each in source.contents if isinstance(each, Video | Poses))


def _with_frames(source: Source, frames: Frames, warnings: list[str]) -> Source:
    return replace(
        source,
        contents=[
            replace(each, frames=frames) if isinstance(each, Video | Poses) else each
            for each in source.contents
        ],
        trains={FRAMES: frames.times},
        questions=[each for each in source.questions if each.field != RATE],
        warnings=[*source.warnings, *warnings],
    )


def _places(frames: Frames, period: float) -> np.ndarray:
    """How many pulses after the first frame's each frame came, where the camera's files show dropped ones."""
    if frames.counter is not None:
        return frames.counter - frames.counter[0]
    if frames.basis == "measured":
        places = _steps(frames.times, period)
        if (np.abs(np.diff(frames.times) / period - np.diff(places)) < SLACK).all():
            return places
    return np.arange(len(frames.times))


def _steps(times: np.ndarray, period: float) -> np.ndarray:
    return np.concatenate([[0], np.maximum(np.rint(np.diff(times) / period), 1).cumsum()]).astype(np.int64)


def _proved(
    frames: Frames, pulses: np.ndarray, period: float, places: np.ndarray
) -> tuple[str, np.ndarray] | None:
    """How each frame's pulse is known, and its place among the pulses."""
    number = len(frames.times)
    by_times = _by_own_times(frames.times, pulses, period) if frames.basis == "measured" else None
    # Frames that were dropped and pulses that were missed can make the counts equal by chance.
    if number == len(pulses) and (places[-1] + 1 == number or by_times is not None):
        return "a pulse for each frame", np.arange(number)
    if frames.counter is not None and places[-1] + 1 == len(pulses):
        return "the frame counter", places
    return None if by_times is None else ("the frames' own times", by_times)


def _by_own_times(times: np.ndarray, pulses: np.ndarray, period: float) -> np.ndarray | None:
    """The pulse of each frame, if the frames' gaps and pauses fit among the pulses in just one place."""
    ours, theirs = _steps(times, period), _steps(pulses, period)
    if not ours[-1] <= theirs[-1] < MOST_PLACES:
        return None
    size = 1 << int(theirs[-1]).bit_length()
    frames, marks = (np.fft.rfft(np.bincount(each, minlength=size)) for each in (ours, theirs))
    met = np.fft.irfft(marks * frames.conj(), size)[: theirs[-1] - ours[-1] + 1]
    if len(shifts := np.flatnonzero(np.rint(met) == len(ours))) != 1:
        return None
    index = np.searchsorted(theirs, ours + shifts[0])
    return index if (np.abs(np.diff(pulses[index] - times)) < SLACK * period).all() else None


def _slips(own: np.ndarray, main: np.ndarray, period: float) -> bool:
    """Whether the clocks part for good somewhere. A computer's stamps scatter, so medians are compared."""
    if len(own) < 100:
        return False
    apart = [np.median(each) for each in np.array_split(main - own, min(len(own) // 25, 2000))]
    return bool(np.abs(np.diff(apart)).max() > period / 2)


def _question(counts: str, frames: int, taken: int, pulses: int) -> Question:
    dropped = f" Its own files show that the camera took {taken:,}." if taken != frames else ""
    spare = (
        "frames with no pulse keep the pace of the rest"
        if taken > pulses
        else "the spare pulses get no frame"
    )
    return Question(
        field=FRAMES,
        prompt=f"{counts}.{dropped} Which frame has which pulse? {FROM_FIRST}: the first frame has the first "
        f"pulse. {FROM_LAST}: the last frame has the last pulse. Either way {spare}, and a frame that was "
        "dropped unseen on the way makes times wrong.",
        choices=CHOICES,
    )
