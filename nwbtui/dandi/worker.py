"""An upload's process: `python -m nwbtui.dandi.worker STATE_FOLDER UPLOAD_ID`.

With no arguments it reads a request, and prints the plan.
"""

import contextlib
import json
import logging
import os
import sys
import threading
from pathlib import Path

from filelock import FileLock, Timeout

from nwbtui.agents.progress import Meter
from nwbtui.core.errors import FAILED, NwbtuiError, unexpected
from nwbtui.core.logs import current_log, start_logging
from nwbtui.core.progress import Phase
from nwbtui.core.public_json import Failure
from nwbtui.core.settings import Limits, load_settings
from nwbtui.core.upload import Upload, UploadRequest
from nwbtui.dandi.job import Job, end
from nwbtui.dandi.uploads import INSTALL, has_client
from nwbtui.sessions.worker import HEARTBEAT_SECONDS, give_way
from nwbtui.store.acquisitions import disk_of
from nwbtui.store.store import Store

# The client may be waiting on a dead line, where no cancellation reaches it.
CANCEL_SECONDS = 3
_CANCELLED = Failure(
    code="cancelled",
    message="The upload was cancelled.",
    remedies=["Run the same upload again to carry on where it stopped."],
    exit_status=FAILED,
)


class _LimitedMeter(Meter):
    """The disk's limit holds throughout, and the network's too while it sends."""

    def __init__(self, limits: Limits) -> None:
        super().__init__()
        self._limits = limits

    def enter(self, phase: Phase, total_bytes: int | None = None) -> None:
        network = self._limits.upload_megabytes_per_second if phase == "sending" else None
        rates = [rate * 1e6 for rate in (self._limits.megabytes_per_second, network) if rate]
        self.most_bytes_per_second = min(rates, default=None)
        super().enter(phase, total_bytes)


def plan_here(request: UploadRequest) -> Upload:
    """A dry run also has DANDI's checks, which an upload runs in its worker."""
    from nwbtui.dandi.upload_plan import misreadings, plan, refuse_for

    upload = plan(request)
    if request.dry_run:
        upload.state = "dry_run"
        if not has_client():
            upload.warnings.append(f"DANDI's client is not installed, so its checks did not run. {INSTALL}")
            for asset in upload.assets:
                refuse_for(asset, misreadings(asset))
            return upload
        from nwbtui.dandi.library import examine

        for asset in upload.assets:
            examine(asset)
    return upload


def work(home: Path, upload_id: str) -> None:
    job, done = Job(home, upload_id), threading.Event()
    if not (upload := job.saved()):
        return
    failure = None
    try:
        limits = load_settings().limits
        meter = _LimitedMeter(limits)
        disks = {disk_of(Path(asset.source)) for asset in upload.assets if limits.pause_while_recording}
        threading.Thread(target=_beat, args=(home, job, meter, disks, done), daemon=True).start()
        _in_turn(job, upload, meter)
    except NwbtuiError as error:
        failure = _CANCELLED if error.failure.code == "cancelled" else error.failure
    except Exception as error:
        logging.getLogger(__name__).exception("The upload failed")
        failure = unexpected("the upload", error, current_log()).failure
    done.set()
    end(upload, failure)
    job.save(upload)


def _in_turn(job: Job, upload: Upload, meter: Meter) -> None:
    """One upload runs at a time, so that the rate limit holds for them all."""
    turn = FileLock(job.folder / "turn.lock")
    while not turn.is_locked:
        meter.enter("waiting")
        with contextlib.suppress(Timeout):
            turn.acquire(HEARTBEAT_SECONDS)
    try:
        meter.enter("starting")
        upload.state = "running"
        job.save(upload)
        from nwbtui.dandi.transfer import Transfer

        Transfer(upload, job.folder, meter, lambda: job.save(upload)).run()
    finally:
        turn.release()


def _beat(home: Path, job: Job, meter: Meter, disks: set[str], done: threading.Event) -> None:
    """Report progress, pass on a cancellation, and pause while a rig records to one of `disks`."""
    with contextlib.closing(Store(home)) as store:
        while not job.cancelled:
            with contextlib.suppress(NwbtuiError):
                meter.paused = bool(disks & store.acquisitions.busy_disks())
            job.report(meter.shown())
            if done.wait(HEARTBEAT_SECONDS):
                return
    meter.stopped.set()
    done.wait(CANCEL_SECONDS)
    if __name__ == "__main__" and not done.is_set() and (upload := job.saved()):
        end(upload, _CANCELLED)
        job.save(upload)
        os._exit(FAILED)


def _print_plan() -> None:
    try:
        print(plan_here(UploadRequest.from_json(sys.stdin.read())).to_json())
    except Exception as error:
        fault = error if isinstance(error, NwbtuiError) else unexpected("the upload", error)
        print(json.dumps({"error": fault.failure.model_dump()}))


def main(folder: str = "", upload_id: str = "") -> None:
    if not upload_id:
        _print_plan()
        return
    start_logging(Path(folder, "logs", f"upload-{upload_id}.log"))
    logging.captureWarnings(True)
    with contextlib.suppress(NwbtuiError):
        if load_settings().limits.low_priority:
            give_way()
    work(Path(folder), upload_id)


if __name__ == "__main__":
    main(*sys.argv[1:])
