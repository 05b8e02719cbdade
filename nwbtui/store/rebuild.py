"""Replaces a damaged store with one made from its readable rows and from the reports beside the NWB files.

The new store has a new name (store.2.sqlite, and so on). SQLite finds a WAL by name, so a process that still
had the old one open could otherwise harm the new.
"""

import contextlib
import hashlib
import os
import re
import shutil
import sqlite3
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from nwbtui.core.atomic_files import sync_file, sync_folder, write_whole
from nwbtui.core.board import Message, Task
from nwbtui.core.chat import ChatMessage, Step
from nwbtui.core.errors import NwbtuiError
from nwbtui.core.library import Fact
from nwbtui.core.options import Conversion
from nwbtui.core.progress import Progress
from nwbtui.core.public_json import Failure
from nwbtui.core.quota import Quota
from nwbtui.core.session import SavedReport, Session
from nwbtui.core.text import count
from nwbtui.core.work import Incident
from nwbtui.store.rows import SAVE, row_of
from nwbtui.store.schema import MIGRATIONS

LOCK_SECONDS = 300
HEADER_BYTES = 100
# More rows than one page holds. Past this many failures in a row, the search takes ever longer strides.
PATIENT_ROWS = 2000
_CHECKS: dict[str, Callable[[dict[str, Any]], object]] = {
    "chat": ChatMessage.model_validate,
    "history": lambda row: Step.from_json(row["body"]),
    "incidents": lambda row: Incident.from_json(row["body"]),
    "leases": lambda row: Progress.from_json(row["progress"]),
    "library": lambda row: Fact.from_json(row["body"]),
    "messages": lambda row: Message.from_json(row["body"]),
    "queue": lambda row: (
        row["request"] and Conversion.from_json(row["request"]),
        row["failure"] and Failure.from_json(row["failure"]),
    ),
    "quotas": lambda row: Quota.from_json(row["body"]),
    "tasks": lambda row: Task.from_json(row["body"]),
}
_TITLES = {
    "sessions": "sessions",
    "library": "the library",
    "chat": "the chat",
    "queue": "the queue",
    "history": "the history",
    "messages": "messages",
    "tasks": "tasks",
}


def live_path(folder: Path) -> Path:
    return max(
        filter(_number_of, folder.glob("store*.sqlite")), key=_number_of, default=folder / "store.sqlite"
    )


def successor_of(path: Path) -> Path:
    return path.with_name(f"store.{_number_of(path) + 1}.sqlite")


def _number_of(path: Path) -> int:
    found = re.fullmatch(r"store(?:\.([0-9]+))?\.sqlite", path.name)
    return int(found[1] or 1) if found else 0


def note_output_folder(home: Path, folder: str) -> None:
    """One small file for each, so that processes need not take turns."""
    name = os.fsencode(folder)
    note = home / "output-folders" / hashlib.sha256(name).hexdigest()[:16]
    with contextlib.suppress(OSError, NwbtuiError):
        if not note.exists():
            note.parent.mkdir(exist_ok=True)
            write_whole(note, name)


def output_folders(home: Path) -> list[Path]:
    folders = []
    for note in (home / "output-folders").glob("[!.]*"):
        with contextlib.suppress(OSError, ValueError):
            folders.append(Path(os.fsdecode(note.read_bytes())))
    return sorted(folders)


