"""A raster of one unit's spikes round one kind of event, over their rate (a PSTH)."""

from pathlib import Path

import numpy as np
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual_plot import HiResMode

from nwbtui.core.public_json import Failure
from nwbtui.core.text import count
from nwbtui.sessions.view import Event, Raster, Unit, events_of, raster, units_of
from nwbtui.tui.safe_text import BUSY, QUIET, failure_text, lines, one_line, plain
from nwbtui.tui.view import keys
from nwbtui.tui.view.amounts import amount, next_round, round_up
from nwbtui.tui.view.clocks import ShortNumbers
from nwbtui.tui.view.requests import request
from nwbtui.tui.view.tab import Plot
from nwbtui.tui.view.traces import DOTS_ACROSS, DOTS_UP
from nwbtui.tui.widgets.pane import Caption

# Seconds on each side of the event.
FIRST_HALF_WIDTH, HALF_WIDTHS = 0.5, (0.005, 100)
BINS = 100
MARGIN = 7


class SpikesTab(Vertical, can_focus=True):
    BINDINGS = keys.SPIKES

    def __init__(self, nwb: Path | None) -> None:
        super().__init__(id="look-spikes")
        self._nwb = nwb
        self._units: list[Unit] = []
        self._events: list[Event] = []
        self._unit = self._event = 0
        self._half_width = FIRST_HALF_WIDTH
        self._seen: Raster | None = None
        self._about, self._legend = Caption("about"), Caption("legend")
        self._dots, self._rates = (Plot(self._paint, self._paint, left=MARGIN) for _ in range(2))

    def compose(self) -> ComposeResult:
        yield from (self._about, self._dots, self._rates, self._legend)

    def enter(self) -> None:
        if not (nwb := self._nwb):
            self._say(plain("Spikes are drawn from the NWB file. Convert the session first.", QUIET))
        elif not self._seen:
            self._say(plain("Reading the NWB file…", QUIET))
            request(self, "units", lambda _: (units_of(nwb), events_of(nwb)), self._listed, self._fail)

    def action_unit(self, step: int) -> None:
        self._unit = max(0, min(self._unit + step, len(self._units) - 1))
        self._read()

    def action_event(self, step: int) -> None:
        self._event = (self._event + step) % max(1, len(self._events))
        self._read()

    def action_zoom(self, step: int) -> None:
        self._half_width = float(np.clip(next_round(self._half_width, -step), *HALF_WIDTHS))
        self._read()

    def _listed(self, found: tuple[list[Unit], list[Event]]) -> None:
        self._units, self._events = found
        if not self._units:
            self._say(plain("This file has no sorted units. `nwbtui add` puts a sorting into it.", QUIET))
        elif not self._events:
            self._say(plain("This file has no trials, events or pulses to line the spikes up with.", QUIET))
        self._read()

    def _read(self) -> None:
        if not (self._nwb and self._units and self._events):
            return
        unit, event = self._units[self._unit], self._events[self._event]
        asked = self._nwb, unit, event, self._half_width
        about = plain(" · ", QUIET).join(
            plain(one_line(each)) for each in (*unit.about, count(len(unit.spikes), "spike"))
        )
        heading = lines(
            [
                _chosen(f"Unit {unit.name}", self._unit, len(self._units)) + about,
                _chosen(event.name, self._event, len(self._events)) + plain(count(len(event.times), "event")),
            ]
        )

        def done(seen: Raster) -> None:
            self._seen, self._dots.display, self._rates.display = seen, True, True
            self._about.show(heading)
            self._legend.show(_legend(seen, len(event.times)))
            self._paint()

        request(self, "raster", lambda _: raster(*asked), done, self._fail)

    def _fail(self, failure: Failure) -> None:
        self._say(failure_text(failure))

    def _say(self, text: Content) -> None:
        self._seen, self._dots.display, self._rates.display = None, False, False
        self._about.show(text)
        self._legend.show(Content())

    def _paint(self) -> None:
        if not (seen := self._seen) or min(*self._dots.room, *self._rates.room) < 1:
            return
        half, rates = seen.half_width, seen.rates(BINS)
        most = round_up(max(1, float(rates.max())))
        for plot, top in ((self._dots, seen.events), (self._rates, most)):
            plot.clear()
            plot.set_xlimits(-half, half)
            plot.set_ylimits(0, top)
            plot.set_xticks([-half / 2, 0, half / 2])
            plot.set_yticks([0, top])
            plot.set_x_formatter(ShortNumbers())
            plot.set_y_formatter(ShortNumbers())
            rows = plot.room[1]
            plot.scatter([0] * rows, (np.arange(rows) + 0.5) / rows * top, "│", plot.ink("guide"))
        wide, tall = _dots_in(self._dots)
        ranges = ((-half, half), (0, seen.events))
        _ink(
            self._dots,
            np.histogram2d(seen.lags, seen.rows + 0.5, (wide, tall), ranges)[0] > 0,
            half,
            seen.events,
        )
        wide, tall = _dots_in(self._rates)
        # Where there are fewer dots than bins, a dot shows the highest of its bins, so no peak is lost.
        heights = np.maximum.reduceat(rates, np.arange(wide) * BINS // wide) / most * tall
        _ink(self._rates, np.arange(tall) < heights[:, None], half, most)


def _dots_in(plot: Plot) -> tuple[int, int]:
    return plot.room[0] * DOTS_ACROSS, plot.room[1] * DOTS_UP


def _ink(plot: Plot, dots: np.ndarray, half_width: float, top: float) -> None:
    """`dots` says of each dot of the plot, across and up, whether it is drawn."""
    across, up = ((each + 0.5) / size for each, size in zip(np.nonzero(dots), dots.shape, strict=True))
    plot.scatter(
        (2 * across - 1) * half_width, up * top, marker_style=plot.ink("chosen"), hires_mode=HiResMode.BRAILLE
    )


def _chosen(name: str, at: int, of: int) -> Content:
    return plain(f"{at + 1}/{of} ", QUIET) + plain(one_line(name), f"bold {BUSY}") + plain(" · ", QUIET)


def _legend(seen: Raster, events: int) -> Content:
    rates, width = seen.rates(BINS), 2 * seen.half_width / BINS
    first = round(int(rates.argmax()) * width - seen.half_width, 9)
    peak = f"Peak {rates.max():,.0f} spikes/s from {1000 * first:+g} to {1000 * (first + width):+g} ms"
    some = f" · {seen.events:,} of the events" if seen.events < events else ""
    return lines(
        [
            plain(f"{peak if rates.any() else 'No spike in this window'}{some}"),
            plain(
                f"A row an event, over spikes/s in bins of {amount(width, 'seconds')}, against seconds", QUIET
            ),
        ]
    )
