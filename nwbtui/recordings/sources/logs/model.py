"""What task logs have in common: trials, states and named events."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from nwbtui.core.public_json import Question
from nwbtui.recordings.sources.model import Column, EventTable, IntervalTable, Options, Source

TRIAL_KEYS = ("start", "stop")
_DEEPEST = 3


class Visit(NamedTuple):
    state: str
    start: float
    stop: float


@dataclass
class Trial:
    """The times of `visits` and `events` count from the trial's start, as Bpod gives them."""

    start: float
    stop: float = np.nan
    visits: list[Visit] = field(default_factory=list)
    events: dict[str, list[float]] = field(default_factory=dict)
    values: dict[str, Any] = field(default_factory=dict)


@dataclass
class TaskLog(Source):
    """`subject` is as its header states it."""

    subject: str | None = None

    def add_event(self, name: str, times: Iterable[float], about: str = "", **columns: Column) -> None:
        seconds = np.fromiter(times, np.float64)
        about = about or f"Each {name} in {self.path.name}."
        self.contents.append(EventTable(name, about, seconds, columns=columns))
        self.trains[name] = np.sort(seconds)

    def add_states(self, visits: list[Visit], **columns: Column) -> None:
        if not visits:
            return
        states = np.array([visit.state for visit in visits], object)
        starts, stops = np.array([visit[1:] for visit in visits], np.float64).T
        columns = {"state": Column("The name of the state.", states), **columns}
        about = f"Each stay in a state of the task, from {self.path.name}."
        self.contents.append(IntervalTable("states", about, starts, stops, columns))
        for state in dict.fromkeys(states):
            self.trains.setdefault(state, np.sort(starts[states == state]))

    def add_trials(self, trials: list[Trial], about: str) -> None:
        starts = np.array([trial.start for trial in trials])
        stops = np.array([trial.stop for trial in trials])
        stays: list[tuple[Visit, int]] = []
        entries: dict[str, np.ndarray] = defaultdict(lambda: np.full(len(trials), np.nan))
        events: dict[str, list[tuple[float, int]]] = defaultdict(list)
        for row, trial in enumerate(trials):
            visits = sorted(
                (each for each in trial.visits if np.isfinite(each.start)), key=lambda each: each[1:]
            )
            for state, start, stop in visits:
                stays.append((Visit(state, trial.start + start, trial.start + stop), row))
                entries[state][row] = np.fmin(entries[state][row], trial.start + start)
            if visits and np.isnan(trial.stop):
                stops[row] = trial.start + visits[-1].stop
            for name, times in trial.events.items():
                events[name] += [(trial.start + time, row) for time in sorted(times) if np.isfinite(time)]
        columns = _value_columns([trial.values for trial in trials], self.path.name)
        for state, first in entries.items():
            entered = f"When the state {state} was first entered, in seconds, or NaN if it was not."
            columns[f"{state}_entry_time"] = Column(entered, first, is_time=True)
        self.contents.append(IntervalTable("trials", about, starts, stops, columns))
        self.add_states([visit for visit, _ in stays], trial=_trial_column(row for _, row in stays))
        for name, found in events.items():
            if found:
                self.add_event(
                    name, (time for time, _ in found), trial=_trial_column(row for _, row in found)
                )
        self.trains = {
            "trial_start": np.sort(starts),
            "trial_end": np.sort(stops[np.isfinite(stops)]),
        } | self.trains
        if (np.diff(starts) < 0).any():
            self.warnings.append(
                f"The clock of {self.path.name} starts again partway, so its trials are out of order."
            )

    def add_trials_between(self, options: Options) -> None:
        """For a log with no trials of its own: from each `start` to the first `stop`, or else to the next start."""
        names = {key: str(options[key]) for key in TRIAL_KEYS if options.get(key)}
        for key, name in names.items():
            if name not in self.trains:
                prompt = f'{self.path.name} has no event or state "{name}". At which does a trial {key}?'
                self.questions.append(Question(field=key, prompt=prompt, choices=list(self.trains)))
        if self.questions or "start" not in names:
            return
        starts = self.trains[names["start"]]
        stops = following = np.r_[starts[1:], np.nan]
        if "stop" in names:
            ends = self.trains[names["stop"]]
            stops = np.r_[ends, np.nan][np.searchsorted(ends, starts, "right")]
            stops[stops > following] = np.nan
        about = f"From each {names['start']} in {self.path.name} to the next {names.get('stop', 'one')}."
        self.contents.append(IntervalTable("trials", about, starts, stops))


def single_values(tree: Mapping[str, Any], prefix: str = "", depth: int = 1) -> Iterator[tuple[str, Any]]:
    """The numbers and words in nested settings, by their path."""
    for key, value in tree.items():
        if isinstance(value, Mapping) and depth < _DEEPEST:
            yield from single_values(value, f"{prefix}{key}_", depth + 1)
        elif isinstance(value, str | int | float | np.integer | np.floating):
            yield f"{prefix}{key}", value


def _trial_column(rows: Iterable[int]) -> Column:
    return Column("The row of the trials table, from 0.", np.fromiter(rows, np.int64))


def _value_columns(rows: list[dict[str, Any]], file: str) -> dict[str, Column]:
    columns = {}
    for name in dict.fromkeys(name for row in rows for name in row):
        cells = [row.get(name) for row in rows]
        values = np.array([np.nan if cell is None else cell for cell in cells])
        if values.dtype.kind not in "biuf":
            values = np.array(["" if cell is None else str(cell) for cell in cells], object)
        columns[name] = Column(f"{name}, as {file} has it for each trial.", values)
    return columns
