from pathlib import Path

import pytest

from nwbtui.agents.requests import Open
from nwbtui.core.errors import NwbtuiError
from nwbtui.core.settings import Settings, load_settings, save_settings
from nwbtui.recordings.demo import write_demo
from nwbtui.sessions.sessions import Sessions


def test_the_manual_names_every_key():
    page = (Path(__file__).parents[2] / "docs" / "settings.md").read_text("utf-8")
    for name, value in Settings().model_dump().items():
        names = [f"[{name}]", *value] if isinstance(value, dict) else [name]
        assert [each for each in names if f"`{each}`" not in page] == []


@pytest.mark.parametrize(
    ("text", "key", "line"),
    [
        ("[watch]\npoll = true\n\n[limits]\npoll = true\n", "limits.poll", 5),
        ('lab = """\ncores = 1\n"""\n[limits]\ncores = 0', "limits.cores", 5),
        ("# Rig two\r\nwatch.hook = 3\r\n", "watch.hook", 2),
        ('\npath_patterns = [\n  "a",\n  1,\n]\n', "path_patterns", 2),
        ('\n\nmodel = { provider = "other" }\n', "model.provider", 3),
    ],
)
def test_a_mistake_names_its_own_line(home, text, key, line):
    (home / "settings.toml").write_bytes(text.encode())
    with pytest.raises(NwbtuiError, match=rf": {key}: .*\(at line {line}\)"):
        load_settings()


async def test_lab_and_institution_fill_only_gaps_and_are_not_remembered(tmp_path, out):
    async def opened(name, notes, **values):
        folder = write_demo(tmp_path / "rig" / name, channels=2, seconds=0.01)
        (folder / "notes.md").write_text(notes)
        session = await Sessions().agents.send(Open(path=folder, output_dir=out, values=values))
        return [
            (each.value, each.source) for f in ("lab", "institution") if (each := session.metadata.get(f))
        ]

    save_settings({"lab": "Maze lab", "institution": "An institute"})
    assert await opened("a", "") == [("Maze lab", "settings"), ("An institute", "settings")]
    save_settings({"lab": None, "institution": None})
    assert await opened("b", "") == []
    save_settings({"lab": "Maze lab", "institution": "An institute"})
    assert await opened("c", "Lab: Sleep lab", institution="A college") == [
        ("Sleep lab", "notes.md:1"),
        ("A college", "user"),
    ]
