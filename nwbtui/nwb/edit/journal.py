"""Edits to a large HDF5 file that cost only what they change, and that a crash cannot leave half made.

HDF5 edits a view of the file that keeps its writes in memory. The changed pages go to a journal beside the
file, and only then into the file. A journal that is found later is played again. It also carries the file's
new history, so the two never disagree.

An edit that adds much writes it straight past the file's end, where no reader looks. Until the journal is
made, a note in its place says how long the file was, so that a crash is undone by cutting it back.
"""

import contextlib
import io
import os
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

import h5py
import numpy as np

from nwbtui.core.atomic_files import beside, sync, sync_folder, write_whole
from nwbtui.core.errors import NwbtuiError, unwritable
from nwbtui.core.outputs import stamp_of
from nwbtui.core.review import file_changed, record_path
from nwbtui.nwb.edit.lock import exclusive

PAGE = 4096
MAGIC = b"nwbtui journal 1"
GROWTH_MAGIC = b"nwbtui growing 1"
_ENTRY = np.dtype([("page", "<u8"), ("old", "u1", PAGE), ("new", "u1", PAGE)])
_SIZES = np.dtype([("old", "<u8"), ("new", "<u8"), ("record", "<u8")])
_BEFORE = np.dtype([("size", "<u8"), ("modified", "<i8"), ("first_page", "u1", PAGE)])


class _Overlay(io.RawIOBase):
    def __init__(self, file: BinaryIO, grows: bool = False) -> None:
        self._file = file
        self._position = 0
        self.old_size = self.size = file.seek(0, os.SEEK_END)
        self.pages: dict[int, bytearray] = {}
        self._direct_from = -(-self.size // PAGE) * PAGE if grows else sys.maxsize
        self.fault: OSError | None = None

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self.size)[whence]
        return self._position

    def tell(self) -> int:
        return self._position

    def truncate(self, size: int | None = None) -> int:
        # Never shorter: spare bytes at the end are harmless, and growth alone is simple to undo.
        self.size = max(self.size, size or 0)
        return self.size

    def readinto(self, buffer: Any) -> int:
        view = memoryview(buffer).cast("B")
        for number, inside, outside in self._spans(len(view)):
            view[outside] = (self.pages.get(number) or _read_page(self._file, number))[inside]
        return len(view)

    def write(self, buffer: Any) -> int:
        view = memoryview(buffer).cast("B")
        held = len(view) if self.fault else min(len(view), max(0, self._direct_from - self._position))
        self._hold(view[:held])
        if rest := view[held:]:
            try:
                _write_at(self._file, self._position, rest)
                self._position += len(rest)
            except OSError as error:
                # HDF5 crashes after a failed write, so it carries on in memory and is told nothing.
                self.fault = error
                self._hold(rest)
        self.size = max(self.size, self._position)
        return len(view)

    def _hold(self, view: memoryview) -> None:
        for number, inside, outside in self._spans(len(view)):
            if number not in self.pages:
                self.pages[number] = _read_page(self._file, number)
            self.pages[number][inside] = view[outside]

    def _spans(self, length: int) -> Iterator[tuple[int, slice, slice]]:
        done = 0
        while done < length:
            number, within = divmod(self._position, PAGE)
            taken = min(PAGE - within, length - done)
            yield number, slice(within, within + taken), slice(done, done + taken)
            done += taken
            self._position += taken


@contextlib.contextmanager
def editing(
    path: Path, stamp: str | None = None, record: Callable[[], bytes] = bytes, grows: bool = False
) -> Iterator[h5py.File]:
    """The file, open for changes. They all reach the disk when the block ends, or none if it raises.

    `stamp` is what the file must still have. `record` then gives the new content of its review record.
    `grows` is for adding more than memory should hold to a file that nwbtui wrote.
    """
    path = path.resolve()
    with exclusive(path) as file:
        _replay(path, file)
        if stamp is not None and stamp != stamp_of(path):
            raise file_changed(path)
        overlay = _Overlay(file, grows)
        if grows:
            before = np.array((overlay.size, path.stat().st_mtime_ns, _read_page(file, 0)), _BEFORE)
            write_whole(beside(path, "journal"), GROWTH_MAGIC + before.tobytes())
        try:
            with h5py.File(overlay, "r+") as hdf5:
                yield hdf5
            if grows:
                _keep_growth(path, file, overlay)
            entries = np.zeros(len(overlay.pages), _ENTRY)
            for index, (number, new) in enumerate(sorted(overlay.pages.items())):
                entries[index] = (number, _read_page(file, number), new)
            kept = record()
            sizes = np.array((overlay.old_size, overlay.size, len(kept)), _SIZES)
            write_whole(beside(path, "journal"), MAGIC + sizes.tobytes() + kept + entries.tobytes())
        finally:
            _replay(path, file)


