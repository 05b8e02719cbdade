"""A small file for processed data, with the subject, session, clock and electrodes of a recording's file."""

import uuid
from collections.abc import Iterable
from pathlib import Path
from posixpath import dirname
from typing import Any

import h5py
import numpy as np

from nwbtui.nwb.check.checksums import PATH, Manifest, write_manifest
from nwbtui.nwb.check.meaning import meaning_of
from nwbtui.nwb.edit.fields import put, relink_terms
from nwbtui.nwb.edit.history import identifier_of

ENDING = "_desc-processed.nwb"
_SHARED = ("session_description", "session_start_time", "timestamps_reference_time", "file_create_date")
_REQUIRED = (
    "acquisition",
    "analysis",
    "processing",
    "stimulus/presentation",
    "stimulus/templates",
    "general",
)


def separate_path(path: Path) -> Path:
    return path.with_name(path.stem + ENDING)


def begin_separate(recording: h5py.File, manifest: Manifest, file: h5py.File) -> None:
    """Makes the empty `file` an NWB file that has no data yet."""
    for group in _REQUIRED:
        file.require_group(group)
    added = {path for source in manifest.sources.values() for path in source.objects}
    general = [f"general/{name}" for name in recording["general"] if name != "external_resources"]
    copy_objects(recording, file, [*_SHARED, *general, "specifications", PATH])
    for path in added.intersection(_paths_in(file, "general")):
        del file[path]
    for name, value in recording.attrs.items():
        file.attrs[name] = _repointed(value, recording, file)
    file.attrs["object_id"] = str(uuid.uuid4())
    put(file, "identifier", str(uuid.uuid4()))
    relink_terms(file)
    own = Manifest(source=manifest.source, label=manifest.label, separate_from=identifier_of(recording))
    own.meaning = meaning_of(file, ())
    write_manifest(file, own)


def copy_objects(old: h5py.File, new: h5py.File, paths: Iterable[str]) -> None:
    """To the same paths, where their references lead to the same paths as before."""
    paths = list(paths)
    for path in paths:
        if (parent := dirname(path)) and parent not in new:
            new.require_group(parent).attrs.update(old[parent].attrs)
        old.copy(path, new, path)
    for path in (inner for each in paths for inner in _paths_in(old, each)):
        item = old[path]
        for name, value in item.attrs.items():
            if isinstance(value, h5py.Reference):
                new[path].attrs[name] = _repointed(value, old, new)
        if (
            isinstance(item, h5py.Dataset)
            and h5py.check_dtype(ref=item.dtype) is h5py.Reference
            and item.size
        ):
            # Finding a reference's name searches the whole file, and a column repeats a few of them.
            items = [old[each] for each in item[()]]
            places = {each: new[each.name].ref for each in set(items)}
            new[path][...] = np.array([places[each] for each in items], h5py.ref_dtype)


def _paths_in(file: h5py.File, path: str) -> list[str]:
    paths = [path]
    if isinstance(file[path], h5py.Group):
        file[path].visit(lambda name: paths.append(f"{path}/{name}"))
    return paths


def _repointed(value: Any, old: h5py.File, new: h5py.File) -> Any:
    return new[old[value].name].ref if isinstance(value, h5py.Reference) else value
