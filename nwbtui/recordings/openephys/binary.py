"""The Open Ephys binary format, GUI 0.4 to 1.x: one Experiment for each experiment number."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.evidence import Claim
from nwbtui.recordings.channels import split_stream
from nwbtui.recordings.header_text import read_header_text
from nwbtui.recordings.listing import files_below
from nwbtui.recordings.model import Events, Experiment, Format, Options, Spikes, Survey
from nwbtui.recordings.openephys import folders
from nwbtui.recordings.openephys.finished import note_signs
from nwbtui.recordings.openephys.hardware import hardware_claims, is_hardware
from nwbtui.recordings.openephys.layout import (
    SAMPLES,
    Recording,
    Session,
    Stream,
    Table,
    label_of,
    open_session,
    warn_of_outliers,
)
from nwbtui.recordings.openephys.legacy import start as legacy_start
from nwbtui.recordings.openephys.legacy.nodes import Node, open_nodes
from nwbtui.recordings.openephys.legacy.reader import add_nodes, channels_in
from nwbtui.recordings.openephys.probes import wired_signals
from nwbtui.recordings.openephys.start import start_of
from nwbtui.recordings.openephys.streams import Streams
from nwbtui.recordings.openephys.structure import ELECTRODE, STRUCTURE
from nwbtui.recordings.openephys.sync import SYNC_MESSAGES
from nwbtui.recordings.openephys.tables import read_events, read_spikes, stream_of
from nwbtui.recordings.openephys.timing import is_blank, timeline_of
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.rows import FileRows


def survey(path: Path, options: Options) -> Survey:
    session = open_session(path, Ledger())
    note_signs(session)
    experiments = list(session.experiments.values())
    streams = [stream for recordings in experiments for each in recordings for stream in each.streams]
    channels = {
        (each.place.node, stream.header.folder.name): len(stream.header.signals)
        for each in experiments[0]
        for stream in each.streams
    }
    legacy = open_nodes(session)
    starts = {number: legacy_start.start_of(session, nodes) for number, nodes in legacy.items()}
    starts |= {number: start_of(session, each) for number, each in session.experiments.items()}
    return Survey(
        starts={label_of(number): starts[number] for number in sorted(starts)},
        channel_count=sum(channels.values()) + channels_in(legacy.get(min(session.experiments), [])),
        sampling_rate_hz=max((stream.header.rate for stream in streams), default=None),
        duration_seconds=sum(map(_duration, experiments)),
        claims=_claims(session),
        problems=session.ledger.warnings,
        signs=session.ledger.signs,
        name=_name(path),
    )


def load(path: Path, options: Options, ledger: Ledger) -> list[Experiment]:
    session = open_session(path, ledger)
    legacy = open_nodes(session)
    return [
        _experiment(session, number, session.experiments.get(number, []), legacy.get(number, []))
        for number in sorted(session.experiments.keys() | legacy.keys())
    ]


def _name(path: Path) -> str | None:
    """The session's name, and then those of the levels that tell this part from the others beside it."""
    session = folders.session_folder(path)
    if session == path or not session.name:
        return None
    forks = {Path(os.path.commonpath([path, other])) for other in folders.recordings_beside(path)}
    levels = [level.name for level in reversed([path, *path.parents]) if level.parent in forks]
    return "_".join([session.name, *(name for name in levels if not re.fullmatch(r"experiment\d+", name))])


def _duration(recordings: list[Recording]) -> float:
    """Record Nodes run side by side, so the longest counts."""
    nodes: dict[Path, float] = {}
    for each in recordings:
        seconds = max((stream.frames / stream.header.rate for stream in each.streams), default=0.0)
        nodes[each.place.node] = nodes.get(each.place.node, 0.0) + seconds
    return max(nodes.values())


def _claims(session: Session) -> list[Claim]:
    """The source of the first electrodes, or failing that of any signal, unless it only replays data."""
    sources = [
        (all(signal.kind != ELECTRODE for signal in stream.header.signals), stream.header.source, each)
        for recordings in session.experiments.values()
        for each in recordings
        for stream in each.streams
        if is_hardware(stream.header.source)
    ]
    if not sources:
        return []
    _, source, recording = min(sources, key=lambda entry: entry[0])
    header = session.show(recording.place.path / STRUCTURE)
    return hardware_claims(source, header, f'"source_processor_name": "{source}"')


