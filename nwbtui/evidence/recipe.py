"""Which recipe a session has, which folder is the session's, and what the recipe says of it."""

import contextlib
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.evidence import Evidence
from nwbtui.core.outputs import stamp_of
from nwbtui.core.recipe import RECIPE_NAME, Recipe, SourceEntry
from nwbtui.core.source_plan import PlannedSource, SourcePlan
from nwbtui.evidence.recipe_file import read_recipe
from nwbtui.metadata.notes.locate import LEVELS_ABOVE
from nwbtui.metadata.notes.paths import folder_evidence
from nwbtui.metadata.values.parse import parse_value
from nwbtui.recordings.large_folders import found_in
from nwbtui.recordings.patterns import fits, matching
from nwbtui.recordings.scan import find_recordings
from nwbtui.recordings.sources.formats import format_of


@dataclass(frozen=True)
class Study:
    """A recipe, and the file that it was read from."""

    path: Path
    recipe: Recipe

    def session_of(self, path: Path) -> tuple[Path, Evidence] | None:
        """The folder at or above `path` that `sessions` names, and what its name says.

        For a recipe that is kept elsewhere, the pattern is that of the last names in the folder's path.
        """
        if not (pattern := self.recipe.sessions):
            return None
        depth, is_below = pattern.count("/") + 1, path.is_relative_to(self.path.parent)
        for folder in (path, *path.parents) if is_below else path.parents[:1]:
            names = folder.relative_to(self.path.parent).parts if is_below else folder.parts[1:][-depth:]
            if (
                len(names) == depth
                and folder.is_dir()
                and (said := folder_evidence(pattern, "/".join(names)))
            ):
                return folder, said
            if folder == self.path.parent:
                break
        return None

    def is_source(self, path: Path) -> bool:
        """Whether a pattern takes this file or folder into a session, so that it is no recording of its own."""
        named = self.session_of(path) if path.is_relative_to(self.path.parent) else None
        return any(
            fits(inner.relative_to(folder).parts, entry.files) and (entry.format or format_of(inner))
            for folder in ([named[0]] if named else path.parents)
            for inner in (path, path.parent)
            if folder in inner.parents
            for entry in self.recipe.sources
        )

    def main_recording(self, path: Path) -> Path:
        """The one recording in a folder that is not a source. Failing that, `path` itself."""
        if not self.recipe.sources or not path.is_dir():
            return path
        mains = self._mains(path)
        return mains[0] if len(mains) == 1 else path

    def folder_of(self, recording: Path, given: Path | None) -> Path | None:
        """Where the patterns start: the folder that `sessions` names, or else the one `given`.

        With neither, it is the recording's own, or one round it that holds no other recording and more sources.
        """
        if recording.is_relative_to(self.path.parent) and (named := self.session_of(recording)):
            return named[0]
        if given:
            return given
        best = recording if recording.is_dir() else None
        most = self._sources_in(recording) if best else -1
        for folder in recording.parents[:LEVELS_ABOVE]:
            if folder in self.path.parent.parents and recording.is_relative_to(self.path.parent):
                break
            here = self._sources_in(folder) + (folder == recording.parent == self.path.parent)
            if here > most:
                if self._mains(folder) not in ([recording], []):
                    break
                best, most = folder, here
        return best

    def evidence(self, folder: Path | None) -> Evidence:
        """The recipe's metadata and locations, and what `sessions` makes of the folder's name."""
        named = folder and self.session_of(folder / "_")
        evidence = named[1] if named and named[0] == folder else Evidence()
        values = dict(self.recipe.metadata)
        if self.recipe.locations:
            places = (f"{where}: {area}" for where, area in self.recipe.locations.items())
            values["recording_location"] = "; ".join(places)
        for field, text in values.items():
            claim, warning = parse_value(field, text, self.path.name, "recipe")
            evidence.claims.append(claim)
            evidence.warnings += [warning] if warning else []
        return evidence

    def belongs_to_another(self, path: Path, folder: Path | None) -> bool:
        """Whether it is a source of a recording in the session's folder."""
        return bool(folder and self.is_source(path) and self._mains(folder))

    def _sources_in(self, folder: Path) -> int:
        """Those right there: any folder above would match a pattern that begins with **."""
        patterns = tuple(each.files.removeprefix("**/") for each in self.recipe.sources)
        return found_in(folder, patterns, lambda: sum(bool(matching(folder, each)) for each in patterns))

    def _mains(self, folder: Path) -> list[Path]:
        """Two at most, which is enough to tell that a folder is no one session's."""

        def find() -> list[Path]:
            with contextlib.suppress(NwbtuiError):
                paths = (each.path for each in find_recordings(folder) if not each.is_companion)
                return list(islice((path for path in paths if not self.is_source(path)), 2))
            return []

        return found_in(folder, (self.path, self.recipe.to_json()), find)


