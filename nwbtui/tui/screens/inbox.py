"""What waits for a person, from any folder. It knows only entries, so any kind of them can be listed."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from textual.app import ComposeResult
from textual.containers import Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Input

from nwbtui.core.board import MOST_TEXT_CHARACTERS
from nwbtui.tui import keys
from nwbtui.tui.safe_text import lines, one_line, plain, short_paths
from nwbtui.tui.state.inbox import InboxItem
from nwbtui.tui.widgets.pane import Caption
from nwbtui.tui.widgets.table import Column, Row, Table

COLUMNS = (Column("Kind"), Column("About", least=14, keep="end"), Column("What", least=36, stretch=True))


class InboxScreen(ModalScreen[InboxItem]):
    """Closes with the entry to go to. `act` is given an entry, and one of its `actions`."""

    BINDINGS = keys.INBOX

    def __init__(self, entries: Sequence[InboxItem], act: Callable[[InboxItem, str], None]) -> None:
        super().__init__()
        self._entries, self._act = entries, act
        self._table, self._detail = Table(*COLUMNS), Caption()
        self._frame = Vertical(classes="dialog")
        self._reader = VerticalScroll(self._detail)
        self._line = Input(compact=True, max_length=MOST_TEXT_CHARACTERS)
        self._line.display = False
        self._replying_to: InboxItem | None = None

    def compose(self) -> ComposeResult:
        with self._frame:
            yield from (self._table, self._reader, self._line)

    @property
    def entry(self) -> InboxItem | None:
        return self._entries[self._table.cursor] if self._entries else None

    def on_mount(self) -> None:
        self._draw()

    def show(self, entries: Sequence[InboxItem]) -> None:
        if entries != self._entries:
            here = self.entry and self.entry.key
            self._entries = entries
            self._draw(next((n for n, each in enumerate(entries) if each.key == here), None))

    def _draw(self, cursor: int | None = None) -> None:
        rows = [Row((each.label, each.tone), each.about, short_paths(each.text)) for each in self._entries]
        self._table.fill(rows, cursor)
        self._frame.border_title = plain(f"Inbox ({len(rows):,})")
        self.on_table_moved()

    def on_table_moved(self) -> None:
        ways = []
        if entry := self.entry:
            notes = (plain(short_paths(note)) for note in entry.notes)
            self._detail.show(lines([plain(short_paths(entry.text), f"bold {entry.tone}"), *notes]))
            ways += [("inbox.open", "opens the chat")] if entry.session_id else []
            ways += [(f"inbox.{name}", verb) for name, verb in entry.actions.items()]
        else:
            self._detail.show(plain("Nothing is waiting for you."))
        self._reader.scroll_home(animate=False)
        if to := self._replying_to:
            hints = f"Enter sends to {one_line(to.about)} · {keys.hints(('inbox.close', 'goes back'))}"
        else:
            hints = keys.hints(*ways, ("inbox.close", "closes"))
        self._frame.border_subtitle = plain(hints)

    def action_open(self) -> None:
        if self.entry and self.entry.same:
            self._reply_to(self.entry)
        elif self.entry and self.entry.session_id:
            self.dismiss(self.entry)

    def action_act(self, name: str) -> None:
        if self.entry and name in self.entry.actions:
            if self.entry.kind != "incident" and name == "retry":
                self._reply_to(self.entry)
            else:
                self._act(self.entry, name)

    async def action_dismiss(self, result: InboxItem | None = None) -> None:
        if self._replying_to:
            self._reply_to(None)
        else:
            await super().action_dismiss(result)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if self._replying_to and event.value.strip():
            self._act(replace(self._replying_to, reply=event.value), "retry")
            self._reply_to(None)

    def _reply_to(self, entry: InboxItem | None) -> None:
        self._replying_to = entry
        self._line.value, self._line.display = "", entry is not None
        self.set_focus(self._line if entry else self._table)
        self.on_table_moved()
