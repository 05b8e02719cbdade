"""NWB files laid out as a dandiset. All is planned first, so a refusal leaves the folder as it was."""

import contextlib
import filecmp
import os
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

from nwbtui.core.atomic_files import beside, sync_file, sync_folder, write_whole
from nwbtui.core.errors import FAILED, NwbtuiError, unwritable
from nwbtui.core.folder import VIDEO_FOLDER
from nwbtui.core.outputs import stamp_of
from nwbtui.core.public_json import Shape
from nwbtui.core.text import command_line
from nwbtui.dandi.dandiset_yaml import NAME, plan_yaml
from nwbtui.dandi.names import Asset, read_asset
from nwbtui.nwb.zarr.folder import is_zarr
from nwbtui.recordings.listing import nwb_files_in, walk

Way = Literal["hard_link", "symbolic_link", "copy", "already_there"]


class Placed(Shape):
    source: str
    path: str
    way: Way
    external_files: list[str] = []


class Layout(Shape):
    dandiset_path: str
    identifier: str | None
    files: list[Placed]
    warnings: list[str]
    validate_command: str
    upload_command: str


def lay_out(paths: Iterable[Path], folder: Path, identifier: str | None = None) -> Layout:
    folder = folder.absolute()
    about = plan_yaml(folder, identifier)
    assets = read_assets(nwb_sources(paths, folder))
    there = [path for path in sorted(folder.glob("sub-*/*.nwb")) if not path.name.startswith(".")]
    targets, warnings = _targets(assets, folder, there)
    videos = {
        target.parent / link: _video(asset, link, target)
        for asset, target in targets.items()
        for link in asset.videos
    }
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise unwritable(folder, error) from None
    if about.text:
        write_whole(folder / NAME, about.text.encode())
    for target, video in videos.items():
        if not target.exists():
            _place(video, target)
    files = [
        Placed(
            source=str(asset.path),
            path=str(target),
            way="already_there" if target in there else _place(asset.path, target),
            external_files=list(asset.linked),
        )
        for asset, target in targets.items()
    ]
    return Layout(
        dandiset_path=str(folder),
        identifier=about.identifier,
        files=files,
        warnings=[*about.warnings, *warnings, *_linked_warnings(assets)],
        validate_command=command_line("dandi", "validate", folder),
        upload_command=command_line("dandi", "upload", folder),
    )


def nwb_sources(paths: Iterable[Path], folder: Path | None = None) -> list[Path]:
    """Each file once, however many names it has."""
    sources: dict[object, Path] = {}
    for path in map(Path.absolute, paths):
        found = list(_below(path, folder and folder.resolve())) if os.path.isdir(path) else [path]  # noqa: PTH112
        if not found and any(map(is_zarr, (path, *path.glob("*.zarr")))):
            raise NwbtuiError(
                "no_nwb",
                f"{path} holds only Zarr, and nwbtui lays out and uploads HDF5 files only.",
                ["Convert the recording again without --zarr."],
            )
        if not found:
            remedies = ["Give NWB files, or the folder that `nwbtui convert` wrote to."]
            raise NwbtuiError("no_nwb", f"There is no .nwb file in {path}.", remedies)
        for each in found:
            sources.setdefault(_identity(each), each)
    return list(sources.values())


def _below(top: Path, dandiset: Path | None) -> Iterator[Path]:
    def refuse(error: NwbtuiError) -> None:
        raise error

    for listing in walk(top, refuse):
        if listing.path == dandiset:
            listing.folders[:] = [name for name in listing.folders if not name.startswith("sub-")]
        yield from nwb_files_in(listing)


def _identity(path: Path) -> object:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return path
    # Some network shares number every file 0.
    return (status.st_dev, status.st_ino) if status.st_ino else path.resolve()


def read_assets(sources: list[Path]) -> list[Asset]:
    """Every file that lacks a subject is named at once, so that one round of fixes is enough."""
    assets, unnamed = [], []
    for source in sources:
        try:
            assets.append(read_asset(source))
        except NwbtuiError as error:
            if error.failure.code != "no_subject_id":
                raise
            unnamed.append(error)
    if len(unnamed) > 1:
        message = f"{len(unnamed)} files have no subject id, and DANDI names a file by it."
        raise NwbtuiError("no_subject_id", message, [each.failure.remedies[0] for each in unnamed])
    if unnamed:
        raise unnamed[0]
    return assets


