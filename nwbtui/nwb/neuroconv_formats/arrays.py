"""The arrays that interfaces have put into an NWB file in memory, by the paths they will have on disk."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from hdmf.backends.hdf5 import H5DataIO
from hdmf.build import DatasetBuilder, GroupBuilder
from hdmf.common import VectorData
from hdmf.data_utils import AbstractDataChunkIterator, DataIO, GenericDataChunkIterator
from pynwb import TimeSeries, get_manager

from nwbtui.nwb.neuroconv_formats.lazy import Deferred, Reader
from nwbtui.nwb.write.contents import Added, storable
from nwbtui.nwb.write.structure import COMPRESS_FROM_BYTES
from nwbtui.recordings.model import Rows
from nwbtui.recordings.rows import array_rows

DATA_GROUPS = ("acquisition", "analysis", "events", "intervals", "processing", "stimulus", "units")
TEXT_TYPES = ("text", "utf", "utf8", "utf-8", "ascii", "bytes", "isodatetime")


def list_arrays(added: Added, readers: Mapping[str, Reader]) -> None:
    """`readers` gives, by object id, the part that each object came from."""
    manager = get_manager()
    root = manager.build(added.nwbfile, root=True)
    objects = {each.object_id: each for each in added.nwbfile.all_children()}
    for name in DATA_GROUPS:
        if name not in root.groups:
            continue
        for path, builder, owner in _datasets(root.groups[name], name, None):
            container, reader = objects[owner], readers[owner]
            data = builder.data.data if isinstance(builder.data, DataIO) else builder.data
            samples = isinstance(container, TimeSeries) and builder.name == "data"
            if samples:
                added.scales[path.rpartition("/")[0]] = _scales(container)
            if builder.name == "external_file":
                if data[0] not in [record.link for _, record in added.videos]:
                    added.unverified.append(
                        f"the frames of {reader.place.name}, which are linked and not held"
                    )
            elif _is_array(builder, data):
                rows = _rows(builder, data, reader)
                if rows is None:
                    added.unverified.append(f"{path}, which its reader gives only once")
                elif (
                    (samples or isinstance(data, Deferred))
                    and rows.dtype.kind in "iuf"
                    and math.prod(rows.shape)
                ):
                    added.streamed[path], added.holders[path] = rows, container
                elif math.prod(rows.shape):
                    added.tables[path] = rows
                    _compress(container, builder.name, rows)


def _datasets(group: GroupBuilder, path: str, owner: Any) -> Iterator[tuple[str, DatasetBuilder, str]]:
    owner = group.attributes.get("object_id", owner)
    for name, dataset in group.datasets.items():
        yield f"{path}/{name}", dataset, dataset.attributes.get("object_id", owner)
    for name, inner in group.groups.items():
        yield from _datasets(inner, f"{path}/{name}", owner)


def _scales(series: TimeSeries) -> dict[str, float]:
    keys = ("conversion", "offset", *(("starting_time", "rate") if series.rate is not None else ()))
    scales = {key: float(value) for key in keys if (value := getattr(series, key)) is not None}
    # As plain floats they are stored in full, whatever type the reader gave them.
    series.fields.update(scales)
    return scales


def _is_array(builder: DatasetBuilder, data: Any) -> bool:
    """Single values describe the data, and references only point at it."""
    kinds = [each["dtype"] for each in builder.dtype] if isinstance(builder.dtype, list) else [builder.dtype]
    if any(isinstance(kind, dict) or (isinstance(kind, str) and kind == "object") for kind in kinds):
        return False
    return isinstance(data, list | tuple | AbstractDataChunkIterator) or bool(getattr(data, "shape", ()))


def _rows(builder: DatasetBuilder, data: Any, reader: Reader) -> Rows | None:
    if isinstance(data, Deferred):
        return data.rows
    if isinstance(data, AbstractDataChunkIterator):
        # A video's frames come in their order only, whichever are asked for.
        if not isinstance(data, GenericDataChunkIterator) or "Video" in type(data).__name__:
            return None
        across = tuple(slice(0, length) for length in data.maxshape[1:])
        return reader.rows(
            data.maxshape, data.dtype, lambda low, high: data._get_data((slice(low, high), *across))
        )
    if isinstance(builder.dtype, list):
        fields = np.dtype([(each["name"], _numpy_type(each["dtype"])) for each in builder.dtype])
        return None if fields.hasobject else array_rows(np.array([tuple(row) for row in data], fields))
    if isinstance(data, list | tuple):
        text = isinstance(builder.dtype, str) and builder.dtype in TEXT_TYPES
        data = np.asarray(data, object if text else builder.dtype and _numpy_type(builder.dtype))
    if data.dtype.kind in "OUS":
        return array_rows(storable(np.asarray(data)))
    return reader.rows(data.shape, data.dtype, lambda low, high: data[low:high])


def _numpy_type(kind: Any) -> Any:
    """NWB's names for types, where NumPy reads them otherwise."""
    names = {"float": "f4", "int": "i4", "uint": "u4", "long": "i8"} | dict.fromkeys(TEXT_TYPES, "O")
    return names.get(kind, kind) if isinstance(kind, str) else kind


def _compress(container: Any, name: str, rows: Rows) -> None:
    if rows.dtype.kind not in "iuf" or math.prod(rows.shape) * rows.dtype.itemsize < COMPRESS_FROM_BYTES:
        return
    packing = {"compression": "gzip", "shuffle": True}
    if isinstance(container, VectorData) and isinstance(container.data, np.ndarray):
        container.set_data_io(H5DataIO, packing)
    elif isinstance(container.fields.get(name), np.ndarray):
        container.set_data_io(name, H5DataIO, data_io_kwargs=packing)
