"""Whatever a release saved opens whole in this one."""

import json
import sqlite3
import tomllib
from contextlib import closing

import h5py
import pytest
import yaml

from nwbtui import __version__
from nwbtui.core.session import SavedReport
from nwbtui.core.settings import load_settings
from nwbtui.nwb.check.checksums import PATH, read_manifest
from nwbtui.nwb.edit.history import read_record
from nwbtui.store.store import Store
from nwbtui.tasks.board import Board
from tests.promises.in_process import document, working_in
from tests.promises.saving import NWB, RECORDING, RELEASES, SAVED, TEXTS, restore
from tests.running import read_nwb, state_of


@pytest.fixture(params=RELEASES, ids=lambda release: release.name)
def lab(request, tmp_path):
    restore(request.param, tmp_path)
    with working_in(tmp_path):
        yield tmp_path


def lost(saved, opened, path=""):
    """The places where what was opened lacks something that was saved."""
    if isinstance(saved, dict) and isinstance(opened, dict):
        inner = (lost(each, opened.get(key, ...), f"{path}.{key}") for key, each in saved.items())
    elif isinstance(saved, list) and isinstance(opened, list | tuple) and len(saved) == len(opened):
        inner = (lost(each, opened[index], f"{path}[{index}]") for index, each in enumerate(saved))
    else:
        return [] if saved == opened else [path]
    return [place for places in inner for place in places]


def dumps(shapes):
    return [each.model_dump() for each in shapes]


def test_this_release_has_saved_its_files():
    assert SAVED / __version__ in RELEASES, "Run `python -m tests.promises.saving`."


def test_the_store(lab):
    with closing(sqlite3.connect(lab / "home/store.sqlite")) as raw:
        saved = {
            table: [json.loads(body) for (body,) in raw.execute(f"SELECT body FROM {table} ORDER BY rowid")]
            for table in ("sessions", "history", "messages", "tasks")
        }
        saved["chat"] = [list(row) for row in raw.execute("SELECT speaker, text FROM chat ORDER BY number")]
    assert all(saved.values())
    with closing(Store()) as store:
        board, (session,) = Board(store), store.sessions()
        tasks = board.task_list()
        opened = {
            "sessions": dumps([session]),
            "history": dumps(store.history(session.id)),
            "messages": dumps(board.read_inbox("user")),
            "tasks": [task | {"waiting_for": [], "blocks": []} for task in dumps(tasks)],
            "chat": [[each.speaker, each.text] for each in store.chat(session.id)],
        }
        assert lost(saved, opened) == []
        assert tasks[-1].waiting_for == [tasks[-2].id]
        assert store.find(lab / RECORDING, lab / "nwb") == store.owner_of(lab / "nwb", "day1") == session
        # A store that cannot be read is rebuilt without an error, and leaves an incident.
        assert store.incidents() == []
    assert session.result().exit_status == 0


def test_converting_again_keeps_the_session_and_its_file(lab):
    (before,), file = document("sessions")["sessions"], state_of(lab / "nwb")[lab / NWB]
    after = document("convert", RECORDING)
    assert after["session_id"] == before["session_id"]
    assert after["metadata"]["age"]["value"] == "P56D"
    assert state_of(lab / "nwb")[lab / NWB] == file


def test_the_settings(lab):
    saved = tomllib.loads((lab / TEXTS["settings.toml"]).read_text("utf-8"))
    assert lost(saved, load_settings().model_dump()) == []
    assert {"id": "convert", "keys": "g,ctrl+b"}.items() <= next(
        row for row in document("keys")["keys"] if row["id"] == "convert"
    ).items()


@pytest.mark.parametrize("imported", [False, True])
def test_the_library_in_the_store_and_as_an_export(lab, imported):
    if imported:
        (lab / "home/store.sqlite").unlink()
        assert document("library", "list")["entries"] == []
        document("library", "import", "library.yaml")
    document("library", "export", "again.yaml")
    saved, again = (yaml.safe_load((lab / name).read_bytes()) for name in ("library.yaml", "again.yaml"))
    del saved["version"]
    assert set(saved) >= {"lab", "people", "subjects", "protocols"}
    assert lost(saved, again) == []


def test_the_report(lab):
    text = (lab / TEXTS["report.json"]).read_text("utf-8")
    assert lost(json.loads(text), SavedReport.from_json(text).model_dump()) == []
    document("report", NWB)
    assert "notes.md:" in (lab / "nwb/day1.report.html").read_text("utf-8")


def test_the_history_of_fixes_can_still_be_undone(lab):
    saved = json.loads((lab / TEXTS["review.json"]).read_bytes())
    assert lost(saved, read_record(lab / NWB).model_dump()) == []
    with read_nwb(lab / NWB) as file:
        assert file.experimenter == ("Lastname, Firstname",)
        assert list(file.electrodes["location"][:]) == ["VISp", "CA1"]
    issues = document("fix", NWB, "--undo")["issues"]
    assert [each["waiver"]["reason"] for each in issues if "waiver" in each] == ["From another colony"]
    with read_nwb(lab / NWB) as file:
        assert file.experimenter is None
        assert list(file.electrodes["location"][:]) == ["CA1", "CA1"]


def test_every_rule_still_finds_its_issue(lab):
    rules = yaml.safe_load((lab / TEXTS["rules.yaml"]).read_bytes())["rules"]
    found = {each["check_name"]: each["severity"] for each in document("validate", NWB)["issues"]}
    assert lost({f"lab_rule:{rule['name']}": rule.get("severity", "warning") for rule in rules}, found) == []


def test_the_checksums_still_tell_a_whole_file_from_a_changed_one(lab):
    assert document("verify", NWB, "--source", RECORDING)["verified"]
    with h5py.File(lab / NWB, "r+") as file:
        saved = json.loads(file[PATH][()])
        assert lost(saved, read_manifest(file).model_dump()) == []
        samples = next(
            name for name in saved["arrays"] if "ElectricalSeries" in name and name.endswith("data")
        )
        file[samples][5, 1] += 1
    assert not document("verify", NWB, status=1)["verified"]
