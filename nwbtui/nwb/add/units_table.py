"""The one `units` table, built afresh from runs of rows: those that it had, and those of new sortings."""

import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import h5py
import numpy as np
import xxhash

from nwbtui.core.decode import as_text
from nwbtui.core.errors import NwbtuiError
from nwbtui.nwb.add.target import BLOCK_BYTES
from nwbtui.nwb.add.unit_columns import ends_of
from nwbtui.nwb.check.checksums import ArraySums, dtype_name
from nwbtui.nwb.edit.fields import ELECTRODES, texts_in
from nwbtui.nwb.write.encoders import QUICK
from nwbtui.recordings.sources.model import Column

UNITS = "units"
SORTING, PROBE, GROUP = "sorting", "probe", "electrode_group"
FIRST_COLUMNS = ("spike_times", "electrodes", GROUP, PROBE, "location", SORTING, "cluster_id", "quality")
CHUNK_VALUES = 2**16
COPY_ROWS = 2**21
_ENCODER = next(each for each in reversed(QUICK) if each.shuffle)


@dataclass(frozen=True)
class Ragged:
    """A column with `counts[row]` values in each row. `empty` has no values, but their type and shape."""

    description: str
    counts: np.ndarray
    empty: np.ndarray


@dataclass
class Rows:
    """The units of one sorting. `values` gives those of the ragged columns in order, a piece at a time."""

    ids: np.ndarray
    columns: dict[str, Column]
    ragged: dict[str, Ragged] = field(default_factory=dict)
    values: Callable[[], Iterator[Mapping[str, np.ndarray]]] = lambda: iter(())

    def text(self, column: str) -> str:
        return str(self.columns[column].values[0]) if column in self.columns else ""


def rows_in(table: h5py.Group | None, file: h5py.File) -> list[Rows]:
    """By sorting. Units that came with the recording itself have no sorting's name."""
    if table is None or not (total := len(table["id"])):
        return []
    names = texts_in(table[SORTING]) if _is_ours(table) else [""] * total
    starts = [row for row in range(total) if not row or names[row] != names[row - 1]]
    return [_rows(table, file, *span) for span in zip(starts, [*starts[1:], total], strict=True)]


def write_table(file: h5py.File, runs: Sequence[Rows], old: h5py.Group | None) -> dict[str, ArraySums]:
    """Gives the checksums that the ragged columns must have when they are read back."""
    table = file.create_group(UNITS)
    _mark(table, "Units", "Sorted units. The sorter's own number for each is its cluster_id.", "core")
    ids = table.create_dataset("id", data=np.concatenate([run.ids for run in runs]).astype(np.int64))
    _mark(ids, "ElementIdentifiers")
    _write_columns(table, runs)
    sums = _write_ragged(table, runs)
    names = {name for run in runs for name in (*run.columns, *run.ragged)} | ({GROUP} & set(table))
    ordered = [*(name for name in FIRST_COLUMNS if name in names), *sorted(names - set(FIRST_COLUMNS))]
    table.attrs.create("colnames", ordered, dtype=h5py.string_dtype())
    if old is not None:
        _keep_attributes(old, table)
    if "sampling_rate" in table:
        table["spike_times"].attrs["resolution"] = 1 / np.nanmax(table["sampling_rate"][:])
    return sums


def _is_ours(table: h5py.Group) -> bool:
    return SORTING in table and "cluster_id" in table


def _rows(table: h5py.Group, file: h5py.File, start: int, stop: int) -> Rows:
    rows, spans = Rows(table["id"][start:stop], {}), {}
    for name in map(as_text, table.attrs["colnames"]):
        data, description = table[name], as_text(table[name].attrs.get("description", ""))
        is_text, index = h5py.check_string_dtype(data.dtype), table.get(f"{name}_index")
        if name == GROUP:
            groups = [file[each].name.rpartition("/")[2] for each in data[start:stop]]
            rows.columns.setdefault(PROBE, Column("The unit's probe.", np.array(groups, object)))
        elif f"{name}_index_index" in table or not (data.dtype.kind in "biuf" or (is_text and index is None)):
            raise NwbtuiError(
                "cannot_add",
                f"The file's units have a column, {name}, that nwbtui cannot carry into a longer table.",
                ["Add the sorting with --separate, which leaves this file as it is."],
            )
        elif index is not None:
            ends = np.concatenate([[0], index[:].astype(np.int64)])[start : stop + 1]
            if ends[-1] > ends[0] or name == "spike_times":
                rows.ragged[name], spans[name] = Ragged(description, np.diff(ends), data[:0]), ends[[0, -1]]
        elif is_text:
            if any(texts := texts_in(data)[start:stop]):
                rows.columns[name] = Column(description, np.array(texts, object))
        elif not np.isnan(values := data[start:stop]).all():
            rows.columns[name] = Column(description, values)
    rows.values = partial(_copied, table, spans)
    return rows


def _copied(table: h5py.Group, spans: Mapping[str, np.ndarray]) -> Iterator[Mapping[str, np.ndarray]]:
    for name, (first, stop) in spans.items():
        for start in range(first, stop, COPY_ROWS):
            yield {name: table[name][start : min(stop, start + COPY_ROWS)]}


