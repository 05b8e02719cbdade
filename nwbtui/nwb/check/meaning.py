"""All that turns a stored number into volts, seconds or an electrode, recorded by the path of each object."""

import contextlib
from collections.abc import Collection, Container, Iterator, Sequence
from datetime import datetime
from posixpath import basename, dirname
from typing import Any

import h5py

from nwbtui.nwb.check.checksums import Manifest, read_manifest, write_manifest
from nwbtui.nwb.check.objects import DESCRIPTIVE, UNREADABLE, Facts, Objects, ZarrObjects, objects_of

Meaning = dict[str, Facts]

CLOCK = ("session_start_time", "timestamps_reference_time")
TOPS = (
    *CLOCK,
    *("acquisition", "analysis", "events", "intervals", "processing", "stimulus", "units"),
    *("general/extracellular_ephys", "general/intracellular_ephys", "general/optophysiology"),
)
FIXED_UNIT = ("ElectricalSeries", "SpikeEventSeries", "ClampSeries", "ClampStimulusSeries")
_FIXABLE = ("reference_frame", "format", "indicator", "excitation_lambda", "emission_lambda")
_ELECTRODES = "general/extracellular_ephys/electrodes"
_IDENTITY = ("id", "channel_name", "group", "group_name", "x", "y", "z", "rel_x", "rel_y", "rel_z")
# An electrode's own datasets are all words about it.
_DESCRIBED_KINDS = ("IntracellularElectrode",)


def meaning_of(file: Any, arrays: Container[str], tops: Sequence[str] = TOPS) -> Meaning:
    """`arrays` have checksums of their own, so their values are not read."""
    objects, meaning, pending = objects_of(file), {}, list(reversed(tops))
    while pending:
        path = pending.pop()
        if found := _read(objects, path, arrays):
            meaning[path] = found[0]
            pending += reversed(_inner(path, *found, arrays))
    return meaning


def meaning_problems(file: Any, expected: Meaning, arrays: Container[str]) -> Iterator[str]:
    """A new series or table is somebody's later work. Anything new inside one changes how it is read."""
    objects = objects_of(file)
    for path, facts in expected.items():
        try:
            found = _read(objects, path, arrays)
            if found is None:
                if path not in arrays:
                    yield f"{path} is missing from the file."
                continue
            for key in _different(found[0], facts):
                yield _difference(path, key, found[0].get(key), facts.get(key), "it was written as")
            if facts.get("@neurodata_type", "ProcessingModule") != "ProcessingModule":
                for inner in _inner(path, *found, arrays):
                    if inner not in expected and objects.read(inner, False):
                        yield f"{inner} has been added to the file."
        except UNREADABLE:
            yield f"{path} cannot be read: the file is damaged."
    if isinstance(objects, ZarrObjects):
        yield from (f"{key} does not agree with .zmetadata." for key in objects.disagreements(expected))


def first_version_problems(file: Any, manifest: Manifest) -> Iterator[str]:
    """What can be told with checksums that record no meaning, from how such files were always written."""
    objects = objects_of(file)
    for path, scales in manifest.scales.items():
        for name in ("channel_conversion", "timestamps" if "rate" in scales else "starting_time"):
            with contextlib.suppress(*UNREADABLE):
                if f"{path}/{name}" not in manifest.arrays and objects.read(f"{path}/{name}", False):
                    yield f"{path}/{name} has been added to the file."
    try:
        start, reference = ((_read(objects, path, ()) or ({}, []))[0]["value"] for path in CLOCK)
        same = datetime.fromisoformat(start) == datetime.fromisoformat(reference)
    except UNREADABLE:
        same = False
    if not same:
        yield "timestamps_reference_time is not session_start_time, as it was when the file was written."


