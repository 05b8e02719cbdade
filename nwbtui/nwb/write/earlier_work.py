"""What people have put into an NWB file since it was written, and how it reaches the file that replaces it."""

from collections.abc import Container
from dataclasses import dataclass, field
from pathlib import Path
from posixpath import dirname

import h5py

from nwbtui.core.atomic_files import sync_file, write_whole
from nwbtui.core.errors import NwbtuiError, unwritable
from nwbtui.core.review import NAME, Record, record_path
from nwbtui.core.text import clip_words
from nwbtui.core.work import Plain
from nwbtui.metadata.fields import label_of
from nwbtui.nwb.add.rewrite import carry_sources
from nwbtui.nwb.check.checksums import read_manifest
from nwbtui.nwb.edit.electrodes import read_electrodes
from nwbtui.nwb.edit.fields import (
    DATASETS,
    ELECTRODES,
    UNKNOWN_LOCATION,
    move,
    put,
    read_values,
    relink_terms,
)
from nwbtui.nwb.edit.history import identifier_of, read_record, record_for
from nwbtui.nwb.edit.journal import drafting
from nwbtui.nwb.edit.targets import read_target, why_not, write_target
from nwbtui.nwb.open import open_nwb

# These follow from the session's metadata, its streams and sources, or from the version of NWB.
_DERIVED = ("general/external_resources/", "specifications/", "analysis/clocks/")
_LOCATION = "recording_location"


@dataclass
class Handover:
    """`lacking` names what the new file could not be given. `record` is the history that both files share."""

    lacking: list[str] = field(default_factory=list)
    record: Record | None = None

    def save_history(self, path: Path) -> None:
        """Before the new file gets its name. Whichever file a crash leaves there, the history is its own."""
        if self.record and self.record.history:
            write_whole(record_path(path), self.record.to_json(indent=1).encode())


def values_in(path: Path) -> tuple[dict[str, Plain], set[str]]:
    """A file's metadata, and the targets of the fixes in its history."""
    with open_nwb(path) as file:
        return read_values(file), {
            edit.target for each in _history(path, file).history for edit in each.edits
        }


def carry_over(path: Path, successor: Path, revised: Container[str]) -> Handover:
    """Give `successor` the fixes and locations of the file at `path`, which it is to replace.

    `revised` has the fields that the session itself has changed since.
    """
    with open_nwb(path) as old:
        record = _history(path, old)
        try:
            with drafting(successor, grows=True) as new:
                fixed = [edit.target for each in record.history if not each.undone for edit in each.edits]
                lacking = carry_sources(old, new, fixed)
                lacking += [*_carry_locations(old, new, revised, record), *_carry_places(old, new, record)]
                lacking += [*_added(old, new), *_reworded(old, new, revised)]
                record.successor = identifier_of(new)
            sync_file(successor)
        except OSError as error:
            raise unwritable(path, error) from None
    return Handover(list(dict.fromkeys(lacking)), record)


def fixes_on_record(path: Path) -> Handover:
    """For a file that is gone, damaged or another recording's, of which nothing can be carried over."""
    try:
        return Handover([f"a fix to the {label}" for label in read_record(path).own_fixes])
    except NwbtuiError:
        return Handover()


def edited(path: Path, lacking: list[str]) -> NwbtuiError:
    return NwbtuiError(
        "output_edited",
        f"{path} has been left as it is, although its recording has more to give. "
        f"A new file would lack what was done to this one: {clip_words(', '.join(lacking), 40)}.",
        [
            "To keep both, convert the recording to another output folder with -o.",
            "To replace the file, give --overwrite.",
        ],
    )


def _history(path: Path, file: h5py.File) -> Record:
    """A record that this version cannot read has no history to carry, and so is never written over."""
    try:
        return record_for(path, file)
    except NwbtuiError as error:
        if error.failure.code != "bad_record":
            raise
        return Record(format="nwbtui review", format_version=1)


