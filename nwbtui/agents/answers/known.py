"""All that an answer may draw on. What costs a look at the disk is read when it is first needed."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from nwbtui.core.front import Front
from nwbtui.core.progress import Progress
from nwbtui.core.session import SavedReport, Session
from nwbtui.core.study import StudyRow

NOT_KNOWN = (
    "I do not know. Without a model, I answer from this session and the manual, as in "
    '"is it ready for DANDI?" or "how do I add a sorting?".'
)


class Answer(NamedTuple):
    """One that is not `firm` explains or quotes, and gives way to a model's. `text` is empty if there is none."""

    text: str
    firm: bool = True


def sentences(*parts: str | None) -> str:
    return " ".join(filter(None, parts))


@dataclass
class Known:
    """`stored` is the session as the store has it, or a blank one for a recording that nobody has opened."""

    stored: Session
    front: Front
    progress: Progress | None = None

    @cached_property
    def session(self) -> Session:
        return self.stored.checked()

    @cached_property
    def reports(self) -> list[SavedReport]:
        return [each for output in self.stored.outputs if (each := SavedReport.read(output.report_path))]

    @cached_property
    def study(self) -> list[StudyRow] | None:
        rows_in, folder = self.front.rows_in, self.front.folder
        return rows_in(folder) if rows_in and folder else None

    @cached_property
    def row(self) -> StudyRow | None:
        """This session's. Only its own folder is looked through, once it is known which that is."""
        session, rows_in = self.stored, self.front.rows_in
        folder = session.plan.folder or session.folder
        rows = rows_in(Path(folder)) if rows_in and folder and Path(folder).exists() else self.study
        return next((row for row in rows or () if row.dataset_path == session.dataset.dataset_path), None)

    @property
    def is_opened(self) -> bool:
        return self.stored.stage != "initialized"

    def press(self, key_id: str) -> str:
        """The offer of a key, where the front has that key."""
        if not (key := self.front.keys.get(key_id)):
            return ""
        return f"Press {key.name} to {key.meaning[:1].lower()}{key.meaning[1:]}."

    def unfinished(self) -> str:
        """Why there is no finished file to speak of. Empty if there is one."""
        session = self.session
        if session.error:
            return sentences(
                "The conversion did not finish.", session.error.message, *session.error.remedies[:1]
            )
        if session.running:
            return "The conversion is still running."
        if lapsed := next((output for output in session.outputs if output.lapsed), None):
            return f"{lapsed.path} was changed, moved or deleted after it was verified. Convert it again."
        if session.outputs and not session.written:
            return "The recording has changed since it was converted. Convert it again."
        if not session.outputs or session.stage != "completed":
            return sentences(
                "It has not been converted yet.", "" if self.is_opened else self.press("convert")
            )
        return "The NWB file has yet to follow the last change." if session.behind else ""
