"""Blackrock's NEV files: packets of one size, each a spike, a digital word, a comment or another event."""

import struct
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from nwbtui.core.errors import malformed
from nwbtui.core.evidence import Start
from nwbtui.recordings.blackrock.nsx import electrode_of, origin_of, restart_warning
from nwbtui.recordings.listing import size_of
from nwbtui.recordings.model import Column, Events, Experiment, Spikes
from nwbtui.recordings.pieces import (
    field_text,
    fields_of,
    piece_rows,
    read_records,
    record_type,
    rows_by_value,
    whole_head,
    whole_records,
)
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.vendor import in_time, units_of

MARKS = (b"NEURALEV", b"BREVENTS")
DIGITAL, COMMENT = 0, 0xFFFF
# Ripple's stimulation markers have the numbers that follow.
LAST_ELECTRODE = 5120
# Packets are written up to some milliseconds out of turn. A longer step back is the clock starting again.
RESTART_SECONDS = 0.5
MOST_RESTARTS = 20

_BASIC = struct.Struct("<8s2BH4I8H32s256sI")
_CLASSES = {0: "unsorted", 255: "noise"}
# The 152,592.547 nV of an analog input overflows its 16 bits, and leaves this.
_OVERFLOWED = {21516: 152_592.547}
_UTF16 = 1


@dataclass
class Nev:
    """`gains` are in volts, `widths` in bytes a sample, and `lengths` in samples a waveform."""

    path: Path
    ticks_a_second: int
    rate: float
    header_bytes: int
    packet: np.dtype[Any]
    length: int
    start: Start
    facts: dict[str, object]
    labels: dict[int, str] = field(default_factory=dict)
    gains: dict[int, float] = field(default_factory=dict)
    widths: dict[int, int] = field(default_factory=dict)
    lengths: dict[int, int] = field(default_factory=dict)

    def tick_at(self, row: int) -> int:
        return int(read_records(self.path, self.header_bytes, self.packet, row, row + 1)["tick"][0])

    @property
    def lead_bytes(self) -> int:
        """Of the tick and the packet's id."""
        return self.packet["tick"].itemsize + 2

    def starts(self, rows: np.ndarray) -> np.ndarray:
        """Where these packets go on after their ids."""
        return self.header_bytes + self.lead_bytes + rows * self.packet.itemsize

    def contents(self, rows: np.ndarray) -> np.ndarray:
        shape = (self.packet.itemsize - self.lead_bytes,)
        return piece_rows(self.path, self.starts(rows), np.dtype(np.uint8), shape).read(0, len(rows))


def open_nev(path: Path, ledger: Ledger) -> Nev:
    mark, major, minor, flags, size, packet_bytes, ticks, rate, *origin, program, comment, extended = (
        _BASIC.unpack(whole_head(path, _BASIC.size))
    )
    wide = 8 if major >= 3 else 4
    if (
        mark not in MARKS
        or not ticks
        or not wide + 6 <= packet_bytes <= 2**16
        or size < _BASIC.size + 32 * extended
    ):
        raise malformed(path, "its header is not that of a Blackrock NEV file")
    head = whole_head(path, size)
    packet = record_type(packet_bytes, tick=(f"<u{wide}", 0), id=("<u2", wide), unit=("u1", wide + 2))
    length = whole_records(path, size_of(path) - size, packet_bytes, ledger)
    facts: dict[str, object] = {
        "version": f"{major}.{minor}",
        "program": field_text(program),
        "comment": field_text(comment),
        "waveform samples a second": rate,
    }
    nev = Nev(path, ticks, rate, size, packet, length, origin_of(origin, path), facts)
    for index in range(extended):
        kind, body = struct.unpack_from("<8s24s", head, _BASIC.size + 32 * index)
        facts[f"{field_text(kind)} {index}"] = body.hex()
        number, factor, width, samples = struct.unpack_from("<H2xH7xBH", body)
        if kind == b"NEUEVWAV":
            nev.gains[number] = _OVERFLOWED.get(factor, factor) * 1e-9
            nev.widths[number] = 2 if flags & 1 else max(width, 1)
            nev.lengths[number] = samples if (major, minor) >= (2, 3) else 0
        elif kind == b"NEUEVLBL":
            nev.labels[number] = field_text(body[2:18])
    return nev


