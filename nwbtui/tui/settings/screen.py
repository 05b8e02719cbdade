"""The settings that a lab sets on its first day, checked as they are typed."""

import asyncio
from collections.abc import Callable

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.screen import ModalScreen
from textual.suggester import SuggestFromList
from textual.widgets import Input, Static

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.settings import settings_file
from nwbtui.tui import keys
from nwbtui.tui.safe_text import BAD, QUIET, failure_text, lines, plain, short_paths
from nwbtui.tui.settings.form_state import MODEL, PROVIDERS, Outlook, Preferences
from nwbtui.tui.state.backend import REQUESTS
from nwbtui.tui.widgets.pane import Caption

# Each setting's label, and what its empty line shows.
LINES = {
    "output_dir": ("Output folder", "~/NWB, unless you give another"),
    "timezone": ("Time zone", "the rig's, as in Europe/Berlin or New York"),
    "lab": ("Lab", "not set"),
    "institution": ("Institution", "not set"),
    "provider": ("Model provider", "none, anthropic or openai"),
    "name": ("Model name", "the provider's default"),
    "base_url": ("Model base URL", "the provider's own, or as in http://localhost:11434/v1"),
}


class SettingsScreen(ModalScreen[None]):
    """Nothing is saved until Enter, and then all or none. `saved` is called once the backend has the settings."""

    BINDINGS = keys.SETTINGS

    def __init__(self, preferences: Preferences, saved: Callable[[], None]) -> None:
        super().__init__()
        self._preferences, self._saved, self._saving = preferences, saved, False
        self._inputs = {
            name: Input(placeholder=empty, compact=True, id=name, disabled=True)
            for name, (_, empty) in LINES.items()
        }
        self._inputs["provider"].suggester = SuggestFromList(PROVIDERS, case_sensitive=False)
        self._outlook = Outlook({}, {})
        self._verdict = Caption("verdict")

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_title = "Settings"
            dialog.border_subtitle = plain(
                f"↑↓ move · Enter saves · {keys.hints(('settings.close', 'closes'))}"
            )
            for name, line in self._inputs.items():
                yield Horizontal(Static(LINES[name][0]), line, classes=name)
            yield self._verdict
            yield Static(plain(f"Kept in {short_paths(settings_file())}", QUIET))

    async def on_mount(self) -> None:
        try:
            await asyncio.to_thread(self._preferences.read)
        except NwbtuiError as error:
            self._verdict.show(failure_text(error.failure))
            return
        for name, line in self._inputs.items():
            line.value, line.disabled = self._preferences.saved[name], False
        self.set_focus(self._inputs["output_dir"])
        self.on_input_changed()

    @property
    def _texts(self) -> dict[str, str]:
        return {name: line.value for name, line in self._inputs.items()}

    def on_input_changed(self) -> None:
        # Not yet called, as the next key may cancel the worker before it starts.
        self.run_worker(self._check, group="check", exclusive=True)  # type: ignore[arg-type]

    async def _check(self) -> None:
        try:
            self._outlook = await asyncio.to_thread(self._preferences.foresee, self._texts)
        except NwbtuiError as error:
            self._verdict.show(failure_text(error.failure))
        else:
            self._draw()

    def on_descendant_focus(self) -> None:
        self._draw()

    def _draw(self) -> None:
        effects, refusals = self._outlook
        if not effects or not (here := self.focused and self.focused.id):
            return
        for name, line in self._inputs.items():
            line.set_class(name in refusals, "-refused")
        said = [plain(f"✗ {LINES[name][0]}: {short_paths(why)}", BAD) for name, why in refusals.items()]
        if not refusals.keys() & (MODEL if here in MODEL else {here}):
            said.append(plain(short_paths(effects[here])))
        self._verdict.show(lines(said))

    def on_input_submitted(self) -> None:
        if self._texts == self._preferences.saved:
            self.dismiss()
        elif not self._saving:
            self._saving = True
            # The app's worker, as closing the screen must not cut a save short.
            self.app.run_worker(self._save(), group=REQUESTS)

    async def _save(self) -> None:
        try:
            remarks = await self._preferences.save(self._texts)
        except NwbtuiError as error:
            self.app.notify(plain(f"Not saved. {short_paths(error)}").plain, severity="error", markup=False)
        else:
            self._saved()
            self.app.notify(plain(short_paths(" ".join(remarks))).plain, markup=False)
            if self.is_active:
                self.dismiss()
        self._saving = False
