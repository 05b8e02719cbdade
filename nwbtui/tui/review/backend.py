"""The app's dealings with NWB files and their fixes. Like the backend, it knows no widget and never blocks."""

import asyncio
import logging
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from nwbtui.core.errors import NwbtuiError, unexpected
from nwbtui.core.public_json import Failure, Issue
from nwbtui.core.review import Change, Outcome, Review
from nwbtui.tui.state.row import Recording

if TYPE_CHECKING:
    from nwbtui.sessions.review import Reviews

log = logging.getLogger(__name__)
Answer = TypeVar("Answer")


def guidance() -> "type[Reviews]":
    """For its static methods. It is imported late, as the first screen does not wait for it."""
    from nwbtui.sessions.review import Reviews

    return Reviews


def failure_of(error: Exception, subject: Path | str) -> Failure:
    if isinstance(error, NwbtuiError):
        return error.failure
    log.exception("The app failed on %s", subject)
    return unexpected(subject, error).failure


def _fix_alike(reviews: "Reviews", path: Path, issue: Issue, text: str) -> Outcome:
    def likeness(each: Issue) -> tuple[str, str, str]:
        # The message of a location's check names the location, and another one may be another area.
        return each.check_name, each.location, each.message if "location" in each.check_name else ""

    try:
        review = reviews.open(path)
        for each in review.report.issues:
            if likeness(each) == likeness(issue) and (remedy := reviews.guide(each, review).fix):
                fixed = reviews.apply(path, review.stamp, [Change(target=remedy.target, text=text)])
                return Outcome(path=str(path), review=fixed)
        failure = Failure(code="no_such_issue", message="It does not have this issue, and is left as it was.")
    except NwbtuiError as error:
        failure = error.failure
    return Outcome(path=str(path), error=failure)


class Reviewer:
    def __init__(self) -> None:
        self._reviews: Reviews | None = None
        self._turn = asyncio.Lock()

    def close(self) -> None:
        if self._reviews:
            self._reviews.close()

    async def read(self, recording: Recording, path: Path) -> Failure | None:
        failure = await self.change(recording, path, lambda reviews: reviews.open(path))
        if failure:
            recording.reviews.pop(path, None)
            recording.unread[path] = failure
        return failure

    async def change(
        self, recording: Recording, path: Path, step: "Callable[[Reviews], Review]"
    ) -> Failure | None:
        """Take a step on one file, and keep the review that it gives."""
        recording.checking += 1
        try:
            answer = await self._ask(path, step)
        finally:
            recording.checking -= 1
        if isinstance(answer, Failure):
            return answer
        recording.keep(path, answer)
        return None

    async def change_many(
        self, files: Mapping[Path, Recording], issue: Issue, text: str
    ) -> list[Outcome] | Failure:
        """Fix the issue in each file that has it too. Nothing that is in order is replaced."""
        answer = await self._ask(
            "the files", lambda reviews: [_fix_alike(reviews, path, issue, text) for path in files]
        )
        if not isinstance(answer, Failure):
            for (path, recording), outcome in zip(files.items(), answer, strict=True):
                if outcome.review:
                    recording.keep(path, outcome.review)
        return answer

    async def report(self, path: Path) -> Path | Failure:
        def write(reviews: "Reviews") -> Path:
            from nwbtui.html_report import html_report

            return html_report(path)

        return await self._ask(path, write)

    async def _ask(self, subject: Path | str, request: "Callable[[Reviews], Answer]") -> Answer | Failure:
        def ask() -> Answer:
            self._reviews = self._reviews or guidance()()
            return request(self._reviews)

        async with self._turn:
            try:
                return await asyncio.to_thread(ask)
            except Exception as error:
                return failure_of(error, subject)
