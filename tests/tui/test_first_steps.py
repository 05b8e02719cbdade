"""What a new user does and reads before knowing the keys."""

from textual.content import Content
from textual.events import Key, Paste

from nwbtui.agents.requests import Open
from nwbtui.cli.convert import _open_app
from nwbtui.core.public_json import Receipt, ReceiptEntry
from nwbtui.core.settings import load_settings, settings_file
from nwbtui.sessions.sessions import Sessions
from nwbtui.tui.app import NwbtuiApp
from nwbtui.tui.safe_text import broken_at_slashes, hanging
from tests.agents.talking import as_finished
from tests.tui.test_snapshots import AGE, opened

FOLDER = "Record Node 101/experiment1/recording1/continuous/File_Reader-100.example_data/"


async def test_an_answer_that_is_typed_in_the_list_reaches_the_chat(rig, monkeypatch):
    monkeypatch.setattr("nwbtui.sessions.scheduler.Scheduler._has_place", lambda *_: False)
    session = await Sessions().agents.send(Open(path=rig.record("m12"), output_dir=rig.output))
    rig.record("m14")
    app = rig.app()
    async with app.run_test(size=(80, 24)) as pilot:
        await rig.see(app, "Inbox (1)")
        await pilot.press("escape")
        await rig.see(app, "2 recordings · type to answer", "^q Quit", "inbox 1 (^N)")
        await pilot.press("down")
        await rig.see(app, "r rescans", " q Quit")
        await pilot.press("k", "j", "k")
        await rig.until(lambda: (app.screen.panes.active, app.screen.shown.name) == ("recordings", "m12"))

        # In one burst, as over a slow line. The first letter would change the theme.
        for key in (*"ten weeks", "enter"):
            app.post_message(Key(key.replace(" ", "space"), key if len(key) == 1 else None))
        await rig.see(app, "Understood: age 70 days.")
        assert rig.store.get(session.id).metadata["age"].value == "P70D"
        assert not settings_file().exists()

        with rig.store.edit(session.id) as stored:
            stored.questions = [AGE]
        await pilot.press("escape")
        await rig.see(app, "type to answer")
        app.post_message(Paste("P60"))
        await rig.until(lambda: getattr(app.focused, "value", "") == "P60")


async def test_a_recording_with_no_samples_is_not_offered_as_ready(rig):
    for name in ("events left", "nothing left"):
        [samples] = rig.record(name).rglob("continuous.dat")
        samples.unlink()
    for each in (rig.folder / "nothing left").rglob("*.npy"):
        each.unlink()
    app = rig.app()
    async with app.run_test(size=(80, 24)) as pilot:
        await rig.see(
            app, "2 recordings · ", "It has no samples.", "only the events", gone=["Enter converts"]
        )
        await pilot.press("down")
        await rig.see(app, "It cannot be converted as it is.", gone=["Enter converts"])
        await pilot.press("enter")
        await rig.see(app, "• If it is a copy", "Enter tries again")


async def test_the_receipt_names_a_folder_once_and_cuts_no_name(rig):
    path = rig.record("m12")
    names = ("continuous.dat", "timestamps.npy")
    files = [ReceiptEntry(path=str(path / FOLDER / name), fate="converted") for name in names]
    opened(rig, receipt=Receipt(holds_all_data=True, statement="All.", files=files), written_fingerprint="")
    app = rig.app()
    async with app.run_test(size=(80, 24)) as pilot:
        await rig.see(app, "From notes.md")
        await pilot.press("f6")
        shown = [line.strip("│").rstrip() for line in (await rig.see(app, "Converted (2)")).splitlines()]
        assert shown[shown.index(" Converted (2)") + 1 :][:4] == [
            " Record Node 101/experiment1/recording1/continuous/",
            "  File_Reader-100.example_data/",
            "   ✓ continuous.dat",
            "   ✓ timestamps.npy",
        ]
        await pilot.resize_terminal(100, 24)
        await rig.see(app, FOLDER)


def test_wrapping_keeps_every_character_and_the_width():
    text = f"✗ {FOLDER}{'長' * 30}.dat is missing."
    for width in (20, 41, 75):
        for wrapped in (hanging(Content(text), width), broken_at_slashes(Content(text), width)):
            assert "".join(wrapped.plain.split()) == "".join(text.split())
            assert max(line.cell_length for line in wrapped.split("\n")) <= width


async def test_the_queue_does_not_call_a_recording_with_a_question_up_to_date(rig):
    session = await Sessions().agents.send(Open(path=rig.record("m12"), output_dir=rig.output))
    with rig.store.edit(session.id) as stored:
        as_finished(stored)
    app = rig.app()
    async with app.run_test(size=(80, 24)) as pilot:
        await rig.see(app, "Inbox (1)")
        await pilot.press("escape")
        await rig.see(app, "1 recording · type")
        await pilot.press("space", "enter")
        await rig.see(app, "dry run", "? needs you", "How old", gone=["up to date", "Nothing to do"])


async def test_an_output_folder_that_was_given_holds_though_the_settings_name_it_too(rig, monkeypatch):
    apps = []
    monkeypatch.setattr(NwbtuiApp, "run", lambda app: apps.append(app))
    _open_app(rig.folder, load_settings().output_folder(), None, no_llm=True)
    [app] = apps
    async with app.run_test(size=(80, 24)) as pilot:
        await pilot.press("ctrl+y")
        await rig.see(app, "This run keeps ~/NWB")
        await rig.type(pilot, "~/elsewhere")
        await rig.see(app, gone=["Output folder"])
        assert (load_settings().output_dir, app.backend.output_dir) == ("~/elsewhere", rig.output)
