"""A whole patch-clamp ABF file, of which NeuroConv's interface takes one channel."""

import base64
import json
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np
from neo.rawio import AxonRawIO
from neuroconv.tools.icephys import _IcephysSeriesData

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.public_json import Question
from nwbtui.core.text import count
from nwbtui.nwb.neuroconv_formats import abf_commands
from nwbtui.nwb.neuroconv_formats.abf_header import BLOCK, Header, read_header
from nwbtui.nwb.neuroconv_formats.lazy import Deferred, Reader
from nwbtui.nwb.neuroconv_formats.read_guard import place_of
from nwbtui.nwb.neuroconv_formats.signals import scale_of
from nwbtui.recordings.catalogue.entry import read_at
from nwbtui.recordings.catalogue.match import unanswered
from nwbtui.recordings.model import Column, Events, Experiment, Part, Regular, Rows, Series
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.rows import ComputedRows, columns_of, joined

INTERFACE = "AxonIntracellularInterface"
TELEGRAPHED_MODES = {0: "voltage_clamp", 1: "current_clamp", 2: "izero"}
# The mode decides the unit of the series, so it must be one that the response was measured in.
MODES = {"amperes": ["voltage_clamp"], "volts": ["current_clamp", "izero"]}
COMMAND_UNITS = {"voltage_clamp": "volts", "current_clamp": "amperes"}
NO_COMMAND = "none"
TAG_KINDS = {0: "time", 1: "comment", 2: "external", 3: "voice", 4: "new file", 5: "annotation"}
MOST_OTHER_BYTES = 2**22


def arguments_in(path: Path) -> tuple[dict[str, str], dict[str, list[str]]]:
    """The arguments that the header settles, and the clamp modes that each channel could be the response in."""
    neo = AxonRawIO(str(path))
    neo.parse_header()
    channels = neo.header["signal_channels"]
    modes = {
        str(channel["name"]).replace(" ", "") or f"ch{index}": MODES[unit]
        for index, channel in enumerate(channels)
        if (unit := scale_of(channel["units"])[0]) in MODES
    }
    if not modes:
        raise NwbtuiError(
            "wrong_format",
            f"{path} has no channel in volts or amperes, so none can be a cell's response.",
            ["Convert it with --format abf-extracellular."],
        )
    if len(channels) > 1:
        return {}, modes
    (name,) = modes
    known = {"response_channel_name": name}
    inputs = neo._axon_info.get("listADCInfo") or [{}]
    mode = (
        TELEGRAPHED_MODES.get(inputs[0].get("nTelegraphMode")) if inputs[0].get("nTelegraphEnable") else None
    )
    # Amplifiers that do not telegraph their mode leave it at 0, so the channel's unit must agree.
    if mode and mode in modes[name]:
        known["mode"] = mode
    return known, modes


def start_in(path: Path) -> datetime | None:
    neo = AxonRawIO(str(path))
    neo.parse_header()
    stated = neo._axon_info.get("rec_datetime")
    return true_start(None, stated) if stated else None


@dataclass
class Command:
    """An analog output's waveform. A value in `unit` is `sample * gain + offset`.

    `channel` is where the file holds it among the recorded ones. With an `obstacle` it has no samples.
    """

    name: str
    unit: str
    gain: float
    offset: float = 0.0
    channel: int | None = None
    rebuilt: Rows | None = None
    obstacle: str | None = None

    @property
    def description(self) -> str:
        origin = "rebuilt from the protocol" if self.channel is None else "as Clampfit stored it"
        return (
            f"The command of the output {self.name}, {origin}. It does not include a holding level "
            "that was set on the amplifier, or a correction for the junction potential."
        )


def command_question(interface: Any, part: Part) -> Question | None:
    commands = _commands(interface._reader, read_header(place_of(part), interface._reader))
    return _paired(interface, part, commands)[1]


def duration(neo: Any) -> float:
    """Up to the end of the last sweep, with the time between sweeps."""
    return float(_starts(neo)[-1] + _lengths(neo)[-1] / neo.get_signal_sampling_rate(0))


