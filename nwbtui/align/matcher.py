"""Finds which pulses of two trains are the same, or says why that cannot be proved."""

from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from nwbtui.align import pattern, wave
from nwbtui.align.chance import disputed
from nwbtui.align.clock_map import ClockMap
from nwbtui.align.fit import Times
from nwbtui.align.refusal import Code, Refusal
from nwbtui.align.track import Track
from nwbtui.align.train import Train

_REASONS: dict[Code, str] = {
    "too_few": "There are too few pulses to prove a match",
    "regular": "The pulses are evenly spaced and no start is known, so nothing tells which pulse is which",
    "no_match": "The pulses do not have the same intervals, so they may be of another line or another session",
    "ambiguous": "The pulses fit in more than one way, so nothing tells which pulse is which",
    "step": "One clock jumps, and evenly spaced pulses do not show by how many periods",
}


def match(own: ArrayLike, main: ArrayLike, *, rough_offset: float | None = None) -> ClockMap | Refusal:
    """Maps the clock of `own` onto that of `main`. Both are seconds, in the order in which they were recorded.

    A regular wave needs `rough_offset`: main minus own at the first pulse, to within 0.4 of a period.
    Times that are NaN or repeated are passed over.
    """
    x, y = _distinct(own), _distinct(main)
    for times in (x, y):
        if len(back := np.flatnonzero(np.diff(times) < 0)):
            before, after = times[back[0] : back[0] + 2]
            return Refusal(
                "bad_times",
                f"The times go back from {before:.3f} s to {after:.3f} s, as if a clock was reset.",
            )
    if min(len(x), len(y)) < 3:
        return _refusal("too_few", x, y)
    ours, theirs = Train(x), Train(y)
    if rough_offset is not None and wave.same_wave(ours, theirs):
        method, tracks = "sync wave", wave.from_start(ours, theirs, rough_offset)
    else:
        method, tracks = "pulse intervals", _by_intervals(ours, theirs)
    if isinstance(tracks, str):
        return _refusal(tracks, x, y)
    i, j = np.concatenate([track.i for track in tracks]), np.concatenate([track.j for track in tracks])
    whole = Track(ours, theirs, i, j, tracks[0].noise)
    if (at := disputed(whole)) is not None:
        return Refusal(
            "partial",
            f"Only {len(whole):,} of the {len(x):,} pulses match. The two trains disagree near "
            f"{y[whole.j[at]]:,.1f} s on the main clock.",
        )
    return ClockMap.from_pairs(x[whole.i], y[whole.j], method)


def _distinct(given: ArrayLike) -> Times:
    times = np.asarray(given, float).ravel()
    times = times[np.isfinite(times)]
    return times[np.diff(times, prepend=-np.inf) != 0]


def _refusal(code: Code, own: Times, main: Times) -> Refusal:
    reason = f"{_REASONS[code]}."
    ours, theirs = (float(np.median(np.diff(times))) if len(times) > 2 else 1.0 for times in (own, main))
    if code == "no_match" and not 0.5 < ours / theirs < 2:
        # This shows a wrong line, or milliseconds taken for seconds.
        reason += f" They are typically {ours:,.4g} s apart, and those on the main clock {theirs:,.4g} s."
    return Refusal(code, reason)


def _by_intervals(ours: Train, theirs: Train) -> list[Track] | Code:
    if min(len(ours), len(theirs)) < pattern.FEWEST:
        return "too_few"
    if any(train.share_evenly_spaced(min(2e-4, train.gap / 20)) >= 0.85 for train in (ours, theirs)):
        return "regular"
    # Look for the sparser train in the denser one or, if they are alike, for the shorter in the longer.
    alike = 1 / 1.3 < ours.gap / theirs.gap < 1.3
    if len(ours) <= len(theirs) if alike else ours.gap > theirs.gap:
        return _stretches(ours, theirs)
    tracks = _stretches(theirs, ours)
    return tracks if isinstance(tracks, str) else [track.swapped for track in tracks]


def _stretches(a: Train, b: Train) -> list[Track] | Code:
    """A track ends where a clock jumps. What lies before and after it must then be proved in its own right."""
    tracks: list[Track] = []
    parts = [(0, len(a), 0, len(b))]
    while parts:
        i, i_stop, j, j_stop = parts.pop()
        if min(i_stop - i, j_stop - j) < pattern.FEWEST:
            continue
        found = pattern.find(a.part(i, i_stop), b.part(j, j_stop))
        if isinstance(found, Track):
            tracks.append(track := found.within(a, b, i, j))
            parts += [(i, track.i[0], j, track.j[0]), (track.i[-1] + 1, i_stop, track.j[-1] + 1, j_stop)]
        elif not tracks:
            return found
    tracks.sort(key=lambda track: int(track.i[0]))
    for at, next_one in pairwise(range(len(tracks))):
        one, other = tracks[at], tracks[next_one]
        tracks[at], tracks[next_one] = _undisputed(one, other), _undisputed(other, one)
    return tracks


def _undisputed(track: Track, other: Track) -> Track:
    """Drops the pairs next to a step whose pulses would fit on its far side too, as one of the two is luck."""
    a, b = track.a, track.b
    ends = np.arange(min(3, len(track) - 3))
    before = track.i[0] < other.i[0]
    edge = len(track) - 1 - ends if before else ends
    times, beside = track.times[edge], 0 if before else -1
    found, late, _ = b.nearest(other.carry(times))
    slack = other.noise + 2e-4 * np.minimum(np.abs(times - other.times[beside]), a.pause)
    fits = (np.abs(late) <= slack) & (found != track.j[edge])
    dropped = edge[np.logical_and.accumulate(fits)]
    return Track(a, b, np.delete(track.i, dropped), np.delete(track.j, dropped), track.noise)
