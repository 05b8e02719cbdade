"""The times of a Trodes recording. Each packet has its sample's number, which Neo does not read."""

from pathlib import Path
from typing import Any

import numpy as np

from nwbtui.core.errors import malformed
from nwbtui.nwb.neuroconv_formats.lazy import Reader
from nwbtui.recordings.clock import Clock, Runs
from nwbtui.recordings.model import Regular, Rows
from nwbtui.recordings.receipt import Ledger

SYNC_BYTE = 0x55


def packet_clock(recording: Any, segment: int, reader: Reader, ledger: Ledger) -> Regular | Rows:
    packets, place = recording.neo_reader._raw_memmap, recording.neo_reader._timestamp_byte

    def read(start: int, stop: int) -> np.ndarray:
        ledger.working(start * packets.shape[1], packets.size)
        if (packets[start:stop, 0] != SYNC_BYTE).any():
            raise malformed(reader.place, "its packets are damaged, or not of the size that Neo expects")
        return np.ascontiguousarray(packets[start:stop, place : place + 4]).view("<u4")[:, 0]

    runs = Runs.of(reader.rows((len(packets),), np.uint32, read), len(packets))
    if runs.known < len(packets):
        raise malformed(reader.place, "its packets' timestamps are not a clock")
    clock = Clock.counted(runs, len(packets), float(recording.get_sampling_frequency()))
    for fault in clock.faults(clock.first):
        ledger.lost(f"{reader.place.name} {fault}")
    return clock.times(clock.first)


def unfinished_bytes(recording: Any, path: Path) -> int:
    packets = recording.neo_reader._raw_memmap
    return int(path.stat().st_size - packets.offset - packets.size)
