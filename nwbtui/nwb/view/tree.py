"""The contents of an NWB file, one level at a time."""

from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from nwbtui.core.decode import as_text
from nwbtui.core.errors import cause_of
from nwbtui.core.text import count, size_text
from nwbtui.nwb.view.stored import lies_elsewhere, reading

MOST_CHILDREN = 2000
FIRST_ROWS, FIRST_COLUMNS = 8, 6
MOST_CHARACTERS = 2000


@dataclass(frozen=True)
class Item:
    """`summary` is a group's NWB type, a dataset's shape and type, or where a link leads."""

    path: str
    name: str
    summary: str
    opens: bool = False


@dataclass(frozen=True)
class Detail:
    """`values` has a line for each of a dataset's first rows."""

    path: str
    facts: dict[str, str]
    attributes: dict[str, str]
    values: list[str]


def children_of(path: Path, inside: str = "/") -> tuple[list[Item], int]:
    """What a group directly holds, and how many more there are than were listed. Reads no values."""
    with reading(path, previews=True) as file:
        group = file[inside]
        items = [_item(group, name, inside) for name in islice(group, MOST_CHILDREN)]
        return items, len(group) - len(items)


def detail_of(path: Path, inside: str) -> Detail:
    with reading(path, previews=True) as file:
        if inside != "/" and (target := _link(file, inside)):
            return Detail(inside, {"Link to": target}, {}, [])
        found = file[inside]
        attributes = {as_text(key): _attribute(found, key) for key in found.attrs}
        if not isinstance(found, h5py.Dataset):
            facts = {"Holds": count(len(found), "item")} if isinstance(found, h5py.Group) else {}
            return Detail(inside, facts, attributes, [])
        facts = {"Shape": _shape(found) or "one value", "Type": _type(found)}
        if found.chunks:
            facts["Chunks"] = ", ".join(filter(None, [_sides(found.chunks), found.compression]))
        if lies_elsewhere(found):
            return Detail(inside, facts | {"Stored": "in another file, which is not opened"}, attributes, [])
        if found.shape and found.dtype.kind != "O":
            facts["Size"] = size_text(found.nbytes)
        return Detail(inside, facts, attributes, _first_values(found))


def _link(group: h5py.Group, name: str) -> str:
    link = group.get(name, getlink=True)
    if isinstance(link, h5py.ExternalLink):
        return f"{link.filename}:{link.path}"
    return link.path if isinstance(link, h5py.SoftLink) else ""


def _item(group: h5py.Group, name: str, inside: str) -> Item:
    path = f"{inside.rstrip('/')}/{as_text(name)}"
    if target := _link(group, name):
        return Item(path, as_text(name), f"→ {target}")
    found = group[name]
    if isinstance(found, h5py.Dataset):
        return Item(path, as_text(name), f"{_shape(found)} {_type(found)}".strip())
    opens = isinstance(found, h5py.Group) and len(found) > 0
    return Item(
        path, as_text(name), as_text(found.attrs.get("neurodata_type", "" if opens else "empty")), opens
    )


def _sides(shape: tuple[int, ...]) -> str:
    return " × ".join(f"{side:,}" for side in shape)


def _shape(dataset: h5py.Dataset) -> str:
    return "empty" if dataset.shape is None else _sides(dataset.shape)


def _type(dataset: h5py.Dataset) -> str:
    if h5py.check_string_dtype(dataset.dtype):
        return "text"
    if h5py.check_ref_dtype(dataset.dtype):
        return "reference"
    return f"({', '.join(dataset.dtype.names)})" if dataset.dtype.names else dataset.dtype.name


def _attribute(owner: h5py.HLObject, key: str) -> str:
    try:
        return _shown(owner.attrs[key], owner.file, 50)
    except (OSError, TypeError) as error:
        return f"(cannot be read: {cause_of(error)})"


def _first_values(dataset: h5py.Dataset) -> list[str]:
    if not dataset.size:
        return []
    if not dataset.shape:
        return [_shown(dataset[()], dataset.file)]
    # One more than is shown along the second axis, so that the row ends in an ellipsis.
    corner = (slice(FIRST_ROWS), slice(FIRST_COLUMNS + 1), *[slice(1)] * dataset.ndim)[: dataset.ndim]
    try:
        rows = [_shown(row, dataset.file) for row in dataset[corner]]
    except (OSError, TypeError) as error:
        return [f"(cannot be read: {cause_of(error)})"]
    return rows + ["…"] * (len(dataset) > FIRST_ROWS)


def _shown(value: Any, file: h5py.File, most: int = FIRST_COLUMNS) -> str:
    if isinstance(value, h5py.Reference):
        try:
            return f"→ {file[value].name}"
        except (KeyError, ValueError):
            return "→ nothing"
    if isinstance(value, np.void) and value.dtype.names:
        return f"({', '.join(_shown(part, file) for part in value.item())})"
    if isinstance(value, np.ndarray):
        return ", ".join([_shown(each, file) for each in value.flat[:most]] + ["…"] * (value.size > most))
    text = as_text(value)
    return text if len(text) <= MOST_CHARACTERS else text[:MOST_CHARACTERS] + "…"
