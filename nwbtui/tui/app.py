"""The app: its themes and keys, its command palette and its way out. The work is on the main screen."""

import asyncio
import gc
import os
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from rich.text import Text
from textual import events
from textual.app import App, SystemCommand
from textual.filter import LineFilter, Monochrome
from textual.screen import Screen

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.public_json import Failure
from nwbtui.core.settings import Settings, load_settings, save_settings, settings_folder
from nwbtui.core.text import count, printable
from nwbtui.tui import keys
from nwbtui.tui.ascii import AsciiOnly, wants_ascii
from nwbtui.tui.keymap import Keymap, adopt, check_keymap, read_keymap
from nwbtui.tui.screens.main import MainScreen
from nwbtui.tui.state.backend import REQUESTS, Backend
from nwbtui.tui.state.queue import Queue
from nwbtui.tui.themes import COLOURLESS, FewColours, load_themes, themes_folder

# How long quitting waits for an answer that was just typed to reach the store.
PARTING_SECONDS = 5
MOST_NAMED = 5
# Python's own 10 goes through Textual's caches every few dozen keys, which takes up to 45 ms.
FULL_COLLECTION_EVERY = 500
# The screen waits this long for a busy thread, each time that it has let go of the interpreter.
SWITCH_SECONDS = 0.0005