def add_file(interface: Any, reader: Reader, nwbfile: Any, experiment: Experiment, ledger: Ledger) -> None:
    """The response with its command, the other channels and outputs, the tags and the header."""
    neo, place = interface._reader, reader.place
    header = read_header(place, neo)
    whole = joined([_sweep(neo, number, reader) for number in range(neo.segment_count(0))])
    times, commands = _times(neo), _commands(neo, header)
    paired, question = _paired(interface, reader.part, commands)
    if question:
        raise unanswered(question)
    for index, channel in enumerate(neo.header["signal_channels"]):
        unit, gain, offset = _scale(channel)
        if index == interface._response_channel_index:
            signals = [(columns_of(whole, [index]), gain, offset)]
            if paired and paired.channel is not None:
                signals.append((columns_of(whole, [paired.channel]), paired.gain, paired.offset))
            elif paired and paired.rebuilt:
                signals.append((paired.rebuilt, paired.gain, paired.offset))
            _add_sweeps(interface, nwbfile, signals, times, paired.description if paired else "")
            continue
        name = f"{place.stem}_{channel['name']}"
        description = f"The channel {channel['name']} of {place.name}."
        experiment.series.append(
            Series(name, description, columns_of(whole, [index]), times, [gain], unit, offset)
        )
    for each in commands:
        if each is not paired and each.rebuilt:
            name = f"{place.stem}_{each.name}"
            experiment.series.append(
                Series(name, each.description, each.rebuilt, times, [each.gain], each.unit, stimulus=True)
            )
            ledger.warn(f"The command {each.name} of {place.name} is stored, and not linked to the response.")
    if header.tags:
        experiment.events.append(_tags(header, place))
    stated = neo._axon_info | {"listTag": header.tags}
    experiment.settings[f"{place.name} header"] = json.dumps(stated, default=_plain, indent=1)
    lacking = _lacking(neo, header, commands) + _keep_other_bytes(place, header, whole, experiment)
    for what in lacking:
        ledger.warn(f"{place.name} is converted but for {what}.")
    if lacking:
        ledger.left_behind(place, f"converted but for {'; '.join(lacking)}")


def _commands(neo: Any, header: Header) -> list[Command]:
    channels, lengths = neo.header["signal_channels"], _lengths(neo)
    names = [str(name).replace(" ", "") for name in channels["name"]]
    commands = []
    for number, output in enumerate(header.outputs):
        # Clampfit can store an output's waveform as a channel with this name, and may then drop its epochs.
        if (stored := f"AO#{number}") in names:
            index = names.index(stored)
            commands.append(Command(output.name, *_scale(channels[index]), channel=index))
        elif abf_commands.is_used(output):
            obstacle = abf_commands.obstacle(header, output, lengths)
            rebuilt = None if obstacle else abf_commands.waveform(output, lengths)
            commands.append(Command(output.name, *scale_of(output.unit), rebuilt=rebuilt, obstacle=obstacle))
    return commands


def _paired(interface: Any, part: Part, commands: list[Command]) -> tuple[Command | None, Question | None]:
    """The file does not say which output drove which cell, so that is asked unless there is one of each."""
    fitting = [each for each in commands if each.unit == COMMAND_UNITS.get(interface._mode)]
    if all(each.obstacle for each in fitting):
        return None, None
    units = [_scale(channel)[0] for channel in interface._signal_channels]
    choices: dict[str, Command | None] = {**{each.name: each for each in fitting}, NO_COMMAND: None}
    answer = part.answers.get("command", "")
    for choice, command in choices.items():
        if _bare(choice) == _bare(answer):
            return command, None
    if not answer and len(fitting) == units.count(units[interface._response_channel_index]) == 1:
        return fitting[0], None
    name = place_of(part).name
    return None, Question(
        field=f"reader.{name}.command" if part.companion else "reader.command",
        prompt=f"Which output of {name} commanded the cell on {interface._response_channel_name}?",
        choices=list(choices),
    )


def _bare(name: str) -> str:
    return name.replace(" ", "").casefold()


def _add_sweeps(
    interface: Any, nwbfile: Any, signals: list[tuple[Rows, float, float]], times: Regular | Rows, about: str
) -> None:
    """`signals` are the response and any command, each with its gain and offset.

    NeuroConv would load every sample and its time. It gets stand-ins, and each series then gets its rows.
    """
    lengths = _lengths(interface._reader)
    ranges = list(zip(np.cumsum([0, *lengths[:-1]]).tolist(), lengths, strict=True))
    stand_ins = [
        _IcephysSeriesData(
            data=np.broadcast_to(np.zeros(1, rows.dtype), rows.shape[:1]),
            timestamps=np.arange(3.0),
            conversion=gain,
            offset=offset,
        )
        for rows, gain, offset in signals
    ]
    interface._has_stimulus = len(signals) > 1
    interface._get_icephys_series_data = lambda: (*[*stand_ins, None][:2], ranges)
    metadata = interface.get_metadata()
    for entry in metadata["Icephys"].get("PatchClampStimulusSeries", {}).values():
        entry["description"] = about
    before = {each.object_id for each in (*nwbfile.acquisition.values(), *nwbfile.stimulus.values())}
    interface.add_to_nwbfile(nwbfile=nwbfile, metadata=metadata)
    after = (*nwbfile.acquisition.values(), *nwbfile.stimulus.values())
    for series, (rows, _, _) in zip(
        [each for each in after if each.object_id not in before], signals, strict=True
    ):
        fields = series.fields
        fields["data"] = Deferred(_flat(rows))
        if isinstance(times, Regular):
            fields.update(starting_time=times.start, rate=times.rate)
        else:
            for key in ("starting_time", "starting_time_unit", "rate"):
                fields.pop(key, None)
            fields.update(timestamps=Deferred(times), timestamps_unit="seconds", interval=1)


