"""Locks that lie in an output folder, which a whole group may share."""

from pathlib import Path

from filelock import BaseFileLock, FileLock


def folder_lock(path: Path, timeout: float = -1) -> BaseFileLock:
    """Any account may take it, so the one that a killed worker leaves behind holds nobody up. It is empty."""
    return FileLock(path, timeout=timeout, mode=0o666)
