"""The finished file, as a writer of sources sees it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from hdmf.build import GroupBuilder
from hdmf.data_utils import DataIO
from pynwb import NWBHDF5IO, NWBFile, ProcessingModule

from nwbtui.nwb.check.checksums import ArraySums, checksum, dtype_name
from nwbtui.nwb.write.contents import legal_name, unique

BLOCK_BYTES = 2**22
_MODULES = {"behavior": "What the subject did.", "ecephys": "What was made of the extracellular recording."}
# Groups of these types only gather objects, which may come from different sources.
_GATHERERS = ("ProcessingModule", "Skeletons", "BehavioralTimeSeries", "BehavioralEvents", "Position")
_NOT_SOURCES = ("specifications", "general/external_resources")


class Target:
    """A writer adds to `nwbfile` with pynwb, or to `file` with h5py. Nothing counts until all of them are done.

    Whatever appears in the file while a source is written belongs to that source, and gets checksums.
    `recording` has the samples, edges and clocks. It is `file` itself, unless the sources go to a separate one.
    """

    def __init__(self, path: Path, file: h5py.File, recording: h5py.File) -> None:
        self.path, self.file, self.recording = path, file, recording
        # They go on record with the source that is being written.
        self.warnings: list[str] = []
        # The checksums of arrays as they were in memory, by path.
        self.expected: dict[str, ArraySums] = {}
        self._opened: list[NWBHDF5IO] = []
        self._nwbfile: NWBFile | None = None
        self._named: set[str] = set()
        self._dropped: list[Any] = []

    @property
    def nwbfile(self) -> NWBFile:
        """Read at first use, and written after each source. Import an extension before that."""
        if self._nwbfile is None:
            self._opened.append(NWBHDF5IO(file=self.file, mode="r+"))
            self._nwbfile = self._opened[-1].read()
        return self._nwbfile

    def module(self, name: str) -> ProcessingModule:
        if name not in self.nwbfile.processing:
            self.nwbfile.create_processing_module(name, _MODULES.get(name, f"Processed data: {name}."))
        return self.nwbfile.processing[name]

    def name(self, wanted: str, parent: str) -> str:
        """A legal name that is free in the group at `parent`, such as "processing/behavior"."""
        taken = {each.removeprefix(f"{parent}/") for each in self._named} | set(self.file.get(parent, ()))
        name = unique(legal_name(wanted), taken)
        self._named.add(f"{parent}/{name}")
        if name != legal_name(wanted):
            self.warnings.append(
                f"The file already has {parent}/{legal_name(wanted)}, so this one is {name}."
            )
        return name

    def drop(self, path: str) -> Any:
        """Takes an object out of the file, and gives it back. It can still be read."""
        # While it is open its space is not used again, so its pages need no place in the journal.
        self._dropped.append(self.file[path])
        del self.file[path]
        self._nwbfile = None
        return self._dropped[-1]

    def expect(self, path: str, values: np.ndarray) -> None:
        """For an array that was written with h5py: it must read back as `values`."""
        self.expected[path.strip("/")] = sums_of(values)

    def save(self) -> None:
        if self._nwbfile is not None and self._nwbfile.modified:
            io = self._opened[-1]
            io.write(self._nwbfile)
            for path, values in _in_memory(io.manager.get_builder(self._nwbfile), ""):
                if path not in self.expected and has_checksums(self.file[path]):
                    self.expect(path, np.asarray(values))

    def objects(self) -> set[str]:
        return set(_objects(self.file, ""))

    def close(self) -> None:
        """After the file itself has been closed."""
        for io in self._opened:
            io.close()


def has_checksums(item: Any) -> bool:
    """Text and single values are recorded with the meaning instead, where a fix may amend them."""
    return isinstance(item, h5py.Dataset) and item.ndim > 0 and item.dtype.kind in "biuf"


def sums_of(values: Any) -> ArraySums:
    """Of an array or a dataset, a block at a time."""
    step = max(1, BLOCK_BYTES // max(1, int(np.prod(values.shape[1:])) * values.dtype.itemsize))
    blocks = [checksum(values[low : low + step]) for low in range(0, values.shape[0], step)]
    return ArraySums(shape=list(values.shape), dtype=dtype_name(values.dtype), block_rows=step, blocks=blocks)


def _in_memory(group: GroupBuilder, prefix: str) -> Iterator[tuple[str, np.ndarray]]:
    for name, dataset in group.datasets.items():
        values = dataset.data.data if isinstance(dataset.data, DataIO) else dataset.data
        if isinstance(values, np.ndarray):
            yield prefix + name, values
    for name, inner in group.groups.items():
        yield from _in_memory(inner, f"{prefix}{name}/")


def _objects(group: h5py.Group, prefix: str) -> Iterator[str]:
    for name in group:
        path = prefix + name
        if path in _NOT_SOURCES:
            continue
        item = group[name] if isinstance(group.get(name, getlink=True), h5py.HardLink) else None
        if isinstance(item, h5py.Group) and item.attrs.get("neurodata_type") in (None, *_GATHERERS):
            yield from _objects(item, f"{path}/")
        else:
            yield path
