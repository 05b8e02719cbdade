"""The fixes that go with a source when it is replaced or taken out, which the user has to hear of."""

from pathlib import Path

from nwbtui.core.errors import NwbtuiError
from nwbtui.nwb.edit.history import record_for
from nwbtui.nwb.edit.targets import read_target, why_not
from nwbtui.nwb.open import open_nwb


def standing_fixes(path: Path) -> list[str]:
    """The label of each fix to a place in the file that still has the fixed value."""
    with open_nwb(path) as file:
        try:
            history = record_for(path, file).history
        except NwbtuiError:
            return []
        edits = {edit.target: edit for step in history if not step.undone for edit in step.edits}
        return [
            edit.label
            for target, edit in edits.items()
            if target.startswith("/")
            and not why_not(file, target, None)
            and read_target(file, target) == edit.after
        ]


def lost_fixes(path: Path, before: list[str]) -> list[str]:
    """A warning for each of the fixes that stood `before`, and no longer does."""
    standing = standing_fixes(path) if before else []
    return [
        f"{path.name} no longer has a fix to the {label}, which went with the source that it was made to."
        for label in before
        if label not in standing
    ]
