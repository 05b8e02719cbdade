import asyncio
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest

from nwbtui.batch.dask import submit
from nwbtui.core.errors import NwbtuiError
from nwbtui.recordings.demo import write_demo
from nwbtui.sessions.sessions import Sessions
from tests.running import finish, read_nwb, start, wait_for
from tests.systems import needs_dask

distributed = pytest.importorskip("distributed")


@pytest.fixture
def dask(tmp_path):
    """A scheduler's address, and its two worker processes."""
    with distributed.LocalCluster(
        n_workers=0, host="127.0.0.1", dashboard_address=None, scheduler_kwargs={"dashboard": False}
    ) as local:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", local.scheduler_address]
        command += ["--host", "127.0.0.1", "--no-nanny", "--no-dashboard", "--nthreads", "1"]
        command += ["--local-directory", str(tmp_path / "dask")]
        workers = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            yield local.scheduler_address, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


@needs_dask
def test_a_killed_worker_costs_nothing(dask, tmp_path, out, home):
    address, workers = dask
    sources = [write_demo(tmp_path / "archive" / name, channels=32, seconds=2) for name in ("one", "two")]
    (home / "settings.toml").write_text(
        'lab = "Curie Lab"\ninstitution = "Sorbonne"\n[limits]\nmegabytes_per_second = 2\nlow_priority = false\n'
    )
    sessions = Sessions()
    process = start(
        "batch", tmp_path / "archive", "-o", out, "--scheduler", address, "--set", "age=P60", "--json"
    )

    def writing():
        assert process.poll() is None, process.communicate()
        return [
            each.session.id
            for each in sessions.snapshots()
            if each.progress and each.progress.phase == "writing"
        ]

    session_id = wait_for(writing)[0]
    assert asyncio.run(sessions.tend()) == []
    victim, child = next(
        (worker, child)
        for worker in workers
        for child in psutil.Process(worker.pid).children()
        if session_id in child.cmdline()
    )
    victim.kill()
    assert not sessions.store.get(session_id).output_path("").exists()
    wait_for(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE, 5)

    status, reply = finish(process)
    assert status == 0, reply
    assert sorted(path.name for path in out.iterdir()) == [
        "one.nwb",
        "one.report.json",
        "two.nwb",
        "two.report.json",
    ]
    for source, result in zip(sources, reply["results"], strict=True):
        chat = [message.text for message in sessions.chat(result["session_id"])]
        assert result["verified"] and sum(text.startswith("Wrote and verified") for text in chat) == 1
        stored = np.fromfile(next(Path(source).rglob("continuous.dat")), "<i2").reshape(-1, 32)
        with read_nwb(result["nwb_file_path"]) as nwb:
            series = next(each for each in nwb.acquisition.values() if hasattr(each, "electrodes"))
            assert np.array_equal(series.data[:], stored)
            assert (nwb.lab, nwb.institution) == ("Curie Lab", "Sorbonne")


@needs_dask
def test_an_unreachable_scheduler_is_named(monkeypatch, out):
    monkeypatch.setattr(submit, "CONNECT_SECONDS", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(NwbtuiError, match=address), submit.connected(address, Sessions(), out):
            pass


def test_a_missing_extra_gives_the_install_command(monkeypatch, out):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(NwbtuiError) as caught, submit.connected("unused", Sessions(), out):
        pass
    assert "nwbtui[cluster]" in caught.value.failure.remedies[0]


def test_a_worker_says_what_it_has_installed(monkeypatch):
    import cloudpickle

    entry = cloudpickle.dumps(submit._entry())
    assert cloudpickle.loads(entry)("0.0.0", "")[1].startswith("nwbtui ")
    monkeypatch.setitem(sys.modules, "nwbtui", None)
    assert cloudpickle.loads(entry)("0.0.0", "") == (socket.gethostname(), "no nwbtui")


def test_a_folder_of_the_same_name_is_not_the_shared_one(demo, out):
    from nwbtui.agents.requests import Open
    from nwbtui.batch.dask.task import Job, _check_paths

    session = asyncio.run(Sessions().agents.send(Open(path=demo, output_dir=out)))
    out.mkdir()
    with pytest.raises(NwbtuiError, match=r"cannot see .*out"):
        _check_paths(Job(session=session, marker=str(out / ".marker"), settings={}, rules=None))
