"""The habits of real labs' notes and sheets, each in a small file of our own."""

import pytest

from benchmarks.real_notes import score
from nwbtui.core.errors import NwbtuiError
from nwbtui.evidence.sheet import check_sheet, sheet_evidence, unmatched_rows
from nwbtui.metadata.notes import About, read_notes
from tests.metadata.test_note_formats import read, values, workbook

MOUSE = {"species": "Mus musculus"}


def said(root, name, content, **about):
    return values(read(root, {f"rec/{name}": content}, **about))


@pytest.mark.parametrize(
    ("name", "content", "subject"),
    [
        ("a.csv", "Animal,Drug,Side\nm12,saline,left\n", "m12"),
        ("a.csv", "Animal,Drug,Side\n", None),
        ("a.csv", "Animal,Drug\nm12,saline\n", "m12"),
        ("a.csv", "Animal,Drug\nBob,saline\nTim,CNO\n", None),
        ("a.csv", "Cohort 2\nAnimal;Drug;Side\nBob;saline;left\n", "Bob"),
        ("a.csv", "Drug,Animal,Side\nsaline,m12,left\n", "m12"),
        ("a.csv", "Animal,Dose1,Dose2\nm12,3,4\n", "m12"),
        ("a.csv", "Genotype,Mean,SD\nwt,1,2\nko,3,4\n", None),
        ("a.md", "| Animal | Drug | Side |\n|-|-|-|\n| m12 | saline | left |\n", "m12"),
        ("a.txt", "Animal\tDrug\nm12\tsaline\n", "m12"),
        ("a.csv", "Animal,m12\nRig,3\n", "m12"),
        ("a.csv", "Animal,Bob\n", "Bob"),
    ],
)
def test_a_header_row_is_never_a_key_and_its_value(tmp_path, name, content, subject):
    assert said(tmp_path, name, content) == ({"subject_id": subject} if subject else {})


@pytest.mark.parametrize(
    "line",
    [
        "subject_id: ADDME\ngenotype: TODO",
        "genotype: not defined\nspecies: species_name\nlab: My Lab\nstrain: TODO add it",
        "experimenter: [Name1 Surname1, Name2 Surname2]\ndescription: A description of the session",
        "session_start_time: 1900-01-01 00:00:00\ndate_of_birth: 1900-01-01",
        "experimenter: Last, First Middle\ninstitution: Institution where the lab is",
        "strain: change me\ngenotype: X\nlab: your lab here",
        "subject_id: e.g. 1001\nexperimenter: lastname, firstname\ndescription: write a description",
    ],
)
def test_a_placeholder_is_empty(tmp_path, line):
    result = read(tmp_path, {"rec/a.yaml": f"{line}\nsex: F"})
    assert (values(result), result.warnings) == ({"sex": "F"}, [])


TWO_IDS = "mouse_n,mouseid,sex\n1,K11,M\n2,K12,F\n"
TAGS = "tag,dam id,sex\nK11,K12,M\nK12,K03,F\n"


@pytest.mark.parametrize(
    ("sheet", "recording", "told", "found"),
    [
        (TWO_IDS, "rec", "K12", {"subject_id": "K12", "sex": "F", **MOUSE}),
        (TWO_IDS, "rec", "2", {"subject_id": "2", "sex": "F"}),
        (TWO_IDS, "K12_day1", None, {"subject_id": "K12", "sex": "F", **MOUSE}),
        (TAGS, "rec", "K12", {"subject_id": "K12", "sex": "F"}),
        (TAGS, "K12_day1", None, {"subject_id": "K12", "sex": "F"}),
        ("participant_id,animal_id\nsub-01,K11\nsub-02,K12\n", "rec", "02", {"subject_id": "02"}),
        (TAGS, "rec", "K03", {}),
        (TAGS, "rec", None, {}),
        ("Number,Animal ID,Sex\n1,K11,M\n2,K12,F\n", "rec", "2", {}),
        ("Animal ID,Animal name,Sex\n11,Ada,M\n12,Bea,F\n", "rec", "Bea", {"subject_id": "Bea", "sex": "F"}),
        ("Animal ID,Animal name,Sex\n11,Ada,M\n12,Bea,F\n", "rec", "12", {"subject_id": "12", "sex": "F"}),
    ],
)
def test_the_ids_are_in_the_column_that_holds_the_known_id(tmp_path, sheet, recording, told, found):
    assert values(read(tmp_path, {"colony.csv": sheet}, recording, subject_id=told)) == found


