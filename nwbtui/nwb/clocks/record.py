"""Which series and tables of an NWB file came from which stream. The file keeps this as JSON."""

from typing import Any, Literal

import numpy as np
from pydantic import ValidationError

from nwbtui.core.public_json import Shape
from nwbtui.nwb.write.contents import Contents
from nwbtui.recordings.model import Regular, Rows, StreamClock
from nwbtui.recordings.pulses import Crossings
from nwbtui.recordings.rows import ComputedRows

NAME = "nwbtui_streams"
PATH = f"scratch/{NAME}"
DESCRIPTION = "Which series and tables came from which stream of the recording."


class HeldSeries(Shape):
    """`start` and `rate` are those of the stream's own clock, where it has no gaps.

    `channels` names the columns of a series with no electrodes. `file` is where its samples came from.
    """

    path: str
    channels: list[str] = []
    file: str = ""
    start: float | None = None
    rate: float | None = None


class HeldStream(Shape):
    """`edges` are the tables of its digital lines. `others` are its other tables, and its spikes."""

    name: str
    rate: float
    follows: str | None = None
    series: list[HeldSeries] = []
    edges: list[str] = []
    others: list[str] = []

    @property
    def clock(self) -> str:
        return self.follows or self.name


class Streams(Shape):
    """`first_release` says that the samples were written by release 0.1.0, which kept no such record."""

    format_version: Literal[1] = 1
    first_release: bool = False
    streams: list[HeldStream] = []


def streams_of(clocks: list[StreamClock], contents: Contents) -> Streams:
    """Call it before any time is moved."""
    held = {each.name: HeldStream(name=each.name, rate=each.rate, follows=each.follows) for each in clocks}
    for stream in held.values():
        if stream.follows:
            stream.follows = held[stream.follows].clock
    for path, series in contents.series.items():
        if series.stream:
            entry = HeldSeries(path=path, channels=series.channels, file=series.file)
            if isinstance(series.times, Regular):
                entry.start, entry.rate = series.times.start, series.times.rate
            held[series.stream].series.append(entry)
    for path, events in contents.events.items():
        if events.stream:
            (held[events.stream].edges if events.has_lines else held[events.stream].others).append(path)
    for path, spikes in contents.spikes.items():
        if spikes.stream:
            held[spikes.stream].others.append(path)
    return Streams(streams=[each for each in held.values() if each.series or each.edges or each.others])


def read_streams(file: Any) -> Streams | None:
    try:
        return Streams.from_json(text_of(file[PATH]))
    except (KeyError, OSError, ValueError, ValidationError):
        return None


def text_of(dataset: Any) -> str:
    # Zarr keeps a single value as an array of one.
    value = np.asarray(dataset[()], object).item()
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def times_in(series: Any) -> Regular | Rows:
    """Of a series in an open file."""
    if "timestamps" in series:
        stamps = series["timestamps"]
        return ComputedRows(stamps.shape, np.dtype(np.float64), lambda start, stop: stamps[start:stop])
    start = series["starting_time"]
    return Regular(float(np.asarray(start[()]).item()), float(start.attrs["rate"]))


def ends_of(times: Regular | Rows, length: int) -> tuple[float, float]:
    """The times of the first and the last of `length` rows."""
    if isinstance(times, Regular):
        return times.start, times.start + (length - 1) / times.rate
    return float(times.read(0, 1)[0]), float(times.read(length - 1, length)[0])


def column_edges(
    series: Any, column: int, threshold: float, bit: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The rows at which a column of a series, or one `bit` of it, passes `threshold`, and whether each is a rise."""
    data = series["data"]
    gain, offset = float(data.attrs["conversion"]), float(data.attrs.get("offset", 0.0))
    crossings, step = Crossings(threshold), max(data.chunks[0] if data.chunks else 0, 1 << 20)
    for start in range(0, len(data), step):
        values = data[start : start + step, column]
        crossings.add(values * gain + offset if bit is None else values >> bit & 1)
    return crossings.edges()
