"""One SQLite file, shared safely by threads and processes."""

import contextlib
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from nwbtui.core.errors import FAILED, NwbtuiError, cause_of
from nwbtui.store.rebuild import live_path, output_folders, rebuild, successor_of
from nwbtui.store.schema import MIGRATIONS

BUSY_SECONDS = 30
Row = TypeVar("Row")


class Damage(NwbtuiError):
    """Reaches a caller only from a transaction, which cannot be run again for it."""

    def __init__(self, path: Path, cause: str) -> None:
        message = f"The session store {path} was damaged ({cause}), and has been rebuilt."
        remedies = ["Try again.", "`nwbtui incidents` says what was recovered."]
        super().__init__("store_rebuilt", message, remedies, FAILED)
        self.cause = cause


class Database:
    """Mends itself when it meets damage. `guard` may refuse each transaction as it begins."""

    def __init__(self, folder: Path) -> None:
        self.guard: Callable[[], None] = lambda: None
        self.path = folder / "store.sqlite"
        self._lock = threading.RLock()
        self._connection = sqlite3.connect(":memory:", check_same_thread=False)
        self._in_transaction = False
        try:
            self._open()
        except Damage as damage:
            self._mend(damage)

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def query(self, statement: str, *arguments: object) -> list[Any]:
        return self.read(lambda *row: row, statement, *arguments)

    def read(self, parse: Callable[..., Row], statement: str, *arguments: object) -> list[Row]:
        """A row that `parse` cannot make sense of is damage."""

        def run() -> list[Row]:
            rows = self._execute(statement, *arguments)
            try:
                return [parse(*row) for row in rows]
            except (ValueError, TypeError) as error:
                raise Damage(self.path, "a row cannot be read") from error

        with self._lock:
            if self._in_transaction:
                return run()
            try:
                if not self._superseded():
                    rows = run()
                    if not self._superseded():
                        return rows
                self._open()
            except Damage as damage:
                self._mend(damage)
            return run()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """No other thread or process writes until it ends. One inside another is part of the outer one."""
        with self._lock:
            if self._in_transaction:
                yield
                return
            self.query("BEGIN IMMEDIATE")
            self._in_transaction = True
            try:
                try:
                    self.guard()
                    yield
                    self._execute("COMMIT")
                finally:
                    self._in_transaction = False
                    self._connection.rollback()
            except Damage as damage:
                self._mend(damage)
                raise

    def check(self) -> None:
        """Read every page, and mend what is found."""
        with self._lock:
            (verdict,) = self.query("PRAGMA integrity_check(1)")[0]
            if verdict != "ok":
                self._mend(Damage(self.path, verdict.splitlines()[-1]))

    def _execute(self, statement: str, *arguments: object) -> list[Any]:
        with self._explained():
            return self._connection.execute(statement, arguments).fetchall()

    def _superseded(self) -> bool:
        return os.path.lexists(self._successor) or not os.path.lexists(self.path)

    def _open(self) -> None:
        self._connection.close()
        folder = self.path.parent
        with self._explained():
            folder.mkdir(parents=True, exist_ok=True)
            self.path = live_path(folder)
            self._successor = successor_of(self.path)
            # SQLite would take an emptied file for a new store, and delete its WAL.
            if self.path.exists() and not self.path.stat().st_size and output_folders(folder):
                raise Damage(self.path, "the file is empty")
            self._connection = sqlite3.connect(
                self.path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
            self._use_wal()
            self._connection.execute("PRAGMA synchronous = NORMAL")
        if self._version() != len(MIGRATIONS):
            self._migrate()

    def _mend(self, damage: Damage) -> None:
        def hold_writers() -> None:
            with contextlib.suppress(sqlite3.Error):
                self._connection.execute("BEGIN IMMEDIATE")

        # The connection stays open until the files are set aside, as closing it would delete the WAL.
        try:
            rebuild(self.path, damage.cause, hold_writers)
        except (sqlite3.Error, OSError) as error:
            with contextlib.suppress(sqlite3.Error):
                self._connection.rollback()
            raise self._unusable(f"it is damaged, and rebuilding it failed: {cause_of(error)}") from error
        self._open()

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
        return int(self._execute("PRAGMA user_version")[0][0])

    def _migrate(self) -> None:
        self._execute("BEGIN IMMEDIATE")
        with self._explained(), self._connection:
            version = self._version()
            if version > len(MIGRATIONS):
                raise NwbtuiError(
                    "store_too_new",
                    f"{self.path} was written by a newer nwbtui.",
                    ["Upgrade nwbtui.", "Or set NWBTUI_HOME to another folder."],
                )
            for migration in MIGRATIONS[version:]:
                for statement in migration:
                    self._execute(statement)
            self._execute(f"PRAGMA user_version = {len(MIGRATIONS)}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) or str(error).startswith(
                ("Could not decode", "unsupported file format")
            ):
                raise Damage(self.path, cause_of(error).partition(" column ")[0]) from error
            raise self._unusable(cause_of(error)) from error
        except UnicodeDecodeError as error:
            raise Damage(self.path, "its text cannot be read") from error

    def _unusable(self, cause: str) -> NwbtuiError:
        return NwbtuiError(
            "store_unusable",
            f"Cannot use the session store {self.path}: {cause}.",
            ["Check that its disk has room and can be written.", "Or set NWBTUI_HOME to another folder."],
            FAILED,
        )
