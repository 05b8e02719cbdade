"""Runs commands with their children's work in this process, so that NeuroConv is imported only once."""

import asyncio
import contextlib
import io
import json
import os
import signal
import threading
from typing import NamedTuple

import pytest

from nwbtui.agents import evaluation
from nwbtui.agents.conversion import agent
from nwbtui.cli.main import run
from nwbtui.core import processes
from nwbtui.nwb import child
from nwbtui.sessions import doctor, worker
from nwbtui.sessions.sessions import Sessions
from nwbtui.store.store import Store


class Ran(NamedTuple):
    status: int
    printed: str
    complaints: str


@contextlib.contextmanager
def working_in(root):
    """Settings and state are in `root/home`, and nothing outside `root` is written."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NWBTUI_HOME", str(root / "home"))
        patch.setenv("OUTPUT_DIR", str(root / "nwb"))
        patch.delenv("NWBTUI_TOKEN", raising=False)
        patch.setattr(evaluation, "run_errand", _errand)
        patch.setattr(processes.Runner, "run", staticmethod(_errand))
        patch.setattr(agent, "start_detached", _start_worker)
        patch.setattr(doctor, "trial_run", lambda module, arguments, home: worker.main(*arguments))
        patch.chdir(root)
        yield patch


def command(*arguments):
    out, err, on_interrupt = io.StringIO(), io.StringIO(), signal.getsignal(signal.SIGINT)
    try:
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            status = run([str(each) for each in arguments])
    finally:
        signal.signal(signal.SIGINT, on_interrupt)
    return Ran(status, out.getvalue(), err.getvalue())


def document(*arguments, status=0):
    ran = command(*arguments, "--json", "--no-llm")
    assert ran.status == status, ran
    return json.loads(ran.printed)


def _errand(name, path, **arguments):
    request = json.loads(processes._request(name, path, arguments))
    return processes._reply(path, json.dumps(child._reply(*request)))


def _start_worker(module, arguments, home, log):
    def work():
        sessions = Sessions(Store(home))
        with contextlib.closing(sessions.store):
            if sessions.store.leases.take_up(arguments[-1]):
                asyncio.run(worker.work(sessions, arguments[-1]))

    threading.Thread(target=work, daemon=True).start()
    return os.getpid()
