"""The samples that a sorter was given: one of a probe's series, or several that were joined."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import PurePosixPath

import h5py
import numpy as np

from nwbtui.core.decode import as_text
from nwbtui.nwb import clocks
from nwbtui.nwb.edit.electrode_table import read_electrodes
from nwbtui.recordings.sources.sorting import Sorting

GAPS_FILLED, END_TO_END = "all, with the gaps filled", "all, end to end"
# A sorter may take the step at the edge of a filled gap for a spike.
EDGE_SAMPLES = 100
_OPEN_EPHYS_SAMPLES = "/continuous.dat"


@dataclass(frozen=True)
class Stream:
    """An ElectricalSeries. `rows` are its electrodes, and `source` what it was read from, if that is known.

    `start` and `rate` are on the probe's own clock, and `times` gives the time of any sample on the main one.
    """

    name: str
    probe: str
    source: str
    rows: np.ndarray
    length: int
    start: float
    rate: float
    times: Callable[[np.ndarray], np.ndarray]

    @property
    def by_catgt(self) -> bool:
        return _by_catgt(self.source)

    def agreement(self, path: str) -> int:
        """How many of the source's last parts the path has too, ending at some part of its own.

        A `.cbin` counts as the `.bin` that it unpacks to.
        """
        own, parts = (
            PurePosixPath(each.replace(".cbin", ".bin")).parts[::-1] for each in (self.source, path)
        )
        if not own or own[0] not in parts:
            return 0
        pairs = list(zip(own, parts[parts.index(own[0]) :], strict=False))
        return next((count for count, (ours, theirs) in enumerate(pairs) if ours != theirs), len(pairs))

    def is_named(self, sorting: Sorting) -> bool:
        return any(map(self.agreement, [*sorting.sorted_file.paths, sorting.folder.as_posix()]))


@dataclass(frozen=True)
class Join:
    """`offsets` has the sorted file's sample at which each stream begins."""

    streams: Sequence[Stream]
    offsets: tuple[int, ...]

    @property
    def length(self) -> int:
        return self.offsets[-1] + self.streams[-1].length

    def times(self, samples: np.ndarray) -> np.ndarray:
        """On the main clock. A sample in a gap is counted on from the stream before it."""
        if len(self.streams) == 1:
            return self.streams[0].times(samples)
        times, within = np.empty(len(samples)), np.searchsorted(self.offsets[1:], samples, "right")
        for number, (stream, offset) in enumerate(zip(self.streams, self.offsets, strict=True)):
            if (own := within == number).any():
                times[own] = stream.times(samples[own] - offset)
        return times


def streams_in(file: h5py.File) -> list[Stream]:
    """In order of time."""
    electrodes, streams = read_electrodes(file)[0], []
    held = {each.path: each for stream in clocks.streams_in(file) for each in stream.series}
    for name, series in file.get("acquisition", {}).items():
        if as_text(series.attrs.get("neurodata_type", "")) == "ElectricalSeries" and len(series["data"]) > 1:
            path, rows = f"acquisition/{name}", series["electrodes"][:]
            own, times = held.get(path, clocks.HeldSeries(path=path)), clocks.sample_times(file, path)
            groups = dict.fromkeys(electrodes[row].group for row in rows)
            steps = np.diff(times(np.arange(min(len(series["data"]), 1000))))
            streams.append(
                Stream(
                    name=name,
                    probe=next(iter(groups)) if len(groups) == 1 else name,
                    source=own.file.removesuffix(_OPEN_EPHYS_SAMPLES),
                    rows=rows,
                    length=len(series["data"]),
                    start=float(times(np.array([0]))[0]) if own.start is None else own.start,
                    rate=own.rate or 1 / max(float(np.median(steps)), 1e-9),
                    times=times,
                )
            )
    return sorted(streams, key=lambda stream: stream.start)


def joins_of(streams: Sequence[Stream]) -> dict[str, Join]:
    """Each that a user may name."""
    joins = {stream.name: Join([stream], (0,)) for stream in streams}
    if len(raw := [stream for stream in streams if not stream.by_catgt]) > 1:
        joins |= {GAPS_FILLED: _gaps_filled(raw), END_TO_END: _end_to_end(raw)}
    return joins


def possible_joins(sorting: Sorting, streams: Sequence[Stream]) -> list[Join]:
    """Those that the evidence leaves. `streams` are one probe's."""
    found, raw = sorting.sorted_file, [stream for stream in streams if not stream.by_catgt]
    if len(found.offsets) == len(raw) > 1:
        return [Join(raw, found.offsets)]
    named = [_best(streams, path) for path in found.paths]
    if not any(named) and not found.paths[1:]:
        named = [_best(streams, sorting.folder.as_posix())]
    if all(len(each) == 1 for each in named):
        joins = [_end_to_end([each[0] for each in named])]
    elif len(raw) > 1 and any(map(_by_catgt, found.paths)):
        # CatGT fills each gap with zeros unless it is told not to, and then spikes would lie in the gaps.
        joins = [_gaps_filled(raw), _end_to_end(raw)] if found.length else [_gaps_filled(raw)]
    else:
        joins = list(joins_of(streams).values())
        joins = [join for join in joins if sorting.last_sample < join.length] or joins
    if len(joins) == 1 and not (all(named) or _gaps_are_empty(sorting, joins[0])):
        return []
    distinct = {(join.streams[0].name, join.offsets): join for join in joins}
    return [join for join in distinct.values() if found.length in (None, join.length)]


def _best(streams: Sequence[Stream], path: str) -> list[Stream]:
    most = max(stream.agreement(path) for stream in streams)
    return [stream for stream in streams if most and stream.agreement(path) == most]


def _by_catgt(path: str) -> bool:
    return "_tcat." in PurePosixPath(path).name


def _end_to_end(streams: Sequence[Stream]) -> Join:
    return Join(streams, tuple(accumulate((stream.length for stream in streams[:-1]), initial=0)))


def _gaps_filled(streams: Sequence[Stream]) -> Join:
    first = streams[0]
    return Join(streams, tuple(round((stream.start - first.start) * first.rate) for stream in streams))


def _gaps_are_empty(sorting: Sorting, join: Join) -> bool:
    """And there are spikes after the last of them."""
    ends = (offset + stream.length for offset, stream in zip(join.offsets, join.streams, strict=True))
    gaps = zip(ends, join.offsets[1:], strict=False)
    inside = (sorting.spikes_between(end + EDGE_SAMPLES, start - EDGE_SAMPLES) for end, start in gaps)
    return (not join.offsets[1:] or sorting.last_sample >= join.offsets[-1]) and not any(inside)