@contextlib.contextmanager
def amending(file: h5py.File, paths: Collection[str]) -> Iterator[None]:
    """Around a deliberate change to these objects, so that the checksums follow it.

    They do not follow if another program had changed one of the objects first: that must still show.
    """
    manifest = read_manifest(file) if paths else None
    known = manifest.meaning if manifest else {}
    paths = [path for path in paths if path in known or _would_be_in(known, path)]
    if not (manifest and paths):
        yield
        return

    def now() -> Meaning:
        objects = Objects(file)
        return {path: found[0] for path in paths if (found := _read(objects, path, manifest.arrays))}

    before = now()
    yield
    after = now()
    if after != before and all(before.get(path) == known.get(path) for path in paths):
        for path in paths:
            manifest.amended.setdefault(path, known.pop(path, {}))
            known.update({path: after[path]} if path in after else {})
            if manifest.amended[path] == after.get(path, {}):
                del manifest.amended[path]
        write_manifest(file, manifest)


def source_problems(file: Any, manifest: Manifest, source: Meaning) -> Iterator[str]:
    """Between the file as it was written and the one that a source would give. The start is the user's."""
    excused = {*CLOCK, f"{_ELECTRODES}@colnames"}
    if manifest.meaning:
        written = {path: facts for path, facts in (manifest.meaning | manifest.amended).items() if facts}
    else:
        try:
            written = meaning_of(file, manifest.arrays)
        except UNREADABLE:
            yield "The file's structure cannot be read: it is damaged."
            return
        excused.update(_unrecorded_changes(written, source))
    for path in sorted(written.keys() | source.keys()):
        # A later release may find more to say about an electrode.
        extra = dirname(path) == _ELECTRODES and path not in written and basename(path) not in _IDENTITY
        if path in excused or extra:
            continue
        if path in written and path in source:
            for key in _different(written[path], source[path]):
                if f"{path}{key}" not in excused:
                    yield _difference(
                        path, key, written[path].get(key), source[path].get(key), "the source has"
                    )
        elif path in source and (path in TOPS or dirname(path) in written):
            yield f"{path} is in the source and not in the file."
        elif path in written and (path in TOPS or dirname(path) in source):
            yield f"{path} is in the file and not in the source."


def _unrecorded_changes(written: Meaning, source: Meaning) -> Iterator[str]:
    """What a fix or later work may have done to a file whose checksums record no meaning."""
    for path in written.keys() | source.keys():
        kind = source.get(dirname(path), {}).get("@neurodata_type", "")
        yield f"{path}@resolution"
        if basename(path) == "data" and not kind.endswith(FIXED_UNIT):
            yield f"{path}@unit"
        if basename(path) in _FIXABLE or (path not in source and kind in ("", "ProcessingModule")):
            yield path


def _would_be_in(meaning: Meaning, path: str) -> bool:
    parent = dirname(path)
    return parent in meaning and bool(_inner(parent, meaning[parent], [basename(path)], ()))


def _read(objects: Objects, path: str, arrays: Container[str]) -> tuple[Facts, list[str]] | None:
    return objects.read(path, path not in arrays)


def _inner(path: str, facts: Facts, names: list[str], arrays: Container[str]) -> list[str]:
    """A column of trials may be named like a descriptive field, and is data all the same."""
    if facts.get("@neurodata_type") in _DESCRIBED_KINDS:
        return []
    words = DESCRIPTIVE if path.startswith("general/") else ("description",)
    paths = (f"{path}/{name}" for name in names)
    return [each for each in paths if each in arrays or basename(each) not in words]


def _different(found: Facts, expected: Facts) -> list[str]:
    if found["kind"] != expected["kind"]:
        return ["kind"]
    return [key for key in sorted(found.keys() | expected.keys()) if found.get(key) != expected.get(key)]


def _difference(path: str, key: str, found: str | None, expected: str | None, expected_by: str) -> str:
    subject = path if key == "value" else f"The {key.removeprefix('@')} of {path}"
    if any(text and text.startswith("#") for text in (found, expected)):
        return f"{subject} differs from what {expected_by}."
    return f"{subject} is {found or 'absent'}, and {expected_by} {expected or 'none'}."
