"""EDF and its 24-bit form, BDF. Neo cuts every sample to 16 bits, so the samples are read here."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np

from nwbtui.nwb.neuroconv_formats.lazy import Reader
from nwbtui.recordings.model import Regular, Rows
from nwbtui.recordings.receipt import Ledger

INTERFACE = "EDFRecordingInterface"
NEO_READER = "EDFRawIO"
_ANNOTATIONS = (b"EDF Annotations ", b"BDF Annotations ")


@dataclass(frozen=True)
class Layout:
    """`signals` are the bytes that each has in a record. The annotations are not among them."""

    header_bytes: int
    records: int
    record_bytes: int
    sample_bytes: int
    signals: list[slice]


def layout_of(path: Path) -> Layout:
    with path.open("rb") as file:
        head = file.read(256)
        described = file.read(256 * (signals := int(head[252:])))
    width, annotated = 3 if head.startswith(b"\xff") else 2, head[193:196] == b"DF+"
    places, end = [], 0
    for number in range(signals):
        start, end = end, end + width * int(described[216 * signals + 8 * number :][:8])
        if not (annotated and described[16 * number :][:16] in _ANNOTATIONS):
            places.append(slice(start, end))
    return Layout(256 * (signals + 1), int(head[236:244]), end, width, places)


def timed(recording: Any, segment: int, reader: Reader, ledger: Ledger) -> tuple[Rows, Regular]:
    """The stored values, little-endian. 24-bit ones become 32-bit integers."""
    layout = layout_of(reader.place)
    width, wide = layout.sample_bytes, layout.sample_bytes == 3
    places = [
        layout.signals[each] for each in recording.neo_reader.stream_idx_to_chidx[recording.stream_index]
    ]
    length = (places[0].stop - places[0].start) // width

    def read(start: int, stop: int) -> np.ndarray:
        first, last = start // length, -(-stop // length)
        offset = layout.header_bytes + first * layout.record_bytes
        records = np.fromfile(reader.place, np.uint8, (last - first) * layout.record_bytes, offset=offset)
        records = records[: len(records) - len(records) % layout.record_bytes].reshape(
            -1, layout.record_bytes
        )
        stored = np.stack([records[:, place].reshape(-1, width) for place in places], axis=1)
        stored = stored[start - first * length : stop - first * length]
        if wide:
            # With a low byte put before it, shifting a sample back down keeps its sign.
            return np.pad(stored, ((0, 0), (0, 0), (1, 0))).view("<i4")[..., 0] >> 8
        return stored.view("<i2")[..., 0]

    rows = reader.rows((layout.records * length, len(places)), np.int32 if wide else np.int16, read)
    return rows, Regular(0.0, float(recording.get_sampling_frequency()))


def scales(recording: Any) -> list[tuple[str, float, float]]:
    """Each signal's unit, gain and offset as the standard defines them. Neo counts one step too many."""
    neo, found = recording.neo_reader, []
    for index in neo.stream_idx_to_chidx[recording.stream_index]:
        header = neo.signal_headers[index]
        span = header["physical_max"] - header["physical_min"]
        gain = span / (header["digital_max"] - header["digital_min"])
        found.append((header["dimension"], gain, header["physical_min"] - header["digital_min"] * gain))
    return found


def annotations(neo: Any) -> tuple[Any, Any, Any]:
    """Times, lengths and texts. Neo's own call drops those at time zero and past the end."""
    times, lengths, texts = neo._edf_annotations
    return times, np.where(lengths < 0, np.nan, lengths), texts  # -1 means that no length was given


def spare_bytes(path: Path) -> int:
    """A recorder that stops abruptly leaves more records than its header counts, and pyedflib ignores them."""
    layout = layout_of(path)
    return path.stat().st_size - layout.header_bytes - layout.records * layout.record_bytes


def signal_notes(path: Path) -> str:
    """Each signal's label, transducer and prefiltering, as a table with tabs."""
    with path.open("rb") as file:
        signals = int(file.read(256)[252:])
        head = file.read(216 * signals).decode("latin-1")
    columns = [
        [head[offset * signals + width * number :][:width].strip() for number in range(signals)]
        for offset, width in ((0, 16), (16, 80), (136, 80))
    ]
    rows = [("label", "transducer", "prefiltering"), *zip(*columns, strict=True)]
    return "".join("\t".join(row) + "\n" for row in rows)


def true_start(interface: Any, stated: datetime) -> datetime:
    """The fraction is in units of 100 ns, which pyedflib divides by ten times too much."""
    neo = getattr(interface.recording_extractor, "neo_reader", None)
    if not (reader := getattr(neo, "edf_reader", None)):
        return stated
    return stated.replace(microsecond=0) + timedelta(microseconds=reader.starttime_subsecond / 10)
