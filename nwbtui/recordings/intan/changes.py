"""The one pass over a recording: its counter's jumps, its digital edges and its stimulation flags."""

from dataclasses import dataclass, field

import numpy as np

from nwbtui.recordings.clock import Clock, Runs
from nwbtui.recordings.intan.signals import name_of
from nwbtui.recordings.intan.stored import Stored, Stream
from nwbtui.recordings.listing import size_of
from nwbtui.recordings.model import Column, Events
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.rows import ComputedRows

MOST_CHANGES = 5_000_000

_WINDOW_VALUES = 1 << 22
_FLAGS = {
    "amp_settle": (0x2000, "Whether the amplifier was being settled."),
    "charge_recovery": (0x4000, "Whether charge was being recovered."),
    "compliance_limit": (0x8000, "Whether the stimulator had reached its voltage limit."),
}


@dataclass
class Changes:
    """Where the bits in `mask` change, in each column of a stream. `found` has rows, columns, new and old."""

    stream: Stream
    mask: int
    before: np.ndarray | None = None
    done: int = 0
    total: int = 0
    found: list[tuple[np.ndarray, ...]] = field(default_factory=list)

    @property
    def too_many(self) -> bool:
        return self.total > MOST_CHANGES

    def advance(self, stop: int) -> None:
        rows = self.stream.scanned or self.stream.rows
        stop = min(stop, rows.shape[0])
        while self.done < stop and not self.too_many:
            high = min(stop, self.done + max(1, _WINDOW_VALUES // rows.shape[1]))
            new = rows.read(self.done, high) & self.mask
            old = np.concatenate([new[:1] if self.before is None else self.before, new[:-1]])
            if len(at := np.flatnonzero(new != old)):
                row, column = np.divmod(at, rows.shape[1])
                self.found.append((row + self.done, column, new[row, column], old[row, column]))
            self.before, self.done, self.total = new[-1:], high, self.total + len(at)

    def events(self, clock: Clock) -> Events | None:
        if not self.found or self.too_many:
            return None
        rows, columns, new, old = map(np.concatenate, zip(*self.found, strict=True))
        channels, name = self.stream.channels, name_of(self.stream)
        if self.stream.kind == "stim":
            name += "_flags"
            about = "Each change in a channel's stimulation flags, which are all off before its first row."
            told = {flag: Column(what, new & bit != 0) for flag, (bit, what) in _FLAGS.items()}
        else:
            about = f"Edges of the digital lines. The series {name} has their state from the first sample on."
            name += "_edges"
            lines = np.array([each.order for each in channels], np.uint16)
            if self.stream.packed:
                at, columns = np.nonzero((new ^ old)[:, None] & (1 << lines))
                rows, new = rows[at], new[at] >> lines[columns] & 1
            told = {
                "line": Column("The line's number in the header, which is its bit.", lines[columns]),
                "state": Column("1 for a rising edge, and 0 for a falling one.", (new != 0).astype(np.uint8)),
            }
        numbers = clock.runs.numbers_at(rows)
        told["channel"] = Column("The channel's name.", np.array([c.name for c in channels], object)[columns])
        told["sample_number"] = Column("The sample counter at the change.", numbers)
        return Events(name, about, clock.seconds_of(numbers), told)


def pass_over(stored: Stored, ledger: Ledger) -> tuple[Clock, list[Changes]]:
    """The clock counts from the first sample. Changes are sought in step with it, so the disk is read once."""
    watched = [each for each in map(_watch, stored.streams) if each]
    total = sum(map(size_of, stored.files))

    def advance(stop: int) -> None:
        for changes in watched:
            changes.advance(stop)
        ledger.working(total * stop // stored.length, total)

    runs = Runs.unbroken(0)
    if counter := stored.counter:
        first = counter.read(0, 1).item()

        def numbers(start: int, stop: int) -> np.ndarray:
            """Reckoned from the expected numbers in 32 bits, so that a counter that turns over runs on."""
            advance(stop)
            expected = np.arange(first + start, first + stop)
            return expected + (counter.read(start, stop).reshape(-1) - expected.astype(np.int32))

        runs = Runs.of(ComputedRows(counter.shape[:1], np.dtype(np.int64), numbers), stored.length)
        if runs.known < counter.shape[0]:
            ledger.lost(
                f"The sample counter is damaged from sample {runs.known:,} on, and the samples there may be "
                "too. They are kept, and taken to follow on without a gap."
            )
    for stop in range(runs.known, stored.length, _WINDOW_VALUES):
        advance(stop)
    advance(stored.length)
    rate = stored.header.rate
    return Clock.counted(runs, stored.length, rate, -float(runs.numbers[0]) / rate), watched


def _watch(stream: Stream) -> Changes | None:
    if stream.kind == "stim":
        flags = sum(bit for bit, _ in _FLAGS.values())
        return Changes(stream, flags, np.zeros((1, stream.rows.shape[1]), np.uint16))
    if stream.kind.startswith("digital"):
        return Changes(
            stream, sum({1 << each.order for each in stream.channels}) if stream.packed else 0xFFFF
        )
    return None
