"""A fix to where some of the electrodes were."""

import h5py

from nwbtui.core.review import Write
from nwbtui.nwb.edit.electrode_table import ELECTRODES, GROUPS, read_electrodes
from nwbtui.nwb.edit.fields import UNKNOWN_LOCATION, located, put, relink_terms, texts_in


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
        attributes = file[f"{GROUPS}/{group.name}"].attrs
        if group.name == write.group:
            attributes["location"] = area
        elif rows.intersection(group.rows):
            followed = ("", UNKNOWN_LOCATION, _joined([old[row] for row in group.rows]))
            if group.location in followed:
                attributes["location"] = _joined([new[row] for row in group.rows])
    relink_terms(file)


def _joined(locations: list[str]) -> str:
    return "; ".join(dict.fromkeys(locations))
