"""The manual's commands are real, and those that need only a small recording work."""

from pathlib import Path

import pytest

from nwbtui.core.public_json import FIELDS
from nwbtui.metadata.values.parse import parse_value
from nwbtui.recordings.demo import write_demo
from tests.docs.pages import PAGES, blocks, examples
from tests.promises.in_process import command, document, working_in
from tests.promises.interface import commands

# The rest need a terminal or a network, or run until they are stopped.
FINISHING = (
    *("convert", "verify", "validate", "fix", "report", "dandiset", "scan", "notes", "batch"),
    *("library", "sessions", "incidents", "formats", "keys", "doctor"),
)
ELSEWHERE = ("--scheduler", "--contact-model")
# In a reader's order, since each page uses what the earlier ones made.
WORKED = (
    *("README.md", "docs/convert.md", "docs/verify.md", "docs/notes.md", "docs/fixes.md"),
    *("docs/handover.md", "docs/rules.md"),
    *("docs/batch.md", "docs/library.md", "docs/recovery.md", "docs/commands.md"),
)


def workable(page):
    return [
        words
        for words in examples(page)
        if words and words[0] in FINISHING and not any(word.startswith(ELSEWHERE) for word in words)
    ]


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)])
def test_every_command_is_understood(page, monkeypatch):
    given = []
    for _, each in commands():
        monkeypatch.setattr(each, "callback", lambda **options: given.append(options))
    for words in examples(page):
        ran = command(*words)
        assert ran.status == 0, (words, ran)
    for options in given:
        for field, text in options.get("values", {}).items():
            if field in FIELDS and "kind" not in options:
                parse_value(field, text, "user")
            else:
                assert "kind" in options or field.startswith(("reader.", "/", "name:")), field


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """Stands for /data."""
    root = tmp_path_factory.mktemp("data")
    recording = write_demo(root / "rig2/m12/day1", channels=64, seconds=0.1)
    (recording / "notes.md").write_text(blocks("docs/notes.md", "markdown")[0], "utf-8")
    for name in ("m12/day1", "m13"):
        (write_demo(root / "2024" / name, channels=2, seconds=0.1) / "notes.md").unlink()
    (root / "nwb").mkdir()
    (root / "2024/sessions.csv").write_text(blocks("docs/batch.md", "csv")[0], "utf-8")
    (root / "nwb/rules.yaml").write_text(blocks("docs/rules.md", "yaml")[0], "utf-8")
    return root


def here(word, data):
    """An example's word, as a shell with that /data would pass it."""
    if word == "ID":
        return [document("sessions")["sessions"][-1]["session_id"]]
    if word.startswith("/data/"):
        return [data / word.removeprefix("/data/")]
    assert not word.startswith(("/", "~")), f"{word} is outside /data"
    return sorted(Path().glob(word)) if "*" in word else [word]


def test_the_commands_work(data):
    statuses = {}
    with working_in(data) as patch:
        patch.chdir(data / "nwb")
        for page in WORKED:
            for words in workable(page):
                ran = command(*(part for word in words for part in here(word, data)))
                statuses[" ".join(words)] = ran.status, ran.printed, ran.complaints
        assert {line: ran for line, ran in statuses.items() if ran[0]} == {}
        assert {line.split()[0] for line in statuses} == set(FINISHING)
        assert document("verify", "day1.nwb", "--source", data / "rig2/m12/day1")["verified"]
        assert all(session["verified"] for session in document("sessions")["sessions"])
    assert Path(data / "nwb/day1.report.html").is_file()
    assert list((data / "dandiset/sub-m12").glob("*.nwb"))


def test_the_example_files_can_be_read(tmp_path, home):
    (tmp_path / "library.yaml").write_text(blocks("docs/library.md", "yaml")[0], "utf-8")
    assert document("library", "import", tmp_path / "library.yaml")["imported"] == 3
    for text in (text for page in PAGES for text in blocks(page, "toml")):
        # A theme is the one TOML file that is not the settings.
        if "[colors]" not in text:
            (home / "settings.toml").write_text(text, "utf-8")
            assert document("keys")["problems"] == []
