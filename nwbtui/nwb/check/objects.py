"""The groups, datasets and links of an NWB file, read in the same terms from HDF5 and from Zarr."""

import json
import math
import os
from collections import defaultdict
from collections.abc import Container, Iterator
from functools import cached_property
from pathlib import Path
from posixpath import split
from typing import Any

import h5py
import numpy as np
import xxhash

# An object's attributes by "@name", with its "kind" and its "value" or "link".
Facts = dict[str, str]

# These say what an object is in words, and no number depends on them. docs/verify.md lists them.
DESCRIPTIVE = frozenset({"description", "comments", "filtering", "location", "object_id"})
DEVICES = "/general/devices/"
LONGEST_TEXT = 60
# Only video that is already named as unverified is larger than this and has no checksums of its own.
MOST_VALUES = 2**24
UNREADABLE = (KeyError, OSError, ValueError, TypeError, RuntimeError)
_TEXT = h5py.string_dtype()
_TEXT_IN_MEMORY = h5py.h5t.py_create(_TEXT)
_ZARR_OWN = ("zarr_dtype", "zarr_link", "_ARRAY_DIMENSIONS")


class Objects:
    """Those of an HDF5 file."""

    def __init__(self, file: Any) -> None:
        self.file = file

    def read(self, path: str, with_value: bool) -> tuple[Facts, list[str]] | None:
        """The object's facts and the names in it. None if it is absent, or only links to a device."""
        # h5py's own objects cost too much where a file has thousands of series.
        root, name = self.file.id, path.encode()
        try:
            kind = root.links.get_info(name).type
        except (KeyError, RuntimeError):
            return None
        if kind != h5py.h5l.TYPE_HARD:
            link = self.file.get(path, getlink=True)
            return _link(getattr(link, "filename", ""), link.path)
        found = h5py.h5o.open(root, name)
        keys: list[bytes] = []
        h5py.h5a.iterate(found, keys.append)
        named = ((key.decode(errors="replace"), key) for key in keys)
        facts = {
            f"@{text}": self.text(_attribute(found, key)) for text, key in named if text not in DESCRIPTIVE
        }
        if isinstance(found, h5py.h5g.GroupID):
            return facts | {"kind": "group"}, [each.decode(errors="replace") for each in found]
        return facts | self._dataset(with_value and h5py.Dataset(found), with_value), []

    def text(self, value: Any) -> str:
        """The value itself if it is short, and otherwise its checksum."""
        plain = list(self._flat(value))
        text = ", ".join(plain)
        if len(text) <= LONGEST_TEXT and len(plain) <= 1:
            return text
        return f"#{xxhash.xxh3_64_hexdigest(json.dumps(plain).encode())}"

    def _dataset(self, dataset: Any, with_value: bool) -> Facts:
        if not with_value:
            return {"kind": "dataset"}
        shape = dataset.shape
        facts = {"kind": "dataset"} | ({"shape": str(shape)} if len(shape) > 1 else {})
        size = math.prod(shape)
        return facts | {"value": self.text(self._values(dataset) if 0 < size <= MOST_VALUES else [])}

    def _values(self, dataset: Any) -> Any:
        return dataset[...]

    def _flat(self, value: Any) -> Iterator[str]:
        if isinstance(value, np.ndarray | np.generic):
            value = value.tolist()
        if isinstance(value, list | tuple):
            for each in value:
                yield from self._flat(each)
        elif isinstance(value, h5py.Reference | dict):
            yield self._target(value)
        elif isinstance(value, bytes):
            yield value.decode(errors="replace")
        elif isinstance(value, float):
            yield repr(value).removesuffix(".0")
        else:
            yield str(int(value) if isinstance(value, bool) else value)

    def _target(self, reference: Any) -> str:
        found = h5py.h5r.dereference(reference, self.file.id)
        return self._paths.get(h5py.h5o.get_info(found).addr, "nothing") if found else "nothing"

    @cached_property
    def _paths(self) -> dict[int, str]:
        """By address. HDF5 would search the whole file for the name of each reference."""
        paths: dict[int, str] = {}

        def note(name: bytes, link: Any) -> None:
            if link.type == h5py.h5l.TYPE_HARD:
                paths.setdefault(link.u, f"/{name.decode(errors='replace')}")

        self.file.id.links.visit(note, info=True)
        return paths


