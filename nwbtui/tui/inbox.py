"""What waits for a person, as entries that are alike whatever their kind."""

import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from nwbtui.core.session import Incident, Session
from nwbtui.core.text import count
from nwbtui.tui.wording import BAD, WARNING

if TYPE_CHECKING:
    from nwbtui.sessions.sessions import Sessions


@dataclass(frozen=True)
class Entry:
    """`notes` are read below `text`. `actions` has the verb of each `inbox.NAME` key that applies."""

    key: str
    label: str
    tone: str
    about: str
    text: str
    notes: list[str]
    session_id: str | None = None
    actions: dict[str, str] = field(default_factory=dict)


def read_inbox(sessions: "Sessions") -> list[Entry]:
    return [*map(_incident, sessions.incidents()), *map(_question, sessions.inbox())]


def _incident(incident: Incident) -> Entry:
    path, notes = incident.dataset_path, [f"• {remedy}" for remedy in incident.remedies]
    if path:
        notes.append(f"Recording: {path}")
    if incident.when:
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(incident.when))
        notes.append(f"It happened {count(incident.count, 'time')}, last on {when}.")
    return Entry(
        key=incident.id,
        label="✗ incident",
        tone=BAD,
        about=Path(path).name if path else "nwbtui",
        text=incident.cause,
        notes=notes,
        session_id=incident.session_id,
        actions=({"retry": "retries"} if incident.session_id else {}) | {"dismiss": "dismisses"},
    )


def _question(session: Session) -> Entry:
    first = session.next_question or session.questions[0]
    others = [f"? {each.prompt}" for each in session.questions if each is not first]
    return Entry(
        key=f"questions of {session.id}",
        label="? question",
        tone=WARNING,
        about=session.name,
        text=first.prompt,
        notes=[
            *others,
            f"Recording: {session.dataset.dataset_path}",
            f"NWB files go to {session.output_dir}",
        ],
        session_id=session.id,
    )
