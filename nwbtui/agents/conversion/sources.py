"""The worker's part in adding a session's sources to its finished files."""

from pathlib import Path

from nwbtui.agents.conversation.turn import Turn
from nwbtui.agents.progress import Meter
from nwbtui.core.outputs import stamp_of
from nwbtui.core.public_json import Question
from nwbtui.core.session import Session
from nwbtui.core.source_plan import (
    EXPERIMENT,
    LEAVE_OUT,
    USE,
    Applied,
    PlannedSource,
    SourcePlan,
    question_of,
)
from nwbtui.core.text import first_of, some_of
from nwbtui.core.work import Output
from nwbtui.evidence.gather import show_source_questions
from nwbtui.evidence.receipt import with_sources
from nwbtui.recordings.companions import FIRST
from nwbtui.store.store import Store


def add_planned(store: Store, session_id: str, meter: Meter) -> None:
    """A recipe's source follows its files. An included one that has changed is a question, as it is for `add`."""
    from nwbtui.nwb.add.plan import apply_plan
    from nwbtui.nwb.clocks import align_file

    session = store.get(session_id)
    for output in session.outputs:
        if output.sources.digest == session.plan.digest and not _has_untold_sources(session, output):
            continue
        plan, unplaced = plan_of(session, output.label)
        path = Path(output.path)
        warnings = align_file(path) if session.plan.digest and not session.ending else []
        applied = apply_plan(
            path,
            plan,
            replace=[each.name for each in plan.sources if not each.included],
            working=lambda done, total: meter.advance(0),
            before_commit=store.leases.check,
        )
        applied.warnings += warnings
        applied.digest, applied.questions = session.plan.digest, [*unplaced, *applied.questions]
        record(store, session_id, path, applied)


def _has_untold_sources(session: Session, output: Output) -> bool:
    """A file that was written again, or changed from another store, may hold what `nwbtui add` put there."""
    from nwbtui.nwb.add.sources import held_sources

    return not session.ending and output.sources == Applied() and bool(held_sources(Path(output.path)))


def record(store: Store, session_id: str, path: Path, applied: Applied) -> None:
    """Tells the session what its file at `path` now holds, and says what is new in the chat."""
    with store.edit(session_id) as session:
        asked, told, before = session.next_question, session.warnings, session.receipt
        is_first = session.plan.sources and not all(output.sources.digest for output in session.outputs)
        for output in session.outputs:
            if Path(output.path).resolve() == path.resolve():
                output.sources, output.stamp = applied, stamp_of(path)
        session.receipt = with_sources(session)
        show_source_questions(session)
        news = [f"Added to {path.name}: {some_of(applied.added)}."] if applied.added else []
        news += first_of([warning for warning in applied.warnings if warning not in told])
        is_last = not session.plan.sources or all(output.sources.digest for output in session.outputs)
        if (
            session.receipt
            and before
            and is_last
            and (is_first or session.receipt.statement != before.statement)
        ):
            news.append(session.receipt.statement)
        if news:
            store.post(session.id, "conversion", "\n".join(news))
        if session.next_question not in (asked, None):
            Turn(store, session).ask()


def plan_of(session: Session, label: str) -> tuple[SourcePlan, list[Question]]:
    """With several experiments, the sources of one. Those whose experiment is unknown are questions."""
    labels = [output.label for output in session.outputs]
    homes = [(each, _experiment_of(each, labels)) for each in session.plan.sources]
    choices = [*(each or FIRST for each in labels), LEAVE_OUT]
    questions = [
        question_of(each.name, EXPERIMENT, f"Which experiment does {each.name} belong to?", choices)
        for each, home in homes
        if home is None and LEAVE_OUT not in (each.options.get(EXPERIMENT), each.options.get(USE))
    ]
    sources = [each for each, home in homes if home == label]
    elsewhere = [each.path for each, home in homes if home not in (label, None)]
    changes = {"sources": sources, "dropped": [*session.plan.dropped, *elsewhere]}
    return session.plan.model_copy(update=changes), questions


def _experiment_of(source: PlannedSource, labels: list[str]) -> str | None:
    """The one that the user named, or the one in whose folder the source lies."""
    if len(labels) == 1:
        return labels[0]
    if answer := source.options.get(EXPERIMENT):
        return next((label for label in labels if (label or FIRST) == answer), None)
    return next((label for label in labels if label in Path(source.path).parts), None)
