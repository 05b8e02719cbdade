"""What a pack will hold, and what that costs, before anything is written."""

import os
import stat
from dataclasses import dataclass, field
from pathlib import Path

import h5py

from nwbtui.core.decode import as_text
from nwbtui.core.errors import NwbtuiError, unreadable
from nwbtui.core.folder import VIDEO_FOLDER
from nwbtui.core.outputs import rest_path_of
from nwbtui.core.pack import Listed, listed, output_test
from nwbtui.core.text import count, size_text
from nwbtui.nwb.check.checksums import Manifest, dtype_name
from nwbtui.nwb.open import open_arrays
from nwbtui.nwb.write.contents import contents_of
from nwbtui.packs.datasets import files_beside, manifest_of
from nwbtui.packs.index import Bytes, Entry, File, Index, Link, NwbFile, Step
from nwbtui.packs.original import Original
from nwbtui.packs.steps import Place, places_by_file, steps_for
from nwbtui.recordings.listing import fingerprint
from nwbtui.recordings.model import Experiment, Rows
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.scan import Found, find_one


@dataclass
class Plan:
    """The first of `nwb_paths` is the one that was given. `cautions` are to be told with "may go"."""

    folder: Path
    only: list[str] | None
    nwb_paths: list[Path]
    listing: Listed
    index: Index
    warnings: list[str] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)

    @property
    def rest_path(self) -> Path:
        return rest_path_of(self.nwb_paths[0])

    @property
    def source_bytes(self) -> int:
        return sum(file.size for file in self.index.files)

    @property
    def kept_bytes(self) -> int:
        return sum(file.member_bytes for file in self.index.files)

    @property
    def cost(self) -> str:
        told = (
            f"{self.rest_path.name} will hold {size_text(self.kept_bytes)} of the {size_text(self.source_bytes)} "
            f"in {self.folder}, before compression."
        )
        if whole := [file for file in self.index.files if not file.samples]:
            largest = max(whole, key=lambda file: file.size)
            told += (
                f" It keeps {count(len(whole), 'file')} whole, of which the largest is {largest.path} "
                f"({size_text(largest.size)})."
            )
        return told

    def keep_whole(self, file: File) -> None:
        file.steps = [Bytes(size=file.size)]
        file.member = _member(file.path, file.steps, self.index.files.index(file))


def plan_for(nwb_path: Path, original: Original) -> Plan:
    manifest = manifest_of(nwb_path)
    if manifest is None or manifest.preview_seconds:
        cause = "is only a preview" if manifest else "was not written by nwbtui, or is damaged"
        remedy = "Convert the whole recording with `nwbtui convert`, and pack the file that it writes."
        raise NwbtuiError("not_packable", f"{nwb_path} {cause}.", [remedy])
    found = find_one(original.recording, manifest.options, first_release=manifest.format_version == 1)
    own = found.files(found.format.survey(found.path, manifest.options))
    folder, only = _covered(found, own, original.folder)
    experiments = [] if found.entries else found.format.load(found.path, manifest.options, Ledger())
    files = {nwb_path: manifest} | _other_experiments(nwb_path, manifest, experiments)
    datasets = _datasets(list(files.values()), experiments)
    if not datasets and _is_another(manifest, experiments, found):
        raise wrong_source(nwb_path, found.path)
    try:
        listing, top = listed(folder, only, output_test(list(files))), folder.stat()
        index = Index(
            folder_name=folder.name,
            nwb_files=[
                NwbFile(name=path.name, label=each.label, source=each.source) for path, each in files.items()
            ],
            folders=[Entry(path=".", modified_ns=top.st_mtime_ns, mode=top.st_mode & 0o777)],
            files=[],
            links=[],
        )
        plan = Plan(folder, only, list(files), listing, index)
        _enter(plan, places_by_file(datasets), set(own))
    except OSError as error:
        raise unreadable(error.filename or folder, error) from None
    _add_cautions(plan, manifest)
    return plan


def wrong_source(nwb_path: Path, recording: Path) -> NwbtuiError:
    return NwbtuiError(
        "wrong_source",
        f"{nwb_path} does not hold the samples of {recording}.",
        ["Give the folder that it was converted from with --source.", "Or convert this recording first."],
    )


def _covered(found: Found, own: list[Path], given: Path | None) -> tuple[Path, list[str] | None]:
    if given and found.path.is_relative_to(given):
        return given, None
    if found.path.is_dir():
        return found.path, None
    top = Path(os.path.commonpath([path.parent for path in (found.path, *own)]))
    return top, sorted({path.relative_to(top).as_posix() for path in (found.path, *own) if path.exists()})


