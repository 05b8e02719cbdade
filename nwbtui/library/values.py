"""Kinds, names and values for the library, held to the same checks as a typed answer."""

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.library import EDITED, KIND_FIELDS, NOUNS, ON, Kind
from nwbtui.core.text import printable
from nwbtui.metadata.fields import examples_of, label_of, read_label
from nwbtui.metadata.values.parse import parse_value

LONGEST_NAME = 200
NAME_EXAMPLES: dict[Kind, str] = {
    "lab": "Curie Lab",
    "people": "Curie, Marie",
    "rigs": "the device as the headers name it, such as Acquisition Board",
    "subjects": "m12",
    "protocols": "Head plate",
}
_LISTS = {"aliases": "MC; Marie", "protocols": "Head plate; Isoflurane"}
_DATED_AGE = "P60 on 2024-03-05"


def example_of(field: str) -> str:
    return _DATED_AGE if field == "age" else _LISTS.get(field) or examples_of(field)


def read_kind(text: str) -> Kind:
    for kind, noun in NOUNS.items():
        if text.strip().casefold() in (kind, noun, f"{noun}s"):
            return kind
    message = f'"{printable(text)}" is not a kind of library entry.'
    raise NwbtuiError("unknown_kind", message, [f"The kinds are: {', '.join(KIND_FIELDS)}."])


def read_name(kind: Kind, text: str) -> str:
    name = " ".join(printable(text).split())
    cause = ""
    if not name or len(name) > LONGEST_NAME:
        cause = "it is too long" if name else "it is empty"
    elif kind == "protocols" and ";" in name:
        cause = "a semicolon separates the protocols of a subject"
    elif kind in ("subjects", "people"):
        claim, warning = parse_value(
            "subject_id" if kind == "subjects" else "experimenter", name, EDITED, "library"
        )
        if not claim.value:
            cause = "it is a placeholder"
        elif kind == "people" and (warning or len(claim.value) > 1):
            cause = 'it is not one name in the form "Last, First"'
        else:
            name = claim.text
    if cause:
        message = f'Cannot use "{name[:60]}" as the name of a {NOUNS[kind]}: {cause}.'
        raise NwbtuiError("bad_value", message, [f"Give it like this: {NAME_EXAMPLES[kind]}."])
    return name


def read_field(kind: Kind, text: str) -> str:
    label = read_label(text)
    for field in (text, label.field if label else ""):
        if field in KIND_FIELDS[kind]:
            return field
    message = f'The library keeps no "{printable(text)[:60]}" for a {NOUNS[kind]}.'
    raise NwbtuiError("unknown_field", message, [f"The fields are: {', '.join(KIND_FIELDS[kind])}."])


def read_fact(field: str, text: str) -> str | list[str] | None:
    """None for an empty text or a placeholder."""
    if field in _LISTS:
        names = (" ".join(name.split()) for name in printable(text).split(";"))
        return list(dict.fromkeys(filter(None, names))) or None
    if field != "age":
        return _certain(field, text)
    stated, _, when = text.partition(ON)
    if not (age := _certain(field, stated)):
        return None
    try:
        day = _certain("date_of_birth", when)
    except NwbtuiError:
        day = None
    if not day:
        remedies = [f"Give it like this: {_DATED_AGE}.", "Or give the birth date instead."]
        raise NwbtuiError("bad_value", "An age in the library needs the day on which it held.", remedies)
    return f"{age}{ON}{day[:10]}"


def _certain(field: str, text: str) -> str | None:
    claim = parse_value(field, text, EDITED, "library").claim
    if claim.choices:
        message = f'The {label_of(field)} "{printable(text)}" could be {" or ".join(claim.choices)}.'
        raise NwbtuiError("bad_value", message, ["Give the one that you mean."])
    return claim.text or None
