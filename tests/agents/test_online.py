"""The chat with a scripted model behind a real server."""

import asyncio
import subprocess
import sys
import threading

import pytest

from nwbtui.agents.requests import Open
from nwbtui.llm.settings import choose_model, model_for
from nwbtui.sessions.sessions import Sessions
from tests.agents.talking import Talk
from tests.llm.provider import Provider, Turn, facts
from tests.metadata.test_online import server  # noqa: F401  (a fixture)
from tests.running import read_nwb


@pytest.fixture
def provider():
    scripted = Provider()
    choose_model("openai", "tiny", f"{scripted.url}/v1")
    yield scripted
    scripted.close()


async def test_what_the_model_reads_reaches_the_file(provider, demo, out):
    (demo / "notes.md").write_text("Our patient today goes by the tag k41.\n")
    provider.script = [facts(("subject_id", "k41", "goes by the tag k41"))]
    sessions = Sessions()
    values = {"species": "mouse", "age": "P60"}
    session = await sessions.convert(Open(path=demo, output_dir=out, values=values))
    assert "What sex is k41?" in [message.text.split("\n")[0] for message in sessions.chat(session.id)]
    done = [snapshot async for snapshot in sessions.follow(session.id)][-1].result()
    with read_nwb(done.nwb_file_path) as nwb:
        assert nwb.subject.subject_id == "k41"


async def test_only_what_is_not_understood_goes_to_the_model(provider, demo, out):
    provider.script = [
        Turn(calls=[("propose", {"field": "recording_location", "value": "CA3"})]),
        Turn("Here."),
    ]
    talk = await Talk.about(demo, out)
    for line in ("8 weeks", "why?", "/status", "age: purple"):
        await talk(line)
    assert provider.requests == []
    session, reply = await talk("could you put the next field over from CA1")
    assert "Here." in reply and session.metadata["recording_location"].value != "CA3"
    assert (await talk("accept"))[0].metadata["recording_location"].value == "CA3"


async def test_no_llm_and_model_off_send_nothing(provider, demo, out):
    talk = await Talk.about(demo, out, use_model=False)
    assert "public archive" in (await talk("what is DANDI?"))[1]
    talk = await Talk.about(demo, out)
    assert model_for("conversation").disclosure in (await talk("/model"))[1]
    assert "The model is off" in (await talk("/model off"))[1]
    assert "public archive" in (await talk("what is DANDI?"))[1]
    assert provider.requests == []


async def test_answers_are_taken_while_the_model_thinks(provider, demo, out):
    go = threading.Event()
    provider.script = [Turn("An archive of neurophysiology data.", pause=lambda: go.wait(60))]
    talk, sessions = await Talk.about(demo, out), Sessions(patient=False)
    await sessions.say(talk.id, "what is DANDI?")
    await talk("8 weeks")
    assert list(sessions.pending.values()) == [talk.id]
    with sessions.store.edit(talk.id) as session:
        # Keeps a worker from starting.
        session.finished_revision, session.written_fingerprint = session.revision, session.fingerprint
    go.set()
    await asyncio.gather(*sessions.pending)
    session = sessions.store.get(talk.id)
    assert (session.metadata["age"].value, session.tokens.sent) == ("P56D", 100)
    assert "An archive of neurophysiology data." in [message.text for message in sessions.chat(talk.id)]


LEAVE = """
import asyncio, sys
from nwbtui.sessions.sessions import Sessions

async def main():
    sessions = Sessions(patient=False)
    await sessions.say(sys.argv[1], "what is DANDI?")
    while "Half" not in sessions.chat(sys.argv[1])[-1].text:
        await asyncio.sleep(0.02)

asyncio.run(main())
"""


async def test_leaving_does_not_wait_for_the_model(provider, demo, out):
    provider.script = [Turn("Half of a reply that never comes to its end.", ending="trickle")]
    talk = await Talk.about(demo, out)
    ended = subprocess.run(
        [sys.executable, "-c", LEAVE, talk.id], capture_output=True, timeout=60, check=True
    )
    assert ended.stderr == b""
    assert Sessions().chat(talk.id)[-1].text.startswith("Half")
    assert "cut off" not in Sessions().chat(talk.id)[-1].text


@pytest.mark.usefixtures("server")
async def test_lookup_sets_nothing_and_paper_adds_a_doi(demo, out):
    talk = await Talk.about(demo, out, values={"related_publications": "10.7554/eLife.78362"})
    session, reply = await talk("/lookup cortex")
    assert "(X:0)" in reply and list(session.given) == ["related_publications"]
    session, reply = await talk("/paper 12")
    assert session.metadata["related_publications"].value == [
        "https://doi.org/10.7554/eLife.78362",
        "https://doi.org/10.1234/a%23b",
    ]
    assert "A title" in reply
    sessions = Sessions()
    await sessions.say(talk.id, "/paper 14")
    assert "does not know 14" in sessions.chat(talk.id)[-1].text
