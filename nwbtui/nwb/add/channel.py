"""A named analog channel: one column of the recording's own samples, copied a block at a time."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from hdmf.backends.hdf5 import H5DataIO
from pynwb import TimeSeries

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.text import printable
from nwbtui.nwb.add.tables import timing
from nwbtui.nwb.add.target import BLOCK_BYTES, Target
from nwbtui.nwb.check.checksums import ArraySums, checksum, dtype_name, read_manifest
from nwbtui.nwb.clocks import Analog, sample_times
from nwbtui.nwb.clocks.record import times_in
from nwbtui.recordings.model import Regular
from nwbtui.recordings.sources.model import ToMain

CHUNK_ROWS = 2**18


@dataclass(frozen=True)
class Channel:
    """`columns` has one for each gate, trigger or recording. `gain` turns their unit into `unit`."""

    name: str
    description: str
    columns: list[Analog]
    unit: str
    gain: float

    def retimed(self, to_main: ToMain) -> Self:
        return self


def write_channel(channel: Channel, target: Target) -> None:
    recording, columns = target.recording, channel.columns
    datasets = [recording[each.path]["data"] for each in columns]
    _require_intact(target, [f"{each.path}/data" for each in columns])
    scales = [(float(data.attrs["conversion"]), float(data.attrs.get("offset", 0.0))) for data in datasets]
    # A TimeSeries has one gain, so takes with different ones are stored with theirs multiplied in.
    is_stored = len({(*scale, data.dtype) for scale, data in zip(scales, datasets, strict=True)}) == 1
    dtype, (gain, offset) = (datasets[0].dtype, scales[0]) if is_stored else (np.dtype("f8"), (1.0, 0.0))
    lengths, times = [len(data) for data in datasets], times_in(recording[columns[0].path])
    regular = times if isinstance(times, Regular) and len(columns) == 1 else None

    def samples(take: int, low: int, high: int) -> np.ndarray:
        values: np.ndarray = datasets[take][low:high, columns[take].column]
        return values if is_stored else values * scales[take][0] + scales[take][1]

    def seconds(take: int, low: int, high: int) -> np.ndarray:
        return sample_times(recording, columns[take].path)(np.arange(low, high))

    series = TimeSeries(
        name=target.name(channel.name, "acquisition"),
        description=printable(channel.description),
        data=_empty(sum(lengths), dtype),
        unit=printable(channel.unit),
        conversion=gain * channel.gain,
        offset=offset * channel.gain,
        continuity="continuous",
        **timing(regular) if regular else {"timestamps": _empty(sum(lengths), np.dtype("f8"))},
    )
    target.nwbfile.add_acquisition(series)
    target.save()
    _fill(target, f"acquisition/{series.name}/data", lengths, samples)
    if not regular:
        _fill(target, f"acquisition/{series.name}/timestamps", lengths, seconds)


def _empty(length: int, dtype: np.dtype) -> Any:
    chunks = (min(length, CHUNK_ROWS),)
    return H5DataIO(
        shape=(length,), dtype=dtype, chunks=chunks, compression="gzip", compression_opts=1, shuffle=True
    )


def _fill(target: Target, path: str, lengths: list[int], read: Callable[[int, int, int], np.ndarray]) -> None:
    """`read` gives rows of one take. The takes follow one another."""
    dataset, blocks = target.file[path], []
    step, firsts = BLOCK_BYTES // dataset.dtype.itemsize, np.cumsum([0, *lengths]).tolist()
    for low in range(0, len(dataset), step):
        spans = (
            (take, max(low - firsts[take], 0), min(low + step - firsts[take], length))
            for take, length in enumerate(lengths)
        )
        block = np.concatenate([read(take, first, last) for take, first, last in spans if first < last])
        dataset[low : low + step] = block
        blocks.append(checksum(block))
    target.expected[path] = ArraySums(
        shape=[len(dataset)], dtype=dtype_name(dataset.dtype), block_rows=step, blocks=blocks
    )


def _require_intact(target: Target, paths: Iterable[str]) -> None:
    """A copy gets checksums of its own, which would hide any damage to what it was made from."""
    manifest = read_manifest(target.recording)
    for path in paths:
        if not (manifest and (sums := manifest.arrays.get(path))):
            continue
        data, step = target.recording[path], sums.block_rows
        if [checksum(data[low : low + step]) for low in range(0, len(data), step)] != sums.blocks:
            raise NwbtuiError(
                "output_edited",
                f"{path} in {target.path} is no longer what was written. The file has been left as it is.",
                ["Convert the recording again with --overwrite."],
            )
