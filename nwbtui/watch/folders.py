"""Where the recordings lie below a watched folder, kept up to date one folder at a time."""

import contextlib
import logging
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from nwbtui.core.errors import NwbtuiError
from nwbtui.recordings.listing import Listing
from nwbtui.recordings.scan import Found, folders_to_search, recordings_in
from nwbtui.watch.copies import is_temporary

log = logging.getLogger(__name__)
Stamps = dict[str, tuple[int, int]]


@dataclass
class _Folder:
    """`stamps` is None where the folder is itself a recording, which its Arrival looks after."""

    stamps: Stamps | None = field(default_factory=dict)
    recordings: list[Found] = field(default_factory=list)
    below: set[Path] = field(default_factory=set)
    fault: str = ""


class Folders:
    def __init__(
        self, top: Path, left_out: Iterable[Path], is_source: Callable[[Path], bool] = lambda path: False
    ) -> None:
        self.top, self._is_source = top, is_source
        self._left_out = {each for each in left_out if not top.is_relative_to(each)}
        self._folders: dict[Path, _Folder] = {top: _Folder()}

    def recordings(self) -> dict[Path, Found]:
        return {found.path: found for folder in self._folders.values() for found in folder.recordings}

    def every(self) -> list[Path]:
        return list(self._folders)

    def ignores(self, path: Path) -> bool:
        return any(map(path.is_relative_to, self._left_out))

    def around(self, path: Path) -> list[Path]:
        """The known folders at and above `path`, nearest first. What each is depends on what lies below it."""
        return [each for each in (path, *path.parents) if each in self._folders]

    def is_recording(self, folder: Path) -> bool:
        return self._folders[folder].stamps is None

    def lying_in(self, folder: Path) -> list[Path]:
        return [found.path for found in self._folders[folder].recordings]

    def poll(self) -> set[Path]:
        """What has changed outside the recordings' own folders."""
        changed = set()
        for path, folder in self._folders.items():
            if folder.stamps is not None and (stamps := _stamps(path)) != folder.stamps:
                changed |= {path / name for name, _ in stamps.items() ^ folder.stamps.items()}
                folder.stamps = stamps
        return changed

    def read(self, folders: Iterable[Path]) -> None:
        """Read these again, and whatever is new below them."""
        pending = sorted(folders, reverse=True)
        while pending:
            path = pending.pop()
            if before := self._folders.get(path):
                self._folders[path] = now = self._read(path, before)
                for gone in before.below - now.below:
                    self._drop(gone)
                for new in sorted(now.below - before.below, reverse=True):
                    self._folders[new] = _Folder()
                    pending.append(new)

    def _read(self, path: Path, before: _Folder) -> _Folder:
        # Stamps are never renewed here, or a poll would miss a change that came since the last one.
        stamps = before.stamps or _stamps(path)
        try:
            listing = Listing.of(path)
            here = recordings_in(listing)
        except Exception as error:
            if str(error) != before.fault:
                log.warning("%s", error, exc_info=not isinstance(error, NwbtuiError))
            return _Folder(fault=str(error))
        wanted = [each for each in here if not each.is_companion and not _hidden(each.path.name)]
        wanted = [each for each in wanted if not self._is_source(each.path)]
        if any(found.path == path and found.fills_folder for found in here):
            return _Folder(None, wanted)
        below = {each for each in folders_to_search(listing, here) if not _hidden(each.name)} - self._left_out
        return _Folder(
            stamps, wanted, {each for each in below if each in before.below or not each.is_symlink()}
        )

    def _drop(self, path: Path) -> None:
        for inner in self._folders.pop(path).below:
            self._drop(inner)


def _hidden(name: str) -> bool:
    return name.startswith(".") or is_temporary(name)


def _stamps(folder: Path) -> Stamps:
    stamps = {}
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            try:
                status = entry.stat()
            except OSError:
                continue
            stamps[entry.name] = status.st_size, status.st_mtime_ns
    return stamps
