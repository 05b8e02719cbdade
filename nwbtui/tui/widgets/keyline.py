"""The main screen's footer. Textual's own mounts a widget for each key at every change, which holds up the next."""

from textual.binding import Binding
from textual.content import Content
from textual.events import Click
from textual.widget import Widget

from nwbtui.tui.safe_text import BUSY, QUIET, plain


class KeyLine(Widget):
    """It shows the keys that ask to be shown, or else those with the ids in `only`."""

    ALLOW_SELECT = False
    only: tuple[str, ...] = ()

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda screen: self.refresh())

    def on_unmount(self) -> None:
        self.screen.bindings_updated_signal.unsubscribe(self)

    def render(self) -> Content:
        return Content("").join(text for _, text in self._entries())

    def on_click(self, event: Click) -> None:
        edge = 0
        for key, text in self._entries():
            edge += text.cell_length
            if event.x < edge:
                if key:
                    self.app.simulate_key(key)
                return

    def _entries(self) -> list[tuple[str, Content]]:
        """Each key with its text: the first key of each action that fits, and the palette's at the right edge."""
        active = self.screen.active_bindings
        palette = active.get(self.app.COMMAND_PALETTE_BINDING)
        last = [(palette.binding.key, plain("▏", QUIET) + self._text(palette.binding))] if palette else []
        room = self.size.width - sum(text.cell_length for _, text in last)
        entries: dict[str, tuple[str, Content]] = {}
        chosen = [each for name in self.only for each in active.values() if each.binding.id == name]
        for each in chosen or (each for each in active.values() if each.binding.show):
            if each.binding.action not in entries:
                text = plain(" ") + self._text(each.binding)
                if text.cell_length <= room + 1:
                    entries[each.binding.action] = each.binding.key, text.truncate(room)
                    room = max(0, room - text.cell_length)
        return [*entries.values(), ("", plain(" " * room)), *last]

    def _text(self, binding: Binding) -> Content:
        return plain(self.app.get_key_display(binding), f"bold {BUSY}") + plain(f" {binding.description} ")
