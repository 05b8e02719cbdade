"""An experiment cut down to the first seconds of each signal, with the events in them."""

import bisect
import math
from dataclasses import replace
from typing import TypeVar

import numpy as np

from nwbtui.nwb.write.contents import Added
from nwbtui.recordings.model import Column, Events, Experiment, Regular, Rows, Spikes
from nwbtui.recordings.rows import ComputedRows, array_rows

Span = tuple[float, float]
Table = TypeVar("Table", Events, Spikes)


def shorten(experiment: Experiment, seconds: float) -> None:
    """Call it after `interfaces.expand`. No sample is read."""
    spans: list[Span] = []

    def kept(times: Regular | Rows, length: int) -> int:
        start = times.start if isinstance(times, Regular) else _time_at(times, 0)
        spans.append((start, start + seconds))
        if isinstance(times, Regular):
            return min(length, max(1, math.ceil(seconds * times.rate)))
        return max(1, bisect.bisect_left(range(length), start + seconds, key=lambda at: _time_at(times, at)))

    for index, series in enumerate(experiment.series):
        length = kept(series.times, series.samples.shape[0])
        times = series.times if isinstance(series.times, Regular) else _first(series.times, length)
        experiment.series[index] = replace(series, samples=_first(series.samples, length), times=times)
    for index, spikes in enumerate(experiment.spikes):
        if len(spikes.times):
            length = kept(array_rows(spikes.times), len(spikes.times))
            shorter = _picked(spikes, np.arange(length))
            experiment.spikes[index] = replace(shorter, waveforms=_first(spikes.waveforms, length))
    for added in (part for part in experiment.parts if isinstance(part, Added)):
        for path in [path for path in added.holders if path.endswith("/data")]:
            holder, clock = added.holders[path], path.removesuffix("data") + "timestamps"
            length, stamps = added.streamed[path].shape[0], (added.streamed | added.tables).get(clock)
            if holder.rate:
                length = kept(Regular(holder.starting_time or 0, holder.rate), length)
            # Series that share their times must keep one length, so they stay whole.
            elif stamps and not holder.timestamp_link:
                length = kept(stamps, length)
                if clock in added.streamed:
                    added.streamed[clock] = _first(stamps, length)
                else:
                    holder.fields["timestamps"] = stamps.read(0, length)
                    added.tables[clock] = _first(stamps, length)
            added.streamed[path] = _first(added.streamed[path], length)
    if experiment.units and not spans:
        first = min(unit.times[0] for unit in experiment.units)
        spans.append((first, first + seconds))
    units = (
        replace(unit, times=unit.times[_within(unit.times, spans, seconds)]) for unit in experiment.units
    )
    experiment.units = [unit for unit in units if len(unit.times)]
    tables = (_picked(events, _within(events.times, spans, seconds)) for events in experiment.events)
    experiment.events = [events for events in tables if len(events.times)]


def _time_at(times: Rows, row: int) -> float:
    return float(times.read(row, row + 1)[0])


def _first(rows: Rows, length: int) -> Rows:
    return ComputedRows((length, *rows.shape[1:]), rows.dtype, rows.read)


def _within(times: np.ndarray, spans: list[Span], seconds: float) -> np.ndarray:
    inside = np.zeros(len(times), bool)
    for start, stop in set(spans) or [(first, first + seconds) for first in times[:1]]:
        inside |= (start <= times) & (times < stop)
    return inside


def _picked(table: Table, rows: np.ndarray) -> Table:
    columns = {name: Column(each.description, each.values[rows]) for name, each in table.columns.items()}
    return replace(table, times=table.times[rows], columns=columns)
