"""Whether a session's original may go: the record of a pack's proof, and whether it still holds."""

import hashlib
import os
import stat
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Literal, Self

from nwbtui.core.atomic_files import beside, read_whole, remove
from nwbtui.core.folder import VIDEO_FOLDER, is_litter
from nwbtui.core.outputs import kept_beside, stamp_of
from nwbtui.core.public_json import PackState, Receipt, Shape
from nwbtui.core.receipt import KEEP
from nwbtui.core.work import Output

Listed = dict[str, os.stat_result]
_AGAIN = "Keep the original, and run `nwbtui pack` again."


class MayDelete(Shape):
    state: PackState = "not_packed"
    reason: str = "No pack has proved that the original can be given back. Run `nwbtui pack` on the NWB file."

    @property
    def allowed(self) -> bool:
        return self.state == "proved"


class Proof(Shape):
    """Lies beside each NWB file that a pack needs. `rest` and `nwb_files` are names in that folder.

    The pack covers all that is in `folder`, or else `only` some files of it. `listing` is their digest.
    """

    format_version: Literal[1] = 1
    rest: str
    rest_stamp: str
    nwb_files: list[str]
    folder: str
    only: list[str] | None = None
    listing: str
    cautions: list[str] = []

    @classmethod
    def read(cls, nwb_path: Path) -> Self | None:
        try:
            return cls.from_json(read_whole(proof_path_of(nwb_path)))
        except (OSError, ValueError, RecursionError):
            return None

    def covers(self, path: Path) -> bool:
        if self.only is None:
            return path.is_relative_to(self.folder)
        return any(path == Path(self.folder, name) for name in self.only)

    @property
    def original(self) -> str:
        if self.only is None:
            return f"the folder {self.folder}"
        return f"{', '.join(self.only)} in {self.folder} (and nothing else there)"

    @property
    def statement(self) -> str:
        kept = f"{', '.join(self.nwb_files)} and {self.rest}"
        proved = f"The original may go: {kept} are proved to give back {self.original}, byte for byte."
        return " ".join([proved, "Keep them together.", *self.cautions])


def proof_path_of(nwb_path: Path) -> Path:
    return beside(nwb_path, "pack.json")


def withdraw(nwb_path: Path) -> None:
    """For a file whose samples are written anew, or are found not to give the original back."""
    remove(proof_path_of(nwb_path))


def output_test(nwb_paths: Sequence[Path]) -> Callable[[Path], bool]:
    """Tells what nwbtui keeps beside these files, which a pack leaves out if it lies in the session's folder."""
    own = {each for path in nwb_paths for each in kept_beside(path)}
    working = (".nwbtui-batch-", *(f".{name}." for each in own for name in (each.name, each.stem)))
    folder = nwb_paths[0].parent
    own.add(folder / VIDEO_FOLDER)
    return lambda path: path in own or (path.parent == folder and path.name.startswith(working))


def listed(folder: Path, only: Iterable[str] | None, is_output: Callable[[Path], bool]) -> Listed:
    """All that is below `folder`, by its path from there. No link is followed. Raises OSError."""
    if only is not None:
        parents = {parent.as_posix() for name in only for parent in Path(name).parents[:-1]}
        return {name: (folder / name).lstat() for name in sorted({*only, *parents})}
    found, pending = {}, [""]
    while pending:
        above = pending.pop()
        with os.scandir(folder / above) as entries:
            for entry in entries:
                if not is_output(Path(entry.path)):
                    found[above + entry.name] = entry.stat(follow_symlinks=False)
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(f"{above}{entry.name}/")
    return dict(sorted(found.items()))


def digest_of(listing: Listed) -> str:
    """Leaves out litter and the times of folders, which change when someone only looks."""
    digest = hashlib.sha256()
    for name, status in listing.items():
        if stat.S_ISDIR(status.st_mode):
            digest.update(os.fsencode(f"{name}/\0"))
        elif not is_litter(name.rpartition("/")[2]):
            digest.update(os.fsencode(f"{name}\0{status.st_size}\0{status.st_mtime_ns}\0"))
    return digest.hexdigest()


def may_delete(outputs: Sequence[Output], original: Path) -> MayDelete:
    """From sizes and times alone. `outputs` are a checked session's, whose stamps follow nwbtui's own edits."""
    paths = {Path(output.path).name: Path(output.path) for output in outputs}
    proofs = {name: proof for name, path in paths.items() if (proof := Proof.read(path))}
    if not proofs:
        return MayDelete()
    name, proof = next(iter(proofs.items()))
    folder, rest = Path(proof.folder), paths[name].with_name(proof.rest)
    if not proof.covers(original):
        return MayDelete(reason=f"{rest} was proved against {proof.original}, and not {original}. {_AGAIN}")
    if lapsed := next((output for output in outputs if output.lapsed), None):
        reason = f"{lapsed.path} was changed, moved or deleted. Keep the original, and convert it again."
        return MayDelete(state="nwb_changed", reason=reason)
    if rewritten := next((each for each in proof.nwb_files if proofs.get(each) != proof), None):
        return MayDelete(state="nwb_changed", reason=f"{rewritten} is not the file that was packed. {_AGAIN}")
    if stamp_of(rest) != proof.rest_stamp:
        return MayDelete(state="zip_changed", reason=f"{rest} was changed, moved or deleted. {_AGAIN}")
    if not os.path.lexists(original):
        reason = f"{original} is no longer there. `nwbtui restore` gives it back as it was packed."
        return MayDelete(state="source_gone", reason=reason)
    try:
        is_output = output_test([paths[each].resolve() for each in proof.nwb_files])
        same = digest_of(listed(folder, proof.only, is_output)) == proof.listing
    except OSError:
        same = False
    if not same:
        reason = f"Files have come, gone or changed in {folder} since it was packed. {_AGAIN}"
        return MayDelete(state="source_changed", reason=reason)
    return MayDelete(state="proved", reason=proof.statement)


def restated(receipt: Receipt, verdict: MayDelete) -> Receipt:
    """`holds_all_data` still speaks of the NWB output alone."""
    if verdict.allowed:
        rest = "" if receipt.holds_all_data else " The NWB output alone does not hold all of the data."
        return receipt.model_copy(update={"statement": verdict.reason + rest})
    if verdict.state == "not_packed":
        return receipt
    said = receipt.statement.removesuffix(KEEP).rstrip()
    return receipt.model_copy(update={"statement": f"{said} {verdict.reason}"})
