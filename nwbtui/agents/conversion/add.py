"""`nwbtui add`: puts sources into a finished file, and has its session and its report follow.

It needs no worker and no recording. A child process reads, writes and validates.
"""

import contextlib
import tempfile
import uuid
from collections.abc import Iterator
from pathlib import Path

from filelock import Timeout

from nwbtui.agents.conversion.pack import pack_if_asked
from nwbtui.agents.conversion.sources import plan_of, record
from nwbtui.agents.policy import Policy
from nwbtui.agents.progress import Meter
from nwbtui.core.add import AddJob, AddOutcome, AddRequest
from nwbtui.core.atomic_files import write_whole
from nwbtui.core.errors import FAILED, NwbtuiError, unreadable, unwritable
from nwbtui.core.folder_lock import folder_lock
from nwbtui.core.options import READER
from nwbtui.core.outputs import report_path_of
from nwbtui.core.processes import launcher
from nwbtui.core.public_json import FIELDS, NotConverted, Question, Result, Value
from nwbtui.core.receipt import stated
from nwbtui.core.review import Change, Review
from nwbtui.core.session import SavedReport, Session
from nwbtui.core.source_plan import SourcePlan
from nwbtui.core.text import set_flag
from nwbtui.evidence.file_values import claims_in
from nwbtui.evidence.recipe import Study, plan_for, study_for
from nwbtui.recordings.sources.formats import SOURCE_FORMATS, format_of
from nwbtui.review import session_sync
from nwbtui.review.fixer import Fixer
from nwbtui.store.store import Store

_STOPPED = (
    "The process that was adding to {} ended before it was done. The file has all that it had before, "
    "and either all or none of what was to be added."
)


def add(store: Store, policy: Policy, request: AddRequest) -> Result:
    request = request.model_copy(
        update={"path": _existing(request.path), "paths": list(dict.fromkeys(map(_existing, request.paths)))}
    )
    answers = {
        key.removeprefix(READER): text for key, text in request.values.items() if key.startswith(READER)
    }
    changes = [
        Change(target=key, text=text) for key, text in request.values.items() if not key.startswith(READER)
    ]
    with _session_of(store, policy, request.path) as (store, session), _alone(store, session, request.path):
        plan = _plan(request, answers, session, policy)
        job = AddJob(plan=plan, replace=request.replace, separate=request.separate)
        unplaced: list[Question] = []
        if request.paths:
            job.only = [each.name for each in plan.sources if Path(each.path).resolve() in request.paths]
        elif session:
            label = session_sync.output_of(session, request.path).label
            job.plan, unplaced = plan_of(session.model_copy(update={"plan": plan}), label)
        if changes and not request.separate:
            _fix(store, request.path, changes)
        if session:
            job.vouched = session_sync.output_of(store.get(session.id), request.path).stamp
        outcome = _run(request.path, job)
        outcome.applied.questions[:0] = unplaced
        if changes and request.separate and outcome.review:
            outcome.review = _fix(store, Path(outcome.review.path), changes)
        if session and not request.separate:
            result = _follow(store, session.id, request, answers, plan, outcome)
        else:
            result = _own_result(outcome, session)
            _save_report(result, outcome)
            if session and plan.pack:
                pack_if_asked(store, session.id, Meter(), plan)
                result.warnings += filter(None, [store.get(session.id).pack_fault])
    added, result.recipe_path, result.awaited = outcome.applied.added, plan.recipe_path, plan.awaited
    news = f"Added {', '.join(added)}." if added else "Nothing new was added."
    news += " The streams were aligned from the pulses that the file holds." * outcome.aligned
    result.summary = f"{news} {result.summary}".strip()
    return result


def _existing(path: Path) -> Path:
    try:
        return path.expanduser().resolve(strict=True)
    except (OSError, RuntimeError, ValueError) as error:
        raise unreadable(path, error) from None


@contextlib.contextmanager
def _session_of(store: Store, policy: Policy, path: Path) -> Iterator[tuple[Store, Session | None]]:
    """A session that only the file's report knows is given a store of its own for the while."""
    known = session_sync.session_of(store, path)
    if known or not (session := _reported_session(path, policy)):
        yield store, known
        return
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Store(Path(folder))) as own:
        own.save(session)
        yield own, session


