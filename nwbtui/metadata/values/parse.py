"""Values as people type them, in the form that NWB and DANDI want."""

import re
import unicodedata
from collections.abc import Callable
from decimal import Decimal
from difflib import get_close_matches
from typing import NamedTuple

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.evidence import Claim
from nwbtui.core.public_json import FIELDS, Origin
from nwbtui.core.text import printable
from nwbtui.metadata.fields import START, examples_of, label_of, read_label
from nwbtui.metadata.values.ages import read_age
from nwbtui.metadata.values.dandi_forms import doi_for_dandi
from nwbtui.metadata.values.dates import Order, read_birth, read_start
from nwbtui.metadata.values.parsed import Impossible, Reading, Unusable
from nwbtui.metadata.values.people import read_people
from nwbtui.metadata.values.species import read_species

_PLACEHOLDER = re.compile(
    r"[\W_]*|[(\[<]?(?:tb[dac]|to ?do|n[/.]?a|n/d|nan|none|null|nil|unknown|unk|missing|pending|xxx+|fixme"
    r"|not (?:known|available|applicable|recorded|specified|set|sure)|unspecified|unsure|fill (?:me )?in"
    r"|to be (?:determined|confirmed|added)|yyyy-mm-dd.*)[)\]>.?!]*|<[^<>]*>|\{\{.*\}\}|#n/a"
)
_SEXES = {
    "M": ("m", "male", "man", "boy", "♂"),
    "F": ("f", "female", "fem", "woman", "girl", "♀"),
    "U": ("u", "unknown", "undetermined", "unsexed", "not known", "not determined"),
    "O": ("o", "other", "intersex"),
    "XX": ("xx", "hermaphrodite"),
    "XO": ("xo", "x0"),
}
_WEIGHT_UNITS = {
    "kg": "kgs?|kilos?|kilograms?",
    "g": "g|gr|gms?|grams?",
    "mg": "mg|milligrams?",
    "ug": "[uμµ]g|micrograms?",
    "ng": "ng",
    "pg": "pg",
}
WEIGHT_PATTERN = rf"([0-9]*[.,]?[0-9]+) ?({'|'.join(_WEIGHT_UNITS.values())})"
_LONGEST_SHORT_VALUE = 200
FREE_TEXT = (
    "description",
    "subject_description",
    "experiment_description",
    "surgery",
    "virus",
    "pharmacology",
    "stimulus_notes",
)


class Parsed(NamedTuple):
    claim: Claim
    warning: str | None = None


def parse_value(field: str, text: str, source: str = "user", origin: Origin = "user") -> Parsed:
    """A typed value as a claim. A placeholder gives no value, and an ambiguous text gives choices."""
    name, dot, experiment = field.partition(".")
    if name not in FIELDS or (dot and (name != START or not experiment)):
        raise _unknown_field(field)
    try:
        reading = read_value(name, text)
    except Unusable as error:
        remedies = [f"Try {error.suggestion}."] if error.suggestion else []
        remedies.append(f"Give the {label_of(field)} like this: {examples_of(field)}.")
        raise NwbtuiError("bad_value", refusal(field, text, error), remedies) from None
    claim = claim_of(field, reading, text)
    claim.source, claim.origin = source, origin
    return Parsed(claim, reading.warning)


def claim_of(field: str, reading: Reading, quote: str) -> Claim:
    return Claim(
        field=field,
        value=reading.value,
        choices=list(reading.choices),
        confidence="high" if reading.value or reading.choices else "empty",
        quote=printable(quote),
    )


def refusal(field: str, text: str, error: Unusable) -> str:
    shown = printable(text if len(text) <= 60 else text[:60] + "…")
    return f'Cannot use "{shown}" as the {label_of(field)}: {error}.'


