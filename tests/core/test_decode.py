"""Bytes into text, and the doubt that goes with a guess."""

import pytest

from nwbtui.core.decode import decode
from nwbtui.core.errors import NwbtuiError
from nwbtui.core.settings import save_settings
from nwbtui.metadata.notes import read_notes

TEXT = "Lab: Jiří Dvořák\nSex: female\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_unicode_is_certain_whatever_the_setting(encoding):
    save_settings({"encoding": "cp1251"})
    assert decode(TEXT.encode(encoding)) == (TEXT, None)


@pytest.mark.parametrize(
    "text",
    ["sex: ♀", "a+AGE-b ~{ab~}", "~imroTbl=(0,384)", "x" * 300_000 + "µ", ""],
    ids=range(5),
)
def test_utf_8_is_never_taken_for_anything_else(text):
    assert decode(text.encode()) == (text, None)


def test_a_value_from_a_code_page_is_doubtful_until_the_setting_names_it(tmp_path):
    (path := tmp_path / "notes.txt").write_bytes(TEXT.encode("cp1250"))
    guessed = read_notes([path])
    assert [(each.field, each.confidence) for each in guessed.claims] == [("lab", "low"), ("sex", "high")]
    assert "not saved as Unicode" in guessed.warnings[0] and guessed.claims[0].text in guessed.warnings[0]
    save_settings({"encoding": "cp1250"})
    told = read_notes([path])
    assert (told.claims[0].text, told.claims[0].confidence, told.warnings) == ("Jiří Dvořák", "high", [])


def test_the_setting_overrides_the_guess():
    save_settings({"encoding": "cp1252"})
    assert decode(TEXT.encode("cp1250")).text == "Lab: Jiøí Dvoøák\nSex: female\n"


@pytest.mark.parametrize("name", ["klingon", "base64"])
def test_an_unknown_encoding_is_refused(name):
    with pytest.raises(NwbtuiError, match="is not an encoding"):
        save_settings({"encoding": name})


def test_a_file_in_two_encodings_is_doubtful(tmp_path):
    (path := tmp_path / "notes.txt").write_bytes("Lab: Núñez\n".encode() + b"5 \xb5l")
    found = read_notes([path])
    assert found.claims[0].confidence == "low" and "not saved as Unicode" in found.warnings[0]
