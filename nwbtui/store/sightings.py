"""Which folders are watched, and how each recording there stands. Watchers write this, and the app reads it."""

import os
import socket
import time
from pathlib import Path

import psutil

from nwbtui.core.sighting import Sighting
from nwbtui.store.database import Database
from nwbtui.store.leases import Lease, born_at

_COLUMNS = "path, output, format, state, detail, session_id, data, notes, told"


class Sightings:
    def __init__(self, database: Database) -> None:
        self._database = database

    def watched(self, folder: Path) -> bool:
        """Whether a live watcher covers `folder`. If none does, what was seen there may be out of date."""
        return any(folder.is_relative_to(top) for _, top, _ in self._watchers())

    def below(self, folder: Path) -> list[Sighting]:
        return [each for each in self.changed_since(folder, 0)[0] if each.state != "gone"]

    def changed_since(self, folder: Path, mark: int) -> tuple[list[Sighting], int]:
        """What has changed at or below `folder` after `mark` (0 at first), and the mark to give next time.

        A recording that is no longer there has the state "gone".
        """
        rows = self._database.query(
            f"SELECT changes, {_COLUMNS} FROM sightings WHERE changes > ? ORDER BY changes", mark
        )
        seen = (Sighting(_path(path), _path(output), *rest) for _, path, output, *rest in rows)
        return [each for each in seen if each.path.is_relative_to(folder)], rows[-1][0] if rows else mark

    def sessions_mark(self) -> int:
        """The mark for `Store.changed_since` that leaves out every session saved so far."""
        return int(self._database.query("SELECT coalesce(max(changes), 0) FROM sessions")[0][0])

    def save(self, each: Sighting) -> None:
        self._database.query(
            f"""INSERT OR REPLACE INTO sightings (changes, {_COLUMNS})
            VALUES ((SELECT coalesce(max(changes), 0) + 1 FROM sightings), ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
            os.fsencode(each.path),
            os.fsencode(each.output_dir),
            *(each.format, each.state, each.detail, each.session_id, each.data, each.notes, each.told),
        )

    def claim(self, watcher_id: str, folder: Path, output_dir: Path) -> bool:
        """Take or renew the watch. False while another watcher takes all of `folder` to the same output."""
        with self._database.transaction():
            live = self._watchers()
            ids = [each for each, _, _ in live]
            marks = ", ".join("?" * len(ids))
            self._database.query(f"DELETE FROM watchers WHERE id NOT IN ({marks})", *ids)
            for other, top, output in live:
                if other != watcher_id and output == output_dir and folder.is_relative_to(top):
                    self.release(watcher_id)
                    return False
            self._database.query(
                "INSERT OR REPLACE INTO watchers VALUES (?, ?, ?, ?, ?, ?, ?)",
                watcher_id,
                os.fsencode(folder),
                os.fsencode(output_dir),
                *(socket.gethostname(), os.getpid(), born_at(psutil.Process()), time.time()),
            )
            return True

    def release(self, watcher_id: str) -> None:
        self._database.query("DELETE FROM watchers WHERE id = ?", watcher_id)

    def _watchers(self) -> list[tuple[str, Path, Path]]:
        rows = self._database.query("SELECT id, folder, output, host, pid, born, heartbeat FROM watchers")
        return [
            (watcher_id, _path(folder), _path(output))
            for watcher_id, folder, output, host, pid, born, heartbeat in rows
            if Lease.of_process(host, pid, born, heartbeat).alive
        ]


def _path(stored: bytes) -> Path:
    return Path(os.fsdecode(stored))
