"""The files that an added source was read from, and whether a copy of the session still has them."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import xxhash

from nwbtui.core.errors import unreadable
from nwbtui.core.outputs import stamp_of
from nwbtui.nwb.check.checksums import HeldSource, SourceFile

# A recording may lie this far below its session's folder: Record Node 101/experiment1/recording1.
MOST_FOLDERS_UP = 4


def file_checksum(path: Path) -> str:
    digest = xxhash.xxh3_64()
    try:
        with path.open("rb") as file:
            while block := file.read(2**22):
                digest.update(block)
    except OSError as error:
        raise unreadable(path, error) from None
    return digest.hexdigest()


def source_files(paths: Sequence[Path], folder: Path, known: Sequence[SourceFile] = ()) -> list[SourceFile]:
    """A file that is `known`, and has kept its size and time, is not read again."""
    checksums = {(each.path, each.stamp): each.checksum for each in known}
    files = []
    for path in sorted(set(paths)):
        stamp = stamp_of(path)
        checksum = checksums.get((str(path), stamp)) or file_checksum(path)
        files.append(SourceFile(path=str(path), place=_place(path, folder), stamp=stamp, checksum=checksum))
    return files


def fingerprint_of(files: Sequence[SourceFile]) -> str:
    """The same for a copy, wherever it lies and whenever it was made."""
    return xxhash.xxh3_64_hexdigest(" ".join(sorted(each.checksum for each in files)).encode())


def copy_problems(held: HeldSource, copy: Path) -> Iterator[str]:
    """`copy` is the session's folder or its recording. No file is looked for where it once was."""
    copy = copy.resolve()
    folders = [copy, *copy.parents[:MOST_FOLDERS_UP]]
    for file in held.files:
        places = [Path(os.path.normpath(folder / file.place)) for folder in folders]
        # The way may start from the recording, where `copy` is the folder round it.
        places.append(copy / re.sub(r"^(\.\./)+", "", file.place))
        found = next(filter(os.path.isfile, places), None)
        if found is None:
            wanted = places[0 if copy.is_dir() else 1]
            yield f"The file also holds {file.path}, which this source lacks. Put a copy at {wanted}."
        elif file_checksum(found) != file.checksum:
            yield f"{found} is not what was added to the file as {held.name}: the source has changed."


def _place(path: Path, folder: Path) -> str:
    try:
        return Path(os.path.relpath(path, folder)).as_posix()
    except ValueError:  # On Windows, no relative path leads to another drive.
        return path.name
