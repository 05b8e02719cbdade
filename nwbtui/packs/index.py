"""The index of a pack: what the folder held, and the steps that make each file. See docs/pack-format.md."""

import json
import lzma
import os
import sys
import zipfile
import zlib
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from nwbtui.core.errors import FAILED, NwbtuiError, cause_of, unreadable
from nwbtui.core.public_json import Shape

NAME = "index.json"
VERSION = 1
MOST_BYTES = 200_000_000
MOST_BLOCK_BYTES = 2**24
# What zipfile raises for bytes that are not as it wrote them.
ZIP_FAULTS = (
    zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, KeyError, ValueError, OSError, RuntimeError,
)  # fmt: skip


class Samples(Shape):
    """`rows` rows of `columns` neighbouring columns in each block, from `row` and `column` of a dataset on.

    The value of row r and column c lies `offset + r * row_step + c * column_step` bytes into its block.
    """

    nwb: NonNegativeInt
    dataset: str
    row: NonNegativeInt
    rows: PositiveInt
    column: NonNegativeInt
    columns: PositiveInt
    dtype: Annotated[str, Field(pattern=r"^[<>]([iuf][248])$|^\|[iu]1$")]
    offset: NonNegativeInt
    row_step: Annotated[int, Field(ge=0, lt=2**31)]
    column_step: Annotated[int, Field(ge=0, lt=2**31)]

    @property
    def end(self) -> int:
        last = self.offset + (self.rows - 1) * self.row_step + (self.columns - 1) * self.column_step
        return last + np.dtype(self.dtype).itemsize


class Bytes(Shape):
    step: Literal["bytes"] = "bytes"
    size: NonNegativeInt


class Sums(Shape):
    """Little-endian whole numbers of `width` bytes. The zip has each one's difference from the one before."""

    step: Literal["sums"] = "sums"
    count: NonNegativeInt
    width: Literal[4, 8]

    @property
    def size(self) -> int:
        return self.count * self.width


class Blocks(Shape):
    """Blocks of one layout. `gaps` are the offset and length of each part of a block that the zip has."""

    step: Literal["blocks"] = "blocks"
    count: NonNegativeInt
    block_bytes: Annotated[int, Field(gt=0, le=MOST_BLOCK_BYTES)]
    samples: Annotated[list[Samples], Field(min_length=1)]
    gaps: list[tuple[NonNegativeInt, PositiveInt]]

    @property
    def size(self) -> int:
        return self.count * self.block_bytes

    @property
    def gap_bytes(self) -> int:
        return sum(length for _, length in self.gaps)

    @model_validator(mode="after")
    def _fits(self) -> Self:
        ends = [self.gap_bytes, *(each.end for each in self.samples), *map(sum, self.gaps)]
        sizes = [each.rows * each.columns * np.dtype(each.dtype).itemsize for each in self.samples]
        if max(ends + sizes) > self.block_bytes:
            raise ValueError("a block is too small for its parts")
        return self


Step = Bytes | Sums | Blocks


class Entry(Shape):
    path: str
    modified_ns: Annotated[int, Field(gt=-(2**63), lt=2**63)]
    mode: Annotated[int, Field(ge=0, le=0o777)]


class Link(Entry):
    target: Annotated[str, Field(min_length=1)]


class File(Entry):
    """`member` has the bytes that its steps take from the zip. `acquired` marks the recording's own files."""

    size: NonNegativeInt
    xxh3_128: str = ""
    member: str
    acquired: bool = False
    steps: list[Annotated[Step, Field(discriminator="step")]]

    @property
    def samples(self) -> list[Samples]:
        return [each for step in self.steps if isinstance(step, Blocks) for each in step.samples]

    @property
    def member_bytes(self) -> int:
        return sum(s.count * s.gap_bytes if isinstance(s, Blocks) else s.size for s in self.steps)


class NwbFile(Shape):
    """`label` and `source` are those in the file's checksums, by which it is known under another name."""

    name: str
    label: str
    source: str


class Index(Shape):
    """The folder itself is among `folders`, with the path "."."""

    format: Literal["nwbtui pack"] = "nwbtui pack"
    format_version: Literal[1] = 1
    folder_name: str
    nwb_files: list[NwbFile]
    folders: list[Entry]
    files: list[File]
    links: list[Link]

    def fault(self) -> str | None:
        """Each entry lies in a listed folder, so no path leads through a link or out of the top."""
        entries = [*self.folders, *self.files, *self.links]
        folders = {each.path for each in self.folders}
        if len({each.path for each in entries}) < len(entries) or "." not in folders:
            return "it lists a path twice, or lacks the top folder"
        for path in (each.path for each in entries if each.path != "."):
            if not all(map(_is_name, path.split("/"))) or (path.rpartition("/")[0] or ".") not in folders:
                return f"it lists {path}, which is not a path inside the folder on this system"
        if not all(_is_name(each.name) for each in self.nwb_files):
            return "it names an NWB file that does not lie beside it"
        for file in self.files:
            known = all(each.nwb < len(self.nwb_files) for each in file.samples)
            if not known or sum(step.size for step in file.steps) != file.size:
                return f"its steps do not make {file.path}"
        return None


def _is_name(name: str) -> bool:
    try:
        os.fsencode(name)
    except UnicodeError:
        return False
    if sys.platform == "win32" and (set(name) & set("\\:") or name.endswith((".", " "))):
        return False
    return name not in ("", ".", "..") and not set(name) & set("/\0")


def damaged_zip(path: Path, cause: str) -> NwbtuiError:
    remedies = ["Copy it again from a backup.", "If the original is still there, run `nwbtui pack` again."]
    return NwbtuiError("damaged_zip", f"{path} is damaged: {cause}.", remedies, FAILED)


def open_zip(path: Path) -> tuple[zipfile.ZipFile, Index]:
    try:
        path.open("rb").close()
    except OSError as error:
        raise unreadable(path, error) from None
    try:
        archive = zipfile.ZipFile(path)
    except ZIP_FAULTS:
        raise damaged_zip(path, "it is cut short, or is not a zip") from None
    try:
        return archive, _index_in(archive, path)
    except BaseException:
        archive.close()
        raise


def _index_in(archive: zipfile.ZipFile, path: Path) -> Index:
    try:
        with archive.open(NAME) as member:
            text = member.read(MOST_BYTES + 1)
    except KeyError:
        raise damaged_zip(path, f"it has no {NAME}") from None
    except ZIP_FAULTS as error:
        raise damaged_zip(path, f"its {NAME} cannot be read ({cause_of(error)})") from None
    if len(text) > MOST_BYTES:
        raise damaged_zip(path, f"its {NAME} is over {MOST_BYTES:,} bytes")
    try:
        stored = json.loads(text)
        if stored["format_version"] > VERSION:
            message = f"{path} was made by a later release of nwbtui."
            raise NwbtuiError("newer_format", message, ["Upgrade nwbtui, and try again."])
        index = Index.model_validate(stored)
    except (ValueError, TypeError, KeyError, RecursionError):
        raise damaged_zip(path, f"its {NAME} is not the index of a pack") from None
    if fault := index.fault():
        raise damaged_zip(path, fault)
    return index
