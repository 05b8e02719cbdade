"""What the study's keys do: open and filter, and convert, pack or upload many sessions."""

import asyncio
from asyncio.subprocess import DEVNULL, PIPE
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from textual.events import Key, Paste
from textual.screen import Screen

from nwbtui.core.apart import command_of, reply_of
from nwbtui.core.errors import NwbtuiError
from nwbtui.core.text import count, printable
from nwbtui.tui import keys
from nwbtui.tui.safe_text import failure_text, lines, plain, short_paths
from nwbtui.tui.screens.convert_actions import ConvertActions, Host
from nwbtui.tui.screens.text_view import Reader
from nwbtui.tui.state.backend import REQUESTS
from nwbtui.tui.state.last_look import remember, remembered
from nwbtui.tui.state.row import Recording
from nwbtui.tui.study.lines import Heading, SessionLine


class StudyActions:
    def __init__(self, screen: Screen[None], host: Host, conversions: ConvertActions) -> None:
        self._screen, self._host, self._conversions = screen, host, conversions
        self._backend, self._panes, self._study = host.backend, host.panes, host.panes.study
        self._packing = asyncio.Lock()

    async def recall(self) -> None:
        """List the sessions as they were when the app last ran here."""
        backend = self._backend
        if backend.listed.with_stored:
            recordings = await asyncio.to_thread(remembered, backend.folder, backend.output_dir)
            backend.recordings.update({each.path: each for each in recordings})
            self._host.draw(recordings)

    def remember(self) -> None:
        lines = self._study.table.sessions.values()
        rows = [(each.recording, each.row) for each in lines if not each.recording.is_nwb]
        save = partial(remember, self._backend.folder, self._backend.output_dir, rows)
        self._screen.run_worker(save, group=REQUESTS, thread=True)

    async def take(self, event: Key | Paste) -> bool:
        """Acts on a key before the next is read, as each may change what the next one means."""
        if self._study.typing and self._study.type(event):
            self._host.draw()
        elif isinstance(event, Key) and (bound := self._screen.active_bindings.get(event.key)):
            self._study.table.pinned = self._study.table.line is not None
            await self._screen.app.run_action(bound.binding.action, bound.node)
        else:
            return False
        return True

    def open(self) -> None:
        line = self._study.table.line
        if isinstance(line, Heading):
            self._study.table.fold()
            self._host.draw()
        elif line:
            at_fault = line.recording.is_nwb or line.row.next_action == "fix"
            self._panes.open("validation" if at_fault else "chat")

    def fold(self) -> None:
        self._study.table.fold(True)
        self._host.draw()

    def unfold(self) -> None:
        self._study.table.fold(False)
        self._host.draw()

    def filter(self) -> None:
        self._panes.open("study")
        self._study.typing = True
        self._host.draw()

    def clear(self) -> None:
        self._study.table.narrow("")
        self._host.draw()

    def mark(self) -> None:
        line = self._study.table.line
        if isinstance(line, Heading):
            self._mark(line.lines)
        else:
            self._conversions.mark()

    def mark_all(self) -> None:
        self._mark(self._study.table.matching)

    def _mark(self, among: list[SessionLine]) -> None:
        """Or none of them, if all are marked."""
        recordings = [each.recording for each in among if each.recording.markable]
        wanted = not all(each.marked for each in recordings)
        for each in recordings:
            each.marked = wanted
        self._host.draw(recordings)

    def convert(self) -> None:
        line = self._study.table.line
        if isinstance(line, Heading) and not self._study.table.marks:
            self._queue(line.lines)
        else:
            self._conversions.convert()

    def convert_all(self) -> None:
        self._queue(self._study.table.matching)

    def _queue(self, among: list[SessionLine]) -> None:
        """The dry run decides what each needs, as it reads the disk afresh."""
        rows = (each for each in among if each.recording.markable and not each.recording.running)
        there = [each.recording for each in rows if not each.recording.session_files.gone]
        # As in a batch: a video by itself is more likely to be waiting for its recording.
        if recordings := [each for each in there if not each.session_files.loose] or there:
            self._conversions.size_up(recordings)
        else:
            self._screen.notify("There is no session here to convert.")

    def _chosen(self) -> list[Recording]:
        if self._panes.active == "study":
            return [each.recording for each in self._study.chosen]
        return list(filter(None, [self._host.shown]))

    def pack(self) -> None:
        written = [each for each in self._chosen() if each.session and each.session.up_to_date]
        wanted = [
            each
            for each in written
            if each.session
            and not (each.session.may_delete.allowed or each.packing or each.session_files.gone)
        ]
        if not wanted:
            done = "There is nothing left to pack here."
            self._screen.notify(done if written else "Only a session that has been converted can be packed.")
            return
        for each in wanted:
            each.packing, each.marked, each.failure = True, False, None
        self._host.draw(wanted)
        self._screen.run_worker(self._pack(wanted), group="pack")

    async def _pack(self, recordings: list[Recording]) -> None:
        faults = []
        async with self._packing:
            for recording in recordings:
                try:
                    await _pack_apart(str(recording.files[0]))
                except NwbtuiError as error:
                    recording.failure = error.failure
                    faults.append(lines([plain(recording.name, "bold"), failure_text(error.failure)]))
                self._backend.listed.check_soon([recording])
                await self._host.catch_up()
                recording.packing = False
                self._host.draw([recording])
        if faults:
            self._screen.app.push_screen(Reader(f"{count(len(faults), 'session')} not packed", lines(faults)))

    def recipe(self, said: Sequence[str] = ()) -> None:
        """Learned from the session that is on show. What the user has `said` in its chat goes into it."""
        from nwbtui.tui.recipe.screen import RecipeScreen

        async def closed(saved: Path | None) -> None:
            if saved:
                back = "" if self._panes.active == "study" else f"{keys.first_key('study')}, then "
                way = f"{back}{keys.first_key('study.convert_all')} converts every session with it."
                self._screen.notify(printable(f"Saved {short_paths(saved)}. {way}"), markup=False)
                await self._screen.run_action("rescan")

        recordings = (each for each in (self._host.shown, *self._chosen()) if each and not each.is_nwb)
        if recording := next(recordings, None):
            screen = RecipeScreen(self._backend, Path(recording.path), recording.session, said)
            self._screen.app.push_screen(screen, closed)
        else:
            self._screen.notify("A recipe is learned from a session. Choose one first.")

    def upload(self) -> None:
        from nwbtui.tui.screens.upload import UploadScreen

        chosen = [each for each in self._chosen() if not each.running]
        if paths := [path for each in chosen for path in each.files]:
            self._screen.app.push_screen(
                UploadScreen(paths), lambda _: self._backend.listed.check_soon(chosen)
            )
        else:
            self._screen.notify("There is no finished NWB file here yet. Convert the session first.")


async def _pack_apart(file: str) -> None:
    """Quitting the app stops it. A zip has its name only once it is proved, so none is left half made."""
    child = await asyncio.create_subprocess_exec(
        *command_of("pack", [file]), stdin=DEVNULL, stdout=PIPE, stderr=DEVNULL
    )
    try:
        reply_of((await child.communicate())[0], file)
    finally:
        if child.returncode is None:
            child.terminate()
