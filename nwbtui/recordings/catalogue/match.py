"""Which entries fit what is in a folder, and the Format and Part that a match becomes."""

import csv
import struct
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nwbtui.core.errors import NwbtuiError, noting_denials, unreadable
from nwbtui.core.evidence import Start
from nwbtui.core.public_json import Question
from nwbtui.core.text import set_flag
from nwbtui.recordings.catalogue.entry import COMPANION_KINDS, Entry, Folder, suffix_of
from nwbtui.recordings.catalogue.first_release import earlier_entry
from nwbtui.recordings.catalogue.table import ENTRIES, entry_named
from nwbtui.recordings.listing import Listing, files_below
from nwbtui.recordings.model import Experiment, Format, Options, Part, Survey

_DETECTED = [entry for entry in ENTRIES if entry.signature]
_BY_SUFFIX = {
    suffix: [entry for entry in _DETECTED if suffix in entry.suffixes]
    for suffix in {suffix for entry in _DETECTED for suffix in entry.suffixes}
}
_MARKED = [entry for entry in _DETECTED if entry.marks]
_HEADERLESS = tuple(entry for entry in ENTRIES if entry.name in ("whitematter", "neuroscope"))


@dataclass(frozen=True)
class Match:
    """A path and the entries that fit it. `folder` is the path itself, or the folder that holds it.

    A match that is not `certain` rests on the suffix, so it is asked about and never listed.
    """

    path: Path
    entries: tuple[Entry, ...]
    folder: Folder
    certain: bool = True

    @property
    def is_companion(self) -> bool:
        return all(entry.kind in COMPANION_KINDS for entry in self.entries)

    @property
    def format(self) -> Format:
        """The match has the folder's listing, so surveying each file of a large folder lists it only once."""
        entry = self.entries[0]
        return Format(
            name=entry.name if self.certain else "binary",
            title=entry.title if self.certain else "Binary samples",
            find=lambda listing: [match.path for match in matches_in(listing) if entry in match.entries],
            widen=lambda path: match.path if (match := match_around(path)) else None,
            survey=lambda path, options: self._survey(options),
            load=lambda path, options, ledger: self._load(options),
        )

    def chosen(self, options: Options) -> Entry | None:
        if name := options.get("format"):
            return known_entry(name)
        return self.entries[0] if len(self.entries) == 1 else None

    def question(self, field: str) -> Question:
        titles = "; ".join(f"{entry.name}: {entry.title}" for entry in self.entries)
        return Question(
            field=field,
            prompt=f"How should {self.path.name} be read? ({titles})",
            choices=[entry.name for entry in self.entries],
        )

    def files(self, entry: Entry) -> list[Path]:
        """Those that the entry's interface reads."""
        if callable(entry.reads):
            others = entry.reads(self.path, self.folder)
        elif entry.is_folder:
            others = self.folder.ending(*entry.reads)
        else:
            others = [
                each for each in self.folder.namesakes(self.path) if suffix_of(each.name) in entry.reads
            ]
        return list(dict.fromkeys(others if entry.is_folder else [self.path, *others]))

    def part(self, entry: Entry, options: Options, companion: bool = False) -> Part:
        if entry.refusal:
            raise NwbtuiError(
                "format_refused",
                f"nwbtui does not read {self.path} as {entry.title}: {entry.refusal}.",
                ["Export the data in another format that `nwbtui formats` lists."],
            )
        if entry.is_folder != (self.path == self.folder.path):
            raise NwbtuiError(
                "wrong_format",
                f"{entry.title} is read from a {'folder' if entry.is_folder else 'file'}, and {self.path} is not one.",
                ["Give that path instead, or another format."],
            )
        place = [str(self.path)] if entry.argument == "file_paths" else str(self.path)
        arguments: dict[str, Any] = {entry.argument: place}
        try:
            arguments |= entry.more(self.path, self.folder) if entry.more else {}
            files = tuple(self.files(entry))
        except OSError as error:
            raise unreadable(error.filename or self.path, error) from None
        answers = {key: value for key, value in options.items() if key != "format"}
        return Part(entry.interface, arguments, files, answers, companion)

    def _survey(self, options: Options) -> Survey:
        entry = self.chosen(options)
        # What the interface does not read is listed too, so that the receipt names it.
        if self.path == self.folder.path:
            near = list(files_below(self.path))
        else:
            near = [self.path, *self.folder.namesakes(self.path)]
        if entry is None:
            return Survey(starts={"": Start()}, questions=[self.question("reader.format")], files=near)
        part = self.part(entry, options)
        return Survey(starts={"": Start()}, parts=[part], files=list(dict.fromkeys([*part.files, *near])))

    def _load(self, options: Options) -> list[Experiment]:
        entry = self.chosen(options)
        if entry is None:
            raise unanswered(self.question("reader.format"))
        part = self.part(entry, options)
        return [Experiment(parts=[part], sources=set(part.files))]


