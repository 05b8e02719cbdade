"""Axona's raw packets and its .eeg and .egf files, where NeuroConv's readers go wrong."""

from pathlib import Path
from typing import Any

import numpy as np

from nwbtui.core.errors import malformed
from nwbtui.nwb.neuroconv_formats.lazy import Opened

RAW = "AxonaRecordingInterface"
LFP = "AxonaLFPDataInterface"
PACKET_BYTES = 432
_MOST_HEADER_BYTES = 65536
_START, _END = b"data_start", b"\r\ndata_end\r\n"


def mend_tetrodes(interface: Any, path: Path) -> None:
    """Neo names and scales the recorded tetrodes as if their numbers followed on."""
    recording = interface.recording_extractor
    channels = recording.neo_reader._get_active_channels()
    recording.set_property("channel_name", [f"{each // 4 + 1}{'abcd'[each % 4]}" for each in channels])
    recording.set_channel_gains(np.array(recording.neo_reader._get_channel_gain(), float)[channels])


def open_lfp(path: Path) -> Opened:
    """NeuroConv would swap an .egf file's bytes, and take other trials' files for channels of this one."""
    from neuroconv.datainterfaces.ecephys.axona.axona_utils import get_eeg_sampling_frequency
    from spikeinterface import NumpyRecording

    with path.open("rb") as file:
        header, marked, _ = file.read(_MOST_HEADER_BYTES).partition(_START)
        file.seek(max(0, path.stat().st_size - len(_END)))
        ended = file.read() == _END
    if not marked or not ended:
        raise malformed(
            path, "its samples do not lie between data_start and data_end, so it may be cut short"
        )
    fields = dict(line.split(None, 1) for line in header.splitlines() if len(line.split()) > 1)
    usual = b"2" if path.suffix.lower().startswith(".egf") else b"1"
    width = int(fields.get(b"bytes_per_sample", usual))
    start = len(header) + len(_START)
    length, spare = divmod(path.stat().st_size - start - len(_END), width or 1)
    if width not in (1, 2) or spare:
        raise malformed(path, f"it does not hold whole samples of 1 or 2 bytes (its header says {width})")
    samples = np.memmap(path, f"<i{width}", "r", start, (length, 1))
    return Opened(NumpyRecording([samples], get_eeg_sampling_frequency(path)))


def unfinished_bytes(recording: Any, path: Path) -> int:
    return path.stat().st_size % PACKET_BYTES
