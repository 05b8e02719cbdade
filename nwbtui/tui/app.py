"""The app: its themes, its command palette and its way out. The work is on the main screen."""

import asyncio
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from textual.app import App, SystemCommand
from textual.screen import Screen

from nwbtui.core.shapes import Failure
from nwbtui.core.text import count
from nwbtui.tui import keys
from nwbtui.tui.desk import Desk
from nwbtui.tui.screens.main import REQUESTS, MainScreen
from nwbtui.tui.themes import load_themes, themes_folder

# How long quitting waits for an answer that was just typed to reach the store.
PARTING_SECONDS = 5


class NwbtuiApp(App[None]):
    TITLE = "nwbtui"
    CSS_PATH = [*sorted(Path(__file__).parent.rglob("[!.]*.tcss"))]
    BINDINGS = [keys.PALETTE]

    def __init__(
        self,
        folder: Path,
        output_dir: Path,
        *,
        timezone: str | None = None,
        use_model: bool = True,
        theme: str = "dark",
    ) -> None:
        super().__init__()
        self.desk = Desk(folder, output_dir, timezone, use_model)
        # Every frame of an animation has to cross the SSH line.
        self.animation_level = "none"
        themes, self.desk.notices = load_themes(themes_folder())
        for each in themes.values():
            self.register_theme(each)
        self._theme_names = list(themes) or ["textual-dark", "textual-light"]
        if theme not in themes:
            remedy = f"Set theme in settings.toml to one of: {', '.join(themes) or 'none is installed'}."
            failure = Failure(code="unknown_theme", message=f"There is no theme {theme}.", remedies=[remedy])
            self.desk.notices.append(failure)
        self.theme = theme if theme in themes else self._theme_names[0]

    def get_default_screen(self) -> MainScreen:
        return MainScreen(self.desk)

    def get_system_commands(self, screen: Screen[object]) -> Iterator[SystemCommand]:
        if isinstance(screen, MainScreen):
            for binding in keys.COMMANDS:
                meaning = f"{binding.tooltip} ({', '.join(keys.key_names(binding))})"
                yield SystemCommand(binding.description, meaning, partial(screen.run_action, binding.action))

    def action_next_theme(self) -> None:
        names = self._theme_names
        self.theme = names[(names.index(self.theme) + 1) % len(names)]

    async def action_quit(self) -> None:
        self.run_worker(self._leave(), group="quit")

    async def _leave(self) -> None:
        requests = [asyncio.ensure_future(each.wait()) for each in self.workers if each.group == REQUESTS]
        if requests:
            await asyncio.wait(requests, timeout=PARTING_SECONDS)
        running = sum(recording.running for recording in self.desk.recordings.values())
        farewell = (
            f"{count(running, 'conversion')} will carry on in the background. "
            "Open nwbtui again, or run `nwbtui sessions`, to see the progress."
        )
        self.exit(message=farewell if running else None)
