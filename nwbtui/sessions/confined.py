"""The policy of a server, whose clients may not reach outside its roots."""

from pathlib import Path
from typing import Self

from nwbtui.agents.policy import Policy
from nwbtui.agents.requests import ChooseModel, Heard, Open
from nwbtui.core.errors import NwbtuiError
from nwbtui.core.quota import Quota
from nwbtui.core.session import Session
from nwbtui.evidence.credit import from_assistant
from nwbtui.recordings.scan import Found
from nwbtui.sessions.root_scan import reader_values, recording, whole
from nwbtui.sessions.roots import Roots

__all__ = ["Confined", "from_assistant"]


class Confined(Policy):
    """Notes and offers outside the roots are left out. Data outside them is refused."""

    def __init__(self, roots: Roots) -> None:
        self._roots = roots

    @classmethod
    def of(cls, quota: Quota) -> Self:
        """For whichever process starts a server's job. The output folder is the last of the quota's roots."""
        *folders, output_dir = map(Path, quota.roots)
        return cls(Roots(folders, output_dir))

    def allows(self, path: Path | str) -> bool:
        return self._roots.holds(path)

    def checked_request(self, request: Open) -> Open:
        values, output_dir = (
            reader_values(self._roots, request.values),
            self._roots.inside(request.output_dir),
        )
        if request.recipe:
            self._roots.inside(request.recipe)
        return request.model_copy(update={"values": values, "output_dir": output_dir})

    def find(self, path: Path, options: dict[str, str]) -> Found:
        return recording(self._roots, path, options)

    def check_recording(self, found: Found, options: dict[str, str]) -> None:
        for file in found.files(found.survey(options)):
            self._roots.inside(file)

    def check_sources(self, folder: Path) -> None:
        whole(self._roots, folder)

    def checked_turn(self, session: Session, heard: Heard) -> Heard:
        self._roots.inside(session.output_dir)
        if isinstance(heard.then, ChooseModel) and heard.then.words:
            remedy = "Choose it in the app, or in the settings file."
            raise NwbtuiError("not_allowed", "A client may not change the language model.", [remedy])
        return heard.model_copy(update={"values": reader_values(self._roots, heard.values)})

    def check_start(self, session: Session) -> None:
        if session.can_write and not session.written:
            # A link may have been made while it waited.
            whole(self._roots, session.dataset.dataset_path)
        if session.plan.sources and session.plan.folder:
            self.check_sources(Path(session.plan.folder))
        for label in session.evidence.starts:
            self._roots.inside(session.output_path(label))
