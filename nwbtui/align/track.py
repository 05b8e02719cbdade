"""Follows two trains pulse by pulse from one guess at where they meet, for as long as they agree."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nwbtui.align.fit import WANDER, Indices, Times
from nwbtui.align.train import Mask, Train

MOST_DRIFT = 2e-3
MOST_JITTER = 0.06
WINDOW = 24


@dataclass(frozen=True, eq=False)
class Track:
    """Pulses `i` of `a` are pulses `j` of `b`. Their intervals agree within `noise` seconds."""

    a: Train
    b: Train
    i: Indices
    j: Indices
    noise: float

    def __len__(self) -> int:
        return len(self.i)

    @cached_property
    def swapped(self) -> "Track":
        return Track(self.b, self.a, self.j, self.i, self.noise)

    @cached_property
    def times(self) -> Times:
        return self.a.times[self.i]

    @cached_property
    def shifts(self) -> Times:
        return self.b.times[self.j] - self.times

    @cached_property
    def paired(self) -> Mask:
        paired = np.zeros(len(self.a), bool)
        paired[self.i] = True
        return paired

    @cached_property
    def missed(self) -> Indices:
        """The pulses of `a` that have no partner, though `b` was recording."""
        alone = np.flatnonzero(~self.paired)
        return alone[self.b.listens(self.carry(self.a.times[alone]))]

    @cached_property
    def due(self) -> Mask:
        """The pulses of `a` that it paired, or missed between its first pair and its last."""
        due = self.paired.copy()
        due[self.missed[(self.missed > self.i[0]) & (self.missed < self.i[-1])]] = True
        return due

    @property
    def share(self) -> float:
        return len(self) / np.count_nonzero(self.due)

    def carry(self, times: Times) -> Times:
        """Roughly, from the clock of `a` to that of `b`."""
        return times + np.interp(times, self.times, self.shifts)

    def within(self, a: Train, b: Train, i: int, j: int) -> "Track":
        """The same pairs in the whole trains, of which its own are the parts from pulses `i` and `j` on."""
        return Track(a, b, self.i + i, self.j + j, self.noise)


def window(a: Train, centre: int, size: int = WINDOW) -> Indices:
    first = max(0, min(centre - size // 2, len(a) - size))
    return np.arange(first, min(len(a), first + size))


def follow(a: Train, b: Train, centre: int, shift: float) -> Track | None:
    """The guess is that pulse `centre` of `a`, plus `shift`, is about a time on the clock of `b`."""
    least, most = min(5e-3, b.gap / 25), min(MOST_JITTER, b.gap / 8)
    near = window(a, centre)
    j, late, room = b.nearest(a.times[near] + shift)
    heard = (room <= b.pause) | (np.abs(late) < b.gap / 8)
    if heard.sum() < 3:
        return None
    near, j = near[heard], j[heard]
    off, spread = _off_the_best_line(a.times[near], late[heard])
    if spread > most / 3:
        return None
    reach = float(np.clip(10 * spread, least, most))
    i, j = _onward(a, b, near[off <= reach], j[off <= reach], reach, most)
    i, j = _onward(a.mirror, b.mirror, len(a) - 1 - i[::-1], len(b) - 1 - j[::-1], reach, most)
    return _without_strays(a, b, len(a) - 1 - i[::-1], len(b) - 1 - j[::-1])


def _off_the_best_line(times: Times, late: Times) -> tuple[Times, float]:
    """Tries the line through each two points, and keeps the one that passes closest to most."""
    one, other = np.triu_indices(len(times), 1)
    slope = np.clip((late[other] - late[one]) / (times[other] - times[one]), -MOST_DRIFT, MOST_DRIFT)
    off = np.abs(late - late[one, None] - slope[:, None] * (times - times[one, None]))
    rank = max(2, len(times) // 2)
    spreads = np.partition(off, rank, axis=1)[:, rank]
    return off[spreads.argmin()], float(spreads.min())


def _onward(a: Train, b: Train, i: Indices, j: Indices, reach: float, most: float) -> tuple[Indices, Indices]:
    """Predicts a block of pulses from the latest pairs. Blocks grow while that works, and shrink when not."""
    count = len(i)
    i, j = (np.concatenate([known, np.empty(len(a), np.intp)]) for known in (i, j))
    size = 2 * WINDOW
    while (first := i[count - 1] + 1) < len(a) and j[count - 1] + 1 < len(b):
        latest = slice(max(0, count - size), count)
        past = a.times[i[latest]]
        shifts = b.times[j[latest]] - past
        middle, mean = past.mean(), shifts.mean()
        x, y = past - middle, shifts - mean
        # Pulses close together say little of the drift, so it is then taken for small.
        weight = np.sum(x * x) + (reach / 5 / MOST_DRIFT) ** 2
        drift = np.sum(x * y) / weight
        scatter = np.sqrt(np.mean((y - drift * x) ** 2))
        limit = min(most, max(reach, 5 * scatter))
        doubt = WANDER / 2 + 3 * scatter / np.sqrt(weight)
        tried = size
        while True:
            times = a.times[first : first + tried]
            found, late, room = b.nearest(times + mean + drift * (times - middle))
            hit = np.abs(late) <= np.minimum(limit + doubt * (times - past[-1]), 1.5 * most)
            hit &= found > j[count - 1]
            missed = ~hit & (room <= b.pause)
            gain = np.cumsum(hit - 0.5 * missed)
            lost = np.flatnonzero(np.maximum.accumulate(np.maximum(gain, 0)) - gain >= WINDOW / 2)
            taken = int(gain[: lost[0] if len(lost) else None].argmax()) + 1
            if gain[taken - 1] > 0:
                break
            if len(lost) or first + tried >= len(a):
                return i[:count], j[:count]
            tried *= 4
        new = np.flatnonzero(hit[:taken])
        i[count : count + len(new)], j[count : count + len(new)] = first + new, found[new]
        count += len(new)
        size = 2 * size if taken > 0.8 * size else max(2 * WINDOW, taken)
    return i[:count], j[:count]


def _without_strays(a: Train, b: Train, i: Indices, j: Indices) -> Track | None:
    """Keeps the pairs that two of their neighbours bear out, each pulse once."""
    times = a.times[i]
    x, level = times - times.mean(), b.times[j] - times
    level -= level.mean()
    level -= x * np.sum(x * level) / np.sum(x * x)
    noise = 1e-4 + 4 * float(np.quantile(np.abs(np.diff(level)), 0.75))
    support, distance = np.zeros(len(i), int), np.zeros(len(i))
    for lag in (1, 2, 3):
        apart = np.abs(level[lag:] - level[:-lag])
        agree = apart <= noise + WANDER * np.minimum(times[lag:] - times[:-lag], a.pause)
        for side in (slice(lag, None), slice(None, -lag)):
            support[side] += agree
            distance[side] += apart
    kept = support >= 2
    twice = np.flatnonzero(np.diff(j) == 0)
    kept[twice + (distance[twice + 1] > distance[twice])] = False
    i, j = i[kept], j[kept]
    kept = np.diff(j, prepend=-1) > 0
    # A pair or two at an end, beyond pulses on which the trains disagree, may be luck on the far side of a step.
    for after in np.flatnonzero(np.minimum(np.diff(i), np.diff(j)) >= 3).tolist():
        if after < 2:
            kept[: after + 1] = False
        elif after >= len(i) - 3:
            kept[after + 1 :] = False
    return Track(a, b, i[kept], j[kept], noise) if kept.sum() >= 3 else None
