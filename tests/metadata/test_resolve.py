import pytest

from nwbtui.core.evidence import Evidence, Start
from nwbtui.metadata.resolve import resolve
from nwbtui.metadata.values.parse import parse_value

START = "session_start_time"


def run(starts, noted=None, said=None, zone=None, **options):
    claims = [parse_value(field, text).claim.cite("notes.txt", 1) for field, text in (noted or {}).items()]
    given = {field: parse_value(field, text, "user").claim for field, text in (said or {}).items()}
    evidence = Evidence(claims=claims, starts={f"e{n}": start for n, start in enumerate(starts, 1)})
    return resolve(evidence, given, timezone=zone, **options)


UTC_START = Start(moment="2024-03-05T15:00:00+00:00", offset_minutes=-300)


def test_utc_is_shown_at_the_rigs_offset_and_gives_the_age():
    result = run([UTC_START], {"date_of_birth": "3 Dec 2023"}, skipped=["subject_id"])
    assert result.start_times == {"e1": "2024-03-05T10:00:00-05:00"} and not result.warnings
    assert result.metadata["age"].value == "P93D"
    assert [question.field for question in result.questions] == ["species", "sex", "subject_id"]


def test_the_machines_zone_is_used_with_a_warning():
    assert "--timezone" in run([Start(moment="2024-03-05T10:00:00")]).warnings[0]


def test_the_recordings_start_wins_over_notes():
    result = run([UTC_START], {START: "2024-03-06 10:00"})
    assert result.start_times["e1"].startswith("2024-03-05") and "notes.txt:1" in result.warnings[0]


@pytest.mark.parametrize("moment", ["2023-10-29T02:30:00", "2023-03-26T02:30:00"])
def test_daylight_saving_is_a_question_that_its_choices_settle(moment):
    choices = run([Start(moment=moment)], zone="Europe/Berlin").questions[0].choices
    assert len(choices) == 2
    for choice in choices:
        assert run([Start(moment=moment)], said={START: choice}, zone="Europe/Berlin").start_times == {
            "e1": choice
        }


def test_a_given_start_moves_the_others():
    starts = [UTC_START, Start(moment="2024-03-05T15:30:00+00:00"), Start()]
    result = run(starts, said={START: "2024-03-01 08:00"})
    assert result.start_times == {"e1": "2024-03-01T08:00:00-05:00", "e2": "2024-03-01T08:30:00-05:00"}
    assert result.questions[0].field == f"{START}.e3"


def test_birth_after_the_recording_is_a_question():
    result = run([UTC_START], {"date_of_birth": "2024-06-01"})
    assert "date_of_birth" not in result.metadata and result.metadata["age"].value is None
    assert result.questions[-1].field == "date_of_birth"


def test_sex_of_c_elegans():
    assert run([], {"species": "C. elegans", "sex": "male"}).metadata["sex"].value == "XO"
