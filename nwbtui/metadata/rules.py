"""A lab's own checks: how they are read from YAML, and what each finds wrong with a value."""

import unicodedata
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

import re2
import yaml

from nwbtui.core.public_json import FIELDS, SEVERITIES, Severity
from nwbtui.core.text import printable
from nwbtui.core.yaml_file import PlainYaml
from nwbtui.metadata.values.parse import read_value
from nwbtui.metadata.values.parsed import Unusable
from nwbtui.metadata.values.ranges import MEASURES, Measure, span_of

VERSION = 1
MOST_BYTES = 200_000
# The file, its list, a rule, and a range or a list of values.
DEEPEST = 4
CHECKS = ("required", "pattern", "allowed", "range")
KEYS = ("name", "field", "path", "severity", "message", *CHECKS)
_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}
_MOST_SHOWN = 10


class Limit(NamedTuple):
    amount: float
    text: str


@dataclass
class Rule:
    """`target` is a field's name or, beginning with a slash, a path in the file."""

    name: str
    target: str
    severity: Severity = "warning"
    message: str = ""
    required: bool = False
    pattern: Any = None
    allowed: list[str] = field(default_factory=list)
    limits: dict[str, Limit] = field(default_factory=dict)

    @property
    def measure(self) -> Measure | None:
        return "number" if self.target.startswith("/") else MEASURES.get(self.target)

    def fault(self, text: str) -> str | None:
        """What is wrong with one value, as the end of a sentence about it."""
        text = _composed(text)
        if self.pattern and not self.pattern.fullmatch(text):
            return f"does not match {self.pattern.pattern}"
        if self.allowed and not any(_same(text, each, self.measure) for each in self.allowed):
            more = ", …" * (len(self.allowed) > _MOST_SHOWN)
            return f"is not one of: {', '.join(self.allowed[:_MOST_SHOWN])}{more}"
        if not self.limits or not self.measure:
            return None
        try:
            least, most = span_of(self.measure, text)
        except Unusable as error:
            return f"cannot be compared with the range: {error}"
        under, over = ("before", "after") if self.measure == "date" else ("under", "over")
        verb = "is" if least == most else "may be"
        if (lower := self.limits.get("min")) and least < lower.amount:
            return f"{verb} {under} {lower.text}"
        if (upper := self.limits.get("max")) and most > upper.amount:
            return f"{verb} {over} {upper.text}"
        return None


def _same(text: str, allowed: str, measure: Measure | None) -> bool:
    if text != allowed and measure:
        with suppress(Unusable):
            return span_of(measure, text) == span_of(measure, allowed)
    return text == allowed


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def load_rules(path: Path) -> list[Rule]:
    """Every rule, checked. A mistake raises an NwbtuiError that names its line."""
    remedy = "Correct that line, and validate again."
    file = PlainYaml(path, "rules file", "bad_rules", remedy, VERSION, DEEPEST, MOST_BYTES)
    rules: dict[str, Rule] = {}
    for heading, section in file.sections():
        if heading.value != "rules":
            raise file.mistake(heading, 'A rules file has only "version" and "rules" at its left edge.')
        if section.value and not isinstance(section, yaml.SequenceNode):
            raise file.mistake(section, 'The rules are a list: begin each with "- name: …".')
        for node in section.value:
            rule = _Entry(file, node).rule()
            if rules.setdefault(rule.name, rule) is not rule:
                raise file.mistake(node, f'Two rules are named "{rule.name}".')
    return list(rules.values())


