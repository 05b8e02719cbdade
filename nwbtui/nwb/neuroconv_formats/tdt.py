"""One block of a Tucker-Davis tank. NeuroConv's interface opens only a whole tank, and only its first store."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from nwbtui.core.errors import malformed
from nwbtui.nwb.neuroconv_formats.lazy import Opened, Reader
from nwbtui.recordings.blocks import block_times
from nwbtui.recordings.model import Column, Events, Regular, Rows
from nwbtui.recordings.receipt import Ledger

INTERFACE = "TdtRecordingInterface"
STROBE_ON = 0x101


def stores(folder: Path) -> list[str]:
    from spikeinterface.extractors.extractor_classes import TdtRecordingExtractor

    return [str(name) for name in TdtRecordingExtractor.get_streams(_index(folder))[0]]


def open_stores(folder: Path, electrodes: str, microvolts: float) -> list[tuple[str, Opened]]:
    """The files give no units, so only the store of `electrodes` has one."""
    from spikeinterface.extractors.extractor_classes import TdtRecordingExtractor

    opened = []
    for store in stores(folder):
        recording = TdtRecordingExtractor(_index(folder), stream_name=store)
        if store == electrodes:
            recording.set_channel_gains(microvolts)
        else:
            recording.delete_property("gain_to_uV")
        start = recording.neo_reader._global_t_start
        if np.isnan(start):
            raise malformed(_index(folder), "it does not mark the block's start")
        opened.append((store, Opened(recording, datetime.fromtimestamp(start, UTC))))
    return opened


def start_in(folder: Path) -> datetime | None:
    names = stores(folder)
    return open_stores(folder, names[0], 1)[0][1].start if names else None


def _index(folder: Path) -> Path:
    found = [each for each in folder.glob("*.[tT][sS][qQ]") if not each.name.startswith(".")]
    if len(found) != 1:
        raise malformed(folder, "it is not one block's folder, with one .tsq file")
    return found[0]


def block_clock(recording: Any, segment: int, reader: Reader, ledger: Ledger) -> Regular | Rows:
    """Also makes sure of each channel's packets, since Neo gives zeros for those that a cut file lacks."""
    neo, store = recording.neo_reader, recording.stream_name
    length = int(neo._sig_sample_per_chunk[recording.stream_index])
    channels = np.flatnonzero(neo.header["signal_channels"]["stream_id"] == recording.stream_id)
    contents, packets = neo._sigs_data_buf[segment], neo._sigs_index[segment]
    for channel in channels:
        path = Path(contents[channel].filename)
        if path.suffix == ".sev" and f"_{store}_".lower() not in path.name.lower():
            # Where only one store has .sev files, Neo reads every store from them.
            contents[channel] = neo._tev_datas[segment]
        if packets[channel]["offset"].max() + length * recording.get_dtype().itemsize > len(
            contents[channel]
        ):
            raise malformed(Path(contents[channel].filename), f"it is cut short within the store {store}")
    seconds = packets[channels[0]]["timestamp"] - neo._global_t_start
    return block_times(
        seconds, np.full(len(seconds), length), recording.get_sampling_frequency(), store, ledger
    )


def events(neo: Any, reader: Reader) -> list[Events]:
    """An epoc's value is a double in the place of an offset, and Neo reads it as an integer."""
    onsets, found = neo._tsq[0][neo._tsq[0]["evtype"] == STROBE_ON], []
    for name in np.unique(onsets["evname"]):
        rows, store = onsets[onsets["evname"] == name], name.decode("latin-1")
        columns = {"value": Column("The value stored at the onset.", rows["offset"].copy().view("<f8"))}
        times = rows["timestamp"] - neo._global_t_start
        found.append(
            Events(f"{reader.place.name}_{store}", f"The onsets of the epoc {store}.", times, columns)
        )
    return found
