"""Ages as people write them, as ISO 8601 durations."""

import re
from decimal import Decimal

from nwbtui.core.ages import DURATION, days_in
from nwbtui.metadata.values.dandi_forms import age_for_dandi
from nwbtui.metadata.values.parsed import Impossible, Reading, Unusable

_NUMBER = r"\d{1,5}(?:[.,]\d{1,2})?"
_UNITS = {
    "Y": r"years?|yrs?|yo|y",
    "M": r"months?|mons?|mths?|mos?|m",
    "W": r"weeks?|wks?|w",
    "D": r"days?|dpf|dph|d",
    "H": r"hours?|hrs?|hpf|h",
}
_UNIT = "|".join(_UNITS.values())
_POSTNATAL = r"(?:postnatal day|pnd|pn|pd|p)[ -]?"
_SPAN = rf"{_NUMBER}[ -]?(?:{_UNIT})(?![a-z])"
_TO = r"\s*(?:-|\u2013|\u2014|to|/)\s*"
_ONE = rf"(?:p(?:\d+[ymwd])+|{_POSTNATAL}\d+|{_SPAN}(?:\s*(?:and )?{_SPAN})*)"
AGE_PATTERN = rf"(?:(?:{_ONE}|{_NUMBER}){_TO})?{_ONE}(?:{_TO}\d+)?"
_SPELLED = "one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_OLDEST = 130 * 365


def spelled_as_digits(text: str) -> str:
    """ "eight weeks" as "8 weeks"."""
    pattern = rf"(?<![\w-])({'|'.join(_SPELLED)})(?=[ -](?:day|week|month|year))"
    return re.sub(pattern, lambda word: str(_SPELLED.index(word[1].lower()) + 1), text, flags=re.I | re.A)


def read_age(text: str) -> Reading:
    text = re.sub(r"^(?:~|≈|about|around|roughly|approx\.?|approximately|ca\.?|aged?)\s*", "", text.lower())
    text = re.sub(r"[ -]*(?:old|of age)$", "", spelled_as_digits(text).rstrip("."))
    if worked_out := re.fullmatch(r"(\d{1,3}\.\d{3,17}) ?([a-z]+)", text, re.ASCII):
        # A sheet's formula gives more digits than an age has.
        amount, unit = Decimal(worked_out[1]), worked_out[2]
        text = f"{amount * 7:.0f} days" if re.fullmatch(_UNITS["W"], unit) else f"{amount:.2f} {unit}"
    if re.fullmatch(_NUMBER, text):
        raise Unusable("it needs a unit", f"{text} days, {text} weeks or {text} months")
    if re.fullmatch(r"e ?\d+(\.\d)?", text):
        raise Unusable("it is an embryonic day, and NWB counts an age from birth")
    if single := _duration(text):
        return Reading(single)
    if (least := re.fullmatch(r"(?:>=?|≥|over|at least) ?(.+)|(.+?) ?(?:\+|/|or older)", text)) and (
        lower := _duration(least[1] or least[2])
    ):
        return Reading(f"{lower}/")
    if (most := re.fullmatch(r"(?:<=?|≤|under|/) ?(.+)", text)) and (upper := _duration(most[1])):
        return Reading(f"/{upper}")
    if ends := re.fullmatch(rf"(.+?){_TO}(.+)", text):
        first, last = ends.groups()
        if re.fullmatch(_NUMBER, first):
            first += re.sub(rf"^{_NUMBER}", "", last)
        elif last.isdigit() and re.fullmatch(rf"{_POSTNATAL}\d+", first):
            last = f"p{last}"
        lower, upper = _duration(first), _duration(last)
        if lower and upper:
            if days_in(lower) >= days_in(upper):
                raise Unusable("a range goes from the younger age to the older")
            return Reading(age_for_dandi(f"{lower}/{upper}"))
    raise Unusable("it is not a number of days, weeks, months or years")


def _duration(text: str) -> str | None:
    if day := re.fullmatch(rf"{_POSTNATAL}(\d{{1,5}})", text, re.ASCII):
        duration = f"P{int(day[1])}D"
    elif DURATION.fullmatch(text.upper()):
        duration = text.upper()
    elif re.fullmatch(rf"{_SPAN}(?:,?\s*(?:and )?{_SPAN})*", text, re.ASCII):
        amounts: dict[str, Decimal] = {}
        for number, word in re.findall(rf"({_NUMBER})[ -]?([a-z]+)", text):
            unit = next(unit for unit, names in _UNITS.items() if re.fullmatch(names, word))
            if unit in amounts:
                return None
            amounts[unit] = Decimal(number.replace(",", "."))
        if "W" in amounts:
            amounts["D"] = amounts.get("D", 0) + amounts.pop("W") * 7
        parts = (f"{'T' * (u == 'H')}{amounts[u].normalize():f}{u}" for u in "YMDH" if u in amounts)
        duration = "P" + "".join(parts)
    else:
        return None
    if days_in(duration) > _OLDEST:
        raise Impossible("it is over 130 years")
    return duration


def ages_agree(first: str, second: str) -> bool:
    """Whether two stated ages can be one, given that people round."""
    if "/" in first and "/" in second:
        return any(age_fits(first, round(days_in(end))) for end in second.split("/") if end)
    return any(
        "/" not in exact and age_fits(other, round(days_in(exact)))
        for exact, other in ((first, second), (second, first))
    )


def age_fits(age: str, days: int) -> bool:
    """Whether a stated age can be an exact one in days, given that people round."""
    lower, upper = age.split("/", 1) if "/" in age else (age, age)
    slack = 366 if "Y" in age else 31 if "M" in age else 7
    return days_in(lower) - slack <= days and (not upper or days <= days_in(upper) + slack)
