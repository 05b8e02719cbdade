"""Reads the electrodes table and its groups."""

import math

import h5py

from nwbtui.core.decode import as_text
from nwbtui.core.review import Electrode, ElectrodeGroup

GROUPS = "general/extracellular_ephys"
ELECTRODES = f"{GROUPS}/electrodes"


def read_electrodes(file: h5py.File) -> tuple[list[Electrode], list[ElectrodeGroup]]:
    def column(*names: str) -> list[str]:
        found = (file.get(f"{ELECTRODES}/{name}") for name in names)
        datasets = (each for each in found if isinstance(each, h5py.Dataset) and each.shape)
        return next(([as_text(value) for value in each[()].flat] for each in datasets), [])

    locations, owners = column("location"), column("group_name")
    if locations and not owners and f"{ELECTRODES}/group" in file:
        owners = [file[each].name.rpartition("/")[2] for each in file[f"{ELECTRODES}/group"]]
    rows = zip(column("channel_name", "label", "id"), owners, locations, strict=False)
    electrodes = [Electrode(name=name, group=group, location=location) for name, group, location in rows]
    for electrode, shank in zip(electrodes, map(_number, column("shank", "shank_ids")), strict=False):
        electrode.shank = None if shank is None else int(shank)
    for electrode, height in zip(electrodes, map(_number, column("rel_y")), strict=False):
        electrode.height_um = height
    groups = {
        name: ElectrodeGroup(name=name, location=as_text(group.attrs["location"]))
        for name, group in file.get(GROUPS, {}).items()
        if isinstance(group, h5py.Group) and "location" in group.attrs
    }
    for row, electrode in enumerate(electrodes):
        if electrode.group in groups:
            groups[electrode.group].rows.append(row)
    return electrodes, list(groups.values())


def _number(text: str) -> float | None:
    try:
        return float(text) if math.isfinite(float(text)) else None
    except ValueError:
        return None