def _flat(rows: Rows) -> Rows:
    return ComputedRows(rows.shape[:1], rows.dtype, lambda start, stop: rows.read(start, stop)[:, 0])


def _tags(header: Header, place: Path) -> Events:
    counts, texts, kinds = zip(*header.tags, strict=True)
    columns = {
        "text": Column("The tag's comment.", np.array(texts, object)),
        "kind": Column(
            "What made the tag.", np.array([TAG_KINDS.get(each, str(each)) for each in kinds], object)
        ),
    }
    return Events("Tags", f"The tags of {place.name}.", np.array(counts) * header.tick, columns)


def _lacking(neo: Any, header: Header, commands: list[Command]) -> list[str]:
    lacking = [f"the command {each.name}, as {each.obstacle}" for each in commands if each.obstacle]
    undivided = header.episodic and header.sweeps > neo.segment_count(0)
    others = {
        "its protocol, whose header is older than ABF 1.6": header.old,
        f"the times of its {header.sweeps:,} sweeps, which it does not list: they are joined into one": undivided,
        "its second sampling rate: all times go by the first": header.two_rates,
        "the pattern of its digital outputs": header.episodic and header.digital,
        "the changes of settings during the recording": header.changes,
        "its voice tags": header.voice_tags,
        "its annotations": header.annotations,
    }
    return lacking + [what for what, found in others.items() if found]


def _keep_other_bytes(place: Path, header: Header, whole: Rows, experiment: Experiment) -> list[str]:
    """Whatever lies before and after the samples is kept as it is. Gives what has not been made sense of."""
    size = place.stat().st_size
    after = header.samples_at + whole.shape[0] * whole.shape[1] * whole.dtype.itemsize
    lacking = []
    if header.samples > whole.shape[0] * whole.shape[1]:
        lacking.append(f"{count(header.samples - whole.shape[0] * whole.shape[1], 'sample')} in no sweep")
    if size - header.end >= BLOCK:
        lacking.append(f"{count(size - header.end, 'byte')} after its samples and tags")
    if (others := header.samples_at + size - after) > MOST_OTHER_BYTES:
        return lacking or [f"{count(others, 'byte')} that are not samples"]
    kept = {
        "before_samples": read_at(place, 0, header.samples_at),
        "after_samples": read_at(place, after, size - after),
    }
    experiment.settings[f"{place.name} other bytes"] = json.dumps(
        {f"{key}_base64": base64.b64encode(content).decode() for key, content in kept.items()}
    )
    return lacking


def _scale(channel: Any) -> tuple[str, float, float]:
    """NeuroConv takes a unit that it does not know, such as µV, for the SI unit."""
    unit, factor = scale_of(channel["units"])
    return unit, float(channel["gain"]) * factor, float(channel["offset"]) * factor


def _lengths(neo: Any) -> list[int]:
    return [int(neo.get_signal_size(0, number, 0)) for number in range(neo.segment_count(0))]


def _starts(neo: Any) -> np.ndarray:
    starts = np.array([neo.get_signal_t_start(0, number, 0) for number in range(neo.segment_count(0))], float)
    # Where times count the samples of all channels together, Neo takes them for those of one.
    unit = neo._axon_info.get("protocol", neo._axon_info)["fSynchTimeUnit"]
    return starts if unit else starts / len(neo.header["signal_channels"])


def _sweep(neo: Any, number: int, reader: Reader) -> Rows:
    channels = neo.header["signal_channels"]
    shape = (neo.get_signal_size(0, number, 0), len(channels))
    return reader.rows(
        shape, channels["dtype"][0], lambda low, high: neo.get_analogsignal_chunk(0, number, low, high, 0)
    )


def _times(neo: Any) -> Regular | Rows:
    rate = float(neo.get_signal_sampling_rate(0))
    starts = _starts(neo)
    edges = np.cumsum([0, *_lengths(neo)])
    if np.abs((starts - starts[0]) * rate - edges[:-1]).max() < 0.01:
        return Regular(float(starts[0]), rate)

    def compute(start: int, stop: int) -> np.ndarray:
        rows = np.arange(start, stop)
        sweep = np.searchsorted(edges, rows, "right") - 1
        return starts[sweep] + (rows - edges[sweep]) / rate

    return ComputedRows((int(edges[-1]),), np.dtype(np.float64), compute)


def _plain(value: Any) -> Any:
    if isinstance(value, bytes):
        return value.rstrip(b"\0").decode("latin-1")
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)


def true_start(interface: Any, stated: datetime) -> datetime:
    """ABF counts milliseconds, and Neo's arithmetic leaves them a microsecond short."""
    return stated.replace(microsecond=0) + timedelta(milliseconds=round(stated.microsecond / 1000))


def neo_of(interface: Any) -> Any:
    return interface._reader
