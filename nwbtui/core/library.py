"""The library's shapes: what nwbtui remembers from one recording to the next."""

import unicodedata
from typing import Literal

from nwbtui.core.ages import in_words
from nwbtui.core.public_json import Shape, Value
from nwbtui.core.text import printable

Kind = Literal["lab", "people", "rigs", "subjects", "protocols"]
KIND_FIELDS: dict[Kind, tuple[str, ...]] = {
    "lab": ("lab", "institution"),
    "people": ("aliases",),
    "rigs": ("device_name", "manufacturer"),
    "subjects": (
        "species",
        "sex",
        "date_of_birth",
        "age",
        "strain",
        "genotype",
        "subject_description",
        "protocols",
    ),
    "protocols": ("surgery", "virus", "pharmacology", "stimulus_notes", "protocol"),
}
NOUNS: dict[Kind, str] = {
    "lab": "lab",
    "people": "person",
    "rigs": "rig",
    "subjects": "subject",
    "protocols": "protocol",
}
# The field of the fact that says no more than that an entry exists.
NAME = "name"
EDITED = "edited in the library"
# An age means nothing without its day, so the library keeps the two as one text: "P60D on 2024-03-05".
ON = " on "


class Fact(Shape):
    """One word on one field of one entry. `session_id` is empty where the library itself was edited.

    `day` is that of the recording it was learned from. A higher `number` was stated later.
    """

    kind: Kind
    name: str
    field: str
    value: str | list[str]
    source: str
    session_id: str = ""
    day: str = ""
    number: int = 0

    @property
    def by_user(self) -> bool:
        return not self.session_id or self.source == "user"

    @property
    def standing(self) -> tuple[bool, int]:
        """The user's latest word counts most, and then the latest notes."""
        return self.by_user, self.number


class Entry(Shape):
    kind: Kind
    name: str
    values: dict[str, Value] = {}


def key_of(name: str) -> str:
    return unicodedata.normalize("NFC", " ".join(printable(name).split())).casefold()


def entries_of(facts: list[Fact]) -> list[Entry]:
    """The fact of highest standing for each field, by kind and then by name."""
    best: dict[tuple[int, str], dict[str, Fact]] = {}
    kinds = list(KIND_FIELDS)
    for fact in sorted(facts, key=lambda fact: fact.standing):
        best.setdefault((kinds.index(fact.kind), key_of(fact.name)), {})[fact.field] = fact
    entries = []
    for _, fields in sorted(best.items()):
        named = fields.get(NAME) or next(iter(fields.values()))
        values = {
            field: Value(value=fields[field].value, confidence="high", source=fields[field].source)
            for field in KIND_FIELDS[named.kind]
            if field in fields
        }
        entries.append(Entry(kind=named.kind, name=named.name, values=values))
    return entries


def search(entries: list[Entry], text: str) -> list[Entry]:
    """The entries that hold every word, in their kind, their name or a value. Case does not count."""
    words = key_of(text).split()

    def holds(entry: Entry) -> bool:
        values = (value.text for value in entry.values.values())
        whole = key_of(" ".join([entry.kind, NOUNS[entry.kind], entry.name, *values]))
        return all(word in whole for word in words)

    return list(filter(holds, entries))


def summary_of(entry: Entry) -> str:
    """With an age in words."""
    texts = (" ".join(in_words(field, value.text).split()) for field, value in entry.values.items())
    return " · ".join(text for text in texts if text != entry.name)
