"""The units and the events of an NWB file, and one unit's spikes round one kind of event."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

from nwbtui.core.decode import as_text
from nwbtui.nwb.view.signals import is_ttl
from nwbtui.nwb.view.stored import column_of, reading

# Past this many spikes in the window, evenly spread events stand for the rest.
MOST_SPIKES = 2_000_000
_ABOUT = ("probe", "location", "quality")


@dataclass(frozen=True)
class Unit:
    """`spikes` is its stretch of the table's spike times."""

    name: str
    about: list[str]
    spikes: range


@dataclass(frozen=True, eq=False)
class Event:
    name: str
    times: np.ndarray


@dataclass(frozen=True)
class Raster:
    """For each spike, its event's row and its seconds after that event. `events` is the number of rows."""

    rows: np.ndarray
    lags: np.ndarray
    events: int
    half_width: float

    def rates(self, bins: int) -> np.ndarray:
        """In spikes a second, from `half_width` before the event to as long after it."""
        counts, _ = np.histogram(self.lags, bins, (-self.half_width, self.half_width))
        return counts / max(1, self.events) / (2 * self.half_width / bins)


def units_of(path: Path) -> list[Unit]:
    with reading(path, previews=True) as file:
        table = _groups(file, "/").get("units")
        if table is None or (index := column_of(table, "spike_times_index", kinds="iu")) is None:
            return []
        ends = index[:].tolist()
        told = {
            name: list(map(as_text, column[:].tolist()))
            for name in ("cluster_id", "id", *_ABOUT)
            if (column := column_of(table, name, len(ends), "iuOS")) is not None
        }
    names = told.get("cluster_id") or told.get("id") or list(map(str, range(len(ends))))
    return [
        Unit(names[row], [told[key][row] for key in _ABOUT if key in told and told[key][row]], range(*span))
        for row, span in enumerate(zip([0, *ends], ends, strict=False))
    ]


def events_of(path: Path) -> list[Event]:
    """The times in tables of trials, then named events, then the rising edges of each digital line."""
    with reading(path, previews=True) as file:
        found = [each for name, table in _groups(file, "intervals").items() for each in _of_rows(name, table)]
        tables = sorted(_groups(file, "events").items(), key=lambda each: is_ttl(each[0], list(each[1])))
        found += [each for name, table in tables for each in _of_table(name, table)]
    events = (Event(name, times[np.isfinite(times)].astype(float)) for name, times in found)
    return [each for each in events if len(each.times)]


def raster(path: Path, unit: Unit, event: Event, half_width: float) -> Raster:
    with reading(path, previews=True) as file:
        column = column_of(file["units"], "spike_times")
        spikes = np.zeros(0) if column is None else np.sort(column[unit.spikes.start : unit.spikes.stop])
    firsts, lasts = np.searchsorted(spikes, [event.times - half_width, event.times + half_width])
    every = slice(None, None, 1 + int((lasts - firsts).sum()) // MOST_SPIKES)
    times, firsts, counts = event.times[every], firsts[every], (lasts - firsts)[every]
    rows = np.repeat(np.arange(len(times)), counts)
    places = np.arange(len(rows)) + (firsts - np.cumsum(counts) + counts)[rows]
    return Raster(rows, spikes[places] - times[rows], len(times), half_width)


def _groups(file: h5py.File, name: str) -> dict[str, h5py.Group]:
    """Those that lie right in that group. No link is followed."""
    if name != "/" and name not in _groups(file, "/"):
        return {}
    parent = file[name]
    own = (key for key in parent if isinstance(parent.get(key, getlink=True), h5py.HardLink))
    return {key: parent[key] for key in own if isinstance(parent[key], h5py.Group)}


def _of_rows(name: str, table: h5py.Group) -> Iterator[tuple[str, np.ndarray]]:
    """NWB does not mark a column of times, so it is one whose values mostly lie within their own rows."""
    starts, stops = (column_of(table, key) for key in ("start_time", "stop_time"))
    if starts is None or stops is None or len(starts) != len(stops):
        return
    first, last = starts[:], stops[:]
    yield from ((f"{name}: start_time", first), (f"{name}: stop_time", last))
    for key in table:
        column = column_of(table, key, kinds="f")
        if key in ("start_time", "stop_time") or column is None or len(column) != len(first):
            continue
        values = column[:]
        inside = (2 * first - last <= values) & (values <= 2 * last - first)
        if key.endswith(("_time", "_times")) or 2 * inside.sum() > np.isfinite(values).sum():
            yield f"{name}: {key}", values


def _of_table(name: str, table: h5py.Group) -> Iterator[tuple[str, np.ndarray]]:
    if (column := column_of(table, "timestamp")) is None:
        return
    times = column[:]
    lines, states = (column_of(table, key, len(times)) for key in ("line", "state"))
    if lines is None or states is None:
        yield name, times
        return
    numbers, rises = lines[: len(times)], states[: len(times)] > 0
    for line in np.unique(numbers[rises]):
        yield f"{name}: line {line} rises", times[rises & (numbers == line)]
