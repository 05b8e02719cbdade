"""Blackrock's NSx files, versions 2.1 to 3.0: a header, then blocks of samples that each have a tick."""

import struct
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from nwbtui.core.errors import malformed
from nwbtui.core.evidence import Start
from nwbtui.core.text import count
from nwbtui.recordings.blocks import block_times
from nwbtui.recordings.channels import Signal, split_stream
from nwbtui.recordings.clock import Clock, Runs
from nwbtui.recordings.listing import size_of
from nwbtui.recordings.model import Electrode, Regular, Rows, Series
from nwbtui.recordings.pieces import field_text, head_of, read_records, record_type, whole_head, whole_records
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.rows import ComputedRows, FileRows, columns_of, joined
from nwbtui.recordings.vendor import UNKNOWN_UNIT, start_at

MARKS = (b"NEURALSG", b"NEURALCD", b"BRSMPGRP")
GROUP = "Blackrock"
BASE_RATE = 30_000
NANOSECONDS = 10**9
LAST_FRONT_END_CHANNEL = 128
MOST_BLOCKS = 100_000

_BASIC = struct.Struct("<8s2BI16s256sII8HI")
_CHANNEL = struct.Struct("<2sH16s2B4h16sIIHIIH")
_VOLTS = {"uV": 1e-6, "mV": 1e-3, "V": 1.0}
_SAMPLE = np.dtype("<i2")


@dataclass(frozen=True)
class Channel:
    """`gain` and `offset` are in volts. A version 2.1 file has neither, and no label."""

    number: int
    label: str = ""
    gain: float | None = None
    offset: float = 0.0
    is_input: bool = False


@dataclass(frozen=True)
class Block:
    offset: int
    tick: int
    length: int


@dataclass
class Nsx:
    """`lead` is what comes before each block. With `stamped`, each sample is a block of its own."""

    path: Path
    rate: float
    ticks_a_second: int
    channels: list[Channel]
    header_bytes: int
    lead: np.dtype[Any] | None = None
    start: Start = field(default_factory=Start)
    facts: dict[str, object] = field(default_factory=dict)
    blocks: list[Block] = field(default_factory=list)
    stamped: bool = False

    @property
    def stream(self) -> str:
        return self.path.suffix[1:].lower()

    @property
    def seconds(self) -> float:
        return sum(block.length for block in self.blocks) / self.rate


def origin_of(fields: list[int], path: Path) -> Start:
    """A Windows SYSTEMTIME, which the format gives in UTC."""
    year, month, _, day, hour, minute, second, millisecond = fields
    return start_at((year, month, day, hour, minute, second, millisecond * 1000), path, UTC)


def electrode_of(number: int, label: str) -> Electrode:
    return Electrode(GROUP, label, properties={"electrode_id": float(number)})


def open_nsx(path: Path, ledger: Ledger) -> Nsx:
    mark = head_of(path, 8)
    if mark not in MARKS:
        raise malformed(path, "it does not begin as a Blackrock NSx file does")
    nsx = _first_header(path) if mark == MARKS[0] else _header(path)
    if not nsx.channels:
        raise malformed(path, "its header lists no channels")
    _find_blocks(nsx, ledger)
    return nsx


def series_of(
    nsx: Nsx, labels: Mapping[int, str], gains: Mapping[int, float], zero: int, ledger: Ledger
) -> list[Series]:
    """`gains` are the NEV file's, for a version 2.1 file. `zero` is the tick of the session's start."""
    signals = [_signal(each, labels[each.number], gains) for each in nsx.channels]
    if any(each.unit == UNKNOWN_UNIT for each in signals):
        ledger.warn(
            f"{nsx.path.name} does not give every channel's gain, and no .nev file beside it does. "
            "Those channels are kept as they are stored, with no unit."
        )
    offsets = [each.offset for each in nsx.channels]
    runs, series = _runs(nsx, zero, ledger), []
    for number, (samples, times) in enumerate(runs, 1):
        label = nsx.stream + (f"_clock{number}" if len(runs) > 1 else "")
        for offset in dict.fromkeys(offsets):
            columns = [column for column, each in enumerate(offsets) if each == offset]
            rows, own = columns_of(samples, columns), [signals[column] for column in columns]
            for each in split_stream(label, nsx.path.name, rows, times, own, nsx.stream, nsx.path.name):
                each.offset = offset
                series.append(each)
    return series


