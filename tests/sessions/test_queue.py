"""One queue and one scheduler: limits that hold across processes, and work that outlives whoever asked for it."""

import asyncio
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import psutil
import pytest

from nwbtui.agents.requests import Fail
from nwbtui.batch import Batch
from nwbtui.core.errors import unreadable
from nwbtui.core.options import Conversion
from nwbtui.core.quota import Quota
from nwbtui.core.settings import save_settings
from nwbtui.recordings.demo import write_demo
from nwbtui.sessions.roots import Roots
from nwbtui.sessions.sessions import Sessions
from nwbtui.store.rows import SAVE, row_of
from nwbtui.store.schema import MIGRATIONS
from nwbtui.store.store import Store
from tests.launchers import kill
from tests.running import SUBJECT, finish, nwbtui, start, wait_for
from tests.server.serving import Server
from tests.systems import needs_links

ONE = Quota(name="one at a time", at_once=1)
APP = """
import sys
from pathlib import Path
from nwbtui.tui.app import NwbtuiApp
NwbtuiApp(Path(sys.argv[1]), Path(sys.argv[2]), use_model=False).run(headless=True)
"""


@pytest.fixture
def requests(tmp_path, out):
    def make(number):
        paths = (write_demo(tmp_path / "rig" / f"day{n}", channels=4, seconds=0.2) for n in range(number))
        return [Conversion(path=path, output_dir=out, values=SUBJECT) for path in paths]

    return make


def running(store):
    return sorted(session.name for session in store.running())


def test_a_server_s_limit_holds_against_an_app_and_a_watcher(tmp_path, monkeypatch):
    server = Server(tmp_path, "--jobs", 1)
    monkeypatch.setenv("NWBTUI_HOME", str(server.home))
    store, others, writers = server.store, [], set()
    try:
        for number in range(6):
            server.begin(
                write_demo(server.root / f"day{number}", channels=4, seconds=0.2), metadata={"age": "P60"}
            )
        others += [
            subprocess.Popen([sys.executable, "-c", APP, server.root, server.out], stdin=subprocess.DEVNULL),
            start("watch", server.root, "-o", server.out, "--jobs", 4, "--settle", 0),
        ]
        while not all(session.up_to_date for session in store.sessions()):
            with store.database.transaction():
                sessions = store.sessions()
                working = [store.leases.get(each.id).pid for each in sessions if each.running]
            assert len(working) <= 1 and not any(each.error for each in sessions)
            writers.update(working)
            time.sleep(0.02)
        assert len(writers) == len(store.sessions()) == 6
        assert store.sightings.watched(server.root) and all(each.poll() is None for each in others)
    finally:
        server.close()
        for each in others:
            each.kill()
            each.communicate()


async def test_a_job_keeps_its_quota_whoever_tends_or_asks_again(requests, silent):
    first, second, third = requests(3)
    for each in (first, second, third):
        await Sessions().convert(each, ONE)
    other = Sessions()
    await other.tend()
    await other.convert(second, Quota(name="a watcher's", at_once=4))
    waiting = await other.convert(third)
    assert (running(other.store), waiting.status()) == (["day0"], "queued")
    await other.cancel(other.store.find(second.path, second.output_dir).id)
    failure = unreadable(first.path, OSError()).failure
    await other.agents.send(Fail(session_id=other.store.running()[0].id, failure=failure))
    await other.tend()
    assert running(other.store) == ["day2"]
    with other.store.edit(other.store.find(first.path, first.output_dir).id) as session:
        session.retry_at = 1.0
    await other.tend()
    assert (running(other.store), len(silent.workers)) == (["day2"], 2)


async def test_the_jobs_setting_limits_all_fronts_together(requests, silent):
    save_settings({"limits": {"jobs": 2}})
    sessions = Sessions()
    for request, quota in zip(requests(3), (ONE, Quota(name="another", at_once=4), None), strict=True):
        await sessions.convert(request, quota)
    assert running(sessions.store) == ["day0", "day1"]
    kill(silent.workers[0])
    await sessions.tend()
    assert len(running(sessions.store)) == 2


@needs_links
async def test_another_process_holds_a_server_s_job_to_its_roots(requests, silent, tmp_path, out):
    (request,) = requests(1)
    served = Sessions.within(Roots([tmp_path / "rig"], out), at_once=0, most_waiting=5)
    session = await served.convert(request)
    (tmp_path / "private").mkdir()
    (request.path / "link").symlink_to(tmp_path / "private")
    Sessions.within(Roots([tmp_path / "rig"], out), at_once=1, most_waiting=5)
    await Sessions().tend()
    assert (Store().get(session.id).error.code, silent.workers) == ("outside_root", [])


