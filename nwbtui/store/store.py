"""Sessions, their chat and their history."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from nwbtui.core.chat import ChatMessage, Step
from nwbtui.core.errors import NwbtuiError
from nwbtui.core.public_json import Dataset
from nwbtui.core.session import Session
from nwbtui.core.settings import state_folder
from nwbtui.core.text import printable
from nwbtui.core.work import Incident
from nwbtui.store.acquisitions import Acquisitions
from nwbtui.store.database import Database
from nwbtui.store.leases import Leases
from nwbtui.store.queue import Queue
from nwbtui.store.rebuild import note_output_folder
from nwbtui.store.rows import SAVE, key_of, row_of
from nwbtui.store.sightings import Sightings
from nwbtui.store.warm_workers import WarmWorkers


class Store:
    """A session whose recording or output folder lies where `shows` denies is not there, as for a server."""

    def __init__(self, folder: Path | None = None, shows: Callable[[str], bool] = lambda path: True) -> None:
        self._shows = shows
        self.folder = folder or state_folder()
        self.database = Database(self.folder)
        self._noted: set[str] = set()
        self.leases = Leases(self.database)
        self.queue = Queue(self.database, self.leases)
        self.warm_workers = WarmWorkers(self.database, self.leases)
        self.acquisitions = Acquisitions(self.database)
        self.sightings = Sightings(self.database)

    def close(self) -> None:
        self.database.close()

    def save(self, session: Session) -> None:
        if session.output_dir not in self._noted:
            note_output_folder(self.folder, session.output_dir)
            self._noted.add(session.output_dir)
        with self.database.transaction():
            self.database.query(SAVE, *row_of(session))
            # One that waits for an answer keeps its quota.
            if session.due is None and (session.written or session.error):
                self.queue.remove(session.id)

    def get(self, session_id: str) -> Session:
        if session := self._latest("id", printable(session_id)):
            return session
        remedy = "List the sessions with `nwbtui sessions`."
        raise NwbtuiError("unknown_session", f"There is no session {session_id}.", [remedy])

    @contextmanager
    def edit(self, session_id: str) -> Iterator[Session]:
        """Read, change and save a session, with no other writer in between."""
        with self.database.transaction():
            session = self.get(session_id)
            yield session
            self.save(session)

    def find(self, dataset_path: Path | str, output_dir: Path | str, ending: str = "") -> Session | None:
        """A recording's HDF5 file, its Zarr folder and its preview each have a session, told by its ending."""
        return self.at(key_of(dataset_path, output_dir, ending))

    def at(self, place: bytes) -> Session | None:
        return self._latest("place", place)

    def owner_of(self, output_dir: Path | str, name: str) -> Session | None:
        """The session that writes under this name. Case does not count, as on Windows and macOS.

        A name is taken even by a session that is not shown.
        """
        statement = "SELECT body FROM sessions WHERE output = ? ORDER BY changes DESC LIMIT 1"
        return next(
            iter(self.database.read(Session.from_json, statement, key_of(output_dir, name.casefold()))), None
        )

    def sessions(self) -> list[Session]:
        """Newest first."""
        return self._select("ORDER BY rowid DESC")

    def each_session(self) -> Iterator[Session]:
        """Newest first, and read one at a time, so that thousands neither fill the memory nor hold the store."""
        for (session_id,) in self.database.query("SELECT id FROM sessions ORDER BY rowid DESC"):
            yield from self._select("WHERE id = ?", session_id)

    def outlines(self, folder: Path, output_dir: Path) -> list[tuple[Dataset, str | None, str | None]]:
        """The recording, folder and subject of each session below `folder`, many times faster than `sessions`."""

        def outline(text: str) -> tuple[Dataset, str | None, str | None]:
            dataset, covered, subject_id = json.loads(text)
            return Dataset.model_validate(dataset), covered, subject_id

        start, end = key_of(folder / "_")[:-1], key_of("", output_dir, "")
        return self.database.read(
            outline,
            """SELECT json_extract(body, '$.dataset', '$.folder', '$.metadata.subject_id.value') FROM sessions
            WHERE substr(place, 1, ?) = ? AND substr(place, ?) = ?""",
            *(len(start), start, -len(end), end),
        )

    def due(self, now: float) -> list[Session]:
        """Those that are running, or that should be by `now`."""
        return self._select("WHERE due <= ? ORDER BY due", now)

    def unqueued(self, now: float) -> list[Session]:
        """Those that are due, and that have no row in the queue, as a session or as a request."""
        return self._select(
            """WHERE due <= ? AND NOT EXISTS (SELECT 1 FROM queue WHERE session_id = sessions.id)
            AND NOT EXISTS (SELECT 1 FROM queue WHERE queue.place = sessions.place AND failure IS NULL)
            ORDER BY due""",
            now,
        )

    def running(self) -> list[Session]:
        """Those that are said to have a worker."""
        return [session for session in self.due(0) if session.running]

    def asking(self) -> list[Session]:
        """Those with an open question, oldest first."""
        return self._select("WHERE asking = 1 ORDER BY rowid")

    def incidents(self) -> list[Incident]:
        """Oldest first."""
        own = self.database.read(Incident.from_json, "SELECT body FROM incidents")
        own += (each for each in self.queue.incidents() if self._shows(each.dataset_path or ""))
        of_sessions = (session.incident for session in self._select("WHERE troubled = 1"))
        return sorted([*own, *filter(None, of_sessions)], key=lambda incident: incident.when)

    def dismiss(self, incident: Incident) -> None:
        if incident.session_id:
            with self.edit(incident.session_id) as session:
                session.dismissed = True
        else:
            self.database.query("DELETE FROM incidents WHERE id = ?", incident.id)
            self.queue.dismiss(incident.id)

    def changed_since(self, mark: int, most: int = -1) -> tuple[list[Session], int]:
        """The sessions saved after `mark`, or the first `most` of them, and the mark to give next time."""
        rows = self.database.read(
            lambda body, changes: (Session.from_json(body), changes),
            "SELECT body, changes FROM sessions WHERE changes > ? ORDER BY changes LIMIT ?",
            mark,
            most,
        )
        return [session for session, _ in rows if self._is_shown(session)], rows[-1][1] if rows else mark

    def post(self, session_id: str, speaker: str, text: str, *, asks: bool = False) -> int:
        """The answer is the message's number."""
        with self.database.transaction():
            statement = "INSERT INTO chat (session_id, speaker, text, asks) VALUES (?, ?, ?, ?)"
            self.database.query(statement, session_id, speaker, printable(text), asks)
            return int(self.database.query("SELECT last_insert_rowid()")[0][0])

    def revise(self, number: int, text: str) -> None:
        """A streamed reply grows in place."""
        self.database.query("UPDATE chat SET text = ? WHERE number = ?", printable(text), number)

    def chat(self, session_id: str, after: int = 0) -> list[ChatMessage]:
        return self.database.read(
            lambda number, speaker, text, asks: ChatMessage(
                number=number, speaker=speaker, text=text, asks=asks
            ),
            "SELECT number, speaker, text, asks FROM chat WHERE session_id = ? AND number > ? ORDER BY number",
            session_id,
            after,
        )

    def record(self, session_id: str, step: Step) -> None:
        self.database.query(
            "INSERT INTO history (session_id, body) VALUES (?, ?)", session_id, step.to_json()
        )

    def history(self, session_id: str) -> list[Step]:
        return self.database.read(
            Step.from_json, "SELECT body FROM history WHERE session_id = ? ORDER BY number", session_id
        )

    def log_path(self, session_id: str) -> Path:
        return self.folder / "logs" / f"{session_id}.log"

    def _latest(self, column: str, key: str | bytes) -> Session | None:
        return next(iter(self._select(f"WHERE {column} = ? ORDER BY changes DESC LIMIT 1", key)), None)

    def _select(self, clauses: str, *arguments: object) -> list[Session]:
        sessions = self.database.read(Session.from_json, f"SELECT body FROM sessions {clauses}", *arguments)
        return list(filter(self._is_shown, sessions))

    def _is_shown(self, session: Session) -> bool:
        return self._shows(session.dataset.dataset_path) and self._shows(session.output_dir)
