"""pyPhotometry's .ppd: a header, then 16-bit words that each hold a sample above one digital bit."""

import json
import struct
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Annotated

import numpy as np
from packaging.version import Version
from pydantic import BaseModel, Field, ValidationError

from nwbtui.core.decode import as_text
from nwbtui.core.errors import NwbtuiError, malformed, unreadable
from nwbtui.core.evidence import Claim, Start
from nwbtui.core.text import count, duration_text
from nwbtui.recordings.catalogue.entry import read_at
from nwbtui.recordings.model import Regular
from nwbtui.recordings.photometry.model import DigitalInput, Photometer, Photometry, edges_of
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.sources.model import Options, Text, Trace

STREAM = "pyPhotometry"
# Before the header was JSON, it had the subject, the time, the mode, the rate and two gains in nanovolts.
_FIRST_HEADER = struct.Struct("<12s19sBHII")
_FIRST_MODES = {1: "GCaMP/RFP", 2: "GCaMP/iso", 3: "GCaMP/RFP_dif"}
# Fewer cycles of zeros than this may be a dark signal.
FEWEST_LOST = 4
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]


@dataclass(frozen=True)
class Mode:
    """`detectors` has the one that is read for each LED. `pulsed` LEDs are lit in turn, once in each cycle."""

    detectors: tuple[int, ...]
    pulsed: bool


MODES = {
    name: mode
    for mode, names in {
        Mode((1, 2), False): ("2EX_2EM_continuous", "2 colour continuous", "GCaMP/RFP"),
        Mode((1, 1), True): ("2EX_1EM_pulsed", "1 colour time div.", "GCaMP/iso"),
        Mode((1, 2), True): ("2EX_2EM_pulsed", "2 colour time div.", "GCaMP/RFP_dif"),
        Mode((1, 2, 1), True): ("3EX_2EM_pulsed",),
    }.items()
    for name in names
}


class Header(BaseModel):
    subject_ID: str = ""
    date_time: datetime | None = None
    end_time: datetime | None = None
    mode: str
    sampling_rate: Positive
    volts_per_division: Annotated[list[Positive], Field(min_length=2)] | Positive
    n_analog_signals: int | None = None
    n_digital_signals: int = Field(2, ge=0, le=2)
    version: Annotated[str, Field(pattern=r"^[0-9]{1,4}(\.[0-9]{1,4})*$", coerce_numbers_to_str=True)] = "0.0"

    def gain(self, detector: int) -> float:
        gains = self.volts_per_division
        return gains[detector - 1] if isinstance(gains, list) else gains

    @property
    def has_baselines(self) -> bool:
        """From version 1.1 a pulsed mode saves a sample with the LED off too. Before, the board subtracted it."""
        return MODES[self.mode].pulsed and Version(self.version) >= Version("1.1")


def is_ppd(path: Path) -> bool:
    try:
        head = read_at(path, 0, 4096) if path.suffix.lower() == ".ppd" and path.is_file() else b""
    except OSError:
        return False
    return head[2:3] == b"{" or head[:2] == _FIRST_HEADER.size.to_bytes(2, "little")


def read_ppd(path: Path, options: Options, ledger: Ledger) -> Photometry:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise unreadable(path, error) from None
    begins = 2 + int.from_bytes(content[:2], "little")
    header, text = _header(path, content[2:begins])
    mode, rate, step = MODES[header.mode], header.sampling_rate, 1 + header.has_baselines
    width = len(mode.detectors) * step
    cycles, spare = divmod(len(content) - begins, 2 * width)
    if cycles < 1:
        raise malformed(path, "it holds no samples")
    words = np.frombuffer(content, "<u2", cycles * width, begins).reshape(cycles, width)
    found = Photometry(
        STREAM, [path], rate, cycles / rate, _start(path, header), channels=len(mode.detectors)
    )
    found.texts, found.claims = [Text(f"{path.name} header", text)], _claims(path, header)
    inputs = []
    for slot, detector in enumerate(mode.detectors):
        times = Regular(slot / (rate * len(mode.detectors)) if mode.pulsed else 0.0, rate)
        about = f"Photodetector {detector} under LED {slot + 1}, in the mode {header.mode}"
        for ending, (what, samples) in _signals(words[:, slot * step :][:, :step], mode).items():
            found.traces.append(
                Trace(
                    f"analog_{slot + 1}{ending}",
                    f"{about}{what}.",
                    samples,
                    times,
                    "volts",
                    header.gain(detector),
                )
            )
        if slot < header.n_digital_signals:
            name, levels = f"digital_{slot + 1}", (words[:, slot * step] & 1).astype(np.uint8)
            found.traces.append(
                Trace(name, f"Digital input {slot + 1}: 1 while it is high.", levels, times, "n.a.")
            )
            inputs.append(DigitalInput.sampled(slot + 1, levels, times.start + np.arange(cycles) / rate))
            found.trains[name] = inputs[-1].onsets
    found.tables = edges_of(STREAM, inputs)
    _account_for(path, header, words, spare, ledger)
    return found


