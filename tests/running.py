"""Ways to run nwbtui in a test, and to look at what it made."""

import asyncio
import hashlib
import json
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np

SUBJECT = {"subject_id": "m7", "species": "mouse", "sex": "female", "age": "P60"}


def sets(values):
    return [part for field, value in values.items() for part in ("--set", f"{field}={value}")]


def start(*arguments, **options):
    command = [sys.executable, "-m", "nwbtui", *map(str, arguments)]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, text=True, **pipes | options)


def finish(process):
    """The exit status and the one JSON document of a command that was started with --json."""
    out, err = process.communicate(timeout=240)
    assert "Traceback" not in err, err
    return process.returncode, json.loads(out)


def nwbtui(*arguments, **options):
    return finish(start(*arguments, "--json", **options))


def convert_here(path, output_dir, values=SUBJECT, **options):
    """The whole pipeline, with the worker's part in this process, which saves its start-up. Gives the Result."""
    from nwbtui.agents.requests import Open
    from nwbtui.sessions.sessions import Sessions
    from nwbtui.sessions.worker import work

    async def run():
        sessions = Sessions()
        session = await sessions.agents.send(Open(path=path, output_dir=output_dir, values=values, **options))
        if session.can_write:
            with sessions.store.edit(session.id) as session:
                session.error = None
            await work(sessions, session.id)
        result = sessions.store.get(session.id).result()
        sessions.store.close()
        return result

    return asyncio.run(run())


@contextmanager
def read_nwb(path):
    from pynwb import NWBHDF5IO

    with NWBHDF5IO(path, "r") as io:
        yield io.read()


def times_of(series):
    return np.asarray(series.get_timestamps()[:])


def gains_of(series):
    """What one count of each channel is worth in the series' unit."""
    each = getattr(series, "channel_conversion", None)
    return series.conversion * (np.ones(series.data.shape[1]) if each is None else each[:])


def state_of(folder):
    """Every file's content and time, to show that nothing was touched."""
    return {
        path: (hashlib.sha256(path.read_bytes()).hexdigest(), path.stat().st_mtime_ns)
        for path in Path(folder).rglob("*")
        if path.is_file()
    }


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
    return found
