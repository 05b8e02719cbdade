import io
import zipfile
from datetime import datetime

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.evidence import Claim, Evidence, Start
from nwbtui.metadata.notes import About, find_notes, read_notes, text_of
from nwbtui.metadata.resolve import resolve

DAY = "2024-03-05"
M12 = {"subject_id": "m12", "sex": "F", "weight": "24.5 g"}
COLONY = "Animal ID,Sex,Strain\nm1,M,CD-1\nm12,F,C57BL/6J\nm13,M,BALB/c\n"


def read(root, files, recording="rec", day=DAY, **about):
    (root / recording).mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    evidence = read_notes(find_notes(root / recording), about=About(root / recording, day, **about))
    return resolve(evidence, {}, timezone="UTC")


def values(result):
    ignored = ("session_start_time",)
    return {name: each.value for name, each in result.metadata.items() if each.value and name not in ignored}


def choices(result, field):
    return next(question.choices for question in result.questions if question.field == field)


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        for cell in sheet["A"]:
            cell.number_format = "000"
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "line"),
    [
        ("a.md", "# Day\n\nSubject: m12, female, 24.5 g", 3),
        ("a.md", "Subject: m12 (F, 24.5 g)", 1),
        ("a.md", "---\nsubject:\n  id: m12\n  sex: F\n---\n- Weight: 24.5 g", 4),
        ("a.md", "| Field | Value |\n|--|--|\n| Subject | m12 |\n| **Sex** | F |\n| Weight | 24.5 g |", 4),
        ("a.md", "Subject | Sex | Weight (g)\n--|--|--\nm12 | F | 24.5", 3),
        ("a.txt", "Subject\tSex\tWeight\nm12\tF\t24.5 g", 2),
        ("a.yaml", "Subject:\n  subject_id: m12\n  sex: F\n  weight: {value: 24.5, unit: g}", 3),
        ("a.yaml", "subject.id: m12\nsubject.sex: F\nweight_g: 24.5\nvirus:\n  species: rat", 2),
        ("a.json", '{"x": {"sex:": []},\n"subject": {"id": "m12",\n"sex": "F", "weight": "24.5 g"}}', 3),
        ("a.toml", '[rig]\nid = 4\n[subject]\nid = "m12"\nsex = "F"\nweight_g = 24.5', 5),
        ("a.csv", "Cohort 3;;\n\nSubject;Sex;Weight (g)\nm12;F;24,5", 4),
        ("a.csv", "Fiche\xe9\nSubject;m12\nSex;F\nWeight;24,5 g".encode("cp1252"), 3),
        ("a.csv", "Subject,m12\nSex,F\nWeight (g),24,5", 2),
        ("a.xlsx", workbook(Sheet1=[["Cohort"], ["Subject", "Sex", "Weight (g)"], ["m12", "F", 24.5]]), 3),
    ],
    ids=lambda each: each if each in ("a.md", "a.xlsx") else "",
)
def test_each_format_gives_values_with_their_line(tmp_path, name, content, line):
    result = read(tmp_path, {f"rec/{name}": content})
    assert values(result) == M12 and not result.warnings
    assert result.metadata["sex"].source == f"{name}:{line}" and "f" in result.metadata["sex"].quote.lower()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.yaml", "Subject ID: 007"),
        ("a.csv", "Subject ID\n007"),
        ("a.csv", "Subject ID,007"),
        ("a.xlsx", None),
    ],
)
def test_leading_zeros_stay(tmp_path, name, content):
    content = content or workbook(Mice=[["Subject ID", "Sex"], [7, "TBD"]])
    assert values(read(tmp_path, {f"rec/{name}": content})) == {"subject_id": "007"}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.rst", ":Sex: F\n\nSurgery\n=======\n\nWeight: 20 g\n\nMother\n------\nStrain: CD-1"),
        ("a.md", "Mother\n------\nStrain: CD-1\n\nRecording\n---------\nSex: F"),
        ("a.org", "* Mother\nStrain: CD-1\n* Animal\n- Sex :: F\n# Age: P9"),
        ("a.md", "**Surgery**\n\nWeight: 20 g\nThe mouse is P40.\n\n**Today**\nSex: F"),
        ("a.txt", "MOTHER\nStrain: CD-1\n\nSex: F"),
        ("a.txt", "[Mother]\nStrain = CD-1\n[Subject]\nSex = F"),
        ("a.txt", "=== Surgery ===\nWeight: 20 g\nSex: F"),
        ("a.txt", "Surgery:\nWeight: 20 g\nSex: F"),
        ("a.txt", "Mother:\n  Strain: CD-1\nSex: F"),
        ("a.txt", "Age:\nVirus:\nSex: F"),
        ("a.md", "Sex: F\n\nSurgery:\n| Weight | Age |\n|-|-|\n| 20 g | P40 |"),
        ("a.md", "- Mother\n  - Strain: CD-1\n- Sex: F"),
        ("a.md", "- [ ] Sex: M\n- [x] Sex: F\n- [ ] Brain area: CA3"),
        ("a.yaml", "sex: F\n# strain: CD-1\nremark: day 1: sleep"),
    ],
)
def test_asides_and_withdrawn_lines_give_nothing_in_any_markup(tmp_path, name, content):
    found = values(read(tmp_path, {f"rec/{name}": content}))
    assert {field: value for field, value in found.items() if field != "species"} == {"sex": "F"}