def restart_warning(path: Path, restarts: int) -> str:
    return (
        f"The clock of {path.name} starts again {count(restarts, 'time')}, and nothing says how much later. "
        "What follows each restart is kept apart, under names with clock2 and so on, and keeps its own ticks, "
        "so the times of these parts overlap."
    )


def _first_header(path: Path) -> Nsx:
    label, period, channels = struct.unpack_from("<16sII", whole_head(path, 32), 8)
    numbers = struct.unpack_from(f"<{channels}I", whole_head(path, 32 + 4 * channels), 32)
    if not period:
        raise malformed(path, "its header gives no sampling rate")
    listed = [Channel(number, is_input=number > LAST_FRONT_END_CHANNEL) for number in numbers]
    facts: dict[str, object] = {"version": "2.1", "label": field_text(label), "electrodes": numbers}
    return Nsx(path, BASE_RATE / period, BASE_RATE, listed, 32 + 4 * channels, facts=facts)


def _header(path: Path) -> Nsx:
    _, major, minor, size, label, comment, period, ticks, *origin, channels = _BASIC.unpack(
        whole_head(path, _BASIC.size)
    )
    if not period or not ticks or size < _BASIC.size + channels * _CHANNEL.size:
        raise malformed(path, "its header is damaged")
    head, wide = whole_head(path, size), 8 if major >= 3 else 4
    lead = record_type(wide + 5, flag=("u1", 0), tick=(f"<u{wide}", 1), length=("<u4", 1 + wide))
    nsx = Nsx(path, BASE_RATE / period, ticks, [], size, lead, origin_of(origin, path))
    nsx.facts = {"version": f"{major}.{minor}", "label": field_text(label), "comment": field_text(comment)}
    for index in range(channels):
        _, number, name, connector, pin, low, high, least, most, unit, *filters = _CHANNEL.unpack_from(
            head, _BASIC.size + index * _CHANNEL.size
        )
        name, unit = field_text(name), field_text(unit)
        gain, offset = None, 0.0
        if unit in _VOLTS and high != low and most != least:
            gain = (most - least) / (high - low) * _VOLTS[unit]
            offset = (least * high - most * low) / (high - low) * _VOLTS[unit]
        is_input = name.startswith("ainp") or (number > LAST_FRONT_END_CHANNEL and unit != "uV")
        nsx.channels.append(Channel(number, name, gain, offset, is_input))
        nsx.facts[f"electrode {number}"] = (
            f"{name}, connector {connector}, pin {pin}, {low} to {high} is {least} to {most} {unit}, "
            f"high-pass {filters[0] / 1000:g} Hz of order {filters[1]}, "
            f"low-pass {filters[3] / 1000:g} Hz of order {filters[4]}"
        )
    return nsx


