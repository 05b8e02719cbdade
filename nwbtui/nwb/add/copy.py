"""Copies objects from one NWB file to another, with their references."""

from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import Any

import h5py
import numpy as np


def copy_objects(old: h5py.File, new: h5py.File, paths: Iterable[str]) -> None:
    """To the same paths, where their references lead to the same paths as before."""
    paths = list(paths)
    for path in paths:
        for parent in map(str, reversed(PurePosixPath(path).parents[:-1])):
            if parent not in new:
                new.create_group(parent).attrs.update(old[parent].attrs)
        old.copy(path, new, path)
    for path in (inner for each in paths for inner in paths_in(old, each)):
        item = old[path]
        for name, value in item.attrs.items():
            if isinstance(value, h5py.Reference):
                new[path].attrs[name] = repointed(value, old, new)
        if (
            isinstance(item, h5py.Dataset)
            and h5py.check_dtype(ref=item.dtype) is h5py.Reference
            and item.size
        ):
            # Finding a reference's name searches the whole file, and a column repeats a few of them.
            items = [old[each] for each in item[()]]
            places = {each: new[each.name].ref for each in set(items)}
            new[path][...] = np.array([places[each] for each in items], h5py.ref_dtype)


def paths_in(file: h5py.File, path: str) -> list[str]:
    paths = [path]
    if isinstance(file[path], h5py.Group):
        file[path].visit(lambda name: paths.append(f"{path}/{name}"))
    return paths


def repointed(value: Any, old: h5py.File, new: h5py.File) -> Any:
    return new[old[value].name].ref if isinstance(value, h5py.Reference) else value
