"""A signal in the same terms, whether it lies in an NWB file or in a source recording."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from nwbtui.recordings.model import Rows

Checkpoint = Callable[[], None]
"""Called before each read. It raises to give up a request that nobody waits for any more."""


@dataclass(frozen=True)
class Site:
    """Where a channel's electrode lies, in micrometres. `channel` is its column in the signal."""

    channel: int
    group: str
    x: float
    y: float


@dataclass(frozen=True)
class EdgeTable:
    """TTL edges in time order. The columns are arrays, or datasets that slice like them."""

    name: str
    times: Any
    lines: Any = None
    states: Any = None


@dataclass(frozen=True)
class Opened:
    """`samples` gives the stored values of rows start to stop, time by channel, for channels in any order."""

    samples: Callable[[int, int, Sequence[int]], np.ndarray]
    times: Rows | None
    edges: Sequence[EdgeTable]


@dataclass(frozen=True, eq=False)
class Signal:
    """One series. `path` is its place in the NWB file, and `channels` are its channels' names.

    `start` and `stop` are the seconds of its first sample and just past its last. `rate` is None where it has
    timestamps. A value in `unit` is `stored * gains[channel] + offset`.
    """

    name: str
    path: str
    unit: str
    length: int
    channels: Sequence[str]
    start: float
    stop: float
    rate: float | None
    gains: np.ndarray
    offset: float
    has_electrodes: bool
    sites: Sequence[Site] = field(repr=False)
    open: Callable[[], AbstractContextManager[Opened]] = field(repr=False)

    @property
    def period(self) -> float:
        """The mean time from one sample to the next."""
        return (self.stop - self.start) / self.length


def positions(signal: Signal) -> list[Site]:
    """The electrodes whose place is known. It is empty for a signal with no electrodes or no probe map."""
    return [site for site in signal.sites if np.isfinite([site.x, site.y]).all()]


def is_ttl(name: str, columns: Sequence[str]) -> bool:
    return "state" in columns or "ttl" in name.lower()


def span_of(times: Rows, length: int) -> tuple[float, float]:
    """From two timestamps only. A lone sample is given a second, so that there is something to draw in."""
    first, last = float(times.read(0, 1)[0]), float(times.read(length - 1, length)[0])
    return first, last + ((last - first) / (length - 1) if last > first else 1.0)


def electrodes_first(signals: list[Signal]) -> list[Signal]:
    return sorted(signals, key=lambda signal: (not signal.has_electrodes, signal.path))


def spread(first: int, last: int, runs: int, rows: int) -> list[tuple[int, int]]:
    """Runs of rows in the middle of equal shares of first to last; all of it, if that is no more."""
    if last - first <= runs * rows:
        return [(first, last)]
    share = (last - first) / runs
    starts = (first + int((number + 0.5) * share - rows / 2) for number in range(runs))
    return [(start, start + rows) for start in starts]
