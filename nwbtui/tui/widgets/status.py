"""One line on the highlighted recording: its progress while it is converted, and otherwise what comes next."""

import time

from textual.content import Content
from textual.widget import Widget

from nwbtui.core.progress import LOCKED, Progress
from nwbtui.core.text import clock_text
from nwbtui.tui.safe_text import BUSY, QUIET, one_line, plain
from nwbtui.tui.state.backend import Backend
from nwbtui.tui.state.row import BEFORE_WORK, Recording, State

PHASES = {
    "waiting": "Waiting its turn",
    "locked": LOCKED,
    "applying": "Saving metadata",
    "paused": "Paused while a rig records to that disk",
}
WIDEST_BAR = 50


class StatusLine(Widget):
    _shown: tuple[State | None, Progress | None, int, str] = (None, None, 0, "")

    def show(self, recording: Recording | None, backend: Backend) -> None:
        others = sum(each.running for each in backend.recordings.values() if each is not recording)
        progress = (recording.progress or Progress()) if recording and recording.running else None
        shown = (
            recording.state if recording else None,
            progress,
            others,
            _meaning(recording) if recording else "",
        )
        if shown != self._shown:
            self._shown = shown
            self.refresh()

    def render(self) -> Content:
        state, progress, others, meaning = self._shown
        tail = plain(f"  ▶ {others:,} more running" if others else "", QUIET)
        if progress:
            return progress_text(progress, self.size.width - tail.cell_length) + tail
        return plain(state.label, f"bold {state.tone}") + plain(f"  {meaning}") + tail if state else tail


def _meaning(recording: Recording) -> str:
    state, session, sighting = recording.state, recording.session, recording.sighting
    if state is State.RETRYING and session and session.retry_at:
        return f"It failed, and will be tried again at {time.strftime('%H:%M:%S', time.localtime(session.retry_at))}"
    if sighting and sighting.detail and (state in BEFORE_WORK.values() or not session):
        return one_line(sighting.detail)
    return state.meaning


def progress_text(progress: Progress, width: int) -> Content:
    phase = plain(f"▶ {PHASES.get(progress.phase, progress.phase.capitalize())}", f"bold {BUSY}")
    if not progress.total_bytes or progress.phase not in ("writing", "verifying"):
        return phase + plain("…", BUSY)
    figures = f" {int(progress.percent):3d}%"
    if (left := progress.seconds_left) is not None:
        figures += f"  {progress.bytes_per_second / 1e6:3.0f} MB/s  {clock_text(left)} left"
    room = max(5, min(WIDEST_BAR, width - 42))
    return phase + plain(" ", BUSY) + bar(progress.percent, room) + plain(figures)


def bar(percent: float, width: int) -> Content:
    done = int(width * percent / 100)
    return plain("━" * done, BUSY) + plain("─" * (width - done), QUIET)
