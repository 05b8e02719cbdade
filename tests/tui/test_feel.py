import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len
from textual.color import Color

from nwbtui.cli.main import run
from nwbtui.core.settings import load_settings, settings_folder
from nwbtui.tui import keymap, keys
from nwbtui.tui.ascii import to_ascii
from nwbtui.tui.themes import COLORS, load_themes, themes_folder

DARK = (themes_folder() / "dark.toml").read_text()


@pytest.fixture(autouse=True)
def usual_keys():
    yield
    keymap.adopt({})


def write(name, text):
    path = settings_folder() / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def sent(app):
    """What the terminal would be sent."""
    return app.screen._compositor.render_full_update().render_segments(app.console)


def colour_codes(app):
    codes = {int(code) for run in re.findall(r"\x1b\[([\d;]+)m", sent(app)) for code in run.split(";")}
    return {code for code in codes if code >= 30} - {39, 49}


def reversed_text(app):
    strips = app.screen._compositor.render_strips()
    return "".join(each.text for strip in strips for each in strip if each.style and each.style.reverse)


def contrast(one, other):
    def luminance(color):
        linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in color.normalized]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]

    low, high = sorted(map(luminance, (one, other)))
    return (high + 0.05) / (low + 0.05)


def test_high_contrast_text_reaches_seven_to_one():
    theme = load_themes(themes_folder())[0]["high-contrast"]
    background, surface, panel, *inks = (Color.parse(getattr(theme, name)) for name in COLORS)
    cursor = background.blend(Color.parse(theme.primary), 0.25)
    assert min(contrast(ink, paper) for ink in inks for paper in (background, surface, panel, cursor)) >= 7
    assert contrast(background.blend(Color.parse(theme.secondary), 0.45), background) >= 3


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("#5fb3f0", "murky", "primary must be a colour.*line 8"),
        ("#5fb3f0", "ansi_red", "both be ansi_.*line 8"),
        ("#5fb3f0", "transparent", "transparent.*line 8"),
        ("accent", "acent", "acent is not part.*line 10"),
        ("panel =", "# panel =", "lacks panel.*line 3"),
        ("true", "1", "dark = true.*line 1"),
    ],
)
def test_a_bad_theme_names_its_file_and_line(tmp_path, old, new, cause):
    (tmp_path / "mine.toml").write_text(DARK.replace(old, new))
    themes, [failure] = load_themes(tmp_path)
    assert not themes and re.search(f"mine.toml.*{cause}", failure.message)


async def test_the_theme_key_visits_every_theme_and_saves_the_choice(rig, monkeypatch):
    monkeypatch.setenv("COLORTERM", "truecolor")
    write("settings.toml", "# Rig two\n")
    write("themes/lab.toml", DARK)
    write("themes/my lab.toml", DARK)
    rig.record("m12")
    app = rig.app()
    async with app.run_test() as pilot:
        await rig.see(app, "m12", "1 problem")
        for name in ("light", "high-contrast", "16-colour", "lab"):
            await pilot.press("t")
            assert app.theme == name
            if name == "16-colour":
                await rig.see(app, "═ Recordings ═")
                for key in ("f1", "escape", "ctrl+p", "escape"):
                    await pilot.press(key)
                    assert set() < colour_codes(app) <= {*range(30, 38), *range(90, 98)}
        await rig.until(lambda: load_settings().theme == "lab")
        assert 38 in colour_codes(app)
    assert "# Rig two" in (settings_folder() / "settings.toml").read_text()


async def test_with_no_colour_and_only_ascii_the_focus_is_evident(rig, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    write("settings.toml", "ascii = true\n")
    rig.record("a_müller")
    rig.record("b_鼠")
    app = rig.app()
    async with app.run_test() as pilot:
        await rig.see(app, "a_muller", "b_?", "= Recordings =", "- Chat -")
        await pilot.press("home")
        await rig.until(lambda: re.search("Recordings.*a_muller", reversed_text(app)))
        await rig.until(lambda: "b_?" not in reversed_text(app))
        await pilot.press("f3")
        await rig.see(app, "= Chat =", gone=["= Recordings ="])
        assert "Chat" in reversed_text(app) and "Recordings" not in reversed_text(app)
        for key in ("ctrl+t", "f1", "escape", "ctrl+p"):
            await pilot.press(key)
            assert sent(app).isascii() and not colour_codes(app)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text(st.characters(exclude_categories=["Cc", "Cs"])))
