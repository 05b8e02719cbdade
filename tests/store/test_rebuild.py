import random
import shutil
import sqlite3
import subprocess
import sys

import pytest

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.library import Fact
from nwbtui.core.public_json import Dataset
from nwbtui.core.session import SavedReport, Session
from nwbtui.nwb.check.report import make_report
from nwbtui.store.library import Facts
from nwbtui.store.store import Store


@pytest.fixture
def path(home, out):
    """A closed store. Of its two sessions, only "done" has a report."""
    out.mkdir()
    store = Store()
    for name in ("done", "begun"):
        dataset = Dataset(dataset_path=f"/rig/{name}", format="x")
        store.save(Session(id=name, dataset=dataset, output_dir=str(out), name=name))
    report = SavedReport(**make_report(out / "done.nwb", [], []).model_dump(), session=store.get("done"))
    (out / "done.report.json").write_text(report.to_json())
    for number in range(300):
        store.post("done", "user", f"line {number:03} " + "x" * 100)
    Facts(store.database).put(Fact(kind="lab", name="lab", field="lab", value="Cajal", source="user"))
    store.close()
    return home / "store.sqlite"


def overwrite(path, offset, content):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(content)
    return path.read_bytes()


def ids(store):
    return sorted(session.id for session in store.sessions())


def test_a_bad_header_loses_nothing(path, home):
    damaged = overwrite(path, 0, b"?" * 100)
    store = Store()
    assert (ids(store), len(store.chat("done"))) == (["begun", "done"], 300)
    assert [fact.value for fact in Facts(store.database).all()] == ["Cajal"]
    assert [each.read_bytes() for each in home.glob("damaged/*/store.sqlite")] == [damaged]
    (incident,) = store.incidents()
    assert "1 library fact and 300 chat messages" in incident.cause
    assert "could not be read" not in incident.cause
    store.dismiss(incident)
    assert Store().incidents() == []


@pytest.mark.parametrize("content", [b"", b"rubbish" * 5000], ids=["emptied", "overwritten"])
def test_with_no_row_left_the_reports_give_the_sessions(path, out, content):
    path.write_bytes(content)
    (out / "torn.report.json").write_text("{")
    store = Store()
    assert ids(store) == ["done"]
    cause = store.incidents()[0].cause
    assert all(
        words in cause for words in ("1 more from reports", "no report yet is lost", "torn.report.json")
    )


def test_a_bad_page_met_later_costs_only_its_rows(path):
    overwrite(path, path.read_bytes().index(b"line 150") // 4096 * 4096, b"\xff" * 4096)
    store, other = Store(), Store()
    assert store.incidents() == []
    lines = [message.text[:8] for message in store.chat("done")]
    assert len(lines) > 260 and "line 150" not in lines and lines[-1] == "line 299"
    assert "could not be read of: the chat." in store.incidents()[0].cause
    other.post("begun", "user", "from one that had the old store open")
    assert len(store.chat("begun")) == 1


def test_an_unreadable_row_is_set_aside_with_the_wal(path, home):
    store = Store()
    mark = store.changed_since(0)[1]
    store.database.query("UPDATE sessions SET body = '{' WHERE id = 'done'")
    with pytest.raises(NwbtuiError, match="has been rebuilt"), store.edit("done"):
        pass
    assert len(store.changed_since(mark)[0]) == 2
    (kept,) = home.glob("damaged/*/store.sqlite")
    assert sqlite3.connect(kept).execute("SELECT id FROM sessions WHERE body = '{'").fetchall() == [("done",)]


def test_four_processes_rebuild_once(path):
    overwrite(path, 0, b"?" * 16)
    code = "from nwbtui.store.store import Store\nStore().post('begun', 'user', 'hello')"
    processes = [subprocess.Popen([sys.executable, "-c", code]) for _ in range(4)]
    assert [process.wait() for process in processes] == [0] * 4
    assert (len(Store().chat("begun")), len(Store().incidents())) == (4, 1)


@pytest.mark.parametrize("seed", range(12))
def test_any_page_lost_or_cut_leaves_a_store_that_works(path, tmp_path, seed):
    chance = random.Random(seed)
    home = shutil.copytree(path.parent, tmp_path / "copy")
    offset = chance.randrange(path.stat().st_size // 4096) * 4096
    if seed % 3:
        overwrite(home / path.name, offset, chance.randbytes(4096))
    else:
        (home / path.name).write_bytes(path.read_bytes()[:offset])
    store = Store(home)
    store.database.check()
    assert "done" in ids(store)
    assert store.database.query("PRAGMA integrity_check") == [("ok",)]
