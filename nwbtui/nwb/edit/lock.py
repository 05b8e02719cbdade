"""The lock that HDF5 itself takes on a file, so that an edit never meets a reader."""

import contextlib
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from nwbtui.core.atomic_files import is_held
from nwbtui.core.errors import in_use, unwritable

LOCK_SECONDS = 5
# On Windows HDF5 locks every byte, and a lock also bars reads, so ours is on one byte far past a file's end.
# No seek may go beyond the largest file that the disk allows, which is often 16 TB.
_FAR_BYTE = 2**43


@contextlib.contextmanager
def exclusive(path: Path, mode: str = "r+b") -> Iterator[BinaryIO]:
    try:
        file: Any = path.open(mode, buffering=0)
    except OSError as error:
        raise in_use(path) if is_held(path) else unwritable(path, error) from None
    with file:
        deadline = time.monotonic() + LOCK_SECONDS
        while not _take(file):
            if time.monotonic() > deadline:
                raise in_use(path)
            time.sleep(0.1)
        yield file


def _take(file: BinaryIO) -> bool:
    """False while another has it. Some network file systems have no locks; HDF5 carries on there too."""
    if sys.platform == "win32":
        import msvcrt

        try:
            file.seek(_FAR_BYTE)
            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        except OSError as error:
            return not isinstance(error, PermissionError)
        finally:
            file.seek(0)
    else:
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            return not isinstance(error, BlockingIOError)
    return True
