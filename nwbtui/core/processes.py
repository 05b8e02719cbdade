"""Child processes. NeuroConv, pynwb and HDF5 run only in these, so a native crash costs one job."""

import contextlib
import json
import logging
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from nwbtui.core.errors import FAILED, NwbtuiError, cause_of, unwritable
from nwbtui.core.logs import prune, rotate
from nwbtui.core.public_json import Failure

TRIAL_SECONDS = 120


def module_command(module: str, *arguments: str) -> list[str]:
    # -P keeps the working folder, which may be a data folder, off the import path.
    return [sys.executable, "-P", "-m", module, *arguments]


def _detach(command: list[str], **options: Any) -> subprocess.Popen[bytes]:
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        # OpenSSH ends all that is in its job at logout. It lets a process leave; Task Scheduler does not.
        with contextlib.suppress(PermissionError):
            return subprocess.Popen(
                command, creationflags=flags | subprocess.CREATE_BREAKAWAY_FROM_JOB, **options
            )
        return subprocess.Popen(command, creationflags=flags, **options)
    return subprocess.Popen(command, start_new_session=True, **options)


def start_apart(
    module: str, arguments: list[str], given: int, output: int | IO[bytes], folder: Path | None = None
) -> subprocess.Popen[bytes]:
    """A process that outlives this one and its terminal."""
    process = _detach(
        module_command(module, *arguments),
        stdin=given,
        stdout=output,
        stderr=output,
        env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
        cwd=folder,
    )
    threading.Thread(target=process.wait, daemon=True).start()
    return process


@contextlib.contextmanager
def worker_log(log: Path) -> Iterator[IO[bytes]]:
    try:
        log.parent.mkdir(parents=True, exist_ok=True)
        rotate(log)
        prune(log.parent)
        with log.open("ab") as output:
            yield output
    except OSError as error:
        raise unwritable(log, error) from None


class Launcher:
    """Starts every child process. A test passes in one that does their work in its own process."""

    # Whether a worker that it starts can stay for another job.
    keeps_workers = True

    def start_detached(self, module: str, arguments: list[str], home: Path, log: Path) -> int:
        """Start a process that outlives this one and its terminal, and give its id."""
        with worker_log(log) as output:
            return start_apart(module, arguments, subprocess.DEVNULL, output, home).pid

    def trial_run(self, module: str, arguments: list[str], home: Path) -> str | None:
        """Run a module to its end, and say what went wrong, if anything."""
        try:
            run = subprocess.run(
                module_command(module, *arguments),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                cwd=home,
                timeout=TRIAL_SECONDS,
            )
        except subprocess.TimeoutExpired:
            return f"it was not ready after {TRIAL_SECONDS} s"
        except OSError as error:
            return cause_of(error)
        if not run.returncode:
            return None
        said = run.stderr.decode(errors="replace").strip()
        logging.getLogger(__name__).error("%s failed to start:\n%s", module, said)
        return said.rpartition("\n")[2][:300] or f"it ended with status {run.returncode}"

    def run(self, name: str, path: Path, **arguments: object) -> Any:
        """Run one of the jobs of `nwbtui.nwb.child` on a file, wait for it, and give its JSON reply."""
        output = subprocess.run(
            module_command("nwbtui.nwb.child"),
            input=_request(name, path, arguments),
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        ).stdout
        return reply_of(path, output)

    def keep_child(self) -> "Child":
        return Child()


_launchers = [Launcher()]


def launcher() -> Launcher:
    """The one for code that was given none."""
    return _launchers[-1]


@contextlib.contextmanager
def using_launcher(other: Launcher) -> Iterator[None]:
    """In every thread of this process, so that it reaches a whole command."""
    _launchers.append(other)
    try:
        yield
    finally:
        _launchers.remove(other)


class Child:
    """Does short jobs one at a time in a child that stays, so that only the first pays for its imports."""

    def __init__(self) -> None:
        self.process: subprocess.Popen[bytes] | None = None
        self._turn = threading.Lock()

    def run(self, name: str, path: Path, **arguments: object) -> Any:
        with self._turn:
            try:
                if not self.process or self.process.poll() is not None:
                    self.close()
                    pipe = subprocess.PIPE
                    self.process = subprocess.Popen(
                        module_command("nwbtui.nwb.child"), stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
                    )
                    self._ask(_request("warm", path, {}))
                output = self._ask(_request(name, path, arguments))
            except BaseException:
                # Its reply would be taken for that of the next job.
                self.close()
                raise
            if not output:
                self.close()
        return reply_of(path, output)

    def close(self) -> None:
        """An edit that this cuts short is finished from its journal."""
        process, self.process = self.process, None
        if process:
            with contextlib.suppress(OSError, ValueError), process:
                process.kill()

    def _ask(self, request: bytes) -> bytes:
        process = self.process
        if not (process and process.stdin and process.stdout):
            return b""
        try:
            process.stdin.write(request)
            process.stdin.flush()
            return process.stdout.readline()
        except (OSError, ValueError):
            return b""


def _request(name: str, path: Path, arguments: dict[str, object]) -> bytes:
    return json.dumps([name, str(path), arguments], default=str).encode() + b"\n"


def reply_of(path: Path, output: bytes) -> Any:
    try:
        reply = json.loads(output)
    except ValueError:
        raise NwbtuiError(
            "reader_crashed",
            f"A library stopped while it was reading {path}, which suggests that the file is damaged.",
            ["Copy it again from the rig or from a backup."],
            FAILED,
        ) from None
    if "error" in reply:
        raise NwbtuiError.of(Failure.model_validate(reply["error"]))
    return reply["reply"]