def _keep_growth(path: Path, file: BinaryIO, overlay: _Overlay) -> None:
    if overlay.fault:
        raise unwritable(path, overlay.fault)
    try:
        file.truncate(overlay.size)
        sync(file.fileno())
    except OSError as error:
        raise unwritable(path, error) from None
    # The journal lacks the new end, so it must not fit a copy of the old file that is put in this one's place.
    overlay.old_size = overlay.size


def _undo_growth(path: Path, file: BinaryIO, before: np.void) -> None:
    """HDF5 keeps a file's length in its first page, so that page tells if another program has used the space."""
    if _read_page(file, 0) == before["first_page"].tobytes() and file.seek(0, os.SEEK_END) > before["size"]:
        file.truncate(int(before["size"]))
        sync(file.fileno())
        with contextlib.suppress(OSError):  # Only its owner may set a file's time.
            os.utime(path, ns=(time.time_ns(), int(before["modified"])))


@contextlib.contextmanager
def drafting(path: Path, grows: bool = False) -> Iterator[h5py.File]:
    """A partial file, new or not, open for changes that HDF5 makes in memory. It needs no journal.

    HDF5 cannot close a dataset whose write has failed, and then crashes, so it must not meet a full disk.
    """
    path.touch()
    with path.open("r+b", buffering=0) as file:
        overlay = _Overlay(file, grows)
        with h5py.File(overlay, "r+" if overlay.size else "w") as hdf5:
            yield hdf5
        if overlay.fault:
            raise overlay.fault
        for number, page in sorted(overlay.pages.items()):
            _write_at(file, number * PAGE, memoryview(page))
        file.truncate(overlay.size)


def recover(path: Path) -> None:
    """Finish an edit that a crash cut short, if there was one."""
    path = path.resolve()
    if beside(path, "journal").exists():
        with exclusive(path) as file:
            _replay(path, file)


def _replay(path: Path, file: BinaryIO) -> None:
    journal = beside(path, "journal")
    if not journal.exists():
        return
    content = journal.read_bytes()
    if content.startswith(GROWTH_MAGIC) and len(content) == len(GROWTH_MAGIC) + _BEFORE.itemsize:
        _undo_growth(path, file, np.frombuffer(content, _BEFORE, 1, len(GROWTH_MAGIC))[0])
        journal.unlink()
        return
    head = len(MAGIC) + _SIZES.itemsize
    old_size, new_size, kept = np.frombuffer(content[:head].ljust(head), _SIZES, 1, len(MAGIC))[0].tolist()
    rest = len(content) - head - kept
    if not content.startswith(MAGIC) or rest < 0 or rest % _ENTRY.itemsize:
        remedies = ["Upgrade nwbtui.", "Or remove it, and check the NWB file with `nwbtui verify`."]
        raise NwbtuiError("bad_journal", f"Cannot finish the edit that {journal} records.", remedies)
    entries = np.frombuffer(content[head + kept :], _ENTRY)
    if _belongs(file, entries, old_size, new_size):
        _apply(path, file, entries, old_size, new_size)
        if kept:
            write_whole(record_path(path), content[head : head + kept])
    journal.unlink()
    sync_folder(path.parent)


def _belongs(file: BinaryIO, entries: np.ndarray, old_size: int, new_size: int) -> bool:
    """Each byte is from before or after the edit, unless the file has since been replaced or changed."""
    for entry in entries:
        now = np.frombuffer(_read_page(file, int(entry["page"])), np.uint8)
        if not ((now == entry["old"]) | (now == entry["new"])).all():
            return False
    return old_size <= file.seek(0, os.SEEK_END) <= new_size


def _apply(path: Path, file: BinaryIO, entries: np.ndarray, old_size: int, new_size: int) -> None:
    try:
        # Last page first: the file grows before any of it is changed, so a full disk finds it intact.
        _write_pages(file, entries[::-1], "new", new_size)
    except OSError as error:
        with contextlib.suppress(OSError):
            _write_pages(file, entries, "old", old_size)
            beside(path, "journal").unlink()
        raise unwritable(path, error) from None


def _write_pages(file: BinaryIO, entries: np.ndarray, which: str, size: int) -> None:
    for entry in entries:
        start = int(entry["page"]) * PAGE
        _write_at(file, start, entry[which][: max(0, size - start)].data)
    file.truncate(size)
    sync(file.fileno())


def _write_at(file: BinaryIO, start: int, content: memoryview) -> None:
    file.seek(start)
    while len(content):
        content = content[file.write(content) :]


def _read_page(file: BinaryIO, number: int) -> bytearray:
    file.seek(number * PAGE)
    return bytearray(file.read(PAGE).ljust(PAGE, b"\0"))
