"""From the browser to the validation tree, with the real worker."""

import pynwb

from nwbtui.agents.requests import Open
from nwbtui.sessions.sessions import Sessions


async def test_skip_then_answer_gives_a_verified_file_with_the_answer(rig):
    rig.record("m12")
    app = rig.app()
    async with app.run_test(size=(80, 24)) as pilot:
        await rig.see(app, "○ new", "Enter converts")
        assert rig.store.sessions() == []
        await pilot.press("enter")
        await rig.see(app, 'or "skip"', gone=["Recordings ─"])
        await pilot.press(*"skip", "enter")
        await rig.see(app, "Skipped, and still open: age")
        await pilot.press("f5")
        await rig.see(app, "✗ Critical", "? needs you")
        await pilot.press("f3")
        await rig.type(pilot, "8 weeks")
        await rig.see(app, "✓ done")
        await pilot.press("f5")
        await rig.see(app, "0 critical", gone=["✗ Critical"])
        await pilot.press("tab")
        await rig.see(app, "~/NWB/m12.nwb  verified", "holds all of the data")
        await pilot.press("tab")
        await rig.see(app, "Wrote the file", "Heard you")
    [session] = rig.store.sessions()
    with pynwb.NWBHDF5IO(rig.output / "m12.nwb") as io:
        assert io.read().subject.age == session.metadata["age"].value
    assert session.metadata["age"].value in ("P8W", "P56D")


async def test_cancel_retry_and_quit_leave_the_conversion_running(rig, capsys):
    rig.record("m12")
    app = rig.app()
    async with app.run_test(size=(120, 36)) as pilot:
        await rig.see(app, "○ new")
        await pilot.press("c")
        await rig.see(app, 'or "skip"', gone=["▶ opening"])
        # Held still, while it cannot hold the store, so that it does not finish before it is cancelled.
        [session] = rig.store.sessions()
        worker = rig.store.leases.get(session.id).process()
        with rig.store.database.transaction():
            worker.suspend()
        await pilot.press("f8", "n")
        assert not rig.store.leases.get(session.id).cancel
        await pilot.press("f8", "y")
        worker.resume()
        await rig.see(app, "■ cancelled", "was cancelled")
        assert not list(rig.output.glob("*.nwb"))
        await rig.type(pilot, "retry")
        await rig.see(app, "▶ ", gone=["■ cancelled"])
        await pilot.press("ctrl+q")
        await rig.until(lambda: app.return_code is not None)
    assert "1 conversion will carry on" in "".join(capsys.readouterr())
    async for snapshot in Sessions().follow(session.id):
        assert snapshot.session.error is None
    assert snapshot.result().verified


async def test_a_session_from_elsewhere_shows_up_and_its_values_can_be_edited(rig):
    path = rig.record("m12")
    app = rig.app()
    async with app.run_test(size=(120, 36)) as pilot:
        await rig.see(app, "○ new")
        session = await Sessions().agents.send(Open(path=path, output_dir=rig.output))
        rig.store.post(session.id, "conversion", "A later message.")
        await rig.see(app, "? needs you", "Mus musculus", "A later message.")
        question = f"? {session.next_question.prompt[:20]}"
        await rig.until(
            lambda: -1 < (screen := rig.text(app)).find("A later message.") < screen.find(question)
        )
        await pilot.press("f4", "down", "enter")
        await rig.see(app, "Enter saves")
        await pilot.press("enter")
        await rig.see(app, gone=["Enter saves"])
        assert rig.store.get(session.id).metadata["species"].source != "user"
        await pilot.press("down", "enter")
        await rig.see(app, "Enter saves")
        await rig.type(pilot, "purple")
        await rig.see(app, "✗ ", "Enter saves")
        await rig.type(pilot, "P60")
        await rig.see(app, "P60D (60 days)", "From user", gone=["Enter saves"])
    assert rig.store.get(session.id).metadata["age"].value == "P60D"


async def test_a_refused_conversion_is_explained_in_the_chat(rig):
    rig.output = rig.record("m12") / "inside"
    app = rig.app()
    async with app.run_test(size=(80, 24)) as pilot:
        await rig.see(app, "○ new")
        await pilot.press("f5", "c")
        await rig.see(app, "✗ failed", "is inside the recording", "• Choose an output folder")
    assert not rig.output.exists()
