"""The fast writer: threads read, compress, write and read back, past HDF5's filter pipeline."""

import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import h5py
import numpy as np

from nwbtui.core.settings import Preset, load_settings
from nwbtui.nwb.check.checksums import ArraySums, checksum, dtype_name
from nwbtui.nwb.write.encoders import Encoder, choose_encoder, decode_own
from nwbtui.recordings.model import Rows
from nwbtui.recordings.rows import ColumnRows, ForecastRows, RowProof

# A block is all the channels of some rows, and is what one thread holds. It is cut into chunks by channel.
BLOCK_BYTES = 16 * 2**20
CHUNK_BYTES = 2**20
CHUNK_CHANNELS = 32
MOST_THREADS = 8
# Below this, the most thorough encoder costs a fraction of a second.
LITTLE_BYTES = 12e6
SAMPLE_PLACES = 5
SAMPLE_BYTES = 2**17

Advance = Callable[[int], None]
# Writes a chunk at an offset, and gives it as it reads back. Raises ValueError if it does not decode.
ChunkStore = Callable[[tuple[int, ...], np.ndarray], np.ndarray]
# The arrays that share a block, its first row, and the block if it has been read.
_Job = tuple[list[str], int, np.ndarray | None]
T = TypeVar("T")
R = TypeVar("R")


class DifferenceError(Exception):
    """What came back from the file is not what the source holds."""


@dataclass(frozen=True)
class Layout:
    """How one array is stored. `ratio` is the expected size on disk over the size in memory."""

    rows: Rows
    chunk: tuple[int, ...]
    encoder: Encoder
    ratio: float

    @property
    def whole(self) -> Rows:
        return _whole(self.rows)


def bytes_in(rows: Rows) -> int:
    return math.prod(rows.shape) * rows.dtype.itemsize


def lay_out(arrays: Mapping[str, Rows], preset: Preset = "balanced") -> dict[str, Layout]:
    if preset == "balanced" and sum(map(bytes_in, arrays.values())) < LITTLE_BYTES:
        preset = "small"
    return dict(zip(arrays, in_threads(lambda rows: _layout(rows, preset), arrays.values()), strict=True))


def write_arrays(
    file: h5py.File, layouts: Mapping[str, Layout], sums: Mapping[str, ArraySums], advance: Advance
) -> None:
    stores = {path: partial(_store, file[path].id, layout.encoder) for path, layout in layouts.items()}
    stream_arrays(stores, layouts, sums, advance)


def stream_arrays(
    stores: Mapping[str, ChunkStore],
    layouts: Mapping[str, Layout],
    sums: Mapping[str, ArraySums],
    advance: Advance,
) -> None:
    """Fill each array, from the first block that `sums` lacks, and add each block's checksum to it.

    Each chunk is read back and compared with the source as it goes.
    """
    sharing: dict[int, list[str]] = {}
    for path, layout in layouts.items():
        sharing.setdefault(id(layout.whole), []).append(path)

    def write_block(job: _Job) -> dict[str, str]:
        paths, start, read = job
        block = _block(layouts[paths[0]], start) if read is None else read
        block_sums = {}
        for path in paths:
            layout = layouts[path]
            rows = layout.rows.pick(block) if isinstance(layout.rows, ColumnRows) else block
            _write_rows(stores[path], path, layout, start, rows)
            block_sums[path] = checksum(rows)
            advance(rows.nbytes)
        return block_sums

    def catch_up(proof: RowProof, row: int) -> None:
        while proof.reach(row):
            advance(0)

    def jobs() -> Iterator[_Job]:
        for paths in sharing.values():
            first, done = layouts[paths[0]], min(len(sums[path].blocks) for path in paths)
            for path in paths:
                del sums[path].blocks[done:]
            starts = range(done * first.chunk[0], first.rows.shape[0], first.chunk[0])
            if not isinstance(whole := first.whole, ForecastRows):
                yield from ((paths, start, None) for start in starts)
                continue
            # A proof needs the rows in order, so this thread reads them for the others.
            catch_up(whole.proof, min(starts.start, starts.stop))
            for start in starts:
                whole.proof.take(block := _block(first, start))
                yield paths, start, block

    for block_sums in in_threads(write_block, jobs(), waiting=2):
        for path, block_sum in block_sums.items():
            sums[path].blocks.append(block_sum)