@pytest.mark.parametrize(
    ("content", "subject"),
    [
        ("Animal ID: `4471`", "4471"),
        ("- Animal ID : `2018-0129 04`", "2018-0129 04"),
        ("Animal ID: CM 333", "CM 333"),
        ("- **Animal ID:*4471*", "4471"),
        ("**Animal ID: *4471", "4471"),
        ("**Animal ID: 4471", "4471"),
        ("Animal ID:** 4471", "4471"),
        ("Animal ID: **4471", "4471"),
        ("Animal ID: 4471**", "4471"),
        ("- Animal ID:\n  - 4471", "4471"),
        ("- **Animal ID**\n  - 4471", "4471"),
        ("* __Animal ID__\n  - What the lab calls it.\n  - `4471`", "4471"),
        ("- Animal ID : What is it called? : `4471`", "4471"),
        ("Animal name: Bea\nAnimal ID: 4471", "4471"),
    ],
)
def test_an_id_is_read_through_its_markup(tmp_path, content, subject):
    assert said(tmp_path, "a.md", f"{content}\n\nSex: F") == {"subject_id": subject, "sex": "F"}


@pytest.mark.parametrize(
    ("name", "content", "found"),
    [
        ("a.json", '{"species": {"name": "Mus musculus", "registry": {"name": "NCBI"}}}', MOUSE),
        ("a.yaml", "species: {name: mouse}", MOUSE),
        ("a.yaml", "subject_brain_region: CA1", {"recording_location": "CA1"}),
        (
            "a.yaml",
            "TrodeGroups:\n- location: CA1\nvirusInjection:\n  region: CA3",
            {"recording_location": "CA1"},
        ),
        ("a.yaml", "sex: F\nlocation: Europe/Berlin", {"sex": "F"}),
        ("a.yaml", "sex: F\nlocation: left CA1", {"sex": "F", "recording_location": "left CA1"}),
        ("a.txt", "Mouse gender: F\nAge at recording (days): 60", {"sex": "F", "age": "P60D", **MOUSE}),
        ("a.txt", "Genotype: Rosa26*/wt", {"genotype": "Rosa26*/wt"}),
        ("a.txt", "DOB: 12232023", {"date_of_birth": "2023-12-23"}),
        ("a.md", "Experimenter: @ann @bo", {"experimenter": ["@ann", "@bo"]}),
        ("a.csv", "subject,keywords\nm12,\"['a b', 'c']\"", {"subject_id": "m12", "keywords": ["a b", "c"]}),
        ("a.txt", "DOB: Dec_23_2023", {"date_of_birth": "2023-12-23"}),
        ("a.txt", "We recorded from mice, both male and female.", MOUSE),
        ("a.txt", "Age: P6W/P15W\nThey were 6-15 weeks of age.", {"age": "P6W/P15W"}),
        ("a.yaml", "species: Wistar", {"species": "Rattus norvegicus", "strain": "Wistar"}),
        ("a.yaml", "species: C57BL/6J", {"strain": "C57BL/6J", **MOUSE}),
        ("a.yaml", "animal_number: 16\nanimal_name: R16\nsex: F", {"subject_id": "R16", "sex": "F"}),
        ("a.yaml", "animal_id: TBD\nanimal_name: R16", {"subject_id": "R16"}),
        ("a.yaml", "sex: F\nsession_id: the day of the session i.e. 20230501", {"sex": "F"}),
        ("a.txt", "They were imaged at 3 and 6 months of age.", {}),
        ("a.txt", "We recorded 20 participants (12 female), mean age 24 years.", {}),
        ("a.txt", "We recorded wild-type mice and mutants.", MOUSE),
        ("a.txt", "It was funded by the Example Institute.", {}),
        ("a.txt", "Recorded at the National Institute Of Mental Health.", {}),
        (
            "a.txt",
            "Collected by Marie Curie, Lise Meitner, Otto Hahn, Emmy Noether, Niels Bohr and Paul Dirac.",
            {
                "experimenter": [
                    "Curie, Marie",
                    "Meitner, Lise",
                    "Hahn, Otto",
                    "Noether, Emmy",
                    "Bohr, Niels",
                    "Dirac, Paul",
                ]
            },
        ),
        ("a.yaml", "FiberPhotometryTable:\n  rows:\n  - location: SNr", {"recording_location": "SNr"}),
        ("a.txt", "Data from 19 male F1 B6/129P mice.", {"sex": "M", **MOUSE}),
        ("a.txt", "Speed in the mouse brain, by I. Joliot, L. Meitner, M. Curie, O. Hahn.", MOUSE),
        (
            "a.yaml",
            "session_description: Recordings from CA1.",
            {"description": "Recordings from CA1.", "recording_location": "CA1"},
        ),
        ("a.txt", "Recorded at Example Health & Science University.", {}),
        ("a.txt", "Recorded at Example University (Paris) or at home.", {}),
        ("a.txt", "We imaged 11 adult mice. The maps are from mouse A35.", MOUSE),
        ("a.txt", "The data is from the Curie Lab.", {"lab": "Curie Lab"}),
        ("a.txt", "Pvalb-Cre mice were crossed with Ai32 mice for the recording.", MOUSE),
    ],
)
def test_labels_and_values_as_labs_write_them(tmp_path, name, content, found):
    assert said(tmp_path, name, content) == found


