"""An EDF or BDF file as series and events. Neo refuses EDF+D and lone annotations, and cuts samples to 16 bits."""

from pathlib import Path

import numpy as np

from nwbtui.core.errors import malformed
from nwbtui.core.evidence import Examination
from nwbtui.core.text import count
from nwbtui.nwb.neuroconv_formats.signals import UNKNOWN_UNIT, Channel, scale_of, series_of
from nwbtui.recordings import edf
from nwbtui.recordings.model import Column, Electrode, Events, Experiment, Regular, Rows
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.rows import ComputedRows

INTERFACE = "EDFRecordingInterface"
TOLERANCE = 0.5  # of a sample


def measure(header: edf.Header, found: Examination) -> None:
    found.problems += filter(None, [header.loss])
    if signals := header.signals:
        seconds = header.records * header.record_seconds
        if header.may_have_gaps and (ends := edf.read_annotations(header, [0, header.records - 1]).starts):
            seconds = float(np.fmax(seconds, ends[1] - ends[0] + header.record_seconds))
        rate = max(each.samples for each in signals) / header.record_seconds
        found.channel_count = (found.channel_count or 0) + len(signals)
        found.sampling_rate_hz = max(found.sampling_rate_hz or 0, rate)
        found.duration_seconds = max(found.duration_seconds or 0, seconds)


def add_file(path: Path, experiment: Experiment, ledger: Ledger) -> None:
    header = edf.read_header(path)
    annotations = edf.read_annotations(header, range(header.records))
    if not (header.signals or annotations.texts):
        raise malformed(path, "it holds neither signals nor annotations")
    _add_signals(header, annotations, experiment, ledger)
    if annotations.texts:
        columns = {"label": Column("The event's text or code.", np.array(annotations.texts, object))}
        if not np.isnan(lengths := np.array(annotations.lengths)).all():
            columns["duration_seconds"] = Column("How long it lasted, where that is given.", lengths)
        times = np.array(annotations.times) - edf.first_second(annotations)
        experiment.events.append(
            Events(f"{path.stem}_annotations", f"annotations of {path.name}.", times, columns)
        )
    rows = [(each.label, each.transducer, each.prefiltering) for each in header.listed]
    experiment.settings[f"{path.name} signals.tsv"] = "".join(
        "\t".join(row) + "\n" for row in [("label", "transducer", "prefiltering"), *rows]
    )
    _account(header, annotations, ledger)


def _account(header: edf.Header, annotations: edf.Annotations, ledger: Ledger) -> None:
    path = header.path
    ledger.warn(f"The header lines of {path.name} that may name the patient and the staff are not copied.")
    if header.loss:
        ledger.lost(header.loss)
    lacking = []
    if header.stated_records is None:
        ledger.unfinished(f"{path.name} does not say how many records it has.", unclosed=True)
        ledger.warn(
            f"The header of {path.name} does not count its records, as after a crash. The length is taken "
            "from the file's size, and nothing shows whether that is whole."
        )
    if spare := header.spare_bytes:
        counted = header.records == header.stated_records
        where = "after the records that its header counts" if counted else "of an unfinished record"
        lacking.append(f"{count(spare, 'byte')} {where}")
    if annotations.unread:
        lacking.append(f"{count(annotations.unread, 'annotation')} with no readable time")
    if lacking:
        ledger.left_behind(path, f"converted but for {', '.join(lacking)}")
    else:
        ledger.converted(path)


def _add_signals(
    header: edf.Header, annotations: edf.Annotations, experiment: Experiment, ledger: Ledger
) -> None:
    by_rate: dict[int, list[edf.Signal]] = {}
    for signal in header.signals:
        by_rate.setdefault(signal.samples, []).append(signal)
    starts = _record_starts(header, annotations, ledger) if by_rate else None
    for length, signals in by_rate.items():
        rate = length / header.record_seconds
        name = header.path.name.replace(".", "_") + f"_{rate:g}Hz" * (len(by_rate) > 1)
        channels = _channels(signals, name)
        if any(channel.unit == UNKNOWN_UNIT for channel in channels):
            ledger.warn(
                f"{header.path.name} does not give every channel's unit; those are kept as they are stored."
            )
        times = Regular(0.0, rate) if starts is None else _times(starts, length, rate)
        experiment.series += series_of(name, header.path, channels, edf.samples_of(header, signals), times)


def _channels(signals: list[edf.Signal], stream: str) -> list[Channel]:
    names = [each.label for each in signals]
    if len(set(names)) < len(names) or not all(names):
        names = [f"{name}_{number}" for number, name in enumerate(names)]
    channels = []
    for name, signal in zip(names, signals, strict=True):
        unit, factor = scale_of(signal.unit if signal.scale else "")
        gain, offset = signal.scale or (1.0, 0.0)
        electrode = Electrode(stream, name) if unit == "volts" else None
        channels.append(Channel(name, unit, gain * factor, offset * factor, electrode))
    return channels


def _record_starts(header: edf.Header, annotations: edf.Annotations, ledger: Ledger) -> np.ndarray | None:
    """From the first record. None where each record begins as the one before it ends."""
    name, seconds = header.path.name, header.record_seconds
    starts = np.array(annotations.starts) - edf.first_second(annotations)
    slack = TOLERANCE * seconds / max(each.samples for each in header.signals)
    is_even = (np.abs(starts - np.arange(len(starts)) * seconds) <= slack).all()
    if not header.may_have_gaps:
        if not is_even:
            ledger.warn(
                f"The header of {name} says that it has no gaps, and the times of its records do not bear "
                "that out. The header is followed, so check the times."
            )
        return None
    pauses = np.diff(starts) - seconds
    if not len(starts) or np.isnan(starts).any() or (pauses < -2 * slack).any():
        raise malformed(header.path, "it may have gaps, and the times of its records are missing or overlap")
    if is_even:
        return None
    if len(gaps := np.flatnonzero(pauses > slack)):
        ledger.warn(
            f"{name} has {count(len(gaps), 'gap')}, first at {starts[gaps[0]] + seconds:.3f} s. "
            "Later samples keep their true times, and nothing is filled in."
        )
    return starts


def _times(starts: np.ndarray, length: int, rate: float) -> Rows:
    def read(start: int, stop: int) -> np.ndarray:
        records, within = np.divmod(np.arange(start, stop), length)
        return np.asarray(starts[records] + within / rate)

    return ComputedRows((len(starts) * length,), np.dtype(np.float64), read)
