"""Stacked traces, each in a lane of its own, over a lane of TTL edges."""

from dataclasses import dataclass

import numpy as np
from rich.cells import set_cell_size
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Static
from textual_plot import HiResMode
from textual_plot.axis_formatter import NumericAxisFormatter

from nwbtui.core.text import count
from nwbtui.sessions.view import Signal, Window, window
from nwbtui.tui.safe_text import BUSY, QUIET, WARNING, lines, one_line, plain
from nwbtui.tui.view import keys
from nwbtui.tui.view.amounts import amount, next_round, round_up
from nwbtui.tui.view.requests import request
from nwbtui.tui.view.tab import FLAG_STYLES, Place, Plot, SignalTab

LANE_ROWS = 3
# The dots of a braille character.
DOTS_ACROSS, DOTS_UP = 2, 4
NAME_WIDTH = 9
FIRST_SAMPLES, FEWEST_SAMPLES = 3000, 16
# More edges than this would hide the traces behind their guide lines.
MOST_GUIDES = 12
MARKS = {True: "↑", False: "↓", None: "|"}


@dataclass
class _View:
    """`height` is what a lane spans, in the signal's unit. None asks for it to be fitted to the next window."""

    start: float
    span: float
    height: float | None = None


class _Seconds(NumericAxisFormatter):
    """Leaves out a time that the plot's edge would cut, as the rest of it would read as another time."""

    def __init__(self, width: int) -> None:
        self._width = width

    def get_ticks_and_labels(
        self, min_: float, max_: float, max_ticks: int = 8
    ) -> tuple[list[float], list[str]]:
        ticks, numbers = super().get_ticks_and_labels(min_, max_, max_ticks)
        labels = {tick: f"{number if tick else 0} s" for tick, number in zip(ticks, numbers, strict=True)}
        spare = {tick: min(tick - min_, max_ - tick) / (max_ - min_) * self._width + 1 for tick in ticks}
        whole = [tick for tick in ticks if spare[tick] >= len(labels[tick]) // 2]
        return whole, [labels[tick] for tick in whole]


class Traces(SignalTab, can_focus=True):
    BINDINGS = keys.TRACES

    def __init__(self, place: Place) -> None:
        self._names = Static(id="look-names", markup=False)
        self._plot = Plot(self._paint, self._read, left=1)
        super().__init__("traces", place, Horizontal(self._names, self._plot))
        self._signal: Signal | None = None
        self.view = _View(0, 1)
        self.seen: Window | None = None

    def enter(self) -> None:
        signal, before = self.place.signal, self._signal
        if signal and signal is not before:
            self._signal, self.seen = signal, None
            self.say(plain("Reading…", QUIET))
            if not before or before.path != signal.path:
                # Another series of the same moments opens on the same stretch.
                overlaps = before and signal.start <= self.view.start < signal.stop
                first = _View(signal.start, round_up(FIRST_SAMPLES * signal.period * 0.9))
                self.view = _View(self.view.start, self.view.span) if overlaps else first
        self._read()

    def action_channel(self, step: int) -> None:
        self.move(step)
        if self.seen and self.place.channel in self.seen.channels:
            self._paint()
        self._read()

    def action_page(self, step: int) -> None:
        self.action_channel(step * self._lanes())

    def action_scroll_time(self, step: int) -> None:
        self.view.start += step * self.view.span / 2
        self._read()

    def action_jump(self, to_end: int) -> None:
        self.view.start = np.inf if to_end else -np.inf
        self._read()

    def action_whole(self) -> None:
        self.view.span = np.inf
        self._read()

    def action_zoom(self, step: int) -> None:
        if self._signal:
            span = max(
                next_round(round_up(self.view.span), -step), round_up(FEWEST_SAMPLES * self._signal.period)
            )
            if self.view.start > self._signal.start:
                self.view.start += (self.view.span - span) / 2
            self.view.span = span
            self._read()

    def action_gain(self, step: int) -> None:
        if self.view.height:
            self.view.height = min(1e30, max(1e-30, next_round(self.view.height, -step)))
            self._paint()

    def action_fit(self) -> None:
        self.view.height = None
        self._paint()

    def _lanes(self) -> int:
        return max(1, (self._plot.room[1] - 1) // LANE_ROWS)

    def _read(self) -> None:
        signal, view, columns = self._signal, self.view, self._plot.room[0] * DOTS_ACROSS
        if signal is None or signal is not self.place.signal:
            return
        view.span = min(max(view.span, FEWEST_SAMPLES * signal.period), signal.stop - signal.start)
        view.start = max(signal.start, min(view.start, signal.stop - view.span))
        if columns < 1:
            return
        lanes = min(self._lanes(), len(signal.channels))
        top = min(self.place.channel // lanes * lanes, len(signal.channels) - lanes)
        asked = (range(top, top + lanes), view.start, view.start + view.span, columns)

        def done(seen: Window) -> None:
            if signal is self.place.signal:
                self.seen = seen
                self.say(Content())
                self._paint()

        request(self, "window", lambda checkpoint: window(signal, *asked, checkpoint), done, self.fail)

    def _paint(self) -> None:
        signal, seen, plot, rows = self._signal, self.seen, self._plot, self._plot.room[1]
        if signal is None or seen is None or rows < 2:
            return
        middles = np.array([_middle(low, high) for low, high in zip(seen.low, seen.high, strict=True)])[
            :, None
        ]
        low, high = seen.low - middles, seen.high - middles
        self.view.height = self.view.height or _fitting_height(low, high)
        height, lane = self.view.height or 1, max(1, (rows - 1) // len(seen.channels))
        plot.clear()
        plot.set_yticks([])
        plot.set_x_formatter(_Seconds(plot.room[0]))
        plot.set_xlimits(seen.start, seen.stop)
        plot.set_ylimits(0, rows)
        self._paint_edges(seen, rows)
        names = [Content()] * (rows + 1)
        for at, channel in enumerate(seen.channels[: rows // lane]):
            columns, dots = _dots(low[at] / height, high[at] / height, lane * DOTS_UP)
            chosen = channel == self.place.channel
            plot.scatter(
                seen.times[columns],
                rows - (at + 1) * lane + (dots + 0.5) / DOTS_UP,
                marker_style=plot.ink("chosen" if chosen else "plain"),
                hires_mode=HiResMode.BRAILLE,
            )
            row = 1 + at * lane + (lane - 1) // 2
            names[row] = _name(signal.channels[channel], f"bold {BUSY}" if chosen else "", chosen)
            if self.noises and lane > 1 and (flag := self.noises[channel].flag):
                names[row + 1] = _name(flag, FLAG_STYLES[flag])
        if seen.edges:
            names[rows] = _name("TTL", "$accent")
        self._names.update(lines(names))
        self.remarks.show(self._describe(signal, seen))

    def _paint_edges(self, seen: Window, rows: int) -> None:
        plot, width = self._plot, self._plot.room[0]
        cells: dict[int, str] = {}
        for edge in seen.edges:
            cell = int((edge.time - seen.start) / (seen.stop - seen.start) * width)
            mark = MARKS[edge.rising]
            cells[cell] = mark if cells.get(cell, mark) == mark else MARKS[None]
        for cell, mark in cells.items():
            time = seen.start + (cell + 0.5) / width * (seen.stop - seen.start)
            if len(cells) <= MOST_GUIDES:
                plot.scatter([time] * rows, np.arange(rows) + 0.5, "│", plot.ink("guide"))
            plot.scatter([time], [0.5], mark, plot.ink("ttl"))

    def _describe(self, signal: Signal, seen: Window) -> Content:
        scale = [f"{amount(seen.stop - seen.start, 'seconds')} wide"]
        if self.view.height:
            scale.append(f"{amount(self.view.height, signal.unit)} a lane")
        if self.place.channel in seen.channels:
            at = seen.channels.index(self.place.channel)
            ends = np.fmin.reduce(seen.low[at]), np.fmax.reduce(seen.high[at])
            extent = " to ".join(dict.fromkeys(amount(end, signal.unit) for end in ends))
            scale.append(f"{one_line(signal.channels[self.place.channel])}: {extent}")
        notes = []
        if seen.sampled:
            notes.append(
                plain(f"Sampled: {min(99, seen.share_read * 100):.2g}% read, so peaks may be missed", WARNING)
            )
        if np.isnan(seen.low).all(axis=0).any():
            notes.append(plain("Blank: no samples", WARNING))
        if seen.edges:
            numbers = sorted({edge.line for edge in seen.edges if edge.line is not None})
            where = f" on line{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}" if numbers else ""
            notes.append(plain(count(seen.edge_count, "TTL edge") + where, "$accent"))
        return lines([plain(" · ".join(scale)), plain(" · ", QUIET).join(notes)])


def _name(text: str, style: str, chosen: bool = False) -> Content:
    """Channels' names differ at their ends."""
    name = one_line(text)
    if Content(name).cell_length > NAME_WIDTH:
        name = "…" + set_cell_size(name[::-1], NAME_WIDTH - 1)[::-1]
    return plain("▌" if chosen else " ", BUSY) + plain(name, style)


def _middle(low: np.ndarray, high: np.ndarray) -> float:
    return float(np.nanmedian((low + high) / 2)) if np.isfinite(low).any() else 0


def _fitting_height(low: np.ndarray, high: np.ndarray) -> float | None:
    """By the median channel that moves at all, so that one wild channel does not flatten the rest."""
    reach = np.fmax.reduce(np.fmax(-low, high), axis=1)
    return round_up(2 * float(np.median(reach[reach > 0]))) if (reach > 0).any() else None


def _dots(low: np.ndarray, high: np.ndarray, tall: int) -> tuple[np.ndarray, np.ndarray]:
    """The column and height of each dot, for values where the lane spans -0.5 to 0.5."""
    low, high = (np.clip(np.floor((each + 0.5) * tall), 0, tall - 1) for each in (low, high))
    # Each column reaches to the one before, which makes a line of them.
    bottom = np.fmin(low, np.r_[np.nan, high[:-1] + 1])
    top = np.fmax(high, np.r_[np.nan, low[:-1] - 1])
    top[np.isnan(high)] = np.nan
    heights = np.arange(tall)
    columns, dots = np.nonzero((bottom[:, None] <= heights) & (heights <= top[:, None]))
    return columns, dots
