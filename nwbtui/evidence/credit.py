"""Whose word a value is. The agents take whatever is typed for the user's, which an assistant's is not."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from nwbtui.core.session import Session
from nwbtui.evidence.gather import weigh
from nwbtui.store.store import Store

ASSISTANT = "model, over MCP"
_from_assistant = ContextVar("from_assistant", default=False)


@contextmanager
def from_assistant() -> Iterator[None]:
    """Around a call of the service. It holds in the threads and tasks that the call starts, and in no other."""
    token = _from_assistant.set(True)
    try:
        yield
    finally:
        _from_assistant.reset(token)


@contextmanager
def credited(store: Store, session: Session) -> Iterator[None]:
    """Around a change to a session. A value that an undo brings back keeps its source."""
    earlier = [*session.given.values(), *(claim for step in session.undo for claim in step.given.values())]
    yield
    if not _from_assistant.get():
        return
    sent = [
        c for c in session.given.values() if c.origin == "user" and not any(c is each for each in earlier)
    ]
    for claim in sent:
        claim.source, claim.origin = ASSISTANT, "model"
    if sent:
        weigh(store, session)
