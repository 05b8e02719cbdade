"""The backlog that people and programs share: messages, and tasks, among which is every open question."""

import hashlib
import uuid
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import get_args

from nwbtui.core.board import (
    EVERYONE,
    MOST_BLOCKERS,
    MOST_MESSAGES_AT_ONCE,
    MOST_NAME_CHARACTERS,
    MOST_OPEN_TASKS,
    MOST_SUBJECT_CHARACTERS,
    MOST_TEXT_CHARACTERS,
    PERSON,
    PROGRAM,
    Message,
    Task,
    TaskStatus,
)
from nwbtui.core.errors import NwbtuiError
from nwbtui.core.session import Session
from nwbtui.core.text import printable
from nwbtui.store.board import Messages, Tasks
from nwbtui.store.store import Store

ID_CHARACTERS = 12


class Board:
    """Every method blocks, and is safe among threads and processes. A refused call changes nothing.

    Keep one Board: its first look at the tasks reads every session, and later ones only those that changed.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._messages, self._tasks = Messages(store.database), Tasks(store.database)
        self._mark = 0

    def send_message(self, sender: str, to: str, text: str) -> Message:
        """`to` is one name, or "all" for every reader but the sender."""
        message = Message(
            id=_new_id(),
            sender=_actor(sender, "sender"),
            to=_name(to, "recipient"),
            text=_text(text, "message", MOST_TEXT_CHARACTERS),
            sent_at=_now(),
        )
        self._messages.add(message)
        return message

    def read_inbox(
        self, reader: str, unread_only: bool = True, *, mark_read: bool = True, limit: int = 100
    ) -> list[Message]:
        """In the order sent: the earliest `limit` that are unread, or without `unread_only` the latest of all."""
        reader = _actor(reader, "reader")
        if not 1 <= limit <= MOST_MESSAGES_AT_ONCE:
            raise _bad(f"The limit is {limit}.", f"Give one from 1 to {MOST_MESSAGES_AT_ONCE:,}.")
        if not mark_read:
            return self._messages.to(reader, unread_only, limit)
        with self._store.database.transaction():
            messages = self._messages.to(reader, unread_only, limit)
            self._messages.mark_read(reader, (message.id for message in messages))
        return messages

    def mark_read(self, reader: str, message_ids: Iterable[str]) -> None:
        self._messages.mark_read(_actor(reader, "reader"), map(printable, message_ids))

    def task_create(
        self,
        sender: str,
        subject: str,
        description: str = "",
        *,
        owner: str | None = None,
        blocked_by: Sequence[str] = (),
    ) -> Task:
        task = Task(
            id=_new_id(),
            subject=_subject(subject),
            description=_description(description),
            creator=_actor(sender, "sender"),
            owner=_actor(owner, "owner") if owner else None,
            created_at=_now(),
            updated_at=_now(),
        )
        self._follow_questions()
        with self._store.database.transaction():
            self._check_room()
            self._block(task, blocked_by)
            self._tasks.save(task)
            return self._linked([task])[0]

    def task_update(
        self,
        sender: str,
        task_id: str,
        *,
        status: TaskStatus | None = None,
        owner: str | None = None,
        subject: str | None = None,
        description: str | None = None,
        add_blocked_by: Sequence[str] = (),
        remove_blocked_by: Sequence[str] = (),
    ) -> Task:
        """None leaves a thing as it is, and an `owner` of "" releases the task.

        Naming an owner claims a task, and so does starting or completing one that has none.
        """
        sender = _actor(sender, "sender")
        owner = owner and _actor(owner, "owner")
        _check_status(status)
        self._follow_questions()
        with self._store.database.transaction():
            task = self._task(task_id)
            if task.question:
                reworded = subject is not None or description is not None or bool(add_blocked_by)
                _check_question(task, status, owner, reworded)
            _check_claim(task, sender, status, owner)
            if not task.open and status in ("pending", "in_progress"):
                self._check_room()
            task.subject = task.subject if subject is None else _subject(subject)
            task.description = task.description if description is None else _description(description)
            task.blocked_by = [each for each in task.blocked_by if each not in remove_blocked_by]
            self._block(task, add_blocked_by)
            if owner is not None:
                task.owner = owner or None
            if status in ("in_progress", "completed"):
                _check_unblocked(self._linked([task])[0])
                task.owner = task.owner or (sender if owner is None else None)
            task.status = status or task.status
            if task.status == "in_progress" and not task.owner:
                task.status = "pending"
            task.updated_at = _now()
            self._tasks.save(task)
            return self._linked([task])[0]

    def task_list(
        self, *, status: TaskStatus | None = None, owner: str | None = None, open_only: bool = False
    ) -> list[Task]:
        """Oldest first. An `owner` of "" gives those that nobody has."""
        _check_status(status)
        owner = owner and _name(owner, "owner")
        self._follow_questions()
        return self._linked(
            task
            for task in (self._tasks.open() if open_only else self._tasks.all())
            if status in (None, task.status) and owner in (None, task.owner or "")
        )

    def task_get(self, task_id: str) -> Task:
        self._follow_questions()
        return self._linked([self._task(task_id)])[0]

    def backlog(self) -> list[Task]:
        """The open tasks, without the questions that nobody has claimed. One query where there are none."""
        if not self._tasks.backlog():
            return []
        self._follow_questions()
        return self._linked(self._tasks.backlog())

    def _task(self, task_id: str) -> Task:
        task_id = printable(task_id[:MOST_NAME_CHARACTERS])
        if task := self._tasks.get(task_id):
            return task
        raise NwbtuiError(
            "unknown_task", f"There is no task {task_id}.", ["List the tasks to see their ids."]
        )

    def _linked(self, tasks: Iterable[Task]) -> list[Task]:
        open_ids, blocks = set(), defaultdict(list)
        for task in self._tasks.open():
            open_ids.add(task.id)
            for blocker in task.blocked_by:
                blocks[blocker].append(task.id)
        return [
            task.model_copy(
                update={
                    "waiting_for": [each for each in task.blocked_by if each in open_ids],
                    "blocks": blocks[task.id],
                }
            )
            for task in tasks
        ]

    def _check_room(self) -> None:
        if sum(not task.question for task in self._tasks.backlog()) >= MOST_OPEN_TASKS:
            message = f"{MOST_OPEN_TASKS:,} tasks are open, which is the limit."
            raise NwbtuiError("too_many_tasks", message, ["Complete or cancel some."])

    def _block(self, task: Task, blockers: Sequence[str]) -> None:
        task.blocked_by = list(dict.fromkeys([*task.blocked_by, *blockers]))
        if len(task.blocked_by) > MOST_BLOCKERS:
            raise _bad(f"At most {MOST_BLOCKERS} tasks can block one.", "Gather some under another task.")
        seen: set[str] = set()
        for blocker in dict.fromkeys(blockers):
            ahead = [self._task(blocker).id]
            while ahead:
                if (each := ahead.pop()) == task.id:
                    raise NwbtuiError(
                        "task_cycle",
                        f"Task {task.id} would wait for itself if {blocker} blocked it.",
                        ["Remove the opposite link first."],
                    )
                # Closed tasks are followed too, as they can be opened again.
                if each not in seen and (found := self._tasks.get(each)):
                    seen.add(each)
                    ahead += found.blocked_by

    def _follow_questions(self) -> None:
        """The sessions have the last word on their questions, so no way of answering need know of tasks."""
        changed, mark = self._store.changed_since(self._mark)
        for session in changed:
            if self._question_changes(session):
                with self._store.database.transaction():
                    for task in self._question_changes(self._store.get(session.id)):
                        self._tasks.save(task.model_copy(update={"updated_at": _now()}))
        self._mark = mark

    def _question_changes(self, session: Session) -> list[Task]:
        known = {task.id: task for task in self._tasks.of_session(session.id)}
        wanted = {key: task.model_copy(update={"status": "completed"}) for key, task in known.items()}
        cancelled = bool(session.error and session.error.code == "cancelled")
        for question in reversed(session.questions):
            key = ascii((session.id, question.field or question.prompt))
            task_id = hashlib.sha256(key.encode()).hexdigest()[:ID_CHARACTERS]
            task = known.get(task_id) or Task(
                id=task_id, subject="", creator=PROGRAM, created_at=_now(), updated_at=_now()
            )
            status = task.status if task.open else "pending"
            wanted[task_id] = task.model_copy(
                update={
                    "subject": printable(question.prompt)[:MOST_SUBJECT_CHARACTERS],
                    "description": f"A question of session {session.id}. Answering it completes this task.",
                    "status": "cancelled" if cancelled or question.field in session.skipped else status,
                    "question": question,
                    "session_id": session.id,
                    "dataset_path": session.dataset.dataset_path,
                    "output_dir": session.output_dir,
                }
            )
        return [task for key, task in reversed(wanted.items()) if task != known.get(key)]


def _check_question(task: Task, status: TaskStatus | None, owner: str | None, reworded: bool) -> None:
    if not task.open and (status or owner):
        message = f"Task {task.id} is a question that is no longer asked: it is {task.status}."
        raise NwbtuiError("task_is_question", message, ["Take another task."])
    if reworded or status in ("completed", "cancelled"):
        raise NwbtuiError(
            "task_is_question",
            f"Task {task.id} is a question, which can only be claimed, started or released.",
            [f"Answer it in session {task.session_id}, and it completes."],
        )


def _check_claim(task: Task, sender: str, status: TaskStatus | None, owner: str | None) -> None:
    """An owner may go away for good, so the creator and the person at the app can release or cancel."""
    if task.owner in (None, sender) or (status is None and owner is None):
        return
    if sender in (task.creator, PERSON) and not owner and status in (None, "pending", "cancelled"):
        return
    raise NwbtuiError(
        "task_claimed",
        f"Task {task.id} is claimed by {task.owner}.",
        ["Take another task.", f"Or ask {task.owner} to release it."],
    )


def _check_unblocked(task: Task) -> None:
    if task.waiting_for:
        message = f"Task {task.id} is blocked by {', '.join(task.waiting_for)}."
        raise NwbtuiError("task_blocked", message, ["Complete or cancel what blocks it, or remove the link."])


def _check_status(status: str | None) -> None:
    if status not in (None, *get_args(TaskStatus)):
        raise _bad("There is no such status.", f"Give one of {', '.join(get_args(TaskStatus))}.")


def _text(text: str, what: str, most: int) -> str:
    if len(text) > most:
        raise _bad(f"The {what} has {len(text):,} characters, and the limit is {most:,}.", "Shorten it.")
    if not text.strip():
        raise _bad(f"The {what} is empty.", f"Give the {what}.")
    return printable(text)


def _subject(text: str) -> str:
    return " ".join(_text(text, "subject", MOST_SUBJECT_CHARACTERS).split())


def _description(text: str) -> str:
    return _text(text, "description", MOST_TEXT_CHARACTERS) if text.strip() else ""


def _name(text: str, role: str) -> str:
    return " ".join(_text(text.lower(), f"{role}'s name", MOST_NAME_CHARACTERS).split())


def _actor(text: str, role: str) -> str:
    if (name := _name(text, role)) in (EVERYONE, PROGRAM):
        raise _bad(f'The {role} cannot be "{name}", as that name is reserved.', "Choose another name.")
    return name


def _bad(message: str, remedy: str) -> NwbtuiError:
    return NwbtuiError("bad_value", message, [remedy])


def _new_id() -> str:
    return uuid.uuid4().hex[:ID_CHARACTERS]


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
