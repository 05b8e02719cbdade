"""A recording in terms that no format owns. Readers build it; `nwbtui.nwb` writes it.

Every time is in seconds from its experiment's start, the moment that `Survey.starts` gives. A reader leaves each
stream on its own clock, and `nwbtui.nwb.clocks` puts them on one.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Protocol

import numpy as np

from nwbtui.core.evidence import Claim, Start
from nwbtui.core.public_json import Offer, Question
from nwbtui.recordings.listing import Listing
from nwbtui.recordings.receipt import Ledger, Signs


class Rows(Protocol):
    """An array too large for memory, with time as its first axis. Several threads call `read` at once."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def dtype(self) -> np.dtype[Any]: ...

    def read(self, start: int, stop: int) -> np.ndarray:
        """Exactly those rows, in the machine's byte order. A short or failed read raises NwbtuiError."""


@dataclass(frozen=True)
class Regular:
    start: float
    rate: float


@dataclass(frozen=True)
class Probe:
    """A probe that the files name. Electrodes with no known probe belong to the acquisition system."""

    name: str
    model: str | None = None
    manufacturer: str | None = None
    serial_number: str | None = None


@dataclass(frozen=True)
class Electrode:
    """One row of the electrodes table. Series that give the same group and name share the row."""

    group: str
    name: str
    probe: Probe | None = None
    position_um: tuple[float, float] | None = None
    properties: Mapping[str, str | float] = field(default_factory=dict)


@dataclass
class StreamClock:
    """One stream, by the name that its acquisition software shows. Series and tables name theirs in `stream`.

    One that `follows` another counts on that one's clock. `sync` names the input of the sync wave ("line 3"),
    and `pulses` are when the wave rose there. `starts` has the time of the first sample in each take, which is a
    set of files that began together. `timed_by` says how much of it the software itself has synchronised.
    """

    name: str
    rate: float
    follows: str | None = None
    sync: str | None = None
    pulses: np.ndarray = field(default_factory=lambda: np.empty(0))
    starts: dict[str, float] = field(default_factory=dict)
    timed_by: Literal["whole", "part"] | None = None


def plain_name(name: str) -> str:
    """Programs, file names and people spell one stream or channel with different case and punctuation."""
    return re.sub(r"[\W_]", "", name).casefold()


@dataclass
class Series:
    """Stored samples, time by channel. A value in `unit` is `sample * gains[channel] + offset`.

    With `electrodes` it becomes an ElectricalSeries, in volts. Without, it becomes a TimeSeries, which
    has one gain, so channels whose gains differ go into separate series. `channels` then names its columns.
    `file` is the file of its samples, from the recording's folder, where one file has them all.
    With a `reference_frame`, its columns are x and y, and it becomes a SpatialSeries.
    """

    name: str
    description: str
    samples: Rows
    times: Regular | Rows
    gains: list[float]
    unit: str = "volts"
    offset: float = 0.0
    electrodes: list[Electrode] | None = None
    filtering: str | None = None
    stimulus: bool = False
    stream: str = ""
    channels: list[str] = field(default_factory=list)
    file: str = ""
    reference_frame: str = ""


@dataclass
class Column:
    description: str
    values: np.ndarray


@dataclass
class Events:
    """A table of moments: TTL edges, messages. Text columns are arrays of str.

    With `has_lines`, they are the edges of its stream's digital lines, in the columns `line` and `state`.
    """

    name: str
    description: str
    times: np.ndarray
    columns: dict[str, Column]
    stream: str = ""
    has_lines: bool = False


@dataclass
class Spikes:
    """Threshold crossings on one set of electrodes. `waveforms` is spike by channel by sample."""

    name: str
    description: str
    times: np.ndarray
    waveforms: Rows
    gains: list[float]
    electrodes: list[Electrode]
    offset: float = 0.0
    columns: dict[str, Column] = field(default_factory=dict)
    stream: str = ""


@dataclass
class Unit:
    """The spikes that have one `number` in a channel, tetrode or group. `rate` is that of the ticks they had."""

    name: str
    source: str
    number: int
    times: np.ndarray
    electrodes: list[Electrode]
    rate: float


@dataclass(frozen=True)
class Part:
    """Data that one of NeuroConv's interfaces reads, where nwbtui has no reader of its own.

    `interface` is the class's name, and `arguments` what the files themselves settle, as JSON values.
    `answers` are the user's, as typed, for whatever else the interface needs. `files` are those it reads.
    A `companion` joins a recording that has its own start time.
    """

    interface: str
    arguments: Mapping[str, Any]
    files: tuple[Path, ...]
    answers: Mapping[str, str] = field(default_factory=dict)
    companion: bool = False


@dataclass
class Experiment:
    """The contents of one NWB file.

    `label` ends the file's name; the first experiment's is empty. `sources` are the files it is read from.
    `settings` keeps the acquisition software's own files as text, by name. Names need not be unique or
    legal in NWB: the writer makes them so. The `streams` are in the order in which they should be the main clock.
    """

    label: str = ""
    sources: set[Path] = field(default_factory=set)
    series: list[Series] = field(default_factory=list)
    events: list[Events] = field(default_factory=list)
    spikes: list[Spikes] = field(default_factory=list)
    settings: dict[str, str] = field(default_factory=dict)
    parts: list[Part] = field(default_factory=list)
    streams: list[StreamClock] = field(default_factory=list)
    units: list[Unit] = field(default_factory=list)


@dataclass
class Survey:
    """What the headers and file sizes say, found without reading samples.

    `starts` has an entry for each experiment that `load` gives, by label, in time order. `name` is what
    to call the output if the path's own name would not do ("recording1"). `files` is given where the
    recording is not simply everything at or below its path. `questions` hold up the writing; their fields
    begin with "reader.", and the answers come back as the options of `survey` and `load`, less that prefix.
    `parts` have headers that only NeuroConv can read, in a child process. `offers` could join the same file.
    """

    starts: dict[str, Start]
    channel_count: int | None = None
    sampling_rate_hz: float | None = None
    duration_seconds: float | None = None
    claims: list[Claim] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    name: str | None = None
    files: list[Path] | None = None
    parts: list[Part] = field(default_factory=list)
    offers: list[Offer] = field(default_factory=list)
    signs: Signs = field(default_factory=Signs)


Options = Mapping[str, str]
# An option with which a reader gives what release 0.1.0 did, so that files written then can still be verified.
AS_FIRST_RELEASE = "as_first_release"
# An option for a caller that wants only the digital lines. A reader may then leave out passes over electrodes' files.
LINES_ONLY = "lines_only"


@dataclass(frozen=True)
class Format:
    """A reader.

    `find` gives the recordings that one folder is or directly holds; the scan does not go below them.
    `widen` gives the recording that a path inside it belongs to, if any. `survey` and `load` raise
    NwbtuiError for input they cannot use. `load` tells the ledger what it made of each file.
    With `shares_folder`, a recording is a folder of loose files, and others may lie in it or below it.
    `is_sorting` tells a sorter's output, which may join another recording's file.
    """

    name: str
    title: str
    find: Callable[[Listing], list[Path]]
    widen: Callable[[Path], Path | None]
    survey: Callable[[Path, Options], Survey]
    load: Callable[[Path, Options, Ledger], list[Experiment]]
    shares_folder: bool = False
    is_sorting: Callable[[Path], bool] = lambda path: False
