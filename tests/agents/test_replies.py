"""What the chat says of ages, losses and answers given in parts."""

import pytest

from nwbtui.agents.conversion.write import write_session
from nwbtui.agents.evaluation import verdict
from nwbtui.agents.progress import Meter
from nwbtui.agents.requests import Open
from nwbtui.core.ages import age_words, in_words, with_words
from nwbtui.core.public_json import Issue
from nwbtui.metadata.values.ages import read_age
from nwbtui.nwb.check.report import make_report
from nwbtui.recordings.demo import write_demo
from nwbtui.sessions.sessions import Sessions
from tests.agents.talking import Talk


@pytest.mark.parametrize(
    ("age", "words"),
    [
        ("P56D", "56 days"),
        ("P1Y2M", "1 year 2 months"),
        ("P1.5Y", "1.5 years"),
        ("P2DT6H", "2 days 6 hours"),
        ("P56D/P70D", "56 days to 70 days"),
        ("P90D/", "90 days or older"),
        ("/P3D", "under 3 days"),
    ],
)
def test_an_age_in_words_reads_back_as_itself(age, words):
    assert age_words(age) == words
    assert read_age(words).value == age


def test_only_iso_ages_are_put_in_words():
    for text in ("", "/", "P", "P60", "adult", "P5D/adult"):
        assert with_words("age", text) == text
    assert in_words("subject_id", "P56D") == "P56D"
    assert in_words("age", "P60D on 2024-03-05") == "60 days on 2024-03-05"
    assert with_words("age", "P8W") == "P8W (8 weeks)"


async def test_a_loss_is_told_once(tmp_path):
    path = write_demo(tmp_path / "m12", channels=4, seconds=0.2)
    [samples] = path.rglob("continuous.dat")
    samples.write_bytes(samples.read_bytes()[: samples.stat().st_size // 2])
    sessions = Sessions()
    session = await sessions.agents.send(Open(path=path, output_dir=tmp_path / "out"))
    for _ in range(2):
        session = write_session(sessions.store, session.id, Meter())
        with sessions.store.edit(session.id) as stored:
            stored.written_fingerprint = None
    chat = "\n".join(message.text for message in sessions.chat(session.id))
    losses = session.receipt.losses
    assert "is cut short" in losses[0]
    assert [chat.count(loss) for loss in losses] == [1] * len(losses)

    issue = Issue(severity="critical", message=losses[0], location="/", check_name="check_source_complete")
    report = make_report(tmp_path / "m12.nwb", [issue], [])
    session.stage, session.outputs[0].status, session.outputs[0].summary = (
        "completed",
        "failed",
        report.summary,
    )
    assert verdict(session, [report]) == (
        "m12.nwb is not ready for DANDI: 1 critical issue, 0 warnings, 0 suggestions. The source had lost data."
    )


async def test_a_start_may_be_given_as_a_date_and_then_a_time(tmp_path):
    path = write_demo(tmp_path / "m12", channels=4, seconds=0.2)
    for name in ("settings.xml", "sync_messages.txt", "notes.*"):
        for each in path.rglob(name):
            each.unlink()
    talk = await Talk.about(path, tmp_path / "out", timezone="Europe/Berlin")
    session, _ = await talk("14:30")
    assert session.next_question.field == "session_start_time"
    await talk("2017-11-16")
    session, _ = await talk("2:30 pm")
    assert session.metadata["session_start_time"].value == "2017-11-16T14:30:00+01:00"


async def test_what_the_library_adds_to_an_answer_is_credited_to_it(tmp_path):
    replies = []
    for name, line in (("one", "subject r7, rat, female"), ("two", "subject r7")):
        path = write_demo(tmp_path / name / name, channels=4, seconds=0.2)
        for notes in path.rglob("notes.*"):
            notes.unlink()
        talk = await Talk.about(path, tmp_path / "out")
        replies.append((await talk(line))[1])
    assert "library" not in replies[0]
    assert "Understood: subject id r7. From the library: species Rattus norvegicus, sex female." in replies[1]
