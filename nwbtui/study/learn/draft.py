"""A recipe in the making: what a session proves, and what the notes and the user have said."""

import re
from pathlib import Path

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.public_json import Question
from nwbtui.core.recipe import RECIPE_NAME, Line, Recipe, SourceEntry, Sync
from nwbtui.core.source_plan import LEAVE_OUT, question_of
from nwbtui.recordings.patterns import fits
from nwbtui.study.learn.choice import pattern_of, rivals, train_of
from nwbtui.study.learn.findings import Candidate, Findings, Match, Wire, wires_for
from nwbtui.study.learn.layout import sessions_pattern

SESSIONS, LINES, SOURCES, LOCATIONS, METADATA = "sessions", "lines", "sources", "locations", "metadata"
YES, NO, KEEP, UNALIGNED, SAME = "yes", "no", "keep", "unaligned", "same"
SAID = "you said so"


class Draft:
    """`place` is the file that it will be saved as. A key is a part of the recipe and a name, as in lines.reward.

    `evidence` is by key, and an entry with none was in the recipe already. `closed` has the fields of questions
    that need no answer any more.
    """

    def __init__(self, findings: Findings, place: Path | None = None, start: Recipe | None = None) -> None:
        self.recipe = start.model_copy(deep=True) if start else Recipe()
        self.place = place or Path(findings.layout.study) / RECIPE_NAME
        self.evidence: dict[str, str] = {}
        self.closed: set[str] = set()
        self.has_subject = bool(findings.layout.said_in)
        self.take(findings)

    def take(self, findings: Findings) -> None:
        """Add all that is proved, and that the recipe lacks."""
        self.findings = findings
        self._wires = {each.key: each for each in findings.wires}
        self.keep_at(self.place)
        for wire in findings.wires:
            noted = [each for each in findings.names if each.wire == wire.key]
            names = {each.name.casefold() for each in noted}
            shared = any(each.name.casefold() in names and each.wire != wire.key for each in findings.names)
            if (
                len(names) == 1
                and not shared
                and self._is_unnamed(wire)
                and noted[0].name not in self.recipe.lines
            ):
                self.name(wire, noted[0].name, noted[0].evidence)
        self.settle()

    def keep_at(self, place: Path) -> None:
        """`sessions` counts from the recipe's own folder. A pattern that the user wrote stays as it is."""
        self.place, layout = place, self.findings.layout
        if SESSIONS in self.closed or (self.recipe.sessions and SESSIONS not in self.evidence):
            return
        folder = Path(self.findings.folder)
        self.recipe.sessions = pattern = sessions_pattern(layout, folder, place.parent, self.has_subject)
        others = f"{layout.others:,} other folders like {folder.name} hold a recording"
        others = others if layout.others > 1 else "another folder like it holds a recording"
        named = f"{layout.said_in} names" if layout.said_in else "you said that"
        subject = f"{named} {layout.subject}{' as' if layout.said_in else ' is'} the subject"
        told = [others] * bool(layout.others) + [subject] * ("{" in (pattern or ""))
        self.evidence[SESSIONS] = ", and ".join(told)

    def name_of(self, wire: Wire) -> str | None:
        lines = self.recipe.lines.items()
        return next((name for name, line in lines if wires_for(line, self.findings.wires) == [wire]), None)

    def name(self, wire: Wire, name: str, evidence: str = SAID) -> None:
        """A name that another line has passes to this one."""
        old, other = self.name_of(wire), self.recipe.lines.get(name)
        if other and old != name:
            self.unname(name)
        if old:
            self._rename(old, name)
        else:
            lines = list(self.recipe.lines.items())
            at = next(
                (at for at, (_, line) in enumerate(lines) if _order(line) > _order(wire.line)), len(lines)
            )
            self.recipe.lines = dict([*lines[:at], (name, wire.line.model_copy()), *lines[at:]])
        self.evidence[f"{LINES}.{name}"] = f"{evidence}; it has {wire.seen}"

    def unname(self, name: str) -> None:
        """A line that aligns a source stays, under its number."""
        line = self.recipe.lines[name]
        if not any(isinstance(each.sync, Sync) and each.sync.line == name for each in self.recipe.sources):
            del self.recipe.lines[name]
        elif name != _plain(line):
            self._rename(name, _plain(line))
            self.evidence[f"{LINES}.{_plain(line)}"] = "a source is aligned by it, and it has no name yet"

    def settle(self) -> None:
        """Add each source that the evidence leaves one way to take."""
        chosen: dict[str, tuple[Candidate, SourceEntry, str]] = {}
        for each in self.open_candidates():
            video = self._video_sync(each, chosen)
            best = [] if video else self.rivals(each)
            if video:
                chosen[each.name] = each, each.entry.model_copy(update={"sync": video}), _follows(each)
            elif len(best) == 1:
                chosen[each.name] = each, self._with_its_line(best[0]), _with_support(best[0], each)
            elif each.evidence and not self._has_twin(each):
                chosen[each.name] = each, each.entry, each.evidence
        self._add(chosen)

    def add(self, candidate: Candidate, sync: Match | Wire | Sync | str | None) -> None:
        """As the user has answered."""
        entry, evidence = candidate.entry.model_copy(), SAID
        if isinstance(sync, Match):
            entry, evidence = self._with_its_line(sync), f"{sync.evidence}, and you chose that"
        elif isinstance(sync, Wire):
            entry.sync = Sync(line=self._line_for(sync))
            evidence = f"{SAID}. A session whose pulses do not prove it is asked about"
        else:
            entry.sync = "same" if sync == SAME else sync if isinstance(sync, Sync) else None
        self._add({candidate.name: (candidate, entry, evidence)})
        self.settle()

    def drop(self, key: str) -> None:
        part, _, name = key.partition(".")
        if part == SESSIONS:
            self.recipe.sessions = None
            self.closed.add(SESSIONS)
        elif part == LINES:
            self.closed |= {
                f"{LINES}.{each.key}" for each in wires_for(self.recipe.lines[name], self.findings.wires)
            }
            if name == _plain(self.recipe.lines[name]) and self.aligned_by(name):
                message = f"The line aligns {self.aligned_by(name)}, so it has to stay."
                raise NwbtuiError("line_in_use", message, ["Take that source out first."])
            self.unname(name)
        elif part == SOURCES:
            self.closed |= {
                each.name for each in self.findings.candidates if fits(each.name.split("/"), name)
            }
            self.recipe.sources = [each for each in self.recipe.sources if each.files != name]
        elif part in (LOCATIONS, METADATA):
            del getattr(self.recipe, part)[name]
        else:
            self.recipe.pack = False

    def replace(self, recipe: Recipe) -> None:
        """With one that the user has edited. What it no longer has is not proposed again."""
        before, self.recipe = entries_of(self.recipe), recipe
        after = entries_of(recipe)
        for key in before.keys() | after.keys():
            if before.get(key) != after.get(key):
                self.evidence.pop(key, None)
            part, _, name = key.partition(".")
            if key not in after and part == SOURCES:
                self.closed |= {
                    each.name for each in self.findings.candidates if fits(each.name.split("/"), name)
                }
        self.closed |= {SESSIONS} if before.get(SESSIONS) != after.get(SESSIONS) else set()

    def entry_for(self, name: str) -> SourceEntry | None:
        return next((each for each in self.recipe.sources if fits(name.split("/"), each.files)), None)

    def open_candidates(self) -> list[Candidate]:
        """Videos come before the poses that follow them."""
        left = (each for each in self.findings.candidates if each.name not in self.closed)
        return sorted(
            (each for each in left if not self.entry_for(each.name)), key=lambda each: bool(each.video)
        )

    def unnamed(self) -> list[Wire]:
        return [each for each in self.findings.wires if each.in_use and self._is_unnamed(each)]

    def rivals(self, candidate: Candidate) -> list[Match]:
        return rivals(candidate, {key: self.name_of(wire) or "" for key, wire in self._wires.items()})

    def choices(self, candidate: Candidate) -> dict[str, Match | Wire]:
        """The ways onto the main clock that its question offers."""
        titles = {each.key: each.title for each in self.findings.wires}
        matches = {
            f"{train_of(each)} on {titles[each.wire]}".removeprefix(" on "): each
            for each in self.rivals(candidate)
        }
        return {**matches, **{titles[key]: self._wires[key] for key in candidate.near}}

    def question_on(self, candidate: Candidate) -> Question:
        name, choices = candidate.name, list(self.choices(candidate))
        if own := candidate.question:
            return question_of(
                name, str(own.field), own.prompt, list(dict.fromkeys([*own.choices, LEAVE_OUT]))
            )
        if candidate.evidence:
            prompt = f"{candidate.probe} has more than one sorting, and a file takes one. Is it {name}?"
            return question_of(name, "use", prompt, [KEEP, LEAVE_OUT])
        if candidate.matches:
            prompt = (
                f"{name} fits the pulses in more than one way, and each gives it other times. Which is true?"
            )
            return question_of(name, "sync", prompt, [*choices, LEAVE_OUT])
        prompt = (
            f"Nothing puts {name} on the recording's clock: {candidate.doubt}. What should the recipe do?"
        )
        return question_of(name, "sync", prompt, [*choices, LEAVE_OUT, UNALIGNED, SAME])

    def _is_unnamed(self, wire: Wire) -> bool:
        return self.name_of(wire) in (None, _plain(wire.line)) and f"{LINES}.{wire.key}" not in self.closed

    def aligned_by(self, name: str) -> str:
        using = (
            each for each in self.recipe.sources if isinstance(each.sync, Sync) and each.sync.line == name
        )
        return " and ".join(each.files for each in using)

    def _rename(self, old: str, new: str) -> None:
        self.recipe.lines = {new if name == old else name: line for name, line in self.recipe.lines.items()}
        for entry in self.recipe.sources:
            if isinstance(entry.sync, Sync) and entry.sync.line == old:
                entry.sync = entry.sync.model_copy(update={"line": new})

    def _line_for(self, wire: Wire) -> str:
        if not (name := self.name_of(wire)):
            self.name(wire, name := _plain(wire.line), "a source is aligned by it, and it has no name yet")
        if not (line := self.recipe.lines[name]).has_pulses:
            line.threshold = wire.line.threshold
        return name

    def _with_its_line(self, match: Match) -> SourceEntry:
        entry = match.entry.model_copy(deep=True)
        if isinstance(entry.sync, Sync):
            entry.sync.line = self._line_for(self._wires[match.wire])
        return entry

    def _video_sync(
        self, poses: Candidate, chosen: dict[str, tuple[Candidate, SourceEntry, str]]
    ) -> Sync | None:
        video = chosen[poses.video][1] if poses.video in chosen else self.entry_for(poses.video or "")
        return video.sync.model_copy() if poses.video and video and isinstance(video.sync, Sync) else None

    def _has_twin(self, sorting: Candidate) -> bool:
        others = (
            each for each in self.findings.candidates if each is not sorting and each.name not in self.closed
        )
        return bool(sorting.probe) and any(each.probe == sorting.probe for each in others)

    def _add(self, chosen: dict[str, tuple[Candidate, SourceEntry, str]]) -> None:
        entries = {name: entry for name, (_, entry, _) in chosen.items()}
        doubted = [each for each in self.findings.candidates if each.doubt]
        told: dict[str, list[str]] = {}
        for name, (candidate, entry, evidence) in chosen.items():
            if not (taken := self.entry_for(name)):
                taken = entry.model_copy(deep=True, update={"files": pattern_of(candidate, entries, doubted)})
                self.recipe.sources.append(taken)
            told.setdefault(f"{SOURCES}.{taken.files}", []).append(evidence)
        self.evidence |= {key: ". ".join(parts) for key, parts in told.items()}