def empty_sums(rows: Rows, block_rows: int) -> ArraySums:
    return ArraySums(shape=list(rows.shape), dtype=dtype_name(rows.dtype), block_rows=block_rows, blocks=[])


def in_threads(
    work: Callable[[T], R], items: Iterable[T], most_threads: int | None = None, waiting: int = MOST_THREADS
) -> Iterator[R]:
    """Results in order, with few items `waiting` for a thread. The first failure stops the rest."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    # One more than the cores, so that a thread waiting for the disk leaves none idle.
    threads = min(cores + 1, load_settings().limits.cores or MOST_THREADS, most_threads or cores + 1)
    pool = ThreadPoolExecutor(threads)
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) >= threads + min(waiting, threads + 1):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def block_rows_for(rows: Rows) -> int:
    row_bytes = math.prod(rows.shape[1:]) * rows.dtype.itemsize
    return max(1, BLOCK_BYTES // max(1, row_bytes))


def _block(layout: Layout, start: int) -> np.ndarray:
    return layout.whole.read(start, min(start + layout.chunk[0], layout.rows.shape[0]))


def _store(
    dataset: h5py.h5d.DatasetID, encoder: Encoder, offset: tuple[int, ...], chunk: np.ndarray
) -> np.ndarray:
    dataset.write_direct_chunk(offset, encoder.encode(chunk))
    _, stored = dataset.read_direct_chunk(offset)
    return decode_own(stored, encoder.shuffle, chunk.dtype, chunk.shape)


def _write_rows(store: ChunkStore, path: str, layout: Layout, start: int, rows: np.ndarray) -> None:
    for offset, source in _slabs(layout.chunk, start, rows):
        inside = tuple(map(slice, source.shape))
        if source.shape == layout.chunk:
            chunk = source = _gathered(source)
        else:
            chunk = np.zeros(layout.chunk, rows.dtype)
            chunk[inside] = source
        try:
            back = store(offset, chunk)[inside]
        except ValueError:
            back = None
        # Compared as whole numbers, so that one NaN equals another.
        bits = f"u{rows.itemsize}"
        if back is None or not np.array_equal(back.view(bits), source.view(bits)):
            raise DifferenceError(f"{path} differs from the source at row {start:,}")


def _gathered(slab: np.ndarray) -> np.ndarray:
    """A contiguous copy. It takes half the time with each row as one element."""
    if slab.ndim != 2 or slab.strides[1] != slab.itemsize:
        return np.ascontiguousarray(slab)
    return np.ascontiguousarray(slab.view(f"V{slab.shape[1] * slab.itemsize}")).view(slab.dtype)


def _slabs(
    chunk: tuple[int, ...], start: int, rows: np.ndarray
) -> Iterator[tuple[tuple[int, ...], np.ndarray]]:
    if rows.ndim == 1:
        yield (start,), rows
        return
    for low in range(0, rows.shape[1], chunk[1]):
        yield (start, low, *[0] * (rows.ndim - 2)), rows[:, low : low + chunk[1]]


def _whole(rows: Rows) -> Rows:
    return rows.whole if isinstance(rows, ColumnRows) else rows


def _across(shape: tuple[int, ...]) -> tuple[int, ...]:
    """A chunk's shape beyond its rows: channels in equal shares, so that the last chunk is not mostly padding."""
    if len(shape) != 2:
        return shape[1:]
    return (math.ceil(shape[1] / math.ceil(shape[1] / CHUNK_CHANNELS)),)


def _layout(rows: Rows, preset: Preset) -> Layout:
    # Series that share a source have the same rows in a chunk, so that one read serves them all.
    whole, length = _whole(rows), rows.shape[0]
    most = min(block_rows_for(whole), CHUNK_BYTES // (math.prod(_across(whole.shape)) * rows.dtype.itemsize))
    chunk = (math.ceil(length / math.ceil(length / max(1, most))), *_across(rows.shape))
    taken = min(length, max(1, SAMPLE_BYTES // (math.prod(chunk[1:]) * rows.dtype.itemsize)), chunk[0])
    samples = []
    for place in range(SAMPLE_PLACES):
        start = (length - taken) * (2 * place + 1) // (2 * SAMPLE_PLACES)
        slabs = [slab for _, slab in _slabs(chunk, start, rows.read(start, start + taken))]
        samples.append(slabs[len(slabs) * (2 * place + 1) // (2 * SAMPLE_PLACES)])
    return Layout(rows, chunk, *choose_encoder(samples, preset))