def formatted(label, value, number_format):
    book = openpyxl.Workbook()
    book.active.append([label, value])
    book.active["B1"].number_format = number_format
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "field", "value"),
    [
        ("a.xlsx", ("Subject", 12, '"M"000'), "subject_id", "M012"),
        ("a.xlsx", ("Age", 60, r"\P0"), "age", "P60D"),
        ("a.xlsx", ("Weight", 24.55, r'0.0\ "g"'), "weight", "24.55 g"),
        (
            "a.xlsx",
            ("DOB", datetime(2024, 1, 9), "[$-F800]dddd, mmmm dd, yyyy"),
            "date_of_birth",
            "2024-01-09",
        ),
        ("a.csv", "Sex,F\nExperimenter,Curie, Marie", "experimenter", ["Curie, Marie"]),
        ("a.csv", "Sex,F\nBrain area,CA1, CA3", "recording_location", "CA1, CA3"),
        ("a.csv", "Sex,F\nStrain,CD-1,from the core", "strain", "CD-1"),
        ("a.csv", 'Sex,F\nDescription,"Ran\nslept, ate"', "description", "Ran\nslept, ate"),
        ("a.txt", "Start: 2024-03-05 2:30 (pm)", "session_start_time", "2024-03-05T14:30:00+00:00"),
        ("a.txt", "Start: 2024-03-05 14:30 (+09:00)", "session_start_time", "2024-03-05T14:30:00+09:00"),
        ("a.txt", "Lab: José Müller".encode("mac_roman"), "lab", "José Müller"),
        ("a.txt", "Lab: Łukasz Wałęsa".encode("cp1250"), "lab", "Łukasz Wałęsa"),
        ("a.txt", "Lab: Søren\u2019s, São João".encode("cp1252"), "lab", "Søren\u2019s, São João"),
    ],
    ids=range(13),
)
def test_a_value_is_read_as_its_writer_saw_it(tmp_path, name, content, field, value):
    content = formatted(*content) if name == "a.xlsx" else content
    assert read(tmp_path, {f"rec/{name}": content}).metadata[field].value == value


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.xlsx", ("DOB", datetime(2024, 1, 1), "mmm-yy"), "January 2024"),
        ("a.xlsx", ("DOB", datetime(2023, 12, 3), "d-mmm"), "3 December"),
        ("a.xlsx", ("DOB", 45300, "General"), "not a date"),
        ("a.xlsx", ("Subject", datetime(2024, 3, 12), "d-mmm"), "taken it for a date"),
        ("a.xlsx", ("Subject", 9001234567890120, "0"), "rounded"),
        ("a.xlsx", ("Weight (g)", 0.85, "0%"), "85%"),
        ("a.xlsx", ("Genotype", False, "General"), "a yes or a no"),
        ("a.csv", "Subject,9.00123E+14", "rounded"),
        ("a.csv", "Strain,#REF!", "spreadsheet's error"),
        ("a.csv", "Strain,ditto", "points to another value"),
        ("a.txt", "Age: P21 (at weaning)", "another day"),
        ("a.txt", "Weight: 28 g (baseline)", "another day"),
        ("a.json", r'{"experimenter": "\u001b[32mMarie Curie\u001b[0m"}', "cannot be printed"),
    ],
    ids=range(13),
)
def test_what_only_looks_like_a_value_is_a_warning(tmp_path, name, content, cause):
    result = read(tmp_path, {f"rec/{name}": formatted(*content) if name == "a.xlsx" else content})
    assert not values(result) and cause in result.warnings[0]


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.csv", "Sex;F\nWeight (g);24;25"), ("a.md", "| Sex | F | |\n|-|-|-|\n| Weight (g) | 24 | 25 |")],
)
def test_two_numbers_beside_a_label_are_not_one_decimal(tmp_path, name, content):
    assert sorted(choices(read(tmp_path, {f"rec/{name}": content}), "weight")) == ["24 g", "25 g"]


