"""What the fronts can do with uploads. Nothing here loads HDF5 or the `dandi` library, or goes online."""

import importlib.util
import json
import subprocess
import sys
import time
from collections.abc import Callable

from filelock import FileLock

from nwbtui.core.errors import FAILED, NwbtuiError, unwritable
from nwbtui.core.installer import command_to_install
from nwbtui.core.public_json import Failure
from nwbtui.core.upload import Upload, UploadRequest
from nwbtui.dandi.instances import instance_named
from nwbtui.dandi.job import Job
from nwbtui.sessions.scheduler import UPLOAD_WORKER
from nwbtui.sessions.sessions import POLL_SECONDS, Sessions

INSTALL = "Install it with: " + command_to_install("dandi>=0.83", "zarr<3")


def has_client() -> bool:
    return importlib.util.find_spec("dandi") is not None


def plan_apart(request: UploadRequest) -> Upload:
    """What would be sent. It is worked out in a child, so that a damaged file cannot take a front down."""
    command = [sys.executable, "-P", "-m", UPLOAD_WORKER]
    output = subprocess.run(command, input=request.to_json().encode(), capture_output=True).stdout
    try:
        reply = json.loads(output.splitlines()[-1])
    except (ValueError, IndexError):
        message = "A library stopped while it was reading the files, which suggests that one is damaged."
        raise NwbtuiError("reader_crashed", message, ["Check them with `nwbtui verify`."], FAILED) from None
    if "error" in reply:
        raise NwbtuiError.of(Failure.model_validate(reply["error"]))
    return Upload.model_validate(reply)


def require_means(upload: Upload) -> None:
    if not has_client():
        raise NwbtuiError(
            "no_dandi_client", "Uploading needs DANDI's client, which is not installed.", [INSTALL]
        )
    instance_named(upload.instance).key()


class Uploads:
    def __init__(self, sessions: Sessions) -> None:
        self._scheduler, self._home = sessions.scheduler, sessions.store.folder

    def start(self, planned: Upload) -> Upload:
        """Only for a plan that the user has confirmed. If it is under way already, that job is given."""
        require_means(planned)
        job = Job(self._home, planned.upload_id)
        try:
            # A checkpoint there has links that let anyone write the parts of its file.
            job.folder.mkdir(mode=0o700, exist_ok=True)
        except OSError as error:
            raise unwritable(job.folder, error) from None
        with FileLock(job.folder / "start.lock"):
            earlier = job.saved() and job.current()
            if not (earlier and earlier.busy):
                # An earlier try may have made the new dandiset.
                number = earlier.dandiset if earlier else planned.dandiset
                job.queue(planned.model_copy(update={"state": "queued", "dandiset": number}))
                job.give_to(self._scheduler.start_upload(planned.upload_id))
        return job.current()

    def get(self, upload_id: str) -> Upload:
        return Job(self._home, upload_id).current()

    def under_way(self) -> list[Upload]:
        jobs = (Job(self._home, path.stem) for path in (self._home / "uploads").glob("?" * 16 + ".json"))
        return [upload for job in jobs if job.saved() and (upload := job.current()).busy]

    def cancel(self, upload_id: str) -> Upload:
        """The parts that were sent are kept for the next try."""
        if self.get(upload_id).busy:
            Job(self._home, upload_id).cancel()
        return self.wait(upload_id)

    def wait(self, upload_id: str, show: Callable[[Upload], None] = lambda upload: None) -> Upload:
        while (upload := self.get(upload_id)).busy:
            show(upload)
            time.sleep(POLL_SECONDS)
        return upload

    def see_through(self, planned: Upload, show: Callable[[Upload], None] = lambda upload: None) -> Upload:
        """Ctrl+C cancels it. A hangup does not."""
        try:
            return self.wait(self.start(planned).upload_id, show)
        except KeyboardInterrupt:
            self.cancel(planned.upload_id)
            raise
