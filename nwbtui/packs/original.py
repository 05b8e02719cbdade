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
    def at(cls, source: Path) -> "Original":
        return cls(source, source.resolve() if os.path.isdir(source) else None)  # noqa: PTH112

    @classmethod
    def of(cls, nwb_path: Path) -> "Original":
        """Where it lay when the file was converted."""
        try:
            nwb_path.stat()
        except (OSError, ValueError) as error:
            raise unreadable(nwb_path, error) from None
        saved = SavedReport.read(report_path_of(nwb_path.resolve()))
        if not (saved and saved.session):
            message = f"There is no report beside {nwb_path} to say where its recording is."
            raise NwbtuiError("no_source", message, ["Give the session's folder with --source."])
        recording, folder = saved.session.dataset.dataset_path, saved.session.folder
        if not os.path.lexists(recording):
            message = f"{nwb_path} was converted from {recording}, which is no longer there."
            raise NwbtuiError("no_source", message, ["Give the session's folder with --source."])
        return cls(Path(recording), Path(folder) if folder else None)
