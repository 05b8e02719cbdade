"""A stream's channels as series, and its clock."""

from dataclasses import dataclass, field, replace

import numpy as np

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.text import count
from nwbtui.recordings.channels import Signal, split_stream
from nwbtui.recordings.clock import Clock, Runs, is_stamp
from nwbtui.recordings.listing import size_of
from nwbtui.recordings.model import Electrode, Series
from nwbtui.recordings.openephys.layout import Session
from nwbtui.recordings.openephys.legacy.nodes import Node, Stream, some
from nwbtui.recordings.openephys.legacy.records import SAMPLES, ChannelRows, Index, Stretch, index_of
from nwbtui.recordings.openephys.structure import ELECTRODE, signal_of
from nwbtui.recordings.rows import FileRows, array_rows


@dataclass
class Indexed:
    """A stream whose records have been checked. `clocks` has one for each recording number, in time order.

    In the `disputed` recordings, the sample numbers and the .timestamps file disagree. `key` is the stream's in
    its experiment.
    """

    stream: Stream
    group: str
    channels: list[tuple[Signal, Index]]
    clocks: dict[int, Clock] = field(default_factory=dict)
    disputed: set[int] = field(default_factory=set)
    key: str = ""

    def seconds_of(self, numbers: np.ndarray) -> np.ndarray:
        """Seconds from Play, each by the clock of the recording that it lies in or follows."""
        seconds = numbers / self.stream.rate
        for position, clock in enumerate(self.clocks.values()):
            own = (numbers >= clock.runs.numbers[0]) | (position == 0)
            seconds[own] = clock.seconds_of(numbers[own])
        return seconds

    @property
    def first(self) -> float | None:
        if self.stream.first is not None:
            return float(self.seconds_of(np.array([self.stream.first]))[0])
        return min((clock.first for clock in self.clocks.values()), default=None)


def index_stream(session: Session, node: Node, stream: Stream, group: str) -> Indexed:
    ledger, indexed = session.ledger, Indexed(stream, group, [])
    corrupt, mended = {}, []
    for channel in stream.channels:
        try:
            index = index_of(channel.path, channel.size)
        except NwbtuiError as error:
            ledger.lost(str(error))
            ledger.left_behind(channel.path, str(error))
            continue
        signal = signal_of(
            {"channel_name": channel.name, "bit_volts": channel.bit_volts}, node.source_of(stream)
        )
        if signal.kind == ELECTRODE:
            signal = replace(signal, electrode=Electrode(group, signal.name))
        indexed.channels.append((signal, index))
        ledger.converted(channel.path)
        if index.skipped:
            corrupt[channel.path] = index.skipped
            ledger.left_behind(channel.path, f"has {count(index.skipped, 'byte')} of corrupt records")
        if index.mended:
            mended.append(channel.path)
    if corrupt:
        ledger.lost(
            f"Corrupt records ({count(sum(corrupt.values()), 'byte')}) are left out of "
            f"{some(session, list(corrupt))}. The records after them keep their true times."
        )
    if mended:
        ledger.warn(
            f"Records with a wrong number take their time from their neighbours in {some(session, mended)}."
        )
    fullest: dict[int, Stretch] = {}
    for _, index in indexed.channels:
        for recording, stretch in index.stretches.items():
            fullest[recording] = max(fullest.get(recording, stretch), stretch, key=lambda each: each.length)
    for recording, stretch in sorted(fullest.items(), key=lambda item: item[1].runs.numbers[0]):
        indexed.clocks[recording] = Clock.counted(stretch.runs, stretch.length, stream.rate)
    _synchronise(session, indexed)
    return indexed


