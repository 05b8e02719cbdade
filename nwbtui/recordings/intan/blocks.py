"""The blocks of a traditional file, in which each channel's samples lie side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from nwbtui.core.errors import unreadable
from nwbtui.recordings.intan.header import Header
from nwbtui.recordings.rows import read_into, source_changed

_ORDER = (
    "amplifier",
    "dc",
    "stim",
    "aux",
    "supply",
    "temperature",
    "adc",
    "dac",
    "digital_in",
    "digital_out",
)
_PIECE_BYTES = 1 << 20  # small enough to be turned round in the processor's cache
_WORTH_A_SEEK = 24_000


@dataclass(frozen=True)
class Field:
    """One kind's place in a block: `columns` runs of `samples` values, from byte `offset`."""

    offset: int
    columns: int
    samples: int
    stored: np.dtype[Any]

    @property
    def end(self) -> int:
        return self.offset + self.columns * self.samples * self.stored.itemsize


def fields_of(header: Header) -> dict[str, Field]:
    """In the order of the block, so the last one's end is the block's size."""
    fields = {"counter": (last := Field(0, 1, header.block, np.dtype("<i4")))}
    for kind in _ORDER:
        if channels := header.channels.get(kind):
            samples = {"aux": header.block // 4, "supply": 1, "temperature": 1}.get(kind, header.block)
            columns = 1 if kind.startswith("digital") else len(channels)
            stored = np.dtype("<i2" if kind == "temperature" else "<u2")
            fields[kind] = last = Field(last.end, columns, samples, stored)
    return fields


@dataclass(frozen=True)
class BlockRows:
    """Fields of one rate and type, side by side, from the `blocks` that begin at byte `offset`."""

    path: Path
    offset: int
    blocks: int
    block_bytes: int
    fields: Sequence[Field]

    @cached_property
    def shape(self) -> tuple[int, ...]:
        return self.blocks * self.fields[0].samples, sum(field.columns for field in self.fields)

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.fields[0].stored.newbyteorder("=")

    def read(self, start: int, stop: int) -> np.ndarray:
        samples, skip = self.fields[0].samples, self.fields[0].offset
        first, last = start // samples, -(-stop // samples)
        rows = np.empty((last - first, samples, self.shape[1]), self.dtype)
        wanted = self.fields[-1].end - skip
        seeking = self.block_bytes - wanted >= _WORTH_A_SEEK
        width, skip = (wanted, skip) if seeking else (self.block_bytes, 0)
        buffer = np.empty((max(1, min(_PIECE_BYTES // width, len(rows))), width), np.uint8)
        for low in range(0, len(rows), len(buffer)):
            piece, position = buffer[: len(rows) - low], self.offset + (first + low) * self.block_bytes
            if seeking:
                self._read_apart(position + skip, piece)
            else:
                read_into(self.path, position, piece)
            column = 0
            for field in self.fields:
                values = piece[:, field.offset - skip : field.end - skip].view(field.stored)
                turned = values.reshape(len(piece), field.columns, samples).transpose(0, 2, 1)
                rows[low : low + len(piece), :, column : column + field.columns] = turned
                column += field.columns
        return rows.reshape(-1, self.shape[1])[start - first * samples : stop - first * samples]

    def _read_apart(self, position: int, piece: np.ndarray) -> None:
        """A small field of large blocks costs less to seek to than to read up to."""
        try:
            with self.path.open("rb", buffering=0) as file:
                for index, row in enumerate(piece):
                    file.seek(position + index * self.block_bytes)
                    if file.readinto(row.data) != len(row):
                        raise source_changed(self.path)
        except OSError as error:
            raise unreadable(self.path, error) from None
