"""Carries a batch's queue on once its app or command has gone: `python -m nwbtui.sessions.background STATE QUOTA`."""

import asyncio
import os
import sys
from pathlib import Path

from nwbtui.core.logs import start_logging
from nwbtui.sessions.sessions import Sessions
from nwbtui.store.store import Store

POLL_SECONDS = 0.5


async def carry_on(sessions: Sessions, name: str) -> None:
    """It only stands by while another process holds the quota, and ends when nothing runs or waits."""
    queue = sessions.store.queue
    while queue.requests(name, most=1) or queue.due(name):
        if queue.hold(name, os.getpid()) and (await sessions.scheduler.advance(name))[1]:
            continue
        await asyncio.sleep(POLL_SECONDS)


def main(folder: str, name: str) -> None:
    start_logging(Path(folder) / "logs" / "queue.log")
    asyncio.run(carry_on(Sessions(Store(Path(folder))), name))


if __name__ == "__main__":
    main(*sys.argv[1:])
