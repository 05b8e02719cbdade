"""What people have put into an NWB file since it was written, which a new conversion would not bring back."""

from collections.abc import Container
from pathlib import Path
from posixpath import dirname

import h5py

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.text import clip_words
from nwbtui.metadata.labels import label_of
from nwbtui.nwb.edit import DATASETS, read_values
from nwbtui.nwb.fixing_record import record_for
from nwbtui.nwb.manifest import read_manifest
from nwbtui.nwb.opening import open_nwb

# These follow from the session's metadata, or from the version of NWB.
_DERIVED = ("general/external_resources/", "specifications/")


def require_no_later_work(path: Path, successor: Path | None = None, revised: Container[str] = ()) -> None:
    """Fixes show at once. Another program's work shows only against `successor`, the file to take its place.

    `revised` has the fields that the session itself has changed since.
    """
    with open_nwb(path) as file:
        work = [f"a fix to the {label}" for label in record_for(path, file).own_fixes]
        if successor:
            with h5py.File(successor, "r") as new:
                work += [*_added(file, new), *_reworded(file, new, revised)]
    if work:
        raise NwbtuiError(
            "output_edited",
            f"{path} has been left as it is, although its recording has grown. "
            f"A new file would lack what was done to this one: {clip_words(', '.join(work), 40)}.",
            [
                "To keep both, convert the recording to another output folder with -o.",
                "To replace the file, give --overwrite.",
            ],
        )


def _added(old: h5py.File, new: h5py.File) -> list[str]:
    """A group with checksums is the converter's own, and may have another name in the new file."""
    manifest = read_manifest(old)
    own = {dirname(name.strip("/")) for name in manifest.arrays} if manifest else set()
    added: dict[str, None] = {}

    def visit(name: str, item: object) -> None:
        derived = name in DATASETS.values() or name.startswith(_DERIVED)
        if isinstance(item, h5py.Dataset) and not derived and dirname(name) not in own and name not in new:
            added[f"/{name if name.startswith('general/') else dirname(name)}"] = None

    old.visititems(visit)
    return list(added)


def _reworded(old: h5py.File, new: h5py.File, revised: Container[str]) -> list[str]:
    values = read_values(new)
    return [
        f"a change to the {label_of(field)}"
        for field, value in read_values(old).items()
        if field not in revised and value != values.get(field)
    ]
