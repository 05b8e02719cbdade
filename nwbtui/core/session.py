"""A session: one recording's way to one output folder. The store keeps these."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal, Self

from pydantic import Field

from nwbtui.core.evidence import Claim, Evidence, Examination
from nwbtui.core.outputs import (
    PREVIEW_ENDING,
    PREVIEW_NOTICE,
    ZARR_ENDING,
    ending_of,
    report_path_of,
    stamp_of,
)
from nwbtui.core.public_json import (
    Dataset,
    Failure,
    NotConverted,
    Offer,
    Question,
    Receipt,
    Report,
    Result,
    Shape,
    Stage,
    Status,
    Value,
)
from nwbtui.core.receipt import as_it_stands
from nwbtui.core.settings import Preset

AgentName = Literal["conversation", "conversion", "evaluation"]
Phase = Literal["starting", "waiting", "paused", "reading", "writing", "verifying", "applying", "validating"]
Plain = str | list[str] | None


class Progress(Shape):
    phase: Phase = "starting"
    done_bytes: int = 0
    total_bytes: int = 0
    bytes_per_second: float = 0

    @property
    def percent(self) -> float:
        return 100 * self.done_bytes / self.total_bytes if self.total_bytes else 0

    @property
    def seconds_left(self) -> float | None:
        return (self.total_bytes - self.done_bytes) / self.bytes_per_second if self.bytes_per_second else None


class ChatMessage(Shape):
    """`asks` marks one that puts a question to the user."""

    number: int
    speaker: Literal["user"] | AgentName
    text: str
    asks: bool = False


class Tokens(Shape):
    """What language models have read and written for one session."""

    sent: int = 0
    received: int = 0


class Step(Shape):
    """One request that an agent handled."""

    at: str
    agent: AgentName
    action: str
    outcome: str
    seconds: float


class Output(Shape):
    """One NWB file. `applied` is the metadata last written to it, and `stamp` its size and time since."""

    label: str
    path: str
    verified: bool
    stamp: str = ""
    applied: dict[str, Plain] = {}
    status: Status | None = None
    summary: str = ""
    # Set only in a checked session, for a file that is gone or has changed.
    lapsed: bool = Field(default=False, exclude=True)

    @property
    def report_path(self) -> Path:
        return report_path_of(Path(self.path))

    def has_changed(self) -> bool:
        return stamp_of(Path(self.path)) != self.stamp


class Answers(Shape):
    """All of a session that the user's word sets. Earlier ones are kept for "undo"."""

    given: dict[str, Claim]
    given_warnings: dict[str, str]
    skipped: list[str]
    timezone: str | None
    reader_options: dict[str, str]

    @classmethod
    def of(cls, session: "Session") -> "Answers":
        return cls.model_validate(session.model_dump(include=set(cls.model_fields)))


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


