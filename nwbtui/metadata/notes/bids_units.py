"""The units of a BIDS table's columns, which stand in the JSON file of the same name."""

import json
import re
from pathlib import Path

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.grids import Row
from nwbtui.metadata.fields import read_label
from nwbtui.metadata.notes.text import BadNotes, bytes_of, decoded

Units = tuple[tuple[str, str], ...]
_IN_WORDS = re.compile(r"(?i)(?:\bin |\()(years|months|weeks|days|grams?|kilograms?|k?g)\b")
_OF_ANOTHER_DAY = re.compile(r"(?i)\b(?:onset|diagnos|surg|implant|inject|arriv|wean|enrol|baseline|death)")


def units_of(table: Path) -> Units:
    """Each column of ages or weights, with its unit. With no usable JSON file, a bare number stays unused."""
    sidecar = table.with_suffix(".json")
    try:
        columns = json.loads(decoded(bytes_of(sidecar)).text) if table.suffix == ".tsv" else None
    except (NwbtuiError, BadNotes, ValueError, RecursionError):
        return ()
    if not isinstance(columns, dict):
        return ()
    return tuple((name, unit) for name, about in columns.items() if (unit := _unit(name, about)))


def _unit(name: str, about: object) -> str | None:
    label = read_label(name)
    if not (label and label.field in ("age", "weight") and not label.unit and isinstance(about, dict)):
        return None
    description = str(about.get("Description", ""))
    if _OF_ANOTHER_DAY.search(description):
        return None
    named = [str(about["Units"])] if "Units" in about else _IN_WORDS.findall(description)
    return named[0] if len(named) == 1 and read_label(f"{name} ({named[0]})") else None


def with_units(rows: list[Row], units: Units) -> list[Row]:
    """The head "age" becomes "age (years)"."""
    heads = {name: f"{name} ({unit})" for name, unit in units}
    return [Row(row.line, [heads.get(cell, cell) for cell in row.cells]) for row in rows[:1]] + rows[1:]
