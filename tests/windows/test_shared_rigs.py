"""Faults of rigs that run Windows, or that a group shares. `.ci/wine` runs those that need Windows."""

import contextlib
import json
import os
import shlex
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py
import psutil
import pytest

from nwbtui.agents.conversion import retries, write
from nwbtui.core.atomic_files import beside, is_held, read_whole, write_whole
from nwbtui.core.errors import NwbtuiError
from nwbtui.core.folder_lock import folder_lock
from nwbtui.core.text import command_line, set_flag
from nwbtui.nwb.check.verify import verify
from nwbtui.nwb.edit.journal import editing
from nwbtui.nwb.zarr import write as zarr_write
from nwbtui.recordings.demo import write_demo
from nwbtui.store.store import Store
from nwbtui.watch.hook import Hook
from tests.rigs import intan
from tests.running import convert_here, read_nwb
from tests.systems import WINDOWS

on_windows = pytest.mark.skipif(not WINDOWS, reason="only Windows has this fault")

LOGIN = """
import sys
from pathlib import Path
from nwbtui.core.processes import Launcher
sys.stdin.readline()
home = Path(sys.argv[1])
arguments = ["-n1", "-r1", "import time; time.sleep(60)"]
print(Launcher().start_detached("timeit", arguments, home, home / "logs" / "worker.log"), flush=True)
"""
KILLED_WORKER = """
import os, sys
from nwbtui.core.folder_lock import folder_lock
with folder_lock(sys.argv[1]):
    os._exit(9)
"""


@on_windows
@pytest.mark.parametrize("may_leave", [True, False])
def test_a_worker_outlives_the_login_where_windows_allows_it(home, may_leave):
    """OpenSSH puts all of a login in one job, and closes that at logout."""
    import win32job

    job, kind = win32job.CreateJobObject(None, ""), win32job.JobObjectExtendedLimitInformation
    limits = win32job.QueryInformationJobObject(job, kind)
    flags = win32job.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | win32job.JOB_OBJECT_LIMIT_BREAKAWAY_OK * may_leave
    limits["BasicLimitInformation"]["LimitFlags"] = flags
    win32job.SetInformationJobObject(job, kind, limits)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", LOGIN, home], **pipes) as login:
        win32job.AssignProcessToJobObject(job, int(login._handle))
        login.stdin.close()
        pid = int(login.stdout.readline())
    job.Close()
    time.sleep(2)
    assert psutil.pid_exists(pid) == may_leave
    if may_leave:
        psutil.Process(pid).kill()


def test_a_new_file_waits_for_the_old_one_to_be_closed(demo, out, home, monkeypatch):
    (path,) = map(Path, convert_here(demo, out).nwb_files)
    with read_nwb(path) as nwb:
        old = nwb.identifier
    viewer, said = path.open("rb"), []
    if not WINDOWS:
        monkeypatch.setattr(write, "is_held", lambda target: not viewer.closed)

    def close_when_asked():
        store, deadline = Store(home), time.monotonic() + 200
        while not said and time.monotonic() < deadline:
            texts = (line.text for session in store.sessions() for line in store.chat(session.id))
            said.extend(text for text in texts if "open in another program" in text)
            time.sleep(0.1)
        store.close()
        viewer.close()

    (user := threading.Thread(target=close_when_asked)).start()
    result = convert_here(demo, out, overwrite=True)
    user.join()
    assert result.verified
    assert str(path) in said[0]
    with read_nwb(path) as nwb:
        assert nwb.identifier != old


@on_windows
def test_an_open_report_is_named_and_tried_again(demo, out):
    report = Path(convert_here(demo, out).validation_report_path)
    with report.open("rb"):
        assert is_held(report)
        failure = convert_here(demo, out, overwrite=True).error
    assert failure.message == f"{report} is open in another program, which has locked it."
    assert failure.code in retries.PASSING
    assert convert_here(demo, out).verified


