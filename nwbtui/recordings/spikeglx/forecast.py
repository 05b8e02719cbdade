"""A probe's file in one pass: its sync edges are forecast, and the pass that writes proves them and the SHA-1.

The clocks must be known before the NWB file is laid out, and so before the samples are read. A steady wave shows
where its next edge must be, so one small read finds each. What the writer then reads is the proof.
"""

import hashlib
from dataclasses import replace

import numpy as np

from nwbtui.recordings.rows import FileRows, ForecastError
from nwbtui.recordings.spikeglx.sweep import BLOCK_BYTES, Sweep, Word

# Enough of the wave to hold two rises and two falls.
FIRST_PERIODS = 2.6
# An edge may lie this many rows from where the two periods before it put it.
SLACK_ROWS = 8


def forecast(sweep: Sweep, samples: FileRows) -> "Proof | None":
    """Gives the sweep its edges, unless the file is of a kind that must be swept first."""
    stream = sweep.stream
    first = round(FIRST_PERIODS * stream.rate * (stream.meta.number("syncSourcePeriod") or 1.0))
    whole = sweep.hashed == stream.size == 2 * stream.meta.channels * stream.frames
    if not (stream.pair.band and whole and 0 < first < stream.frames) or sweep.all_inputs or sweep.crossings:
        return None
    words = [_fresh(word) for word in sweep.words]
    _read(samples, words, 0, first)
    if not all(_follow(word, samples) for word in words):
        return None
    sweep.words = words
    return Proof(sweep, samples)


def _fresh(word: Word) -> Word:
    return replace(word, last=word.last[:0], found=[], edges=0)


def _read(samples: FileRows, words: list[Word], start: int, stop: int) -> None:
    step = _step(samples)
    for low in range(start, stop, step):
        rows = samples.read(low, min(low + step, stop)).view("u2")
        for word in words:
            word.add(low, rows)


def _step(samples: FileRows) -> int:
    return max(1, BLOCK_BYTES // (2 * samples.shape[1]))


def _rows_of(word: Word) -> np.ndarray:
    return np.concatenate([np.empty(0, int), *(rows for rows, _, _ in word.found)])


def _follow(word: Word, samples: FileRows) -> bool:
    """Adds the edges up to the file's end. False if the wave is not steady. A flat line is taken to stay flat."""
    edges, length = _rows_of(word).tolist(), samples.shape[0]
    if not 4 <= len(edges) <= 6:
        return not edges
    while (low := 2 * edges[-2] - edges[-4] - SLACK_ROWS) < length:
        if low < edges[-1]:
            return False
        level, high = word.last, min(low + 2 * SLACK_ROWS, length)
        word.last = level[:0]
        _read(samples, [word], low, high)
        if word.edges != len(edges) + 1 or word.last == level:
            return high == length and word.edges == len(edges)
        edges.append(int(word.found[-1][0][0]))
    return True


class Proof:
    """Takes the rows as the writer reads them, and raises ForecastError where they are not as forecast."""

    def __init__(self, sweep: Sweep, samples: FileRows) -> None:
        self._sweep, self._samples = sweep, samples
        self._expected = [_rows_of(word) for word in sweep.words]
        self._begin()

    def _begin(self) -> None:
        self._done, self._digest = 0, hashlib.sha1(usedforsecurity=False)
        self._words = [_fresh(word) for word in self._sweep.words]

    def reach(self, row: int) -> bool:
        """Reads a block of the rows before `row` that it has not had, as after a resume. False once it has all."""
        if row < self._done:
            self._begin()
        if row == self._done:
            return False
        self.take(self._samples.read(self._done, min(self._done + _step(self._samples), row)))
        return True

    def take(self, rows: np.ndarray) -> None:
        start, stream = self._done, self._sweep.stream
        self._done += len(rows)
        self._digest.update(rows.astype("<i2", copy=False).data)
        for word, expected in zip(self._words, self._expected, strict=True):
            word.found.clear()
            word.add(start, rows.view("u2"))
            low, high = np.searchsorted(expected, [start, self._done])
            if not np.array_equal(_rows_of(word), expected[low:high]):
                raise ForecastError(f"The sync wave of {stream.pair.bin.name} is not steady.")
        if self._done == stream.frames and self._digest.hexdigest() != stream.meta.checksum:
            raise ForecastError(f"{stream.pair.bin.name} does not match its checksum.")
