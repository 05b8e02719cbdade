"""The watcher on real files, with a clock that the test moves and the worker's part in this process."""

import asyncio
import errno
import shutil
import sys

import pytest
import watchfiles

from nwbtui.agents.requests import Open
from nwbtui.core.outputs import stamp_of
from nwbtui.core.public_json import Result
from nwbtui.sessions.sessions import Sessions
from nwbtui.sessions.worker import work
from nwbtui.watch import Watcher
from nwbtui.watch.hook import Hook
from tests.rigs import catalogue, openephys
from tests.running import SUBJECT, read_nwb, wait_for


class Here(Sessions):
    """Only writes when told to, since most cases are settled once a recording has been opened."""

    def __init__(self):
        super().__init__()
        self.opened, self.writes = [], False

    async def convert(self, request, quota=None):
        session = await self.open(request)
        self.opened.append(request.path.name)
        if not self.writes:
            return await self.cancel(session.id)
        if session.can_write:
            await work(self, session.id)
        return self.store.get(session.id)


class Rig:
    def __init__(self, folder, out):
        self.folder, self.out, self.now, self.results = folder, out, 1000, []
        self.sessions, self.watchers = Here(), []
        folder.mkdir()

    def watch(self, **options):
        options = {"settle": 60, "poll": True, "values": SUBJECT, "timezone": "UTC"} | options
        self.watchers.append(
            Watcher(
                self.sessions,
                self.folder,
                self.out,
                clock=lambda: self.now,
                on_result=lambda state, result: self.results.append(result),
                **options,
            )
        )

    async def wait(self, *steps):
        for seconds in steps:
            self.now += seconds
            for watcher in self.watchers:
                await watcher.round()
                while others := asyncio.all_tasks() - {asyncio.current_task()}:
                    await asyncio.wait(others)
                    await watcher.round()
        return {each.path.name: each.state for each in self.sessions.store.sightings.below(self.folder)}

    async def settle(self):
        return await self.wait(11, 61)

    async def stop(self):
        await self.watchers.pop(0).close()

    def record(self, name, **options):
        return openephys.write_session(self.folder / name, **options)


@pytest.fixture
async def rig(tmp_path, monkeypatch):
    # On a busy machine, a round would leave some recordings for the next.
    monkeypatch.setattr("nwbtui.watch.tracker.ROUND_SECONDS", 600)
    rig = Rig(tmp_path / "rig", tmp_path / "rig" / "nwb")
    yield rig
    while rig.watchers:
        await rig.stop()


async def test_a_recording_is_converted_once_and_kept_up_to_date(rig):
    rig.sessions.writes = True
    rig.watch(values={field: text for field, text in SUBJECT.items() if field != "age"})
    path = rig.record("day1").path
    assert await rig.wait(0, 59) == {"day1": "arriving"}
    assert await rig.wait(2) == {"day1": "needs you"}
    assert rig.results[0].verified and [each.field for each in rig.results[0].questions] == ["age"]

    (path / "notes.txt").write_text("age: P60\n")
    assert await rig.settle() == {"day1": "done"}
    with read_nwb(rig.out / "day1.nwb") as file:
        assert file.subject.age == "P60D"

    recordings = [openephys.Recording(), openephys.Recording(after_play=10)]
    shutil.rmtree(path / "Record Node 101")
    rig.record("day1", experiments={1: recordings, 2: [openephys.Recording()]})
    assert await rig.wait(11) == {"day1": "arriving"}
    assert await rig.wait(61) == {"day1": "done"}
    assert [len(each.nwb_files) for each in rig.results] == [1, 1, 2]
    with read_nwb(rig.out / "day1.nwb") as file:
        assert sum(len(each.data) for each in file.acquisition.values()) == 6000

    stamp = stamp_of(rig.out / "day1.nwb")
    path.rename(rig.folder / "renamed")
    assert await rig.settle() == {"renamed": "done"}
    await rig.stop()
    rig.watch()
    assert await rig.wait(0) == {"renamed": "done"}
    await rig.settle()
    assert (len(rig.results), len(rig.sessions.opened), stamp_of(rig.out / "day1.nwb")) == (3, 3, stamp)
    assert [each.dataset.dataset_path for each in rig.sessions.store.sessions()] == [
        str(rig.folder / "renamed")
    ]


async def test_what_was_converted_by_hand_is_done_at_once(rig):
    rig.sessions.writes = True
    await rig.sessions.convert(Open(path=rig.record("day1").path, output_dir=rig.out, values=SUBJECT))
    rig.watch()
    assert await rig.wait(0) == {"day1": "done"}
    await rig.settle()
    assert (rig.sessions.opened, rig.results) == (["day1"], [])


