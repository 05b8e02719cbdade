"""What runs on a Dask worker: the ordinary worker, as a child process, against a store that is thrown away.

SQLite is not safe on a shared file system, and a native crash must not take the Dask worker with it.
"""

import os
import socket
import tempfile
import time
from pathlib import Path
from typing import Any

from nwbtui.agents.conversion.agent import PATIENCE_SECONDS
from nwbtui.core.chat import ChatMessage
from nwbtui.core.errors import NwbtuiError
from nwbtui.core.processes import launcher
from nwbtui.core.public_json import Failure, Shape
from nwbtui.core.session import Session
from nwbtui.sessions.sessions import Sessions
from nwbtui.store.store import Store

POLL_SECONDS = 0.25
MOST_LOG_CHARACTERS = 50_000


class Job(Shape):
    """All that travels to the cluster. `marker` is a file in the output folder, and names the progress topic."""

    session: Session
    marker: str
    settings: dict[str, Any]
    rules: str | None


class Outcome(Shape):
    session: Session | None = None
    failure: Failure | None = None
    chat: list[ChatMessage] = []
    log: str = ""
    log_path: str = ""


def run(text: str) -> str:
    from distributed import get_worker

    job, worker = Job.from_json(text), get_worker()
    try:
        _check_paths(job)
        with tempfile.TemporaryDirectory(dir=worker.local_directory, ignore_cleanup_errors=True) as home:
            return _convert(job, Path(home), worker).to_json()
    except NwbtuiError as error:
        return Outcome(failure=error.failure).to_json()


def _check_paths(job: Job) -> None:
    session = job.session
    for probe, path in ((session.dataset.dataset_path,) * 2, (job.marker, session.output_dir)):
        if not os.path.lexists(probe):
            raise NwbtuiError(
                "not_shared",
                f"The Dask worker on {socket.gethostname()} cannot see {path}.",
                [
                    "Keep the recordings and the output on a file system that all workers have, at the same path."
                ],
            )


def _convert(job: Job, home: Path, worker: Any) -> Outcome:
    import tomlkit

    (home / "settings.toml").write_text(tomlkit.dumps(job.settings), "utf-8")
    if job.rules is not None:
        (home / "rules.yaml").write_text(job.rules, "utf-8", "surrogateescape")
    store, session_id = Store(home), job.session.id
    log = store.log_path(session_id)
    try:
        with store.database.transaction():
            store.save(job.session)
            arguments = [str(os.getpid()), str(home), session_id]
            store.leases.grant(
                session_id, launcher().start_detached("nwbtui.batch.dask.child", arguments, home, log)
            )
        session = _follow(Sessions(store), job, worker)
        chat = store.chat(session_id)
    finally:
        store.close()
    return Outcome(
        session=session,
        failure=session.error,
        # The last message explains the failure, which the real store does for itself.
        chat=chat[:-1] if session.error else chat,
        log=log.read_text("utf-8", "replace")[-MOST_LOG_CHARACTERS:],
        log_path=str(log),
    )


def _follow(sessions: Sessions, job: Job, worker: Any) -> Session:
    key, leases, session_id = worker.get_current_task(), sessions.store.leases, job.session.id
    told, deadline = None, None
    while (snapshot := sessions.snapshot(session_id)).session.running:
        if snapshot.progress and snapshot.progress != told:
            told = snapshot.progress
            worker.log_event(Path(job.marker).name, [key, told.to_json()])
        # Dask cannot stop a running task. It only marks one that was cancelled, or whose client has gone.
        task = worker.state.tasks.get(key)
        if deadline is None and (task is None or task.state == "cancelled"):
            leases.ask_to_cancel(session_id)
            deadline = time.monotonic() + PATIENCE_SECONDS
        overdue = deadline is not None and time.monotonic() > deadline
        # A worker that is closing, at the end of its job or for want of a scheduler, waits for its tasks.
        closing = worker.status.name in ("closing", "closed")
        if (overdue or closing) and (lease := leases.get(session_id)) and (process := lease.process()):
            process.kill()
        time.sleep(POLL_SECONDS)
    return snapshot.session
