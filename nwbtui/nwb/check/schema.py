"""Reading a file whose own copy of the schema is, word for word, the one that pynwb has loaded.

The Inspector parses that copy twice, which for a short recording takes longer than converting it.
"""

import contextlib
import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import h5py
from hdmf.backends.utils import NamespaceToBuilderHelper
from hdmf.build import BuildManager
from hdmf.spec import NamespaceCatalog, SpecWriter
from hdmf.validate import ValidatorMap
from pynwb import NWBHDF5IO, NWBFile, get_type_map


class NotVouchedForError(Exception):
    """The file has another schema, or departs from it."""


class _Parts(SpecWriter):
    def __init__(self) -> None:
        self.written: dict[str, Any] = {}

    def write_spec(self, spec_file_dict: Any, path: str) -> None:
        self.written[path] = json.loads(json.dumps(spec_file_dict))

    def write_namespace(self, namespace: Any, path: str) -> None:
        self.write_spec({"namespaces": [namespace]}, path)


def _catalog() -> NamespaceCatalog:
    return get_type_map(copy=False).namespace_catalog


@cache
def _loaded(name: str) -> dict[str, dict[str, Any]]:
    """A namespace as pynwb would copy it into a file: its parts, under its version."""
    parts = _Parts()
    NamespaceToBuilderHelper.convert_namespace(_catalog(), name).export("namespace", writer=parts)
    return {_catalog().get_namespace(name).version: parts.written}


def _namespaces(file: h5py.File) -> set[str]:
    """Those that pynwb validates against, which are the ones that no other includes."""
    copies, included = file[file.attrs[".specloc"]], {"hdmf-experimental"}
    for name, versions in copies.items():
        copy = {
            version: {part: json.loads(text[()]) for part, text in parts.items()}
            for version, parts in versions.items()
        }
        if name not in _catalog().namespaces or copy != _loaded(name):
            raise NotVouchedForError(name)
        includes = [each for each in _catalog().get_namespace(name).schema if "namespace" in each]
        # ndx-sound takes one type from core, and its copy in a file takes them all.
        if any(each.get("neurodata_types") for each in includes):
            raise NotVouchedForError(name)
        included |= {each["namespace"] for each in includes}
    if "core" not in copies or not included - {"hdmf-experimental"} <= set(copies):
        raise NotVouchedForError("core")
    return set(copies) - included


@contextlib.contextmanager
def read_valid(path: Path, file: h5py.File) -> Iterator[NWBFile]:
    """The file as pynwb reads it, once it has passed pynwb's validation. `file` is the same one, open."""
    names = _namespaces(file)
    with NWBHDF5IO(path, "r", manager=BuildManager(get_type_map())) as io:
        for name in names:
            if ValidatorMap(_catalog().get_namespace(name)).validate(io.read_builder()):
                raise NotVouchedForError(name)
        yield io.read()
