"""Checking an NWB file against its own checksums, and against the recording it came from."""

import math
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

import h5py
import numpy as np

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.public_json import Verification
from nwbtui.nwb.check.checksums import ArraySums, Manifest, checksum, dtype_name, read_manifest
from nwbtui.nwb.check.meaning import first_version_problems, meaning_problems, source_problems
from nwbtui.nwb.check.own_units import UNITS, is_of_units, unit_problems
from nwbtui.nwb.check.source_copy import IncompleteCopyError, as_in_file, source_meaning, without_clocks
from nwbtui.nwb.check.source_files import copy_problems
from nwbtui.nwb.open import open_arrays
from nwbtui.nwb.videos import video_problems
from nwbtui.nwb.write.chunks import Advance, in_threads
from nwbtui.nwb.write.contents import Scales
from nwbtui.nwb.write.encoders import decode
from nwbtui.recordings.model import Rows

MOST_PROBLEMS = 50


def verify(
    path: Path,
    source: Path | None = None,
    begin: Callable[[int], None] = lambda total_bytes: None,
    advance: Advance = lambda done_bytes: None,
) -> Verification:
    try:
        opened = open_arrays(path)
    except NwbtuiError as error:
        if error.failure.code != "damaged_nwb":
            raise
        return Verification(verified=False, problems=[str(error)])
    with opened as file:
        manifest = read_manifest(file)
        if manifest is None:
            problem = f"{path} has no checksums that can be read: nwbtui did not write it, or it is damaged."
            return Verification(verified=False, problems=[problem])
        problems = [f"Never compared with the source: {each}" for each in manifest.unverified]
        arrays: dict[str, Rows] = {}
        if source:
            try:
                if not manifest.separate_from:
                    arrays, differences = _compared(file, manifest.of_recording(), source)
                    problems += differences
            except IncompleteCopyError as error:
                problems.append(str(error))
            for held in manifest.sources.values():
                problems += copy_problems(held, source)
        if manifest.format_version == 1:
            problems += scale_problems(file, manifest.scales, "it was written as")
            problems += first_version_problems(file, manifest)
        problems += meaning_problems(file, manifest.meaning, manifest.arrays)
        problems += video_problems(path, file)
        begin(sum(map(_bytes_in, manifest.arrays.values())))
        for name, sums in manifest.arrays.items():
            problems += array_problems(file, name, sums, arrays.get(name), advance)
    never = len(manifest.unverified)
    problems[never:] = dict.fromkeys(problems[never:])
    if len(problems) > MOST_PROBLEMS:
        problems[MOST_PROBLEMS:] = [f"… and {len(problems) - MOST_PROBLEMS:,} more."]
    return Verification(verified=not problems, problems=problems)


def object_problems(file: h5py.File, manifest: Manifest, objects: Collection[str]) -> list[str]:
    """Of these objects alone."""
    own = manifest.only(objects)
    problems = list(meaning_problems(file, own.meaning, own.arrays))
    return problems + [each for name, sums in own.arrays.items() for each in array_problems(file, name, sums)]


def scale_problems(file: h5py.File, scales: dict[str, Scales], expected_by: str) -> Iterator[str]:
    """Gains and the clock: with one of them wrong, every sample is."""
    for name, expected in scales.items():
        for key, value in expected.items():
            try:
                series = file[name]
                holder = series["starting_time" if key == "rate" else "data"]
                found = float(
                    np.asarray(series[key][()]).item() if key == "starting_time" else holder.attrs[key]
                )
            except (KeyError, OSError, TypeError, ValueError, RuntimeError):
                found = math.nan
            if found != value:
                yield f"The {key} of {name} is {found}, and {expected_by} {value}."


