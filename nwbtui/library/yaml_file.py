"""The library as a YAML file."""

from pathlib import Path
from typing import Any

import yaml

from nwbtui.core.library import Entry, key_of
from nwbtui.core.public_json import Value
from nwbtui.core.yaml_file import PlainYaml, line_of
from nwbtui.library.values import read_fact, read_field, read_kind, read_name

VERSION = 1
MOST_BYTES = 5_000_000
# The file, a kind, an entry, and a list of names.
DEEPEST = 4


def library_text(entries: list[Entry]) -> str:
    document: dict[str, Any] = {"version": VERSION}
    for entry in entries:
        values = {field: value.value for field, value in entry.values.items()}
        document.setdefault(entry.kind, {})[entry.name] = values
    return yaml.safe_dump(document, sort_keys=False, allow_unicode=True)


def read_library(path: Path) -> list[Entry]:
    """Every entry, checked. Each value's source is its file and line."""
    remedy = "Nothing was imported. Correct that line, and import the file again."
    file = PlainYaml(path, "library", "bad_library", remedy, VERSION, DEEPEST, MOST_BYTES)
    entries = {}
    for heading, section in file.sections():
        with file.at(heading):
            kind = read_kind(heading.value)
        for title, body in file.pairs(section):
            with file.at(title):
                entry = Entry(kind=kind, name=read_name(kind, title.value))
            if (kind, key_of(entry.name)) in entries:
                raise file.mistake(title, f'"{entry.name}" is there twice.')
            entries[kind, key_of(entry.name)] = _filled(file, entry, body)
    return list(entries.values())


def _filled(file: PlainYaml, entry: Entry, body: yaml.Node) -> Entry:
    for label, node in file.pairs(body):
        text = "; ".join(file.texts(label, node))
        with file.at(label):
            field = read_field(entry.kind, label.value)
            value = read_fact(field, text)
        if field in entry.values:
            raise file.mistake(label, f'"{field}" is there twice.')
        if value:
            entry.values[field] = Value(value=value, source=f"{file.path}, line {line_of(label)}")
    return entry