@pytest.mark.parametrize(
    "content",
    [
        "Ada:\n  sex: M\n  strain: CD-1\nm12:\n  sex: F\n",
        "'7.1':\n  'animal #': '7.1'\n  sex: M\n  strain: CD-1\n'7.2':\n  'animal #': m12\n  sex: F\n",
        "subject_id_to_sex: {m11: M, m12: F}\nstrains: {m11: CD-1}\n",
    ],
)
def test_one_animals_entry_gives_nothing_to_another(tmp_path, content):
    assert said(tmp_path, "a.yaml", content, subject_id="m12") == {"subject_id": "m12", "sex": "F"}


@pytest.mark.parametrize(
    ("label", "text", "start"),
    [
        ("date", "2024-03-05 00:00:00", None),
        ("start time", "2024-03-05 00:00:00", "2024-03-05T00:00:00+00:00"),
        ("start time", "Tue Mar 05 14:30:00 2024", "2024-03-05T14:30:00+00:00"),
    ],
)
def test_midnight_on_a_date_is_no_start(tmp_path, label, text, start):
    assert read(tmp_path, {"rec/a.txt": f"{label}: {text}"}).metadata["session_start_time"].value == start


def test_a_list_of_sessions_may_have_a_column_that_data_has(tmp_path):
    sheet = "animal,date,channel,region\nm12,2024-03-04,3,CA3\nm12,2024-03-05,4,CA1\n"
    assert said(tmp_path, "a.csv", sheet) == {"subject_id": "m12", "recording_location": "CA1"}


def test_a_day_in_six_digits_finds_its_row(tmp_path):
    sheet = "animal,date,weight (g)\nm12,240304,22\nm12,240305,23\n"
    assert said(tmp_path, "a.csv", sheet) == {"subject_id": "m12", "weight": "23 g"}


@pytest.mark.parametrize("title", ["procedures", "Sheet1"])
def test_where_a_virus_went_is_not_where_the_probe_was(tmp_path, title):
    book = workbook(**{title: [["animal", "injection date", "brain area"], ["m12", "2024-01-02", "VISp"]]})
    assert said(tmp_path, "a.xlsx", book) == {"subject_id": "m12"}


def test_a_sheet_of_over_a_megabyte_with_a_row_for_each_cell(tmp_path):
    rows = (f"{cell},d{cell // 20},{'FM'[cell // 20 % 2]},P55,{'x' * 1050}\n" for cell in range(1000))
    sheet = "cell_id,donor_id,biological_sex,age,alias\n" + "".join(rows)
    assert len(sheet) > 1_060_000
    assert said(tmp_path, "a.csv", sheet, subject_id="d7") == {"subject_id": "d7", "sex": "M", "age": "P55D"}


@pytest.mark.parametrize(
    ("name", "content", "limit"),
    [
        ("a.csv", "subject" + ",c" * 199 + ",sex\nm12" + "," * 200 + "F\n", "over 200 columns"),
        ("a.xlsx", workbook(a=[["subject", *["c"] * 199, "sex"]]), "over 200 columns"),
        ("a.csv", "x" * 5_000_001, "larger than 5"),
    ],
    ids=range(3),
)
def test_a_sheet_past_a_limit_is_refused_by_that_limit(tmp_path, name, content, limit):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(NwbtuiError, match=limit):
        read_notes([tmp_path / name], strict=True)


