"""A file's digital lines and analog channels, named and numbered as the acquisition software shows them."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from nwbtui.core.decode import as_text
from nwbtui.core.errors import NwbtuiError
from nwbtui.nwb.clocks.old_files import streams_in
from nwbtui.nwb.clocks.record import HeldStream, column_edges, times_in
from nwbtui.recordings.model import Regular, plain_name
from nwbtui.recordings.pulses import distinct


@dataclass(frozen=True)
class Pulses:
    """In seconds on the main clock. A pulse that was still high when its file ended has NaN for its duration."""

    onsets: np.ndarray
    durations: np.ndarray


@dataclass(frozen=True)
class Analog:
    """One column of the series at `path`, whose data are time by channel."""

    path: str
    column: int


def lines_in(file: Any) -> dict[str, list[int]]:
    """By stream, the lines that have an edge."""
    found = {
        stream.name: sorted(
            {line for path in stream.edges for line in np.unique(_lines(file[path])).tolist()}
        )
        for stream in streams_in(file)
    }
    return {name: lines for name, lines in found.items() if lines}


def channels_in(file: Any) -> dict[str, list[str]]:
    """By stream, the channels that are neither electrodes nor words of digital lines."""
    found = {
        stream.name: list(dict.fromkeys(name for name, _ in _analogs(file, stream)))
        for stream in streams_in(file)
    }
    return {name: channels for name, channels in found.items() if channels}


def line_pulses(file: Any, stream: str | None, line: int) -> Pulses:
    """Through all its gates, triggers and recordings. A line that never changed has none."""
    having = [name for name, lines in lines_in(file).items() if line in lines] if stream is None else []
    held, parts = _stream(file, stream or _only(having, f"pulses on line {line}")), []
    for table in (file[path] for path in held.edges):
        own = _lines(table) == line
        parts.append((table["timestamp"][:][own], table["state"][:][own] == 1))
    return _pulses(parts, held.rate)


def analog_channel(file: Any, stream: str | None, channel: str) -> list[Analog]:
    """One for each gate, trigger or recording."""
    held = _stream_with(file, stream, channel)
    every = list(_analogs(file, held))
    if found := [analog for name, analog in every if plain_name(name) == plain_name(channel)]:
        return found
    names = ", ".join(dict.fromkeys(name for name, _ in every))
    raise NwbtuiError(
        "unknown_channel",
        f"The stream {held.name} has no analog channel {channel}.",
        [f"Name one of these: {names}." if names else "It has none, so name another stream."],
    )


def channel_pulses(file: Any, stream: str | None, channel: str, threshold: float) -> Pulses:
    """Where an analog channel is above `threshold`, which is in its own unit. This reads its series."""
    parts = []
    for analog in analog_channel(file, stream, channel):
        rows, states = column_edges(file[analog.path], analog.column, threshold)
        parts.append((sample_times(file, analog.path)(rows), states))
    return _pulses(parts, _stream_with(file, stream, channel).rate)


def sample_times(file: Any, path: str) -> Callable[[np.ndarray], np.ndarray]:
    """From rows of the series at `path` to the seconds that the file gives them. Past its ends, it goes on."""
    times = times_in(file[path])
    if isinstance(times, Regular):
        return lambda rows: times.start + np.asarray(rows, np.float64) / times.rate
    length, step = times.shape[0], 1 << 20
    period = np.median(np.diff(times.read(0, 4096))) if length > 1 else 0.0

    def seconds(rows: np.ndarray) -> np.ndarray:
        rows = np.asarray(rows, np.int64)
        inside, found = rows.clip(0, length - 1), np.empty(len(rows))
        order = np.argsort(inside, kind="stable")
        for at in np.split(order, np.flatnonzero(np.diff(inside[order] // step)) + 1) if len(rows) else ():
            low = int(inside[at[0]])
            found[at] = times.read(low, int(inside[at[-1]]) + 1)[inside[at] - low]
        return found + (rows - inside) * period

    return seconds


def _stream(file: Any, name: str) -> HeldStream:
    """SpikeGLX's file endings ("imec0.ap") and Open Ephys's folders ("NI-DAQmx-103.PXIe-6341") will do too."""
    streams = streams_in(file)
    for spelling in (name, re.sub(r"\.(ap|obx)$", "", name), re.sub(r"^.+-\d+\.", "", name)):
        for stream in streams:
            if plain_name(stream.name) == plain_name(spelling):
                return stream
    names = ", ".join(stream.name for stream in streams)
    remedy = (
        f"Name one of these: {names}."
        if names
        else "Lines can be named for SpikeGLX, Open Ephys and Intan only."
    )
    raise NwbtuiError("unknown_stream", f"The recording has no stream {name}.", [remedy])


def _stream_with(file: Any, stream: str | None, channel: str) -> HeldStream:
    having = [
        name for name, found in channels_in(file).items() if plain_name(channel) in map(plain_name, found)
    ]
    return _stream(file, stream or _only(having, f"an analog channel {channel}"))


def _only(streams: list[str], what: str) -> str:
    """Where no stream was named."""
    if len(streams) == 1:
        return streams[0]
    message = f"Several streams have {what}." if streams else f"No stream of the recording has {what}."
    remedy = f"Name its stream: {', '.join(streams)}." if streams else "Check it in the acquisition software."
    raise NwbtuiError("unknown_stream", message, [remedy])


def _analogs(file: Any, stream: HeldStream) -> Iterator[tuple[str, Analog]]:
    for series in stream.series:
        if series.channels and as_text(file[series.path]["data"].attrs["unit"]) != "dimensionless":
            yield from ((name, Analog(series.path, column)) for column, name in enumerate(series.channels))


def _lines(table: Any) -> np.ndarray:
    """Intan's `line` is a bit, from 0. Its software shows the channel's name, which may count from 1."""
    lines: np.ndarray = table["line"][:].astype(np.int64)
    if "channel" not in table or table["channel"].dtype.kind != "O":
        return lines
    bits, firsts, places = np.unique(lines, return_index=True, return_inverse=True)
    numbers = (re.search(r"\d+$", as_text(table["channel"][first])) for first in firsts.tolist())
    return np.array([int(found[0]) if found else bit for found, bit in zip(numbers, bits, strict=True)])[
        places
    ]


def _pulses(parts: list[tuple[np.ndarray, np.ndarray]], rate: float) -> Pulses:
    """From each file's edges, with whether each is a rise."""
    onsets, durations = [np.empty(0)], [np.empty(0)]
    for times, rising in parts:
        ends = np.append(np.where(rising[1:], np.nan, times[1:]), np.nan)[: len(times)]
        onsets.append(times[rising])
        durations.append((ends - times)[rising])
    starts, lengths = np.concatenate(onsets), np.concatenate(durations)
    kept = distinct(starts, rate)
    return Pulses(starts[kept], lengths[kept])
