"""Blackrock's NSx files: their clock, and the bytes that Neo skips."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from nwbtui.core.errors import malformed
from nwbtui.core.text import count
from nwbtui.nwb.neuroconv_formats.lazy import Reader
from nwbtui.recordings.clock import Clock, Runs
from nwbtui.recordings.model import Regular, Rows

INTERFACE = "BlackrockRecordingInterface"


def is_network_timed(recording: Any) -> bool:
    """Blackrock's Gemini hubs stamp each sample, on a clock that does not count from the file's time origin."""
    blocks = getattr(getattr(recording, "neo_reader", None), "_nsx_data_header", {})
    return any("timestamps_memmap_kwargs" in block for each in blocks.values() for block in each)


def network_times(recording: Any, segment: int, reader: Reader) -> Regular | Rows:
    neo = recording.neo_reader

    def read(start: int, stop: int) -> np.ndarray:
        return np.asarray(neo._get_blackrock_timestamps(0, segment, start, stop, recording.stream_index))

    length, rate = recording.get_num_samples(segment), float(recording.get_sampling_frequency())
    clock = Clock.synchronised(Runs.unbroken(0), length, rate, reader.rows((length,), np.float64, read))
    if clock is None:
        raise malformed(reader.place, "its timestamps do not fit its sampling rate")
    return clock.times(float(recording.get_start_time(0)))


def spare_packets(path: Path, recording: Any, neo: Any) -> str:
    """Neo skips a block of one sample, a last packet that is cut, and the last sample of a version 2.1 file."""
    number, channels = int(recording.stream_id), recording.get_num_channels()
    version, samples = neo._nsx_spec[number], recording.get_total_samples()
    if version == "2.1":
        framing = 32 + 4 * channels
    else:
        packets = samples if is_network_timed(recording) else recording.get_num_segments()
        framing = int(neo._nsx_basic_header[number]["bytes_in_headers"]) + packets * (
            13 if version >= "3" else 9
        )
    spare = path.stat().st_size - framing - 2 * channels * samples
    return f"{count(spare, 'byte')} of single or unfinished samples" if spare else ""


def true_start(interface: Any, stated: datetime | str) -> datetime:
    """The format gives its time origin in UTC, and NeuroConv passes it on with no zone."""
    return datetime.fromisoformat(str(stated)).replace(tzinfo=UTC)
