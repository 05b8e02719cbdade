"""A queue of recordings, of which a few are converted at a time."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

from nwbtui.agents.conversation.online import wants_model
from nwbtui.agents.progress import cancelled
from nwbtui.agents.requests import Extract, Launch, Open
from nwbtui.batch.items import Item, Overall
from nwbtui.batch.plan import Plan, make_plan, work_for
from nwbtui.core.errors import FAILED, NEEDS_A_PERSON, NwbtuiError, unexpected
from nwbtui.core.logs import current_log
from nwbtui.core.public_json import Dataset
from nwbtui.core.session import Session
from nwbtui.sessions.sessions import Sessions

log = logging.getLogger(__name__)


class Elsewhere(Protocol):
    """Does the workers' part in place of this machine."""

    async def convert(self, item: Item, session_id: str) -> None: ...


class Batch:
    """`template` is what each recording is opened with; its `path` is not used.

    `items` and `overall()` can be read at any time. `plan` reads the disk, so an app calls it in a thread.
    Cancelling the task of `run` starts nothing more, and leaves this machine's workers to finish.
    """

    def __init__(
        self,
        sessions: Sessions,
        recordings: Iterable[Path | Dataset],
        template: Open,
        jobs: int | None = None,
        cluster: Elsewhere | None = None,
    ) -> None:
        self.items: list[Item] = []
        self._sessions, self._template, self._jobs, self._cluster = sessions, template, jobs, cluster
        self._taken: set[Item] = set()
        self._called_off: set[Item] = set()
        self._opening = asyncio.Lock()
        self._began: float | None = None
        self._ended: float | None = None
        self.add(recordings)

    def add(self, recordings: Iterable[Path | Dataset]) -> None:
        """Also while it runs. A recording that is already listed is left as it is."""
        listed = {item.path for item in self.items}
        for each in recordings:
            path = Path(each.dataset_path) if isinstance(each, Dataset) else each.expanduser().resolve()
            if path not in listed:
                listed.add(path)
                self.items.append(Item(path, each.total_size_bytes if isinstance(each, Dataset) else 0))

    def remove(self, item: Item) -> bool:
        """Take it off the queue. False if it has begun, when only `cancel` stops it."""
        if item in self._taken or item not in self.items:
            return False
        self.items.remove(item)
        return True

    async def cancel(self, item: Item) -> None:
        """It stays in the list, as failed."""
        if item.ended:
            return
        self._called_off.add(item)
        if item not in self._taken:
            item.state, item.failure = "failed", cancelled().failure
        elif item.session:
            await self._sessions.cancel(item.session.id)

    async def stop(self) -> None:
        """Cancel all that has not ended. `run` then returns."""
        await asyncio.gather(*map(self.cancel, list(self.items)))

    def plan(self) -> Plan:
        return make_plan(self._sessions.store, list(self.items), self._template, self._jobs)

    def overall(self) -> Overall:
        elapsed = (self._ended or time.monotonic()) - self._began if self._began else 0
        return Overall.of(self.items, elapsed)

    @property
    def exit_status(self) -> int:
        states = {item.state for item in self.items}
        return FAILED if "failed" in states else NEEDS_A_PERSON if states - {"done", "skipped"} else 0

    async def run(self) -> list[Item]:
        jobs = (await asyncio.to_thread(self.plan)).jobs
        self._began, self._ended = self._began or time.monotonic(), None
        running: set[asyncio.Task[None]] = set()
        try:
            while True:
                waiting = [item for item in self.items if not item.ended and item not in self._taken]
                for item in waiting[: jobs - len(running)]:
                    self._taken.add(item)
                    running.add(asyncio.create_task(self._see_to(item)))
                if not running:
                    return self.items
                _, running = await asyncio.wait(running, timeout=0.5, return_when=asyncio.FIRST_COMPLETED)
        finally:
            self._ended = time.monotonic()
            for task in running:
                task.cancel()

    async def rehearse(self) -> None:
        """Open each recording and start nothing, which shows its metadata and questions. This writes the store."""
        for item in self.items:
            try:
                session = await self._open(item)
                if session.error:
                    # A real run would try it again.
                    item.session = session.model_copy(update={"stage": "collecting_metadata", "error": None})
            except NwbtuiError as error:
                item.state, item.work, item.failure = "failed", "unusable", error.failure

    async def _open(self, item: Item) -> Session:
        # In turn, so that of two recordings with one name the first always keeps it.
        async with self._opening:
            self._check(item)
            session = await self._sessions.agents.send(self._template.model_copy(update={"path": item.path}))
        item.session, item.size_bytes = session, session.dataset.total_size_bytes
        item.work = await asyncio.to_thread(work_for, session)
        return session

    def _check(self, item: Item) -> None:
        if item in self._called_off:
            raise cancelled()

    async def _see_to(self, item: Item) -> None:
        try:
            session = await self._open(item)
            if bool(session.model_claims) or await asyncio.to_thread(wants_model, session):
                # Advice is never essential.
                with contextlib.suppress(NwbtuiError):
                    item.session = session = await self._sessions.agents.send(Extract(session_id=session.id))
                    item.work = await asyncio.to_thread(work_for, session)
            if item.work != "nothing":
                session = await self._convert(item, session.id)
                if session.error and session.error.code in ("interrupted", "worker_hung"):
                    await self._convert(item, session.id)
        except NwbtuiError as error:
            item.failure = error.failure
        except Exception as error:
            log.exception("A batch failed on %s", item.path)
            item.failure = unexpected(item.path, error, current_log()).failure
        item.progress = None
        result = item.result()
        if result.error:
            item.state = "failed"
        elif result.exit_status:
            item.state = "needs you"
        else:
            item.state = "skipped" if item.work == "nothing" else "done"

    async def _convert(self, item: Item, session_id: str) -> Session:
        self._check(item)
        if self._cluster:
            await self._cluster.convert(item, session_id)
        else:
            await self._sessions.agents.send(Launch(session_id=session_id))
        if item in self._called_off:
            await self._sessions.cancel(session_id)
        async for snapshot in self._sessions.follow(session_id):
            item.session, item.progress, item.state = snapshot.session, snapshot.progress, "converting"
        return snapshot.session
