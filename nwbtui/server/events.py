"""A session's progress and chat, as server-sent events."""

import asyncio
import json
from collections.abc import AsyncIterator

from pydantic import BaseModel

from nwbtui.core.errors import NwbtuiError
from nwbtui.server.replies import refusal_of
from nwbtui.server.service import Service

POLL_SECONDS = 0.2
POLLS_PER_KEEPALIVE = 50


async def events(service: Service, session_id: str, after: int, follow: bool) -> AsyncIterator[str]:
    """Ends once the session is no longer busy, unless it is to `follow` for good.

    A model's reply grows in place, so the last line is sent again, under the same id, when it has changed.
    """
    shown, last, quiet = None, None, 0
    try:
        while True:
            status = await service.status(session_id)
            for line in await service.chat(session_id, last.number - 1 if last else after):
                if line != last:
                    last, quiet = line, 0
                    yield _event("chat", line, line.number)
            if status != shown:
                shown, quiet = status, 0
                yield _event("status", status)
            if not (status.busy or follow):
                yield _event("end", status)
                return
            if (quiet := quiet + 1) % POLLS_PER_KEEPALIVE == 0:
                yield ": still here\n\n"
            await asyncio.sleep(POLL_SECONDS)
    except NwbtuiError as error:
        yield _event("error", refusal_of(error))


def _event(kind: str, data: BaseModel, number: int | None = None) -> str:
    lead = f"id: {number}\n" if number else ""
    return f"{lead}event: {kind}\ndata: {json.dumps(data.model_dump())}\n\n"