def _synchronise(session: Session, indexed: Indexed) -> None:
    """From GUI 0.6, a .timestamps file has the synchronised seconds of each record's first sample."""
    path, ledger = indexed.stream.stamps, session.ledger
    if not path:
        return
    sound = [index.stretches for _, index in indexed.channels if not index.skipped]
    stretches = max(sound, key=lambda each: sum(one.length for one in each.values()), default={})
    records = sum(-(-stretch.length // SAMPLES) for stretch in stretches.values())
    if not records:
        ledger.left_behind(path, "no channel is whole enough to pair these times with")
        return
    held = size_of(path) // 8
    try:
        stamps = FileRows(path, np.dtype("<f8"), (held,)).read(0, min(held, records))
    except NwbtuiError as error:
        ledger.lost(str(error))
        return
    ledger.converted(path)
    if held < records:
        ledger.lost(
            f"{session.show(path)} is cut short: it has {held:,} of {count(records, 'time')}. "
            "Later samples are timed by their sample numbers."
        )
    for recording, stretch in stretches.items():
        numbers = stretch.runs.numbers_at(np.arange(0, stretch.length, SAMPLES))
        own, stamps = stamps[: len(numbers)], stamps[len(numbers) :]
        rows, counted = np.arange(len(own)), indexed.clocks[recording]
        valid, numbers = is_stamp(own, rows), numbers[: len(own)]
        if disagreement := _unseen_jumps(numbers[valid], rows[valid], own[valid], counted.rate):
            ledger.warn(
                f"The sample numbers of {indexed.group} and {session.show(path)} disagree: {disagreement}. "
                "The sample numbers give the times. Check them against an event whose time you know."
            )
            ledger.left_behind(path, "its times disagree with the sample numbers, which were used")
            indexed.disputed.add(recording)
            continue
        clock = Clock.synchronised(Runs(rows, numbers, len(own)), len(own), counted.rate, array_rows(own))
        if clock is None:
            if valid.any():
                ledger.warn(f"{session.show(path)} holds no usable clock, so sample numbers give the times.")
                ledger.left_behind(path, "its times do not fit the sample numbers")
            continue
        leaps = np.diff(own[valid]) - np.diff(numbers[valid]) / clock.rate
        if len(leaps := leaps[np.abs(leaps) > SAMPLES / clock.rate]):
            ledger.warn(
                f"The sample numbers of {indexed.group} and {session.show(path)} disagree: the timestamps jump "
                f"{count(len(leaps), 'time')} where the numbers do not, first by {leaps[0]:.6g} s. The timestamps "
                f"give the times, so each jump is spread over the {SAMPLES:,} samples before it."
            )
        if clock.stamps is not None:
            # No line fits, so each record's time is a knot. No sample has a stored time of its own.
            order = np.argsort(numbers[valid], kind="stable")
            knots = numbers[valid][order].astype(np.float64), own[valid][order]
            clock = replace(clock, knot_numbers=knots[0], knot_seconds=knots[1], stamps=array_rows(own[:0]))
        indexed.clocks[recording] = replace(clock, runs=counted.runs, length=counted.length)


def _unseen_jumps(numbers: np.ndarray, records: np.ndarray, seconds: np.ndarray, rate: float) -> str | None:
    """Where the numbers jump and the times do not, to follow the times would spread the jump over a record."""
    steps, spans = np.diff(numbers), np.diff(seconds) * rate
    jumps = steps - np.diff(records) * SAMPLES
    unseen = (jumps != 0) & (np.abs(spans - steps) > np.abs(jumps) / 2 + 1)
    if not unseen.any():
        return None
    first = int(unseen.argmax())
    return (
        f"the numbers jump {count(int(unseen.sum()), 'time')} where the timestamps do not follow, first by "
        f"{jumps[first] / rate:.6g} s at {(numbers[first + 1] - jumps[first] - numbers[0]) / rate:.3f} s "
        "into the recording"
    )


def series_of(session: Session, node: Node, indexed: Indexed, zero: float) -> list[Series]:
    """One for each recording. Channels that damage has left with other samples than the rest go apart."""
    series = []
    for place, (recording, clock) in enumerate(indexed.clocks.items()):
        alike: dict[tuple[int, bytes, bytes], list[tuple[Signal, Stretch]]] = {}
        for signal, index in indexed.channels:
            if stretch := index.stretches.get(recording):
                key = (stretch.length, stretch.runs.rows.tobytes(), stretch.runs.numbers.tobytes())
                alike.setdefault(key, []).append((signal, stretch))
        label = indexed.group + (f"_recording{recording + 1}" if len(indexed.clocks) > 1 else "")
        origin = f"the Open Ephys stream {indexed.stream.stem} of {node.path.name}, recording {recording + 1}"
        for rank, members in enumerate(sorted(alike.values(), key=len, reverse=True)):
            name = f"{label}_{members[0][0].name}" if rank else label
            own = replace(clock, runs=members[0][1].runs, length=members[0][1].length)
            # The warning of a disagreement stands for these, which would call the times true.
            for fault in [] if recording in indexed.disputed else own.faults(zero):
                session.ledger.warn(f"{name} {fault}")
            # Electrodes and other signals lie in separate files, so neither need read the other's.
            for kind in sorted(
                {signal.kind for signal, _ in members}, key=lambda kind: (kind != ELECTRODE, kind)
            ):
                signals, stretches = zip(*(each for each in members if each[0].kind == kind), strict=True)
                series += split_stream(
                    name, origin, ChannelRows(stretches), own.times(zero), signals, indexed.key
                )
        earlier = list(indexed.clocks.values())[:place]
        if earlier and clock.first < earlier[-1].last - SAMPLES / clock.rate:
            session.ledger.warn(f"The times of {label} overlap those of the recording before it.")
    return series
