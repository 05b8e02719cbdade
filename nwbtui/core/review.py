"""The shapes of a review: one NWB file's issues, and the fixes that clear them.

A fix's target is one of these:
  species                    a metadata field
  /acquisition/Lick@unit     an attribute of the object at a path
  /general/.../cell_id       a dataset that holds one text or number
  name:/processing/old       the name of the object at a path
  location:probe0            the electrodes of a group, or of rows such as location:0-31,40
  location:imec0 shank 1     those of a shank, or of a stretch such as location:imec0 0-1200 um
  location:=V1               the electrodes whose location is now V1
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from nwbtui.core.atomic_files import beside
from nwbtui.core.errors import NwbtuiError
from nwbtui.core.evidence import Claim
from nwbtui.core.public_json import FIELDS, SEVERITIES, Failure, Issue, Report, Severity, Shape
from nwbtui.core.text import clip_words, count
from nwbtui.core.work import Plain

NAME = "name:"
LOCATION = "location:"
# What a target holds. None is a target that is absent.
Stored = str | float | list[str] | None


class Change(Shape):
    """`text` is as typed. An empty text clears the target, where NWB allows that."""

    target: str
    text: str

    @classmethod
    def of_location(cls, group_or_rows: str, area: str) -> "Change":
        """For a group's name, or rows of the electrodes table counted from 0, as in "0-31,40"."""
        return cls(target=LOCATION + group_or_rows, text=area)


class Write(Shape):
    """A change that has been checked, in the file's own terms. `rows` and `group` are for a location."""

    target: str
    label: str
    value: Stored
    rows: list[int] = []
    group: str | None = None


class Preview(Shape):
    """What a change would do. With a `refusal` it cannot be applied; `choices` may then settle it."""

    target: str
    label: str
    before: str = ""
    after: str = ""
    value: Stored = None
    refusal: str | None = None
    choices: list[str] = []
    note: str | None = None


class Remedy(Shape):
    """How to fix an issue here. `safe` is the present value in the form that is wanted, and may be empty."""

    target: str
    prompt: str
    examples: str = ""
    choices: list[str] = []
    safe: str | None = None


class Guide(Shape):
    """An issue in plain words. `title` is the same for all of a check's issues. With no `fix`, see `advice`."""

    title: str
    severity: Severity
    wrong: str
    where: str
    present: str | None = None
    why: str
    blocks_dandi: bool
    fix: Remedy | None = None
    advice: str = ""


class Edit(Shape):
    target: str
    label: str
    before: str
    after: str


class Revision(Shape):
    """One fix in a file's history. Its edits were made together, and are undone together."""

    at: str
    edits: list[Edit]
    undone: bool = False


class HistoryStep(Revision):
    """A revision with all that is needed to take it back.

    `restore` has, for each edit's target, what to write where. `given` is what the user had told the file's
    session before, and `said` what they told it with this fix.
    """

    restore: dict[str, dict[str, Stored]] = {}
    created: list[str] = []
    given: dict[str, Claim | None] = {}
    said: dict[str, Claim] = {}


class Step(Shape):
    """The latest fix or undo: the stamp that it began from, and what the file's session must take from it."""

    stamp: str = ""
    given: dict[str, Claim | None] = {}
    targets: list[str] = []
    notes: list[str] = []


class Record(Shape):
    """The hidden file beside an NWB file. The history is of the file with this `identifier`.

    It is also that of the `successor`, a rewrite that was given the fixes and is about to take the name.
    """

    format: Literal["nwbtui review"]
    format_version: Literal[1]
    identifier: str = ""
    successor: str = ""
    history: list[HistoryStep] = []
    waived: list[Issue] = []
    last: Step = Step()

    @property
    def has_locations(self) -> bool:
        """Whether a fix by group or row stands."""
        standing = (edit for entry in self.history if not entry.undone for edit in entry.edits)
        return any(edit.target.startswith(LOCATION) for edit in standing)

    @property
    def own_fixes(self) -> list[str]:
        """The labels of the standing fixes that no session was told of, which only the file holds."""
        labels = (
            edit.label
            for entry in self.history
            for edit in entry.edits
            if not entry.undone and not (entry.said and edit.target in FIELDS)
        )
        return list(dict.fromkeys(labels))


class Electrode(Shape):
    """One row of the electrodes table. `height_um` is its distance up the probe from the lowest site."""

    name: str
    group: str
    location: str
    shank: int | None = None
    height_um: float | None = None


class ElectrodeGroup(Shape):
    """`location` is the group's own, and `rows` are its places in the electrodes table."""

    name: str
    location: str
    rows: list[int] = []


class Review(Shape):
    """A file as it was when read. `history` is oldest first.

    `values` has the metadata fields that are filled, and `present` the other targets that issues point to.
    `notes` tell what else the step that gave this review did. `read_only` says why no fix can be made.
    """

    path: str
    stamp: str
    report: Report
    values: dict[str, Plain] = {}
    present: dict[str, str] = {}
    electrodes: list[Electrode] = []
    groups: list[ElectrodeGroup] = []
    history: list[Revision] = []
    last: Step = Step()
    converted_here: bool = False
    session_id: str | None = None
    session_files: int = 0
    read_only: str | None = None
    notes: list[str] = []

    @property
    def can_undo(self) -> bool:
        return any(not revision.undone for revision in self.history)


class Outcome(Shape):
    """What became of one file of several: a review, or an error."""

    path: str
    review: Review | None = None
    error: Failure | None = None


def record_path(path: Path) -> Path:
    return beside(path.resolve(), "review.json")


def file_changed(path: object) -> NwbtuiError:
    message = f"{path} has changed since it was read, so nothing was written."
    return NwbtuiError("file_changed", message, ["Open it again, then repeat the fix."])


def text_of(value: Stored) -> str:
    if isinstance(value, float):
        return f"{value:.12g}"
    return "; ".join(value) if isinstance(value, list) else value or ""


def verdict_of(path: Path, counts: Mapping[Severity, int]) -> str:
    """The first sentence of a report's summary."""
    verdict = "is not ready for DANDI" if counts["critical"] else "passes DANDI's checks"
    nouns = zip(SEVERITIES, ("critical issue", "warning", "suggestion"), strict=True)
    return f"{clip_words(path.name, 15)} {verdict}: {', '.join(count(counts[each], noun) for each, noun in nouns)}."
