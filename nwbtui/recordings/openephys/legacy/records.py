"""The text header that begins each file, and the records of a .continuous file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nwbtui.core.errors import malformed, unreadable
from nwbtui.recordings.clock import Runs
from nwbtui.recordings.rows import read_into

HEADER_BYTES = 1024
SAMPLES = 1024
RECORD = np.dtype(
    [("number", "<i8"), ("count", "<u2"), ("recording", "<u2"), ("samples", ">i2", SAMPLES), ("mark", "S10")]
)
RECORD_BYTES = RECORD.itemsize
LEAD_BYTES = 12
MARK = bytes([*range(9), 255])
MOST_NUMBER = 2**44  # eighteen years at 30 kHz
MOST_FAULTS = 10_000
RECORDS_AT_ONCE = 512
ROWS_AT_ONCE = 256  # of a transposition, so that it stays in the processor's cache

_FIELD = re.compile(r"header\.(\w+) *= *(?:'([^\n]*?)'|([^;\n']*)) *;")


def read_fields(path: Path) -> tuple[dict[str, str], bytes]:
    """The header's values as text, and the bytes of the first record. The header is MATLAB, never run."""
    try:
        with path.open("rb") as file:
            head = file.read(HEADER_BYTES + RECORD_BYTES)
    except OSError as error:
        raise unreadable(path, error) from None
    if len(head) < HEADER_BYTES:
        raise malformed(path, "it ends inside its header")
    text = head[:HEADER_BYTES].decode("utf-8", "replace")
    fields = {name: (quoted or bare).strip() for name, quoted, bare in _FIELD.findall(text)}
    if "Open Ephys" not in fields.get("format", ""):
        raise malformed(path, "it has no Open Ephys header")
    if fields.get("version") in ("0", "0.0", "0.1"):
        raise malformed(path, "its layout is older than version 0.2 of the format")
    return fields, head[HEADER_BYTES:]


def amount(path: Path, fields: dict[str, str], name: str, least: float) -> float:
    try:
        if least <= (value := float(fields.get(name, ""))) < 1e9:
            return value
    except ValueError:
        pass
    raise malformed(path, f"its header has no usable {name}")


def first_number(record: bytes) -> int | None:
    """The sample number that some bytes begin with, if they begin as a record does."""
    number = int.from_bytes(record[:8], "little", signed=True)
    sound = len(record) >= LEAD_BYTES and record[8:10] == SAMPLES.to_bytes(2, "little")
    return number if sound and abs(number) < MOST_NUMBER else None


@dataclass(frozen=True)
class Stretch:
    """One recording of one channel. Each of `extents` is a byte offset and the samples that follow it."""

    path: Path
    extents: list[tuple[int, int]]
    runs: Runs

    @property
    def length(self) -> int:
        return self.runs.known

    def read_to(self, start: int, target: np.ndarray) -> None:
        for offset, length in self.extents:
            if start < length and len(target):
                taken = min(len(target), length - start)
                skip, inside = divmod(start, SAMPLES)
                whole, rest = divmod(inside + taken, SAMPLES)
                records = np.empty(whole + bool(rest), RECORD)
                # The last record may be cut, so read no further than the last sample that is wanted.
                size = (len(records) - 1) * RECORD_BYTES + LEAD_BYTES + 2 * (rest or SAMPLES)
                read_into(self.path, offset + skip * RECORD_BYTES, records.view(np.uint8)[:size])
                target[:taken] = records["samples"].astype(np.int16).reshape(-1)[inside : inside + taken]
                target = target[taken:]
            start = max(0, start - length)


