"""What a fix may touch at an HDF5 path, and how it is read and written. Data is never among it."""

from typing import Any

import h5py
import numpy as np

from nwbtui.core.decode import as_text
from nwbtui.core.review import NAME, Stored
from nwbtui.nwb.check.checksums import Manifest
from nwbtui.nwb.check.meaning import FIXED_UNIT, amending
from nwbtui.nwb.check.objects import DESCRIPTIVE
from nwbtui.nwb.edit.fields import DATASETS, put, texts_in

_DEVICE = ("manufacturer", "serial_number", "model_number", "model_name")
_ATTRIBUTES = ("description", "comments", "unit", "resolution", "location", "filtering", *_DEVICE)
_ELECTRODE = ("description", "cell_id", "location", "filtering", "resistance", "seal", "slice")
# By the type of the group that holds them.
_DATASETS = {
    "IntracellularElectrode": (*_ELECTRODE, "initial_access_resistance"),
    "ImagingPlane": ("description", "location", "indicator", "excitation_lambda", "reference_frame"),
    "OpticalChannel": ("description", "emission_lambda"),
    "OptogeneticStimulusSite": ("description", "location", "excitation_lambda"),
    "SpatialSeries": ("reference_frame",),
    "ImageSeries": ("format",),
    "OnePhotonSeries": ("format",),
    "TwoPhotonSeries": ("format",),
}
_GENERAL = ("notes", "data_collection", "slices", "source_script")


def description_of(file: h5py.File, path: str) -> str | None:
    """NWB keeps a description as a dataset for some types, and as an attribute for the rest."""
    holder = file[path]
    if "description" in _DATASETS.get(_kind(holder), ()):
        return f"{path}/description"
    standard = as_text(holder.attrs.get("namespace", "")) in ("core", "hdmf-common")
    if "description" in holder.attrs or (standard and _kind(holder) != "ScratchData"):
        return f"{path}@description"
    return f"{path}/description" if isinstance(holder, h5py.Group) and "description" in holder else None


def targets_at(file: h5py.File, path: str, manifest: Manifest | None) -> list[str]:
    """Those that an issue at this path could be about, and that may be changed."""
    if path == "/":
        found = [f"/general/{name}" for name in _GENERAL]
    elif (holder := _own(file, path)) is None:
        return []
    else:
        found = [f"{path}@{name}" for name in _ATTRIBUTES if name in holder.attrs]
        found += [f"{path}/{name}" for name in _DATASETS.get(_kind(holder), ())]
        found += [
            f"{path}/data@unit",
            f"{path}/data@resolution",
            f"{path}/spike_times@resolution",
            NAME + path,
        ]
        found += filter(None, [description_of(file, path)])
        if path.endswith("/data"):
            found.append(f"{path}@unit")
        if _kind(holder) == "CompassDirection":
            found += [f"{path}/{name}/data@unit" for name in holder]
    return [target for target in found if not why_not(file, target, manifest)]


def why_not(file: h5py.File, target: str, manifest: Manifest | None) -> str | None:
    covered = [f"/{name.strip('/')}" for name in ([*manifest.arrays, *manifest.scales] if manifest else ())]
    path, attribute = split(target)
    parent, _, name = path.rpartition("/")
    holder = _own(file, path if attribute or target.startswith(NAME) else parent or "/")
    if holder is None:
        return "the file has no such object"
    if target.startswith(NAME):
        if any(f"{each}/".startswith(f"{path}/") for each in covered) or (
            manifest and path[1:] in manifest.meaning
        ):
            return "the file's checksums know its data by this name"
        free = _kind(holder) == "ProcessingModule" or ":" in name or "\\" in name
        safe = free and isinstance(holder, h5py.Group) and _kind(holder) != "ElectrodeGroup"
        return None if safe else "other parts of the file may depend on this name"
    if attribute == "unit":
        allowed = name == "data" and not _kind(holder.parent).endswith(FIXED_UNIT)
    elif attribute == "resolution":
        allowed = name in ("data", "spike_times")
    elif attribute == "description":
        allowed = description_of(file, path) == target and path not in ("/", "/general/subject")
    elif attribute:
        allowed = attribute in _ATTRIBUTES and attribute in holder.attrs
    else:
        names = _GENERAL if parent == "/general" else _DATASETS.get(_kind(holder), ())
        old = holder.get(name) if isinstance(holder, h5py.Group) else None
        single = isinstance(old, h5py.Dataset) and old.shape == ()
        allowed = (name in names and (old is None or single)) or (name == "description" and single)
        allowed = allowed and path not in covered and path[1:] not in DATASETS.values()
    return None if allowed else "a fix changes metadata only, never samples, times, gains or structure"


def split(target: str) -> tuple[str, str]:
    """The path, and the attribute if there is one. A name may itself hold an @."""
    path, at, attribute = target.rpartition("@")
    named = at and attribute.isidentifier() and not target.startswith(NAME)
    return (path or "/", attribute) if named else (target.removeprefix(NAME), "")


def read_target(file: h5py.File, target: str) -> Stored:
    path, attribute = split(target)
    if (found := file.get(path)) is None:
        return None
    if target.startswith(NAME):
        return path.rpartition("/")[2]
    if attribute:
        return _stored(found.attrs.get(attribute))
    return texts_in(found) if found.shape else _stored(found[()])


def write_target(file: h5py.File, target: str, value: Stored) -> None:
    path, attribute = split(target)
    with amending(file, [] if attribute in DESCRIPTIVE else [path[1:]]):
        _write(file, path, attribute, value)


def _write(file: h5py.File, path: str, attribute: str, value: Stored) -> None:
    if attribute and value is None:
        file[path].attrs.pop(attribute, None)
    elif attribute:
        file[path].attrs[attribute] = value
    elif isinstance(value, float) or value == "":
        put(file, path, None)
        file[path] = value
    else:
        put(file, path, value)


def _own(file: h5py.File, path: str) -> Any:
    """The object at a plain path. One behind a link to another file is not this file's to change."""
    found = file
    for name in filter(None, path.split("/")):
        if name == "." or not isinstance(found, h5py.Group):
            return None
        if not isinstance(found.get(name, getlink=True), h5py.HardLink | h5py.SoftLink):
            return None
        found = found.get(name)
    return found if path.startswith("/") and "//" not in path else None


def _stored(value: Any) -> Stored:
    if value is None:
        return None
    return float(value) if isinstance(value, np.number | float | int) else as_text(value)


def _kind(holder: h5py.HLObject) -> str:
    return as_text(holder.attrs.get("neurodata_type", ""))
