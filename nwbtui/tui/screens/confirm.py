"""A yes-or-no question, before a step that throws work away."""

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Static

from nwbtui.tui import keys
from nwbtui.tui.safe_text import BUSY, plain


class Confirm(ModalScreen[bool]):
    BINDINGS = keys.CONFIRM

    def __init__(self, heading: str, question: str | Content, yes: str, no: str) -> None:
        super().__init__()
        self._heading = heading
        key = f"bold {BUSY}"
        self._text = Content.assemble(
            plain(question) if isinstance(question, str) else question,
            "\n\n",
            plain(keys.first_key("confirm.yes"), key),
            f" {yes}    ",
            plain(keys.first_key("confirm.no"), key),
            f" {no}",
        )

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="dialog") as dialog:
            dialog.border_title = plain(self._heading)
            yield Static(self._text)
