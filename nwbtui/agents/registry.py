"""Routes each request to the agent that handles it, and keeps the history of every step."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Protocol

from nwbtui.agents.requests import Reply, Request, SessionRequest
from nwbtui.core.chat import AgentName, Step
from nwbtui.core.errors import NwbtuiError, unexpected
from nwbtui.core.session import Session
from nwbtui.store.store import Store

Handlers = Mapping[type[Request[Any]], Callable[[Any], Awaitable[Any]]]
log = logging.getLogger(__name__)


class Agent(Protocol):
    name: AgentName

    def handlers(self) -> Handlers: ...


@dataclass
class Health:
    """`fault` is the last unforeseen failure, until the agent next succeeds. Bad input is not a fault."""

    busy: int = 0
    fault: str | None = None


class Registry:
    def __init__(self, store: Store, *agents: Agent) -> None:
        self._store = store
        self.health = {agent.name: Health() for agent in agents}
        self._routes = {
            kind: (agent.name, handler) for agent in agents for kind, handler in agent.handlers().items()
        }

    async def send(self, request: Request[Reply]) -> Reply:
        """The agent's reply. Every failure arrives as an NwbtuiError."""
        name, handler = self._routes[type(request)]
        health = self.health[name]
        session_id = request.session_id if isinstance(request, SessionRequest) else None
        at, began, outcome = datetime.now(UTC).isoformat(timespec="seconds"), time.monotonic(), "stopped"
        health.busy += 1
        try:
            reply: Reply = await handler(request)
            if isinstance(reply, Session):
                session_id = reply.id
            health.fault, outcome = None, "done"
            return reply
        except NwbtuiError as error:
            outcome = error.failure.code
            if outcome == "unknown_session":
                session_id = None
            raise
        except Exception as error:
            log.exception("The %s agent failed on %s", name, type(request).__name__)
            subject = getattr(request, "path", f"session {session_id}")
            failure = unexpected(subject, error, self._store.log_path(session_id) if session_id else None)
            health.fault, outcome = str(failure), failure.failure.code
            raise failure from error
        finally:
            health.busy -= 1
            if session_id:
                seconds = round(time.monotonic() - began, 3)
                step = Step(
                    at=at, agent=name, action=type(request).__name__, outcome=outcome, seconds=seconds
                )
                await asyncio.to_thread(self._store.record, session_id, step)


def in_thread(handler: Callable[[Any], Any]) -> Callable[[Any], Awaitable[Any]]:
    """A handler that waits on the disk, kept off the event loop so that the screen stays live."""
    return lambda request: asyncio.to_thread(handler, request)
