"""One clock for all the streams, events and spikes of an experiment."""

import filecmp
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np

from nwbtui.core.text import count
from nwbtui.recordings.clock import Clock, Runs
from nwbtui.recordings.npy import Npy
from nwbtui.recordings.openephys.layout import Recording, Session, Stream, Table
from nwbtui.recordings.openephys.start import in_time_order

# Streams begin within this of one another, so a larger difference means that a clock has another origin.
SAME_ORIGIN_SECONDS = 1.0
MOST_DISAGREEMENT_SECONDS = 10.0


@dataclass
class Timeline:
    """`clocks` are by stream folder. `shift` takes sample number over rate onto the synchronised clock."""

    clocks: dict[Path, Clock]
    shift: float
    zero: float

    def table_times(self, table: Table, stream: Stream | None) -> np.ndarray:
        """The times of as many entries as have one, by their own timestamps where the samples use theirs."""
        clock = self.clocks.get(stream.header.folder) if stream else None
        numbers, stamps = (_whole(table.arrays.get(name)) for name in ("sample_numbers", "timestamps"))
        times = np.full(table.length, np.nan)
        times[: len(numbers)] = (
            clock.seconds_of(numbers) if clock else numbers / table.header.rate + self.shift
        )
        counted, valid = times[: len(stamps)], (stamps > 0) & (stamps < 1e12)
        if clock and not clock.stamped:
            valid &= np.isnan(counted)
        elif clock and clock.runs.known:
            valid &= ~(np.abs(stamps - counted) > MOST_DISAGREEMENT_SECONDS)
        elif len(both := np.flatnonzero(valid & ~np.isnan(counted))) and not clock:
            times += np.interp(np.arange(len(times)), both, (stamps - counted)[both])
        counted[valid] = stamps[valid]
        unknown = np.flatnonzero(np.isnan(times))
        return times[: unknown[0] if len(unknown) else None] - self.zero


def _whole(array: Npy | None) -> np.ndarray:
    return array.read(0, array.length).reshape(-1) if array else np.empty(0)


def timeline_of(session: Session, recordings: list[Recording]) -> Timeline:
    streams = [(each, stream) for each in recordings for stream in each.streams if stream.recorded]
    clocks: dict[Path, Clock] = {}
    unsynchronised = []
    for recording, stream in streams:
        length, rate = stream.frames or stream.recorded, stream.header.rate
        runs = Runs.of(stream.numbers, length) if stream.numbers else Runs.unbroken(stream.first_number or 0)
        if clock := stream.stamps and Clock.synchronised(runs, length, rate, stream.stamps):
            clocks[stream.header.folder] = clock
        elif stream.frames or stream.numbers:
            unsynchronised.append((recording, stream, runs, length))
    leads = [each.first - each.runs.numbers[0] / each.rate for each in clocks.values() if each.runs.known]
    shift = float(min(leads, key=abs, default=0.0))
    shift = shift if abs(shift) > SAME_ORIGIN_SECONDS else 0.0
    for recording, stream, runs, length in unsynchronised:
        if stream.first_number is None:
            runs = Runs.unbroken(
                round(_estimate_start(session, recordings, recording, stream) * stream.header.rate)
            )
        clocks[stream.header.folder] = Clock.counted(runs, length, stream.header.rate, shift)
    zero = min((clock.first for clock in clocks.values()), default=None)
    timeline = Timeline(clocks, shift, _zero_without_samples(recordings) if zero is None else zero)
    for _, stream in streams:
        _account(session, stream, timeline)
    _warn_of_clashes(session, recordings, timeline)
    return timeline


def _zero_without_samples(recordings: list[Recording]) -> float:
    earliest = in_time_order(recordings)[0]
    if earliest.first_second is not None:
        return earliest.first_second
    from_play = Timeline({}, 0.0, 0.0)
    firsts = [time for table in earliest.tables for time in from_play.table_times(table, None)[:1]]
    return float(min(firsts, default=0.0))


