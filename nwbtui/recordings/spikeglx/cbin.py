"""A `.cbin`, which is a `.bin` as the International Brain Laboratory's mtscomp compresses it, and its `.ch` index."""

import threading
from bisect import bisect_right
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

import deflate
import numpy as np
from pydantic import BaseModel, ValidationError

from nwbtui.core.errors import malformed
from nwbtui.core.text import size_text
from nwbtui.recordings.header_text import read_header_text
from nwbtui.recordings.rows import read_into

SUFFIX, INDEX_SUFFIX = ".cbin", ".ch"
MOST_CHUNK_BYTES = 256_000_000  # mtscomp makes chunks of a second, which is 23 MB of a probe


class Index(BaseModel):
    """`chunk_bounds` are rows and `chunk_offsets` bytes. Each has the start of every chunk, and then the end."""

    algorithm: Literal["zlib"]
    dtype: Literal["int16"]
    n_channels: int
    chunk_bounds: list[int]
    chunk_offsets: list[int]
    chunk_order: Literal["C", "F"] = "C"
    do_time_diff: bool
    do_spatial_diff: bool


@dataclass(frozen=True, eq=False)
class CompressedRows:
    """The rows of the `chunks` that the file holds whole."""

    path: Path
    index: Index
    chunks: int

    @property
    def shape(self) -> tuple[int, ...]:
        return self.index.chunk_bounds[self.chunks], self.index.n_channels

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(np.int16)

    def read(self, start: int, stop: int) -> np.ndarray:
        rows, bounds = np.empty((stop - start, self.shape[1]), self.dtype), self.index.chunk_bounds
        number = bisect_right(bounds, start) - 1
        while (low := bounds[number]) < stop:
            first, last = max(start, low), min(stop, bounds[number + 1])
            rows[first - start : last - start] = _chunk(self, number).rows()[first - low : last - low]
            number += 1
        return rows


@dataclass
class _Chunk:
    """Threads that read neighbouring rows share one unpacking."""

    file: CompressedRows
    number: int
    _rows: np.ndarray | None = None
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def rows(self) -> np.ndarray:
        with self._lock:
            if self._rows is None:
                self._rows = _unpack(self.file.path, self.file.index, self.number)
            return self._rows


_chunk = lru_cache(maxsize=6)(_Chunk)


def _unpack(path: Path, index: Index, number: int) -> np.ndarray:
    (low, high), (start, stop) = (
        each[number : number + 2] for each in (index.chunk_bounds, index.chunk_offsets)
    )
    packed = read_into(path, start, np.empty(stop - start, np.uint8))
    try:
        steps = np.frombuffer(
            deflate.zlib_decompress(packed.data, 2 * (high - low) * index.n_channels), "<i2"
        )
        rows = steps.reshape((high - low, index.n_channels), order=index.chunk_order)
    except (deflate.DeflateError, ValueError):
        cause = f"its samples {low:,} to {high:,} are damaged, or its {INDEX_SUFFIX} is another file's"
        raise malformed(path, cause) from None
    # Each value is stored as its difference from the one before, which wraps round as the sum does.
    if index.do_spatial_diff:
        rows = rows.cumsum(axis=1, dtype=np.int16)
    return rows.cumsum(axis=0, dtype=np.int16) if index.do_time_diff else rows


def open_cbin(path: Path, size: int, channels: int) -> CompressedRows:
    """`size` is the file's, and `channels` is what its `.meta` says."""
    place = path.with_suffix(INDEX_SUFFIX)
    if not place.exists():
        raise malformed(path, f"{place.name} is missing, and only that says how to unpack it")
    try:
        index = Index.model_validate_json(read_header_text(place))
    except ValidationError:
        raise malformed(place, "it is not a whole index of 16-bit samples, as mtscomp writes it") from None
    if index.n_channels != channels:
        raise malformed(place, f"it has {index.n_channels:,} channels, and the .meta has {channels:,}")
    lists = (index.chunk_bounds, index.chunk_offsets)
    in_order = all(each[:1] == [0] and all(a < b for a, b in pairwise(each)) for each in lists)
    if not in_order or len(index.chunk_bounds) != len(index.chunk_offsets):
        raise malformed(place, "its chunks do not follow one another from the start of the file")
    if any(2 * channels * (high - low) > MOST_CHUNK_BYTES for low, high in pairwise(index.chunk_bounds)):
        raise malformed(place, f"it has a chunk of over {size_text(MOST_CHUNK_BYTES)}")
    return CompressedRows(path, index, bisect_right(index.chunk_offsets, size) - 1)
