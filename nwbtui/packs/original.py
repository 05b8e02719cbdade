"""What a pack is made from."""

import os
from dataclasses import dataclass
from pathlib import Path

from nwbtui.core.errors import NwbtuiError, unreadable
from nwbtui.core.outputs import report_path_of
from nwbtui.core.session import SavedReport


@dataclass(frozen=True)
class Original:
    """A recording, and the session's folder around it. With no folder, only its own files are packed."""

    recording: Path
    folder: Path | None

    @classmethod
    def of(cls, nwb_path: Path, source: Path | None) -> "Original":
        """With no `source`, it is where it lay when the file was converted."""
        try:
            nwb_path.stat()
        except (OSError, ValueError) as error:
            raise unreadable(nwb_path, error) from None
        saved = SavedReport.read(report_path_of(nwb_path.resolve()))
        session = saved.session if saved else None
        if source and not os.path.isdir(source):  # noqa: PTH112 - never raises
            return cls(source, None)
        if source:
            # The folder may hold other recordings too. The end of the old path tells which is meant.
            names = Path(session.dataset.dataset_path).parts if session else ()
            places = (source.joinpath(*names[first:]) for first in range(1, len(names)))
            return cls(next(filter(os.path.exists, places), source), source.resolve())
        remedies = ["Give the session's folder with --source."]
        if not session:
            message = f"There is no report beside {nwb_path} to say where its recording is."
            raise NwbtuiError("no_source", message, remedies)
        if not os.path.lexists(recording := session.dataset.dataset_path):
            message = f"{nwb_path} was converted from {recording}, which is no longer there."
            raise NwbtuiError("no_source", message, remedies)
        return cls(Path(recording), Path(session.folder) if session.folder else None)
