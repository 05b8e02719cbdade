"""A stretch of some channels, reduced to what a plot of a given width can show."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nwbtui.nwb.view.signals import Checkpoint, EdgeTable, Opened, Signal, spread

# A request reads no more than this. Values are counted over all channels, as a source stores them by row.
MOST_VALUES = 2**24
MOST_ROWS = 2**19
MOST_EDGES = 1000
# A step between timestamps is a gap when it is this many times the usual step.
GAP_STEPS = 1.5


@dataclass(frozen=True)
class Edge:
    """A TTL edge. `line` and `rising` are None where its table does not say."""

    time: float
    table: str
    line: int | None
    rising: bool | None


@dataclass(frozen=True)
class Window:
    """`low` and `high` are channel by column, in the signal's unit, and NaN where nothing was recorded.

    The columns are equal shares of `start` to `stop`. One that falls between two neighbouring samples has the
    straight line between them. `share_read` is below 1 where only a part of each column was read, so that a
    brief peak may be missing. `edges` are an even selection if there are fewer of them than `edge_count`.
    """

    start: float
    stop: float
    channels: Sequence[int]
    low: np.ndarray
    high: np.ndarray
    share_read: float
    edges: list[Edge]
    edge_count: int

    @property
    def sampled(self) -> bool:
        return self.share_read < 1

    @property
    def times(self) -> np.ndarray:
        """The middle of each column, in seconds."""
        columns = self.low.shape[1]
        return self.start + (np.arange(columns) + 0.5) * (self.stop - self.start) / columns


def window(
    signal: Signal,
    channels: Sequence[int],
    start: float,
    stop: float,
    columns: int,
    checkpoint: Checkpoint = lambda: None,
) -> Window:
    """The least and greatest value of `channels` in each of `columns`, from `start` up to `stop` seconds."""
    low, high = np.full((2, len(channels), columns), np.nan)
    edges: list[Edge] = []
    seen = Window(start, stop, channels, low, high, 1, edges, 0)
    most = min(MOST_ROWS, MOST_VALUES // len(signal.channels))
    with signal.open() as opened:
        first, last = (_row_at(signal, opened, time) for time in (start, stop))
        runs = spread(first, max(first, last), columns, max(1, most // columns))
        share_read = sum(end - begin for begin, end in runs) / (last - first) if last > first else 1
        if share_read == 1:
            # With its neighbours, so that the line reaches both sides of the plot.
            runs = [(max(0, first - 2), min(signal.length, max(first, last) + 2))]
        for begin, end in runs:
            checkpoint()
            values = opened.samples(begin, end, channels) * signal.gains[list(channels)] + signal.offset
            values[~np.isfinite(values)] = np.nan
            times = _times(signal, opened, begin, end)
            _reduce(seen, times, values)
            if share_read == 1:
                _bridge(seen, times, values)
        edge_count = sum(_add_edges(edges, table, start, stop) for table in opened.edges)
    edges.sort(key=lambda edge: edge.time)
    return Window(start, stop, channels, low, high, share_read, edges, edge_count)


def _row_at(signal: Signal, opened: Opened, time: float) -> int:
    if stamps := opened.times:
        return bisect_left(range(signal.length), time, key=lambda row: stamps.read(row, row + 1)[0])
    return min(signal.length, max(0, math.ceil((time - signal.start) / signal.period - 1e-6)))


def _times(signal: Signal, opened: Opened, begin: int, end: int) -> np.ndarray:
    if opened.times:
        return opened.times.read(begin, end).astype(float)
    return signal.start + np.arange(begin, end) * signal.period


def _reduce(seen: Window, times: np.ndarray, values: np.ndarray) -> None:
    columns = seen.low.shape[1]
    # The small addition keeps a sample that lies on a border from being rounded into the column before.
    places = np.floor((times - seen.start) * columns / (seen.stop - seen.start) + 1e-7)
    inside = (places >= 0) & (places < columns)
    places, values = places[inside].astype(int), values[inside]
    if len(places):
        firsts = np.flatnonzero(np.diff(places, prepend=-1))
        np.fmin.at(seen.low.T, places[firsts], np.fmin.reduceat(values, firsts))
        np.fmax.at(seen.high.T, places[firsts], np.fmax.reduceat(values, firsts))


def _bridge(seen: Window, times: np.ndarray, values: np.ndarray) -> None:
    empty = np.flatnonzero(np.isnan(seen.low).all(axis=0))
    if len(times) < 2 or not len(empty):
        return
    steps, middles = np.diff(times), seen.times[empty]
    before = np.clip(np.searchsorted(times, middles) - 1, 0, len(steps) - 1)
    usual = np.quantile(steps, 0.5, method="lower")
    joined = (times[before] < middles) & (middles <= times[before + 1]) & (steps[before] <= GAP_STEPS * usual)
    empty, before = empty[joined], before[joined]
    along = ((middles[joined] - times[before]) / steps[before])[:, None]
    seen.low[:, empty] = seen.high[:, empty] = (values[before] * (1 - along) + values[before + 1] * along).T


def _add_edges(edges: list[Edge], table: EdgeTable, start: float, stop: float) -> int:
    first, last = bisect_left(table.times, start), bisect_left(table.times, stop)
    if last <= first:
        return 0
    # An odd step meets rising and falling edges in turn.
    rows = slice(first, last, math.ceil((last - first) / MOST_EDGES) | 1)
    times = table.times[rows].tolist()
    lines = [None] * len(times) if table.lines is None else table.lines[rows].tolist()
    rising = [None] * len(times) if table.states is None else (table.states[rows] > 0).tolist()
    edges += [Edge(time, table.name, *rest) for time, *rest in zip(times, lines, rising, strict=True)]
    return last - first
