"""A Neuralynx file is a text header of 16 kB, then records of one size that each have a time in microseconds."""

import contextlib
import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from nwbtui.core.errors import malformed
from nwbtui.recordings.listing import size_of
from nwbtui.recordings.pieces import (
    field_text,
    fields_of,
    read_records,
    record_type,
    whole_head,
    whole_records,
)
from nwbtui.recordings.receipt import Ledger

MARK = b"Neuralynx"
HEADER_BYTES = 2**14
RECORD_SAMPLES, WAVEFORM_SAMPLES = 512, 32
CONTINUOUS, EVENTS, TRACKER = ".ncs", ".nev", ".nvt"
WIRES = {".nse": 1, ".nst": 2, ".ntt": 4}
WAVEFORM_AT = 48
RECORDS = {
    CONTINUOUS: record_type(1044, time=("<i8", 0), rate=("<u4", 12), valid=("<u4", 16), samples=(("<i2", 512), 20)),
    EVENTS: record_type(
        184, time=("<i8", 6), id=("<i2", 14), ttl=("<u2", 16), extra=(("<i4", 8), 24), text=("S128", 56)
    ),
    TRACKER: record_type(1828, time=("<i8", 6), place=(("<i4", 2), 1616), angle=(("<i4", (1,)), 1624)),
} | {
    suffix: record_type(WAVEFORM_AT + 2 * WAVEFORM_SAMPLES * wires, time=("<i8", 0), cell=("<u4", 12))
    for suffix, wires in WIRES.items()
}  # fmt: skip

_CLOCK = r"(?P<hour>\d{1,2}):(?P<minute>\d{1,2}):(?P<second>\d{1,2})(?:\.(?P<milli>\d{1,3}))?"
_NEW_DATE = r"-Time{}\s+(?P<year>\d{{4}})/(?P<month>\d\d?)/(?P<day>\d\d?)\s+"
_OLD_DATE = (
    r"(?:Time|Date) {}\W+(?:\([mdy/]+\)\W+)?(?P<month>\d\d?)/(?P<day>\d\d?)/(?P<year>\d{{4}}|\d\d)\b\D+"
)


@dataclass(frozen=True)
class File:
    """`fields` are the header's lines that begin with a dash, by their first word in lower case."""

    path: Path
    text: str
    fields: dict[str, str]
    length: int

    @property
    def kind(self) -> str:
        return self.path.suffix.lower()

    @property
    def record(self) -> np.dtype[Any]:
        return RECORDS[self.kind]

    @property
    def name(self) -> str:
        return self.fields.get("acqentname") or self.path.stem

    @property
    def rate(self) -> float:
        stated = next(iter(self._numbers("samplingfrequency")), 0.0)
        return stated or (
            float(self.records(0, 1)["rate"][0]) if self.kind == CONTINUOUS and self.length else 0.0
        )

    @property
    def gains(self) -> list[float]:
        """In volts. They are negative where the rig inverted its input before it stored it."""
        sign = -1 if self.fields.get("inputinverted", "").lower() == "true" else 1
        return [sign * each for each in self._numbers("adbitvolts")]

    @property
    def opened(self) -> datetime | None:
        return self._moment("Created", "Opened")

    @property
    def closed(self) -> datetime | None:
        return self._moment("Closed", "Closed")

    def records(self, start: int, stop: int) -> np.ndarray:
        return read_records(self.path, HEADER_BYTES, self.record, start, stop)

    def columns(self, ledger: Ledger, *names: str) -> list[np.ndarray]:
        return fields_of(self.path, HEADER_BYTES, self.record, self.length, names, ledger)

    def _numbers(self, key: str) -> list[float]:
        try:
            numbers = [float(each.replace(",", ".")) for each in self.fields.get(key, "").split()]
        except ValueError:
            return []
        return numbers if all(0 < each < np.inf for each in numbers) else []

    def _moment(self, new: str, old: str) -> datetime | None:
        for date in (_NEW_DATE.format(new), _OLD_DATE.format(old)):
            if found := re.search(date + _CLOCK, self.text):
                parts = {key: int(value or 0) for key, value in found.groupdict().items()}
                year = parts["year"] + (0 if parts["year"] > 99 else 2000 if parts["year"] < 90 else 1900)
                with contextlib.suppress(ValueError):
                    day = datetime(year, parts["month"], parts["day"], microsecond=1000 * parts["milli"])
                    return day.replace(hour=parts["hour"], minute=parts["minute"], second=parts["second"])
        return None


def open_file(path: Path, ledger: Ledger) -> File:
    head = whole_head(path, HEADER_BYTES)
    if MARK not in head:
        raise malformed(path, "it has no Neuralynx header")
    text, record = field_text(head), RECORDS[path.suffix.lower()]
    lines = re.findall(r"^[ \t]*-(\S+)[ \t]*(.*?)\s*?$", text, re.MULTILINE)
    fields = {key.lower(): value.strip('" ') for key, value in lines}
    if fields.get("recordsize", str(record.itemsize)) != str(record.itemsize):
        raise malformed(
            path, f"its records have {fields['recordsize']} bytes, and not the usual {record.itemsize}"
        )
    return File(
        path, text, fields, whole_records(path, size_of(path) - HEADER_BYTES, record.itemsize, ledger)
    )
