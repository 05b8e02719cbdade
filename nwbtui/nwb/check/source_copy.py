"""What a recording, or a copy of it, gives when it is read as it was for an NWB file."""

import io
import os
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path

import h5py

from nwbtui.nwb.check.checksums import Manifest
from nwbtui.nwb.check.meaning import Meaning, meaning_of
from nwbtui.nwb.neuroconv_formats import expand
from nwbtui.nwb.write.chunks import lay_out
from nwbtui.nwb.write.contents import Contents
from nwbtui.nwb.write.first_seconds import shorten
from nwbtui.recordings.listing import fingerprint
from nwbtui.recordings.model import Experiment
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.scan import find_one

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


def experiment_in(source: Path, manifest: Manifest) -> Experiment:
    """Whatever was included is looked for in the same place relative to `source`, never where it once was."""
    found = find_one(source, manifest.options)
    moved = {old: _place(old, found.path, manifest) for old in _paths_in(manifest.options)}
    options = {
        key: "\n".join(str(moved.get(line, line)) for line in value.split("\n"))
        for key, value in manifest.options.items()
    }
    experiment = next((each for each in found.load(options, Ledger()) if each.label == manifest.label), None)
    if experiment is None:
        raise IncompleteCopyError(
            f"{source} has no {manifest.label or 'first experiment'}, which this file holds."
        )
    expand(experiment, Ledger())
    for old, new in moved.items():
        near = new.is_relative_to(found.path) or new.parent == found.path.parent
        # It may belong to the original. The fingerprint has each file's place, and so can tell.
        doubtful = old not in manifest.places and new == Path(old) and not near
        if doubtful and fingerprint(experiment.sources, found.path) != manifest.source:
            raise _absent(old, found.path.parent / new.name)
    if manifest.preview_seconds:
        shorten(experiment, manifest.preview_seconds)
    return experiment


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
