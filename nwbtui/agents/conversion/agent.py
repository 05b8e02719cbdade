"""The conversion agent: queues a session, follows and stops its worker, and explains what went wrong."""

import asyncio
import contextlib
import time
from pathlib import Path

import psutil

from nwbtui.agents.adviser.rephrase import start_wording
from nwbtui.agents.conversion.retries import next_try
from nwbtui.agents.policy import Policy
from nwbtui.agents.progress import Meter, cancelled
from nwbtui.agents.registry import Handlers, in_thread
from nwbtui.agents.requests import Cancel, Fail, Launch, Write
from nwbtui.core.chat import AgentName
from nwbtui.core.outputs import mount_of
from nwbtui.core.public_json import Failure
from nwbtui.core.session import Session
from nwbtui.core.text import clip_words, duration_text
from nwbtui.store.store import Store

# How long a worker has to stop by itself before it is ended.
PATIENCE_SECONDS = 5
# A worker beats several times a second, also while it is paused or waits for a lock.
HUNG_SECONDS = 300
WAKING_SECONDS = 2


class ConversionAgent:
    name: AgentName = "conversion"

    def __init__(self, store: Store, meter: Meter, policy: Policy) -> None:
        self._store, self._policy = store, policy
        self._meter = meter

    def handlers(self) -> Handlers:
        return {
            Launch: in_thread(self._launch),
            Cancel: self._cancel,
            Fail: in_thread(self._fail),
            Write: in_thread(self._write),
        }

    def current(self, session: Session) -> Session:
        """The session as it really stands: one whose worker has died is marked as interrupted."""
        if not session.running or self._store.leases.held(session.id):
            return session
        with self._store.edit(session.id) as session:
            lease = self._store.leases.get(session.id)
            if session.running and not (lease and lease.alive):
                self.end(session, self._interrupted(session))
        return session

    def end_if_hung(self, session_id: str) -> None:
        """Kill a worker on this host that is alive, but has long been silent."""
        leases = self._store.leases
        lease = leases.get(session_id)
        if not (lease and time.time() - lease.heartbeat > HUNG_SECONDS and (process := lease.process())):
            return
        # The whole machine may have been asleep, or its clock set.
        time.sleep(WAKING_SECONDS)
        if leases.get(session_id) != lease:
            return
        # First, as it may be holding the store. One that cannot be killed is fenced off by its lease.
        with contextlib.suppress(psutil.Error):
            process.kill()
        with self._store.edit(session_id) as session:
            if session.running and leases.get(session_id) == lease:
                self.end(session, self._hung(session))

    def end(self, session: Session, failure: Failure) -> None:
        """Fail, and plan a retry if the fault may pass. The caller holds the store, and saves the session."""
        lease = self._store.leases.get(session.id)
        if lease and lease.cancel:
            failure = cancelled().failure
        session.fail(failure, next_try(session, failure))
        self._store.leases.release(session.id)
        text = explanation(failure)
        if session.retry_at and (wait := round(session.retry_at - session.failed_at)):
            text += f"\nWhile the app or a watcher is running, I try again in {duration_text(wait)}."
        self._store.post(session.id, self.name, text)

    def _launch(self, request: Launch) -> Session:
        with self._store.edit(request.session_id) as session:
            if not (session.up_to_date or self._store.leases.held(session.id)):
                self._policy.check_start(session)
                session.ask(mount_of(Path(session.output_dir)))
                self._store.queue.add(session.id, request.quota, asked=request.quota is None)
        return session

    def _call_off(self, session_id: str) -> None:
        """In one step, so that no retry can begin in between."""
        with self._store.edit(session_id) as session:
            self._store.leases.ask_to_cancel(session_id)
            unheld = session.running and not self._store.leases.held(session_id)
            unstarted = session.behind or session.stage in ("initialized", "collecting_metadata")
            if unheld or unstarted or session.retry_at is not None:
                self.end(session, cancelled().failure)

    async def _cancel(self, request: Cancel) -> Session:
        leases = self._store.leases
        await asyncio.to_thread(self._call_off, request.session_id)
        deadline = time.monotonic() + PATIENCE_SECONDS
        while (
            (lease := await asyncio.to_thread(leases.get, request.session_id))
            and lease.cancel
            and lease.alive
        ):
            if time.monotonic() > deadline:
                if not (process := lease.process()):
                    break
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()
            await asyncio.sleep(0.05)
        return await asyncio.to_thread(lambda: self.current(self._store.get(request.session_id)))

    def _fail(self, request: Fail) -> Session:
        with self._store.edit(request.session_id) as session:
            if self._store.leases.given_up:
                return session
            self.end(session, request.failure)
        if not session.retries or session.retry_at is None:
            start_wording(self._store, session, "conversion")
        return session

    def _write(self, request: Write) -> Session:
        from nwbtui.agents.conversion.write import write_session

        return write_session(self._store, request.session_id, self._meter)

    def _hung(self, session: Session) -> Failure:
        return Failure(
            code="worker_hung",
            message=f"The conversion of {session.dataset.dataset_path} gave no sign of life for "
            f"{duration_text(HUNG_SECONDS)}, and was ended. The source is untouched.",
            remedies=[
                "Check that the recording's disk and the output disk both respond.",
                f"If it happens again, read {self._store.log_path(session.id)}.",
            ],
        )

    def _interrupted(self, session: Session) -> Failure:
        return Failure(
            code="interrupted",
            message=f"The conversion of {session.dataset.dataset_path} was interrupted: its process was ended, "
            "or the machine went down. The source is untouched, and no unfinished file has an .nwb name.",
            remedies=[
                f"Convert it again, or run `nwbtui sessions resume {session.id}`.",
                f"If it happens again, check the machine's memory and read {self._store.log_path(session.id)}.",
            ],
        )


def explanation(failure: Failure) -> str:
    """The cause and two or three remedies, in under 200 words."""
    in_chat = {
        "output_exists": 'Type "overwrite" here to replace it, or "output FOLDER" to write elsewhere.',
        "output_edited": 'Type "overwrite" here to replace it.',
        "source_shrank": 'Type "overwrite" here to replace it.',
        "disk_full": 'Type "retry" here, or "output FOLDER" to write elsewhere.',
        "file_too_large": 'Type "output FOLDER" here to write elsewhere.',
        "output_unwritable": 'Type "retry" here, or "output FOLDER" to write elsewhere.',
    }.get(failure.code, 'Type "retry" here to start again.')
    remedies = (f"• {clip_words(remedy, 30)}" for remedy in [*failure.remedies[:2], in_chat])
    return "\n".join([clip_words(failure.message, 100), *remedies])