def _reported_session(path: Path, policy: Policy) -> Session | None:
    saved = SavedReport.read(report_path_of(path))
    if not (saved and (session := saved.session) and session.id.isalnum()):
        return None
    if session.output_dir != str(path.parent):
        # A copy goes its own way from here on.
        session.id, session.output_dir = uuid.uuid4().hex[:12], str(path.parent)
        for output in session.outputs:
            output.path = str(session.output_path(output.label))
    outputs = [Path(output.path) for output in session.outputs]
    places = filter(None, [session.dataset.dataset_path, session.folder, session.lock_path, *outputs])
    return session if path in outputs and all(map(policy.allows, places)) else None


@contextlib.contextmanager
def _alone(store: Store, session: Session | None, path: Path) -> Iterator[None]:
    """Holds the lock under which any store's worker writes the session's files."""
    if session is None:
        yield
        return
    session_sync.require_idle(store, session, path)
    lock = folder_lock(session.lock_path)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        message = f"{path} is being written by another conversion, or by another `nwbtui add`."
        raise NwbtuiError("session_busy", message, ["Wait for it to finish, then try again."]) from None
    except OSError as error:
        raise unwritable(path.parent, error) from None
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            session.lock_path.unlink()
        lock.release()


def _plan(
    request: AddRequest, answers: dict[str, str], session: Session | None, policy: Policy
) -> SourcePlan:
    output_dir = request.path.parent
    start = Path(session.dataset.dataset_path) if session else next(iter(request.paths), output_dir)
    study = study_for(
        request.recipe or (session.recipe if session else None), start, output_dir, policy.allows
    )
    folder = _folder(study, session, start)
    if folder and not policy.allows(folder):
        folder = None
    if folder and study and study.recipe.sources:
        policy.check_sources(folder)
    earlier = [Path(each.path) for each in session.plan.sources if each.included] if session else []
    if not request.paths and study and study.recipe.sources and not (folder and folder.is_dir()):
        raise NwbtuiError(
            "no_session_folder",
            f"The recipe's patterns start at the session's folder, and that of {request.path} "
            + (f"is no longer at {folder}." if folder else "is not known."),
            ["Give the path of each source that is to be added."],
        )
    remembered = session.source_options if session else {}
    apart = output_dir if folder and folder in output_dir.parents else None
    plan = plan_for(study, folder, dict.fromkeys([*earlier, *request.paths]), remembered | answers, apart)
    plan.folder = str(folder) if folder else None
    if session:
        plan.sources = [each for each in plan.sources if not start.is_relative_to(each.path) or each.included]
    for each in plan.sources:
        if each.included:
            policy.check_sources(Path(each.path))
    if folder and plan.pack:
        policy.check_sources(folder)
    _check(request, answers, plan)
    return plan


def _folder(study: Study | None, session: Session | None, start: Path) -> Path | None:
    """The session's, where the recipe's patterns and the names of sources start."""
    if session is None:
        named = study and study.session_of(start)
        return named[0] if named else None
    covered = Path(session.folder) if session.folder else None
    if session.plan.folder or not study:
        return Path(session.plan.folder) if session.plan.folder else covered
    return study.folder_of(start, covered if covered != start else None)


def _check(request: AddRequest, answers: dict[str, str], plan: SourcePlan) -> None:
    """A wrong path or a mistyped answer is refused before anything is written."""
    for each in plan.sources:
        given = Path(each.path) in request.paths and not (each.format or each.options.get("format"))
        if given and not format_of(Path(each.path)):
            kinds = ", ".join(reader.name for reader in SOURCE_FORMATS)
            raise NwbtuiError(
                "unknown_format",
                f"{each.path} is nothing that nwbtui can add to a file.",
                [
                    "Give one sorting's folder, or one table, task log, video, pose or photometry file.",
                    f"Or say what it is with {set_flag(f'{READER}{each.name}.format')}, which is one of: {kinds}.",
                ],
            )
    names = {*plan.lines, *(name for each in plan.sources for name in (each.name, Path(each.path).name))}
    for key in answers:
        owner = key.rpartition(".")[0]
        if owner not in names and not any(each.path.endswith(f"/{owner}") for each in plan.sources):
            remedy = f"Write it as {READER}NAME.KEY, where NAME is one of: {', '.join(sorted(names))}."
            raise NwbtuiError("bad_options", f"{READER}{key} is an answer for none of the sources.", [remedy])


