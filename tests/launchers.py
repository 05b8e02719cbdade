"""Launchers that save a test the start-up of child processes."""

import asyncio
import contextlib
import json
import os
import subprocess
import sys
import threading

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.processes import Launcher
from nwbtui.core.public_json import Failure
from nwbtui.sessions.scheduler import WORKER


class JobsHere(Launcher):
    """Short jobs on a file run in this process, so that NeuroConv is imported only once."""

    def run(self, name, path, **arguments):
        from nwbtui.nwb.child import reply_to

        reply = json.loads(
            json.dumps(reply_to(name, str(path), json.loads(json.dumps(arguments, default=str))))
        )
        if "error" in reply:
            raise NwbtuiError.of(Failure.model_validate(reply["error"]))
        return reply["reply"]

    def keep_child(self):
        return self

    def close(self):
        pass


class AllHere(JobsHere):
    """Workers are threads, too. Nothing stands by for a batch."""

    keeps_workers = False

    def start_detached(self, module, arguments, home, log):
        from nwbtui.sessions import worker
        from nwbtui.sessions.sessions import Sessions
        from nwbtui.store.store import Store

        def work():
            sessions = Sessions(Store(home))
            with contextlib.closing(sessions.store):
                if sessions.store.leases.take_up(arguments[-1]):
                    asyncio.run(worker.work(sessions, arguments[-1]))

        if module == WORKER:
            threading.Thread(target=work, daemon=True).start()
        return os.getpid()

    def trial_run(self, module, arguments, home):
        from nwbtui.sessions import worker

        return worker.main(*arguments)


class Silent(Launcher):
    """Its workers hold a lease and do nothing. A test does their work where it needs it."""

    keeps_workers = False

    def __init__(self):
        self.workers, self.others = [], []

    def start_detached(self, module, arguments, home, log):
        process = subprocess.Popen([sys.executable, "-S", "-c", "input()"], stdin=subprocess.PIPE)
        (self.workers if module == WORKER else self.others).append(process)
        return process.pid

    def close(self):
        for process in (*self.workers, *self.others):
            kill(process)


def kill(process):
    process.kill()
    process.wait()
    process.stdin.close()
