"""Puts the streams of one acquisition on the main clock, by the sync wave that they all saw."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from nwbtui.align import ClockMap, Refusal, match
from nwbtui.core.alignment import Alignment
from nwbtui.nwb.clocks.record import HeldStream, Streams, ends_of
from nwbtui.nwb.clocks.table import StoredClock, main_clock
from nwbtui.nwb.write.contents import Contents, set_times
from nwbtui.recordings.model import Regular, Rows, StreamClock
from nwbtui.recordings.rows import ComputedRows, array_rows

# Times are promised to 0.1 ms. A start and a rate may take this much of it, and the map has the rest.
STRAIGHT_SECONDS = 0.08e-3
# A wave that is worse than this at a pulse was not the same wave, or not a clean one.
WARN_FROM_MS = 1.0
BY_SOFTWARE = "synchronised by Open Ephys"

Span = tuple[float, float]


def align_streams(clocks: Sequence[StreamClock], streams: Streams, contents: Contents) -> list[StoredClock]:
    """Moves the times in `contents`, and gives the rows of the table of clocks. No sample is read."""
    ends = {path: ends_of(each.times, each.samples.shape[0]) for path, each in contents.series.items()}
    stored = match_streams(clocks, streams, ends)
    move_times(contents, streams, stored)
    return stored


def match_streams(
    clocks: Sequence[StreamClock], streams: Streams, ends: Mapping[str, Span]
) -> list[StoredClock]:
    """`ends` has each series' first and last time on its own clock. With only one clock there are no rows."""
    spans: dict[str, list[float]] = {}
    for stream in streams.streams:
        spans.setdefault(stream.clock, []).extend(end for each in stream.series for end in ends[each.path])
    own = [clock for clock in clocks if clock.name in spans]
    if len(own) < 2:
        return []
    # What the software has synchronised is on the first clock already, so that one must stay the main one.
    fixed = any(clock.timed_by for clock in own)
    main = own[0] if fixed else next((clock for clock in own if len(clock.pulses) > 2), own[0])
    reference = next((each for each in own if each.timed_by == "whole" and len(each.pulses)), main)
    reference = main if len(main.pulses) else reference

    def span(clock: StreamClock) -> Span | None:
        return (min(times), max(times)) if (times := spans[clock.name]) else None

    others = (_matched(clock, reference, span(clock)) for clock in own if clock is not main)
    return [main_clock(main.name, span(main)), *others]


def _matched(clock: StreamClock, main: StreamClock, span: Span | None) -> StoredClock:
    def unaligned(reason: str) -> StoredClock:
        return StoredClock(Alignment(source=clock.name, aligned=False, reason=reason, span_seconds=span))

    if clock.timed_by == "whole":
        return StoredClock(Alignment(source=clock.name, aligned=True, method=BY_SOFTWARE, span_seconds=span))
    if clock.timed_by == "part":
        return unaligned(
            "Open Ephys synchronised only some of its recordings, and all keep the times it gave."
        )
    for each in (clock, main):
        if not each.sync:
            return unaligned(
                f"The recording does not say which input of {each.name} had a sync wave, or did not save it."
            )
        if not len(each.pulses):
            return unaligned(f"There is no sync wave on {each.sync} of {each.name}.")
    found = _match(clock, main)
    if isinstance(found, Refusal):
        return unaligned(
            f"The pulses on {clock.sync} do not match those on {main.sync} of {main.name}. {found.reason}"
        )
    found = replace(found, method=f"sync wave on {clock.sync}")
    moved = None if span is None else (float(found(span[0])), float(found(span[1])))
    return StoredClock(found.alignment(clock.name, moved), found)


def _match(clock: StreamClock, main: StreamClock) -> ClockMap | Refusal:
    """The files of a take began together, which tells one pulse of a regular wave from the next."""
    shared = [take for take in clock.starts if take in main.starts]
    before = [take for take in shared if clock.starts[take] <= clock.pulses[0]] or shared[:1]
    rough = main.starts[before[-1]] - clock.starts[before[-1]] if before else 0.0
    return match(clock.pulses, main.pulses, rough_offset=rough)


