"""One row of the browser: a recording with its session, or an NWB file, and the state that it is in."""

import asyncio
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING

from nwbtui.core.chat import ChatMessage, Step
from nwbtui.core.progress import Progress
from nwbtui.core.public_json import Dataset, Failure, Status
from nwbtui.core.review import Review
from nwbtui.core.session import SavedReport, Session
from nwbtui.core.study import StudyRow
from nwbtui.study.row import row_of
from nwbtui.study.session_files import SessionFiles
from nwbtui.tui.safe_text import BAD, BUSY, GOOD, QUIET, WARNING

if TYPE_CHECKING:
    from nwbtui.core.sighting import Sighting

NWB_FORMAT = "nwb"


class State(Enum):
    """How each status is shown, and what only the app can see: a row with no session yet, or an NWB file."""

    NEW = ("○ new", QUIET, "Not converted yet")
    PROBLEM = ("! problem", WARNING, "Not converted yet, and something is wrong with its files")
    RECORDING = ("● recording", BUSY, "The rig is still writing it")
    ARRIVING = ("↓ arriving", BUSY, "Its files are still being copied, or have yet to settle")
    QUEUED = ("○ queued", BUSY, "Waiting its turn to be converted")
    OPENING = ("▶ opening", BUSY, "Reading its headers and notes")
    CONVERTING = ("▶ converting", BUSY, "Writing and verifying the NWB file")
    PAUSED = ("■ paused", BUSY, "Waiting while a rig records to the same disk")
    RETRYING = ("! retrying", WARNING, "It failed, and will be tried again by itself")
    VALIDATING = ("▶ validating", BUSY, "Checking the file against DANDI's rules")
    NEEDS_YOU = ("? needs you", WARNING, "A question is open in the chat")
    CRITICAL = ("✗ critical", BAD, "DANDI would refuse the file: see Validation")
    PARTIAL = ("! partial", WARNING, "The file does not hold all of the data: see Receipt")
    CHANGED = ("! changed", WARNING, "The recording, a value or the file changed: convert again")
    DONE = ("✓ done", GOOD, "Written and verified, with no critical issue")
    CANCELLED = ("■ cancelled", QUIET, "Stopped before it was finished")
    FAILED = ("✗ failed", BAD, "The chat says why, and what to do")
    UNCHECKED = ("○ unchecked", QUIET, "An NWB file that is validated when you choose it")
    VALID = ("✓ valid", GOOD, "An NWB file with no critical issue")
    UNREADABLE = ("✗ unreadable", BAD, "An NWB file that does not open: see Validation")

    def __init__(self, label: str, tone: str, meaning: str) -> None:
        self.label, self.tone, self.meaning = label, tone, meaning

    @classmethod
    def of(cls, status: Status) -> "State":
        return cls[status.upper().replace(" ", "_")]


UNFINISHED = {"recording": State.RECORDING, "arriving": State.ARRIVING}
BEFORE_WORK = {**UNFINISHED, "queued": State.QUEUED}


@dataclass(frozen=True)
class Details:
    """What is read only for the recording that is on show. `session` is the one the reports were read for."""

    session: Session | None = None
    chat: list[ChatMessage] = field(default_factory=list)
    history: list[Step] = field(default_factory=list)
    reports: list[SavedReport] = field(default_factory=list)


@dataclass(eq=False)
class Recording:
    """`failure` is that of the last request, which the store may know nothing of.

    `reviews` are its NWB files as last read, and `unread` says why others could not be.
    `asides` is the chat of an NWB file, which has no session to keep it in.
    `sighting` is how a live watcher sees it. `on_disk` is what a scan found of its session, and `last_row` its
    row when the app last ran, which stands in until the store has been read.
    """

    dataset: Dataset
    name: str
    format_title: str
    session: Session | None = None
    progress: Progress | None = None
    sighting: "Sighting | None" = None
    on_disk: SessionFiles | None = None
    last_row: StudyRow | None = None
    details: Details = field(default_factory=Details)
    failure: Failure | None = None
    opening: bool = False
    marked: bool = False
    queued: bool = False
    packing: bool = False
    reviews: dict[Path, Review] = field(default_factory=dict)
    unread: dict[Path, Failure] = field(default_factory=dict)
    asides: list[ChatMessage] = field(default_factory=list)
    checking: int = 0
    # Requests take turns, so that two quick answers meet their questions in order.
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)

    @property
    def path(self) -> str:
        return self.dataset.dataset_path

    @property
    def running(self) -> bool:
        return self.session is not None and self.session.running

    @property
    def asking(self) -> bool:
        return self.session is not None and bool(self.session.questions)

    @property
    def unreadable(self) -> bool:
        return not self.session and self.session_files.unreadable

    @property
    def lacks_samples(self) -> bool:
        return not self.session and bool(self.dataset.problems) and self.dataset.duration_seconds == 0

    @property
    def unfinished(self) -> bool:
        return self.sighting is not None and self.sighting.state in UNFINISHED

    @property
    def is_nwb(self) -> bool:
        return self.dataset.format == NWB_FORMAT

    @property
    def markable(self) -> bool:
        return not self.is_nwb and not self.unfinished

    @property
    def files(self) -> list[Path]:
        if self.is_nwb:
            return [Path(self.path)]
        return [Path(output.path) for output in self.session.outputs] if self.session else []

    @property
    def session_files(self) -> SessionFiles:
        """With the latest figures, which a session or a watcher may have given since the scan."""
        if self.on_disk is None:
            return SessionFiles(dataset=self.dataset)
        same = self.on_disk.dataset is self.dataset
        return self.on_disk if same else self.on_disk.model_copy(update={"dataset": self.dataset})

    def study_row(self, top: Path) -> StudyRow:
        if self.last_row and not self.session:
            return self.last_row
        return row_of(str(top), self.session_files, self.session, self.progress)

    def keep(self, path: Path, review: Review) -> None:
        self.reviews[path] = review
        self.unread.pop(path, None)

    def in_view(self) -> dict[Path, Review]:
        """Each file's review. Until a file is read, its saved report stands in."""
        saved = {report.nwb_file_path: report for report in self.details.reports}
        stand_ins = {
            Path(each.path): Review(path=each.path, stamp=each.stamp, report=report, values=each.applied)
            for each in (self.details.session.outputs if self.details.session else ())
            if (report := saved.get(each.path))
        }
        return stand_ins | self.reviews

    @property
    def state(self) -> State:
        return self._file_state() if self.is_nwb else self._session_state()

    def _file_state(self) -> State:
        if review := self.reviews.get(Path(self.path)):
            return State.CRITICAL if review.report.overall_status == "failed" else State.VALID
        return State.VALIDATING if self.checking else State.UNREADABLE if self.unread else State.UNCHECKED

    def _session_state(self) -> State:
        session = self.session
        if self.opening and not self.running:
            return State.OPENING
        if self.queued and not self.running:
            return State.QUEUED
        seen = self.sighting.state if self.sighting else ""
        if seen in BEFORE_WORK and not self.running:
            return BEFORE_WORK[seen]
        if session is None:
            return (
                State.FAILED
                if self.failure or seen == "failed"
                else State.PROBLEM
                if self.dataset.problems
                else State.NEW
            )
        state = State.of(session.status(self.progress))
        # The scan has seen the recording since the session did.
        resized = session.dataset.total_size_bytes != self.dataset.total_size_bytes
        return State.CHANGED if resized and state in (State.DONE, State.PARTIAL, State.CRITICAL) else state
