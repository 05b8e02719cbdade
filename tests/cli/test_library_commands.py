import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nwbtui.cli.main import run
from nwbtui.core.errors import NwbtuiError
from nwbtui.core.library import Entry
from nwbtui.core.public_json import Value
from nwbtui.library.yaml_file import MOST_BYTES, library_text, read_library

GOOD = "version: 1\nsubjects:\n  007:\n    sex: female\n"


@pytest.fixture
def library(capsys):
    def command(*arguments):
        status = run(["--json", "library", *map(str, arguments)])
        return status, json.loads(capsys.readouterr().out)

    return command


def test_entries_are_set_found_exported_removed_and_imported(library, tmp_path):
    library("set", "protocol", "Head plate", "surgery=Über V1:\nday 1")
    _, saved = library("set", "subject", "007", "species=mouse", "DOB=3 Dec 2023", "protocols=head plate")
    assert {field: each["value"] for field, each in saved["entry"]["values"].items()} == {
        "species": "Mus musculus",
        "date_of_birth": "2023-12-03",
        "protocols": ["Head plate"],
    }
    library("set", "lab", "Curie Lab", "institution=no")
    assert library("search", "MUSCULUS", "00")[1]["entries"] == [saved["entry"]]
    assert library("search", "%")[1]["entries"] == []

    before, file = library("list"), tmp_path / "library.yaml"
    assert library("export", file)[1]["exported"] == 3
    assert library("export", file)[1]["error"]["code"] == "output_exists"
    for entry in before[1]["entries"]:
        library("remove", entry["kind"], entry["name"])
    assert library("list")[1]["entries"] == []
    assert library("import", file)[1]["imported"] == 3
    assert library("list") == before


@pytest.mark.parametrize(
    "arguments",
    [
        ("set", "subject", "m1", "sex=female", "species=xyzzy"),
        ("set", "subject", "m1", "dob=03/04/2024"),
        ("set", "subject", "m1", "age=P60"),
        ("set", "subject", "m1", "weight=20 g"),
        ("set", "subject", "m1", "protocols=absent"),
        ("set", "subject", "a/b"),
        ("set", "person", "Marie"),
        ("set", "cage", "1"),
        ("remove", "subject", "m\udcff"),
        ("import", "absent.yaml"),
        ("export", "."),
        (),
    ],
)
def test_a_refused_command_changes_nothing(library, arguments):
    status, answer = library(*arguments)
    assert (status, bool(answer["error"]["remedies"])) == (2, True)
    assert library("list")[1]["entries"] == []


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (GOOD + "    species: xyzzy\n", 5),
        (GOOD + "    sex: male\n", 5),
        (GOOD + "    gender: male\n", 5),
        (GOOD + "  m1: {}\n  M1: {}\n", 6),
        (GOOD + "    protocols: [absent]\n", 5),
        (GOOD + "    strain: !!python/name:os.getcwd\n", 5),
        (GOOD + "  a: &a {}\n  b: *a\n", 6),
        (GOOD + "    strain: " + "[" * 5000, 5),
        (GOOD + "\tstrain: x\n", 5),
        (GOOD + "    strain: \x01\n", 5),
        (GOOD + "    strain: \udce9\n", 5),
        (GOOD + "cages:\n", 5),
        (GOOD + "    dob: 2023-01-01\n    age: P60 on 2024-03-05\n", 6),
        (GOOD + "---\nversion: 1\n", 5),
        (GOOD.replace("1", "2"), 1),
        ("", 1),
    ],
    ids=range(16),
)
def test_a_mistake_names_its_line_and_nothing_is_imported(library, tmp_path, text, line):
    file = tmp_path / "library.yaml"
    file.write_bytes(text.encode(errors="surrogateescape"))
    status, answer = library("import", file)
    assert status == 2
    assert answer["error"]["message"].startswith(f"{file}, line {line}: ")
    assert library("list")[1]["entries"] == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_what_looks_like_a_number_stays_text(tmp_path, encoding):
    file = tmp_path / "library.yaml"
    file.write_text(GOOD + "    strain: 1e3\n", encoding, newline="\r\n")
    (entry,) = read_library(file)
    assert (entry.name, entry.values["strain"].value) == ("007", "1e3")


def test_of_an_age_and_a_birth_date_that_differ_the_later_edit_stands(library):
    edits = {"age": "P60 on 2024-03-05", "date_of_birth": "2023-01-01"}
    for field in ("age", "date_of_birth", "age"):
        _, saved = library("set", "subject", "m1", f"{field}={edits[field]}")
        assert list(saved["entry"]["values"]) == [field]


def test_a_huge_file_is_refused(tmp_path):
    (tmp_path / "big.yaml").write_text(GOOD + "#" * MOST_BYTES)
    with pytest.raises(NwbtuiError, match=r"over 5\.0 MB"):
        read_library(tmp_path / "big.yaml")


@given(st.text("ab07é:#-!*&[]{}'\"|>\n ", max_size=30))
def test_any_text_survives_export_and_any_file_is_read_or_refused(tmp_path_factory, text):
    file, value = tmp_path_factory.mktemp("any") / "any.yaml", f"{text}z".strip()
    entry = Entry(kind="protocols", name="p", values={"surgery": Value(value=value)})
    file.write_bytes(library_text([entry]).encode())
    assert read_library(file)[0].values["surgery"].value == value

    file.write_bytes((GOOD + text).encode())
    try:
        assert read_library(file)[0].name == "007"
    except NwbtuiError as error:
        assert ", line " in str(error)
