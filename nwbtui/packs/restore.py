"""`restore`: make a folder hold what the session's folder held. No file gets its name until it is checked."""

import contextlib
import os
import re
import shutil
import tempfile
import zipfile
from pathlib import Path, PurePosixPath

import xxhash

from nwbtui.core.atomic_files import move, remove, sync_file, sync_folder
from nwbtui.core.errors import FAILED, NwbtuiError, cause_of, unreadable, unwritable
from nwbtui.core.outputs import rest_path_of
from nwbtui.core.progress import Gauge
from nwbtui.core.public_json import Restored
from nwbtui.core.text import size_text
from nwbtui.packs.datasets import Datasets, damaged_nwb, files_beside, manifest_of
from nwbtui.packs.index import Entry, File, Index, Link, damaged_zip, open_zip
from nwbtui.packs.rebuild import PIECE_BYTES, Piece, pieces_of


def restore(
    nwb_path: Path, folder: Path, gauge: Gauge, stream: str | None = None, rest: Path | None = None
) -> Restored:
    """Damage costs only the files that it touches. A file that is there already, and right, is left alone."""
    rest, folder = rest or _zip_for(nwb_path), folder.absolute()
    archive, index = open_zip(rest)
    with archive, contextlib.closing(Datasets(_nwb_paths(nwb_path, rest, index))) as datasets:
        if stream is not None:
            index = _of_stream(index, stream, rest)
        files = [file for file in index.files if _is_wanted(folder, file)]
        links = [link for link in index.links if _is_wanted(folder, link)]
        folders = [each for each in index.folders if _is_wanted(folder, each)]
        result = Restored(restored_path=str(folder), verified=False)
        try:
            _check_space(folder, sum(file.size for file in files))
            for each in sorted(folders, key=_depth):
                (folder / each.path).mkdir(parents=each.path == ".", exist_ok=True)
            gauge.enter("restoring", sum(file.size for file in files))
            failed = _make_files(files, folder, archive, datasets, gauge)
        except OSError as error:
            raise unwritable(error.filename or folder, error) from None
    result.problems = [f"{path} is not restored. {error}" for path, error in failed.items()]
    result.problems += filter(None, (_make_link(folder, link) for link in links))
    for each in sorted(folders, key=_depth, reverse=True):
        sync_folder(folder / each.path)
        _stamp(folder / each.path, each, keep_open=bool(result.problems))
    result.files = [file.path for file in index.files if file.path not in failed]
    result.verified = not result.problems
    return result


def _depth(entry: Entry) -> int:
    return len(PurePosixPath(entry.path).parts)


def _zip_for(nwb_path: Path) -> Path:
    """Its own, or that of another experiment of its session."""
    if os.path.lexists(own := rest_path_of(nwb_path)):
        return own
    for other in files_beside(nwb_path, "*.rest.zip"):
        with contextlib.suppress(NwbtuiError):
            archive, index = open_zip(other)
            archive.close()
            if any(each.name == nwb_path.name for each in index.nwb_files):
                return other
    manifest_of(nwb_path)
    remedies = ["Put it beside the NWB file, or give its path with --rest.", "`nwbtui pack` makes it."]
    raise NwbtuiError("no_pack", f"There is no {own.name} beside {nwb_path}.", remedies)


def _nwb_paths(given: Path, rest: Path, index: Index) -> list[Path]:
    """The given file may have been renamed, as for DANDI. The others lie beside it, under their own names."""
    names = [each.name for each in index.nwb_files]
    paths = [given.with_name(name) for name in names]
    # Unlike Path.is_symlink, this does not raise for a name that is too long for the disk.
    if outside := next((path for path in filter(os.path.islink, paths) if path != given), None):
        message = f"{outside} is a link, and the pack needs that file too."
        raise NwbtuiError("no_pack", message, [f"Put the file itself beside {given.name}."])
    if given.name not in names:
        manifest = manifest_of(given)
        keys = [(each.label, each.source) for each in index.nwb_files]
        if not manifest or (manifest.label, manifest.source) not in keys:
            message = f"{rest} is the pack of {', '.join(names)}, and {given} is another file."
            raise NwbtuiError("wrong_pack", message, ["Give the NWB file that the zip was made with."])
        paths[keys.index((manifest.label, manifest.source))] = given
    return paths


def _of_stream(index: Index, stream: str, rest: Path) -> Index:
    """The recording's files that have `stream` in their path or series, and its headers beside and above them."""
    word = re.compile(rf"(?<![^\W_]){re.escape(stream)}(?![^\W_])", re.IGNORECASE)
    own = [file for file in index.files if file.acquired or file.samples]
    named = {
        file.path
        for file in own
        if stream and any(map(word.search, [file.path, *(each.dataset for each in file.samples)]))
    }
    if not named:
        series = sorted({each.dataset.split("/")[-2] for file in own for each in file.samples})
        remedy = f"Give part of a sample file's path, or a series: {', '.join(series)}."
        remedies = [remedy] * bool(series) + ["Leave out --stream to restore everything."]
        raise NwbtuiError("unknown_stream", f"{rest} has no stream named {stream}.", remedies)
    above = {parent for path in named for parent in PurePosixPath(path).parents}
    others = {PurePosixPath(file.path).with_suffix("") for file in own if file.samples}
    files = [
        file
        for file in own
        if file.path in named
        or ((path := PurePosixPath(file.path)).parent in above and path.with_suffix("") not in others)
        or any(path.with_suffix("") == PurePosixPath(each).with_suffix("") for each in named)
    ]
    folders = [each for each in index.folders if PurePosixPath(each.path) in above]
    return index.model_copy(update={"files": files, "folders": folders, "links": []})


