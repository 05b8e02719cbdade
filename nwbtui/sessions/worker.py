"""The worker process: `python -m nwbtui.sessions.worker STATE_FOLDER SESSION_ID`.

Without a session it only loads what a conversion needs, which is how `nwbtui doctor` tries it.
"""

import asyncio
import contextlib
import gc
import logging
import os
import sys
import threading
from pathlib import Path

import psutil

from nwbtui.agents.conversion.pack import pack_if_asked
from nwbtui.agents.requests import Evaluate, Fail, Write
from nwbtui.core.errors import NwbtuiError
from nwbtui.core.logs import start_logging
from nwbtui.core.settings import load_settings
from nwbtui.recordings.listing import files_below, size_of
from nwbtui.sessions.sessions import Sessions
from nwbtui.store.acquisitions import disk_of
from nwbtui.store.store import Store

HEARTBEAT_SECONDS = 0.2
READ_AHEAD_BYTES = 600e6
log = logging.getLogger(__name__)


async def work(sessions: Sessions, session_id: str) -> None:
    """Go round again for as long as answers keep arriving."""
    try:
        while True:
            await sessions.agents.send(Write(session_id=session_id))
            await asyncio.to_thread(pack_if_asked, sessions.store, session_id, sessions.meter)
            session = await sessions.agents.send(Evaluate(session_id=session_id))
            if not session.running:
                return
    except NwbtuiError as error:
        await sessions.agents.send(Fail(session_id=session_id, failure=error.failure))


def beat(sessions: Sessions, session_id: str, disks: set[str], done: threading.Event) -> None:
    """Report progress, and pause while a rig records to one of `disks`."""
    store, meter = sessions.store, sessions.meter
    while True:
        try:
            meter.paused = bool(disks & store.acquisitions.busy_disks())
            if not store.leases.beat(session_id, meter.shown()):
                meter.stopped.set()
        except NwbtuiError as error:
            log.warning("A heartbeat was missed: %s", error)
            if error.failure.code == "lease_lost":
                # No tidying up: the files are now another worker's.
                os._exit(1)
        if done.wait(HEARTBEAT_SECONDS):
            return


def give_way() -> None:
    """Take the processor and the disk only when others leave them. Threads started later inherit this."""
    process = psutil.Process()
    with contextlib.suppress(psutil.Error, OSError):
        if sys.platform == "win32":
            process.nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
            process.ionice(psutil.IOPRIO_LOW)
        else:
            process.nice(max(10, process.nice()))
        if sys.platform == "linux":
            process.ionice(psutil.IOPRIO_CLASS_BE, 7)
            # Linux shares the processor out between sessions first, and this process leads one of its own.
            Path("/proc/self/autogroup").write_text("10")


def read_ahead(recording: Path) -> None:
    """Have the disk fetch the first samples into the system's cache while NeuroConv is being imported."""
    sizes = {path: size_of(path) for path in files_below(recording)}
    share, buffer = min(1, READ_AHEAD_BYTES / max(1, sum(sizes.values()))), bytearray(2**23)
    for path, size in sizes.items():
        if size * share > 2**20:
            with contextlib.suppress(OSError), path.open("rb", buffering=0) as file:
                while file.tell() < size * share and file.readinto(buffer):
                    pass


def main(folder: str, session_id: str = "") -> None:
    sessions = Sessions(Store(Path(folder)))
    if not session_id:
        import nwbtui.agents.conversion.write
        import nwbtui.nwb.check.validate  # noqa: F401

        return
    start_logging(sessions.store.log_path(session_id))
    logging.captureWarnings(True)
    if not sessions.store.leases.take_up(session_id):
        return
    session = sessions.store.get(session_id)
    try:
        limits = load_settings().limits
    except NwbtuiError as error:
        asyncio.run(sessions.agents.send(Fail(session_id=session_id, failure=error.failure)))
        return
    if limits.low_priority:
        give_way()
    sessions.meter.most_bytes_per_second = limits.megabytes_per_second and limits.megabytes_per_second * 1e6
    places = (session.dataset.dataset_path, session.output_dir)
    # An answer for a finished file costs milliseconds of disk, and need not wait for the end of a recording.
    disks = {disk_of(Path(each)) for each in places if limits.pause_while_recording and not session.written}
    done = threading.Event()
    threading.Thread(target=beat, args=(sessions, session_id, disks, done), daemon=True).start()
    if not (
        session.written or limits.megabytes_per_second or disks & sessions.store.acquisitions.busy_disks()
    ):
        threading.Thread(target=read_ahead, args=(Path(places[0]),), daemon=True).start()
    # The imports make many objects that never die; at its usual pace the collector walks them again and again.
    gc.set_threshold(50_000)
    asyncio.run(work(sessions, session_id))
    done.set()


if __name__ == "__main__":
    main(*sys.argv[1:])
