"""What a photometer's file holds, and how that becomes a recording of its own or a source of another."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Self

import numpy as np

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.evidence import Claim, Start
from nwbtui.core.public_json import Question
from nwbtui.recordings import model as recording
from nwbtui.recordings.listing import Listing
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.rows import array_rows
from nwbtui.recordings.sources.model import Column, EventTable, Options, Source, SourceFormat, Text, Trace


@dataclass
class Photometry:
    """Times are seconds from the first sample. `trains` are the onsets of each digital input that has pulses."""

    stream: str
    files: list[Path]
    rate: float
    seconds: float
    start: Start = field(default_factory=Start)
    traces: list[Trace] = field(default_factory=list)
    tables: list[EventTable] = field(default_factory=list)
    texts: list[Text] = field(default_factory=list)
    trains: dict[str, np.ndarray] = field(default_factory=dict)
    claims: list[Claim] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    channels: int = 0


@dataclass(frozen=True)
class DigitalInput:
    """The changes of one input, with the first row in each new state. Its `number` is as its software shows it."""

    number: int
    times: np.ndarray
    states: np.ndarray
    rows: np.ndarray
    onsets: np.ndarray

    @classmethod
    def sampled(cls, number: int, levels: np.ndarray, times: np.ndarray) -> Self:
        """A pulse began between two samples, so their midpoint is the estimate of its onset that has no bias."""
        rows = np.flatnonzero(levels[1:] != levels[:-1]) + 1
        rises = rows[levels[rows] > 0]
        return cls(number, times[rows], levels[rows], rows, (times[rises - 1] + times[rises]) / 2)


def edges_of(stream: str, inputs: list[DigitalInput]) -> list[EventTable]:
    """One table with the columns that every stream's edges have, or none if no input changes."""
    found = [(each.times, np.full(len(each.times), each.number), each.states, each.rows) for each in inputs]
    if not any(len(each.times) for each in inputs):
        return []
    times, lines, states, rows = map(np.concatenate, zip(*found, strict=True))
    order = np.argsort(times, kind="stable")
    columns = {
        "line": Column(f"The digital input, numbered as in {stream}.", lines[order].astype(np.int32)),
        "state": Column("1 where the line went high, 0 where it went low.", states[order].astype(np.uint8)),
        "sample_index": Column("The first sample in the new state, from the file's first.", rows[order]),
    }
    return [
        EventTable(
            f"Edges_{stream}", f"Edges of the digital inputs of {stream}.", times[order], None, columns
        )
    ]


@dataclass(frozen=True)
class Photometer:
    """`read` tells the ledger of each file, and of what is amiss. `suffix` spares a scan most files."""

    name: str
    title: str
    suffix: str
    recognises: Callable[[Path], bool]
    read: Callable[[Path, Options, Ledger], Photometry]
    keys: tuple[str, ...] = ()

    @property
    def as_recording(self) -> recording.Format:
        return recording.Format(self.name, self.title, self._find, self._widen, self._survey, self._load)

    @property
    def as_source(self) -> SourceFormat:
        return SourceFormat(self.name, self.title, self.recognises, self._source, self.keys)

    def _find(self, listing: Listing) -> list[Path]:
        names = (name for name in listing.files if name.lower().endswith(self.suffix))
        return [path for name in names if self.recognises(path := listing.path / name)]

    def _widen(self, path: Path) -> Path | None:
        return path if self.recognises(path) else None

    def _survey(self, path: Path, options: recording.Options) -> recording.Survey:
        found = self.read(path, options, ledger := Ledger())
        return recording.Survey(
            starts={"": found.start},
            channel_count=found.channels,
            sampling_rate_hz=found.rate,
            duration_seconds=found.seconds,
            claims=found.claims,
            problems=ledger.warnings,
            questions=[each.model_copy(update={"field": f"reader.{each.field}"}) for each in found.questions],
            name=path.stem,
            files=found.files,
            signs=ledger.signs,
        )

    def _load(self, path: Path, options: recording.Options, ledger: Ledger) -> list[recording.Experiment]:
        found = self.read(path, options, ledger)
        for each in found.questions:
            raise NwbtuiError("unanswered", each.prompt, [f"Answer with --set reader.{each.field}=VALUE."])
        return [
            recording.Experiment(
                sources=set(found.files),
                series=[_series(each, found.stream) for each in found.traces],
                events=[_events(each, found.stream) for each in found.tables],
                settings={each.name: each.text for each in found.texts},
                streams=[recording.StreamClock(found.stream, found.rate)],
            )
        ]

    def _source(self, path: Path, options: Options, ledger: Ledger) -> Source:
        found = self.read(path, options, ledger)
        return Source(
            path.name,
            self.name,
            path,
            found.files,
            [*found.traces, *found.tables, *found.texts],
            {name: times for name, times in found.trains.items() if len(times)},
            dict(options),
            found.questions,
            began=datetime.fromisoformat(found.start.moment) if found.start.moment else None,
        )


def _series(trace: Trace, stream: str) -> recording.Series:
    times = trace.times if isinstance(trace.times, recording.Regular) else array_rows(trace.times)
    samples = array_rows(trace.samples[:, np.newaxis])
    return recording.Series(
        trace.name,
        trace.description,
        samples,
        times,
        [trace.gain],
        trace.unit,
        stream=stream,
        channels=[trace.name],
    )


def _events(table: EventTable, stream: str) -> recording.Events:
    columns = {name: recording.Column(each.description, each.values) for name, each in table.columns.items()}
    return recording.Events(
        table.name, table.description, table.times, columns, stream, has_lines="line" in columns
    )
