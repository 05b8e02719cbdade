"""The chat's input line, with its history and its completions."""

from os.path import commonprefix

from textual.content import Content
from textual.events import Key
from textual.widgets import Input

from nwbtui.sessions.chat import Completion, completions
from nwbtui.tui import keys
from nwbtui.tui.safe_text import BUSY, QUIET, lines, plain

# More than this many are listed by name alone.
MOST_EXPLAINED = 4


class Composer(Input):
    BINDINGS = keys.COMPOSER

    def __init__(self) -> None:
        super().__init__(compact=True, select_on_focus=False)
        self.history: list[str] = []
        self._recalled: str | None = None
        self._back, self._unsent = 0, ""

    async def on_key(self, event: Key) -> None:
        """Textual runs a binding after the letters that arrived with it, as they do over a slow line."""
        if event.is_printable:
            return
        active = self.screen.active_bindings.get(event.key)
        if active and active.node is self and await self.app.run_action(active.binding.action, self):
            event.stop()
            event.prevent_default()

    async def action_submit(self) -> None:
        await super().action_submit()
        self.clear()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        # With nothing to complete, Tab goes on to the next pane.
        return action != "complete" or bool(completions(self.value))

    def action_complete(self) -> None:
        found = [each.line for each in completions(self.value)]
        shared = commonprefix(found)  # noqa: RUF071  (these are not paths)
        self._put(shared if len(shared) > len(self.value) else found[0])

    def action_recall(self, step: int) -> None:
        if self.value != self._recalled:
            self._back, self._unsent = 0, self.value
        entries = [self._unsent, *dict.fromkeys(reversed(self.history))]
        self._back = max(0, min(len(entries) - 1, self._back + step))
        self._recalled = entries[self._back]
        self._put(self._recalled)

    def _put(self, text: str) -> None:
        self.value, self.cursor_position = text, len(text)


def suggestions(text: str) -> Content:
    found = completions(text)
    if not found:
        return Content()
    if len(found) <= MOST_EXPLAINED and found[0].meaning:
        first, *rest = map(_explained, found)
        return lines([first + plain("  Tab", f"bold {QUIET}"), *rest])
    return plain(
        "  ".join(each.word.split()[0] if each.meaning else each.word for each in found), BUSY
    ) + plain("  Tab", f"bold {QUIET}")


def _explained(completion: Completion) -> Content:
    return plain(completion.word, BUSY) + plain(f"  {completion.meaning}", QUIET)