class ZarrObjects(Objects):
    """By the consolidated metadata, in one pass: Zarr would search all of it for the names in each group."""

    def __init__(self, file: Any) -> None:
        super().__init__(file)
        self.folder = Path(file.chunk_store.path)
        self.documents = json.loads((self.folder / ".zmetadata").read_bytes())["metadata"]
        self.names: dict[str, list[str]] = defaultdict(list)
        self.links: dict[str, dict[str, str]] = {}
        for key, document in self.documents.items():
            path, kind = split(key)
            if kind != ".zattrs":
                self.names[split(path)[0]].append(split(path)[1])
            for link in document.get("zarr_link", ()):
                self.names[path].append(link["name"])
                self.links[f"{path}/{link['name']}"] = link

    def read(self, path: str, with_value: bool) -> tuple[Facts, list[str]] | None:
        if link := self.links.get(path):
            return _link("" if link["source"] == "." else link["source"], link["path"])
        attributes = self.documents.get(f"{path}/.zattrs", {}).items()
        facts = {
            f"@{name}": self.text(value)
            for name, value in attributes
            if name not in DESCRIPTIVE and name not in _ZARR_OWN
        }
        if f"{path}/.zgroup" in self.documents:
            return facts | {"kind": "group"}, self.names[path]
        if f"{path}/.zarray" in self.documents:
            return facts | self._dataset(with_value and self.file[path], with_value), []
        return None

    def disagreements(self, paths: Container[str]) -> Iterator[str]:
        """Zarr keeps each object's metadata twice, and a program may read either copy."""
        loose = {}
        for folder, folders, files in os.walk(self.folder):
            path = Path(folder).relative_to(self.folder).as_posix()
            if ".zarray" in files:
                folders.clear()
            for name in {".zarray", ".zattrs", ".zgroup"}.intersection(files):
                try:
                    loose[f"{path}/{name}"] = dict(json.loads(Path(folder, name).read_bytes()))
                except UNREADABLE:
                    loose[f"{path}/{name}"] = {"unreadable": True}
        for key in sorted(loose.keys() | self.documents.keys()):
            path = split(key)[0]
            covered = path in paths or (split(path)[0] in paths and split(path)[1] not in DESCRIPTIVE)
            if covered and _essence(loose.get(key, {})) != _essence(self.documents.get(key, {})):
                yield key

    def _values(self, dataset: Any) -> Any:
        if not (dataset.dtype.names and dataset.dtype.hasobject):
            return dataset[...]
        # Zarr's JSON codec cannot decode the rows that it made of a table with references.
        chunks = (self.file.chunk_store[f"{dataset.path}/{number}"] for number in range(dataset.nchunks))
        rows = [row for chunk in chunks for row in json.loads(dataset.compressor.decode(chunk))[:-2]]
        return rows[: len(dataset)]

    def _target(self, reference: Any) -> str:
        target = reference.get("value", reference)
        return str(("" if target["source"] == "." else target["source"]) + target["path"])


def objects_of(file: Any) -> Objects:
    return Objects(file) if isinstance(file, h5py.Group) else ZarrObjects(file)


def _attribute(holder: Any, name: bytes) -> Any:
    attribute = h5py.h5a.open(holder, name)
    shape, stored = attribute.shape, attribute.get_type()
    if shape is None:
        return []
    if isinstance(stored, h5py.h5t.TypeStringID) and stored.is_variable_str():
        attribute.read(value := np.empty(shape, _TEXT), _TEXT_IN_MEMORY)
    else:
        attribute.read(value := np.empty(shape, stored.dtype))
    return value


def _link(other_file: str, target: str) -> tuple[Facts, list[str]] | None:
    """A device's name is the user's to change."""
    if not other_file and target.startswith(DEVICES):
        return None
    return {"kind": "link", "link": f"{other_file}{target}"}, []


def _essence(document: dict[str, Any]) -> str:
    return json.dumps(
        {key: value for key, value in document.items() if key not in DESCRIPTIVE}, sort_keys=True
    )
