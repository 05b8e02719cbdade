"""NWB as a Zarr folder: opening one, and changing all that lies around its samples.

The folder hides a twin: the same file as HDF5, with its streamed arrays empty. A change is made to a copy of
the twin and exported. One rename makes that export the journal, whose files then replace the folder's.
"""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import h5py
import xxhash

from nwbtui.core.atomic_files import move, remove, sync_file, sync_folder, write_whole
from nwbtui.core.errors import NwbtuiError, cause_of, unwritable
from nwbtui.core.folder_lock import folder_lock
from nwbtui.core.public_json import Shape
from nwbtui.core.settings import Preset
from nwbtui.nwb.edit.journal import drafting

TWIN = ".nwbtui/structure.h5"
_INDEX = ".nwbtui/index.json"
_LOCK = ".nwbtui/lock"
_JOURNAL = ".nwbtui-journal"
_STAGE = ".nwbtui-partial"


class Index(Shape):
    """`files` has the checksum of each file of the last export, to tell them from another program's."""

    format_version: Literal[1] = 1
    preset: Preset
    streamed: list[str]
    files: dict[str, str] = {}


def is_zarr(path: Path) -> bool:
    return os.path.isfile(path / ".zgroup")  # noqa: PTH113


def begin(folder: Path, preset: Preset, streamed: list[str]) -> None:
    for path in ((folder / TWIN).parent, *(folder / name for name in streamed)):
        path.mkdir(parents=True, exist_ok=True)
    write_whole(folder / _INDEX, Index(preset=preset, streamed=streamed).to_json().encode())


def open_zarr(folder: Path) -> Any:
    """The root group, read-only, through the consolidated metadata that hdmf-zarr reads too."""
    import numcodecs
    import zarr

    # A Zarr array may name pickle as its codec, and reading it would then run the folder's own code.
    numcodecs.registry.codec_registry.pop("pickle", None)
    _index_of(folder)
    if (folder / _JOURNAL).exists():
        with _alone(folder):
            _replay(folder)
    try:
        return zarr.open_consolidated(zarr.DirectoryStore(folder), mode="r")
    except (OSError, KeyError, ValueError, TypeError) as error:
        message = f"Cannot open {folder}: it is damaged ({cause_of(error)})."
        remedies = ["Copy it again, hidden files too.", "Or convert the recording again."]
        raise NwbtuiError("damaged_nwb", message, remedies) from None


@contextlib.contextmanager
def editing_zarr(folder: Path) -> Iterator[h5py.File]:
    """The twin, open for changes. They all reach the folder when the block ends, or none if it raises."""
    from nwbtui.nwb.zarr.export import export

    stage = folder / _STAGE
    with _alone(folder):
        _replay(folder)
        old = _index_of(folder)
        try:
            remove(stage)
            (stage / TWIN).parent.mkdir(parents=True)
            shutil.copyfile(folder / TWIN, stage / TWIN)
            with drafting(stage / TWIN) as twin:
                yield twin
            export(stage / TWIN, stage / "export", old.streamed, old.preset)
            new = old.model_copy(update={"files": _sums(stage / "export")})
            for name in _changed(old, new):
                if _sum(folder / name) != old.files.get(name):
                    raise _changed_elsewhere(folder, name)
                if name in new.files:
                    sync_file(stage / "export" / name)
            sync_file(stage / TWIN)
            write_whole(stage / _INDEX, new.to_json().encode())
            sync_folders(stage)
            move(stage, folder / _JOURNAL)
        finally:
            remove(stage)
        sync_folder(folder)
        _replay(folder)


def sync_folders(top: Path) -> None:
    for folder, _, _ in os.walk(top):
        sync_folder(Path(folder))


@contextlib.contextmanager
def _alone(folder: Path) -> Iterator[None]:
    try:
        with folder_lock(folder / _LOCK):
            yield
    except OSError as error:
        raise unwritable(folder, error) from None


def _replay(folder: Path) -> None:
    """Safe to repeat: a file that has left the journal is in its place, and the index leaves last."""
    journal = folder / _JOURNAL
    if (journal / _INDEX).exists():
        old, new = _index_of(folder), _index_of(journal)
        touched: set[Path] = set()
        for name in _changed(old, new):
            target, staged = folder / name, journal / "export" / name
            if not target.resolve().is_relative_to(folder.resolve()):
                raise _changed_elsewhere(folder, name)
            if name not in new.files:
                target.unlink(missing_ok=True)
                with contextlib.suppress(OSError):
                    os.removedirs(target.parent)
            elif staged.exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                move(staged, target)
            touched.update(Path(name).parents)
        for parent in touched:
            sync_folder(folder / parent)
        for name in (TWIN, _INDEX):
            if (journal / name).exists():
                move(journal / name, folder / name)
                sync_folder((folder / name).parent)
    remove(journal)


def _changed(old: Index, new: Index) -> list[str]:
    return sorted(name for name in old.files | new.files if old.files.get(name) != new.files.get(name))


def _sums(top: Path) -> dict[str, str | None]:
    return {path.relative_to(top).as_posix(): _sum(path) for path in top.rglob("*") if path.is_file()}


def _sum(path: Path) -> str | None:
    return xxhash.xxh3_64_hexdigest(path.read_bytes()) if path.is_file() else None


def _index_of(folder: Path) -> Index:
    try:
        return Index.from_json((folder / _INDEX).read_bytes())
    except (OSError, ValueError):
        raise NwbtuiError(
            "not_nwb",
            f"{folder} is not a Zarr folder that nwbtui wrote, or it has lost its hidden .nwbtui folder.",
            [
                "If it is a copy, copy it again with its hidden files.",
                "Check other Zarr with `nwbinspector`.",
            ],
        ) from None


def _changed_elsewhere(folder: Path, name: str) -> NwbtuiError:
    return NwbtuiError(
        "zarr_changed",
        f"Another program has changed {name} in {folder}. To keep that change, the new values were not written.",
        ["Set them with that program.", "Or convert again with --overwrite, which discards its changes."],
    )
