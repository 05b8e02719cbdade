"""Brings a finished file up to date with a plan: reads each source, aligns it, and adds it or asks."""

import json
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace as changed
from datetime import datetime
from pathlib import Path

from nwbtui.core.decode import as_text
from nwbtui.core.errors import NwbtuiError
from nwbtui.core.options import READER
from nwbtui.core.outputs import stamp_of
from nwbtui.core.public_json import Question, ReceiptEntry
from nwbtui.core.recipe import Sync
from nwbtui.core.source_plan import (
    EXPERIMENT,
    LEAVE_OUT,
    USE,
    Applied,
    Held,
    PlannedSource,
    SourcePlan,
    question_of,
)
from nwbtui.core.text import set_flag
from nwbtui.nwb.add.addition import Addition
from nwbtui.nwb.add.lines import FORMAT as LINE
from nwbtui.nwb.add.lines import Lines, source_name
from nwbtui.nwb.add.lost_fixes import lost_fixes, standing_fixes
from nwbtui.nwb.add.sources import Added, add_sources, held_sources, open_for_adding
from nwbtui.nwb.add.sync import DAY, OUTSIDE, SYNC, TRAIN, synced, train_of, with_its_video
from nwbtui.nwb.add.video import held_videos
from nwbtui.nwb.check.checksums import HeldSource, checksum
from nwbtui.nwb.clocks.table import main_of
from nwbtui.recordings.listing import files_below
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.sources.counts import count_of
from nwbtui.recordings.sources.formats import SOURCE_FORMATS, format_named, format_of
from nwbtui.recordings.sources.model import Source
from nwbtui.recordings.sources.tables.times import listed
from nwbtui.recordings.sources.video import VIDEO

FORMAT, REPLACE, TIMES = "format", "replace", "times"
_NOT_FOR_READERS = (USE, FORMAT, REPLACE, EXPERIMENT, SYNC, TRAIN, OUTSIDE, DAY)
WAITING = "not in the NWB file until a question about it is answered"


def apply_plan(
    path: Path,
    plan: SourcePlan,
    *,
    replace: bool | Collection[str] = False,
    separate: bool = False,
    only: Collection[str] | None = None,
    working: Callable[[int, int], None] = lambda done_bytes, total_bytes: None,
    before_commit: Callable[[], None] = lambda: None,
) -> Applied:
    """A source whose files have changed takes the place of the file's own only if `replace` allows it.

    With `only`, no other source is read. One that the file holds stays, even if its files are gone.
    """
    held = held_sources(path, separate)
    names = {each.path: name for name, each in held.items()}
    wanted = [
        _Wanted(each, names.get(each.path, each.name))
        for each in plan.sources
        if (only is None or each.name in only) and (Path(each.path).exists() or each.path not in names)
    ]
    for each in wanted:
        each.read(Ledger(working))
    with open_for_adding(path) as file:
        lines = Lines(file, plan.lines)
        _align([each for each in wanted if each.is_wanted], lines, held)
        named = _named_lines(plan, lines, held)
    current = {*map(source_name, plan.lines)} if plan.recipe_path and only is None else held.keys()
    gone = [name for name, each in held.items() if each.format == LINE and name not in current]
    allowed = [
        each.name
        for each in wanted
        if (replace if isinstance(replace, bool) else each.planned.name in replace)
        or each.words.get(REPLACE) == REPLACE
        or (each.name in held and _has_same_files(held[each.name], each.addition.source))
    ]
    fixes = standing_fixes(path)
    done = add_sources(
        path,
        [*named.values(), *(each.finished() for each in wanted if each.is_wanted)],
        folder=Path(plan.folder) if plan.folder else None,
        replace=replace is True or [*allowed, *map(source_name, named)],
        remove=[*gone, *(names[each] for each in plan.dropped if each in names)],
        separate=separate,
        before_commit=before_commit,
    )
    applied = _applied(plan, wanted, done)
    applied.warnings += lost_fixes(path, fixes)
    applied.questions[:0] = [
        question_of(name, USE, question.prompt, question.choices)
        for name, each in named.items()
        for question in each.source.questions
    ]
    return applied


