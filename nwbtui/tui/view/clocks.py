"""The timeline of an NWB file's sources, and the error of the chosen one's map at each pulse."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from textual.app import ComposeResult
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual_plot.axis_formatter import NumericAxisFormatter

from nwbtui.core.alignment import Alignment
from nwbtui.core.timeline import alignment_text, timeline_of
from nwbtui.sessions.view import alignments_of
from nwbtui.tui.safe_text import BUSY, QUIET, failure_text, lines, one_line, plain
from nwbtui.tui.view import keys
from nwbtui.tui.view.amounts import round_up
from nwbtui.tui.view.requests import request
from nwbtui.tui.view.tab import Plot
from nwbtui.tui.widgets.pane import Caption
from nwbtui.tui.widgets.timeline import timeline_lines

# The padding on both sides, and a scroll bar.
MARGINS = 3


class ShortNumbers(NumericAxisFormatter):
    def get_labels_for_ticks(self, ticks: Sequence[float]) -> list[str]:
        return [f"{tick:g}" for tick in ticks]


class ClocksTab(Vertical, can_focus=True):
    BINDINGS = keys.CLOCKS

    def __init__(self, nwb: Path | None) -> None:
        super().__init__(id="look-clocks")
        self._nwb = nwb
        self._alignments: list[Alignment] = []
        self._chosen = 0
        self.timeline, self.about, self._legend = Caption(), Caption("about"), Caption("legend")
        self._lanes = VerticalScroll(self.timeline, can_focus=False)
        self._plot = Plot(self._draw, self._draw, left=8)

    def compose(self) -> ComposeResult:
        yield from (self._lanes, self.about, self._plot, self._legend)

    def enter(self) -> None:
        if not (nwb := self._nwb):
            self._say(plain("Clocks are aligned when a recording is converted. Convert it first.", QUIET))
        elif not self._alignments:
            self._say(plain("Reading the NWB file…", QUIET))
            request(
                self,
                "clocks",
                lambda _: alignments_of(nwb),
                self._show,
                lambda fault: self._say(failure_text(fault)),
            )

    def on_resize(self) -> None:
        self._draw()

    def action_source(self, step: int) -> None:
        self._chosen = max(0, min(self._chosen + step, len(self._alignments) - 1))
        self._draw()

    def _show(self, alignments: list[Alignment]) -> None:
        self._alignments = alignments
        if alignments:
            self._draw()
        else:
            self._say(plain("This file records no second clock, so nothing in it was aligned.", QUIET))

    def _say(self, text: Content) -> None:
        self._plot.display = False
        self.about.show(text)

    def _draw(self) -> None:
        if not self._alignments or not self.size.width:
            return
        chosen = self._alignments[self._chosen]
        self.timeline.show(lines(timeline_lines(self._alignments, self.size.width - MARGINS, chosen)))
        self._lanes.scroll_to(y=self._chosen + 1 - self._lanes.size.height // 2, animate=False)
        name = plain(one_line(chosen.source), f"bold {BUSY}")
        self.about.show(name + plain(f": {one_line(alignment_text(chosen))}"))
        self._plot.display = bool(chosen.residuals)
        legend = "Error in ms at pulses held out of the fit, against seconds on the main clock"
        self._legend.show(plain(legend if chosen.residuals else "", QUIET))
        if chosen.residuals:
            plot, timeline = self._plot, timeline_of(self._alignments)
            seconds, errors = np.array(chosen.residuals).T
            most = round_up(max(0.001, float(np.abs(errors).max())))
            first, last = min(timeline.first, seconds[0]), max(timeline.last, seconds[-1])
            plot.clear()
            plot.set_xlimits(first, last + (last - first) / 100)
            plot.set_ylimits(-1.1 * most, 1.1 * most)
            plot.set_yticks([-most, 0, most])
            plot.set_y_formatter(ShortNumbers())
            plot.scatter(seconds, errors, "•", plot.ink("chosen"))
