"""Adds, replaces and removes the sources of a finished file, in one edit that is whole or absent."""

import json
import os
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import h5py

from nwbtui.core.atomic_files import beside, move, remove, sync_file, sync_folder
from nwbtui.core.errors import NwbtuiError, unwritable
from nwbtui.core.outputs import separate_path, stamp_of
from nwbtui.core.public_json import Question
from nwbtui.nwb.add.addition import Addition
from nwbtui.nwb.add.change import Change, check_on_disk, write_change
from nwbtui.nwb.add.separate import begin_separate
from nwbtui.nwb.add.target import Target
from nwbtui.nwb.add.writers import WRITERS
from nwbtui.nwb.check.checksums import HeldSource, Manifest, read_manifest
from nwbtui.nwb.check.source_files import fingerprint_of, source_files
from nwbtui.nwb.edit.fix import read_only
from nwbtui.nwb.edit.journal import drafting, editing
from nwbtui.nwb.open import open_nwb
from nwbtui.nwb.zarr.folder import is_zarr
from nwbtui.recordings.sources.model import IntervalTable, Source


@dataclass
class Added:
    """What became of each source, by name. `held` are all that the file at `path` has now.

    One with `questions` was left out. So was an `outdated` one, of which the file has another version.
    """

    path: Path
    added: list[str] = field(default_factory=list)
    replaced: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    outdated: list[str] = field(default_factory=list)
    questions: dict[str, list[Question]] = field(default_factory=dict)
    held: dict[str, HeldSource] = field(default_factory=dict)


def held_sources(path: Path, separate: bool = False) -> dict[str, HeldSource]:
    """Of the file, or with `separate` of its file of processed data, which need not exist."""
    with open_for_adding(path) as file:
        return _held(path, file, separate)


def open_for_adding(path: Path) -> h5py.File:
    """Read-only. Refuses a file that can take no sources."""
    if is_zarr(path):
        message = f"{path} is Zarr, and sources can be added to HDF5 files only."
        raise NwbtuiError("zarr_unsupported", message, ["Convert the recording without --zarr."])
    file = open_nwb(path)
    if read_manifest(file) is None:
        file.close()
        raise NwbtuiError(
            "no_checksums",
            f"{path} has no checksums that can be read: nwbtui did not write it, or it is damaged.",
            ["Convert the recording with nwbtui, and add to that file."],
        )
    return file


def require_writable(path: Path) -> None:
    if cause := read_only(path):
        remedies = ["Make it writable.", "Or write the sources to a file of their own with --separate."]
        raise NwbtuiError("read_only", cause, remedies)


def add_sources(
    path: Path,
    additions: Sequence[Addition],
    *,
    folder: Path | None = None,
    replace: bool | Collection[str] = False,
    remove: Collection[str] = (),
    separate: bool = False,
    before_commit: Callable[[], None] = lambda: None,
) -> Added:
    """`folder` is the session's. `replace` may name the sources that it allows. `before_commit` may raise."""
    with open_for_adding(path) as recording:
        stamp, held = stamp_of(path), _held(path, recording, separate)
        done = Added(separate_path(path) if separate else path, removed=[n for n in remove if n in held])
        change = Change(gone=set(done.removed))
        kept = {name: each for name, each in held.items() if name not in change.gone}
        asked = {addition.source.name for addition in additions}
        for addition in additions:
            source = _fitted(addition.source, recording)
            if source.questions:
                done.questions[source.name] = source.questions
                continue
            record, old = _record(addition, source, folder, kept.get(source.name)), kept.get(source.name)
            if any(_same(record, each) for each in ([old] if old else kept.values())):
                done.unchanged.append(source.name)
                continue
            others = [each for name, each in kept.items() if name not in asked]
            old = old or _predecessor(source, others, replace is True)
            allowed = replace if isinstance(replace, bool) else source.name in replace
            # What a person added under another name does not give way to a recipe unasked.
            by_hand = old and old.name != source.name and addition.from_recipe and not old.from_recipe
            if old and (not allowed or (by_hand and replace is not True)):
                done.outdated.append(source.name)
            else:
                (done.replaced if old else done.added).append(source.name)
                if old:
                    change.gone |= {kept.pop(old.name).name} & held.keys()
                change.new[source.name] = (source, record, addition.clock)
                kept[source.name] = record
        done.held = kept
        if not (change.new or change.gone):
            return done
        if separate:
            _write_separate(done.path, recording, change, before_commit)
            return done
    _write(path, stamp, None, change, before_commit)
    return done


