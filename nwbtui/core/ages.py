"""Ages as a person reads them. What is stored, written and sent as JSON stays ISO 8601."""

import re

from nwbtui.core.library import Entry, summary_of

_UNITS = ("year", "month", "week", "day", "hour", "minute", "second")
_DURATION = re.compile(
    "P(?!$){}{}{}{}(?:T(?!$){}{}{})?".format(*(rf"(?:(\d+(?:\.\d+)?){unit})?" for unit in "YMWDHMS")),
    re.ASCII,
)


def age_words(age: str) -> str:
    """P56D as "56 days", in the units that it has. A text that is no ISO age or range comes back as it is."""
    lower, slash, upper = age.partition("/")
    youngest, oldest = _span(lower), _span(upper)
    if bool(lower) != bool(youngest) or bool(upper) != bool(oldest) or not (lower or upper):
        return age
    if not slash:
        return youngest
    if youngest and oldest:
        return f"{youngest} to {oldest}"
    return f"{youngest} or older" if youngest else f"under {oldest}"


def in_words(field: str | None, text: str) -> str:
    """Any field's value. The library follows an age with its day, which is kept."""
    if field != "age":
        return text
    age, space, day = text.partition(" ")
    return age_words(age) + space + day


def with_words(field: str | None, text: str) -> str:
    """For where the stored form matters too: "P56D (56 days)"."""
    words = in_words(field, text)
    return text if words == text else f"{text} ({words})"


def summary_in_words(entry: Entry) -> str:
    values = {
        field: value.model_copy(update={"value": in_words(field, value.text)})
        for field, value in entry.values.items()
    }
    return summary_of(entry.model_copy(update={"values": values}))


def _span(duration: str) -> str:
    found = _DURATION.fullmatch(duration)
    amounts = zip(found.groups(), _UNITS, strict=True) if found else ()
    return " ".join(f"{amount} {unit}{'s' * (amount != '1')}" for amount, unit in amounts if amount)
