"""A session: one recording's way to one output folder. The store keeps these."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from nwbtui.core.chat import Tokens
from nwbtui.core.evidence import Claim, Evidence, Examination
from nwbtui.core.folder import VIDEO_FOLDER
from nwbtui.core.options import Options
from nwbtui.core.outputs import (
    PREVIEW_ENDING,
    PREVIEW_NOTICE,
    ZARR_ENDING,
    kept_beside,
)
from nwbtui.core.pack import MayDelete, may_delete, restated
from nwbtui.core.progress import Progress
from nwbtui.core.public_json import (
    Dataset,
    NotConverted,
    Offer,
    OverallStatus,
    Question,
    Receipt,
    Report,
    Result,
    Shape,
    Status,
    Value,
)
from nwbtui.core.receipt import as_it_stands
from nwbtui.core.sent import sent_state
from nwbtui.core.source_plan import SourcePlan
from nwbtui.core.work import Incident, Output, Plain, Work

_ORIGINS = (
    (None, "^None$"),
    ("user", "^user$"),
    ("settings", "^settings$"),
    ("path", "^the path$"),
    ("recognised", "^folder name, known to"),
    ("worked_out", "^worked out"),
    ("library", r"^library(?![\w./-])"),
    ("model", r"^model(?![\w./-])"),
    ("notes", r"^(?!header).*:\d+$"),
    ("session", "^session "),
)


class Answers(Shape):
    """All of a session that the user's word sets. Earlier ones are kept for "undo"."""

    given: dict[str, Claim] = {}
    given_warnings: dict[str, str] = {}
    skipped: list[str] = []
    timezone: str | None = None
    reader_options: dict[str, str] = {}

    @staticmethod
    def of(session: "Session") -> "Answers":
        return Answers.model_validate(session.model_dump(include=set(Answers.model_fields)))


class Findings(Shape):
    """What was read of a recording, and what was made of it.

    `evidence` is `headers` with what notes, a model and the library add. `draft` is a model's proposal,
    which counts for nothing until the user accepts it. `folder` is the one that the receipt is to cover, if any.
    `source_options` are those of the reader's options that are for the sources in the `plan`, and not for the
    recording: they change no sample.
    """

    folder: str | None = None
    plan: SourcePlan = SourcePlan()
    source_options: dict[str, str] = {}
    from_recipe: Evidence = Evidence()
    reader_questions: list[Question] = []
    examination: Examination | None = None
    offers: list[Offer] = []
    evidence: Evidence = Evidence()
    headers: Evidence = Evidence()
    model_claims: list[Claim] = []
    draft: list[Claim] = []
    metadata: dict[str, Value] = {}
    questions: list[Question] = []
    start_times: dict[str, str] = {}
    timezone_used: str | None = None
    timezone_guessed: bool = False
    metadata_warnings: list[str] = []


