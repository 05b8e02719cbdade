"""`pack`: write the zip, rebuild every file from it and the NWB file, and compare each with the original."""

import contextlib
import os
import time
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import xxhash
from filelock import Timeout

from nwbtui.core.atomic_files import beside, move, remove, sync_file, sync_folder, write_whole
from nwbtui.core.errors import FAILED, NwbtuiError, unreadable, unwritable
from nwbtui.core.folder import is_litter
from nwbtui.core.folder_lock import folder_lock
from nwbtui.core.outputs import stamp_of
from nwbtui.core.pack import Proof, digest_of, listed, output_test, proof_path_of, withdraw
from nwbtui.core.progress import Gauge
from nwbtui.core.public_json import Packed
from nwbtui.core.text import count
from nwbtui.nwb.check.checksums import read_manifest
from nwbtui.nwb.check.verify import array_problems
from nwbtui.nwb.open import open_arrays
from nwbtui.nwb.write.disk_space import Space
from nwbtui.packs.datasets import Datasets, damaged_nwb
from nwbtui.packs.index import NAME, Blocks, File, Sums, damaged_zip, open_zip
from nwbtui.packs.original import Original
from nwbtui.packs.plan import Plan, plan_for, wrong_source
from nwbtui.packs.rebuild import PIECE_BYTES, pieces_of
from nwbtui.recordings.rows import read_into

# A member over this size is deflated only if a sample of it shrinks, which a video's does not.
LARGE_BYTES = 2**23
SAMPLE_BYTES = 2**18
WORTH_DEFLATING = 0.9
_README = """\
This zip and the NWB file beside it give a recording session's folder back, byte for byte:

    nwbtui restore FILE.nwb -o FOLDER

files/ has the files that are kept whole. parts/ has what the NWB file lacks of the sample files.
index.json lists the steps that make each file, and docs/pack-format.md in nwbtui's manual explains them.
The zip may hold private notes. Keep it with the NWB file, and do not publish it.
"""


def pack(
    nwb_path: Path,
    original: Original,
    gauge: Gauge,
    tell: Callable[[str], None],
    overwrite: bool = False,
    watched: bool = False,
) -> Packed:
    """`tell` is given the cost before anything is written. The zip gets its name only once it is proved."""
    nwb_path = Path(os.path.realpath(nwb_path))
    gauge.enter("reading", 0)
    plan = plan_for(nwb_path, original)
    rest, partial = plan.rest_path, beside(plan.rest_path, "partial")
    stamps = [stamp_of(path) for path in plan.nwb_paths]
    with _alone(rest):
        if os.path.lexists(rest) and not overwrite:
            _check_earlier(plan)
        try:
            while True:
                tell(plan.cost)
                remove(partial)
                Space.of(rest.parent, watched).require(plan.kept_bytes)
                _write(plan, partial, gauge)
                different = _prove(plan, partial, gauge)
                _check_unchanged(plan, stamps)
                if not different:
                    break
                _fall_back(plan, different, original)
            _add_index(plan, partial)
            gauge.advance(0)
            move(partial, rest)
        except OSError as error:
            raise unwritable(rest, error) from None
        finally:
            remove(partial)
        sync_folder(rest.parent)
        proof = Proof(
            rest=rest.name,
            rest_stamp=stamp_of(rest),
            nwb_files=[path.name for path in plan.nwb_paths],
            folder=str(plan.folder),
            only=plan.only,
            listing=digest_of(plan.listing),
            cautions=plan.cautions,
        )
        for path in plan.nwb_paths:
            write_whole(proof_path_of(path), proof.to_json(indent=1).encode())
    return Packed(
        rest_path=str(rest),
        rest_bytes=rest.stat().st_size,
        source_bytes=plan.source_bytes,
        restorable=True,
        source_path=str(plan.folder),
        nwb_files=list(map(str, plan.nwb_paths)),
        rebuilt_files=[file.path for file in plan.index.files if file.samples],
        statement=proof.statement,
        warnings=plan.warnings,
    )


