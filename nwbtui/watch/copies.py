"""The marks that copying tools leave on a file that they have not finished."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

# rsync, then its --delay-updates and --partial-dir, then Syncthing, then rclone, WinSCP, browsers and others.
_TEMPORARY = re.compile(
    r"\.(?!_).+\.[a-z0-9]{6}|\.~tmp~|\.rsync-partial|~syncthing~.*"
    r"|.+\.(partial|part|filepart|crdownload|download|tmp|!sync|_copying_)",
    re.IGNORECASE,
)
# Robocopy dates a file to the first days of 1980 until it is whole.
_ROBOCOPY_SECONDS = range(315_446_400, 315_792_000)
_TAIL_BYTES = 4096


def is_temporary(name: str) -> bool:
    return bool(_TEMPORARY.fullmatch(name))


def unfinished_copy(files: Mapping[Path, os.stat_result], root: Path) -> str | None:
    for path, status in files.items():
        names = path.relative_to(root).parts if path.is_relative_to(root) else (path.name,)
        if any(map(is_temporary, names)) or int(status.st_mtime) in _ROBOCOPY_SECONDS:
            return f"{path.name} is still being copied."
    return None


def unfilled(files: Mapping[Path, os.stat_result]) -> str | None:
    """Windows gives a copy its whole size first. Only the largest file is sure to hold a signal."""
    largest = max(files, key=lambda path: files[path].st_size, default=None)
    if largest is None or files[largest].st_size < 2 * _TAIL_BYTES:
        return None
    try:
        with largest.open("rb") as file:
            file.seek(-_TAIL_BYTES, os.SEEK_END)
            return None if any(file.read(_TAIL_BYTES)) else f"{largest.name} ends in zeros."
    except OSError:
        return f"{largest.name} cannot be read."
