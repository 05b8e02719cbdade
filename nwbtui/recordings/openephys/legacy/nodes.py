"""A session as its names, headers and file sizes show it: each Record Node's files, by experiment."""

import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree.ElementTree import ParseError

from defusedxml.ElementTree import fromstring

from nwbtui.core.errors import NwbtuiError, malformed
from nwbtui.core.text import count
from nwbtui.recordings.header_text import read_header_text
from nwbtui.recordings.listing import Listing, natural, size_of
from nwbtui.recordings.openephys.folders import NODE, listing_of
from nwbtui.recordings.openephys.layout import Session, open_settings
from nwbtui.recordings.openephys.legacy.records import (
    HEADER_BYTES,
    RECORD_BYTES,
    SAMPLES,
    amount,
    first_number,
    read_fields,
)
from nwbtui.recordings.openephys.settings import Settings, settings_files

SUFFIXES = (".continuous", ".openephys", ".events", ".spikes", ".timestamps")
MOST_CHANNELS = 20_000

_EVENT_BYTES = 16
_SPIKE_FRAME_BYTES = 44
_NUMBERED = re.compile(r"(.*?)(?:_([0-9]{1,6}))?", re.DOTALL)
_BEGAN = re.compile(rb"(\d{1,13}), Start Time for [^\n]* @ ([1-9]\d{0,8}(?:\.\d+)?) Hz")
_BEGAN_BEFORE_06 = re.compile(rb"start time: (\d{1,13})@([1-9]\d{0,8}(?:\.\d+)?)Hz")


@dataclass(frozen=True)
class Channel:
    """`first` is the sample number of its first record, and `date` the header's, as it was written."""

    path: Path
    name: str
    bit_volts: float
    size: int
    first: int | None
    date: str

    @property
    def records(self) -> int:
        return (self.size - HEADER_BYTES) // RECORD_BYTES


@dataclass
class Stream:
    """`stem` begins the names of its files: "100", or from GUI 0.6 "100_RhythmData".

    One with no samples is only a clock for events and spikes, which `began` at that sample number.
    """

    stem: str
    rate: float
    channels: list[Channel] = field(default_factory=list)
    stamps: Path | None = None
    began: int | None = None

    @property
    def first(self) -> int | None:
        firsts = Counter(channel.first for channel in self.channels if channel.first is not None)
        return firsts.most_common(1)[0][0] if firsts else self.began


@dataclass(frozen=True)
class Listed:
    """What the structure file says of a file. Its last recording begins at byte `position`."""

    experiment: int
    position: int
    bit_volts: float | None
    source: str


@dataclass
class Node:
    """One experiment of one Record Node. `files` has all but the channels, by suffix and then by stem."""

    path: Path
    settings: Settings | None = None
    streams: list[Stream] = field(default_factory=list)
    files: dict[str, dict[str, Path]] = field(default_factory=lambda: {suffix: {} for suffix in SUFFIXES})
    listed: dict[str, Listed] = field(default_factory=dict)

    @property
    def messages(self) -> Path | None:
        return self.files[".events"].get("messages")

    def first_messages(self) -> bytes:
        """Empty if they are unreadable, which `load` reports."""
        try:
            if self.messages:
                with self.messages.open("rb") as file:
                    return file.read(4096)
        except OSError:
            pass
        return b""

    @property
    def has_data(self) -> bool:
        sizes = [channel.size for stream in self.streams for channel in stream.channels]
        tables = [*self.files[".spikes"].values(), *self.files[".events"].values()]
        sizes += [size_of(path) for path in tables if path != self.messages]
        return max(sizes, default=0) > HEADER_BYTES

    @property
    def first_second(self) -> float | None:
        """When it began, counted from Play."""
        return min((each.first / each.rate for each in self.streams if each.first is not None), default=None)

    def source_of(self, stream: Stream) -> str:
        listed = self.listed.get(stream.channels[0].path.name) if stream.channels else None
        return listed.source if listed else ""


def is_node(listing: Listing) -> bool:
    """One that has lost its channels still counts, so that the loss is named."""
    return any(name.endswith((".continuous", ".openephys")) for name in listing.files)


def nodes_in(listing: Listing) -> list[Listing]:
    inner = (listing_of(listing.path / name) for name in listing.folders if NODE.fullmatch(name))
    return list(filter(is_node, [listing, *inner]))


