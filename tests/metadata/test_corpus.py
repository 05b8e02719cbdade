import pytest

from benchmarks.notes import score
from nwbtui.metadata.notes import read_notes
from nwbtui.metadata.resolve import resolve


@pytest.mark.parametrize("part", ["tuning", "aside"])
def test_the_offline_reader_gets_nine_in_ten_and_invents_nothing(part):
    result = score(part)
    assert result.invented == []
    assert result.recall >= 0.9


def test_prose_past_the_limit_is_named(tmp_path):
    (tmp_path / "notes.txt").write_text("Sex: F\n" + "It was a long day at the rig.\n" * 4000)
    evidence = read_notes([tmp_path / "notes.txt"])
    assert [claim.value for claim in evidence.claims] == ["F"]
    assert "only its labelled values" in evidence.warnings[0]


@pytest.mark.parametrize(("species", "location"), [("mouse", "VISp"), ("rat", "V1")])
def test_a_region_takes_its_atlas_name_in_a_mouse_only(tmp_path, species, location):
    (tmp_path / "notes.txt").write_text(f"Species: {species}\nBrain area: V1\n")
    value = resolve(read_notes([tmp_path / "notes.txt"]), {}, timezone=None).metadata["recording_location"]
    assert (value.value, value.quote) == (location, "Brain area: V1")
