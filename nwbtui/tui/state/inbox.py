"""What waits for a person, as entries that are alike whatever their kind."""

import time
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from nwbtui.core.board import EVERYONE, MOST_MESSAGES_AT_ONCE, PERSON, Message, Task
from nwbtui.core.errors import NwbtuiError
from nwbtui.core.session import Session
from nwbtui.core.text import count
from nwbtui.core.work import Incident
from nwbtui.tui.safe_text import BAD, BUSY, QUIET, WARNING

if TYPE_CHECKING:
    from nwbtui.sessions.same_question import SameQuestion
    from nwbtui.sessions.sessions import Sessions
    from nwbtui.tasks.board import Board

MOST_NAMED = 20


@dataclass(frozen=True)
class InboxItem:
    """`notes` are read below `text`. `actions` has the verb of each `inbox.NAME` key that applies.

    `reply` is what the user has typed in answer to a message, or to a question that is the `same` in several
    sessions.
    """

    key: str
    kind: Literal["incident", "question", "message", "task"]
    label: str
    tone: str
    about: str
    text: str
    notes: list[str]
    session_id: str | None = None
    actions: dict[str, str] = field(default_factory=dict)
    reply: str = ""
    same: "SameQuestion | None" = None


def read_inbox(sessions: "Sessions", board: "Board") -> list[InboxItem]:
    from nwbtui.sessions.same_question import same_questions

    tasks, asking = board.backlog(), sessions.inbox()
    subjects = {task.id: task.subject for task in tasks}
    claimed = [task for task in tasks if task.question]
    return [
        *map(_incident, sessions.incidents()),
        *(_same(each) for each in same_questions(asking) if len(each.sessions) > 1),
        *(_question(session, claimed) for session in asking),
        *map(_message, board.read_inbox(PERSON, mark_read=False, limit=MOST_MESSAGES_AT_ONCE)),
        *(_task(task, subjects) for task in tasks if not task.question),
    ]


def settle(entry: InboxItem, board: "Board") -> None:
    """Complete a task, or mark a message as read once any reply to it is sent."""
    if entry.kind == "task":
        board.task_update(PERSON, entry.key, status="completed")
        return
    if entry.reply:
        board.send_message(PERSON, entry.about, entry.reply)
    board.mark_read(PERSON, [entry.key])


async def answer(entry: InboxItem, sessions: "Sessions") -> None:
    """Give the reply to each session that asks. Raises NwbtuiError if one could not take it."""
    from nwbtui.sessions.same_question import answer_all

    outcomes = await answer_all(sessions, [(entry.same, entry.reply)] if entry.same else [])
    if failure := next(filter(None, outcomes.values()), None):
        raise NwbtuiError.of(failure)


def _same(same: "SameQuestion") -> InboxItem:
    question, sessions = same.question, same.sessions
    choices = [f"Answer with one of: {', '.join(question.choices)}."] if question.choices else []
    names = ", ".join(each.name for each in sessions[:MOST_NAMED]) + ", …" * (len(sessions) > MOST_NAMED)
    return InboxItem(
        key=f"{question.field} of {sessions[0].id}",
        kind="question",
        label="? question",
        tone=WARNING,
        about=count(len(sessions), "session"),
        text=question.prompt,
        notes=[*choices, f"One answer goes to all of these: {names}"],
        actions={"retry": "answers them all"},
        same=same,
    )


def _message(message: Message) -> InboxItem:
    to = "everyone" if message.to == EVERYONE else "you"
    when = datetime.fromisoformat(message.sent_at).astimezone()
    return InboxItem(
        key=message.id,
        kind="message",
        label="● message",
        tone=BUSY,
        about=message.sender,
        text=message.text,
        notes=[f"From {message.sender} to {to}, on {when:%Y-%m-%d %H:%M}."],
        actions={"retry": "replies", "dismiss": "marks read"},
    )


def _task(task: Task, subjects: dict[str, str]) -> InboxItem:
    state = "blocked" if task.waiting_for else task.status.replace("_", " ")
    return InboxItem(
        key=task.id,
        kind="task",
        label="○ task" if task.status == "pending" else "▶ task",
        tone=QUIET,
        about=task.owner or "unclaimed",
        text=task.subject,
        notes=[
            *filter(None, [task.description]),
            f"Task {task.id}, from {task.creator}, is {state}.",
            *(f"Waits for: {subjects.get(each, 'the answer to a question')}" for each in task.waiting_for),
        ],
        actions={"dismiss": "completes"} if task.owner == PERSON and not task.waiting_for else {},
    )


def _incident(incident: Incident) -> InboxItem:
    path, notes = incident.dataset_path, [f"• {remedy}" for remedy in incident.remedies]
    if path:
        notes.append(f"Recording: {path}")
    if incident.when:
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(incident.when))
        notes.append(f"It happened {count(incident.count, 'time')}, last on {when}.")
    return InboxItem(
        key=incident.id,
        kind="incident",
        label="✗ incident",
        tone=BAD,
        about=Path(path).name if path else "nwbtui",
        text=incident.cause,
        notes=notes,
        session_id=incident.session_id,
        actions=({"retry": "retries"} if incident.session_id else {}) | {"dismiss": "dismisses"},
    )


def _question(session: Session, claimed: list[Task]) -> InboxItem:
    first = session.next_question or session.questions[0]
    others = [f"? {each.prompt}" for each in session.questions if each is not first]
    return InboxItem(
        key=f"questions of {session.id}",
        kind="question",
        label="? question",
        tone=WARNING,
        about=session.name,
        text=first.prompt,
        notes=[
            *others,
            *(
                f"{task.owner} has claimed: {task.subject}"
                for task in claimed
                if task.session_id == session.id
            ),
            f"Recording: {session.dataset.dataset_path}",
            f"NWB files go to {session.output_dir}",
        ],
        session_id=session.id,
    )