def study_for(
    given: Path | str | None, path: Path, output_dir: Path, allows: Callable[[Path], bool] = lambda path: True
) -> Study | None:
    """The recipe that was given, else the nearest at or above `path`, else the one in the output folder."""
    places = (folder / RECIPE_NAME for folder in (path, *path.parents, output_dir))
    file = Path(given) if given else next((each for each in places if os.path.lexists(each)), None)
    return Study(file, _read(file, stamp_of(file))) if file and allows(file) else None


@lru_cache(maxsize=16)
def _read(path: Path, stamp: str) -> Recipe:
    return read_recipe(path)


def is_source(
    path: Path,
    recipe: Path | str | None,
    output_dir: Path,
    allows: Callable[[Path], bool] = lambda path: True,
) -> bool:
    """For a search of many sessions. A mistake in the recipe is told when a session is opened."""
    with contextlib.suppress(NwbtuiError):
        return bool((study := study_for(recipe, path, output_dir, allows)) and study.is_source(path))
    return False


def plan_for(
    study: Study | None,
    folder: Path | None,
    included: Iterable[Path],
    answers: Mapping[str, str],
    apart: Path | None = None,
) -> SourcePlan:
    """`answers` have keys of the form NAME.KEY. Nothing in the folder `apart` is matched.

    The first entry to match a path has it. An included path takes the settings of an entry that fits its name.
    """
    plan, recipe = SourcePlan(), study.recipe if study else Recipe()
    entries: dict[Path, SourceEntry | None] = {}
    for entry in recipe.sources if folder else ():
        paths = matching(folder, entry.files, apart) if folder else []
        entries = {**dict.fromkeys(paths, entry), **entries}
        plan.awaited += [] if paths else [entry.files]
    asked = [path for path in included if path not in map(Path.resolve, entries)]
    for path in asked:
        fitting = (each for each in recipe.sources if fits(path.parts, f"**/{each.files}"))
        entries[path] = next(fitting, None)
    for path in sorted(entries):
        name = _name_of(path, folder, entries)
        source = PlannedSource(name=name, path=str(path), included=path in asked)
        if found := entries[path]:
            source.format, source.sync, source.options = found.format, found.sync, dict(found.settings)
        source.options |= answers_for(path.name, answers) | answers_for(name, answers)
        plan.sources.append(source)
    if study:
        plan.recipe_path, plan.folder = str(study.path), str(folder) if folder else None
        plan.lines, plan.pack = recipe.lines, recipe.pack
        plan.answers = {key: text for key, text in answers.items() if key.rpartition(".")[0] in recipe.lines}
    return plan


def answers_for(name: str, answers: Mapping[str, str]) -> dict[str, str]:
    keys = ((*key.rpartition("."), text) for key, text in answers.items())
    return {key: text for owner, _, key, text in keys if owner == name}


def _name_of(path: Path, folder: Path | None, others: Iterable[Path]) -> str:
    """Its path from the session's folder. One from elsewhere has as much of its path as tells it apart."""
    if folder and path != folder and path.is_relative_to(folder):
        return path.relative_to(folder).as_posix()
    rivals = [each.parts for each in others if each != path]
    tails = (path.parts[-length:] for length in range(1, len(path.parts) + 1))
    return "/".join(next(tail for tail in tails if all(each[-len(tail) :] != tail for each in rivals)))
