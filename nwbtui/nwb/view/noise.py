"""How noisy each channel is, and which are flat or saturated, judged from a few short stretches."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from nwbtui.nwb.view.signals import Checkpoint, Signal, spread
from nwbtui.nwb.view.traces import MOST_VALUES

STRETCHES = 12
STRETCH_ROWS = 2048
# An electrode is flat below this share of the median electrode's noise.
FLAT_SHARE = 0.05
# A channel is saturated when this share of its samples lies at a limit.
SATURATED_SHARE = 0.01

Flag = Literal["flat", "saturated", ""]


@dataclass(frozen=True)
class Noise:
    """One channel, in the signal's unit. `rms` is the median of the stretches' standard deviations.

    `low` and `high` are the extremes of the `rows_read` samples. All three are NaN if none was a number.
    """

    channel: int
    name: str
    rms: float
    low: float
    high: float
    flag: Flag
    rows_read: int


def noise(signal: Signal, checkpoint: Checkpoint = lambda: None) -> list[Noise]:
    """One entry for each channel, from at most STRETCHES stretches spread evenly over the signal."""
    width = len(signal.channels)
    rows = min(STRETCH_ROWS, MOST_VALUES // (STRETCHES * width))
    stretches = []
    with signal.open() as opened:
        for start, stop in spread(0, signal.length, STRETCHES, rows):
            checkpoint()
            stretches.append(opened.samples(start, stop, range(width)))
    if len(stretches) == 1:
        stretches = np.array_split(stretches[0], max(1, signal.length // rows))
    channels = [
        [part[np.isfinite(part)] for part in (each[:, at] for each in stretches)] for at in range(width)
    ]
    levels = np.abs(signal.gains) * [_deviation(parts) for parts in channels]
    usual = float(np.median(levels[levels > 0])) if signal.has_electrodes and (levels > 0).any() else 0.0
    found = []
    for at, parts in enumerate(channels):
        values, counts = np.unique(np.concatenate(parts), return_counts=True)
        ends = values[[0, -1]] * signal.gains[at] + signal.offset if len(values) else np.full(2, np.nan)
        flag: Flag = ""
        if len(values) and _saturated(values, counts, signal.has_electrodes):
            flag = "saturated"
        elif len(values) <= 1 < signal.length or levels[at] < FLAT_SHARE * usual:
            flag = "flat"
        low, high = sorted(ends.tolist())
        found.append(
            Noise(at, signal.channels[at], float(levels[at]), low, high, flag, sum(map(len, stretches)))
        )
    return found


def _deviation(parts: list[np.ndarray]) -> float:
    deviations = [part.std(dtype=float) for part in parts if len(part)]
    return float(np.median(deviations)) if deviations else np.nan


def _saturated(values: np.ndarray, counts: np.ndarray, electrode: bool) -> bool:
    """At the limit of the stored type, or of a converter with fewer bits, where samples pile up at an extreme.

    Other channels than electrodes rest at zero or switch between two levels by design.
    """
    limits = []
    if values.dtype.kind == "i" or (values.dtype.kind == "u" and electrode):
        bounds = np.iinfo(values.dtype)
        limits = [bounds.min, bounds.min + 1, bounds.max - 1, bounds.max]
    stuck = np.isin(values, limits)
    if electrode and len(values) > 16:
        for end, beside in ((0, 1), (-1, -2)):
            stuck[end] |= counts[end] > 8 * counts[beside]
    return bool(counts[stuck].sum() >= SATURATED_SHARE * counts.sum())
