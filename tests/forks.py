"""Starts nwbtui's processes by forking one that has done their imports, which would take most of the tests' time.

Each is a process of its own, with the arguments, environment, folder and streams that it was given. It is not the
child of the process that asked for it, and the system lists it with the server's command line. A test that looks at
either, or at starting itself, takes the fixture `real_starts`.
"""

import contextlib
import gc
import importlib
import inspect
import json
import os
import runpy
import select
import signal
import socket
import subprocess
import sys
import time
from subprocess import Popen

IMPORTS = (
    "nwbtui.cli.main",
    "nwbtui.sessions.worker",
    "nwbtui.agents.conversion.write",
    "nwbtui.nwb.check.validate",
    "nwbtui.nwb.edit.review",
    "nwbtui.nwb.add.job",
)
# Python reads these as it starts, so a fork cannot be given others.
AT_START = ("PYTHON", "LANG", "LC_", "LD_", "COVERAGE")


def _at_start(environment):
    return {name: value for name, value in environment.items() if name.startswith(AT_START)}


class Forked(Popen):
    """A Popen that asks the server for `python -m nwbtui…`, and starts all else as usual."""

    address, environment = "", {}
    _status = None

    def __init__(self, args, *others, **options):
        words = [os.fspath(word) for word in args] if isinstance(args, list | tuple) else []
        words = [word for number, word in enumerate(words) if (number, word) != (1, "-P")]
        ours = words[:2] == [sys.executable, "-m"] and words[2].partition(".")[0] == "nwbtui"
        # asyncio, which asks for no buffer, waits for its children by itself.
        plain = not others and not options.keys() & {"preexec_fn", "pass_fds", "umask", "user", "bufsize"}
        same = _at_start(options.get("env") or os.environ) == self.environment
        self._words = words[2:] if ours and plain and same else None
        super().__init__(args, *others, **options)

    def _execute_child(self, *arguments):
        if not self._words:
            return super()._execute_child(*arguments)
        given = inspect.signature(super()._execute_child).bind(*arguments).arguments
        streams = [given[name] for name in ("p2cread", "c2pwrite", "errwrite")]
        os.umask(mask := os.umask(0o022))
        request = {
            "words": self._words,
            "folder": os.path.realpath(given["cwd"] or ".", strict=True),
            "environment": dict(given["env"] or os.environ),
            "detached": given["start_new_session"],
            "mask": mask,
        }
        self._status = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._status.connect(self.address)
        numbers = [own if stream == -1 else stream for own, stream in enumerate(streams)]
        socket.send_fds(self._status, [json.dumps(request, default=str).encode()], numbers)
        self.pid = int(self._status.recv(32))
        ends = ("p2cread", "p2cwrite", "c2pread", "c2pwrite", "errread", "errwrite")
        self._close_pipe_fds(*(given[name] for name in ends))
        return None

    def _ended(self, seconds):
        # Each waiting thread only peeks, so that all of them see it.
        if self.returncode is None and select.select([self._status], [], [], seconds)[0]:
            self.returncode = int(self._status.recv(32, socket.MSG_PEEK))
        return self.returncode

    def poll(self):
        return self._ended(0) if self._status else super().poll()

    def wait(self, timeout=None):
        if not self._status:
            return super().wait(timeout)
        if self._ended(None if timeout is None else max(0, timeout)) is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.returncode

    def __del__(self):
        if self._status:
            self._status.close()
        super().__del__()


@contextlib.contextmanager
def server(address):
    """It imports while the first tests run, and ends when its input does."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
        listener.bind(address)
        listener.listen(64)
        Forked.address, Forked.environment = address, _at_start(os.environ)
        command = [sys.executable, "-P", __file__, str(listener.fileno())]
        alone = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        process = Popen(command, stdin=subprocess.PIPE, pass_fds=[listener.fileno()], env=alone)
    with process:
        yield


def _next_request(listener):
    """Returns only in a new process. Its parent stays behind, to report its id and how it ended."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        if sys.stdin in select.select([listener, sys.stdin], [], [])[0]:
            os._exit(0)
        with listener.accept()[0] as asker:
            if os.fork():
                continue
            listener.close()
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            text, streams, _, _ = socket.recv_fds(asker, 2**18, 3)
            if not (pid := os.fork()):
                request = json.loads(text)
                _move_in(request, streams)
                asker.send(b"%d" % os.getpid())
                return request["words"]
            for stream in streams:
                os.close(stream)
            with contextlib.suppress(OSError):
                asker.send(b"%d" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
            os._exit(0)


def _move_in(request, streams):
    if request["detached"]:
        os.setsid()
    os.chdir(request["folder"])
    os.umask(request["mask"])
    os.environ.clear()
    os.environ.update(request["environment"])
    time.tzset()
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        os.dup2(streams[number], number)
        os.close(streams[number])
        old, mode = getattr(sys, name), "w" if number else "r"
        new = os.fdopen(number, mode, 1, old.encoding, old.errors, closefd=False)
        setattr(sys, name, new)
        setattr(sys, f"__{name}__", new)


def main():
    listener = socket.socket(fileno=int(sys.argv[1]))
    Forked.address, Forked.environment = listener.getsockname(), _at_start(os.environ)
    gc.disable()
    for name in IMPORTS:
        importlib.import_module(name)
    gc.freeze()
    gc.enable()
    subprocess.Popen = Forked
    sys.argv[:] = _next_request(listener)
    if sys.argv[0] != "nwbtui":
        sys.modules.pop(sys.argv[0], None)
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    main()
