"""Many recordings: they are put in the store's queue, and followed until each has ended."""

import asyncio
import os
import time
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

from nwbtui.agents.progress import cancelled
from nwbtui.batch.items import Item, Overall
from nwbtui.batch.plan import Plan, make_plan, work_for
from nwbtui.core.errors import FAILED, NEEDS_A_PERSON, NwbtuiError
from nwbtui.core.options import Conversion
from nwbtui.core.public_json import Dataset
from nwbtui.core.quota import Quota
from nwbtui.sessions.sessions import Sessions, Snapshot
from nwbtui.store.queue import place_of, quota_name

POLL_SECONDS = 0.1


class Elsewhere(Protocol):
    """Does the workers' part in place of this machine, for a session whose lease this process has been granted."""

    async def convert(self, session_id: str) -> None: ...


class Batch:
    """`template` is what each recording is opened with; its `path` is not used.

    `items` and `overall()` can be read at any time. `plan` and `submit` use the disk, so an app calls them in a
    thread. What has been submitted is converted even if the task of `run` is cancelled, or this process ends.
    """

    def __init__(
        self,
        sessions: Sessions,
        recordings: Iterable[Path | Dataset],
        template: Conversion,
        jobs: int | None = None,
        cluster: Elsewhere | None = None,
    ) -> None:
        self.items: list[Item] = []
        self._sessions, self._queue, self._jobs, self._cluster = sessions, sessions.store.queue, jobs, cluster
        self._template = template.model_copy(
            update={"output_dir": template.output_dir.expanduser().resolve()}
        )
        # Batches into one folder share their limit, whether they come from the app or from a command.
        self._name = quota_name("batch", self._template.output_dir, uuid.uuid4().hex if cluster else "")
        self._standing_by = False
        self._began: float | None = None
        self._ended: float | None = None
        self.add(recordings)

    @classmethod
    def left_in_queue(cls, sessions: Sessions, template: Conversion) -> "Batch | None":
        """What an earlier batch into this folder has yet to do, so that it can be followed again."""
        batch, queue = cls(sessions, (), template), sessions.store.queue
        opened = [sessions.store.get(job.session_id) for job in queue.due(batch._name)]
        batch.items = [
            Item(Path(each.dataset.dataset_path), each.dataset.total_size_bytes, session=each)
            for each in opened
        ]
        batch.items += [
            Item(each.request.path, place=place_of(each.request)) for each in queue.requests(batch._name)
        ]
        for item in batch.items:
            item.submitted_at = time.time()
        return batch if batch.items else None

    def add(self, recordings: Iterable[Path | Dataset]) -> None:
        """A recording that is already listed is left as it is."""
        listed = {item.path for item in self.items}
        for each in recordings:
            path = Path(each.dataset_path) if isinstance(each, Dataset) else each.expanduser().resolve()
            if path not in listed:
                listed.add(path)
                self.items.append(Item(path, each.total_size_bytes if isinstance(each, Dataset) else 0))

    def remove(self, item: Item) -> bool:
        """Take it off the list. False if it has been submitted, when only `cancel` stops it."""
        if item.submitted_at or item not in self.items:
            return False
        self.items.remove(item)
        return True

    async def cancel(self, item: Item) -> None:
        """It stays in the list, as cancelled."""
        if item.ended:
            return
        if not item.submitted_at or await asyncio.to_thread(self._queue.remove_request, item.place):
            item.fail(cancelled().failure)
        elif session := item.session or await asyncio.to_thread(self._sessions.store.at, item.place):
            await self._sessions.cancel(session.id)

    async def stop(self) -> None:
        """Cancel all that has not ended, the last first, so that no freed place starts another. `run` then returns."""
        for item in [item for item in reversed(self.items) if not item.session]:
            await self.cancel(item)
        await asyncio.gather(*map(self.cancel, reversed(self.items)))

    def plan(self) -> Plan:
        plan = make_plan(self._sessions.store, list(self.items), self._template, self._jobs)
        self._jobs = plan.jobs
        return plan

    def submit(self) -> None:
        """Put the items that are new into the queue."""
        if not (new := [item for item in self.items if not item.submitted_at and not item.ended]):
            return
        known = self._queue.quota(self._name)
        jobs = self._jobs or (known.at_once if known else self.plan().jobs)
        requests = [self._template.of(item.path) for item in new]
        with self._sessions.store.database.transaction():
            self._queue.add_requests(
                requests,
                Quota(name=self._name, at_once=jobs, elsewhere=bool(self._cluster), warm=not self._cluster),
            )
            self._queue.hold(self._name, os.getpid())
        for item, request in zip(new, requests, strict=True):
            item.place, item.submitted_at = place_of(request), time.time()
        if not self._cluster and not self._standing_by:
            self._sessions.scheduler.stand_by(self._name)
            self._standing_by = True

    def overall(self) -> Overall:
        elapsed = (self._ended or time.monotonic()) - self._began if self._began else 0
        return Overall.of(self.items, elapsed)

    @property
    def exit_status(self) -> int:
        results = [item.result() for item in self.items]
        if any(result.error for result in results):
            return FAILED
        return NEEDS_A_PERSON if any(result.exit_status for result in results) else 0

    async def run(self) -> list[Item]:
        """Submit what is new, and follow until every item has ended."""
        if not all(item.submitted_at for item in self.items):
            await asyncio.to_thread(self.plan)
            await asyncio.to_thread(self.submit)
        self._began, self._ended = self._began or time.monotonic(), None
        on_cluster: set[asyncio.Task[None]] = set()
        advancing = asyncio.create_task(self._advance(on_cluster))
        try:
            while True:
                await asyncio.wait([advancing], timeout=POLL_SECONDS)
                idle = advancing.done()
                await asyncio.to_thread(self._read)
                if idle:
                    for task in [advancing, *filter(asyncio.Task.done, on_cluster)]:
                        on_cluster.discard(task)
                        task.result()
                    if all(item.ended for item in self.items):
                        return self.items
                    await asyncio.sleep(POLL_SECONDS)
                    advancing = asyncio.create_task(self._advance(on_cluster))
        finally:
            self._ended = time.monotonic()
            for task in (advancing, *on_cluster):
                task.cancel()
            self._queue.let_go(self._name)

    async def rehearse(self) -> None:
        """Open each recording and start nothing, which shows its metadata and questions. This writes the store."""
        for item in self.items:
            try:
                session = await self._sessions.open(self._template.of(item.path))
            except NwbtuiError as error:
                item.fail(error.failure)
                continue
            item.size_bytes, item.work = (
                session.dataset.total_size_bytes,
                await asyncio.to_thread(work_for, session),
            )
            # A real run would try a failed one again.
            session.try_again()
            item.session = session

    async def _advance(self, on_cluster: set[asyncio.Task[None]]) -> None:
        scheduler, more = self._sessions.scheduler, True
        while more:
            started, more = await scheduler.advance(self._name)
            if self._cluster:
                on_cluster.update(asyncio.create_task(self._cluster.convert(each)) for each in started)
        # A recording that a server or a watcher had queued already waits under that one's limit.
        for item in self.items:
            if item.session and item.state == "queued" and not self._cluster:
                await scheduler.push(item.session.id)

    def _read(self) -> None:
        # Only those that were submitted before the queue is read can be expected in it.
        followed = [item for item in self.items if item.submitted_at and item.may_change]
        unopened = self._queue.places()
        for item in followed:
            if failure := unopened.get(item.place):
                item.fail(failure)
                self._queue.remove_request(item.place)
            elif item.place not in unopened:
                if session := item.session or self._sessions.store.at(item.place):
                    _take(item, self._sessions.snapshot(session.id))
                else:
                    item.fail(cancelled().failure)


def _take(item: Item, snapshot: Snapshot) -> None:
    session = snapshot.session
    worked = session.running or max(session.started_at, session.failed_at) >= item.submitted_at
    if not item.session:
        work = work_for(session)
        item.size_bytes = session.dataset.total_size_bytes
        item.work = item.work if work == "nothing" and worked else work
    item.session, item.progress = session, snapshot.progress
    if session.error and session.due is not None and session.due <= time.time():
        item.state = "queued"
    elif activity := session.activity(snapshot.progress):
        item.state = activity
    else:
        result = snapshot.result()
        item.state = "skipped" if item.work == "nothing" and result.status == "done" else result.status
