"""Folder contents, without the litter that operating systems leave."""

import hashlib
import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from nwbtui.core.errors import NwbtuiError, unreadable
from nwbtui.core.folder import VIDEO_FOLDER
from nwbtui.core.folder import is_litter as is_litter
from nwbtui.core.outputs import ZARR_ENDING

# No reader may look into these. Closing a file drops the process's locks on it, and the store may be among them.
_DATABASE_ENDINGS = (".sqlite", ".sqlite-wal", ".sqlite-shm")


def natural(name: str) -> list[tuple[int, int | str]]:
    """A sort key that puts CH2 before CH10."""
    parts = re.split(r"([0-9]{1,18})", name)
    return [(0, int(part)) if index % 2 else (1, part.casefold()) for index, part in enumerate(parts)]


@dataclass(frozen=True)
class Listing:
    """The names in one folder, in natural order. Sockets, pipes and broken links are neither kind."""

    path: Path
    files: list[str]
    folders: list[str]

    @classmethod
    def of(cls, path: Path) -> "Listing":
        files, folders = [], []
        try:
            with os.scandir(path) as entries:
                for entry in entries:
                    if is_litter(entry.name) or entry.name.endswith(_DATABASE_ENDINGS):
                        continue
                    if os.path.isdir(entry) if entry.is_symlink() else entry.is_dir():  # noqa: PTH112
                        folders.append(entry.name)
                    elif os.path.isfile(entry) if entry.is_symlink() else entry.is_file():  # noqa: PTH113
                        files.append(entry.name)
        except OSError as error:
            raise unreadable(path, error) from None
        return cls(path, sorted(files, key=natural), sorted(folders, key=natural))


def files_below(path: Path) -> Iterator[Path]:
    """Every file at or below `path`, litter too. A folder that cannot be listed stands for its contents."""
    seen = set()
    pending = [path]
    while pending:
        current = pending.pop()
        try:
            with os.scandir(current) as entries:
                real = os.path.realpath(current)
                if real in seen:
                    continue
                seen.add(real)
                for entry in entries:
                    if entry.is_symlink() or entry.is_dir():
                        pending.append(Path(entry.path))
                    else:
                        yield Path(entry.path)
        except OSError:
            yield current


def size_of(path: Path) -> int:
    """The size of a file, and 0 for one that is not there."""
    try:
        return path.stat().st_size
    except OSError:
        return 0


def _name_from(root: Path, path: Path) -> str:
    """The same on every system, so that a file written on one is recognised on another."""
    try:
        name = os.path.relpath(path, root)
    except ValueError:  # On Windows, no relative path leads to another drive.
        name = str(path)
    return unicodedata.normalize("NFC", name.replace(os.sep, "/"))


def fingerprint(files: Iterable[Path], root: Path) -> str:
    """Changes when any file's name, size or time does, and not when the whole recording is moved."""
    digest = hashlib.sha256()
    for name, path in sorted((_name_from(root, path), path) for path in files):
        try:
            status = path.stat()
        except OSError:
            continue
        digest.update(os.fsencode(f"{name}\0{status.st_size}\0{status.st_mtime_ns}\0"))
    return digest.hexdigest()


def walk(
    top: Path,
    on_unreadable: Callable[[NwbtuiError], None] = lambda error: None,
    stop: Callable[[], bool] = lambda: False,
) -> Iterator[Listing]:
    """Each folder at or below `top` once, parents first and in natural order, but none that is hidden or Zarr.

    As with `os.walk`, a name that the caller takes out of a listing's `folders` is not entered.
    """
    pending, seen = [top], set()
    while pending and not stop():
        if (folder := pending.pop().resolve()) in seen:
            continue
        seen.add(folder)
        try:
            listing = Listing.of(folder)
        except NwbtuiError as error:
            on_unreadable(error)
            continue
        yield listing
        pending += (folder / name for name in reversed(listing.folders) if is_searched(name))


def is_searched(name: str) -> bool:
    return not (name.startswith(".") or name.endswith(ZARR_ENDING) or name == VIDEO_FOLDER)


def nwb_files_in(listing: Listing) -> list[Path]:
    return [listing.path / name for name in listing.files if is_nwb_name(name)]


def is_nwb_name(name: str) -> bool:
    return name.lower().endswith(".nwb") and not name.startswith(".")