def unanswered(question: Question) -> NwbtuiError:
    remedy = f"Answer with {set_flag(question.field)}, one of: {', '.join(question.choices)}."
    return NwbtuiError("unanswered", question.prompt, [remedy])


def known_entry(name: str) -> Entry:
    if entry := entry_named(name) or earlier_entry(name):
        return entry
    raise NwbtuiError(
        "unknown_format", f"There is no format called {name!r} here.", ["List them with `nwbtui formats`."]
    )


def matches_in(
    listing: Listing, on_unreadable: Callable[[NwbtuiError], None] = lambda error: None
) -> list[Match]:
    """One pass over the names, opening only files whose suffix some format uses."""
    folder = Folder(listing)
    fitting: dict[Path, list[Entry]] = defaultdict(list)
    for entry in _MARKED:
        if folder.has(*entry.marks) and _fits(entry, folder.path / entry.marks[0], folder):
            fitting[folder.path].append(entry)
    read: set[Path] = set()
    # TIFFs go last: where a microscope's own XML claims thousands of them, none need be opened.
    for suffix in sorted(folder.by_suffix.keys() & _BY_SUFFIX.keys(), key=lambda each: ("tif" in each, each)):
        for path in folder.ending(suffix):
            for entry in _BY_SUFFIX[suffix]:
                target = folder.path if entry.is_folder else path
                if path not in read and entry not in fitting.get(target, ()) and _fits(entry, path, folder):
                    fitting[target].append(entry)
                    # Formats that share a file are a question. The rest of a series is not tried again.
                    read.update(set(_files_or_none(Match(target, (entry,), folder))) - {path})
    # No reader was denied these: they were only looked at, and may be no part of any recording.
    with noting_denials():
        for path, error in folder.unread.items():
            on_unreadable(unreadable(path, error))
    return [
        Match(path, tuple(sorted(entries, key=ENTRIES.index)), folder)
        for path, entries in fitting.items()
        if path not in read
    ]


def match_at(path: Path) -> Match | None:
    listing = Listing.of(path if path.is_dir() else path.parent)
    return next((match for match in matches_in(listing) if match.path == path), None)


def match_around(path: Path) -> Match | None:
    """The match that reads this file or lies just above this folder; failing that, a question for raw samples."""
    for above in path.parents[:2]:
        try:
            listing = Listing.of(above)
        except NwbtuiError:
            return None
        for match in matches_in(listing):
            if any(file.is_relative_to(path) for file in _files_or_none(match)):
                return match
    if path.suffix.lower() in (".bin", ".dat") and path.is_file():
        return Match(path, _HEADERLESS, Folder(Listing.of(path.parent)), certain=False)
    return None


def forced(path: Path, entry: Entry) -> Match:
    folder = Folder(Listing.of(path if path.is_dir() else path.parent))
    return Match(folder.path if entry.is_folder else path, (entry,), folder)


def _files_or_none(match: Match) -> list[Path]:
    try:
        return match.files(match.entries[0])
    except OSError:
        return []


def _fits(entry: Entry, path: Path, folder: Folder) -> bool:
    try:
        return bool(entry.signature and entry.signature(path, folder))
    except (OSError, ValueError, KeyError, RuntimeError, OverflowError, struct.error, csv.Error):
        # A header that is cut short or points outside its file is not this format's.
        return False
