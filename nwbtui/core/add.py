"""A request to add sources to a finished file, and what passes to and from the child process that does it."""

from pathlib import Path

from nwbtui.core.public_json import Shape
from nwbtui.core.review import Review
from nwbtui.core.source_plan import Applied, SourcePlan


class AddRequest(Shape):
    """With no `paths`, the recipe is applied. `values` are metadata and answers, as people type them."""

    path: Path
    paths: list[Path] = []
    replace: bool = False
    separate: bool = False
    recipe: str | None = None
    values: dict[str, str] = {}


class AddJob(Shape):
    """`only` names the sources to read, if not all. A file that still has the stamp `vouched` is not verified."""

    plan: SourcePlan
    only: list[str] | None = None
    replace: bool = False
    separate: bool = False
    vouched: str = ""


class AddOutcome(Shape):
    """`review` is of the file that holds the sources, and None if there is none yet.

    `was_changed` says that the file had lost the vouched stamp, and so was verified first. `aligned` says that
    release 0.1.0 wrote it, and that its streams have now been put on one clock.
    """

    applied: Applied
    review: Review | None = None
    verified: bool = False
    was_changed: bool = False
    aligned: bool = False
