"""An Axona file is lines of a name and a value. All but the .set then have data, between two marks."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nwbtui.core.errors import malformed
from nwbtui.core.evidence import Start
from nwbtui.recordings.header_text import read_header_text
from nwbtui.recordings.listing import size_of
from nwbtui.recordings.pieces import field_text, head_of
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.rows import read_into
from nwbtui.recordings.vendor import start_at

MARK = b"trial_date"

_MOST_HEADER_BYTES = 65536
_START, _END = b"data_start", b"\r\ndata_end\r\n"
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


@dataclass(frozen=True)
class File:
    """Its data are `size` bytes from `offset`. `ended` says that the mark of their end is there."""

    path: Path
    text: str
    fields: dict[str, str]
    offset: int = 0
    size: int = 0
    ended: bool = True

    def number(self, key: str) -> float:
        """Without its unit, as in `250.0 hz`. It is 0 if the header lacks it."""
        found = re.match(r"\d{1,12}(\.\d+)?", self.fields.get(key, ""))
        return float(found[0]) if found else 0.0

    def needed(self, key: str) -> float:
        if not (number := self.number(key)):
            raise malformed(self.path, f"its header does not give its {key}")
        return number

    def records(self, record_bytes: int, ledger: Ledger) -> int:
        whole, spare = divmod(self.size, record_bytes)
        if spare or not self.ended:
            ledger.lost(f"{self.path} does not end with a whole record and data_end: it is cut short.")
        return whole

    @property
    def start(self) -> Start:
        day = re.search(r"(\d\d?) ([a-z]{3})[a-z]* (\d{4})", self.fields.get("trial_date", "").lower())
        time = re.match(r"(\d\d?):(\d\d):(\d\d)", self.fields.get("trial_time", ""))
        if not (day and time and day[2] in _MONTHS):
            return Start()
        return start_at(
            (int(day[3]), _MONTHS.index(day[2]) + 1, int(day[1]), *map(int, time.groups())), self.path
        )


def open_settings(path: Path) -> File:
    text = read_header_text(path)
    return File(path, text, _fields(text))


def open_data(path: Path) -> File:
    header, marked, _ = head_of(path, _MOST_HEADER_BYTES).partition(_START)
    if not marked:
        raise malformed(path, "it has no data_start, so it may be cut short")
    text, offset, size = field_text(header), len(header) + len(_START), size_of(path)
    last = min(len(_END), size - offset)
    tail = read_into(path, size - last, np.empty(last, np.uint8)).tobytes()
    # A copy that stops within the mark has all of the data.
    mark = next((length for length in range(last, 2, -1) if tail.endswith(_END[:length])), 0)
    return File(path, text, _fields(text), offset, size - offset - mark, ended=bool(mark))


def _fields(text: str) -> dict[str, str]:
    return {
        key: value.strip() for key, _, value in (line.strip().partition(" ") for line in text.splitlines())
    }


def volts_of(settings: File | None, channel: int, width: int) -> float | None:
    """Of a stored 1, on a channel that counts from 0."""
    if settings is None:
        return None
    full, gain = settings.number("ADC_fullscale_mv"), settings.number(f"gain_ch_{channel}")
    return full / 1000 / gain / 2.0 ** (8 * width - 1) if full and gain else None
