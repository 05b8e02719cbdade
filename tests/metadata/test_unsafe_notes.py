"""Words that have the shape of a value and are none, and the values that stand close to them."""

import json

import pytest

from nwbtui.metadata.notes.prose.read import prose_claims
from tests.metadata.test_lab_notes import said
from tests.metadata.test_note_formats import read, values


def spoken(text, field):
    return [claim.text for claim in prose_claims(text, "notes.txt", None, None) if claim.field == field]


@pytest.mark.parametrize(
    ("field", "text"),
    [
        ("age", "Mice were at least 8 weeks old."),
        ("age", "Mice older than 8 weeks of age were recorded."),
        ("age", "Switched to P3 during the recording."),
        ("weight", "The rat weighed 300 g at the start of the study."),
        ("weight", "Its weight was over 20 g."),
        ("recording_location", "Two electrodes lay facing the insula."),
        ("recording_location", "Recorded in V4 and IT."),
        ("recording_location", "The probe was in visual cortex and some other structures."),
        ("recording_location", "Recordings in M1 have shown rotations."),
        ("species", "Previous recordings in rats showed place cells."),
        ("subject_id", "Each subject has a folder, sub-01 first."),
        ("subject_id", "Fifteen patients took part. Patient 3 slept."),
        ("subject_id", "Open sub-01_task-rest_eeg.edf first."),
        ("subject_id", "The data of sub-04 are missing from this set."),
        ("subject_id", "Recorded mouse ChR2 responses."),
        ("subject_id", "Recorded from monkey Area MT."),
        ("experimenter", "Data were acquired by Neuralynx Cheetah."),
        ("lab", "See the Curie Lab wiki."),
        ("institution", "We used the Allen Institute atlas."),
    ],
)
def test_a_sentence_that_does_not_state_it(field, text):
    assert spoken(text, field) == []


@pytest.mark.parametrize(
    ("field", "text", "value"),
    [
        ("recording_location", "Recording from the auditory thalamus.", "auditory thalamus"),
        ("recording_location", "Tetrodes in the tail of the striatum.", "tail of the striatum"),
        ("recording_location", "Recorded in CA1 and the rat slept.", "CA1"),
        ("age", "Slices from a P3 mouse.", "P3D"),
        ("sex", "The patient is a 41yr female who reads a lot.", "F"),
        ("species", "Male Wistar rats between 300 and 400 g.", "Rattus norvegicus"),
        ("institution", "The data were recorded at the Mayo Clinic.", "Mayo Clinic"),
        ("institution", "Recorded at the University Hospital of Bern.", "University Hospital of Bern"),
    ],
)
def test_a_sentence_that_does(field, text, value):
    assert spoken(text, field) == [value]


@pytest.mark.parametrize(
    "line",
    [
        "date_of_birth: 2020-02-02  # Example",
        "subjects: 15",
        "age (years): 0",
        "age: 0.0 weeks",
        "subject_id: MouseXX",
        "genotype: see the colony sheet",
        "genotype: WT or KO",
        "strain: (optional)",
        "strain: the strain of the mouse",
        "experimenter: who ran the session",
        "brain area: multiple",
        "brain area: area where the probe was",
        "region: 3",
    ],
)
@pytest.mark.parametrize("name", ["a.yaml", "a.txt"])
def test_a_label_with_no_value(tmp_path, name, line):
    assert said(tmp_path, name, f"{line}\nsex: F") == {"sex": "F"}


@pytest.mark.parametrize(
    ("field", "text"),
    [
        ("recording_location", "STR"),
        ("recording_location", "CA1 region of the hippocampus"),
        ("strain", "mixed"),
        ("age", "P0D"),
        ("lab", "E.G. Curie"),
        ("subject_id", "X"),
    ],
)
def test_a_value_that_is_like_a_placeholder(tmp_path, field, text):
    assert said(tmp_path, "a.txt", f"{field}: {text}") == {field: text}


TEMPLATE = (
    "experimenter: Last, First\nlab: My lab\ninstitution: ADDME\nage: ADDME\nstrain: ADDME\nspecies: rat\n"
)


def test_the_last_value_of_a_template_came_with_it(tmp_path):
    result = read(tmp_path, {"rec/a.yaml": TEMPLATE})
    assert values(result) == {}
    assert "template that is not filled in" in result.warnings[0]


def test_a_template_that_names_its_animal_was_filled_in(tmp_path):
    found = said(tmp_path, "a.yaml", f"{TEMPLATE}subject_id: r7")
    assert found == {"subject_id": "r7", "species": "Rattus norvegicus"}


def test_animals_with_no_ids_give_what_they_share(tmp_path):
    table = "| Species | Strain | Sex |\n|-|-|-|\n| rat | Wistar | F |\n| rat | Wistar | M |\n"
    assert said(tmp_path, "a.md", table) == {"species": "Rattus norvegicus", "strain": "Wistar"}


def participant(root, sidecar):
    table = "participant_id\tage\tweight\nsub-01\t12\t310\nsub-02\t14\t330\n"
    result = read(root, {"participants.tsv": table, "participants.json": sidecar}, "sub-01/ses-a/ieeg")
    return {field: text for field, text in values(result).items() if field in ("age", "weight")}


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"age": {"Units": "weeks"}, "weight": {"Units": "g"}}, {"age": "P84D", "weight": "310 g"}),
        ({"age": {"Units": "year"}}, {"age": "P12Y"}),
        ({"age": {"Description": "Age in months"}}, {"age": "P12M"}),
        ({"age": {"Description": "Age at surgery", "Units": "years"}}, {}),
        ({"age": {"Units": "decades"}, "weight": "g"}, {}),
        ([], {}),
    ],
)
def test_bids_units(tmp_path, columns, expected):
    assert participant(tmp_path, json.dumps(columns)) == expected


def test_mended_units_are_read_again(tmp_path):
    assert participant(tmp_path, "{") == {}
    (tmp_path / "participants.json").write_text('{"age": {"Units": "days"}}')
    assert values(read(tmp_path, {}, "sub-01/ses-a/ieeg"))["age"] == "P12D"