def open_nodes(session: Session) -> dict[int, list[Node]]:
    """Those with data, by experiment number. Tells the ledger of the damage that sizes show."""
    experiments: dict[int, list[Node]] = {}
    for listing in nodes_in(Listing.of(session.path)):
        settings = settings_files(listing)
        for number, node in _experiments_in(session, listing).items():
            _check(session, node)
            if not node.has_data:
                session.ledger.unfinished(f"Experiment {number} of {listing.path.name} is empty.")
                session.ledger.warn(f"Experiment {number} of {listing.path.name} is empty, and is left out.")
                about = [node.messages, settings.get(number), *node.files[".openephys"].values()]
                heads = [channel.path for stream in node.streams for channel in stream.channels]
                heads += [*node.files[".events"].values(), *node.files[".spikes"].values()]
                for path in filter(None, about + heads):
                    session.ledger.not_needed(path, "describes an empty recording")
                continue
            if node.first_second is None:
                node.streams += _clock_in_messages(node)
            if number in settings:
                node.settings = open_settings(session, settings[number])
                node.files[".xml"] = {"settings": settings[number]}
            else:
                session.ledger.unfinished(f"{listing.path.name} has no settings for experiment {number}.")
            experiments.setdefault(number, []).append(node)
    return dict(sorted(experiments.items()))


def some(session: Session, paths: list[Path]) -> str:
    """A few names, since a crash damages hundreds of channels alike."""
    more = f" and {count(len(paths) - 3, 'more file')}" if len(paths) > 3 else ""
    return ", ".join(map(session.show, paths[:3])) + more


def _clock_in_messages(node: Node) -> list[Stream]:
    """A rig may be set to save its spikes and events alone."""
    text = node.first_messages()
    match = _BEGAN.search(text) or _BEGAN_BEFORE_06.search(text)
    return [Stream("", float(match[2]), began=int(match[1]))] if match else []


def _numbered(stem: str) -> tuple[str, int]:
    match = _NUMBERED.fullmatch(stem)
    return (match[1], int(match[2] or 1)) if match else (stem, 1)


def _experiments_in(session: Session, listing: Listing) -> dict[int, Node]:
    paths = [listing.path / name for name in listing.files if name.endswith(SUFFIXES)]
    if len(paths) > MOST_CHANNELS:
        raise malformed(listing.path, f"it has over {MOST_CHANNELS:,} files, which is more than rigs write")
    nodes: dict[int, Node] = {}
    listed: dict[str, Listed] = {}
    for path in sorted(paths, key=lambda path: path.suffix != ".openephys"):
        stem, number = _numbered(path.stem)
        if path.suffix == ".continuous":
            _add_channel(session, path, listed.get(path.name), nodes)
            continue
        number = listed[path.name].experiment if path.name in listed else number
        node = nodes.setdefault(number, Node(listing.path))
        node.files[path.suffix].setdefault(stem, path)
        if path.suffix == ".openephys":
            node.listed |= _read_structure(session, path, number)
            listed |= node.listed
    for node in nodes.values():
        for stream in node.streams:
            stream.channels.sort(key=lambda channel: natural(channel.name))
            stream.stamps = node.files[".timestamps"].get(stream.stem)
        node.streams.sort(key=lambda stream: (-stream.rate, natural(stream.stem)))
    return nodes


def _read_structure(session: Session, path: Path, number: int) -> dict[str, Listed]:
    try:
        listed = {}
        for parent in fromstring(read_header_text(path), forbid_dtd=True).iterfind("RECORDING/*"):
            for entry in parent.iterfind("*[@filename]"):
                gain = float(entry.get("bitVolts", 0))
                listed[entry.attrib["filename"]] = Listed(
                    number,
                    int(float(entry.get("position", 0))),
                    gain if 0 < gain < 1e9 else None,
                    parent.get("source_node_name", ""),
                )
    except (ParseError, ValueError, OverflowError, NwbtuiError):
        session.ledger.warn(
            f"{session.show(path)} cannot be read, so nothing shows whether a file is missing."
        )
        return {}
    return listed


def _add_channel(session: Session, path: Path, listed: Listed | None, nodes: dict[int, Node]) -> None:
    try:
        fields, record = read_fields(path)
        rate, gain = amount(path, fields, "sampleRate", 1e-3), amount(path, fields, "bitVolts", 1e-30)
    except NwbtuiError as error:
        session.ledger.lost(f"{error} That channel is not converted.")
        session.ledger.left_behind(path, str(error))
        return
    stem, name, numbers = _parts_of(path.stem, fields.get("channel", ""))
    number = listed.experiment if listed else max(1, numbers[0]) if numbers else 1
    streams = nodes.setdefault(number, Node(path.parent)).streams
    # With "Separate Files" on, each recording has its own files, which end in its number.
    if own := numbers[1:] if number > 1 else numbers:
        stem += f"_recording{own[0] + 1}"
    stream = next((each for each in streams if (each.stem, each.rate) == (stem, rate)), None)
    if stream is None:
        streams.append(stream := Stream(stem, rate))
    if any(other.name == name for other in stream.channels):
        name = f"{name} ({path.stem})"
    date = fields.get("date_created", "")
    stream.channels.append(Channel(path, name, gain, size_of(path), first_number(record), date))


