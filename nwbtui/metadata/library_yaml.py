"""The library as a YAML file. It is read as plain text nodes, so 007 stays 007 and no object is ever built."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from nwbtui.core.errors import NwbtuiError, unreadable
from nwbtui.core.library import Entry, key_of
from nwbtui.core.shapes import Value
from nwbtui.core.text import printable, size_text
from nwbtui.metadata.library_values import read_fact, read_field, read_kind, read_name

VERSION = 1
MOST_BYTES = 5_000_000
# The file, a kind, an entry, and a list of names.
DEEPEST = 4
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def library_text(entries: list[Entry]) -> str:
    document: dict[str, Any] = {"version": VERSION}
    for entry in entries:
        values = {field: value.value for field, value in entry.values.items()}
        document.setdefault(entry.kind, {})[entry.name] = values
    return yaml.safe_dump(document, sort_keys=False, allow_unicode=True)


def read_library(path: Path) -> list[Entry]:
    """Every entry, checked. Each value's source is its file and line."""
    try:
        if path.exists() and not path.is_file():
            raise OSError("it is not a file")
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except (OSError, ValueError) as error:
        raise unreadable(path, error) from None
    if len(content) > MOST_BYTES:
        message = f"Cannot import {path}: it is over {size_text(MOST_BYTES)}."
        raise NwbtuiError("bad_library", message, ["Check that it is a library, or split it into several."])
    encoding = "utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    try:
        text = content.decode(encoding)
        return list(_File(path).entries(text))
    except UnicodeDecodeError as error:
        raise _mistake(path, content.count(b"\n", 0, error.start), "It is not UTF-8 text.") from None
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        raise _mistake(path, mark.line if mark else 0, f"It is not YAML: {error.problem}.") from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, text.find(chr(error.character)))
        raise _mistake(path, line, "It holds a control character.") from None


class _File:
    def __init__(self, path: Path) -> None:
        self._path = path

    def entries(self, text: str) -> Iterator[Entry]:
        self._check_plain(text)
        root = yaml.compose(text, _LOADER)
        sections = {key.value: (key, node) for key, node in self._pairs(root)} if root else {}
        if "version" not in sections:
            raise _mistake(self._path, 0, f'A library begins with "version: {VERSION}".')
        key, version = sections.pop("version")
        if version.value != str(VERSION):
            raise self._mistake(key, f"This nwbtui reads only version {VERSION} of the library file.")
        seen = set()
        for heading, section in sections.values():
            with self._at(heading):
                kind = read_kind(heading.value)
            for title, body in self._pairs(section):
                with self._at(title):
                    entry = Entry(kind=kind, name=read_name(kind, title.value))
                if (kind, key_of(entry.name)) in seen:
                    raise self._mistake(title, f'"{entry.name}" is there twice.')
                seen.add((kind, key_of(entry.name)))
                yield self._filled(entry, body)

    def _filled(self, entry: Entry, body: yaml.Node) -> Entry:
        for label, node in self._pairs(body):
            items = node.value if isinstance(node, yaml.SequenceNode) else [node]
            if not all(isinstance(item, yaml.ScalarNode) for item in items):
                raise self._mistake(label, "A value is text. Put quotes around one that has a colon.")
            with self._at(label):
                field = read_field(entry.kind, label.value)
                value = read_fact(field, "; ".join(item.value for item in items))
            if field in entry.values:
                raise self._mistake(label, f'"{field}" is there twice.')
            if value:
                entry.values[field] = Value(value=value, source=f"{self._path}, line {_line(label) + 1}")
        return entry

    def _check_plain(self, text: str) -> None:
        depth = 0
        for event in yaml.parse(text, _LOADER):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > DEEPEST:
                raise self._mistake(event, "It is nested deeper than a library is.")
            if isinstance(event, yaml.AliasEvent) or getattr(event, "tag", None):
                raise self._mistake(event, "A library has no tags (!) or aliases (*). Put quotes around it.")

    def _pairs(self, node: yaml.Node) -> Iterator[tuple[yaml.Node, yaml.Node]]:
        if node.value == "":
            return
        if not isinstance(node, yaml.MappingNode):
            raise self._mistake(node, 'Lines of the form "name: …" belong here.')
        seen = set()
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._mistake(key, "A name is plain text.")
            if key.value in seen:
                raise self._mistake(key, f'"{key.value[:60]}" is there twice.')
            seen.add(key.value)
            yield key, value

    @contextmanager
    def _at(self, node: yaml.Node) -> Iterator[None]:
        try:
            yield
        except NwbtuiError as error:
            raise _mistake(self._path, _line(node), str(error), *error.failure.remedies) from None

    def _mistake(self, place: yaml.Node | yaml.Event, cause: str) -> NwbtuiError:
        return _mistake(self._path, _line(place), cause)


def _line(place: yaml.Node | yaml.Event) -> int:
    return int(place.start_mark.line) if place.start_mark else 0


def _mistake(path: Path, line: int, cause: str, *remedies: str) -> NwbtuiError:
    again = "Nothing was imported. Correct that line, and import the file again."
    return NwbtuiError("bad_library", printable(f"{path}, line {line + 1}: {cause}"), [*remedies, again])