def _find_blocks(nsx: Nsx, ledger: Ledger) -> None:
    path, size, at, frame = nsx.path, size_of(nsx.path), nsx.header_bytes, 2 * len(nsx.channels)
    if (lead := nsx.lead) is None:
        length = whole_records(path, size - at, frame, ledger)
        nsx.blocks = [Block(at, 0, length)] if length else []
        return

    def lead_at(offset: int) -> tuple[int, int, int]:
        if offset + lead.itemsize > size:
            return 0, 0, 0
        flag, tick, length = read_records(path, offset, lead, 0, 1)[0].tolist()
        return flag, tick, length

    packet = lead.itemsize + frame
    packets = (size - at) // packet
    if packets > 2 and all(lead_at(at + each * packet)[::2] == (1, 1) for each in (0, 1, 2, packets - 1)):
        nsx.blocks = [Block(at, lead_at(at)[1], whole_records(path, size - at, packet, ledger))]
        nsx.stamped = True
        return
    for _ in range(MOST_BLOCKS):
        if at == size:
            return
        flag, tick, stated = lead_at(at)
        if flag != 1:
            ledger.lost(
                f"The last {count(size - at, 'byte')} of {path} are no block of samples: it is damaged."
            )
            return
        at += lead.itemsize
        length = min(stated, (size - at) // frame)
        following, later, _ = lead_at(at)
        if not stated and at < size and not ((following == 1 and (size - at) % frame) or later == tick):
            # Central counts a block's samples only when it closes the file.
            ledger.warn(f"{path.name} was never closed, so its length is taken from its size.")
            ledger.unfinished(f"{path.name} is not closed", unclosed=True)
            length = whole_records(path, size - at, frame, ledger)
            nsx.blocks += [Block(at, tick, length)] * bool(length)
            return
        nsx.blocks += [Block(at, tick, length)] * bool(length)
        if length < stated:
            ledger.lost(f"{path} lacks its last {count(stated - length, 'sample')}: it is cut short.")
            return
        at += length * frame
    raise malformed(path, f"it has over {MOST_BLOCKS:,} blocks of uneven lengths")


def _signal(channel: Channel, label: str, gains: Mapping[int, float]) -> Signal:
    gain = channel.gain or gains.get(channel.number)
    if not gain:
        return Signal(label, "Unscaled", 1.0, UNKNOWN_UNIT)
    return Signal(
        label, "Analog", gain, electrode=None if channel.is_input else electrode_of(channel.number, label)
    )


def _runs(nsx: Nsx, zero: int, ledger: Ledger) -> list[tuple[Rows, Regular | Rows]]:
    """The samples between one restart of the clock and the next. A pause is no restart."""
    if nsx.stamped:
        return [_stamped(nsx, zero, ledger)]
    runs = [[block] for block in nsx.blocks[:1]]
    for before, block in pairwise(nsx.blocks):
        if (block.tick - before.tick) * nsx.rate / nsx.ticks_a_second <= before.length - 1:
            runs.append([])
        runs[-1].append(block)
    if len(runs) > 1:
        ledger.warn(restart_warning(nsx.path, len(runs) - 1))
    found = []
    for blocks in runs:
        parts = [
            FileRows(nsx.path, _SAMPLE, (each.length, len(nsx.channels)), each.offset) for each in blocks
        ]
        seconds = np.array([(each.tick - zero) / nsx.ticks_a_second for each in blocks])
        lengths = np.array([each.length for each in blocks])
        found.append(
            (joined(parts), block_times(seconds, lengths, nsx.rate, nsx.path.name, ledger, exact=True))
        )
    return found


def _stamped(nsx: Nsx, zero: int, ledger: Ledger) -> tuple[Rows, Regular | Rows]:
    assert nsx.lead is not None
    (block,), channels = nsx.blocks, len(nsx.channels)
    packet = np.dtype([("lead", nsx.lead), ("samples", _SAMPLE, (channels,))])

    def packets(start: int, stop: int) -> np.ndarray:
        records = read_records(nsx.path, block.offset, packet, start, stop)
        if (records["lead"]["length"] != 1).any():
            raise malformed(nsx.path, "most of its packets have one sample each, and some do not")
        return records

    def seconds(start: int, stop: int) -> np.ndarray:
        """A second late, since a Clock takes zero for space that was never written."""
        return (packets(start, stop)["lead"]["tick"].astype(np.int64) - zero) / nsx.ticks_a_second + 1

    stamps = ComputedRows((block.length,), np.dtype(np.float64), seconds)
    clock = Clock.synchronised(Runs.unbroken(0), block.length, nsx.rate, stamps)
    if clock is None:
        raise malformed(nsx.path, "its timestamps do not fit its sampling rate")
    for fault in clock.faults(1.0):
        ledger.warn(f"{nsx.path.name} {fault}")
    samples = ComputedRows(
        (block.length, channels),
        np.dtype(np.int16),
        lambda start, stop: packets(start, stop)["samples"].astype(np.int16),
    )
    return samples, clock.times(1.0)