@pytest.mark.parametrize(
    "content",
    [
        "Value,Field\nm12,Subject ID\nF,Sex\n24.5,Weight (g)\n",
        "Rig 2\nNo,Parameter,Value,Unit\n1,Subject ID,m12\n2,Sex,F,\n3,Weight,24.5,g\n",
    ],
)
def test_field_and_value_columns_are_found_by_their_heads(tmp_path, content):
    assert values(read(tmp_path, {"rec/notes.csv": content})) == M12


@pytest.mark.parametrize("name", ["<b>Marie Curie</b>&nbsp;", "**Marie Curie**"])
def test_markup_is_no_part_of_a_name(tmp_path, name):
    result = read(tmp_path, {"rec/notes.json": f'{{"experimenter": ["{name}"]}}'})
    assert values(result) == {"experimenter": ["Curie, Marie"]}


def test_a_row_of_another_day_is_not_used_however_its_date_is_written(tmp_path):
    log = "Date,Weight (g)\n03/05/2024,20\n25/05/2024,21"
    assert not values(read(tmp_path, {"rec/log.csv": log}))
    assert values(read(tmp_path, {}, day="2024-05-03")) == {"weight": "20 g"}
    log = "Subject,Date,Sex,Weight (g)\nm12,9 Feb,F,20\nm13,5 Mar,M,21"
    assert values(read(tmp_path, {"log.csv": log}, "m12")) == {"subject_id": "m12", "sex": "F"}


def test_cases_of_species_and_age(tmp_path):
    assert not values(read(tmp_path, {}, "calibration"))
    assert values(read(tmp_path, {"rec/a.yaml": "age: 5mo # roughly"})) == {"age": "P5M"}
    result = read(tmp_path, {"rec/a.yaml": "species: Tachyglossus aculeatus"})
    assert values(result) == {"species": "Tachyglossus aculeatus"} and "kept as typed" in result.warnings[0]


@pytest.mark.parametrize(
    ("recording", "about", "strain"),
    [
        ("m12_day2", {}, "C57BL/6J"),
        ("M-12/day2/Record Node 101", {}, "C57BL/6J"),
        ("sub-m13/ses-1", {}, "BALB/c"),
        ("m12_day2", {"subject_id": "m1"}, "CD-1"),
        ("xm13/day2", {"patterns": ["x{subject_id}/*"]}, "BALB/c"),
        ("m120", {}, None),
        ("m12_and_m13", {}, None),
        ("m12", {"subject_id": "m99"}, None),
    ],
)
def test_the_right_row(tmp_path, recording, about, strain):
    assert values(read(tmp_path, {"colony.csv": COLONY}, recording, **about)).get("strain") == strain


def test_no_matching_row_offers_the_ids(tmp_path):
    result = read(tmp_path, {"colony.csv": COLONY})
    assert not values(result) and choices(result, "subject_id") == ["m1", "m12", "m13"]


