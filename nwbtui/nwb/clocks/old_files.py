"""Aligns a file that release 0.1.0 wrote, from the pulses that it holds. No sample is rewritten."""

import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from nwbtui.align import ClockMap
from nwbtui.core.alignment import Alignment
from nwbtui.core.errors import FAILED, NwbtuiError
from nwbtui.core.outputs import stamp_of
from nwbtui.nwb.check.checksums import ArraySums, Manifest, checksum, read_manifest, write_manifest
from nwbtui.nwb.check.objects import Objects
from nwbtui.nwb.clocks import record
from nwbtui.nwb.clocks.acquisition import maps_of, match_streams, moved, stream_warnings
from nwbtui.nwb.clocks.first_release import Rebuilt, rebuild
from nwbtui.nwb.clocks.record import HeldStream, ends_of, read_streams, times_in
from nwbtui.nwb.clocks.table import StoredClock, clocks_in, write_clocks
from nwbtui.nwb.edit.fix import read_only
from nwbtui.nwb.edit.journal import editing
from nwbtui.nwb.open import open_nwb
from nwbtui.nwb.write.chunks import block_rows_for
from nwbtui.recordings.model import Regular, Rows
from nwbtui.recordings.rows import array_rows

# An edit is made in memory before it reaches the disk, and each of these takes about four bytes there.
MOST_TIMESTAMPS = 100_000_000
AGAIN = "Convert the recording again with --overwrite to align it."


def streams_in(file: Any) -> list[HeldStream]:
    """Empty for a format with no streams, and for another program's file."""
    if streams := read_streams(file):
        return streams.streams
    manifest = read_manifest(file)
    if not manifest:
        return []
    return rebuild(file, list(manifest.of_recording().arrays)).streams.streams or _photometers(file)


def _photometers(file: Any) -> list[HeldStream]:
    """A photometry system that is the main recording has one table of edges, which bears its name."""
    names = (
        name
        for name in file.get("events", ())
        if name.startswith("Edges_") and "line" in file["events"][name]
    )
    return [
        HeldStream(name=name.removeprefix("Edges_"), rate=1e6, edges=[f"events/{name}"]) for name in names
    ]


def align_file(path: Path) -> list[str]:
    """In one edit, which the checksums follow. Gives warnings.

    It leaves alone a later release's file, one that it has aligned before, and one with a single clock.
    """
    with open_nwb(path) as file:
        stamp, manifest = stamp_of(path), read_manifest(file)
        if not manifest or read_streams(file) or len({each.clock for each in streams_in(file)}) < 2:
            return []
    if cause := read_only(path):
        raise NwbtuiError("read_only", cause, ["Make it writable, so that its streams can be aligned."])
    with editing(path, stamp, grows=True) as file:
        return _align(path, file, manifest)


def _align(where: Path, file: h5py.File, manifest: Manifest) -> list[str]:
    rebuilt = rebuild(file, list(manifest.of_recording().arrays), with_pulses=True)
    streams, clocks = rebuilt.streams, rebuilt.experiment.streams
    ends = {
        path: ends_of(each.times, each.samples.shape[0]) for path, each in rebuilt.contents.series.items()
    }
    stored = match_streams(clocks, streams, ends)
    changes = {path: times for each in maps_of(streams, stored) for path, times in _moved(rebuilt, *each)}
    if changes and (reason := _obstacle(rebuilt, changes)):
        changes, stored = {}, [_unaligned(each, reason) if each.map else each for each in stored]
    for path in changes:
        if not _as_written(file, manifest, path):
            raise NwbtuiError(
                "verification_failed",
                f"The times of {path} in {where} have changed since it was written, so it cannot be aligned.",
                ["Convert the recording again with --overwrite."],
                FAILED,
            )
    for path, times in changes.items():
        _write_times(file, manifest, path, times)
    kept = file["scratch"].create_dataset(record.NAME, data=streams.to_json())
    kept.attrs.update(namespace="core", neurodata_type="ScratchData", object_id=str(uuid.uuid4()))
    kept.attrs["notes"] = record.DESCRIPTION
    write_manifest(file, manifest)
    write_clocks(file, [*stored, *clocks_in(file)[1:]])
    return list(stream_warnings(clocks, stored))


def _as_written(file: h5py.File, manifest: Manifest, path: str) -> bool:
    """New checksums must not hide what another program, or the disk, has done to the times."""
    times, scales = times_in(file[path]) if path in manifest.scales else None, manifest.scales.get(path, {})
    if isinstance(times, Regular):
        return (times.start, times.rate) == (scales.get("starting_time"), scales.get("rate"))
    name = f"{path}/timestamps" if times else f"{path}/timestamp"
    if not (sums := manifest.arrays.get(name)):
        return False
    starts = range(0, len(file[name]), sums.block_rows)
    return sums.blocks == [checksum(file[name][start : start + sums.block_rows]) for start in starts]


def _moved(rebuilt: Rebuilt, stream: HeldStream, clock_map: ClockMap) -> Iterator[tuple[str, Regular | Rows]]:
    contents = rebuilt.contents
    for path in (each.path for each in stream.series):
        yield path, moved(contents.series[path].times, contents.series[path].samples.shape[0], clock_map)
    for path in (*stream.edges, *stream.others):
        yield path, array_rows(clock_map(contents.events[path].times))


def _obstacle(rebuilt: Rebuilt, changes: dict[str, Regular | Rows]) -> str | None:
    if not rebuilt.complete:
        return f"Release 0.1.0 did not record which stream each table of this file came from. {AGAIN}"
    if sum(times.shape[0] for times in changes.values() if not isinstance(times, Regular)) > MOST_TIMESTAMPS:
        return f"Its clocks wander, so each sample needs a time, and those are too many to add. {AGAIN}"
    return None


def _unaligned(clock: StoredClock, reason: str) -> StoredClock:
    was = clock.alignment
    return StoredClock(
        Alignment(source=was.source, aligned=False, reason=reason, span_seconds=was.span_seconds)
    )


def _write_times(file: h5py.File, manifest: Manifest, path: str, times: Regular | Rows) -> None:
    group = file[path]
    if isinstance(times, Regular):
        name = "starting_time"
        group[name][()] = times.start
        group[name].attrs.modify("rate", times.rate)
        manifest.scales[path] |= {name: times.start, "rate": times.rate}
    else:
        name, length = "timestamp" if "timestamp" in group else "timestamps", times.shape[0]
        if name not in group:
            del group["starting_time"], manifest.scales[path]["starting_time"], manifest.scales[path]["rate"]
            manifest.meaning.pop(f"{path}/starting_time", None)
            chunk = (min(length, block_rows_for(times)),)
            made = group.create_dataset(
                name, (length,), np.float64, chunks=chunk, compression="gzip", shuffle=True
            )
            made.attrs.update(interval=np.int32(1), unit="seconds")
        sums = ArraySums(shape=[length], dtype="float64", block_rows=block_rows_for(times), blocks=[])
        for start in range(0, length, sums.block_rows):
            block = times.read(start, min(start + sums.block_rows, length))
            group[name][start : start + len(block)] = block
            sums.blocks.append(checksum(block))
        manifest.arrays[f"{path}/{name}"] = sums
    if manifest.format_version > 1 and (
        found := Objects(file).read(f"{path}/{name}", isinstance(times, Regular))
    ):
        manifest.meaning[f"{path}/{name}"] = found[0]