def read_value(field: str, text: str, order: Order | None = None) -> Reading:
    """Raises Unusable. `order` settles a date such as 03/04/2024."""
    text = unicodedata.normalize("NFC", printable(text)).strip()
    if field not in FREE_TEXT:
        text = " ".join(re.sub("[\u200b\u200e\u200f\ufeff]", "", text).split())
    text = unquoted(text)
    if field == "sex" and (sex := _sex(text)):
        return Reading(sex)
    alleles = field == "genotype" and re.fullmatch(r"\(?[-+−] ?/ ?[-+−]\)?", text)
    if _PLACEHOLDER.fullmatch(text.lower()) and not alleles:
        return Reading()
    if field in ("date_of_birth", START):
        return (read_start if field == START else read_birth)(text, order)
    if field in _SHORT and len(text) > _LONGEST_SHORT_VALUE:
        raise Unusable("it is too long")
    return (_SHORT | _LISTS).get(field, Reading)(text)


def unquoted(text: str) -> str:
    quoted = re.fullmatch("\"([^\"]*)\"|'([^']*)'|“([^”]*)”", text)
    return quoted[quoted.lastindex or 0].strip() if quoted else text


def _unknown_field(field: str) -> NwbtuiError:
    label = read_label(field)
    near = [label.field] if label else get_close_matches(field.lower(), FIELDS, 1)
    remedies = [*(f"Did you mean {name}?" for name in near), f"The fields are: {', '.join(FIELDS)}."]
    return NwbtuiError("unknown_field", f'"{printable(field)}" is not a metadata field.', remedies)


def _sex(text: str) -> str | None:
    return next((code for code, words in _SEXES.items() if text.lower().rstrip(".") in words), None)


def _refuse_sex(text: str) -> Reading:
    raise Unusable("it is not female, male, unknown or other")


def _read_id(text: str) -> Reading:
    if re.search(r"[/\\]", text):
        raise Unusable(
            "DANDI builds file names from it, so it cannot hold a slash", re.sub(r"[/\\]", "-", text)
        )
    if "\ufffd" in text:
        raise Unusable("it holds a character that cannot be printed")
    return Reading(text)


def _read_weight(text: str) -> Reading:
    text = re.sub(r"^(?:~|about|approx\.?) ?", "", text.lower()).rstrip(".")
    found = re.fullmatch(WEIGHT_PATTERN, text)
    if not found:
        raise Unusable("it is not a number with a metric unit")
    number = found[1]
    unit = next(unit for unit, names in _WEIGHT_UNITS.items() if re.fullmatch(names, found[2]))
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", number):
        return Reading(choices=tuple(f"{number.replace(',', mark)} {unit}" for mark in (".", "")))
    amount = Decimal(number.replace(",", "."))
    if not amount:
        raise Impossible("it is zero")
    return Reading(f"{amount:f} {unit}")


def _read_keywords(text: str) -> Reading:
    words = [unquoted(word.strip()) for word in text.split(";" if ";" in text else ",")]
    return Reading(list(dict.fromkeys(filter(None, words))) or None)


def _read_publications(text: str) -> Reading:
    dois = []
    for part in filter(
        None, re.split(r"[;,]? +|[;,](?=10\.|doi|http)", re.sub(r"(?i)doi:? +", "doi:", text))
    ):
        found = re.fullmatch(
            r"(?i)(?:doi:|(?:https?://)?(?:dx\.|www\.)?doi\.org/)?(10\.\d{4,9}/\S+?)[.;]?", part
        )
        if found:
            dois.append(
                f"https://doi.org/{found[1]}"
                if "doi.org" in part.lower()
                else doi_for_dandi(f"doi:{found[1]}")
            )
        elif re.search(r"10\.\d{4,9}/", part):
            raise Unusable("give the DOI alone")
    if not dois:
        raise Unusable("it holds no DOI")
    return Reading(list(dict.fromkeys(dois)))


_SHORT: dict[str, Callable[[str], Reading]] = {
    "subject_id": _read_id,
    "session_id": _read_id,
    "species": read_species,
    "age": read_age,
    "sex": _refuse_sex,
    "weight": _read_weight,
}
_LISTS: dict[str, Callable[[str], Reading]] = {
    "experimenter": read_people,
    "keywords": _read_keywords,
    "related_publications": _read_publications,
}
