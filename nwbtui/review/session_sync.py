"""Keeps a session in step with fixes to its files, so that converting again undoes and repeats nothing."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from nwbtui.core.atomic_files import write_whole
from nwbtui.core.errors import NwbtuiError
from nwbtui.core.evidence import Claim
from nwbtui.core.outputs import report_path_of, stamp_of
from nwbtui.core.public_json import FIELDS, Report, Value
from nwbtui.core.review import Review
from nwbtui.core.session import SavedReport, Session
from nwbtui.core.work import Output
from nwbtui.evidence.credit import credited
from nwbtui.evidence.file_values import adopt, claims_in
from nwbtui.evidence.gather import weigh
from nwbtui.metadata.values.parse import Parsed
from nwbtui.review.report_file import save_report
from nwbtui.store.store import Store


def session_of(store: Store, path: Path) -> Session | None:
    """A file is named after its session, with its experiment's label after an underscore."""
    for each in dict.fromkeys([path, path.resolve()]):
        parts = each.stem.split("_")
        for taken in range(len(parts), 0, -1):
            session = store.owner_of(each.parent, "_".join(parts[:taken]))
            if session and any(_is(output, path) for output in session.outputs):
                return session
    return None


def output_of(session: Session, path: Path) -> Output:
    return next(output for output in session.outputs if _is(output, path))


def require_idle(store: Store, session: Session, path: Path) -> None:
    if store.leases.held(session.id):
        message = f"{path} belongs to a conversion that is still running."
        raise NwbtuiError("session_busy", message, ["Wait for it to finish, then try again."])


def tell(store: Store, session: Session, given: Mapping[str, Claim | None]) -> None:
    """None takes back what the user had said of a field."""
    for key in (key for key, claim in given.items() if claim is None):
        session.given.pop(key, None)
        session.given_warnings.pop(key, None)
    if given:
        with credited(store, session):
            weigh(store, session, [Parsed(claim) for claim in given.values() if claim])


def note_written(session: Session, output: Output, targets: Iterable[str], stamp: str) -> None:
    """The new stamp is taken only from a file that nothing else had touched, as it vouches for the data."""
    values = session.values_for(output.label)
    applied = output.applied | {field: values.get(field) for field in targets if field in FIELDS}
    output.applied = {field: value for field, value in applied.items() if value is not None}
    output.stamp = stamp_of(Path(output.path)) if stamp and output.stamp == stamp else ""


def note_reports(store: Store, session_id: str, reports: list[Report], finished: bool) -> None:
    with store.edit(session_id) as session:
        if store.leases.held(session_id):
            return
        for report in reports:
            output = output_of(session, Path(report.nwb_file_path))
            output.status, output.summary = report.overall_status, report.summary
        if finished and session.stage == "completed" and not any(map(session.unapplied, session.outputs)):
            session.finished_revision = session.revision
        for report in reports:
            own = output_of(session, Path(report.nwb_file_path)).path
            save_report(report.model_copy(update={"nwb_file_path": own}), session)


def take_edits(store: Store, session: Session, review: Review) -> None:
    """Before a fix, of a file that someone else has changed. The caller holds the store."""
    output = output_of(session, Path(review.path))
    if output.has_changed():
        adopt(store, session, output, review.values, _fixed(review))


def update_report(review: Review) -> None:
    """For a file whose session is in someone else's store. That session learns of the fix from the file."""
    place = report_path_of(Path(review.path))
    if not (review.converted_here and (saved := SavedReport.read(place))):
        return
    claims = claims_in(review.values, _fixed(review))
    metadata = saved.metadata | {
        field: Value(**claim.model_dump())
        for field, claim in claims.items()
        if claim.value != saved.metadata.get(field, Value()).value
    }
    fresh = dict(review.report) | {"session_id": saved.session_id, "metadata": metadata}
    try:
        write_whole(place, saved.model_copy(update=fresh).to_json(indent=1).encode())
    except NwbtuiError as error:
        review.notes.append(f"{error} It still describes the file as it was.")


def _fixed(review: Review) -> set[str]:
    return {edit.target for revision in review.history for edit in revision.edits}


def _is(output: Output, path: Path) -> bool:
    return Path(output.path).resolve() == path.resolve()
