"""The library: search it, and add, edit, delete, export and import entries."""

import asyncio
import logging
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Footer, Input

from nwbtui.core.ages import in_words
from nwbtui.core.errors import NwbtuiError, unexpected
from nwbtui.core.library import KIND_FIELDS, NAME, NOUNS, Entry, Kind, search, summary_of
from nwbtui.core.public_json import Failure
from nwbtui.core.text import count
from nwbtui.sessions.fields import label_of
from nwbtui.sessions.library import NAME_EXAMPLES, example_of
from nwbtui.tui.library.forms import Blank, Form, KindChooser
from nwbtui.tui.safe_text import GOOD, QUIET, failure_text, lines, one_line, plain, short_paths
from nwbtui.tui.screens.confirm import Confirm
from nwbtui.tui.widgets.pane import Caption
from nwbtui.tui.widgets.table import Column, Row, Table

if TYPE_CHECKING:
    from nwbtui.sessions.library import Library

log = logging.getLogger(__name__)
Answer = TypeVar("Answer")
EMPTY = "The library is empty. It learns from each recording, and Ctrl+N adds an entry."
# Letters go to the search line, which always has the focus.
KEYS = [
    Binding("enter", "edit", "Edit", priority=True, id="library.edit"),
    Binding("ctrl+n", "add", "Add", priority=True, id="library.add"),
    Binding("ctrl+d", "delete", "Delete", priority=True, id="library.delete"),
    Binding("ctrl+s", "export", "Export", priority=True, id="library.export"),
    Binding("ctrl+o", "import", "Import", priority=True, id="library.import"),
    Binding("escape", "dismiss", "Close", id="library.close"),
    Binding("up", "move(-1)", "Up", show=False, priority=True, id="library.up"),
    Binding("down", "move(1)", "Down", show=False, priority=True, id="library.down"),
    Binding("pageup", "page(-1)", "Page up", show=False, priority=True, id="library.page_up"),
    Binding("pagedown", "page(1)", "Page down", show=False, priority=True, id="library.page_down"),
]


