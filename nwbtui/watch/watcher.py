"""The watcher: one round after another of looking, queuing conversions and reporting."""

import asyncio
import logging
import time
import uuid
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from nwbtui.agents.conversation.agent import typed_metadata
from nwbtui.core.errors import NwbtuiError, unexpected
from nwbtui.core.options import Conversion
from nwbtui.core.public_json import Failure, Result
from nwbtui.core.quota import Quota
from nwbtui.core.session import Session
from nwbtui.core.settings import load_settings
from nwbtui.core.sighting import State
from nwbtui.evidence.recipe import study_for
from nwbtui.recordings.listing import Listing
from nwbtui.sessions.sessions import Sessions
from nwbtui.store.queue import quota_name
from nwbtui.watch.events import Events
from nwbtui.watch.folders import Folders
from nwbtui.watch.hook import Hook
from nwbtui.watch.poll_plan import PollPlan
from nwbtui.watch.sources import Recipes, Waits
from nwbtui.watch.tracker import Tracker

log = logging.getLogger(__name__)
Reply = TypeVar("Reply")

PATIENCE_IN_SETTLE_TIMES = 20
TENDING_SECONDS = 5
# Between rounds: a quarter of the settle time, within these bounds.
ROUND_SECONDS = (0.2, 1.0)


class Watcher:
    """Whatever is not given comes from the settings. What it sees goes to `store.sightings`.

    `values` and `timezone` are for new sessions, and never replace an answer. `on_result` is called in a thread.
    """

    def __init__(
        self,
        sessions: Sessions,
        folder: Path,
        output_dir: Path,
        *,
        settle: float | None = None,
        timezone: str | None = None,
        recipe: str | None = None,
        use_model: bool = True,
        values: Mapping[str, str] | None = None,
        patience: float | None = None,
        jobs: int | None = None,
        poll: bool = False,
        hook: str | None = None,
        on_result: Callable[[State, Result], None] = lambda state, result: None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        table = load_settings().watch
        self.folder, self.output_dir = folder.expanduser().resolve(), output_dir.expanduser().resolve()
        settle = table.settle_seconds if settle is None else settle
        patience = table.patience_seconds if patience is None else patience
        self.waits = Waits(settle, PATIENCE_IN_SETTLE_TIMES * settle if patience is None else patience)
        self._sessions, self._store, self._id = sessions, sessions.store, uuid.uuid4().hex
        self._timezone, self._use_model, self._values = timezone, use_model, dict(values or {})
        self._recipe = recipe
        self._quota = Quota(
            name=quota_name("watch", self.folder, self.output_dir), at_once=jobs or table.jobs
        )
        self._poll = poll or table.poll
        self._poll_seconds = min(table.poll_seconds, max(settle, 1))
        self._hook = Hook(table.hook if hook is None else hook, table.hook_seconds)
        self._on_result, self._clock = on_result, clock
        self._events = Events(self.folder, self._poll)
        self._tracker: Tracker | None = None
        self._opening: dict[Path, asyncio.Task[Session | Failure]] = {}
        self._tended_at: float | None = None
        # One thread, so that a round that outlives a cancellation has ended before the clearing up begins.
        self._thread = ThreadPoolExecutor(1, "watch")

    async def run(self) -> None:
        """Until it is cancelled, which leaves the workers running. Raises NwbtuiError only if it cannot begin."""
        least, most = ROUND_SECONDS
        fault = ""
        try:
            await self._aside(self._check)
            log.info("Watching %s for %s.", self.folder, self.output_dir)
            try:
                await self._sessions.reconcile()
            except NwbtuiError as error:
                log.warning("%s", error)
            while True:
                try:
                    await self.round()
                    fault = ""
                except Exception as error:
                    if str(error) != fault:
                        log.error("%s", error, exc_info=not isinstance(error, NwbtuiError))
                    fault = str(error)
                busy = self._tracker and self._tracker.busy
                await asyncio.sleep(min(max(self.waits.settle / 4, least), most) if busy else most)
        finally:
            await self.close()

    async def round(self) -> None:
        now = self._clock()
        if self._tended_at is None or now >= self._tended_at + TENDING_SECONDS:
            first, self._tended_at = self._tended_at is None, now
            await self._aside(lambda: self._claim(first))
            try:
                await self._sessions.tend()
            except NwbtuiError as error:
                log.warning("%s", error)
        replies = {path: task.result() for path, task in self._opening.items() if task.done()}
        chosen = await self._aside(lambda: self._look(replies))
        self._opening = {path: task for path, task in self._opening.items() if path not in replies}
        self._opening |= {path: asyncio.create_task(self._open(path, late)) for path, late in chosen.items()}

    async def close(self) -> None:
        for task in self._opening.values():
            task.cancel()
        closing = self._thread.submit(self._close)
        self._thread.shutdown(wait=False)
        await asyncio.shield(asyncio.wrap_future(closing))

    async def _aside(self, work: Callable[[], Reply]) -> Reply:
        return await asyncio.wrap_future(self._thread.submit(work))

    def _check(self) -> None:
        Listing.of(self.folder)
        typed_metadata(self._values)
        study_for(self._recipe, self.folder, self.output_dir)

    def _claim(self, first: bool) -> None:
        if not self._store.sightings.claim(self._id, self.folder, self.output_dir):
            if first or self._tracker:
                log.info("Another watcher has %s. This one takes over if that one stops.", self.folder)
            self._events.close()
            self._tracker = None
        elif not self._tracker:
            self._events = Events(self.folder, self._poll)
            recipes = Recipes(self._recipe, self.folder, self.output_dir)
            folders = Folders(self.folder, (self.output_dir, self._store.folder), recipes.is_source)
            polls = PollPlan(folders, self._events, recipes.places(), self.waits.settle, self._poll_seconds)
            self._tracker = Tracker(self._store, polls, recipes, self.waits, self._report)

    def _look(self, replies: Mapping[Path, Session | Failure]) -> dict[Path, list[Path]]:
        self._hook.tend()
        if not self._tracker:
            return {}
        for path, reply in replies.items():
            self._tracker.opened(path, reply, self._clock())
        return self._tracker.round(self._clock, self._quota)

    async def _open(self, path: Path, unfinished: list[Path]) -> Session | Failure:
        try:
            known = await asyncio.to_thread(self._store.find, path, self.output_dir)
            said = set() if known is None else set(self._values) if known.outputs else set(known.given)
            request = Conversion(
                path=path,
                output_dir=self.output_dir,
                scanned=self.folder,
                values={field: text for field, text in self._values.items() if field not in said},
                timezone=None if known and (known.timezone or known.outputs) else self._timezone,
                recipe=self._recipe,
                unfinished=unfinished,
                watched=True,
                use_model=self._use_model and (known is None or known.use_model),
            )
            return await self._sessions.convert(request, self._quota)
        except NwbtuiError as error:
            return error.failure
        except Exception as error:
            log.exception("Opening %s failed", path)
            return unexpected(path, error).failure

    def _report(self, state: State, result: Result) -> None:
        log.info("%s: %s. %s", result.dataset_path, result.status, result.summary)
        if state != "failed":
            self._hook.start(result)
        self._on_result(state, result)

    def _close(self) -> None:
        self._events.close()
        self._hook.close()
        try:
            self._store.sightings.release(self._id)
        except NwbtuiError as error:
            log.warning("%s", error)