def rebuild(path: Path, cause: str, hold_writers: Callable[[], None]) -> None:
    """Does nothing if another process has done it. A crash on the way leaves the damaged store as it was."""
    from filelock import FileLock

    home = path.parent
    with FileLock(home / "rebuilding.lock", timeout=LOCK_SECONDS):
        if live_path(home) != path:
            return
        hold_writers()
        aside = home / "damaged" / f"{time.strftime('%Y%m%d-%H%M%S')}-{_number_of(path)}"
        aside.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".rebuilding", dir=home) as scratch:
            fresh = Path(scratch) / "new"
            with contextlib.closing(sqlite3.connect(fresh)) as new:
                for migration in MIGRATIONS:
                    new.executescript(";".join(migration))
                new.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
                kept, harmed = _salvage(_legible_copy(path, fresh), new)
                incident = _account(path, cause, aside, kept, harmed, *_from_reports(home, new))
                new.execute(
                    "INSERT OR REPLACE INTO incidents VALUES (?, ?)", (incident.id, incident.to_json())
                )
                # An open app asks for what has changed since a number that the old store gave it.
                new.execute("UPDATE sessions SET changes = changes + ?", (time.time_ns() // 1000,))
                new.commit()
            sync_file(fresh)
            fresh.replace(successor_of(path))
        sync_folder(home)
        for ending in ("", "-wal", "-shm"):
            part = path.with_name(path.name + ending)
            try:
                part.replace(aside / part.name)
            except OSError:
                # Windows moves no file that is open.
                with contextlib.suppress(OSError):
                    shutil.copy2(part, aside)


def _legible_copy(path: Path, fresh: Path) -> Path:
    """A copy with a sound header, since a store that lost only that still has every row."""
    copy = shutil.copyfile(path, fresh.with_name("old"))
    with contextlib.suppress(FileNotFoundError):
        shutil.copyfile(f"{path}-wal", f"{copy}-wal")
    header = bytearray(fresh.read_bytes()[:HEADER_BYTES])
    # With no page count, SQLite goes by the size of the file.
    header[28:32] = bytes(4)
    with copy.open("r+b") as file:
        file.write(header)
    return copy


def _salvage(copy: Path, new: sqlite3.Connection) -> tuple[Counter[str], set[str]]:
    """How many rows of each table were saved, and the tables that lost some."""
    kept: Counter[str] = Counter()
    harmed = set()
    tables = new.execute("SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'")
    with contextlib.closing(sqlite3.connect(copy)) as old:
        with contextlib.suppress(sqlite3.Error):
            # This also makes SQLite bear with a file that is cut short.
            old.execute("PRAGMA writable_schema = ON")
        for (table,) in tables.fetchall():
            columns = _columns(new, table)
            with contextlib.suppress(sqlite3.Error, UnicodeDecodeError):
                # A store of an earlier release lacks some tables and columns.
                if old.execute("SELECT 1 FROM sqlite_schema WHERE name = 'sessions'").fetchall():
                    columns = [each for each in columns if each in _columns(old, table)]
            if not columns:
                continue
            for values in _rows(old, table, columns):
                try:
                    row = dict(zip(columns, values, strict=True))
                    if table == "sessions":
                        new.execute(SAVE, row_of(Session.from_json(row["body"])))
                    else:
                        _CHECKS.get(table, bool)(row)
                        new.execute(
                            f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})",
                            values,
                        )
                    kept[table] += 1
                except (ValueError, TypeError, sqlite3.IntegrityError):
                    harmed.add(table)
    return kept, harmed


def _columns(database: sqlite3.Connection, table: str) -> list[str]:
    return [column[1] for column in database.execute(f"PRAGMA table_info({table})")]


def _rows(old: sqlite3.Connection, table: str, columns: list[str]) -> Iterator[tuple[Any, ...]]:
    """Row by row, so as to step over a bad page. An empty row stands for each stretch that is lost."""
    statement = f"SELECT rowid, {', '.join(columns)} FROM {table} WHERE rowid >= ? ORDER BY rowid LIMIT 1"
    number = failures = 0
    while number < 2**62:
        try:
            row = old.execute(statement, (number,)).fetchone()
            if row is None:
                return
            number, failures = max(number, row[0]) + 1, 0
            yield row[1:]
        except (sqlite3.Error, UnicodeDecodeError):
            if not failures:
                yield ()
            failures += 1
            number += 2 ** max(0, failures - PATIENT_ROWS)


def _from_reports(home: Path, new: sqlite3.Connection) -> tuple[int, list[Path]]:
    """The number of sessions that only a report gave back, and the folders and reports that could not be read."""
    found, unread = 0, []
    for folder in output_folders(home):
        try:
            reports = sorted(path for path in folder.iterdir() if path.name.endswith(".report.json"))
        except OSError:
            unread.append(folder)
            continue
        for report in reports:
            if not (saved := SavedReport.read(report)):
                unread.append(report)
                continue
            session = saved.session
            # A report that was copied here speaks of files elsewhere. An id becomes the name of a log.
            if session and session.output_dir == str(folder) and session.id.isalnum():
                row = row_of(session)
                if not new.execute("SELECT 1 FROM sessions WHERE id = ? OR place = ?", row[:2]).fetchall():
                    new.execute(SAVE, row)
                    found += 1
    return found, unread


def _account(
    path: Path, cause: str, aside: Path, kept: Counter[str], harmed: set[str], found: int, unread: list[Path]
) -> Incident:
    sentences = [
        f"The session store {path} was damaged ({cause}). It is kept in {aside}, and a new one was made.",
        f"Recovered: {count(kept['sessions'], 'session')} from the store and {found:,} more from reports, "
        f"{count(kept['library'], 'library fact')} and {count(kept['chat'], 'chat message')}.",
    ]
    if kept["messages"] or kept["tasks"]:
        sentences.append(f"So were {count(kept['messages'], 'message')} and {count(kept['tasks'], 'task')}.")
    if lost := [title for table, title in _TITLES.items() if table in harmed]:
        sentences.append(f"Some or all rows could not be read of: {', '.join(lost)}.")
    if "sessions" in harmed:
        sentences.append("Of those sessions, any that had no report yet is lost, with its answers.")
    if unread:
        more = f" and {len(unread) - 5:,} more" if len(unread) > 5 else ""
        sentences.append(f"Not searched: {', '.join(map(str, unread[:5]))}{more}.")
    return Incident(
        id=f"store-{_number_of(path)}",
        code="store_damaged",
        cause=" ".join([*sentences, "No recording or NWB file was touched."]),
        remedies=[
            "Convert any recording that is missing from the list again; a finished file is taken up as it is.",
            f"Check the disk that holds {path.parent}.",
        ],
        when=time.time(),
    )
