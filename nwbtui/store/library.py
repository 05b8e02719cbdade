"""The library's facts, each kept under the session that gave it, so that a session can take its own back."""

from collections.abc import Collection, Iterable

from nwbtui.core.library import Fact, Kind, key_of
from nwbtui.store.database import Database

# As `Fact.by_user` tells it. Within a value, the quotes would be escaped.
_BY_USER = '"source": "user"'


class Facts:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[Fact]:
        return self._select("1")

    def about(self, kind: Kind, name: str) -> list[Fact]:
        return self._select("kind = ? AND key = ?", kind, key_of(name))

    def of_kind(self, kind: Kind) -> list[Fact]:
        return self._select("kind = ?", kind)

    def leading(self, kind: Kind, name: str | None, apart: str, by_value: Collection[str] = ()) -> list[Fact]:
        """For each field, the fact of highest standing that the session `apart` did not give.

        Every session of a study teaches the same lab and rig, so reading them all would take ever longer.
        For the fields in `by_value`, there is one fact for each different value.
        """
        fields = ", ".join("?" * len(by_value))
        value = f", iif(field IN ({fields}) AND json_valid(body), json_extract(body, '$.value'), '')"
        best = f"""SELECT number, max(number + ((session_id = '' OR instr(body, ?) > 0) << 48)) FROM library
            WHERE NOT forgotten AND kind = ? {"" if name is None else "AND key = ?"} AND session_id != ?
            GROUP BY key, field{value if by_value else ""}"""
        keys = () if name is None else (key_of(name),)
        return self._select(
            f"number IN (SELECT number FROM ({best}))", _BY_USER, kind, *keys, apart, *by_value
        )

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
