"""Rows that another library's reader gives on demand."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
from hdmf.data_utils import GenericDataChunkIterator

from nwbtui.nwb.neuroconv_formats.read_guard import place_of, reading
from nwbtui.recordings.model import Part, Rows
from nwbtui.recordings.rows import ComputedRows, source_changed


class Deferred(GenericDataChunkIterator):
    """Rows in a form that pynwb takes as a series' data without reading them."""

    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        super().__init__()

    def _get_data(self, selection: tuple[slice, ...]) -> np.ndarray:
        return self.rows.read(selection[0].start, selection[0].stop)[:, *selection[1:]]

    def _get_maxshape(self) -> tuple[int, ...]:
        return self.rows.shape

    def _get_dtype(self) -> np.dtype[Any]:
        return self.rows.dtype


@dataclass
class Opened:
    """A recording that NeuroConv's interface cannot open as it is, in that interface's place."""

    recording_extractor: Any
    start: datetime | None = None

    def get_metadata(self) -> dict[str, Any]:
        return {"NWBFile": {"session_start_time": self.start}}


class Reader:
    """One part's way to its files. These readers seek in shared handles, so one thread reads at a time."""

    def __init__(self, part: Part) -> None:
        self.part, self.place = part, place_of(part)
        # Some readers close their files when they are collected, while their arrays are still to be read.
        self.interfaces: list[Any] = []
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
