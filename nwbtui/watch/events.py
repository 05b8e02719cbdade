"""The operating system's word of changes, where it gives any."""

import logging
import os
import threading
from pathlib import Path

import psutil
import watchfiles

from nwbtui.core.errors import cause_of

log = logging.getLogger(__name__)
_SHARED = ("nfs", "cifs", "smb", "afp", "webdav", "davfs", "9p", "drvfs", "vboxsf", "virtiofs", "afs")
_CLUSTERED = (
    "lustre",
    "gpfs",
    "beegfs",
    "ceph",
    "glusterfs",
    "panfs",
    "wekafs",
    "fuse.",
    "macfuse",
    "osxfuse",
)


def is_share(folder: Path) -> bool:
    """On these, a change that another machine makes raises no event."""
    if folder.drive.startswith("\\\\"):
        return True
    mounts = [each for each in psutil.disk_partitions(all=True) if folder.is_relative_to(each.mountpoint)]
    mount = max(reversed(mounts), key=lambda each: len(each.mountpoint), default=None)
    return mount is not None and (
        mount.fstype.lower().startswith(_SHARED + _CLUSTERED) or "remote" in mount.opts.split(",")
    )


class Events:
    def __init__(self, folder: Path, poll: bool) -> None:
        self._folder, self._poll = folder, poll
        self._changed: set[str] = set()
        self._lock, self._stop = threading.Lock(), threading.Event()
        self._thread: threading.Thread | None = None
        self._identity: tuple[int, int] | None = None

    @property
    def listening(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    def follow(self) -> bool:
        """Listen afresh if the folder has gone, come back or been mounted anew. The answer is whether it has."""
        try:
            status = self._folder.stat()
            identity = status.st_dev, status.st_ino
        except OSError:
            identity = None
        with self._lock:
            # A folder that is deleted and made again may get the same inode.
            replaced = os.fspath(self._folder) in self._changed
            self._changed.discard(os.fspath(self._folder))
        if identity == self._identity and not replaced:
            return False
        self.close()
        self._identity = identity
        if identity and not self._poll:
            if is_share(self._folder):
                log.info("%s is a network share, so it is polled.", self._folder)
            else:
                ready = threading.Event()
                self._stop.clear()
                self._thread = threading.Thread(target=self._listen, args=(ready,), daemon=True)
                self._thread.start()
                ready.wait()
        return True

    def take(self) -> set[Path]:
        with self._lock:
            changed, self._changed = self._changed, self._changed & {os.fspath(self._folder)}
        return set(map(Path, changed))

    def close(self) -> None:
        self._stop.set()
        if self._thread:
            self._thread.join()
        self._thread = None

    def _listen(self, ready: threading.Event) -> None:
        top = os.fspath(self._folder)
        try:
            for changes in watchfiles.watch(
                self._folder,
                watch_filter=lambda change, path: path != top or change == watchfiles.Change.deleted,
                debounce=400,
                step=200,
                rust_timeout=200,
                yield_on_timeout=True,
                stop_event=self._stop,
                force_polling=False,
                ignore_permission_denied=True,
            ):
                ready.set()
                with self._lock:
                    self._changed.update(path for _, path in changes)
        except Exception as error:
            log.warning("%s gives no events (%s), so it is polled.", self._folder, cause_of(error))
        finally:
            ready.set()
