"""A recipe as YAML: read with each mistake on its line, and written back."""

import math
import re
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal

import yaml

from nwbtui.core.public_json import FIELDS
from nwbtui.core.recipe import VERSION, Light, Line, Recipe, Setting, SourceEntry, Sync
from nwbtui.core.yaml_file import PlainYaml
from nwbtui.metadata.notes.paths import folder_evidence
from nwbtui.metadata.values.parse import parse_value
from nwbtui.recordings.sources.formats import SOURCE_FORMATS

MOST_BYTES = 200_000
# The file, its lines or sources, one of those, and its light, its sync or a list.
DEEPEST = 4
_ENTRY_KEYS = ("files", "format", "sync")
_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}
_NUMBER = r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:e[-+]?[0-9]+)?"
_LINE_NAME = re.compile(r"\w[\w-]{0,59}")


def read_recipe(path: Path) -> Recipe:
    """A mistake raises an NwbtuiError that names its line."""
    remedy = "Correct that line of the recipe, and try again."
    file = PlainYaml(path, "recipe", "bad_recipe", remedy, VERSION, DEEPEST, MOST_BYTES)
    top = _Keys(file, file.sections(), "a part of a recipe", Recipe.model_fields)
    recipe = Recipe(sessions=top.text("sessions"))
    if recipe.sessions:
        recipe.sessions = _pattern(top, "sessions")
        with file.at(top.key("sessions")):
            folder_evidence(recipe.sessions, "")
    metadata = top.within("metadata", "a metadata field", FIELDS)
    for field in metadata.names:
        recipe.metadata[field] = text = "; ".join(metadata.texts(field))
        with file.at(metadata.key(field)):
            parse_value(field, text)
    locations = top.within("locations")
    recipe.locations = {where: locations.needed(where) for where in locations.names}
    lines = top.within("lines")
    recipe.lines = {name: _line(lines, name) for name in lines.names}
    recipe.sources = [_entry(file, node, recipe.lines) for node in top.items("sources")]
    recipe.pack = _TRUTHS[top.word("pack", "true or false", _TRUTHS) or "false"]
    return recipe


def recipe_document(recipe: Recipe) -> dict[str, Any]:
    """With the keys that the file has."""
    document = {"version": VERSION, **recipe.model_dump(exclude_defaults=True)}
    for entry in document.get("sources", ()):
        sync = entry.pop("sync", None)
        entry |= entry.pop("settings", {})
        if sync:
            entry["sync"] = sync
    return document


def recipe_text(recipe: Recipe) -> str:
    """YAML that reads back as the same recipe, with a line for each digital line and each sync."""
    document = recipe_document(recipe)
    if recipe.lines:
        document["lines"] = {name: _OneLine(line) for name, line in document["lines"].items()}
    for entry in document.get("sources", ()):
        if isinstance(entry.get("sync"), dict):
            entry["sync"] = _OneLine(entry["sync"])
    return str(yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1000))


class _OneLine(dict[str, Any]):
    pass


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def ignore_aliases(self, data: Any) -> bool:
        return True


_Dumper.add_representer(
    _OneLine, lambda dumper, keys: dumper.represent_mapping("tag:yaml.org,2002:map", keys, flow_style=True)
)
_Dumper.add_representer(
    list,
    lambda dumper, items: dumper.represent_sequence(
        "tag:yaml.org,2002:seq", items, flow_style=all(isinstance(each, str) for each in items)
    ),
)


class _Keys:
    """The keys of one mapping. Where the `known` ones are given, any other is a mistake."""

    def __init__(
        self,
        file: PlainYaml,
        pairs: Iterable[tuple[yaml.Node, yaml.Node]],
        what: str = "",
        known: Iterable[str] | None = None,
    ) -> None:
        self.file, self._pairs = file, {key.value: (key, value) for key, value in pairs}
        self.names = list(self._pairs)
        if known is not None:
            self.allow(what, known)

    def allow(self, what: str, known: Iterable[str]) -> None:
        for name in self.names:
            self._choose(name, name, what, list(dict.fromkeys(known)))

    def key(self, name: str) -> yaml.Node:
        return self._pairs[name][0]

    def is_text(self, name: str) -> bool:
        return isinstance(self._pairs[name][1], yaml.ScalarNode)

    def mistake(self, name: str, cause: str, *remedies: str) -> Exception:
        return self.file.mistake(self.key(name), cause, *remedies)

    def within(self, name: str, what: str = "", known: Iterable[str] | None = None) -> "_Keys":
        pairs = self.file.pairs(self._pairs[name][1]) if name in self._pairs else ()
        return _Keys(self.file, pairs, what, known)

    def items(self, name: str) -> list[yaml.Node]:
        if name not in self._pairs or not (node := self._pairs[name][1]).value:
            return []
        if not isinstance(node, yaml.SequenceNode):
            raise self.mistake(name, f'The {name} are a list: begin each with "- files: …".')
        return list(node.value)

    def texts(self, name: str) -> list[str]:
        return [text.strip() for text in self.file.texts(*self._pairs[name])]

    def text(self, name: str) -> str | None:
        return self.needed(name) if name in self._pairs else None

    def needed(self, name: str) -> str:
        if not self.is_text(name):
            raise self.mistake(name, f'"{name[:60]}" is one piece of text. Put quotes around it.')
        if not (text := self.texts(name)[0]):
            raise self.mistake(name, f'"{name[:60]}" is empty.')
        return text

    def word(self, name: str, what: str, words: Iterable[str]) -> str | None:
        text = self.text(name)
        return text and self._choose(name, text if text in words else text.lower(), what, list(words))

    def number(self, name: str, unit: str = "") -> float | None:
        """The unit may follow it."""
        if (text := self.text(name)) is None:
            return None
        found = re.fullmatch(rf"({_NUMBER})\s*(?:{unit})?", text.replace("\u2212", "-"), re.IGNORECASE)
        if not found or not math.isfinite(number := float(found[1])):
            example = f"such as 2.5 or 2.5 {unit}" if unit else "such as 2.5"
            raise self.mistake(name, f'"{name}" is a number, {example}, and "{text[:60]}" is not.')
        return number

    def setting(self, name: str) -> Setting:
        if isinstance(self._pairs[name][1], yaml.MappingNode):
            inner = self.within(name)
            return {each: inner.needed(each) for each in inner.names}
        return self.needed(name) if self.is_text(name) else self.texts(name)

    def _choose(self, name: str, word: str, what: str, words: list[str]) -> str:
        if word in words:
            return word
        near = [f"Did you mean {each}?" for each in get_close_matches(word[:60].lower(), words, 1)]
        listed = [f"Use one of: {', '.join(words)}."] if words else []
        raise self.mistake(name, f'"{word[:60]}" is not {what}.', *near, *listed)


