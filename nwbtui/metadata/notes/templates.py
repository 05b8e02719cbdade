"""The text that a template has in a field until someone fills it in."""

import re

from nwbtui.metadata.fields import START, read_label, words_of
from nwbtui.metadata.values.dates import Order
from nwbtui.metadata.values.parse import read_value, unquoted
from nwbtui.metadata.values.parsed import Reading

_NAME_PART = r"(?:first|last|middle|given|family|sur|full)? ?name ?\d?|first|middle|last"
_UNFILLED = re.compile(
    r"not (?:yet )?\w+(?:ed|wn|en)(?: yet)?|un(?:defined|named|assigned|reported)|no (?:data|info\w*|value)"
    r"|to be \w+(?:ed|en)\b.*|(?:todo|tbd|fixme|to fill)\b.*|default|dummy|example|string|empty"
    rf"|(?:(?:{_NAME_PART}) ?){{2,4}}|name"
    r"|an? (?:rich text |short |brief )?descriptions? (?:of|for) (?:the|this) .+"
)
_TEMPLATE_TEXT = re.compile(
    r"[(\[<]?(?:(?:add|change|replace|edit)[ _-]?me|placeholder|not (?:provided|given|noted)|no description"
    r"|e\.g\.,? .+|(?:enter|insert|write) (?:an?|the|your) .+|your \w+(?: here)?"
    r"|(?:(?:first|last|sur) ?_?name\d?[,; ]*){2,})[)\]>.?!]*"
)
# Where a program must give a date and has none.
_FIRST_DAYS = {START: ("1900-01-01", "1970-01-01"), "date_of_birth": ("1900-01-01",)}
_OF_A_FIELD = re.compile(r"(?:(?:my|your|some|name of(?: the)?) )?(.+?)(?: name| here| where .+)?")


def read_noted(field: str, text: str, order: Order | None = None) -> Reading:
    """For notes and sheets, in which a template's own words are no value. What a person types is meant."""
    bare = unquoted(" ".join(text.split())).lower()
    # Monkeys are often known by one letter.
    crossed_out = field != "subject_id" and bare == "x"
    return Reading() if crossed_out or _TEMPLATE_TEXT.fullmatch(bare) else read_value(field, text, order)


def is_unfilled(field: str, text: str) -> bool:
    """As "not defined" is, and "My lab" or "species_name", which only repeat the field's name."""
    words = words_of(text[:300])
    if _UNFILLED.fullmatch(words) or text.startswith(_FIRST_DAYS.get(field, ())):
        return True
    named = _OF_A_FIELD.fullmatch(words)
    label = read_label(named[1]) if named and not any(map(str.isdigit, words)) else None
    return bool(label and label.field == field and label.confidence == "high" and not label.animal)
