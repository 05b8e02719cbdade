"""One session's row, from what the disk and the store have said. It looks at neither."""

import os
from collections.abc import Iterable
from dataclasses import dataclass

from nwbtui.core.options import READER
from nwbtui.core.progress import Progress
from nwbtui.core.public_json import Dataset, Status
from nwbtui.core.session import Session
from nwbtui.core.source_plan import SourcePlan
from nwbtui.core.study import PARTS, SIGNS, NextAction, Part, PartName, PartState, StudyRow
from nwbtui.core.text import clock_text, count, size_text
from nwbtui.study.session_files import SessionFiles, part_of

_RANKS = list(SIGNS)
_AT_WORK = ("queued", "converting", "paused", "validating")
_DETAILS: dict[PartState, str] = {"question": "asks", "unaligned": "no sync", "found": "new"}
Step = tuple[NextAction, str]


@dataclass(frozen=True)
class _Source:
    name: str
    part: PartName | None
    state: PartState
    count: int | None = None
    planned: bool = True


def row_of(
    top: str, files: SessionFiles, session: Session | None, progress: Progress | None = None
) -> StudyRow:
    """`top` is the study's folder. `session` has been `checked`."""
    dataset = files.dataset
    folder = (session and session.folder) or files.folder or dataset.dataset_path
    status = session.status(progress) if session else "new"
    if session and status in ("done", "partial", "critical") and _has_grown(files, session.dataset):
        status = "changed"
    sources = _sources(files, session, folder)
    parts = {name: _part(each for each in sources if each.part == name) for name in PARTS}
    parts["raw"] = _raw(files, session, status, progress)
    if session and parts["raw"].state == "done":
        parts["clock"], parts["dandi"] = _clock(session), _dandi(session)
    action, step = _next(files, session, status, progress, sources)
    subject = session.metadata.get("subject_id") if session else None
    return StudyRow(
        folder=folder,
        name=name_of(top, folder, dataset.dataset_path),
        dataset_path=dataset.dataset_path,
        subject_id=(subject and subject.text) or files.subject_id,
        session_id=session.id if session else None,
        status=status,
        size_bytes=dataset.total_size_bytes,
        nwb_files=[output.path for output in session.outputs] if session else [],
        parts=parts,
        next_step=step,
        next_action=action,
        ready=status in ("done", "partial") and parts["dandi"].state == "done",
        sent=bool(session and session.sent),
        may_delete=bool(session and session.may_delete.allowed),
        may_delete_reason=session.may_delete.reason if session else "It has not been converted.",
    )


def _has_grown(files: SessionFiles, before: Dataset) -> bool:
    """A sorting that is put in a recording's folder changes its size, but not its length."""
    now = files.dataset
    if files.sources:
        return now.duration_seconds not in (None, before.duration_seconds)
    return now.total_size_bytes != before.total_size_bytes


def name_of(top: str, folder: str, recording: str) -> str:
    """From the study's folder, which may itself be the session's."""
    for path in (folder, recording):
        if (name := _below(top, path)) is not None:
            return name
    return recording.rpartition(os.sep)[2] if top == recording or _below(recording, top) else recording


def _below(folder: str, path: str) -> str | None:
    """By text, as pathlib would take most of a row's time."""
    lead = folder.rstrip(os.sep) + os.sep
    return path.removeprefix(lead).replace(os.sep, "/") if path.startswith(lead) else None


def _sources(files: SessionFiles, session: Session | None, folder: str) -> list[_Source]:
    sources: dict[str, _Source] = {}
    for path, part in files.sources.items():
        name = _below(folder, path) or path.rpartition(os.sep)[2]
        sources[path] = _Source(name, part, "found", planned=path in files.planned)
    if session:
        sources |= _known_sources(files, session, sources)
    # A source that the file holds need not be on the disk any more.
    gone = {each.part for path, each in sources.items() if path not in files.sources}
    awaited = [_Source(name, part, "awaited") for name, part in files.awaited.items() if part not in gone]
    return [*sources.values(), *awaited]


def _known_sources(files: SessionFiles, session: Session, found: dict[str, _Source]) -> dict[str, _Source]:
    """Those that the session has planned, or that its files hold."""
    sources = {}
    outputs = session.outputs if session.written else []
    kept: PartState = "changed" if _is_lapsed(session) else "done"
    for offer in session.offers if outputs else ():
        # Release 0.1.0 wrote an included source together with the recording.
        if offer.included and (source := found.get(offer.path)):
            sources[offer.path] = _Source(source.name, source.part, kept)
    tried = bool(outputs) and all(each.sources.digest == session.plan.digest for each in outputs)
    waiting: PartState = "left out" if tried else "working" if session.activity() else "found"
    for each in session.plan.sources:
        sources[each.path] = _Source(each.name, part_of(each.format) or files.sources.get(each.path), waiting)
    for path in session.plan.unfinished:
        name = found[path].name if path in found else path
        sources[path] = _Source(name, files.sources.get(path), "awaited")
    unaligned = {each.source for output in outputs for each in output.sources.alignments if not each.aligned}
    for held in (each for output in outputs for each in output.sources.held):
        state: PartState = "unaligned" if held.name in unaligned and kept == "done" else kept
        sources[held.path] = _Source(held.name, part_of(held.format), state, held.count)
    asked = {(each.field or "").rpartition(".")[0] for each in session.questions}
    for each in session.plan.sources:
        if READER + each.name in asked:
            sources[each.path] = _Source(each.name, sources[each.path].part, "question")
    return sources


