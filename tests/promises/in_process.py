"""Runs commands with their children's work in this process, so that NeuroConv is imported only once."""

import contextlib
import io
import json
import signal
from typing import NamedTuple

import pytest

from nwbtui.cli.main import run
from nwbtui.core.processes import using_launcher
from tests.launchers import AllHere


class Ran(NamedTuple):
    status: int
    printed: str
    complaints: str


@contextlib.contextmanager
def working_in(root):
    """Settings and state are in `root/home`, and nothing outside `root` is written."""
    with pytest.MonkeyPatch.context() as patch, using_launcher(AllHere()):
        patch.setenv("NWBTUI_HOME", str(root / "home"))
        patch.setenv("OUTPUT_DIR", str(root / "nwb"))
        patch.delenv("NWBTUI_TOKEN", raising=False)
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
