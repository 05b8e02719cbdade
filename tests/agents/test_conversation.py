import pytest

from nwbtui.agents.conversation.commands import COMMANDS, completions
from nwbtui.agents.requests import Open, Say
from nwbtui.core.evidence import Claim
from nwbtui.sessions.sessions import Sessions
from tests.agents.talking import Talk
from tests.rigs import catalogue
from tests.running import read_nwb


@pytest.fixture
async def talk(demo, out):
    (demo / "notes.md").write_text("Species: mouse\n")
    return await Talk.about(demo, out)


async def test_plain_answers_are_repeated_back_and_the_next_question_follows(talk):
    session, reply = await talk("m12")
    assert (session.metadata["subject_id"].value, session.next_question.field) == ("m12", "sex")
    assert session.next_question.prompt in reply

    session, reply = await talk("female, 8 weeks")
    assert "age 56 days" in reply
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


async def test_a_command_that_is_asked_about_is_not_obeyed(talk):
    before, _ = await talk("female")
    for line in ("undo?", "same as yesterday?", "time zone: Tokyo?", "overwrite?", "stop?", "skip?", "m12?"):
        heard = await Sessions().agents.send(Say(session_id=talk.id, text=line))
        assert (heard.intent, Sessions().store.get(talk.id)) == ("none", before)


async def test_that_all_is_known_is_said_once(talk):
    replies = [
        (await talk(line))[1] for line in ("m12, female, 8 weeks", "area: CA1", "/timezone Asia/Tokyo")
    ]
    assert ["I have all that DANDI needs" in reply for reply in replies] == [True, False, False]


async def test_that_a_field_is_emptied_is_said_once(demo, out):
    (demo / "notes.md").write_text("Born: 2020-01-03\n")
    _, reply = await (await Talk.about(demo, out))("8 weeks")
    assert reply.count("empty") == 1 and "days at the recording" in reply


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


async def test_the_opening_is_short(demo, out):
    opening = Sessions().chat((await Talk.about(demo, out)).id)[0].text
    assert "Mus musculus" in opening and "more (/status)" in opening
    assert len(opening.split()) < 30


async def test_corrections_say_what_changed_and_can_be_undone_one_by_one(talk):
    await talk("m12, female, 8 weeks")
    assert "age from 56 days to 70 days" in (await talk("no, she was 10 weeks"))[1]
    assert "species from Mus musculus (notes.md:1) to Rattus norvegicus" in (await talk("actually a rat"))[1]
    session, _ = await talk("undo")
    assert (session.metadata["species"].source, session.metadata["age"].value) == ("notes.md:1", "P70D")
    assert "from 70 days to 56 days" in (await talk("/undo"))[1]
    session, _ = await talk("undo")
    assert (session.given, session.next_question.field) == ({}, "subject_id")
    assert "nothing to undo" in (await talk("undo"))[1]


async def test_a_corrected_age_drops_a_birth_date_that_it_contradicts(talk):
    await talk("m12, born 3 Jan 2020")
    session, reply = await talk("no, she was 10 weeks")
    assert (session.metadata["age"].value, "date_of_birth" in session.metadata) == ("P70D", False)
    assert "birth date is now empty" in reply


@pytest.mark.parametrize(
    "words", ["why do you think so?", "why mouse?", "where did the species come from", "/why species"]
)
async def test_why_gives_the_file_line_quote_and_confidence(talk, words):
    session, reply = await talk(words)
    assert 'Source: notes.md, line 1: "Species: mouse". Confidence: high.' in reply
    assert session.given == {}


async def test_why_and_what_is_missing_follow_the_answers(talk):
    await talk("female")
    for words in ("why?", "why female?"):
        assert (await talk(words))[1] == 'The sex is female. You said: "female". Confidence: high.'
    assert "Missing: subject id, age." in (await talk("what is missing?"))[1]
    assert "I do not know" in (await talk("why is the sky blue?"))[1]


async def test_set_clear_and_their_refusals(talk):
    for line in ("/set brain area CA1", "/set recording_location=CA1", "/set area: CA1"):
        await talk("/clear area")
        assert (await talk(line))[0].metadata["recording_location"].value == "CA1"
    session, _ = await talk("/clear species")
    assert session.metadata["species"].value is None
    for line, hint in [
        ("/set age purple", "Cannot use"),
        ("/set agee 3", "Did you mean age"),
        ("/stat", "/status"),
    ]:
        after, reply = await talk(line)
        assert hint in reply and after.given == session.given


async def test_every_command_is_handled_listed_and_completed(talk):
    _, listing = await talk("/help")
    for command in COMMANDS:
        assert command.usage in listing
        assert completions(f"/{command.name}")[0].word == command.usage
        _, reply = await talk(f"/{command.name}")
        assert reply or command.name in ("retry", "cancel", "overwrite")


@pytest.mark.parametrize("words", ["/timezone Asia/Tokyo", "time zone: tokyo"])
async def test_the_time_zone_is_set_from_the_chat(talk, words):
    session, _ = await talk(words)
    assert session.metadata["session_start_time"].value.endswith("+09:00")
    session, reply = await talk("/timezone Mars/Olympus")
    assert (session.timezone, "is not a time zone" in reply) == ("Asia/Tokyo", True)
    assert (await talk("undo"))[0].timezone is None


async def test_only_accept_applies_a_draft(talk):
    for word, area in (("yes", None), ("reject", None), ("accept", "CA1")):
        with Sessions().store.edit(talk.id) as session:
            session.draft = [
                Claim(field="recording_location", value="CA1", confidence="high", source="model")
            ]
        session, _ = await talk(word)
        assert (session.metadata["recording_location"].value, bool(session.draft)) == (area, word == "yes")


async def test_a_pasted_key_is_not_kept(talk):
    await talk("/model anthropic sk-ant-0123456789abcdefghij")
    assert "0123456789" not in "".join(message.text for message in Sessions().chat(talk.id))


async def test_a_reader_question_is_answered_among_facts_and_commands(tmp_path, out):
    sessions = Sessions()
    session = await sessions.convert(Open(path=catalogue.mda(tmp_path / "sorted"), output_dir=out))
    for line in ("female, 8 weeks", "/status", "what is that?", "purple", "skip"):
        await sessions.say(session.id, line)
        session = sessions.store.get(session.id)
        assert (session.questions[0].field, session.error) == ("reader.sampling_frequency", None)
    assert "/set reader.sampling_frequency" in sessions.chat(session.id)[-2].text
    await sessions.say(session.id, "undo")
    await sessions.say(session.id, "20 kHz")
    session = sessions.store.get(session.id)
    assert (session.reader_questions, session.metadata["sex"].value) == ([], "F")
    assert session.next_question.field == "session_start_time"


async def test_include_puts_a_trials_table_in_the_file(demo, out):
    catalogue.trials(demo)
    sessions = Sessions()
    session = await sessions.convert(Open(path=demo, output_dir=out))
    assert 'Type "include"' in sessions.chat(session.id)[0].text
    await sessions.say(session.id, "include")
    done = [snapshot async for snapshot in sessions.follow(session.id)][-1].result()
    with read_nwb(done.nwb_file_path) as nwb:
        assert len(nwb.trials) == len(catalogue.TRIALS.splitlines()) - 1
