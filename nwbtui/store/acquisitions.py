"""Which disks a rig is recording to. A watcher says so, and workers keep off them."""

import socket
import time
from pathlib import Path

from nwbtui.store.database import Database


class Acquisitions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def announce(self, path: Path, seconds: float) -> None:
        """A recording at `path` is growing. The word lapses by itself, so a dead watcher holds nobody up."""
        self._database.query(
            "INSERT OR REPLACE INTO acquisitions VALUES (?, ?)", disk_of(path), time.time() + seconds
        )

    def busy_disks(self) -> set[str]:
        return {
            disk
            for (disk,) in self._database.query("SELECT disk FROM acquisitions WHERE until > ?", time.time())
        }


def disk_of(path: Path) -> str:
    """Names the file system that `path` is on, or would be on."""
    for existing in (path, *path.parents):
        try:
            return f"{socket.gethostname()}:{existing.stat().st_dev}"
        except OSError:
            continue
    return ""
