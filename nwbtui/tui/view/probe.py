"""A map of the electrodes, with the flagged ones and the chosen one marked."""

from collections.abc import Sequence

import numpy as np
from textual.content import Content
from textual_plot.axis_formatter import NumericAxisFormatter

from nwbtui.sessions.view import Site, positions
from nwbtui.tui.safe_text import BUSY, QUIET, lines, one_line, plain
from nwbtui.tui.view import keys
from nwbtui.tui.view.amounts import amount
from nwbtui.tui.view.tab import FLAG_STYLES, Place, Plot, SignalTab

# Later marks cover earlier ones, where several electrodes fall in one character.
MARKS = {"plain": "o", "flat": "F", "saturated": "S", "chosen": "@"}
PAGE = 16
# Up to this many rows of electrodes each get a tick of their own.
MOST_TICKS = 6


class _Micrometres(NumericAxisFormatter):
    def get_labels_for_ticks(self, ticks: Sequence[float]) -> list[str]:
        return [f"{tick:.5g}" for tick in ticks]


class ProbeTab(SignalTab, can_focus=True):
    BINDINGS = keys.FLAGS

    def __init__(self, place: Place) -> None:
        self._plot = Plot(self._paint, self._paint, left=8)
        super().__init__("probe", place, self._plot)

    def enter(self) -> None:
        if signal := self.place.signal:
            if positions(signal):
                self.measure(self._paint)
            else:
                why = (
                    "The files give no positions for its electrodes"
                    if signal.has_electrodes
                    else "It has no electrodes"
                )
                self.say(plain(f"There is no map of {one_line(signal.name)}. {why}.", QUIET))

    def action_channel(self, step: int) -> None:
        self.move(step)
        self._paint()

    def action_page(self, step: int) -> None:
        self.action_channel(step * PAGE)

    def _paint(self) -> None:
        signal, noises, plot, channel = self.place.signal, self.noises, self._plot, self.place.channel
        if not signal or not noises or not (sites := positions(signal)):
            return
        chosen = next((site for site in sites if site.channel == channel), None)
        shown = _one_probe(sites, chosen or sites[0])
        places = np.array([(site.x, site.y) for site in shown])
        # A terminal has more columns than rows, so a long probe lies on its side.
        on_its_side = np.ptp(places[:, 1]) > np.ptp(places[:, 0])
        across, up = places.T[::-1] if on_its_side else places.T
        kinds = np.array(
            ["chosen" if site is chosen else noises[site.channel].flag or "plain" for site in shown]
        )
        self.say(Content())
        plot.clear()
        plot.set_xlimits(*_limits(across, 0.03))
        plot.set_ylimits(*_limits(up, 0.18))
        rows = np.unique(up).tolist()
        plot.set_yticks(rows if len(rows) <= MOST_TICKS else None)
        plot.set_y_formatter(_Micrometres())
        for kind, mark in MARKS.items():
            plot.scatter(across[kinds == kind], up[kinds == kind], mark, plot.ink(kind))
        noise = noises[channel]
        where = (
            f"{one_line(chosen.group)} x {chosen.x:g}, y {chosen.y:g} µm".strip() if chosen else "no position"
        )
        about = plain(f"@ {one_line(noise.name)}", f"bold {BUSY}") + plain(
            f" · {where} · noise {amount(noise.rms, signal.unit)} "
        )
        legend = [
            plain(f"{MARKS[flag]} {flag} ({sum(each.flag == flag for each in noises)})", FLAG_STYLES[flag])
            for flag in ("flat", "saturated")
        ]
        legend.append(plain("y across, x up, in µm" if on_its_side else "x across, y up, in µm", QUIET))
        if len(shown) < len(noises):
            legend.append(plain(f"{len(shown):,} of {len(noises):,} shown", QUIET))
        self.remarks.show(
            lines([about + plain(noise.flag, FLAG_STYLES[noise.flag]), plain(" · ", QUIET).join(legend)])
        )


def _one_probe(sites: list[Site], chosen: Site) -> list[Site]:
    """Groups that each count from their own tip would lie on top of one another."""
    overlap = len({(site.x, site.y) for site in sites}) < len(
        {(site.group, site.x, site.y) for site in sites}
    )
    return [site for site in sites if site.group == chosen.group] if overlap else sites


def _limits(values: np.ndarray, margin: float) -> tuple[float, float]:
    spare = float(np.ptp(values)) * margin or 10
    return float(values.min()) - spare, float(values.max()) + spare
