"""The spikes that RHX detected: spike.dat, or a spike-A-000.dat for each channel."""

import struct
from pathlib import Path

import numpy as np

from nwbtui.core.errors import NwbtuiError, malformed
from nwbtui.core.text import count, size_text
from nwbtui.recordings.clock import Clock
from nwbtui.recordings.intan.header import Header
from nwbtui.recordings.intan.signals import AMPLIFIER_VOLTS, MIDDLE, electrode_of
from nwbtui.recordings.listing import size_of
from nwbtui.recordings.model import Column, Events, Experiment, Spikes
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.rows import array_rows, read_into

MOST_SPIKE_BYTES = 1_000_000_000
MOST_SNAPSHOT_SAMPLES = 10_000

_ALL_CHANNELS, _ONE_CHANNEL = 0x18F8474B, 0x18F88C00
_MOST_HEADER_BYTES = 1 << 20


def add_spikes(
    paths: list[Path], header: Header, clock: Clock, experiment: Experiment, ledger: Ledger
) -> None:
    """Spikes with snapshots become a series for each channel, and those without become a table."""
    room = MOST_SPIKE_BYTES
    for path in paths:
        try:
            if not clock.runs.known:
                raise malformed(path, "without time.dat, nothing ties its times to the samples")
            if size_of(path) > room:
                raise malformed(path, f"the spike files come to over {size_text(MOST_SPIKE_BYTES)}")
            room -= size_of(path)
            _add_file(path, header, clock, experiment, ledger)
        except NwbtuiError as error:
            ledger.lost(str(error))
            ledger.left_behind(path, str(error))


def _add_file(path: Path, header: Header, clock: Clock, experiment: Experiment, ledger: Ledger) -> None:
    content = read_into(path, 0, np.empty(size_of(path), np.uint8))
    head = content[:_MOST_HEADER_BYTES].tobytes()
    try:
        magic, version = struct.unpack_from("<IH", head)
        _, names, _, rest = head[6:].split(b"\0", 3)
        rate, before, after = struct.unpack_from("<fII", rest)
    except (struct.error, ValueError):
        raise malformed(path, "its header is cut short") from None
    known = magic in (_ALL_CHANNELS, _ONE_CHANNEL) and version == 1
    if not known or rate != header.rate or before + after > MOST_SNAPSHOT_SAMPLES:
        raise malformed(path, "it is not a spike file of this recording")
    named = [("name", "S5")] if magic == _ALL_CHANNELS else []
    record = np.dtype([*named, ("number", "<i4"), ("id", "u1"), ("snapshot", "<u2", (1, before + after))])
    body = content[len(head) - len(rest) + 12 :]
    whole, spare = divmod(len(body), record.itemsize)
    records = np.frombuffer(body.data, record, whole)
    placed = 0
    for channel in header.channels.get("amplifier", []):
        if named:
            own = records[records["name"] == channel.name.encode()]
        else:
            own = records if names == channel.name.encode() else records[:0]
        if not len(own):
            continue
        placed += len(own)
        steps = np.diff(own["number"], prepend=clock.runs.numbers[:1].astype(np.int32))
        times = clock.seconds_of(clock.runs.numbers[0] + np.cumsum(steps, dtype=np.int64))
        name, about = f"Spikes_{channel.name}", f"Threshold crossings that RHX detected on {channel.name}."
        columns = {"spike_id": Column("1 for a spike, and 128 for a likely artifact.", own["id"].copy())}
        if before + after:
            about += f" Each high-passed snapshot begins {count(before, 'sample')} before its time."
            rows, offset = array_rows(own["snapshot"].astype(np.uint16)), -MIDDLE * AMPLIFIER_VOLTS
            experiment.spikes.append(
                Spikes(name, about, times, rows, [AMPLIFIER_VOLTS], [electrode_of(channel)], offset, columns)
            )
        else:
            experiment.events.append(Events(name, about, times, columns))
    if spare or placed < whole:
        raise malformed(path, f"it is cut short or damaged, and only {count(placed, 'spike')} could be kept")
    ledger.converted(path)
