"""Carries a fix from typed text to the file, the file's session, and a new report."""

import contextlib
from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.outputs import stamp_of
from nwbtui.core.processes import launcher
from nwbtui.core.public_json import FIELDS, Issue, Waiver
from nwbtui.core.review import (
    LOCATION,
    Change,
    HistoryStep,
    Preview,
    Review,
    Step,
    Write,
    file_changed,
    text_of,
)
from nwbtui.core.session import Session
from nwbtui.core.text import count, printable
from nwbtui.evidence.file_values import key_of
from nwbtui.metadata.values.parse import parse_value
from nwbtui.review import session_sync
from nwbtui.review.before_after import label, preview, rows_of
from nwbtui.store.store import Store


class Fixer:
    def __init__(self, store: Store, rules: Path | None) -> None:
        self.child = launcher().keep_child()
        self._store, self._rules = store, rules
        self._latest: Review | None = None

    def open(self, path: Path, targets: Sequence[str] = ()) -> Review:
        review = self._read(path, targets)
        session = session_sync.session_of(self._store, path) if review.converted_here else None
        if session:
            self._join(review, session)
        self._latest = review
        return review

    def _join(self, review: Review, session: Session) -> None:
        path = Path(review.path)
        review.session_id = review.report.session_id = session.id
        review.session_files = len(session.outputs)
        missed = (
            review.last.stamp
            and session_sync.output_of(session, path).stamp == review.last.stamp != review.stamp
        )
        if missed and not self._store.leases.held(session.id):
            # A crash came between the file and its session. The next conversion checks the file again.
            with self._store.edit(session.id) as session:
                session_sync.tell(self._store, session, review.last.given)
                session_sync.note_written(
                    session, session_sync.output_of(session, path), review.last.targets, ""
                )
            session_sync.note_reports(self._store, session.id, [review.report], finished=False)

    def apply(self, path: Path, stamp: str, changes: Sequence[Change]) -> Review:
        review = self._as_of(path, stamp)
        shown = previews(review, changes)
        for each in shown:
            if each.refusal:
                raise NwbtuiError(
                    "bad_value", f"{path}: {each.refusal}", ["Correct it. Nothing was changed."]
                )
        writes = {each.target: _write(review, each) for each in shown}
        entry = HistoryStep(at=_now(), edits=[])

        def change(session: Session | None) -> Step:
            if session:
                output = session_sync.output_of(session, path)
                for each in changes:
                    if each.target in FIELDS:
                        key = key_of(session, output, each.target)
                        claim = parse_value(each.target, each.text).claim
                        entry.given[key] = session.given.get(key)
                        entry.said[key] = claim.model_copy(update={"field": key})
                session_sync.tell(self._store, session, entry.said)
                values = session.values_for(output.label)
                for field in [*(writes.keys() & FIELDS), *session.unapplied(output)]:
                    writes[field] = Write(target=field, label=label(field), value=values.get(field))
            step = self._fix(path, stamp, list(writes.values()), entry.model_dump())
            step.notes = [each.note for each in shown if each.note and each.target in step.targets]
            step.notes += [] if step.targets else ["The file already has these values."]
            step.targets = list(writes)
            return step

        return self._step(review, change)

    def undo(self, path: Path, stamp: str) -> Review:
        def change(session: Session | None) -> Step:
            step = Step.model_validate(self.child.run("undo", path, stamp=stamp))
            if session:
                session_sync.tell(self._store, session, step.given)
            return step

        return self._step(self._as_of(path, stamp), change)

    def waive(self, path: Path, issues: Sequence[Issue], reason: str | None) -> Review:
        """No reason lifts the waivers."""
        if reason is not None and not reason.strip():
            raise NwbtuiError(
                "bad_value", f"A waiver in {path} needs a reason.", ["Say why the issue can stay."]
            )
        waiver = Waiver(reason=printable(reason).strip(), at=_now()) if reason else None
        marked = [issue.model_copy(update={"waiver": waiver}).model_dump() for issue in issues]
        self.child.run("waive", path, issues=marked)
        review = self.open(path)
        if review.session_id:
            session_sync.note_reports(self._store, review.session_id, [review.report], finished=False)
        else:
            session_sync.update_report(review)
        return review

    def _step(self, review: Review, change: Callable[[Session | None], Step]) -> Review:
        """The session is held throughout, so no worker can start, and a refused fix leaves it as it was."""
        path = Path(review.path)
        followers: list[Path] = []
        notes: list[str] = []
        held = self._store.edit(review.session_id) if review.session_id else contextlib.nullcontext()
        with held as session:
            if session:
                session_sync.require_idle(self._store, session, path)
                session_sync.take_edits(self._store, session, review)
            step = change(session)
            if session:
                session_sync.note_written(
                    session, session_sync.output_of(session, path), step.targets, review.stamp
                )
                followers, notes = self._follow(session)
        after = self.open(path)
        after.notes = [*step.notes, *notes]
        if session:
            others = [self._read(each).report for each in followers if each.resolve() != path.resolve()]
            session_sync.note_reports(self._store, session.id, [after.report, *others], finished=True)
            if others:
                after.notes.append(f"Also changed in {count(len(others), 'other file')} of this session.")
        else:
            session_sync.update_report(after)
        return after

    def _follow(self, session: Session) -> tuple[list[Path], list[str]]:
        changed, notes = [], []
        for output in session.outputs:
            path = Path(output.path)
            if values := session.unapplied(output):
                stamp = stamp_of(path)
                writes = [Write(target=name, label=name, value=value) for name, value in values.items()]
                try:
                    self._fix(path, stamp, writes, None)
                except (NwbtuiError, OSError) as error:
                    notes.append(f"{error} Converting the recording again will bring it up to date.")
                    continue
                session_sync.note_written(session, output, values, stamp)
                changed.append(path)
        return changed, notes

    def _fix(self, path: Path, stamp: str, writes: list[Write], entry: Any) -> Step:
        dumped = [write.model_dump() for write in writes]
        return Step.model_validate(self.child.run("fix", path, stamp=stamp, writes=dumped, entry=entry))

    def _read(self, path: Path, targets: Sequence[str] = ()) -> Review:
        reply = self.child.run("review", path, rules=self._rules, targets=list(targets))
        return Review.model_validate(reply)

    def _as_of(self, path: Path, stamp: str) -> Review:
        latest = self._latest
        known = latest and (latest.path, latest.stamp) == (str(path), stamp_of(path))
        review = latest if latest and known else self.open(path)
        if review.stamp != stamp:
            raise file_changed(path)
        return review


def previews(review: Review, changes: Sequence[Change]) -> list[Preview]:
    """The last change to a target counts. Each sees the species and the start that the others give."""
    texts = {change.target: change.text for change in changes}
    given: dict[str, Preview] = {
        name: preview(review, name, texts[name])
        for name in ("species", "session_start_time")
        if name in texts
    }
    values = review.values | {name: text_of(each.value) for name, each in given.items() if each.value}
    after = review.model_copy(update={"values": values})
    return [given.get(target) or preview(after, target, text) for target, text in texts.items()]


def _write(review: Review, shown: Preview) -> Write:
    write = Write(target=shown.target, label=shown.label, value=shown.value)
    if shown.target.startswith(LOCATION):
        write.rows, write.group = rows_of(review, shown.target), shown.target.removeprefix(LOCATION)
    return write


def _now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")
