"""Changing one metadata value."""

from collections.abc import Callable

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import Input, Static

from nwbtui.core.ages import in_words
from nwbtui.core.public_json import LIST_FIELDS, Failure, Value
from nwbtui.tui import keys
from nwbtui.tui.safe_text import QUIET, failure_text, one_line, plain
from nwbtui.tui.widgets.metadata import origin_text, title_of


class ValueEditor(ModalScreen[None]):
    """Stays open until `answer` is told that the value was taken, so that a refused one can be corrected."""

    BINDINGS = keys.EDITOR

    def __init__(self, field: str, value: Value, save: Callable[[str], None]) -> None:
        super().__init__()
        self._field, self._value, self._save = field, value, save
        self._text = one_line(in_words(field, value.text))

    def compose(self) -> ComposeResult:
        hint = "Put ; between several." if self._field in LIST_FIELDS else "Type it as you would say it."
        with Vertical(classes="dialog") as dialog:
            dialog.border_title = plain(title_of(self._field))
            dialog.border_subtitle = plain(f"Enter saves · {keys.hints(('editor.close', 'closes'))}")
            yield Static(origin_text(self._value))
            yield Input(self._text, compact=True)
            yield Static(plain(f"{hint} An empty line clears it.", QUIET), id="verdict")

    def on_input_submitted(self, event: Input.Submitted) -> None:
        # Saving an untouched value would put "user" in the place of its true source.
        if event.value == self._text:
            self.dismiss()
        else:
            self._save(event.value)

    def answer(self, failure: Failure | None) -> None:
        if not self.is_active:
            if failure:
                self.app.notify(failure_text(failure).plain, severity="error", markup=False)
        elif failure:
            self.query_one("#verdict", Static).update(failure_text(failure))
        else:
            self.dismiss()
