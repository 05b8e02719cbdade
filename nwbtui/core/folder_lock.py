"""Locks that lie in an output folder, which a whole group may share."""

import contextlib
import os
import sys
from pathlib import Path

from filelock import BaseFileLock, FileLock


def folder_lock(path: Path, timeout: float = -1) -> BaseFileLock:
    """Any account may take it, so the one that a killed worker leaves behind holds nobody up. It is empty."""
    _remove_if_abandoned(path)
    return FileLock(path, timeout=timeout, mode=0o666)


def _remove_if_abandoned(path: Path) -> None:
    """A lock is made first and given its mode next, so a kill in between leaves one that is its maker's alone."""
    if sys.platform != "win32" and not os.access(path, os.W_OK, effective_ids=True):
        import fcntl

        with contextlib.suppress(OSError), os.fdopen(os.open(path, os.O_RDONLY | os.O_NONBLOCK)) as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if os.fstat(file.fileno()).st_nlink:
                path.unlink()
