"""Sessions, their chat and their history."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.session import ChatMessage, Session, Step
from nwbtui.core.settings import state_folder
from nwbtui.core.text import printable
from nwbtui.store.acquisitions import Acquisitions
from nwbtui.store.database import Database
from nwbtui.store.leases import Leases
from nwbtui.store.sightings import Sightings


class Store:
    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or state_folder()
        self.database = Database(self.folder / "store.sqlite")
        self.leases = Leases(self.database)
        self.acquisitions = Acquisitions(self.database)
        self.sightings = Sightings(self.database)

    def close(self) -> None:
        self.database.close()

    def save(self, session: Session) -> None:
        self.database.query(
            """INSERT INTO sessions (id, place, output, changes, body)
            VALUES (?, ?, ?, (SELECT coalesce(max(changes), 0) + 1 FROM sessions), ?)
            ON CONFLICT (id) DO UPDATE SET place = excluded.place, output = excluded.output,
                changes = excluded.changes, body = excluded.body""",
            session.id,
            _key(session.dataset.dataset_path, session.output_dir),
            _key(session.output_dir, session.name.casefold()),
            session.to_json(),
        )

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

    def find(self, dataset_path: Path | str, output_dir: Path | str) -> Session | None:
        return self._latest("place", _key(dataset_path, output_dir))

    def owner_of(self, output_dir: Path | str, name: str) -> Session | None:
        """The session that writes under this name. Case does not count, as on Windows and macOS."""
        return self._latest("output", _key(output_dir, name.casefold()))

    def sessions(self) -> list[Session]:
        """Newest first."""
        rows = self.database.query("SELECT body FROM sessions ORDER BY rowid DESC")
        return [Session.from_json(body) for (body,) in rows]

    def changed_since(self, mark: int) -> tuple[list[Session], int]:
        """The sessions saved after `mark`, and the mark to give next time."""
        rows = self.database.query(
            "SELECT body, changes FROM sessions WHERE changes > ? ORDER BY changes", mark
        )
        return [Session.from_json(body) for body, _ in rows], rows[-1][1] if rows else mark

    def post(self, session_id: str, speaker: str, text: str) -> int:
        """The answer is the message's number."""
        with self.database.transaction():
            statement = "INSERT INTO chat (session_id, speaker, text) VALUES (?, ?, ?)"
            self.database.query(statement, session_id, speaker, printable(text))
            return int(self.database.query("SELECT last_insert_rowid()")[0][0])

    def revise(self, number: int, text: str) -> None:
        """A streamed reply grows in place."""
        self.database.query("UPDATE chat SET text = ? WHERE number = ?", printable(text), number)

    def chat(self, session_id: str, after: int = 0) -> list[ChatMessage]:
        rows = self.database.query(
            "SELECT number, speaker, text FROM chat WHERE session_id = ? AND number > ? ORDER BY number",
            session_id,
            after,
        )
        return [ChatMessage(number=number, speaker=speaker, text=text) for number, speaker, text in rows]

    def record(self, session_id: str, step: Step) -> None:
        self.database.query(
            "INSERT INTO history (session_id, body) VALUES (?, ?)", session_id, step.to_json()
        )

    def history(self, session_id: str) -> list[Step]:
        rows = self.database.query(
            "SELECT body FROM history WHERE session_id = ? ORDER BY number", session_id
        )
        return [Step.from_json(body) for (body,) in rows]

    def log_path(self, session_id: str) -> Path:
        return self.folder / "logs" / f"{session_id}.log"

    def _latest(self, column: str, key: str | bytes) -> Session | None:
        rows = self.database.query(
            f"SELECT body FROM sessions WHERE {column} = ? ORDER BY changes DESC LIMIT 1", key
        )
        return Session.from_json(rows[0][0]) if rows else None


def _key(*parts: Path | str) -> bytes:
    return b"\0".join(map(os.fsencode, parts))
