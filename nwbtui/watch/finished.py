"""One recording, looked at again and again until it is finished."""

import contextlib
import math
import os
from pathlib import Path

from nwbtui.core.errors import NwbtuiError, unexpected
from nwbtui.metadata.notes import find_notes
from nwbtui.recordings.intan.reader import INTAN
from nwbtui.recordings.listing import files_below, fingerprint, is_litter
from nwbtui.recordings.model import Survey
from nwbtui.recordings.receipt import Signs
from nwbtui.recordings.scan import Found
from nwbtui.watch.copies import is_temporary, unfilled, unfinished_copy
from nwbtui.watch.sources import Recipes, SessionSources, Waits

# A recording gains about a second a second. A copy does so only by chance.
_REAL_TIME = (0.5, 2.0)


class Arrival:
    """Every time here is on the watcher's clock. A file's own time only ever shows that it has changed.

    `notes` stands for all that can change with no sample written again: the notes, the recipe and its sources.
    """

    def __init__(self, found: Found, waits: Waits, recipes: Recipes) -> None:
        self.found, self._waits = found, waits
        self.sources = SessionSources(recipes, waits)
        self.data = self.notes = ""
        self.changed_at = self.notes_changed_at = 0.0
        self.doubt: str | None = None
        self.live = self.grew = False
        self._judged = ""
        self._sizes: dict[Path, int] = {}
        self._began: tuple[float, float] | None = None

    @property
    def ready_at(self) -> float:
        return math.inf if self.sources.mistake else self.changed_at + self._waits.seconds(self.doubt)

    @property
    def notes_ready_at(self) -> float:
        settled = max(self.notes_changed_at + self._waits.settle, self.sources.ready_at)
        return math.inf if self.sources.mistake else settled

    def look(self, now: float, dealt_with: str) -> None:
        """Headers are read only when the files are neither those of the last look nor those `dealt_with`."""
        path = self.found.path
        notes = find_notes(path)
        self.sources.look(path, now)
        apart = {*notes, *self.sources.files}
        files = [file for file in self._files() if file not in apart and not is_litter(file.name)]
        noted = (fingerprint(notes, path) if notes else "") + self.sources.mark
        if noted != self.notes:
            self.notes, self.notes_changed_at = noted, now
        data, self.grew = fingerprint(files, path), False
        if data != self.data:
            if now - self.changed_at > self._waits.settle:
                self._began = None
            self.data, self.changed_at = data, now
        if data == dealt_with:
            self.doubt, self.live, self._judged, self._sizes = None, False, "", {}
        elif data != self._judged:
            self._judge(files, now)
            self._judged = data

    def _files(self) -> list[Path]:
        path = self.found.path
        if path.is_dir() and not self.found.entries:
            return list(files_below(path))
        survey = self._survey()
        files = self.found.files(survey if isinstance(survey, Survey) else None)
        if not path.is_dir():
            run = path.name.split("_")[0].split(".")[0]
            with contextlib.suppress(OSError):
                files = [
                    *files,
                    *(p for p in path.parent.iterdir() if run in p.name and is_temporary(p.name)),
                ]
        return files

    def _survey(self) -> Survey | NwbtuiError:
        try:
            return self.found.format.survey(self.found.path, {})
        except NwbtuiError as error:
            return error
        except Exception as error:
            # Files change under a reader here. One recording's fault must not stop the watch on the others.
            return unexpected(self.found.path, error)

    def _judge(self, files: list[Path], now: float) -> None:
        present: dict[Path, os.stat_result] = {}
        for file in files:
            with contextlib.suppress(OSError):
                present[file] = file.stat()
        survey = self._survey()
        signs = survey.signs if isinstance(survey, Survey) else Signs([str(survey)])
        seconds = survey.duration_seconds if isinstance(survey, Survey) else None
        copying = unfinished_copy(present, self.found.path)
        self.doubt = copying or next(iter(signs.doubts), None) or unfilled(present)
        grown = sum(
            status.st_size > self._sizes.get(file, status.st_size) for file, status in present.items()
        )
        # A rig writes its files side by side and a copy one by one, but Intan may write just one.
        paced = self._keeps_pace(seconds, now) and (grown > 1 or self.found.format is INTAN)
        self.live = not copying and (signs.unclosed or paced or (self.live and not grown))
        self.grew = bool(grown)
        self._sizes = {file: status.st_size for file, status in present.items()}

    def _keeps_pace(self, seconds: float | None, now: float) -> bool:
        if seconds is None:
            return False
        self._began = then, had = self._began or (now, seconds)
        return now > then and _REAL_TIME[0] < (seconds - had) / (now - then) < _REAL_TIME[1]
