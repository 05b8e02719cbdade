"""The main screen: passes what the user does to the desk, and what the desk knows to the panes."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Iterable

from textual.app import ComposeResult
from textual.screen import Screen
from textual.widgets import Footer, Input
from textual.worker import get_current_worker

from nwbtui.core.shapes import Value
from nwbtui.tui import keys
from nwbtui.tui.desk import Desk
from nwbtui.tui.recording import Recording, State
from nwbtui.tui.screens.confirm import Confirm
from nwbtui.tui.screens.editor import ValueEditor
from nwbtui.tui.screens.help import help_text
from nwbtui.tui.screens.reader import Reader
from nwbtui.tui.widgets.browser import Browser, problems_text
from nwbtui.tui.widgets.chat import Chat
from nwbtui.tui.widgets.metadata import Metadata
from nwbtui.tui.widgets.pane import SessionPane
from nwbtui.tui.widgets.panes import Panes
from nwbtui.tui.widgets.status import StatusLine
from nwbtui.tui.widgets.tabs import PaneTabs
from nwbtui.tui.widgets.title import TitleBar
from nwbtui.tui.widgets.validation import Validation

POLL_SECONDS = 0.25
REQUESTS = "requests"


class MainScreen(Screen[None]):
    BINDINGS = keys.MAIN
    AUTO_FOCUS = "Browser Table"

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self.desk = desk
        self.panes = Panes()
        self.shown: Recording | None = None
        self._wake = asyncio.Event()

    def compose(self) -> ComposeResult:
        yield TitleBar(self.desk.folder, self.desk.output_dir)
        yield PaneTabs()
        yield self.panes
        yield StatusLine()
        yield Footer()

    def on_mount(self) -> None:
        self._show()
        self.call_after_refresh(self._begin)

    def _begin(self) -> None:
        self.action_rescan()
        self.run_worker(self._follow(), group="follow")

    async def _follow(self) -> None:
        while True:
            self._wake.clear()
            await self._catch_up()
            eager = self.desk.scanning or self.desk.is_thinking(self.shown)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(POLL_SECONDS / 3 if eager else POLL_SECONDS):
                    await self._wake.wait()

    async def _catch_up(self, *also: Recording) -> None:
        self._show({*await self.desk.refresh(self.shown), *also})

    def _show(self, changed: Iterable[Recording] = ()) -> None:
        # The store may answer while the screen is being taken down, and a quick quit leaves it half built.
        if not self.app.is_running or not all(
            self.query(kind) for kind in (Chat, StatusLine, PaneTabs, TitleBar)
        ):
            return
        browser = self.query_one(Browser)
        browser.show(self.desk, changed)
        self.shown = browser.highlighted
        for pane in self.query(SessionPane):
            pane.show(self.shown)
        self.query_one(Chat).show_folder(self.desk)
        self.query_one(Chat).show_thinking(self.desk.is_thinking(self.shown))
        self.query_one(StatusLine).show(self.shown, self.desk)
        self.query_one(TitleBar).show(self.desk.model, self.shown)
        self.query_one(PaneTabs).show(self.panes.active, self.shown)

    def _request(self, recording: Recording, request: Callable[[], Awaitable[object]]) -> None:
        async def send() -> None:
            await request()
            await self._catch_up(recording)
            if recording.failure and recording is self.shown:
                self.panes.reveal("chat")

        self.run_worker(send(), group=REQUESTS)

    def on_browser_moved(self) -> None:
        self._show()
        self._wake.set()

    def on_panes_changed(self) -> None:
        self._show()

    def on_pane_tabs_chosen(self, event: PaneTabs.Chosen) -> None:
        self.panes.open(event.name)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        recording, text = self.shown, event.value.strip()
        if recording and (session := recording.session):
            if text:
                self._request(recording, lambda: self.desk.say(recording, session, text))
        elif not text or (recording and recording.failure and text.casefold() == "retry"):
            self.action_convert()
        else:
            event.input.insert(event.value, 0)
            self.notify(f"Start the conversion first, with {keys.key_of('convert')}. Then send this.")

    def on_metadata_edit(self, event: Metadata.Edit) -> None:
        if not (recording := self.shown) or not (session := recording.session):
            return

        def save(text: str) -> None:
            async def request() -> None:
                editor.answer(await self.desk.set_value(recording, session, event.field, text))

            self._request(recording, request)

        editor = ValueEditor(event.field, session.metadata.get(event.field, Value()), save)
        self.app.push_screen(editor)

    def on_validation_read(self, event: Validation.Read) -> None:
        self.app.push_screen(Reader("Issue", event.text))

    def action_open(self, name: str) -> None:
        self.panes.open(name)

    def action_step(self, step: int) -> None:
        self.panes.step(step)

    def action_convert(self) -> None:
        if not (recording := self.shown) or recording.opening:
            return
        began_in = self.panes.active

        async def request() -> None:
            await self.desk.convert(recording)
            await self._catch_up()
            recording.opening = False
            if recording is not self.shown or self.panes.active != began_in or recording.failure:
                return
            if recording.state is State.NEEDS_YOU:
                self.panes.open("chat")
            elif recording.state in (State.DONE, State.CRITICAL, State.PARTIAL):
                self.panes.open("receipt" if recording.state is State.PARTIAL else "validation")
            else:
                self.panes.reveal("chat")

        recording.opening, recording.failure = True, None
        self._show([recording])
        self._request(recording, request)

    def action_cancel(self) -> None:
        if not (recording := self.shown) or not (session := recording.session) or not session.running:
            self.notify("This recording is not being converted.")
            return

        def answered(sure: bool | None) -> None:
            if sure:
                self._request(recording, lambda: self.desk.cancel(recording, session))

        question = (
            f"Stop converting {recording.name}? Your answers are kept; the writing starts over next time."
        )
        self.app.push_screen(Confirm("Cancel the conversion", question, "stop it", "carry on"), answered)

    def action_rescan(self) -> None:
        scan = self.desk.new_scan()

        def run() -> None:
            worker = get_current_worker()
            scan.run(lambda: worker.is_cancelled)

        self.run_worker(run, group="scan", thread=True, exclusive=True)
        self._wake.set()

    def action_library(self) -> None:
        from nwbtui.tui.screens.library import LibraryScreen

        self.app.push_screen(LibraryScreen())

    def action_problems(self) -> None:
        self.app.push_screen(Reader("Problems", problems_text(self.desk)))

    def action_help(self) -> None:
        self.app.push_screen(Reader("Help", help_text()))
