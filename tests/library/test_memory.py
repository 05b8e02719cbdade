import re
from datetime import date

import pytest

from nwbtui.agents.requests import Open, SetValues
from nwbtui.library.edit import Library
from nwbtui.library.memory import age_after
from nwbtui.recordings.demo import START, write_demo
from nwbtui.sessions.sessions import Sessions
from tests.running import convert_here, read_nwb

M12 = "Subject ID: m12\nSpecies: mouse\nSex: female\nStrain: C57BL/6J\nWeight: 24 g\n"


def record(folder, notes, day="2024-03-05"):
    write_demo(folder, channels=2, seconds=0.1)
    (folder / "notes.md").write_text(notes)
    when = date.fromisoformat(day)
    clock, settings = next(folder.rglob("sync_messages.txt")), next(folder.rglob("settings.xml"))
    moment = round(START.timestamp() * 1000) + (when - START.date()).days * 86_400_000
    clock.write_text(re.sub(r"\d{13}", str(moment), clock.read_text()))
    settings.write_text(settings.read_text().replace("5 Mar 2024", f"{when.day} {when:%b %Y}"))
    return folder


class Lab:
    def __init__(self, folder):
        self.folder, self.sessions, self.made = folder, Sessions(), 0
        self.library = Library(self.sessions.store)

    async def open(self, notes, day="2024-03-05"):
        self.made += 1
        path = record(self.folder / "rig" / f"run{self.made}", notes, day)
        return await self.sessions.agents.send(Open(path=path, output_dir=self.folder / "out"))

    async def answer(self, session, **values):
        return await self.sessions.agents.send(SetValues(session_id=session.id, values=values))

    def known(self, kind):
        entries = self.library.entries(kind)
        return {entry.name: {field: v.value for field, v in entry.values.items()} for entry in entries}


def values(session):
    return {field: value.value for field, value in session.metadata.items() if value.value}


@pytest.fixture
def lab(tmp_path):
    lab = Lab(tmp_path)
    yield lab
    lab.sessions.store.close()


@pytest.mark.parametrize(
    ("first", "folder", "notes"),
    [("Age: P60", "b/day2", "Subject ID: M12\n"), ("DOB: 2024-01-05", "sub-m12/day2", "")],
)
def test_a_second_recording_converts_with_no_question_and_a_new_age(tmp_path, out, first, folder, notes):
    convert_here(record(tmp_path / "a" / "day1", M12 + first), out, {})
    result = convert_here(record(tmp_path / folder, notes, "2024-03-19"), out, {})
    assert (result.questions, result.exit_status) == ([], 0)
    assert result.metadata["sex"].source == "library: subject m12, from notes.md:3"
    with read_nwb(result.nwb_file_path) as file:
        subject = file.subject
        assert (subject.age, subject.sex, subject.species) == ("P74D", "F", "Mus musculus")
        assert (subject.strain, subject.weight) == ("C57BL/6J", None)


@pytest.mark.parametrize(
    ("age", "days", "later"),
    [
        ("P60D", 14, "P74D"),
        ("P60D", -10, "P50D"),
        ("P60D", -61, None),
        ("P5M", 0, "P5M"),
        ("P5M", 10, "P162D/P194D"),
        ("P2Y", 1, "P731D/P1098D"),
        ("P56D/P70D", 7, "P63D/P77D"),
        ("P90D/", 7, "P97D/"),
        ("/P21D", 7, "/P28D"),
        ("PT12H", 2, "P2D/P3D"),
    ],
)
def test_an_age_moves_on_and_gains_no_precision(age, days, later):
    assert age_after(age, days) == later


async def test_a_cleared_value_and_a_mistaken_id_leave_nothing_behind(lab):
    session = await lab.answer(await lab.open(""), subject_id="m21", sex="male", age="P60")
    session = await lab.answer(session, sex="", subject_id="m12")
    assert "sex" not in values(session)
    assert lab.known("subjects") == {"m12": {"age": "P60D on 2024-03-05"}}


async def test_an_edit_outlasts_notes_and_a_later_correction_outlasts_the_edit(lab):
    first = await lab.open(M12)
    lab.library.set("subjects", "M12", {"strain": "BALB/c"})
    await lab.answer(first, age="P60")
    await lab.open(M12)
    third = await lab.open("Subject ID: m12")
    assert values(third)["strain"] == "BALB/c"
    await lab.answer(third, strain="CD-1")
    assert lab.known("subjects")["m12"]["strain"] == "CD-1"


async def test_a_corrected_age_displaces_a_birth_date_that_it_contradicts(lab):
    await lab.open(M12 + "DOB: 2024-01-05")
    await lab.answer(await lab.open("Subject ID: m12"), age="P120")
    third = values(await lab.open("Subject ID: m12", "2024-03-06"))
    assert (third["age"], third.get("date_of_birth")) == ("P121D", None)


async def test_notes_against_the_library_are_a_question_and_another_species_inherits_nothing(lab):
    await lab.open(M12 + "Age: P60")
    male = await lab.open("Subject ID: m12\nSex: male")
    assert [(q.field, sorted(q.choices)) for q in male.questions] == [("sex", ["female", "male"])]
    rat = await lab.answer(await lab.open("Subject ID: m12\nSpecies: rat"), species="rat")
    assert not {"sex", "age", "strain"} & values(rat).keys()


async def test_a_removed_entry_is_not_taught_again_by_the_same_notes(lab):
    session = await lab.open(M12)
    lab.library.remove("subjects", "m12")
    await lab.answer(session, keywords="sleep")
    assert lab.known("subjects") == {}


async def test_the_demo_neither_teaches_nor_is_told(lab, demo):
    lab.library.set("lab", "Curie Lab", {})
    session = await lab.sessions.agents.send(Open(path=demo, output_dir=lab.folder / "out"))
    session = await lab.answer(session, age="P60", experimenter="Curie, Marie")
    assert "lab" not in values(session)
    assert [entry.name for entry in lab.library.entries()] == ["Curie Lab"]


async def test_the_lab_the_rig_and_full_names_carry_over_unless_in_doubt(lab):
    first = await lab.open("Lab: Curie Lab\nInstitution: University of Paris\nExperimenter: Marie Curie")
    await lab.answer(first, device_name="Rig 2 board")
    second = values(await lab.open("Experimenter: Curie M."))
    assert (second["lab"], second["institution"]) == ("Curie Lab", "University of Paris")
    assert (second["device_name"], second["experimenter"]) == ("Rig 2 board", ["Curie, Marie"])

    lab.library.set("lab", "Cajal Lab", {})
    lab.library.set("people", "Pierre Curie", {"aliases": "PC"})
    third = values(await lab.open("Experimenter: Curie; PC"))
    assert (third.get("lab"), third["experimenter"]) == (None, ["Curie", "Curie, Pierre"])


async def test_surgery_follows_the_animal_forward_and_drugs_only_when_attached(lab):
    await lab.answer(await lab.open(M12), surgery="Head plate", pharmacology="Saline")
    later = values(await lab.open("Subject ID: m12", "2024-03-06"))
    assert (later["surgery"], later.get("pharmacology")) == ("Head plate", None)
    assert "surgery" not in values(await lab.open("Subject ID: m12", "2024-03-01"))

    lab.library.set("subjects", "m12", {"protocols": "saline"})
    assert values(await lab.open("Subject ID: m12", "2024-03-01"))["pharmacology"] == "Saline"
    lab.library.remove("protocols", "Saline")
    assert "protocols" not in lab.known("subjects")["m12"]
