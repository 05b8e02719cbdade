"""What a receipt says, and whether that still holds."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from nwbtui.core.folder import VIDEO_FOLDER, VIDEO_SUFFIXES, files_in, is_derived, is_litter
from nwbtui.core.outputs import stamp_of
from nwbtui.core.public_json import Receipt, ReceiptEntry
from nwbtui.core.text import count

VERSION = 2
LITTER = "made by the operating system; holds no data"
DERIVED = "the sorter can make it again from the recording"
KEEP = "Keep the original."
_EARLIER = (
    "An earlier release of nwbtui made this receipt, and did not look at the whole folder. Keep the original. "
    "Convert it again for a new receipt; the samples are not rewritten."
)


def unread(path: Path, reason: str) -> ReceiptEntry:
    """A file that no reader stored is left behind for `reason`, unless it is litter or empty."""
    entry = ReceiptEntry(path=str(path), fate="not_converted", stamp=stamp_of(path))
    is_file = os.path.isfile(path)  # noqa: PTH113 - unlike Path.is_file, this never raises
    if is_file and is_litter(path.name):
        entry.reason = LITTER
    elif is_file and entry.stamp.startswith("0:"):
        entry.reason = "empty"
    else:
        entry.left_behind, entry.derived = True, is_derived(path)
        entry.reason = DERIVED if entry.derived else reason
    return entry


def stated(entries: list[ReceiptEntry], losses: list[str], folder: str | None = None) -> Receipt:
    derived = sum(entry.derived for entry in entries)
    behind = sum(entry.left_behind for entry in entries) - derived
    reasons = ["some recorded data is missing or damaged at the source"] if losses else []
    reasons += [f"it lacks all or part of {count(behind, 'file')}"] if behind else []
    reasons += [f"it lacks {count(derived, 'derived file')} that a sorter can make again"] if derived else []
    if reasons:
        place = f" in {folder}" if folder else ""
        statement = f"The NWB output does not hold all of the data{place}: {', and '.join(reasons)}. {KEEP}"
    else:
        statement = f"The NWB output holds all of the data in {count(len(entries), 'source file')}."
        statement += (
            f" This covers the folder {folder}, and nothing beside it."
            if folder
            else " This covers only those files, and not the folder that they lie in."
        )
        if _videos(entries):
            statement += f" Keep the folder {VIDEO_FOLDER} with it, as the videos are there."
        if any(entry.fate == "metadata" and not entry.from_reader for entry in entries):
            statement += " Keep the notes: their text is not copied."
    return Receipt(
        format_version=VERSION,
        holds_all_data=not reasons,
        statement=statement,
        folder=folder,
        losses=losses,
        files=entries,
    )


def covered_files(folder: str | None, is_output: Callable[[Path], bool]) -> Iterator[Path]:
    return (path for path in (files_in(Path(folder)) if folder else ()) if not is_output(path))


def linked_to(paths: Iterable[str]) -> Callable[[Path], bool]:
    """Tells a link that leads to one of `paths`, or to a folder that holds nothing else."""
    known = set(paths)

    def is_known(path: Path) -> bool:
        target = os.path.realpath(path)
        if target in known:
            return True
        # Only a folder that holds a known file is searched, and only up to the first stranger.
        holds_some = target != str(path) and any(each.startswith(target + os.sep) for each in known)
        return holds_some and all(str(each) in known for each in files_in(Path(target)))

    return lambda path: os.path.islink(path) and is_known(path)  # noqa: PTH114 - never raises


def as_it_stands(receipt: Receipt, is_output: Callable[[Path], bool], output_dir: Path) -> Receipt:
    """The receipt, less any word that all is held if a file has come or changed since. Files may have gone.

    A video is held only while one of its size is kept in `output_dir`. `verify` reads it too.
    """
    if not receipt.holds_all_data:
        return receipt
    if receipt.format_version < VERSION:
        return receipt.model_copy(update={"holds_all_data": False, "statement": _EARLIER})
    entries = {entry.path: entry for entry in receipt.files}
    is_link = linked_to(entries)
    news = [
        unread(path, "came after the conversion")
        for path in covered_files(receipt.folder, is_output)
        if str(path) not in entries and not is_link(path)
    ]
    news += [
        unread(Path(entry.path), "changed after the conversion")
        for entry in receipt.files
        if entry.stamp and stamp_of(Path(entry.path)) not in ("", entry.stamp)
    ]
    if videos := _videos(receipt.files):
        sizes = {stamp_of(path).partition(":")[0] for path in files_in(output_dir / VIDEO_FOLDER)}
        lost = {"fate": "not_converted", "left_behind": True, "reason": f"its copy in {VIDEO_FOLDER} is gone"}
        news += [each.model_copy(update=lost) for each in videos if each.stamp.partition(":")[0] not in sizes]
    if not any(entry.left_behind for entry in news):
        return receipt
    entries |= {entry.path: entry for entry in news}
    return stated(list(entries.values()), receipt.losses, receipt.folder)


def _videos(entries: list[ReceiptEntry]) -> list[ReceiptEntry]:
    return [
        each for each in entries if each.fate == "converted" and each.path.lower().endswith(VIDEO_SUFFIXES)
    ]
