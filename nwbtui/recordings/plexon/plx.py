"""The headers of a PLX file, and an index of the blocks that follow them."""

import struct
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nwbtui.core.errors import malformed
from nwbtui.core.evidence import Start
from nwbtui.core.text import count
from nwbtui.recordings.listing import size_of
from nwbtui.recordings.pieces import PASS_BYTES, field_text, rows_by_value, whole_head
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.rows import read_into
from nwbtui.recordings.vendor import start_at

MARK = b"PLEX"
SPIKE, EVENT, CONTINUOUS = 1, 4, 5
# `start` is where a block's samples lie in the file, and `length` how many there are.
BLOCK = np.dtype([("start", "i8"), ("tick", "i8"), ("length", "i4"), ("unit", "u2")])

_FILE = struct.Struct("<4si128s14id4B3H18s18s")
_FILE_BYTES, _SPIKE_BYTES, _OTHER_BYTES = 7504, 1020, 296
_LEAD = np.dtype([("kind", "<u2"), ("high", "<u2"), ("low", "<u4"), ("channel", "<u2"), ("unit", "<u2"),
                  ("waveforms", "<u2"), ("words", "<u2")])  # fmt: skip
# The header counts the samples of this many continuous channels, from this byte.
_COUNTED, _COUNTS_AT = 212, _FILE_BYTES - 4 * 212


@dataclass(frozen=True)
class Channel:
    """`gain` is in volts, and None where the header gives none."""

    name: str
    gain: float | None = None
    rate: float = 0.0
    in_use: bool = True


@dataclass
class Header:
    """`wires` is how many spike channels make one electrode: 4 for tetrodes."""

    path: Path
    size: int
    ticks_a_second: int
    waveform_rate: int
    wires: int
    seconds: float
    start: Start
    facts: dict[str, object]
    channels: dict[int, dict[int, Channel]] = field(
        default_factory=lambda: {SPIKE: {}, EVENT: {}, CONTINUOUS: {}}
    )


def read_header(path: Path) -> Header:
    fields = _FILE.unpack_from(whole_head(path, _FILE_BYTES))
    mark, version, comment, ticks, spikes, events, continuous, _, before, *date = fields[:15]
    _, waveform_rate, last, _, wires, spike_bits, slow_bits, spike_mv, slow_mv, preamp, *programs = fields[
        15:
    ]
    if mark != MARK or min(spikes, events, continuous) < 0:
        raise malformed(path, "its header is not that of a Plexon PLX file")
    if ticks <= 0:
        raise malformed(path, "its header gives no rate for its timestamps")
    if version < 103:
        wires, spike_bits, slow_bits, spike_mv, slow_mv = 1, 12, 12, 3000, 5000
    preamp = preamp if version >= 105 else 1000
    size = _FILE_BYTES + spikes * _SPIKE_BYTES + (events + continuous) * _OTHER_BYTES
    head, facts = whole_head(path, size), {"version": version, "comment": field_text(comment)}
    facts |= {"ticks a second": ticks, "samples before the threshold": before}
    facts |= {"programs": ", ".join(filter(None, map(field_text, programs))) if version >= 106 else ""}
    seconds = last / ticks if 0 <= last < 2**40 else 0.0
    header = Header(
        path, size, ticks, waveform_rate or ticks, max(wires, 1), seconds, start_at(date, path), facts
    )
    counts = struct.unpack_from(f"<{_COUNTED}i", head, _COUNTS_AT)
    at = _FILE_BYTES
    for _ in range(spikes):
        name, _, number, _, _, reference, gain, _, threshold = struct.unpack_from("<32s32s7i", head, at)
        name = field_text(name) or f"spike{number}"
        header.channels[SPIKE][number] = Channel(name, _volts(spike_mv, spike_bits, gain * preamp))
        facts[f"spike channel {number}"] = (
            f"{name}, gain {gain}, threshold {threshold}, reference {reference}"
        )
        at += _SPIKE_BYTES
    for _ in range(events):
        name, number = struct.unpack_from("<32si", head, at)
        header.channels[EVENT][number] = Channel(field_text(name) or f"Event{number}")
        at += _OTHER_BYTES
    for _ in range(continuous):
        name, number, rate, gain, enabled, own_preamp = struct.unpack_from("<32s5i", head, at)
        name, gain = field_text(name) or f"AD{number + 1}", gain * (own_preamp if version >= 102 else 1000)
        in_use = bool(counts[number] if 0 <= number < _COUNTED and seconds else enabled)
        header.channels[CONTINUOUS][number] = Channel(name, _volts(slow_mv, slow_bits, gain), rate, in_use)
        facts[f"continuous channel {number}"] = f"{name}, {rate} Hz, gain {gain} with the preamplifier's"
        at += _OTHER_BYTES
    return header


def index_blocks(header: Header, ledger: Ledger) -> dict[tuple[int, int], np.ndarray]:
    """The blocks of each kind and channel, in the file's order."""
    path, size, at = header.path, size_of(header.path), header.size
    pieces: dict[int, list[np.ndarray]] = {}
    while size - at >= _LEAD.itemsize:
        ledger.working(at, size)
        words = read_into(path, at, np.empty(min(PASS_BYTES, size - at) // 2, "<u2")).astype(
            np.uint16, copy=False
        )
        places, end = _whole_blocks(words.data)
        if not places:
            break
        leads = sliding_window_view(words, 8)[places].astype("<u2").view(_LEAD)[:, 0]
        blocks = np.empty(len(leads), BLOCK)
        blocks["start"] = at + 2 * np.array(places) + _LEAD.itemsize
        blocks["tick"] = leads["high"].astype(np.int64) << 32 | leads["low"]
        blocks["length"], blocks["unit"] = leads["waveforms"].astype(np.int64) * leads["words"], leads["unit"]
        for key, rows in rows_by_value(leads["kind"].astype(np.int64) << 16 | leads["channel"]):
            pieces.setdefault(key, []).append(blocks[rows])
        at += 2 * end
    if at < size:
        ledger.lost(
            f"The last {count(size - at, 'byte')} of {path} are no whole block: it is cut short or damaged."
        )
    return {(key >> 16, key & 0xFFFF): np.concatenate(pieces.pop(key)) for key in sorted(pieces)}


def _whole_blocks(words: memoryview) -> tuple[list[int], int]:
    """Each block says how long it is, so they can only be found one after another."""
    places, at, size = [], 0, len(words)
    while at + 8 <= size and words[at] in (SPIKE, EVENT, CONTINUOUS):
        end = at + 8 + words[at + 6] * words[at + 7]
        if end > size:
            break
        places.append(at)
        at = end
    return places, at


def _volts(millivolts: int, bits: int, gain: int) -> float | None:
    return millivolts / 1000 / (2.0 ** (bits - 1) * gain) if millivolts and bits and gain else None