async def test_a_stalled_copy_waits_and_is_converted_with_its_loss_named_in_the_end(rig):
    rig.sessions.writes = True
    samples = rig.record("day1").streams[0].folder / "continuous.dat"
    whole = samples.read_bytes()
    openephys.cut(samples, len(whole) // 2)
    rig.watch()
    assert await rig.wait(0, 61, 1100) == {"day1": "arriving"}
    assert not rig.sessions.store.acquisitions.busy_disks()
    assert await rig.wait(60) == {"day1": "needs you"}
    assert "cut short" in rig.results[0].receipt.losses[0]
    samples.write_bytes(whole)
    assert await rig.settle() == {"day1": "done"}
    assert rig.results[1].receipt.holds_all_data


async def test_a_folder_is_seen_when_it_loses_its_temporary_name_or_is_moved_in(rig, tmp_path):
    rig.record("day1.partial")
    rig.watch()
    assert await rig.settle() == {}
    (rig.folder / "day1.partial").rename(rig.folder / "day1")
    openephys.write_session(tmp_path / "mouse" / "day2")
    (tmp_path / "mouse").rename(rig.folder / "mouse")
    assert await rig.wait(11) == {"day1": "arriving", "day2": "arriving"}
    await rig.wait(61)
    assert rig.sessions.opened == ["day1", "day2"]


async def test_cancelled_and_unusable_recordings_are_left_until_their_data_changes(rig):
    path = rig.record("cancelled").path
    header = next(rig.record("broken").path.rglob("structure.oebin"))
    whole = header.read_text()
    header.write_text("{")
    rig.watch()
    assert await rig.wait(0, 61, 1200) == {"cancelled": "failed", "broken": "failed"}
    (path / "notes.txt").write_text("age: P60\n")
    await rig.stop()
    rig.watch()
    await rig.wait(0, 61, 1200)
    assert [each.error.code for each in rig.results] == ["cancelled", "malformed_header"]
    header.write_text(whole)
    await rig.settle()
    assert rig.sessions.opened == ["cancelled", "broken"]


async def test_a_folder_may_disappear_and_return(rig, tmp_path):
    rig.record("day1")
    rig.watch()
    await rig.settle()
    rig.folder.rename(tmp_path / "away")
    assert await rig.settle() == {}
    openephys.write_session(tmp_path / "away" / "day2")
    (tmp_path / "away").rename(rig.folder)
    await rig.settle()
    assert rig.sessions.opened == ["day1", "day2"]


@pytest.mark.parametrize("code", ["unreadable", "source_changed"])
async def test_a_failure_is_tried_again_once_its_cause_has_passed(rig, tmp_path, code):
    path = rig.record("day1").path
    rig.watch()
    await rig.settle()
    with rig.sessions.store.edit(rig.results[0].session_id) as session:
        session.error.code = code
    if code == "unreadable":
        path.rename(tmp_path / "away")
        await rig.settle()
        (tmp_path / "away").rename(path)
    else:
        (path / "notes.txt").write_text("age: P60\n")
    await rig.settle()
    await rig.settle()
    assert rig.sessions.opened == ["day1", "day1"]


async def test_a_second_watcher_stands_by_and_takes_over(rig):
    sightings = rig.sessions.store.sightings
    rig.record("day1")
    rig.watch()
    rig.watch()
    await rig.settle()
    await rig.stop()
    assert not sightings.watched(rig.folder)
    _, mark = sightings.changed_since(rig.folder, 0)
    rig.record("day2")
    await rig.settle()
    assert sightings.watched(rig.folder / "day2")
    assert [each.path.name for each in sightings.changed_since(rig.folder, mark)[0]] == ["day2"]
    assert (rig.sessions.opened, len(rig.results)) == (["day1", "day2"], 2)


async def test_with_no_events_to_be_had_it_polls(rig, monkeypatch, caplog):
    def refuse(*paths, **options):
        raise OSError(errno.ENOSPC, "OS file watch limit reached")

    monkeypatch.setattr(watchfiles, "watch", refuse)
    rig.watch(poll=False)
    await rig.wait(0)
    rig.record("day1")
    await rig.settle()
    assert rig.sessions.opened == ["day1"] and "so it is polled" in caplog.text


async def test_a_question_holds_nothing_up_and_companions_are_left_alone(rig):
    rig.sessions.writes = True
    catalogue.phy(rig.folder / "a_sorting")
    catalogue.whitematter(rig.folder / "b_raw")
    rig.record("day1")
    rig.watch()
    states = await rig.settle()
    assert states.pop("day1") == "done" and list(states.values()) == ["needs you"]
    assert [bool(each.nwb_files) for each in rig.results] == [False, True]


@pytest.mark.parametrize(
    ("code", "logged"),
    [
        ("import sys; sys.exit(sys.stdin.read()[:19])", 'status 1. {"session_id": "a1"'),
        ("import time; time.sleep(60)", "ran out of time"),
        (None, "Cannot run the hook"),
    ],
)
def test_a_hook_that_fails_is_only_logged(code, logged, caplog):
    hook = Hook(
        [sys.executable, "-c", code] if code else "no-such-program; echo", 0.1 if "time" in logged else 60
    )
    hook.start(Result(session_id="a1", dataset_path="day1", workflow_stage="completed"))
    wait_for(lambda: hook.tend() or caplog.text)
    assert logged in caplog.text
