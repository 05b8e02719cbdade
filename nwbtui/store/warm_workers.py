"""The workers that stay for a batch's next job, which saves starting Python and importing NeuroConv again."""

from nwbtui.store.database import Database
from nwbtui.store.leases import Lease, Leases


class WarmWorkers:
    """Each change is made in a transaction, so that no job is given to a worker that is leaving."""

    def __init__(self, database: Database, leases: Leases) -> None:
        self._database, self._leases = database, leases

    def add(self, quota: str, lease: Lease) -> None:
        self._database.query("INSERT OR REPLACE INTO warm_workers VALUES (?, ?, ?, ?)", *lease.holder, quota)

    def idle(self, quota: str) -> int | None:
        """The id of a process of this quota that has no job. The caller holds the store, and gives it one."""
        statement = (
            "SELECT host, pid, born FROM warm_workers WHERE quota = ? AND pid NOT IN (SELECT pid FROM leases)"
        )
        for host, pid, born in self._database.query(statement, quota):
            if Lease.of_process(host, pid, born).process():
                return int(pid)
            self._remove(pid)
        return None

    def job_of(self, pid: int, *, or_leave: bool) -> str | None:
        """The session that this worker has been given since its last."""
        with self._database.transaction():
            for session_id in self._leases.session_ids():
                if (lease := self._leases.get(session_id)) and lease.pid == pid and lease.process():
                    return session_id
            if or_leave:
                self._remove(pid)
        return None

    def _remove(self, pid: int) -> None:
        self._database.query("DELETE FROM warm_workers WHERE pid = ?", pid)
