"""The rows of messages, of who has read them, and of tasks."""

from collections.abc import Iterable

from nwbtui.core.board import EVERYONE, Message, Task
from nwbtui.store.database import Database


class Messages:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, message: Message) -> None:
        self._database.query(
            "INSERT INTO messages (id, sender, recipient, body) VALUES (?, ?, ?, ?)",
            message.id,
            message.sender,
            message.to,
            message.to_json(),
        )

    def to(self, reader: str, unread_only: bool, limit: int) -> list[Message]:
        """In the order sent: the earliest that are unread, or the latest of all."""
        messages = self._database.read(
            lambda body, read: Message.from_json(body).model_copy(update={"read": bool(read)}),
            f"""SELECT body, EXISTS (SELECT 1 FROM read_marks WHERE reader = ?1 AND message_id = id) AS seen
                FROM messages WHERE (recipient = ?1 OR (recipient = ?2 AND sender != ?1))
                {"AND NOT seen ORDER BY number" if unread_only else "ORDER BY number DESC"} LIMIT ?3""",
            reader,
            EVERYONE,
            limit,
        )
        return messages if unread_only else messages[::-1]

    def mark_read(self, reader: str, message_ids: Iterable[str]) -> None:
        with self._database.transaction():
            for message_id in message_ids:
                self._database.query(
                    "INSERT OR IGNORE INTO read_marks SELECT ?, id FROM messages WHERE id = ?",
                    reader,
                    message_id,
                )


class Tasks:
    """Lists are oldest first."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def save(self, task: Task) -> None:
        self._database.query(
            """INSERT INTO tasks (id, session_id, owner, open, body) VALUES (?, ?, ?, ?, ?)
                ON CONFLICT (id) DO UPDATE SET owner = excluded.owner, open = excluded.open, body = excluded.body""",
            task.id,
            task.session_id,
            task.owner,
            task.open,
            task.to_json(),
        )

    def get(self, task_id: str) -> Task | None:
        return next(iter(self._select("id = ?", task_id)), None)

    def all(self) -> list[Task]:
        return self._select("1")

    def open(self) -> list[Task]:
        return self._select("open = 1")

    def backlog(self) -> list[Task]:
        return self._select("open = 1 AND (session_id IS NULL OR owner IS NOT NULL)")

    def of_session(self, session_id: str) -> list[Task]:
        return self._select("session_id = ?", session_id)

    def _select(self, condition: str, *arguments: str) -> list[Task]:
        return self._database.read(
            Task.from_json, f"SELECT body FROM tasks WHERE {condition} ORDER BY rowid", *arguments
        )
