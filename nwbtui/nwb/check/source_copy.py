"""What a recording, or a copy of it, gives when it is read as it was for an NWB file."""

import io
import os
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import h5py

from nwbtui.nwb.check.checksums import Manifest
from nwbtui.nwb.check.meaning import Meaning, meaning_of
from nwbtui.nwb.check.objects import UNREADABLE
from nwbtui.nwb.clocks.acquisition import move_times, pulse_problems
from nwbtui.nwb.clocks.record import read_streams
from nwbtui.nwb.clocks.table import clocks_in, is_clocks
from nwbtui.nwb.neuroconv_formats import expand
from nwbtui.nwb.write.chunks import lay_out
from nwbtui.nwb.write.contents import Contents, contents_of
from nwbtui.nwb.write.first_seconds import shorten
from nwbtui.nwb.zarr.reserved_names import rename_as_in
from nwbtui.recordings.catalogue.first_release import earlier_entry
from nwbtui.recordings.listing import fingerprint
from nwbtui.recordings.model import AS_FIRST_RELEASE, Experiment
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.scan import find_one
from nwbtui.recordings.spikeglx.reader import SPIKEGLX

_PATH_OPTION = re.compile(r"(^include|path|file|folder|dir)s?$")
_ABSOLUTE = re.compile(r"[/\\]|[A-Za-z]:[/\\]")


class IncompleteCopyError(Exception):
    """The source that was given lacks something that the file was made from."""


def places_of(options: Mapping[str, str], recording: Path) -> dict[str, str]:
    """The way from the recording to each path that its options name."""
    places = {}
    for old in _paths_in(options):
        try:
            places[old] = Path(os.path.relpath(old, recording)).as_posix()
        except ValueError:  # On Windows, no relative path leads to another drive.
            places[old] = old
    return places


def experiment_in(source: Path, manifest: Manifest, first_release: bool = False) -> Experiment:
    """Whatever was included is looked for in the same place relative to `source`, never where it once was."""
    joined = [Path(name).name for name in manifest.sources]
    found = find_one(source, manifest.options, joined, first_release=manifest.format_version == 1)
    if manifest.format_version == 1 and (entry := earlier_entry(found.format.name)):
        found = find_one(found.path, {"format": entry.interface})
    moved = {old: _place(old, found.path, manifest) for old in _paths_in(manifest.options)}
    options = {
        key: "\n".join(str(moved.get(line, line)) for line in value.split("\n"))
        for key, value in manifest.options.items()
    }
    if first_release and found.format is SPIKEGLX:
        options[AS_FIRST_RELEASE] = "yes"
    experiment = next((each for each in found.load(options, Ledger()) if each.label == manifest.label), None)
    if experiment is None:
        raise IncompleteCopyError(
            f"{source} has no {manifest.label or 'first experiment'}, which this file holds."
        )
    expand(experiment, Ledger(), manifest.format_version == 1)
    rename_as_in(manifest, experiment)
    for old, new in moved.items():
        near = new.is_relative_to(found.path) or new.parent == found.path.parent
        # It may belong to the original. The fingerprint has each file's place, and so can tell.
        doubtful = old not in manifest.places and new == Path(old) and not near
        if doubtful and fingerprint(experiment.sources, found.path) != manifest.source:
            raise _absent(old, found.path.parent / new.name)
    if manifest.preview_seconds:
        shorten(experiment, manifest.preview_seconds)
    return experiment


def as_in_file(file: Any, source: Path, manifest: Manifest) -> tuple[Experiment, Contents, list[str]]:
    """The source with its times moved by the file's own maps, and where its sync pulses do not bear those out.

    The maps are not made again, so that a sound file still passes when a later release fits them differently.
    """
    streams = read_streams(file)
    experiment = experiment_in(source, manifest, not streams or streams.first_release)
    contents, problems = contents_of(experiment), list[str]()
    if streams:
        try:
            move_times(contents, streams, stored := clocks_in(file))
            problems += pulse_problems(experiment.streams, streams, stored)
        except UNREADABLE:
            problems.append("The table of clocks cannot be read: the file is damaged.")
    return experiment, contents, problems


def without_clocks(manifest: Manifest) -> Manifest:
    """The table of clocks is no part of the source."""
    meaning = {path: facts for path, facts in manifest.meaning.items() if not is_clocks(path)}
    return manifest.model_copy(update={"meaning": meaning})


def source_meaning(experiment: Experiment, contents: Contents) -> Meaning:
    """From the file that a conversion would write, made in memory and without its samples."""
    # These take seconds to import, and a check without a source needs none of them.
    from pynwb import NWBHDF5IO

    from nwbtui.nwb.write.structure import build_structure

    layouts = lay_out(contents.streamed, "fast")
    nwbfile = build_structure(experiment, contents, layouts, datetime.fromtimestamp(0, UTC), Path.cwd())
    with h5py.File(io.BytesIO(), "w") as file, NWBHDF5IO(file=file, mode="w") as writer:
        writer.write(nwbfile, cache_spec=False)
        return meaning_of(file, contents.arrays)


def _paths_in(options: Mapping[str, str]) -> list[str]:
    lines = (line for key, value in options.items() if _PATH_OPTION.search(key) for line in value.split("\n"))
    return [line for line in lines if _ABSOLUTE.match(line)]


def _place(old: str, recording: Path, manifest: Manifest) -> Path:
    if old in manifest.places:
        wanted = Path(os.path.normpath(recording / manifest.places[old]))
        candidates = [wanted]
    else:
        # The first version of the checksums has only the old path, so its end is matched.
        names = re.split(r"[/\\]+", old)[1:]
        wanted = recording.parent / names[-1]
        ends = [Path(*names[index:]) for index in range(len(names))]
        candidates = [*(folder / end for folder in (recording, recording.parent) for end in ends), Path(old)]
    for candidate in candidates:
        if os.path.exists(candidate):  # noqa: PTH110
            return candidate
    raise _absent(old, wanted)


def _absent(old: str, wanted: Path) -> IncompleteCopyError:
    return IncompleteCopyError(f"The file also holds {old}, which this source lacks. Put a copy at {wanted}.")
