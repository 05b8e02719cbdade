"""A worker's progress, and the way that a cancellation reaches it."""

import threading
import time
from collections import deque

from nwbtui.core.errors import FAILED, NwbtuiError
from nwbtui.core.progress import Phase, Progress

# The speed shown is the average over about this long.
WINDOW_SECONDS = 5


def cancelled() -> NwbtuiError:
    return NwbtuiError(
        "cancelled",
        "The conversion was cancelled. The source is untouched, and no unfinished file has an .nwb name.",
        ["Convert it again when you are ready."],
        FAILED,
    )


class Meter:
    """`enter` and `advance` raise once the meter is stopped, so work ends at its next report.

    They also hold the work back while the meter is paused, or to keep it under its speed limit.
    """

    def __init__(self) -> None:
        self.progress = Progress()
        self.stopped = threading.Event()
        self.paused = False
        self.most_bytes_per_second: float | None = None
        self._due = 0.0
        self._lock = threading.Lock()
        self._recent: deque[tuple[float, int]] = deque()

    def enter(self, phase: Phase, total_bytes: int | None = None) -> None:
        with self._lock:
            if total_bytes is None:
                self.progress = self.progress.model_copy(update={"phase": phase})
            else:
                self.progress = Progress(phase=phase, total_bytes=total_bytes)
                self._recent.clear()
        self.advance(0)

    def reach(self, done_bytes: int, total_bytes: int) -> None:
        """For work that counts its own progress."""
        if total_bytes != self.progress.total_bytes or not done_bytes:
            self.enter(self.progress.phase, total_bytes)
        self.advance(max(0, done_bytes - self.progress.done_bytes))

    def skip(self, done_bytes: int) -> None:
        """Work that an earlier run did counts as done, but not towards the speed."""
        with self._lock:
            self.progress = self.progress.model_copy(
                update={"done_bytes": self.progress.done_bytes + done_bytes}
            )
            self._recent.clear()

    def shown(self) -> Progress:
        return (
            self.progress.model_copy(update={"phase": "paused", "bytes_per_second": 0})
            if self.paused
            else self.progress
        )

    def advance(self, done_bytes: int) -> None:
        if self.most_bytes_per_second:
            with self._lock:
                self._due = due = max(self._due, time.monotonic()) + done_bytes / self.most_bytes_per_second
            self.stopped.wait(due - time.monotonic())
        while self.paused and not self.stopped.wait(0.1):
            pass
        if self.stopped.is_set():
            raise cancelled()
        with self._lock:
            now, done = (
                time.monotonic(),
                min(self.progress.done_bytes + done_bytes, self.progress.total_bytes),
            )
            if done_bytes:
                self._recent.append((now, done))
            while len(self._recent) > 2 and now - self._recent[0][0] > WINDOW_SECONDS:
                self._recent.popleft()
            then, before = self._recent[0] if self._recent else (now, done)
            speed = (done - before) / (now - then) if now - then > 0.2 else 0
            self.progress = self.progress.model_copy(update={"done_bytes": done, "bytes_per_second": speed})
