"""The one queue of work. Any process may add to it, and `sessions/scheduler.py` alone starts what it holds.

A job is a session that needs a worker, and it keeps its row and its quota through questions and retries. A
batch adds requests instead, which become sessions when their turn comes.
"""

import hashlib
import os
import socket
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import psutil

from nwbtui.core.options import Conversion
from nwbtui.core.public_json import Failure
from nwbtui.core.quota import Quota
from nwbtui.core.work import Incident
from nwbtui.store.database import Database
from nwbtui.store.leases import Lease, Leases, born_at
from nwbtui.store.rows import key_of

# The jobs that belong to no quota have this for its name.
NO_QUOTA = ""
_DUE = "queue JOIN sessions ON sessions.id = session_id WHERE due <= ?"


@dataclass(frozen=True)
class Job:
    """`asked` is true until the first start of a job that a person is waiting for."""

    session_id: str
    quota: str
    asked: bool


@dataclass(frozen=True)
class Unopened:
    """A request that has no session yet. `failure` is why it could not be given one."""

    number: int
    request: Conversion
    failure: Failure | None


def place_of(request: Conversion) -> bytes:
    return key_of(request.path, request.output_dir, request.ending)


def quota_name(kind: str, *places: Path | str) -> str:
    return f"{kind} {hashlib.sha256(key_of(*places)).hexdigest()[:12]}"