class LibraryScreen(Screen[None]):
    BINDINGS = [*KEYS]
    AUTO_FOCUS = "Input"

    def __init__(self) -> None:
        super().__init__()
        self._entries: list[Entry] | None = None
        self._shown: list[Entry] = []
        self._frame = Vertical(id="library")
        self._search = Input(placeholder="Type to search", compact=True)
        self._table = Table(
            Column("Kind"), Column("Name", least=24), Column("Values", least=10, stretch=True)
        )
        self._table.can_focus = False
        self._notice, self._detail = Caption("notice"), Caption("detail")

    def compose(self) -> ComposeResult:
        with self._frame:
            self._frame.border_title = "Library"
            yield from (self._search, self._notice, self._table, self._detail)
        yield Footer(show_command_palette=False)

    def on_mount(self) -> None:
        self.run_worker(self._load())

    def on_input_changed(self, event: Input.Changed) -> None:
        if event.input.has_focus:
            self._draw(cursor=0)

    def on_table_moved(self) -> None:
        entry = self._entry()
        self._detail.show(
            lines(
                plain(f"{label_of(field)}: ", QUIET)
                + plain(one_line(in_words(field, value.text)))
                + plain(f"  ({short_paths(value.source)})", QUIET)
                for field, value in (entry.values if entry else {}).items()
            )
        )

    def action_move(self, rows: int) -> None:
        self._table.action_move(rows)

    def action_page(self, pages: int) -> None:
        self._table.action_page(pages)

    def action_edit(self) -> None:
        if entry := self._entry():
            blanks = _blanks(entry.kind, {field: value.text for field, value in entry.values.items()})
            self._ask(
                f"{NOUNS[entry.kind].capitalize()} {entry.name}",
                blanks,
                lambda library, changed: library.set(entry.kind, entry.name, changed),
            )

    def action_add(self) -> None:
        def describe(kind: Kind | None) -> None:
            if kind:
                self._ask(
                    f"New {NOUNS[kind]}",
                    [Blank(NAME, "name", NAME_EXAMPLES[kind]), *_blanks(kind, {})],
                    lambda library, texts: library.set(kind, texts.pop(NAME, ""), texts, new=True),
                )

        self.app.push_screen(KindChooser(), describe)

    def action_delete(self) -> None:
        if not (entry := self._entry()):
            return

        async def delete(sure: bool | None) -> None:
            if sure:
                failure = await self._change(
                    lambda library: f"Deleted {library.remove(entry.kind, entry.name).name}."
                )
                if failure:
                    self._notice.show(failure_text(failure))

        question = f"Delete the {NOUNS[entry.kind]} {entry.name} from the library?"
        self.app.push_screen(Confirm("Delete", question, "Delete it", "Keep it"), delete)

    def action_export(self) -> None:
        self._ask_for_file("Export", "Exported {} to {}.", lambda library, path: library.export(path))

    def action_import(self) -> None:
        self._ask_for_file("Import", "Imported {} from {}.", lambda library, path: library.import_from(path))

    def _ask_for_file(self, heading: str, done: str, act: Callable[["Library", Path], int]) -> None:
        def run(library: "Library", texts: dict[str, str]) -> str:
            path = Path(texts["file"].strip().strip("'\"")).expanduser().absolute()
            return done.format(count(act(library, path), "entry", "entries"), short_paths(path))

        self._ask(f"{heading} the library", [Blank("file", "YAML file", "~/library.yaml")], run)

    def _ask(
        self, heading: str, blanks: list[Blank], act: Callable[["Library", dict[str, str]], Entry | str]
    ) -> None:
        self.app.push_screen(Form(heading, blanks, lambda texts: self._change(lambda each: act(each, texts))))

    async def _change(self, act: Callable[["Library"], Entry | str]) -> Failure | None:
        """`act` gives the entry that it saved, or else what to tell the user."""
        answer = await asyncio.to_thread(_with_library, lambda library: (act(library), library.entries()))
        if isinstance(answer, Failure):
            return answer
        outcome, self._entries = answer
        if isinstance(outcome, str) or not search([outcome], self._search.value):
            with self.prevent(Input.Changed):
                self._search.value = ""
        shown = search(self._entries, self._search.value)
        self._draw(shown.index(outcome) if isinstance(outcome, Entry) and outcome in shown else None)
        self._notice.show(plain(outcome if isinstance(outcome, str) else f"Saved {outcome.name}.", GOOD))
        return None

    async def _load(self) -> None:
        answer = await asyncio.to_thread(_with_library, lambda library: library.entries())
        if isinstance(answer, Failure):
            self._notice.show(failure_text(answer))
        else:
            self._entries = answer
            self._draw()

    def _draw(self, cursor: int | None = None) -> None:
        if self._entries is None:
            return
        self._shown = search(self._entries, self._search.value)
        rows = [Row((NOUNS[entry.kind], QUIET), entry.name, summary_of(entry)) for entry in self._shown]
        self._table.fill(rows, cursor)
        total = count(len(self._entries), "entry", "entries")
        self._frame.border_subtitle = f"{len(rows):,} of {total}" if self._search.value else total
        self._notice.show(Content() if rows else plain("Nothing matches." if self._entries else EMPTY, QUIET))
        self.on_table_moved()

    def _entry(self) -> Entry | None:
        return self._shown[self._table.cursor] if self._shown else None


def _blanks(kind: Kind, texts: dict[str, str]) -> list[Blank]:
    return [Blank(f, label_of(f), example_of(f), one_line(texts.get(f, ""))) for f in KIND_FIELDS[kind]]


def _with_library(act: Callable[["Library"], Answer]) -> Answer | Failure:
    from nwbtui.sessions.library import open_library

    try:
        with open_library() as library:
            return act(library)
    except NwbtuiError as error:
        return error.failure
    except Exception as error:
        log.exception("The app failed on the library")
        return unexpected("the library", error).failure