def _named_lines(plan: SourcePlan, lines: Lines, held: Mapping[str, HeldSource]) -> dict[str, Addition]:
    """Those that the file lacks, or has as an earlier recipe gave them."""
    settings = {name: line.model_dump_json(exclude_none=True) for name, line in plan.lines.items()}
    return {
        name: Addition(lines.source(name), settings=text, from_recipe=True)
        for name, text in settings.items()
        if _word(plan.answers.get(f"{name}.{USE}", "")) != LEAVE_OUT
        and not ((old := held.get(source_name(name))) and old.settings == text)
    }


def _align(wanted: "list[_Wanted]", lines: Lines, held: Mapping[str, HeldSource]) -> None:
    """Videos come first, as poses follow them."""
    recorded = main_of(lines.file).alignment.span_seconds
    start = datetime.fromisoformat(as_text(lines.file["session_start_time"][()]))
    by_file = {Path(each.path).name: each.alignment for each in held.values()}
    videos = {each.name: Addition(each, by_file.get(each.name)) for each in held_videos(lines.file)}
    for each in sorted(wanted, key=lambda each: each.addition.source.format != VIDEO.name):
        source, sync = each.addition.source, each.planned.sync
        followed = with_its_video(source, list(videos.values()), sync is not None or SYNC in each.words)
        each.addition = followed or synced(source, sync, each.words, lines.onsets, recorded, start)
        if source.format == VIDEO.name and not each.addition.source.questions:
            videos.pop(each.path.name, None)
            videos[each.planned.path] = each.addition


class _Wanted:
    """One planned source on its way. `name` is the one that it has in the file."""

    def __init__(self, planned: PlannedSource, name: str) -> None:
        self.planned, self.name, self.path = planned, name, Path(planned.path)
        self.words = {key: _word(text) for key, text in planned.options.items() if isinstance(text, str)}
        self.addition = Addition(Source(name, "", self.path, []))
        self.ledger = Ledger()

    @property
    def is_wanted(self) -> bool:
        return self.words.get(USE) != LEAVE_OUT

    def read(self, ledger: Ledger) -> None:
        """What keeps a reader from it is a question, so that the rest of the session goes on."""
        if not self.is_wanted:
            return
        planned, self.ledger = self.planned, ledger
        named = self.words.get(FORMAT, LEAVE_OUT)
        name = planned.format if named == LEAVE_OUT else named
        if not (reader := format_named(name) if name else format_of(self.path)):
            prompt = f"nwbtui does not recognise {planned.name}. What is it?"
            self._ask(
                Question(field=FORMAT, prompt=prompt, choices=[*(f.name for f in SOURCE_FORMATS), LEAVE_OUT])
            )
            return
        options: dict[str, object] = {
            key: value
            for key, value in planned.options.items()
            if key not in _NOT_FOR_READERS and self.words.get(key) != LEAVE_OUT
        }
        try:
            source = reader.read(self.path, options, ledger)
            if TIMES in reader.keys and (column := _unread_column(source, planned)):
                options[TIMES] = [*listed(options.get(TIMES, [])), column]
                self.ledger = ledger = Ledger(ledger.working)
                source = reader.read(self.path, options, ledger)
        except NwbtuiError as error:
            if error.failure.code in ("cancelled", "lease_lost"):
                raise
            prompt = " ".join([str(error), *error.failure.remedies[:1], f"Or leave {planned.name} out."])
            self._ask(Question(field=USE, prompt=prompt, choices=[LEAVE_OUT]))
        else:
            warnings = list(dict.fromkeys([*source.warnings, *ledger.warnings]))
            self.addition = Addition(changed(source, name=self.name, warnings=warnings))

    def finished(self) -> Addition:
        """With its part of the receipt, and settings that change whenever its times on the main clock do."""
        addition = self.addition
        how = addition.alignment and [addition.alignment.method, addition.alignment.offset_seconds]
        times = how and [checksum(each) for each in addition.source.trains.values()]
        entries = [entry.model_copy(update={"source": self.name}) for entry in self.ledger.entries()]
        for entry in entries if self.ledger.losses else ():
            if entry.fate == "converted":
                entry.left_behind, entry.reason = True, "some of its data is missing or damaged"
        addition.settings, addition.entries = json.dumps([how, times]), entries
        addition.losses, addition.from_recipe = self.ledger.losses, not self.planned.included
        return addition

    def questions(self, done: Added) -> list[Question]:
        """With the keys of their answers as fields."""
        if self.name not in done.outdated:
            return done.questions.get(self.name, [])
        prompt = (
            f"{done.path.name} holds another version of {self.planned.name}. Replace it with this one "
            "(as `nwbtui add --replace` does), or leave this one out?"
        )
        return [Question(field=REPLACE, prompt=prompt, choices=[REPLACE, LEAVE_OUT])]

    def left_out(self, reason: str) -> list[ReceiptEntry]:
        entry = ReceiptEntry(path="", fate="not_converted", reason=reason, left_behind=True, source=self.name)
        return [
            entry.model_copy(update={"path": str(file), "stamp": stamp_of(file)})
            for file in dict.fromkeys([*files_below(self.path), *self.addition.source.files])
        ]

    def _ask(self, question: Question) -> None:
        self.addition.source.questions.append(question)