def _estimate_start(
    session: Session, recordings: list[Recording], recording: Recording, stream: Stream
) -> float:
    """For a stream that has lost every record of when it began."""
    shown = session.show(stream.header.folder)
    if recording.first_second is not None:
        session.ledger.lost(f"The start of {shown} is lost. It is taken from the streams recorded with it.")
        return recording.first_second
    for other in recordings:
        if recording.sync.utc and other.sync.utc and other.first_second is not None:
            session.ledger.lost(f"The start of {shown} is lost. It is taken from the computer's clock.")
            return other.first_second + (recording.sync.utc - other.sync.utc).total_seconds()
    if len(recordings) > 1 or len(recording.streams) > 1 or any(table.length for table in recording.tables):
        session.ledger.lost(
            f"The start of {shown} is lost, so it is not aligned with other streams or events."
        )
    return 0.0


def _account(session: Session, stream: Stream, timeline: Timeline) -> None:
    ledger, shown = session.ledger, session.show(stream.header.folder)
    clock = timeline.clocks.get(stream.header.folder)
    if not clock or not stream.frames:
        for array in filter(None, (stream.numbers, stream.stamps)):
            ledger.left_behind(array.path, "gives the times of samples that are missing")
        return
    for fault in clock.faults(timeline.zero):
        ledger.warn(f"{shown} {fault}")
    if not stream.numbers:
        if clock.stamped or stream.first_number is not None:
            source = (
                "timestamps.npy" if clock.stamped else "sync_messages.txt, which cannot show dropped samples"
            )
            ledger.warn(f"The times of {shown} come from {source}.")
    elif clock.runs.known < min(stream.frames, stream.numbers.length):
        ledger.left_behind(
            stream.numbers.path, f"is damaged after {count(clock.runs.known, 'entry', 'entries')}"
        )
    else:
        ledger.converted(stream.numbers.path)
    if 0 < (timed := max(clock.runs.known, clock.stamped)) < stream.frames:
        ledger.warn(
            f"{count(stream.frames - timed, 'sample')} of {shown} have no time on disk. "
            "They are timed from their neighbours, as if none was dropped."
        )
    if stream.stamps and stream.stamps.length:
        if clock.stamped:
            ledger.converted(stream.stamps.path)
        elif is_blank(stream.stamps):
            ledger.not_needed(stream.stamps.path, "holds no times: the stream was never synchronised")
        else:
            ledger.warn(
                f"{session.show(stream.stamps.path)} does not fit the sampling rate, and is not used."
            )
            ledger.left_behind(stream.stamps.path, "does not fit the sampling rate")
        note_copy_of(session, stream.stamps)


def is_blank(stamps: Npy) -> bool:
    rows = np.linspace(0, stamps.length - 1, 16).astype(int).tolist()
    return not any(stamps.read(row, row + 1).item() > 0 for row in rows)


def note_copy_of(session: Session, stamps: Npy) -> None:
    """Alignment tools keep the GUI's timestamps under this name, whether or not they changed them."""
    copy = stamps.path.with_name("original_timestamps.npy")
    try:
        if filecmp.cmp(copy, stamps.path, shallow=False):
            session.ledger.not_needed(copy, f"is a copy of {stamps.path.name}")
    except OSError:
        return


def _warn_of_clashes(session: Session, recordings: list[Recording], timeline: Timeline) -> None:
    spans = []
    for recording in recordings:
        folders = [stream.header.folder for stream in recording.streams if stream.frames]
        if clocks := [timeline.clocks[folder] for folder in folders]:
            spans.append((recording, min(each.first for each in clocks), min(each.last for each in clocks)))
    for (one, begins, ends), (other, other_begins, other_ends) in combinations(spans, 2):
        pair = f"{session.show(one.place.path)} and {session.show(other.place.path)}"
        if one.place.node == other.place.node and max(begins, other_begins) <= min(ends, other_ends):
            session.ledger.warn(
                f"The times of {pair} overlap. Both are kept; one may be a copy of the other."
            )
        elif one is spans[0][0] and one.sync.utc and other.sync.utc:
            apart = (other.sync.utc - one.sync.utc).total_seconds()
            if abs(apart - (other_begins - begins)) > MOST_DISAGREEMENT_SECONDS + abs(apart) / 1000:
                session.ledger.warn(
                    f"{pair} began {apart:.1f} s apart by the computer's clock, but "
                    f"{other_begins - begins:.1f} s apart by their samples, whose times are used. "
                    "Check that they belong to one experiment."
                )
