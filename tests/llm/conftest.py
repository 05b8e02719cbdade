import os

import pytest

from nwbtui.agents.requests import Open
from nwbtui.core.settings import save_settings
from nwbtui.llm.settings import choose_model
from nwbtui.sessions.sessions import Sessions
from tests.llm.provider import KEY, Provider

PROSE = """Quiet day on the rig.
Our patient today goes by the tag k41, and is a
female of the house mouse kind. She tipped the scales at 22 g.
"""


@pytest.fixture(autouse=True)
def no_inherited_provider(monkeypatch):
    prefixes = ("ANTHROPIC_", "OPENAI_", "CONVERSATION_AGENT_", "CONVERSION_AGENT_", "EVALUATION_AGENT_")
    for name in [name for name in os.environ if name.startswith(prefixes)]:
        monkeypatch.delenv(name)
    monkeypatch.setattr("nwbtui.llm.consultation.FIRST_WAIT_SECONDS", 0.001)


@pytest.fixture
def api():
    return "chat"


@pytest.fixture
def provider(api, session, monkeypatch, home, caplog):
    """The chosen model. Whatever a test does with it, the key must end up in no file and no log."""
    server = Provider()
    if api == "messages":
        choose_model("anthropic", "tiny", server.url)
    else:
        choose_model("openai", "tiny", f"{server.url}/v1")
        save_settings({"model": {"api": "responses" if api == "responses" else None}})
    monkeypatch.setenv("ANTHROPIC_API_KEY" if api == "messages" else "OPENAI_API_KEY", KEY)
    caplog.set_level("DEBUG")
    yield server
    server.close()
    files = [path for folder in (home, session.output_dir) for path in home.joinpath(folder).rglob("*")]
    assert [path for path in files if path.is_file() and KEY[:14].encode() in path.read_bytes()] == []
    assert not any(KEY in record.getMessage() for record in caplog.get_records("call"))


@pytest.fixture
def sessions():
    return Sessions()


@pytest.fixture
def store(sessions):
    return sessions.store


@pytest.fixture
async def session(sessions, demo, out):
    """Opened before a model is chosen."""
    (demo / "notes.md").write_text(PROSE)
    return await sessions.agents.send(Open(path=demo, output_dir=out))


@pytest.fixture
def said(store, session):
    """What has been posted since the session was opened."""
    seen = store.chat(session.id)[-1].number
    return lambda: [message.text for message in store.chat(session.id, seen)]
