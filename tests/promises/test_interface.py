import click
import pytest
from pydantic import create_model

from nwbtui.cli.main import nwbtui
from tests.promises import interface


def part_of(line):
    return line.split()[0].rstrip(":")


@pytest.fixture(scope="module")
def offered(tmp_path_factory):
    return interface.offered(tmp_path_factory.mktemp("lab"))


@pytest.mark.parametrize("part", sorted({part_of(line) for line in interface.promised()}))
def test_nothing_that_was_promised_is_renamed_or_dropped(offered, part):
    promised = {line for line in interface.promised() if part_of(line) == part}
    assert sorted(promised - offered) == []


@pytest.mark.parametrize(
    ("change", "kept"),
    [
        (lambda params: [*params, click.Option(["--new"])], True),
        (lambda params: [*params, click.Option(["--new"], required=True)], False),
        (lambda params: [each for each in params if each.name != "overwrite"], False),
    ],
)
def test_only_an_optional_flag_may_be_added_freely(monkeypatch, change, kept):
    before, convert = set(interface._commands()), nwbtui.commands["convert"]
    monkeypatch.setattr(convert, "params", change(convert.params))
    assert (before <= set(interface._commands())) == kept


@pytest.mark.parametrize(
    ("fields", "kept"),
    [
        ({"verified": bool, "problems": list[str], "more": int}, True),
        ({"verified": bool, "faults": list[str]}, False),
        ({"verified": bool | None, "problems": list[str]}, False),
        ({"verified": bool, "problems": list[int]}, False),
    ],
)
def test_only_a_new_key_may_be_added_freely(monkeypatch, fields, kept):
    before = set(interface._shapes())
    monkeypatch.setitem(interface.SHAPES, "Verification", create_model("Verification", **fields))
    assert (before <= set(interface._shapes())) == kept