def _signals(words: np.ndarray, mode: Mode) -> dict[str, tuple[str, np.ndarray]]:
    """What one LED's words hold, by the ending of the name that pyPhotometry's own reader gives it."""
    lit, *dark = (words >> 1).astype(np.int16).T.copy()
    signals = {"": (", less the level with the LED off" * mode.pulsed, lit - dark[0] if dark else lit)}
    if dark:
        signals |= {
            "_raw_LED_on": (", as it was read", lit),
            "_raw_baseline": (", with the LED off", dark[0]),
        }
    return signals


def _header(path: Path, stored: bytes) -> tuple[Header, str]:
    text = as_text(stored)
    if len(stored) == _FIRST_HEADER.size and not text.startswith("{"):
        subject, moment, mode, rate, *gains = _FIRST_HEADER.unpack(stored)
        told = {"subject_ID": as_text(subject).strip(), "date_time": as_text(moment), "sampling_rate": rate}
        told |= {
            "mode": _FIRST_MODES.get(mode, str(mode)),
            "volts_per_division": [each / 1e9 for each in gains],
        }
        text = json.dumps(told)
    try:
        header = Header.model_validate_json(text)
    except ValidationError as error:
        place = error.errors()[0]["loc"]
        cause = f"its header has no usable {place[0]}" if place else "its header is cut short or damaged"
        raise malformed(path, cause) from None
    if header.mode not in MODES or header.n_analog_signals not in (None, len(MODES[header.mode].detectors)):
        raise NwbtuiError(
            "format_refused",
            f"{path} was recorded in the mode “{header.mode}”, and nwbtui does not know how that orders its samples.",
            ["Export it as a table with the version of pyPhotometry that recorded it."],
        )
    return header, text


def _account_for(path: Path, header: Header, words: np.ndarray, spare: int, ledger: Ledger) -> None:
    ledger.converted(path)
    if spare:
        ledger.lost(f"{path} ends within a sample: it is cut short.")
        ledger.left_behind(path, f"converted but for {count(spare, 'byte')} after its last whole sample")
    others = np.delete(words, np.arange(header.n_digital_signals) * (1 + header.has_baselines), axis=1)
    if (others & 1).any():
        ledger.left_behind(path, "converted but for digital bits that belong to none of its inputs")
    if header.end_time and header.end_time == header.date_time:
        ledger.unfinished(f"pyPhotometry has not closed {path.name}", unclosed=True)
    runs = np.flatnonzero(np.diff(~words.any(axis=1), prepend=False, append=False)).reshape(-1, 2)
    if len(runs := runs[runs[:, 1] - runs[:, 0] >= FEWEST_LOST]):
        seconds = (runs[:, 1] - runs[:, 0]).sum() / header.sampling_rate
        ledger.warn(
            f"{path.name} has only zeros for {duration_text(seconds)} in all, first at "
            f"{runs[0, 0] / header.sampling_rate:.2f} s. pyPhotometry writes zeros in place of samples that did "
            "not reach the computer. They are kept as they are."
        )


def _start(path: Path, header: Header) -> Start:
    if not header.date_time:
        return Start()
    moment = header.date_time.isoformat()
    return Start(
        moment=moment, source=f"header: {path.name} (the rig's local time, with no zone)", quote=moment
    )


def _claims(path: Path, header: Header) -> list[Claim]:
    told = {"device_name": STREAM, "subject_id": header.subject_ID.strip()}
    return [
        Claim(field=field, value=value, confidence="medium", source=f"header: {path.name}")
        for field, value in told.items()
        if value
    ]


PYPHOTOMETRY = Photometer("pyphotometry", "pyPhotometry", ".ppd", is_ppd, read_ppd)
