"""What is to join a session's recording in its NWB file, and what came of that."""

import hashlib
from typing import Literal

from nwbtui.core.alignment import Alignment
from nwbtui.core.options import READER
from nwbtui.core.public_json import Question, ReceiptEntry, Shape
from nwbtui.core.recipe import Line, Setting, Sync

# The key of the answer that says which of a recording's files a source goes into.
EXPERIMENT = "experiment"
# An answer that any question about a source or a line takes.
LEAVE_OUT = "leave-out"
# The key that takes that answer, whatever was asked.
USE = "use"


def question_of(name: str, key: str, prompt: str, choices: list[str]) -> Question:
    """About the source or the line of that name."""
    return Question(field=f"{READER}{name}.{key}", prompt=prompt, choices=choices)


class PlannedSource(Shape):
    """A file or folder that a pattern matched, or that was `included` by its path.

    `options` are its entry's settings, with the user's answers laid over them.
    """

    name: str
    path: str
    format: str | None = None
    sync: Sync | Literal["same"] | None = None
    options: dict[str, Setting] = {}
    included: bool = False


class SourcePlan(Shape):
    """A recipe and any included paths, as they stand for one session.

    `awaited` are the patterns that match nothing yet, and `dropped` the paths that --exclude took back.
    `unfinished` are the paths of matches that are still being written, whose names are `awaited` too.
    `answers` are those for lines. `stamp` changes when a file does that a source might be read from.
    `own_options` are the settings of an entry that matched the recording itself, such as a task log alone.
    """

    recipe_path: str | None = None
    folder: str | None = None
    lines: dict[str, Line] = {}
    answers: dict[str, str] = {}
    sources: list[PlannedSource] = []
    awaited: list[str] = []
    unfinished: list[str] = []
    dropped: list[str] = []
    pack: bool = False
    own_options: dict[str, str] = {}
    stamp: str = ""

    @property
    def digest(self) -> str:
        """Empty for a plan with nothing to add, take out or pack."""
        return (
            hashlib.sha256(self.to_json().encode()).hexdigest()
            if self.lines or self.sources or self.dropped or self.pack
            else ""
        )


class Held(Shape):
    """A source that an NWB file holds. `count` is its trials, frames or units, if this round read it."""

    name: str
    path: str
    format: str
    count: int | None = None


class Applied(Shape):
    """How the sources of one NWB file stand. `added` names those that this round wrote.

    The receipt's `entries`, the `warnings` and the `alignments` are of all that it holds, and of those left out.
    """

    digest: str = ""
    added: list[str] = []
    held: list[Held] = []
    questions: list[Question] = []
    warnings: list[str] = []
    entries: list[ReceiptEntry] = []
    alignments: list[Alignment] = []
