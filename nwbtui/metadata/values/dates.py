"""Dates and times as people write them, in any locale. The order of day and month is never guessed."""

import re
from datetime import UTC, date, datetime, time, timedelta, timezone
from typing import Literal

from nwbtui.metadata.values.parsed import Impossible, Reading, Unusable

Order = Literal["day_first", "month_first"]

MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)
_MONTH = "(?:" + "|".join(f"{name[:3]}(?:{name[3:]})?".lower() for name in MONTHS) + r"|sept)\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th|\.)?"
DATE_PATTERN = (
    rf"(?:\d{{1,4}}[-/._]\d{{1,2}}[-/._]\d{{1,4}}|\d{{8}}|\d{{4}}[ /-]{_MONTH}[ /-]\d{{1,2}}"
    rf"|{_DAY}(?: of)?[ /_-]?{_MONTH},?[ /_-]?(?:\d{{4}}|\d\d)|{_MONTH}[ /_-]{_DAY},?[ /_-]\d{{4}})"
)
_CLOCK = (
    r"(?P<h>\d{1,2})(?:[:h.-](?P<m>\d\d)(?:[:.-](?P<s>\d\d)(?:[.,](?P<f>\d{1,9}))?)?|(?= ?[ap]))"
    r" ?(?:(?P<half>[ap])\.?m\.?)? ?(?P<utc>z|utc|gmt)? ?(?:(?P<sign>[+-])(?P<oh>\d\d?):?(?P<om>[0-5]\d)?)?"
)
_WEEKDAY = r"(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?\.?,? )?"
# Six digits are a date only where a label says so.
_MOMENT = re.compile(
    rf"{_WEEKDAY}(?P<date>{DATE_PATTERN}|\d{{6}}|\d{{4}}, \d\d?, \d\d?)(?:(?:t|_|,? (?:at )?){_CLOCK})?\.?",
    re.ASCII,
)
_CTIME = re.compile(rf"({_MONTH} \d\d?) (\d\d:\d\d:\d\d) (\d{{4}})$")
_YEAR_LAST = re.compile(r"(?<![\d/.-])(\d{1,2})([-/.])(\d{1,2})\2(?:19|20)\d\d(?!\d)")
_SHORT_YEAR = re.compile(r"(?<![\w/.-])(\d{1,2})/(\d{1,2})/\d\d(?![\w/])")
_COMPACT_CLOCK = re.compile(r"(?<=\d[t_ ])(\d\d)(\d\d)(\d\d)(?=z?$)")
_EARLIEST_YEAR = 1900
# No clock on Earth is further ahead of UTC.
_AHEAD = timedelta(hours=14)


def order_shown(text: str) -> Order | None:
    """The order that a file's own dates show, if they all show the same one."""
    pairs = [(int(first), int(second)) for first, _, second in _YEAR_LAST.findall(text)]
    short = [(int(first), int(second)) for first, second in _SHORT_YEAR.findall(text)]
    # 23/05/04 may begin with its year, and so shows nothing. 5/23/04 can only begin with its month.
    if all(first <= 12 for first, _ in short):
        pairs += short
    day_first = any(second <= 12 < first <= 31 for first, second in pairs)
    month_first = any(first <= 12 < second <= 31 for first, second in pairs)
    return None if day_first == month_first else "day_first" if day_first else "month_first"


def read_birth(text: str, order: Order | None = None) -> Reading:
    days, _ = _read(text, order)
    return _reading([day.isoformat() for day in days])


def is_day_alone(text: str) -> bool:
    """Whether a text gives a date, and no time of day."""
    found = re.search(DATE_PATTERN, text, re.IGNORECASE)
    try:
        return found is not None and _read(text[found.start() :], None)[1] is None
    except Unusable:
        return False


def read_start(text: str, order: Order | None = None) -> Reading:
    days, clock = _read(text, order)
    if clock is None:
        raise Unusable("it has no time of day", f"{days[0]} 14:30, with the true time")
    moments = [datetime.combine(day, clock) for day in days]
    now = datetime.now(UTC)
    past = [m for m in moments if (m if m.tzinfo else m.replace(tzinfo=UTC) - _AHEAD) <= now]
    if not past:
        raise Impossible("it is in the future")
    return _reading([moment.isoformat() for moment in past])


def is_time_of_day(text: str) -> bool:
    return re.fullmatch(_CLOCK, text.lower(), re.ASCII) is not None


def day_text(day: date) -> str:
    return f"{day.day} {MONTHS[day.month - 1][:3]} {day.year}"


def _reading(values: list[str]) -> Reading:
    return Reading(values[0]) if len(values) == 1 else Reading(choices=tuple(values))


def _read(text: str, order: Order | None) -> tuple[list[date], time | None]:
    found = _MOMENT.fullmatch(_COMPACT_CLOCK.sub(r"\1:\2:\3", _CTIME.sub(r"\1 \3 \2", text.lower())))
    if not found:
        raise Unusable("it is not a date with a day, a month and a year, and perhaps a time and UTC offset")
    days = set()
    for year, month, day in _orders(found["date"], order):
        try:
            days.add(date(_year(year), int(month), int(day)))
        except ValueError:
            continue
    if not days:
        raise Impossible("there is no such day")
    today = (datetime.now(UTC) + _AHEAD).date()
    possible = sorted(day for day in days if day.year >= _EARLIEST_YEAR and day <= today)
    if not possible:
        raise Impossible("it is in the future" if max(days) > today else f"it is before {_EARLIEST_YEAR}")
    return possible, _clock(found) if found["h"] else None


def _orders(text: str, order: Order | None) -> list[tuple[str, str, str]]:
    """Each (year, month, day) that the text could mean."""
    numbers = re.findall(r"\d+", text)
    if named := re.search(_MONTH, text):
        month = str([name[:3].lower() for name in MONTHS].index(named[0][:3]) + 1)
        year, day = numbers if len(numbers[0]) == 4 else reversed(numbers)
        return [(year, month, day)]
    if len(numbers) == 1:
        if len(text) == 8 and re.match(r"(?:19|20)\d\d(?:0|1[012])", text):
            return [(text[:4], text[4:6], text[6:])]
        numbers = [text[:2], text[2:4], text[4:]]
    first, second, third = numbers
    if len(first) > 2:
        return [(first, second, third)]
    orders = {"day_first": (third, second, first), "month_first": (third, first, second)}
    if order and not text.isdigit():
        return [orders[order]]
    year_first = len(first) == len(third) == 2 and "/" not in text
    return [*orders.values(), *[(first, second, third)] * year_first]


def _year(digits: str) -> int:
    if len(digits) != 2:
        return int(digits)
    # POSIX's rule for two-digit years.
    return int(digits) + (1900 if int(digits) >= 69 else 2000)


def _clock(found: re.Match[str]) -> time:
    hour = int(found["h"])
    if found["half"] and hour <= 12:
        hour = hour % 12 + 12 * (found["half"] == "p")
    try:
        zone = UTC if found["utc"] else None
        if found["sign"]:
            offset = timedelta(hours=int(found["oh"]), minutes=int(found["om"] or 0))
            zone = timezone(-offset if found["sign"] == "-" else offset)
        microsecond = int((found["f"] or "").ljust(6, "0")[:6])
        return time(hour, int(found["m"] or 0), int(found["s"] or 0), microsecond, zone)
    except ValueError:
        raise Impossible("there is no such time of day") from None
