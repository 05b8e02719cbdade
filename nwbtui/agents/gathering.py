"""Brings together what headers, notes, a model, the library and the user say about a recording."""

from collections.abc import Iterable
from pathlib import Path

from nwbtui.core.evidence import Evidence
from nwbtui.core.session import Session
from nwbtui.metadata.notes import read_notes
from nwbtui.metadata.resolve import resolve
from nwbtui.metadata.values import Parsed
from nwbtui.store.store import Store


def weigh(store: Store, session: Session, typed: Iterable[Parsed] = ()) -> None:
    """Take the user's claims in, and work the metadata and the questions out again."""
    before = (session.metadata, session.start_times)
    for claim, warning in typed:
        session.given_warnings.pop(claim.field, None)
        if warning:
            session.given_warnings[claim.field] = warning
        # Moved to the end, so that the order of `given` is the order in which things were said.
        session.given.pop(claim.field, None)
        session.given[claim.field] = claim
        session.skipped = [field for field in session.skipped if field != claim.field]
    session.evidence = _evidence(session)
    resolution = resolve(session.evidence, session.given, timezone=session.timezone, skipped=session.skipped)
    session.metadata, session.start_times = resolution.metadata, resolution.start_times
    session.questions = [*session.reader_questions, *resolution.questions]
    session.timezone_used = resolution.timezone
    session.metadata_warnings = [*resolution.warnings, *session.given_warnings.values()]
    if (session.metadata, session.start_times) != before:
        session.revision += 1
    if session.stage == "initialized":
        session.stage = "collecting_metadata"


def _evidence(session: Session) -> Evidence:
    noted = read_notes(map(Path, session.dataset.metadata_files))
    claims = [*noted.claims, *session.model_claims, *session.headers.claims]
    return Evidence(claims=claims, starts=session.headers.starts, warnings=noted.warnings)