@dataclass
class _Names:
    """Names that tell the Record Node or the recording only where an experiment has several."""

    recordings: list[Recording]

    def node(self, recording: Recording) -> str:
        several = len({each.place.node for each in self.recordings}) > 1
        return f"_{recording.place.node.name.replace(' ', '')}" if several else ""

    def suffix(self, recording: Recording) -> str:
        several = max(Counter(each.place.node for each in self.recordings).values()) > 1
        return self.node(recording) + (f"_{recording.place.path.name}" if several else "")

    def stream(self, recording: Recording, stream: Stream) -> str:
        twins = sum(other.header.name == stream.header.name for other in recording.streams) > 1
        return (stream.header.folder.name if twins else stream.header.name).replace(" ", "_")


def _experiment(session: Session, number: int, recordings: list[Recording], legacy: list[Node]) -> Experiment:
    """`legacy` are Record Nodes that wrote .continuous files. Their sample numbers count from the same Play."""
    experiment = Experiment(label_of(number))
    streams = Streams()
    zero = _add_recordings(session, recordings, experiment, streams) if recordings else None
    add_nodes(session, legacy, experiment, zero, streams)
    adrift = streams.finish(experiment)
    if len({stream.header.key for each in recordings for stream in each.streams if stream.recorded}) > 1:
        for shown in adrift:
            session.ledger.warn(
                f"{shown} was not synchronised, so its times may drift from those of other streams."
            )
    warn_of_outliers(session, number)
    return experiment


def _add_recordings(
    session: Session, recordings: list[Recording], experiment: Experiment, streams: Streams
) -> float:
    """Gives time zero, in seconds from Play."""
    names, timeline = _Names(recordings), timeline_of(session, recordings)
    for recording in recordings:
        node, suffix = names.node(recording), names.suffix(recording)
        wiring = {}
        for stream in recording.streams:
            header, name = stream.header, names.stream(recording, stream)
            signals = wiring[header.folder] = wired_signals(session, header, name + node, recording.settings)
            if not stream.frames:
                continue
            samples = FileRows(header.folder / SAMPLES, np.dtype("<i2"), (stream.frames, len(signals)))
            origin = f"the Open Ephys stream {session.show(header.folder)}"
            origin += f" (signal chain: {header.history})" if header.history else ""
            clock, seen = (
                timeline.clocks[header.folder],
                streams.note(header.key[0], header.name, header.rate),
            )
            seen.recorded(recording.place.path.name, clock, timeline.zero)
            if not clock.stamped:
                seen.unsynchronised.append(session.show(header.folder))
            times, file = clock.times(timeline.zero), session.show(samples.path)
            experiment.series += split_stream(name + suffix, origin, samples, times, signals, seen.key, file)
            session.ledger.converted(samples.path)
        for table in recording.tables:
            if not table.length:
                continue
            tables: Sequence[Events | Spikes] = (
                read_events(session, recording, table, timeline, suffix)
                if table.sites is None
                else read_spikes(session, recording, table, timeline, suffix, wiring, node)
            )
            for found in tables:
                if isinstance(found, Events):
                    found.has_lines = {"line", "state"} <= found.columns.keys()
                    found.stream = _stream_key(table, recording, streams, found.has_lines)
                    experiment.events.append(found)
                else:
                    found.stream = _stream_key(table, recording, streams, False)
                    experiment.spikes.append(found)
        _keep_settings(session, recording, experiment)
        experiment.sources.update(files_below(recording.place.path))
    return timeline.zero


def _stream_key(table: Table, recording: Recording, streams: Streams, has_lines: bool) -> str:
    """A plug-in numbers its lines as the hardware does, so they count as a stream of their own on that clock."""
    stream, folder = stream_of(table, recording), table.header.folder.parent.name
    key = streams.note(stream.header.key[0], stream.header.name, stream.header.rate).key if stream else None
    if not has_lines or (stream and stream.header.folder.name == folder):
        return key or ""
    named = None if stream else re.fullmatch(r".+-(\d+)\.(.+)", folder)
    source, name = named.groups() if named and table.header.stream_name else ("", folder)
    seen = streams.note(source, name, table.header.rate)
    seen.follows = key
    if not stream and (stamps := table.arrays.get("timestamps")) and stamps.length and not is_blank(stamps):
        seen.corrected = True
    return seen.key


def _keep_settings(session: Session, recording: Recording, experiment: Experiment) -> None:
    place = recording.place
    for path in (place.settings, place.path / STRUCTURE, place.path / SYNC_MESSAGES):
        if not path or path in experiment.sources or not os.path.lexists(path):
            continue
        try:
            experiment.settings[session.show(path)] = read_header_text(path)
        except NwbtuiError as error:
            session.ledger.left_behind(path, str(error))
        else:
            session.ledger.read_for_metadata(path)
            experiment.sources.add(path)


OPENEPHYS_BINARY = Format("openephys-binary", "Open Ephys", folders.find, folders.widen, survey, load)
