"""Which columns of a table are its times, and those times in seconds."""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import numpy as np

from nwbtui.core.public_json import Question
from nwbtui.core.text import clip_words
from nwbtui.recordings.sources.model import Options
from nwbtui.recordings.sources.settings import NONE, listed
from nwbtui.recordings.sources.tables import heads
from nwbtui.recordings.sources.tables.cells import BLANKS, clock_seconds, digits, is_figure, moment
from nwbtui.recordings.sources.tables.layout import Table
from nwbtui.recordings.sources.text_files import unusable
from nwbtui.recordings.sources.time_units import ticks_per_second, unit_question

_NO_TIME = BLANKS | {"none", "-", "--", "nat"}


class Unclear(Exception):
    def __init__(self, field: str, prompt: str, choices: list[str]) -> None:
        self.question = Question(field=field, prompt=prompt, choices=choices)


@dataclass
class Times:
    """`seconds` has the start, the stop or duration, and each further time column, by head."""

    start: str
    stop: str | None
    duration: str | None
    seconds: dict[str, np.ndarray]
    further: list[str]
    warnings: list[str] = field(default_factory=list)

    @property
    def stops(self) -> np.ndarray | None:
        if self.duration:
            return self.seconds[self.start] + self.seconds[self.duration]
        return self.seconds[self.stop] if self.stop else None


def figure_heads(table: Table) -> list[str]:
    """The columns that could be times."""
    tops = {
        head: [cell for cell in cells[:200] if cell.lower() not in _NO_TIME]
        for head, cells in table.columns.items()
    }
    return [
        head
        for head, cells in tops.items()
        if 2 * sum(map(is_figure, cells)) > len(cells) or (heads.is_stop(head) and not cells)
    ]


def column_given(path: Path, table: Table, key: str, name: object, choices: list[str]) -> str:
    if head := table.head_named(name):
        return head
    raise Unclear(key, f'{path.name} has no column "{name}". Which column is meant for `{key}`?', choices)


def read_times(path: Path, table: Table, options: Options, in_seconds: bool = False) -> Times:
    """`in_seconds` is for a table whose kind prescribes them. Raises Unclear."""
    figures = figure_heads(table)
    start = _start(path, table, options, figures)
    others = [head for head in figures if head != start]
    stop, duration = _end(path, table, options, others)
    further = [column_given(path, table, "times", name, others) for name in listed(options.get("times", []))]
    reader = _Clock(path, table, options, start)
    reader.settle_unit(in_seconds or _prescribes_seconds(start, duration), options.get("time_unit"))
    seconds = {head: reader.seconds(head) for head in (start, stop, duration, *further) if head}
    times = Times(start, stop, duration, seconds, further, reader.warnings)
    alike = {
        head: values
        for head in others
        if head not in seconds and heads.is_time(head)
        if (values := reader.seconds_if_all(head)) is not None and follows(values, seconds[start])
    }
    if "times" not in options:
        seconds.update(alike)
        further += alike
    elif alike:
        times.warnings.append(
            f"In {path.name}, these look like times but are not among `times`, so they stay as they were "
            f"written, on the table's own clock: {', '.join(alike)}."
        )
    return times


def _start(path: Path, table: Table, options: Options, figures: list[str]) -> str:
    timed = [head for head in figures if heads.is_time(head)]
    choices = [*timed, *(head for head in figures if head not in timed and _rises(table, head))] or figures
    if options.get("start"):
        return column_given(path, table, "start", options["start"], choices)
    if not figures:
        raise unusable(path, "none of its columns holds times")
    for found in (
        [head for head in figures if head == "start_time"],
        [head for head in timed if heads.is_start(head) and not heads.is_counted(head)],
        [head for head in timed if heads.is_start(head)],
        [head for head in timed if not heads.is_stop(head) and _rises(table, head)],
        [head for head in timed if heads.is_bare_time(head)],
        figures if len(table.columns) == 1 else [],
    ):
        if len(found) == 1:
            return found[0]
    raise Unclear("start", f"Which column of {path.name} has the time at which each row starts?", choices)


def _rises(table: Table, head: str) -> bool:
    numbers = [
        float(number) for cell in table.columns[head][:200] if (number := digits(cell, table.decimal or "."))
    ]
    return (numbers == sorted(numbers) and len(set(numbers)) != 1) or len(numbers) == 1


def _end(path: Path, table: Table, options: Options, others: list[str]) -> tuple[str | None, str | None]:
    """The stop or the duration, or neither."""
    given = {key: options[key] for key in ("stop", "duration") if options.get(key)}
    for key, name in given.items():
        if str(name).lower() != NONE:
            head = column_given(path, table, key, name, [*others, NONE])
            return (head, None) if key == "stop" else (None, head)
    stops = [] if "stop" in given else [head for head in others if heads.is_stop(head)]
    if "stop_time" in stops:
        return "stop_time", None
    stops = [head for head in stops if not heads.is_counted(head)] or stops
    if len(stops) > 1:
        raise Unclear(
            "stop", f"Which column of {path.name} has the time at which each row ends?", [*stops, NONE]
        )
    durations = [] if given else [head for head in others if heads.is_duration(head)]
    return (stops[0], None) if stops else (None, durations[0] if durations else None)


