"""`nwb.analysis["clocks"]`: a row for each clock, with its map, its pulses and its error. The main one is first."""

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import repeat
from typing import Any

import h5py
import numpy as np

from nwbtui.align import ClockMap
from nwbtui.core.alignment import Alignment
from nwbtui.core.decode import as_text
from nwbtui.core.text import printable
from nwbtui.nwb.check.checksums import read_manifest, write_manifest
from nwbtui.nwb.check.objects import Objects
from nwbtui.nwb.clocks.record import ends_of, read_streams, times_in

NAME = "clocks"
PATH = f"analysis/{NAME}"
MAIN = "main clock"
DESCRIPTION = (
    "How the clock of each device was put on the main clock, which is the first row. Every time in this file is "
    "on the main clock, unless its device has aligned = False here. No sample was resampled. To have a device's "
    "own times back, use numpy.interp(times, knots_main, knots_own); beyond the knots, go on at drift_ppm."
)
_COLUMNS = {
    "source": "The stream, file or folder whose clock this is.",
    "aligned": "Whether its times are on the main clock.",
    "method": "How it was aligned.",
    "reason": "Why it is not aligned, if it is not.",
    "pulses_matched": "How many pulses were seen on both clocks.",
    "offset_seconds": "Main seconds are about offset_seconds + own seconds x (1 + drift_ppm / 1e6).",
    "drift_ppm": "How much longer its second is than the main clock's, in parts per million.",
    "worst_error_ms": "The largest error at a pulse that was held out of the fit.",
    "first_second": "When its data begin.",
    "last_second": "When its data end.",
}
_LISTS = {
    "knots_own": "The map is straight between these seconds of its own clock.",
    "knots_main": "The seconds on the main clock that knots_own became.",
    "pulses_own": "The matched pulses, in seconds on its own clock.",
    "pulses_main": "The same pulses, in seconds on the main clock.",
    "errors": "For each pulse, how many seconds late a map fitted without it puts it.",
    "steps": "The last pulse before each jump of a clock, in seconds on the main clock.",
}


@dataclass(frozen=True)
class StoredClock:
    """`map` is None where no time was moved."""

    alignment: Alignment
    map: ClockMap | None = None


def main_clock(name: str, span: tuple[float, float] | None) -> StoredClock:
    return StoredClock(Alignment(source=name, aligned=True, method=MAIN, span_seconds=span))


def clocks_in(file: Any) -> list[StoredClock]:
    """All the rows of an HDF5 file or a Zarr folder, the main clock's first. Empty if it has only one clock."""
    if PATH not in file:
        return []
    table = file[PATH]
    rows = zip(
        *(table[name][:].tolist() if name in table else repeat(math.nan) for name in _COLUMNS), strict=False
    )
    lists = {name: np.split(table[name][:], table[f"{name}_index"][:-1]) for name in _LISTS if name in table}
    clocks = []
    for number, values in enumerate(rows):
        row = {
            name: as_text(value) if isinstance(value, bytes) else value
            for name, value in zip(_COLUMNS, values, strict=True)
        }
        row = {name: value for name, value in row.items() if value == value and value != ""}
        span = (row.pop("first_second"), row.pop("last_second")) if "first_second" in row else None
        alignment, mapped = Alignment(**row, span_seconds=span), None
        arrays = {name: lists[name][number] if name in lists else np.empty(0) for name in _LISTS}
        if len(arrays["knots_own"]):
            line = {"line": np.array([alignment.offset_seconds, alignment.drift_ppm])}
            mapped = ClockMap.from_arrays(alignment.method, arrays | line)
            drawn = mapped.alignment(alignment.source)
            alignment.steps_seconds, alignment.residuals = drawn.steps_seconds, drawn.residuals
        clocks.append(StoredClock(alignment, mapped))
    return clocks


def alignments_in(file: Any, nwb_file: str | None = None) -> list[Alignment]:
    """For `Result.alignments`: each clock but the main one."""
    if not (clocks := clocks_in(file)):
        return []
    main = clocks[0].alignment
    told = {"main_clock": main.source, "main_span_seconds": main.span_seconds, "nwb_file": nwb_file}
    return [each.alignment.model_copy(update=told) for each in clocks[1:]]


