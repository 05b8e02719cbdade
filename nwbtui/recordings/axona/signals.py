"""An Axona trial's continuous data: its EEG files, its raw packets and its tracker's positions."""

from pathlib import Path

import numpy as np

from nwbtui.core.errors import malformed
from nwbtui.recordings.axona.files import File, volts_of
from nwbtui.recordings.channels import Signal, split_stream
from nwbtui.recordings.listing import size_of
from nwbtui.recordings.model import Electrode, Regular, Rows, Series
from nwbtui.recordings.pieces import abreast, read_records, record_type, whole_records
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.rows import ComputedRows, FileRows, array_rows
from nwbtui.recordings.vendor import UNKNOWN_UNIT

PACKET_SAMPLES, CHANNELS = 3, 64
PACKET = record_type(432, samples=(("<i2", (PACKET_SAMPLES, CHANNELS)), 32))
NOT_SEEN = 1023

_POSITION = np.dtype([("frame", ">u4"), ("words", ">u2", 8)])
# A packet has the channels in runs of eight, from its second half and its first in turn.
_SLOTS = [channel % 8 + channel // 16 * 8 + (0 if channel // 8 % 2 else 32) for channel in range(CHANNELS)]


def electrode_of(channel: int) -> Electrode:
    tetrode = channel // 4 + 1
    return Electrode(f"Tetrode {tetrode}", f"{tetrode}{'abcd'[channel % 4]}")


def eeg_rows(file: File, ledger: Ledger) -> Rows:
    width = int(file.number("bytes_per_sample")) or (2 if file.path.suffix.lower().startswith(".egf") else 1)
    if width not in (1, 2) or file.number("num_chans") > 1:
        raise malformed(file.path, "it is not one channel with samples of 1 or 2 bytes")
    file.needed("sample_rate")
    return FileRows(file.path, np.dtype(f"<i{width}"), (file.records(width, ledger), 1), file.offset)


def eeg_series(files: list[tuple[File, Rows]], settings: File | None, ledger: Ledger) -> list[Series]:
    """The .eeg files make one series and the .egf files another, if they are of one length."""
    groups: dict[tuple[str, float, object], list[tuple[File, Rows]]] = {}
    for file, rows in files:
        key = file.path.suffix[1:4].lower(), file.number("sample_rate"), (rows.shape, rows.dtype)
        groups.setdefault(key, []).append((file, rows))
    series: list[Series] = []
    for (kind, rate, _), group in groups.items():
        label, names = kind, ", ".join(file.path.name for file, _ in group)
        if any(each.stream == kind for each in series):
            ledger.warn(f"The trial's .{kind} files differ in length, so they are in several series.")
            label = group[0][0].path.suffix[1:].lower()
        signals = [_eeg_signal(file, rows.dtype.itemsize, settings, ledger) for file, rows in group]
        series += split_stream(
            label, names, abreast([rows for _, rows in group]), Regular(0, rate), signals, label
        )
    return series


def _eeg_signal(file: File, width: int, settings: File | None, ledger: Ledger) -> Signal:
    number = int(file.path.suffix[4:] or 1)
    channel = int(settings.number(f"EEG_ch_{number}")) if settings else 0
    if not (gain := volts_of(settings, channel - 1, width)):
        ledger.warn(
            f"No .set file gives the gain of {file.path.name}, so it is kept as it is stored, with no unit."
        )
        return Signal(f"EEG{number}", "Unscaled", 1.0, UNKNOWN_UNIT)
    electrode = Electrode("EEG", f"EEG{number}", properties={"recording_channel": float(channel)})
    return Signal(electrode.name, "", gain, electrode=electrode)


def raw_series(path: Path, settings: File | None, ledger: Ledger) -> list[Series]:
    if settings is None or not (rate := settings.number("rawRate")):
        raise malformed(path, "no .set file beside it gives its rawRate")
    chosen = [each for each in range(CHANNELS) if settings.number(f"collectMask_{each // 4 + 1}")]
    chosen = chosen or list(range(CHANNELS))
    slots, packets = (
        [_SLOTS[each] for each in chosen],
        whole_records(path, size_of(path), PACKET.itemsize, ledger),
    )

    def read(start: int, stop: int) -> np.ndarray:
        first = start // PACKET_SAMPLES
        frames = read_records(path, 0, PACKET, first, -(-stop // PACKET_SAMPLES))["samples"].take(
            slots, axis=2
        )
        return frames.reshape(-1, len(slots))[start - first * PACKET_SAMPLES :][: stop - start]

    signals = [
        Signal(electrode_of(each).name, "", gain, electrode=electrode_of(each))
        if (gain := volts_of(settings, each, 2))
        else Signal(electrode_of(each).name, "Unscaled", 1.0, UNKNOWN_UNIT)
        for each in chosen
    ]
    ledger.left_behind(
        path,
        "converted but for the positions and digital inputs in its packets, and any tetrodes that were off",
    )
    samples = ComputedRows((packets * PACKET_SAMPLES, len(slots)), np.dtype(np.int16), read)
    return (
        split_stream("bin", path.name, samples, Regular(0, rate), signals, "bin", path.name)
        if packets
        else []
    )


def position_series(file: File, ledger: Ledger) -> list[Series]:
    """Each record begins with the tracker's count of frames, which is no time: it starts anywhere, and skips."""
    times, name = Regular(0, file.needed("sample_rate")), file.path.name
    records = read_records(file.path, file.offset, _POSITION, 0, file.records(_POSITION.itemsize, ledger))
    if not len(records):
        return []
    spots = 4 if "x4" in file.fields.get("pos_format", "") else 2
    scale, series = file.fields.get("pixels_per_metre", "unknown"), []
    for spot in range(spots):
        stored = records["words"][:, 2 * spot : 2 * spot + 2]
        if (stored != NOT_SEEN).any():
            places = np.where(stored == NOT_SEEN, np.nan, stored).astype(np.float32)
            about = f"The x and y of light {spot + 1} in {name}, NaN where it was not seen. Pixels a metre: {scale}."
            series.append(
                Series(f"Position_{spot + 1}", about, array_rows(places), times, [1.0] * 2, "pixels")
            )
            series[-1].reference_frame = "The top left corner of the tracker's window."
    counts = np.column_stack([records["frame"], records["words"][:, 2 * spots : 7]]).astype(np.uint32)
    about = f"From {name}: the tracker's frame counter" + (
        ", then the pixels of each light, and of both." * (spots == 2) or "."
    )
    return [
        *series,
        Series("TrackerCounts", about, array_rows(counts), times, [1.0] * counts.shape[1], "n.a."),
    ]
