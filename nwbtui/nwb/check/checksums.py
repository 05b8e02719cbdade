"""The checksums that an NWB file carries with it. They cover the data and all that gives it meaning."""

from typing import Literal

import h5py
import numpy as np
import xxhash

from nwbtui.core.public_json import Shape

NAME = "nwbtui_checksums"
PATH = f"scratch/{NAME}"


class ArraySums(Shape):
    """One checksum for each `block_rows` rows, so that a difference can be placed."""

    shape: list[int]
    dtype: str
    block_rows: int
    blocks: list[str]


class Manifest(Shape):
    """`source` is the fingerprint of the files it came from, and `losses` what they had already lost.

    `unverified` names whatever could not be compared with the source when the file was written.
    A preview holds only the first `preview_seconds` of each signal.

    Version 2 adds three records. `meaning` has the facts of each object, by its path (see `meaning.py`).
    `amended` has the first facts of those that nwbtui has changed since. `places` has the way from the
    recording to each path in `options`.
    """

    format_version: Literal[1, 2] = 2
    algorithm: Literal["xxh3_64"] = "xxh3_64"
    source: str
    label: str
    options: dict[str, str] = {}
    losses: list[str] = []
    unverified: list[str] = []
    preview_seconds: float | None = None
    arrays: dict[str, ArraySums] = {}
    scales: dict[str, dict[str, float]] = {}
    meaning: dict[str, dict[str, str]] = {}
    amended: dict[str, dict[str, str]] = {}
    places: dict[str, str] = {}


def checksum(rows: np.ndarray) -> str:
    """Of the rows' little-endian bytes in C order; text is UTF-8, with a NUL after each value."""
    if rows.dtype.kind in "OUS":
        texts = (value if isinstance(value, bytes) else str(value).encode() for value in rows.flat)
        return xxhash.xxh3_64_hexdigest(b"".join(text + b"\0" for text in texts))
    little = np.ascontiguousarray(rows, rows.dtype.newbyteorder("<"))
    return xxhash.xxh3_64_hexdigest(little.reshape(-1).view(np.uint8).data)


def dtype_name(dtype: np.dtype) -> str:
    if dtype.kind == "V":
        return f"V{dtype.itemsize}"
    return "text" if dtype.kind in "OUS" else dtype.name


def read_manifest(file: h5py.File) -> Manifest | None:
    try:
        # Zarr keeps a single value as an array of one.
        return Manifest.from_json(np.asarray(file[PATH][()], object).item())
    except (KeyError, OSError, ValueError, TypeError, RuntimeError):
        return None


def write_manifest(file: h5py.File, manifest: Manifest) -> None:
    file[PATH][()] = manifest.to_json()
