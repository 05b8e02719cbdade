"""Tries each train of times that a source has, in each unit, against each line."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from nwbtui.align import ClockMap, match
from nwbtui.core.recipe import SourceEntry
from nwbtui.core.text import count
from nwbtui.recordings.sources.time_units import ticks_per_second
from nwbtui.study.learn.findings import Match, Wire
from nwbtui.study.learn.wires import Pulsed, Rig

UNITS = {
    "s": "seconds",
    "ms": "milliseconds",
    "us": "microseconds",
    "ns": "nanoseconds",
    "min": "minutes",
    "10 ms": "steps of 10 ms",
    "0.1 ms": "steps of 0.1 ms",
}
# Two trains of the same pulses have typical intervals within this factor, even if one has others between.
MOST_APART = 12
# Beyond the errors of two matches, this is how far their times may differ and still be the same.
SAME_SECONDS = 0.004


@dataclass(frozen=True)
class Pair:
    """`unit` is empty for times that came in seconds. `share` is how much of the longer train was paired."""

    train: str
    unit: str
    wire: Wire
    clock: ClockMap
    share: float

    def match(self, entry: SourceEntry, timing: int) -> Match:
        unit = f", in {UNITS.get(self.unit, f'samples at {self.unit}')}," if self.unit else ""
        error = self.clock.worst_error_ms
        within = "" if error is None else f" within {max(error, 0.01):.2g} ms"
        pulses = count(self.clock.pulses_matched, "pulse")
        evidence = f"{self.train}{unit} matches {self.wire.title}{within}, over {pulses}"
        return Match(wire=self.wire.key, entry=entry, evidence=evidence, timing=timing, share=self.share)


def units_for(rig: Rig) -> list[str]:
    named = set(map(ticks_per_second, UNITS))
    return [*UNITS, *(f"{rate} Hz" for rate in sorted({round(each) for each in rig.rates} - named))]


def pairs_of(trains: Mapping[str, np.ndarray], units: Mapping[str, Sequence[str]], rig: Rig) -> list[Pair]:
    """A train with no `units` is in seconds. Analog channels are read only if no digital line matches."""
    return list(_pairs(trains, units, rig.digital)) or list(_pairs(trains, units, rig.analog))


def timings(pairs: Sequence[Pair]) -> list[int]:
    """A number for each pair, which is the same for pairs that give the source the same times.

    A trial's end that always comes 2 s after its start matches the start's pulses just as well, 2 s out.
    """
    numbers: list[int] = []
    for at, pair in enumerate(pairs):
        numbers.append(next((numbers[each] for each in range(at) if _agree(pairs[each], pair)), at))
    return numbers


def _pairs(
    trains: Mapping[str, np.ndarray], units: Mapping[str, Sequence[str]], lines: Sequence[Pulsed]
) -> Iterator[Pair]:
    for (name, values), line in product(trains.items(), lines):
        ticks = np.unique(values[np.isfinite(values)])
        if len(ticks) < 3 or len(line.onsets) < 3:
            continue
        ratio = np.median(np.diff(ticks)) / np.median(np.diff(line.onsets))
        for unit in units.get(name) or [""]:
            scale = ticks_per_second(unit or "s") or 1.0
            if 1 / MOST_APART < ratio / scale < MOST_APART and isinstance(
                clock := match(ticks / scale, line.onsets), ClockMap
            ):
                yield Pair(
                    name, unit, line.wire, clock, clock.pulses_matched / max(len(ticks), len(line.onsets))
                )
                break


def _agree(one: Pair, other: Pair) -> bool:
    middle = float(np.median(other.clock.pulses_own))
    errors = sum(float(np.nanmedian(np.abs(each.clock.errors))) for each in (one, other))
    return abs(float(one.clock(middle) - other.clock(middle))) < SAME_SECONDS + 2 * errors
