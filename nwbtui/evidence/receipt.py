"""The receipt of a finished conversion. Every file in the folder that it covers starts as left behind."""

import os
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.folder import files_in, is_litter
from nwbtui.core.options import Conversion
from nwbtui.core.outputs import PREVIEW_NOTICE, stamp_of
from nwbtui.core.public_json import Receipt, ReceiptEntry
from nwbtui.core.receipt import KEEP, LITTER, VERSION, linked_to, stated, unread
from nwbtui.core.session import Session
from nwbtui.metadata.notes.remainder import claims_from, holds_only_notes
from nwbtui.recordings.catalogue.superseded import SUPERSEDED
from nwbtui.recordings.catalogue.tested import UNPROVEN, held_in_full
from nwbtui.recordings.large_folders import found_in
from nwbtui.recordings.listing import natural
from nwbtui.recordings.model import Survey
from nwbtui.recordings.receipt import UNREAD, Ledger
from nwbtui.recordings.scan import Found, find_recordings

NOTES = "notes: their values are in the file, their text is not"
MORE_THAN_NOTES = "read for metadata, and left behind: it holds more than the values that were taken"
BESIDE = "lies beside the recording, and is not in the NWB file"
RECIPE = "the recipe: the NWB file follows it"
CHANGED = "changed after it was added to the NWB file"
EARLIER = "converted by an earlier release, which may not have taken all of it; convert with --overwrite"


def folder_to_cover(found: Found, survey: Survey, request: Conversion, output_dir: Path) -> Path | None:
    """The folder that was given, or else the recording's own. A file that was given has none."""
    own = found.path if found.path.is_dir() else None
    if given := given_folder(found.path, request):
        return given
    if request.scanned:
        return _sole_folder(found, survey, request.scanned.expanduser().resolve(), output_dir) or own
    return own


def given_folder(recording: Path, request: Conversion) -> Path | None:
    """The folder round the recording that the request names, if it names one."""
    given = (request.folder or request.path).expanduser().resolve()
    return given if given.is_dir() and not given.is_relative_to(recording) else None


def _sole_folder(found: Found, survey: Survey, scanned: Path, output_dir: Path) -> Path | None:
    """The widest folder of a scan that has more in it than this recording, but no other recording."""
    widest, inner = None, found.path
    own = set(found.files(survey))
    for folder in found.path.parents:
        if not folder.is_relative_to(scanned):
            break
        try:
            if any(path != found.path for path in _two_recordings_in(folder)):
                break
            others = [each for each in folder.iterdir() if each not in (inner, output_dir)]
        except (NwbtuiError, OSError):
            break
        if any(each not in own and not is_litter(each.name) for each in others):
            widest = folder
        inner = folder
    return widest


def _two_recordings_in(folder: Path) -> list[Path]:
    def find() -> list[Path]:
        return list(islice((each.path for each in find_recordings(folder) if not each.is_companion), 2))

    return found_in(folder, "two recordings", find)


def receipt_for(session: Session, ledger: Ledger, found: Found, survey: Survey) -> Receipt:
    """In the worker, once the files are written."""
    entries = ledger.entries()
    by_neuroconv = survey.parts or found.format.name in SUPERSEDED
    if by_neuroconv and any(_is_of_first_release(Path(output.path)) for output in session.outputs):
        _doubt(entries, EARLIER)
    if not found.entries and not held_in_full(found.format.name):
        _doubt(entries, UNPROVEN)
    files = files_in(Path(session.folder)) if session.folder else ()
    return _receipt(session, entries, ledger.losses, found.files(survey), files)


def renewed(
    session: Session, found: Found, survey: Survey, files: list[Path], was_at: Path
) -> Receipt | None:
    """The readers' word stands, as the recording has not changed. All other `files` are judged afresh."""
    if not (receipt := session.receipt):
        return None
    entries = [entry.model_copy() for entry in receipt.files if not entry.source]
    if receipt.format_version < VERSION:
        for entry in entries:
            entry.from_reader = entry.reason not in (NOTES, LITTER, UNREAD, "empty")
        if survey.parts or found.format.name in SUPERSEDED:
            _doubt(entries, EARLIER)
        elif not held_in_full(found.format.name):
            _doubt(entries, UNPROVEN)
    entries = [entry for entry in entries if entry.from_reader]
    for entry in entries:
        if was_at != found.path:
            entry.path = os.path.normpath(found.path / os.path.relpath(entry.path, was_at))
        entry.stamp = stamp_of(Path(entry.path))
    entries = [entry for entry in entries if os.path.lexists(entry.path)]
    return _receipt(session, entries, receipt.losses, found.files(survey), files)


