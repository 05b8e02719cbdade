"""The recipe: what one session teaches, each entry with its evidence, and the questions that are left."""

import asyncio
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import click
from textual.app import ComposeResult, SuspendNotSupported
from textual.binding import Binding
from textual.containers import Vertical
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Footer, Input

from nwbtui.core.session import Session
from nwbtui.core.text import count
from nwbtui.tui.keys import key_names
from nwbtui.tui.review.backend import failure_of
from nwbtui.tui.safe_text import (
    BAD,
    BUSY,
    GOOD,
    QUIET,
    WARNING,
    failure_text,
    lines,
    one_line,
    plain,
    short_paths,
)
from nwbtui.tui.screens.confirm import Confirm
from nwbtui.tui.screens.text_view import Reader
from nwbtui.tui.state.backend import Backend
from nwbtui.tui.widgets.pane import Caption
from nwbtui.tui.widgets.table import Column, Row, Table

if TYPE_CHECKING:
    from nwbtui.tui.recipe.state import Item, RecipeState

Reply = TypeVar("Reply")
HINT = 'Answer, or state: "line 3 is reward", "imec0 is in VISp", "lab: …"'
LOOKING = "Trying each table, task log and video of this session against each line…"
# Letters go to the line for answers, which always has the focus.
SAVE = Binding("ctrl+s", "save", "Save", id="recipe.save")
EDIT = Binding("ctrl+e", "edit", "Editor", priority=True, id="recipe.edit")
KEYS = [
    SAVE,
    Binding("ctrl+d", "drop", "Take out", priority=True, id="recipe.drop"),
    Binding("ctrl+o", "read", "As text", id="recipe.text"),
    EDIT,
    Binding("escape", "close", "Close", id="recipe.close"),
    Binding("up", "move(-1)", "Up", show=False, id="recipe.up"),
    Binding("down", "move(1)", "Down", show=False, id="recipe.down"),
]


