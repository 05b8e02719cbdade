"""Reads records, and the scattered pieces of files in which channels take turns."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nwbtui.core.decode import as_text, decode
from nwbtui.core.errors import malformed, unreadable
from nwbtui.core.text import count
from nwbtui.recordings.model import Rows
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.rows import ComputedRows, read_into

PASS_BYTES = 2**24
# Reading across a gap this small costs less than another call to the system.
_SMALL_GAP_BYTES = 4096
_PIECES_AT_ONCE = 8192


def head_of(path: Path, size: int) -> bytes:
    """The first `size` bytes, or as many as there are."""
    try:
        with path.open("rb") as file:
            return file.read(size)
    except OSError as error:
        raise unreadable(path, error) from None


def whole_head(path: Path, size: int) -> bytes:
    if not 0 <= size <= PASS_BYTES or len(head := head_of(path, size)) < size:
        raise malformed(path, "its header is cut short or damaged")
    return head


def field_text(field: bytes) -> str:
    """What follows a text's first zero byte is left over from an earlier one."""
    text = field.partition(b"\0")[0]
    return (as_text(text) if text.isascii() else decode(text).text).strip()


def field_texts(fields: np.ndarray) -> np.ndarray:
    distinct, places = np.unique(fields, return_inverse=True)
    return np.array([field_text(each) for each in distinct.tolist()], object)[places]


def record_type(size: int, **fields: tuple[Any, int]) -> np.dtype[Any]:
    """A record of `size` bytes, from each field's type and offset."""
    formats, offsets = zip(*fields.values(), strict=True)
    return np.dtype({"names": list(fields), "formats": formats, "offsets": offsets, "itemsize": size})


def whole_records(path: Path, size: int, record_bytes: int, ledger: Ledger) -> int:
    """How many fit in `size` bytes. A part of one more is a loss."""
    whole, spare = divmod(size, record_bytes)
    if spare:
        ledger.lost(f"{path} ends {count(spare, 'byte')} into a record: it is cut short.")
    return whole


def read_records(path: Path, offset: int, record: np.dtype[Any], start: int, stop: int) -> np.ndarray:
    content = np.empty((stop - start) * record.itemsize, np.uint8)
    return read_into(path, offset + start * record.itemsize, content).view(record)


def fields_of(
    path: Path, offset: int, record: np.dtype[Any], length: int, names: Sequence[str], ledger: Ledger
) -> list[np.ndarray]:
    """Some fields of all the records, in one pass that holds no others."""
    columns = [np.empty(length, record[name]) for name in names]
    step = max(1, PASS_BYTES // record.itemsize)
    for start in range(0, length, step):
        ledger.working(start * record.itemsize, length * record.itemsize)
        records = read_records(path, offset, record, start, min(start + step, length))
        for name, column in zip(names, columns, strict=True):
            column[start : start + step] = records[name]
    return columns


def gathered(path: Path, starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The bytes of these pieces, end to end in the order given. No two overlap."""
    places = np.cumsum(sizes) - sizes
    result = np.empty(int(sizes.sum()), np.uint8)
    order = np.argsort(starts, kind="stable")
    for low in range(0, len(order), _PIECES_AT_ONCE):
        batch = order[low : low + _PIECES_AT_ONCE]
        content, offsets = _stretches(path, starts[batch], sizes[batch])
        for size in np.unique(sizes[batch]).tolist():
            same = sizes[batch] == size
            pieces = sliding_window_view(content, size)[offsets[same]]
            sliding_window_view(result, size, writeable=True)[places[batch][same]] = pieces
    return result


def piece_rows(path: Path, starts: np.ndarray, stored: np.dtype[Any], shape: tuple[int, ...]) -> Rows:
    """A row of this `shape` at each of `starts`."""
    size, native = int(np.prod(shape)) * stored.itemsize, stored.newbyteorder("=")

    def read(start: int, stop: int) -> np.ndarray:
        content = gathered(path, starts[start:stop], np.full(stop - start, size))
        return content.view(stored).reshape(-1, *shape).astype(native, copy=False)

    return ComputedRows((len(starts), *shape), native, read)


def abreast(parts: Sequence[Rows]) -> Rows:
    """Parts of one length, as the channels of one array."""
    if len(parts) == 1:
        return parts[0]
    first = parts[0]
    return ComputedRows(
        (first.shape[0], sum(part.shape[1] for part in parts), *first.shape[2:]),
        first.dtype,
        lambda start, stop: np.concatenate([part.read(start, stop) for part in parts], axis=1),
    )


def rows_by_value(values: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each value in rising order, with the rows that have it."""
    order = np.argsort(values, kind="stable")
    distinct, firsts = np.unique(values[order], return_index=True)
    return zip(distinct.tolist(), np.split(order, firsts[1:]), strict=False)


def _stretches(path: Path, starts: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The stretches of the file that hold these pieces, which are in order, and each piece's place in them."""
    ends = starts + sizes
    opens = np.concatenate([[True], starts[1:] - ends[:-1] > _SMALL_GAP_BYTES])
    firsts = starts[opens]
    lengths = ends[np.roll(opens, -1)] - firsts
    places = np.cumsum(lengths) - lengths
    content = np.empty(int(lengths.sum()), np.uint8)
    try:
        with path.open("rb", buffering=0) as file:
            for first, place, length in zip(firsts.tolist(), places.tolist(), lengths.tolist(), strict=True):
                file.seek(first)
                if file.readinto(content.data[place : place + length]) != length:
                    read_into(path, first, content[place : place + length])
    except OSError as error:
        raise unreadable(path, error) from None
    return content, starts + (places - firsts)[np.cumsum(opens) - 1]