def store_clock(
    file: h5py.File, alignment: Alignment, clock_map: ClockMap | None = None, recording: Any = None
) -> None:
    """Adds the row of `alignment.source`, or replaces it. `recording` has the samples, if `file` does not."""
    clocks = clocks_in(file) or [main_of(file if recording is None else recording)]
    names = [each.alignment.source for each in clocks[1:]]
    at = 1 + (names.index(name) if (name := printable(alignment.source)) in names else len(names))
    clocks[at : at + 1] = [StoredClock(alignment, clock_map)]
    write_clocks(file, clocks)


def remove_clock(file: h5py.File, source: str) -> None:
    clocks = clocks_in(file)
    if (
        len(kept := [each for each in clocks[1:] if each.alignment.source != printable(source)])
        < len(clocks) - 1
    ):
        write_clocks(file, [clocks[0], *kept])


def write_clocks(file: h5py.File, clocks: Sequence[StoredClock]) -> None:
    """Into a finished file. Its checksums follow, unless another program had changed the table."""
    from pynwb import NWBHDF5IO, NWBFile

    manifest = read_manifest(file)
    untouched = manifest is not None and _own(manifest.meaning) == _meaning(file)
    file.pop(PATH, None)
    if len(clocks) > 1:
        holder = NWBFile("clocks", "clocks", datetime.fromtimestamp(0, UTC), analysis=[table_of(clocks)])
        with h5py.File(io.BytesIO(), "w") as made, NWBHDF5IO(file=made, mode="w") as writer:
            writer.write(holder, cache_spec=False)
            file.copy(made[PATH], PATH)
        for name in _LISTS.keys() & file[PATH].keys():
            file[PATH][f"{name}_index"].attrs["target"] = file[PATH][name].ref
    if manifest and manifest.format_version > 1 and untouched:
        others = {path: facts for path, facts in manifest.meaning.items() if not is_clocks(path)}
        manifest.meaning = others | _meaning(file)
        write_manifest(file, manifest)


def is_clocks(path: str) -> bool:
    return f"{path}/".startswith(f"{PATH}/")


def table_of(clocks: Sequence[StoredClock]) -> Any:
    """A column with nothing in it is left out."""
    from hdmf.common import DynamicTable, VectorData, VectorIndex

    rows = []
    for clock in clocks:
        first, last = clock.alignment.span_seconds or (None, None)
        row = clock.alignment.model_dump() | {"first_second": first, "last_second": last}
        if clock.map:
            row |= {"offset_seconds": clock.map.offset_seconds, "drift_ppm": clock.map.drift_ppm}
        rows.append(row)
    columns = []
    for name, about in _COLUMNS.items():
        values = [row[name] for row in rows]
        if name in ("source", "method", "reason"):
            data: Any = [printable(value or "") for value in values]
        else:
            data = np.array([math.nan if value is None else value for value in values])
        if any(value is not None for value in values):
            columns.append(VectorData(name=name, description=about, data=data))
    for name, about in _LISTS.items():
        parts = [clock.map.to_arrays()[name] if clock.map else np.empty(0) for clock in clocks]
        if any(map(len, parts)):
            column = VectorData(name=name, description=about, data=np.concatenate(parts))
            ends = np.cumsum([len(part) for part in parts], dtype=np.uint32)
            columns += [column, VectorIndex(name=f"{name}_index", data=ends, target=column)]
    return DynamicTable(name=NAME, description=DESCRIPTION, id=np.arange(len(clocks)), columns=columns)


def main_of(file: Any) -> StoredClock:
    """The first row. Where the recording has one clock, and so no table, the row that it would have."""
    if clocks := clocks_in(file):
        return clocks[0]
    streams = read_streams(file)
    series = [
        each
        for each in file["acquisition"].values()
        if "data" in each and ("starting_time" in each or "timestamps" in each)
    ]
    ends = [end for each in series if len(each["data"]) for end in ends_of(times_in(each), len(each["data"]))]
    name = streams.streams[0].clock if streams and streams.streams else "the recording"
    return main_clock(name, (min(ends), max(ends)) if ends else None)


def _own(meaning: dict[str, dict[str, str]]) -> dict[str, dict[str, str]]:
    return {path: facts for path, facts in meaning.items() if is_clocks(path)}


def _meaning(file: h5py.File) -> dict[str, dict[str, str]]:
    objects = Objects(file)
    paths = [PATH, *(f"{PATH}/{name}" for name in file[PATH])] if PATH in file else []
    return {path: found[0] for path in paths if (found := objects.read(path, True))}
