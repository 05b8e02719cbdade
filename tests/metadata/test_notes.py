import pytest

from nwbtui.core.errors import NwbtuiError
from nwbtui.metadata.notes import find_notes, read_notes
from nwbtui.metadata.resolve import resolve


def read(folder, files, encoding="utf-8"):
    for name, text in files.items():
        (folder / name).write_bytes(text.encode(encoding))
    resolution = resolve(read_notes(find_notes(folder)), {}, timezone="UTC")
    values = {field: each.value for field, each in resolution.metadata.items() if each.value}
    return values, {question.field: question for question in resolution.questions}


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("species: mouse\nsex: male\nage: 12 weeks", {"species": "Mus musculus", "sex": "M", "age": "P84D"}),
        ("**Mouse ID: *4471***", {"subject_id": "4471", "species": "Mus musculus"}),
        ("injected 2/3/2024 in V1, DOB 11/19/2023", {"date_of_birth": "2023-11-19"}),
        ("age: 5mo # roughly", {"age": "P5M"}),
        ("Subject ID: 007", {"subject_id": "007"}),
        ("Sex: TBD\nSpecies: n/a", {}),
        ("- **Sex**: F, Weight (g): 24,5", {"sex": "F", "weight": "24.5 g"}),
        ("DOB: 03/04/2024\nInjected 25/05/2024", {"date_of_birth": "2024-04-03"}),
        ("## Surgery\nAge: P40\n## Antibody\nSpecies: rat\n## Session\nAge: P60", {"age": "P60D"}),
        ("Sex: not male\nSpecies: rat anti-GFP\n<!--\nAge: P9\n-->", {}),
        ("Subject\tSex\tAge", {}),
        ("Subject: m12 Sex: F Age: 8 weeks", {"subject_id": "m12", "sex": "F", "age": "P56D"}),
        ("Subject: m12, Mother: m3, DOB 2022-01-01", {"subject_id": "m12"}),
        ("from mother m3, DOB 2022-01-01", {}),
        ("Subject ID: m12 m13", {}),
        ("Animal sheet\nWeight;24,5 g", {"weight": "24.5 g"}),
        ("subject:\n  id: '007'\nkeywords:\n- a\n- b", {"subject_id": "007", "keywords": ["a", "b"]}),
        ("Date: 2024-03-05\nTime: 14:30", {"session_start_time": "2024-03-05T14:30:00+00:00"}),
    ],
)
def test_notes(tmp_path, text, values):
    found, questions = read(tmp_path, {"notes.md": text})
    assert found == values
    assert ("subject_id" in questions) == ("subject_id" not in values)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_encodings(tmp_path, encoding):
    found, _ = read(tmp_path, {"notes.txt": "Lab: Ramón\r\nSex: f\r\n"}, encoding)
    assert found == {"lab": "Ramón", "sex": "F"}


@pytest.mark.parametrize(
    ("born", "choices"), [("0001-01-01", []), ("03/04/2024", ["2024-03-04", "2024-04-03"])]
)
def test_doubtful_birth_is_a_question(tmp_path, born, choices):
    found, questions = read(tmp_path, {"notes.txt": f"DOB: {born}"})
    assert not found and questions["date_of_birth"].choices == choices


def test_disagreement_shows_both_lines(tmp_path):
    found, questions = read(tmp_path, {"README.md": "Sex: male", "subject.yaml": "sex: female"})
    assert not found and questions["sex"].choices == ["male", "female"]
    assert 'README.md:1 says "Sex: male"; subject.yaml:1 says "sex: female"' in questions["sex"].prompt


def test_only_this_recordings_notes_are_found(tmp_path):
    node = tmp_path / "m1" / "Record Node 101"
    node.mkdir(parents=True)
    (tmp_path / "m12").mkdir()
    for name in ("m1_notes.txt", "m12.txt", "notes.txt", "m1/notes.md", "m1/sync_messages.txt"):
        (tmp_path / name).touch()
    assert find_notes(node) == [tmp_path / "m1/notes.md", tmp_path / "m1_notes.txt", tmp_path / "notes.txt"]


def test_oversized_notes_are_a_warning_unless_strict(tmp_path):
    path = tmp_path / "log.txt"
    path.write_text("x" * 1_000_001)
    assert "larger than" in read_notes([path]).warnings[0]
    with pytest.raises(NwbtuiError):
        read_notes([path], strict=True)
