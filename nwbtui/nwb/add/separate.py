"""A small file for processed data, with the subject, session, clock and electrodes of a recording's file."""

import uuid

import h5py

from nwbtui.nwb.add.copy import copy_objects, paths_in, repointed
from nwbtui.nwb.check.checksums import PATH, Manifest, write_manifest
from nwbtui.nwb.check.meaning import meaning_of
from nwbtui.nwb.clocks.table import clocks_in, write_clocks
from nwbtui.nwb.edit.fields import put, relink_terms
from nwbtui.nwb.edit.history import identifier_of

_SHARED = ("session_description", "session_start_time", "timestamps_reference_time", "file_create_date")
_REQUIRED = (
    "acquisition",
    "analysis",
    "processing",
    "stimulus/presentation",
    "stimulus/templates",
    "general",
)


def begin_separate(recording: h5py.File, manifest: Manifest, file: h5py.File) -> None:
    """Makes the empty `file` an NWB file that has no data yet."""
    for group in _REQUIRED:
        file.require_group(group)
    general = [f"general/{name}" for name in recording["general"] if name != "external_resources"]
    copy_objects(recording, file, [*_SHARED, *general, "specifications", PATH])
    for path in manifest.added_objects.intersection(paths_in(file, "general")):
        del file[path]
    for name, value in recording.attrs.items():
        file.attrs[name] = repointed(value, recording, file)
    file.attrs["object_id"] = str(uuid.uuid4())
    put(file, "identifier", str(uuid.uuid4()))
    relink_terms(file)
    own = Manifest(source=manifest.source, label=manifest.label, separate_from=identifier_of(recording))
    own.meaning = meaning_of(file, ())
    write_manifest(file, own)
    of_sources = {each.alignment.source for each in manifest.sources.values() if each.alignment}
    write_clocks(file, [each for each in clocks_in(recording) if each.alignment.source not in of_sources])
