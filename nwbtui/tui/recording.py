"""One row of the browser: a recording, its session if it has one, and the state that they add up to."""

import asyncio
from dataclasses import dataclass, field
from enum import Enum

from nwbtui.core.session import ChatMessage, Progress, SavedReport, Session, Step
from nwbtui.core.shapes import Dataset, Failure
from nwbtui.tui.wording import BAD, BUSY, GOOD, QUIET, WARNING


class State(Enum):
    NEW = ("○ new", QUIET, "Not converted yet")
    PROBLEM = ("! problem", WARNING, "Not converted yet, and something is wrong with its files")
    OPENING = ("▶ opening", BUSY, "Reading its headers and notes")
    CONVERTING = ("▶ converting", BUSY, "Writing and verifying the NWB file")
    VALIDATING = ("▶ validating", BUSY, "Checking the file against DANDI's rules")
    NEEDS_YOU = ("? needs you", WARNING, "A question is open in the chat")
    CRITICAL = ("✗ critical", BAD, "Verified, but DANDI would refuse it: see Validation")
    PARTIAL = ("! partial", WARNING, "The file does not hold all of the data: see Receipt")
    CHANGED = ("! changed", WARNING, "The recording or a value has changed: convert it again")
    DONE = ("✓ done", GOOD, "Written and verified, with no critical issue")
    CANCELLED = ("■ cancelled", QUIET, "Stopped before it was finished")
    FAILED = ("✗ failed", BAD, "The chat says why, and what to do")

    def __init__(self, label: str, tone: str, meaning: str) -> None:
        self.label, self.tone, self.meaning = label, tone, meaning


@dataclass(frozen=True)
class Details:
    """What is read only for the recording that is on show. `session` is the one the reports were read for."""

    session: Session | None = None
    chat: list[ChatMessage] = field(default_factory=list)
    history: list[Step] = field(default_factory=list)
    reports: list[SavedReport] = field(default_factory=list)


@dataclass(eq=False)
class Recording:
    """`failure` is that of the last request, which the store may know nothing of."""

    dataset: Dataset
    name: str
    format_title: str
    session: Session | None = None
    progress: Progress | None = None
    details: Details = field(default_factory=Details)
    failure: Failure | None = None
    opening: bool = False
    # Requests take turns, so that two quick answers meet their questions in order.
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)

    @property
    def path(self) -> str:
        return self.dataset.dataset_path

    @property
    def running(self) -> bool:
        return self.session is not None and self.session.running

    @property
    def state(self) -> State:
        session = self.session
        if self.opening and not self.running:
            return State.OPENING
        if session is None:
            return State.FAILED if self.failure else State.PROBLEM if self.dataset.problems else State.NEW
        if session.error:
            return State.CANCELLED if session.error.code == "cancelled" else State.FAILED
        if session.next_question or (session.questions and not session.running):
            return State.NEEDS_YOU
        if session.running:
            return State.CONVERTING if session.stage == "converting" else State.VALIDATING
        if session.stage != "completed":
            return State.NEW
        resized = session.dataset.total_size_bytes != self.dataset.total_size_bytes
        if resized or not session.written or session.revision != session.finished_revision:
            return State.CHANGED
        if session.receipt and not session.receipt.holds_all_data:
            return State.PARTIAL
        return State.CRITICAL if any(output.status == "failed" for output in session.outputs) else State.DONE