def _is_lapsed(session: Session) -> bool:
    """A file that its own worker is changing is not."""
    return not session.running and any(output.lapsed for output in session.outputs)


def _part(of_part: Iterable[_Source]) -> Part:
    if not (sources := list(of_part)):
        return Part()
    state = min((each.state for each in sources), key=_RANKS.index)
    counts = [each.count for each in sources if each.count is not None]
    total = sum(counts) if counts else None
    detail = f"{total:,}" if state == "done" and total is not None else _DETAILS.get(state, "")
    names = [each.name for each in sources if each.state != "awaited"]
    return Part(state=state, detail=detail, count=total, sources=names)


def _raw(files: SessionFiles, session: Session | None, status: Status, progress: Progress | None) -> Part:
    size = size_text(files.dataset.total_size_bytes)
    if not session:
        return Part(state="failed", detail="fault") if files.unreadable else Part(state="found", detail=size)
    if status == "changed" or _is_lapsed(session):
        return Part(state="changed", detail="changed")
    if session.written and all(output.verified or output.lapsed for output in session.outputs):
        return Part(state="done", detail=size)
    if session.running and progress and progress.phase in ("writing", "verifying"):
        return Part(state="working", detail=f"{int(progress.percent)}%")
    if session.activity():
        return Part(state="working", detail=size)
    if status in ("failed", "retrying") or session.written:
        return Part(state="failed", detail="failed")
    return Part(state="question", detail="asks") if session.questions else Part(state="found", detail=size)


def _clock(session: Session) -> Part:
    """Of every stream and source, with the worst error that was measured."""
    if session.activity():
        return Part(state="working")
    every = (each for output in session.outputs for each in (*output.clocks, *output.sources.alignments))
    clocks = {each.source: each for each in every}.values()
    if astray := [each.source for each in clocks if not each.aligned]:
        return Part(state="unaligned", detail=f"{len(astray)} off", sources=astray)
    if not clocks:
        return Part()
    errors = [each.worst_error_ms for each in clocks if each.worst_error_ms is not None]
    worst = max(errors, default=0)
    detail = "" if not errors else f"{worst:.0f}ms" if worst >= 9.5 else f"{max(worst, 0.01):.1g}ms"
    return Part(state="done", detail=detail, sources=[each.source for each in clocks])


def _dandi(session: Session) -> Part:
    if session.activity():
        return Part(state="working")
    if any(not (each.field or "").startswith(READER) for each in session.questions):
        return Part(state="question", detail="asks")
    if session.overall_status == "failed":
        return Part(state="failed", detail="no")
    return (
        Part(state="done", detail="sent" if session.sent else "ready") if session.overall_status else Part()
    )


def _next(
    files: SessionFiles,
    session: Session | None,
    status: Status,
    progress: Progress | None,
    sources: list[_Source],
) -> Step:
    if session and (step := _unfinished(session, status, progress)):
        return step
    if files.unreadable and not session:
        return "retry", "see its problem"
    if files.loose and not session:
        return "convert", "convert alone"
    unplanned = [each for each in sources if not each.planned]
    if status == "new" or not session:
        has_recipe = files.recipe_path or (session and session.plan.recipe_path)
        return ("recipe", "make a recipe") if unplanned and not has_recipe else ("convert", "convert")
    if any(each.state == "found" and each.planned for each in sources):
        return "convert", f"add {_names(each for each in sources if each.state == 'found' and each.planned)}"
    if files.plan and _has_changed(files.plan, session):
        return "convert", "apply the recipe"
    if session.overall_status == "failed":
        return "fix", "fix for DANDI"
    if session.may_delete.allowed:
        return "delete", "may go"
    if files.gone or session.may_delete.state == "source_gone":
        return "none", "original gone"
    if unplanned:
        return "recipe", f"no recipe for {_names(unplanned)}"
    if astray := [each for each in sources if each.state == "unaligned"]:
        return "recipe", f"sync {_names(astray)}"
    if awaited := [each for each in sources if each.state == "awaited"]:
        return "wait", f"awaits {_names(awaited)}"
    return "pack", "pack" if session.may_delete.state == "not_packed" else "pack again"


def _unfinished(session: Session, status: Status, progress: Progress | None) -> Step | None:
    if status == "needs you":
        return "answer", count(len(session.questions), "question")
    if status in _AT_WORK:
        left = progress.seconds_left if progress and progress.phase == "writing" else None
        return "wait", f"{clock_text(left)} left" if left else status
    steps: dict[Status, Step] = {
        "retrying": ("wait", "retrying"),
        "failed": ("retry", "see why it failed"),
        "cancelled": ("convert", "convert"),
        "changed": ("convert", "convert again"),
    }
    return steps.get(status)


def _has_changed(now: SourcePlan, session: Session) -> bool:
    """Whether the recipe says something else of the session than it did when that was last opened."""
    before = {each.path: each for each in session.plan.sources}
    answered = session.source_options
    return now.lines != session.plan.lines or any(
        (old.format, old.sync) != (each.format, each.sync) or (not answered and old.options != each.options)
        for each in now.sources
        if (old := before.get(each.path))
    )


def _names(sources: Iterable[_Source]) -> str:
    return ", ".join(dict.fromkeys(each.part or each.name for each in sources))
