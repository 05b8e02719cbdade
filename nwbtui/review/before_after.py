"""What a typed text would become in a file, worked out without touching it."""

import math
import re
from datetime import datetime

from nwbtui.core.ages import age_words
from nwbtui.core.errors import NwbtuiError
from nwbtui.core.places import is_plainly_a_place, places_text, read_places, rows_at
from nwbtui.core.public_json import FIELDS
from nwbtui.core.review import LOCATION, NAME, Preview, Review, Stored, text_of
from nwbtui.core.text import count, printable
from nwbtui.metadata.fields import START, label_of
from nwbtui.metadata.values.ages import age_fits
from nwbtui.metadata.values.parse import parse_value, read_value
from nwbtui.metadata.values.parsed import Unusable
from nwbtui.metadata.values.regions import MOUSE, atlas_location, atlas_region
from nwbtui.metadata.values.species import C_ELEGANS

_PLACEHOLDERS = ("no description", "no desc", "placeholder")
_LONGEST = 20_000


def preview(review: Review, target: str, text: str) -> Preview:
    shown = Preview(target=target, label=label(target), before=present(review, target))
    text = printable(text).strip()
    try:
        if len(text) > _LONGEST:
            raise Unusable("it is too long")
        if target.startswith(LOCATION):
            rows = rows_of(review, target)
            shown.value = _area(review, text, shown)
            shown.note = " ".join(filter(None, [f"Sets {count(len(rows), 'electrode')}.", shown.note]))
        elif target.startswith(("/", NAME)):
            shown.value = _at_path(review, text, shown)
        else:
            shown.value = _field(review, text, shown)
    except Unusable as error:
        shown.refusal = f"Cannot set the {shown.label}: {error}."
    except NwbtuiError as error:
        shown.refusal = " ".join([str(error), *error.failure.remedies[:1]])
    shown.after = text_of(shown.value)
    return shown


def label(target: str) -> str:
    if target.startswith(LOCATION):
        which = target.removeprefix(LOCATION)
        return f"location of electrodes {f'now in {which[1:]!r}' if which.startswith('=') else which}"
    if target.startswith(NAME):
        return f"name of {target.removeprefix(NAME)}"
    if not target.startswith("/"):
        return label_of(target)
    name = _last(target)
    return f"{name.replace('_', ' ')} of {target[: -len(name) - 1].removesuffix('/data') or '/'}"


def present(review: Review, target: str) -> str:
    if target.startswith(LOCATION):
        try:
            return "; ".join(
                dict.fromkeys(review.electrodes[row].location for row in rows_of(review, target))
            )
        except Unusable:
            return ""
    return review.present.get(target) or text_of(review.values.get(target))


def rows_of(review: Review, target: str) -> list[int]:
    """A group's name wins over rows that are written the same way."""
    which, total = target.removeprefix(LOCATION), len(review.electrodes)
    if group := next((each for each in review.groups if each.name == which), None):
        return group.rows
    if not total:
        raise Unusable("the file has no electrodes")
    if which.startswith("="):
        rows = {row for row, each in enumerate(review.electrodes) if each.location == which[1:]}
        if not rows:
            raise Unusable("no electrode has that location")
        return sorted(rows)
    if found := rows_at(review.electrodes, which) if which else []:
        return found
    names = ", ".join(group.name for group in review.groups[:8])
    stretch = (
        f", a shank or a stretch that has electrodes, as in {review.groups[0].name} 0-1200 um"
        if any(each.height_um is not None for each in review.electrodes) and review.groups
        else ""
    )
    raise Unusable(f"give a group ({names}){stretch}, or rows within 0-{total - 1}")


def _field(review: Review, text: str, shown: Preview) -> Stored:
    name = shown.target
    claim, shown.note = parse_value(name, text)
    if name not in FIELDS:
        raise Unusable(f"name it {START}, in that experiment's own file")
    if claim.choices:
        shown.choices = claim.choices
        raise Unusable(f"it could be {' or '.join(claim.choices)}")
    if not claim.value or claim.text.lower().strip(".") in _PLACEHOLDERS:
        if text or name == START:
            raise Unusable("a placeholder says nothing" if text else "every NWB file has one")
        return None
    if name == "recording_location":
        return _areas(review, claim.text, shown)
    if name == "sex":
        return _sex(review, claim.text, text)
    if name == START:
        return _start(review, claim.text, shown)
    start = _moment(review, START)
    if name == "date_of_birth" and start and claim.text[:10] > start.date().isoformat():
        raise Unusable("it is after the recording")
    if name == "session_id" and review.session_files > 1:
        shown.note = "Each file of the session adds its experiment's name to it."
    return claim.value


