"""Questions that several sessions ask, and one answer for them all."""

import asyncio
import contextlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from nwbtui.agents.conversation.agent import typed_metadata
from nwbtui.agents.requests import Open
from nwbtui.core.errors import NwbtuiError
from nwbtui.core.options import READER
from nwbtui.core.public_json import Failure, Question
from nwbtui.core.quota import Quota
from nwbtui.core.session import Session
from nwbtui.core.text import count
from nwbtui.evidence.recipe import study_for
from nwbtui.metadata.fields import START
from nwbtui.recordings.patterns import fits
from nwbtui.sessions.sessions import Sessions
from nwbtui.store.queue import quota_name

AT_ONCE = 2
BIRTH = "date_of_birth"
_OF_ONE_SESSION = ("subject_id", "session_id", "weight", START)
_OF_ONE_SUBJECT = ("sex", BIRTH, "genotype", "subject_description")


@dataclass(frozen=True)
class SameQuestion:
    """`question` is as the first session asks it, but its field names a source by the recipe's pattern.

    `subject_id` is set where the answer is true of one animal only. `asked` has each session's own field.
    """

    question: Question
    subject_id: str | None = None
    asked: list[tuple[Session, str]] = field(default_factory=list)

    @property
    def sessions(self) -> list[Session]:
        return list({session.id: session for session, _ in self.asked}.values())


def same_questions(sessions: Iterable[Session]) -> list[SameQuestion]:
    """Those that the most sessions ask come first. Sessions of another recipe or output folder ask apart."""
    found: dict[tuple[object, ...], SameQuestion] = {}
    for session in sessions:
        subject = session.metadata["subject_id"].text if "subject_id" in session.metadata else ""
        for own in session.questions:
            if not own.field:
                continue
            if own.field == "age" and subject and not own.choices:
                # An age is true on one day only.
                own = Question(field=BIRTH, prompt=f"When was {subject} born? That gives each session's age.")
            name = str(own.field)
            of_subject = name in _OF_ONE_SUBJECT
            alone = name == "age" or name.startswith(_OF_ONE_SESSION) or (of_subject and not subject)
            shared = own.model_copy(update={"field": _by_pattern(session, name)})
            scope = session.id if alone else subject if of_subject else ""
            key = (session.output_dir, session.plan.recipe_path, scope, shared.field, *own.choices)
            same = found.setdefault(key, SameQuestion(shared, subject or None if of_subject else None))
            same.asked.append((session, name))
    return sorted(found.values(), key=lambda each: -len(each.sessions))


def _by_pattern(session: Session, name: str) -> str:
    """Each day's table has a name of its own, and the same pattern."""
    owner, _, key = name.removeprefix(READER).rpartition(".")
    if session.plan.recipe_path and any(each.name == owner for each in session.plan.sources):
        with contextlib.suppress(NwbtuiError):
            study = study_for(session.plan.recipe_path, Path(), Path())
            for entry in study.recipe.sources if study else ():
                if fits(owner.split("/"), entry.files):
                    return f"{READER}{entry.files}.{key}"
    return name


async def answer_all(
    sessions: Sessions, answers: Iterable[tuple[SameQuestion, str]]
) -> dict[str, Failure | None]:
    """Queues the work, and does not wait for it. Gives each session's id, and why it took no answer, if so.

    An answer that cannot be used raises NwbtuiError before any session has it.
    """
    given: dict[str, tuple[Session, dict[str, str]]] = {}
    for same, text in answers:
        text = text.strip()
        if not text:
            raise NwbtuiError(
                "empty_answer", f"The answer for {same.question.field} is empty.", [same.question.prompt]
            )
        typed_metadata({str(same.question.field): text})
        for session, name in same.asked:
            given.setdefault(session.id, (session, {}))[1][name] = text
    outcomes: dict[str, Failure | None] = dict.fromkeys(given)
    for session, values in given.values():
        told = ", ".join(f"{name} = {text}" for name, text in values.items())
        try:
            await asyncio.to_thread(
                sessions.store.post, session.id, "user", f"For {count(len(given), 'session')}: {told}"
            )
            await _answer(sessions, session.id, values)
        except NwbtuiError as error:
            outcomes[session.id] = error.failure
    return outcomes


async def _answer(sessions: Sessions, session_id: str, values: dict[str, str]) -> None:
    for_reader = {name: text for name, text in values.items() if name.startswith(READER)}
    replaceable = bool(for_reader) and await sessions.make_way(session_id, for_reader)
    request = Open.again(await asyncio.to_thread(sessions.store.get, session_id))
    request.values, request.overwrite = values, replaceable or request.overwrite
    # With no quota, each of a hundred sessions would get a worker at once.
    await sessions.convert(request, Quota(name=quota_name("answer", request.output_dir), at_once=AT_ONCE))
