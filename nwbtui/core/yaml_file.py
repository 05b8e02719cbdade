"""YAML that people write, read as text nodes with their lines. 007 stays 007, and no object is ever built."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import yaml

from nwbtui.core.decode import decode
from nwbtui.core.errors import NwbtuiError, unreadable
from nwbtui.core.text import printable, size_text

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


@dataclass(frozen=True)
class PlainYaml:
    """One file. `noun` is what messages call it, and `code` and `remedy` go with each mistake."""

    path: Path
    noun: str
    code: str
    remedy: str
    version: int
    deepest: int
    most_bytes: int

    def sections(self) -> list[tuple[yaml.Node, yaml.Node]]:
        """The names and values at the top of the file, but for its version, which is checked."""
        root = self._root()
        sections = {key.value: (key, node) for key, node in self.pairs(root)} if root else {}
        if "version" not in sections:
            raise self._on_line(1, f'A {self.noun} begins with "version: {self.version}".')
        key, version = sections.pop("version")
        if version.value != str(self.version):
            raise self.mistake(key, f"This nwbtui reads only version {self.version} of the {self.noun}.")
        return list(sections.values())

    def pairs(self, node: yaml.Node) -> Iterator[tuple[yaml.Node, yaml.Node]]:
        if node.value == "":
            return
        if not isinstance(node, yaml.MappingNode):
            raise self.mistake(node, 'Lines of the form "name: …" belong here.')
        seen = set()
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self.mistake(key, "A name is plain text.")
            if key.value in seen:
                raise self.mistake(key, f'"{key.value[:60]}" is there twice.')
            seen.add(key.value)
            yield key, value

    def texts(self, label: yaml.Node, node: yaml.Node) -> list[str]:
        """A value that is one text, or a list of them."""
        items = node.value if isinstance(node, yaml.SequenceNode) else [node]
        if not all(isinstance(item, yaml.ScalarNode) for item in items):
            raise self.mistake(label, "A value is text. Put quotes around one that has a colon.")
        return [item.value for item in items]

    @contextmanager
    def at(self, node: yaml.Node) -> Iterator[None]:
        """Gives this node's line to an error raised within."""
        try:
            yield
        except NwbtuiError as error:
            raise self.mistake(node, str(error), *error.failure.remedies) from None

    def mistake(self, place: yaml.Node | yaml.Event, cause: str, *remedies: str) -> NwbtuiError:
        return self._on_line(line_of(place), cause, *remedies)

    def _on_line(self, line: int, cause: str, *remedies: str) -> NwbtuiError:
        message = printable(f"{self.path}, line {line}: {cause}")
        return NwbtuiError(self.code, message, [*remedies, self.remedy])

    def _root(self) -> yaml.Node | None:
        text, guessed = decode(self._content())
        if guessed:
            # What is read here is kept, and shown again with no sign of doubt.
            line = next((at for at, each in enumerate(text.split("\n"), 1) if not each.isascii()), 1)
            raise self._on_line(
                line, "It is not Unicode text.", "Save it as UTF-8, or give its encoding in the settings."
            )
        try:
            self._check_plain(text)
            return yaml.compose(text, _LOADER)
        except yaml.MarkedYAMLError as error:
            mark = error.problem_mark or error.context_mark
            line = mark.line + 1 if mark else 1
            tabs = ["Indent with spaces, never tabs."] * ("\n\t" in text)
            is_pattern = re.search(r"(?::|-) +(?:\*|\{\w+\})", "".join(text.split("\n")[line - 1 : line]))
            quotes = ["Put quotes around a value that begins with * or {."] * bool(is_pattern)
            raise self._on_line(line, f"It is not YAML: {error.problem}.", *tabs, *quotes) from None
        except yaml.reader.ReaderError as error:
            line = text.count("\n", 0, text.find(chr(error.character))) + 1
            raise self._on_line(line, "It holds a control character.") from None

    def _content(self) -> bytes:
        try:
            if self.path.exists() and not self.path.is_file():
                raise OSError("it is not a file")
            with self.path.open("rb") as file:
                content = file.read(self.most_bytes + 1)
        except (OSError, ValueError) as error:
            raise unreadable(self.path, error) from None
        if len(content) > self.most_bytes:
            message = f"Cannot use {self.path}: it is over {size_text(self.most_bytes)}."
            raise NwbtuiError(self.code, message, [f"Check that it is a {self.noun}, or make it shorter."])
        return content

    def _check_plain(self, text: str) -> None:
        depth = 0
        for event in yaml.parse(text, _LOADER):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > self.deepest:
                raise self.mistake(event, f"It is nested deeper than a {self.noun} is.")
            if isinstance(event, yaml.AliasEvent) or getattr(event, "tag", None):
                cause = f"A {self.noun} has no tags (!) or aliases (*). Put quotes around it."
                raise self.mistake(event, cause)


def line_of(place: yaml.Node | yaml.Event) -> int:
    return int(place.start_mark.line) + 1 if place.start_mark else 1
