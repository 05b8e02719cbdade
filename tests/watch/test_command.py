"""A real `nwbtui watch`, beside a rig that records in real time."""

import json
import shutil
import signal
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from nwbtui.core.text import command_line
from nwbtui.store.store import Store
from tests.rigs import openephys
from tests.running import SUBJECT, nwbtui, read_nwb, sets, start, wait_for
from tests.systems import WINDOWS, not_on_windows

STEPS = 12


def play(truth, recording, folder):
    """Write one recording as the GUI does, a tenth of a second at a time. The last step closes its files."""
    source = next(truth.path.rglob(recording))
    files = {path: path.read_bytes() for path in source.rglob("*") if path.is_file()}
    closed = dict(files)
    for path in files:
        if path.suffix == ".npy":
            openephys.make_stale(path)
            files[path] = path.read_bytes()

    def copy_of(path):
        (folder / path.relative_to(truth.path)).parent.mkdir(parents=True, exist_ok=True)
        return folder / path.relative_to(truth.path)

    if not (settings := copy_of(source.parents[1] / "settings.xml")).exists():
        shutil.copy(source.parents[1] / "settings.xml", settings)
    for step in range(STEPS):
        for path, whole in files.items():
            growing = path.suffix in (".dat", ".npy") and "continuous" in path.parts
            with copy_of(path).open("ab") as file:
                file.write(whole[file.tell() : len(whole) * (step + 1) // STEPS if growing else None])
        time.sleep(0.1)
        yield
    yield
    for path, whole in closed.items():
        with copy_of(path).open("r+b") as file:
            file.write(whole[:128])


@pytest.fixture
def watching():
    processes = []
    yield lambda *arguments: processes.append(start("watch", *arguments, "--json")) or processes[-1]
    for process in processes:
        process.kill()
        process.communicate()


def test_a_rig_that_pauses_and_one_that_crashes_are_each_converted_once(tmp_path, out, watching):
    rig, log, store = tmp_path / "rig", tmp_path / "hook.log", Store()
    rig.mkdir()
    stream = [openephys.Stream(frames=36_000)]
    recordings = [openephys.Recording(stream), openephys.Recording(stream, after_play=10)]
    paused = openephys.write_session(tmp_path / "paused", experiments={1: recordings})
    crashed = openephys.write_session(tmp_path / "crashed", experiments={1: recordings[:1]}, seed=1)
    code = "import sys; open(sys.argv[1], 'a').write(sys.stdin.read())"
    hook = command_line(sys.executable, "-c", code, log)
    process = watching(rig, "-o", out, "--settle", 2, "--patience", 6, "--hook", hook, *sets(SUBJECT))
    wait_for(lambda: store.sightings.watched(rig))

    for _ in zip(range(STEPS), play(crashed, "recording1", rig / "crashed"), strict=False):
        pass
    for _ in play(paused, "recording1", rig / "paused"):
        pass
    time.sleep(0.5)
    busy = False
    for step, _ in enumerate(play(paused, "recording2", rig / "paused")):
        busy = busy or store.acquisitions.busy_disks()
        if step == STEPS // 2:
            time.sleep(2.5)
            assert {each.path.name: each.state for each in store.sightings.below(rig)}[
                "paused"
            ] == "recording"
        assert store.find(rig / "paused", out) is None
    assert busy

    lines = [json.loads(process.stdout.readline()) for _ in range(2)]
    wait_for(lambda: log.exists() and len(log.read_text().splitlines()) == 2)
    process.terminate()
    rest, logged = process.communicate()
    # Windows has no way to ask a process to end, and kills it.
    assert (process.returncode, rest) == (int(WINDOWS), "") and "Traceback" not in logged
    assert [json.loads(line) for line in log.read_text().splitlines()] == lines
    results = {Path(each["dataset_path"]).name: each for each in lines}
    assert any("as after a crash" in warning for warning in results["crashed"]["warnings"])
    for name, truth in (("paused", paused), ("crashed", crashed)):
        assert [step.action for step in store.history(results[name]["session_id"])].count("Write") == 1
        with read_nwb(results[name]["nwb_file_path"]) as file:
            written = np.concatenate([file.acquisition[key].data[:] for key in sorted(file.acquisition)])
        np.testing.assert_array_equal(written, np.concatenate([each.samples for each in truth.streams]))
    assert WINDOWS or not store.sightings.watched(rig)


@not_on_windows("it sends a POSIX signal")
def test_ctrl_c_leaves_the_worker_running_and_the_next_watcher_reports_it(tmp_path, out, watching):
    rig, store = tmp_path / "rig", Store()
    openephys.write_session(rig / "day1")
    first = watching(rig, "-o", out, "--settle", 0, *sets(SUBJECT))
    wait_for(lambda: any(each.session_id for each in store.sightings.below(rig)))
    first.send_signal(signal.SIGINT)
    assert (first.communicate()[0], first.returncode) == ("", 130)
    result = json.loads(watching(rig, "-o", out, "--settle", 3600).stdout.readline())
    assert result["verified"]
    assert [step.action for step in store.history(result["session_id"])].count("Launch") == 1


def test_a_folder_that_is_not_there_is_refused(tmp_path, out):
    status, document = nwbtui("watch", tmp_path / "nowhere", "-o", out)
    assert (status, document["error"]["code"]) == (2, "unreadable")