def array_problems(
    file: h5py.File, name: str, sums: ArraySums, source: Rows | None = None, advance: Advance = lambda _: None
) -> list[str]:
    if problem := shape_problem(file, name, sums):
        return [problem]
    if source is not None and list(source.shape) != sums.shape:
        return [f"{name} has the shape {tuple(sums.shape)}, and the source {source.shape}."]
    dataset = file[name]
    read = _reader(dataset, sums.block_rows)

    def check(numbered: tuple[int, str]) -> str | None:
        start = numbered[0] * sums.block_rows
        stop = min(start + sums.block_rows, sums.shape[0])
        span = f"rows {start:,} to {stop - 1:,}"
        try:
            rows = read(start, stop)
        except (OSError, ValueError, RuntimeError, KeyError):
            return f"{name} cannot be read in {span}: the file is damaged."
        advance(0 if sums.dtype == "text" else rows.nbytes)
        found = checksum(rows)
        if source is not None and checksum(original := source.read(start, stop)) != found:
            culprit = "the source has changed" if found == numbered[1] else "the NWB file has changed"
            return (
                f"{name} differs from the source {_where(rows, original, start) or f'in {span}'}: {culprit}."
            )
        return None if found == numbered[1] else f"{name} does not match its checksum in {span}."

    # Starting threads takes longer than one small block, and a file may have thousands of those.
    each = in_threads if len(sums.blocks) > 1 else map
    return [problem for problem in each(check, enumerate(sums.blocks)) if problem]


def shape_problem(file: h5py.File, name: str, sums: ArraySums) -> str | None:
    try:
        found = (list(file[name].shape), dtype_name(file[name].dtype))
    except (KeyError, OSError, AttributeError, RuntimeError, ValueError):
        return f"{name} is missing from the file."
    if found != (sums.shape, sums.dtype):
        return f"{name} is {found[1]} {tuple(found[0])}, and was written as {sums.dtype} {tuple(sums.shape)}."
    if sums.block_rows < 1 or len(sums.blocks) != math.ceil(sums.shape[0] / sums.block_rows):
        return f"The checksums of {name} do not cover it."
    return None


def _reader(dataset: h5py.Dataset, block_rows: int) -> Callable[[int, int], np.ndarray]:
    """Decodes chunks in the calling thread where it can: HDF5 would do them one at a time."""
    if not isinstance(dataset, h5py.Dataset):
        return lambda start, stop: dataset[start:stop]
    chunk, shape, dtype, shuffled = dataset.chunks, dataset.shape, dataset.dtype, dataset.shuffle
    plain = dataset.compression == "gzip" and dataset.id.get_create_plist().get_nfilters() == 1 + shuffled
    if not (plain and len(shape) == 2 and chunk[0] == block_rows and dtype.kind in "iuf"):
        return lambda start, stop: dataset[start:stop]

    def read(start: int, stop: int) -> np.ndarray:
        rows = np.empty((stop - start, shape[1]), dtype)
        for low in range(0, shape[1], chunk[1]):
            skipped_filters, stored = dataset.id.read_direct_chunk((start, low))
            if skipped_filters:
                return dataset[start:stop]
            part = rows[:, low : low + chunk[1]]
            part[...] = decode(stored, shuffled, dtype, chunk)[: len(part), : part.shape[1]]
        return rows

    return read


def _where(rows: np.ndarray, original: np.ndarray, start: int) -> str | None:
    if rows.dtype.kind not in "iu" or not len(different := np.argwhere(rows != original)):
        return None
    row, *rest = different[0].tolist()
    return f"first at row {start + row:,}" + (f", channel {rest[0]}" if rest else "")


def _bytes_in(sums: ArraySums) -> int:
    return 0 if sums.dtype == "text" else math.prod(sums.shape) * np.dtype(sums.dtype).itemsize


def _compared(file: h5py.File, manifest: Manifest, source: Path) -> tuple[dict[str, Rows], list[str]]:
    """The source's arrays, and how all that lies around them differs from the file."""
    experiment, contents, problems = as_in_file(file, source, manifest)
    arrays, apart = contents.arrays, bool(experiment.units) and contents.units_path == UNITS
    if apart:
        problems += unit_problems(file, experiment.units)
        arrays = {path: rows for path, rows in arrays.items() if not is_of_units(path)}
        manifest = manifest.without([UNITS])
    theirs, ours = arrays.keys(), manifest.arrays.keys()
    problems += (f"{each} is in the source and not in the file." for each in sorted(theirs - ours))
    problems += (f"{each} is in the file and not in the source." for each in sorted(ours - theirs))
    if contents.added and contents.added.unverified:
        # Such a file is never verified, and its structure may hold a whole video.
        problems += scale_problems(file, contents.scales, "the source has")
    else:
        meaning = source_meaning(experiment, contents)
        meaning = {path: facts for path, facts in meaning.items() if not (apart and is_of_units(path))}
        problems += source_problems(file, without_clocks(manifest), meaning)
    return arrays, problems
