import pytest

from nwbtui.agents.messages import Open, Say
from nwbtui.sessions.sessions import Sessions


@pytest.fixture
async def talk(demo, out):
    (demo / "notes.md").write_text("Species: mouse\n")
    sessions = Sessions()
    session = await sessions.agents.send(Open(path=demo, output_dir=out))

    async def say(text):
        seen = sessions.chat(session.id)[-1].number
        await sessions.agents.send(Say(session_id=session.id, text=text))
        replies = [message.text for message in sessions.chat(session.id, seen)[1:]]
        return sessions.store.get(session.id), "\n".join(replies)

    return say


async def test_plain_answers_are_repeated_back_and_the_next_question_follows(talk):
    session, reply = await talk("m12")
    assert (session.metadata["subject_id"].value, session.next_question.field) == ("m12", "sex")
    assert session.next_question.prompt in reply

    session, reply = await talk("female, 8 weeks")
    assert "P56D" in reply
    assert (session.metadata["sex"].value, session.metadata["sex"].source) == ("F", "user")
    assert session.questions == []


async def test_a_skipped_question_stays_open_and_is_not_asked_again(talk):
    for _ in range(3):
        session, reply = await talk("skip")
    assert session.next_question is None
    assert [question.field for question in session.questions] == ["subject_id", "sex", "age"]
    assert "Still open" in reply
    assert session.metadata["subject_id"].value is None


async def test_chatter_sets_nothing(talk):
    session, reply = await talk("what do you mean by that?")
    assert session.given == {}
    assert reply


async def test_only_a_missing_start_holds_the_writing_up(demo, out):
    for name in ("settings.xml", "sync_messages.txt"):
        next(demo.rglob(name)).unlink()
    sessions = Sessions()
    session = await sessions.convert(Open(path=demo, output_dir=out, timezone="Asia/Tokyo"))
    assert (session.stage, session.next_question.field) == ("collecting_metadata", "session_start_time")
    assert (session.result().exit_status, out.exists()) == (3, False)

    await sessions.say(session.id, "2024-03-05 14:30")
    done = [snapshot async for snapshot in sessions.follow(session.id)][-1].result()
    assert (done.verified, done.metadata["session_start_time"].value) == (True, "2024-03-05T14:30:00+09:00")