def _write_columns(table: h5py.Group, runs: Sequence[Rows]) -> None:
    described = {name: column.description for run in reversed(runs) for name, column in run.columns.items()}
    for name, description in described.items():
        # SpikeInterface knows units by unit_name where a table has one, so none may be blank.
        stand_ins = [run.ids.astype(str).astype(object) if name == "unit_name" else None for run in runs]
        parts = [
            run.columns[name].values if name in run.columns else stand_in
            for run, stand_in in zip(runs, stand_ins, strict=True)
        ]
        values = _joined(parts, [len(run.ids) for run in runs])
        options: dict[str, Any] = {"dtype": h5py.string_dtype()} if values.dtype == object else {}
        options |= {"compression": "gzip", "shuffle": True} if values.ndim > 1 else {}
        _mark(table.create_dataset(name, data=values, **options), "VectorData", description)
    parent = table.file.get(ELECTRODES.rpartition("/")[0], {})
    probes = texts_in(table[PROBE]) if PROBE in table else [""]
    if all(name and name in parent for name in set(probes)):
        groups = table.create_dataset(GROUP, data=[parent[name].ref for name in probes], dtype=h5py.ref_dtype)
        _mark(groups, "VectorData", "The probe or shank that the unit was recorded on.")


def _joined(parts: Sequence[np.ndarray | None], lengths: Sequence[int]) -> np.ndarray:
    """Where a sorting lacks a column, or has shorter waveforms than another, it gets blanks or NaN."""
    given = [part for part in parts if part is not None]
    if any(part.dtype == object for part in given):
        cells = [
            [""] * length if part is None else part.tolist()
            for part, length in zip(parts, lengths, strict=True)
        ]
        return np.array(["" if cell != cell else str(cell) for part in cells for cell in part], object)
    if len(given) == len(parts) and len({part.shape[1:] for part in given}) == 1:
        return np.concatenate(given)
    sides = np.max([part.shape for part in given], axis=0)[1:]
    joined = np.full((sum(lengths), *sides), np.nan, np.result_type(np.float32, *given))
    for part, end, length in zip(parts, np.cumsum(lengths), lengths, strict=True):
        if part is not None:
            joined[(slice(end - length, end), *map(slice, part.shape[1:]))] = part
    return joined


def _write_ragged(table: h5py.Group, runs: Sequence[Rows]) -> dict[str, ArraySums]:
    writers = {}
    for name, first in {name: each for run in reversed(runs) for name, each in run.ragged.items()}.items():
        counts = [
            run.ragged[name].counts if name in run.ragged else np.zeros(len(run.ids), int) for run in runs
        ]
        ends = ends_of(np.concatenate(counts))
        dtype = np.result_type(*(run.ragged[name].empty for run in runs if name in run.ragged))
        writers[name] = _Chunks(table, name, (int(ends[-1]), *first.empty.shape[1:]), dtype)
        data, index = table[name], table.create_dataset(f"{name}_index", data=ends)
        _mark(data, "DynamicTableRegion" if name == "electrodes" else "VectorData", first.description)
        _mark(index, "VectorIndex", f"Where each unit's {name} end.")
        index.attrs["target"] = data.ref
        if name == "electrodes":
            data.attrs["table"] = table.file[ELECTRODES].ref
    for run in runs:
        for piece in run.values():
            for name, values in piece.items():
                writers[name].append(values)
    if any(writer.done != len(writer.dataset) for writer in writers.values()):
        message = "A sorting's files changed while they were being read."
        raise NwbtuiError("source_changed", message, ["Close Phy, and try again."])
    return {f"{UNITS}/{name}": writer.sums() for name, writer in writers.items()}


class _Chunks:
    """Fills a dataset from its start, with a quicker compressor than HDF5's own."""

    def __init__(self, table: h5py.Group, name: str, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        self.rows = max(1, min(shape[0], CHUNK_VALUES))
        options = (
            {"chunks": (self.rows, *shape[1:]), "compression": "gzip", "shuffle": True} if shape[0] else {}
        )
        self.dataset = table.create_dataset(name, shape, dtype.newbyteorder("<"), **options)
        self.chunk, self.done = np.zeros((self.rows, *shape[1:]), self.dataset.dtype), 0
        self.block_rows = max(1, BLOCK_BYTES // self.chunk[0].nbytes)
        self.digests = [xxhash.xxh3_64() for _ in range(0, shape[0], self.block_rows)]

    def sums(self) -> ArraySums:
        shape, blocks = list(self.dataset.shape), [each.hexdigest() for each in self.digests]
        return ArraySums(
            shape=shape, dtype=dtype_name(self.chunk.dtype), block_rows=self.block_rows, blocks=blocks
        )

    def append(self, values: np.ndarray) -> None:
        total = len(self.dataset)
        while len(values) and self.done < total:
            at = self.done % self.rows
            taken = min(self.rows - at, self.block_rows - self.done % self.block_rows, len(values))
            self.chunk[at : at + taken], values = values[:taken], values[taken:]
            self.digests[self.done // self.block_rows].update(self.chunk[at : at + taken].tobytes())
            if at + taken == self.rows or self.done + taken >= total:
                corner = (self.done - at, *[0] * (self.chunk.ndim - 1))
                self.dataset.id.write_direct_chunk(corner, bytes(_ENCODER.encode(self.chunk)))
            self.done += taken
        self.done += len(values)


def _keep_attributes(old: h5py.Group, table: h5py.Group) -> None:
    """Such as the unit of waveforms that came with the recording."""
    for name in set(old) & set(table):
        for key in set(old[name].attrs) - {
            "object_id",
            "description",
            "target",
            "table",
            "neurodata_type",
            "namespace",
        }:
            table[name].attrs[key] = old[name].attrs[key]


def _mark(
    node: h5py.HLObject, kind: str, description: str | None = None, namespace: str = "hdmf-common"
) -> None:
    node.attrs.update(namespace=namespace, neurodata_type=kind, object_id=str(uuid.uuid4()))
    if description is not None:
        node.attrs["description"] = description