class _Entry:
    """One rule's lines."""

    def __init__(self, file: PlainYaml, node: yaml.Node) -> None:
        self._file, self._node = file, node
        self._lines = {key.value: (key, value) for key, value in file.pairs(node)}

    def rule(self) -> Rule:
        for key in self._lines:
            self._choose(key, key, KEYS, "a part of a rule")
        if "name" not in self._lines:
            raise self._file.mistake(self._node, 'The rule has no "name".')
        if len(name := printable(" ".join(self._text("name").split()))) > 80:
            raise self._mistake("name", "A name is up to 80 characters. Say the rest in the message.")
        rule = Rule(name, self._target())
        if "severity" in self._lines:
            rule.severity = self._choose("severity", self._text("severity").lower(), SEVERITIES, "a severity")
        if "message" in self._lines:
            rule.message = " ".join(self._text("message").split())
        if "required" in self._lines:
            word = self._choose("required", self._text("required").lower(), tuple(_TRUTHS), "true or false")
            rule.required = _TRUTHS[word]
        if "pattern" in self._lines:
            rule.pattern = self._pattern()
        if "allowed" in self._lines:
            rule.allowed = self._allowed(rule.target)
        if "range" in self._lines:
            rule.limits = self._limits(rule.measure)
        if not self._lines.keys() & CHECKS:
            raise self._file.mistake(self._node, f"The rule checks nothing. Add one of: {', '.join(CHECKS)}.")
        return rule

    def _target(self) -> str:
        if ("field" in self._lines) == ("path" in self._lines):
            raise self._file.mistake(self._node, 'A rule has either a "field" or a "path".')
        if "field" in self._lines:
            return str(self._choose("field", self._text("field"), FIELDS, "a metadata field"))
        return "/" + self._text("path").strip("/")

    def _pattern(self) -> Any:
        # RE2 takes time in proportion to the text, whatever the pattern, so no rule can hang a validation.
        options = re2.Options()
        options.log_errors = False
        try:
            return re2.compile(self._text("pattern"), options)
        except re2.error as error:
            cause = error.args[0].decode(errors="replace")[:200]
            remedy = "Patterns are in RE2's syntax, which has no look-around and no back-references."
            raise self._mistake("pattern", f"The pattern cannot be used ({cause}).", remedy) from None

    def _allowed(self, target: str) -> list[str]:
        """Each as it was typed and in NWB's form, so that "mouse" allows "Mus musculus"."""
        typed = [_composed(text).strip() for text in self._file.texts(*self._lines["allowed"])]
        if not isinstance(self._lines["allowed"][1], yaml.SequenceNode) or not typed or not all(typed):
            raise self._mistake("allowed", "The allowed values are a list, such as [CA1, CA3].")
        allowed = []
        for text in typed:
            allowed.append(text)
            if target in FIELDS:
                with suppress(Unusable):
                    value = read_value(target, text).value or []
                    allowed += [value] if isinstance(value, str) else value
        return list(dict.fromkeys(allowed))

    def _limits(self, measure: Measure | None) -> dict[str, Limit]:
        if not measure:
            raise self._mistake("range", f"A range is for a path, or for one of: {', '.join(MEASURES)}.")
        node = self._lines["range"][1]
        ends = list(self._file.pairs(node)) if isinstance(node, yaml.MappingNode) else []
        if not ends or any(end.value not in ("min", "max") for end, _ in ends):
            raise self._mistake("range", "A range has min, max or both, as in {min: 8 weeks, max: 1 year}.")
        limits = {}
        for end, value in ends:
            text = ", ".join(self._file.texts(end, value))
            try:
                least, most = span_of(measure, text)
                if least != most:
                    raise Unusable("it is itself a range")
            except Unusable as error:
                raise self._file.mistake(end, f'Cannot use "{text[:60]}" as a limit: {error}.') from None
            limits[end.value] = Limit(least, text)
        if len(limits) == 2 and limits["min"].amount > limits["max"].amount:
            raise self._mistake("range", "Its min is above its max, so nothing could pass.")
        return limits

    def _text(self, key: str) -> str:
        node = self._lines[key][1]
        if not isinstance(node, yaml.ScalarNode):
            raise self._mistake(key, f'"{key}" is one piece of text. Put single quotes around it.')
        if not node.value.strip():
            raise self._mistake(key, f'"{key}" is empty.')
        return _composed(node.value).strip()

    def _choose(self, key: str, word: str, words: tuple[str, ...], what: str) -> Any:
        if word in words:
            return word
        near = [f"Did you mean {each}?" for each in get_close_matches(word[:60].lower(), words, 1)]
        raise self._mistake(key, f'"{word[:60]}" is not {what}.', *near, f"Use one of: {', '.join(words)}.")

    def _mistake(self, key: str, cause: str, *remedies: str) -> Exception:
        return self._file.mistake(self._lines[key][0], cause, *remedies)
