"""Which faults may pass by themselves, and how long to wait for them."""

import time

from nwbtui.core.errors import FAILED
from nwbtui.core.public_json import Failure
from nwbtui.core.session import Session

WAITS_SECONDS = (5, 30, 120, 600, 1800, 3600)
PASSING = {
    "interrupted",
    "worker_hung",
    "unreadable",
    "output_away",
    "file_locked",
    "disk_full",
    "store_unusable",
    "store_rebuilt",
    "source_changed",
}


def next_try(session: Session, failure: Failure) -> float | None:
    """None for a fault that needs a person."""
    disk_dropped = failure.code == "output_unwritable" and (failure.exit_status == FAILED or session.is_away)
    if session.retries >= len(WAITS_SECONDS) or not (failure.code in PASSING or disk_dropped):
        return None
    at_once = failure.code in ("interrupted", "worker_hung") and not session.retries
    return time.time() + (0 if at_once else WAITS_SECONDS[session.retries])
