"""Ontology ids for the species and the brain regions, in the file's HERD tables, with h5py alone."""

import uuid
from collections.abc import Iterable
from typing import Any, NamedTuple

import h5py
import numpy as np

from nwbtui.core.decode import as_text
from nwbtui.metadata.values.regions import MOUSE, allen_id
from nwbtui.metadata.values.species import taxon_id

_HERD = "general/external_resources"
# A column named TABLE_idx holds row numbers in TABLE.
_COLUMNS = {
    "files": ("file_object_id",),
    "objects": ("files_idx", "object_id", "object_type", "relative_path", "field"),
    "keys": ("key",),
    "entities": ("entity_id", "entity_uri"),
    "object_keys": ("objects_idx", "keys_idx"),
    "entity_keys": ("entities_idx", "keys_idx"),
}
_Row = tuple[Any, ...]
_Tables = dict[str, list[_Row]]


class Term(NamedTuple):
    """The `texts` that a typed object holds at `path`. A column holds them itself, and its path is empty."""

    holder: h5py.HLObject
    path: str
    texts: list[str]


def link_terms(file: h5py.File, terms: list[Term]) -> None:
    """Makes nwbtui's references match the terms. A reference that nwbtui would not have written stays."""
    before = _read(file)
    if before is None or "object_id" not in file.attrs:
        return
    tables = {name: list(rows) for name, rows in before.items()}
    mouse = any(text in MOUSE for term in terms if term.path == "species" for text in term.texts)
    for term in terms:
        if {"object_id", "neurodata_type"} <= set(term.holder.attrs):
            _link(tables, _plain(file.attrs["object_id"]), term, mouse or term.path == "species")
    if tables != before:
        _drop_orphans(tables, before)
        _write(file, tables)


def _entity(path: str, text: str) -> _Row | None:
    if path == "species":
        taxon = taxon_id(text)
        return (f"NCBITaxon:{taxon}", f"http://purl.obolibrary.org/obo/NCBITaxon_{taxon}") if taxon else None
    region = allen_id(text)
    return (f"MBA:{region}", f"https://purl.brain-bican.org/ontology/mbao/MBA_{region}") if region else None


def _link(tables: _Tables, file_id: str, term: Term, applies: bool) -> None:
    holder_id, kind = (_plain(term.holder.attrs[name]) for name in ("object_id", "neurodata_type"))
    wanted = {
        text: entity for text in dict.fromkeys(term.texts) if applies and (entity := _entity(term.path, text))
    }
    places = [
        at for at, row in enumerate(tables["objects"]) if (row[1], *row[3:]) == (holder_id, term.path, "")
    ]
    for place, key in [row for row in tables["object_keys"] if row[0] in places]:
        (text,) = tables["keys"][key]
        links = [row for row in tables["entity_keys"] if row[1] == key]
        ours = [row for row in links if tables["entities"][row[0]] == _entity(term.path, text)]
        if ours and not wanted.pop(text, None):
            alone = sum(row[1] == key for row in tables["object_keys"]) == 1
            if alone:
                tables["entity_keys"] = [row for row in tables["entity_keys"] if row not in ours]
            if ours == links:
                tables["object_keys"].remove((place, key))
    for text, entity in wanted.items():
        row = (_row_number(tables["files"], (file_id,)), holder_id, kind, term.path, "")
        place = places[0] if places else _row_number(tables["objects"], row)
        # hdmf allows an object one key for each text, so another writer's key gains a second entity.
        keys = [key for at, key in tables["object_keys"] if at == place and tables["keys"][key] == (text,)]
        if not keys:
            keys.append(len(tables["keys"]))
            tables["keys"].append((text,))
            tables["object_keys"].append((place, keys[0]))
        tables["entity_keys"].append((_row_number(tables["entities"], entity), keys[0]))


def _row_number(rows: list[_Row], row: _Row) -> int:
    if row not in rows:
        rows.append(row)
    return rows.index(row)


def _pointers(target: str) -> list[tuple[str, int]]:
    column = f"{target}_idx"
    return [(name, columns.index(column)) for name, columns in _COLUMNS.items() if column in columns]


def _used(tables: _Tables, target: str) -> set[int]:
    return {row[at] for name, at in _pointers(target) for row in tables[name]}


def _drop_orphans(tables: _Tables, before: _Tables) -> None:
    """Removes the rows that only the removed references used, and renumbers the rest."""
    for target in ("keys", "entities", "objects", "files"):
        orphans = _used(before, target) - _used(tables, target)
        kept = [number for number in range(len(tables[target])) if number not in orphans]
        renumbered = {old: new for new, old in enumerate(kept)}
        tables[target] = [tables[target][number] for number in kept]
        for name, at in _pointers(target):
            tables[name] = [(*row[:at], renumbered[row[at]], *row[at + 1 :]) for row in tables[name]]


def _read(file: h5py.File) -> _Tables | None:
    """None for tables of another layout, or damaged ones, which are best left alone."""
    if _HERD not in file:
        return {name: [] for name in _COLUMNS}
    tables: _Tables = {}
    for name, columns in _COLUMNS.items():
        table = file.get(f"{_HERD}/{name}")
        if not isinstance(table, h5py.Dataset) or table.ndim != 1 or table.dtype.names != columns:
            return None
        try:
            tables[name] = [tuple(map(_plain, row)) for row in table[()].tolist()]
        except UnicodeDecodeError:
            return None
    whole = all(_used(tables, name) <= set(range(len(rows))) for name, rows in tables.items())
    return tables if whole else None


def _write(file: h5py.File, tables: _Tables) -> None:
    if not any(tables.values()):
        del file[_HERD]
        return
    if _HERD not in file:
        file.create_group(_HERD).attrs.update(_typed("HERD"))
    group = file[_HERD]
    for name, rows in tables.items():
        attributes = _typed("Data")
        if name in group:
            attributes = dict(group[name].attrs)
            del group[name]
        group.create_dataset(name, data=np.array(rows, _dtype(_COLUMNS[name]))).attrs.update(attributes)


def _dtype(columns: Iterable[str]) -> np.dtype[Any]:
    return np.dtype([(name, "<u4" if name.endswith("_idx") else h5py.string_dtype()) for name in columns])


def _typed(kind: str) -> dict[str, str]:
    return {"namespace": "hdmf-common", "neurodata_type": kind, "object_id": str(uuid.uuid4())}


def _plain(value: Any) -> Any:
    return as_text(value) if isinstance(value, bytes) else value