def _other_experiments(
    nwb_path: Path, manifest: Manifest, experiments: list[Experiment]
) -> dict[Path, Manifest]:
    """The files that the same conversion wrote. An experiment whose file is not here goes into the zip."""
    ending = "".join(nwb_path.suffixes[-2:]) if nwb_path.is_dir() else nwb_path.suffix
    stem = nwb_path.name.removesuffix(ending).removesuffix(f"_{manifest.label}" if manifest.label else "")
    beside, others = files_beside(nwb_path, f"*{ending}"), {}
    for label in (each.label for each in experiments if each.label != manifest.label):
        path = nwb_path.with_name(f"{stem}{'_' if label else ''}{label}{ending}")
        if path in beside and (other := manifest_of(path)) and other.label == label:
            others[path] = other
    return others


def _datasets(manifests: list[Manifest], experiments: list[Experiment]) -> dict[tuple[int, str], Rows]:
    """Those that the files have in the shape that the reader gives. The proof compares their values."""
    datasets = {}
    for number, manifest in enumerate(manifests):
        for experiment in (each for each in experiments if each.label == manifest.label):
            for path, series in contents_of(experiment).series.items():
                rows, sums = series.samples, manifest.arrays.get(f"{path}/data")
                if sums and (sums.shape, sums.dtype) == (list(rows.shape), dtype_name(rows.dtype)):
                    datasets[number, f"{path}/data"] = rows
    return datasets


def _is_another(manifest: Manifest, experiments: list[Experiment], found: Found) -> bool:
    sampled = any(each.series for each in experiments)
    return sampled and all(fingerprint(each.sources, found.path) != manifest.source for each in experiments)


def _enter(plan: Plan, places: dict[Path, list[Place]], own: set[Path]) -> None:
    index = plan.index
    for name, status in plan.listing.items():
        path, entry = (
            plan.folder / name,
            Entry(path=name, modified_ns=status.st_mtime_ns, mode=status.st_mode & 0o777),
        )
        if stat.S_ISDIR(status.st_mode):
            index.folders.append(entry)
        elif stat.S_ISLNK(status.st_mode):
            index.links.append(Link(**dict(entry), target=os.readlink(path)))  # noqa: PTH115 - keeps it as typed
            if not Path(os.path.realpath(path)).is_relative_to(plan.folder):
                plan.warnings.append(f"{path} is a link out of the folder. What it leads to is not packed.")
        elif stat.S_ISREG(status.st_mode):
            steps = steps_for(path, status.st_size, places.get(path, []))
            member = _member(name, steps, len(index.files))
            index.files.append(
                File(**dict(entry), size=status.st_size, member=member, acquired=path in own, steps=steps)
            )
        else:
            plan.warnings.append(f"{path} is a pipe, a socket or a device, and is not packed.")


def _member(name: str, steps: list[Step], number: int) -> str:
    """Whole files lie under their own names, where a zip can hold those, for anyone to take out."""
    if not name.isprintable() or "\\" in name:
        return f"numbered/{number}"
    return f"files/{name}" if all(isinstance(step, Bytes) for step in steps) else f"parts/{name}.part"


def _add_cautions(plan: Plan, manifest: Manifest) -> None:
    home = plan.nwb_paths[0].parent
    if plan.only is None and home.is_relative_to(plan.folder):
        videos = f", with {VIDEO_FOLDER}," if os.path.lexists(home / VIDEO_FOLDER) else ""
        plan.cautions.append(f"They lie in that folder too: move them out{videos} before you delete it.")
    if manifest.losses:
        plan.cautions.append(
            "Some recorded data was already missing or damaged there: look for a better copy."
        )
    for path in plan.nwb_paths:
        for video in _linked_files(path):
            place = Path(os.path.realpath(home / video))
            if place.is_relative_to(plan.folder) and place.parent != home / VIDEO_FOLDER:
                plan.cautions.append(
                    f"{path.name} links to {Path(video).name} in that folder, which is then only in the zip: "
                    "run `nwbtui dandiset` first if you mean to publish it."
                )


def _linked_files(path: Path) -> list[str]:
    with open_arrays(path) as file:
        names: list[str] = []
        if isinstance(file, h5py.File):
            file.visit(names.append)
        return [as_text(each) for name in names if name.endswith("/external_file") for each in file[name][()]]