def _pattern(keys: _Keys, name: str) -> str:
    text = keys.needed(name).replace("\\", "/")
    parts = [part for part in text.split("/") if part not in ("", ".")]
    if not parts or ".." in parts or re.match("[/~]|[A-Za-z]:", text):
        start = "the recipe's" if name == "sessions" else "the session's"
        raise keys.mistake(name, f'"{name}" is a pattern of names below {start} folder, with no "..".')
    return "/".join(parts)


def _line(lines: _Keys, name: str) -> Line:
    if not _LINE_NAME.fullmatch(name):
        raise lines.mistake(name, "A line's name is up to 60 letters, digits, _ and -, as in trial_start.")
    keys = lines.within(name, "a part of a line", Line.model_fields)
    if ("line" in keys.names) == ("channel" in keys.names):
        raise lines.mistake(name, f'{name} has either a digital "line" or an analog "channel".')
    line = Line(
        stream=keys.text("stream"),
        channel=keys.text("channel"),
        threshold=keys.number("threshold", "V"),
        unit=keys.text("unit"),
        gain=keys.number("gain"),
        description=keys.text("description"),
    )
    if number := keys.text("line"):
        if not re.fullmatch("[0-9]{1,4}", number):
            raise keys.mistake("line", f'"line" is a whole number, such as 3, and "{number[:60]}" is not.')
        line.line = int(number)
        if analog := [key for key in ("threshold", "unit", "gain") if key in keys.names]:
            raise keys.mistake(analog[0], f'"{analog[0]}" is for an analog channel, not a digital line.')
    if (line.unit is None) != (line.gain is None) or line.gain == 0:
        raise lines.mistake(name, 'Give "unit" and "gain" together: one volt is "gain" of "unit", and not 0.')
    if "light" in keys.names:
        if not line.has_pulses:
            raise keys.mistake("light", 'Light on an analog channel needs a "threshold".')
        line.light = _light(keys)
    return line


def _light(line: _Keys) -> Light:
    keys = line.within("light", "a part of a light", Light.model_fields)
    wavelength, site, power = keys.number("wavelength", "nm"), keys.text("site"), keys.number("power", "mW")
    if not (wavelength and site and power) or min(wavelength, power) < 0:
        example = "{wavelength: 470 nm, site: VISp, power: 5 mW}"
        raise line.mistake("light", f"A light has a wavelength, a site and a power, as in {example}.")
    return Light(wavelength=wavelength, site=site, power=power)


def _entry(file: PlainYaml, node: yaml.Node, lines: dict[str, Line]) -> SourceEntry:
    keys = _Keys(file, file.pairs(node))
    name = keys.word("format", "a format of sources", [each.name for each in SOURCE_FORMATS])
    own = [key for each in SOURCE_FORMATS if name in (None, each.name) for key in each.keys]
    keys.allow(f"a key of a {name} source" if name else "a key of a source", [*_ENTRY_KEYS, *own])
    if "files" not in keys.names:
        raise file.mistake(node, 'The source has no "files".')
    return SourceEntry(
        files=_pattern(keys, "files"),
        format=name,
        sync=_sync(keys, lines) if "sync" in keys.names else None,
        settings={key: keys.setting(key) for key in keys.names if key not in _ENTRY_KEYS},
    )


def _sync(entry: _Keys, lines: dict[str, Line]) -> Sync | Literal["same"]:
    forms = '"sync" is same, {offset: SECONDS}, or {line: NAME} with at most one of column, event and input.'
    if entry.is_text("sync"):
        if entry.needed("sync").lower() != "same":
            raise entry.mistake("sync", forms)
        return "same"
    keys = entry.within("sync", "a part of sync", Sync.model_fields)
    if keys.names != ["offset"] and ("line" not in keys.names or "offset" in keys.names or keys.names[2:]):
        raise entry.mistake("sync", forms)
    line = keys.word("line", "one of this recipe's lines", lines)
    if line and not lines[line].has_pulses:
        raise keys.mistake("line", f'{line} is an analog channel with no "threshold", so it has no pulses.')
    trains = {key: keys.text(key) for key in ("column", "event", "input")}
    return Sync(line=line, offset=keys.number("offset", "s"), **trains)
