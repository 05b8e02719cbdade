"""The submitting side of a Dask cluster. It holds each session's lease, and alone writes the store."""

import asyncio
import contextlib
import logging
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from pathlib import Path
from typing import Any

from nwbtui import __version__
from nwbtui.agents.progress import cancelled
from nwbtui.batch.dask.task import Job, Outcome
from nwbtui.core.errors import FAILED, NwbtuiError, cause_of, unreadable, unwritable
from nwbtui.core.progress import Progress
from nwbtui.core.public_json import Failure
from nwbtui.core.session import Session
from nwbtui.core.settings import load_settings, settings_folder
from nwbtui.sessions.sessions import Sessions

CONNECT_SECONDS = 10
POLL_SECONDS = 0.25
BEAT_SECONDS = 1
# Tasks handed to the scheduler at a time, which runs as many of them as it has threads.
JOBS = 64
# All that a worker changes. The rest may have been changed here meanwhile, by an answer.
_WORKED = ("finished_revision", "written_fingerprint", "outputs", "receipt", "data_warnings", "overwrite")


@contextlib.contextmanager
def connected(address: str, sessions: Sessions, output_dir: Path) -> Iterator["Cluster"]:
    try:
        from distributed import Client
    except ImportError:
        raise NwbtuiError(
            "missing_extra",
            "--scheduler needs dask.distributed, which is not installed.",
            [f'Install it: {sys.executable} -m pip install "nwbtui[cluster]"'],
        ) from None
    # Dask prints its own tracebacks. They belong in the log.
    logging.getLogger("distributed").handlers.clear()
    logging.getLogger("distributed").propagate = True
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except Exception as error:
        raise NwbtuiError(
            "scheduler_unreachable",
            f"Cannot reach a Dask scheduler at {address}: {cause_of(error)}.",
            [
                "Give the address that the scheduler printed, as in tcp://HOST:8786.",
                "Check that it is running, and that no firewall is in between.",
            ],
        ) from None
    # A worker that sees this sees the same disk, and not one of its own with a folder of the same name.
    marker = output_dir / f".nwbtui-batch-{uuid.uuid4().hex}"
    with contextlib.closing(client):
        try:
            output_dir.mkdir(parents=True, exist_ok=True)
            marker.touch()
        except OSError as error:
            raise unwritable(output_dir, error) from None
        try:
            yield Cluster(client, sessions, marker)
        finally:
            with contextlib.suppress(OSError):
                marker.unlink()


def _entry() -> Callable[[str, str], tuple[str, str]]:
    """A nested function travels by value, so it runs on a worker that lacks nwbtui and can say so."""

    def convert(version: str, job: str) -> tuple[str, str]:
        import socket

        try:
            from nwbtui import __version__ as installed
        except ImportError:
            return socket.gethostname(), "no nwbtui"
        if installed != version:
            return socket.gethostname(), f"nwbtui {installed}"
        from nwbtui.batch.dask.task import run

        return "", run(job)

    return convert


class Cluster:
    def __init__(self, client: Any, sessions: Sessions, marker: Path) -> None:
        self._client, self._store, self._marker = client, sessions.store, marker
        self._conversion = sessions.conversion
        self._progress: dict[str, Progress] = {}
        self._settings = load_settings().model_dump(
            include={"limits", "compression", "encoding"}, exclude_none=True
        )
        rules = settings_folder() / "rules.yaml"
        try:
            self._rules = rules.read_text("utf-8", "surrogateescape") if rules.exists() else None
        except OSError as error:
            raise unreadable(rules, error) from None
        client.subscribe_topic(marker.name, self._hear)

    def has_workers(self) -> bool:
        return bool(self._client.nthreads())

    async def convert(self, session_id: str) -> None:
        """An answer that arrives meanwhile leaves the session in the queue, for another turn."""
        try:
            outcome = await self._submit(await asyncio.to_thread(self._store.get, session_id))
            await asyncio.to_thread(self._settle, session_id, outcome)
        except BaseException:
            # This process lives on, so its lease would keep the session running for ever.
            self._store.leases.release(session_id)
            raise

    def _hear(self, event: tuple[float, list[str]]) -> None:
        _, (key, progress) = event
        self._progress[key] = Progress.from_json(progress)

    async def _submit(self, session: Session) -> Outcome:
        job = Job(session=session, marker=str(self._marker), settings=self._settings, rules=self._rules)
        key, beaten = f"nwbtui-{uuid.uuid4().hex}", 0.0
        future = None
        try:
            future = self._client.submit(_entry(), __version__, job.to_json(), key=key)
            while True:
                progress = self._progress.get(key)
                if time.monotonic() - beaten > BEAT_SECONDS:
                    beaten = time.monotonic()
                    if not await asyncio.to_thread(
                        self._store.leases.beat, session.id, progress or Progress()
                    ):
                        return Outcome(failure=cancelled().failure)
                if future.done():
                    # The worker may die with the result, and the task then runs again.
                    with contextlib.suppress(TimeoutError):
                        host, reply = await asyncio.to_thread(future.result, BEAT_SECONDS)
                        return Outcome(failure=_unfit(host, reply)) if host else Outcome.from_json(reply)
                await asyncio.sleep(POLL_SECONDS)
        except (asyncio.CancelledError, CancelledError):
            # Dask raises this too, for the tasks of a scheduler that has gone.
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            return Outcome(failure=_lost(session, "the connection to the scheduler was lost"))
        except NwbtuiError:
            raise
        except Exception as error:
            return Outcome(failure=_lost(session, cause_of(error).rstrip(".")))
        finally:
            if future is not None:
                # A task that is still running sees this, and stops its child.
                future.release()

    def _settle(self, session_id: str, outcome: Outcome) -> None:
        store = self._store
        log = store.log_path(session_id)
        if outcome.log:
            with contextlib.suppress(OSError):
                log.parent.mkdir(parents=True, exist_ok=True)
                with log.open("a", encoding="utf-8", errors="backslashreplace") as file:
                    file.write(outcome.log)
        with store.edit(session_id) as session:
            for field in _WORKED if outcome.session else ():
                setattr(session, field, getattr(outcome.session, field))
            for message in outcome.chat:
                store.post(session_id, message.speaker, message.text)
            if failure := outcome.failure:
                if outcome.log_path:
                    failure.remedies = [each.replace(outcome.log_path, str(log)) for each in failure.remedies]
                self._conversion.end(session, failure)
                return
            session.complete(session.finished_revision)
            store.leases.release(session_id)


def _unfit(host: str, has: str) -> Failure:
    return Failure(
        code="worker_unfit",
        message=f"The Dask worker on {host} has {has}, and this batch needs nwbtui {__version__}.",
        remedies=[f'Start the workers from an environment with "nwbtui[cluster]=={__version__}".'],
        exit_status=FAILED,
    )


def _lost(session: Session, cause: str) -> Failure:
    return Failure(
        code="cluster_failed",
        message=f"The cluster did not finish {session.dataset.dataset_path}: {cause}. "
        "The source is untouched.",
        remedies=[
            "Check that the scheduler is running, and that its workers have enough memory and time.",
            "Run the batch again, which does only what is left.",
        ],
    )
