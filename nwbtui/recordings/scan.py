"""Finding recordings by their content."""

import errno
import os
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from nwbtui.core.errors import NwbtuiError, unreadable
from nwbtui.core.public_json import Dataset, Offer
from nwbtui.recordings.catalogue.entry import COMPANION_KINDS, Entry
from nwbtui.recordings.catalogue.match import (
    Match,
    forced,
    known_entry,
    match_around,
    match_at,
    matches_in,
)
from nwbtui.recordings.catalogue.superseded import NEUROCONV_OPTIONS, SUPERSEDED, own_reader
from nwbtui.recordings.catalogue.table import entry_named
from nwbtui.recordings.companions import Companions, sources_near
from nwbtui.recordings.formats import FORMATS, format_called
from nwbtui.recordings.included import load_included, survey_included
from nwbtui.recordings.listing import Listing, files_below, is_searched, size_of, walk
from nwbtui.recordings.model import Experiment, Format, Options, Survey
from nwbtui.recordings.near_misses import no_recording
from nwbtui.recordings.receipt import Ledger


@dataclass(frozen=True)
class Found:
    """A recording. `entries` are those of the catalogue that fit it; a first-class format has none.

    With `first_release`, NeuroConv reads whatever it includes, as in release 0.1.0.
    """

    path: Path
    format: Format
    entries: tuple[Entry, ...] = ()
    first_release: bool = False

    @classmethod
    def of(cls, match: Match) -> "Found":
        return cls(match.path, match.format, match.entries)

    @property
    def is_companion(self) -> bool:
        """A sorting, say, which could also join another recording's NWB file."""
        if not self.entries:
            return self.format.is_sorting(self.path)
        return all(entry.kind in COMPANION_KINDS for entry in self.entries)

    @property
    def fills_folder(self) -> bool:
        """If it is a folder, no other recording lies in it."""
        return not (self.entries or self.format.shares_folder)

    def survey(self, options: Options) -> Survey:
        companions = self._companions(options)
        survey = companions.add_to_survey(self.format.survey(self.path, companions.own_options))
        if not self.first_release:
            survey_included(survey)
        return survey

    def load(self, options: Options, ledger: Ledger) -> list[Experiment]:
        companions = self._companions(options)
        experiments = self.format.load(self.path, companions.own_options, ledger)
        companions.add_to_experiments(experiments, ledger)
        for experiment in () if self.first_release else experiments:
            load_included(experiment, ledger)
        return experiments

    def sources_near(self) -> list[Offer]:
        return [] if self.is_companion else sources_near(self.path, _main_recordings)

    def _companions(self, options: Options) -> Companions:
        companions = Companions(self.path, options, None if self.is_companion else _main_recordings)
        for matches in (companions.offered, companions.included):
            for path in [path for path, match in matches.items() if self._holds(match)]:
                del matches[path]
        return companions

    def _holds(self, match: Match) -> bool:
        """A session's own spikes or LFP are no companion of it."""
        if self.entries or own_reader(entry := match.entries[0]) != self.format.name:
            return False
        return any(self.format.widen(file) == self.path for file in match.files(entry))

    def files(self, survey: Survey | None) -> list[Path]:
        return survey.files if survey and survey.files is not None else list(files_below(self.path))

    def dataset(self, survey: Survey | None) -> Dataset:
        files = self.files(survey)
        dataset = Dataset(
            dataset_path=str(self.path),
            format=self.format.name,
            total_size_bytes=sum(map(size_of, files)),
            file_count=len(files),
        )
        if survey:
            dataset.channel_count = survey.channel_count
            dataset.sampling_rate_hz = survey.sampling_rate_hz
            dataset.duration_seconds = survey.duration_seconds
            dataset.problems = list(survey.problems)
        return dataset

    def describe(self) -> Dataset:
        """A recording that cannot be read is still listed, with the reason."""
        try:
            return self.dataset(self.format.survey(self.path, {}))
        except NwbtuiError as error:
            return self.dataset(None).model_copy(update={"problems": [str(error)]})


def find_recordings(
    path: Path,
    on_unreadable: Callable[[NwbtuiError], None] = lambda error: None,
    stop: Callable[[], bool] = lambda: False,
) -> Iterator[Found]:
    """The recordings at or below `path`, as they are met; failing those, the one that `path` lies in."""
    path = _existing(path)
    any_found = False
    if path.is_dir():
        Listing.of(path)  # raises, as the folder that was given must be readable
        for found in recordings_below(walk(path, on_unreadable, stop), on_unreadable):
            any_found = True
            yield found
    if not any_found and not stop() and (around := _around(path)):
        yield around


def find_one(
    path: Path, options: Options | None = None, sources: Container[str] = (), first_release: bool = False
) -> Found:
    """The recording that `path` stands for. The option "format" names its reader, whatever it looks like.

    `sources` are the names of files that have joined it, such as a photometer's, and could be recordings too.
    With `first_release`, it is read as release 0.1.0 read it.
    """
    given = options or {}
    first_release = first_release or bool(NEUROCONV_OPTIONS & given.keys())
    return replace(_one(path, given.get("format"), sources, first_release), first_release=first_release)


