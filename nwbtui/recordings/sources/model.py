"""A source, in terms that no format owns. Readers build it; `nwbtui.nwb.add` writes it into a finished file.

A reader gives every time in seconds on the source's own clock. `Source.retimed` moves them to the main one.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, Protocol, Self

import numpy as np

from nwbtui.core.public_json import Question
from nwbtui.recordings.model import Regular
from nwbtui.recordings.receipt import Ledger

ToMain = Callable[[np.ndarray], np.ndarray]
"""From seconds on a source's own clock to seconds on the main one."""

Options = Mapping[str, Any]
"""The keys of a recipe's entry, as JSON values, with the user's answers, as typed, laid over them."""


class Content(Protocol):
    """One thing that a source holds. Each class has a writer in `nwb/add/writers.py`."""

    def retimed(self, to_main: ToMain) -> Self:
        """A copy with every time moved."""


@dataclass(frozen=True)
class Column:
    """Text is an array of str. With `is_time`, the values are seconds on the table's clock, or NaN for none.

    With `ends`, a row has any number of values: row `i` has `values[ends[i - 1] : ends[i]]`.
    """

    description: str
    values: np.ndarray
    is_time: bool = False
    ends: np.ndarray | None = None

    def retimed(self, to_main: ToMain) -> Self:
        return replace(self, values=moved(self.values, to_main)) if self.is_time else self


@dataclass(frozen=True)
class EventTable:
    """Moments, which become `nwb.events[name]`. Names need not be legal in NWB: the writer makes them so."""

    name: str
    description: str
    times: np.ndarray
    durations: np.ndarray | None = None
    columns: Mapping[str, Column] = field(default_factory=dict)

    def retimed(self, to_main: ToMain) -> Self:
        times = moved(self.times, to_main)
        durations = None if self.durations is None else moved(self.times + self.durations, to_main) - times
        return replace(self, times=times, durations=durations, columns=_retimed(self.columns, to_main))


@dataclass(frozen=True)
class IntervalTable:
    """Spans of time, which become `nwb.intervals[name]`. The one named "trials" is `nwb.trials`."""

    name: str
    description: str
    starts: np.ndarray
    stops: np.ndarray
    columns: Mapping[str, Column] = field(default_factory=dict)

    def retimed(self, to_main: ToMain) -> Self:
        starts, stops = moved(self.starts, to_main), moved(self.stops, to_main)
        return replace(self, starts=starts, stops=stops, columns=_retimed(self.columns, to_main))


@dataclass(frozen=True)
class Trace:
    """A TimeSeries that fits in memory, time by channel. A value in `unit` is `sample * gain + offset`."""

    name: str
    description: str
    samples: np.ndarray
    times: Regular | np.ndarray
    unit: str
    gain: float = 1.0
    offset: float = 0.0
    place: Literal["acquisition", "behavior", "stimulus"] = "acquisition"

    def retimed(self, to_main: ToMain) -> Self:
        return replace(self, times=moved_samples(self.times, len(self.samples), to_main))


@dataclass(frozen=True)
class Text:
    """A header or a file of settings, which is kept as it is."""

    name: str
    text: str

    def retimed(self, to_main: ToMain) -> Self:
        return self


@dataclass
class Source:
    """What one file, or one folder such as a sorting, adds to a session.

    `path` is what was read, and `files` each file that the contents depend on: if none has changed, nor the
    `options`, the source is not added again. `name` tells it from the others in an NWB file, and is what
    `--replace` goes by: its path from the session's folder, or else its own name.

    `trains` are the sorted times that `sync` may refer to, by the lab's names: columns, events, digital
    inputs, frames. A source with `questions` is not written. Each question's field is the key of the option
    that answers it. `needs_sync` is false where the NWB file itself knows the clock, as for a sorting.
    A file has one source in each `role`, such as the units of one probe, so another is a new version of it.
    `began` is the date and time that its header states, if any.
    """

    name: str
    format: str
    path: Path
    files: list[Path]
    contents: list[Content] = field(default_factory=list)
    trains: dict[str, np.ndarray] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    questions: list[Question] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    needs_sync: bool = True
    role: str = ""
    began: datetime | None = None

    def retimed(self, to_main: ToMain) -> "Source":
        return replace(
            self,
            contents=[content.retimed(to_main) for content in self.contents],
            trains={name: moved(times, to_main) for name, times in self.trains.items()},
        )


@dataclass(frozen=True)
class SourceFormat:
    """A reader. `name` is the recipe's `format`, and `keys` are the other keys that its entry may have.

    `recognises` looks at a path's name and first bytes, and never raises. `read` tells the ledger what it
    made of each file, and raises NwbtuiError for input that no answer could make usable.
    """

    name: str
    title: str
    recognises: Callable[[Path], bool]
    read: Callable[[Path, Options, Ledger], Source]
    keys: tuple[str, ...] = ()


def moved(times: np.ndarray, to_main: ToMain) -> np.ndarray:
    """The times on the main clock. A missing one stays NaN."""
    result = np.array(times, np.float64)
    known = np.isfinite(result)
    if known.any():
        result[known] = to_main(result[known])
    return result


def moved_samples(times: Regular | np.ndarray, count: int, to_main: ToMain) -> Regular | np.ndarray:
    """The times of `count` samples on the main clock: a start and a rate if that is true to a microsecond."""
    if not isinstance(times, Regular):
        return moved(times, to_main)
    each = moved(times.start + np.arange(max(count, 2)) / times.rate, to_main)
    if np.abs(each - np.linspace(each[0], each[-1], len(each))).max() > 1e-6:
        return each[:count]
    return Regular(float(each[0]), float((len(each) - 1) / (each[-1] - each[0])))


def _retimed(columns: Mapping[str, Column], to_main: ToMain) -> dict[str, Column]:
    return {name: column.retimed(to_main) for name, column in columns.items()}