class RecipeScreen(Screen[Path | None]):
    """`path` is a session's folder or its recording. It gives the file that was saved, if one was.

    What the user has `said` in the chat, and given for that `session`, is taken into the recipe.
    """

    BINDINGS = [*KEYS]
    AUTO_FOCUS = "Input"

    def __init__(
        self, backend: Backend, path: Path, session: Session | None = None, said: Sequence[str] = ()
    ) -> None:
        super().__init__()
        self._backend, self._path, self._session, self._said = backend, path, session, said
        self._state: RecipeState | None = None
        self._items: list[Item] = []
        self._is_ready = self._is_saving = False
        self._refused_text: str | None = None
        self._turn = asyncio.Lock()
        self._frame = Vertical(id="recipe")
        self._table = Table(Column(""), Column("Questions and entries", least=10, stretch=True))
        self._table.can_focus = False
        self._detail, self._notice = Caption("detail"), Caption("notice")
        self._input = Input(placeholder=HINT, compact=True, select_on_focus=False)

    def compose(self) -> ComposeResult:
        with self._frame:
            self._frame.border_title = "Recipe"
            yield from (self._table, self._detail, self._notice, self._input)
        yield Footer(show_command_palette=False)

    def on_mount(self) -> None:
        def begin() -> None:
            from nwbtui.tui.recipe.state import RecipeState

            self._state = RecipeState(self._backend, self._path)
            self._state.open(self._session, self._said)

        self._notice.show(plain(LOOKING, BUSY))
        self.run_worker(self._in_turn(begin))

    def on_unmount(self) -> None:
        if self._state:
            self._state.close()

    def on_table_moved(self) -> None:
        self._detail.show(_detail_of(self._item()))

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        text = event.value.strip()
        if self._is_saving:
            self.run_worker(self._save(text))
        elif text:
            self._input.value = ""
            self._change(lambda state: state.tell(text, self._item()), typed=text)
        else:
            self.action_move(1)

    def action_move(self, rows: int) -> None:
        self._table.action_move(rows)

    def action_drop(self) -> None:
        if item := self._item():
            self._change(lambda state: state.drop(item))

    def action_read(self) -> None:
        if self._state and self._is_ready:
            self.app.push_screen(Reader("The recipe as it would be saved", plain(self._state.text.rstrip())))

    def action_edit(self) -> None:
        if not (self._state and self._is_ready):
            return
        try:
            with self.app.suspend():
                edited = _edited(self._refused_text or self._state.text)
        except SuspendNotSupported:
            edited = click.ClickException("This terminal cannot hand over to an editor")
        if isinstance(edited, click.ClickException):
            self._notice.show(plain(f"✗ {edited.message}. Set EDITOR to the one that you use.", BAD))
        elif edited is not None:
            text = self._refused_text = edited

            def take(state: "RecipeState") -> None:
                state.take_text(text)
                self._refused_text = None

            self._change(take)

    def action_save(self) -> None:
        if self._is_saving:
            self.run_worker(self._save(self._input.value.strip()))
            return
        self._is_saving = True
        self._input.value = short_paths(self._state.place) if self._state and self._is_ready else ""
        self._input.action_end()
        self._notice.show(self._status())

    def action_close(self) -> None:
        if self._is_saving:
            self._is_saving, self._input.value = False, ""
            self._notice.show(self._status())
        elif self._state and (self._state.is_changed or self._refused_text):
            question = Confirm(
                "Close the recipe?", "What you have changed is not saved.", "Close it", "Go back"
            )
            self.app.push_screen(question, self._leave)
        else:
            self.dismiss()

    def _leave(self, is_sure: bool | None) -> None:
        if is_sure:
            self.dismiss()

    def _item(self) -> "Item | None":
        return self._items[self._table.cursor] if self._items else None

    def _change(self, change: Callable[["RecipeState"], None], typed: str = "") -> None:
        self.run_worker(self._with_state(change, typed))

    async def _with_state(self, work: Callable[["RecipeState"], Reply], typed: str = "") -> Reply | None:
        return await self._in_turn(
            lambda: work(self._state) if self._state and self._is_ready else None, typed
        )

    async def _in_turn(self, work: Callable[[], Reply], typed: str = "") -> Reply | None:
        """In the order of the keys. None after a failure, and words that were refused come back to be corrected."""
        async with self._turn:
            reply, failure = None, None
            try:
                reply = await asyncio.to_thread(work)
            except Exception as error:
                failure = failure_of(error, self._path)
            self._is_ready = bool(self._state and self._state.text)
            if self._state and self._is_ready:
                self._draw(self._state)
            if failure and typed and not self._input.value:
                self._input.insert(typed, 0)
            again = [plain(f"• {key_names(EDIT)[0]} opens your text again.")] * bool(self._refused_text)
            if failure or self._is_ready:
                self._notice.show(lines([failure_text(failure), *again]) if failure else self._status())
            return reply

    async def _save(self, given: str) -> None:
        is_taken = await self._with_state(lambda state: state.would_replace(given))
        question = Confirm(
            "Replace that recipe?",
            "That file has a recipe which this one did not start from.",
            "Replace it",
            "Go back",
        )
        if is_taken is None or (is_taken and not await self.app.push_screen_wait(question)):
            return
        if (saved := await self._with_state(lambda state: state.save(given))) and self.is_current:
            self.dismiss(saved)

    def _draw(self, state: "RecipeState") -> None:
        before, self._items = self._item(), state.items
        # The cursor stays on its row, or goes on to the question that has taken its place.
        at = self._items.index(before) if before in self._items else self._table.cursor
        is_answered = before and not before.key and before not in self._items
        if is_answered and not (at < len(self._items) and _is_question(self._items[at])):
            at = 0
        self._table.fill([Row(_mark_of(each), each.text) for each in self._items], at)
        folder, top = state.folder, self._backend.folder
        name = folder.relative_to(top) if top in folder.parents else folder.name
        self._frame.border_title = plain(one_line(f"Recipe, learned from {name}"))
        self.on_table_moved()

    def _status(self) -> Content:
        if self._is_saving:
            asked = plain("Save it as this file? Enter saves, or type another place first.", BUSY)
            left = plain("Your text from the editor has a mistake, and is left out.", WARNING)
            return lines([left, asked]) if self._refused_text else asked
        if not (self._state and self._is_ready):
            return plain(LOOKING, BUSY)
        number, save = sum(map(_is_question, self._items)), key_names(SAVE)[0]
        status = f"{count(number, 'question')}. Enter passes one over, and {save} saves at any time."
        said = [plain(self._state.disclosure, WARNING)] * bool(self._state.disclosure)
        return lines(
            [*said, plain(status, QUIET) if number else plain(f"No question is left. {save} saves.", GOOD)]
        )


def _edited(text: str) -> str | click.ClickException | None:
    """A failure is given back, as the app would stay suspended if it were raised."""
    try:
        return click.edit(text, extension=".yaml")
    except click.ClickException as error:
        return error


def _is_question(item: "Item") -> bool:
    return bool(item.question and not item.key)


def _mark_of(item: "Item") -> tuple[str, str]:
    if item.key:
        return ("✓", GOOD) if item.evidence else ("·", QUIET)
    return ("?", WARNING) if item.question else ("!", WARNING)


def _detail_of(item: "Item | None") -> Content:
    if not item:
        return Content()
    if item.key:
        why = f"Because {item.evidence}." if item.evidence else "It is as the recipe's text has it."
        return lines([plain(item.text, "bold"), plain(why)])
    choices = item.question.choices if item.question else []
    numbered = "   ".join(f"{at}. {each}" for at, each in enumerate(choices, 1))
    return lines([plain(item.text, "bold"), *[plain(numbered, BUSY)] * bool(numbered)])
