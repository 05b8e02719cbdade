"""A batch's worker, which stays for the next job: `python -m nwbtui.sessions.warm_worker STATE_FOLDER SESSION_ID`.

It has one job at a time, each under a lease of its own, so a crash still costs only one.
"""

import gc
import sys
import time
from pathlib import Path

from nwbtui.sessions import worker
from nwbtui.store.store import Store

PATIENCE_SECONDS = 3
POLL_SECONDS = 0.03
# Whatever the libraries keep from one job to the next is given back after this many.
MOST_JOBS = 50


def next_job(store: Store, pid: int, seconds: float) -> str | None:
    deadline = time.monotonic() + seconds
    while True:
        last = time.monotonic() >= deadline
        if (session_id := store.warm_workers.job_of(pid, or_leave=last)) or last:
            return session_id
        time.sleep(POLL_SECONDS)


def main(folder: str, first: str) -> None:
    store = Store(Path(folder))
    # The process that started this one grants the lease in a transaction, which must have ended first.
    with store.database.transaction():
        lease = store.leases.get(first)
    session_id, done = first if lease and lease.is_own else None, 0
    while lease and session_id:
        worker.main(folder, session_id)
        done += 1
        gc.collect()
        if done == 1:
            # The imports never die, and need not be gone through after every job.
            gc.freeze()
        session_id = next_job(store, lease.pid, PATIENCE_SECONDS if done < MOST_JOBS else 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
