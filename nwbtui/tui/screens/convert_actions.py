"""Starting and stopping conversions from the main screen: one recording, the marked ones, or all that arrive."""

from collections.abc import Awaitable, Callable, Iterable
from typing import Protocol

from textual.screen import Screen

from nwbtui.core.public_json import Failure
from nwbtui.tui import keys
from nwbtui.tui.screens.confirm import Confirm
from nwbtui.tui.screens.queue import QueueScreen
from nwbtui.tui.state.backend import REQUESTS, Backend
from nwbtui.tui.state.queue import Queue
from nwbtui.tui.state.row import Recording, State
from nwbtui.tui.widgets.panes import Panes


class Host(Protocol):
    """What these actions need of the main screen."""

    backend: Backend
    queue: Queue
    panes: Panes

    @property
    def shown(self) -> Recording | None: ...

    def draw(self, changed: Iterable[Recording] = ()) -> None: ...

    def changed(self, recordings: list[Recording]) -> None: ...

    def report(self, failure: Failure) -> None: ...

    def request(self, recording: Recording, request: Callable[[], Awaitable[object]]) -> None: ...

    async def catch_up(self, *also: Recording) -> None: ...


class ConvertActions:
    def __init__(self, screen: Screen[None], host: Host) -> None:
        self._screen, self._host = screen, host
        self._backend, self._queue, self._panes = host.backend, host.queue, host.panes
        self.queue_view: QueueScreen | None = None
        self._sizing_up = False

    def mark(self) -> None:
        recording = self._host.shown
        if recording and (recording.markable or recording.marked):
            recording.marked = not recording.marked
            self._host.draw([recording])
        else:
            self._screen.notify("Only a finished recording can be marked.")

    def mark_all(self) -> None:
        self._host.draw(self._queue.mark_all())

    def show_queue(self) -> None:
        def closed(_: None) -> None:
            self.queue_view = None
            self._queue.discard()

        if self.queue_view:
            self.queue_view.show()
        elif self._queue.draft or self._queue.batch:
            self.queue_view = QueueScreen(self._queue, self._host.changed, self._host.report)
            self._screen.app.push_screen(self.queue_view, closed)
        elif self._queue.marked:
            self.convert()
        else:
            self._screen.notify(
                f"There is no queue yet. Mark recordings with {keys.first_key('recordings.mark')}."
            )

    def convert(self) -> None:
        if marked := self._queue.marked:
            self.size_up(marked)
        else:
            self.convert_shown()

    def size_up(self, recordings: list[Recording]) -> None:
        """Open the queue on their dry run."""

        async def size_up() -> None:
            slow = self._screen.set_timer(0.5, lambda: self._screen.notify("Sizing up the recordings…"))
            failure = await self._queue.rehearse(recordings)
            slow.stop()
            self._screen.app.clear_notifications()
            self._sizing_up = False
            if failure:
                self._host.report(failure)
            else:
                self.show_queue()

        if not self._sizing_up:
            self._sizing_up = True
            self._screen.run_worker(size_up(), group="queue")

    def convert_shown(self) -> None:
        if not (recording := self._host.shown) or recording.opening:
            return
        if recording.is_nwb:
            self._panes.open("validation")
            return
        if not recording.unfinished or recording.running:
            self._convert(recording)
            return
        question = (
            f"{recording.name} is still {'being recorded' if recording.state is State.RECORDING else 'arriving'}. "
            "A file made now would hold only what is there so far, and may fail as the data grows. "
            "Left alone, it is converted by itself once it is finished."
        )
        self._screen.app.push_screen(
            Confirm("Not finished yet", question, "convert it now", "wait"),
            lambda sure: self._convert(recording) if sure else None,
        )

    def _convert(self, recording: Recording) -> None:
        began_in = self._panes.active

        async def request() -> None:
            await self._backend.convert(recording)
            await self._host.catch_up()
            recording.opening = False
            if not self._screen.app.is_running:
                return
            if recording is not self._host.shown or self._panes.active != began_in or recording.failure:
                return
            if recording.state is State.NEEDS_YOU:
                self._panes.open("chat")
            elif began_in == "study":
                return
            elif recording.state in (State.DONE, State.CRITICAL, State.PARTIAL):
                self._panes.open("receipt" if recording.state is State.PARTIAL else "validation")
            else:
                self._panes.reveal("chat")

        recording.opening, recording.failure = True, None
        self._host.draw([recording])
        self._host.request(recording, request)

    def cancel(self) -> None:
        if not (recording := self._host.shown) or not (session := recording.session) or not session.running:
            self._screen.notify("This recording is not being converted.")
            return

        def answered(sure: bool | None) -> None:
            if sure:
                self._host.request(recording, lambda: self._backend.cancel(recording, session))

        question = (
            f"Stop converting {recording.name}? Your answers are kept; the writing starts over next time."
        )
        self._screen.app.push_screen(
            Confirm("Cancel the conversion", question, "stop it", "carry on"), answered
        )

    def watch(self) -> None:
        if self._backend.watching:
            self._screen.run_worker(self._backend.stop_watching(), group=REQUESTS)
            self._screen.notify("Watching has stopped. Conversions that have begun carry on.")
        elif self._backend.listed.watched:
            self._screen.notify(
                "Another nwbtui is watching this folder. It can be stopped only where it runs."
            )
        else:
            self._backend.start_watching(self._host.report)
            self._screen.notify(
                "Each finished recording here will be converted, including those already listed."
            )
