"""Ages as ISO 8601 durations, and as a person reads them. What is stored, written and sent as JSON stays ISO."""

import re

_UNITS = ("year", "month", "week", "day", "hour", "minute", "second")
_DAYS = (365.25, 30.44, 7, 1, 1 / 24, 1 / 1440, 1 / 86400)
DURATION = re.compile(
    "P(?!$){}{}{}{}(?:T(?=\\d){}{}{})?".format(*(rf"(?:(\d{{1,6}}(?:\.\d+)?){u})?" for u in "YMWDHMS")),
    re.ASCII,
)


def days_in(duration: str) -> float:
    found = DURATION.fullmatch(duration)
    return sum(float(n or 0) * days for n, days in zip(found.groups(), _DAYS, strict=True)) if found else 0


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


def _span(duration: str) -> str:
    found = DURATION.fullmatch(duration)
    amounts = zip(found.groups(), _UNITS, strict=True) if found else ()
    return " ".join(f"{amount} {unit}{'s' * (amount != '1')}" for amount, unit in amounts if amount)
