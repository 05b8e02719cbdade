"""Brings a finished file up to date with a plan: reads each source, aligns it, and adds it or asks."""

import json
import re
from collections.abc import Callable, Collection
from dataclasses import replace as changed
from pathlib import Path

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.options import READER
from nwbtui.core.outputs import stamp_of
from nwbtui.core.public_json import Question, ReceiptEntry
from nwbtui.core.recipe import Sync
from nwbtui.core.source_plan import EXPERIMENT, LEAVE_OUT, Applied, PlannedSource, SourcePlan, question_of
from nwbtui.nwb.add.sources import Added, Addition, add_sources, held_sources
from nwbtui.nwb.add.sync import OUTSIDE, SYNC, TRAIN, synced
from nwbtui.nwb.check.checksums import HeldSource
from nwbtui.recordings.listing import files_below
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.sources.formats import SOURCE_FORMATS, format_named, format_of
from nwbtui.recordings.sources.model import Source

USE, FORMAT, REPLACE = "use", "format", "replace"
_NOT_FOR_READERS = (USE, FORMAT, REPLACE, EXPERIMENT, SYNC, TRAIN, OUTSIDE)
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
        each.addition = synced(each.addition.source, each.planned.sync, each.words, {}, None)
    allowed = [
        each.name
        for each in wanted
        if (replace if isinstance(replace, bool) else each.planned.name in replace)
        or each.words.get(REPLACE) == REPLACE
        or (each.name in held and _has_same_files(held[each.name], each.addition.source))
    ]
    done = add_sources(
        path,
        [each.finished(plan) for each in wanted if each.is_wanted],
        folder=Path(plan.folder) if plan.folder else None,
        replace=replace is True or allowed,
        remove=[names[each] for each in plan.dropped if each in names],
        separate=separate,
        before_commit=before_commit,
    )
    return _applied(plan, wanted, done)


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
        if isinstance(planned.sync, Sync):
            options[SYNC] = planned.sync.model_dump(exclude_none=True)
        try:
            source = reader.read(self.path, options, ledger)
        except NwbtuiError as error:
            if error.failure.code in ("cancelled", "lease_lost"):
                raise
            prompt = " ".join([str(error), *error.failure.remedies[:1], f"Or leave {planned.name} out."])
            self._ask(Question(field=USE, prompt=prompt, choices=[LEAVE_OUT]))
        else:
            warnings = list(dict.fromkeys([*source.warnings, *ledger.warnings]))
            self.addition = Addition(changed(source, name=self.name, warnings=warnings))

    def finished(self, plan: SourcePlan) -> Addition:
        """With its part of the receipt, and all beside its files that its times depend on."""
        sync, addition = self.planned.sync, self.addition
        line = plan.lines.get(sync.line or "") if isinstance(sync, Sync) else None
        wiring = line and line.model_dump(include={"stream", "line", "channel", "threshold"})
        how = addition.alignment and addition.alignment.model_dump(include={"method", "offset_seconds"})
        entries = [entry.model_copy(update={"source": self.name}) for entry in self.ledger.entries()]
        for entry in entries if self.ledger.losses else ():
            if entry.fate == "converted":
                entry.left_behind, entry.reason = True, "some of its data is missing or damaged"
        addition.settings, addition.entries = json.dumps([wiring, how], sort_keys=True), entries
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
    entries = {name: each.entries for name, each in done.held.items()}
    warnings = {name: each.warnings for name, each in done.held.items()}
    alignments = {name: each.alignment for name, each in done.held.items()}
    for each in wanted:
        questions, name = each.questions(done), each.planned.name
        declined = [
            key for key in (USE, *(q.field for q in questions)) if each.words.get(key or "") == LEAVE_OUT
        ]
        if declined:
            how = f"to have it after all, give --set {READER}{name}.{declined[0]}="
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


def _has_same_files(held: HeldSource, source: Source) -> bool:
    """Then only the way of reading it has changed, and nothing can be lost."""
    return {file.path: file.stamp for file in held.files} == {str(f): stamp_of(f) for f in source.files}


def _word(answer: str) -> str:
    """ "Leave out" and "leave it out" are the choice leave-out."""
    word = answer.strip().lower()
    return LEAVE_OUT if re.fullmatch(r"leave[ _-]+(it[ _-]+)?out", word) else word
