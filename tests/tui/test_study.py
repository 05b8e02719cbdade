"""The study, which is the app's home."""

import shutil

import pytest

from nwbtui.core.processes import using_launcher
from nwbtui.recordings.demo_study import RECIPE, write_study
from nwbtui.tui.state import last_look, recording_list
from tests.launchers import AllHere
from tests.tui.test_snapshots import finished


def cursor(rig, app):
    return next(line for line in rig.text(app).splitlines() if line.startswith("│▌"))


@pytest.fixture
def study(rig):
    return write_study(rig.folder, 4, subjects=("m2", "m10"), seconds=2)


@pytest.mark.parametrize("size", [(80, 24), (120, 36)], ids=["80x24", "120x36"])
def test_picture(snap_compare, rig, study, size):
    async def settle(pilot):
        await rig.see(pilot.app, "4 sessions", "model: off", gone=["scanning"])

    assert snap_compare(rig.app(study=True), terminal_size=size, run_before=settle)


async def test_a_session_is_found_opened_and_left(rig, study):
    (rig.folder / "spare").mkdir()
    shutil.copy(study[0].video, rig.folder / "spare")
    app = rig.app(study=True)
    async with app.run_test(size=(80, 24)) as pilot:
        screen = await rig.see(
            app, "5 sessions", "convert alone", "There is no recipe yet", gone=["scanning"]
        )
        assert screen.index("▾ m2") < screen.index("▾ m10")
        # None of these letters quits, converts or packs.
        await pilot.press(*"/qcP")
        await rig.see(app, "No session fits", "0 of 5")
        await pilot.press("ctrl+u", *"M10 03-06", "enter", "enter")
        await rig.see(app, "─ Chat ─", "m10/2024-03-06/", "Enter converts it", "esc Study")
        await pilot.press("f4", "escape")
        await rig.see(app, "1 of 5", gone=["▾ m2"])
        await pilot.press("escape", "left")
        await rig.see(app, "▾ m2", "▸ m10")
        await pilot.press("space")
        await rig.see(app, "2 marked")
        await pilot.press("c")
        await rig.see(app, "dry run", "2 recordings")
        await pilot.press("escape", "space", "enter", "down", "f2")
        await rig.see(app, "5 recordings")
        assert "m10_20240305" in cursor(rig, app)
        await pilot.press("home", "escape")
        await rig.see(app, "─m2/2024-03-05─")
        await pilot.press("P", "C")
        await rig.see(app, "dry run", "4 recordings")
    assert rig.store.sessions() == []


async def test_a_session_is_converted_packed_and_outlives_its_original(rig):
    (session,) = write_study(rig.folder, 1, recipe=RECIPE)
    app = rig.app(study=True)
    with using_launcher(AllHere()):
        async with app.run_test(size=(80, 24)) as pilot:
            await rig.see(app, "c converts this session")
            await pilot.press("c")
            await rig.see(app, "1 session · 1 ready", "✓ face.mp4", "Keep the original until P")
            assert f"✓ {len(session.pulses['trial_start'])} " in cursor(rig, app)
            await pilot.press("P")
            await rig.see(app, "MB may go", "The original may go")
            shutil.rmtree(session.folder)
            await pilot.press("r")
            await rig.see(app, "original gone", gone=["may go"])


async def test_remembered_rows_give_way_to_the_disk_and_the_store(rig, monkeypatch):
    monkeypatch.setattr(last_look, "FEWEST", 2)
    monkeypatch.setattr(recording_list, "SESSIONS_AT_ONCE", 1)
    rig.record("m12")
    gone = rig.record("m14")
    app = rig.app(study=True)
    async with app.run_test():
        await rig.see(app, "2 sessions", gone=["scanning"])
        await rig.until(lambda: last_look.remembered(rig.folder, rig.output))
    rows = [(each, each.last_row) for each in last_look.remembered(rig.folder, rig.output)]
    packed = {"may_delete": True, "next_action": "delete", "next_step": "may go"}
    last_look.remember(rig.folder, rig.output, [(each, row.model_copy(update=packed)) for each, row in rows])
    recalled = [each.last_row for each in last_look.remembered(rig.folder, rig.output)]
    assert [(row.may_delete, row.next_step) for row in recalled] == [(False, "checking…")] * 2
    shutil.rmtree(gone)
    finished(rig)
    with monkeypatch.context() as patch:
        patch.setattr(last_look, "FEWEST", 1)
        (stored,) = last_look._stored(rig.folder, rig.output)
        assert (stored.name, stored.last_row.subject_id, stored.last_row.ready) == ("m12", "m12", False)
        assert last_look._stored(rig.folder, rig.output.parent) == []
    app = rig.app(study=True)
    async with app.run_test():
        await rig.see(app, "1 session ", "✗ no", "DANDI", gone=["scanning", "m14", "checking"])


async def test_a_key_in_the_study_never_acts_on_the_file_of_the_session_last_opened(rig, fixed_reviews):
    rig.record("m12")
    rig.record("m14")
    finished(rig)
    app = rig.app(study=True)
    async with app.run_test(size=(80, 24)) as pilot:
        await rig.see(app, "2 sessions", "✗ no", gone=["scanning"])
        await pilot.press(*"/m12", "enter", "enter")
        await rig.see(app, "2 critical")
        await pilot.press("escape", "/", "ctrl+u", *"m14", "enter", "v")
        assert "m12" not in await rig.see(app, "1 Traces")
