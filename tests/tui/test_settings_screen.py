import pytest

from nwbtui.core.settings import load_settings, settings_file


async def fill(pilot, **texts):
    await pilot.pause()
    for name, text in texts.items():
        line = pilot.app.screen.query_one(f"#{name}")
        line.value, line.cursor_blink = text, False
        line.focus()
    await pilot.pause()


async def test_settings_are_checked_saved_and_in_effect_at_once(rig):
    rig.record("m12")
    second = rig.record("m14")
    app = rig.app()
    async with app.run_test(size=(80, 24)) as pilot:
        await rig.see(app, "2 recordings · ", "The NWB file goes to ~/NWB")
        await pilot.press("S")
        await rig.see(app, "NWB files go to ~/NWB.")
        await fill(pilot, output_dir=str(second / "out"), timezone="berl", name="sk-" + "x" * 20)
        await rig.see(app, "✗ Output folder", "Did you mean Europe/Berlin?", "looks like an API key")
        await pilot.press("enter")
        await rig.until(lambda: app._notifications)
        assert not settings_file().exists()
        await fill(pilot, output_dir="~/elsewhere", timezone="berlin", lab="Maze lab", name="")
        await pilot.press("enter")
        await rig.see(app, "The NWB file goes to ~/elsewhere")
        assert load_settings().timezone == "Europe/Berlin"
        # In one burst, so that the panes have not been drawn for the second row.
        app.screen.panes.browser.table.action_move(1)
        app.screen.action_converting("convert")
        await rig.until(rig.store.sessions)
    [session] = rig.store.sessions()
    assert (session.name, session.output_dir) == ("m14", str(rig.output.with_name("elsewhere")))
    assert session.timezone == "Europe/Berlin"
    assert (session.metadata["lab"].value, session.metadata["lab"].source) == ("Maze lab", "settings")


@pytest.mark.parametrize("size", [(80, 24), (120, 36)], ids=["80x24", "120x36"])
def test_settings_screen(snap_compare, rig, monkeypatch, size):
    monkeypatch.setenv("NWBTUI_HOME", str(rig.output.with_name("nwbtui")))
    rig.record("m12")

    async def settle(pilot):
        await rig.see(pilot.app, "1 recording · ", "model: off")
        await pilot.press("ctrl+y")
        await rig.see(pilot.app, "NWB files go to ~/NWB.")
        await fill(pilot, timezone="berl", provider="openai", base_url="http://localhost:11434/v1")
        await rig.see(pilot.app, "Did you mean", "at localhost")

    assert snap_compare(rig.app(), terminal_size=size, run_before=settle)
