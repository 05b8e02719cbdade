"""The scheduler, which alone starts workers. Any process may run it: each start is one transaction of the store."""

import asyncio
import contextlib
import logging
import os
import time
from pathlib import Path

from nwbtui.agents.conversation.online import wants_model
from nwbtui.agents.conversion.agent import ConversionAgent
from nwbtui.agents.policy import Policy
from nwbtui.agents.registry import Registry
from nwbtui.agents.requests import Cancel, Extract, Launch, Open
from nwbtui.core.errors import FAILED, NwbtuiError
from nwbtui.core.outputs import mount_of
from nwbtui.core.processes import Launcher
from nwbtui.core.quota import Quota
from nwbtui.core.session import Session
from nwbtui.core.settings import load_settings
from nwbtui.recordings.rows import source_changed
from nwbtui.sessions.confined import Confined
from nwbtui.store.queue import NO_QUOTA, Job, Unopened, place_of
from nwbtui.store.store import Store

WORKER = "nwbtui.sessions.worker"
WARM_WORKER = "nwbtui.sessions.warm_worker"
UPLOAD_WORKER = "nwbtui.dandi.worker"
BACKGROUND = "nwbtui.sessions.background"
# Work that has no quota and that nobody waits for. After a power cut a whole backlog of it is due at once.
MOST_UNASKED = 4
# How long a process has to start the retry that it claimed, before another may.
CLAIM_SECONDS = 120
log = logging.getLogger(__name__)


