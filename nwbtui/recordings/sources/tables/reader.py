"""The formats `trials` and `events`."""

from collections import defaultdict
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from nwbtui.core.outputs import stamp_of
from nwbtui.recordings.catalogue.tested import UNPROVEN, held_in_full
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.sources.model import Column, EventTable, IntervalTable, Options, Source, SourceFormat
from nwbtui.recordings.sources.settings import NONE
from nwbtui.recordings.sources.tables import heads
from nwbtui.recordings.sources.tables.cells import moment, typed
from nwbtui.recordings.sources.tables.descriptions import described
from nwbtui.recordings.sources.tables.layout import (
    WORKBOOKS,
    Table,
    first_rows,
    read_tables,
    read_with_pandas,
)
from nwbtui.recordings.sources.tables.pairs import spans_of, status_head
from nwbtui.recordings.sources.tables.times import (
    Times,
    Unclear,
    column_given,
    decimal_of,
    figure_heads,
    read_times,
)

SUFFIXES = (".csv", ".tsv", *WORKBOOKS)
KEYS = (
    "start",
    "stop",
    "duration",
    "times",
    "time_unit",
    "label",
    "descriptions",
    "name",
    "sheet",
    "decimal",
)
# With more labels than this, they are values, and the events stay in one table.
MOST_LABELS = 100


def kind_of(path: Path) -> str | None:
    """The format, trials or events, if the top of the file shows either."""
    return _kind_at(path, stamp_of(path)) if path.suffix.lower() in SUFFIXES else None


@lru_cache(maxsize=64)
def _kind_at(path: Path, stamp: object) -> str | None:
    return next(filter(None, (_kind(table, path.stem) for table in first_rows(path))), None)


def _kind(table: Table, name: str) -> str | None:
    figures = [head for head in figure_heads(table) if not moment(table.columns[head][0])]
    if {("start", "time"), ("stop", "time")} <= set(map(heads.words, figures)) and not any(
        map(heads.is_of_subject, table.columns)
    ):
        return "trials"
    if not any(map(heads.is_time, figures)) or any(map(heads.is_of_subject, table.columns)):
        return None
    spans = any(map(heads.is_start, figures)) and any(
        heads.is_stop(head) or heads.is_duration(head) for head in table.columns
    )
    named = set(heads.words(name))
    if any(head.lower() == "date" for head in table.columns) and not any(
        map(heads.is_of_task, [*table.columns, name])
    ):
        return None
    status = status_head(table)
    labelled = _label_head(table, status) is not None
    if status or (labelled and not spans and any(map(heads.is_bare_time, figures))):
        return None if not status and any(map(heads.is_sampled, figures)) else "events"
    of_task = any(map(heads.is_of_task, table.columns)) or named & {"trial", "trials", "task"}
    if spans:
        return "events" if labelled and not of_task else "trials"
    if any(head.lower() in ("x", "y", "frame") for head in figures) or named & {
        "frame",
        "frames",
        "timestamps",
    }:
        return None
    if of_task and len(table.columns) > 1:
        return "trials"
    return "events" if labelled or named & {"event", "events", "lick", "licks", "reward", "rewards"} else None


def _label_head(table: Table, status: str | None) -> str | None:
    found = [head for head in table.columns if heads.is_label(head) and head != status]
    figures = figure_heads(table)
    return min(found, key=lambda head: head in figures, default=None)


def read(kind: str, path: Path, options: Options, ledger: Ledger) -> Source:
    source = Source(path.name, kind, path, [path], options=dict(options))
    by_pandas = options.get("read_kwargs")
    tables = read_with_pandas(path, by_pandas) if by_pandas else read_tables(path, source.warnings)
    try:
        sheet = _worksheet(path, tables, options)
        _fill(source, tables[sheet], options, ledger)
    except Unclear as unclear:
        source.questions.append(unclear.question)
        return source
    if path.suffix.lower() in WORKBOOKS:
        ledger.left_behind(path, f"only the values of its worksheet {sheet} are copied")
    elif by_pandas:
        ledger.left_behind(path, "only what its `read_kwargs` select is copied")
    elif held_in_full(kind):
        ledger.converted(path)
    else:
        ledger.left_behind(path, UNPROVEN)
    return source


def _worksheet(path: Path, tables: dict[str, Table], options: Options) -> str:
    if (given := str(options.get("sheet", ""))) and "" not in tables:
        found = [name for name in tables if name.casefold() == given.casefold()]
    else:
        found = [name for name, table in tables.items() if _kind(table, name)] or list(tables)
    if len(found) != 1:
        raise Unclear("sheet", f"Which worksheet of {path.name} is meant?", found or list(tables))
    return found[0]