def _is_wanted(folder: Path, entry: Entry) -> bool:
    """False for what is there already and the same. Anything else in its place is refused."""
    path = folder / entry.path
    if not os.path.lexists(path):
        return True
    try:
        if isinstance(entry, Link):
            same = path.is_symlink() and os.readlink(path) == entry.target  # noqa: PTH115
        elif isinstance(entry, File):
            same = not path.is_symlink() and path.is_file() and _is_same(path, entry)
        elif entry.path == "." and path.is_dir():
            return not any(path.iterdir())
        else:
            same = not path.is_symlink() and path.is_dir()
    except OSError as error:
        raise unreadable(path, error) from None
    if not same:
        raise _in_the_way(path)
    return False


def _is_same(path: Path, file: File) -> bool:
    if path.stat().st_size != file.size:
        return False
    digest = xxhash.xxh3_128()
    with path.open("rb") as opened:
        while data := opened.read(PIECE_BYTES):
            digest.update(data)
    return digest.hexdigest() == file.xxh3_128


def _in_the_way(path: Path) -> NwbtuiError:
    message = f"{path} is there already, and is not what was packed. `restore` never overwrites."
    return NwbtuiError("output_exists", message, ["Choose a new or empty folder with -o."])


def _check_space(folder: Path, needed: int) -> None:
    nearest = next(each for each in (folder, *folder.parents) if each.exists())
    if (free := shutil.disk_usage(nearest).free) < needed:
        message = f"{nearest} has {size_text(free)} free, and the files need {size_text(needed)}."
        remedies = ["Choose a folder on another disk with -o.", "Or restore one stream with --stream."]
        raise NwbtuiError("disk_full", message, remedies, FAILED)


def _make_files(
    files: list[File], folder: Path, archive: zipfile.ZipFile, datasets: Datasets, gauge: Gauge
) -> dict[str, NwbtuiError]:
    """Gives the cause for each file that could not be made."""
    failed: dict[str, NwbtuiError] = {}
    if not files:
        return failed
    working = Path(tempfile.mkdtemp(prefix=".nwbtui-restore-", dir=folder))
    partials = {file.path: working / str(number) for number, file in enumerate(files)}
    digests: dict[str, xxhash.xxh3_128] = {}
    try:
        with contextlib.closing(pieces_of(files, archive, datasets)) as pieces:
            for piece in pieces:
                file, partial = piece.file, partials[piece.file.path]
                digest = digests.pop(file.path, None) or xxhash.xxh3_128()
                with partial.open("ab") as opened:
                    opened.write(b"" if piece.data is None else piece.data.data)
                if piece.data is not None:
                    digest.update(piece.data.data)
                    digests[file.path] = digest
                    gauge.advance(len(piece.data))
                elif error := _fault(piece, digest.hexdigest(), archive, datasets):
                    failed[file.path] = error
                    remove(partial)
                elif os.path.lexists(folder / file.path):
                    failed[file.path] = _in_the_way(folder / file.path)
                else:
                    sync_file(partial)
                    _stamp(partial, file)
                    move(partial, folder / file.path)
    finally:
        remove(working)
    return failed


def _fault(last: Piece, digest: str, archive: zipfile.ZipFile, datasets: Datasets) -> NwbtuiError | None:
    """The zip's own checksums have passed by now, so other bytes can only have come from the NWB file."""
    if last.error or digest == last.file.xxh3_128:
        return last.error
    if samples := last.file.samples:
        names = ", ".join(dict.fromkeys(each.dataset for each in samples))
        return damaged_nwb(datasets.paths[samples[0].nwb], f"the samples of {names} are not those packed")
    return damaged_zip(Path(archive.filename or ""), f"{last.file.member} does not match its checksum")


def _make_link(folder: Path, link: Link) -> str | None:
    """Links come last, so nothing is written through one. Gives the problem, if any."""
    path = folder / link.path
    try:
        path.symlink_to(link.target)
    except (OSError, ValueError) as error:
        return f"The link {link.path} to {link.target} is not restored: {cause_of(error)}."
    with contextlib.suppress(OSError, NotImplementedError):
        os.utime(path, ns=(link.modified_ns, link.modified_ns), follow_symlinks=False)
    return None


def _stamp(path: Path, entry: Entry, keep_open: bool = False) -> None:
    """Some shares keep neither times nor modes. A folder that still lacks files stays writable."""
    with contextlib.suppress(OSError):
        os.utime(path, ns=(entry.modified_ns, entry.modified_ns))
    with contextlib.suppress(OSError):
        path.chmod(entry.mode | 0o700 * keep_open)