def _fix(store: Store, path: Path, changes: list[Change]) -> Review:
    fixer = Fixer(store, None)
    with contextlib.closing(fixer.child):
        return fixer.apply(path, fixer.open(path, [each.target for each in changes]).stamp, changes)


def _run(path: Path, job: AddJob) -> AddOutcome:
    try:
        return AddOutcome.model_validate(launcher().run("add", path, **job.model_dump()))
    except NwbtuiError as error:
        if error.failure.code != "reader_crashed":
            raise
        remedies = ["Run the same command again.", "If it happens again, add the sources one at a time."]
        raise NwbtuiError("interrupted", _STOPPED.format(path), remedies, FAILED) from None


def _follow(
    store: Store,
    session_id: str,
    request: AddRequest,
    answers: dict[str, str],
    plan: SourcePlan,
    outcome: AddOutcome,
) -> Result:
    """A source that was given by its path is remembered by the file, and a question about it is not kept."""
    applied, review = outcome.applied, outcome.review
    assert review is not None
    with store.database.transaction():
        with store.edit(session_id) as session:
            output = session_sync.output_of(session, request.path)
            if outcome.was_changed:
                session_sync.take_edits(store, session, review)
            output.verified, output.clocks = outcome.verified, review.report.alignments
            session.recipe = request.recipe or session.recipe
            session.source_options, session.reader_options = (
                {key: text for key, text in (options | answers).items() if text}
                for options in (session.source_options, session.reader_options)
            )
            if request.paths:
                given = tuple(f"{READER}{e.name}." for e in plan.sources if Path(e.path) in request.paths)
                others = [each for each in output.sources.questions if not str(each.field).startswith(given)]
                kept = applied.model_copy(update={"digest": output.sources.digest, "questions": others})
            else:
                session.plan, kept = plan, applied.model_copy(update={"digest": plan.digest})
                # Its other files have yet to follow.
                session.revision += any(
                    each.sources.digest != plan.digest for each in session.outputs if each is not output
                )
        record(store, session_id, request.path, kept)
    pack_if_asked(store, session_id, Meter(), plan)
    session_sync.note_reports(store, session_id, [review.report], finished=False)
    session = store.get(session_id)
    if not (session.written and session.stage == "completed"):
        # It has failed since, or its recording has changed. Neither says anything of this file's new sources.
        return _own_result(outcome, session)
    result = session.result()
    result.nwb_file_path, result.validation_report_path = str(request.path), str(report_path_of(request.path))
    result.questions = [*result.questions, *(q for q in applied.questions if q not in result.questions)]
    if applied.questions:
        result.requires_clarification, result.status = True, "needs you"
    return result


def _own_result(outcome: AddOutcome, session: Session | None) -> Result:
    """From the file alone. Its receipt covers the sources that were added, and no folder."""
    applied, review = outcome.applied, outcome.review
    result = Result(
        session_id=session.id if session else "",
        dataset_path=session.dataset.dataset_path if session else "",
        workflow_stage="completed",
        progress_percentage=100,
        questions=applied.questions,
        requires_clarification=bool(applied.questions),
        warnings=applied.warnings,
        alignments=applied.alignments,
        receipt=stated(applied.entries, []) if applied.entries else None,
        not_converted=[
            NotConverted(path=entry.path, reason=entry.reason)
            for entry in applied.entries
            if entry.fate == "not_converted" or entry.left_behind
        ],
    )
    if review:
        result.nwb_files, result.nwb_file_path, result.verified = [review.path], review.path, outcome.verified
        result.overall_status, result.summary = review.report.overall_status, review.report.summary
        result.validation_report_path = str(report_path_of(Path(review.path)))
        latest = {each.source: each for each in (*applied.alignments, *review.report.alignments)}
        result.alignments = list(latest.values())
        result.metadata = {
            field: Value(**claim.model_dump()) for field, claim in claims_in(review.values, FIELDS).items()
        }
    whole = result.verified and (not result.receipt or result.receipt.holds_all_data)
    critical = result.overall_status == "failed"
    result.status = (
        "needs you" if result.questions else "critical" if critical else "done" if whole else "partial"
    )
    return result


def _save_report(result: Result, outcome: AddOutcome) -> None:
    if outcome.review and result.validation_report_path:
        told = {"metadata": result.metadata, "warnings": result.warnings, "receipt": result.receipt}
        saved = SavedReport.model_validate(outcome.review.report.model_dump() | told)
        write_whole(Path(result.validation_report_path), saved.to_json(indent=1).encode())
