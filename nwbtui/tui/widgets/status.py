"""One line on the highlighted recording: its progress while it is converted, and otherwise what comes next."""

from textual.content import Content
from textual.widget import Widget

from nwbtui.core.session import Progress
from nwbtui.core.text import clock_text
from nwbtui.tui.desk import Desk
from nwbtui.tui.recording import Recording, State
from nwbtui.tui.wording import BUSY, QUIET, plain

PHASES = {"waiting": "Waiting its turn", "applying": "Saving metadata"}
WIDEST_BAR = 50


class StatusLine(Widget):
    _shown: tuple[State | None, Progress | None, int] = (None, None, 0)

    def show(self, recording: Recording | None, desk: Desk) -> None:
        others = sum(each.running for each in desk.recordings.values() if each is not recording)
        progress = (recording.progress or Progress()) if recording and recording.running else None
        shown = (recording.state if recording else None, progress, others)
        if shown != self._shown:
            self._shown = shown
            self.refresh()

    def render(self) -> Content:
        state, progress, others = self._shown
        tail = plain(f"  ▶ {others:,} more running" if others else "", QUIET)
        if progress:
            return _progress_text(progress, self.size.width - tail.cell_length) + tail
        return (
            plain(state.label, f"bold {state.tone}") + plain(f"  {state.meaning}") + tail if state else tail
        )


def _progress_text(progress: Progress, width: int) -> Content:
    phase = plain(f"▶ {PHASES.get(progress.phase, progress.phase.capitalize())}", f"bold {BUSY}")
    if not progress.total_bytes or progress.phase not in ("writing", "verifying"):
        return phase + plain("…", BUSY)
    figures = f" {int(progress.percent):3d}%"
    if (left := progress.seconds_left) is not None:
        figures += f"  {progress.bytes_per_second / 1e6:3.0f} MB/s  {clock_text(left)} left"
    room = max(5, min(WIDEST_BAR, width - 42))
    done = int(room * progress.percent / 100)
    return phase + plain(" " + "━" * done, BUSY) + plain("─" * (room - done), QUIET) + plain(figures)
