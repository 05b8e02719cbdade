from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.public_json import FIELDS
from nwbtui.metadata.values.parse import parse_value


def typed(field, text):
    return parse_value(field, text, "user").claim


@pytest.mark.parametrize(
    ("field", "text", "value"),
    [
        ("age", "P60", "P60D"),
        ("age", "12 weeks", "P84D"),
        ("age", "5mo", "P5M"),
        ("age", "8-10 wk", "P56D/P70D"),
        ("age", "P60-P90", "P60D/P90D"),
        ("age", "over 90 years", "P90Y/"),
        ("species", "C57BL/6J mouse", "Mus musculus"),
        ("species", "C. elegans", "Caenorhabditis elegans"),
        ("species", "n/a", None),
        ("sex", "unknown", "U"),
        ("weight", "24,5g", "24.5 g"),
        ("experimenter", "Marie Curie, Ada Lovelace", ["Curie, Marie", "Lovelace, Ada"]),
        ("experimenter", "Ramón y Cajal, Santiago", ["Ramón y Cajal, Santiago"]),
        ("related_publications", "10.7554/eLife.78362", ["https://doi.org/10.7554/eLife.78362"]),
        ("session_start_time.experiment2", "5 Mar 2024 2:30 pm", "2024-03-05T14:30:00"),
        ("session_start_time", "2024-03-05T14:30-05:00", "2024-03-05T14:30:00-05:00"),
    ],
)
def test_typed_values(field, text, value):
    assert typed(field, text).value == value
    assert value is None or typed(field, typed(field, text).text).value == value


@pytest.mark.parametrize(
    ("field", "text", "advice"),
    [
        ("age", "8", "8 weeks"),
        ("subject_id", "a/b", "a-b"),
        ("species", "Computer mouse", "Macaca"),
        ("session_start_time", "2024-03-05", "14:30"),
        ("session_start_time", "2999-03-05 10:00", "14:30"),
        ("speceis", "rat", "species?"),
    ],
)
def test_refusals_advise(field, text, advice):
    with pytest.raises(NwbtuiError) as raised:
        typed(field, text)
    assert advice in " ".join(raised.value.failure.remedies)


def test_unlisted_latin_name_is_kept_with_a_warning():
    claim, warning = parse_value("species", "Octodon degus", "user")
    assert claim.value == "Octodon degus" and "kept as typed" in warning


@given(
    st.dates(date(1950, 1, 1), date(2024, 1, 1)),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d %b %Y", "%Y%m%d"]),
)
def test_a_date_is_right_or_among_the_choices(day, form):
    claim = typed("date_of_birth", day.strftime(form))
    assert day.isoformat() in (claim.choices or [claim.value])


@given(st.sampled_from(FIELDS), st.text() | st.text("0123456789Ppwdm-/.,: T", max_size=12))
def test_any_text_is_a_claim_or_a_refusal(field, text):
    try:
        assert typed(field, text).field == field
    except NwbtuiError as error:
        assert error.failure.code == "bad_value"