def _applied(plan: SourcePlan, wanted: list[_Wanted], done: Added) -> Applied:
    applied = Applied(digest=plan.digest, added=[*done.added, *done.replaced])
    counts = {each.name: count_of(each.addition.source) for each in wanted if not each.questions(done)}
    applied.held = [
        Held(name=name, path=each.path, format=each.format, count=counts.get(name))
        for name, each in done.held.items()
        if each.format != LINE
    ]
    entries = {name: each.entries for name, each in done.held.items()}
    warnings = {name: each.warnings for name, each in done.held.items()}
    alignments = {name: each.alignment for name, each in done.held.items()}
    for each in wanted:
        questions, name = each.questions(done), each.planned.name
        declined = [
            key for key in (USE, *(q.field for q in questions)) if each.words.get(key or "") == LEAVE_OUT
        ]
        if declined:
            how = f"to have it after all, give {set_flag(f'{READER}{name}.{declined[0]}', '')}"
            fresh = each.left_out(f"left out, as you answered; {how}")
        elif questions:
            applied.questions += [question_of(name, str(q.field), q.prompt, q.choices) for q in questions]
            fresh = each.left_out(WAITING)
        else:
            fresh = each.addition.entries
        entries[each.name] = fresh
        if each.name not in done.held and (refused := each.addition.alignment) and not refused.aligned:
            alignments[each.name] = refused
    applied.entries = [entry for some in entries.values() for entry in some]
    applied.warnings = list(dict.fromkeys(warning for some in warnings.values() for warning in some))
    applied.alignments = [each for each in alignments.values() if each]
    return applied


def _unread_column(source: Source, planned: PlannedSource) -> str | None:
    """A table's reader has to be told that the column of `sync` holds times."""
    column = planned.sync.column if isinstance(planned.sync, Sync) else None
    return column if not (source.questions or train_of(source, column)) else None


def _has_same_files(held: HeldSource, source: Source) -> bool:
    """Then only the way of reading it has changed, and nothing can be lost."""
    return {file.path: file.stamp for file in held.files} == {str(f): stamp_of(f) for f in source.files}


def _word(answer: str) -> str:
    """ "Leave out" and "leave it out" are the choice leave-out."""
    word = answer.strip().lower()
    return LEAVE_OUT if re.fullmatch(r"leave[ _-]+(it[ _-]+)?out", word) else word
