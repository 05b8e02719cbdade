"""An HDF5 twin as NWB Zarr, with the chunks of its streamed arrays left out."""

import warnings
from collections.abc import Collection
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from hdmf_zarr import ZarrIO
from numcodecs import JSON, Blosc
from pynwb import NWBHDF5IO, get_manager

from nwbtui.core.decode import as_text
from nwbtui.core.errors import NwbtuiError
from nwbtui.core.settings import Preset

_CODECS: dict[Preset, tuple[str, int]] = {"fast": ("lz4", 5), "balanced": ("zstd", 1), "small": ("zstd", 5)}


def compressor(preset: Preset, shuffle: bool) -> Blosc:
    return Blosc(*_CODECS[preset], Blosc.SHUFFLE if shuffle else Blosc.NOSHUFFLE)


def export(twin: Path, folder: Path, streamed: Collection[str], preset: Preset) -> None:
    class AroundSamples(ZarrIO):
        def write_dataset(self, parent: Any, builder: Any, **options: Any) -> Any:
            data, kind = builder.data, builder.dtype
            if f"{parent.path}/{builder.name}" in streamed:
                packing = {"chunks": data.chunks, "compressor": compressor(preset, data.shuffle)}
                array = parent.require_dataset(builder.name, shape=data.shape, dtype=data.dtype, **packing)
                kind = data.dtype.name
            elif isinstance(kind, list):
                rows = _records(stored[f"{parent.path}/{builder.name}"])
                array = parent.array(builder.name, rows)
                kind = [
                    {"name": name, "dtype": "str" if rows.dtype[name].kind == "U" else rows.dtype[name].name}
                    for name in rows.dtype.names or ()
                ]
            else:
                return super().write_dataset(parent=parent, builder=builder, **options)
            self.write_attributes(array, {**builder.attributes, "zarr_dtype": kind})
            self._written_builders.set_written(builder)
            return array

    # References are stored as JSON, as hdmf-zarr's own choice is pickle.
    with (
        warnings.catch_warnings(action="ignore"),
        h5py.File(twin, "r") as stored,
        NWBHDF5IO(twin, "r") as source,
        AroundSamples(str(folder), mode="w", manager=get_manager(), object_codec_class=JSON) as target,
    ):
        target.export(src_io=source, write_args={"link_data": False})


def _records(dataset: h5py.Dataset) -> np.ndarray:
    """A table of numbers and text. hdmf-zarr would turn its unsigned numbers into types that NWB forbids."""
    rows, columns = dataset[()], {}
    for name in rows.dtype.names:
        if h5py.check_ref_dtype(dataset.dtype[name]):
            raise NwbtuiError(
                "zarr_unsupported",
                f"As Zarr, the table {dataset.name} could not be read again, as its rows point to other data.",
                ["Convert the recording without --zarr."],
            )
        is_text = rows.dtype[name].kind in "OS"
        columns[name] = np.array([as_text(each) for each in rows[name]], str) if is_text else rows[name]
    kinds = [(name, column.dtype) for name, column in columns.items()]
    return np.asarray(np.rec.fromarrays(list(columns.values()), kinds))
