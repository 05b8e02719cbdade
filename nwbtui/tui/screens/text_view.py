"""A long text, over the main screen."""

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Static

from nwbtui.tui import keys
from nwbtui.tui.safe_text import plain


class Reader(ModalScreen[None]):
    BINDINGS = keys.READER

    def __init__(self, heading: str, text: Content) -> None:
        super().__init__()
        self._heading, self._text = heading, text

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="dialog") as dialog:
            dialog.border_title = plain(self._heading)
            dialog.border_subtitle = plain(f"↑ ↓ scroll · {keys.hints(('reader.close', 'closes'))}")
            yield Static(self._text)
