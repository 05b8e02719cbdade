"""What a table's columns mean, from the recipe or from the JSON file that BIDS puts beside it."""

import json
from pathlib import Path

from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.sources.model import Options, Source
from nwbtui.recordings.sources.settings import pairs
from nwbtui.recordings.sources.tables.layout import Table
from nwbtui.recordings.sources.text_files import text_of

_LARGEST = 1_000_000


def described(source: Source, table: Table, options: Options, ledger: Ledger) -> dict[str, str]:
    """By head. A JSON file that is used joins the source's files."""
    found = _beside(source, table, ledger)
    for name, text in pairs(source.path, options, "descriptions").items():
        if head := table.head_named(name):
            found[head] = text
        else:
            source.warnings.append(f'{source.path.name} has no column "{name}" to describe.')
    return found


def _parsed(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _beside(source: Source, table: Table, ledger: Ledger) -> dict[str, str]:
    path: Path = source.path.with_suffix(".json")
    if not path.is_file() or path.stat().st_size > _LARGEST:
        return {}
    entries = _parsed(text_of(path, []))
    if not isinstance(entries, dict):
        return {}
    found = {
        head: " ".join(_sentence(key, value) for key, value in entry.items())
        for head, entry in entries.items()
        if head in table.columns
        and isinstance(entry, dict)
        and {"Description", "Levels", "LongName"} & set(entry)
    }
    if found:
        source.files.append(path)
        if len(found) == len(entries):
            ledger.converted(path)
        else:
            ledger.left_behind(path, "only its descriptions of columns are copied")
    return found


def _sentence(key: str, value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return f"{'' if key == 'Description' else f'{key}: '}{text.rstrip('.')}."
