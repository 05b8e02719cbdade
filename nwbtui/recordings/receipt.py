"""The running account of a conversion, from which the receipt is made."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from nwbtui.core.outputs import stamp_of
from nwbtui.core.public_json import Receipt, ReceiptEntry
from nwbtui.core.receipt import stated, unread
from nwbtui.recordings.listing import natural

UNREAD = "not a part of the recording that nwbtui can read"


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
        # Set by a caller that gives every sample to the chunk writer. A reader may then give `ForecastRows`.
        self.writes_all = False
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

    def entries(self) -> list[ReceiptEntry]:
        """Of the files that a reader mentioned."""
        return [
            entry.model_copy(update={"from_reader": True, "stamp": stamp_of(path)})
            for path, entry in self._entries.items()
        ]

    def receipt(self, files: Iterable[Path]) -> Receipt:
        """Account for `files`, and for any other that a reader mentioned."""
        others = (unread(path, UNREAD) for path in set(files) - self._entries.keys())
        return stated(sorted([*self.entries(), *others], key=lambda entry: natural(entry.path)), self.losses)


def _weight(entry: ReceiptEntry) -> int:
    return 3 if entry.left_behind else ("not_converted", "metadata", "converted").index(entry.fate)
