"""What the tabs that show one signal have in common."""

from collections.abc import Callable
from dataclasses import dataclass, field

from textual.containers import Vertical
from textual.content import Content
from textual.widget import Widget
from textual_plot import PlotWidget

from nwbtui.core.public_json import Failure
from nwbtui.sessions.view import Noise, Signal, noise
from nwbtui.tui.safe_text import BAD, QUIET, WARNING, failure_text, plain
from nwbtui.tui.view.requests import request
from nwbtui.tui.widgets.pane import Caption

FLAG_STYLES = {"flat": WARNING, "saturated": BAD, "": ""}


@dataclass
class Place:
    """Where the user is. The tabs share it, so each opens on the channel that the last one left."""

    signal: Signal | None = None
    channel: int = 0
    noises: dict[Signal, list[Noise]] = field(default_factory=dict)


class Plot(PlotWidget, can_focus=False, inherit_bindings=False):
    """textual-plot takes Rich styles and knows no themes, so `paint` runs again when the theme changes."""

    COMPONENT_CLASSES = {f"plot--{name}" for name in ("plain", "chosen", "ttl", "guide", "flat", "saturated")}

    def __init__(self, paint: Callable[[], None], resized: Callable[[], None], left: int) -> None:
        super().__init__(allow_pan_and_zoom=False)
        self._paint, self._resized, self._left = paint, resized, left

    def on_mount(self) -> None:
        self.margin_top, self.margin_bottom, self.margin_left = 0, 1, self._left
        self.app.theme_changed_signal.subscribe(self, lambda theme: self.call_after_refresh(self._paint))

    def on_resize(self) -> None:
        self._resized()

    @property
    def room(self) -> tuple[int, int]:
        """The columns and rows inside the frame."""
        return self.size.width - self._left - 2, self.size.height - 3

    def ink(self, name: str) -> str:
        return str(self.get_component_rich_style(f"plot--{name}"))


class SignalTab(Vertical):
    """Its `body`, with a line of remarks below; or a notice in their place."""

    def __init__(self, name: str, place: Place, body: Widget) -> None:
        super().__init__(id=f"look-{name}")
        self.place = place
        self.notice, self.remarks = Caption("notice"), Caption("remarks")
        self.compose_add_child(self.notice)
        self.compose_add_child(body)
        self.compose_add_child(self.remarks)

    def enter(self) -> None:
        """The tab has come into view, or the signal has changed."""
        raise NotImplementedError

    def say(self, text: Content) -> None:
        """The notice covers the body, which so keeps its size. An empty text takes it away."""
        self.notice.show(text)

    def fail(self, failure: Failure) -> None:
        self.say(failure_text(failure))

    def move(self, channels: int) -> None:
        if signal := self.place.signal:
            self.place.channel = max(0, min(self.place.channel + channels, len(signal.channels) - 1))

    @property
    def noises(self) -> list[Noise]:
        return self.place.noises.get(self.place.signal, []) if self.place.signal else []

    def measure(self, then: Callable[[], None]) -> None:
        signal = self.place.signal
        if signal is None or self.noises:
            then()
            return

        def done(found: list[Noise]) -> None:
            self.place.noises[signal] = found
            if signal is self.place.signal:
                then()

        self.say(plain("Measuring the noise…", QUIET))
        request(self, "noise", lambda checkpoint: noise(signal, checkpoint), done, self.fail)

    def action_flagged(self) -> None:
        if flagged := [each.channel for each in self.noises if each.flag]:
            self.place.channel = next((each for each in flagged if each > self.place.channel), flagged[0])
            self.enter()
