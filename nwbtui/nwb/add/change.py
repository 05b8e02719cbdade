"""One change to a file's sources: the objects, their checksums, and the checks that they read back."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from posixpath import dirname

import h5py

from nwbtui.align.clock_map import ClockMap
from nwbtui.core.errors import FAILED, NwbtuiError
from nwbtui.core.review import Stored
from nwbtui.nwb.add.target import Target, has_checksums, sums_of
from nwbtui.nwb.add.writers import WRITERS, SharedTable, Writer
from nwbtui.nwb.check.checksums import ArraySums, HeldSource, Manifest, write_manifest
from nwbtui.nwb.check.meaning import meaning_of
from nwbtui.nwb.check.verify import array_problems, object_problems
from nwbtui.nwb.clocks import remove_clock, store_clock
from nwbtui.nwb.edit.history import record_for
from nwbtui.nwb.edit.targets import read_target, split, why_not, write_target
from nwbtui.nwb.open import open_nwb
from nwbtui.recordings.sources.model import Source

# The meaning of devices is never recorded, as their names are the user's to change.
_UNRECORDED = ("general/devices/",)


@dataclass
class Change:
    """By name. A source that is replaced is in both."""

    new: dict[str, tuple[Source, HeldSource, ClockMap | None]] = field(default_factory=dict)
    gone: set[str] = field(default_factory=set)


def write_change(target: Target, manifest: Manifest, change: Change) -> dict[str, ArraySums]:
    """Gives the checksums of the new arrays."""
    file = target.file
    old = {path for name in change.gone for path in manifest.sources[name].objects}
    tables = _shared_tables(change, old)
    shared = {table.path for table in tables}
    stays = [each for name, each in manifest.sources.items() if name not in change.gone]
    _require_intact(target, manifest, shared.intersection(path for each in stays for path in each.objects))
    fixes = _fixes_in(target, old | shared)
    links = _links_from_outside(file, old - shared)
    in_use = set(links.values())
    for each in stays:
        inside = tuple(f"{path}/" for path in each.objects)
        each.objects += sorted(
            {path for link, path in links.items() if link.startswith(inside)} - {*each.objects}
        )
    for path in sorted(old - shared - in_use):
        if path in file:
            target.drop(path)
    for table, names in tables.items():
        table.rewrite({name: change.new[name][0] for name in names}, change.gone, target)
        target.save()
        for name in names:
            change.new[name][1].objects.append(table.path)
            change.new[name][1].warnings += target.warnings
        target.warnings = []
    before = target.objects()
    for source, record, _ in change.new.values():
        for content in source.contents:
            if isinstance(writer := WRITERS[type(content)], Writer):
                writer.write(content, target)
        target.save()
        made = target.objects() - before
        before |= made
        record.objects += sorted(made)
        record.warnings += target.warnings
        target.warnings = []
    for place, value in fixes.items():
        if not why_not(file, place, None):
            write_target(file, place, value)
    arrays = _record(target, manifest, change, (old - in_use) | shared)
    # The table of clocks keeps its own part of the checksums, so it comes after them.
    for name in change.gone:
        if alignment := manifest.sources[name].alignment:
            remove_clock(file, alignment.source)
    for _, record, clock in change.new.values():
        if record.alignment:
            store_clock(file, record.alignment, clock, target.recording)
    return arrays


def check_on_disk(path: Path, arrays: dict[str, ArraySums]) -> None:
    with open_nwb(path) as file:
        problems = [each for name, sums in arrays.items() for each in array_problems(file, name, sums)]
    if problems:
        raise NwbtuiError(
            "verification_failed",
            f"What was added to {path} does not read back from the disk. {problems[0]}",
            ["Keep the originals.", "Check the disk, and then the file with `nwbtui verify`."],
            FAILED,
        )


def _shared_tables(change: Change, old: Collection[str]) -> dict[SharedTable, list[str]]:
    """Those that change, each with the new sources that have rows in it."""
    tables = {}
    for kind, table in WRITERS.items():
        if isinstance(table, SharedTable):
            new = change.new.items()
            names = [name for name, (source, *_) in new if kind in map(type, source.contents)]
            if names or table.path in old:
                tables[table] = names
    return tables


def _require_intact(target: Target, manifest: Manifest, paths: Collection[str]) -> None:
    """Rows that are written again get new checksums, which would hide any damage to them."""
    if problems := object_problems(target.file, manifest, paths):
        raise NwbtuiError(
            "output_edited",
            f"{target.path} is no longer what was written, and has been left as it is. {problems[0]}",
            [
                "Write the sources to a file of their own with --separate.",
                "Or convert again with --overwrite.",
            ],
        )


def _fixes_in(target: Target, objects: Collection[str]) -> dict[str, Stored]:
    """What fixes have put into objects that are about to be written again."""
    if not objects:
        return {}
    inside = tuple(f"/{path}/" for path in objects)
    history = record_for(target.path, target.file).history
    places = (edit.target for step in history if not step.undone for edit in step.edits)
    return {
        place: read_target(target.file, place)
        for place in places
        if place.startswith("/") and f"{split(place)[0]}/".startswith(inside)
    }


def _links_from_outside(file: h5py.File, objects: Collection[str]) -> dict[str, str]:
    """To those that must stay although their source goes, such as a skeleton that other poses use too."""
    inside = tuple(f"/{path}/" for path in objects)
    used: dict[str, str] = {}

    def note(path: str, link: object) -> None:
        if isinstance(link, h5py.SoftLink) and not f"/{path}/".startswith(inside):
            used[path] = link.path.strip("/")

    if objects:
        file.visititems_links(note)
    # A series is replaced under its own name, where the links to it find it again.
    return {link: path for link, path in used.items() if path in objects and "data" not in file.get(path, ())}


def _record(target: Target, manifest: Manifest, change: Change, old: set[str]) -> dict[str, ArraySums]:
    file = target.file
    objects = old.union(*(record.objects for _, record, _ in change.new.values()))
    present = sorted(path for path in objects if path in file and not path.startswith(_UNRECORDED))
    arrays = {path: sums_of(file[path]) for top in present for path in _arrays_in(file, top)}
    for path, sums in target.expected.items():
        if arrays.get(path, sums) != sums:
            raise _not_read_back(target, f"{path} differs")
    for path in old:
        parent = dirname(path)
        # pynwb cannot read some kinds of group when they are empty.
        while parent in file and "neurodata_type" in file[parent].attrs and not len(file[parent]):
            del file[parent]
            parent = dirname(parent) or parent
    manifest = manifest.without(objects)
    manifest.arrays |= arrays
    manifest.meaning |= meaning_of(file, manifest.arrays, present)
    manifest.sources = {name: each for name, each in manifest.sources.items() if name not in change.gone}
    manifest.sources |= {name: record for name, (_, record, _) in change.new.items()}
    write_manifest(file, manifest)
    return arrays


def _arrays_in(file: h5py.File, path: str) -> Iterator[str]:
    if isinstance(file.get(path, getlink=True), h5py.HardLink):
        if isinstance(item := file[path], h5py.Group):
            for name in item:
                yield from _arrays_in(file, f"{path}/{name}")
        elif has_checksums(item):
            yield path


def _not_read_back(target: Target, cause: str) -> NwbtuiError:
    return NwbtuiError(
        "verification_failed",
        f"What was to be added to {target.path} did not read back as it was written ({cause}). "
        "The file has been left as it was.",
        ["Check the disk that it lies on.", "If it happens again, test the machine's memory."],
        FAILED,
    )
