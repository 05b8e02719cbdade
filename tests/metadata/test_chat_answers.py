import pytest
from hypothesis import given
from hypothesis import strategies as st

from nwbtui.core.public_json import FIELDS, Question
from nwbtui.metadata.chat_answers import is_question, understand


def answer(text, field):
    return understand(
        text, field and Question(field=field, prompt="", choices=["female", "male"] * (field == "sex"))
    )


@pytest.mark.parametrize(
    ("text", "field", "values"),
    [
        ("female, 8 weeks", "subject_id", {"sex": "F", "age": "P56D"}),
        ("m12", "subject_id", {"subject_id": "m12"}),
        (
            "m12 is a male rat",
            "subject_id",
            {"subject_id": "m12", "sex": "M", "species": "Rattus norvegicus"},
        ),
        ("born 3 Dec 2023", "age", {"date_of_birth": "2023-12-03"}),
        ("Dec 3, 2023", "age", {"date_of_birth": "2023-12-03"}),
        ("she's a P60 mouse", "age", {"age": "P60D", "species": "Mus musculus"}),
        ("species: rat", "age", {"species": "Rattus norvegicus"}),
        ("sex=F age=8 weeks", None, {"sex": "F", "age": "P56D"}),
        ("2", "sex", {"sex": "M"}),
        ("unknown", "sex", {"sex": "U"}),
        ("not male, female", "sex", {"sex": "F"}),
        ("actually a rat", "sex", {"species": "Rattus norvegicus"}),
        ("sorry, I meant female not male", "age", {"sex": "F"}),
        ("10 weeks, not 8", None, {"age": "P70D"}),
        ("no, she was 10 weeks", None, {"age": "P70D"}),
        ("2024-03-05 14:30", "session_start_time.e2", {"session_start_time.e2": "2024-03-05T14:30:00"}),
    ],
)
def test_answers(text, field, values):
    assert {claim.field: claim.value for claim in answer(text, field).claims} == values


@pytest.mark.parametrize(
    "text",
    [
        "help",
        "Retry",
        "what?",
        "yes",
        "Thanks!",
        "not m12",
        "the area is wrong",
        "not the male",
        "is it m12?",
        "male is not right",
        "tell me about the mouse, m12",
        "",
    ],
)
def test_chatter_sets_nothing(text):
    understood = answer(text, "subject_id")
    assert not understood.claims and "m12 or 4471" in understood.problem


@pytest.mark.parametrize(
    "text",
    [
        "is it male",
        "ok so was she 8 weeks",
        "isn't it a rat",
        "what about area: CA1",
        "area: CA1?",
        "thanks, is it male",
        "a rat? or a mouse",
        "I wonder if it is male",
        "whats the age",
        "may I call it m12",
        "ready for dandi",
    ],
)
def test_a_question_sets_nothing_whatever_was_asked(text):
    assert is_question(text)
    assert [field for field in (None, *FIELDS) if answer(text, field).claims] == []


@pytest.mark.parametrize(
    "text",
    ["May 3 2024", "Will Smith", "can't remember", "do not know", "Isabel", "m12, was 8 weeks", "a?b.csv"],
)
def test_an_answer_is_not_taken_for_a_question(text):
    assert not is_question(text)


@pytest.mark.parametrize("text", ["skip", "don't know", "Later.", "unknown"])
def test_skipping(text):
    assert answer(text, "age").skip


@given(st.text() | st.text("age sx:=,8wmP?", max_size=14), st.sampled_from([None, *FIELDS]))
def test_every_message_gets_one_kind_of_reply(text, field):
    understood = answer(text, field)
    assert bool(understood.claims) + understood.skip + bool(understood.problem) == 1
