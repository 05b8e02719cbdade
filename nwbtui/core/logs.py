"""The main log and the workers' logs, which together never grow past a fixed size."""

import contextlib
import logging
from pathlib import Path

from nwbtui.core.settings import state_folder

MAIN_NAME = "nwbtui.log"
MOST_BYTES = 1_000_000
MOST_WORKER_LOGS = 200


class _Log(logging.Handler):
    """Opens the file for each record. The standard rotating handler holds it, so processes cannot share one."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path
        self.setFormatter(logging.Formatter("%(asctime)s %(process)d %(levelname)s %(name)s: %(message)s"))

    def emit(self, record: logging.LogRecord) -> None:
        # A full disk, or a library's faulty log call, must not put a traceback on the screen.
        with contextlib.suppress(OSError, TypeError, ValueError):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            rotate(self.path)
            with self.path.open("a", encoding="utf-8", errors="backslashreplace") as file:
                file.write(self.format(record) + "\n")


def start_logging(path: Path | None = None) -> None:
    """Send this process's warnings and tracebacks to `path`, or to the main log, and no longer to any other."""
    root = logging.getLogger()
    root.handlers[:] = [each for each in root.handlers if not isinstance(each, _Log)]
    root.addHandler(_Log(path or state_folder() / "logs" / MAIN_NAME))


def current_log() -> Path | None:
    return next((each.path for each in logging.getLogger().handlers if isinstance(each, _Log)), None)


def rotate(path: Path) -> None:
    with contextlib.suppress(OSError):
        if path.stat().st_size >= MOST_BYTES:
            path.replace(path.with_name(f"{path.name}.1"))


def prune(folder: Path) -> None:
    """Keep the newest of the workers' logs."""
    with contextlib.suppress(OSError):
        logs = [path for path in folder.glob("*.log*") if not path.name.startswith(MAIN_NAME)]
        for path in sorted(logs, key=lambda path: path.stat().st_mtime)[:-MOST_WORKER_LOGS]:
            with contextlib.suppress(OSError):
                path.unlink()
