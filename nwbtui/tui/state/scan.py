"""Looking through a folder for the browser's rows."""

import contextlib
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.public_json import Dataset, Failure
from nwbtui.tui.review.backend import failure_of
from nwbtui.tui.safe_text import short_paths
from nwbtui.tui.state.row import NWB_FORMAT, Recording


@dataclass
class Scan:
    """One look through the folder. `run` fills it from a thread, and the backend empties it."""

    folder: Path
    found: deque[Recording] = field(default_factory=deque)
    failures: list[Failure] = field(default_factory=list)
    seen: set[str] = field(default_factory=set)
    ended: bool = False

    def run(self, stop: Callable[[], bool]) -> None:
        try:
            # This brings numpy with it, which the first screen does not wait for.
            from nwbtui.sessions.recordings import is_nwb_name, nwb_files, scan

            if is_nwb_name(self.folder.name) and self.folder.is_file():
                self._add(_nwb_file(self.folder))
            else:
                for dataset in scan(self.folder, lambda error: self.failures.append(error.failure), stop):
                    self._add(dataset)
                for path in nwb_files(self.folder, stop):
                    self._add(_nwb_file(path))
        except Exception as error:
            self.failures.append(failure_of(error, self.folder))
        self.ended = True

    def _add(self, dataset: Dataset) -> None:
        self.found.append(row_of(dataset, self.folder))


def row_of(dataset: Dataset, folder: Path) -> Recording:
    """One outside the folder is named by its whole path."""
    path = Path(dataset.dataset_path)
    if folder in path.parents:
        name = path.relative_to(folder).as_posix()
    else:
        name = path.name if folder.is_relative_to(path) else short_paths(path)
    return Recording(dataset, name, _titles().get(dataset.format, dataset.format))


def survey(path: Path, format: str) -> Dataset:
    """As far as it can be read, which for a recording that is still arriving may be not at all."""
    from nwbtui.sessions.recordings import scan

    with contextlib.suppress(NwbtuiError, OSError):
        for dataset in scan(path):
            if dataset.dataset_path == str(path):
                return dataset
    return Dataset(dataset_path=str(path), format=format)


@cache
def _titles() -> dict[str, str]:
    from nwbtui.sessions.recordings import format_titles

    return format_titles() | {NWB_FORMAT: "NWB file"}


def _nwb_file(path: Path) -> Dataset:
    from nwbtui.sessions.recordings import size_of

    return Dataset(dataset_path=str(path), format=NWB_FORMAT, total_size_bytes=size_of(path), file_count=1)
