"""Metadata in an NWB file, read and changed with h5py alone. pynwb refuses to change a value once set."""

import uuid
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

import h5py

from nwbtui.core.decode import as_text
from nwbtui.core.places import EVERYWHERE, areas_by_row, is_plainly_a_place, read_places
from nwbtui.core.public_json import LIST_FIELDS
from nwbtui.core.text import printable
from nwbtui.core.work import Plain
from nwbtui.metadata.values.dandi_forms import age_for_dandi, doi_for_dandi, species_for_dandi
from nwbtui.metadata.values.species import species_as_shown
from nwbtui.nwb.check.meaning import CLOCK, amending
from nwbtui.nwb.edit.electrode_table import ELECTRODES, GROUPS, read_electrodes
from nwbtui.nwb.edit.ontology import Term, link_terms
from nwbtui.nwb.write.contents import unique

# NWB requires these, and its own guidelines name the words to use where nothing is known.
UNKNOWN_LOCATION = "unknown"
NO_DESCRIPTION = "no description"
SYSTEM_NAME = "AcquisitionSystem"
SYSTEM_DESCRIPTION = "The system that acquired the recording."

DATASETS = {
    "subject_id": "general/subject/subject_id",
    "species": "general/subject/species",
    "age": "general/subject/age",
    "sex": "general/subject/sex",
    "date_of_birth": "general/subject/date_of_birth",
    "weight": "general/subject/weight",
    "strain": "general/subject/strain",
    "genotype": "general/subject/genotype",
    "subject_description": "general/subject/description",
    "session_start_time": "session_start_time",
    "description": "session_description",
    "experimenter": "general/experimenter",
    "institution": "general/institution",
    "lab": "general/lab",
    "session_id": "general/session_id",
    "experiment_description": "general/experiment_description",
    "keywords": "general/keywords",
    "related_publications": "general/related_publications",
    "surgery": "general/surgery",
    "virus": "general/virus",
    "pharmacology": "general/pharmacology",
    "stimulus_notes": "general/stimulus",
    "protocol": "general/protocol",
}
DANDI_FORMS = {"species": species_for_dandi, "age": age_for_dandi, "related_publications": doi_for_dandi}
_REGIONS = "units/location"
# NWB 2.0 requires these very words.
_HELP = {"Subject": "Information about the subject", "Device": "A recording device e.g. amplifier"}
_LOCATED = ("general/extracellular_ephys", "general/intracellular_ephys", "general/optophysiology")


def read_values(file: h5py.File) -> dict[str, Plain]:
    """The fields that the file fills."""
    values: dict[str, Plain] = {}
    for field, path in DATASETS.items():
        if isinstance(dataset := file.get(path), h5py.Dataset):
            texts = texts_in(dataset)
            values[field] = texts if field in LIST_FIELDS else "; ".join(texts)
    if "species" in values:
        values["species"] = species_as_shown(str(values["species"]))
    if values.get("description") == NO_DESCRIPTION:
        del values["description"]
    if (device := _system(file)) or (device := next(_devices(file), None)):
        name = _name(device)
        values["device_name"] = None if name == SYSTEM_NAME else name
        makers = (each.get("model", each).attrs.get("manufacturer") for each in [device, *_devices(file)])
        values["manufacturer"] = next((as_text(maker) for maker in makers if maker), None)
    locations = [part for group in located(file) for text in _locations(group) for part in text.split("; ")]
    known = (text for text in dict.fromkeys(locations) if text.lower() not in ("", UNKNOWN_LOCATION))
    values["recording_location"] = "; ".join(known)
    return {field: value for field, value in values.items() if value}


def write_values(file: h5py.File, values: Mapping[str, Plain]) -> None:
    """Set each field, or clear it where the value is None. The start goes first: a birth date takes its zone."""
    for field in sorted(values, key=lambda field: field != "session_start_time"):
        value = values[field]
        if value and (form := DANDI_FORMS.get(field)):
            value = [form(each) for each in value] if isinstance(value, list) else form(value)
        text = printable("; ".join(value) if isinstance(value, list) else value) if value else None
        if field == "session_start_time":
            with amending(file, CLOCK):
                _set_start(file, text)
        elif field == "date_of_birth":
            put(file, DATASETS[field], text and _birth(file, text), "ascii")
        elif field == "description":
            put(file, DATASETS[field], text or NO_DESCRIPTION)
        elif field == "recording_location":
            _set_location(file, text or UNKNOWN_LOCATION)
        elif field == "device_name":
            _rename_system(file, text or SYSTEM_NAME)
        elif field == "manufacturer":
            _set_manufacturer(file, text)
        elif isinstance(value, list) and value and not _holds_one(file, field, value):
            put(file, DATASETS[field], [printable(each) for each in value])
        else:
            put(file, DATASETS[field], text)
    if values.keys() & {"species", "recording_location"}:
        relink_terms(file)