class Scheduler:
    """The async methods give the ids of the sessions that they acted on."""

    def __init__(
        self, store: Store, agents: Registry, conversion: ConversionAgent, policy: Policy, launcher: Launcher
    ) -> None:
        self._store, self._queue, self._agents = store, store.queue, agents
        self._conversion, self._policy, self._launcher = conversion, policy, launcher

    async def tend(self, own: Quota | None = None) -> list[str]:
        """Queue what has fallen due, and start what has a place. Unwritten sessions that nobody queued join `own`."""
        acted, names = await asyncio.to_thread(self._take_stock, own)
        for name in names:
            acted += await self.start_due(name)
        return list(dict.fromkeys(acted))

    async def push(self, session_id: str) -> list[str]:
        """Start this session if it has a place, and of other jobs only those that are ahead of it in its quota."""
        if not (job := await asyncio.to_thread(self._queue.job, session_id)):
            return []
        if job.quota != NO_QUOTA:
            acted = await self.start_due(job.quota)
            # A cluster's quota ends with its holder.
            if acted or not (job := await asyncio.to_thread(self._queue.job, session_id)):
                return acted
        return await self._start_each([job], None) if job.quota == NO_QUOTA else []

    async def start_due(self, name: str) -> list[str]:
        """One quota's sessions, in their order, for as long as it has a place."""
        return await self._start_each(*await asyncio.to_thread(self._waiting, name))

    async def advance(self, name: str) -> tuple[list[str], bool]:
        """As `start_due`, and then open the quota's next request, unless another process sees to those.

        The second answer is whether it opened one, and so may have more to do at once.
        """
        holding = await asyncio.to_thread(self._queue.hold, name, os.getpid())
        acted = await self.start_due(name)
        if holding and (turn := await asyncio.to_thread(self._next_request, name)):
            await self._open(*turn)
            acted += await self.start_due(name)
        return acted, bool(holding and turn)

    def stand_by(self, name: str) -> int:
        """Start a process that carries this quota on whenever no other does, and give its id."""
        home = self._store.folder
        return self._launcher.start_detached(BACKGROUND, [str(home), name], home, home / "logs" / "queue.log")

    def start_upload(self, upload_id: str) -> int:
        """Start the worker of an upload, which waits for those before it, and give its id."""
        home = self._store.folder
        log_path = home / "logs" / f"upload-{upload_id}.log"
        return self._launcher.start_detached(UPLOAD_WORKER, [str(home), upload_id], home, log_path)

    def _take_stock(self, own: Quota | None) -> tuple[list[str], list[str]]:
        """The sessions found without a worker, and the quotas that have work."""
        store, queue, orphans = self._store, self._queue, []
        for session_id in store.leases.session_ids():
            with contextlib.suppress(NwbtuiError):
                self._conversion.end_if_hung(store.get(session_id).id)
        if store.unqueued(time.time()):
            with store.database.transaction():
                for session in store.unqueued(time.time()):
                    queue.add(session.id, None if session.written or session.running else own)
        for session in store.running():
            if self._conversion.current(session).error:
                orphans.append(session.id)
        # A server keeps to its own roots, and leaves a batch to others.
        for name in () if own else queue.request_quotas():
            with store.database.transaction():
                if not queue.holder(name) and self._quota(name):
                    queue.hold(name, self.stand_by(name))
        return orphans, queue.due_quotas()

    def _quota(self, name: str) -> Quota | None:
        """None once a cluster's has lost its holder: a whole archive must not fall to this machine."""
        quota = self._queue.quota(name)
        if quota and quota.elsewhere and not self._queue.holder(name):
            self._queue.dissolve(name)
            return None
        return quota

    def _waiting(self, name: str) -> tuple[list[Job], Quota | None]:
        quota = self._quota(name)
        if quota and quota.elsewhere and not self._queue.hold(name, os.getpid()):
            return [], quota
        return [job for job in self._queue.due(name) if not self._store.leases.held(job.session_id)], quota

    def _has_place(self, quota: Quota | None, asked: bool) -> bool:
        running = self._queue.running()
        if quota and running[quota.name] >= quota.at_once:
            return False
        if quota and quota.elsewhere:
            return True
        here = sum(
            n for name, n in running.items() if not ((its := self._queue.quota(name)) and its.elsewhere)
        )
        if not (quota or asked) and here >= MOST_UNASKED:
            return False
        try:
            most = load_settings().limits.jobs
        except NwbtuiError:
            # The worker reports it, as the session's failure.
            most = None
        return most is None or here < most

    async def _start_each(self, jobs: list[Job], quota: Quota | None) -> list[str]:
        acted = []
        for job in jobs:
            if not await asyncio.to_thread(self._has_place, quota, job.asked):
                break
            try:
                session = await asyncio.to_thread(self._current, job.session_id)
                retried = bool(session.error) and await self._retry(session)
                if await asyncio.to_thread(self._start, job, quota) or retried:
                    acted.append(job.session_id)
            except NwbtuiError as error:
                # A server's store does not show what lies outside its roots.
                if error.failure.code != "unknown_session":
                    log.warning("Session %s could not be taken up: %s", job.session_id, error)
        return acted

    def _current(self, session_id: str) -> Session:
        return self._conversion.current(self._store.get(session_id))

    def _start(self, job: Job, quota: Quota | None) -> bool:
        """Whether it started, or failed in the attempt."""
        store = self._store
        with store.database.transaction():
            session = store.get(job.session_id)
            if not session.behind or store.leases.held(session.id) or not self._has_place(quota, job.asked):
                return False
            if session.is_away and not (quota or job.asked):
                return False
            try:
                if session.is_away:
                    raise _away(session)
                (Confined.of(quota) if quota and quota.roots else self._policy).check_start(session)
                self._give(session, quota)
                session.begin(mount_of(Path(session.output_dir)))
            except NwbtuiError as error:
                self._conversion.end(session, error.failure)
            self._queue.mark_started(session.id)
            store.save(session)
        return True

    def _give(self, session: Session, quota: Quota | None) -> None:
        """Grant its lease: to this process for a cluster, to a worker that has stayed, or to a new one."""
        store, home = self._store, self._store.folder
        warm = quota.name if quota and quota.warm and self._launcher.keeps_workers else None
        pid = os.getpid() if quota and quota.elsewhere else store.warm_workers.idle(warm) if warm else None
        module, log_path = WARM_WORKER if warm else WORKER, store.log_path(session.id)
        store.leases.grant(
            session.id, pid or self._launcher.start_detached(module, [str(home), session.id], home, log_path)
        )
        if warm and (lease := store.leases.get(session.id)):
            store.warm_workers.add(warm, lease)

    async def _retry(self, seen: Session) -> bool:
        """Make a failed session wait for a worker again, or fail it anew. False if this is not the one to do so."""
        if not (session := await asyncio.to_thread(self._claim, seen)):
            return False
        fault = None
        try:
            if await asyncio.to_thread(lambda: session.is_away):
                raise _away(session)
            # Only the watcher can tell when a watched recording is finished, so it alone looks again.
            looks_again = not (session.written or session.watched)
            if (
                looks_again
                and (await self._agents.send(Open.again(session))).fingerprint != session.fingerprint
            ):
                # It must hold still for one whole wait.
                raise source_changed(Path(session.dataset.dataset_path))
        except NwbtuiError as error:
            fault = error

        def finish() -> None:
            with self._store.edit(session.id) as now:
                # Someone may have cancelled or restarted it meanwhile.
                if now.retry_at != session.retry_at:
                    return
                if fault:
                    self._conversion.end(now, fault.failure)
                else:
                    self._store.post(now.id, "conversion", "Trying again.")
                    now.try_again()

        await asyncio.to_thread(finish)
        return True

    def _claim(self, seen: Session) -> Session | None:
        with self._store.database.transaction():
            session = self._store.get(seen.id)
            if (
                session.retry_at != seen.retry_at
                or session.retry_at is None
                or session.retry_at > time.time()
            ):
                return None
            session.claim_retry(time.time() + CLAIM_SECONDS)
            self._store.save(session)
        return session

    def _next_request(self, name: str) -> tuple[Unopened, Quota] | None:
        """One at a time and in order, so that of two recordings with one name the first always keeps it."""
        quota, requests = self._queue.quota(name), self._queue.requests(name, most=1)
        return (requests[0], quota) if quota and requests and self._has_place(quota, False) else None

    async def _open(self, unopened: Unopened, quota: Quota) -> None:
        try:
            session = await self._agents.send(Open.of_request(unopened.request))
        except NwbtuiError as error:
            await asyncio.to_thread(self._queue.fail_request, unopened.number, error.failure)
            return
        if bool(session.model_claims) or await asyncio.to_thread(wants_model, session):
            # Advice is never essential.
            with contextlib.suppress(NwbtuiError):
                await self._agents.send(Extract(session_id=session.id))
        await self._agents.send(Launch(session_id=session.id, quota=quota))
        # It may have been taken off the queue meanwhile.
        if not await asyncio.to_thread(self._queue.remove_request, place_of(unopened.request)):
            await self._agents.send(Cancel(session_id=session.id))


def _away(session: Session) -> NwbtuiError:
    return NwbtuiError(
        "output_away",
        f"Cannot reach {session.output_dir}: the disk at {session.output_mount} is not attached.",
        ["Plug the disk in, or connect the share.", "Or choose another output folder with -o."],
        FAILED,
    )