class NwbtuiApp(App[None]):
    TITLE = "nwbtui"
    CSS_PATH = [*sorted(Path(__file__).parent.rglob("[!.]*.tcss"))]
    BINDINGS = [keys.PALETTE, keys.QUIT]

    def __init__(
        self,
        folder: Path,
        output_dir: Path,
        *,
        output_given: bool = False,
        timezone: str | None = None,
        recipe: str | None = None,
        use_model: bool = True,
        theme: str = "dark",
        study: bool = True,
    ) -> None:
        """With `output_given`, `output_dir` holds for this run, whatever the settings say or come to say.

        It opens on the `study`, or else on the panes with their list of recordings, as it does for one file.
        """
        super().__init__()
        self.backend = Backend(folder, output_dir, timezone, use_model, recipe)
        self.queue = Queue(self.backend)
        self._first = "study" if study and not os.path.isfile(folder) else "recordings"  # noqa: PTH113
        # Every frame of an animation has to cross the SSH line.
        self.animation_level = "none"
        try:
            settings = load_settings()
        except NwbtuiError as error:
            settings = Settings()
            self.backend.notices.append(error.failure)
        self._output_given = output_given or self.backend.output_dir != settings.output_folder()
        # Textual takes an empty NO_COLOR as set, which the convention does not.
        self.no_color = bool(os.environ.get("NO_COLOR"))
        self._few_colours = FewColours(coloured=not self.no_color)
        self._ascii = [AsciiOnly()] if wants_ascii(settings.ascii) else []
        self._saving_theme = asyncio.Lock()
        self._choose_theme(theme)
        self._wanted_keys, failures = read_keymap(settings.keys)
        self.backend.notices += failures

    def _choose_theme(self, theme: str) -> None:
        themes, failures = load_themes(themes_folder(), settings_folder() / "themes")
        self.backend.notices += failures
        for each in (COLOURLESS, *themes.values()):
            self.register_theme(each)
        self._theme_names = list(themes) or ["textual-dark", "textual-light"]
        if theme not in themes:
            remedy = f"Set theme in settings.toml to one of: {', '.join(themes) or 'none is installed'}."
            failure = Failure(code="unknown_theme", message=f"There is no theme {theme}.", remedies=[remedy])
            self.backend.notices.append(failure)
            theme = self._theme_names[0]
        self.theme = COLOURLESS.name if self.no_color else theme

    def get_line_filters(self) -> Sequence[LineFilter]:
        if self.native_ansi_color:
            return [self._few_colours, *self._ascii]
        filters = [each for each in super().get_line_filters() if not isinstance(each, Monochrome)]
        return [*filters, *self._ascii]

    def on_load(self) -> None:
        if not self.is_headless:
            sys.setswitchinterval(SWITCH_SECONDS)
            gc.disable()
        self._remap(self._wanted_keys)

    def on_ready(self) -> None:
        if not self.is_headless:
            # What start-up made lives as long as the app, and going through it again would hold up a key.
            gc.freeze()
            gc.set_threshold(*gc.get_threshold()[:2], FULL_COLLECTION_EVERY)
            gc.enable()
        # The check imports every screen, which the first paint cannot wait for.
        if self._wanted_keys:
            self.run_worker(self._check_keys(), group="keys")

    async def _check_keys(self) -> None:
        keymap, failures = await asyncio.to_thread(check_keymap, self._wanted_keys)
        self.backend.notices += failures
        self._remap(keymap)

    def _remap(self, keymap: Keymap) -> None:
        adopt(keymap)
        # The footer finds the palette by its key.
        palette = keymap.get("palette", keys.PALETTE.key).split(",")[0]
        self.COMMAND_PALETTE_BINDING = palette  # type: ignore[misc]
        self.set_keymap(keymap)

    def refresh_bindings(self) -> None:
        # The keys are set before there is a screen.
        if self.screen_stack:
            super().refresh_bindings()

    async def on_event(self, event: events.Event) -> None:
        # Here, before it is passed on: a widget would get it too late for the keys that arrived with it.
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded and self.screen_stack:
            screen = self.screen
            if isinstance(screen, MainScreen) and await screen.steer(event):
                return
        await super().on_event(event)

    def get_default_screen(self) -> MainScreen:
        return MainScreen(self.backend, self.queue, self._output_given, self._first)

    def get_system_commands(self, screen: Screen[object]) -> Iterator[SystemCommand]:
        if isinstance(screen, MainScreen):
            for binding in keys.COMMANDS:
                meaning = f"{binding.tooltip} ({', '.join(keys.key_names(binding))})"
                yield SystemCommand(binding.description, meaning, partial(screen.run_action, binding.action))

    def action_next_theme(self) -> None:
        if self.no_color:
            self.notify("Themes are off while NO_COLOR is set.")
            return
        names = self._theme_names
        self.theme = names[(names.index(self.theme) + 1) % len(names)]
        self.run_worker(self._save_theme(), group=REQUESTS)

    async def _save_theme(self) -> None:
        async with self._saving_theme:
            try:
                await asyncio.to_thread(save_settings, {"theme": self.theme})
            except NwbtuiError as error:
                self.notify(printable(f"The theme is not saved. {error}"), severity="warning", markup=False)

    async def action_quit(self) -> None:
        self.run_worker(self._leave(), group="quit")

    async def _leave(self) -> None:
        requests = [asyncio.ensure_future(each.wait()) for each in self.workers if each.group == REQUESTS]
        if requests:
            await asyncio.wait(requests, timeout=PARTING_SECONDS)
        farewell = self.farewell()
        await self.queue.stop()
        await self.backend.stop_watching()
        self.exit(message=Text(farewell) if farewell else None)

    def farewell(self) -> str:
        """What quitting now would leave running, and what it would stop."""
        running = sum(recording.running for recording in self.backend.recordings.values())
        farewell = []
        if running:
            farewell.append(
                f"{count(running, 'conversion')} will carry on in the background. "
                "Open nwbtui again, or run `nwbtui sessions`, to see the progress."
            )
        if waiting := [self.queue.name_of(item) for item in self.queue.waiting]:
            names = ", ".join(waiting[:MOST_NAMED]) + (", …" if len(waiting) > MOST_NAMED else "")
            farewell.append(
                f"{count(len(waiting), 'queued recording')} will follow in turn: {printable(names)}. "
                "To stop that, open the queue here again and take them off."
            )
        if packing := sum(recording.packing for recording in self.backend.recordings.values()):
            farewell.append(f"Packing stops with the app, so {count(packing, 'session')} will not be packed.")
        if self.backend.watching:
            farewell.append(
                "Watching stops with the app. To watch with no screen, run `nwbtui watch FOLDER -o DIR`."
            )
        return "\n".join(farewell)
