"""The streams of a file that release 0.1.0 wrote, which only its names, descriptions and kept headers tell."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from posixpath import basename
from typing import Any

import numpy as np

from nwbtui.core.decode import as_text
from nwbtui.nwb.clocks.record import Streams, column_edges, ends_of, streams_of, text_of, times_in
from nwbtui.nwb.write.contents import Contents, legal_name
from nwbtui.recordings.intan.signals import OUTPUTS, STREAM
from nwbtui.recordings.model import Column, Events, Experiment, Regular, Series, Spikes, StreamClock
from nwbtui.recordings.openephys import streams as openephys
from nwbtui.recordings.rows import ComputedRows
from nwbtui.recordings.spikeglx.folders import pair_of
from nwbtui.recordings.spikeglx.meta import parse_meta
from nwbtui.recordings.spikeglx.runs import Stream
from nwbtui.recordings.spikeglx.signals import channels_of
from nwbtui.recordings.spikeglx.sync import SyncInput, Wave, clocks_of, stream_names, sync_input

_SETTING = re.compile(r"The acquisition software's file (.+)\.")
_SPIKEGLX = re.compile(r"the (?:SpikeGLX|CatGT) file (.+?\.bin)\.")
_BINARY = re.compile(
    r"the Open Ephys stream ((?:.*/)?)continuous/(.+?)(?: \(signal chain: |\.$|\. Columns: )"
)
_LEGACY = re.compile(r"the Open Ephys stream (\d+)_?(.*?) of .*, recording (\d+)")
_INTAN = re.compile(r"(Wideband|Low-passed|High-passed) amplifier voltages\.|.* of the (board|headstages)\.")


@dataclass
class Rebuilt:
    """The file as a reader would now give it, as far as its times go. `complete` if all of them have a stream."""

    file: Any
    experiment: Experiment = field(default_factory=Experiment)
    contents: Contents = field(default_factory=Contents)

    @property
    def streams(self) -> Streams:
        return streams_of(self.experiment.streams, self.contents).model_copy(update={"first_release": True})

    @property
    def complete(self) -> bool:
        read = self.experiment
        timed: list[Series | Events | Spikes] = [*read.series, *read.events, *read.spikes]
        return all(each.stream for each in timed)


def rebuild(file: Any, written: list[str], with_pulses: bool = False) -> Rebuilt:
    """`written` are the arrays that the conversion wrote. `with_pulses` may read a channel of the samples."""
    rebuilt = Rebuilt(file)
    experiment, contents = rebuilt.experiment, rebuilt.contents
    for name in file.get("scratch", ()):
        kept = file["scratch"][name]
        if named := _SETTING.fullmatch(as_text(kept.attrs.get("notes", kept.attrs.get("description", "")))):
            experiment.settings[named[1]] = text_of(kept)
    for path, _, leaf in (each.rpartition("/") for each in written if each in file):
        group = file[path]
        about, kind = (
            as_text(group.attrs.get("description", "")),
            as_text(group.attrs.get("neurodata_type", "")),
        )
        if leaf == "timestamp" and kind == "EventsTable":
            columns = {
                key: Column("", group[key][:])
                for key in ("line", "state", "sample_number", "sample_index")
                if key in group
            }
            contents.events[path] = Events(basename(path), about, group[leaf][:], columns)
        elif leaf == "data" and kind in ("ElectricalSeries", "TimeSeries", "SpikeEventSeries"):
            samples = ComputedRows(group[leaf].shape, group[leaf].dtype, np.arange)
            if kind == "SpikeEventSeries":
                contents.spikes[path] = Spikes(basename(path), about, group["timestamps"][:], samples, [], [])
                continue
            listed = about.partition(" Columns: ")[2].removesuffix(".")
            channels = [name.partition(" (")[0] for name in listed.split(", ") if name]
            contents.series[path] = Series(
                basename(path), about, samples, times_in(group), [], channels=channels
            )
    experiment.series, experiment.events = list(contents.series.values()), list(contents.events.values())
    experiment.spikes = list(contents.spikes.values())
    if any(name.endswith(".meta") for name in experiment.settings):
        _spikeglx(rebuilt, with_pulses)
    elif any("the Open Ephys stream " in each.description for each in experiment.series):
        _openephys(experiment)
    elif any(_INTAN.match(each.description) for each in experiment.series):
        _intan(experiment)
    return rebuilt


def _spikeglx(rebuilt: Rebuilt, with_pulses: bool) -> None:
    experiment, files = rebuilt.experiment, {}
    for series in experiment.series:
        named = _SPIKEGLX.search(series.description)
        text = named and experiment.settings.get(named[1].removesuffix("bin") + "meta")
        if named and text and (pair := pair_of(Path(named[1]))) and isinstance(series.times, Regular):
            series.file, stream = named[1], Stream(pair, parse_meta(text), 0)
            stream.first = stream.stated_first or 0.0
            files[series.file] = (stream, series.times.start)
    names = dict(zip(files, stream_names([stream for stream, _ in files.values()]), strict=True))
    paths: dict[str, list[str]] = {}
    for path, series in rebuilt.contents.series.items():
        series.stream = names.get(series.file, "")
        paths.setdefault(series.file, []).append(path)
    for events in experiment.events:
        if (named := _SPIKEGLX.search(events.description)) and named[1] in names:
            events.stream = names[named[1]]
            events.has_lines = bool(files[named[1]][0].pair.band) or "digital lines" in events.description
    waves: dict[str, list[Wave]] = {}
    for name, (stream, start) in files.items():
        try:
            sync = sync_input(stream, channels_of(stream.pair, stream.meta))
        except ValueError:
            sync = None
        rows = np.concatenate(
            [np.empty(0, int), *_rises(rebuilt, paths[name], sync if with_pulses else None)]
        )
        waves.setdefault(names[name], []).append(Wave(stream, start, sync, start + rows / stream.rate))
    experiment.streams = clocks_of(waves)


def _rises(rebuilt: Rebuilt, paths: list[str], sync: SyncInput | None) -> Iterator[np.ndarray]:
    """From the sampled word or channel, as a large file or an early probe may have no table of its edges."""
    for path in paths:
        series = rebuilt.contents.series[path]
        if sync is None or sync.channel.signal.name not in series.channels:
            continue
        column = series.channels.index(sync.channel.signal.name)
        word = f"in {sync.channel.signal.name} of the"
        tables = [
            each.columns
            for each in rebuilt.experiment.events
            if word in each.description and each.description.endswith(f" file {series.file}.")
        ]
        if tables and sync.bit is not None and (own := tables[0]["line"].values == sync.line).any():
            yield tables[0]["sample_index"].values[own & (tables[0]["state"].values == 1)]
        else:
            rows, states = column_edges(
                rebuilt.file[path], column, sync.volts if sync.bit is None else 0.5, sync.bit
            )
            yield rows[states]


def _openephys(experiment: Experiment) -> None:
    streams, headers = openephys.Streams(), _stream_headers(experiment)
    by_folder: dict[str, openephys.Seen] = {}
    for series in experiment.series:
        start = ends_of(series.times, series.samples.shape[0])[0]
        rate = series.times.rate if isinstance(series.times, Regular) else 0.0
        if (named := _BINARY.search(series.description)) and named[2] in headers:
            folder, take = named[2], basename(named[1].rstrip("/"))
            seen = streams.note(*headers[folder])
            series.file = f"{named[1]}continuous/{folder}/continuous.dat"
        elif named := _LEGACY.search(series.description):
            folder, take = named[1], f"recording{named[3]}"
            rate = rate or 1 / float(np.median(np.diff(series.times.read(0, 1024))))  # type: ignore[union-attr]
            seen = streams.note(named[1], named[2] or named[1], rate)
            by_folder.setdefault(f"{named[1]}_{named[2]}", seen)
        else:
            continue
        series.stream = seen.key
        seen.starts.setdefault(take, start)
        by_folder.setdefault(legal_name(folder), seen)
    for events in experiment.events:
        fitting = [name for name in by_folder if f"{events.name}_".startswith(f"TTL_{name}_")]
        if fitting and {"line", "state"} <= events.columns.keys():
            seen = by_folder[max(fitting, key=len)]
            events.stream, events.has_lines = seen.key, True
            # Times that are not sample number over rate are the GUI's.
            numbers = events.columns.get("sample_number")
            seen.corrected |= numbers is None or bool(
                np.ptp(events.times - numbers.values / seen.rate) > 1e-6
            )
    for seen in streams.seen.values():
        seen.stamped = [seen.corrected]
    streams.finish(experiment)
    main = experiment.streams[0].name if experiment.streams else ""
    for events in experiment.events:
        # The GUI counts messages in the samples of its main stream.
        events.stream = events.stream or (main if events.name.startswith("Messages") else "")


def _stream_headers(experiment: Experiment) -> dict[str, tuple[int, str, float]]:
    """By each stream's folder, its source's id, its name and its rate."""
    found = {}
    for text in (text for name, text in experiment.settings.items() if name.endswith("structure.oebin")):
        for entry in json.loads(text, strict=False).get("continuous") or []:
            folder = re.split(r"[/\\]", entry.get("folder", entry.get("folder_name")).rstrip("/\\"))[-1]
            name = str(entry.get("stream_name") or folder)
            found[folder] = (int(entry.get("source_processor_id", 0)), name, float(entry["sample_rate"]))
    return found


def _intan(experiment: Experiment) -> None:
    for series in experiment.series:
        series.stream = STREAM
    for events in experiment.events:
        if events.name in ("DigitalIn_edges", "DigitalOut_edges"):
            events.stream, events.has_lines = STREAM if events.name == "DigitalIn_edges" else OUTPUTS, True
    rate = max(
        (each.times.rate for each in experiment.series if isinstance(each.times, Regular)), default=30_000.0
    )
    experiment.streams = [StreamClock(STREAM, rate), StreamClock(OUTPUTS, rate, follows=STREAM)]