def _held(path: Path, recording: h5py.File, separate: bool) -> dict[str, HeldSource]:
    if not separate:
        return manifest_of(recording).sources
    if not os.path.lexists(other := separate_path(path)):
        return {}
    with open_for_adding(other) as file:
        manifest, own = manifest_of(file), manifest_of(recording)
    if not manifest.separate_from or (manifest.source, manifest.label) != (own.source, own.label):
        raise NwbtuiError(
            "output_exists",
            f"{other} exists, and was not made from {path.name} as it is now. It has been left as it is.",
            ["Move it away, then try again."],
        )
    return manifest.sources


def manifest_of(file: h5py.File) -> Manifest:
    manifest = read_manifest(file)
    assert manifest is not None
    return manifest


def _fitted(source: Source, recording: h5py.File) -> Source:
    for fit in dict.fromkeys(WRITERS[type(content)].fit for content in source.contents):
        source = source if source.questions else fit(source, recording)
    return source


def _predecessor(source: Source, others: Sequence[HeldSource], replacing: bool) -> HeldSource | None:
    """Among sources of other names. Two tables may both belong in a file, so only --replace says otherwise."""
    if source.role:
        return next((each for each in others if each.role == source.role), None)
    tables = {f"intervals/{each.name}" for each in source.contents if isinstance(each, IntervalTable)}
    alike = [
        each
        for each in others
        if tables.intersection(each.objects)
        or (each.files and (each.format, Path(each.path).name) == (source.format, source.path.name))
    ]
    return alike[0] if replacing and source.files and len(alike) == 1 else None


def _record(addition: Addition, source: Source, folder: Path | None, old: HeldSource | None) -> HeldSource:
    files = source_files(source.files, folder or source.path.parent, old.files if old else ())
    return HeldSource(
        name=source.name,
        format=source.format,
        path=str(source.path),
        files=files,
        fingerprint=fingerprint_of(files),
        settings=addition.settings,
        options=json.loads(json.dumps(source.options, default=str)),
        role=source.role,
        from_recipe=addition.from_recipe,
        alignment=addition.alignment,
        entries=addition.entries,
        warnings=list(source.warnings),
        losses=addition.losses,
    )


def _same(new: HeldSource, old: HeldSource) -> bool:
    """A copy of the files under another name is the same source."""
    keys = ("format", "fingerprint", "settings", "options", *(() if new.files else ("name",)))
    return all(getattr(new, key) == getattr(old, key) for key in keys)


def _write_separate(
    path: Path, recording: h5py.File, change: Change, before_commit: Callable[[], None]
) -> None:
    if path.exists():
        _write(path, None, recording, change, before_commit)
        return
    partial = beside(path, "partial")
    try:
        for leftover in (partial, beside(partial, "journal")):
            remove(leftover)
        with drafting(partial) as file:
            begin_separate(recording, manifest_of(recording), file)
        _write(partial, None, recording, change, before_commit, path)
        sync_file(partial)
        move(partial, path)
    except OSError as error:
        raise unwritable(path, error) from None
    finally:
        remove(partial)
    sync_folder(path.parent)


def _write(
    path: Path,
    stamp: str | None,
    recording: h5py.File | None,
    change: Change,
    before_commit: Callable[[], None],
    final_path: Path | None = None,
) -> None:
    require_writable(path)
    target = None
    try:
        with editing(path, stamp, grows=True) as file:
            target = Target(final_path or path, file, recording or file)
            arrays = write_change(target, manifest_of(file), change)
            before_commit()
    finally:
        if target:
            target.close()
    check_on_disk(path, arrays)
