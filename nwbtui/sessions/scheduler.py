"""Work that nobody is seeing to: that of dead and hung workers, retries, and answers not yet in their files."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

from nwbtui.agents.conversion.agent import ConversionAgent
from nwbtui.agents.conversion.retries import is_away
from nwbtui.core.errors import FAILED, NwbtuiError
from nwbtui.core.session import Session
from nwbtui.recordings.rows import source_changed
from nwbtui.store.store import Store

# After a power cut a whole backlog is due at once.
MOST_WORKERS = 4
# How long a process has to start the retry that it claimed, before another may.
CLAIM_SECONDS = 120
log = logging.getLogger(__name__)


class Tending:
    def __init__(
        self, store: Store, conversion: ConversionAgent, reopen: Callable[[Session], Awaitable[Session]]
    ) -> None:
        self._store, self._conversion, self._reopen = store, conversion, reopen

    async def tend(self) -> list[str]:
        acted, waiting, running = await asyncio.to_thread(self._survey)
        for session in waiting:
            if running >= MOST_WORKERS:
                break
            try:
                if await (self._retry(session) if session.error else self._catch_up(session)):
                    acted.append(session.id)
                    running += 1
            except NwbtuiError as error:
                log.warning("Session %s could not be taken up: %s", session.id, error)
        return list(dict.fromkeys(acted))

    def _survey(self) -> tuple[list[str], list[Session], int]:
        """The sessions found without a worker, those that wait for one, and the number that have one."""
        orphans, waiting, running = [], [], 0
        for session in self._store.due(time.time()):
            if session.running:
                self._conversion.end_if_hung(session.id)
                session = self._conversion.current(self._store.get(session.id))
                if session.error:
                    orphans.append(session.id)
            if session.running:
                running += 1
            elif session.due is not None and session.due <= time.time():
                waiting.append(session)
        return orphans, waiting, running

    async def _catch_up(self, session: Session) -> bool:
        def start() -> bool:
            with self._store.database.transaction():
                now = self._store.get(session.id)
                return now.behind and self._start(now)

        return not await asyncio.to_thread(is_away, session) and await asyncio.to_thread(start)

    async def _retry(self, seen: Session) -> bool:
        if not (session := await asyncio.to_thread(self._claim, seen)):
            return False
        fault = None
        try:
            if await asyncio.to_thread(is_away, session):
                raise _away(session)
            # Only the watcher can tell when a watched recording is finished, so it alone looks again.
            looks_again = not (session.written or session.watched)
            if looks_again and (await self._reopen(session)).fingerprint != session.fingerprint:
                # It must hold still for one whole wait.
                raise source_changed(Path(session.dataset.dataset_path))
        except NwbtuiError as error:
            fault = error

        def finish() -> None:
            with self._store.database.transaction():
                now = self._store.get(session.id)
                # Someone may have cancelled or restarted it meanwhile.
                if now.retry_at != session.retry_at:
                    return
                if fault:
                    self._conversion.end(now, fault.failure)
                    self._store.save(now)
                else:
                    self._store.post(now.id, "conversion", "Trying again.")
                    self._start(now)

        await asyncio.to_thread(finish)
        return True

    def _claim(self, seen: Session) -> Session | None:
        with self._store.database.transaction():
            session = self._store.get(seen.id)
            if session.retry_at != seen.retry_at:
                return None
            session.retry_at, session.retries = time.time() + CLAIM_SECONDS, session.retries + 1
            self._store.save(session)
        return session

    def _start(self, session: Session) -> bool:
        try:
            started = self._conversion.start(session)
        except NwbtuiError as error:
            self._conversion.end(session, error.failure)
            started = True
        self._store.save(session)
        return started


def _away(session: Session) -> NwbtuiError:
    return NwbtuiError(
        "output_away",
        f"Cannot reach {session.output_dir}: the disk at {session.output_mount} is not attached.",
        ["Plug the disk in, or connect the share.", "Or choose another output folder with -o."],
        FAILED,
    )