class Session(Shape):
    """`revision` rises with each change that the files must follow; `finished_revision` is the one they show.

    In the same way `fingerprint` is that of the source, and `written_fingerprint` that of what was written.
    `folder` is the one that the receipt is to cover, if any.
    A `watched` session replaces its own files when the recording has grown.
    `evidence` is `headers` with what notes, a model and the library add. `draft` is a model's proposal,
    which counts for nothing until the user accepts it.
    `failures` counts failures in a row, and `retries` the tries that nobody asked for. `retry_at` is the time
    of the next of those, in seconds since 1970.
    """

    id: str
    dataset: Dataset
    output_dir: str
    name: str
    stage: Stage = "initialized"
    revision: int = 0
    finished_revision: int = -1
    fingerprint: str = ""
    written_fingerprint: str | None = None

    folder: str | None = None
    timezone: str | None = None
    overwrite: bool = False
    watched: bool = False
    use_model: bool = True
    sheet: str | None = None
    compression: Preset | None = None
    zarr: bool = False
    preview: bool = False
    reader_options: dict[str, str] = {}
    reader_questions: list[Question] = []
    examination: Examination | None = None
    offers: list[Offer] = []

    evidence: Evidence = Evidence()
    headers: Evidence = Evidence()
    model_claims: list[Claim] = []
    draft: list[Claim] = []
    tokens: Tokens = Tokens()
    given: dict[str, Claim] = {}
    given_warnings: dict[str, str] = {}
    skipped: list[str] = []
    undo: list[Answers] = []

    metadata: dict[str, Value] = {}
    questions: list[Question] = []
    start_times: dict[str, str] = {}
    timezone_used: str | None = None
    metadata_warnings: list[str] = []

    outputs: list[Output] = []
    receipt: Receipt | None = None
    data_warnings: list[str] = []
    error: Failure | None = None

    retry_at: float | None = None
    retries: int = 0
    failures: int = 0
    failed_at: float = 0
    dismissed: bool = False
    output_mount: str = ""

    @property
    def behind(self) -> bool:
        """Whether there is work for a worker, and nothing to hold it up."""
        if self.running or self.error:
            return False
        return self.finished_revision != self.revision if self.written else self.can_write

    @property
    def due(self) -> float | None:
        """From when it needs tending, if at all."""
        if self.running or self.behind:
            return 0
        return self.retry_at if self.error else None

    @property
    def incident(self) -> Incident | None:
        if not self.error or self.error.code == "cancelled" or self.retry_at is not None or self.dismissed:
            return None
        return Incident(
            id=self.id,
            session_id=self.id,
            dataset_path=self.dataset.dataset_path,
            code=self.error.code,
            cause=self.error.message,
            remedies=self.error.remedies,
            count=max(1, self.failures),
            when=self.failed_at,
        )

    @property
    def lock_path(self) -> Path:
        return Path(self.output_dir) / f".{self.name}.lock"

    @property
    def running(self) -> bool:
        return self.stage in ("converting", "evaluating")

    @property
    def written(self) -> bool:
        return self.written_fingerprint == self.fingerprint

    @property
    def standing_receipt(self) -> Receipt | None:
        """By what the store knows. A front shows that of a `checked` session, which has seen the disk too."""
        harmed = self.error and not all(output.verified for output in self.outputs)
        return self.receipt if self.written and not harmed else None

    def checked(self) -> Self:
        """A copy to show, never to save, without the claims that the disk no longer bears out.

        A receipt may say that the original can go, so it lapses once an output is not as it was left.
        """
        outputs = [
            output.model_copy(update={"verified": False, "lapsed": True})
            if not output.stamp or output.has_changed()
            else output
            for output in self.outputs
        ]
        receipt = None if any(output.lapsed for output in outputs) else self.standing_receipt
        receipt = receipt and as_it_stands(receipt, self.output_test())
        return self.model_copy(update={"outputs": outputs, "receipt": receipt})

    def output_test(self) -> Callable[[Path], bool]:
        """Tells what nwbtui made of this recording, which a receipt leaves out if it lies in the covered folder."""
        folder, stem = Path(self.output_dir), self.name.removesuffix(self.ending)
        names = set()
        for ending in ("", PREVIEW_ENDING, ZARR_ENDING):
            names.add(f".{stem}{ending}.lock")
            for label in self.evidence.starts:
                file = Path(f"{stem}{'_' if label else ''}{label}{ending or '.nwb'}")
                names |= {file.name, report_path_of(file).name, file.with_suffix(".report.html").name}
        working = tuple(f".{name}." for name in names)

        def is_output(path: Path) -> bool:
            parts = path.relative_to(folder).parts if path.is_relative_to(folder) else ()
            return bool(parts) and (parts[0] in names or parts[0].startswith((*working, ".nwbtui-batch-")))

        return is_output

    @property
    def warnings(self) -> list[str]:
        return list(dict.fromkeys([*(self.data_warnings or self.dataset.problems), *self.metadata_warnings]))

    @property
    def can_write(self) -> bool:
        return not self.reader_questions and self.start_times.keys() >= self.evidence.starts.keys()

    @property
    def next_question(self) -> Question | None:
        """The one to ask now. Skipped questions stay open, but are not asked again."""
        return next((each for each in self.questions if each.field not in self.skipped), None)

    @property
    def ending(self) -> str:
        """Of a preview's or a Zarr output's name. `name` has it too, which keeps their sessions apart."""
        return ending_of(self.zarr, self.preview)

    def output_path(self, label: str) -> Path:
        stem = self.name.removesuffix(self.ending)
        return Path(self.output_dir) / f"{stem}{'_' if label else ''}{label}{self.ending or '.nwb'}"

    def values_for(self, label: str) -> dict[str, Plain]:
        """The metadata of one experiment's file."""
        values = {field: value.value for field, value in self.metadata.items() if value.value is not None}
        values.pop("session_start_time", None)
        if label in self.start_times:
            values["session_start_time"] = self.start_times[label]
        if label and "session_id" in values:
            values["session_id"] = f"{values['session_id']}-{label}"
        if self.preview:
            values["description"] = f"{PREVIEW_NOTICE} {values.get('description', '')}".strip()
        return dict(values)

    def unapplied(self, output: Output) -> dict[str, Plain]:
        """What must change in a file. The rest is left alone, as the file may have been edited since."""
        values = self.values_for(output.label)
        fields = {**output.applied, **values}
        return {
            field: values.get(field) for field in fields if values.get(field) != output.applied.get(field)
        }

    def result(self, progress: Progress | None = None) -> Result:
        """Looks at the disk, so that it claims only what still holds."""
        return self.checked().unchecked_result(progress)

    def unchecked_result(self, progress: Progress | None = None) -> Result:
        """For a screen, which may not wait on the disk. Its `verified` and `receipt` are not to be shown."""
        first = self.outputs[0] if self.outputs else None
        statuses = {output.status for output in self.outputs}
        ranked: tuple[Status, ...] = ("failed", "passed_with_warnings", "passed")
        worst = next((status for status in ranked if status in statuses), None)
        # Writing is nearly all of the work; the rest is kept back so that 100 means done.
        percent = {"completed": 100, "evaluating": 95}.get(
            self.stage, progress.percent * 0.95 if progress else 0
        )
        receipt = self.standing_receipt
        entries = sorted(receipt.files, key=lambda entry: entry.rank) if receipt else []
        return Result(
            session_id=self.id,
            dataset_path=self.dataset.dataset_path,
            workflow_stage=self.stage,
            progress_percentage=round(percent, 1),
            nwb_files=[output.path for output in self.outputs],
            nwb_file_path=first.path if first else None,
            verified=self.written and bool(first) and all(output.verified for output in self.outputs),
            validation_report_path=str(first.report_path) if first and first.status else None,
            overall_status=worst,
            summary=self._summary(worst),
            metadata=self.metadata,
            questions=self.questions,
            requires_clarification=bool(self.questions),
            warnings=self.warnings,
            not_converted=[
                NotConverted(path=entry.path, reason=entry.reason)
                for entry in entries
                if entry.fate == "not_converted" or entry.left_behind
            ],
            receipt=receipt,
            offers=self.offers,
            timezone=self.timezone_used,
            error=self.error,
        )

    def _summary(self, worst: Status | None) -> str:
        if self.error:
            return self.error.message
        if self.stage == "completed":
            if lapsed := next((output for output in self.outputs if output.lapsed), None):
                return (
                    f"{lapsed.path} was changed, moved or deleted after it was verified. Keep the original, "
                    "and convert it again."
                )
            lead = f"{len(self.outputs)} files were written. " if len(self.outputs) > 1 else ""
            return lead + next(output.summary for output in self.outputs if output.status == worst)
        if self.running:
            return "The conversion is running."
        return (
            "Ready to convert." if self.can_write else "Nothing can be written until a question is answered."
        )


class SavedReport(Report):
    """The JSON beside an NWB file: its Report, and enough to take the session up again without the store."""

    format_version: Literal[1] = 1
    metadata: dict[str, Value] = {}
    timezone: str | None = None
    warnings: list[str] = []
    receipt: Receipt | None = None
    session: Session | None = None

    @classmethod
    def read(cls, path: Path) -> Self | None:
        """None for one that is absent or cannot be understood."""
        try:
            return cls.from_json(path.read_bytes()) if path.is_file() else None
        except (OSError, ValueError, RecursionError):
            return None