def _targets(assets: list[Asset], folder: Path, there: list[Path]) -> tuple[dict[Asset, Path], list[str]]:
    """Names are compared without case, as the disks of Windows and macOS do."""
    wanted = Counter(name for asset in assets for name in {name.casefold() for name in asset.names})
    taken = {path.relative_to(folder).as_posix().casefold(): path for path in there}
    identities = {path: _identity(path) for path in there}
    targets: dict[Asset, Path] = {}
    warnings = []
    for asset in assets:
        rivals = list(dict.fromkeys(taken[key] for name in asset.names if (key := name.casefold()) in taken))
        target = next((rival for rival in rivals if _same(asset.path, rival)), None)
        if not target:
            target = folder / free_name(asset, assets, wanted, rivals, taken)
            warnings += [
                f"{rival} is another file of the same subject and session as {asset.path}. "
                "If it is an earlier conversion, remove it before you upload."
                for rival in rivals
            ]
        targets[asset] = target
        identity = _identity(asset.path)
        warnings += [
            f"{path} is the same file as {target}, under an earlier name. Remove it before you upload."
            for path in there
            if path != target and identities[path] == identity
        ]
    return targets, warnings


def free_name(
    asset: Asset, assets: list[Asset], wanted: Counter[str], rivals: list[Path], taken: dict[str, Path]
) -> str:
    free = [name for name in asset.names if wanted[name.casefold()] == 1 and name.casefold() not in taken]
    if blocker := next((each for each in rivals if not free or _is_version(asset, each)), None):
        remedies = [f"If {asset.path} is the one to publish, remove {blocker} and run this again."]
        message = f"{blocker} is already there and differs from {asset.path}. Nothing was changed."
        raise NwbtuiError("already_exists", message, remedies)
    if not free:
        last = asset.names[-1].casefold()
        twin = next(each for each in assets if each != asset and last in map(str.casefold, each.names))
        message = f"{asset.path} and {twin.path} would have the same name, and no object id tells them apart."
        fix = command_line("nwbtui", "fix", asset.path, "--set", "session_id=NAME")
        remedies = ["If one is a copy of the other, leave it out.", f"Or give one its own session: {fix}"]
        raise NwbtuiError("same_name", message, remedies)
    return free[0]


def _is_version(asset: Asset, other: Path) -> bool:
    """Whether the other is this file before or after an edit. One that cannot be read might be."""
    try:
        return read_asset(other).object_id == asset.object_id
    except NwbtuiError:
        return True


def _video(asset: Asset, link: str, target: Path) -> Path:
    """A video takes the same place beside the file that it has now, so that no link need be rewritten."""
    video, there = asset.path.resolve().parent / link, target.parent / link
    if not video.is_file():
        message = f"{asset.path} links to the video {video}, which is not there. Nothing was changed."
        raise NwbtuiError(
            "video_missing", message, [f"Put the folder {VIDEO_FOLDER} back beside the NWB file."]
        )
    if os.path.lexists(there) and not _same(video, there):
        message = f"{there} is already there and differs from {video}. Nothing was changed."
        remedies = [f"Check the file with `nwbtui verify`. If it passes, remove {there} and run this again."]
        raise NwbtuiError("already_exists", message, remedies)
    return video


def _same(source: Path, target: Path) -> bool:
    filecmp.clear_cache()
    try:
        return _identity(source) == _identity(target) or filecmp.cmp(source, target, shallow=False)
    except OSError:
        return False


def _place(source: Path, target: Path) -> Way:
    source = source.resolve()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with contextlib.suppress(OSError):
            os.link(source, target)
            return "hard_link"
        with contextlib.suppress(OSError):
            target.symlink_to(source)
            return "symbolic_link"
        _copy(source, target)
    except OSError as error:
        raise unwritable(target, error) from None
    return "copy"


def _copy(source: Path, target: Path) -> None:
    partial, stamp = beside(target, "partial"), stamp_of(source)
    try:
        shutil.copyfile(source, partial)
        sync_file(partial)
        if not _same(source, partial) or stamp != stamp_of(source):
            remedies = ["Check that nothing is changing the file, and that the disk is sound.", "Try again."]
            raise NwbtuiError("copy_differs", f"The copy of {source} differed from it.", remedies, FAILED)
        if os.path.lexists(target):
            raise FileExistsError("another file has taken that name")
        partial.rename(target)
        sync_folder(target.parent)
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def _linked_warnings(assets: list[Asset]) -> Iterator[str]:
    for asset in assets:
        if local := [name for name in asset.linked if "://" not in name and name not in asset.videos]:
            yield (
                f"{asset.path} links to files that are not inside it and were not laid out: {', '.join(local)}. "
                "To publish them too, use `dandi organize --files-mode copy --media-files-mode copy "
                "--update-external-file-paths`, which rewrites the links in a copy."
            )
