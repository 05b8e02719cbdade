"""A Neuralynx folder is one Experiment, with its continuous channels, spikes, events and tracking."""

from collections import Counter
from pathlib import Path

import numpy as np
import xxhash

from nwbtui.core.errors import malformed
from nwbtui.core.evidence import Start
from nwbtui.recordings.blocks import block_times, edges_of, span_of
from nwbtui.recordings.channels import Signal, split_stream
from nwbtui.recordings.listing import Listing
from nwbtui.recordings.model import (
    Column,
    Electrode,
    Events,
    Experiment,
    Format,
    Options,
    Rows,
    Series,
    Spikes,
    Survey,
)
from nwbtui.recordings.neuralynx import start
from nwbtui.recordings.neuralynx.files import (
    CONTINUOUS,
    EVENTS,
    HEADER_BYTES,
    MARK,
    RECORD_SAMPLES,
    RECORDS,
    TRACKER,
    WAVEFORM_AT,
    WAVEFORM_SAMPLES,
    WIRES,
    File,
    open_file,
)
from nwbtui.recordings.pieces import field_texts, piece_rows
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.rows import ComputedRows, array_rows
from nwbtui.recordings.vendor import UNKNOWN_UNIT, finished, in_time, mentions, units_of, unless_damaged

GROUP = "Neuralynx"
MICROSECONDS = 1e6


def find(listing: Listing) -> list[Path]:
    return [listing.path] if any(mentions(path, MARK) for path in _own(listing)) else []


def widen(path: Path) -> Path | None:
    return path.parent if path.suffix.lower() in RECORDS and path.is_file() and mentions(path, MARK) else None


def survey(path: Path, options: Options) -> Survey:
    files = _open(path, ledger := Ledger())
    span, sampled = start.span_of(files), [each for each in files if each.kind == CONTINUOUS and each.length]
    seconds = max((each.length * RECORD_SAMPLES / each.rate for each in sampled if each.rate), default=0)
    return Survey(
        starts={"": start.start_of(files, span, ledger) if span else Start()},
        channel_count=len({each.name for each in sampled}) + sum(WIRES.get(each.kind, 0) for each in files)
        or None,
        sampling_rate_hz=max((each.rate for each in sampled or files if each.kind != TRACKER), default=0)
        or None,
        duration_seconds=max(seconds, (span.last - span.first) / MICROSECONDS) if span else None,
        problems=ledger.warnings,
        signs=ledger.signs,
    )


def load(path: Path, options: Options, ledger: Ledger) -> list[Experiment]:
    files = _open(path, ledger)
    experiment, span = Experiment(sources={each.path for each in files}), start.span_of(files)
    if span is None:
        return finished(experiment, path, {}, ledger)
    start.start_of(files, span, ledger)
    groups: dict[tuple[float, str], tuple[np.ndarray, np.ndarray, list[File]]] = {}
    for file in files:
        experiment.settings[f"{file.path.name} header"] = file.text
        with unless_damaged(file.path, ledger):
            if file.length and file.kind == CONTINUOUS:
                times, valid = file.columns(ledger, "time", "valid")
                if not file.rate or valid.max() > RECORD_SAMPLES:
                    raise malformed(file.path, "its records are not those of a continuous channel")
                same = xxhash.xxh3_128_hexdigest(times.tobytes() + valid.tobytes())
                groups.setdefault((file.rate, same), (times, valid, []))[2].append(file)
            elif file.length:
                add = {EVENTS: _add_events, TRACKER: _add_tracking}.get(file.kind, _add_spikes)
                add(file, span.first, experiment, ledger)
            ledger.converted(file.path)
    rates: dict[str, float] = {}
    for (rate, _), (times, valid, own) in groups.items():
        if valid.any():
            label = f"{rate:g}Hz"
            if label in rates:
                ledger.warn(
                    f"The channels of {path.name} at {rate:g} Hz differ in length or in their times, so they are "
                    "in several series. Nothing is cut or filled in."
                )
                label += f"_{own[0].path.stem}"
            rates[label] = rate
            experiment.series += _series(own, label, (times - span.first) / MICROSECONDS, valid, ledger)
    return finished(experiment, path, rates or {GROUP: MICROSECONDS}, ledger)


def _own(listing: Listing) -> list[Path]:
    return [listing.path / name for name in listing.files if name[-4:].lower() in RECORDS]


def _open(folder: Path, ledger: Ledger) -> list[File]:
    files = []
    for path in _own(Listing.of(folder)):
        # Blackrock has files of that suffix too.
        if path.suffix.lower() == EVENTS and (mentions(path, b"NEURALEV") or mentions(path, b"BREVENTS")):
            continue
        with unless_damaged(path, ledger):
            files.append(open_file(path, ledger))
    return files


