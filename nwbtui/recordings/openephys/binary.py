"""The Open Ephys binary format, GUI 0.4 to 1.x: one Experiment for each experiment number."""

import os
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.evidence import Claim
from nwbtui.recordings.channels import split_stream
from nwbtui.recordings.ledger import Ledger
from nwbtui.recordings.listing import files_below
from nwbtui.recordings.model import Events, Experiment, Format, Options, Survey
from nwbtui.recordings.openephys import folders
from nwbtui.recordings.openephys.probes import wired_signals
from nwbtui.recordings.openephys.session import SAMPLES, Recording, Session, Stream, open_session
from nwbtui.recordings.openephys.settings import read_header
from nwbtui.recordings.openephys.start import start_of
from nwbtui.recordings.openephys.structure import ELECTRODE, STRUCTURE
from nwbtui.recordings.openephys.sync import SYNC_MESSAGES
from nwbtui.recordings.openephys.tables import read_events, read_spikes
from nwbtui.recordings.openephys.timing import timeline_of
from nwbtui.recordings.rows import FileRows

# Plug-ins that drive one maker's hardware alone. "Rhythm FPGA" drives boards of two makers.
_MAKERS = {
    "Neuropix": "imec",
    "OneBox": "imec",
    "Acquisition Board": "Open Ephys",
    "Intan": "Intan Technologies",
}
_NOT_HARDWARE = ("File Reader", "Source Sim", "Ephys Socket")


def survey(path: Path, options: Options) -> Survey:
    session = open_session(path, Ledger())
    experiments = list(session.experiments.values())
    streams = [stream for recordings in experiments for each in recordings for stream in each.streams]
    channels = {
        (each.place.node, stream.header.folder.name): len(stream.header.signals)
        for each in experiments[0]
        for stream in each.streams
    }
    return Survey(
        starts={_label(number): start_of(session, each) for number, each in session.experiments.items()},
        channel_count=sum(channels.values()),
        sampling_rate_hz=max((stream.header.rate for stream in streams), default=None),
        duration_seconds=sum(map(_duration, experiments)),
        claims=_claims(session),
        problems=session.ledger.warnings,
        name=_name(path),
    )


def load(path: Path, options: Options, ledger: Ledger) -> list[Experiment]:
    session = open_session(path, ledger)
    return [_experiment(session, number, recordings) for number, recordings in session.experiments.items()]


def _label(number: int) -> str:
    return "" if number == 1 else f"experiment{number}"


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
        if stream.header.source and not stream.header.source.startswith(_NOT_HARDWARE)
    ]
    if not sources:
        return []
    _, source, recording = min(sources, key=lambda entry: entry[0])
    maker = next((maker for plugin, maker in _MAKERS.items() if source.startswith(plugin)), None)
    return [
        Claim(
            field=field,
            value=value,
            confidence="medium",
            source=f"header: {session.show(recording.place.path / STRUCTURE)}",
            quote=f'"source_processor_name": "{source}"',
        )
        for field, value in (("device_name", source), ("manufacturer", maker))
        if value
    ]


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


def _experiment(session: Session, number: int, recordings: list[Recording]) -> Experiment:
    experiment, names = Experiment(_label(number)), _Names(recordings)
    timeline = timeline_of(session, recordings)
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
            times = timeline.clocks[header.folder].times(timeline.zero)
            experiment.series += split_stream(name + suffix, origin, samples, times, signals)
            session.ledger.converted(samples.path)
        for table in recording.tables:
            if table.length and table.sites is None:
                experiment.events += read_events(session, recording, table, timeline, suffix)
            elif table.length:
                for found in read_spikes(session, recording, table, timeline, suffix, wiring, node):
                    if isinstance(found, Events):
                        experiment.events.append(found)
                    else:
                        experiment.spikes.append(found)
        _keep_settings(session, recording, experiment)
        experiment.sources.update(files_below(recording.place.path))
    return experiment


def _keep_settings(session: Session, recording: Recording, experiment: Experiment) -> None:
    place = recording.place
    for path in (place.settings, place.path / STRUCTURE, place.path / SYNC_MESSAGES):
        if not path or path in experiment.sources or not os.path.lexists(path):
            continue
        try:
            experiment.settings[session.show(path)] = read_header(path)
        except NwbtuiError as error:
            session.ledger.left_behind(path, str(error))
        else:
            session.ledger.read_for_metadata(path)
            experiment.sources.add(path)


OPENEPHYS_BINARY = Format("openephys-binary", "Open Ephys", folders.find, folders.widen, survey, load)
