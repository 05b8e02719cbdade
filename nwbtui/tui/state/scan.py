"""Looking through a folder for the browser's rows."""

import contextlib
import time
from collections import deque
from collections.abc import Callable, Container
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.public_json import Dataset, Failure
from nwbtui.study.session_files import SessionFiles
from nwbtui.tui.review.backend import failure_of
from nwbtui.tui.safe_text import short_paths
from nwbtui.tui.state.row import NWB_FORMAT, Recording

KEY_SECONDS = 0.15


@dataclass
class Scan:
    """One look through the folder. `run` fills it from a thread, and the backend empties it."""

    folder: Path
    output_dir: Path
    recipe: str | None = None
    opened: Container[str] = ()
    found: deque[Recording] = field(default_factory=deque)
    failures: list[Failure] = field(default_factory=list)
    seen: set[str] = field(default_factory=set)
    ended: bool = False
    _resume_at: float = 0

    def give_way(self) -> None:
        """To a key, as the screen and the scan share one interpreter."""
        self._resume_at = time.monotonic() + KEY_SECONDS

    def _wait_for_keys(self) -> None:
        time.sleep(max(0, self._resume_at - time.monotonic()))

    def run(self, stopped: Callable[[], bool]) -> None:
        def stop() -> bool:
            self._wait_for_keys()
            return stopped()

        try:
            # This brings numpy with it, which the first screen does not wait for.
            from nwbtui.sessions.recordings import is_nwb_name, nwb_files
            from nwbtui.study.scan import StudyScan

            if is_nwb_name(self.folder.name) and self.folder.is_file():
                self._add(_nwb_file(self.folder))
            else:
                study = StudyScan(self.folder, self.output_dir, self.recipe, self._unread, self.opened)
                for files in study.sessions(stop):
                    self._add(files.dataset, files)
                for path in nwb_files(self.folder, stop):
                    self._add(_nwb_file(path))
        except Exception as error:
            self.failures.append(failure_of(error, self.folder))
        self.ended = True

    def look_again(self, path: Path) -> SessionFiles | None:
        from nwbtui.study.scan import StudyScan

        return StudyScan(self.folder, self.output_dir, self.recipe, opened=self.opened).session_at(path)

    def _add(self, dataset: Dataset, files: SessionFiles | None = None) -> None:
        recording = row_of(dataset, self.folder)
        recording.on_disk = files
        self.found.append(recording)
        self._wait_for_keys()

    def _unread(self, error: NwbtuiError) -> None:
        self.failures.append(error.failure)


def row_of(dataset: Dataset, folder: Path) -> Recording:
    """One outside the folder is named by its whole path."""
    path = Path(dataset.dataset_path)
    if folder in path.parents:
        name = path.relative_to(folder).as_posix()
    else:
        name = path.name if folder.is_relative_to(path) else short_paths(path)
    return Recording(dataset, name, format_titles().get(dataset.format, dataset.format))


def survey(path: Path, format: str) -> Dataset:
    """As far as it can be read, which for a recording that is still arriving may be not at all."""
    from nwbtui.sessions.recordings import scan

    with contextlib.suppress(NwbtuiError, OSError):
        for dataset in scan(path):
            if dataset.dataset_path == str(path):
                return dataset
    return Dataset(dataset_path=str(path), format=format)


@cache
def format_titles() -> dict[str, str]:
    from nwbtui.sessions import recordings

    return recordings.format_titles() | {NWB_FORMAT: "NWB file"}


def _nwb_file(path: Path) -> Dataset:
    from nwbtui.sessions.recordings import size_of

    return Dataset(dataset_path=str(path), format=NWB_FORMAT, total_size_bytes=size_of(path), file_count=1)
