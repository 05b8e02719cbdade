"""Finds a study's sessions on the disk, each with the videos, poses, tables and sortings that belong to it."""

import contextlib
from collections.abc import Callable, Container, Iterator
from pathlib import Path

from nwbtui.agents.policy import Policy
from nwbtui.core.errors import NwbtuiError
from nwbtui.core.evidence import Evidence
from nwbtui.core.folder import VIDEO_SUFFIXES
from nwbtui.core.options import Conversion
from nwbtui.core.public_json import Dataset
from nwbtui.core.recipe import SourceEntry
from nwbtui.core.settings import load_settings
from nwbtui.core.study import PartName
from nwbtui.evidence.receipt import folder_to_cover
from nwbtui.evidence.recipe import Study, plan_for, study_for
from nwbtui.metadata.notes import About, find_notes, read_notes
from nwbtui.metadata.resolve import resolve
from nwbtui.recordings.catalogue.match import matches_in
from nwbtui.recordings.listing import walk
from nwbtui.recordings.model import Survey
from nwbtui.recordings.scan import Found, find_one, find_recordings
from nwbtui.recordings.sources.formats import format_of
from nwbtui.study.session_files import SessionFiles, part_of

Sources = dict[Path, PartName | None]


class StudyScan:
    """One look through `folder`. Notes are read for the subject of a recording that is not among `opened`."""

    def __init__(
        self,
        folder: Path,
        output_dir: Path,
        recipe: str | None = None,
        on_unreadable: Callable[[NwbtuiError], None] = lambda error: None,
        opened: Container[str] = (),
        policy: Policy | None = None,
    ) -> None:
        self._folder, self._output_dir, self._recipe = folder, output_dir, recipe
        self._on_unreadable, self._opened, self._policy = on_unreadable, opened, policy or Policy()
        self._faults: set[str] = set()

    def sessions(self, stop: Callable[[], bool] = lambda: False) -> Iterator[SessionFiles]:
        """Last come the sortings, videos and tables that belong to no recording, each as a session."""
        loose: list[Found] = []
        taken: set[Path] = set()
        for found in find_recordings(self._folder, self._on_unreadable, stop):
            study = self._study(found.path)
            if found.is_companion or (study and study.is_source(found.path)):
                loose.append(found)
            elif self._policy.allows(found.path):
                files = self._session(found, study)
                taken.update(map(Path, files.sources))
                yield files
        for found in loose:
            if taken.isdisjoint((found.path, *found.path.parents)) and not stop():
                yield SessionFiles(dataset=_described(found)[0], loose=True)

    def session_at(self, path: Path) -> SessionFiles | None:
        """Of one recording, looked at again. None if it is gone, or is a source itself."""
        with contextlib.suppress(NwbtuiError):
            found = find_one(path)
            if found.path == path and not found.is_companion:
                return self._session(found, self._study(path))
        return None

    def _study(self, path: Path) -> Study | None:
        try:
            return study_for(self._recipe, path, self._output_dir, self._policy.allows)
        except NwbtuiError as error:
            if str(error) not in self._faults:
                self._faults.add(str(error))
                self._on_unreadable(error)
            return None

    def _session(self, found: Found, study: Study | None) -> SessionFiles:
        dataset, survey = _described(found)
        named = study.folder_of(found.path, None) if study else None
        request = Conversion(path=found.path, output_dir=self._output_dir, scanned=self._folder)
        folder = named or (folder_to_cover(found, survey, request, self._output_dir) if survey else None)
        if folder and not self._policy.allows(folder):
            named = folder = None
        sources = self._sources(found, survey, folder)
        plan = plan_for(study, named, [], {}, self._output_dir) if study else None
        awaited = {}
        if plan and study:
            plan.sources = [each for each in plan.sources if not found.path.is_relative_to(each.path)]
            for each in plan.sources:
                sources[Path(each.path)] = part_of(each.format) or sources.get(Path(each.path))
            entries = (entry for entry in study.recipe.sources if entry.files in plan.awaited)
            awaited = {entry.files: _expected_part(entry) for entry in entries}
        dataset.metadata_files = [each for each in dataset.metadata_files if Path(each) not in sources]
        said = study.evidence(named) if study else Evidence()
        subject_id = None if dataset.dataset_path in self._opened else self._subject(dataset, said)
        return SessionFiles(
            dataset=dataset,
            folder=str(folder) if folder else None,
            subject_id=subject_id,
            sources={str(path): part for path, part in sources.items() if self._policy.allows(path)},
            recipe_path=plan.recipe_path if plan else None,
            planned=[each.path for each in plan.sources] if plan else [],
            awaited=awaited,
            plan=plan,
        )

    def _sources(self, found: Found, survey: Survey | None, folder: Path | None) -> Sources:
        """All in the session's folder. With no folder round the recording, those that are offered for it."""
        sources: Sources = {}
        for listing in walk(folder) if folder else ():
            if listing.path == self._output_dir != folder:
                listing.folders.clear()
            elif listing.path != found.path and (reader := format_of(listing.path)):
                sources[listing.path] = part_of(reader.name)
                listing.folders.clear()
            else:
                matches = (each for each in matches_in(listing) if each.is_companion)
                sources |= {each.path: part_of(each.entries[0].kind) for each in matches}
                paths = (listing.path / name for name in listing.files)
                sources |= {path: part_of(reader.name) for path in paths if (reader := format_of(path))}
        if folder in (None, found.path):
            with contextlib.suppress(NwbtuiError):
                for path in {Path(each.path) for each in found.sources_near()} - sources.keys():
                    reader = format_of(path)
                    sources[path] = part_of(reader.name if reader else None)
        own = {found.path, *((survey and survey.files) or ())}
        return {path: part for path, part in sorted(sources.items()) if path not in own}

    def _subject(self, dataset: Dataset, said: Evidence) -> str | None:
        with contextlib.suppress(NwbtuiError):
            notes = [Path(each) for each in dataset.metadata_files if self._policy.allows(each)]
            about = About(Path(dataset.dataset_path), None, None, load_settings().path_patterns)
            claims = [*read_notes(notes, about=about).claims, *said.claims]
            evidence = Evidence(claims=[claim for claim in claims if claim.field == "subject_id"])
            value = resolve(evidence, {}, timezone="UTC").metadata.get("subject_id")
            return (value and value.text) or None
        return None


def _described(found: Found) -> tuple[Dataset, Survey | None]:
    try:
        survey = found.format.survey(found.path, {})
        dataset = found.dataset(survey)
    except NwbtuiError:
        dataset, survey = found.describe(), None
    dataset.metadata_files = [str(note) for note in find_notes(found.path)]
    return dataset, survey


def _expected_part(entry: SourceEntry) -> PartName | None:
    """An entry need not name its format, where its files will show it."""
    if entry.format:
        return part_of(entry.format)
    pattern = entry.files.casefold()
    if pattern.endswith(VIDEO_SUFFIXES):
        return "video"
    return "poses" if "dlc" in pattern else "units" if "kilosort" in pattern else None
