"""The legacy Open Ephys format, GUI 0.3 to 1.x: one Experiment for each experiment number."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.evidence import Claim
from nwbtui.core.text import count
from nwbtui.recordings.header_text import read_header_text
from nwbtui.recordings.listing import Listing
from nwbtui.recordings.model import Experiment, Format, Options, Survey
from nwbtui.recordings.openephys import folders
from nwbtui.recordings.openephys.hardware import hardware_claims, is_hardware
from nwbtui.recordings.openephys.layout import (
    Session,
    label_of,
    note_unlistable,
    nothing_in,
    warn_of_outliers,
)
from nwbtui.recordings.openephys.legacy.nodes import SUFFIXES, Node, is_node, nodes_in, open_nodes
from nwbtui.recordings.openephys.legacy.records import SAMPLES
from nwbtui.recordings.openephys.legacy.signals import Indexed, index_stream, series_of
from nwbtui.recordings.openephys.legacy.start import start_of
from nwbtui.recordings.openephys.legacy.tables import Timer, read_events, read_messages, read_spikes
from nwbtui.recordings.openephys.settings import settings_files
from nwbtui.recordings.openephys.streams import Streams
from nwbtui.recordings.receipt import Ledger


def find(listing: Listing) -> list[Path]:
    return [listing.path] if nodes_in(listing) else []


def widen(path: Path) -> Path | None:
    around = folders.listing_of(path.parent)
    ours = path.name.endswith(SUFFIXES) or path in settings_files(around).values()
    return path.parent if ours and is_node(around) else None


def survey(path: Path, options: Options) -> Survey:
    session = Session(path, Ledger())
    experiments = _open(session)
    streams = [stream for nodes in experiments.values() for node in nodes for stream in node.streams]
    name = None
    if folders.NODE.fullmatch(path.name) and path.parent.name:
        name = f"{path.parent.name}_{path.name}" if _nodes_beside(path) else path.parent.name
    return Survey(
        starts={label_of(number): start_of(session, nodes) for number, nodes in experiments.items()},
        channel_count=channels_in(next(iter(experiments.values()))),
        sampling_rate_hz=max((stream.rate for stream in streams), default=None),
        duration_seconds=sum(map(_duration, experiments.values())),
        claims=_claims(session, experiments),
        problems=session.ledger.warnings,
        signs=session.ledger.signs,
        name=name,
    )


def load(path: Path, options: Options, ledger: Ledger) -> list[Experiment]:
    session, experiments = Session(path, ledger), []
    for number, nodes in _open(session).items():
        experiments.append(Experiment(label_of(number)))
        add_nodes(session, nodes, experiments[-1], None, known := Streams())
        known.finish(experiments[-1])
        warn_of_outliers(session, number)
    if not any(each.series or each.events or each.spikes for each in experiments):
        raise nothing_in(session)
    return experiments


def channels_in(nodes: list[Node]) -> int:
    return sum(len(stream.channels) for node in nodes for stream in node.streams)


def _open(session: Session) -> dict[int, list[Node]]:
    note_unlistable(session)
    if not (experiments := open_nodes(session)):
        raise nothing_in(session)
    if folders.NODE.fullmatch(session.path.name) and (others := _nodes_beside(session.path)):
        session.ledger.warn(
            f"This is a part of the session {session.path.parent}, which has "
            f"{count(others, 'more Record Node')}. Convert that folder to get everything."
        )
    return experiments


def _nodes_beside(path: Path) -> int:
    return sum(bool(folders.NODE.fullmatch(name)) for name in folders.listing_of(path.parent).folders) - 1


def _duration(nodes: list[Node]) -> float:
    streams = (stream for node in nodes for stream in node.streams)
    return max((each.records * SAMPLES / one.rate for one in streams for each in one.channels), default=0.0)


def _claims(session: Session, experiments: dict[int, list[Node]]) -> list[Claim]:
    for node in (node for nodes in experiments.values() for node in nodes):
        for source in filter(is_hardware, map(node.source_of, node.streams)):
            where = session.show(next(iter(node.files[".openephys"].values())))
            return hardware_claims(source, where, f'source_node_name="{source}"')
    return []


def add_nodes(
    session: Session, nodes: list[Node], experiment: Experiment, zero: float | None, known: Streams
) -> None:
    """`zero` is given, in seconds from Play, where binary Record Nodes have already settled it."""
    several = len(nodes) > 1 or zero is not None
    opened = []
    for node in nodes:
        suffix = f"_{node.path.name.replace(' ', '')}" if several else ""
        streams = [index_stream(session, node, each, each.stem + suffix) for each in node.streams]
        opened.append((node, streams, suffix))
    if zero is None:
        firsts = (each.first for _, streams, _ in opened for each in streams)
        zero = min((first for first in firsts if first is not None), default=None)
    for node, streams, suffix in opened:
        for indexed in streams:
            source, _, name = indexed.stream.stem.partition("_")
            seen = known.note(source, name or source, indexed.stream.rate)
            for recording, clock in indexed.clocks.items():
                seen.recorded(f"recording{recording + 1}", clock, zero or 0.0)
            indexed.key = seen.key
            experiment.series += series_of(session, node, indexed, zero or 0.0)
            experiment.sources.update(channel.path for channel in indexed.stream.channels)
        experiment.sources.update(path for files in node.files.values() for path in files.values())
        everywhere = [each for _, others, _ in opened for each in others]
        if zero is None or not everywhere:
            session.ledger.lost(
                f"{node.path.name} has no samples or start time, so its events have no clock."
            )
        else:
            _add_tables(session, node, streams or everywhere, experiment, zero, suffix)
        for path in (*node.files.get(".xml", {}).values(), *node.files[".openephys"].values()):
            try:
                experiment.settings[session.show(path)] = read_header_text(path)
                session.ledger.read_for_metadata(path)
            except NwbtuiError as error:
                session.ledger.left_behind(path, str(error))


def _add_tables(
    session: Session, node: Node, streams: list[Indexed], experiment: Experiment, zero: float, suffix: str
) -> None:
    def timer(path: Path, fits: Callable[[str], bool]) -> Timer:
        """By the first stream whose name fits, or else by the fastest."""
        indexed = next((each for each in streams if fits(each.stream.stem)), streams[0])

        def times(numbers: np.ndarray) -> np.ndarray:
            seconds = indexed.seconds_of(numbers)
            if clocks := list(indexed.clocks.values()):
                step = 1 / indexed.stream.rate
                session.note_outliers(path, seconds, clocks[0].first - step, clocks[-1].last + step)
            return seconds - zero

        return Timer(indexed.key, times)

    def events_timer(path: Path, stem: str, processor: int) -> Timer:
        if stem == "all_channels":
            return timer(path, lambda name: name.partition("_")[0] == str(processor))
        return timer(path, stem.__eq__)

    def spikes_timer(path: Path, stem: str) -> Timer:
        return timer(path, lambda name: "_" in name and stem.endswith(name[name.index("_") :]))

    known = {channel.bit_volts for each in streams for channel in each.stream.channels}
    for stem, path in (*node.files[".events"].items(), *node.files[".spikes"].items()):
        try:
            if path == node.messages:
                text = experiment.settings[session.show(path)] = read_header_text(path)
                if "structure" in node.files[".openephys"] and text.count("Start Time for") < max(
                    len(each.clocks) for each in streams
                ):
                    session.ledger.lost(
                        f"{session.show(path)} is cut short: it ends before its last recording."
                    )
                experiment.events += read_messages(session, path, text, timer(path, bool), suffix)
            elif path.suffix == ".events":
                stream = "" if stem == "all_channels" else f"_{stem.partition('_')[2] or stem}"
                experiment.events += read_events(
                    session, path, partial(events_timer, path, stem), stream + suffix
                )
            else:
                listed = node.listed.get(path.name)
                experiment.spikes += read_spikes(
                    session, path, listed, known, spikes_timer(path, stem), suffix
                )
        except NwbtuiError as error:
            session.ledger.lost(f"{error} It is not converted.")
            session.ledger.left_behind(path, str(error))


OPENEPHYS_LEGACY = Format("openephys-legacy", "Open Ephys legacy", find, widen, survey, load)