@pytest.mark.parametrize("key", ["folder", "subject_id", "tag"])
def test_a_batch_sheet_names_the_columns_that_it_does_not_use(tmp_path, key):
    (sheet := tmp_path / "lab.csv").write_text(f"{key},sex,stran,cage,empty\nm12,F,CD-1,4,\nm13,M,CD-1,4,\n")
    check_sheet(sheet, [tmp_path / "m12"])
    evidence = sheet_evidence(sheet, About(tmp_path / "m12"))
    assert [claim.value for claim in evidence.claims if claim.field == "sex"] == ["F"]
    (warning,) = evidence.warnings
    assert 'does not know their heads: "stran", "cage".' in warning
    assert unmatched_rows(sheet, [tmp_path / "m12"], [])[-1] == "lab.csv:3 (m13)"


def test_the_scorer_tells_read_missed_wrong_and_invented_apart(tmp_path):
    (tmp_path / "curie/1").mkdir(parents=True)
    (tmp_path / "curie/1/a.txt").write_text("Mouse: m12\nSex: F\nStrain: CD-1\n")
    (tmp_path / "labels.yaml").write_text(
        "curie/1: {stated: {subject_id: m12, sex: M, age: P3D}, allowed: {species: Mus musculus}}"
    )
    result = score(tmp_path)
    assert (result.stated, result.read, *map(len, (result.missed, result.wrong, result.invented))) == (
        3,
        1,
        1,
        1,
        1,
    )


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("ab012: 2024-03-05\n\nGood spikes at 900um.", {"subject_id": "ab012"}),
        ("# 5 Mar 2024 - ab012", {"subject_id": "ab012"}),
        ("ab012: 2024-03-05\n\nab013: 2024-03-05", {}),
        ("cohort12: 2024-03-05", {}),
        ("rig02 2024-03-05", {}),
        ("Recording from right AC, near the vessel.", {"recording_location": "right AC"}),
        ("Recording with the AC off.", {}),
        ("Left AC on during the recording.", {}),
        ("10:02 - Mouse is on the rig", MOUSE),
        ("The mouse cable is on the rig.", {}),
        ("Recordings from rat S1HL", {"species": "Rattus norvegicus", "recording_location": "S1HL"}),
    ],
)
def test_notes_typed_at_the_rig(tmp_path, content, expected):
    assert said(tmp_path, "a.txt", content) == expected


@pytest.mark.parametrize(
    ("label", "field", "refused", "kept"),
    [
        ("Region", "recording_location", ["Europe", "North America"], ["AC", "NCM", "Crus I", "CA1"]),
        ("Subject", "subject_id", ["Neuroscience", "Spatial navigation", "Lab meeting"], ["Bob", "m12"]),
        ("Genotype", "genotype", ["WT / KO", "WT/HET/KO", "wt, ko"], ["WT/WT", "wt/tg", "Cre / wt", "KO"]),
    ],
)
def test_a_label_in_another_sense_or_with_a_list_of_options_gives_nothing(
    tmp_path, label, field, refused, kept
):
    for at, text in enumerate([*refused, *kept]):
        assert said(tmp_path / str(at), "a.txt", f"{label}: {text}") == (
            {field: text} if text in kept else {}
        )


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Test subject: 004", {"subject_id": "004"}),
        ("Mouse: PV-Cre", {}),
        ("Rat: Wistar", {}),
        ("Mouse: CD1", {"subject_id": "CD1", **MOUSE}),
        ("Curie M, Bragg WT. (1921). On rays.", {}),
        ("See Bragg WT (1921).", {}),
        ("Female WT, P60", {"sex": "F", "genotype": "WT", "age": "P60D"}),
        ("Recorded by Marie Curie (now at Uppsala University).", {"experimenter": "Curie, Marie"}),
    ],
)
def test_a_line_is_no_id_and_an_authors_initials_or_address_are_no_facts(tmp_path, content, expected):
    found = said(tmp_path, "a.txt", content)
    assert {name: "; ".join(v) if isinstance(v, list) else v for name, v in found.items()} == expected
