"""Where each of an experiment's arrays lies in its NWB file, and what it must hold."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from nwbtui.core.decode import as_text
from nwbtui.core.text import printable
from nwbtui.nwb.videos import KeptVideo
from nwbtui.recordings.model import Column, Events, Experiment, Part, Regular, Rows, Series, Spikes
from nwbtui.recordings.rows import ComputedRows, array_rows

Scales = dict[str, float]


@dataclass(frozen=True)
class Added(Part):
    """What `interfaces.expand` leaves in place of the parts: an NWB file in memory, and its arrays by path.

    `holders` has the series that each streamed array belongs to. `videos` are to be kept beside the file.
    """

    nwbfile: Any = None
    streamed: dict[str, Rows] = field(default_factory=dict)
    holders: dict[str, Any] = field(default_factory=dict)
    tables: dict[str, Rows] = field(default_factory=dict)
    scales: dict[str, Scales] = field(default_factory=dict)
    unverified: list[str] = field(default_factory=list)
    videos: list[tuple[Path, KeptVideo]] = field(default_factory=list)


@dataclass
class Contents:
    """`streamed` arrays go through the chunk writer. `tables` are small, and pynwb writes them."""

    series: dict[str, Series] = field(default_factory=dict)
    spikes: dict[str, Spikes] = field(default_factory=dict)
    events: dict[str, Events] = field(default_factory=dict)
    streamed: dict[str, Rows] = field(default_factory=dict)
    tables: dict[str, Rows] = field(default_factory=dict)
    scales: dict[str, Scales] = field(default_factory=dict)
    added: Added | None = None
    units_path: str = "units"

    @property
    def arrays(self) -> dict[str, Rows]:
        return self.streamed | self.tables


def legal_name(name: str, keep_spaces: bool = False) -> str:
    illegal = r"(?:[/\\:]|[^\S ])+" if keep_spaces else r"[/\\:\s]+"
    return re.sub(illegal, "_", printable(name)).strip("_. ") or "unnamed"


def unique(name: str, taken: Container[str]) -> str:
    candidates = (name if number == 1 else f"{name}_{number}" for number in range(1, 1_000_000))
    return next(candidate for candidate in candidates if candidate not in taken)


def contents_of(experiment: Experiment) -> Contents:
    contents = Contents()
    for part in experiment.parts:
        if not isinstance(part, Added):
            raise ValueError(f"{part.interface} has not been expanded")
        contents = Contents(
            streamed={**part.streamed}, tables={**part.tables}, scales={**part.scales}, added=part
        )
    for series in experiment.series:
        parent = "stimulus/presentation" if series.stimulus else "acquisition"
        path = unique(f"{parent}/{legal_name(series.name)}", contents.scales)
        contents.series[path] = series
        _add_signal(contents, path, series.samples, series.times, series.gains, series.offset)
    for spikes in experiment.spikes:
        path = unique(f"acquisition/{legal_name(spikes.name)}", contents.scales)
        contents.spikes[path] = spikes
        times = array_rows(np.asarray(spikes.times, np.float64))
        waveforms, gains = _with_one_gain(spikes)
        _add_signal(contents, path, waveforms, times, gains, spikes.offset)
    for events in _event_tables(experiment):
        path = unique(f"events/{legal_name(events.name)}", contents.events)
        columns: dict[str, Column] = {}
        for name, column in events.columns.items():
            reserved = {"id", "timestamp", "name", "description", "columns", "colnames", *columns}
            columns[unique(legal_name(name), reserved)] = Column(column.description, storable(column.values))
        contents.events[path] = replace(events, times=np.asarray(events.times, float), columns=columns)
        contents.tables[f"{path}/timestamp"] = array_rows(contents.events[path].times)
        contents.tables |= {f"{path}/{name}": array_rows(column.values) for name, column in columns.items()}
    if experiment.units:
        if contents.added and contents.added.nwbfile.units is not None:
            contents.units_path = "processing/ecephys/recording_units"
        times = array_rows(np.concatenate([unit.times for unit in experiment.units]))
        contents.tables[f"{contents.units_path}/spike_times"] = times
    return contents


def _add_signal(
    contents: Contents, path: str, samples: Rows, times: Regular | Rows, gains: list[float], offset: float
) -> None:
    contents.streamed[f"{path}/data"] = samples
    one_gain = len(set(gains)) == 1
    contents.scales[path] = {"conversion": float(gains[0]) if one_gain else 1.0, "offset": float(offset)}
    if not one_gain:
        contents.tables[f"{path}/channel_conversion"] = array_rows(np.asarray(gains, np.float64))
    set_times(contents, path, times)


def set_times(contents: Contents, path: str, times: Regular | Rows) -> None:
    """Of the signal at `path`, in place of any start and rate."""
    contents.scales[path] = {key: contents.scales[path][key] for key in ("conversion", "offset")}
    if isinstance(times, Regular):
        contents.scales[path] |= {"starting_time": float(times.start), "rate": float(times.rate)}
    else:
        contents.streamed[f"{path}/timestamps"] = times


def _with_one_gain(spikes: Spikes) -> tuple[Rows, list[float]]:
    """pynwb drops a SpikeEventSeries' channel gains when it reads one, so unequal ones are multiplied in."""
    if len(set(spikes.gains)) == 1:
        return spikes.waveforms, spikes.gains
    stored, gains = spikes.waveforms, np.array(spikes.gains)[:, None]
    return ComputedRows(stored.shape, gains.dtype, lambda start, stop: stored.read(start, stop) * gains), [
        1.0
    ]


def _event_tables(experiment: Experiment) -> Iterator[Events]:
    yield from experiment.events
    for spikes in experiment.spikes:
        if spikes.columns:
            description = f"One row for each waveform in {legal_name(spikes.name)}."
            yield Events(f"{spikes.name}_details", description, spikes.times, spikes.columns, spikes.stream)


def storable(values: np.ndarray) -> np.ndarray:
    """HDF5 text is UTF-8 and ends at the first NUL. All else in it is kept as it was typed."""
    if values.dtype.kind not in "OUS":
        return values
    texts = (as_text(value) for value in values.flat)
    cleaned = [re.sub("[\x00\ud800-\udfff]", "\ufffd", text) for text in texts]
    return np.array(cleaned, dtype=object).reshape(values.shape)
