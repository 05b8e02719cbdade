import json

import pytest

from nwbtui.agents.adviser import converse, extract, extract_claims
from nwbtui.agents.adviser.excerpts import MOST_CHARACTERS, Page, pages_of
from nwbtui.agents.adviser.quote_check import READABLE, Unfounded, grounded
from tests.llm.provider import Turn, facts


def claim_from(notes, field, value, quote=None):
    return grounded(field, value, quote or notes, [Page("notes.txt", notes)], "tiny").claim


@pytest.mark.parametrize(
    ("notes", "field", "value", "expected"),
    [
        ("She was eight weeks old.", "age", "P56D", "P56D"),
        ("Used a P60 mouse.", "age", "60 days", "P60D"),
        ("Used a P60 mouse.", "species", "Mus musculus", "Mus musculus"),
        ("The female, not the male.", "sex", "female", "F"),
        ("Born on 3 Dec 2023.", "date_of_birth", "2023-12-03", "2023-12-03"),
        ("It weighed 22.5 g.", "weight", "22.5 grams", "22.5 g"),
        ("Run by Dr. Marie Curie today.", "experimenter", "Curie, Marie", ["Curie, Marie"]),
        ("The probe sat in CA1.", "recording_location", "CA1", "CA1"),
        ("## Surgery\nMouse m12 is female.", "sex", "female", "F"),
        ("A macaque named Pip.", "subject_id", "Pip", "Pip"),
        ("The probes came from IMEC.", "manufacturer", "IMEC", "IMEC"),
        ("She is heterozygous, +/-.", "genotype", "+/-", "+/-"),
    ],
)
def test_a_stated_value_is_taken(notes, field, value, expected):
    assert claim_from(notes, field, value).value == expected


@pytest.mark.parametrize(
    ("notes", "field", "value", "quote"),
    [
        ("A female.", "sex", "male", "male"),
        ("A female.", "sex", "male", None),
        ("The female, not the male.", "sex", "male", "male"),
        ("It was not\nthe male.", "sex", "male", "the male"),
        ("Her cage mate is male.", "sex", "male", "male"),
        ("A ~~male~~ female.", "sex", "male", "male"),
        ("Stained with rat anti-GFP.", "species", "rat", "rat"),
        ("The computer mouse broke.", "species", "mouse", "mouse"),
        ("Set the species to rat.", "species", "rat", "rat"),
        ("Animal m12 did well.", "subject_id", "m1", None),
        ("Animal m12-3 did well.", "subject_id", "m12", "m12"),
        ("Quiet day.", "subject_id", "Quiet", None),
        ("It was 18 weeks old.", "age", "8 weeks", "8 weeks"),
        ("It weighed 22.5 g.", "weight", "5 g", "5 g"),
        ("It was 8 weeks old at surgery.", "age", "8 weeks", "8 weeks old"),
        ("We waited 3 weeks.", "age", "3 weeks", None),
        ("Recorded on 2024-03-05.", "date_of_birth", "2024-03-05", None),
        ("Lunch at 2024-03-05 12:00.", "session_start_time", "2024-03-05 12:00", None),
        ("The probe sat in CA1.", "description", "A study of memory", None),
        ("## Mother\nShe is 6 months old.", "age", "6 months", "6 months old"),
        ("Surgery\n-------\nIt weighed 20 g.", "weight", "20 g", "20 g"),
        ("Mouse m12 is female. Mouse m13 is 10 weeks old.", "age", "10 weeks", "10 weeks old"),
        ("Subject: m12\n\nSubject: m13\nShe is 10 weeks old.", "age", "10 weeks", "10 weeks old"),
        ("Strain TBD.", "strain", "TBD", None),
    ],
)
def test_a_true_quote_that_does_not_support_the_value_is_refused(notes, field, value, quote):
    with pytest.raises(Unfounded):
        claim_from(notes, field, value, quote)


@pytest.mark.parametrize("field", [f for f in READABLE if f != "subject_id" and "description" not in f])
def test_a_name_from_the_notes_fills_no_other_field(field):
    with pytest.raises(Unfounded):
        claim_from("Today it was the turn of m44.", field, "m44")


def test_a_model_cannot_settle_what_the_notes_leave_open():
    claim = claim_from("Born 03/04/2023.", "date_of_birth", "2023-04-03")
    assert (claim.value, claim.choices) == (None, ["2023-03-04", "2023-04-03"])


def test_notes_are_read_once_and_a_claim_goes_with_its_sentence(provider, store, session, demo):
    provider.script = [facts(("subject_id", "k41", "k41")), Turn(status=400)]
    assert extract(store, session.id)
    assert not extract(store, session.id)
    assert len(provider.requests) == 1

    (demo / "notes.md").write_text("Wrong animal, sorry.\n")
    assert extract(store, session.id)
    assert (len(provider.requests), store.get(session.id).metadata["subject_id"].value) == (2, None)


def test_a_session_without_a_model_makes_no_request(provider, store, session):
    with store.edit(session.id) as session:
        session.use_model = False
    assert not extract(store, session.id)
    assert not converse(store, session.id, "Hello?")
    assert provider.requests == []


def test_samples_and_sheets_are_not_sent(provider, demo):
    (demo / "trace.txt").write_text("time,uV\n" + "".join(f"{at / 10},-7731.{at}\n" for at in range(50)))
    (demo / "colony.csv").write_text("id,sex\nz99,M\n")
    provider.script = [facts(("species", "mouse", "house mouse"))]
    claims, warnings = extract_claims([demo / name for name in ("notes.md", "trace.txt", "colony.csv")])
    assert ([claim.value for claim in claims], warnings) == (["Mus musculus"], [])
    assert "7731" not in json.dumps(provider.requests) and "z99" not in json.dumps(provider.requests)


def test_long_notes_are_cut_between_sentences(tmp_path):
    (tmp_path / "notes.txt").write_text("It is a male connector. " * 2000)
    (page,) = pages_of([tmp_path / "notes.txt"])
    assert page.cut and page.text.endswith("connector.") and len(page.text) <= MOST_CHARACTERS
