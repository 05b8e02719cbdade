"""Sorted units, whose spikes are sample numbers of the file that was sorted. They are read in blocks."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from nwbtui.core.errors import malformed, unreadable
from nwbtui.recordings.sources.model import Column, ToMain

BLOCK_SPIKES = 1_000_000
MOST_PASSES = 20
SAMPLES = "samples"
_PROBE_NAME = re.compile(r"(?<![a-zA-Z])(?:(?i:imec)[_ -]?\d+|(?i:probe)[_ -]?[A-Z](?![a-zA-Z]))")


def probes_named(path: str) -> set[str]:
    """The probes in the last part of the path that names any."""
    found = next(filter(None, map(_PROBE_NAME.findall, reversed(path.split("/")))), [])
    return {re.sub("[_ -]", "", each).lower() for each in found}


def mapped(path: Path) -> np.ndarray:
    """Its pages count as memory in use only for as long as the array is kept."""
    try:
        array = np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))
    except OSError as error:
        raise unreadable(path, error) from None
    except (ValueError, EOFError):
        raise malformed(path, "it is cut short, or is not a plain array of numbers") from None
    if array.dtype.kind not in "iuf":
        raise malformed(path, "it is not a plain array of numbers")
    return array


@dataclass(frozen=True)
class PerSpike:
    """A file with a row for each spike. MATLAB saves a list as a column or a row, and both count as one."""

    path: Path
    description: str = ""

    def whole(self) -> np.ndarray:
        array = mapped(self.path)
        return array.reshape(-1) if array.size == max(array.shape, default=1) else array

    def block(self, start: int) -> np.ndarray:
        return self.whole()[start : start + BLOCK_SPIKES]


@dataclass(frozen=True)
class Templates:
    """`waveforms` is unit by sample by channel. `channels` counts the sorter's, largest first; -1 is none."""

    waveforms: np.ndarray
    channels: np.ndarray


@dataclass(frozen=True)
class SortedFile:
    """What the sorter's folder, and the headers beside it, say of the samples that were sorted.

    `paths` are `dat_path`, or else the SpikeGLX file beside the folder. `created` and `length` are from that
    file's `.meta`, and `offsets` are where CatGT says that each file of a join begins. `channel_map` gives
    the file's column of each channel that the sorter used, and `positions` its place on the probe.
    """

    paths: tuple[str, ...] = ()
    channel_count: int | None = None
    channel_map: np.ndarray | None = None
    positions: np.ndarray | None = None
    created: str | None = None
    length: int | None = None
    offsets: tuple[int, ...] = ()


@dataclass(frozen=True)
class Sorting:
    """`ids` are the sorter's cluster numbers, in order. `counts` and `columns` have a row for each."""

    folder: Path
    rate: float | None
    samples: PerSpike
    clusters: PerSpike
    ids: np.ndarray
    counts: np.ndarray
    last_sample: int
    sorted_file: SortedFile = SortedFile()
    per_spike: Mapping[str, PerSpike] = field(default_factory=dict)
    columns: Mapping[str, Column] = field(default_factory=dict)
    templates: Templates | None = None

    def retimed(self, to_main: ToMain) -> Self:
        """Sample numbers stay as they are: the NWB file knows the time of each."""
        return self

    def spikes_between(self, first: int, stop: int) -> int:
        blocks = map(self.samples.block, self._starts())
        return sum(int(np.count_nonzero((block >= first) & (block < stop))) for block in blocks)

    def spikes(self) -> Iterator[dict[str, np.ndarray]]:
        """SAMPLES and each of `per_spike`, by unit and then by time, for some of the units at a time."""
        ends = np.cumsum(self.counts)
        share = max(BLOCK_SPIKES, int(ends[-1]) // MOST_PASSES)
        for ids in np.split(self.ids, np.flatnonzero(np.diff((ends - 1) // share)) + 1):
            yield self._spikes_of(int(ids[0]), int(ids[-1]))

    def _starts(self) -> range:
        return range(0, int(self.counts.sum()), BLOCK_SPIKES)

    def _spikes_of(self, first: int, last: int) -> dict[str, np.ndarray]:
        picks: dict[int, np.ndarray] = {}
        for start in self._starts():
            block = self.clusters.block(start)
            picks[start] = np.flatnonzero((block >= first) & (block <= last))

        def gathered(file: PerSpike) -> Any:
            return np.concatenate([file.block(start).take(rows, axis=0) for start, rows in picks.items()])

        samples, clusters = gathered(self.samples).astype(np.int64), gathered(self.clusters)
        if last - first < 2**16:
            # NumPy sorts 16-bit numbers in one pass.
            clusters = (clusters.astype(np.int64) - first).astype(np.uint16)
        in_time = (samples[1:] >= samples[:-1]).all()
        order = np.argsort(clusters, kind="stable") if in_time else np.lexsort((samples, clusters))
        others = {name: gathered(file).take(order, axis=0) for name, file in self.per_spike.items()}
        return {SAMPLES: samples[order], **others}
