"""The checksums that an NWB file carries with it. They cover the data and all that gives it meaning."""

from collections.abc import Collection
from typing import Any, Literal

import h5py
import numpy as np
import xxhash

from nwbtui.core.alignment import Alignment
from nwbtui.core.public_json import ReceiptEntry, Shape

NAME = "nwbtui_checksums"
PATH = f"scratch/{NAME}"
PIECE_BYTES = 2**18


class ArraySums(Shape):
    """One checksum for each `block_rows` rows, so that a difference can be placed."""

    shape: list[int]
    dtype: str
    block_rows: int
    blocks: list[str]


class SourceFile(Shape):
    """`place` is the way to it from the session's folder, and `checksum` is of all its bytes."""

    path: str
    place: str
    stamp: str
    checksum: str


class HeldSource(Shape):
    """A source that was added to the finished file. `objects` are the paths of what it made or shares.

    `fingerprint` follows the bytes of its files, and `settings` is the text that says how they were read.
    """

    name: str
    format: str
    path: str
    files: list[SourceFile] = []
    fingerprint: str = ""
    settings: str = ""
    options: dict[str, Any] = {}
    role: str = ""
    from_recipe: bool = False
    objects: list[str] = []
    alignment: Alignment | None = None
    entries: list[ReceiptEntry] = []
    warnings: list[str] = []
    losses: list[str] = []


class Manifest(Shape):
    """`source` is the fingerprint of the files it came from, and `losses` what they had already lost.

    `unverified` names whatever could not be compared with the source when the file was written.
    A preview holds only the first `preview_seconds` of each signal.

    Version 2 adds three records. `meaning` has the facts of each object, by its path (see `meaning.py`).
    `amended` has the first facts of those that nwbtui has changed since. `places` has the way from the
    recording to each path in `options`.

    A file of either version may have `sources`, whose objects are in `arrays` and `meaning` with the rest.
    One with `separate_from`, the identifier of a recording's file, holds such sources and none of the samples.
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
    sources: dict[str, HeldSource] = {}
    separate_from: str | None = None

    @property
    def added_objects(self) -> set[str]:
        return {path for source in self.sources.values() for path in source.objects}

    def without(self, objects: Collection[str]) -> "Manifest":
        """Less all that it records of these objects and of what is in them."""
        return self._filtered(objects, False)

    def only(self, objects: Collection[str]) -> "Manifest":
        return self._filtered(objects, True)

    def of_recording(self) -> "Manifest":
        """Less the sources that were added."""
        return self.without(self.added_objects)

    def _filtered(self, objects: Collection[str], keep: bool) -> "Manifest":
        inside = tuple(f"{path}/" for path in objects)
        records = {
            key: {
                path: each
                for path, each in getattr(self, key).items()
                if f"{path}/".startswith(inside) == keep
            }
            for key in ("arrays", "meaning", "amended")
        }
        return self.model_copy(update=records)


def checksum(rows: np.ndarray) -> str:
    """Of the rows' little-endian bytes in C order; text is UTF-8, with a NUL after each value."""
    if rows.dtype.kind in "OUS":
        texts = (value if isinstance(value, bytes) else str(value).encode() for value in rows.flat)
        return xxhash.xxh3_64_hexdigest(b"".join(text + b"\0" for text in texts))
    digest, rows = xxhash.xxh3_64(), np.atleast_1d(rows)
    # Some columns of a block must be copied together first, which is quickest in pieces that stay in the cache.
    step = max(1, len(rows) * PIECE_BYTES // max(1, rows.nbytes))
    for start in range(0, len(rows), step):
        little = np.ascontiguousarray(rows[start : start + step], rows.dtype.newbyteorder("<"))
        digest.update(little.reshape(-1).view(np.uint8).data)
    return digest.hexdigest()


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
