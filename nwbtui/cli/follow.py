"""Staying with a conversion until it ends, and asking its questions where there is someone to ask."""

import asyncio
import sys
from collections.abc import Callable, Coroutine
from typing import Any

import click

from nwbtui.cli import output
from nwbtui.cli.progress import progress_bar
from nwbtui.core.errors import INTERRUPTED
from nwbtui.core.public_json import Result
from nwbtui.core.session import Session
from nwbtui.sessions.sessions import Sessions


def see_through(
    start: Callable[[Sessions], Coroutine[Any, Any, Session]], as_json: bool, listed: bool = False
) -> int:
    """Start a session, wait for it, print its Result and give the exit status. Ctrl+C cancels it."""
    sessions = Sessions()
    try:
        session = asyncio.run(start(sessions))
        if sys.stdin.isatty() and sys.stderr.isatty() and not as_json:
            _ask(sessions, session)
        result = asyncio.run(_follow(sessions, session.id))
        status = result.exit_status
    except (KeyboardInterrupt, click.Abort):
        # The worker may be writing already while a model reads the notes.
        if sessions.last_opened is None:
            raise
        result, status = asyncio.run(sessions.cancel(sessions.last_opened)).result(), INTERRUPTED
    if not as_json:
        output.show_result(result)
    elif listed:
        output.emit({"sessions": [result.model_dump()]} | result.model_dump(include={"error"}))
    else:
        output.emit(result.model_dump())
    return status


def _ask(sessions: Sessions, session: Session) -> None:
    """The worker writes meanwhile."""
    chat = sessions.chat(session.id)
    seen = max((message.number for message in chat), default=0)
    if session.next_question and not session.error:
        asked = [message.text for message in chat if message.speaker == "conversation"]
        output.say(
            *dict.fromkeys([asked[0], asked[-1]]),
            '(Enter, or "skip", leaves a question open. /help lists more.)',
            err=True,
        )
    while session.next_question and not session.error:
        click.echo("> ", nl=False, err=True)
        if not (line := sys.stdin.readline()):
            return
        asyncio.run(sessions.say(session.id, line.strip() or "skip"))
        for message in sessions.chat(session.id, seen):
            seen = message.number
            if message.speaker == "conversation":
                output.say(message.text, err=True)
        session = sessions.snapshot(session.id).session


async def _follow(sessions: Sessions, session_id: str) -> Result:
    with progress_bar() as show:
        async for snapshot in sessions.follow(session_id):
            if snapshot.progress:
                show(snapshot.progress)
    return snapshot.result()
