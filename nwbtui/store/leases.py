"""Which process is working on a session, and how far it has come."""

import os
import socket
import time
from dataclasses import dataclass

import psutil

from nwbtui.core.errors import FAILED, NwbtuiError
from nwbtui.core.progress import Progress
from nwbtui.store.database import Database

# A worker on another host cannot be looked at, so it counts as dead after this long without a heartbeat.
SILENCE_SECONDS = 60


@dataclass(frozen=True)
class Lease:
    host: str
    pid: int
    born: float
    heartbeat: float
    cancel: bool
    progress: Progress

    @classmethod
    def of_process(cls, host: str, pid: int, born: float, heartbeat: float = 0) -> "Lease":
        """Only to ask whether a process that the store names is alive."""
        return cls(host, pid, born, heartbeat, False, Progress())

    @property
    def is_own(self) -> bool:
        # On Windows a virtual environment's python.exe is a launcher, and the worker is its child.
        return bool(self.process()) and self.pid in (os.getpid(), os.getppid())

    @property
    def holder(self) -> tuple[str, int, float]:
        return self.host, self.pid, self.born

    def process(self) -> psutil.Process | None:
        """The worker, if it runs on this host. Its time of birth tells it from a later owner of its id."""
        try:
            process = psutil.Process(self.pid)
            same = self.host == socket.gethostname() and abs(born_at(process) - self.born) < 2
            return process if same and process.status() != psutil.STATUS_ZOMBIE else None
        except psutil.Error:
            return None

    @property
    def alive(self) -> bool:
        if self.host == socket.gethostname():
            return self.process() is not None
        return time.time() - self.heartbeat < SILENCE_SECONDS


def born_at(process: psutil.Process) -> float:
    # Linux derives the time of birth from the time of boot, which moves whenever the clock is set.
    return float(process.create_time() - (psutil.boot_time() if psutil.LINUX else 0))


class Leases:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._own: tuple[str, tuple[str, int, float]] | None = None
        self.given_up = False

    def get(self, session_id: str) -> Lease | None:
        def lease(host: str, pid: int, born: float, heartbeat: float, cancel: int, progress: str) -> Lease:
            return Lease(host, pid, born, heartbeat, bool(cancel), Progress.from_json(progress))

        statement = "SELECT host, pid, born, heartbeat, cancel, progress FROM leases WHERE session_id = ?"
        return next(iter(self._database.read(lease, statement, session_id)), None)

    def take_up(self, session_id: str) -> bool:
        """In a worker: whether the lease is its own. From here on, no transaction begins once it is not."""
        # The process that started this one grants the lease in a transaction, which must have ended first.
        with self._database.transaction():
            lease = self.get(session_id)
        if not (lease and lease.is_own):
            return False
        self._own, self._database.guard = (session_id, lease.holder), self.check
        return True

    def check(self) -> None:
        """Raises in a worker whose job has been taken from it."""
        if self._own and not self.given_up:
            session_id, holder = self._own
            lease = self.get(session_id)
            if not (lease and lease.holder == holder):
                message = f"Session {session_id} was taken from this worker, which had fallen silent."
                raise NwbtuiError("lease_lost", message, ["Follow it with `nwbtui sessions`."], FAILED)

    def session_ids(self) -> list[str]:
        return [each for (each,) in self._database.query("SELECT session_id FROM leases")]

    def held(self, session_id: str) -> bool:
        lease = self.get(session_id)
        return lease is not None and lease.alive

    def grant(self, session_id: str, pid: int) -> None:
        self._database.query(
            "INSERT OR REPLACE INTO leases (session_id, host, pid, born, heartbeat) VALUES (?, ?, ?, ?, ?)",
            session_id,
            socket.gethostname(),
            pid,
            born_at(psutil.Process(pid)),
            time.time(),
        )

    def beat(self, session_id: str, progress: Progress) -> bool:
        """Report progress. The answer is whether to carry on."""
        with self._database.transaction():
            if self.given_up:
                return False
            self._database.query(
                "UPDATE leases SET heartbeat = ?, progress = ? WHERE session_id = ?",
                time.time(),
                progress.to_json(),
                session_id,
            )
            lease = self.get(session_id)
        return lease is not None and not lease.cancel

    def ask_to_cancel(self, session_id: str) -> None:
        self._database.query("UPDATE leases SET cancel = 1 WHERE session_id = ?", session_id)

    def release(self, session_id: str) -> None:
        with self._database.transaction():
            self._database.query("DELETE FROM leases WHERE session_id = ?", session_id)
            self.given_up = self._own is not None
