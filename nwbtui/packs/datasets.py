"""The stored samples of a pack's NWB files, read by the chunk from several threads."""

import contextlib
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from nwbtui.core.errors import FAILED, NwbtuiError
from nwbtui.nwb.check.checksums import Manifest, read_manifest
from nwbtui.nwb.open import open_arrays
from nwbtui.nwb.write.chunks import CHUNK_CHANNELS
from nwbtui.nwb.write.encoders import decode
from nwbtui.packs.index import Samples

# Neighbouring pieces of a file, and the files of neighbouring channels, come from the same chunks.
CHUNKS_KEPT = 64
MOST_CHUNK_VALUES = 2**20
_HDF5_FAULTS = (OSError, ValueError, RuntimeError, KeyError, AttributeError, TypeError)


def damaged_nwb(path: Path, cause: str) -> NwbtuiError:
    remedies = [
        "Copy it again from a backup.",
        "If the original is still there, convert it with --overwrite.",
    ]
    return NwbtuiError("damaged_nwb", f"{path} is damaged: {cause.rstrip('.')}.", remedies, FAILED)


def manifest_of(path: Path) -> Manifest | None:
    with open_arrays(path) as file:
        return read_manifest(file)


def files_beside(path: Path, pattern: str) -> list[Path]:
    """No link is followed, so a server reads nothing outside its roots."""
    found = sorted(path.parent.glob(pattern))
    return [each for each in found if each != path and not each.is_symlink() and each.name[0] != "."]


class _Dataset:
    def __init__(self, stored: Any) -> None:
        self.stored, self.dtype = stored, stored.dtype
        self.length, self.width = stored.shape
        own = stored.chunks and stored.chunks[0] * stored.chunks[1] <= MOST_CHUNK_VALUES
        self.chunk: tuple[int, int] = stored.chunks if own else (2**14, CHUNK_CHANNELS)
        self.direct = False
        if own and isinstance(stored, h5py.Dataset) and stored.compression == "gzip":
            self.shuffled = stored.shuffle
            self.direct = stored.id.get_create_plist().get_nfilters() == 1 + self.shuffled

    def read(self, row: int, column: int) -> np.ndarray:
        """Decodes in the calling thread where it can: HDF5 would do one chunk at a time."""
        if self.direct:
            skipped_filters, packed = self.stored.id.read_direct_chunk((row, column))
            if not skipped_filters:
                return decode(packed, self.shuffled, self.dtype, self.chunk)
        return np.asarray(self.stored[row : row + self.chunk[0], column : column + self.chunk[1]])


class Datasets:
    """An NWB file is opened when it is first needed. A fault raises NwbtuiError, which names the file."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.paths = paths
        self._open = contextlib.ExitStack()
        self._lock = threading.Lock()
        self._file = cache(lambda nwb: self._open.enter_context(open_arrays(paths[nwb])))
        self._dataset = cache(lambda nwb, name: _Dataset(self._file(nwb)[name]))
        self._reader = lru_cache(CHUNKS_KEPT)(_read_once)

    def close(self) -> None:
        self._reader.cache_clear()
        self._open.close()

    def chunk_rows(self, samples: Samples) -> int:
        with self._reading(samples), self._lock:
            return self._dataset(samples.nwb, samples.dataset).chunk[0]

    def fill(self, blocks: np.ndarray, samples: Samples, first_block: int) -> None:
        """`blocks` has a row of bytes for each block, from `first_block` of its step on."""
        start = samples.row + first_block * samples.rows
        stop, end = start + len(blocks) * samples.rows, samples.column + samples.columns
        shape = (len(blocks), samples.rows, samples.columns)
        strides = (blocks.shape[1], samples.row_step, samples.column_step)
        target = np.ndarray(shape, samples.dtype, blocks.data, samples.offset, strides)
        with self._reading(samples):
            with self._lock:
                dataset = self._dataset(samples.nwb, samples.dataset)
            if stop > dataset.length or end > dataset.width:
                raise ValueError("the dataset is too small")
            tall, wide = dataset.chunk
            for column in range(samples.column // wide * wide, end, wide):
                low, high = max(column, samples.column), min(column + wide, end)
                parts = [
                    self._chunk(dataset, row, column)[
                        max(start - row, 0) : stop - row, low - column : high - column
                    ]
                    for row in range(start // tall * tall, stop, tall)
                ]
                values = parts[0] if len(parts) == 1 else np.concatenate(parts)
                own = target[:, :, low - samples.column : high - samples.column]
                own[...] = values.reshape(own.shape)

    def _chunk(self, dataset: _Dataset, row: int, column: int) -> np.ndarray:
        with self._lock:
            read = self._reader(dataset, row, column)
        return read()

    @contextlib.contextmanager
    def _reading(self, samples: Samples) -> Iterator[None]:
        try:
            yield
        except _HDF5_FAULTS:
            raise damaged_nwb(self.paths[samples.nwb], f"{samples.dataset} cannot be read in full") from None


def _read_once(dataset: _Dataset, row: int, column: int) -> Callable[[], np.ndarray]:
    """A thread that wants a chunk which another is decoding waits for it."""
    lock = threading.Lock()
    chunk: list[np.ndarray] = []

    def read() -> np.ndarray:
        with lock:
            if not chunk:
                chunk.append(dataset.read(row, column))
        return chunk[0]

    return read
