"""The worker process: `python -m nwbtui.sessions.worker STATE_FOLDER SESSION_ID`."""

import asyncio
import logging
import signal
import sys
import threading
from pathlib import Path

from nwbtui.agents.messages import Evaluate, Fail, Write
from nwbtui.core.errors import NwbtuiError
from nwbtui.sessions.sessions import Sessions
from nwbtui.store.store import Store

HEARTBEAT_SECONDS = 0.2
log = logging.getLogger(__name__)


async def work(sessions: Sessions, session_id: str) -> None:
    """Go round again for as long as answers keep arriving."""
    try:
        while True:
            await sessions.agents.send(Write(session_id=session_id))
            session = await sessions.agents.send(Evaluate(session_id=session_id))
            if not session.running:
                return
    except NwbtuiError as error:
        await sessions.agents.send(Fail(session_id=session_id, failure=error.failure))


def beat(sessions: Sessions, session_id: str, done: threading.Event) -> None:
    while not done.wait(HEARTBEAT_SECONDS):
        try:
            if not sessions.store.leases.beat(session_id, sessions.meter.progress):
                sessions.meter.stopped.set()
        except NwbtuiError as error:
            log.warning("A heartbeat was missed: %s", error)


def main(folder: str, session_id: str) -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    logging.captureWarnings(True)
    sessions = Sessions(Store(Path(folder)))
    signal.signal(signal.SIGTERM, lambda *_: sessions.meter.stopped.set())
    # The process that started this one grants the lease in a transaction, which must have ended first.
    with sessions.store.database.transaction():
        if not sessions.store.leases.held(session_id):
            return
    done = threading.Event()
    threading.Thread(target=beat, args=(sessions, session_id, done), daemon=True).start()
    asyncio.run(work(sessions, session_id))
    done.set()


if __name__ == "__main__":
    main(*sys.argv[1:])
