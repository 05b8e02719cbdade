"""The lines and analog channels of a recording that need not have been converted."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from nwbtui.core.recipe import Line
from nwbtui.core.text import count
from nwbtui.recordings.model import Events, Experiment, Regular, Series
from nwbtui.recordings.pulses import Crossings, distinct
from nwbtui.recordings.receipt import Ledger
from nwbtui.study.learn.findings import Wire

# An analog channel is judged by this many stretches, which are spread over the recording.
STRETCHES, STRETCH_ROWS = 40, 25_000
BLOCK_ROWS = 2**18
FLAT_VOLTS, LEAST_PULSE_VOLTS = 0.2, 1.0


@dataclass
class Pulsed:
    """A wire that has pulses. An analog channel's are found when they are first needed, as that reads all of it."""

    wire: Wire
    find: Callable[[], np.ndarray]

    @cached_property
    def onsets(self) -> np.ndarray:
        return self.find()


@dataclass
class Rig:
    """`probes` has the sampling rate of each, and `rates` those of all streams."""

    wires: list[Wire] = field(default_factory=list)
    digital: list[Pulsed] = field(default_factory=list)
    analog: list[Pulsed] = field(default_factory=list)
    probes: dict[str, float] = field(default_factory=dict)
    rates: list[float] = field(default_factory=list)


def rig_of(experiment: Experiment, ledger: Ledger) -> Rig:
    """Times are on each stream's own clock, which is near enough to the main one to prove a match."""
    clocks = {each.name: each for each in experiment.streams}
    rig = Rig(rates=sorted({each.rate for each in clocks.values()}))
    rises: dict[tuple[str, int], list[np.ndarray]] = defaultdict(list)
    for events in experiment.events:
        if events.has_lines and events.stream in clocks:
            lines, rising = _numbers(events), events.columns["state"].values == 1
            for number in np.unique(lines[rising]).tolist():
                rises[events.stream, number].append(events.times[rising & (lines == number)])
    for (stream, number), parts in sorted(rises.items()):
        clock, times = clocks[stream], np.concatenate(parts)
        onsets = times[distinct(times, clock.rate)]
        is_sync = f"line {number}" in (clock.sync, clocks[clock.follows or stream].sync)
        seen = "the sync wave" if is_sync else _pace(onsets)
        # An input that is left floating may rise once, as the recording starts.
        wire = Wire(line=Line(stream=stream, line=number), seen=seen, in_use=len(onsets) > 1 and not is_sync)
        rig.wires.append(wire)
        rig.digital += [Pulsed(wire, onsets.copy)] if wire.in_use else []
    takes: dict[tuple[str, ...], list[Series]] = defaultdict(list)
    for series in experiment.series:
        if series.stream in clocks and series.electrodes:
            rig.probes.setdefault(series.electrodes[0].group, clocks[series.stream].rate)
        elif series.stream in clocks and series.channels and series.unit == "volts":
            takes[series.stream, *series.channels].append(series)
    for (stream, *channels), every in takes.items():
        volts = np.concatenate(list(_stretches(every[0]))) * every[0].gains[0] + every[0].offset
        for column, channel in enumerate(channels if len(volts) else ()):
            rig.wires.append(wire := _analog(stream, channel, volts[:, column], clocks[stream].sync))
            if wire.in_use and wire.line.threshold is not None:
                rig.analog.append(
                    Pulsed(wire, partial(_crossings, every, column, wire.line.threshold, ledger))
                )
    return rig


def _numbers(events: Events) -> np.ndarray:
    """Intan's `line` is a bit, from 0. Its software shows the channel's name, which may count from 1."""
    lines = events.columns["line"].values.astype(np.int64)
    if "channel" not in events.columns or (names := events.columns["channel"].values).dtype.kind not in "OU":
        return lines
    bits, firsts, places = np.unique(lines, return_index=True, return_inverse=True)
    found = (re.search(r"\d+$", str(names[first])) for first in firsts)
    return np.array([int(each[0]) if each else bit for each, bit in zip(found, bits, strict=True)], int)[
        places
    ]


def _pace(onsets: np.ndarray) -> str:
    pulses, steps = count(len(onsets), "pulse"), np.diff(onsets)
    if len(steps) < 3:
        return pulses
    step = float(np.median(steps))
    if np.mean(np.abs(steps - step) < step / 20) > 0.9:
        return f"{pulses}, evenly at {1 / step:.3g} Hz"
    return f"{pulses}, typically {step:.2g} s apart"


def _stretches(series: Series) -> Iterator[np.ndarray]:
    length = series.samples.shape[0]
    for start in range(0, max(length, 1), max(STRETCH_ROWS, length // STRETCHES)):
        yield series.samples.read(start, min(start + STRETCH_ROWS, length)).astype(np.float32)


def _analog(stream: str, channel: str, volts: np.ndarray, sync: str | None) -> Wire:
    low, high = (round(float(each), 1) + 0.0 for each in (volts.min(), volts.max()))
    line, middle = Line(stream=stream, channel=channel), (low + high) / 2
    if channel == sync:
        return Wire(line=line, seen="the sync wave", in_use=False)
    if high - low <= FLAT_VOLTS:
        return Wire(line=line, seen=f"a steady {middle:.1f} V", in_use=False)
    between = float(np.mean(np.abs(volts - middle) < (high - low) / 3))
    if high - low > LEAST_PULSE_VOLTS and between < min(0.02, float(np.mean(volts > middle)) / 4):
        line.threshold = round(middle, 1)
        return Wire(line=line, seen=f"pulses from {low:.1f} to {high:.1f} V")
    return Wire(line=line, seen=f"a signal between {low:.1f} and {high:.1f} V")


def _crossings(takes: list[Series], column: int, threshold: float, ledger: Ledger) -> np.ndarray:
    onsets = [np.empty(0)]
    for series in takes:
        crossings, length, times = Crossings(threshold), series.samples.shape[0], series.times
        for start in range(0, length, BLOCK_ROWS):
            ledger.working(start, length)
            block = series.samples.read(start, min(start + BLOCK_ROWS, length))
            crossings.add(block[:, column] * series.gains[0] + series.offset)
        rows, rising = crossings.edges()
        if isinstance(times, Regular):
            onsets.append(times.start + rows[rising] / times.rate)
        else:
            onsets += [times.read(row, row + 1) for row in rows[rising].tolist()]
    return np.unique(np.concatenate(onsets))