@contextlib.contextmanager
def _alone(rest: Path) -> Iterator[None]:
    path = beside(rest, "lock")
    lock = folder_lock(path)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise NwbtuiError("session_busy", f"{rest} is being written.", ["Wait for that to finish."]) from None
    except OSError as error:
        raise unwritable(rest, error) from None
    try:
        yield
    finally:
        remove(path)
        lock.release()


def _check_earlier(plan: Plan) -> None:
    """An earlier pack may be the last copy of what has since been deleted on its word."""
    remedies = ["Move that zip elsewhere, and keep it.", "Or give --overwrite to replace it."]
    try:
        archive, earlier = open_zip(plan.rest_path)
    except NwbtuiError as error:
        if error.failure.code == "damaged_zip" and Proof.read(plan.nwb_paths[0]):
            return
        message = f"{plan.rest_path} is there already, and cannot be read as a pack."
        raise NwbtuiError("output_exists", message, remedies) from None
    archive.close()
    sizes = {file.path: file.size for file in plan.index.files}
    gone = [
        file.path
        for file in earlier.files
        if sizes.get(file.path, -1) < (file.size if file.acquired else 0)
        and not is_litter(Path(file.path).name)
    ]
    if gone:
        message = (
            f"{plan.rest_path} gives back {count(len(gone), 'file')} that {plan.folder} no longer has in full, "
            f"such as {gone[0]}. It has been left as it is."
        )
        raise NwbtuiError("source_shrank", message, remedies)


