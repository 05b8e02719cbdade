"""A Neuralynx folder, from the records that Neo has mapped.

Neo takes the unused end of a record for samples, closes short gaps, and drops the events of a pause.
SpikeInterface takes the spikes' microseconds for sample numbers.
"""

from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
from pynwb.misc import Units

from nwbtui.core.errors import malformed
from nwbtui.nwb.neuroconv_formats.lazy import Reader
from nwbtui.recordings.blocks import block_times, edges_of, span_of
from nwbtui.recordings.model import Column, Events, Regular, Rows
from nwbtui.recordings.receipt import Ledger

SORTING = "NeuralynxSortingInterface"


def timed(recording: Any, segment: int, reader: Reader, ledger: Ledger) -> tuple[Rows, Regular | Rows]:
    neo = recording.neo_reader
    channels = neo.header["signal_channels"]
    files = [
        neo._sigs_memmaps[segment][each["name"], each["id"]]
        for each in channels[channels["stream_id"] == recording.stream_id]
    ]
    lengths = np.array(files[0]["nb_valid"], np.int64)
    edges = edges_of(lengths)

    def read(start: int, stop: int) -> np.ndarray:
        records, rows = span_of(edges, start, stop)
        if not all(np.array_equal(each["nb_valid"][records], lengths[records]) for each in files):
            raise malformed(reader.place, "its channels lack different samples")
        valid = np.arange(files[0]["samples"].shape[1]) < lengths[records, None]
        return np.column_stack([each["samples"][records][valid][rows] for each in files])

    ledger.warn(
        f"The times in {reader.place.name} count from its first record. Its header gives only when the files "
        "were created, which may be earlier: check the session's start."
    )
    seconds, rate = _seconds(neo, files[0]), recording.get_sampling_frequency()
    return (
        reader.rows((edges[-1], len(files)), np.int16, read),
        block_times(seconds, lengths, rate, reader.place.name, ledger),
    )


def events(neo: Any, reader: Reader) -> list[Events]:
    found = []
    for key, records in neo._nev_memmap.items():
        path = Path(neo.nev_filenames[key])
        # What follows a text's first zero byte is left over from an earlier one.
        texts = [each.partition(b"\0")[0].decode("latin-1") for each in records["event_string"]]
        columns = {
            "label": Column("The event's text.", np.array(texts, str)),
            "event_id": Column("Neuralynx's code for the kind of event.", np.array(records["event_id"])),
            "ttl": Column("The value on the TTL port.", records["ttl_input"].astype(np.uint16)),
        }
        if len(records):
            found.append(Events(path.stem, f"The events of {path.name}.", _seconds(neo, records), columns))
    return found


def open_folder(folder: Path) -> Any:
    """As SpikeInterface opens a recording, so that spikes and samples count from the same moment."""
    from neo.rawio import NeuralynxRawIO

    neo = NeuralynxRawIO(dirname=str(folder), strict_gap_mode=False)
    neo.parse_header()
    return neo


def created(neo: Any) -> datetime:
    return min(header["recording_opened"] for header in neo.file_headers.values())


def read_units(folder: Path, name: str) -> Units:
    neo = open_folder(folder)
    if not neo.internal_unit_ids:
        raise malformed(folder, "it has no spikes in .nse or .ntt files")
    units = Units(name=name, description=f"The cells of {folder.name}.", resolution=1e-6)
    units.add_column("source", "The acquisition entity, such as a tetrode, that detected the spikes.")
    units.add_column("cell_number", "Neuralynx's number for the cell; 0 holds the unsorted spikes.")
    # Neo lists a tetrode's cells once for each of its wires.
    cells = {(neo.nse_ntt_filenames[key], int(cell)): key for key, cell in neo.internal_unit_ids}
    for (_, cell), key in cells.items():
        records = neo._spike_memmap[key]
        times = _seconds(neo, records)[records["unit_id"] == cell]
        units.add_unit(spike_times=times, source=key[0], cell_number=cell)
    return units


def _seconds(neo: Any, records: np.ndarray) -> np.ndarray:
    return (np.array(records["timestamp"], np.int64) - round(neo.global_t_start * 1e6)) / 1e6