def _parts_of(stem: str, name: str) -> tuple[str, str, list[int]]:
    """The stream, the channel and the numbers that follow. A channel's own name may be a number."""
    spelling = "[ _-]?".join(map(re.escape, re.split("[ _-]", name)))
    for channel in (spelling, "[^_]+") if name else ("[^_]+",):
        if match := re.fullmatch(rf"([^_]+(?:_[^_]+)??)_({channel})((?:_[0-9]{{1,6}}){{0,2}})", stem):
            return match[1], name or match[2], [int(part) for part in match[3].split("_")[1:]]
    return stem.partition("_")[0], name or stem, []


def _check(session: Session, node: Node) -> None:
    ledger = session.ledger
    present = set(listing_of(node.path).files)
    if absent := [node.path / name for name in node.listed if name not in present]:
        ledger.lost(f"The structure file lists files that are missing: {some(session, absent)}.")
    if not node.listed:
        ledger.unfinished(f"{node.path.name} has no whole .openephys file.")
    if not node.files[".openephys"]:
        ledger.warn(f"{node.path.name} has no .openephys file, so nothing shows whether a file is missing.")
    # The GUI opens these two at every Record. A folder of bare channels has been thinned on purpose.
    report = ledger.lost if node.listed else ledger.warn
    if not node.messages:
        report(f"messages.events is missing from {node.path.name}, with any messages that it held.")
    # From GUI 0.6 the structure file lists the events, so their absence is already named.
    if "structure" not in node.files[".openephys"] and not node.files[".events"].keys() - {"messages"}:
        report(f"The .events file is missing from {node.path.name}, with any TTL edges that it held.")
    for stream in node.streams:
        _check_lengths(session, node, stream)
        if stream.stamps and any(size_of(stream.stamps) < 8 * each.records for each in stream.channels):
            ledger.unfinished(f"{stream.stamps.name} is shorter than its channels.")
    for path in [*node.files[".events"].values(), *node.files[".spikes"].values()]:
        if path != node.messages and not _has_whole_records(path):
            ledger.unfinished(f"{path.name} ends part way through a record.")


def _has_whole_records(table: Path) -> bool:
    """A spike record states its own channels and samples. Each channel also has a gain and a threshold."""
    try:
        first = read_fields(table)[1]
    except NwbtuiError:
        return False
    channels, samples = (int.from_bytes(first[at : at + 2], "little") for at in (19, 21))
    each = _EVENT_BYTES if table.suffix == ".events" else _SPIKE_FRAME_BYTES + channels * (2 * samples + 6)
    return (size_of(table) - HEADER_BYTES) % each == 0


def _check_lengths(session: Session, node: Node, stream: Stream) -> None:
    """Channels whose last recordings begin at the same byte were recorded together, so are equally long."""
    begins = {
        channel.path: listed.position if (listed := node.listed.get(channel.path.name)) else 0
        for channel in stream.channels
    }
    least: dict[int, int] = {}
    for channel in stream.channels:
        begun, size = begins[channel.path], channel.size
        # At Stop the GUI fills up a last record, so a recording that it lists has one at the least.
        size = max(size, begun + RECORD_BYTES if begun > HEADER_BYTES else 0)
        least[begun] = max(least.get(begun, 0), -((HEADER_BYTES - size) // RECORD_BYTES))
    if stream.stamps:
        latest = max(least)
        least[latest] = max(least[latest], size_of(stream.stamps) // 8)
    short: dict[tuple[int, int], list[Path]] = {}
    for channel in stream.channels:
        if channel.records < (records := least[begins[channel.path]]):
            short.setdefault((channel.records, records), []).append(channel.path)
    for (held, records), paths in short.items():
        session.ledger.lost(
            f"Cut short: {some(session, paths)}, with {held:,} of at least {count(records, 'whole record')}. "
            f"Up to {(records - held) * SAMPLES / stream.rate:.6g} s of those are missing; the rest is kept."
        )
