"""Sortings, poses, videos and trials tables that can join a recording's NWB file."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from nwbtui.core.errors import NwbtuiError, unreadable
from nwbtui.core.public_json import Offer, Question
from nwbtui.core.text import command_line, set_flag
from nwbtui.recordings.catalogue.entry import COMPANION_KINDS
from nwbtui.recordings.catalogue.first_release import earlier_entry
from nwbtui.recordings.catalogue.match import Match, forced, known_entry, match_at, matches_in, unanswered
from nwbtui.recordings.large_folders import found_in
from nwbtui.recordings.listing import Listing, files_below, walk
from nwbtui.recordings.model import Experiment, Options, Survey
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.sources.formats import format_of

# With more folders than this beside it, a recording is one of many, and only a name ties a companion to it.
MOST_NEIGHBOURS = 30
FIRST = "first"

MainRecordings = Callable[[Listing], list[Path]]


class Companions:
    """Those of one recording. `main_recordings` gives the recordings of a folder that are not companions."""

    def __init__(self, path: Path, options: Options, main_recordings: MainRecordings | None) -> None:
        """With no `main_recordings`, the recording is itself a companion, and nothing is offered for it."""
        self.path, self.options = path, options
        near = _near(path, main_recordings, _companions_in) if main_recordings else ()
        self.offered = {match.path: match for match in near}
        lines = [line for line in options.get("include", "").split("\n") if line.strip()]
        self.included = {match.path: match for match in map(self._recognised, lines)}

    @property
    def own_options(self) -> Options:
        """The options that are for the recording itself."""
        prefixes = tuple(f"{path.name}." for path in (*self.offered, *self.included))
        return {
            key: value
            for key, value in self.options.items()
            if key != "include" and not key.startswith(prefixes)
        }

    def add_to_survey(self, survey: Survey) -> Survey:
        survey = replace(survey, parts=list(survey.parts), questions=list(survey.questions))
        survey.offers = [
            Offer(path=str(path), title=match.entries[0].title, included=path in self.included)
            for path, match in (self.offered | self.included).items()
        ]
        joining: list[Path] = []
        for match in self.included.values():
            answers = self._answers(match.path)
            if entry := match.chosen(answers):
                answers.pop("experiment", None)
                survey.parts.append(match.part(entry, answers, companion=True))
            else:
                survey.questions.append(match.question(f"reader.{match.path.name}.format"))
            if self._label(match, list(survey.starts)) is None:
                survey.questions.append(_which_experiment(match, list(survey.starts)))
            joining += [*match.files(entry or match.entries[0]), *_all_of(match, self.path)]
        if joining:
            own = files_below(self.path) if survey.files is None else survey.files
            survey.files = list(dict.fromkeys([*own, *joining]))
        return survey

    def add_to_experiments(self, experiments: list[Experiment], ledger: Ledger) -> None:
        labels = [experiment.label for experiment in experiments]
        for match in self.included.values():
            answers = self._answers(match.path)
            entry, label = match.chosen(answers), self._label(match, labels)
            if entry is None:
                raise unanswered(match.question(f"reader.{match.path.name}.format"))
            if label is None:
                raise unanswered(_which_experiment(match, labels))
            answers.pop("experiment", None)
            part = match.part(entry, answers, companion=True)
            experiment = experiments[labels.index(label)]
            experiment.parts.append(part)
            experiment.sources.update(part.files)
        read = set().union(*(experiment.sources for experiment in experiments))
        for path, match in self.offered.items():
            if path not in self.included:
                for file in set(match.files(match.entries[0])) - read:
                    ledger.left_behind(file, f"not included; add it with --include {command_line(path)}")

    def _answers(self, path: Path) -> dict[str, str]:
        keys = ((*key.rpartition("."), value) for key, value in self.options.items())
        return {argument: value for name, _, argument, value in keys if name == path.name}

    def _label(self, match: Match, labels: list[str]) -> str | None:
        """The experiment that the user named, or the one in whose folder the companion lies."""
        if len(labels) == 1:
            return labels[0]
        if answer := self._answers(match.path).get("experiment"):
            return next((label for label in labels if (label or FIRST) == answer), None)
        within = match.path.relative_to(self.path).parts if match.path.is_relative_to(self.path) else ()
        return next((label for label in labels if label in within), None)

    def _recognised(self, line: str) -> Match:
        try:
            path = Path(line).expanduser().resolve(strict=True)
        except (OSError, RuntimeError, ValueError) as error:
            raise unreadable(line, error) from None
        if name := self._answers(path).get("format"):
            return forced(path, known_entry(name))
        if match := self.offered.get(path):
            return match
        if path != self.path and (match := match_at(path)):
            return match
        if path != self.path and (reader := format_of(path)) and (entry := earlier_entry(reader.name)):
            return forced(path, entry)
        raise NwbtuiError(
            "cannot_include",
            f"Cannot include {path}: "
            + ("it is the recording itself." if path == self.path else "nwbtui does not recognise it."),
            [
                f"Name its format with {set_flag(f'reader.{path.name}.format', 'NAME')}; `nwbtui formats` lists them."
            ],
        )


def _which_experiment(match: Match, labels: list[str]) -> Question:
    return Question(
        field=f"reader.{match.path.name}.experiment",
        prompt=f"Which experiment does {match.path.name} belong to?",
        choices=[label or FIRST for label in labels],
    )


def _all_of(match: Match, recording: Path) -> Iterator[Path]:
    """A sorting's folder holds more than its reader takes, and the receipt names the rest."""
    if not recording.is_relative_to(match.path):
        yield from files_below(match.path)


