"""A PLX file, from the blocks that Neo has indexed.

Neo gives zeros for the last block, misplaces blocks of unequal length, and ignores their timestamps.
"""

import struct
from pathlib import Path
from typing import Any

import numpy as np

from nwbtui.core.errors import malformed
from nwbtui.nwb.neuroconv_formats.lazy import Reader
from nwbtui.recordings.blocks import block_times, edges_of, span_of
from nwbtui.recordings.model import Regular, Rows
from nwbtui.recordings.receipt import Ledger

CONTINUOUS = 5
FIRST_VERSION_WITH_BITS = 103


def mend_recording(interface: Any, path: Path) -> None:
    """Neo names no unit for its millivolts, and scales them by the spikes' resolution."""
    recording = interface.recording_extractor
    _mend_index(recording.neo_reader, path)
    version, spike_bits, slow_bits = struct.unpack_from("<4xi194x2B", recording.neo_reader._memmap)
    factor = 2.0 ** (spike_bits - slow_bits) if version >= FIRST_VERSION_WITH_BITS else 1
    recording.set_property("gain_to_uV", recording.get_property("gain_to_physical_unit") * factor * 1000)
    recording.set_property("physical_unit", ["mV"] * recording.get_num_channels())


def mend_sorting(interface: Any, path: Path) -> None:
    """SpikeInterface numbers the units from 0, which loses their channels and hides the unsorted ones."""
    neo = interface.sorting_extractor.neo_reader
    _mend_index(neo, path)
    names = [
        f"{name} unit {unit}" if unit else f"{name} unsorted"
        for name, (_, unit) in zip(neo.header["spike_channels"]["name"], neo.internal_unit_ids, strict=True)
    ]
    interface.sorting_extractor.set_property("unit_name", names)


def _mend_index(neo: Any, path: Path) -> None:
    """Blocks are not in order of time, and Neo drops whatever is later than the last one."""
    blocks = [each for kind in neo._data_blocks.values() for each in kind.values() if len(each)]
    if any(each["pos"][-1] + each["size"][-1] > len(neo._memmap) for each in blocks):
        raise malformed(path, "it is cut short within its last block")
    neo._last_timestamps = max(each["timestamp"].max() for each in blocks)


def timed(recording: Any, segment: int, reader: Reader, ledger: Ledger) -> tuple[Rows, Regular | Rows]:
    neo = recording.neo_reader
    channels = neo.header["signal_channels"]
    ids = channels["id"][channels["stream_id"] == recording.stream_id]
    indexes = [neo._data_blocks[CONTINUOUS][int(each)] for each in ids]
    edges = [edges_of(each["size"] // 2) for each in indexes]
    content = np.asarray(neo._memmap)

    def column(number: int, start: int, stop: int) -> np.ndarray:
        blocks, rows = span_of(edges[number], start, stop)
        places = indexes[number][["pos", "size"]][blocks].tolist()
        return np.concatenate([content[:0], *(content[at : at + size] for at, size in places)]).view("<i2")[
            rows
        ]

    def read(start: int, stop: int) -> np.ndarray:
        return np.column_stack([column(number, start, stop) for number in range(len(ids))])

    seconds, rate = indexes[0]["timestamp"] / neo._global_ssampling_rate, recording.get_sampling_frequency()
    return (
        reader.rows((edges[0][-1], len(ids)), np.int16, read),
        block_times(seconds, indexes[0]["size"] // 2, rate, reader.place.name, ledger),
    )
