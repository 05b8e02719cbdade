import contextlib

import psutil
import pytest

from nwbtui.core.processes import launcher
from nwbtui.sessions.early_worker import MODULE, head_start
from nwbtui.sessions.scheduler import WORKER
from tests.running import SUBJECT, finish, sets, start, wait_for

pytestmark = pytest.mark.usefixtures("real_starts")


def early_child(pid, home):
    def found():
        # Windows gives no command line for a process that is only just starting.
        with contextlib.suppress(psutil.AccessDenied):
            children = psutil.Process(pid).children()
            return [each for each in children if {MODULE, str(home)} <= {*each.cmdline()}]

    return wait_for(found)[0]


def test_one_that_gets_no_job_ends_and_leaves_nothing(home):
    with head_start():
        early = early_child(None, home)
    assert not early.is_running() and not list(home.iterdir())


def test_one_that_has_died_is_replaced(home):
    with head_start():
        (early := early_child(None, home)).kill()
        wait_for(lambda: not early.is_running())
        other = psutil.Process(launcher().start_detached(WORKER, [str(home)], home, home / "worker.log"))
    assert other.pid != early.pid
    other.kill()


def test_it_does_the_command_s_conversion(demo, out, home):
    command = start("convert", demo, "-o", out, "--json", *sets(SUBJECT))
    early, workers = early_child(command.pid, home), set()
    while command.poll() is None and early.is_running():
        workers |= {each.pid for each in psutil.Process(command.pid).children()}
        psutil.wait_procs([early], 0.05)
    status, result = finish(command)
    assert (status, result["verified"], workers) == (0, True, {early.pid})
