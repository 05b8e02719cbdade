"""The electrodes table and its groups, and where each electrode was."""

import h5py

from nwbtui.core.decode import as_text
from nwbtui.core.review import Electrode, ElectrodeGroup, Write
from nwbtui.nwb.edit.fields import ELECTRODES, UNKNOWN_LOCATION, located, put, relink_terms, texts_in

_PARENT = ELECTRODES.rpartition("/")[0]


def read_electrodes(file: h5py.File) -> tuple[list[Electrode], list[ElectrodeGroup]]:
    def column(*names: str) -> list[str]:
        found = (file.get(f"{ELECTRODES}/{name}") for name in names)
        return next((texts_in(each) for each in found if isinstance(each, h5py.Dataset)), [])

    locations, owners = column("location"), column("group_name")
    if locations and not owners and f"{ELECTRODES}/group" in file:
        owners = [file[each].name.rpartition("/")[2] for each in file[f"{ELECTRODES}/group"]]
    rows = zip(column("channel_name", "label", "id"), owners, locations, strict=False)
    electrodes = [Electrode(name=name, group=group, location=location) for name, group, location in rows]
    groups = {
        name: ElectrodeGroup(name=name, location=as_text(group.attrs["location"]))
        for name, group in file.get(_PARENT, {}).items()
        if isinstance(group, h5py.Group) and "location" in group.attrs
    }
    for row, electrode in enumerate(electrodes):
        if electrode.group in groups:
            groups[electrode.group].rows.append(row)
    return electrodes, list(groups.values())


def location_targets(file: h5py.File) -> list[str]:
    """Every place in the file that holds a location."""
    return [f"{group.name}{'@' if 'location' in group.attrs else '/'}location" for group in located(file)]


def locations_at(file: h5py.File, write: Write) -> str:
    electrodes, groups = read_electrodes(file)
    own = [group.location for group in groups if group.name == write.group]
    return _joined([*(electrodes[row].location for row in write.rows), *own])


def set_locations(file: h5py.File, write: Write) -> None:
    """A group's own location follows its electrodes, unless it says something that they did not."""
    groups = read_electrodes(file)[1]
    area, rows = str(write.value), set(write.rows)
    old = texts_in(file[f"{ELECTRODES}/location"]) if rows else []
    new = [area if row in rows else location for row, location in enumerate(old)]
    if rows:
        put(file, f"{ELECTRODES}/location", new)
    for group in groups:
        attributes = file[f"{_PARENT}/{group.name}"].attrs
        if group.name == write.group:
            attributes["location"] = area
        elif rows.intersection(group.rows):
            followed = ("", UNKNOWN_LOCATION, _joined([old[row] for row in group.rows]))
            if group.location in followed:
                attributes["location"] = _joined([new[row] for row in group.rows])
    relink_terms(file)


def _joined(locations: list[str]) -> str:
    return "; ".join(dict.fromkeys(locations))
