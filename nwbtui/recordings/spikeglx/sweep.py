"""A pass over a `.bin` that checks its SHA-1 and finds its edges. `forecast.py` spares most probes' files this."""

import hashlib
import os
from bisect import bisect_left
from collections.abc import Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from itertools import pairwise
from threading import Event

import numpy as np

from nwbtui.recordings.pulses import Crossings
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.rows import read_into
from nwbtui.recordings.spikeglx.runs import Stream
from nwbtui.recordings.spikeglx.signals import Channel
from nwbtui.recordings.spikeglx.sync import SYNC_BIT, has_sixteen_inputs, sync_input

BLOCK_BYTES = 4 << 20
MOST_THREADS = 4
MOST_EDGES = 5_000_000
# An AP file with no checksum is not read twice for its sync edges alone, unless it is this small.
MOST_BYTES_FOR_SYNC = 256 << 20


@dataclass
class Word:
    """The changes in one column. `mask` has the bits that are lines."""

    column: int
    channel: Channel
    mask: int
    last: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint16))
    found: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = field(default_factory=list)
    edges: int = 0

    def add(self, start: int, rows: np.ndarray) -> None:
        if self.edges > MOST_EDGES:
            return
        words = np.concatenate([self.last, rows[:, self.column] & np.uint16(self.mask)])
        flips = words[1:] ^ words[:-1]
        if len(moved := np.flatnonzero(flips)):
            each = np.unpackbits(flips[moved].astype("<u2").view(np.uint8), bitorder="little")
            which, bits = np.divmod(np.flatnonzero(each), 16)
            after = moved[which] + 1
            states = (words[after] >> bits & 1).astype(np.uint8)
            self.found.append((after + start - len(self.last), bits.astype(np.uint8), states))
            self.edges += len(after)
            if self.edges > MOST_EDGES:
                self.found.clear()
        self.last = words[-1:]


class Sweep:
    """`intact` stays None where there is no checksum, or too little of the file to check."""

    def __init__(self, stream: Stream, channels: Sequence[Channel], first_release: bool = False) -> None:
        self.stream, self.sync = stream, sync_input(stream, channels)
        self.done = 0
        self.intact: bool | None = None
        stated = stream.meta.whole("fileSizeBytes") or stream.size
        self.hashed = stated if stream.meta.checksum and stated <= stream.size else 0
        cheap = (
            self.hashed or stream.compressed or stream.pair.band != "ap" or stream.size <= MOST_BYTES_FOR_SYNC
        )
        self.all_inputs = bool(stream.pair.band) and has_sixteen_inputs(stream.meta) and not first_release
        self.words = [
            Word(column, channel, 0xFFFF if channel.type == "XD" or self.all_inputs else 1 << SYNC_BIT)
            for column, channel in enumerate(channels)
            if cheap and channel.type in ("XD", "SY")
        ]
        self.crossings = None
        if cheap and self.sync and self.sync.bit is None:
            self.crossings = Crossings(self.sync.volts / self.sync.channel.signal.gain)
        self.total = stream.size if self.words or self.crossings else self.hashed

    def rises(self, alone: bool) -> np.ndarray:
        """The first high row of each pulse of the sync wave. A stream that is `alone` needs no search for them."""
        if self.crossings:
            rows, states = self.crossings.edges()
            return rows[states & (self.crossings.count <= MOST_EDGES)]
        if not self.sync or self.sync.bit is None or (alone and not self.words):
            return np.empty(0, int)
        if not self.words:
            return _search(self.stream, self.sync.column, self.sync.bit)
        found = next(word.found for word in self.words if word.column == self.sync.column)
        rising = (rows[(bits == self.sync.bit) & (states == 1)] for rows, bits, states in found)
        return np.concatenate([np.empty(0, int), *rising])

    def _read(self, buffer: np.ndarray) -> np.ndarray:
        if not (rows := self.stream.compressed):
            return read_into(self.stream.pair.bin, self.done, buffer)
        width = 2 * rows.shape[1]
        block = rows.read(self.done // width, -(-(self.done + len(buffer)) // width))
        return block.astype("<i2", copy=False).reshape(-1).view(np.uint8)[: len(buffer)]

    def run(self, stop: Event) -> None:
        width = 2 * self.stream.meta.channels
        # Capped in rows too, since every row of a narrow file may hold 16 edges.
        buffer = np.empty(min(BLOCK_BYTES // width, 1 << 17) * width, np.uint8)
        digest = hashlib.sha1(usedforsecurity=False)
        while self.done < self.total:
            if stop.is_set():
                return
            block = self._read(buffer[: self.total - self.done])
            digest.update(block[: max(self.hashed - self.done, 0)].data)
            rows = block[: len(block) // width * width].view("<u2").reshape(-1, width // 2)
            for word in self.words:
                word.add(self.done // width, rows)
            if self.sync and self.crossings and self.crossings.count <= MOST_EDGES:
                self.crossings.add(rows[:, self.sync.column].view("<i2"))
            self.done += len(block)
        if self.hashed:
            self.intact = digest.hexdigest() == self.stream.meta.checksum


def _search(stream: Stream, column: int, bit: int) -> np.ndarray:
    """For a file that is not swept: looks at the wave four times a period, and halves the way to each rise."""
    word, width = np.empty(1, "<u2"), 2 * stream.meta.channels

    def high(row: int) -> int:
        return int(read_into(stream.pair.bin, row * width + 2 * column, word)[0]) >> bit & 1

    step = max(1, round(stream.rate * max(stream.meta.number("syncSourcePeriod") or 1.0, 0.5) / 4))
    rows = [*range(0, stream.frames - 1, step), stream.frames - 1]
    looks = pairwise((row, high(row)) for row in rows)
    every = range(stream.frames)
    rises = [bisect_left(every, 1, low, top, key=high) for (low, was), (top, now) in looks if now > was]
    return np.array(rises, int)


def sweep_all(sweeps: Sequence[Sweep], ledger: Ledger) -> None:
    total, stop = sum(sweep.total for sweep in sweeps), Event()
    with ThreadPoolExecutor(min(MOST_THREADS, os.cpu_count() or 1)) as pool:
        pending = {pool.submit(each.run, stop) for each in sorted(sweeps, key=lambda each: -each.total)}
        try:
            while pending:
                finished, pending = wait(pending, 0.1, FIRST_EXCEPTION)
                for future in finished:
                    future.result()
                if total:
                    ledger.working(sum(sweep.done for sweep in sweeps), total)
        finally:
            stop.set()