def entries_of(recipe: Recipe) -> dict[str, object]:
    """Each by its key, in the order of the file."""
    return {
        **({SESSIONS: recipe.sessions} if recipe.sessions else {}),
        **{f"{METADATA}.{field}": text for field, text in recipe.metadata.items()},
        **{f"{LOCATIONS}.{place}": area for place, area in recipe.locations.items()},
        **{f"{LINES}.{name}": line for name, line in recipe.lines.items()},
        **{f"{SOURCES}.{entry.files}": entry for entry in recipe.sources},
        **({"pack": True} if recipe.pack else {}),
    }


def _order(line: Line) -> tuple[str, int]:
    return line.channel or "", line.line or 0


def _plain(line: Line) -> str:
    """The name of a line that nobody has named. It says only where the line is."""
    return re.sub(r"[^\w-]+", "_", f"{line.stream or ''} {line.channel or f'line {line.line}'}".strip())[
        -60:
    ].lstrip("-")


def _follows(poses: Candidate) -> str:
    return f"{poses.name} has the frames of {poses.video}"


def _with_support(match: Match, candidate: Candidate) -> str:
    others = (each for each in candidate.matches if each.timing == match.timing and each.wire != match.wire)
    second = next((each for each in others if train_of(each) != train_of(match)), None)
    within = f"in {candidate.name}, " if train_of(match) else ""
    return f"{within}{match.evidence}" + (f". On the same clock, {second.evidence}" if second else "")
