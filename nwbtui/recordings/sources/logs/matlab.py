"""Checks the frame of a MATLAB 5 file. SciPy trusts its types and sizes, and crashes where they are wrong."""

import math
import struct
import zlib
from collections.abc import Iterator

from nwbtui.core.text import size_text

MOST_UNPACKED_BYTES = 1_000_000_000
_HEADER_BYTES = 128
_ARRAY, _COMPRESSED = 14, 15
_VALUE_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
_CELL, _STRUCT, _OBJECT, _TEXT, _SPARSE, _FUNCTION, _OPAQUE = 1, 2, 3, 4, 5, 16, 17
# How many parts of an array of each class hold values. Any further parts are arrays.
_VALUE_PARTS = {_CELL: 3, _STRUCT: 5, _OBJECT: 6, _TEXT: 4, _SPARSE: 6, _FUNCTION: 3, _OPAQUE: 4}
_VALUE_PARTS |= dict.fromkeys(range(6, 16), 4)
_COMPLEX = 0x800
# A struct with no fields and a blank text have a size and no bytes.
_MOST_EMPTY = 100_000
_DEEPEST = 100
_TWO_DIMENSIONS = 8


def fault_in(raw: bytes) -> str | None:
    order = {b"IM": "<", b"MI": ">"}.get(raw[_HEADER_BYTES - 2 : _HEADER_BYTES])
    room = MOST_UNPACKED_BYTES
    try:
        if not order or 0 in raw[:4]:
            raise ValueError
        for kind, content in _parts(memoryview(raw)[_HEADER_BYTES:], order, step=1):
            if kind == _COMPRESSED:
                unpacked = zlib.decompressobj().decompress(content, room)
                if not (room := room - len(unpacked)):
                    return f"it unpacks to more than {size_text(MOST_UNPACKED_BYTES)}"
                ((kind, content),) = _parts(memoryview(unpacked), order)
            _check_array(kind, content, order, 0)
    except (ValueError, LookupError, ZeroDivisionError, struct.error, zlib.error):
        return "it is cut short, damaged, or not a MATLAB file"
    return None


def _parts(content: memoryview, order: str, step: int = 8) -> Iterator[tuple[int, memoryview]]:
    at = 0
    while at < len(content):
        kind, size = struct.unpack_from(f"{order}II", content, at)
        if kind >> 16:  # Up to four bytes share their tag's room.
            kind, size, start, at = kind & 0xFFFF, kind >> 16, at + 4, at + 8
        else:
            start, at = at + 8, at + 8 + size + -size % step
        if start + size > min(at, len(content)):
            raise ValueError
        yield kind, content[start : start + size]


def _check_array(kind: int, content: memoryview, order: str, depth: int) -> None:
    if kind != _ARRAY or depth > _DEEPEST:
        raise ValueError
    if not (parts := list(_parts(content, order))):
        return
    flags, _ = struct.unpack(f"{order}II", parts[0][1])
    sort = flags & 0xFF
    values = _VALUE_PARTS[sort] + bool(flags & _COMPLEX and _SPARSE <= sort < _FUNCTION)
    if sort != _OPAQUE and len(parts[1][1]) < _TWO_DIMENSIONS:
        raise ValueError
    wanted = int(sort in (_FUNCTION, _OPAQUE))
    if sort <= _TEXT:
        size = math.prod(each for (each,) in struct.iter_unpack(f"{order}I", parts[1][1][:128]))
        if size > max(len(content), _MOST_EMPTY):
            raise ValueError
        if sort == _CELL:
            wanted = size
        elif sort != _TEXT:
            (name_bytes,) = struct.unpack(f"{order}I", parts[values - 2][1])
            wanted = size * (len(parts[values - 1][1]) // name_bytes)
    if len(parts) != values + wanted or any(each not in _VALUE_TYPES for each, _ in parts[:values]):
        raise ValueError
    for part in parts[values:]:
        _check_array(*part, order, depth + 1)