def _one(path: Path, name: str | None, sources: Container[str], first_release: bool) -> Found:
    unread: list[NwbtuiError] = []
    own = own_reader(entry_named(name or ""))
    if name and (first_release if own else not format_called(name)):
        return _forced(_existing(path), name)
    name = own or name
    found = [each for each in find_recordings(path, unread.append) if not name or each.format.name == name]
    if first_release:
        found = _in_catalogue(_existing(path), found)
    if not found and not unread and (reader := format_called(own)) and _existing(path).is_file():
        # The reader can say what is wrong with it.
        return Found(_existing(path).parent if reader.shares_folder else _existing(path), reader)
    main = [each for each in found if not (each.is_companion or each.path.name in sources)] or found
    found = [each for each in main if each.path == _existing(path)] or main
    if len(found) == 1:
        return found[0]
    if found:
        names = ", ".join(os.path.relpath(each.path, path) for each in found[:5])
        raise NwbtuiError(
            "several_recordings",
            f"{path} holds {len(found)} recordings ({names}{', …' if len(found) > 5 else ''}).",
            ["Give the path of one of them.", "List them all with `nwbtui scan`."],
        )
    if unread:
        raise unread[0]
    if not os.access(_existing(path), os.R_OK):
        raise unreadable(path, PermissionError(errno.EACCES, ""))
    if name:
        remedies = ["Leave out --format, and nwbtui tells the format itself.", "Run `nwbtui scan` on it."]
        raise NwbtuiError("no_recording", f"There is no recording of the format {name} in {path}.", remedies)
    raise no_recording(_existing(path))


def _around(path: Path) -> Found | None:
    """A pose or photometry file in an Open Ephys folder is itself; any other file there stands for the recording."""
    if path.is_file() and (match := _recognised(path)) and not own_reader(match.entries[0]):
        return Found.of(match)
    wholes = [Found(whole, reader) for reader in FORMATS if (whole := reader.widen(path))]
    if wholes:
        return next((each for each in wholes if each.path == path), wholes[0])
    match = match_around(path)
    return Found.of(match) if match and not (match.certain and own_reader(match.entries[0])) else None


def _in_catalogue(path: Path, found: list[Found]) -> list[Found]:
    """Sessions that nwbtui now reads itself, as the files that NeuroConv takes one by one."""
    own = [each for each in found if not each.entries and each.format.name in SUPERSEDED]
    if own and path.is_file():
        return [Found.of(match)] if (match := match_at(path) or match_around(path)) else found
    folders = dict.fromkeys(each.path if each.path.is_dir() else each.path.parent for each in own)
    matches = {match.path: Found.of(match) for folder in folders for match in matches_in(Listing.of(folder))}
    return list(({each.path: each for each in found if each not in own} | matches).values())


def _recognised(path: Path) -> Match | None:
    try:
        return match_at(path)
    except NwbtuiError:
        return None


def _forced(path: Path, name: str) -> Found:
    entry = known_entry(name)
    if path.is_dir():
        # The answer to a question about a recording below `path` is for that recording.
        fitting = [
            found.path
            for found in _in_catalogue(path, list(find_recordings(path)))
            if entry in found.entries or found.path.suffix.lower() in entry.suffixes
        ]
        if len(fitting) == 1:
            path = fitting[0]
    return Found.of(forced(path, entry))


def _existing(path: Path) -> Path:
    try:
        return path.expanduser().resolve(strict=True)
    except (OSError, RuntimeError, ValueError) as error:
        raise unreadable(path, error) from None


def recordings_below(
    listings: Iterable[Listing], on_unreadable: Callable[[NwbtuiError], None]
) -> Iterator[Found]:
    """Steers a `walk` past the inside of each recording."""
    for listing in listings:
        try:
            here = recordings_in(listing, on_unreadable)
            onward = [path.name for path in folders_to_search(listing, here)]
        except NwbtuiError as error:
            on_unreadable(error)
            here, onward = [], []
        yield from here
        listing.folders[:] = onward


def folders_to_search(listing: Listing, here: list[Found]) -> list[Path]:
    """Those in `listing` that may hold more recordings than the ones found `here`."""
    # The catalogue's folders hold loose files, and other recordings may lie below them.
    taken = {found.path for found in here if found.fills_folder}
    if listing.path in taken:
        return []
    names = filter(is_searched, listing.folders)
    return [path for name in names if (path := listing.path / name) not in taken]


def recordings_in(
    listing: Listing, on_unreadable: Callable[[NwbtuiError], None] = lambda error: None
) -> list[Found]:
    """The first format to claim a path keeps it, and one that claims the folder keeps all that is in it."""
    found: dict[Path, Found] = {}
    for reader in FORMATS:
        for path in reader.find(listing):
            found.setdefault(path, Found(path, reader))
        if listing.path in found and found[listing.path].fills_folder:
            return list(found.values())
    sessions = {path for path, each in found.items() if each.format.name in SUPERSEDED}
    for match in matches_in(listing, on_unreadable):
        # CellExplorer's reader would take a NeuroScope session's wideband file alone.
        taken = sessions and match.entries[0].is_folder and sessions & {*match.files(match.entries[0])}
        if not taken and not own_reader(match.entries[0]):
            found.setdefault(match.path, Found.of(match))
    return list(found.values())


def _main_recordings(listing: Listing) -> list[Path]:
    return [found.path for found in recordings_in(listing) if not found.is_companion]