def _sex(review: Review, code: str, text: str) -> str:
    species = review.values.get("species")
    if species == C_ELEGANS:
        if code in ("U", "O"):
            raise Unusable("for C. elegans, DANDI takes only male or hermaphrodite")
        return {"M": "XO", "F": "XX"}.get(code, code)
    if species and code in ("XX", "XO"):
        if "hermaphrodite" not in text.lower():
            raise Unusable("NWB takes XX and XO only for C. elegans")
        return "O"
    return code


def _start(review: Review, text: str, shown: Preview) -> str:
    old, new = _moment(review, START), datetime.fromisoformat(text)
    if not new.tzinfo:
        new = new.replace(tzinfo=old.tzinfo) if old and old.tzinfo else new.astimezone()
    born, age = _moment(review, "date_of_birth"), text_of(review.values.get("age"))
    if born and born.date() > new.date():
        raise Unusable("it is before the subject's birth")
    shown.note = (
        "Times in the file count from the start and keep their values, so the clock time of every sample "
        "and event moves with it. "
    )
    if born and review.session_id:
        shown.note += "An age that was worked out from the birth date is worked out again."
    elif age:
        misfit = _misfit(age, (new.date() - born.date()).days) if born else ""
        shown.note += f"The age stays {age_words(age)}{misfit}."
    shown.note = shown.note.strip()
    return new.isoformat()


def _misfit(age: str, days: int) -> str:
    try:
        fits = read_value("age", age).value != age or age_fits(age, days)
    except Unusable:
        fits = True
    return "" if fits else f", but the birth date now makes it {days} days"


def _moment(review: Review, name: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text_of(review.values.get(name)))
    except ValueError:
        return None


def _areas(review: Review, text: str, shown: Preview) -> str:
    places = read_places(text)
    if not any(
        is_plainly_a_place(place) or (place and rows_at(review.electrodes, place)) for place in places
    ):
        return _area(review, text, shown)
    for place in filter(None, places):
        rows_of(review, LOCATION + place)
    return places_text({place: _area(review, area, shown) for place, area in places.items()})


def _area(review: Review, text: str, shown: Preview) -> str:
    if not text:
        raise Unusable('name an area, or say "unknown"')
    species = text_of(review.values.get("species"))
    area = atlas_location(text, species)
    if species in MOUSE and not atlas_region(area):
        shown.note = "This is not an Allen atlas name, so the Inspector will still warn of it."
    return area


def _at_path(review: Review, text: str, shown: Preview) -> Stored:
    target, name = shown.target, _last(shown.target)
    if target.startswith(NAME):
        if not text.strip(".") or re.search(r"[/\\:\n\t]", text):
            raise Unusable("give a name with no slash or colon")
        return text
    if not text:
        path = target[: -len(name) - 1]
        places = ("/" if path == "/general" else path, f'The attribute "{name}" is optional')
        if not any(
            each.location == places[0] and each.message.startswith(places[1]) for each in review.report.issues
        ):
            raise Unusable("it cannot be left empty")
        return None
    if name == "resolution" or name.endswith("_lambda"):
        return _number(target, text)
    if name == "location":
        return _area(review, text, shown)
    if name != "unit" and (
        not read_value("description", text).value or text.lower().strip(".") in _PLACEHOLDERS
    ):
        raise Unusable("a placeholder says nothing")
    return text


def _number(target: str, text: str) -> float:
    top, slash, bottom = text.removesuffix("nm").removesuffix("s").partition("/")
    try:
        number = float(top) / (float(bottom) if slash else 1)
    except (ValueError, ZeroDivisionError):
        number = math.nan
    if not math.isfinite(number):
        raise Unusable("it is not a number")
    if target.endswith("_lambda"):
        if number < 10:
            raise Unusable("give it in nanometres, as in 920")
    elif target.endswith("spike_times@resolution"):
        if not 0 < number <= 0.01:
            raise Unusable("give 1 over the sampling rate, as in 1/30000")
    elif number <= 0 and number != -1:
        raise Unusable("give a positive number, or -1 if it is unknown")
    return number


def _last(target: str) -> str:
    return re.split("[/@]", target)[-1]