def test_a_session_sheet_leads_to_the_subject_sheet(tmp_path):
    log = [["Mouse", "Date", "Weight (g)"], [7, datetime(2024, 3, 4), 20], [7, datetime(2024, 3, 5), 21]]
    log.append([8, datetime(2024, 3, 6), 30])
    files = {
        "lab.xlsx": workbook(Log=log, Mice=[["ID", "DOB"], [7, datetime(2024, 1, 5)], [8, "2023-01-01"]])
    }
    result = read(tmp_path, files)
    lifelong = {"subject_id": "007", "species": "Mus musculus", "date_of_birth": "2024-01-05"}
    assert values(result) == {**lifelong, "weight": "21 g"}
    assert result.metadata["weight"].source == "lab.xlsx[Log]:3"
    assert values(read(tmp_path, files, day="2024-03-09", subject_id="007")) == lifelong
    assert not values(read(tmp_path, files, "009_left"))
    assert "007\t2024-03-05\t21" in text_of(tmp_path / "lab.xlsx")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.md", "Lab: Curie\n## Subject m12\nSex: F\nWeight: 24.5 g\n## Subject m13\nSex: M\nAge: P9"),
        ("a.txt", "Lab: Curie\n\nSex: F\nSubject: m12\nWeight: 24.5 g\n\nSex: M\nSubject: m13\nAge: P9"),
        ("a.yaml", "lab: Curie\nm12: {sex: F, weight: 24.5 g}\nm13: {sex: M, age: P9}"),
        (
            "a.json",
            '{"lab":"Curie","animals":[{"id":"m12","sex":"F","weight_g":24.5},{"id":"m13","age":"P9"}]}',
        ),
        ("a.md", "Lab: Curie\n\n| | m12 | m13 |\n|-|-|-|\n| Sex | F | M |\n| Weight | 24.5 g | 9 g |"),
    ],
)
def test_two_animals_are_a_question_until_one_is_picked(tmp_path, name, content):
    result = read(tmp_path, {f"rec/{name}": content})
    assert values(result) == {"lab": "Curie"} and choices(result, "subject_id") == ["m12", "m13"]
    assert values(read(tmp_path, {}, subject_id="m12")) == {**M12, "lab": "Curie"}


def test_a_list_of_animals_is_a_question(tmp_path):
    result = read(tmp_path, {"rec/a.txt": "Subjects: m12 and m13\nm12: female, P60\nm13: male, P70"})
    assert not values(result) and choices(result, "subject_id") == ["m12", "m13"]
    assert values(read(tmp_path, {}, subject_id="m13")) == {"subject_id": "m13", "sex": "M", "age": "P70D"}


def test_a_session_number_alone_picks_no_animal(tmp_path):
    files = {"log.csv": "Session,Subject,Age\n1,m12,P60\n2,m12,P70\n3,m13,P80"}
    assert "age" not in values(read(tmp_path, files, "other/ses-2"))
    assert values(read(tmp_path, files, "m12/ses-2"))["age"] == "P70D"


def test_sentences_know_the_animal_however_its_id_is_spelled(tmp_path):
    files = {"rec/a.txt": "The mouse (LM-7) weighed 24.3 g."}
    assert values(read(tmp_path, files, subject_id="lm7"))["weight"] == "24.3 g"


def test_two_files_on_two_animals(tmp_path):
    files = {"rec/a.txt": "Subject: m12, F, 24.5 g", "rec/b.txt": "Subject: m13\nAge: P9"}
    result = read(tmp_path, files)
    assert not values(result) and choices(result, "subject_id") == ["m12", "m13"]
    assert values(read(tmp_path, files, subject_id="m12")) == M12


def test_notes_above_apply_only_as_far_as_they_provably_do(tmp_path):
    (tmp_path / "m12" / "day1").mkdir(parents=True)
    files = {
        "README.md": "Lab: Curie\nSex: M\nBrain area: CA1",
        "other.md": "Subject: m13\nStrain: CD-1",
        "m12/notes.md": "Subject: m12\nSex: F\nAge: P30\n## 2024-03-04\nWeight: 9 g\n## 2024-03-05\nWeight: 24.5 g",
    }
    assert values(read(tmp_path, files, "m12/day2")) == {**M12, "lab": "Curie"}


