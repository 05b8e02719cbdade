"""Fits a line, or a chain of lines, to the difference between two clocks at pulses that are already paired."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Times = NDArray[np.float64]
Indices = NDArray[np.intp]

# One sample at 30 kHz. What a straight line leaves within this is rounding, which more knots would only trace.
ROUNDING = 35e-6
SMALLEST_STEP = 2e-4
COARSEST_TICK = 1.1e-3
# How far a clock's rate may stray from its average.
WANDER = 20e-6
FEWEST_IN_A_SPAN = 4
MOST_SPANS = 16384


@dataclass(frozen=True)
class Fit:
    """`shifts` is main minus own at the pulses `knots`. A step lies after each of the pulses `steps`."""

    knots: Indices
    shifts: Times
    drift: float
    offset: float
    steps: Indices
    errors: Times


def fit(own: Times, shift: Times) -> Fit:
    """Takes the fewest knots that predict held-out pulses about as well as any number does."""
    steps, pauses = _breaks(own, shift)
    most = min(MOST_SPANS, len(own) // FEWEST_IN_A_SPAN)
    ticks = np.abs(shift[steps + 1] - shift[steps]) <= COARSEST_TICK
    if ticks.sum() >= 3:
        # A slowly sampled wave slips by one sample again and again. That is rounding, to be averaged out.
        steps, most = steps[~ticks], min(most, int(ticks.sum()) // 4)
    drift, offset = _line(own, shift, steps)
    knots = _ends(steps, len(own))
    shifts, errors = _chain(own, shift, knots)
    best = Fit(knots, shifts, drift, offset, steps, errors)
    if len(own) < 4 * FEWEST_IN_A_SPAN or np.abs(errors).max() <= ROUNDING:
        return best
    ends = _ends(np.union1d(steps, pauses), len(own))
    spans = 1
    while spans <= most:
        knots = _knots(ends, len(own) // spans)
        shifts, errors = _chain(own, shift, knots)
        # Chance alone gains a few parts in the number of pulses.
        if np.mean(errors**2) < np.mean(best.errors**2) * (1 - 4 / len(own)):
            best = Fit(knots, shifts, drift, offset, steps, errors)
        spans *= 2 if len(own) < 100_000 else 4
    return best


def _running_median(values: Times, width: int = 5) -> Times:
    """Drops lone outliers, and keeps a step as sharp as it was."""
    middle: Times = np.sort(sliding_window_view(values, width), axis=1)[:, width // 2]
    return np.pad(middle, width // 2, mode="edge")


def _breaks(own: Times, shift: Times) -> tuple[Indices, Indices]:
    """The pulses after which a clock jumps, and those after which the pulses pause."""
    none = np.empty(0, np.intp)
    if len(own) < 2 * FEWEST_IN_A_SPAN:
        return none, none
    gaps = np.diff(own)
    lag = max(1, len(own) // 8)
    level = shift - np.median((shift[lag:] - shift[:-lag]) / (own[lag:] - own[:-lag])) * (own - own[0])
    noise = np.quantile(np.abs(np.diff(level)), 0.9, method="lower")
    jumps = np.abs(np.diff(_running_median(level)))
    steps = _apart(np.flatnonzero(jumps > SMALLEST_STEP + 2.5 * noise + WANDER * gaps), len(own), none)
    # A long gap holds any step whole, though the median may place it a pulse or two away.
    steps = np.array([at - 2 + np.abs(np.diff(level[at - 2 : at + 4])).argmax() for at in steps], np.intp)
    steps = _apart(np.unique(steps), len(own), none)
    long = np.flatnonzero(gaps > max(30.0, 10 * np.quantile(gaps, 0.9)))
    return steps, _apart(long, len(own), steps)


def _apart(breaks: Indices, count: int, others: Indices) -> Indices:
    """Leaves three pulses or more between breaks, so that any one of them can be held out."""
    kept: list[int] = []
    for at in breaks[(breaks >= 2) & (breaks < count - 3)].tolist():
        if (not kept or at - kept[-1] >= 3) and not np.any(np.abs(others - at) < 3):
            kept.append(at)
    return np.array(kept, np.intp)


def _ends(breaks: Indices, count: int) -> Indices:
    """The first and the last pulse of each unbroken run."""
    return np.sort(np.concatenate([[0, count - 1], breaks, breaks + 1]))


def _knots(ends: Indices, every: int) -> Indices:
    runs = [
        np.linspace(first, last, max(1, (last - first + 1) // every) + 1)
        for first, last in ends.reshape(-1, 2)
    ]
    return np.concatenate(runs).round().astype(np.intp)


def _line(own: Times, shift: Times, steps: Indices) -> tuple[float, float]:
    """The one slope that suits all runs between steps, and where the first run's line meets own time zero."""
    runs = list(zip(np.split(own, steps + 1), np.split(shift, steps + 1), strict=True))
    rise = sum(np.sum((x - x.mean()) * (y - y.mean())) for x, y in runs)
    drift = float(rise / sum(np.sum((x - x.mean()) ** 2) for x, _ in runs))
    return drift, float(runs[0][1].mean() - drift * runs[0][0].mean())


def _chain(own: Times, shift: Times, knots: Indices) -> tuple[Times, Times]:
    """The least-squares chain of lines through `knots`, and each pulse's error in a fit made without it.

    That error is the residual over one minus the pulse's leverage, so no fit is repeated. The normal equations
    are tridiagonal, and one elimination gives both their solution and the bands of their inverse.
    """
    sizes = np.diff(knots)
    sizes[-1] += 1

    def spread(values: Times) -> Times:
        return np.repeat(values, sizes)

    def total(values: Times) -> Times:
        return np.add.reduceat(values, knots[:-1])

    right = (own - spread(own[knots[:-1]])) / spread(np.diff(own[knots]))
    left, y = 1 - right, shift - shift[0]
    lefts, both, rights = left * left, left * right, right * right
    pivot = (np.append(total(lefts), 0) + np.append(0, total(rights))).tolist()
    value = (np.append(total(left * y), 0) + np.append(0, total(right * y))).tolist()
    band = total(both).tolist()
    for k, beside in enumerate(band):
        pivot[k + 1] -= beside * beside / pivot[k]
        value[k + 1] -= beside * value[k] / pivot[k]
    solved, diagonal, next_to = np.empty(len(knots)), np.empty(len(knots)), np.empty(len(band))
    solved[-1], diagonal[-1] = value[-1] / pivot[-1], 1 / pivot[-1]
    for k in reversed(range(len(band))):
        ratio = band[k] / pivot[k]
        solved[k] = value[k] / pivot[k] - ratio * solved[k + 1]
        next_to[k] = -ratio * diagonal[k + 1]
        diagonal[k] = 1 / pivot[k] - ratio * next_to[k]
    if len(own) == len(knots):
        return solved + shift[0], np.full(len(own), np.nan)
    leverage = lefts * spread(diagonal[:-1]) + 2 * both * spread(next_to) + rights * spread(diagonal[1:])
    residual = left * spread(solved[:-1]) + right * spread(solved[1:]) - y
    return solved + shift[0], residual / np.maximum(1 - leverage, 1e-12)
