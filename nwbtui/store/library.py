"""The library's facts, each kept under the session that gave it, so that a session can take its own back."""

from collections.abc import Iterable

from nwbtui.core.library import Fact, Kind, key_of
from nwbtui.store.database import Database


class Facts:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[Fact]:
        return self._select("1")

    def about(self, kind: Kind, name: str) -> list[Fact]:
        return self._select("kind = ? AND key = ?", kind, key_of(name))

    def of_kind(self, kind: Kind) -> list[Fact]:
        return self._select("kind = ?", kind)

    def put(self, fact: Fact) -> None:
        self._database.query(
            "INSERT OR REPLACE INTO library (kind, key, field, session_id, body) VALUES (?, ?, ?, ?, ?)",
            fact.kind,
            key_of(fact.name),
            fact.field,
            fact.session_id,
            fact.to_json(),
        )

    def contribute(self, session_id: str, facts: Iterable[Fact]) -> None:
        """Make these the session's facts. One that is unchanged keeps its place in time, or stays forgotten."""
        wanted = {fact.to_json(): fact for fact in facts}
        with self._database.transaction():
            rows = self._database.query("SELECT number, body FROM library WHERE session_id = ?", session_id)
            for number, body in rows:
                if wanted.pop(body, None) is None:
                    self._database.query("DELETE FROM library WHERE number = ?", number)
            for fact in wanted.values():
                self.put(fact)

    def forget(self, kind: Kind, name: str, field: str | None = None) -> None:
        """The rows stay, marked, or their sessions would teach them again at the next answer."""
        self._database.query(
            "UPDATE library SET forgotten = 1 WHERE kind = ? AND key = ? AND field = coalesce(?, field)",
            kind,
            key_of(name),
            field,
        )

    def _select(self, condition: str, *arguments: str) -> list[Fact]:
        return self._database.read(
            lambda number, body: Fact.from_json(body).model_copy(update={"number": number}),
            f"SELECT number, body FROM library WHERE NOT forgotten AND {condition} ORDER BY number",
            *arguments,
        )
