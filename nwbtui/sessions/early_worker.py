"""A worker that does its imports while its command is still reading the recording's headers and notes.

It touches nothing until the scheduler gives it a job, as a line of JSON. If none comes, it ends with its command.
"""

import contextlib
import gc
import importlib
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from nwbtui.core.processes import Launcher, launcher, start_apart, using_launcher, worker_log
from nwbtui.core.settings import state_folder

MODULE = "nwbtui.sessions.early_worker"
IMPORTS = ("nwbtui.sessions.worker", "nwbtui.agents.conversion.write", "nwbtui.nwb.check.validate")


class _EarlyLauncher(Launcher):
    def __init__(self) -> None:
        self._waiting: list[subprocess.Popen[bytes]] = []
        # The fault is reported when a worker is really needed.
        with contextlib.suppress(OSError):
            arguments = [str(state_folder())]
            self._waiting.append(start_apart(MODULE, arguments, subprocess.PIPE, subprocess.DEVNULL))

    def start_detached(self, module: str, arguments: list[str], home: Path, log: Path) -> int:
        from nwbtui.sessions.scheduler import WARM_WORKER, WORKER

        if module in (WORKER, WARM_WORKER) and self._waiting and self._waiting[0].poll() is None:
            with worker_log(log):
                process = self._waiting.pop()
            assert process.stdin
            with contextlib.suppress(OSError):
                with process.stdin:
                    process.stdin.write(json.dumps([module, arguments, str(home), str(log)]).encode() + b"\n")
                return process.pid
        return super().start_detached(module, arguments, home, log)

    def close(self) -> None:
        for process in self._waiting:
            with process:
                process.kill()


@contextlib.contextmanager
def head_start() -> Iterator[None]:
    """The first worker that is needed in this block is started now, unless another launcher is in use."""
    if type(launcher()) is not Launcher:
        yield
        return
    with contextlib.closing(_EarlyLauncher()) as early, using_launcher(early):
        yield


def main() -> None:
    # Nothing that is imported ever dies, so the collector need not look through it.
    gc.disable()
    # A fault here comes again in the job, where there is a log for it.
    with contextlib.suppress(Exception):
        for name in IMPORTS:
            importlib.import_module(name)
    gc.freeze()
    gc.enable()
    if line := sys.stdin.readline():
        module, arguments, home, log = json.loads(line)
        os.chdir(home)
        with Path(log).open("ab") as output:
            os.dup2(output.fileno(), 1)
            os.dup2(output.fileno(), 2)
        importlib.import_module(module).main(*arguments)


if __name__ == "__main__":
    main()
