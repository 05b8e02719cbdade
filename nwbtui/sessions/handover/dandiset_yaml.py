"""A dandiset's own file. It holds only what the user gave, and one that anyone else wrote is never changed."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

import yaml

from nwbtui.core.errors import NwbtuiError, cause_of
from nwbtui.core.text import printable

NAME = "dandiset.yaml"
# `dandi validate` asks for these.
OPTIONS = {"identifier": "--dandiset", "name": "--title", "description": "--description"}
_HEAD = "# Written by nwbtui. The licence and contributors are set on the dandiset's page at DANDI.\n"


@dataclass
class DandisetYaml:
    """`values` are those that the file will hold, and `text` is None where it is to be left alone."""

    values: dict[str, str]
    text: str | None
    warnings: list[str]


def plan_yaml(
    folder: Path, identifier: str | None, title: str | None, description: str | None
) -> DandisetYaml:
    path = folder / NAME
    given = {
        key: printable(value).strip()
        for key, value in zip(OPTIONS, (identifier and _checked(identifier), title, description), strict=True)
        if value and value.strip()
    }
    if not os.path.lexists(path):
        return DandisetYaml(given, _text(given), [])
    text, held = _read(path)
    if "identifier" in given.keys() & held.keys():
        if _digits(held["identifier"]) != _digits(given["identifier"]):
            message = f"{path} is for {held['identifier']}, not {given['identifier']}."
            remedies = ["Choose another folder with -o.", "Or leave out --dandiset."]
            raise NwbtuiError("other_dandiset", message, remedies)
        del given["identifier"]
    unheld = [key for key in given if given[key] != held.get(key)]
    if text == _text(held) and unheld:
        return DandisetYaml(held | given, _text(held | given), [])
    warnings = [f"{path} is yours and was left as it is, so {OPTIONS[key]} was not used." for key in unheld]
    return DandisetYaml(held, None, warnings)


def _checked(identifier: str) -> str:
    if found := re.fullmatch(
        r"(?i)(?:dandi:|https://[\w.]+/dandiset/)?([0-9]{6})(?:/\S*)?", identifier.strip()
    ):
        return f"DANDI:{found[1]}"
    message = f'"{printable(identifier)}" is not the id of a dandiset.'
    raise NwbtuiError("bad_dandiset", message, ["Give the six digits on the dandiset's page at DANDI."])


def _digits(identifier: str) -> str:
    return identifier.rpartition(":")[2]


def _text(values: dict[str, str]) -> str:
    # `dandi` opens the file in the machine's own encoding, so it is kept to ASCII.
    return _HEAD + yaml.safe_dump({key: values[key] for key in OPTIONS if key in values}, sort_keys=False)


def _read(path: Path) -> tuple[str, dict[str, str]]:
    try:
        if not path.is_file():
            raise OSError("it is not a file")
        text = path.read_text("utf-8-sig", "replace")
        document = yaml.load(text, yaml.BaseLoader) or {}
        if not isinstance(document, dict):
            raise ValueError("it is not a list of names and values")
    except (OSError, ValueError, RecursionError, yaml.YAMLError) as error:
        remedies = ["Correct it, or move it away and run this again."]
        raise NwbtuiError("bad_dandiset", f"Cannot use {path}: {cause_of(error)}.", remedies) from None
    return text, {key: value for key in OPTIONS if isinstance(value := document.get(key), str) and value}
