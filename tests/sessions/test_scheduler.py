"""Takeovers, retries, incidents and the comparison with the disk."""

import asyncio
import os
import time

import pytest

from nwbtui.agents.conversion import agent
from nwbtui.agents.conversion.retries import WAITS_SECONDS
from nwbtui.agents.requests import Fail, Open, SetValues
from nwbtui.core.errors import NwbtuiError, unreadable
from nwbtui.core.progress import Progress
from nwbtui.sessions.sessions import Sessions
from nwbtui.sessions.worker import work
from nwbtui.store.store import Store
from tests.launchers import kill
from tests.running import SUBJECT, convert_here, read_nwb, wait_for


@pytest.fixture
def workers(silent):
    return silent.workers


@pytest.fixture
def sessions(silent):
    return Sessions()


@pytest.fixture
async def running(sessions, workers, demo, out):
    return (await sessions.convert(Open(path=demo, output_dir=out, values=SUBJECT))).id


@pytest.fixture
def finished(workers, demo, out):
    return convert_here(demo, out).session_id


def hurry(sessions, session_id):
    with sessions.store.edit(session_id) as session:
        assert session.retry_at is not None
        session.retry_at = 1.0


async def test_of_several_tending_at_once_one_takes_over(sessions, running, workers):
    assert await sessions.tend() == []
    kill(workers[0])
    assert (sessions.snapshots()[0].session.error.code, len(workers)) == ("interrupted", 1)
    acted = await asyncio.gather(*(Sessions().tend() for _ in range(4)))
    assert (sorted(acted), len(workers)) == ([[], [], [], [running]], 2)


async def test_a_silent_worker_elsewhere_loses_its_job_and_can_change_nothing(sessions, running, workers):
    sessions.store.leases.grant(running, os.getpid())
    old = Store()
    assert old.leases.take_up(running)
    sessions.store.database.query("UPDATE leases SET host = 'elsewhere'")
    assert await sessions.tend() == []
    sessions.store.database.query("UPDATE leases SET heartbeat = 0")
    assert await sessions.tend() == [running]
    for change in (
        lambda: old.save(old.get(running)),
        lambda: old.post(running, "conversion", "done"),
        lambda: old.leases.beat(running, Progress()),
        lambda: old.leases.release(running),
    ):
        with pytest.raises(NwbtuiError, match="taken from this worker"):
            change()
    assert sessions.store.leases.get(running).pid == workers[1].pid


async def test_a_hung_worker_is_ended_and_replaced(sessions, running, workers, monkeypatch):
    monkeypatch.setattr(agent, "WAKING_SECONDS", 0)
    sessions.store.database.query("UPDATE leases SET heartbeat = 0")
    assert await sessions.tend() == [running]
    assert workers[0].wait(10) and workers[1].poll() is None


@pytest.mark.parametrize("noticed", [True, False])
async def test_a_cancelled_session_is_never_restarted(sessions, running, workers, noticed):
    kill(workers[0])
    if noticed:
        sessions.snapshots()
    assert (await sessions.cancel(running)).error.code == "cancelled"
    await sessions.reconcile()
    assert (await sessions.tend(), sessions.incidents(), len(workers)) == ([], [], 1)


async def test_retries_back_off_and_end_in_an_incident_that_success_closes(sessions, running, demo, tmp_path):
    away = demo.rename(tmp_path / "away")
    await sessions.agents.send(Fail(session_id=running, failure=unreadable(demo, OSError()).failure))
    for wait in WAITS_SECONDS:
        session = sessions.store.get(running)
        assert session.retry_at - session.failed_at == pytest.approx(wait, abs=1)
        assert (await sessions.tend(), sessions.incidents()) == ([], [])
        hurry(sessions, running)
        assert await sessions.tend() == [running]
    (incident,) = sessions.incidents()
    assert (incident.session_id, incident.count, str(demo) in incident.cause) == (running, 7, True)
    away.rename(demo)
    await sessions.retry_incident(incident.id)
    await work(sessions, running)
    assert (sessions.snapshot(running).result().exit_status, sessions.incidents()) == (0, [])


async def test_a_retry_waits_for_a_changing_source_to_hold_still(sessions, running, workers, demo):
    kill(workers[0])
    with next(demo.rglob("continuous.dat")).open("ab") as file:
        file.write(bytes(800))
    await sessions.tend()
    assert (sessions.store.get(running).error.code, len(workers)) == ("source_changed", 1)
    hurry(sessions, running)
    await sessions.tend()
    assert sessions.store.get(running).running


