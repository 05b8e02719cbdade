import pytest

from nwbtui.recordings.demo import write_demo
from tests.agents.talking import Talk

M12 = {
    "subject_id": "m12",
    "species": "rat",
    "sex": "F",
    "weight": "250 g",
    "lab": "Curie Lab",
    "description": "Maze",
}


@pytest.fixture
def record(tmp_path, out):
    async def record(name, start, **values):
        path = write_demo(tmp_path / "rig" / name, channels=4, seconds=0.1)
        (path / "notes.md").unlink()
        return await Talk.about(path, out, values={"session_start_time": f"2024-03-{start}", **values})

    return record


@pytest.mark.parametrize("words", ["same as yesterday", "Same as last time.", "same as m12", "/same friday"])
@pytest.mark.parametrize("age", [{"age": "P60"}, {"date_of_birth": "2024-01-01"}])
async def test_lasting_facts_are_taken_and_the_age_is_worked_out_again(record, words, age):
    await record("friday", "01 10:00", **M12, **age)
    await record("later", "09 10:00", subject_id="m99", species="mouse")
    session, reply = await (await record("monday", "04 10:00"))(words)
    values = session.values_for("")
    assert (values["subject_id"], values["sex"], values["age"], session.questions) == ("m12", "F", "P63D", [])
    assert "weight" not in values and values["description"] != "Maze" and values["session_id"] == "monday"
    assert "session friday" in session.metadata["sex"].source and "session friday" in reply


async def test_another_animal_keeps_its_own_facts(record):
    await record("friday", "01 10:00", **M12, age="P60")
    session, reply = await (await record("monday", "04 10:00", subject_id="m14"))("same as m12")
    values = session.values_for("")
    assert (values["subject_id"], values["species"], values["lab"]) == (
        "m14",
        "Rattus norvegicus",
        "Curie Lab",
    )
    assert not {"sex", "age"} & set(values) and "another animal" in reply


async def test_nothing_is_taken_from_no_session_or_from_one_of_two_animals(record):
    talk = await record("monday", "04 10:00")
    assert "no session" in (await talk("same as yesterday"))[1]
    await record("first", "01 10:00", **M12)
    await record("second", "01 12:00", subject_id="m14")
    await record("morning", "04 08:00", subject_id="m15")
    session, reply = await talk("same as yesterday")
    assert "m12, m14. Say which" in reply and list(session.given) == ["session_start_time"]
