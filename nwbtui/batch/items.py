"""Where each recording of a batch stands, and the batch as a whole."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from nwbtui.core.progress import Progress
from nwbtui.core.public_json import Failure, Result, Status
from nwbtui.core.session import Session

State = Status | Literal["skipped"]
UNDER_WAY = ("queued", "converting", "paused", "validating")
Work = Literal["convert", "update", "nothing", "unusable"]


@dataclass(eq=False)
class Item:
    """`work` and `seconds` are the plan's. "skipped" means that it was already done.

    `failure` is a fault that no session holds, such as that of a recording that cannot be opened.
    `waits_for` is the plan's too: what a person has to see to, where that is all that is left or can be done.
    `place` is its key in the store, from the time that it was `submitted_at`.
    """

    path: Path
    size_bytes: int = 0
    work: Work = "convert"
    seconds: float = 0
    waits_for: str = ""
    state: State = "queued"
    session: Session | None = None
    progress: Progress | None = None
    failure: Failure | None = None
    place: bytes = b""
    submitted_at: float = 0

    @property
    def ended(self) -> bool:
        return self.state not in UNDER_WAY

    @property
    def may_change(self) -> bool:
        return not self.ended or self.state == "retrying"

    def fail(self, failure: Failure) -> None:
        self.failure, self.progress = failure, None
        self.state = self.result(checked=False).status
        self.work = self.work if self.state == "cancelled" else "unusable"

    @property
    def fraction(self) -> float:
        if self.ended:
            return 1
        if not self.progress or self.progress.phase in ("starting", "waiting", "reading"):
            return 0
        return 1 if self.progress.phase in ("applying", "validating") else self.progress.percent / 100

    def result(self, *, checked: bool = True) -> Result:
        """Only a `checked` one looks at the disk."""
        if self.session:
            result = (self.session.checked() if checked else self.session).unchecked_result(self.progress)
        else:
            result = Result(session_id="", dataset_path=str(self.path), workflow_stage="initialized")
        return result.fail(self.failure) if self.failure else result


@dataclass(frozen=True)
class Overall:
    """The bytes are those that this run has to convert. `seconds_left` is None until there is a speed."""

    counts: Counter[State]
    done_bytes: int
    total_bytes: int
    bytes_per_second: float

    @classmethod
    def of(cls, items: list[Item], elapsed_seconds: float) -> "Overall":
        counted = [
            item
            for item in items
            if item.work == "convert"
            and item.state not in ("skipped", "failed", "cancelled", "retrying")
            and not (item.ended and not (item.session and item.session.written))
        ]
        done = round(sum(item.size_bytes * item.fraction for item in counted))
        # Over the whole run, so that the time left allows for each recording's start-up and validation.
        speed = done / elapsed_seconds if elapsed_seconds else 0
        return cls(Counter(item.state for item in items), done, sum(i.size_bytes for i in counted), speed)

    @property
    def under_way(self) -> int:
        return sum(number for state, number in self.counts.items() if state in UNDER_WAY)

    @property
    def percent(self) -> float:
        if self.total_bytes:
            return 100 * self.done_bytes / self.total_bytes
        return 0 if self.under_way else 100

    @property
    def seconds_left(self) -> float | None:
        return (self.total_bytes - self.done_bytes) / self.bytes_per_second if self.bytes_per_second else None
