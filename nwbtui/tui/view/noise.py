"""Each channel's noise, with the flat and the saturated named."""

import numpy as np
from textual.content import Content

from nwbtui.core.text import count
from nwbtui.sessions.view import Noise
from nwbtui.tui.safe_text import BUSY, GOOD, QUIET, lines, plain
from nwbtui.tui.view import keys
from nwbtui.tui.view.amounts import amount
from nwbtui.tui.view.tab import FLAG_STYLES, Place, SignalTab
from nwbtui.tui.widgets.table import Column, Row, Table

# Every other column at its widest, with the gaps.
BESIDE_BARS = 58


class NoiseTab(SignalTab, can_focus=True):
    BINDINGS = keys.FLAGS

    def __init__(self, place: Place) -> None:
        self.table = Table(
            Column("Channel", least=8, keep="end"),
            Column("Flag"),
            Column("Lowest", align="right"),
            Column("Highest", align="right"),
            Column("Noise (RMS)", align="right"),
            Column("", least=1, stretch=True),
        )
        # The tab takes the keys, so that they are the same here as on the traces and the probe.
        self.table.can_focus = False
        super().__init__("noise", place, self.table)

    def enter(self) -> None:
        self.measure(self._draw)

    def action_channel(self, step: int) -> None:
        self.table.action_move(step)
        self.on_table_moved()

    def action_page(self, step: int) -> None:
        self.table.action_page(step)

    def on_resize(self) -> None:
        self._draw()

    def on_table_moved(self) -> None:
        if self.noises:
            self.place.channel = min(self.table.cursor, len(self.noises) - 1)

    def _draw(self) -> None:
        signal, noises = self.place.signal, self.noises
        if not signal or not noises:
            return
        levels = np.nan_to_num([each.rms for each in noises], posinf=0)
        # One wild channel fills its bar, and leaves the others long enough to compare.
        full = min(levels.max(), 3 * np.median(levels)) or levels.max() or 1
        bars = np.rint(np.minimum(levels / full, 1) * max(4, self.size.width - BESIDE_BARS)).astype(int)
        rows = [
            Row(
                each.name,
                (each.flag, FLAG_STYLES[each.flag]),
                (amount(each.low, signal.unit), QUIET),
                (amount(each.high, signal.unit), QUIET),
                amount(each.rms, signal.unit),
                ("━" * bar, FLAG_STYLES[each.flag] or BUSY),
            )
            for each, bar in zip(noises, bars, strict=True)
        ]
        self.say(Content())
        self.table.fill(rows, self.place.channel)
        read = noises[0].rows_read
        basis = f"{read:,} of {signal.length:,} samples" if read < signal.length else "every sample"
        median = f"Median noise {amount(float(np.median(levels)), signal.unit)}, unfiltered, from {basis}"
        self.remarks.show(lines([_verdict(noises), plain(median, QUIET)]))


def _verdict(noises: list[Noise]) -> Content:
    flags = [each.flag for each in noises]
    found = [
        plain(count(flags.count(flag), f"{flag} channel"), FLAG_STYLES[flag])
        for flag in sorted(filter(None, set(flags)))
    ]
    return plain(" · ", QUIET).join(found) or plain("No channel is flat or saturated", GOOD)
