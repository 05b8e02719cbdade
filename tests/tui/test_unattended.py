"""Watching, the inbox, and work that was begun elsewhere."""

import os
import time

import pytest

from nwbtui.agents.conversation.survey import scan
from nwbtui.agents.requests import Open
from nwbtui.core.progress import Progress
from nwbtui.core.public_json import Failure, Question
from nwbtui.core.session import Session
from nwbtui.core.sighting import Sighting
from nwbtui.recordings.demo import write_demo
from nwbtui.sessions.sessions import Sessions

FULL = Failure(
    code="disk_full", message="Cannot write [b]m14.nwb: the disk is full.", remedies=["Free some."]
)
SEX = Question(field="sex", prompt="What sex was the animal?")


def session_of(rig, path, output=None, **state):
    output = str(output or rig.output)
    rig.store.save(
        Session(id=path.name, dataset=next(scan(path)), output_dir=output, name=path.name, **state)
    )


def at_work(rig, path, progress, output=None):
    rig.store.leases.grant(path.name, os.getpid())
    rig.store.leases.beat(path.name, progress)
    session_of(rig, path, output, stage="converting")


def sight(rig, path, state, detail=""):
    rig.store.sightings.claim("headless", rig.folder, rig.output)
    rig.store.sightings.save(Sighting(path, rig.output, "openephys_binary", state, detail))


async def test_a_question_from_another_folder_comes_first_and_is_answered_in_its_chat(rig):
    rig.record("m12")
    path = write_demo(rig.folder.parent / "far" / "m9", channels=4, seconds=0.2)
    session = await Sessions().agents.send(Open(path=path, output_dir=rig.output.with_name("other")))
    app = rig.app()
    async with app.run_test(size=(80, 24)) as pilot:
        await rig.see(app, "Inbox (1)", "? question", "~/far/m9")
        await pilot.press("escape")
        await rig.see(app, "inbox 1", "○ new", gone=["Inbox ("])
        await pilot.press("i", "enter")
        await rig.see(app, 'or "skip"', "~/far/m9", "~/other", gone=["Inbox ("])
        await rig.type(pilot, "8 weeks")
        await rig.see(app, gone=["inbox 1"])
    assert rig.store.get(session.id).metadata["age"].value in ("P8W", "P56D")


async def test_incidents_are_dismissed_and_retried(rig):
    for name in ("m12", "m14"):
        session_of(rig, rig.record(name), stage="failed", error=FULL)
    app = rig.app()
    async with app.run_test(size=(80, 24)) as pilot:
        await rig.see(app, "Inbox (2)", FULL.message, "• Free some.", "r retries")
        await pilot.press("d")
        await rig.see(app, "Inbox (1)")
        await pilot.press("r")
        await rig.see(app, gone=["✗ incident"])
    assert rig.store.get("m12").dismissed
    assert rig.store.get("m14").error is None


async def test_a_conversion_to_another_output_folder_shows_its_progress(rig):
    at_work(rig, rig.record("m12"), Progress(phase="writing", done_bytes=1, total_bytes=4), rig.output / "b")
    app = rig.app()
    async with app.run_test(size=(80, 24)):
        await rig.see(app, "▶ converting", " 25%", "~/NWB/b")
        rig.store.leases.beat("m12", Progress(phase="paused"))
        await rig.see(app, "■ paused", "while a rig records")


async def test_what_another_watcher_sees_is_listed_and_converting_it_early_asks(rig):
    app = rig.app()
    async with app.run_test(size=(80, 24)) as pilot:
        await rig.see(app, "No recordings here.", gone=["watching"])
        path = rig.record("m12")
        sight(rig, path, "recording")
        await rig.see(app, "● watching", "● recording", "m12")
        await pilot.press("enter")
        await rig.see(app, "m12 is still being recorded")
        await pilot.press("n", "W")
        assert not app.backend.watching
        sight(rig, path, "queued")
        await rig.see(app, "○ queued")
        rig.store.sightings.release("headless")
        await rig.see(app, "○ new", gone=["● watching"])
    assert rig.store.sessions() == []


async def test_the_key_turns_watching_on_and_off_and_quitting_says_that_it_stops(rig, capsys):
    app = rig.app()
    async with app.run_test(size=(80, 24)) as pilot:
        await rig.see(app, "No recordings here.")
        for watched in (True, False, True):
            await pilot.press("W")
            await rig.until(lambda watched=watched: ("● watching" in rig.text(app)) == watched)
        await pilot.press("q")
        await rig.until(lambda: app.return_code is not None)
    assert "`nwbtui watch" in "".join(capsys.readouterr())
    assert not rig.store.sightings.watched(rig.folder)


def inbox(rig):
    # The question holds up the writing, so that tending starts no worker.
    session_of(rig, rig.record("m12"), questions=[SEX], reader_questions=[SEX])
    session_of(rig, rig.record("m14"), stage="failed", error=FULL)
    return ["Inbox (2)"]


def watching(rig):
    sight(rig, rig.record("m1"), "recording", "Its files are growing.")
    sight(rig, rig.record("m2"), "arriving")
    sight(rig, rig.record("m3"), "queued")
    at_work(rig, rig.record("m4"), Progress(phase="paused"))
    session_of(rig, rig.record("m5"), stage="failed", error=FULL, retry_at=time.time() + 600)
    return ["! retrying", "■ paused"]  # a row may get its progress one poll after its session


@pytest.mark.parametrize("size", [(80, 24), (120, 36)], ids=["80x24", "120x36"])
@pytest.mark.parametrize("prepare", [inbox, watching])
def test_screen(snap_compare, rig, prepare, size):
    signs = prepare(rig)

    async def settle(pilot):
        await rig.until(lambda: not pilot.app.backend.scanning)
        await rig.see(pilot.app, *signs)
        await pilot.pause(0.1)

    assert snap_compare(rig.app(), terminal_size=size, run_before=settle)
