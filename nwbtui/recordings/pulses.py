"""Pulses, from the edges of a digital line or the level of an analog channel."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

# A level must fall this share of the threshold below it to count as low, so that noise makes no pulses.
HYSTERESIS = 0.1


@dataclass
class Crossings:
    """Where a channel passes `threshold`. Give `add` its values in order. One that starts high has no edge."""

    threshold: float
    seen: int = 0
    high: bool | None = None
    rows: list[np.ndarray] = field(default_factory=list)
    states: list[np.ndarray] = field(default_factory=list)
    count: int = 0

    def add(self, values: np.ndarray) -> None:
        above = values > self.threshold
        if self.high is None and len(values):
            self.high = bool(above[0])
        sure = np.flatnonzero(above | (values <= self.threshold - abs(self.threshold) * HYSTERESIS))
        levels = np.concatenate([[bool(self.high)], above[sure]])
        changed = np.flatnonzero(levels[1:] != levels[:-1])
        self.rows.append(sure[changed] + self.seen)
        self.states.append(levels[1:][changed])
        self.seen, self.high, self.count = (
            self.seen + len(values),
            bool(levels[-1]),
            self.count + len(changed),
        )

    def edges(self) -> tuple[np.ndarray, np.ndarray]:
        """The first row in each new state, and whether that state is high."""
        return np.concatenate([np.empty(0, int), *self.rows]), np.concatenate(
            [np.empty(0, bool), *self.states]
        )


def distinct(times: np.ndarray, rate: float) -> np.ndarray:
    """The places of the times in rising order, less the repeats that files which overlap give."""
    order = np.argsort(times, kind="stable")
    return order[np.diff(times[order], prepend=-np.inf) > 0.5 / rate]


def sync_pulses(rises: Iterable[np.ndarray], rate: float) -> np.ndarray:
    """When a wave rose, from the first high samples. On average it did so half a sample before them."""
    times = np.concatenate([np.empty(0), *rises])
    return times[distinct(times, rate)] - 0.5 / rate
