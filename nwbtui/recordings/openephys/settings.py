"""settings.xml, which the GUI writes at an experiment's first Record."""

import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from xml.etree.ElementTree import ParseError

from defusedxml.ElementTree import fromstring

from nwbtui.core.errors import malformed
from nwbtui.recordings.header_text import read_header_text
from nwbtui.recordings.listing import Listing

_NAME = re.compile(r"settings(?:_([0-9]{1,6}))?\.xml", re.IGNORECASE)
_DATE = re.compile(r"(\d{1,2})[ -](\w{3})\w*\.?[ -](\d{4}) (\d{1,2}):(\d\d):(\d\d)(?: ?([ap])m)?", re.I)
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]


@dataclass(frozen=True)
class Settings:
    """`date` is the rig's local time, and `date_text` the same as it was written."""

    path: Path
    date: datetime | None
    date_text: str


def settings_files(listing: Listing) -> dict[int, Path]:
    """The settings in a folder, by experiment number."""
    matches = filter(None, map(_NAME.fullmatch, listing.files))
    return {int(match[1] or 1): listing.path / match[0] for match in matches}


def read_settings(path: Path) -> Settings:
    try:
        root = fromstring(read_header_text(path), forbid_dtd=True)
    except (ParseError, ValueError):
        raise malformed(path, "it is not plain, whole XML") from None
    text = (root.findtext("INFO/DATE") or "").strip()
    return Settings(path, parse_date(text), text)


def parse_date(text: str) -> datetime | None:
    """The GUI writes English months on every rig, so strptime, which follows the locale, will not do."""
    if not (match := _DATE.fullmatch(text)):
        return None
    day, month, year, hour, minute, second, half = match.groups()
    hours = int(hour) % 12 + 12 * (half.lower() == "p") if half else int(hour)
    try:
        return datetime(
            int(year), _MONTHS.index(month.lower()) + 1, int(day), hours, int(minute), int(second)
        )
    except ValueError:
        return None