def _is_of_first_release(path: Path) -> bool:
    """A file that is kept as it is need not hold all that today's readers take from its source."""
    from nwbtui.nwb.check.checksums import read_manifest
    from nwbtui.nwb.open import open_arrays

    if not path.exists():
        return False
    with open_arrays(path) as file:
        manifest = read_manifest(file)
    return manifest is None or manifest.format_version == 1


def _doubt(entries: list[ReceiptEntry], reason: str) -> None:
    for entry in entries:
        if entry.fate == "converted":
            entry.fate, entry.reason, entry.left_behind = "not_converted", reason, True


def _receipt(
    session: Session, read: list[ReceiptEntry], losses: list[str], own: list[Path], files: Iterable[Path]
) -> Receipt:
    entries = {str(path): unread(path, UNREAD) for path in own}
    for entry in read:
        # Whatever a reader says of a sorter's working file that it did not store, it is no recorded data.
        derived = entry.left_behind and unread(Path(entry.path), "")
        entries[entry.path] = derived if derived and derived.derived else entry
    is_output, is_link = session.output_test(), linked_to(entries)
    for path in files:
        if str(path) not in entries and not is_output(path) and not is_link(path):
            entries[str(path)] = unread(path, BESIDE)
    _enter_notes(session, entries)
    if (recipe := session.plan.recipe_path) in entries:
        entries[recipe] = ReceiptEntry(
            path=recipe, fate="metadata", reason=RECIPE, stamp=stamp_of(Path(recipe))
        )
    return _added_up(session, entries, losses)


def with_sources(session: Session) -> Receipt | None:
    """The session's receipt, once the sources in its files have changed."""
    if not (receipt := session.receipt):
        return None
    entries = {entry.path: entry for entry in receipt.files if not entry.source}
    is_output, is_link = session.output_test(), linked_to(entry.path for entry in receipt.files)
    for path in files_in(Path(session.folder)) if session.folder else ():
        if str(path) not in entries and not is_output(path) and not is_link(path):
            entries[str(path)] = unread(path, BESIDE)
    return _added_up(session, entries, receipt.losses)


def _enter_sources(session: Session, entries: dict[str, ReceiptEntry]) -> None:
    """A reader's word holds for a file as it was then. The recording's own files keep that of their reader."""
    told = (entry for output in session.outputs for entry in output.sources.entries)
    for entry in sorted(told, key=lambda entry: entry.left_behind):
        path, own = Path(entry.path), entries.get(entry.path)
        if not os.path.lexists(path) or (own and own.fate == "converted" and not own.source):
            continue
        judged = unread(path, CHANGED if entry.stamp != stamp_of(path) else entry.reason)
        stands = judged.stamp == entry.stamp and not entry.left_behind
        entries[entry.path] = entry if stands else judged.model_copy(update={"source": entry.source})


def _added_up(session: Session, entries: dict[str, ReceiptEntry], losses: list[str]) -> Receipt:
    _enter_sources(session, entries)
    receipt = stated(sorted(entries.values(), key=lambda entry: natural(entry.path)), losses, session.folder)
    if session.preview:
        receipt.holds_all_data = False
        receipt.statement = f"{PREVIEW_NOTICE} {KEEP}"
        for entry in receipt.files:
            if entry.fate == "converted":
                entry.reason = "only as far as the preview goes"
    elif (
        receipt.holds_all_data and session.folder and Path(session.output_dir).is_relative_to(session.folder)
    ):
        receipt.statement += (
            " The NWB output lies in that folder too: move it out before you delete the folder."
        )
    return receipt


def _enter_notes(session: Session, entries: dict[str, ReceiptEntry]) -> None:
    """Notes from outside the covered files are listed too, but the receipt does not speak for them."""
    claims = session.evidence.claims
    for name in dict.fromkeys([*session.dataset.metadata_files, *filter(None, [session.sheet])]):
        entry = entries.get(name)
        if (entry and entry.from_reader) or not claims_from(Path(name), claims):
            continue
        if entry is None:
            entries[name] = ReceiptEntry(path=name, fate="metadata", reason=NOTES)
        else:
            only_notes = holds_only_notes(Path(name), claims, session.plan.lines)
            entry.fate, entry.left_behind = "metadata", not only_notes
            entry.reason = MORE_THAN_NOTES if entry.left_behind else NOTES
