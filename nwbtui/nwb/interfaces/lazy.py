"""Rows that another library's reader gives on demand."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from nwbtui.nwb.interfaces.guard import place_of, reading
from nwbtui.recordings.model import Part, Rows
from nwbtui.recordings.rows import ComputedRows, source_changed


class Reader:
    """One part's way to its files. These readers seek in shared handles, so one thread reads at a time."""

    def __init__(self, part: Part) -> None:
        self.part, self.place = part, place_of(part)
        self._lock = threading.Lock()

    def rows(self, shape: Sequence[int], dtype: Any, read: Callable[[int, int], Any]) -> Rows:
        whole, native = tuple(map(int, shape)), np.dtype(dtype).newbyteorder("=")

        def guarded(start: int, stop: int) -> np.ndarray:
            with self._lock, reading(self.part):
                rows = np.ascontiguousarray(np.asarray(read(start, stop)).astype(native, casting="safe"))
            if rows.shape != (stop - start, *whole[1:]):
                raise source_changed(self.place)
            return rows

        return ComputedRows(whole, native, guarded)
