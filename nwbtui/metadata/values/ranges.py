"""Ages, weights, dates and numbers as amounts that can be compared with a limit."""

import re
from datetime import date, datetime
from decimal import Decimal
from typing import Literal

from nwbtui.core.ages import days_in
from nwbtui.metadata.values.ages import read_age
from nwbtui.metadata.values.dates import read_birth
from nwbtui.metadata.values.parse import read_value
from nwbtui.metadata.values.parsed import Impossible, Unusable

Measure = Literal["age", "weight", "date", "number"]
MEASURES: dict[str, Measure] = {
    "age": "age",
    "weight": "weight",
    "date_of_birth": "date",
    "session_start_time": "date",
}
_GRAM_POWERS = {"kg": 3, "g": 0, "mg": -3, "ug": -6, "ng": -9, "pg": -12}


def span_of(measure: Measure, text: str) -> tuple[float, float]:
    """The least and the most that the text can mean, which differ only for a range of ages. Raises Unusable."""
    text = " ".join(text.split())
    if len(text) > 200:
        raise Unusable("it is too long")
    if measure == "age":
        age = str(read_age(text).value)
        lower, upper = age.split("/") if "/" in age else (age, age)
        return _days(lower), _days(upper) if upper else float("inf")
    amount = {"weight": _grams, "date": _day, "number": _number}[measure](text)
    return amount, amount


def _days(duration: str) -> float:
    """A year counts as twelve months, so that one is never over the other."""
    years, _, rest = duration[1:].rpartition("Y")
    return round(float(years or 0) * days_in("P12M") + days_in(f"P{rest}"), 6)


def _grams(text: str) -> float:
    reading = read_value("weight", text)
    if reading.choices:
        raise Unusable(f"it could be {' or '.join(reading.choices)}")
    if not reading.value:
        raise Unusable("it is not a number with a metric unit")
    number, unit = str(reading.value).split()
    return float(Decimal(number).scaleb(_GRAM_POWERS[unit]))


def _day(text: str) -> float:
    """The day on the clock of the place where it was written."""
    try:
        return datetime.fromisoformat(text).toordinal()
    except ValueError:
        pass
    try:
        reading = read_birth(text)
    except Impossible as error:
        raise Unusable(f"{error}; write it as YYYY-MM-DD") from None
    if reading.choices:
        raise Unusable(f"it could be {' or '.join(reading.choices)}")
    return date.fromisoformat(str(reading.value)).toordinal()


def _number(text: str) -> float:
    if not re.fullmatch(r"[-+]?(\d+(?:\.\d*)?|\.\d+)([eE][-+]?\d+)?", text, re.ASCII):
        raise Unusable("it is not a plain number, such as 30000 or 0.5")
    return float(text)