def _prescribes_seconds(start: str, duration: str | None) -> bool:
    """NWB's own heads, and those of BIDS."""
    return heads.words(start) == ("start", "time") or (start.lower(), (duration or "").lower()) == (
        "onset",
        "duration",
    )


def follows(values: np.ndarray, starts: np.ndarray) -> bool:
    """Each lies between the starts of the rows around its own, as a latency or a duration would not."""
    order = np.argsort(starts)[: np.isfinite(starts).sum()]
    values, starts = values[order], starts[order]
    known = np.isfinite(values)
    if known.sum() < 2 or np.ptp(values[known]) == 0:
        return False
    reach = 2 * np.diff(starts).max()
    before, after = np.r_[starts[0] - reach, starts[:-1]], np.r_[starts[1:], starts[-1] + reach]
    return bool(((values > before) & (values <= after))[known].mean() >= 0.9)


class _Clock:
    """Turns columns into seconds. One whose head names no unit has that of the start."""

    def __init__(self, path: Path, table: Table, options: Options, start: str) -> None:
        self.path, self.table, self.start = path, table, start
        self.warnings: list[str] = []
        self.ticks = 1.0
        self.decimal = decimal_of(path, table, options)
        first = next((cell for cell in table.columns[start] if cell.lower() not in _NO_TIME), None)
        if first is None:
            raise unusable(path, f'its column "{start}" is empty')
        self.zero: datetime | None = moment(first)
        self.spelled_out = self.zero is not None or clock_seconds(first) is not None
        if self.zero:
            self.warnings.append(
                f"{path.name} has calendar times, which are counted from its first, {first}."
            )

    def settle_unit(self, prescribed: bool, given: object) -> None:
        stated = ticks_per_second(given) if given else heads.unit_of(self.start)
        if stated or (not given and (prescribed or self.spelled_out)):
            self.ticks = stated or 1.0
            return
        values = self._read(self.start, 1.0)
        if not given and _only_seconds_fit(values[np.isfinite(values)]):
            self.warnings.append(
                f"{self.path.name} names no unit of time. Its times are read as seconds, since in a smaller "
                "unit it would be over in moments. If that is wrong, give its `time_unit`."
            )
            return
        asked = unit_question(
            f'the times of "{self.start}" in {self.path.name}', values, ["s", "ms", "us", "min"], given
        )
        raise Unclear("time_unit", asked.prompt, asked.choices)

    def seconds(self, head: str) -> np.ndarray:
        own = heads.unit_of(head)
        return self._read(head, own if own and own != heads.unit_of(self.start) else self.ticks)

    def seconds_if_all(self, head: str) -> np.ndarray | None:
        cells = self.table.columns[head]
        return None if any(self._cell(cell, 1.0) is None for cell in cells) else self.seconds(head)

    def _read(self, head: str, ticks: float) -> np.ndarray:
        values = [self._cell(cell, ticks) for cell in self.table.columns[head]]
        if None in values:
            at = values.index(None)
            cell = clip_words(self.table.columns[head][at][:80], 8)
            raise unusable(
                self.path,
                f'line {self.table.lines[at]} has "{cell}" under "{head}", which is not a time',
                "Make it a number or h:mm:ss, or leave the cell empty.",
            )
        return np.array(values, np.float64)

    def _cell(self, cell: str, ticks: float) -> float | None:
        if number := digits(cell, self.decimal):
            return value / ticks if np.isfinite(value := float(number)) else None
        if cell.lower() in _NO_TIME:
            return np.nan
        if self.zero and (when := moment(cell)) and bool(when.tzinfo) == bool(self.zero.tzinfo):
            return (when - self.zero).total_seconds()
        return clock_seconds(cell)


def decimal_of(path: Path, table: Table, options: Options) -> str:
    marks = {"point": ".", ".": ".", "comma": ",", ",": ","}
    if mark := marks.get(str(options.get("decimal", "")).strip().lower(), table.decimal):
        return mark
    prompt = f"{path.name} has numbers like 1,234. Is its decimal mark a comma (1.234) or a point (1234)?"
    raise Unclear("decimal", prompt, ["comma", "point"])


def _only_seconds_fit(starts: np.ndarray) -> bool:
    """Fractions rule out samples and frames. As milliseconds, the rows would race by in under 20 s."""
    steps = np.diff(np.unique(starts))
    return bool(
        (starts % 1).any() and len(steps) and np.abs(starts).max() < 20_000 and np.median(steps) < 100
    )