def _fill(source: Source, table: Table, options: Options, ledger: Ledger) -> None:
    path, status = source.path, status_head(table)
    label = _label_head(table, status)
    if given := options.get("label"):
        label = (
            None
            if str(given).lower() == NONE
            else column_given(path, table, "label", given, list(table.columns))
        )
    # BORIS writes seconds.
    times = read_times(
        path, table, options, in_seconds={"Time", "Behavior", "Media file path"} <= set(table.columns)
    )
    source.warnings += times.warnings
    starts, stops = times.seconds[times.start], times.stops
    columns = _columns(
        source, table, times, decimal_of(path, table, options), described(source, table, options, ledger)
    )
    name = str(options.get("name") or ("trials" if source.format == "trials" else path.stem))
    labels = [cell or name for cell in table.columns[label]] if label else [name] * len(starts)
    source.trains = {head: _train(values) for head, values in times.seconds.items() if head != times.duration}
    if label and len(groups := _rows_by(labels)) <= MOST_LABELS:
        source.trains = {each: _train(starts[rows]) for each, rows in groups.items()} | source.trains
    _check(source, table, starts, stops)
    if stops is None and (spans := spans_of(table, labels, status, starts)):
        if spans.unpaired:
            source.warnings.append(
                f"In {path.name}, starts with no stop or stops with no start are kept with no end: "
                f"{_lines(table, spans.unpaired)}."
            )
        columns = _paired(columns, spans.first, spans.last, {status or label})
        starts, stops = starts[spans.first], np.where(spans.last < 0, np.nan, starts[spans.last])
        labels = spans.labels
        if len(groups := _rows_by(labels)) <= MOST_LABELS:
            source.trains |= {each: _train(starts[rows]) for each, rows in groups.items()}
        # Among rows of many kinds, only those that say so are trials.
        trials = next((each for each in groups if each.lower() in ("trial", "trials")), None)
    else:
        trials = None
    about = _description(path, table, times)
    if source.format == "trials" and trials is None:
        if stops is None:
            source.warnings.append(
                f"{path.name} has no stop_time column, so the ends of its trials are left blank."
            )
        blank = np.full(len(starts), np.nan)
        source.contents.append(IntervalTable(name, about, starts, blank if stops is None else stops, columns))
        return
    groups = _rows_by(labels)
    if len(groups) > MOST_LABELS:
        source.contents.append(
            EventTable(name, about, starts, None if stops is None else stops - starts, columns)
        )
        return
    for each, rows in groups.items():
        rows = rows[np.argsort(starts[rows], kind="stable")]
        own = {
            head: replace(column, values=column.values[rows])
            for head, column in columns.items()
            if head != label
        }
        if each == trials and stops is not None:
            source.contents.append(IntervalTable("trials", about, starts[rows], stops[rows], own))
        else:
            lasting = stops is not None and np.isfinite(stops[rows]).any()
            durations = stops[rows] - starts[rows] if stops is not None and lasting else None
            source.contents.append(EventTable(each, about, starts[rows], durations, own))


def _columns(
    source: Source, table: Table, times: Times, decimal: str, said: dict[str, str]
) -> dict[str, Column]:
    """A start or stop with a name of its own, such as `stimOn_times`, stays under that name too."""
    columns = {}
    for head, cells in table.columns.items():
        about = said.get(head, f'The column "{head}" of {source.path.name}.')
        plain = (
            heads.is_start(head) or heads.is_stop(head) or heads.is_bare_time(head) or head == times.duration
        )
        if head in times.further or (
            head in times.seconds and head != times.duration and (not plain or head in said)
        ):
            if head not in ("start_time", "stop_time"):
                name = head if heads.unit_of(head) in (None, 1) else f"{head}_in_seconds"
                columns[name] = Column(f"{about} In seconds.", times.seconds[head], is_time=True)
        elif head not in times.seconds:
            name = f"{head}_as_written" if head in ("start_time", "stop_time") else head
            columns[name] = Column(about, typed(cells, decimal))
    return columns


def _paired(
    columns: dict[str, Column], first: np.ndarray, last: np.ndarray, marks: set[str | None]
) -> dict[str, Column]:
    """What a stop row says that its start row does not gets a column of its own."""
    paired = {}
    for head, column in columns.items():
        if head in marks:
            continue
        paired[head] = replace(column, values=column.values[first])
        at_stop = column.values[np.where(last < 0, first, last)]
        if (at_stop.astype(str) != column.values[first].astype(str)).any():
            paired[f"{head}_at_stop"] = replace(
                column,
                values=at_stop,
                description=f"{column.description} From the stop row, if there is one.",
            )
    return paired


def _rows_by(labels: list[str]) -> dict[str, np.ndarray]:
    rows = defaultdict(list)
    for row, label in enumerate(labels):
        rows[label].append(row)
    return {label: np.array(found) for label, found in rows.items()}


def _train(times: np.ndarray) -> np.ndarray:
    return np.sort(times[np.isfinite(times)])


def _check(source: Source, table: Table, starts: np.ndarray, stops: np.ndarray | None) -> None:
    faults = {
        "have no start": np.isnan(starts),
        "end before they start": stops is not None and stops < starts,
    }
    for fault, rows in faults.items():
        if np.any(rows):
            where = _lines(table, np.flatnonzero(rows).tolist())
            source.warnings.append(f"In {source.path.name}, rows that {fault} are kept as they are: {where}.")


def _lines(table: Table, rows: list[int]) -> str:
    more = f" and {len(rows) - 5:,} more" if len(rows) > 5 else ""
    return f"line{'s' * (len(rows) > 1)} {', '.join(str(table.lines[row]) for row in rows[:5])}{more}"


def _description(path: Path, table: Table, times: Times) -> str:
    roles = {"start": times.start, "stop": times.stop, "duration": times.duration}
    taken = " and ".join(f'the {role} from "{head}"' for role, head in roles.items() if head)
    return "\n".join([f"From {path.name}, with {taken}.", *table.remarks])


TRIALS = SourceFormat(
    "trials", "Trials table", lambda path: kind_of(path) == "trials", partial(read, "trials"), KEYS
)
EVENTS = SourceFormat(
    "events", "Events table", lambda path: kind_of(path) == "events", partial(read, "events"), KEYS
)
