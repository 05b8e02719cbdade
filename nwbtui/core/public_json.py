"""The JSON shapes that scripts rely on. Keys may be added; none is renamed or dropped."""

import json
from typing import Any, Literal, Self

from pydantic import BaseModel, Field

from nwbtui.core.alignment import Alignment

CORE_FIELDS = (
    "subject_id",
    "species",
    "age",
    "sex",
    "session_start_time",
    "experimenter",
    "device_name",
    "manufacturer",
    "recording_location",
    "description",
)
FIELDS = (
    *CORE_FIELDS,
    "date_of_birth",
    "weight",
    "strain",
    "genotype",
    "subject_description",
    "institution",
    "lab",
    "session_id",
    "experiment_description",
    "keywords",
    "related_publications",
    "surgery",
    "virus",
    "pharmacology",
    "stimulus_notes",
    "protocol",
)
LIST_FIELDS = ("experimenter", "keywords", "related_publications")

Confidence = Literal["high", "medium", "low", "default", "empty"]
Origin = Literal[
    "user",
    "notes",
    "path",
    "recognised",
    "header",
    "settings",
    "recipe",
    "library",
    "session",
    "model",
    "file",
    "worked_out",
]
Severity = Literal["critical", "warning", "info"]
Stage = Literal["initialized", "collecting_metadata", "converting", "evaluating", "completed", "failed"]
OverallStatus = Literal["passed", "passed_with_warnings", "failed"]
# How a recording stands, in the words of every front. `Session.status` has the rule.
Status = Literal[
    "new", "queued", "converting", "paused", "validating", "needs you", "retrying", "failed", "cancelled",
    "changed", "critical", "partial", "done",
]  # fmt: skip
PackState = Literal["not_packed", "proved", "nwb_changed", "zip_changed", "source_changed", "source_gone"]
SEVERITIES: tuple[Severity, ...] = ("critical", "warning", "info")


class Shape(BaseModel):
    """Goes through the json module, which unlike pydantic's encoder keeps file names that are not UTF-8."""

    def to_json(self, indent: int | None = None) -> str:
        return json.dumps(self.model_dump(), indent=indent)

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        return cls.model_validate(json.loads(text))


class Value(Shape):
    """A metadata value in NWB's form. `source` tells a person where it came from, and `origin` tells code."""

    value: str | list[str] | None = None
    confidence: Confidence = "empty"
    source: str | None = None
    quote: str | None = None
    origin: Origin | None = None

    @property
    def text(self) -> str:
        return "; ".join(self.value) if isinstance(self.value, list) else self.value or ""


class Question(Shape):
    field: str | None
    prompt: str
    choices: list[str] = []


class Dataset(Shape):
    dataset_path: str
    format: str
    total_size_bytes: int = 0
    file_count: int = 0
    channel_count: int | None = None
    sampling_rate_hz: float | None = None
    duration_seconds: float | None = None
    metadata_files: list[str] = []
    problems: list[str] = []


class Offer(Shape):
    """Something beside a recording that could go into the same NWB file: a sorting, poses, a trials table."""

    path: str
    title: str
    included: bool = False


class Failure(Shape):
    code: str
    message: str
    remedies: list[str] = []
    exit_status: int = 1


class NotConverted(Shape):
    path: str
    reason: str


class ReceiptEntry(Shape):
    """What became of one source file. `left_behind` is true if the NWB file lacks data that it holds.

    A `derived` file is left behind too, but a sorter can make it again. `from_reader` is whether a reader of
    the recording gave the fate, and `stamp` is the file's size and time at the look. `source` names the added
    source that the file belongs to, if any.
    """

    path: str
    fate: Literal["converted", "metadata", "not_converted"]
    reason: str = ""
    left_behind: bool = False
    derived: bool = False
    from_reader: bool = False
    stamp: str = ""
    source: str | None = None

    @property
    def rank(self) -> int:
        """Real losses come first in a list, then derived files."""
        return self.derived if self.left_behind else 2


class Receipt(Shape):
    """Accounts for every source file. `losses` names data that was recorded and is no longer on disk.

    It covers all that is in `folder`; with none, only the `files`. Version 1 covered what a reader had seen.
    """

    holds_all_data: bool
    statement: str
    folder: str | None = None
    losses: list[str] = []
    files: list[ReceiptEntry] = []
    format_version: int = 1


class Waiver(Shape):
    """Why someone chose to leave an issue as it is. `at` is ISO 8601."""

    reason: str
    at: str


class Issue(Shape):
    """A waived issue still counts."""

    severity: Severity
    message: str
    location: str
    check_name: str
    waiver: Waiver | None = Field(default=None, exclude_if=lambda waiver: waiver is None)


class Report(Shape):
    session_id: str | None = None
    nwb_file_path: str
    overall_status: OverallStatus
    issue_count: dict[Severity, int]
    issues: list[Issue]
    metadata_completeness_score: float
    best_practices_score: float
    summary: str
    alignments: list[Alignment] = []


class Verification(Shape):
    verified: bool
    problems: list[str] = []


class Proposal(Shape):
    """One entry of a recipe. `key` is its part and its name, as in lines.reward, and `summary` says it in words."""

    key: str
    value: Any
    summary: str
    evidence: str


class Learned(Shape):
    """What one session's `folder` teaches. `recipe` has the keys of a recipe's file, and `text` is that file.

    Its `sessions` pattern is for a file at `recipe_path`. `saved_path` is None unless it was saved.
    """

    folder: str
    recipe: dict[str, Any]
    text: str
    proposals: list[Proposal] = []
    questions: list[Question] = []
    warnings: list[str] = []
    recipe_path: str = ""
    saved_path: str | None = None


class Packed(Shape):
    """`nwb_files` are all that the zip needs, and `rebuilt_files` those that are made of their samples."""

    rest_path: str
    rest_bytes: int
    source_bytes: int
    restorable: bool
    source_path: str
    nwb_files: list[str]
    rebuilt_files: list[str]
    statement: str
    warnings: list[str] = []


class Restored(Shape):
    """`files` are those now in the folder, each of which matches its checksum."""

    restored_path: str
    verified: bool
    files: list[str] = []
    problems: list[str] = []


class Result(Shape):
    session_id: str
    dataset_path: str
    workflow_stage: Stage
    status: Status = "new"
    progress_percentage: float = 0
    nwb_files: list[str] = []
    nwb_file_path: str | None = None
    verified: bool = False
    validation_report_path: str | None = None
    overall_status: OverallStatus | None = None
    summary: str = ""
    metadata: dict[str, Value] = {}
    questions: list[Question] = []
    requires_clarification: bool = False
    warnings: list[str] = []
    not_converted: list[NotConverted] = []
    receipt: Receipt | None = None
    may_delete: bool = False
    may_delete_reason: str = ""
    pack_state: PackState = "not_packed"
    sent: bool = False
    offers: list[Offer] = []
    recipe_path: str | None = None
    awaited: list[str] = []
    alignments: list[Alignment] = []
    timezone: str | None = None
    error: Failure | None = Field(default=None, exclude_if=lambda failure: failure is None)

    def fail(self, failure: Failure) -> Self:
        """For a fault that no session holds, such as that of a recording that cannot be opened."""
        self.workflow_stage, self.error, self.summary = "failed", failure, failure.message
        self.status = "cancelled" if failure.code == "cancelled" else "failed"
        return self

    @property
    def exit_status(self) -> int:
        if self.error:
            return self.error.exit_status
        done = self.workflow_stage == "completed" and self.verified and self.overall_status != "failed"
        return 0 if done and not self.questions else 3
