"""structure.oebin: what a binary recording holds, with the differences between GUI versions evened out."""

import json
import re
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

from nwbtui.core.errors import malformed
from nwbtui.recordings.channels import Signal
from nwbtui.recordings.header_text import read_header_text
from nwbtui.recordings.openephys.sync import StreamKey

STRUCTURE = "structure.oebin"
ELECTRODE = "Electrode"

_KINDS = {0: ELECTRODE, 1: "AUX", 2: "ADC"}
_VOLTAGES = {"", "v", "mv", "uv", "µv", "μv", "volts", "microvolts"}

Entry = dict[str, Any]


@dataclass(frozen=True)
class StreamHeader:
    """`source_indices` are the channels' places at their source, by which older spike headers name them."""

    folder: Path
    name: str
    key: StreamKey
    source: str
    node_id: str
    rate: float
    signals: list[Signal]
    source_indices: list[object]
    history: str


@dataclass(frozen=True)
class TableHeader:
    """A folder of events or spikes, whose sample numbers are those of the stream that it names."""

    folder: Path
    name: str
    description: str
    source: str
    rate: float
    stream_name: str | None
    stream_key: StreamKey | None


@dataclass(frozen=True)
class SpikeSite:
    """One electrode, stereotrode or tetrode. GUI 0.6 gives its `signals`; earlier ones give `sources`."""

    name: str
    signals: list[Signal]
    sources: list[tuple[StreamKey, int]]


@dataclass(frozen=True)
class Structure:
    streams: list[StreamHeader]
    events: list[TableHeader]
    spikes: list[tuple[TableHeader, list[SpikeSite]]]


def read_structure(recording: Path) -> Structure:
    path = recording / STRUCTURE
    text = read_header_text(path)
    try:
        header = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        raise malformed(path, "it is not whole JSON" if text.strip() else "it is empty") from None
    try:
        if not {"continuous", "events", "spikes"} & header.keys():
            raise ValueError("it lists no streams, events or spikes")
        streams = [_stream(recording, entry) for entry in header.get("continuous") or []]
        if len({stream.folder for stream in streams}) < len(streams):
            raise ValueError("two of its streams share a folder")
        return Structure(
            streams,
            [_table(recording / "events", entry, None) for entry in header.get("events") or []],
            [_spikes(recording / "spikes", entry) for entry in header.get("spikes") or []],
        )
    except KeyError as error:
        raise malformed(path, f"an entry has no {error}") from None
    except ValueError as error:
        raise malformed(path, str(error)[:200]) from None
    except (TypeError, AttributeError, IndexError, OverflowError, RecursionError):
        raise malformed(path, "it is not laid out as Open Ephys writes it") from None


def _folder(parent: Path, entry: Entry) -> Path:
    name = entry["folder"] if "folder" in entry else entry["folder_name"]
    inner = PureWindowsPath(name)  # which splits at either slash, and knows drives
    if inner.anchor or not inner.parts or ".." in inner.parts or re.search("[\0\ud800-\udfff]", name):
        raise ValueError(f"the folder {name!r} is not inside the recording")
    return parent.joinpath(*inner.parts)


def _amount(entry: Entry, key: str, least: float) -> float:
    value = entry[key]
    if isinstance(value, bool) or not isinstance(value, int | float) or not least <= abs(value) < 1e9:
        raise ValueError(f"{key} is {value!r}")
    return float(value)


def _rate(entry: Entry) -> float:
    if (rate := _amount(entry, "sample_rate", 1e-3)) < 0:
        raise ValueError(f"sample_rate is {rate}")
    return rate


def _stream(recording: Path, entry: Entry) -> StreamHeader:
    folder, channels = _folder(recording / "continuous", entry), entry["channels"]
    if entry.get("num_channels", len(channels)) != len(channels):
        raise ValueError(
            f"{folder.name} has num_channels {entry['num_channels']!r} but lists {len(channels)}"
        )
    source = str(entry.get("source_processor_name", ""))
    part = entry.get("stream_name", entry.get("source_processor_sub_idx", 0))
    return StreamHeader(
        folder=folder,
        name=str(entry.get("stream_name") or folder.name),
        key=(int(entry.get("source_processor_id", 0)), str(part)),
        source=source,
        node_id=str(entry.get("recorded_processor_id")),
        rate=_rate(entry),
        signals=_named_apart([signal_of(channel, source) for channel in channels]),
        source_indices=[channel.get("source_processor_index") for channel in channels],
        history=str(channels[0].get("history", "")) if channels else "",
    )


def signal_of(channel: Entry, source: str) -> Signal:
    """`units` is often empty or wrong, so the kind of channel decides between microvolts and volts."""
    name, gain = str(channel["channel_name"]), _amount(channel, "bit_volts", 1e-30)
    units, about = str(channel.get("units") or "").strip(), str(channel.get("description", "")).lower()
    if re.search(r"(^|[_ -])SYNC$", name, re.IGNORECASE) and gain == 1:
        return Signal(name, "Sync", gain, "dimensionless")
    if units.lower() not in _VOLTAGES:
        return Signal(name, "Sensor", gain, units)
    if "NI-DAQ" in source or "nidaq" in about:
        kind = "Analog"
    elif channel.get("type") in _KINDS:
        kind = _KINDS[channel["type"]]
    elif match := re.search(r"(?:^|[^A-Z])(AUX|ADC)[ _]?\d*$", name.upper()):
        kind = match[1]
    elif about.startswith("aux"):
        kind = "AUX"
    else:
        kind = "ADC" if about.startswith("adc") or units == "V" else ELECTRODE
    return Signal(name, kind, gain * 1e-6 if kind == ELECTRODE else gain)


def _named_apart(signals: list[Signal]) -> list[Signal]:
    """Two channels of one name would otherwise become one electrode."""
    seen = set()
    for index, signal in enumerate(signals):
        if signal.name in seen:
            signals[index] = Signal(f"{signal.name} (column {index})", signal.kind, signal.gain, signal.unit)
        seen.add(signal.name)
    return signals


def _table(parent: Path, entry: Entry, key: StreamKey | None) -> TableHeader:
    folder = _folder(parent, entry)
    for fact in entry.get("channel_metadata") or []:
        if fact.get("identifier") == "source.channel.identifier.full":
            key = (int(fact["value"][1]), str(fact["value"][2]))
    return TableHeader(
        folder=folder,
        name=str(entry.get("channel_name") or entry.get("name") or folder.name),
        description=str(entry.get("description", "")),
        source=str(entry.get("source_processor", "")),
        rate=_rate(entry),
        stream_name=str(entry["stream_name"]) if "stream_name" in entry else None,
        stream_key=key,
    )


def _spikes(parent: Path, entry: Entry) -> tuple[TableHeader, list[SpikeSite]]:
    if "source_channels" in entry:
        signals = [
            Signal(str(channel["name"]), ELECTRODE, _amount(channel, "bit_volts", 1e-30) * 1e-6)
            for channel in entry["source_channels"]
        ]
        header = _table(parent, entry, None)
        return header, [SpikeSite(header.name, signals, [])]
    sites = [
        SpikeSite(str(site["channel_name"]), [], [_source(info) for info in site["source_channel_info"]])
        for site in entry.get("channels", [])
    ]
    return _table(parent, entry, sites[0].sources[0][0] if sites else None), sites


def _source(info: Entry) -> tuple[StreamKey, int]:
    key = (int(info["source_processor_id"]), str(info["source_processor_sub_idx"]))
    return key, int(info["source_processor_channel"])
