"""One experiment into one NWB file, which gets its name only once it is whole, verified and on the disk."""

import contextlib
import errno
import hashlib
import logging
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import h5py
from hdmf.data_utils import AbstractDataChunkIterator, DataIO
from pynwb import NWBHDF5IO

from nwbtui import __version__
from nwbtui.core.atomic_files import beside, move, remove, sync_file, sync_folder
from nwbtui.core.errors import FAILED, NwbtuiError, unwritable
from nwbtui.core.settings import Preset
from nwbtui.core.work import Plain
from nwbtui.nwb.check.checksums import ArraySums, Manifest, checksum, read_manifest, write_manifest
from nwbtui.nwb.check.meaning import meaning_of, meaning_problems
from nwbtui.nwb.check.verify import array_problems, scale_problems, shape_problem
from nwbtui.nwb.clocks.acquisition import align_streams, stream_warnings
from nwbtui.nwb.clocks.record import streams_of
from nwbtui.nwb.edit.fields import write_values
from nwbtui.nwb.edit.journal import drafting
from nwbtui.nwb.write.checkpoint import Checkpoint, checkpointing, read_checkpoint
from nwbtui.nwb.write.chunks import (
    Advance,
    DifferenceError,
    block_rows_for,
    bytes_in,
    empty_sums,
    lay_out,
    write_arrays,
)
from nwbtui.nwb.write.contents import contents_of
from nwbtui.nwb.write.structure import build_structure
from nwbtui.recordings.listing import size_of
from nwbtui.recordings.model import Experiment, Rows

# Beyond the estimate from samples: a share for data that compresses worse, and room for the structure.
SPACE_MARGIN = 1.1
STRUCTURE_BYTES = 4 * 2**20
log = logging.getLogger(__name__)