def test_notes_in_the_home_folder_are_not_read(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    assert not values(read(tmp_path, {"notes.txt": "Lab: Curie"}))


def test_bids(tmp_path):
    files = {"participants.tsv": "participant_id\tsex\tage\nsub-01\tF\t34\nsub-02\tM\tn/a\n"}
    result = read(tmp_path, files, "sub-01/ses-a/ieeg")
    assert values(result) == {"subject_id": "01", "session_id": "a", "sex": "F"}
    assert "needs a unit" in result.warnings[0]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "trial,subject,start_time,target\n1,m12,0.5,left\n2,m12,1.5,right"),
        ("a.csv", "time,area,id\n0.1,33,1\n0.2,34,2"),
        ("a.csv", "scorer,a,a\nbodyparts,nose,nose\ncoords,x,y\n0,1.5,2.5"),
        ("a.csv", "t,v\n" + "1,2\n" * 300_000),
        ("a.json", '{"id": 4, "target": "left", "camera": {"manufacturer": "Basler"}}'),
    ],
    ids=range(5),
)
def test_data_is_not_notes(tmp_path, name, content):
    result = read(tmp_path, {f"rec/{name}": content})
    assert not values(result) and not result.warnings and not choices(result, "subject_id")


def _bomb():
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(20_000_000))
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", b"[" * 100_000, "nested"),
        ("a.yaml", b"[" * 100 + b"]" * 100, "nested"),
        ("a.toml", b"a=" + b"[" * 100_000, "nested"),
        ("a.toml", b"a." * 100_000 + b"a=1", "nested"),
        ("a.yaml", b"a: &a [*a]", "nested"),
        (
            "a.yaml",
            "".join(f"k{n}: &k{n} [{f'*k{n - 1},' * 9 if n else 'x'}]\n" for n in range(12)).encode(),
            "values",
        ),
        ("a.xlsx", _bomb(), "unpacks"),
        ("a.xlsx", b"PK", "damaged"),
        ("a.json", b'{\n"sex": F}', "line 2"),
        ("a.csv", b'Subject,Strain\nm12,"CD-1\nm13,BALB/c\n', "line 2 opens a quote"),
        ("a.csv", b'Subject,Strain\nm11,CD-1\nm12,"\nm13,"\n', "line 3 opens a quote"),
    ],
    ids=range(11),
)
def test_refusals(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(NwbtuiError, match=f"as notes: .*{cause}"):
        read_notes([tmp_path / name], strict=True)


@pytest.mark.parametrize("pattern", ["{colour}", "{subject_id", "plain", "{subject_id}{session_id}"])
def test_bad_patterns(pattern):
    with pytest.raises(NwbtuiError, match="path pattern"):
        read_notes([], about=About(patterns=[pattern]))


def test_the_library_and_a_model_rank_below_notes():
    def weighed(field, *said):
        origins = {"library": "library", "model, a.md:1": "model"}
        claims = [
            Claim(
                field=field,
                value=value,
                source=source,
                origin=origins.get(source, "notes"),
                confidence="high",
            )
            for source, value in said
        ]
        return resolve(Evidence(claims=claims), {}, timezone="UTC")

    assert values(weighed("lab", ("library", "A"), ("model, a.md:1", "B"), ("a.md:2", "C"))) == {"lab": "C"}
    assert values(weighed("sex", ("library", "M"))) == {"sex": "M"}
    assert choices(weighed("sex", ("library", "M"), ("a.md:2", "F")), "sex") == ["female", "male"]
    assert values(weighed("recording_location", ("a.md:1", "V1"), ("b.md:1", "primary visual cortex")))


def test_a_birth_after_the_recording_is_a_question(tmp_path):
    (tmp_path / "a.txt").write_text("DOB: 2024-06-01")
    evidence = read_notes([tmp_path / "a.txt"])
    evidence.starts = {"e": Start(moment=f"{DAY}T10:00:00")}
    result = resolve(evidence, {}, timezone="UTC")
    assert not values(result) and choices(result, "date_of_birth") == []


PIECES = [
    "Subject",
    "Sex",
    "Date",
    "m12",
    "m13",
    "F",
    DAY,
    "03/04/2024",
    *'\n\n\n,,;|\t"{}[]=',
    ": ",
    "- ",
    "# ",
    "---",
]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=30), st.sampled_from(["md", "csv", "yaml", "json", "toml"]))
def test_any_text_gives_claims_with_a_line_or_a_warning(tmp_path_factory, pieces, suffix):
    path = tmp_path_factory.mktemp("any") / f"a.{suffix}"
    path.write_text("".join(pieces))
    for claim in read_notes([path], about=About(day=DAY)).claims:
        assert claim.quote and 0 < int(claim.source.split(":")[1]) <= pieces.count("\n") + 1
