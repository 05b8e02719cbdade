"""The header, samples and annotations of EDF, of EDF+ with or without gaps, and of their 24-bit form, BDF."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from pathlib import Path

import numpy as np

from nwbtui.core.decode import decode
from nwbtui.core.errors import malformed, unreadable
from nwbtui.core.text import count
from nwbtui.recordings.model import Rows
from nwbtui.recordings.rows import ComputedRows, read_into

_ANNOTATIONS = ("EDF Annotations", "BDF Annotations")
_WIDTHS = (16, 80, 8, 8, 8, 8, 8, 80, 8)
_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_TIMING = re.compile(rb"([+-]\d{1,12}(?:\.\d*)?)(?:\x15(\d{1,12}(?:\.\d*)?)?)?")
_BLOCK_BYTES = 4 << 20


@dataclass(frozen=True)
class Signal:
    """`place` is its bytes in a record. `scale` is its gain and offset, if its ranges give any."""

    label: str
    transducer: str
    unit: str
    prefiltering: str
    scale: tuple[float, float] | None
    samples: int
    place: slice


@dataclass(frozen=True)
class Header:
    """`records` are those that the file holds whole. `stated_records` is None until a recorder closes the file."""

    path: Path
    patient: str
    recording: str
    clock: str
    is_plus: bool
    may_have_gaps: bool
    sample_bytes: int
    stated_records: int | None
    record_seconds: float
    listed: list[Signal]
    size: int

    @property
    def notes(self) -> list[Signal]:
        return [each for each in self.listed if self._is_notes(each)]

    @property
    def signals(self) -> list[Signal]:
        return [each for each in self.listed if each.samples and not self._is_notes(each)]

    def _is_notes(self, signal: Signal) -> bool:
        return self.is_plus and signal.label in _ANNOTATIONS

    @property
    def header_bytes(self) -> int:
        return 256 * (len(self.listed) + 1)

    @property
    def record_bytes(self) -> int:
        return int(self.listed[-1].place.stop)

    @property
    def records(self) -> int:
        whole = (self.size - self.header_bytes) // self.record_bytes
        return whole if self.stated_records is None else min(whole, self.stated_records)

    @property
    def spare_bytes(self) -> int:
        return self.size - self.header_bytes - self.records * self.record_bytes

    @property
    def loss(self) -> str | None:
        if self.stated_records is None or self.records == self.stated_records:
            return None
        return (
            f"{self.path.name} is cut short: it holds {self.records:,} of its "
            f"{count(self.stated_records, 'record')} of {self.record_seconds:g} s."
        )

    def read(self, first: int, last: int) -> np.ndarray:
        """Those records' bytes, a row each."""
        records = np.empty((last - first, self.record_bytes), np.uint8)
        return read_into(self.path, self.header_bytes + first * self.record_bytes, records)


@dataclass
class Annotations:
    """Times count from the second in the header. A record with no time of its own has NaN in `starts`."""

    starts: list[float] = field(default_factory=list)
    times: list[float] = field(default_factory=list)
    lengths: list[float] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    unread: int = 0


def read_header(path: Path) -> Header:
    try:
        with path.open("rb") as file:
            head = file.read(256).decode("latin-1")
            listed = _number(head[252:])
            described = file.read(256 * int(listed) if listed >= 1 else 0).decode("latin-1")
        size = path.stat().st_size
    except OSError as error:
        raise unreadable(path, error) from None
    if len(head) < 256 or len(described) < 256 * listed:
        raise malformed(path, "it is cut short within its header")
    if not listed >= 1:
        raise malformed(path, "its header does not say how many signals it has, as an EDF header does")
    width, stated = 3 if head.startswith("\xff") else 2, _number(head[236:244])
    header = Header(
        path,
        patient=head[8:88],
        recording=head[88:168],
        clock=head[168:184],
        is_plus=head[193:196] == "DF+",
        may_have_gaps=head[193:197] == "DF+D",
        sample_bytes=width,
        stated_records=int(stated) if stated > 0 else None,
        record_seconds=_number(head[244:252]),
        listed=list(_signals(path, described, int(listed), width)),
        size=size,
    )
    if not header.record_bytes or not header.records:
        raise malformed(path, "it is cut short before the end of its first record of samples")
    if header.signals and not header.record_seconds > 0:
        raise malformed(path, "its header does not say how long a record lasts, so its signals have no rate")
    return header


def _signals(path: Path, described: str, listed: int, sample_bytes: int) -> Iterator[Signal]:
    end = 0
    for number in range(listed):
        places = (listed * sum(_WIDTHS[:at]) + width * number for at, width in enumerate(_WIDTHS))
        label, transducer, unit, *ranges, prefiltering, length = (
            described[place : place + width].strip(" \0")
            for place, width in zip(places, _WIDTHS, strict=True)
        )
        low, high, least, most = map(_number, ranges)
        if not (samples := _number(length)) >= 0:
            raise malformed(path, f"its header does not say how many samples {label} has in a record")
        gain = (high - low) / (most - least) if most != least else math.nan
        scale = (gain, low - least * gain) if gain and math.isfinite(gain) else None
        start, end = end, end + sample_bytes * int(samples)
        # The standard allows ASCII alone, but programs write a micro sign, some of them in UTF-8.
        unit = unit.replace("\xc2\xb5", "µ").replace("\xce\xbc", "µ")
        yield Signal(label, transducer, unit, prefiltering, scale, int(samples), slice(start, end))


