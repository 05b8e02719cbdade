"""The lines that the GUI writes when Record is pressed: the time, and each stream's sample number."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

from nwbtui.core.errors import NwbtuiError
from nwbtui.recordings.header_text import read_header_text

SYNC_MESSAGES = "sync_messages.txt"

# Twelve digits or more, since a line that was cut short would otherwise give a day in 1970.
_UTC = re.compile(r"Software Time \(milliseconds[^)]*\): (1\d{12}|[2-9]\d{12})\s*$")
_START = re.compile(r"Start Time for .*? \((\d{1,9})\) - (.*) @ [\d.]+ Hz: (\d{1,18})\s*$")
_START_BEFORE_06 = re.compile(r"Id: (\d{1,9}) subProcessor: (\d+) start time: (\d{1,18})@")

StreamKey = tuple[int, str]
"""A source processor's id, with the stream's name or, before GUI 0.6, its index."""


@dataclass
class Sync:
    utc: datetime | None = None
    utc_line: str = ""
    first_numbers: dict[StreamKey, int] = field(default_factory=dict)


def parse_sync(text: str) -> Sync:
    sync = Sync()
    for line in text.splitlines(keepends=True):
        if len(line) > 1000:
            continue
        if match := _UTC.search(line):
            sync.utc = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(milliseconds=int(match[1]))
            sync.utc_line = line.strip()
        # With no line end, the last number may have lost digits.
        elif match := (line.endswith(("\n", "\r")) and _START.search(line)) or _START_BEFORE_06.search(line):
            sync.first_numbers[int(match[1]), match[2]] = int(match[3])
    return sync


def read_sync(recording: Path) -> Sync:
    """Empty if the file is missing or unreadable: all that it says has a second source."""
    try:
        return parse_sync(read_header_text(recording / SYNC_MESSAGES))
    except NwbtuiError:
        return Sync()


def rig_offset_minutes(local: datetime, utc: datetime) -> int | None:
    """The zone that makes these one moment. Zones are whole quarter hours; the files lag by seconds."""
    minutes = (local.replace(tzinfo=UTC) - utc).total_seconds() / 60
    offset = round(minutes / 15) * 15
    return offset if abs(minutes - offset) <= 1 and -12 * 60 <= offset <= 14 * 60 else None
