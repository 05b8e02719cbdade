"""Finds a table's time columns, their unit and their line, whatever its heads are."""

import contextlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.recipe import Setting, SourceEntry, Sync
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.sources.model import SourceFormat
from nwbtui.recordings.sources.settings import NONE
from nwbtui.recordings.sources.tables import heads
from nwbtui.recordings.sources.tables.cells import moment
from nwbtui.recordings.sources.tables.layout import Table, first_rows, read_tables
from nwbtui.recordings.sources.tables.reader import EVENTS, TRIALS
from nwbtui.recordings.sources.tables.times import Unclear, figure_heads, follows, read_times
from nwbtui.recordings.sources.time_units import ticks_per_second
from nwbtui.study.learn.findings import Match
from nwbtui.study.learn.trains import Pair, pairs_of, timings, units_for
from nwbtui.study.learn.wires import Rig

MOST_COLUMNS = 100
Settings = dict[str, Setting]


def reader_by_heads(path: Path) -> SourceFormat:
    """For a table that is not recognised. Pulses show when its rows were, and not that they are trials."""
    said = {word for table in first_rows(path) for head in table.columns for word in heads.words(head)}
    return TRIALS if "trial" in said else EVENTS


def table_matches(path: Path, reader: SourceFormat, answers: Mapping[str, str], rig: Rig) -> list[Match]:
    """Each has the settings with which the table's reader gives the times that were matched."""
    tables, matches = read_tables(path, []), []
    for sheet, table in tables.items():
        given: Settings = {**({"sheet": sheet} if len(tables) > 1 else {}), **answers}
        columns = _rising_columns(path, table, given)
        units = {head: units_for(rig) for head in columns if not heads.unit_of(head)}
        labels = _labelled(path, reader, given, columns)
        if labels and (start := _start(path, table, given)) in units:
            units |= dict.fromkeys(labels, units[start])
        pairs = pairs_of(labels | columns, units, rig)
        for pair, timing in zip(pairs, timings(pairs), strict=True):
            settings = _settings(path, table, columns, pair, given)
            key = "column" if pair.train in columns else "event"
            sync = Sync.model_validate({"line": pair.wire.key, key: pair.train})
            entry = SourceEntry(files="", format=reader.name, sync=sync, settings=settings)
            matches.append(pair.match(entry, timing + 1000 * list(tables).index(sheet)))
    return matches


def _rising_columns(path: Path, table: Table, given: Settings) -> dict[str, np.ndarray]:
    """As written, or in seconds where the head names a unit. A column that counts the rows is no time."""
    columns = {}
    for head in figure_heads(table)[:MOST_COLUMNS]:
        alone: Settings = {"start": head, "stop": NONE, "duration": NONE, "times": []}
        alone["time_unit"] = "" if heads.unit_of(head) else "s"
        with contextlib.suppress(Unclear, NwbtuiError):
            values = read_times(path, table, given | alone).seconds[head]
            steps = np.diff(values[np.isfinite(values)])
            is_ordered = len(steps) and np.mean(steps >= 0) > 0.9 and np.ptp(steps)
            if is_ordered or (len(steps) and heads.is_time(head)):
                columns[head] = values
    # Read alone, a column of calendar times counts from its own first. The reader counts all from the start's.
    firsts = {head: next(filter(None, map(moment, table.columns[head][:200])), None) for head in columns}
    zeros = {head: first.timestamp() for head, first in firsts.items() if first}
    for head, zero in zeros.items():
        columns[head] += zero - zeros.get(_start(path, table, given) or "", min(zeros.values()))
    return columns


def _labelled(
    path: Path, reader: SourceFormat, given: Settings, columns: Mapping[str, np.ndarray]
) -> dict[str, np.ndarray]:
    """The times of each kind of row, in a table whose rows are of several kinds."""
    unit = "" if all(map(heads.unit_of, columns)) else "s"
    trains = reader.read(path, given | {"time_unit": unit}, Ledger()).trains
    return {name: times for name, times in trains.items() if name not in columns}


def _start(path: Path, table: Table, given: Settings) -> str | None:
    with contextlib.suppress(Unclear):
        return read_times(path, table, given | {"time_unit": "s", "stop": NONE, "times": []}).start
    return None


def _settings(
    path: Path, table: Table, columns: Mapping[str, np.ndarray], pair: Pair, given: Settings
) -> Settings:
    """Columns are on the matched one's clock if each of their times lies by its own row's."""
    start = _start(path, table, given)
    matched = pair.train if pair.train in columns else start or ""
    scale = ticks_per_second(pair.unit or "s") or 1.0
    seconds = {head: values / (1 if heads.unit_of(head) else scale) for head, values in columns.items()}
    alike = [
        h for h in seconds if matched in seconds and (h == matched or follows(seconds[h], seconds[matched]))
    ]
    if start is None:
        whole = [head for head in alike if np.isfinite(columns[head]).all()] or alike
        start = min(whole, key=lambda head: float(np.nanmedian(seconds[head] - seconds[matched])))
    settings: Settings = {"start": start}
    # A table that leaves the end of its rows in doubt is asked about when it is read with these.
    with contextlib.suppress(Unclear):
        ends = read_times(path, table, given | {"start": start, "time_unit": "s", "times": []})
        settings |= {key: head for key, head in (("stop", ends.stop), ("duration", ends.duration)) if head}
    if further := [head for head in alike if head not in settings.values()]:
        settings["times"] = further
    if pair.unit and not heads.unit_of(start):
        settings["time_unit"] = pair.unit
    return settings | given
