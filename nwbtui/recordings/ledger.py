"""The running account of a conversion, from which the receipt is made."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from nwbtui.core.shapes import Receipt, ReceiptEntry
from nwbtui.core.text import count
from nwbtui.recordings.listing import is_litter, natural

_NOTES = "notes: their values are in the file, their text is not"


@dataclass
class Signs:
    """Why a recording may not be finished. `unclosed`: the rig's software has not closed its files."""

    doubts: list[str] = field(default_factory=list)
    unclosed: bool = False


class Ledger:
    """A file that no reader mentions counts as left behind, so forgetting one cannot hide a loss."""

    def __init__(self, working: Callable[[int, int], None] = lambda done_bytes, total_bytes: None) -> None:
        """A reader calls `working` during a long pass over its source. It raises if the work is cancelled."""
        self.working = working
        self.warnings: list[str] = []
        self.losses: list[str] = []
        self.signs = Signs()
        self._entries: dict[Path, ReceiptEntry] = {}

    def converted(self, *paths: Path) -> None:
        for path in paths:
            self._enter(ReceiptEntry(path=str(path), fate="converted"))

    def read_for_metadata(self, *paths: Path) -> None:
        for path in paths:
            self._enter(ReceiptEntry(path=str(path), fate="metadata"))

    def read_notes(self, *paths: Path) -> None:
        """The lab's notes give their values, but their text may be private and stays out of the file."""
        for path in paths:
            self._enter(ReceiptEntry(path=str(path), fate="metadata", reason=_NOTES))

    def not_needed(self, path: Path, reason: str) -> None:
        """A file that holds nothing the NWB file lacks: it is empty, or repeats another."""
        self._enter(ReceiptEntry(path=str(path), fate="not_converted", reason=reason))

    def left_behind(self, path: Path, reason: str) -> None:
        """A file with data, all of it or a part, that the NWB file will lack. Nothing overrides this."""
        self._enter(ReceiptEntry(path=str(path), fate="not_converted", reason=reason, left_behind=True))
        self.unfinished(f"{path.name}: {reason}")

    def unfinished(self, doubt: str, unclosed: bool = False) -> None:
        """A sign that more may be on its way, for a watcher. Every loss is one."""
        self.signs.doubts.append(doubt)
        self.signs.unclosed |= unclosed

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)

    def lost(self, message: str) -> None:
        """Data that was recorded and cannot be recovered. It becomes a critical issue, so never exit 0."""
        if message not in self.losses:
            self.losses.append(message)
            self.unfinished(message)
        self.warn(message)

    def _enter(self, entry: ReceiptEntry) -> None:
        earlier = self._entries.get(Path(entry.path))
        if earlier is None or _weight(entry) > _weight(earlier):
            self._entries[Path(entry.path)] = entry

    def receipt(self, files: Iterable[Path]) -> Receipt:
        """Account for `files`, and for any other that a reader mentioned."""
        for path in files:
            if path in self._entries:
                continue
            if any(is_litter(part) for part in path.parts):
                self.not_needed(path, "made by the operating system; holds no data")
            elif _is_empty(path):
                self.not_needed(path, "empty")
            else:
                self.left_behind(path, "not a part of the recording that nwbtui can read")
        entries = sorted(self._entries.values(), key=lambda entry: natural(entry.path))
        behind = sum(entry.left_behind for entry in entries)
        whole = not behind and not self.losses
        if whole:
            statement = f"The NWB output holds all of the data in {count(len(entries), 'source file')}."
            if any(entry.reason == _NOTES for entry in entries):
                statement += " Keep the notes: their text is not copied."
        else:
            reasons = ["some recorded data is missing or damaged at the source"] if self.losses else []
            reasons += [f"{count(behind, 'file')} could not be converted in full"] if behind else []
            statement = (
                f"The NWB output does not hold all of the data: {', and '.join(reasons)}. Keep the original."
            )
        return Receipt(holds_all_data=whole, statement=statement, losses=self.losses, files=entries)


def _weight(entry: ReceiptEntry) -> int:
    return 3 if entry.left_behind else ("not_converted", "metadata", "converted").index(entry.fate)


def _is_empty(path: Path) -> bool:
    try:
        return path.is_file() and path.stat().st_size == 0
    except OSError:
        return False