class Queue:
    def __init__(self, database: Database, leases: Leases) -> None:
        self._database, self._leases = database, leases

    def set_quota(self, quota: Quota) -> None:
        self._database.query(
            "INSERT INTO quotas (name, body) VALUES (?, ?) ON CONFLICT DO UPDATE SET body = excluded.body",
            quota.name,
            quota.to_json(),
        )

    def quota(self, name: str) -> Quota | None:
        return next(
            iter(self._database.read(Quota.from_json, "SELECT body FROM quotas WHERE name = ?", name)), None
        )

    def add(self, session_id: str, quota: Quota | None, asked: bool = False) -> None:
        """A job that has a quota keeps it, whoever asks for it again. One that is `asked` for goes first."""
        with self._database.transaction():
            if quota:
                self.set_quota(quota)
            self._database.query(
                """INSERT INTO queue (session_id, quota, asked) VALUES (?, ?, ?) ON CONFLICT DO UPDATE
                SET quota = iif(quota = '', excluded.quota, quota), asked = max(asked, excluded.asked)""",
                session_id,
                quota.name if quota else NO_QUOTA,
                asked,
            )

    def remove(self, session_id: str) -> None:
        self._database.query("DELETE FROM queue WHERE session_id = ?", session_id)

    def mark_started(self, session_id: str) -> None:
        self._database.query("UPDATE queue SET asked = 0 WHERE session_id = ?", session_id)

    def job(self, session_id: str) -> Job | None:
        statement = "SELECT session_id, quota, asked FROM queue WHERE session_id = ?"
        return next(iter(self._database.read(Job, statement, session_id)), None)

    def due(self, name: str) -> list[Job]:
        """A quota's jobs that run, or that would if there were a place, in their order."""
        statement = f"SELECT session_id, quota, asked FROM {_DUE} AND quota = ? ORDER BY asked DESC, number"
        return self._database.read(Job, statement, time.time(), name)

    def due_quotas(self) -> list[str]:
        """The names of those with such a job, the oldest first."""
        statement = f"SELECT quota FROM {_DUE} GROUP BY quota ORDER BY min(number)"
        return [name for (name,) in self._database.query(statement, time.time())]

    def running(self) -> Counter[str]:
        """The number of live workers of each quota."""
        rows = self._database.query(
            "SELECT session_id, coalesce(quota, '') FROM leases LEFT JOIN queue USING (session_id)"
        )
        return Counter(name for session_id, name in rows if self._leases.held(session_id))

    def add_requests(self, requests: list[Conversion], quota: Quota) -> None:
        with self._database.transaction():
            self.set_quota(quota)
            for request in requests:
                self._database.query(
                    "INSERT OR REPLACE INTO queue (place, quota, request) VALUES (?, ?, ?)",
                    place_of(request),
                    quota.name,
                    request.to_json(),
                )

    def requests(self, name: str, most: int = -1) -> list[Unopened]:
        """Those of a quota that still wait, in their order."""
        return self._unopened("quota = ? AND failure IS NULL ORDER BY number LIMIT ?", name, most)

    def request_quotas(self) -> list[str]:
        statement = "SELECT DISTINCT quota FROM queue WHERE place IS NOT NULL AND failure IS NULL"
        return [name for (name,) in self._database.query(statement)]

    def places(self) -> dict[bytes, Failure | None]:
        """Every request that has no session, with its failure if it has failed."""
        return dict(
            self._database.read(
                lambda place, failure: (place, failure and Failure.from_json(failure)),
                "SELECT place, failure FROM queue WHERE place IS NOT NULL",
            )
        )

    def remove_request(self, place: bytes) -> bool:
        """The answer is whether it was there."""
        with self._database.transaction():
            self._database.query("DELETE FROM queue WHERE place = ?", place)
            return bool(self._database.query("SELECT changes()")[0][0])

    def fail_request(self, number: int, failure: Failure) -> None:
        self._database.query("UPDATE queue SET failure = ? WHERE number = ?", failure.to_json(), number)

    def incidents(self) -> list[Incident]:
        """The requests that failed while nobody was following them."""
        return [
            Incident(
                id=f"queue-{each.number}",
                dataset_path=str(each.request.path),
                code=each.failure.code,
                cause=each.failure.message,
                remedies=each.failure.remedies,
                when=0,
            )
            for each in self._unopened("failure IS NOT NULL")
            if each.failure
        ]

    def dismiss(self, incident_id: str) -> None:
        self._database.query("DELETE FROM queue WHERE 'queue-' || number = ?", incident_id)

    def holder(self, name: str) -> Lease | None:
        """The live process that opens this quota's requests."""
        rows = self._database.query("SELECT host, pid, born, since FROM quotas WHERE name = ? AND pid", name)
        holders = (Lease.of_process(*row) for row in rows)
        return next((each for each in holders if each.alive), None)

    def hold(self, name: str, pid: int) -> bool:
        """Make that process the holder, unless another is. The answer is whether it is the holder now."""
        with self._database.transaction():
            if holder := self.holder(name):
                # On Windows a virtual environment's python.exe is a launcher, and this process is its child.
                return holder.pid == pid or (psutil.WINDOWS and holder.pid == os.getppid())
            self._database.query(
                "UPDATE quotas SET host = ?, pid = ?, born = ?, since = ? WHERE name = ?",
                *(socket.gethostname(), pid, born_at(psutil.Process(pid)), time.time(), name),
            )
            return True

    def let_go(self, name: str) -> None:
        self._database.query("UPDATE quotas SET pid = NULL WHERE name = ? AND pid = ?", name, os.getpid())

    def dissolve(self, name: str) -> None:
        """Its requests are dropped, and its sessions are left to any process that has a place for them."""
        with self._database.transaction():
            self._database.query("DELETE FROM queue WHERE quota = ? AND place IS NOT NULL", name)
            self._database.query("UPDATE queue SET quota = '' WHERE quota = ?", name)
            self._database.query("DELETE FROM quotas WHERE name = ?", name)

    def _unopened(self, clauses: str, *arguments: object) -> list[Unopened]:
        return self._database.read(
            lambda number, request, failure: Unopened(
                number, Conversion.from_json(request), failure and Failure.from_json(failure)
            ),
            f"SELECT number, request, failure FROM queue WHERE place IS NOT NULL AND {clauses}",
            *arguments,
        )