def add_packets(
    nev: Nev, labels: Mapping[int, str], zero: int, experiment: Experiment, ledger: Ledger
) -> None:
    stored, ids, units = fields_of(
        nev.path, nev.header_bytes, nev.packet, nev.length, ("tick", "id", "unit"), ledger
    )
    ticks = stored.astype(np.int64) - zero
    runs = _runs(nev, ticks, ids, ledger)
    kinds = np.where((ids <= LAST_ELECTRODE) | (ids == COMMENT), ids, COMMENT - 1)
    for number, run in enumerate(runs, 1):
        ending = f"_clock{number}" if len(runs) > 1 else ""
        in_time(ticks[run][kinds[run] <= LAST_ELECTRODE], nev.path, ledger)
        for kind, own in rows_by_value(kinds[run]):
            rows = run[own][np.argsort(ticks[run[own]], kind="stable")]
            times = ticks[rows] / nev.ticks_a_second
            if DIGITAL < kind <= LAST_ELECTRODE:
                label = labels.get(kind, f"chan{kind}")
                electrodes = [electrode_of(kind, label)]
                experiment.units += units_of(
                    label + ending, times, units[rows], electrodes, nev.ticks_a_second, _CLASSES
                )
                _add_waveforms(nev, kind, label, ending, rows, times, experiment, ledger)
                continue
            table = {DIGITAL: _digital, COMMENT: _comments}.get(kind, _others)
            name, about, columns = table(nev.contents(rows), ids[rows])
            experiment.events.append(Events(name + ending, f"{about} of {nev.path.name}.", times, columns))


def _runs(nev: Nev, ticks: np.ndarray, ids: np.ndarray, ledger: Ledger) -> list[np.ndarray]:
    """A comment may be dated to when its typing began, so only spikes and digital words show a restart."""
    prompt = np.flatnonzero(ids <= LAST_ELECTRODE)
    restarts = prompt[1:][np.diff(ticks[prompt]) < -RESTART_SECONDS * nev.ticks_a_second]
    if len(restarts) > MOST_RESTARTS:
        # A sorter has saved the file channel by channel.
        restarts = restarts[:0]
    runs = np.split(np.arange(len(ticks)), restarts)
    if len(runs) > 1 and sum(len(np.unique(ids[run])) for run in runs) == len(np.unique(ids)):
        return [np.arange(len(ticks))]
    if len(runs) > 1:
        ledger.warn(restart_warning(nev.path, len(restarts)))
    return runs


def _add_waveforms(
    nev: Nev, number: int, label: str, ending: str, rows: np.ndarray, times: np.ndarray,
    experiment: Experiment, ledger: Ledger,
) -> None:  # fmt: skip
    if not nev.gains.get(number) or (width := nev.widths[number]) not in (1, 2, 4):
        ledger.left_behind(nev.path, "converted but for the waveforms of electrodes that have no gain")
        return
    room = (nev.packet.itemsize - nev.lead_bytes - 2) // width
    if length := min(nev.lengths[number] or room, room):
        waveforms = piece_rows(nev.path, nev.starts(rows) + 2, np.dtype(f"<i{width}"), (1, length))
        about = f"The waveform of each spike on {label}, at {nev.rate:g} Hz. The units table has its unit."
        experiment.spikes.append(
            Spikes(
                f"Spikes_{label}{ending}",
                about,
                times,
                waveforms,
                [nev.gains[number]],
                [electrode_of(number, label)],
            )
        )


_Table = tuple[str, str, dict[str, Column]]


def _digital(contents: np.ndarray, ids: np.ndarray) -> _Table:
    columns = {
        "value": Column(
            "The word on the digital port, or the serial byte.", contents[:, 2:4].copy().view("<u2")[:, 0]
        ),
        "reason": Column(
            "Why it was saved: 1 for a change of the port, 129 for a serial byte.", contents[:, 0].copy()
        ),
    }
    for number in range(min(5, (contents.shape[1] - 4) // 2)):
        values = contents[:, 4 + 2 * number : 6 + 2 * number].copy().view("<i2")[:, 0]
        if values.any():
            about = "The packet's further word: an analog input in mV up to version 2.2, or an SMA input on Ripple."
            columns[f"input_{number + 1}"] = Column(about, values)
    return "DigitalInput", "The digital and serial inputs", columns


def _comments(contents: np.ndarray, ids: np.ndarray) -> _Table:
    def text(row: np.ndarray) -> str:
        if row[0] != _UTF16:
            return field_text(row[6:].tobytes())
        return row[6 : len(row) // 2 * 2].tobytes().decode("utf-16-le", "replace").partition("\0")[0]

    columns = {"text": Column("The comment.", np.array([text(row) for row in contents], object))}
    if contents.shape[1] >= 6:
        columns["flag"] = Column("0 if `data` is a colour, and 1 if it is a tick.", contents[:, 1].copy())
        about = "The comment's colour, or the tick at which its typing began."
        columns["data"] = Column(about, contents[:, 2:6].copy().view("<u4")[:, 0])
    return "Comments", "The comments", columns


def _others(contents: np.ndarray, ids: np.ndarray) -> _Table:
    stored = np.array([row.tobytes().rstrip(b"\0").hex() for row in contents], object)
    columns = {
        "packet_id": Column(
            "Blackrock's number for the kind of packet, such as 65534 for a video frame.", ids
        ),
        "content": Column("The packet's bytes in hexadecimal, less the zeros at its end.", stored),
    }
    return "OtherPackets", "The video, tracking, button, stimulation and settings packets", columns
