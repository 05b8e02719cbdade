"""Finds which pulses of two trains are the same, or says why that cannot be proved."""

import numpy as np
from numpy.typing import ArrayLike

from nwbtui.align.clock_map import ClockMap
from nwbtui.align.refusal import Refusal


def match(own: ArrayLike, main: ArrayLike, *, rough_offset: float | None = None) -> ClockMap | Refusal:
    """Both trains are in seconds. A regular wave needs `rough_offset`: about main minus own, at the start."""
    x, y = (
        np.unique(times[np.isfinite(times)]) for times in (np.asarray(own, float), np.asarray(main, float))
    )
    if min(len(x), len(y)) < 3:
        return Refusal("too_few", f"{len(x)} pulses against {len(y)} are too few to prove a match.")
    reach = float(np.median(np.diff(y))) / 4
    if rough_offset is None:
        if np.std(np.diff(y)) < reach / 25:
            return Refusal("regular", "The pulses are evenly spaced, so nothing tells which is which.")
        reach = min(reach, 0.02)
    starts = [rough_offset] if rough_offset is not None else (y[:8, None] - x[:8]).ravel().tolist()
    best: dict[int, int] = {}
    for shift in starts:
        pairs = {}
        for i, time in enumerate(x):
            j = int(np.searchsorted(y, time + shift - reach))
            if j < len(y) and y[j] <= time + shift + reach and j not in pairs:
                pairs[j], shift = i, y[j] - time
        best = max(best, pairs, key=len)
    if len(best) < max(3, 0.7 * min(len(x), len(y))):
        return Refusal("no_match", "The two trains of pulses have no pattern in common.")
    method = "pulse intervals" if rough_offset is None else "sync wave"
    return ClockMap.from_pairs(x[list(best.values())], y[list(best)], method)
