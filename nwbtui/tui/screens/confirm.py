"""A yes-or-no question, before a step that throws work away."""

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Static

from nwbtui.tui import keys
from nwbtui.tui.wording import BUSY, plain


class Confirm(ModalScreen[bool]):
    BINDINGS = keys.CONFIRM

    def __init__(self, heading: str, question: str, yes: str, no: str) -> None:
        super().__init__()
        self._heading = heading
        key = f"bold {BUSY}"
        self._text = Content.assemble(
            plain(question), "\n\n", ("y", key), f" {yes}    ", ("n", key), f" {no}"
        )

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_title = plain(self._heading)
            yield Static(self._text)
