"""A session as a row: its JSON, and the columns that it is looked up by."""

import os
from pathlib import Path

from nwbtui.core.session import Session

SAVE = """INSERT INTO sessions (id, place, output, changes, due, asking, troubled, body)
    VALUES (?, ?, ?, (SELECT coalesce(max(changes), 0) + 1 FROM sessions), ?, ?, ?, ?)
    ON CONFLICT (id) DO UPDATE SET place = excluded.place, output = excluded.output,
        changes = excluded.changes, due = excluded.due, asking = excluded.asking,
        troubled = excluded.troubled, body = excluded.body"""


def row_of(session: Session) -> tuple[object, ...]:
    cancelled = bool(session.error and session.error.code == "cancelled")
    return (
        session.id,
        key_of(session.dataset.dataset_path, session.output_dir, session.ending),
        key_of(session.output_dir, session.name.casefold()),
        session.due,
        session.next_question is not None and not cancelled,
        session.incident is not None,
        session.to_json(),
    )


def key_of(*parts: Path | str) -> bytes:
    return b"\0".join(map(os.fsencode, parts))
