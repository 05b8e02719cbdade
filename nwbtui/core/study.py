"""The overview of a study: a row for each session, with the state of each of its parts."""

from collections.abc import Collection
from typing import Literal

from nwbtui.core.public_json import Failure, Shape, Status
from nwbtui.core.text import count, size_text

PartName = Literal["raw", "clock", "trials", "video", "poses", "units", "dandi"]
PARTS: tuple[PartName, ...] = ("raw", "clock", "trials", "video", "poses", "units", "dandi")
TITLES: dict[PartName, str] = {name: name for name in PARTS} | {"dandi": "DANDI"}
# From what most needs a person to what least does. Of several sources in one part, the first state here wins.
PartState = Literal[
    "failed", "question", "changed", "unaligned", "working", "found", "awaited", "done", "left out", "absent"
]
SIGNS: dict[PartState, tuple[str, str]] = {
    "failed": ("✗", "It failed, or DANDI would refuse the file"),
    "question": ("?", "A question about it is open"),
    "changed": ("!", "It has changed since it was converted"),
    "unaligned": ("!", "It is in the NWB file, but not on the main clock"),
    "working": ("▶", "It is being converted, or waits its turn"),
    "found": ("○", "It is in the folder, and not yet in the NWB file"),
    "awaited": ("…", "The recipe expects it, and it has yet to arrive"),
    "done": ("✓", "It is in the NWB file; for DANDI, the file is ready"),
    "left out": ("–", "It is left out, as you answered"),
    "absent": ("·", "There is none, or none yet"),
}
NextAction = Literal["wait", "answer", "retry", "convert", "recipe", "fix", "pack", "delete", "none"]


class Part(Shape):
    """`detail` is a word or a figure for people. `count` is the trials, frames or units in the NWB file.

    `sources` are the part's files and folders, by their paths from the session's folder.
    """

    state: PartState = "absent"
    detail: str = ""
    count: int | None = None
    sources: list[str] = []

    @property
    def text(self) -> str:
        return f"{SIGNS[self.state][0]} {self.detail}".rstrip()


class StudyRow(Shape):
    """One session. `next_step` tells a person what comes next, and `next_action` tells code.

    `parts` has every one of `PARTS`. `size_bytes` is the recording's. `session_id` is None until it is opened.
    It is `ready` when its files are verified, DANDI would take them, and no question is open.
    It is `sent` when DANDI has been given each file as it now is.
    """

    folder: str
    name: str
    dataset_path: str
    subject_id: str | None = None
    session_id: str | None = None
    status: Status = "new"
    size_bytes: int = 0
    nwb_files: list[str] = []
    parts: dict[PartName, Part]
    next_step: str
    next_action: NextAction
    ready: bool = False
    sent: bool = False
    may_delete: bool = False
    may_delete_reason: str = ""


class Overview(Shape):
    """`rows` are by subject, then by name. `problems` are the places that could not be read."""

    rows: list[StudyRow] = []
    problems: list[Failure] = []


def summary_of(rows: Collection[StudyRow]) -> str:
    facts = [count(len(rows), "session"), f"{sum(row.ready for row in rows):,} ready"]
    if asking := sum(row.next_action == "answer" for row in rows):
        facts.append(f"{asking:,} with questions")
    if free := sum(row.size_bytes for row in rows if row.may_delete):
        facts.append(f"{size_text(free)} may go")
    return " · ".join(facts)
