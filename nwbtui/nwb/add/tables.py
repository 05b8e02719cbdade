"""Writers of event tables, trials and other intervals, and time series."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from hdmf.backends.hdf5 import H5DataIO
from hdmf.common import VectorData, VectorIndex
from pynwb import TimeSeries
from pynwb.epoch import TimeIntervals
from pynwb.event import DurationVectorData, EventsTable, TimestampVectorData

from nwbtui.core.text import printable
from nwbtui.nwb.add.target import Target
from nwbtui.nwb.write.contents import legal_name, storable, unique
from nwbtui.nwb.write.structure import COMPRESS_FROM_BYTES
from nwbtui.recordings.model import Regular
from nwbtui.recordings.sources.model import Column, EventTable, IntervalTable, Trace

# pynapple lists a table of events only if the name of a column ends so. It takes any table with a ragged
# column of that ending for spike trains.
_SEEN_BY_PYNAPPLE = "_times"
# A table's own attributes in HDF5, and the columns whose type NWB lays down.
_RESERVED = ("id", "name", "description", "colnames", "columns", "namespace", "neurodata_type", "object_id")
_OF_EVENTS = ("timestamp", "duration", "source_description", "meanings_tables")
# pynapple renames the first two to the last two.
_OF_INTERVALS = ("start_time", "stop_time", "tags", "timeseries", "meanings_tables", "start", "end")
_OWN_PLACE = ("trials", "epochs", "invalid_times")
_PARENTS = {
    "acquisition": "acquisition",
    "behavior": "processing/behavior",
    "stimulus": "stimulus/presentation",
}


def write_events(table: EventTable, target: Target) -> None:
    times = np.asarray(table.times, np.float64)
    columns = [
        TimestampVectorData(
            name="timestamp", description="Seconds from the session's start.", data=packed(times)
        )
    ]
    if table.durations is not None:
        durations = packed(np.asarray(table.durations, np.float64))
        columns.append(DurationVectorData(name="duration", description="In seconds.", data=durations))
    columns += _columns(table.columns, _OF_EVENTS, len(times), events=True)
    again = "The timestamps again, under a name by which pynapple finds them."
    columns.append(VectorData(name=f"onset{_SEEN_BY_PYNAPPLE}", description=again, data=packed(times)))
    target.nwbfile.add_events_table(
        EventsTable(
            name=target.name(table.name, "events"),
            description=printable(table.description),
            id=packed(np.arange(len(times))),
            columns=columns,
        )
    )


def write_intervals(table: IntervalTable, target: Target) -> None:
    edges = {"start_time": (table.starts, "The start"), "stop_time": (table.stops, "The end")}
    columns = [
        VectorData(
            name=name,
            description=f"{edge}, in seconds from the session's start.",
            data=packed(np.asarray(times, np.float64)),
        )
        for name, (times, edge) in edges.items()
    ]
    intervals = TimeIntervals(
        name=target.name(table.name, "intervals"),
        description=printable(table.description),
        id=packed(np.arange(len(table.starts))),
        columns=columns + _columns(table.columns, _OF_INTERVALS, len(table.starts), events=False),
    )
    if intervals.name in _OWN_PLACE:
        setattr(target.nwbfile, intervals.name, intervals)
    else:
        target.nwbfile.add_time_intervals(intervals)


def write_trace(trace: Trace, target: Target) -> None:
    series = TimeSeries(
        name=target.name(trace.name, _PARENTS[trace.place]),
        description=printable(trace.description),
        data=packed(trace.samples),
        unit=printable(trace.unit),
        conversion=float(trace.gain),
        offset=float(trace.offset),
        **timing(trace.times),
    )
    if trace.place == "behavior":
        target.module("behavior").add(series)
    else:
        (target.nwbfile.add_stimulus if trace.place == "stimulus" else target.nwbfile.add_acquisition)(series)


def timing(times: Regular | np.ndarray) -> dict[str, Any]:
    """The arguments that give any TimeSeries these times."""
    if isinstance(times, Regular):
        return {"starting_time": float(times.start), "rate": float(times.rate)}
    return {"timestamps": packed(np.asarray(times, np.float64))}


def packed(values: np.ndarray) -> Any:
    """The values as pynwb should get them: text that HDF5 can hold, and compressed if they are many."""
    values = storable(np.asarray(values))
    if values.dtype == object:
        return values.tolist() if len(values) else np.array([], "U1")
    small = values.nbytes < COMPRESS_FROM_BYTES
    return values if small else H5DataIO(values, compression="gzip", shuffle=True)


def _columns(given: Mapping[str, Column], own: tuple[str, ...], rows: int, events: bool) -> list[VectorData]:
    made: list[VectorData] = []
    taken = {*_RESERVED, *own}
    for label, column in given.items():
        if len(column.values if column.ends is None else column.ends) != rows:
            raise ValueError(f"the column {label} does not have {rows} rows")
        # Scripts know a trial's columns by the lab's own heads.
        name = legal_name(label, keep_spaces=not events)
        misleads_pynapple = name.endswith(_SEEN_BY_PYNAPPLE) and (events or column.ends is not None)
        # hdmf takes a column whose name ends in _index for the index of another.
        if misleads_pynapple or name.endswith("_index"):
            name += "_seconds" if column.is_time else "_value"
        elif events and name == "annotation" and column.values.dtype.kind not in "OUS":
            name += "_value"
        # The Inspector does sums with every column of intervals whose name ends so.
        elif not events and name.endswith("_time") and column.values.dtype.kind in "OUS":
            name += "_text"
        name = unique(name, taken)
        taken.add(name)
        values = VectorData(name=name, description=printable(column.description), data=packed(column.values))
        made.append(values)
        if column.ends is not None:
            ends = packed(np.asarray(column.ends, np.uint64))
            made.append(VectorIndex(name=f"{name}_index", data=ends, target=values))
    return made