def _write(plan: Plan, partial: Path, gauge: Gauge) -> None:
    gauge.enter("packing", plan.kept_bytes)
    with zipfile.ZipFile(partial, "x", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("README.txt", _README)
        for file in plan.index.files:
            path = plan.folder / file.path
            # A zip's own dates run from 1980 to 2107. The index has the true one.
            when = time.localtime(min(max(file.modified_ns // 10**9, 315_700_000), 4_300_000_000))
            member = zipfile.ZipInfo(file.member, when[:6])
            member.file_size = file.member_bytes
            member.compress_type = zipfile.ZIP_DEFLATED if _shrinks(path, file) else zipfile.ZIP_STORED
            # Before Python 3.13 a member's level has no public name. Level 6 takes three times as long.
            member._compresslevel = 1 if file.member_bytes > LARGE_BYTES else 6  # type: ignore[attr-defined]
            with archive.open(member, "w") as stream:
                for part in _rest_of(path, file):
                    stream.write(part.tobytes())
                    gauge.advance(part.nbytes)
    sync_file(partial)


def _shrinks(path: Path, file: File) -> bool:
    if file.size <= LARGE_BYTES or len(file.steps) > 1 or isinstance(file.steps[0], Blocks | Sums):
        return True
    sample = _read(path, file.size // 2, SAMPLE_BYTES)
    return len(zlib.compress(sample.data, 1)) < WORTH_DEFLATING * SAMPLE_BYTES


def _rest_of(path: Path, file: File) -> Iterator[np.ndarray]:
    """What the file's steps take from the zip."""
    start = 0
    for step in file.steps:
        unit = step.block_bytes if isinstance(step, Blocks) else 1
        most, before = max(1, PIECE_BYTES // unit) * unit, 0
        for done in () if isinstance(step, Blocks) and not step.gaps else range(0, step.size, most):
            data = _read(path, start + done, min(most, step.size - done))
            if isinstance(step, Blocks):
                data = np.hstack([data.reshape(-1, unit)[:, at : at + length] for at, length in step.gaps])
            elif isinstance(step, Sums):
                numbers = data.view(f"<u{step.width}")
                data, before = np.diff(numbers, prepend=np.array([before], numbers.dtype)), numbers[-1]
            yield data
        start += step.size


def _read(path: Path, offset: int, size: int) -> np.ndarray:
    try:
        return read_into(path, offset, np.empty(size, np.uint8))
    except NwbtuiError as error:
        raise _changed(path) if error.failure.code == "source_changed" else error from None


def _prove(plan: Plan, partial: Path, gauge: Gauge) -> list[File]:
    """Gives the files that came out otherwise than they are. Each of the rest gets its checksum."""
    gauge.enter("verifying", plan.source_bytes)
    done: dict[str, tuple[int, xxhash.xxh3_128]] = {}
    different: dict[str, File] = {}
    with (
        zipfile.ZipFile(partial) as archive,
        contextlib.closing(Datasets(plan.nwb_paths)) as datasets,
        contextlib.closing(pieces_of(plan.index.files, archive, datasets)) as pieces,
    ):
        for piece in pieces:
            file, (offset, digest) = piece.file, done.pop(piece.file.path, (0, xxhash.xxh3_128()))
            if piece.error:
                _withdraw_if_damaged(plan, piece.error)
                raise piece.error
            if piece.data is None:
                file.xxh3_128 = digest.hexdigest()
                if offset != plan.listing[file.path].st_size:
                    different[file.path] = file
                continue
            if not np.array_equal(_read(plan.folder / file.path, offset, len(piece.data)), piece.data):
                different[file.path] = file
            digest.update(piece.data.data)
            done[file.path] = offset + len(piece.data), digest
            gauge.advance(len(piece.data))
    return list(different.values())


def _withdraw_if_damaged(plan: Plan, error: NwbtuiError) -> None:
    """A disk can spoil a file without changing its size or time, which is all that an earlier proof watches."""
    if error.failure.code == "damaged_nwb":
        for path in plan.nwb_paths:
            withdraw(path)


def _fall_back(plan: Plan, different: list[File], original: Original) -> None:
    """Where the NWB file is sound, a sample file that it does not give back is kept whole."""
    if plain := next((file for file in different if not file.samples), None):
        raise _changed(plan.folder / plain.path)
    for nwb, name in sorted({(each.nwb, each.dataset) for file in different for each in file.samples}):
        with open_arrays(plan.nwb_paths[nwb]) as opened:
            manifest = read_manifest(opened)
            problems = array_problems(opened, name, manifest.arrays[name]) if manifest else ["no checksums"]
        if problems:
            _withdraw_if_damaged(plan, error := damaged_nwb(plan.nwb_paths[nwb], problems[0]))
            raise error
    if len(different) == sum(bool(file.samples) for file in plan.index.files):
        raise wrong_source(plan.nwb_paths[0], original.recording)
    for file in different:
        plan.keep_whole(file)
        plan.warnings.append(
            f"{file.path} differs from the samples in the NWB file, so the zip keeps it whole."
        )


def _check_unchanged(plan: Plan, stamps: list[str]) -> None:
    for path, stamp in zip(plan.nwb_paths, stamps, strict=True):
        if stamp_of(path) != stamp:
            raise _changed(path)
    try:
        now = listed(plan.folder, plan.only, output_test(plan.nwb_paths))
    except OSError as error:
        raise unreadable(error.filename or plan.folder, error) from None
    if digest_of(now) != digest_of(plan.listing):
        raise _changed(plan.folder)


def _add_index(plan: Plan, partial: Path) -> None:
    with zipfile.ZipFile(partial, "a", zipfile.ZIP_DEFLATED) as archive:
        proved = [(each.filename, each.header_offset, each.CRC) for each in archive.infolist()]
        archive.writestr(NAME, plan.index.to_json())
    sync_file(partial)
    archive, index = open_zip(partial)
    with archive:
        members = [(each.filename, each.header_offset, each.CRC) for each in archive.infolist()]
    if index != plan.index or members[:-1] != proved:
        raise damaged_zip(plan.rest_path, "it does not read back as it was written")


def _changed(path: Path) -> NwbtuiError:
    remedy = "Wait until nothing writes to it, and run `nwbtui pack` again."
    return NwbtuiError("source_changed", f"{path} changed while it was being packed.", [remedy], FAILED)
