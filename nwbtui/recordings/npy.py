"""NumPy files as acquisition software leaves them: the payload is trusted over the header's count."""

import math
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nwbtui.core.errors import malformed, unreadable
from nwbtui.core.literals import read_literal
from nwbtui.recordings.rows import FileRows

MOST_HEADER_BYTES = 10_000
MOST_ROW_BYTES = 1 << 24


@dataclass(frozen=True)
class Npy(FileRows):
    """`shape` counts the whole rows on disk, `declared` those in the header. `cut`: it ends in mid-row."""

    declared: int = 0
    cut: bool = False

    @property
    def length(self) -> int:
        return self.shape[0]

    @property
    def once_held(self) -> int:
        """The fewest rows that were provably written."""
        return max(self.declared, self.length + self.cut)

    @property
    def stale(self) -> bool:
        return self.length > self.declared


def open_npy(path: Path) -> Npy:
    """Reads the header alone. Arrays of Python objects are refused, since loading one runs code."""
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            lead = file.read(8)
            if len(lead) < 8 or lead[:6] != b"\x93NUMPY":
                raise malformed(path, "it is not a NumPy file")
            header_bytes = int.from_bytes(file.read(2 if lead[6] == 1 else 4), "little")
            if header_bytes > MOST_HEADER_BYTES:
                raise malformed(path, f"its header is longer than {MOST_HEADER_BYTES:,} bytes")
            text = file.read(header_bytes)
            offset = file.tell()
    except OSError as error:
        raise unreadable(path, error) from None
    try:
        header = read_literal(text.decode("utf-8", "replace").strip())
        stored = np.lib.format.descr_to_dtype(header["descr"])
        declared, *row = shape = header["shape"]
        sound = len(text) == header_bytes and all(type(side) is int and side >= 0 for side in shape)
        by_column = header["fortran_order"] and sum(side > 1 for side in shape) > 1
    except (ValueError, SyntaxError, TypeError, LookupError, RecursionError, MemoryError):
        sound = False
    if not sound:
        raise malformed(path, "its header is damaged")
    if stored.hasobject:
        raise malformed(path, "it holds Python objects, which are not safe to load")
    row_bytes = stored.itemsize * math.prod(row)
    if by_column or stored.subdtype or len(row) > 8 or not 0 < row_bytes <= MOST_ROW_BYTES:
        raise malformed(path, "its rows are not laid out as a recording's are")
    length, spare = divmod(size - offset, row_bytes)
    return Npy(path, stored, (length, *row), offset, declared, bool(spare))
