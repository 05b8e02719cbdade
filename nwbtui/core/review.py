"""The shapes of a review: one NWB file's issues, and the fixes that clear them.

A fix's target is one of these:
  species                    a metadata field
  /acquisition/Lick@unit     an attribute of the object at a path
  /general/.../cell_id       a dataset that holds one text or number
  name:/processing/old       the name of the object at a path
  location:probe0            the electrodes of a group, or of rows such as location:0-31,40
  location:=V1               the electrodes whose location is now V1
"""

from nwbtui.core.session import Plain
from nwbtui.core.shapes import Failure, Report, Severity, Shape

NAME = "name:"
LOCATION = "location:"


class Change(Shape):
    """`text` is as typed. An empty text clears the target, where NWB allows that."""

    target: str
    text: str

    @classmethod
    def of_location(cls, group_or_rows: str, area: str) -> "Change":
        """For a group's name, or rows of the electrodes table counted from 0, as in "0-31,40"."""
        return cls(target=LOCATION + group_or_rows, text=area)


class Preview(Shape):
    """What a change would do. With a `refusal` it cannot be applied; `choices` may then settle it."""

    target: str
    label: str
    before: str = ""
    after: str = ""
    value: Plain = None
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


class Electrode(Shape):
    """One row of the electrodes table."""

    name: str
    group: str
    location: str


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
    session_id: str | None = None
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
