"""A dandiset's own file. It holds only what the user gave, and one that anyone else wrote is never changed."""

import os
import re
from pathlib import Path
from typing import NamedTuple

import yaml

from nwbtui.core.decode import decode
from nwbtui.core.errors import NwbtuiError, cause_of
from nwbtui.core.text import printable

NAME = "dandiset.yaml"
_HEAD = "# Written by nwbtui. The title, licence and contributors are set on the dandiset's page at DANDI.\n"


class DandisetYaml(NamedTuple):
    """`text` is None where the file is to be left alone."""

    identifier: str | None
    text: str | None
    warnings: tuple[str, ...] = ()


def plan_yaml(folder: Path, identifier: str | None) -> DandisetYaml:
    path = folder / NAME
    given = None if identifier is None else f"DANDI:{number_of(identifier)}"
    text, held = _read(path) if os.path.lexists(path) else (None, None)
    if text is None or (given and text == _text(None)):
        return DandisetYaml(given, _text(given))
    if given and held and _digits(given) != _digits(held):
        remedies = ["Choose another folder with -o.", "Or leave out --dandiset."]
        raise NwbtuiError("other_dandiset", f"{path} is for {held}, not {given}.", remedies)
    if given and not held:
        warning = f'{path} is yours and was left as it is. Add the line "identifier: {given}" to it.'
        return DandisetYaml(None, None, (warning,))
    return DandisetYaml(held, None)


def number_of(identifier: str) -> str:
    if found := re.fullmatch(
        r"(?i)(?:dandi:|https://[\w.]+/dandiset/)?([0-9]{6})(?:/\S*)?", identifier.strip()
    ):
        return found[1]
    message = f'"{printable(identifier)}" is not the id of a dandiset.'
    raise NwbtuiError("bad_dandiset", message, ["Give the six digits on the dandiset's page at DANDI."])


def _digits(identifier: str) -> str:
    return identifier.rpartition(":")[2]


def _text(identifier: str | None) -> str:
    # `dandi` takes an empty document for a damaged one.
    return _HEAD + (f"identifier: {identifier}\n" if identifier else "identifier:\n")


def _read(path: Path) -> tuple[str, str | None]:
    try:
        if not path.is_file():
            raise OSError("it is not a file")
        text = decode(path.read_bytes()).text
        document = yaml.load(text, yaml.BaseLoader) or {}
        if not isinstance(document, dict):
            raise ValueError("it is not a list of names and values")
    except (OSError, ValueError, RecursionError, yaml.YAMLError) as error:
        remedies = ["Correct it, or move it away and run this again."]
        raise NwbtuiError("bad_dandiset", f"Cannot use {path}: {cause_of(error)}.", remedies) from None
    held = document.get("identifier")
    return text, held if held and isinstance(held, str) else None
