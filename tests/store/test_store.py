import sqlite3
import subprocess
import sys

import pytest

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.public_json import Dataset
from nwbtui.core.session import Session
from nwbtui.store.store import Store


def session(name="a"):
    return Session(
        id=name, dataset=Dataset(dataset_path=f"/rig/{name}", format="x"), output_dir="/out", name=name
    )


def test_text_stays_text():
    store, odd = Store(), "'; DROP TABLE sessions; --"
    store.save(session(odd))
    store.post(odd, "user", odd + "\x1b[2J")
    assert store.find(f"/rig/{odd}", "/out") == session(odd)
    assert store.chat(odd)[0].text == odd + "\ufffd[2J"


def test_an_edit_that_fails_is_not_saved():
    store = Store()
    store.save(session())
    with pytest.raises(KeyError), store.edit("a") as edited:
        edited.revision = 9
        store.post("a", "user", "lost with it")
        raise KeyError
    assert (store.get("a").revision, store.chat("a")) == (0, [])


def test_eight_processes_editing_at_once_lose_nothing():
    Store().save(session())
    code = (
        "from nwbtui.store.store import Store\nstore = Store()\nfor _ in range(100):\n"
        "    with store.edit('a') as session: session.revision += 1\n    store.post('a', 'user', 'hello')"
    )
    processes = [subprocess.Popen([sys.executable, "-c", code]) for _ in range(8)]
    assert [process.wait() for process in processes] == [0] * 8
    assert (Store().get("a").revision, len(Store().chat("a"))) == (800, 800)


def test_a_store_from_a_newer_release_is_left_alone(home):
    Store().close()
    connection = sqlite3.connect(home / "store.sqlite")
    connection.execute("PRAGMA user_version = 999")
    connection.close()
    with pytest.raises(NwbtuiError, match="newer nwbtui"):
        Store()


def test_a_preview_is_never_found_as_the_real_session():
    store = Store()
    store.save(session())
    store.save(preview := session().model_copy(update={"id": "b", "preview": True}))
    assert (store.find("/rig/a", "/out").id, store.find("/rig/a", "/out", preview.ending).id) == ("a", "b")
