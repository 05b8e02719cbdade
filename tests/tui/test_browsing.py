import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from nwbtui.tui import keys
from nwbtui.tui.themes import load_themes, themes_folder
from tests.systems import not_on_windows


async def test_a_missing_folder_is_explained_and_a_rescan_follows_the_disk(rig):
    rig.folder.rmdir()
    app = rig.app()
    async with app.run_test() as pilot:
        await rig.see(app, "No recordings here", "Cannot read ~/rig", "• Check that it is there")
        await pilot.press("enter", "x", "f4", "enter", "f2")
        first = rig.record("m1")
        rig.record("day 2/m2")
        await pilot.press("r")
        await rig.see(app, "2 recordings", "day 2/m2", gone=["Cannot read", "scanning"])
        shutil.rmtree(first)
        await pilot.press("end", "r")
        await rig.see(app, "1 recording ", gone=["m1", "scanning"])
    assert rig.store.sessions() == []


@not_on_windows("Windows forbids an escape character in a name")
async def test_names_and_problems_stay_text(rig):
    rig.record("[red]m7[b]")
    rig.record("a[/]\x1b[31m")
    next(rig.record("cut").rglob("structure.oebin")).write_text("[/]{")
    app = rig.app()
    async with app.run_test(size=(120, 36)) as pilot:
        await rig.see(app, "3 recordings · ", "[red]m7[b]", "a[/]\ufffd[31m", "! problem")
        # Its row, its outline and the chat's frame.
        await rig.until(lambda: rig.text(app).count("[red]m7[b]") == 3)
        await pilot.press("down")
        assert "\x1b" not in await rig.see(app, "a[/]\ufffd[31m ─")
        await pilot.press("p")
        await rig.see(app, "Problems", "structure.oebin")


async def test_every_pane_and_action_is_in_reach_across_a_resize(rig):
    rig.record("m12")
    app = rig.app()
    async with app.run_test(size=(80, 24)) as pilot:
        await rig.see(app, "○ new")
        for binding in list(keys.PANES.values())[1:]:
            await pilot.press("tab")
            await rig.see(app, f"─ {binding.description} ─")
        await pilot.resize_terminal(120, 36)
        await rig.see(app, "─ Recordings ─", "─ Chat ─", "─ Metadata ─", "─ History ─")
        await pilot.press("f3", *"qxt", "ctrl+t")
        await pilot.resize_terminal(80, 24)
        await rig.see(app, "› qxt", gone=["─ Metadata ─"])
        assert app.theme == "light"
        await pilot.press("ctrl+p", *"receipt")
        await rig.see(app, "See what became of each file", gone=["Look through"])
        await pilot.press("enter")
        await rig.see(app, "─ Receipt ─")


async def test_an_unknown_theme_and_an_unusable_store_are_reported(rig, monkeypatch):
    rig.record("m12")
    monkeypatch.setenv("NWBTUI_HOME", str(rig.folder / "m12" / "notes.md"))
    app = rig.app(theme="neon")
    async with app.run_test() as pilot:
        await rig.see(app, "○ new", "2 problems")
        await pilot.press("p")
        await rig.see(app, "There is no theme neon", "Cannot use the session store")


@pytest.mark.parametrize(
    ("old", "new", "cause"), [("#12161d", "murky", "background"), ("[colors]", "[", "line")]
)
def test_a_broken_theme_is_named_and_the_others_load(tmp_path, old, new, cause):
    good = (themes_folder() / "dark.toml").read_text()
    (tmp_path / "good.toml").write_text(good)
    (tmp_path / "bad.toml").write_text(good.replace(old, new))
    themes, [failure] = load_themes(tmp_path)
    assert list(themes) == ["good"]
    assert "bad.toml" in failure.message and cause in failure.message.rpartition("bad.toml")[2]


def test_the_first_screen_waits_for_no_heavy_import():
    code = "import sys, nwbtui.tui.app; print(*{'numpy', 'h5py', 'pynwb', 'psutil'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_the_guide_has_every_key():
    docs = Path(__file__).parents[2] / "docs"
    guide = "".join((docs / page).read_text(encoding="utf-8") for page in ("app.md", "review.md"))
    names = [name for binding in [*keys.COMMANDS, keys.PALETTE] for name in keys.key_names(binding)]
    assert [name for name in names if f"`{name}`" not in guide] == []
