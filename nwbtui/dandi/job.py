"""An upload's files in the state folder, through which its worker and the fronts talk. No key is among them."""

import contextlib
import re
import socket
from pathlib import Path
from typing import Literal

import psutil

from nwbtui.core.atomic_files import beside, move, read_whole, remove, write_whole
from nwbtui.core.errors import FAILED, NwbtuiError
from nwbtui.core.progress import Progress
from nwbtui.core.public_json import Failure, Shape
from nwbtui.core.upload import Upload
from nwbtui.store.leases import Lease, born_at


class _Saved(Shape):
    format_version: Literal[1] = 1
    upload: Upload


class _Worker(Shape):
    host: str
    pid: int
    born: float


class Job:
    def __init__(self, home: Path, upload_id: str) -> None:
        if not re.fullmatch("[0-9a-f]{16}", upload_id):
            raise _unknown()
        self.folder = home / "uploads"
        self._upload, self._progress, self._worker, self._cancel = (
            self.folder / f"{upload_id}.{ending}" for ending in ("json", "progress", "worker", "cancel")
        )

    @property
    def cancelled(self) -> bool:
        return self._cancel.exists()

    def cancel(self) -> None:
        write_whole(self._cancel, b"")

    def queue(self, upload: Upload) -> None:
        remove(self._cancel)
        remove(self._progress)
        self.save(upload)

    def give_to(self, pid: int) -> None:
        with contextlib.suppress(psutil.Error):
            worker = _Worker(host=socket.gethostname(), pid=pid, born=born_at(psutil.Process(pid)))
            write_whole(self._worker, worker.to_json().encode())

    def save(self, upload: Upload) -> None:
        write_whole(self._upload, _Saved(upload=upload).to_json().encode())

    def report(self, progress: Progress) -> None:
        """Its time is the worker's heartbeat, for a front on another host."""
        with contextlib.suppress(OSError):
            partial = beside(self._progress, "partial")
            partial.write_text(progress.to_json())
            move(partial, self._progress)

    def saved(self) -> Upload | None:
        try:
            return _Saved.from_json(read_whole(self._upload)).upload
        except (OSError, ValueError):
            return None

    def current(self) -> Upload:
        """One that is under way and has no worker has failed."""
        alive = self._has_worker()
        if not (upload := self.saved()):
            raise _unknown()
        if upload.busy and alive:
            with contextlib.suppress(OSError, ValueError):
                upload.progress = Progress.from_json(read_whole(self._progress))
        elif upload.busy:
            remedies = ["Run the same upload again. It carries on where it stopped."]
            message = "The upload's process ended before it had finished."
            end(upload, Failure(code="interrupted", message=message, remedies=remedies, exit_status=FAILED))
        return upload

    def _has_worker(self) -> bool:
        try:
            worker = _Worker.from_json(read_whole(self._worker))
            heard = max(path.stat().st_mtime for path in (self._worker, self._progress) if path.exists())
        except (OSError, ValueError):
            return False
        return Lease.of_process(worker.host, worker.pid, worker.born, heard).alive


def end(upload: Upload, failure: Failure | None) -> None:
    upload.error = failure
    upload.state = "finished" if not failure else "cancelled" if failure.code == "cancelled" else "failed"
    for asset in upload.assets:
        if asset.state == "sending":
            asset.state = "planned"


def _unknown() -> NwbtuiError:
    return NwbtuiError("unknown_upload", "There is no upload with that id.", ["Give the `upload_id` of one."])
