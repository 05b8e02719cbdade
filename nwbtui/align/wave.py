"""Pairs the pulses of a regular wave, from a start that is roughly known."""

import numpy as np

from nwbtui.align.refusal import Code
from nwbtui.align.track import WINDOW, Track, follow
from nwbtui.align.train import Train

# In periods: how wrong the start may be, the largest step followed, and the largest taken without a check.
ROUGHNESS, LARGEST_STEP, SMALL_STEP = 0.4, 0.25, 0.02


def same_wave(a: Train, b: Train) -> bool:
    even = all(train.share_evenly_spaced(train.gap / 20) >= 0.5 for train in (a, b))
    return even and abs(a.gap - b.gap) <= b.gap / 20


def from_start(a: Train, b: Train, rough: float) -> list[Track] | Code:
    """One track for each stretch between steps. `rough` holds at the first pulse of either train."""
    start = min(a.times[0], b.times[0] - rough)
    track = _next(a, b, 0, 0, rough)
    # If one train begins late, the drift until then may have passed half a period.
    if track and (periods := round((_shift_at(track, start) - rough) / b.gap)):
        track = _next(a, b, 0, 0, track.shifts[0] - periods * b.gap)
    if not track:
        return "no_match"
    if abs(_shift_at(track, start) - rough) > ROUGHNESS * b.gap:
        return "ambiguous"
    tracks, largest = [track], 0.0
    while True:
        last = tracks[-1]
        i, j = int(last.i[-1]) + 1, int(last.j[-1]) + 1
        if i >= len(a) or j >= len(b):
            break
        resumes = max(a.times[i], b.times[j] - b.times[j - 1] + a.times[i - 1])
        if not (track := _next(a, b, i, j, _shift_at(last, resumes))):
            break
        largest = max(largest, abs(track.shifts[0] - _shift_at(last, track.times[0])) / b.gap)
        tracks.append(track)
    # A step of a period more would look the same, but would leave one train a pulse longer.
    end_together = (tracks[-1].i[-1], tracks[-1].j[-1]) == (len(a) - 1, len(b) - 1)
    return tracks if largest <= (LARGEST_STEP if end_together else SMALL_STEP) else "step"


def _next(a: Train, b: Train, i: int, j: int, shift: float) -> Track | None:
    """The first track from pulses `i` and `j` on. Each pulse's nearest partner is tried, as it may be a glitch."""
    if min(len(a) - i, len(b) - j) < 3:
        return None
    ours, theirs = a.part(i, len(a)), b.part(j, len(b))
    _, late, _ = theirs.nearest(ours.times + shift)
    for centre in np.flatnonzero(np.abs(late) <= b.gap / 2)[:WINDOW].tolist():
        track = follow(ours, theirs, centre, shift + late[centre])
        if track and track.share >= 0.5:
            return track.within(a, b, i, j)
    return None


def _shift_at(track: Track, time: float) -> float:
    """Carries the track's nearer end on to a time, at its mean drift."""
    own, shifts = track.times[[0, -1]], track.shifts[[0, -1]]
    end = int(time > own.mean())
    return float(shifts[end] + (shifts[1] - shifts[0]) / (own[1] - own[0]) * (time - own[end]))