def relink_terms(file: h5py.File) -> None:
    """After a change of species or location, all that follows from them: ontology ids, and units' regions."""
    locate_units(file)
    # From NWB 2.10 a file has a place for ontology ids.
    if _version(file) >= [2, 10]:
        link_terms(file, list(_terms(file)))


def locate_units(file: h5py.File) -> None:
    """A unit that nwbtui added is where its first electrode is, or else where all of its probe is."""
    if not all(f"units/{name}" in file for name in ("location", "probe", "sorting", "cluster_id")):
        return
    units, (electrodes, groups) = file["units"], read_electrodes(file)
    whole = {group.name: group.location for group in groups if "; " not in group.location}
    regions = [whole.get(probe, UNKNOWN_LOCATION) for probe in texts_in(units["probe"])]
    if "electrodes" in units:
        rows, ends = units["electrodes"][:], units["electrodes_index"][:].tolist()
        for unit, (start, end) in enumerate(zip([0, *ends], ends, strict=False)):
            if end > start:
                regions[unit] = electrodes[rows[start]].location
    if regions != texts_in(file[_REGIONS]):
        with amending(file, [_REGIONS]):
            put(file, _REGIONS, regions)


def move(file: h5py.File, old: str, new: str) -> None:
    """Rename a group, and keep the links to it and into it whole."""
    links: dict[str, str] = {}

    def note(path: str, link: Any) -> None:
        if isinstance(link, h5py.SoftLink) and f"{link.path}/".startswith(f"{old}/"):
            links[path] = new + link.path.removeprefix(old)

    file.move(old, new)
    file.visititems_links(note)
    for path, target in links.items():
        del file[path]
        file[path] = h5py.SoftLink(target)


def _holds_one(file: h5py.File, field: str, value: list[str]) -> bool:
    """Before NWB 2.1, keywords were the only list."""
    return len(value) == 1 and field != "keywords" and _version(file) < [2, 1]


def _version(file: h5py.File) -> list[int]:
    return [int(part) for part in as_text(file.attrs.get("nwb_version", "")).split(".")[:2] if part.isdigit()]


def _terms(file: h5py.File) -> Iterator[Term]:
    if "general/subject" in file:
        species = file.get(DATASETS["species"])
        yield Term(file["general/subject"], "species", [] if species is None else texts_in(species))
    for group in located(file):
        if group.name == f"/{ELECTRODES}":
            yield Term(group["location"], "", _locations(group))
        else:
            yield Term(group, "location", _locations(group))


def put(file: h5py.File, path: str, value: Plain, encoding: str = "utf-8") -> None:
    attributes = dict(file[path].attrs) if path in file else {}
    if path in file:
        del file[path]
    if not value:
        return
    if path.startswith("general/subject/") and "general/subject" not in file:
        _typed_group(file, "general/subject", "Subject")
    file.create_dataset(path, data=value, dtype=h5py.string_dtype(encoding)).attrs.update(attributes)


def _typed_group(parent: h5py.Group, path: str, kind: str) -> h5py.Group:
    group = parent.create_group(path)
    group.attrs.update(namespace="core", neurodata_type=kind, object_id=str(uuid.uuid4()))
    if _version(parent.file) < [2, 1] and kind in _HELP:
        group.attrs["help"] = _HELP[kind]
    return group


def _set_start(file: h5py.File, start: str | None) -> None:
    """Times in the file count from the reference time, so it moves with the start."""
    if not start:
        return
    new = datetime.fromisoformat(start)
    if "timestamps_reference_time" in file:
        reference = new + (_moment(file, "timestamps_reference_time") - _moment(file, "session_start_time"))
        put(file, "timestamps_reference_time", reference.isoformat(), "ascii")
    put(file, "session_start_time", new.isoformat(), "ascii")


def _moment(file: h5py.File, path: str) -> datetime:
    moment = datetime.fromisoformat(texts_in(file[path])[0])
    return moment if moment.tzinfo else moment.astimezone()


