"""The main screen: passes what the user does to the backend, and what the backend knows to the panes."""

import asyncio
import contextlib
import gc
from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.events import Key, Paste
from textual.screen import Screen
from textual.widget import Widget
from textual.widgets import Input
from textual.worker import get_current_worker

from nwbtui.core.public_json import Failure, Value
from nwbtui.sessions.chat import for_recipe, is_question
from nwbtui.tui import keys
from nwbtui.tui.review.pane import Validation
from nwbtui.tui.safe_text import failure_text
from nwbtui.tui.screens.convert_actions import ConvertActions
from nwbtui.tui.screens.inbox import InboxScreen
from nwbtui.tui.screens.text_view import Reader
from nwbtui.tui.state.backend import REQUESTS, Backend
from nwbtui.tui.state.inbox import InboxItem
from nwbtui.tui.state.queue import Queue
from nwbtui.tui.state.row import Recording
from nwbtui.tui.study.actions import StudyActions
from nwbtui.tui.widgets.browser import problems_text
from nwbtui.tui.widgets.chat import Chat
from nwbtui.tui.widgets.keyline import KeyLine
from nwbtui.tui.widgets.metadata import Metadata
from nwbtui.tui.widgets.pane import SessionPane
from nwbtui.tui.widgets.panes import Panes
from nwbtui.tui.widgets.status import StatusLine
from nwbtui.tui.widgets.tabs import PaneTabs
from nwbtui.tui.widgets.title import TitleBar

if TYPE_CHECKING:
    from nwbtui.tui.review.actions import ReviewActions

POLL_SECONDS = 0.25
TEND_SECONDS = 3


