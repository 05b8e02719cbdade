"""One experiment into one NWB file, which gets its name only once it is whole, verified and on the disk."""

import contextlib
import errno
import os
import re
import shutil
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path

import h5py
from pynwb import NWBHDF5IO

from nwbtui.core.durable import beside, sync_file, sync_folder
from nwbtui.core.errors import FAILED, NwbtuiError, unwritable
from nwbtui.core.session import Plain
from nwbtui.core.text import size_text
from nwbtui.nwb.chunks import (
    Advance,
    DifferenceError,
    block_rows_for,
    bytes_in,
    empty_sums,
    lay_out,
    write_arrays,
)
from nwbtui.nwb.contents import contents_of
from nwbtui.nwb.edit import write_values
from nwbtui.nwb.manifest import ArraySums, Manifest, checksum, read_manifest, write_manifest
from nwbtui.nwb.structure import build_structure
from nwbtui.nwb.verify import array_problems, scale_problems, shape_problem
from nwbtui.recordings.model import Experiment

# Beyond the estimate from samples: a share for data that compresses worse, and room for the structure.
SPACE_MARGIN = 1.1
STRUCTURE_BYTES = 4 * 2**20
SYNC_SECONDS = 0.5


class Draft:
    """An NWB file on its way: planned, then written under a hidden name, then published."""

    def __init__(self, experiment: Experiment, target: Path, manifest: Manifest) -> None:
        self.experiment, self.target, self.manifest = experiment, target, manifest
        self.partial = beside(target, "partial")
        self.contents = contents_of(experiment)
        if self.contents.added:
            manifest.unverified = [*manifest.unverified, *self.contents.added.unverified]
        self.layouts = lay_out(self.contents.streamed)
        self.source_bytes = sum(bytes_in(layout.rows) for layout in self.layouts.values())
        packed = sum(
            bytes_in(layout.rows) * min(layout.ratio * SPACE_MARGIN, 1.01) for layout in self.layouts.values()
        )
        self.needed_bytes = int(packed) + sum(map(bytes_in, self.contents.tables.values())) + STRUCTURE_BYTES

    def write(
        self, start: datetime, advance: Advance, latest_values: Callable[[], Mapping[str, Plain]]
    ) -> None:
        """`latest_values` is asked last of all, so that answers given meanwhile are in the file."""
        nwbfile = build_structure(self.experiment, self.contents, self.layouts, start, self.target.parent)
        with self._explained():
            with h5py.File(self.partial, "w") as file, NWBHDF5IO(file=file, mode="w") as io:
                io.write(nwbfile)
            with _syncing(self.partial), h5py.File(self.partial, "r+") as file:
                self.manifest.arrays = write_arrays(file, self.layouts, advance) | self._table_sums()
                self.manifest.scales = self.contents.scales
                write_manifest(file, self.manifest)
                write_values(file, latest_values())
            sync_file(self.partial)
            self._check_closed_file()

    def publish(self, replace: bool) -> None:
        with self._explained():
            if replace:
                beside(self.target, "journal").unlink(missing_ok=True)
            elif os.path.lexists(self.target):
                raise already_exists(self.target)
            self.partial.replace(self.target)
        sync_folder(self.target.parent)

    def discard(self) -> None:
        with contextlib.suppress(OSError):
            self.partial.unlink()

    def _table_sums(self) -> dict[str, ArraySums]:
        tables = {}
        for name, rows in self.contents.tables.items():
            length, step = rows.shape[0], block_rows_for(rows)
            tables[name] = empty_sums(rows, step)
            tables[name].blocks = [
                checksum(rows.read(low, min(low + step, length))) for low in range(0, length, step)
            ]
        return tables

    def _check_closed_file(self) -> None:
        """Every chunk has been compared. This shows that stock HDF5 finds and decodes them after closing."""
        with h5py.File(self.partial, "r") as file:
            problems = list(scale_problems(file, self.manifest.scales, "the source has"))
            if read_manifest(file) != self.manifest:
                problems.append("the checksums did not come back as they were written")
            for name, sums in self.manifest.arrays.items():
                if name not in self.layouts:
                    problems += array_problems(file, name, sums)
                elif problem := shape_problem(file, name, sums):
                    problems.append(problem)
                else:
                    dataset = file[name]
                    across = -(-dataset.shape[1] // dataset.chunks[1]) if dataset.ndim > 1 else 1
                    last = dataset[(len(sums.blocks) - 1) * sums.block_rows :]
                    if (
                        dataset.id.get_num_chunks() != len(sums.blocks) * across
                        or checksum(last) != sums.blocks[-1]
                    ):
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


def already_exists(target: Path) -> NwbtuiError:
    return NwbtuiError(
        "output_exists",
        f"{target} exists, and was not made from this recording as it is now. It has been left as it is.",
        [
            "Give --overwrite to replace it once the new file is verified.",
            "Or choose another output folder with -o.",
        ],
    )


def check_space(folder: Path, drafts: Sequence[Draft]) -> None:
    needed, free = sum(draft.needed_bytes for draft in drafts), shutil.disk_usage(folder).free
    if needed > free:
        raise NwbtuiError(
            "disk_full",
            f"{folder} has {size_text(free)} free, and the conversion needs about {size_text(needed)}.",
            [
                f"Free {size_text(needed - free)} on that disk.",
                "Choose an output folder on another disk with -o.",
            ],
            FAILED,
        )


def _disk_fault(error: BaseException | None) -> OSError | None:
    """HDF5 and hdmf wrap the system's error in their own, or give only its number in their text."""
    while error is not None and not isinstance(error, NwbtuiError):
        if found := re.search(r"errno = (\d+)", str(error)):
            return OSError(int(found[1]), os.strerror(int(found[1])))
        if isinstance(error, OSError) and error.errno in errno.errorcode:
            return error
        error = error.__cause__ or error.__context__
    return None


@contextlib.contextmanager
def _syncing(path: Path) -> Iterator[None]:
    """Keep the disk busy while chunks are compressed, so that little is left for the last sync."""
    done = threading.Event()
    faults: list[OSError] = []

    def keep_syncing() -> None:
        try:
            while not done.wait(SYNC_SECONDS):
                sync_file(path)
        except OSError as error:
            # The system reports a failed write to one sync only, so this one must not be lost.
            faults.append(error)

    thread = threading.Thread(target=keep_syncing)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
    if faults:
        raise faults[0]
