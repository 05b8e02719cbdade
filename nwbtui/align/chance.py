"""Weighs a track against chance. Surprise is minus the natural log of a probability: 14 is one in a million."""

import numpy as np
from numpy.typing import ArrayLike

from nwbtui.align.fit import Indices, Times
from nwbtui.align.track import Track
from nwbtui.align.train import Train

BURST = 5


def surprise(count: ArrayLike, tries: ArrayLike, rate: float) -> Times:
    """Of so many or more in so many tries, by Chernoff's bound, which never overstates it."""
    total = np.maximum(tries, 1)
    share = np.clip(np.divide(count, total), 1e-12, 1 - 1e-12)
    rate = min(max(rate, 1e-12), 1 - 1e-12)
    each = share * np.log(share / rate) + (1 - share) * np.log((1 - share) / (1 - rate))
    return np.where(share > rate, total * each, 0.0)


def beats_chance(track: Track) -> bool:
    """A pulse finds a partner by luck where pulses are dense, or where the same intervals keep coming back."""
    a, b, share = track.a, track.b, track.share
    some = track.j[:-1][:: max(1, len(track) // 2048)]
    intervals, known = b.intervals[some], b.sorted_intervals
    dense = np.mean(np.minimum(1, 2 * track.noise / intervals))
    alike = np.searchsorted(known, intervals + track.noise) - np.searchsorted(known, intervals - track.noise)
    luck = float(max(dense, (alike.mean() - 1) / (len(known) - 1)))
    # Two pairs are spent on the offset and the drift, and any two pulses might have been tried as the first.
    found = surprise(len(track) - 2, len(track) / share - 2, luck)
    return share >= (0.5 if luck < 0.2 else 0.75) and bool(found > np.log(len(a) * len(b)) + 10)


def lead(track: Track, rival: Track) -> float:
    """By how many standard deviations it pairs more than the rival, of the pulses that both could pair."""
    won, lost = (int(np.sum(x.paired & ~y.paired & y.due)) for x, y in ((track, rival), (rival, track)))
    return float((won - lost) / np.sqrt(max(1, won + lost)))


def other_barcodes(track: Track) -> bool:
    """Whether the same place in each burst goes unpaired. Pulses are lost at random, but a wrong bit recurs."""
    sides = [(side, *_bursts(side.a)) for side in (track, track.swapped)]
    in_bursts = all(sizes[sizes >= BURST].sum() >= len(side.a) / 2 for side, _, sizes in sides)
    return in_bursts and any(_recurs(*side) for side in sides)


def _bursts(train: Train) -> tuple[Indices, Indices]:
    """The first pulse of each, and how many it has."""
    starts = np.flatnonzero(np.diff(train.times, prepend=-np.inf) > 10 * train.gap)
    return starts, np.diff(starts, append=len(train))


def _recurs(track: Track, starts: Indices, sizes: Indices) -> bool:
    a, paired = track.a, track.paired
    counted = track.due & np.repeat(sizes >= BURST, sizes)
    bursts = int(counted[starts].sum())
    if bursts < 4:
        return False
    place = np.round((a.times - np.repeat(a.times[starts], sizes))[counted] / (a.gap / 4)).astype(np.intp)
    tries, misses = np.bincount(place), np.bincount(place, ~paired[counted])
    rate = max(0.01, misses.sum() / tries.sum())
    return bool(np.any((tries >= bursts / 5) & (misses >= tries / 3) & (surprise(misses, tries, rate) > 11)))


def disputed(track: Track) -> int | None:
    """A pair near which both trains have too many unpaired pulses for the two to be the same there."""
    unpaired = _unpaired(track), _unpaired(track.swapped)
    left = np.minimum(*unpaired)
    inside = [np.diff(pulses) - 1 for pulses in (track.i, track.j)]
    # The rate of the quieter train, with pauses and long disputes cut short.
    each = min(float(np.minimum(counts, 3).mean()) for counts in inside)
    rate = max(0.02, each / (1 + each))
    for end in (0, -1):
        if left[end] >= 3 and -left[end] * np.log(rate) > 6:
            return end
    sums = [np.cumsum(counts) for counts in unpaired]
    for width in (1, 8, 32):
        both = np.minimum(*(total[width:] - total[:-width] for total in sums))
        most = int(both.max(initial=0))
        if surprise(most, most + width, rate) > np.log(len(track)) + 10:
            return min(int(both.argmax()) + width // 2, len(track) - 1)
    return None


def _unpaired(track: Track) -> Times:
    """How many pulses of `a`, while `b` was recording, lie before each pair and after the last."""
    return np.bincount(np.searchsorted(track.i, track.missed), minlength=len(track) + 1).astype(float)
