"""The conversation agent's requests that may wait on a network. None of them holds the store meanwhile."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import Any

from nwbtui.agents.answers import Known, answer
from nwbtui.agents.conversation import replies
from nwbtui.agents.conversation.turn import Turn
from nwbtui.agents.registry import Handlers, in_thread
from nwbtui.agents.requests import ChooseModel, Converse, Extract, FindPaper, LookUp
from nwbtui.core.errors import NwbtuiError
from nwbtui.core.public_json import Value
from nwbtui.core.session import Session
from nwbtui.core.settings import settings_folder
from nwbtui.evidence.gather import weigh
from nwbtui.llm.settings import choose_model, model_for
from nwbtui.metadata.chat_answers import is_question
from nwbtui.metadata.values.parse import parse_value
from nwbtui.store.store import Store

MOST_TERMS = 6
PAPERS = "related_publications"
_HOW_TO_CHOOSE = (
    'Choose with "/model anthropic", "/model openai MODEL" or, for a local server, "/model openai MODEL URL".'
)


class OnlineRequests:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._turns: dict[str, threading.Lock] = {}

    def handlers(self) -> Handlers:
        return {
            Extract: in_abandonable_thread(self._extract),
            Converse: in_abandonable_thread(self._converse),
            ChooseModel: in_thread(self._choose_model),
            LookUp: in_abandonable_thread(self._look_up),
            FindPaper: in_abandonable_thread(self._find_paper),
        }

    def _extract(self, request: Extract) -> Session:
        from nwbtui.agents.adviser import extract

        before = self._store.get(request.session_id)
        if extract(self._store, request.session_id):
            with self._store.edit(request.session_id) as session:
                weigh(self._store, session)
                read = {
                    field: value
                    for field, value in session.metadata.items()
                    if value != before.metadata.get(field)
                    and any(
                        (claim.field, claim.source) == (field, value.source) for claim in session.model_claims
                    )
                }
                if read:
                    self._post(session.id, f"The model read in the notes: {replies.listed(read)}.")
                if read or session.next_question != before.next_question:
                    Turn(self._store, session).ask()
        return self._store.get(request.session_id)

    def _converse(self, request: Converse) -> Session:
        session, asks = self._store.get(request.session_id), is_question(request.text)
        lease = self._store.leases.get(session.id) if session.running else None
        known = Known(session, request.front, lease.progress if lease else None)
        own = answer(request.text, known, search=asks)
        answered = False
        # What nwbtui knows for certain, such as whether the original may go, is never left to a model.
        if not (own.firm and asks) and wants_model(session):
            from nwbtui.agents.adviser import converse

            # One reply at a time, so that each sees the one before it.
            with self._turns.setdefault(request.session_id, threading.Lock()):
                answered = converse(self._store, request.session_id, request.text, request.front)
        if not answered:
            self._post(request.session_id, own.text or request.fallback)
        return self._store.get(request.session_id)

    def _choose_model(self, request: ChooseModel) -> Session:
        session = self._store.get(request.session_id)
        provider, model, address, *more = [*request.words, None, None, None]
        provider = provider and provider.casefold()
        off = provider in ("off", "none")
        if any(more) or not (off or provider in (None, "anthropic", "openai")):
            raise NwbtuiError("bad_model", "That is not a choice of model.", [_HOW_TO_CHOOSE])
        if provider:
            choose_model("none" if off else provider, model, address)
        if (setting := model_for("conversation")) is None:
            text = f"The model is off, and nothing is sent to one. {_HOW_TO_CHOOSE}"
        elif not session.use_model:
            text = f"The model is {setting.label}, but --no-llm keeps it from this session."
        else:
            still = "A CONVERSATION_AGENT_ variable overrides that choice. " if off else ""
            text = f'{still}The model is {setting.label}. {setting.disclosure} "/model off" turns it off.'
            if setting.lacks_key:
                variable = f"{setting.provider.upper()}_API_KEY"
                text += f" It needs a key: put {variable}=… in {settings_folder() / '.env'}."
        if session.tokens.sent:
            text += f" Tokens so far: {session.tokens.sent:,} sent, {session.tokens.received:,} received."
        self._post(session.id, text)
        return session

    def _look_up(self, request: LookUp) -> Session:
        from nwbtui.metadata.online import search_terms

        found = search_terms(request.name, rows=MOST_TERMS)
        lines = [f"• {term.label} ({term.id})" for term in found.terms]
        if lines:
            lines.append(
                f'{len(lines)} of {found.total:,}. Nothing is set; to use one, type "area: NAME" or "species: NAME".'
            )
        self._post(request.session_id, "\n".join(lines) or f'No ontology has a term like "{request.name}".')
        return self._store.get(request.session_id)

    def _find_paper(self, request: FindPaper) -> Session:
        from nwbtui.metadata.online import find_publication

        paper = find_publication(request.reference)
        with self._store.edit(request.session_id) as session:
            if paper.doi:
                known = session.metadata.get(PAPERS, Value()).text
                typed = parse_value(PAPERS, f"{known}; {paper.doi}" if known else paper.doi)
                Turn(self._store, session).take([typed], [f'That is "{paper.title}".'])
            else:
                self._post(session.id, f'"{paper.title}" has no DOI, and NWB takes only a DOI.')
        return session

    def _post(self, session_id: str, text: str) -> None:
        self._store.post(session_id, "conversation", text)


def wants_model(session: Session) -> bool:
    """True also for a setting that cannot be used, which the adviser names before carrying on without it."""
    try:
        return session.use_model and model_for("conversation") is not None
    except NwbtuiError:
        return True


def in_abandonable_thread(handler: Callable[[Any], Any]) -> Callable[[Any], Awaitable[Any]]:
    """Python waits for the threads of `asyncio.to_thread` at exit, but not for a daemon thread."""

    def start(request: Any) -> Awaitable[Any]:
        future: Future[Any] = Future()
        future.set_running_or_notify_cancel()

        def run() -> None:
            try:
                future.set_result(handler(request))
            except Exception as error:
                future.set_exception(error)

        threading.Thread(target=run, daemon=True).start()
        return asyncio.wrap_future(future)

    return start
