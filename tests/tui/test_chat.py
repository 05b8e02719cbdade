from textual.events import Key

from nwbtui.agents.requests import Open, Say
from nwbtui.sessions.sessions import Sessions
from nwbtui.tui.library.screen import LibraryScreen


async def test_a_question_is_answered_before_anything_is_converted(rig):
    rig.record("m12")
    app = rig.app()
    async with app.run_test(size=(80, 24)) as pilot:
        await rig.see(app, "m12")
        await pilot.press("f3")
        for key in (*"which sessions lack sorting", "enter"):
            app.post_message(Key(key if key != " " else "space", key if len(key) == 1 else None))
        await rig.see(app, "1 of 1 session lacks a sorting")
    assert rig.store.sessions() == []


async def test_completion_history_a_growing_reply_and_the_library(rig):
    sessions = Sessions()
    session = await sessions.agents.send(Open(path=rig.record("m12"), output_dir=rig.output))
    for line in ("area: CA1", "why?"):
        await sessions.agents.send(Say(session_id=session.id, text=line))
    app = rig.app()
    async with app.run_test(size=(80, 24)) as pilot:
        await rig.see(app, "Inbox (1)")
        await pilot.press("escape")
        await rig.see(app, "? needs you", "model: off")
        await pilot.press("f3")
        await rig.see(app, "Confidence")
        await pilot.press("slash", "c", "l")
        await rig.see(app, "/clear FIELD  Leave a field empty  Tab")
        await pilot.press("tab", "w", "tab")
        assert app.focused.value == "/clear weight "
        await pilot.press("up", "up", "up")
        assert app.focused.value == "area: CA1"
        await pilot.press("down", "down")
        assert app.focused.value == "/clear weight "

        number = rig.store.post(session.id, "conversation", "The [b]first")
        await rig.see(app, "The [b]first")
        rig.store.revise(number, "The [b]first words")
        assert (await rig.see(app, "The [b]first words")).count("The [b]first") == 1

        app.focused.clear()
        for key in (*"male", "enter", *"rat", "enter"):
            app.post_message(Key(key, key if len(key) == 1 else None))
        await rig.see(app, "to male.", "to Rattus")

        await pilot.press("tab")
        await rig.see(app, "─ Metadata ─")
        await pilot.press("ctrl+l")
        await rig.until(lambda: isinstance(app.screen, LibraryScreen))
