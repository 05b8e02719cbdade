"""The library's dialogs: a form of a few lines, and the choice of a kind."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList, Static

from nwbtui.core.library import NOUNS, Kind
from nwbtui.core.public_json import Failure
from nwbtui.tui.safe_text import failure_text, plain
from nwbtui.tui.widgets.pane import Caption

CLOSE = Binding("escape", "dismiss", "Close", id="library.form.close")


class Blank(NamedTuple):
    field: str
    label: str
    example: str
    text: str = ""


class Form(ModalScreen[None]):
    """Hands `save` only the lines that changed, so the rest keep their source. Stays open if they are refused."""

    BINDINGS = [
        CLOSE,
        Binding("up", "app.focus_previous", "Up", priority=True, id="library.form.up"),
        Binding("down", "app.focus_next", "Down", priority=True, id="library.form.down"),
    ]

    def __init__(
        self, heading: str, blanks: list[Blank], save: Callable[[dict[str, str]], Awaitable[Failure | None]]
    ) -> None:
        super().__init__()
        self._heading, self._save, self._saving = heading, save, False
        self._inputs = {each: Input(each.text, f"as in {each.example}", compact=True) for each in blanks}
        self._verdict = Caption("verdict")

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_title = plain(self._heading)
            dialog.border_subtitle = f"{'↑↓ move · ' * (len(self._inputs) > 1)}Enter confirms · Esc closes"
            for blank, line in self._inputs.items():
                yield Horizontal(Static(plain(blank.label)), line)
            yield self._verdict

    def on_input_submitted(self) -> None:
        changed = {
            blank.field: line.value for blank, line in self._inputs.items() if line.value != blank.text
        }
        if not changed:
            self.dismiss()
        elif not self._saving:
            self._saving = True
            # The app's worker, as closing the form must not cut a save short.
            self.app.run_worker(self._submit(changed))

    async def _submit(self, changed: dict[str, str]) -> None:
        failure = await self._save(changed)
        self._saving = False
        if not self.is_active:
            if failure:
                self.app.notify(failure_text(failure).plain, severity="error", markup=False)
        elif failure:
            self._verdict.show(failure_text(failure))
        else:
            self.dismiss()


class KindChooser(ModalScreen[Kind]):
    BINDINGS = [CLOSE]
    KINDS: tuple[Kind, ...] = ("subjects", "protocols", "people", "rigs", "lab")

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_title = "Add to the library"
            dialog.border_subtitle = "Enter chooses · Esc closes"
            yield OptionList(*(NOUNS[kind].capitalize() for kind in self.KINDS), compact=True)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(self.KINDS[event.option_index])
