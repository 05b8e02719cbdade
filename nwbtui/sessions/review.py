"""What the app and the commands can do with one NWB file's issues."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.public_json import Issue
from nwbtui.core.review import Change, Guide, Outcome, Preview, Review
from nwbtui.review.before_after import preview
from nwbtui.review.checks import guide as guides
from nwbtui.review.fixer import Fixer, previews
from nwbtui.store.store import Store


class Reviews:
    """Methods that take a path wait on the disk, so an app calls them in a thread. They raise NwbtuiError.

    The static methods are pure and instant. HDF5 and the Inspector run in one child process, which stays
    until `close`. `rules` is a file of lab rules; None means the one in the settings folder, if any.
    """

    def __init__(self, store: Store | None = None, *, rules: Path | None = None) -> None:
        self._fixer = Fixer(store or Store(), rules.absolute() if rules else None)

    def close(self) -> None:
        self._fixer.child.close()

    def open(self, path: Path, targets: Sequence[str] = ()) -> Review:
        """Read and validate any NWB file. `targets` are read too, though no issue points to them."""
        return self._fixer.open(path.absolute(), targets)

    @staticmethod
    def title(check_name: str) -> str:
        """A check's plain title, which needs no review."""
        return guides.check_named(check_name).title

    @staticmethod
    def guide(issue: Issue, review: Review) -> Guide:
        return guides.guide(issue, review)

    @staticmethod
    def preview(review: Review, target: str, text: str) -> Preview:
        """Never raises: a text that cannot be used gives a `refusal`."""
        return preview(review, target, text)

    @staticmethod
    def previews(review: Review, changes: Sequence[Change]) -> list[Preview]:
        """Of changes that are to be applied together."""
        return previews(review, changes)

    @staticmethod
    def safe_changes(review: Review) -> list[Change]:
        """Changes to the form of values that are already there. Waived issues are left alone."""
        return guides.safe_changes(review)

    def apply(self, path: Path, stamp: str, changes: Sequence[Change]) -> Review:
        """All of the changes or none, as one step of history. Fails with "file_changed" on a stale stamp."""
        return self._fixer.apply(path.absolute(), stamp, changes)

    def apply_to_many(
        self, paths: Iterable[Path], changes: Sequence[Change], *, safe: bool = False
    ) -> list[Outcome]:
        """One file's failure does not stop the rest. `safe` adds each file's own safe changes."""
        outcomes = []
        for path in paths:
            try:
                review = self.open(path)
                if wanted := [*(self.safe_changes(review) if safe else ()), *changes]:
                    review = self.apply(path, review.stamp, wanted)
                outcomes.append(Outcome(path=str(path), review=review))
            except NwbtuiError as error:
                outcomes.append(Outcome(path=str(path), error=error.failure))
        return outcomes

    def undo(self, path: Path, stamp: str) -> Review:
        """Take back the latest fix that still stands."""
        return self._fixer.undo(path.absolute(), stamp)

    def waive(self, path: Path, issues: Sequence[Issue], reason: str) -> Review:
        """Mark issues as left on purpose. They stay in the report, and still count."""
        return self._fixer.waive(path.absolute(), issues, reason)

    def unwaive(self, path: Path, issues: Sequence[Issue]) -> Review:
        return self._fixer.waive(path.absolute(), issues, None)
