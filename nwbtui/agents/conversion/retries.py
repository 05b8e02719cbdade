"""Which faults may pass by themselves, and how long to wait for them."""

import os
import time
from pathlib import Path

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
    disk_dropped = failure.code == "output_unwritable" and (failure.exit_status == FAILED or is_away(session))
    if session.retries >= len(WAITS_SECONDS) or not (failure.code in PASSING or disk_dropped):
        return None
    at_once = failure.code in ("interrupted", "worker_hung") and not session.retries
    return time.time() + (0 if at_once else WAITS_SECONDS[session.retries])


def mount_of(path: Path) -> str:
    """Where the disk that holds `path` is attached. Empty for a drive that is not there."""
    places = (path, *path.parents)
    return next((str(each) for each in places if os.path.ismount(each) and os.path.lexists(each)), "")


def is_away(session: Session) -> bool:
    """Whether the output's disk is no longer attached. Its empty mount point may well be there."""
    mount = session.output_mount
    return bool(mount) and mount_of(Path(mount)) != mount
