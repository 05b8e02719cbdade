"""What the app and the commands can do with one NWB file's issues."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from nwbtui.core.review import Change, Guide, Outcome, Preview, Review
from nwbtui.core.shapes import Issue
from nwbtui.store.store import Store


class Reviews:
    """Methods that take a path wait on the disk, so an app calls them in a thread. They raise NwbtuiError.

    The static methods are pure and instant. HDF5 and the Inspector run in one child process, which stays
    until `close`. `rules` is a file of lab rules; None means the one in the settings folder, if any.
    """

    def __init__(self, store: Store | None = None, *, rules: Path | None = None) -> None:
        raise NotImplementedError

    def warm(self) -> None:
        """Start the child ahead of need, without waiting for it."""
        raise NotImplementedError

    def close(self) -> None:
        raise NotImplementedError

    def open(self, path: Path) -> Review:
        """Read and validate any NWB file."""
        raise NotImplementedError

    @staticmethod
    def title(check_name: str) -> str:
        """A check's plain title, which needs no review."""
        raise NotImplementedError

    @staticmethod
    def guide(issue: Issue, review: Review) -> Guide:
        raise NotImplementedError

    @staticmethod
    def preview(review: Review, target: str, text: str) -> Preview:
        """Never raises: a text that cannot be used gives a `refusal`."""
        raise NotImplementedError

    @staticmethod
    def safe_changes(review: Review) -> list[Change]:
        """Changes to the form of values that are already there. Waived issues are left alone."""
        raise NotImplementedError

    def apply(self, path: Path, stamp: str, changes: Sequence[Change]) -> Review:
        """All of the changes or none, as one step of history. Fails with "file_changed" on a stale stamp."""
        raise NotImplementedError

    def apply_to_many(
        self, paths: Iterable[Path], changes: Sequence[Change], *, safe: bool = False
    ) -> list[Outcome]:
        """One file's failure does not stop the rest. `safe` adds each file's own safe changes."""
        raise NotImplementedError

    def undo(self, path: Path, stamp: str) -> Review:
        """Take back the latest fix that still stands."""
        raise NotImplementedError

    def waive(self, path: Path, issues: Sequence[Issue], reason: str) -> Review:
        """Mark issues as left on purpose. They stay in the report, and still count."""
        raise NotImplementedError

    def unwaive(self, path: Path, issues: Sequence[Issue]) -> Review:
        raise NotImplementedError
