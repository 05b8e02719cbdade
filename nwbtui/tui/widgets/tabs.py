"""The panes by name and key, with a mark on those that want a look."""

from dataclasses import dataclass

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.events import Click
from textual.message import Message

from nwbtui.tui import keys
from nwbtui.tui.safe_text import BAD, QUIET, WARNING, plain
from nwbtui.tui.state.row import Recording, State
from nwbtui.tui.widgets.pane import Caption


class PaneTabs(Horizontal):
    @dataclass
    class Chosen(Message):
        name: str

    def __init__(self) -> None:
        super().__init__()
        self._tabs = {name: Caption() for name in keys.PANES}

    def compose(self) -> ComposeResult:
        yield from self._tabs.values()

    def show(self, active: str, recording: Recording | None) -> None:
        marks = _marks(recording)
        for name, tab in self._tabs.items():
            binding = keys.PANES[name]
            label = plain(f"{keys.key_names(binding)[0]} ", QUIET) + plain(binding.description)
            tab.show(label + plain(*marks.get(name, (" ", ""))))
            tab.set_class(name == active, "-active")

    def on_click(self, event: Click) -> None:
        for name, tab in self._tabs.items():
            if tab is event.widget:
                self.post_message(self.Chosen(name))


def _marks(recording: Recording | None) -> dict[str, tuple[str, str]]:
    marks = {}
    if session := recording.session if recording else None:
        if session.error or session.questions:
            marks["chat"] = ("✗", BAD) if session.error else ("?", WARNING)
        if any(output.status == "failed" for output in session.outputs):
            marks["validation"] = ("✗", BAD)
        if session.standing_receipt and not session.standing_receipt.holds_all_data:
            marks["receipt"] = ("!", WARNING)
    elif recording and recording.state in (State.CRITICAL, State.UNREADABLE):
        marks["validation"] = ("✗", BAD)
    return marks