def test_no_edit_is_made_or_left_for_later_while_hdf5_has_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr("nwbtui.nwb.edit.lock.LOCK_SECONDS", 0)
    with h5py.File(path := tmp_path / "a.nwb", "w") as file:
        file.attrs["lab"] = "old"
    with h5py.File(path), pytest.raises(NwbtuiError, match="open in another program"), editing(path) as file:
        file.attrs["lab"] = "new"
    assert os.listdir(tmp_path) == ["a.nwb"]  # noqa: PTH208
    with editing(path) as file:
        assert file.attrs["lab"] == "old"


def test_a_series_with_a_name_that_windows_keeps_goes_into_zarr(tmp_path, out, monkeypatch):
    monkeypatch.setattr(zarr_write, "sys", type("sys", (), {"platform": "win32"}))
    source = intan.sample(tmp_path).path
    (folder,) = map(Path, convert_here(source, out, zarr=True).nwb_files)
    names = {path.name for path in (folder / "acquisition").iterdir()}
    assert "AUX_signals" in names
    assert "AUX" not in names
    assert verify(folder, source).verified


def test_redirected_output_keeps_every_letter(tmp_path):
    write_demo(tmp_path / "マウス", channels=2, seconds=0.1)
    listed = subprocess.run([sys.executable, "-m", "nwbtui", "scan", tmp_path], capture_output=True)
    assert "マウス" in listed.stdout.decode()


@on_windows
def test_a_hook_may_lie_in_a_folder_with_an_apostrophe(tmp_path, demo, out):
    (folder := tmp_path / "O'Brien").mkdir()
    (folder / "a.py").write_text("import sys; open(sys.argv[1], 'w').write(sys.stdin.read())")
    hook = Hook(rf'{sys.executable} {folder}\a.py "{tmp_path}\was told.json"', 60)
    hook.start(result := convert_here(demo, out))
    while hook._running:
        hook.tend()
    assert json.loads((tmp_path / "was told.json").read_text())["nwb_files"] == result.nwb_files


@pytest.fixture
def shared():
    if WINDOWS or os.geteuid() != 0:
        pytest.skip("only root can act as a second account")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o777)
        yield Path(folder)


@contextlib.contextmanager
def another_account():
    os.seteuid(65534)
    try:
        yield
    finally:
        os.seteuid(0)


def test_the_lock_of_a_killed_worker_holds_up_no_other_account(shared):
    path = shared / ".day1.lock"
    subprocess.run([sys.executable, "-c", KILLED_WORKER, path], umask=0o022)
    assert path.stat().st_uid == 0
    with another_account(), folder_lock(path, timeout=0) as lock:
        assert lock.is_locked


def test_a_lock_that_never_got_its_mode_is_taken_over_only_once_it_is_free(shared):
    path = shared / ".day1.lock"
    with folder_lock(path):
        path.chmod(0o644)
        with another_account(), pytest.raises(OSError):
            folder_lock(path).acquire(timeout=0)
    assert path.stat().st_uid == 0
    with another_account(), folder_lock(path, timeout=0) as lock:
        assert lock.is_locked


def test_a_file_that_a_killed_process_left_half_written_holds_up_no_other_account(shared):
    report = shared / "day1.report.json"
    beside(report, "partial").touch(0o644)
    with another_account():
        write_whole(report, b"{}")
    assert list(shared.iterdir()) == [report] and report.read_bytes() == b"{}"


def test_a_hint_can_be_pasted():
    hint = f"{command_line('day 1 (left)', 'a(b)')} {set_flag('reader.my trials.csv.start', 't0')}"
    assert shlex.split(hint) == ["day 1 (left)", "a(b)", "--set", "reader.my trials.csv.start=t0"]
    assert " a(b)" not in hint


def test_a_record_is_read_while_another_thread_keeps_replacing_it(tmp_path):
    write_whole(path := tmp_path / "upload.json", b"0")
    with ThreadPoolExecutor() as pool:
        writing = pool.submit(lambda: [write_whole(path, b"%d" % number) for number in range(1, 31)])
        seen = [0]
        while not writing.done():
            seen.append(int(read_whole(path)))
            time.sleep(0.002)
        writing.result()
    assert seen == sorted(seen) and read_whole(path) == b"30"
