"""The user's earlier answers, kept on disk so that "undo" works after a restart."""

from pathlib import Path

from nwbtui.core.errors import unwritable
from nwbtui.core.evidence import Claim
from nwbtui.core.session import Session
from nwbtui.core.shapes import Shape
from nwbtui.store.store import Store

MOST_STEPS = 50


class Answers(Shape):
    """All of a session that the user's word sets."""

    given: dict[str, Claim]
    given_warnings: dict[str, str]
    skipped: list[str]
    timezone: str | None
    reader_options: dict[str, str]

    @classmethod
    def of(cls, session: Session) -> "Answers":
        return cls.model_validate(session.model_dump(include=set(cls.model_fields)))


class Undo(Shape):
    """Use it inside a store transaction, which keeps other writers out."""

    steps: list[Answers] = []

    @classmethod
    def load(cls, store: Store, session: Session) -> "Undo":
        try:
            return cls.from_json(_path(store, session).read_bytes())
        except (OSError, ValueError):
            return cls()

    def save(self, store: Store, session: Session) -> None:
        path = _path(store, session)
        del self.steps[:-MOST_STEPS]
        try:
            path.parent.mkdir(exist_ok=True)
            path.with_suffix(".part").write_text(self.to_json(), encoding="utf-8")
            path.with_suffix(".part").replace(path)
        except OSError as error:
            raise unwritable(path, error) from None


def _path(store: Store, session: Session) -> Path:
    return store.folder / "undo" / f"{session.id}.json"
