"""Makes a fix, or takes one back, as one journalled edit that carries its own history."""

import contextlib
import os
from pathlib import Path
from typing import Any

import h5py
import xxhash

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.public_json import FIELDS
from nwbtui.core.review import LOCATION, NAME, Edit, HistoryStep, Step, Stored, Write, text_of
from nwbtui.nwb.check.checksums import read_manifest
from nwbtui.nwb.edit.electrodes import location_targets, locations_at, set_locations
from nwbtui.nwb.edit.fields import (
    DANDI_FORMS,
    DATASETS,
    SYSTEM_NAME,
    move,
    read_values,
    relink_terms,
    write_values,
)
from nwbtui.nwb.edit.history import record_for
from nwbtui.nwb.edit.journal import editing
from nwbtui.nwb.edit.targets import read_target, why_not, write_target

# Beside what an undo must write: a digest of what the fix left, to tell whether it still stands.
_LEFT = "left"


class _Unchanged(Exception):
    pass


def read_only(path: Path) -> str | None:
    path = path.resolve()
    if not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222):
        return f"{path} is read-only."
    if not os.access(path.parent, os.W_OK):
        return f"{path} is in a read-only folder, where the journal that makes a fix safe cannot be kept."
    return None


def fix(path: Path, stamp: str, writes: list[Write], entry: HistoryStep | None) -> Step:
    """With no entry, the file is only following its session, and its history stays as it is."""
    _require_writable(path)
    step, content = Step(stamp=stamp), b""
    with contextlib.suppress(_Unchanged), editing(path, stamp, lambda: content) as file:
        record, manifest = record_for(path, file), read_manifest(file)
        had_subject, devices = "general/subject" in file, _devices(file)
        made = entry or HistoryStep(at="", edits=[])
        for write in sorted(writes, key=_order):
            if write.target.startswith(("/", NAME)) and (cause := why_not(file, write.target, manifest)):
                remedy = "Name a metadata field, such as species, or a target that an issue's guide gives."
                raise NwbtuiError(
                    "not_fixable", f"Cannot change {write.target} in {path}: {cause}.", [remedy]
                )
            _make(path, file, write, made)
        if not made.edits:
            raise _Unchanged
        step.given, step.targets = dict(made.said), [edit.target for edit in made.edits]
        made.created = [] if had_subject else ["general/subject"]
        if len(_devices(file)) > len(devices):
            made.created += _devices(file) - devices
        if entry:
            record.history.append(entry)
            record.last = step
            content = record.to_json(indent=1).encode()
    return step


def undo(path: Path, stamp: str) -> Step:
    """A value that has been changed again by other means is left as it is."""
    _require_writable(path)
    step, content = Step(stamp=stamp), b""
    with editing(path, stamp, lambda: content) as file:
        record = record_for(path, file)
        entry = next((each for each in reversed(record.history) if not each.undone), None)
        if not entry:
            raise NwbtuiError("nothing_to_undo", f"{path} has no fix to undo.", ["Look at its history."])
        if any("devices" in name for name in entry.created):
            # The values from before were another device's, and this one is to go.
            for field in entry.restore.keys() & {"device_name", "manufacturer"}:
                entry.restore[field][field] = None
            entry.created += [f"general/devices/{SYSTEM_NAME}"]
        for edit in reversed(entry.edits):
            if _take_back(file, edit, entry.restore[edit.target]):
                step.targets.append(edit.target)
            else:
                step.notes.append(f"The {edit.label} has been changed since, and is left as it is.")
        for name in entry.created:
            if name in file and not len(file[name]):
                del file[name]
        relink_terms(file)
        step.given = {
            key: claim for key, claim in entry.given.items() if key.partition(".")[0] in step.targets
        }
        entry.undone, record.last = True, step
        content = record.to_json(indent=1).encode()
    return step


def _make(path: Path, file: h5py.File, write: Write, entry: HistoryStep) -> None:
    target = write.target
    if target.startswith(NAME):
        old = target.removeprefix(NAME)
        parent, _, name = old.rpartition("/")
        new = f"{parent}/{write.value}"
        if new != old:
            if new in file:
                raise NwbtuiError("name_taken", f"{path} already has {new}.", ["Choose another name."])
            move(file, old, new)
            entry.edits.append(Edit(target=target, label=write.label, before=name, after=str(write.value)))
            entry.restore[target] = {new: old}
        return
    locating = target.startswith(LOCATION)
    places = location_targets(file) if locating or target == "recording_location" else [target]

    def state() -> tuple[str, dict[str, Stored]]:
        shown = locations_at(file, write) if locating else text_of(_read(file, target))
        return shown, {place: _read(file, place) for place in places}

    before, restore = state()
    if locating:
        set_locations(file, write)
    else:
        _write(file, target, write.value)
    after, left = state()
    if repr(left) != repr(restore):
        entry.edits.append(Edit(target=target, label=write.label, before=before, after=after))
        entry.restore[target] = {**restore, _LEFT: _digest(file, restore)}
    elif target == "recording_location" and not places:
        message = f"{path} has no electrodes or imaging planes to give a location to."
        raise NwbtuiError("not_fixable", message, ["Leave the location out."])


def _take_back(file: h5py.File, edit: Edit, restore: dict[str, Stored]) -> bool:
    if _LEFT in restore and restore[_LEFT] != _digest(file, restore):
        return False
    for place, value in restore.items():
        if edit.target.startswith(NAME):
            if place not in file or value in file:
                return False
            move(file, place, str(value))
        elif place in DANDI_FORMS:
            # As it was, even in a form that DANDI misreads.
            write_target(file, f"/{DATASETS[place]}", value)
        elif place != _LEFT:
            _write(file, place, value)
    return True


def _digest(file: h5py.File, restore: dict[str, Stored]) -> str:
    return xxhash.xxh3_64_hexdigest(
        ascii([_read(file, place) for place in restore if place != _LEFT]).encode()
    )


def _read(file: h5py.File, target: str) -> Stored:
    """A field is read as it is stored, so that one that is empty is told from one that is absent."""
    if target in DATASETS:
        return read_target(file, f"/{DATASETS[target]}")
    return read_values(file).get(target) if target in FIELDS else read_target(file, target)


def _write(file: h5py.File, target: str, value: Any) -> None:
    if target in FIELDS and value != "":
        write_values(file, {target: value})
    else:
        write_target(file, f"/{DATASETS[target]}" if target in DATASETS else target, value)


def _order(write: Write) -> tuple[int, int]:
    """The start first, as a birth date takes its zone. Names last and deepest first, as they move paths."""
    if write.target.startswith(NAME):
        return 3, -write.target.count("/")
    return (write.target != "session_start_time") + (write.target not in FIELDS), 0


def _devices(file: h5py.File) -> set[str]:
    return {f"general/devices/{name}" for name in file.get("general/devices", ()) if name != "models"}


def _require_writable(path: Path) -> None:
    if cause := read_only(path):
        raise NwbtuiError("read_only", cause, ["Make it writable, or fix a copy in a folder of your own."])
