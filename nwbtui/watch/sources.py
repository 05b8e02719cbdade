"""A recording's recipe and the sources that it names, looked at again and again until they are finished."""

import contextlib
import hashlib
import math
import os
from dataclasses import dataclass
from pathlib import Path

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.recipe import RECIPE_NAME
from nwbtui.core.source_plan import PlannedSource
from nwbtui.evidence.recipe import is_source, plan_for, study_for
from nwbtui.recordings.listing import Listing, files_below, fingerprint, is_litter
from nwbtui.recordings.sources.formats import format_named, format_of
from nwbtui.watch.copies import unfilled, unfinished_copy


@dataclass(frozen=True)
class Waits:
    """Seconds without a change: `settle` for files that look whole, `patience` for those that do not."""

    settle: float
    patience: float

    def seconds(self, doubt: str | None) -> float:
        return max(self.patience, self.settle) if doubt else self.settle


@dataclass(frozen=True)
class Recipes:
    """Where a watcher finds recipes. `given` is that of --recipe."""

    given: str | None
    top: Path
    output_dir: Path

    def places(self) -> list[Path]:
        """Those of which the watched folder may give no word."""
        folders = (self.top, *self.top.parents, self.output_dir)
        return [Path(self.given)] if self.given else [folder / RECIPE_NAME for folder in folders]

    def is_source(self, path: Path) -> bool:
        return is_source(path, self.given, self.output_dir)


@dataclass(frozen=True)
class _Seen:
    name: str
    stamp: str
    ready_at: float
    doubt: str | None


class SessionSources:
    """`mark` changes with the recipe and with any source, and is empty with no recipe.

    `files` are theirs, and so not the recording's. `mistake` is one in the recipe, for which all has to wait.
    """

    def __init__(self, recipes: Recipes, waits: Waits) -> None:
        self._recipes, self._waits = recipes, waits
        self._seen: dict[Path, _Seen] = {}
        self.folder: Path | None = None
        self.files: set[Path] = set()
        self.mark = self.mistake = ""

    @property
    def ready_at(self) -> float:
        return max((each.ready_at for each in self._seen.values()), default=-math.inf)

    def unfinished(self, now: float) -> list[Path]:
        return [path for path, seen in self._seen.items() if now < seen.ready_at]

    def waits_for(self, now: float) -> str:
        late = (self._seen[path] for path in self.unfinished(now))
        return next((each.doubt or f"{each.name} has changed lately." for each in late), "")

    def look(self, recording: Path, now: float) -> None:
        output_dir = self._recipes.output_dir
        try:
            study = study_for(self._recipes.given, recording, output_dir)
        except NwbtuiError as error:
            self.mistake = str(error)
            return
        self.folder = folder = study.folder_of(recording, None) if study else None
        apart = output_dir if folder and folder in output_dir.parents else None
        before, self._seen, self.mistake = self._seen, {}, ""
        self.files = {study.path} if study else set()
        for source in plan_for(study, folder, (), {}, apart).sources:
            if recording.is_relative_to(path := Path(source.path)):
                continue
            files = [file for file in files_below(path) if not is_litter(file.name)]
            self.files.update(files)
            stamp = fingerprint([*files, *_named_after(path)], recording)
            if path in before and before[path].stamp == stamp:
                self._seen[path] = before[path]
            else:
                doubt = _doubt(source, files)
                self._seen[path] = _Seen(source.name, stamp, now + self._waits.seconds(doubt), doubt)
        stamps = [study.recipe.model_dump_json(), *(e.stamp for e in self._seen.values())] if study else []
        self.mark = hashlib.sha256("".join(stamps).encode()).hexdigest() if stamps else ""


def _named_after(path: Path) -> list[Path]:
    """A reader may use these too, such as the file with a video's frame times."""
    with contextlib.suppress(NwbtuiError):
        names = Listing.of(path.parent).files if path.is_file() else []
        return [
            path.with_name(name)
            for name in names
            if name.startswith(path.stem) and not name.endswith((".nwb", ".report.json", ".rest.zip"))
        ]
    return []


def _doubt(source: PlannedSource, files: list[Path]) -> str | None:
    """A sorter makes its folder when it starts, and writes its spikes at the end."""
    path = Path(source.path)
    present: dict[Path, os.stat_result] = {}
    for file in files:
        with contextlib.suppress(OSError):
            present[file] = file.stat()
    if copying := unfinished_copy(present, path):
        return copying
    if not path.is_dir():
        return (
            unfilled(present) if any(each.st_size for each in present.values()) else f"{path.name} is empty."
        )
    reader = format_named(source.format) if source.format else format_of(path)
    return None if reader and reader.recognises(path) else f"{source.name} holds no results yet."
