"""A session's work: its files, its stage and its failures. Only the methods here move it from stage to stage."""

import time
from pathlib import Path

from pydantic import Field

from nwbtui.core.alignment import Alignment
from nwbtui.core.outputs import mount_of, report_path_of, stamp_of
from nwbtui.core.public_json import Failure, OverallStatus, Receipt, Shape, Stage
from nwbtui.core.source_plan import Applied

Plain = str | list[str] | None


class Output(Shape):
    """One NWB file. `applied` is the metadata last written to it, and `stamp` its size and time since."""

    label: str
    path: str
    verified: bool
    stamp: str = ""
    applied: dict[str, Plain] = {}
    sources: Applied = Applied()
    status: OverallStatus | None = None
    summary: str = ""
    # Those that the file itself records.
    clocks: list[Alignment] = []
    # Set only in a checked session, for a file that is gone or has changed.
    lapsed: bool = Field(default=False, exclude=True)

    @property
    def report_path(self) -> Path:
        return report_path_of(Path(self.path))

    @property
    def alignments(self) -> list[Alignment]:
        """Of its streams and its sources, with those that were left out as their sync is not proved."""
        main = next((each for each in self.clocks), Alignment(source="", aligned=True))
        told = {
            "main_clock": main.main_clock,
            "main_span_seconds": main.main_span_seconds,
            "nwb_file": self.path,
        }
        latest = {each.source: each for each in (*self.clocks, *self.sources.alignments)}
        return [each.model_copy(update=told) for each in latest.values()]

    def has_changed(self) -> bool:
        return stamp_of(Path(self.path)) != self.stamp


class Incident(Shape):
    """A fault that waits for a person. `count` is the failures in a row, and `when` the time of the last.

    A session's incident has the session's id. One about the store itself has no `session_id`.
    """

    id: str
    session_id: str | None = None
    dataset_path: str | None = None
    code: str
    cause: str
    remedies: list[str] = []
    count: int = 1
    when: float


class Retry(Shape):
    """`failures` counts failures in a row, and `retries` the tries that nobody asked for.

    `retry_at` is the time of the next of those, in seconds since 1970.
    """

    error: Failure | None = None
    retry_at: float | None = None
    retries: int = 0
    failures: int = 0
    failed_at: float = 0
    dismissed: bool = False

    def claim_retry(self, until: float) -> None:
        """No other process tries it before then."""
        self.retry_at, self.retries = until, self.retries + 1


class Work(Retry):
    """`revision` rises with each change that the files must follow; `finished_revision` is the one they show.

    In the same way `fingerprint` is that of the source, and `written_fingerprint` that of what was written.
    `started_at` is when its last worker began, and `output_mount` where the output's disk was then attached.
    """

    stage: Stage = "initialized"
    revision: int = 0
    finished_revision: int = -1
    fingerprint: str = ""
    written_fingerprint: str | None = None
    outputs: list[Output] = []
    receipt: Receipt | None = None
    data_warnings: list[str] = []
    started_at: float = 0
    output_mount: str = ""

    @property
    def running(self) -> bool:
        return self.stage in ("converting", "evaluating")

    @property
    def written(self) -> bool:
        return self.written_fingerprint == self.fingerprint

    @property
    def up_to_date(self) -> bool:
        return self.written and self.finished_revision == self.revision and not self.error

    @property
    def is_away(self) -> bool:
        """Whether the output's disk is no longer attached. Its empty mount point may well be there."""
        return bool(self.output_mount) and mount_of(Path(self.output_mount)) != self.output_mount

    @property
    def overall_status(self) -> OverallStatus | None:
        """That of the worst file."""
        ranked: tuple[OverallStatus, ...] = ("failed", "passed_with_warnings", "passed")
        return next((each for each in ranked if any(output.status == each for output in self.outputs)), None)

    def collect(self) -> None:
        """Its headers and notes have been weighed."""
        if self.stage == "initialized":
            self.stage = "collecting_metadata"

    def ask(self, output_mount: str) -> None:
        """Someone wants it brought up to date. It has no worker."""
        if not self.error and not self.running:
            self.failures = 0
        self.retries, self.output_mount = 0, output_mount
        self.try_again()

    def try_again(self) -> None:
        """Put any failure behind it, so that it waits for a worker."""
        if self.error or self.running:
            self.finished_revision = -1
        if self.error or self.running or not self.written:
            self.stage = "collecting_metadata"
        self.error, self.retry_at = None, None

    def begin(self, output_mount: str) -> None:
        """A worker has its lease."""
        self.stage = "evaluating" if self.written else "converting"
        self.started_at, self.output_mount = time.time(), output_mount

    def wrote(self, fingerprint: str) -> None:
        self.stage, self.written_fingerprint = "evaluating", fingerprint

    def complete(self, revision: int) -> None:
        """Its files are validated, and show that revision. With -1, a worker is to check them again."""
        self.stage, self.error, self.retry_at, self.retries = "completed", None, None, 0
        self.finished_revision = revision

    def fail(self, failure: Failure, retry_at: float | None) -> None:
        self.stage, self.error, self.dismissed = "failed", failure, False
        self.failures, self.failed_at, self.retry_at = self.failures + 1, time.time(), retry_at