def stream_warnings(clocks: Sequence[StreamClock], stored: Sequence[StoredClock]) -> Iterator[str]:
    """A rig with no sync wave at all needs none: the table says so."""
    pulsed = {clock.name for clock in clocks if len(clock.pulses)}
    names = {clock.name for clock in clocks}
    for each in (clock.alignment for clock in stored[1:] if clock.alignment.source in names):
        if not each.aligned and pulsed:
            yield f"{each.source} is not aligned, so its times may drift from those of other streams. {each.reason}"
        elif (each.worst_error_ms or 0) > WARN_FROM_MS:
            yield f"{each.source} is aligned, but one of its sync pulses is {each.worst_error_ms:.3g} ms off."
        if each.steps_seconds:
            first, last = each.steps_seconds[0]
            yield (
                f"The clock of {each.source} jumps against the main one between {first:.1f} s and {last:.1f} s, "
                "as when samples are dropped. Its times between those two sync pulses are uncertain."
            )


def maps_of(streams: Streams, stored: Sequence[StoredClock]) -> Iterator[tuple[HeldStream, ClockMap]]:
    maps = {each.alignment.source: each.map for each in reversed(stored)}
    for stream in streams.streams:
        if clock_map := maps.get(stream.clock):
            yield stream, clock_map


def move_times(contents: Contents, streams: Streams, stored: Sequence[StoredClock]) -> None:
    """Whatever `streams` names and `contents` lacks is passed over, for `verify` to report."""
    for stream, clock_map in maps_of(streams, stored):
        for path in (each.path for each in stream.series if each.path in contents.series):
            series = contents.series[path]
            set_times(contents, path, moved(series.times, series.samples.shape[0], clock_map))
        for path in (*stream.edges, *stream.others):
            if events := contents.events.get(path):
                events.times = clock_map(events.times)
                contents.tables[f"{path}/timestamp"] = array_rows(events.times)
            elif spikes := contents.spikes.get(path):
                set_times(contents, path, array_rows(clock_map(spikes.times)))


def moved(times: Regular | Rows, length: int, clock_map: ClockMap) -> Regular | Rows:
    """A start and a rate where a straight line will do, and otherwise a time for each sample."""
    if isinstance(times, Regular):
        start, scale, strays = clock_map.straight(*ends_of(times, length))
        if strays <= STRAIGHT_SECONDS:
            return Regular(start, times.rate / scale)

    def read(start: int, stop: int) -> np.ndarray:
        if isinstance(times, Regular):
            return clock_map(times.start + np.arange(start, stop) / times.rate)
        return clock_map(times.read(start, stop))

    return ComputedRows((length,), np.dtype(np.float64), read)


def pulse_problems(
    clocks: Sequence[StreamClock], streams: Streams, stored: Sequence[StoredClock]
) -> Iterator[str]:
    """For `verify --source`: each map's pulses must be the source's, and the map must pair them as it says."""
    pulses = {clock.name: clock.pulses for clock in clocks}
    everywhere = np.concatenate([np.empty(0), *pulses.values()])
    for name, clock_map in {stream.clock: each for stream, each in maps_of(streams, stored)}.items():
        own = np.isin(clock_map.pulses_own, pulses.get(name, everywhere)).all()
        if not (own and np.isin(clock_map.pulses_main, everywhere).all()):
            yield f"The sync pulses that aligned {name} are not those of the source."
        elif (allowed := clock_map.worst_error_ms) is not None:
            off = np.abs(clock_map(clock_map.pulses_own) - clock_map.pulses_main)[
                np.isfinite(clock_map.errors)
            ]
            if off.max() * 1e3 > allowed + 1e-3:
                yield f"The map of {name} misses a sync pulse by {off.max() * 1e3:.3g} ms."
