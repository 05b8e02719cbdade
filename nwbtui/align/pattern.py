"""Finds the one place where two trains of irregular pulses, or of barcodes, have the same intervals."""

from collections.abc import Iterator

import numpy as np

from nwbtui.align.chance import beats_chance, lead, other_barcodes
from nwbtui.align.fit import Indices, Times
from nwbtui.align.refusal import Code
from nwbtui.align.track import Track, follow, window
from nwbtui.align.train import Train

FEWEST = 4
# Where along a train to look, in an order that soon comes near any stretch that the other train shares.
_PLACES = np.array([8, 4, 12, 2, 14, 6, 10, 0, 16, 7, 9, 3, 13, 1, 15, 5, 11]) / 16
_RIVALS = 6
_LOOKUPS = 1_000_000


def find(a: Train, b: Train) -> Track | Code:
    """`a` is the train whose pulses the other is more likely to have."""
    for centre in dict.fromkeys(np.round(_PLACES * (len(a) - 1)).astype(int).tolist()):
        track = follow(a, b, centre, _likeliest_shift(a, b, centre))
        if track and beats_chance(track):
            return _the_only_one([track, *_rivals(track)])
    return "no_match"


def _around(a: Train, centre: int, size: int) -> Times:
    near = window(a, centre, size + 1)
    return a.times[near[near != centre]] - a.times[centre]


def _likeliest_shift(a: Train, b: Train, centre: int) -> float:
    """Tries every pulse of `b` as the partner of one pulse, first on a few neighbours, and the best on more."""
    partners = b.times
    for size, kept in ((2, max(20_000, len(b) // 32)), (4, max(128, len(b) // 128)), (20, 1)):
        if len(partners) > kept:
            steps = _around(a, centre, size)[:, None]
            _, late, room = b.nearest(partners + steps)
            closeness = (np.abs(late) + 1e-4 + 5e-5 * np.abs(steps)) / np.minimum(room / 4, b.gap / 2)
            luck = np.minimum(closeness, 1).prod(axis=0)
            partners = partners[np.sort(np.argpartition(luck, kept)[:kept])]
    return float(partners[0] - a.times[centre])


def _rivals(track: Track) -> Iterator[Track]:
    """The best of the other places where the trains fit, as barcodes and repeated sequences do."""
    a, b = track.a, track.b
    centres, lags = _other_places(track)
    near = max(track.noise, min(b.gap / 5, 0.015))
    order = np.argsort(lags)
    order = order[(np.diff(lags[order], prepend=-np.inf) > near) & (np.abs(lags[order]) > near)]
    while len(order) > _RIVALS:
        count = min(track.i[-1] - track.i[0] + 1, max(24, _LOOKUPS // len(order)), 4096)
        some = a.times[np.linspace(track.i[0], track.i[-1], count).astype(np.intp)]
        _, late, room = b.nearest(track.carry(some)[:, None] + lags[order])
        hit = np.abs(late) <= near
        share = hit.sum(axis=0) / np.maximum((hit | (room <= b.pause)).sum(axis=0), count / 4)
        kept = _RIVALS if len(order) <= _LOOKUPS // 2048 else len(order) // 4
        order = order[np.sort(np.argsort(-share)[:kept])]
    for centre, lag in zip(centres[order].tolist(), lags[order].tolist(), strict=True):
        time = a.times[centre : centre + 1]
        rival = follow(a, b, centre, float(track.carry(time)[0] - time[0]) + lag)
        if rival and len(rival) >= len(track) / 4 and rival.share >= 0.5:
            same = np.abs(track.carry(rival.times) - rival.times - rival.shifts) <= track.noise
            if same.mean() < 0.5:
                yield rival


def _other_places(track: Track) -> tuple[Indices, Times]:
    """Pulses of `a`, and how far from its partner each finds half of its neighbours again."""
    a, b = track.a, track.b
    centres, lags = [], []
    places = [0.05, 0.35, 0.65, 0.95] if len(b) < 200_000 else [0.05, 0.95]
    for at in dict.fromkeys(int(place * len(track)) for place in places):
        home, partners = b.times[track.j[at]], b.times
        for size, least, most in ((4, 0.25, len(b) // 6), (16, 0.5, len(b) // 16)):
            near = window(a, int(track.i[at]), size + 1)
            steps = track.carry(a.times[near[near != track.i[at]]])[:, None] - home
            _, late, room = b.nearest(partners + steps)
            hit = np.abs(late) <= track.noise + 2e-5 * np.abs(steps)
            due = np.maximum((hit | (room <= b.pause)).sum(axis=0), len(steps) / 2)
            share = hit.sum(axis=0) / due
            kept = np.flatnonzero(share >= least)
            partners = partners[np.sort(kept[np.argsort(-share[kept])[: max(10_000, most)]])]
        centres.append(np.full(len(partners), track.i[at]))
        lags.append(partners - home)
    return np.concatenate(centres), np.concatenate(lags)


def _the_only_one(tracks: list[Track]) -> Track | Code:
    """Where several fit, one must be far more exact than the rest, or pair clearly more and leave no pattern."""
    finest = min(track.noise for track in tracks)
    tracks = [track for track in tracks if track.noise <= 4 * finest]
    wrong = [other_barcodes(track) for track in tracks]
    for track, is_wrong in zip(tracks, wrong, strict=True):
        if is_wrong or (len(tracks) > 1 and track.share < 0.75) or not beats_chance(track):
            continue
        others = [(rival, known) for rival, known in zip(tracks, wrong, strict=True) if rival is not track]
        if all(lead(track, rival) >= _lead_needed(track, rival, known) for rival, known in others):
            return track
    return "no_match" if all(wrong) else "ambiguous"


def _lead_needed(track: Track, rival: Track, known_wrong: bool) -> float:
    """A short track can hide a wrong bit, so it gains nothing from the faults of a much longer rival."""
    if known_wrong and len(track) > len(rival) / 2:
        return -2.0
    return 3.0 if len(rival) < len(track) / 2 else 3.7
