"""Messages and tasks, which let people and programs share a backlog. Times are ISO 8601."""

from typing import Literal

from nwbtui.core.public_json import Question, Shape

EVERYONE = "all"
# Whoever is at the app.
PERSON = "user"
# The creator of the tasks that stand for questions.
PROGRAM = "nwbtui"

MOST_NAME_CHARACTERS = 64
MOST_SUBJECT_CHARACTERS = 200
MOST_TEXT_CHARACTERS = 10_000
MOST_MESSAGES_AT_ONCE = 1000
MOST_BLOCKERS = 100
MOST_OPEN_TASKS = 5000

TaskStatus = Literal["pending", "in_progress", "completed", "cancelled"]


class Message(Shape):
    """`read` is whether the reader who asked had read it before."""

    id: str
    sender: str
    to: str
    text: str
    sent_at: str
    read: bool = False


class Task(Shape):
    """`waiting_for` is those of `blocked_by` that are still open, and `blocks` the open tasks that name this one.

    A task that stands for a session's question has `question`, `session_id`, `dataset_path` and `output_dir`.
    """

    id: str
    subject: str
    description: str = ""
    creator: str
    owner: str | None = None
    status: TaskStatus = "pending"
    blocked_by: list[str] = []
    waiting_for: list[str] = []
    blocks: list[str] = []
    created_at: str
    updated_at: str
    question: Question | None = None
    session_id: str | None = None
    dataset_path: str | None = None
    output_dir: str | None = None

    @property
    def open(self) -> bool:
        return self.status in ("pending", "in_progress")
