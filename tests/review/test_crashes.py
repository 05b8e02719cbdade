import itertools
import os
import shutil
import signal
import sys

import pytest

from nwbtui.core.outputs import stamp_of
from nwbtui.core.review import HistoryStep, Write
from nwbtui.nwb.edit.fields import read_values
from nwbtui.nwb.edit.fix import fix, undo
from nwbtui.nwb.edit.history import read_record
from nwbtui.nwb.open import open_nwb
from tests.systems import not_on_windows

TOUCHING_THE_DISK = ("write", "flush", "fsync", "replace", "unlink", "truncate")


def change(path):
    writes = [Write(target=name, label=name, value="Long words. " * 900) for name in ("surgery", "virus")]
    fix(path, stamp_of(path), writes, HistoryStep(at="", edits=[]))


def killed_at(step, action, path):
    pid = os.fork()
    if not pid:
        steps = itertools.count()

        def watch(frame, event, function):
            if event == "c_call" and function.__name__ in TOUCHING_THE_DISK and next(steps) == step:
                os.kill(os.getpid(), signal.SIGKILL)

        try:
            sys.setprofile(watch)
            action(path)
        finally:
            os._exit(0)
    return os.WIFSIGNALED(os.waitpid(pid, 0)[1])


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("undoing", [False, True])
@not_on_windows("it forks, to be killed at each step")
def test_a_kill_at_any_step_leaves_old_or_new_with_its_history(original, tmp_path, undoing):
    states = []
    for step in itertools.count():
        path = shutil.copyfile(original, tmp_path / f"{step}.nwb")
        if undoing:
            change(path)
        before = path.read_bytes()
        killed = killed_at(step, (lambda each: undo(each, stamp_of(each))) if undoing else change, path)
        with open_nwb(path) as file:
            values = read_values(file)
        standing = any(not entry.undone for entry in read_record(path).history)
        assert ("surgery" in values, "virus" in values) == (standing, standing)
        states.append(standing != undoing)
        assert states[-1] or path.read_bytes() == before
        if not killed:
            break
    assert states == sorted(states)
    assert states.count(False) >= 3 and states.count(True) >= 10