def _carry_locations(old: h5py.File, new: h5py.File, revised: Container[str], record: Record) -> list[str]:
    """An electrode is known by its group and its name, as its row may have moved."""
    (before, old_groups), (after, new_groups) = read_electrodes(old), read_electrodes(new)
    if _LOCATION in revised:
        several = len({each.location for each in before}) > 1 or record.has_locations
        return ["the locations by group or row, as a new recording location was given"] if several else []
    rows: dict[tuple[str, str], list[int]] = {}
    for row, each in enumerate(after):
        rows.setdefault((each.group, each.name), []).append(row)
    locations, gone = [each.location for each in after], []
    for each in before:
        if same := rows.get((each.group, each.name)):
            row = same.pop(0)
            if each.location != UNKNOWN_LOCATION or record.has_locations:
                locations[row] = each.location
        elif each.location not in (UNKNOWN_LOCATION, *(other.location for other in after[:1])):
            gone.append(f"the location {each.location} of electrodes in {each.group}")
    if locations != [each.location for each in after]:
        put(new, f"{ELECTRODES}/location", locations)
    groups = {group.name: group for group in new_groups}
    for group in old_groups:
        if group.name in groups and (group.location != UNKNOWN_LOCATION or record.has_locations):
            write_target(new, f"/{dirname(ELECTRODES)}/{group.name}@location", group.location)
    if read_electrodes(new) != (after, new_groups):
        relink_terms(new)
    return gone


def _carry_places(old: h5py.File, new: h5py.File, record: Record) -> list[str]:
    """Names first, in their order. Each other place then gets what the old file has there now."""
    manifest, lacking = read_manifest(new), []
    places: dict[str, str] = {}
    for edit in (edit for entry in record.history if not entry.undone for edit in entry.edits):
        if edit.target.startswith("/"):
            places[edit.target] = edit.label
        elif edit.target.startswith(NAME):
            was = edit.target.removeprefix(NAME)
            now = f"{was.rpartition('/')[0]}/{edit.after}"
            places = {_moved(place, was, now): label for place, label in places.items()}
            if now not in new and not why_not(new, edit.target, manifest):
                move(new, was, now)
            elif now in old:
                lacking.append(f"a fix to the {edit.label}")
    for place, label in places.items():
        if why_not(old, place, None) or (value := read_target(old, place)) == read_target(new, place):
            continue
        if why_not(new, place, manifest):
            lacking.append(f"a fix to the {label}")
        else:
            write_target(new, place, value)
    if places:
        relink_terms(new)
    return lacking


def _moved(place: str, was: str, now: str) -> str:
    return now + place.removeprefix(was) if place.startswith((f"{was}/", f"{was}@")) else place


def _added(old: h5py.File, new: h5py.File) -> list[str]:
    """A group with checksums is the converter's own, and may have another name in the new file."""
    manifest = read_manifest(old)
    own = {dirname(name.strip("/")) for name in manifest.arrays} if manifest else set()
    of_sources = tuple(f"{path}/" for path in manifest.added_objects) if manifest else ()
    added: dict[str, None] = {}

    def visit(name: str, item: object) -> None:
        derived = name in DATASETS.values() or f"{name}/".startswith((*_DERIVED, *of_sources))
        if not isinstance(item, h5py.Dataset) or derived or name in new:
            return
        holder = dirname(name)
        is_column = bool(holder) and holder in new and "colnames" in new[holder].attrs
        if is_column or holder not in own:
            added[f"/{name if is_column or name.startswith('general/') else holder}"] = None

    old.visititems(visit)
    return list(added)


def _reworded(old: h5py.File, new: h5py.File, revised: Container[str]) -> list[str]:
    """Where there are electrodes, their locations have been compared one by one."""
    values = read_values(new)
    return [
        f"a change to the {label_of(name)}"
        for name, value in read_values(old).items()
        if name not in revised and value != values.get(name) and not (name == _LOCATION and ELECTRODES in old)
    ]
