"""When a camera took each frame, as far as its own files tell."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Self

import numpy as np

from nwbtui.core.public_json import Question
from nwbtui.core.text import count
from nwbtui.recordings.catalogue.entry import Folder
from nwbtui.recordings.catalogue.frame_times import frame_time_files
from nwbtui.recordings.listing import Listing
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.sources.frame_table import UNITS, FrameTable, Unusable, read_frame_table
from nwbtui.recordings.sources.model import Options, Source, ToMain, moved
from nwbtui.recordings.sources.time_units import typed_rate

RATE, FILE, FRAMES = "sampling_frequency", "frame_times", "frames"
KEYS = (RATE, FILE, FRAMES)
# A first frame later than this is on a clock that did not start with the session, such as the calendar's.
LATEST_START_SECONDS = 24 * 3600


@dataclass(frozen=True)
class Frames:
    """The time of each frame of one video, and a sentence `about` where those times come from.

    They are "measured" one by one, or follow from a frame "rate". With neither, they are frame "numbers" that
    wait for pulses or an answer. `counter` is the camera's own count, which skips a frame that was dropped.
    """

    times: np.ndarray
    basis: Literal["measured", "rate", "numbers"]
    about: str
    counter: np.ndarray | None = None

    def retimed(self, to_main: ToMain) -> Self:
        return replace(self, times=moved(self.times, to_main))


def evenly(frames: int, rate: float, origin: str) -> Frames:
    return Frames(
        np.arange(frames) / rate, "rate", f"The frames are spaced at {rate:g} a second, as {origin}."
    )


def own_frames(
    source: Source, video: str, frames: int, ledger: Ledger, stated: Frames | None = None
) -> Frames:
    """From a frame-time file that fits, else the rate that the user gave, else what the video has `stated`.

    The source gains that file, and a question if its frames need a rate.
    """
    rate, problem = _rate_in(source.options)
    if rate:
        stated = evenly(frames, rate, "the experimenter stated")
    found = stated or Frames(np.arange(frames, dtype=float), "numbers", "The frames have no times.")
    files, sure = _files(source, video), stated is not None
    source.files += [path for path in files if path.is_file()]
    try:
        if len(files) > 1:
            raise Unusable(f"{len(files)} files could give the times")
        if files:
            table = read_frame_table(files[0])
            found = _from_table(table, files[0], found, source, ledger)
            sure = sure or table.unit is not None
    except Unusable as reason:
        for path in files:
            ledger.left_behind(path, f"not used for the times of {source.path.name}: {reason}")
            source.warnings.append(f"{path.name} is not used for the times of {source.path.name}: {reason}.")
    if problem or not sure:
        prompt = f"{problem}How many frames a second (Hz) was {source.path.name} recorded at?"
        source.questions.append(Question(field=RATE, prompt=prompt))
    source.trains[FRAMES] = found.times
    return found


def _files(source: Source, video: str) -> list[Path]:
    folder = source.path.parent
    if named := source.options.get(FILE):
        return [folder / str(named).replace("{video}", video)]
    return frame_time_files(source.path, Folder(Listing.of(folder)), video)


def _from_table(table: FrameTable, path: Path, rough: Frames, source: Source, ledger: Ledger) -> Frames:
    if table.rows != len(rough.times):
        raise Unusable(f"it has {count(table.rows, 'time')} for {count(len(rough.times), 'frame')}")
    unused = [f"its column {each}" for each in table.others]
    found = replace(rough, counter=table.counter)
    if table.times is not None:
        unit, first = table.unit or _unit_of(table.times, rough, RATE in source.options), table.times[0]
        zero = first if abs(first * unit) > LATEST_START_SECONDS else 0
        if zero:
            unused.append(f"its first time, {first}")
            source.warnings.append(
                f"{path.name} starts at {first}, on a clock of its own, so its times count from the first frame."
            )
        about = f"The time of each frame is from {path.name}."
        found = Frames((table.times - zero) * unit, "measured", about, table.counter)
    elif table.counter is not None and rough.basis != "measured":
        found = replace(found, times=(table.counter - table.counter[0]) * rough.times[1])
    if unused:
        ledger.left_behind(path, f"converted but for {', '.join(unused)}")
    else:
        ledger.converted(path)
    return found


def _unit_of(times: np.ndarray, rough: Frames, typed: bool) -> float:
    """The units lie a thousandfold apart, so a rough rate is enough to tell them apart.

    With no rate, the unit only stands in until there are pulses or an answer.
    """
    step = float(np.median(np.diff(times)))
    if rough.basis == "numbers":
        return min(UNITS.values(), key=lambda unit: abs(math.log(step * unit * 30)))
    rate = 1 / float(np.median(np.diff(rough.times)))
    # A video often plays at 30 frames a second, however fast its camera ran.
    slack = 2 if typed else 10
    if unit := next((each for each in UNITS.values() if 1 / slack < step * each * rate < slack), None):
        return unit
    raise Unusable(f"its times do not fit {rate:g} frames a second in any unit")


def _rate_in(options: Options) -> tuple[float | None, str]:
    """The rate that was typed, or the words that say what is wrong with it."""
    if (typed := options.get(RATE)) is None:
        return None, ""
    if rate := typed_rate(str(typed).strip()):
        return rate, ""
    return None, f"“{typed}” will not do: it is not a number above zero, written like 30 or 29.97. "