@dataclass(frozen=True)
class ChannelRows:
    """Channels that have the same sample numbers, side by side."""

    stretches: Sequence[Stretch]

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.stretches[0].length, len(self.stretches))

    @property
    def dtype(self) -> np.dtype[np.int16]:
        return np.dtype(np.int16)

    def read(self, start: int, stop: int) -> np.ndarray:
        # Rows whose length is a power of two would all compete for the same lines of the cache.
        channels = np.empty((len(self.stretches), (stop - start) | 32), np.int16)[:, : stop - start]
        for stretch, target in zip(self.stretches, channels, strict=True):
            stretch.read_to(start, target)
        rows = np.empty(channels.shape[::-1], np.int16)
        step = max(ROWS_AT_ONCE, 2**15 // len(channels))
        for low in range(0, len(rows), step):
            rows[low : low + step] = channels[:, low : low + step].T
        return rows


@dataclass(frozen=True)
class Index:
    """A channel's stretches by recording number. `skipped` bytes were no record, and `mended` records had
    a sample number or recording number that both of their neighbours contradict.
    """

    stretches: dict[int, Stretch]
    skipped: int
    mended: int


def index_of(path: Path, size: int) -> Index:
    """Checks every record, since nothing but a record's own count and marker shows that it is sound."""
    found, position, faults = [np.empty((3, 0), np.int64)], HEADER_BYTES, 0
    buffer = np.empty(RECORDS_AT_ONCE, RECORD)
    while (number := min(RECORDS_AT_ONCE, (size - position) // RECORD_BYTES)) > 0 and faults < MOST_FAULTS:
        records = read_into(path, position, buffer[:number])
        sound = (records["count"] == SAMPLES) & (records["mark"] == MARK)
        sound &= (records["number"] > -MOST_NUMBER) & (records["number"] < MOST_NUMBER)
        good = number if sound.all() else int(sound.argmin())
        offsets = position + RECORD_BYTES * np.arange(good, dtype=np.int64)
        found.append(np.array([offsets, records["number"][:good], records["recording"][:good]]))
        position += good * RECORD_BYTES
        if good < number:
            position, faults = _next_record(path, position + 1, size), faults + 1
    offsets, numbers, recordings = np.concatenate(found, axis=1)
    mended, lengths = _mend(offsets, numbers, recordings), np.full(len(offsets), SAMPLES)
    skipped = size - HEADER_BYTES - len(offsets) * RECORD_BYTES
    if 0 < (rest := size - position) < RECORD_BYTES:
        tail = read_into(path, position, np.empty(rest, np.uint8)).tobytes()
        first, kept = first_number(tail), min(SAMPLES, (rest - LEAD_BYTES) // 2)
        # A marker in it would mean that bytes are missing from its middle, not from its end.
        if first is not None and kept and MARK not in tail:
            offsets, numbers = np.append(offsets, position), np.append(numbers, first)
            recordings = np.append(recordings, int.from_bytes(tail[10:12], "little"))
            lengths = np.append(lengths, kept)
        skipped -= rest
    stretches = {}
    for recording in dict.fromkeys(recordings.tolist()):
        own = recordings == recording
        stretches[recording] = _stretch(path, offsets[own], numbers[own], lengths[own])
    return Index(stretches, skipped, mended)


def _next_record(path: Path, position: int, size: int) -> int:
    """Where the next record with both a count and a marker begins, or else the end of the file."""
    while (length := min(size - position, 64 * RECORD_BYTES)) >= RECORD_BYTES:
        block = read_into(path, position, np.empty(length, np.uint8)).tobytes()
        end = RECORD_BYTES - len(MARK) - 1
        while (end := block.find(MARK, end + 1)) >= 0:
            start = end + len(MARK) - RECORD_BYTES
            if first_number(block[start : start + LEAD_BYTES]) is not None:
                return position + start
        position += length - RECORD_BYTES + 1
    return size


def _mend(offsets: np.ndarray, numbers: np.ndarray, recordings: np.ndarray) -> int:
    framed = (numbers[2:] - numbers[:-2] == 2 * SAMPLES) & (recordings[2:] == recordings[:-2])
    framed &= offsets[2:] - offsets[:-2] == 2 * RECORD_BYTES
    odd = (numbers[1:-1] != numbers[:-2] + SAMPLES) | (recordings[1:-1] != recordings[:-2])
    before = np.flatnonzero(framed & odd)
    numbers[before + 1], recordings[before + 1] = numbers[before] + SAMPLES, recordings[before]
    return len(before)


def _stretch(path: Path, offsets: np.ndarray, numbers: np.ndarray, lengths: np.ndarray) -> Stretch:
    extents = np.append(0, np.flatnonzero(np.diff(offsets) != RECORD_BYTES) + 1)
    runs = np.append(0, np.flatnonzero(np.diff(numbers) != SAMPLES) + 1)
    return Stretch(
        path,
        list(zip(offsets[extents].tolist(), np.add.reduceat(lengths, extents).tolist(), strict=True)),
        Runs(runs * SAMPLES, numbers[runs], int(lengths.sum())),
    )
