"""Starts nwbtui's processes for the fault run, each as a fork of one that has done its imports.

A command and its children count their steps together, and the process that comes to the chosen one has the fault.
"""

import contextlib
import gc
import importlib
import json
import os
import runpy
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import traceback
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import IO, Any

import psutil

from nwbtui.core.processes import Launcher, _request, reply_of, using_launcher

IMPORTS = (
    "cli.main", "sessions.worker", "agents.conversion.write", "agents.conversion.add", "nwb.check.validate",
    "nwb.add.job", "packs.write", "packs.restore", "dandi.transfer", "dandi.upload_plan", "dandi.uploads",
)  # fmt: skip
# Python's audit events for what is about to change a disk or the archive. Opening a file to write is one too.
STEPS = {"os.rename", "os.remove", "os.rmdir", "os.link", "os.chmod", "os.utime", "http.client.send"}
GROUP = 65534


@dataclass(frozen=True)
class Start:
    """`steps` is a file that grows by a byte with each step. `fault` comes just before step number `at`."""

    server: str
    account: int
    umask: int
    environment: dict[str, str]
    steps: str
    filler: str
    fault: str = ""
    at: int = 0
    module: str = "nwbtui"
    arguments: tuple[str, ...] = ()

    def fork(self, *streams: IO[bytes]) -> tuple[int, IO[str]]:
        """Gives the process's id, and a line on which it says its exit status unless it is killed."""
        with socket.socket(socket.AF_UNIX) as line:
            line.connect(self.server)
            socket.send_fds(line, [json.dumps(asdict(self)).encode()], [each.fileno() for each in streams])
            replies = line.makefile()
        return int(replies.readline()), replies


class _Forking(Launcher):
    def __init__(self, start: Start) -> None:
        self.start = start

    def start_detached(self, module: str, arguments: list[str], home: Path, log: Path) -> int:
        with Path(os.devnull).open("r+b") as nothing:
            start = replace(self.start, module=module, arguments=tuple(arguments))
            return start.fork(nothing, nothing, nothing)[0]

    def run(self, name: str, path: Path, **arguments: object) -> Any:
        with tempfile.TemporaryFile() as request, tempfile.TemporaryFile() as reply:
            request.write(_request(name, path, arguments))
            request.seek(0)
            start = replace(self.start, module="nwbtui.nwb.child", arguments=())
            start.fork(request, reply, sys.stderr.buffer)[1].read()
            reply.seek(0)
            return reply_of(path, reply.read())


class Server:
    """Every process that it starts is its own child, whichever of them asked for it."""

    def __init__(self, root: Path, environment: dict[str, str]) -> None:
        self.address = str(root / "forks")
        self.process = subprocess.Popen(
            [sys.executable, __file__, self.address], env=os.environ | environment, stdout=subprocess.PIPE
        )
        if not self.process.stdout.readline():
            raise SystemExit("The process to fork did not start.")

    def children(self) -> list[psutil.Process]:
        if running := psutil.Process(self.process.pid).children():
            return running
        # A process may have asked for another just before it was killed. Requests are answered in turn.
        with socket.socket(socket.AF_UNIX) as line:
            line.connect(self.address)
            line.shutdown(socket.SHUT_WR)
            line.recv(1)
        return psutil.Process(self.process.pid).children()

    def wait(self, seconds: float) -> bool:
        """Whether all have ended."""
        deadline = time.monotonic() + seconds
        while running := self.children():
            while any(each.is_running() for each in running):
                if time.monotonic() > deadline:
                    return False
                time.sleep(0.01)
        return True

    def close(self) -> None:
        kill(self.children())
        self.process.kill()
        self.process.wait()


def kill(processes: list[psutil.Process], account: int | None = None) -> int:
    """Gives how many of them were that account's, and still there."""
    killed = 0
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            if account in (None, process.uids().real):
                process.kill()
                killed += 1
    return killed


def _watch_steps(start: Start) -> None:
    steps = os.open(start.steps, os.O_WRONLY | os.O_APPEND)

    def hear(event: str, details: tuple[Any, ...]) -> None:
        writes = event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR) and details[0] != start.filler
        if writes or event in STEPS:
            os.write(steps, b".")
            if os.lseek(steps, 0, os.SEEK_CUR) == start.at:
                _strike(start)

    sys.addaudithook(hear)


def _strike(start: Start) -> None:
    if start.fault == "disk filled":
        with contextlib.suppress(OSError), Path(start.filler).open("ab") as filler:
            os.posix_fallocate(filler.fileno(), 0, shutil.disk_usage(start.filler).free)
        return
    if start.fault == "all killed":
        kill(
            [each for each in psutil.Process().parent().children() if each.pid != os.getpid()], start.account
        )
    os.kill(os.getpid(), signal.SIGKILL)


def _become(start: Start, streams: list[int]) -> int:
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
    os.environ.update(start.environment)
    _watch_steps(start)
    os.umask(start.umask)
    os.setgroups([])
    os.setgid(GROUP)
    os.setuid(start.account)
    sys.argv = [start.module, *start.arguments]
    sys.modules.pop(start.module if start.module != "nwbtui" else "", None)
    try:
        with using_launcher(_Forking(start)):
            runpy.run_module(start.module, run_name="__main__")
    except SystemExit as ending:
        return int(ending.code or 0)
    except BaseException:
        traceback.print_exc()
        return 1
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
    return 0


def serve(address: str) -> None:
    for module in IMPORTS:
        importlib.import_module(f"nwbtui.{module}")
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    with socket.create_server(address, family=socket.AF_UNIX) as server:
        os.chown(address, 0, GROUP)
        Path(address).chmod(0o660)
        print("ready", flush=True)
        while True:
            with server.accept()[0] as line:
                request, streams, *_ = socket.recv_fds(line, 2**16, 3)
                if request and not os.fork():
                    try:
                        with contextlib.suppress(ConnectionError):
                            line.sendall(b"%d\n" % os.getpid())
                        line.sendall(b"%d\n" % _become(Start(**json.loads(request)), streams))
                    finally:
                        os._exit(0)
                for stream in streams:
                    os.close(stream)


if __name__ == "__main__":
    serve(sys.argv[1])
