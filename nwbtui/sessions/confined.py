"""The app's sessions, held inside a server's roots and its limits on work."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from nwbtui.agents.conversation.agent import ConversationAgent, check_revision
from nwbtui.agents.conversation.credit import credited
from nwbtui.agents.conversation.survey import Look, known_session
from nwbtui.agents.conversation.turn import Turn
from nwbtui.agents.conversion.agent import ConversionAgent
from nwbtui.agents.evaluation import EvaluationAgent
from nwbtui.agents.requests import ChooseModel, Heard, Open, Say
from nwbtui.core.errors import NwbtuiError
from nwbtui.core.session import Session
from nwbtui.metadata.values.parse import Parsed
from nwbtui.recordings.scan import Found
from nwbtui.sessions.root_scan import reader_values, recording, whole
from nwbtui.sessions.roots import Roots
from nwbtui.sessions.sessions import Sessions
from nwbtui.store.store import Store


@dataclass(frozen=True)
class Places:
    """How many conversions may run, and how many more may wait."""

    at_once: int = 2
    queued: int = 50


def is_queued(session: Session) -> bool:
    """The queue is no more than this state in the store, so it outlasts the server."""
    return session.behind and not session.written


class ConfinedStore(Store):
    """Sessions whose recording or output folder lies outside the roots are not there."""

    def __init__(self, roots: Roots, places: Places, folder: Path | None = None) -> None:
        super().__init__(folder)
        self.roots, self.places = roots, places

    @contextmanager
    def edit(self, session_id: str) -> Iterator[Session]:
        with super().edit(session_id) as session, credited(self, session):
            yield session

    def jobs(self) -> list[Session]:
        """The conversions that run or wait their turn."""
        return [each for each in super().due(time.time()) if _is_writing(each) or is_queued(each)]

    def due(self, now: float) -> list[Session]:
        """A queued session falls due only when there is a place for it."""
        due = super().due(now)
        free = max(0, self.places.at_once - sum(map(_is_writing, due)))
        later = {each.id for each in [*filter(is_queued, due)][free:]}
        return [each for each in due if each.id not in later]

    def owner_of(self, output_dir: Path | str, name: str) -> Session | None:
        """A name is taken even by a session that cannot be seen."""
        everything = Store(self.folder)
        try:
            return everything.owner_of(output_dir, name)
        finally:
            everything.close()

    def changed_since(self, mark: int) -> tuple[list[Session], int]:
        sessions, mark = super().changed_since(mark)
        return list(filter(self._shows, sessions)), mark

    def _select(self, clauses: str, *arguments: object) -> list[Session]:
        return list(filter(self._shows, super()._select(clauses, *arguments)))

    def _shows(self, session: Session) -> bool:
        return self.roots.holds(session.dataset.dataset_path) and self.roots.holds(session.output_dir)


class ConfinedSessions(Sessions):
    def __init__(self, store: ConfinedStore) -> None:
        super().__init__(store, patient=False)
        self._conversion = _Conversion(store, self.meter)
        agents = _Conversation(store), self._conversion, EvaluationAgent(store, self.meter)
        self.agents = type(self.agents)(store, *agents)


class _Conversion(ConversionAgent):
    _store: ConfinedStore

    def start(self, session: Session, holder: int | None = None) -> bool:
        store = self._store
        if session.can_write and not session.written and not store.leases.held(session.id):
            if (
                sum(_is_writing(each) for each in store.jobs() if each.id != session.id)
                >= store.places.at_once
            ):
                session.stage, session.error, session.retry_at = "initialized", None, None
                return False
            # A link may have been made while it waited.
            whole(store.roots, session.dataset.dataset_path)
        for label in session.evidence.starts:
            store.roots.inside(session.output_path(label))
        return super().start(session, holder)


class _Conversation(ConversationAgent):
    _store: ConfinedStore

    def _open(self, request: Open) -> Session:
        roots = self._store.roots
        held = {
            "values": reader_values(roots, request.values),
            "output_dir": roots.inside(request.output_dir),
        }
        return super()._open(request.model_copy(update=held))

    def _find(self, path: Path, options: dict[str, str]) -> Found:
        return recording(self._store.roots, path, options)

    def _survey(self, found: Found, options: dict[str, str], known: Session | None) -> Look:
        """Notes and offers outside the roots are left out. Data outside them is refused."""
        roots = self._store.roots
        for file in found.files(found.survey(options)):
            roots.inside(file)
        look = super()._survey(found, options, known)
        look.dataset.metadata_files = list(filter(roots.holds, look.dataset.metadata_files))
        look.survey.offers = [offer for offer in look.survey.offers if roots.holds(offer.path)]
        return look

    def _refresh(self, session: Session, look: Look, request: Open, typed: list[Parsed]) -> None:
        known = known_session(self._store, look.found.path, request.output_dir, request)
        has_place = known is not None and known.due is not None
        with credited(self._store, session):
            super()._refresh(session, look, request, typed)
        if session.can_write and not session.written and not has_place:
            self._check_room()

    def _check_room(self) -> None:
        places = self._store.places
        if len(self._store.jobs()) >= places.at_once + places.queued:
            raise NwbtuiError(
                "queue_full",
                f"The queue is full: this server runs {places.at_once} at once, and lets {places.queued} wait.",
                ["Try again when a conversion has finished.", "Or cancel one."],
            )

    def _say(self, request: Say) -> Heard:
        """A refusal takes back the whole turn."""
        roots = self._store.roots
        with self._store.edit(request.session_id) as session:
            check_revision(session, request.revision)
            heard = Turn(self._store, session).hear(request.text)
            roots.inside(session.output_dir)
            heard.values = reader_values(roots, heard.values)
            if isinstance(heard.then, ChooseModel) and heard.then.words:
                remedy = "Choose it in the app, or in the settings file."
                raise NwbtuiError("not_allowed", "A client may not change the language model.", [remedy])
            return heard


def _is_writing(session: Session) -> bool:
    return session.running and not session.written
