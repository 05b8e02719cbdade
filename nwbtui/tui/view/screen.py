"""A look at a recording's data, in its source or in its NWB file."""

from pathlib import Path

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.events import Click
from textual.screen import Screen
from textual.widgets import Footer

from nwbtui.core.text import count, rate_text
from nwbtui.sessions.view import Checkpoint, Signal, counterpart, signals_of, source_signals
from nwbtui.tui.safe_text import QUIET, failure_text, one_line, plain
from nwbtui.tui.view import keys
from nwbtui.tui.view.amounts import amount
from nwbtui.tui.view.clocks import ClocksTab
from nwbtui.tui.view.contents import ContentsTab
from nwbtui.tui.view.noise import NoiseTab
from nwbtui.tui.view.probe import ProbeTab
from nwbtui.tui.view.requests import request
from nwbtui.tui.view.spikes import SpikesTab
from nwbtui.tui.view.tab import Place
from nwbtui.tui.view.traces import Traces
from nwbtui.tui.widgets.pane import Caption


class LookScreen(Screen[None]):
    """Opens on the NWB file if there is one, as that needs no pass over the source."""

    BINDINGS = keys.SCREEN
    AUTO_FOCUS = ""

    def __init__(self, source: Path | None, nwb: Path | None, reader_options: dict[str, str]) -> None:
        super().__init__()
        self._source, self._nwb, self._options = source, nwb, reader_options
        self._on_source = nwb is None
        self._signals: dict[bool, list[Signal]] = {}
        self._before: Signal | None = None
        self._active = "traces"
        self.place = Place()
        self.traces, self._noise, self._probe = Traces(self.place), NoiseTab(self.place), ProbeTab(self.place)
        self._contents, self.clocks = ContentsTab(nwb), ClocksTab(nwb)
        self._spikes = SpikesTab(nwb)
        self._titles = {name: Caption("tab") for name in keys.TABS}
        self._file, self._heading = Caption("file"), Caption("heading")

    def compose(self) -> ComposeResult:
        yield Horizontal(*self._titles.values(), self._file, id="look-tabs")
        yield from (self._heading, self.traces, self._noise, self._probe, self._contents, self.clocks)
        yield self._spikes
        yield Footer(show_command_palette=False)

    def on_mount(self) -> None:
        for number, (name, title) in enumerate(self._titles.items(), 1):
            title.show(plain(f"{number} ", QUIET) + plain(name.title()))
        self._list_signals()

    def on_click(self, event: Click) -> None:
        for name, title in self._titles.items():
            if title is event.widget:
                self.action_open(name)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "side":
            return self._active not in keys.WHOLE_FILE and bool(self._source and self._nwb)
        if action == "signal":
            return self._active not in keys.WHOLE_FILE and len(self._signals.get(self._on_source, ())) > 1
        return True

    def action_open(self, name: str) -> None:
        self._active = name
        tabs: dict[str, Traces | NoiseTab | ProbeTab | ContentsTab | ClocksTab | SpikesTab] = {
            "traces": self.traces,
            "noise": self._noise,
            "probe": self._probe,
            "contents": self._contents,
            "clocks": self.clocks,
            "spikes": self._spikes,
        }
        for each, tab in tabs.items():
            tab.display = each == name
            self._titles[each].set_class(each == name, "-active")
        tabs[name].enter()
        self.set_focus(self._contents.outline if name == "contents" and self._nwb else tabs[name])
        self._draw_heading()
        self.refresh_bindings()

    def action_step(self, step: int) -> None:
        self.action_open(keys.TABS[(keys.TABS.index(self._active) + step) % len(keys.TABS)])

    def action_signal(self, step: int) -> None:
        signals = self._signals[self._on_source]
        if self.place.signal:
            self._choose(signals[(signals.index(self.place.signal) + step) % len(signals)])

    def action_side(self) -> None:
        self._on_source = not self._on_source
        self._list_signals()

    def _list_signals(self) -> None:
        on_source, source, nwb = self._on_source, self._source, self._nwb

        def read(checkpoint: Checkpoint) -> list[Signal]:
            if on_source in self._signals:
                return self._signals[on_source]
            if on_source:
                return source_signals(source, self._options, checkpoint) if source else []
            return signals_of(nwb) if nwb else []

        def done(signals: list[Signal]) -> None:
            self._signals[on_source] = signals
            if signals:
                self._choose((self._before and counterpart(self._before, signals)) or signals[0])
            else:
                self._say(plain("There is no series of samples here to draw.", QUIET))

        self.place.signal = None
        self._say(plain("Reading the source…" if on_source else "Reading the NWB file…", QUIET))
        self.action_open(self._active)
        request(self, "signals", read, done, lambda failure: self._say(failure_text(failure)))

    def _choose(self, signal: Signal) -> None:
        self.place.signal = self._before = signal
        self.place.channel = min(self.place.channel, len(signal.channels) - 1)
        self.action_open(self._active)

    def _say(self, text: Content) -> None:
        for tab in (self.traces, self._noise, self._probe):
            tab.say(text)

    def _draw_heading(self) -> None:
        signal = self.place.signal if self._active not in keys.WHOLE_FILE else None
        on_source = self._on_source and self._active not in keys.WHOLE_FILE
        path = self._source if on_source else self._nwb
        side = plain("Source " if on_source else "NWB ", "bold")
        self._file.show(side + plain(one_line(path.name), QUIET) if path else Content())
        if signal is None:
            self._heading.show(Content())
            return
        signals = self._signals[self._on_source]
        facts = [
            f"{len(signal.channels):,} ch",
            rate_text(signal.rate) if signal.rate else count(signal.length, "timestamp"),
            amount(signal.stop - signal.start, "seconds"),
        ]
        self._heading.show(
            plain(f"{signals.index(signal) + 1}/{len(signals)} ", QUIET)
            + plain(one_line(signal.name), "bold")
            + plain(f" · {' · '.join(facts)}", QUIET)
        )
