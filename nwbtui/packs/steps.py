"""How each source file is made of the NWB file's samples, from the way that its reader took them."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

import numpy as np

from nwbtui.core.errors import NwbtuiError
from nwbtui.packs.index import MOST_BLOCK_BYTES, Blocks, Bytes, Samples, Step, Sums
from nwbtui.recordings.intan.blocks import BlockRows
from nwbtui.recordings.intan.dat import TIME, AbreastRows
from nwbtui.recordings.model import Rows
from nwbtui.recordings.npy import open_npy
from nwbtui.recordings.openephys.legacy import records
from nwbtui.recordings.rows import ColumnRows, FileRows, JoinedRows

# These have a number for each sample, which rises evenly and so shrinks to almost nothing as differences.
_COUNTERS = ("sample_numbers.npy", "timestamps.npy", "synchronized_timestamps.npy")
LEAST_COUNTER_BYTES = 2**16


@dataclass(frozen=True)
class Place:
    """Some of a dataset's samples, in `count` blocks from byte `start` of a file."""

    path: Path
    start: int
    count: int
    block_bytes: int
    samples: Samples

    def moved(self, **changes: int) -> "Place":
        shifted = {key: getattr(self.samples, key) + by for key, by in changes.items()}
        return replace(self, samples=self.samples.model_copy(update=shifted))


def places_by_file(datasets: Mapping[tuple[int, str], Rows]) -> dict[Path, list[Place]]:
    """`datasets` are by the NWB file's number and their path in it. A link stands for the file it leads to."""
    by_name: dict[Path, list[Place]] = {}
    for (nwb, dataset), rows in datasets.items():
        for place in _places(rows, nwb, dataset):
            by_name.setdefault(place.path, []).append(place)
    return {path.resolve(): places for path, places in by_name.items()}


def steps_for(path: Path, size: int, places: list[Place]) -> list[Step]:
    if not places:
        return _counter(path, size) or [Bytes(size=size)]
    steps: list[Step] = []
    position = 0

    def span(place: Place) -> tuple[int, int, int]:
        return place.start, place.count, place.block_bytes

    for (start, count, block_bytes), together in groupby(sorted(places, key=span), span):
        if count and position <= start <= size - count * block_bytes and block_bytes <= MOST_BLOCK_BYTES:
            samples = [place.samples for place in together]
            steps += [Bytes(size=start - position)] if start > position else []
            gaps = _gaps(samples, block_bytes)
            steps.append(Blocks(count=count, block_bytes=block_bytes, samples=samples, gaps=gaps))
            position = start + count * block_bytes
    return [*steps, Bytes(size=size - position)] if size > position else steps


def _counter(path: Path, size: int) -> list[Step] | None:
    if size < LEAST_COUNTER_BYTES or path.name not in (TIME, *_COUNTERS):
        return None
    try:
        start = 0 if path.name == TIME else open_npy(path).offset
    except NwbtuiError:
        return None
    sums = Sums(count=size // 4, width=4) if path.name == TIME else Sums(count=(size - start) // 8, width=8)
    return [step for step in (Bytes(size=start), sums, Bytes(size=size - start - sums.size)) if step.size]


def _gaps(samples: list[Samples], block_bytes: int) -> list[tuple[int, int]]:
    """Each reader's samples fill one stretch of a block with no holes."""
    gaps, position = [], 0
    for start, end in [*sorted((each.offset, each.end) for each in samples), (block_bytes, block_bytes)]:
        if start > position:
            gaps.append((position, start - position))
        position = max(position, end)
    return gaps


def _places(rows: Rows, nwb: int, dataset: str) -> Iterator[Place]:
    """None for rows that were worked out, such as Intan's stimulation currents."""

    def samples(stored: np.dtype, offset: int, length: int, columns: int) -> Samples:
        """Each column's `length` samples lie side by side."""
        width = stored.itemsize
        return Samples(
            nwb=nwb, dataset=dataset, row=0, rows=length, column=0, columns=columns,
            dtype=stored.str, offset=offset, row_step=width, column_step=length * width,
        )  # fmt: skip

    if isinstance(rows, FileRows) and len(rows.shape) == 2:
        row_bytes = math.prod(rows.shape[1:]) * rows.stored.itemsize
        yield Place(
            rows.path, rows.offset, rows.shape[0], row_bytes, samples(rows.stored, 0, 1, rows.shape[1])
        )
    elif isinstance(rows, BlockRows):
        column = 0
        for field in rows.fields:
            own = samples(field.stored, field.offset, field.samples, field.columns)
            yield Place(rows.path, rows.offset, rows.blocks, rows.block_bytes, own).moved(column=column)
            column += field.columns
    elif isinstance(rows, records.ChannelRows):
        own = samples(records.RECORD["samples"].base, records.LEAD_BYTES, records.SAMPLES, 1)
        for column, stretch in enumerate(rows.stretches):
            row = 0
            for start, length in stretch.extents:
                place = Place(stretch.path, start, length // records.SAMPLES, records.RECORD_BYTES, own)
                yield place.moved(row=row, column=column)
                row += length
    elif isinstance(rows, AbreastRows):
        for column, path in enumerate(rows.paths):
            own = samples(rows.stored, 0, 1, 1)
            yield Place(path, 0, rows.shape[0], rows.stored.itemsize, own).moved(column=column)
    elif isinstance(rows, JoinedRows):
        for part, row in zip(rows.parts, rows.edges, strict=False):
            yield from (place.moved(row=row) for place in _places(part, nwb, dataset))
    elif isinstance(rows, ColumnRows):
        yield from _picked(list(_places(rows.whole, nwb, dataset)), rows.columns)


def _picked(places: list[Place], columns: tuple[int, ...]) -> Iterator[Place]:
    for shift, pairs in groupby(enumerate(columns), lambda pair: pair[1] - pair[0]):
        run = [column for _, column in pairs]
        for place in places:
            had = place.samples
            low, high = max(had.column, run[0]), min(had.column + had.columns, run[-1] + 1)
            if low < high:
                yield place.moved(
                    offset=(low - had.column) * had.column_step,
                    column=low - shift - had.column,
                    columns=high - low - had.columns,
                )