def _series(
    files: list[File], label: str, seconds: np.ndarray, valid: np.ndarray, ledger: Ledger
) -> list[Series]:
    uses, signals = Counter(each.name for each in files), []
    for file in files:
        name = file.name if uses[file.name] == 1 else file.path.stem
        if file.gains:
            signals.append(Signal(name, "", file.gains[0], electrode=Electrode(GROUP, name)))
        else:
            ledger.warn(
                f"{file.path.name} does not give its gain, so it is kept as it is stored, with no unit."
            )
            signals.append(Signal(name, "Unscaled", 1.0, UNKNOWN_UNIT))
    origin = files[0].path.name + (f" and {len(files) - 1} more" if len(files) > 1 else "")
    times = block_times(seconds, valid.astype(np.int64), files[0].rate, origin, ledger)
    return split_stream(label, origin, _samples(files, valid), times, signals, label)


def _samples(files: list[File], valid: np.ndarray) -> Rows:
    """The rest of a record that is not full holds rubbish."""
    edges = edges_of(valid)

    def read(low: int, high: int) -> np.ndarray:
        records, rows = span_of(edges, low, high)
        used = np.arange(RECORD_SAMPLES) < valid[records, None]
        return np.column_stack(
            [each.records(records.start, records.stop)["samples"][used][rows] for each in files]
        )

    return ComputedRows((int(edges[-1]), len(files)), np.dtype(np.int16), read)


def _add_events(file: File, zero: int, experiment: Experiment, ledger: Ledger) -> None:
    records = file.records(0, file.length)
    # Each of a rig's subsystems logs its own start, so these are seldom quite in order.
    records = records[np.argsort(records["time"], kind="stable")]
    columns = {
        "label": Column("The event's text.", field_texts(records["text"])),
        "event_id": Column("Neuralynx's code for the kind of event.", records["id"].copy()),
        "ttl": Column("The value on the TTL port.", records["ttl"].copy()),
    }
    for number in np.flatnonzero(records["extra"].any(axis=0)):
        columns[f"extra_{number + 1}"] = Column(
            "A further value of the event.", records["extra"][:, number].copy()
        )
    times = (records["time"] - zero) / MICROSECONDS
    experiment.events.append(Events(file.path.stem, f"The events of {file.path.name}.", times, columns))


def _add_spikes(file: File, zero: int, experiment: Experiment, ledger: Ledger) -> None:
    ticks, cells = file.columns(ledger, "time", "cell")
    order, wires, stem = in_time(ticks, file.path, ledger), WIRES[file.kind], file.path.stem
    times = (ticks[order] - zero) / MICROSECONDS
    electrodes = [Electrode(file.name, f"{file.name}_{wire}") for wire in range(wires)]
    experiment.units += units_of(stem, times, cells[order], electrodes, MICROSECONDS, {0: "unsorted"})
    if len(gains := file.gains * (wires if len(file.gains) == 1 else 1)) != wires:
        ledger.left_behind(file.path, "converted but for its waveforms, whose gains its header does not give")
        return
    starts = HEADER_BYTES + WAVEFORM_AT + order * file.record.itemsize
    stored = piece_rows(file.path, starts, np.dtype("<i2"), (WAVEFORM_SAMPLES, wires))
    waveforms = ComputedRows(
        (len(times), wires, WAVEFORM_SAMPLES),
        stored.dtype,
        lambda low, high: stored.read(low, high).swapaxes(1, 2).copy(),
    )
    about = (
        f"The waveform of each spike in {file.path.name}, at {file.rate:g} Hz. The units table has its cell."
    )
    experiment.spikes.append(Spikes(f"Spikes_{stem}", about, times, waveforms, gains, electrodes))


def _add_tracking(file: File, zero: int, experiment: Experiment, ledger: Ledger) -> None:
    ticks, places, angles = file.columns(ledger, "time", "place", "angle")
    times, name = array_rows((ticks - zero) / MICROSECONDS), file.path.name
    about = f"The x and y that the tracker found, from {name}. Both are 0 where it found nothing."
    position = Series(f"Position_{file.path.stem}", about, array_rows(places), times, [1.0] * 2, "pixels")
    position.reference_frame = "The top left corner of the camera's picture."
    experiment.series.append(position)
    if angles.any():
        about = f"The head's direction, clockwise from the top of the picture, from {name}."
        experiment.series.append(
            Series(f"Angle_{file.path.stem}", about, array_rows(angles), times, [1.0], "degrees")
        )
    ledger.left_behind(
        file.path, "converted but for the bright spots from which the tracker found each position"
    )


NEURALYNX = Format("neuralynx", "Neuralynx", find, widen, survey, load, shares_folder=True)