async def test_nothing_is_written_into_an_empty_mount_point(sessions, running, workers, out):
    out.mkdir()
    with sessions.store.edit(running) as session:
        session.output_mount = str(out)
    kill(workers[0])
    await sessions.tend()
    session = sessions.store.get(running)
    assert (session.error.code, session.retry_at > time.time(), len(workers)) == ("output_away", True, 1)


async def test_the_inbox_holds_open_questions_and_an_answer_reaches_its_file(
    sessions, workers, demo, tmp_path
):
    first = (await asyncio.to_thread(convert_here, demo, tmp_path / "a", {})).session_id
    second = (await sessions.convert(Open(path=demo, output_dir=tmp_path / "b"))).id
    assert [session.id for session in sessions.inbox()] == [first, second]
    await sessions.agents.send(SetValues(session_id=first, values={"age": "8 weeks"}))
    assert (await sessions.tend(), [session.id for session in sessions.inbox()]) == ([first], [second])


async def test_a_deleted_file_is_an_incident_and_a_missing_disk_is_not(sessions, finished, out, tmp_path):
    unmounted = out.rename(tmp_path / "unmounted")
    await sessions.reconcile()
    out.mkdir()
    with sessions.store.edit(finished) as session:
        session.output_mount = str(out)
    await sessions.reconcile()
    assert sessions.incidents() == []

    with sessions.store.edit(finished) as session:
        session.output_mount = out.anchor
    await sessions.reconcile()
    assert [incident.code for incident in sessions.incidents()] == ["output_missing"]
    sessions.dismiss_incident(finished)
    await sessions.reconcile()
    assert (sessions.incidents(), await sessions.tend()) == ([], [])
    assert not sessions.snapshot(finished).result().verified

    out.rmdir()
    unmounted.rename(out)
    await sessions.reconcile()
    assert await sessions.tend() == [finished]
    await work(sessions, finished)
    assert sessions.snapshot(finished).result().exit_status == 0


async def test_a_changed_file_is_checked_again_and_only_our_leftovers_go(sessions, finished, out):
    import h5py

    for name in (".day1.nwb.partial", ".day1.nwb.checkpoint", ".day1.lock", ".other.nwb.partial"):
        (out / name).touch()
    with h5py.File(out / "day1.nwb", "r+") as file:
        next(iter(file["acquisition"].values()))["data"][5] += 1
    await sessions.reconcile()
    assert sorted(path.name for path in out.iterdir()) == [
        ".other.nwb.partial",
        "day1.nwb",
        "day1.report.json",
    ]
    assert await sessions.tend() == [finished]
    await work(sessions, finished)
    assert [incident.code for incident in sessions.incidents()] == ["verification_failed"]
    assert not sessions.snapshot(finished).result().verified


async def test_a_partial_that_a_retry_will_use_stays(sessions, running, workers, out):
    out.mkdir()
    partial = out / ".day1.nwb.partial"
    partial.touch()
    kill(workers[0])
    await sessions.reconcile()
    assert (partial.exists(), sessions.store.get(running).error.code) == (True, "interrupted")


def test_tending_reads_no_finished_session(sessions):
    statement = "EXPLAIN QUERY PLAN SELECT body FROM sessions WHERE due <= 1 ORDER BY due"
    assert "USING INDEX sessions_due" in sessions.store.database.query(statement)[0][-1]


async def test_an_edit_that_was_cut_short_is_finished(sessions, finished, out, monkeypatch):
    from nwbtui.nwb.edit import journal
    from nwbtui.nwb.edit.fields import write_values

    with monkeypatch.context() as crash:
        crash.setattr(journal, "_replay", lambda path, file: None)
        with journal.editing(out / "day1.nwb") as file:
            write_values(file, {"strain": "C57BL/6J"})
    await sessions.reconcile()
    assert await sessions.tend() == [finished]
    await work(sessions, finished)
    with read_nwb(out / "day1.nwb") as nwb:
        assert nwb.subject.strain == "C57BL/6J"
    assert sessions.snapshot(finished).result().exit_status == 0


async def test_a_real_worker_exits_once_its_lease_is_gone(demo, out):
    sessions = Sessions()
    session = await sessions.convert(Open(path=demo, output_dir=out, values=SUBJECT))
    leases = sessions.store.leases
    granted = leases.get(session.id)
    wait_for(lambda: leases.get(session.id).heartbeat != granted.heartbeat)
    leases.grant(session.id, os.getpid())
    wait_for(lambda: not granted.process())
    assert (sessions.store.get(session.id).stage, list(out.glob("*.nwb"))) == ("converting", [])
    assert leases.get(session.id).pid == os.getpid()
