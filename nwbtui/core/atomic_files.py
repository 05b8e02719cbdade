"""Changes to files that a crash or a power cut cannot leave half made."""

import contextlib
import errno
import os
import shutil
import sys
import time
from pathlib import Path

from nwbtui.core.errors import HeldError, unwritable

# A virus scanner or an indexer opens a new file for a moment, and Windows moves no file that is open.
MOVE_PAUSES = (0.02,) * 25 + (0.1,) * 45 if sys.platform == "win32" else ()
_DELETE, _SHARE_ALL, _SHARING_VIOLATION = 0x10000, 7, 32


def beside(path: Path, ending: str) -> Path:
    """A hidden working name, which never ends in .nwb."""
    return path.with_name(f".{path.name}.{ending}")


def remove(path: Path) -> None:
    """A file, a link or a whole folder, if it is there."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, ignore_errors=True)
    else:
        with contextlib.suppress(OSError):
            path.unlink()


def move(source: Path, target: Path) -> None:
    """Rename, in place of any file at `target`."""
    for pause in MOVE_PAUSES:
        with contextlib.suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(pause)
    if is_held(target):
        raise HeldError(errno.EACCES, "another program has it open", str(target))
    source.replace(target)


def is_held(path: Path) -> bool:
    """Whether the system would refuse to replace it now, because it is open. Only Windows does."""
    if sys.platform == "win32":
        import _winapi

        try:
            _winapi.CloseHandle(
                _winapi.CreateFile(str(path), _DELETE, _SHARE_ALL, 0, _winapi.OPEN_EXISTING, 0, 0)
            )
        except OSError as error:
            return error.winerror == _SHARING_VIOLATION
    return False


def sync(descriptor: int) -> None:
    os.fsync(descriptor)
    if sys.platform == "darwin":
        import fcntl

        # There, fsync leaves the data in the drive's own cache. Shares refuse this call.
        with contextlib.suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)


def sync_file(path: Path) -> None:
    """Also lets go of the file's cached pages. Reusing those is quicker than finding new ones, leaves the rig
    its cache, and makes a later check read the disk."""
    with path.open("r+b") as file:
        sync(file.fileno())
        if sys.platform == "linux":
            with contextlib.suppress(OSError):
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def sync_folder(folder: Path) -> None:
    # Windows and some network shares cannot open or sync a folder.
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def read_whole(path: Path) -> bytes:
    """Windows refuses to open a file at the moment when another process replaces it."""
    for pause in MOVE_PAUSES[:25]:
        with contextlib.suppress(PermissionError):
            return path.read_bytes()
        time.sleep(pause)
    return path.read_bytes()


def write_whole(path: Path, content: bytes) -> None:
    partial = beside(path, "partial")
    try:
        # One that a killed process has left may be another account's.
        with contextlib.suppress(OSError):
            partial.unlink()
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            sync(file.fileno())
        move(partial, path)
    except OSError as error:
        with contextlib.suppress(OSError):
            partial.unlink()
        raise unwritable(path, error) from None
    sync_folder(path.parent)
