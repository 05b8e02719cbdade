"""Ways to read rows of samples without holding a file in memory."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from nwbtui.core.errors import FAILED, NwbtuiError, unreadable
from nwbtui.recordings.model import Rows


def read_into(path: Path, offset: int, target: np.ndarray) -> np.ndarray:
    """Fill `target` from a file. Unlike a memory map, a read neither swells the process nor crashes it."""
    view = target.reshape(-1).view(np.uint8).data
    try:
        with path.open("rb", buffering=0) as file:
            file.seek(offset)
            while len(view) and (got := file.readinto(view)):
                view = view[got:]
    except OSError as error:
        raise unreadable(path, error) from None
    if len(view):
        raise source_changed(path)
    return target


def source_changed(path: Path) -> NwbtuiError:
    return NwbtuiError(
        "source_changed",
        f"{path} changed while it was being read.",
        ["Wait until the recording or the copy has finished.", "Then convert it again."],
        FAILED,
    )


@dataclass(frozen=True)
class FileRows:
    """Rows that lie one after another in a file, from byte `offset`."""

    path: Path
    stored: np.dtype[Any]
    shape: tuple[int, ...]
    offset: int = 0

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.stored.newbyteorder("=")

    def read(self, start: int, stop: int) -> np.ndarray:
        row_bytes = self.stored.itemsize * math.prod(self.shape[1:])
        rows = np.empty((stop - start, *self.shape[1:]), self.stored)
        return read_into(self.path, self.offset + start * row_bytes, rows).astype(self.dtype, copy=False)


class ForecastError(Exception):
    """The samples are not as their reader forecast. The recording must be loaded again, with no forecast."""


class RowProof(Protocol):
    """Both raise ForecastError."""

    def reach(self, row: int) -> bool:
        """Call this until it is False, and it is ready for that row."""

    def take(self, rows: np.ndarray) -> None:
        """The next rows."""


@dataclass(frozen=True, kw_only=True)
class ForecastRows(FileRows):
    """Rows of which the reader has said more than it has read. No file is kept until `proof` has had them all."""

    proof: RowProof


@dataclass(frozen=True)
class ComputedRows:
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    compute: Callable[[int, int], np.ndarray]

    def read(self, start: int, stop: int) -> np.ndarray:
        return self.compute(start, stop)


def array_rows(array: np.ndarray) -> Rows:
    return ComputedRows(array.shape, array.dtype, lambda start, stop: array[start:stop])


@dataclass(frozen=True)
class ColumnRows:
    """Some channels of `whole`. The writer reads `whole` once for all the series that share it."""

    whole: Rows
    columns: tuple[int, ...]

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.whole.shape[0], len(self.columns))

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.whole.dtype

    def pick(self, rows: np.ndarray) -> np.ndarray:
        """A run of neighbours is a view, not a copy."""
        first, number = self.columns[0], len(self.columns)
        in_a_run = self.columns == tuple(range(first, first + number))
        return rows[:, first : first + number] if in_a_run else rows.take(self.columns, axis=1)

    def read(self, start: int, stop: int) -> np.ndarray:
        picked = np.empty((stop - start, len(self.columns)), self.dtype)
        step = max(1, 2**22 // self.whole.shape[1])
        for low in range(start, stop, step):
            high = min(low + step, stop)
            picked[low - start : high - start] = self.pick(self.whole.read(low, high))
        return picked


def columns_of(rows: Rows, columns: Sequence[int]) -> Rows:
    return rows if list(columns) == list(range(rows.shape[1])) else ColumnRows(rows, tuple(columns))


@dataclass(frozen=True)
class JoinedRows:
    """Parts with the same channels, end to end. `edges` are the rows at which each begins, and the length."""

    parts: Sequence[Rows]
    edges: Sequence[int]

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.edges[-1], *self.parts[0].shape[1:])

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.parts[0].dtype

    def read(self, start: int, stop: int) -> np.ndarray:
        pieces = [
            part.read(max(start, low) - low, min(stop, high) - low)
            for part, low, high in zip(self.parts, self.edges, self.edges[1:], strict=False)
            if low < stop and start < high
        ]
        return pieces[0] if len(pieces) == 1 else np.concatenate(pieces or [self.parts[0].read(0, 0)])


def joined(parts: Sequence[Rows]) -> Rows:
    if len(parts) == 1:
        return parts[0]
    return JoinedRows(parts, np.cumsum([0, *(part.shape[0] for part in parts)]).tolist())