class Draft:
    """An NWB file on its way: planned, then written under a hidden name, then published."""

    def __init__(
        self, experiment: Experiment, target: Path, manifest: Manifest, preset: Preset = "balanced"
    ) -> None:
        self.experiment, self.target, self.manifest = experiment, target, manifest
        self.preset = preset
        self.partial = beside(target, "partial")
        self.contents = contents_of(experiment)
        self.streams = streams_of(experiment.streams, self.contents)
        self.clocks = align_streams(experiment.streams, self.streams, self.contents)
        self.warnings = list(stream_warnings(experiment.streams, self.clocks))
        if self.contents.added:
            manifest.unverified = [*manifest.unverified, *self.contents.added.unverified]
        self.layouts = lay_out(self.contents.streamed, preset)
        self.source_bytes = sum(bytes_in(layout.rows) for layout in self.layouts.values())
        packed = sum(
            bytes_in(layout.rows) * min(layout.ratio * SPACE_MARGIN, 1.01) for layout in self.layouts.values()
        )
        self.needed_bytes = int(packed) + sum(map(bytes_in, self.contents.tables.values())) + STRUCTURE_BYTES
        storage = [
            (name, each.rows.shape, each.chunk, each.encoder.name) for name, each in self.layouts.items()
        ]
        self._plan = hashlib.sha256(
            ascii([__version__, manifest.source, manifest.options, storage]).encode()
        ).hexdigest()
        self._checkpoint = beside(target, "checkpoint")
        self._resumed = read_checkpoint(self._checkpoint, self._plan) if self.partial.exists() else None
        self.resumed_bytes = sum(
            bytes_in(self.layouts[name].rows)
            * min(len(sums.blocks) * sums.block_rows, sums.shape[0])
            // sums.shape[0]
            for name, sums in (self._resumed or {}).items()
        )
        if self._resumed:
            self.needed_bytes -= size_of(self.partial)
        else:
            self.discard()

    def write(
        self, start: datetime, advance: Advance, latest_values: Callable[[], Mapping[str, Plain]]
    ) -> None:
        """`latest_values` is asked last of all, so that answers given meanwhile are in the file."""
        nwbfile = self._structure(start)
        with self._explained():
            if self._resumed:
                try:
                    self._fill(advance, latest_values)
                    # A crash can leave anything behind, so the whole file is read once more.
                    self._check_closed_file(every_block=True)
                    return
                except (DifferenceError, OSError, RuntimeError, KeyError, ValueError):
                    log.warning("%s could not be resumed, and is written afresh", self.partial, exc_info=True)
                    self._resumed = None
            self.discard()
            self._write_structure(nwbfile, self.partial)
            self._fill(advance, latest_values)
            self._check_closed_file()

    def _structure(self, start: datetime) -> Any:
        # A link to a video counts from the folder that holds the output.
        for video, record in self.contents.added.videos if self.contents.added else ():
            record.keep(video, self.target.parent)
        return build_structure(
            self.experiment, self.contents, self.layouts, start, self.target.parent, self.streams, self.clocks
        )

    def _write_structure(self, nwbfile: Any, path: Path) -> None:
        # An array that its reader gives only once is written with the structure, and may not fit in memory.
        large = any(_is_iterator(each.fields.get("data")) for each in nwbfile.all_children())
        with h5py.File(path, "w") if large else drafting(path) as file, NWBHDF5IO(file=file, mode="w") as io:
            io.write(nwbfile)

    def _fill(self, advance: Advance, latest_values: Callable[[], Mapping[str, Plain]]) -> None:
        checkpoint = Checkpoint(plan=self._plan, arrays=dict(self._resumed or self._fresh_sums()))
        # If this partial file crashes HDF5, the next run must not try it again.
        self._checkpoint.unlink(missing_ok=True)
        with (
            h5py.File(self.partial, "r+") as file,
            checkpointing(file, self.partial, self._checkpoint, checkpoint),
        ):
            write_arrays(file, self.layouts, checkpoint.arrays, advance)
        # Metadata goes in only once, as a later run would not know to clear what it no longer has.
        self._checkpoint.unlink(missing_ok=True)
        with drafting(self.partial) as file:
            self._describe(file, checkpoint.arrays, latest_values())
        sync_file(self.partial)

    def _fresh_sums(self) -> dict[str, ArraySums]:
        return {name: empty_sums(layout.rows, layout.chunk[0]) for name, layout in self.layouts.items()}

    def _describe(self, file: h5py.File, sums: dict[str, ArraySums], values: Mapping[str, Plain]) -> None:
        self.manifest.arrays = sums | self._table_sums()
        self.manifest.scales = self.contents.scales
        write_values(file, values)
        self.manifest.meaning = meaning_of(file, self.manifest.arrays)
        write_manifest(file, self.manifest)

    def holds_all_of(self, earlier: Manifest) -> bool:
        """Whether the source has only grown since: every block of each signal is still in it, unchanged."""

        def continues(sums: ArraySums, rows: Rows) -> bool:
            fits = list(rows.shape[1:]) == sums.shape[1:] and rows.shape[0] >= sums.shape[0]
            step, length = sums.block_rows, sums.shape[0]
            now = (checksum(rows.read(low, min(low + step, length))) for low in range(0, length, step))
            return fits and all(found == stored for found, stored in zip(now, sums.blocks, strict=False))

        def events(shapes: Iterable[tuple[str, Sequence[int]]]) -> int:
            return sum(shape[0] for name, shape in shapes if name.endswith("/timestamp"))

        arrays, earlier = self.contents.arrays, earlier.of_recording()
        signals = [sums for name, sums in earlier.arrays.items() if name.endswith("/data") and sums.blocks]
        return all(any(continues(sums, rows) for rows in arrays.values()) for sums in signals) and events(
            (name, rows.shape) for name, rows in arrays.items()
        ) >= events((name, sums.shape) for name, sums in earlier.arrays.items())

    def publish(self, replace: bool) -> None:
        with self._explained():
            if replace:
                beside(self.target, "journal").unlink(missing_ok=True)
            elif os.path.lexists(self.target):
                raise already_exists(self.target)
            move(self.partial, self.target)
        sync_folder(self.target.parent)

    def discard(self) -> None:
        discard_partial(self.target)

    def _table_sums(self) -> dict[str, ArraySums]:
        tables = {}
        for name, rows in self.contents.tables.items():
            length, step = rows.shape[0], block_rows_for(rows)
            tables[name] = empty_sums(rows, step)
            tables[name].blocks = [
                checksum(rows.read(low, min(low + step, length))) for low in range(0, length, step)
            ]
        return tables

    def _check_closed_file(self, every_block: bool = False) -> None:
        with h5py.File(self.partial, "r") as file:
            self._check(file, every_block)

    def _check(self, file: Any, every_block: bool = False) -> None:
        """Every chunk has been compared. This shows that a stock reader finds and decodes them after closing."""
        problems = list(scale_problems(file, self.manifest.scales, "the source has"))
        if not isinstance(file, h5py.File):
            # It was recorded from the Zarr folder's twin.
            problems += meaning_problems(file, self.manifest.meaning, self.manifest.arrays)
        if read_manifest(file) != self.manifest:
            problems.append("the checksums did not come back as they were written")
        for name, sums in self.manifest.arrays.items():
            if every_block or name not in self.layouts:
                problems += array_problems(file, name, sums)
            elif problem := shape_problem(file, name, sums):
                problems.append(problem)
            else:
                dataset = file[name]
                across = -(-dataset.shape[1] // dataset.chunks[1]) if dataset.ndim > 1 else 1
                stored = (
                    dataset.id.get_num_chunks()
                    if isinstance(dataset, h5py.Dataset)
                    else dataset.nchunks_initialized
                )
                last = dataset[(len(sums.blocks) - 1) * sums.block_rows :]
                if stored != len(sums.blocks) * across or checksum(last) != sums.blocks[-1]:
                    problems.append(f"{name} is not whole")
        if problems:
            raise DifferenceError(problems[0].rstrip("."))

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except DifferenceError as error:
            raise NwbtuiError(
                "verification_failed",
                f"{self.target} did not read back as it was written ({error}), so it was not kept.",
                [
                    "Check the output disk, or choose another with -o.",
                    "If it happens again, test the machine's memory.",
                ],
                FAILED,
            ) from error
        except Exception as error:
            if cause := _disk_fault(error):
                raise unwritable(self.target, cause) from error
            raise


def discard_partial(target: Path) -> None:
    """Only the process that holds the output's lock may call this."""
    checkpoint, aside = beside(target, "checkpoint"), beside(target, "replaced")
    for path in (checkpoint, beside(checkpoint, "partial"), beside(target, "partial")):
        remove(path)
    if os.path.lexists(target):
        remove(aside)
    else:
        with contextlib.suppress(OSError):
            aside.rename(target)


def already_exists(target: Path) -> NwbtuiError:
    return NwbtuiError(
        "output_exists",
        f"{target} exists, and was not made from this recording as it is now. It has been left as it is.",
        [
            "Give --overwrite to replace it once the new file is verified.",
            "Or choose another output folder with -o.",
        ],
    )


def _is_iterator(data: Any) -> bool:
    return isinstance(data.data if isinstance(data, DataIO) else data, AbstractDataChunkIterator)


def _disk_fault(error: BaseException | None) -> OSError | None:
    """HDF5 and hdmf wrap the system's error in their own, or give only its number in their text."""
    while error is not None and not isinstance(error, NwbtuiError):
        if found := re.search(r"errno = (\d+)", str(error)):
            return OSError(int(found[1]), os.strerror(int(found[1])))
        if isinstance(error, OSError) and error.errno in errno.errorcode:
            return error
        error = error.__cause__ or error.__context__
    return None