def test_a_stand_in_is_ascii_and_as_wide(text):
    assert to_ascii(text).isascii() and len(to_ascii(text)) == cell_len(text)


def test_stand_ins_keep_the_meaning():
    assert to_ascii("╭─┤│ ✓✗ 5 µV e\u0301é ⠉⣀⡇⠀█") == "+-+| +x 5 uV ee '.: #"


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"convrt": "g"}, "nearest is convert"),
        ({"convert": "ctrl+banana"}, "no key 'ctrl+banana'"),
        ({"convert": ""}, "no key ''"),
        ({"convert": 5}, "in quotes"),
        ({"convert": "ctrl+m"}, "from enter"),
        ({"convert": "q"}, "taken by quit"),
        ({"convert": "j"}, "j is taken"),
        ({"convert": "ctrl+w"}, "ctrl+w is taken"),
        ({"confirm": {"yes": "ctrl+p"}}, "taken by palette"),
        ({"palette": "z"}, "not text"),
    ],
)
def test_a_key_that_cannot_work_is_refused(table, cause):
    wanted, misspelt = keymap.read_keymap(table)
    accepted, refused = keymap.check_keymap(wanted)
    [failure] = misspelt + refused
    assert not accepted and cause in failure.message


def test_keys_can_be_swapped_and_shared_between_screens():
    wanted, misspelt = keymap.read_keymap({"convert": "q", "quit": ["c", "Ctrl+Q"], "confirm.yes": "c"})
    assert not misspelt
    assert keymap.check_keymap(wanted) == ({"convert": "q", "quit": "c,ctrl+q", "confirm.yes": "c"}, [])


def test_every_default_key_can_be_written_in_the_settings():
    defaults = {name: each.key for name, each in keymap.all_bindings().items()}
    wanted, misspelt = keymap.read_keymap(defaults)
    assert not misspelt and keymap.check_keymap(wanted) == (wanted, [])


async def test_remapped_keys_work_on_each_screen_and_a_clash_is_undone(rig):
    write("settings.toml", '[keys]\nproblems = "Y"\nreader.close = "Z"\ntheme = "q"\npalette = "f20"\n')
    rig.record("m12")
    app = rig.app()
    async with app.run_test() as pilot:
        await rig.see(app, "m12", "1 problem", "f20")
        await pilot.press("p", "t")
        assert app.theme == "light" and len(app.screen_stack) == 1
        await pilot.press("Y", "escape")
        await rig.see(app, "Cannot use theme under")
        await pilot.press("Z")
        assert len(app.screen_stack) == 1 and keymap.key_for(keys.PALETTE) == "f20"


def test_the_command_lists_keys_and_problems(home, capsys):
    write("settings.toml", '[keys]\nconvert = "f19"\nnonsense = "g"\n')
    assert run(["keys", "--json"]) != 0
    listing = json.loads(capsys.readouterr().out)
    found = {row["id"]: row["keys"] for row in listing["keys"]}
    assert found["convert"] == "f19" and {"library.add", "table.up", "palette"} <= found.keys()
    assert [each["code"] for each in listing["problems"]] == ["bad_key"]


async def test_a_click_on_the_footer_presses_that_key(rig):
    rig.record("m1")
    app = rig.app()
    async with app.run_test(size=(80, 24)) as pilot:
        footer = (await rig.see(app, "m1", "Help")).splitlines()[-1]
        main = app.screen
        await pilot.click(offset=(footer.index("Help"), 23))
        await rig.until(lambda: app.screen is not main)
        await rig.until(lambda: "Help" in rig.text(app).rsplit("\n", 1)[0])