class MainScreen(Screen[None]):
    BINDINGS = keys.MAIN
    AUTO_FOCUS = ""

    def __init__(self, backend: Backend, queue: Queue, output_given: bool, first: str) -> None:
        super().__init__()
        self.backend, self.queue = backend, queue
        self.panes = Panes(first, self.draw)
        backend.listed.with_stored = first == "study"
        self._output_given = output_given
        self._wake = asyncio.Event()
        self._parts: list[Widget] = []
        self._reading = self._greeted = False
        self._inbox: InboxScreen | None = None
        self._untouched = True
        self._conversions = ConvertActions(self, self)
        self._study = StudyActions(self, self, self._conversions)
        self._for_browser: set[Recording] = set()
        self._footer = KeyLine()

    @property
    def shown(self) -> Recording | None:
        """Read from the cursor each time, as keys may come faster than the panes are drawn."""
        return self.panes.shown

    def compose(self) -> ComposeResult:
        yield TitleBar()
        yield PaneTabs()
        yield self.panes
        yield StatusLine()
        yield self._footer

    def on_mount(self) -> None:
        # Found once, as a query takes milliseconds and `draw` runs several times a second.
        if all(self.query(kind) for kind in (Chat, StatusLine, PaneTabs, TitleBar)):
            self._parts = list(self.query("Pane, StatusLine, PaneTabs, TitleBar"))
            self.panes.open(self.panes.active)
        self.draw()
        self.call_after_refresh(self._begin)

    async def on_unmount(self) -> None:
        await self.queue.stop()
        await self.backend.stop_watching()
        self.backend.reviewer.close()

    def _begin(self) -> None:
        self.run_worker(self._follow(), group="follow")

    async def _tend(self) -> None:
        await self.backend.reconcile()
        await self.queue.take_up(self.report)
        await self.catch_up()
        # What reconciling has found is shown too, unless the user is already at work.
        if self._untouched and any(entry.actions for entry in self.backend.inbox):
            self._greet()
        while True:
            await self.backend.tend()
            await asyncio.sleep(TEND_SECONDS)

    def _greet(self) -> None:
        # The study's rows show their own questions.
        news = any(entry.kind != "question" or self.panes.active != "study" for entry in self.backend.inbox)
        if news and self.is_active and self.app.is_running:
            self.action_inbox()

    async def _follow(self) -> None:
        await self._study.recall()
        await self.catch_up()
        while not (self.backend.listed.loaded or self.backend.failures):
            await self.catch_up()
            self._freeze()
        self.action_rescan()
        if self._untouched or self.panes.active != "study":
            self._greet()
        self.run_worker(self._tend(), group="tend")
        scanned = None
        while True:
            self._wake.clear()
            await self.catch_up()
            if not self.backend.scanning and scanned is not self.backend.listed.scan:
                scanned = self.backend.listed.scan
                self._freeze()
                self._study.remember()
            eager = self.backend.scanning or self.backend.is_thinking(self.shown)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(POLL_SECONDS / 3 if eager else POLL_SECONDS):
                    await self._wake.wait()

    def _freeze(self) -> None:
        """A full garbage collection would visit every session and late import, in mid-key."""
        if not self.app.is_headless:
            gc.freeze()

    async def catch_up(self, *also: Recording) -> None:
        self.draw({*await self.backend.refresh(self.shown), *also})

    def draw(self, changed: Iterable[Recording] = ()) -> None:
        # The store may answer while the screen is being taken down, and a quick quit leaves it half built.
        if not self.app.is_running or not self._parts or not all(part.is_attached for part in self._parts):
            return
        active, changed = self.panes.active, [*changed, *self.queue.flag()]
        self.panes.study.show(self.backend, changed)
        self._for_browser.update(changed)
        if self.panes.listing == "recordings":
            self.panes.browser.show(self.backend, self._for_browser, active == "recordings")
            self._for_browser.clear()
        self._footer.only = keys.STUDY_FOOTER if active == "study" else ()
        self.query_one(PaneTabs).display = self.query_one(StatusLine).display = active != "study"
        if active != "study":
            self._draw_session()
        typing = active == "chat" or (active == "recordings" and self.panes.browser.table.asking)
        self.query_one(TitleBar).show(self.backend, self.shown, typing)
        if self._inbox:
            self._inbox.show(self.backend.inbox)
        if self._conversions.queue_view:
            self._conversions.queue_view.show()
        if self.shown and not self._greeted:
            self._greeted = True
            if self.shown.is_nwb and self.shown.path == str(self.backend.folder):
                self.panes.open("validation")

    def _draw_session(self) -> None:
        self.query_one(Chat).output_dir = self.backend.output_dir
        for pane in self._parts:
            if isinstance(pane, SessionPane):
                pane.show(self.shown)
        self.query_one(Chat).show_folder(self.backend)
        self.query_one(Chat).show_thinking(self.backend.is_thinking(self.shown))
        self.query_one(StatusLine).show(self.shown, self.backend)
        self.query_one(PaneTabs).show(self.panes.active, self.shown)
        self._read_files()

    def _read_files(self) -> None:
        """One file at a time, so that running down the list does not queue every file that is passed."""
        recording = self.shown
        if self._reading or not recording or recording.running or recording.checking:
            return
        # A session's files are left free for its worker until the user turns to their issues.
        if not recording.is_nwb and self.panes.active != "validation":
            return

        async def read(path: Path) -> None:
            await self.backend.reviewer.read(recording, path)
            self._reading = False
            self.draw([recording])

        if waiting := [
            each for each in recording.files if each not in {*recording.reviews, *recording.unread}
        ]:
            self._reading = True
            self.run_worker(read(waiting[0]), group="read")

    def _validation(self) -> Validation:
        """Brought up to date first: behind the study, it still shows the session that was last opened."""
        pane = self.query_one(Validation)
        pane.show(self.shown)
        return pane

    def _review_actions(self, *, unread: bool = False) -> "ReviewActions | None":
        """The file that the user is on, if it can be worked on now. `unread` allows one that did not open."""
        from nwbtui.tui.review.actions import ReviewActions

        recording, pane = self.shown, self._validation()
        if not recording or not recording.files:
            self.notify("There is no NWB file yet. Convert the recording first.")
            return None
        path = (
            next(iter(recording.unread)) if unread and recording.unread else pane.path or recording.files[0]
        )
        if recording.running:
            self.notify("The file is being written or checked. Try again in a moment.")
        elif unread or path in recording.in_view():
            return ReviewActions(self.app, self.backend, pane, recording, path, self.changed)
        else:
            self.notify("The file has not been read.")
        return None

    def changed(self, recordings: list[Recording]) -> None:
        self.draw(recordings)
        self._wake.set()

    def request(self, recording: Recording, request: Callable[[], Awaitable[object]]) -> None:
        async def send() -> None:
            await request()
            await self.catch_up(recording)
            if recording.failure and recording is self.shown and self.app.is_running:
                self.panes.reveal("chat")

        self.run_worker(send(), group=REQUESTS)

    async def steer(self, event: Key | Paste) -> bool:
        """An answer that is begun in the list goes to the chat, from its first letter. True if the key is used up."""
        self.backend.listed.scan.give_way()
        if self.panes.active == "study":
            self._untouched = False
            return await self._study.take(event)
        table = self.panes.browser.table
        if self.focused is table and table.begins_answer(event):
            self._untouched = False
            self.panes.open("chat")
        return False

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Esc goes back to the list that the session was chosen in, and from the recordings to the study."""
        back = (action, parameters) == ("open", ("study",))
        return not back or self.panes.listing == "study" or self.panes.active == "recordings"

    def on_key(self) -> None:
        self._untouched = False

    def on_study_moved(self) -> None:
        self.on_browser_moved()

    def on_browser_moved(self) -> None:
        self.draw()
        self._wake.set()

    def on_panes_changed(self) -> None:
        self.draw()

    def on_pane_tabs_chosen(self, event: PaneTabs.Chosen) -> None:
        self.panes.open(event.name)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        recording, text = self.shown, event.value.strip()
        if (
            recording
            and not recording.is_nwb
            and (said := for_recipe(text, bool(recording.session))) is not None
        ):
            self._study.recipe(said)
        elif recording and (session := recording.session):
            if text:
                self.request(recording, lambda: self.backend.say(recording, session, text))
        elif text and recording and recording.is_nwb:
            event.input.insert(event.value, 0)
            self.notify(f"Change this file's values in Metadata, with {keys.key_of('pane.metadata')}.")
        elif not text or (recording and recording.failure and text.casefold() == "retry"):
            self._conversions.convert_shown()
        elif recording and is_question(text):
            self.request(recording, lambda: self.backend.ask_unopened(recording, text))
        else:
            event.input.insert(event.value, 0)
            self.notify(f"Start the conversion first, with {keys.key_of('convert')}. Then send this.")

    def on_metadata_edit(self, event: Metadata.Edit) -> None:
        from nwbtui.tui.screens.editor import ValueEditor

        if not (recording := self.shown):
            return
        # Only the file can tell what a new start time does to the times in it.
        retiming = event.field == "session_start_time" and len(recording.files) == 1 and recording.in_view()
        if not (session := recording.session) or retiming:
            if actions := self._review_actions():
                actions.edit(event.field)
            return

        def save(text: str) -> None:
            async def request() -> None:
                editor.answer(await self.backend.set_value(recording, session, event.field, text))

            self.request(recording, request)

        editor = ValueEditor(event.field, session.metadata.get(event.field, Value()), save)
        self.app.push_screen(editor)

    async def action_issues(self, name: str) -> None:
        if self.panes.active != "validation":
            self.panes.open("validation")
        await self._validation().run_action(name)

    def action_review(self, name: str) -> None:
        if actions := self._review_actions(unread=name == "reload"):
            getattr(actions, name)()
            if name == "ask" and actions.pane.findings:
                self.panes.open("chat")

    def action_report(self) -> None:
        if actions := self._review_actions(unread=True):
            actions.report()

    def action_look(self) -> None:
        from nwbtui.tui.view.screen import LookScreen

        if recording := self.shown:
            source = None if recording.is_nwb else Path(recording.path)
            nwb = self._validation().path or next(iter(recording.files), None)
            options = recording.session.recording_options if recording.session else {}
            self.app.push_screen(LookScreen(source, None if recording.running else nwb, options))

    def action_open(self, name: str) -> None:
        self.panes.open(name)

    def action_step(self, step: int) -> None:
        self.panes.step(step)

    def action_converting(self, name: str) -> None:
        own = self.panes.active == "study" and name in ("convert", "mark", "mark_all")
        getattr(self._study if own else self._conversions, name)()

    def action_study(self, name: str) -> None:
        getattr(self._study, name)()

    def action_rescan(self) -> None:
        scan = self.backend.listed.new_scan(self.backend.recipe)

        def run() -> None:
            worker = get_current_worker()
            scan.run(lambda: worker.is_cancelled)

        self.run_worker(run, group="scan", thread=True, exclusive=True)
        self._wake.set()

    def report(self, failure: Failure) -> None:
        self.app.push_screen(Reader("Not done", failure_text(failure)))

    def action_inbox(self) -> None:
        async def act(entry: InboxItem, action: str) -> None:
            if failure := await self.backend.act_on(entry, action):
                self.report(failure)
            await self.catch_up()

        async def visit(session_id: str) -> None:
            recording = await self.backend.visit(session_id)
            if isinstance(recording, Failure):
                self.report(recording)
                return
            self._greeted = True
            self.draw([recording])
            self.panes.go_to(recording)
            self.panes.open("chat")

        def start(entry: InboxItem, action: str) -> None:
            self.run_worker(act(entry, action), group=REQUESTS)

        def closed(entry: InboxItem | None) -> None:
            self._inbox = None
            if entry and entry.session_id:
                self.run_worker(visit(entry.session_id), group=REQUESTS)

        self._untouched = False
        self._inbox = InboxScreen(self.backend.inbox, start)
        self.app.push_screen(self._inbox, closed)

    def action_library(self) -> None:
        from nwbtui.tui.library.screen import LibraryScreen

        self.app.push_screen(LibraryScreen())

    def action_settings(self) -> None:
        from nwbtui.tui.settings.form_state import Preferences
        from nwbtui.tui.settings.screen import SettingsScreen

        def saved() -> None:
            self.changed(list(self.backend.recordings.values()))

        self.app.push_screen(SettingsScreen(Preferences(self.backend, self._output_given, self.shown), saved))

    def action_problems(self) -> None:
        self.app.push_screen(Reader("Problems", problems_text(self.backend)))

    def action_help(self) -> None:
        from nwbtui.tui.screens.help import help_text

        self.app.push_screen(Reader("Help", help_text()))