def _birth(file: h5py.File, text: str) -> str:
    born = datetime.fromisoformat(text)
    return (
        born if born.tzinfo else born.replace(tzinfo=_moment(file, "session_start_time").tzinfo)
    ).isoformat()


def located(file: h5py.File) -> Iterator[h5py.Group]:
    """Electrode groups, the electrodes table, patch electrodes and imaging planes."""
    for parent in _LOCATED:
        for group in file.get(parent, {}).values():
            if isinstance(group, h5py.Group) and (
                "location" in group
                or "location" in group.attrs
                or group.attrs.get("neurodata_type") == "IntracellularElectrode"
            ):
                yield group


def _locations(group: h5py.Group) -> list[str]:
    return texts_in(group["location"]) if "location" in group else [as_text(group.attrs.get("location", ""))]


def _set_location(file: h5py.File, location: str) -> None:
    """A probe that the file lacks is passed over, since a study's recipe names all that any session has."""
    places = read_places(location)
    named = {place: area for place, area in places.items() if place != EVERYWHERE}
    areas = areas_by_row(read_electrodes(file)[0], named) if named else {}
    if not (areas or any(map(is_plainly_a_place, named))):
        _set_everywhere(file, location)
        return
    if EVERYWHERE in places:
        _set_everywhere(file, places[EVERYWHERE])
    if areas:
        electrodes, groups = read_electrodes(file)
        locations = [areas.get(row, each.location) for row, each in enumerate(electrodes)]
        put(file, f"{ELECTRODES}/location", locations)
        for group in groups:
            if areas.keys() & group.rows:
                own = dict.fromkeys(locations[row] for row in group.rows)
                file[GROUPS][group.name].attrs["location"] = "; ".join(own)


def _set_everywhere(file: h5py.File, location: str) -> None:
    for group in list(located(file)):
        if "location" in group.attrs:
            group.attrs["location"] = location
        elif group.name == f"/{ELECTRODES}":
            put(file, f"{ELECTRODES}/location", [location] * len(group["location"]))
        else:
            put(file, f"{group.name}/location", location)


def _devices(file: h5py.File) -> Iterator[h5py.Group]:
    return (group for group in file.get("general/devices", {}).values() if "neurodata_type" in group.attrs)


def _system(file: h5py.File) -> h5py.Group | None:
    """The device that `device_name` and `manufacturer` describe: ours, or else the file's only one."""
    devices = list(_devices(file))
    ours = [each for each in devices if as_text(each.attrs.get("description", "")) == SYSTEM_DESCRIPTION]
    return ours[0] if ours else devices[0] if len(devices) == 1 else None


def _required_system(file: h5py.File) -> h5py.Group:
    if system := _system(file):
        return system
    devices = file.require_group("general/devices")
    system = _typed_group(devices, unique(SYSTEM_NAME, devices), "Device")
    system.attrs["description"] = SYSTEM_DESCRIPTION
    return system


def _rename_system(file: h5py.File, name: str) -> None:
    system = _required_system(file)
    old = system.name
    others = {"models", *file["general/devices"]} - {_name(system)}
    name = unique(name.translate(str.maketrans("/\\:", "---")).strip(".") or SYSTEM_NAME, others)
    new = f"/general/devices/{name}"
    if new != old:
        move(file, old, new)


def _set_manufacturer(file: h5py.File, manufacturer: str | None) -> None:
    system = _required_system(file)
    # From NWB 2.9 the manufacturer belongs to the device's model.
    if _version(file) < [2, 9] or "manufacturer" in system.attrs:
        system.attrs.pop("manufacturer", None)
        if manufacturer:
            system.attrs["manufacturer"] = manufacturer
    elif not manufacturer:
        if "model" in system:
            model = system.get("model", getlink=True).path
            del system["model"]
            if not any(
                "model" in device and device.get("model", getlink=True).path == model
                for device in _devices(file)
            ):
                del file[model]
    else:
        if "model" not in system:
            models = file.require_group("general/devices/models")
            model = _typed_group(models, unique(f"{SYSTEM_NAME}Model", models), "DeviceModel")
            model.attrs["description"] = "The model of the system that acquired the recording."
            system["model"] = h5py.SoftLink(model.name)
        system["model"].attrs["manufacturer"] = manufacturer


def _name(group: h5py.Group) -> str:
    return str(group.name.rpartition("/")[2])


def texts_in(dataset: h5py.Dataset) -> list[str]:
    return [as_text(dataset[()])] if dataset.shape == () else [as_text(each) for each in dataset[()].flat]
