"""Seeded pairs of pulse trains with a known map between their clocks, and pairs that have none."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

MATCHABLE = (
    "wave", "wave, late start", "wave, pause", "wave, step", "random", "trials", "few trials", "software times",
    "fixed choices", "late start", "pause", "step", "barcodes", "barcodes, late start",
)  # fmt: skip
UNMATCHABLE = (
    "unrelated", "another day's trials", "another day's choices", "another day's barcodes", "wave, unknown start",
    "wave, long step", "repeated sequence", "half shared",
)  # fmt: skip
KINDS = MATCHABLE + UNMATCHABLE


@dataclass
class Pair:
    """`probes` are own times whose main times are `truth`. A map that is off by over `allowed` is wrong."""

    kind: str
    own: np.ndarray
    main: np.ndarray
    rough_offset: float | None
    probes: np.ndarray
    truth: np.ndarray | None
    allowed: float

    def error(self, to_main: Callable) -> float:
        if self.truth is None:
            return np.inf
        return float(np.nan_to_num(np.abs(to_main(self.probes) - self.truth), nan=np.inf).max())


def barcodes(rng, seconds, first=None):
    """Both edges of a 32-bit counter, 29 ms a bit, after a 20 ms start pulse."""
    first = int(rng.integers(2**31)) if first is None else first
    starts = np.arange(0, seconds, rng.choice([10.0, 30.0]) if first % 2 else 30.0)
    bits = (first + np.arange(len(starts)))[:, None] >> np.arange(32) & 1
    edges = np.diff(bits, prepend=0, append=0) != 0
    inside = (starts[:, None] + 0.04 + 0.029 * np.arange(33))[edges]
    return np.sort(np.concatenate([starts, starts + 0.02, inside]))


def _pulses(kind, rng, seconds):
    if "wave" in kind:
        return np.arange(rng.random(), seconds)
    if "barcodes" in kind:
        return barcodes(rng, seconds)
    if "trials" in kind or kind == "software times":
        count = rng.integers(12, 30) if kind == "few trials" else int(seconds / 6)
        return np.cumsum(3 + rng.exponential(3, count))
    if "choices" in kind:
        lengths = [[4.0, 6.0], [3.0, 4.0, 5.0], [5.0, 5.0, 10.0]][rng.integers(3)]
        return np.cumsum(rng.choice(lengths, int(seconds / 5)))
    if kind == "repeated sequence":
        return np.cumsum(np.resize(rng.uniform(0.1, 1.9, rng.integers(20, 200)), int(seconds)))
    return np.cumsum(
        rng.uniform(0.1, 1.9, int(seconds)) if rng.random() < 0.5 else rng.exponential(1, int(seconds))
    )


def _seen(rng, times, faults):
    """Loses up to a share of the pulses, and adds up to half as many false ones."""
    kept = times[rng.random(len(times)) >= rng.uniform(0, faults)]
    extra = rng.uniform(times[0], times[-1], int(len(times) * rng.uniform(0, faults / 2)))
    return np.sort(np.concatenate([kept, extra]))


def pair(seed, kind=None, seconds=None):
    """20 to 60 minutes, up to 150 ppm of drift, up to 1 ms of wander, and times rounded to samples at 30 kHz."""
    rng = np.random.default_rng(seed)
    kind = kind or KINDS[seed % len(KINDS)]
    seconds = seconds or rng.uniform(1200, 3600)
    pulses = _pulses(kind, rng, seconds)
    end = pulses[-1]
    other = pulses
    if kind == "another day's barcodes":
        first = 2 * int(rng.integers(2**30))
        later = int(rng.choice([rng.integers(130, 400), 2880, rng.integers(2**30)]))
        pulses, other = barcodes(rng, seconds, first), barcodes(rng, seconds, first + 2 * (later // 2))
    elif kind.startswith(("another", "unrelated")):
        other = _pulses(kind, rng, seconds)
    elif kind == "half shared":
        other = np.concatenate([pulses[pulses < end / 2], end / 2 + _pulses(kind, rng, seconds / 2)])
    faults = rng.choice([0, 0.02, 0.1])
    own, main = _seen(rng, other, faults), _seen(rng, pulses, faults)

    def without(first, last):
        nonlocal own, main
        if rng.random() < 0.5:
            own = own[(own < first) | (own > last)]
        else:
            main = main[(main < first) | (main > last)]

    if "late start" in kind or kind in ("wave, unknown start", "repeated sequence"):
        without(-1, end * rng.uniform(0.05, 0.5))
    if "pause" in kind:
        for start in end * rng.uniform(0.1, 0.7, rng.integers(1, 3)):
            without(start, start + end * rng.uniform(0.02, 0.2))
    step, step_at = 0.0, end * rng.uniform(0.1, 0.9)
    if "step" in kind:
        sizes = {"step": (0.002, 20), "wave, step": (0.001, 0.2), "wave, long step": (0.3, 1.7)}[kind]
        step = np.exp(rng.uniform(*np.log(sizes))) * rng.choice([-1, 1])
        if kind == "wave, long step" and abs(abs(step) - 1) < 0.03:
            step *= 1.1  # A step of a whole period leaves no trace in a wave.
        # A clock that falls behind has lost samples, and the pulses in them.
        own = own[(own < step_at) | (own > step_at - step)]
        if "wave" in kind:
            own, main = (np.union1d(times, pulses[-3:]) for times in (own, main))

    offset = rng.uniform(-5, 5) if "wave" in kind else rng.uniform(-500, 500)
    drift, wander, turn = rng.uniform(-150e-6, 150e-6), rng.uniform(0, 1e-3), rng.uniform(1200, 4000)
    phase = rng.uniform(0, 2 * np.pi)

    def to_own(times):
        smooth = offset + times * (1 + drift) + wander * np.sin(2 * np.pi * times / turn + phase)
        return smooth + step * (times > step_at)

    # Times are judged where both devices were recording, and not among the pulses right beside a step.
    shared = np.intersect1d(own, main) if other is pulses else pulses
    probes = shared[(np.abs(shared - step_at) > 10 + abs(step)) | (step == 0)]
    jitter = rng.uniform(5e-4, 5e-3) if kind == "software times" else 0
    own = np.sort(to_own(own) + rng.normal(0, jitter, len(own)))
    known = "wave" in kind and kind != "wave, unknown start"
    return Pair(
        kind,
        np.round(own * 30000) / 30000,
        np.round(main * 30000) / 30000,
        -offset + rng.uniform(-0.2, 0.2) if known else None,
        to_own(probes),
        probes if other is pulses else None,
        1e-3 + 2 * jitter,
    )