@pytest.mark.usefixtures("real_starts")
def test_a_batch_carries_on_after_its_command_is_killed(requests, tmp_path, out, home):
    requests(2)
    store = Store()
    process = start("batch", tmp_path / "rig", "-o", out, "--jobs", 1, "--set", "age=P60")
    wait_for(store.running)
    process.kill()
    process.communicate()
    wait_for(lambda: [each.status() for each in store.sessions()] == ["done", "done"])
    wait_for(
        lambda: not any(str(home) in (p.info["cmdline"] or ()) for p in psutil.process_iter(["cmdline"]))
    )
    assert store.database.query("SELECT * FROM queue") == []


async def test_a_request_that_fails_with_nobody_following_is_an_incident(requests, silent, tmp_path):
    (request,) = requests(1)
    sessions = Sessions()
    Batch(sessions, [tmp_path / "gone"], request, jobs=1).submit()
    await sessions.scheduler.advance(*sessions.store.queue.request_quotas())
    (incident,) = sessions.incidents()
    assert (incident.code, incident.dataset_path) == ("unreadable", str(tmp_path / "gone"))
    sessions.dismiss_incident(incident.id)
    assert sessions.incidents() == []


async def test_after_a_power_cut_the_app_or_a_watcher_takes_a_batch_up(requests, silent):
    sessions = Sessions()
    first, second = requests(2)
    Batch(sessions, [first.path, second.path], first, jobs=1).submit()
    await sessions.tend()
    assert len(silent.others) == 1
    sessions.store.database.query("UPDATE quotas SET pid = NULL")
    await sessions.tend()
    await sessions.tend()
    assert len(silent.others) == 2
    assert [item.path for item in Batch.left_in_queue(sessions, first).items] == [first.path, second.path]


async def test_what_a_lost_cluster_had_not_begun_is_not_converted_here(requests, silent):
    sessions = Sessions()
    (request,) = requests(1)
    Batch(sessions, [request.path], request, jobs=64, cluster=object()).submit()
    sessions.store.database.query("UPDATE quotas SET pid = NULL")
    await sessions.tend()
    assert (sessions.store.queue.places(), silent.workers, silent.others) == ({}, [], [])


async def test_what_waited_in_a_store_of_version_1_is_queued_under_the_server_s_limit(
    requests, silent, tmp_path, out
):
    opened = [await Sessions().open(request) for request in requests(3)]
    (old := tmp_path / "old").mkdir()
    with closing(sqlite3.connect(old / "store.sqlite")) as raw:
        raw.executescript(";".join([*MIGRATIONS[0], "PRAGMA user_version = 1"]))
        raw.executemany(SAVE, map(row_of, opened))
        raw.commit()
    served = Sessions.within(Roots([tmp_path / "rig"], out), at_once=1, most_waiting=5, home=old)
    await served.tend()
    assert (running(served.store), served.incidents()) == (["day0"], [])


def test_a_front_s_request_does_not_undo_what_the_session_kept(requests, silent):
    (request,) = requests(1)
    sessions = Sessions()
    asyncio.run(sessions.open(request.model_copy(update={"compression": "small", "timezone": "Asia/Tokyo"})))
    save_settings({"compression": "fast", "timezone": "Europe/Berlin"})
    session = asyncio.run(sessions.open(request))
    assert (session.compression, session.timezone) == ("small", "Asia/Tokyo")


def test_every_front_gives_one_status(requests, tmp_path, out):
    from nwbtui.tui.state.row import Recording

    (request,) = requests(1)
    (request.path / "camera.bin").write_bytes(b"frames")
    status, batch = nwbtui("batch", tmp_path / "rig", "-o", out, "--set", "age=P60")
    (session,) = Store().sessions()
    table, _ = start("sessions").communicate()
    assert (status, batch["results"][0]["status"], table.splitlines()[1].split()[2]) == (
        0,
        "partial",
        "partial",
    )
    assert Recording(session.dataset, "day0", "", session.checked()).state.label == "! partial"


def test_a_batch_s_worker_stays_for_the_next_job_and_its_crash_costs_one(requests, tmp_path, out):
    requests(3)
    store, workers = Store(), {}
    process = start("batch", tmp_path / "rig", "-o", out, "--jobs", 1, "--set", "age=P60", "--json")

    def has_begun(name):
        for session in store.running():
            if lease := store.leases.get(session.id):
                workers[session.name] = lease.pid
        return name in workers

    wait_for(lambda: has_begun("day1"))
    psutil.Process(workers["day1"]).kill()
    assert workers["day0"] == workers["day1"]
    status, reply = finish(process)
    assert (status, [each["status"] for each in reply["results"]]) == (0, ["done"] * 3)
    assert [each.failures for each in reversed(store.sessions())] == [0, 1, 0]