@dataclass(frozen=True)
class _Readable:
    path: Path
    title: str


_Candidate = TypeVar("_Candidate", bound=Match | _Readable)


def sources_near(path: Path, main_recordings: MainRecordings) -> list[Offer]:
    """What a reader of sources recognises in or beside the recording at `path`."""
    return [
        Offer(path=str(each.path), title=each.title) for each in _near(path, main_recordings, _sources_in)
    ]


def _sources_in(listing: Listing) -> Iterator[_Readable]:
    """A folder that is a source stands for the tables in it."""
    if reader := format_of(listing.path):
        yield _Readable(listing.path, reader.title)
        return
    for path in (listing.path / name for name in listing.files):
        if reader := format_of(path):
            yield _Readable(path, reader.title)


def _near(
    path: Path, main_recordings: MainRecordings, candidates_in: Callable[[Listing], Iterator[_Candidate]]
) -> Iterator[_Candidate]:
    if path.is_dir():
        for inner in walk(path):
            yield from candidates_in(inner)
    around = found_in(path.parent, "listing", lambda: _listing(path.parent))
    if path.parent == path or around is None:
        return
    name = path.name if path.is_dir() else path.stem
    named_after = re.compile(rf"{re.escape(name)}(DLC.*|[\W_].*)?", re.IGNORECASE).fullmatch
    folders = [each for each in around.folders if each != path.name and each[0] != "."]
    few = len(folders) <= MOST_NEIGHBOURS
    near = [path.parent / each for each in folders if few or named_after(each)]
    listings = list(filter(None, map(_listing, near)))
    beside = found_in(around.path, main_recordings, lambda: _mains(around, main_recordings))
    own = (path, path.parent)
    mains = [*beside, *(each for listing in listings for each in _mains(listing, main_recordings))]
    rivals = [each for each in mains if each not in own]
    # m1_day2_trials.csv is named after m1 too, but belongs to m1_day2.
    longer = tuple(stem.casefold() for rival in rivals if len(stem := rival.stem) > len(name))
    for listing in (around, *listings):
        if listing is around:
            candidates = found_in(around.path, candidates_in, lambda: list(candidates_in(around)))
        elif any(rival.is_relative_to(listing.path) for rival in rivals):
            continue
        else:
            candidates = list(candidates_in(listing))
        for match in candidates:
            top = match.path.name if listing is around else listing.path.name
            alone = few and not rivals and (listing is around or match.path == listing.path)
            if (alone or (named_after(top) and not top.casefold().startswith(longer))) and match.path != path:
                yield match


def _companions_in(listing: Listing) -> Iterator[Match]:
    for match in matches_in(listing):
        if match.is_companion:
            yield match
        elif match.path == listing.path:
            # A Neuralynx or TDT folder holds its spikes or events among the samples.
            entries = tuple(entry for entry in match.entries if entry.kind in COMPANION_KINDS)
            if entries:
                yield replace(match, entries=entries)


def _mains(listing: Listing, main_recordings: MainRecordings) -> list[Path]:
    try:
        return main_recordings(listing)
    except NwbtuiError:
        return [listing.path]


def _listing(folder: Path) -> Listing | None:
    """A folder near a recording may well be private; the scan reports those inside it."""
    try:
        return Listing.of(folder)
    except NwbtuiError:
        return None
