"""Marked recordings, converted as a batch. Like the backend, it knows no widget and never blocks."""

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING

from nwbtui.core.public_json import Failure
from nwbtui.tui.state.backend import Backend
from nwbtui.tui.state.row import Recording

if TYPE_CHECKING:
    from nwbtui.batch import Batch, Item, Plan
    from nwbtui.sessions.sessions import Sessions


class Queue:
    """`draft` is the dry run of the marks, and `plan` its figures. `batch` is the last one to be started."""

    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self.draft: Batch | None = None
        self.plan: Plan | None = None
        self.batch: Batch | None = None
        self._task: asyncio.Task[None] | None = None
        self._submitting: asyncio.Task[None] | None = None
        self._flagged: set[str] = set()

    @property
    def marked(self) -> list[Recording]:
        return [each for each in self.backend.recordings.values() if each.marked and each.markable]

    @property
    def running(self) -> bool:
        return self._task is not None and not self._task.done()

    @property
    def waiting(self) -> "list[Item]":
        items = self.batch.items if self.batch and self.running else []
        return [item for item in items if item.state == "queued"]

    def name_of(self, item: "Item") -> str:
        recording = self.backend.recordings.get(str(item.path))
        return recording.name if recording else item.path.name

    def mark_all(self) -> list[Recording]:
        """Or none, if all are marked. The answer is the recordings that changed."""
        wanted = any(each.markable and not each.marked for each in self.backend.recordings.values())
        changed = [
            each for each in self.backend.recordings.values() if each.marked != (wanted and each.markable)
        ]
        for each in changed:
            each.marked = not each.marked
        return changed

    def flag(self) -> list[Recording]:
        """Tell the recordings whether they wait. The answer is those that changed."""
        waiting = {str(item.path) for item in self.waiting}
        changed = [each for path in waiting ^ self._flagged if (each := self.backend.recordings.get(path))]
        self._flagged = waiting
        for each in changed:
            each.queued = each.path in waiting
        return changed

    async def rehearse(self, recordings: list[Recording]) -> Failure | None:
        datasets = [each.dataset for each in recordings]

        def size_up(sessions: "Sessions") -> "tuple[Batch, Plan]":
            from nwbtui.batch import Batch

            draft = Batch(sessions, datasets, self.backend.request_for(self.backend.folder))
            return draft, draft.plan()

        async def rehearse(sessions: "Sessions") -> None:
            self.draft, self.plan = await asyncio.to_thread(size_up, sessions)

        return await self.backend.attempt(self.backend.folder, rehearse)

    def discard(self) -> None:
        self.draft = self.plan = None

    def start(self, failed: Callable[[Failure], None]) -> list[Recording]:
        """The draft joins a batch that is running. The answer is the recordings that lost their mark."""
        if not (draft := self.draft):
            return []
        joins = self.batch if self.running else None
        if joins:
            pending = {item.path for item in joins.items if not item.ended}
            joins.items += [item for item in draft.items if item.path not in pending]
        self.batch = batch = joins or draft

        async def submit() -> None:
            if failure := await self.backend.attempt(
                self.backend.folder, lambda _: asyncio.to_thread(batch.submit)
            ):
                failed(failure)

        self._submitting = asyncio.create_task(submit())
        if not joins:
            self._follow(batch, failed)
        self.discard()
        return self._unmark(draft.items)

    async def take_up(self, failed: Callable[[Failure], None]) -> None:
        """Follow what an earlier app or `nwbtui batch` left in the queue for this output folder."""

        def find(sessions: "Sessions") -> "Batch | None":
            if not sessions.store.queue.request_quotas() and not sessions.store.queue.due_quotas():
                return None
            from nwbtui.batch import Batch

            return Batch.left_in_queue(sessions, self.backend.request_for(self.backend.folder))

        async def take_up(sessions: "Sessions") -> None:
            if (batch := await asyncio.to_thread(find, sessions)) and not self.running:
                self.batch = batch
                self._follow(batch, failed)

        await self.backend.attempt(self.backend.folder, take_up)

    def _follow(self, batch: "Batch", failed: Callable[[Failure], None]) -> None:
        async def run() -> None:
            if self._submitting:
                await asyncio.shield(self._submitting)
            if failure := await self.backend.attempt(self.backend.folder, lambda _: batch.run()):
                failed(failure)

        self._task = asyncio.create_task(run())

    def take_off(self, item: "Item") -> list[Recording] | None:
        """The recordings that lost their mark, or None if the item is in the store's queue already."""
        batch = self.draft or self.batch
        if not batch or not batch.remove(item):
            return None
        if not self.plan:
            return []
        self.plan.items.remove(item)
        return self._unmark([item])

    async def cancel(self, item: "Item") -> Failure | None:
        batch = self.batch
        return await self.backend.attempt(item.path, lambda _: batch.cancel(item)) if batch else None

    async def stop(self) -> None:
        """Follow it no more. It is in the store, and carries on in the background."""
        if self._submitting:
            await asyncio.wait([self._submitting])
        task, self._task = self._task, None
        if task and task.cancel():
            await asyncio.wait([task])

    def _unmark(self, items: "list[Item]") -> list[Recording]:
        recordings = [each for item in items if (each := self.backend.recordings.get(str(item.path)))]
        for each in recordings:
            each.marked = False
        return recordings
