"""One SQLite file, shared safely by threads and processes."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from nwbtui.core.errors import FAILED, NwbtuiError, cause_of
from nwbtui.store.schema import MIGRATIONS

BUSY_SECONDS = 30


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.RLock()
        with self._explained():
            path.parent.mkdir(parents=True, exist_ok=True)
            self._connection = sqlite3.connect(
                path, BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
            self._use_wal()
            self._connection.execute("PRAGMA synchronous = NORMAL")
        if self._version() != len(MIGRATIONS):
            self._migrate()

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def query(self, statement: str, *arguments: object) -> list[Any]:
        with self._lock, self._explained():
            return self._connection.execute(statement, arguments).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """No other thread or process writes until it ends. One inside another is part of the outer one."""
        with self._lock:
            if self._connection.in_transaction:
                yield
                return
            self.query("BEGIN IMMEDIATE")
            try:
                yield
                self.query("COMMIT")
            finally:
                self._connection.rollback()

    def _use_wal(self) -> None:
        # Changing the journal mode ignores the busy timeout, and two first runs may start at once.
        deadline = time.monotonic() + BUSY_SECONDS
        while True:
            try:
                self._connection.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.02)

    def _version(self) -> int:
        return int(self.query("PRAGMA user_version")[0][0])

    def _migrate(self) -> None:
        with self.transaction():
            version = self._version()
            if version > len(MIGRATIONS):
                raise NwbtuiError(
                    "store_too_new",
                    f"{self.path} was written by a newer nwbtui.",
                    ["Upgrade nwbtui.", "Or set NWBTUI_HOME to another folder."],
                )
            for migration in MIGRATIONS[version:]:
                for statement in migration:
                    self.query(statement)
            self.query(f"PRAGMA user_version = {len(MIGRATIONS)}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise NwbtuiError(
                "store_unusable",
                f"Cannot use the session store {self.path}: {cause_of(error)}.",
                ["Check that its disk has room and can be written.", "Or set NWBTUI_HOME to another folder."],
                FAILED,
            ) from error
