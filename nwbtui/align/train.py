"""The pulses that one device saw."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from nwbtui.align.fit import Indices, Times

Mask = NDArray[np.bool_]


class Train:
    """Two or more rising times. `gap` is the typical interval, and a silence longer than `pause` is a pause."""

    def __init__(self, times: Times, like: "Train | None" = None) -> None:
        self.times = times
        self.intervals = np.diff(times)
        # With an end at either side, so that every time has a pulse before it and one after.
        self._fenced = np.concatenate([[-np.inf], times, [np.inf]])
        self.gap: float = like.gap if like else float(np.median(self.intervals))
        self.pause: float = like.pause if like else 2.5 * self._long_interval()

    def __len__(self) -> int:
        return len(self.times)

    def _long_interval(self) -> float:
        rank = max(len(self.intervals) // 2, min(int(0.98 * len(self.intervals)), len(self.intervals) - 4))
        return float(np.partition(self.intervals, rank)[rank])

    @cached_property
    def mirror(self) -> "Train":
        """The train with time running backwards."""
        return Train(-self.times[::-1], self)

    @cached_property
    def sorted_intervals(self) -> Times:
        return np.sort(self.intervals)

    @cached_property
    def _numbers(self) -> Times:
        return np.arange(float(len(self)))

    def part(self, first: int, stop: int) -> "Train":
        return self if stop - first == len(self) else Train(self.times[first:stop], self)

    def share_evenly_spaced(self, within: float) -> float:
        return float(np.mean(np.abs(self.intervals - self.gap) <= within))

    def nearest(self, times: Times) -> tuple[Indices, Times, Times]:
        """For each time: the nearest pulse, how much later that is, and the interval that the time lies in."""
        if times.ndim > 1 and times.shape[1] > 10_000:
            # For long rising rows, interp walks along where searchsorted would search afresh for each.
            after = np.ceil(np.interp(times, self.times, self._numbers, right=len(self))).astype(np.intp)
        else:
            after = np.searchsorted(self.times, times)
        behind, ahead = times - self._fenced[after], self._fenced[after + 1] - times
        back = behind < ahead
        return after - back, np.where(back, -behind, ahead), behind + ahead

    def listens(self, times: Times) -> Mask:
        """Whether the device was recording, so that a pulse that it lacks counts against a match."""
        return self.nearest(times)[2] <= self.pause