def _number(text: str) -> float:
    """NaN where there is none. Some programs write a decimal comma."""
    try:
        number = float(text.strip(" \0").replace(",", "."))
    except ValueError:
        return math.nan
    return number if abs(number) < 1e15 else math.nan


def samples_of(header: Header, signals: Sequence[Signal]) -> Rows:
    """The stored values of signals that share a rate. 24-bit ones become 32-bit integers."""
    width, length = header.sample_bytes, signals[0].samples

    def read(start: int, stop: int) -> np.ndarray:
        first, last = start // length, -(-stop // length)
        step = max(1, _BLOCK_BYTES // header.record_bytes)
        stored = np.empty(((last - first) * length, len(signals), width), np.uint8)
        # A slow signal's few rows lie across many records, so those are read a block at a time.
        for low in range(first, last, step):
            records = header.read(low, min(low + step, last))
            rows = stored[(low - first) * length :][: len(records) * length]
            for column, signal in enumerate(signals):
                rows[:, column] = records[:, signal.place].reshape(-1, width)
        stored = stored[start - first * length : stop - first * length]
        if width == 3:
            # With a low byte put before it, shifting a sample back down keeps its sign.
            return np.pad(stored, ((0, 0), (0, 0), (1, 0))).view("<i4")[..., 0] >> 8
        return stored.view("<i2")[..., 0]

    dtype = np.dtype(np.int32 if width == 3 else np.int16)
    return ComputedRows((header.records * length, len(signals)), dtype, read)


def read_annotations(header: Header, records: Iterable[int]) -> Annotations:
    found, notes = Annotations(), header.notes
    try:
        with header.path.open("rb", buffering=0) as file:
            for record in records if notes else ():
                found.starts.append(math.nan)
                for signal in notes:
                    file.seek(header.header_bytes + record * header.record_bytes + signal.place.start)
                    lists = file.read(signal.samples * header.sample_bytes).rstrip(b"\0").split(b"\0")
                    for number, each in enumerate(filter(None, lists)):
                        _add_list(found, each, keeps_time=number == 0 and signal is notes[0])
    except OSError as error:
        raise unreadable(header.path, error) from None
    return found


def _add_list(found: Annotations, content: bytes, keeps_time: bool) -> None:
    """A time and its texts. The first list of a record gives the record's own time."""
    stamp, *texts = content.split(b"\x14")
    if not (timing := _TIMING.fullmatch(stamp)):
        found.unread += bool(content.strip())
        return
    if keeps_time:
        found.starts[-1] = float(timing[1])
    for number, text in enumerate(texts):
        # Nihon Kohden leaves out the zero byte between one list and the next.
        if keeps_time and number and any(texts[number + 1 :][:1]) and (later := _TIMING.fullmatch(text)):
            timing = later
        elif text:
            found.times.append(float(timing[1]))
            found.lengths.append(float(timing[2] or "nan"))
            found.texts.append(_text(text))


def _text(content: bytes) -> str:
    """The standard prescribes UTF-8, and older programs write their system's code page."""
    try:
        return content.decode()
    except UnicodeDecodeError:
        return decode(content).text


def first_second(annotations: Annotations) -> float:
    """How long after the second in the header the first record began."""
    return next((each for each in annotations.starts[:1] if not math.isnan(each)), 0.0)


def start_of(header: Header) -> datetime | None:
    parts = re.fullmatch(r"([ \d]\d)\D([ \d]\d)\D(..)([ \d]\d)\D([ \d]\d)\D([ \d]\d)", header.clock)
    if not parts:
        return None
    named = _date(_subfield(header, header.recording, 1))
    try:
        day, month, hour, minute, second = map(int, parts.group(1, 2, 4, 5, 6))
        year = named.year if named else 1985 + (int(parts[3]) - 85) % 100
        fraction = timedelta(seconds=first_second(read_annotations(header, [0])))
        return datetime(year, month, day, hour, minute, second) + fraction
    except (ValueError, OverflowError):
        return None


def stated_in(header: Header) -> dict[str, str]:
    """What the fixed subfields of EDF+ say of the subject and the technician."""
    born = _date(_subfield(header, header.patient, 2))
    stated = {
        "subject_id": _subfield(header, header.patient, 0),
        "sex": sex if (sex := _subfield(header, header.patient, 1)) in ("M", "F") else "",
        "date_of_birth": born.isoformat() if born else "",
        "experimenter": _subfield(header, header.recording, 3),
    }
    return {key: value for key, value in stated.items() if value}


def _subfield(header: Header, line: str, number: int) -> str:
    """An X stands for what is unknown, and an underscore for a space."""
    words = line.split() if header.is_plus and header.recording.startswith("Startdate") else []
    return words[number].replace("_", " ") if number < len(words) and words[number] != "X" else ""


def _date(text: str) -> date | None:
    try:
        day, month, year = text.upper().split("-")
        return date(int(year), _MONTHS.index(month) + 1, int(day)) if len(year) == 4 else None
    except ValueError:
        return None
