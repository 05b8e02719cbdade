"""SpikeInterface's recordings as neutral series, so that they take the fast writer and are verified."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from nwbtui.core.text import count
from nwbtui.nwb.neuroconv_formats import (
    axona,
    blackrock,
    mcs,
    neuralynx,
    plexon,
    spikegadgets,
    tdt,
)
from nwbtui.nwb.neuroconv_formats.lazy import Reader
from nwbtui.recordings.model import Column, Electrode, Events, Experiment, Regular, Rows, Series
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.rows import array_rows, columns_of

PREFIXES = {"": 1.0, "m": 1e-3, "u": 1e-6, "µ": 1e-6, "μ": 1e-6, "n": 1e-9, "p": 1e-12}
UNITS = {"V": "volts", "Volt": "volts", "Volts": "volts", "A": "amperes"}
UNKNOWN_UNIT = "unknown"
# Formats that are only frames of samples after a header of this many bytes.
HEADER_BYTES = {
    "WhiteMatterRecordingInterface": 8,
    "NeuroScopeRecordingInterface": 0,
    "NeuroScopeLFPInterface": 0,
}
# By Neo's reader: what gives the samples and their times, the times alone, or the events, in its place.
OWN_SAMPLES = {"NeuralynxRawIO": neuralynx.timed, "PlexonRawIO": plexon.timed}
OWN_TIMES = {"SpikeGadgetsRawIO": spikegadgets.packet_clock, "TdtRawIO": tdt.block_clock}
OWN_EVENTS = {"NeuralynxRawIO": neuralynx.events, "TdtRawIO": tdt.events}
# The bytes after the last whole packet of samples.
UNFINISHED = {
    axona.RAW: axona.unfinished_bytes,
    mcs.INTERFACE: mcs.unfinished_bytes,
    "SpikeGadgetsRecordingInterface": spikegadgets.unfinished_bytes,
}


@dataclass(frozen=True)
class Channel:
    name: str
    unit: str
    gain: float
    offset: float
    electrode: Electrode | None


def scale_of(unit: str) -> tuple[str, float]:
    """The SI unit and the factor that leads to it; any other unit stays as the file names it."""
    unit = str(unit).strip()
    for prefix, factor in PREFIXES.items():
        if unit.startswith(prefix) and unit[len(prefix) :] in UNITS:
            return UNITS[unit[len(prefix) :]], factor
    return unit or UNKNOWN_UNIT, 1.0


def whole_recording(interface: Any) -> Any:
    """Some interfaces hide the channels that are not electrodes. Those are data too."""
    recording = interface.recording_extractor
    while type(recording).__name__ == "ChannelSliceRecording":
        recording = recording.get_parent()
    return recording


def cut_short(interface: Any, reader: Reader) -> str | None:
    recording = whole_recording(interface)
    unfinished = UNFINISHED.get(reader.part.interface)
    if unfinished and (spare := unfinished(recording, reader.place)):
        return f"{reader.place} ends {count(spare, 'byte')} into a packet of samples: it is cut short."
    if reader.part.interface not in HEADER_BYTES:
        return None
    frame = recording.get_num_channels() * recording.get_dtype().itemsize
    spare = (reader.place.stat().st_size - HEADER_BYTES[reader.part.interface]) % frame
    cause = f"it is cut short, or does not have {count(recording.get_num_channels(), 'channel')}"
    return f"{reader.place} ends {count(spare, 'byte')} into a frame of samples: {cause}." if spare else None


def add_signals(interface: Any, share: str, reader: Reader, experiment: Experiment, ledger: Ledger) -> None:
    recording = whole_recording(interface)
    name = "_".join(filter(None, [reader.place.name.replace(".", "_"), share]))
    channels = _channels(recording, interface, name)
    if any(channel.unit == UNKNOWN_UNIT for channel in channels):
        ledger.warn(
            f"{reader.place.name} does not give every channel's unit; those are kept as they are stored."
        )
    if loss := cut_short(interface, reader):
        ledger.lost(loss)
    segments = recording.get_num_segments()
    for segment in range(segments):
        if recording.get_num_samples(segment):
            samples, times = _timed(recording, segment, reader, ledger)
            ending = f"segment{segment + 1}" if segments > 1 else ""
            experiment.series += series_of(name, reader.place, channels, samples, times, ending)


def series_of(
    name: str, place: Path, channels: list[Channel], samples: Rows, times: Regular | Rows, ending: str = ""
) -> list[Series]:
    """One for the electrodes that share an offset, and one for each other channel."""
    groups: dict[tuple[object, ...], list[int]] = {}
    for index, channel in enumerate(channels):
        groups.setdefault((channel.offset,) if channel.electrode else (None, index), []).append(index)
    series = []
    for indices in groups.values():
        chosen = [channels[index] for index in indices]
        first = chosen[0]
        what = count(len(chosen), "channel") if len(chosen) > 1 else f"The channel {first.name}"
        series.append(
            Series(
                "_".join(filter(None, [name, first.name * (len(groups) > 1), ending])),
                f"{what} of {place.name}.",
                columns_of(samples, indices),
                times,
                [channel.gain for channel in chosen],
                first.unit,
                first.offset,
                [channel.electrode for channel in chosen if channel.electrode] or None,
            )
        )
    return series


def add_events(neo: Any, reader: Reader, experiment: Experiment) -> None:
    """The marks that Neo finds beside the samples, which NeuroConv leaves out."""
    if own := OWN_EVENTS.get(type(neo).__name__):
        experiment.events += own(neo, reader)
        return
    stem = reader.place.stem
    found = []
    for index, name in enumerate(neo.header["event_channels"]["name"]):
        for segment in range(neo.segment_count(0)):
            ticks, lengths, texts = neo.get_event_timestamps(0, segment, index)
            if ticks is not None and len(ticks):
                lengths = None if lengths is None else neo.rescale_epoch_duration(lengths, "float64", index)
                found.append((name, neo.rescale_event_timestamp(ticks, "float64", index), lengths, texts))
    for name, times, lengths, texts in found:
        if len(times):
            columns = {"label": Column("The event's text or code.", np.asarray(texts, str))}
            if lengths is not None and not np.isnan(lengths).all():
                columns["duration_seconds"] = Column("How long it lasted, where that is given.", lengths)
            experiment.events.append(
                Events(f"{stem}_{name}", f"{name} of {reader.place.name}.", times, columns)
            )


def _neo_kind(recording: Any) -> str:
    return type(getattr(recording, "neo_reader", None)).__name__


def _timed(recording: Any, segment: int, reader: Reader, ledger: Ledger) -> tuple[Rows, Regular | Rows]:
    kind = _neo_kind(recording)
    if kind in OWN_SAMPLES:
        return OWN_SAMPLES[kind](recording, segment, reader, ledger)
    samples = _samples(recording, segment, reader)
    if kind in OWN_TIMES:
        return samples, OWN_TIMES[kind](recording, segment, reader, ledger)
    if blackrock.is_network_timed(recording):
        ledger.warn(
            f"{reader.place.name} is timed by a network clock (PTP). Its first sample is taken to be at "
            "the time origin in its header."
        )
        return samples, blackrock.network_times(recording, segment, reader)
    return samples, _times(recording, segment)


def _samples(recording: Any, segment: int, reader: Reader) -> Rows:
    def read(start: int, stop: int) -> np.ndarray:
        traces = recording.get_traces(segment_index=segment, start_frame=start, end_frame=stop)
        # SpikeInterface flips the samples where gains are negative, which overflows the lowest. Flip them back.
        return -traces if getattr(recording, "inverted_gain", False) else traces

    shape = (recording.get_num_samples(segment), recording.get_num_channels())
    return reader.rows(shape, recording.get_dtype(), read)


def _times(recording: Any, segment: int) -> Regular | Rows:
    if recording.has_time_vector(segment):
        return array_rows(np.asarray(recording.get_times(segment), np.float64))
    return Regular(float(recording.get_start_time(segment)), float(recording.get_sampling_frequency()))


def _channels(recording: Any, interface: Any, stream: str) -> list[Channel]:
    ids = list(recording.get_channel_ids())

    def each(key: str, otherwise: Any) -> list[Any]:
        values = recording.get_property(key)
        return [otherwise] * len(ids) if values is None else list(values)

    names = [str(name or given) for name, given in zip(each("channel_name", ""), ids, strict=True)]
    if len(set(names)) < len(names):
        names = [f"{name}_{given}" for name, given in zip(names, ids, strict=True)]
    places = recording.get_channel_locations() if recording.has_channel_location() else None
    electrodes, groups = set(interface.recording_extractor.get_channel_ids()), each("group_name", "")
    channels = []
    for index, (unit, gain, offset) in enumerate(_scales(recording, each)):
        electrode = None
        if unit == "volts" and ids[index] in electrodes:
            position = None if places is None else (float(places[index][0]), float(places[index][1]))
            electrode = Electrode(f"{stream} {groups[index]}".strip(), names[index], position_um=position)
        channels.append(Channel(names[index], unit, float(gain), float(offset), electrode))
    return channels


def _scales(recording: Any, each: Any) -> list[tuple[str, float, float]]:
    scales = []
    sign = -1 if getattr(recording, "inverted_gain", False) else 1
    for named, gain, offset, microvolts, shift in zip(
        each("physical_unit", "uV"),
        each("gain_to_physical_unit", 1.0),
        each("offset_to_physical_unit", 0.0),
        each("gain_to_uV", None),
        each("offset_to_uV", 0.0),
        strict=True,
    ):
        unit, factor = scale_of(named)
        if microvolts is None:
            scales.append((UNKNOWN_UNIT, 1.0, 0.0))
        elif named in ("V", "Volt", "Volts", "mV", "uV"):
            scales.append((unit, sign * float(microvolts) * 1e-6, float(shift) * 1e-6))
        else:
            scales.append((unit, sign * float(gain) * factor, float(offset) * factor))
    return scales
