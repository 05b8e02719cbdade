"""Following an index's steps. The proof and `restore` both take their bytes from here."""

import zipfile
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest
from pathlib import Path

import numpy as np

from nwbtui.core.errors import NwbtuiError
from nwbtui.nwb.write.chunks import BLOCK_BYTES, CHUNK_CHANNELS, in_threads
from nwbtui.packs.datasets import Datasets
from nwbtui.packs.index import ZIP_FAULTS, Blocks, File, Sums, damaged_zip

PIECE_BYTES = 2**22
# A file of one channel takes several chunks at a time, as each piece has a cost of its own.
LEAST_PIECE_BYTES = 2**18
MOST_CHUNKS_DOWN = 8
# More would only wait for the disk, and each has two pieces in memory.
MOST_THREADS = 3


@dataclass(frozen=True)
class Piece:
    """The next bytes of a file. Its last piece has none, and has the `error` if it cannot be made."""

    file: File
    data: np.ndarray | None = None
    error: NwbtuiError | None = None


Job = Callable[[], Piece]


def pieces_of(files: Sequence[File], archive: zipfile.ZipFile, datasets: Datasets) -> Generator[Piece]:
    """Files that share chunks come by turns, so that each chunk is decoded once."""
    ended: set[str] = set()

    def jobs() -> Iterator[Job]:
        for group in _sharing_chunks(files):
            for turn in zip_longest(*(_jobs(file, archive, datasets, ended) for file in group)):
                yield from filter(None, turn)

    for piece in in_threads(lambda job: job(), jobs(), MOST_THREADS):
        if piece.file.path not in ended:
            if piece.data is None:
                ended.add(piece.file.path)
            yield piece


def _sharing_chunks(files: Sequence[File]) -> Iterator[list[File]]:
    groups: dict[object, list[File]] = {}
    for file in files:
        first = next(iter(file.samples), None)
        key = first and (first.nwb, first.dataset, first.row, first.column // CHUNK_CHANNELS)
        groups.setdefault(key or file.path, []).append(file)
    for group in groups.values():
        yield from (group[low : low + CHUNK_CHANNELS] for low in range(0, len(group), CHUNK_CHANNELS))


def _jobs(file: File, archive: zipfile.ZipFile, datasets: Datasets, ended: set[str]) -> Iterator[Job]:
    try:
        with archive.open(file.member) as member:

            def take(size: int) -> np.ndarray:
                if len(data := member.read(size)) < size or file.path in ended:
                    raise EOFError
                return np.frombuffer(data, np.uint8)

            for step in file.steps:
                if isinstance(step, Blocks):
                    most = _blocks_at_once(step, datasets)
                    for first in range(0, step.count, most):
                        count = min(most, step.count - first)
                        rest = take(count * step.gap_bytes).reshape(count, step.gap_bytes)
                        yield partial(_blocks, file, step, first, rest, datasets)
                    continue
                before = 0
                for done in range(0, step.size, PIECE_BYTES):
                    data = take(min(PIECE_BYTES, step.size - done))
                    if isinstance(step, Sums):
                        numbers = np.cumsum(data.view(f"<u{step.width}"), dtype=f"<u{step.width}")
                        numbers += before
                        data, before = numbers.view(np.uint8), numbers[-1]
                    yield partial(Piece, file, data)
        yield partial(Piece, file)
    except NwbtuiError as error:
        yield partial(Piece, file, None, error)
    except ZIP_FAULTS:
        fault = damaged_zip(Path(archive.filename or ""), f"{file.member} cannot be read in full")
        yield partial(Piece, file, None, fault)


def _blocks_at_once(step: Blocks, datasets: Datasets) -> int:
    widest = max(step.samples, key=lambda each: each.rows * each.columns)
    in_a_chunk = max(1, datasets.chunk_rows(widest) // widest.rows)
    chunks = min(MOST_CHUNKS_DOWN, max(1, LEAST_PIECE_BYTES // (in_a_chunk * step.block_bytes)))
    return min(in_a_chunk * chunks, BLOCK_BYTES // step.block_bytes)


def _blocks(file: File, step: Blocks, first: int, rest: np.ndarray, datasets: Datasets) -> Piece:
    blocks, taken = np.empty((len(rest), step.block_bytes), np.uint8), 0
    for offset, length in step.gaps:
        blocks[:, offset : offset + length] = rest[:, taken : taken + length]
        taken += length
    try:
        for samples in step.samples:
            datasets.fill(blocks, samples, first)
    except NwbtuiError as error:
        return Piece(file, None, error)
    return Piece(file, blocks.reshape(-1))
