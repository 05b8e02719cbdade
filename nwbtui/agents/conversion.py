"""The conversion agent: starts, follows and stops the worker, and explains what went wrong."""

import asyncio
import contextlib
import time

import psutil

from nwbtui.agents.adviser.wording import start_wording
from nwbtui.agents.children import start_detached
from nwbtui.agents.messages import Cancel, Fail, Launch, Write
from nwbtui.agents.meter import Meter, cancelled
from nwbtui.agents.registry import Handlers, in_thread
from nwbtui.core.session import AgentName, Session
from nwbtui.core.shapes import Failure
from nwbtui.core.text import clip_words
from nwbtui.store.store import Store

# How long a worker has to stop by itself before it is ended.
PATIENCE_SECONDS = 5


class ConversionAgent:
    name: AgentName = "conversion"

    def __init__(self, store: Store, meter: Meter) -> None:
        self._store = store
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
                self._end(
                    session, cancelled().failure if lease and lease.cancel else self._interrupted(session)
                )
        return session

    def _launch(self, request: Launch) -> Session:
        with self._store.edit(request.session_id) as session:
            up_to_date = (
                session.written and session.finished_revision == session.revision and not session.error
            )
            if up_to_date or self._store.leases.held(session.id):
                return session
            session.error = None
            if not session.written and not session.can_write:
                session.stage = "collecting_metadata"
                return session
            session.stage = "evaluating" if session.written else "converting"
            log = self._store.log_path(session.id)
            home = self._store.folder
            pid = start_detached("nwbtui.sessions.worker", [str(home), session.id], home, log)
            self._store.leases.grant(session.id, pid)
        return session

    async def _cancel(self, request: Cancel) -> Session:
        leases = self._store.leases
        await asyncio.to_thread(leases.ask_to_cancel, request.session_id)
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
        return await asyncio.to_thread(self._close, request.session_id)

    def _close(self, session_id: str) -> Session:
        with self._store.edit(session_id) as session:
            if session.stage == "collecting_metadata":
                self._end(session, cancelled().failure)
        return self.current(session)

    def _fail(self, request: Fail) -> Session:
        with self._store.edit(request.session_id) as session:
            self._end(session, request.failure)
        start_wording(self._store, session, "conversion")
        return session

    def _end(self, session: Session, failure: Failure) -> None:
        session.stage, session.error = "failed", failure
        self._store.leases.release(session.id)
        self._store.post(session.id, self.name, explanation(failure))

    def _write(self, request: Write) -> Session:
        from nwbtui.agents.writing import write_session

        return write_session(self._store, request.session_id, self._meter)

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
        "disk_full": 'Type "retry" here, or "output FOLDER" to write elsewhere.',
        "file_too_large": 'Type "output FOLDER" here to write elsewhere.',
        "output_unwritable": 'Type "retry" here, or "output FOLDER" to write elsewhere.',
    }.get(failure.code, 'Type "retry" here to start again.')
    remedies = (f"• {clip_words(remedy, 30)}" for remedy in [*failure.remedies[:2], in_chat])
    return "\n".join([clip_words(failure.message, 100), *remedies])
