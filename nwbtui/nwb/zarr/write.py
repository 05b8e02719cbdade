"""One experiment into one Zarr folder, by the same steps as into an HDF5 file."""

import os
import sys
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from nwbtui.core.atomic_files import beside, move, sync_file, sync_folder
from nwbtui.core.settings import Preset
from nwbtui.core.work import Plain
from nwbtui.nwb.check.checksums import Manifest
from nwbtui.nwb.write.chunks import Advance, DifferenceError, stream_arrays
from nwbtui.nwb.write.hdf5 import Draft, already_exists
from nwbtui.nwb.zarr.export import compressor
from nwbtui.nwb.zarr.folder import TWIN, begin, editing_zarr, open_zarr, sync_folders
from nwbtui.nwb.zarr.reserved_names import rename_reserved
from nwbtui.recordings.model import Experiment

SYNC_THREADS = 32


class ZarrDraft(Draft):
    """It keeps no checkpoint, so a write that was cut short starts again."""

    def __init__(
        self, experiment: Experiment, target: Path, manifest: Manifest, preset: Preset = "balanced"
    ) -> None:
        if sys.platform == "win32":
            rename_reserved(experiment)
        super().__init__(experiment, target, manifest, preset)

    def write(
        self, start: datetime, advance: Advance, latest_values: Callable[[], Mapping[str, Plain]]
    ) -> None:
        nwbfile = self._structure(start)
        with self._explained():
            begin(self.partial, self.preset, list(self.layouts))
            self._write_structure(nwbfile, self.partial / TWIN)
            sums = self._fresh_sums()
            stores = {name: partial(self._store, name) for name in self.layouts}
            stream_arrays(stores, self.layouts, sums, advance)
            self._sync_chunks()
            with editing_zarr(self.partial) as twin:
                self._describe(twin, sums, latest_values())
            sync_folders(self.partial)
            self._check(open_zarr(self.partial))

    def publish(self, replace: bool) -> None:
        """No rename replaces a folder, so the old one steps aside. `discard_partial` undoes half of that."""
        aside = beside(self.target, "replaced")
        with self._explained():
            if os.path.lexists(self.target):
                if not replace:
                    raise already_exists(self.target)
                move(self.target, aside)
            move(self.partial, self.target)
        sync_folder(self.target.parent)

    def _sync_chunks(self) -> None:
        """Many at once, as a file system then serves them all with one commit."""
        chunks = (path for name in self.layouts for path in (self.partial / name).iterdir())
        with ThreadPoolExecutor(SYNC_THREADS) as pool:
            while some := list(islice(chunks, 4 * SYNC_THREADS)):
                list(pool.map(sync_file, some))

    def _store(self, name: str, offset: tuple[int, ...], chunk: np.ndarray) -> np.ndarray:
        codec = compressor(self.preset, self.layouts[name].encoder.shuffle)
        key = ".".join(str(low // step) for low, step in zip(offset, chunk.shape, strict=True))
        with (self.partial / name / key).open("w+b") as file:
            file.write(codec.encode(chunk))
            file.flush()
            file.seek(0)
            stored = file.read()
        try:
            return np.frombuffer(codec.decode(stored), chunk.dtype).reshape(chunk.shape)
        except RuntimeError as error:
            raise DifferenceError(f"{name} does not decompress at row {offset[0]:,}") from error