class Session(Work, Findings, Answers, Options):
    """Its four parts are stored as one flat JSON object."""

    id: str
    dataset: Dataset
    output_dir: str
    name: str
    tokens: Tokens = Tokens()
    undo: list[Answers] = []
    # Why the pack that its recipe asks for could not be made.
    pack_fault: str = ""
    # Set only in a checked session.
    may_delete: MayDelete = Field(default=MayDelete(), exclude=True)
    sent: bool = Field(default=False, exclude=True)

    @model_validator(mode="before")
    @classmethod
    def _with_origins(cls, stored: Any) -> Any:
        """Release 0.1.0 told a value's origin by the words of its source alone."""
        if isinstance(stored, dict) and "stage" in stored and "started_at" not in stored:
            _add_origins(stored)
            stored["timezone_guessed"] = str(stored.get("timezone_used")).endswith("this machine's zone")
        return stored

    @property
    def behind(self) -> bool:
        """Whether there is work for a worker, and nothing to hold it up."""
        if self.running or self.error:
            return False
        return self.finished_revision != self.revision if self.written else self.can_write

    @property
    def due(self) -> float | None:
        """From when the scheduler has to see to it, if at all."""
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
        receipt = receipt and as_it_stands(receipt, self.output_test(), Path(self.output_dir))
        verdict = may_delete(outputs, Path(self.folder or self.dataset.dataset_path))
        receipt = receipt and restated(receipt, verdict)
        sent = sent_state(Path(output.path) for output in outputs) == "sent"
        return self.model_copy(
            update={"outputs": outputs, "receipt": receipt, "sent": sent, "may_delete": verdict}
        )

    def output_test(self) -> Callable[[Path], bool]:
        """Tells what nwbtui made of this recording, which a receipt leaves out if it lies in the covered folder."""
        folder, stem = Path(self.output_dir), self.name.removesuffix(self.ending)
        names = {VIDEO_FOLDER}
        for ending in ("", PREVIEW_ENDING, ZARR_ENDING):
            names.add(f".{stem}{ending}.lock")
            for label in self.evidence.starts:
                file = Path(f"{stem}{'_' if label else ''}{label}{ending or '.nwb'}")
                names |= {each.name for each in kept_beside(file)}
        working = tuple(f".{name}." for name in names)

        def is_output(path: Path) -> bool:
            parts = path.relative_to(folder).parts if path.is_relative_to(folder) else ()
            return bool(parts) and (parts[0] in names or parts[0].startswith((*working, ".nwbtui-batch-")))

        return is_output

    @property
    def warnings(self) -> list[str]:
        of_data = self.data_warnings or self.dataset.problems
        of_sources = [warning for output in self.outputs for warning in output.sources.warnings]
        of_pack = [self.pack_fault] if self.pack_fault and not self.may_delete.allowed else []
        return list(dict.fromkeys([*of_data, *of_sources, *of_pack, *self.metadata_warnings]))

    @property
    def recording_options(self) -> dict[str, str]:
        """The options with which the recording itself is read."""
        return self.plan.own_options | options_less(self.reader_options, self.source_options)

    @property
    def source_questions(self) -> list[Question]:
        """Those that keep a source out of a file. They lapse when the plan changes, until it is tried again."""
        tried = (each.sources for each in self.outputs if each.sources.digest == self.plan.digest)
        return list({question.field: question for each in tried for question in each.questions}.values())

    def lags(self, output: Output) -> bool:
        """Whether a file has yet to follow a change of the metadata or of the plan."""
        return bool(self.unapplied(output)) or output.sources.digest != self.plan.digest

    @property
    def can_write(self) -> bool:
        return not self.reader_questions and self.start_times.keys() >= self.evidence.starts.keys()

    @property
    def next_question(self) -> Question | None:
        """The one to ask now. Skipped questions stay open, but are not asked again."""
        return next((each for each in self.questions if each.field not in self.skipped), None)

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

    def activity(self, progress: Progress | None = None) -> Status | None:
        """What its worker is doing, or that it waits for one. None if there is no work to be done."""
        if not self.running:
            return "queued" if self.behind else None
        if progress and progress.phase == "paused":
            return "paused"
        return "converting" if self.stage == "converting" else "validating"

    def status(self, progress: Progress | None = None) -> Status:
        """How it stands, for every front. Only a `checked` session knows whether its files are still there."""
        if self.error:
            stopped: Status = "cancelled" if self.error.code == "cancelled" else "failed"
            return stopped if self.retry_at is None else "retrying"
        if self.next_question or (self.questions and not self.running):
            return "needs you"
        if activity := self.activity(progress):
            return activity
        if self.stage != "completed":
            return "new"
        if not self.written or any(output.lapsed for output in self.outputs):
            return "changed"
        receipt = self.standing_receipt
        # A loss is a critical issue too, but no fix clears it.
        if self.overall_status == "failed" and not (receipt and receipt.losses):
            return "critical"
        whole = (not receipt or receipt.holds_all_data) and all(output.verified for output in self.outputs)
        return "done" if whole else "partial"

    def result(self, progress: Progress | None = None) -> Result:
        """Looks at the disk, so that it claims only what still holds."""
        return self.checked().unchecked_result(progress)

    def unchecked_result(self, progress: Progress | None = None) -> Result:
        """For a screen, which may not wait on the disk. Its `verified` and `receipt` are not to be shown."""
        first = self.outputs[0] if self.outputs else None
        worst = self.overall_status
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
            status=self.status(progress),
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
            may_delete=self.may_delete.allowed,
            may_delete_reason=self.may_delete.reason,
            pack_state=self.may_delete.state,
            sent=self.sent,
            offers=self.offers,
            alignments=[each for output in self.outputs for each in output.alignments],
            recipe_path=self.plan.recipe_path,
            awaited=self.plan.awaited,
            timezone=self.timezone_used,
            error=self.error,
        )

    def _summary(self, worst: OverallStatus | None) -> str:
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


def options_less(options: dict[str, str], others: dict[str, str]) -> dict[str, str]:
    """An option with a path on each line keeps the lines that `others` lack."""
    left = {
        key: "\n".join(line for line in text.split("\n") if line not in others[key].split("\n"))
        for key, text in options.items()
        if key in others
    }
    return {key: text for key, text in (options | left).items() if text}


def _add_origins(part: Any) -> None:
    if isinstance(part, dict) and "confidence" in part:
        source = str(part.get("source"))
        part.setdefault(
            "origin", next((name for name, words in _ORIGINS if re.search(words, source)), "header")
        )
    elif isinstance(part, dict | list):
        for each in part.values() if isinstance(part, dict) else part:
            _add_origins(each)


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
