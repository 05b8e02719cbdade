"""The app's dealings with the disk and the store. It knows no widget, and never blocks the event loop."""

import asyncio
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING

from nwbtui.core.chat import ChatMessage
from nwbtui.core.errors import NwbtuiError
from nwbtui.core.front import Front
from nwbtui.core.public_json import Failure
from nwbtui.core.session import Session
from nwbtui.core.study import StudyRow
from nwbtui.tui.review.backend import Reviewer, failure_of, guidance
from nwbtui.tui.state.front import chat_keys
from nwbtui.tui.state.inbox import InboxItem, answer, read_inbox, settle
from nwbtui.tui.state.recording_list import RecordingList
from nwbtui.tui.state.row import Details, Recording

if TYPE_CHECKING:
    from nwbtui.core.options import Conversion
    from nwbtui.sessions.sessions import Sessions
    from nwbtui.tasks.board import Board

# The group of workers that quitting waits for.
REQUESTS = "requests"


class Backend:
    """Carries the user's requests to the sessions. `timezone`, `use_model` and `recipe` are the flags'."""

    def __init__(
        self, folder: Path, output_dir: Path, timezone: str | None, use_model: bool, recipe: str | None = None
    ) -> None:
        self.folder = folder.expanduser().resolve()
        self.listed = RecordingList(self.folder, output_dir.expanduser().resolve())
        self.recordings = self.listed.recordings
        self.reviewer = Reviewer()
        self.notices: list[Failure] = []
        self.model: str | None = None
        self.inbox: list[InboxItem] = []
        self._watch: asyncio.Task[None] | None = None
        self._model_stale = self._inbox_stale = True
        self.timezone, self.use_model, self.recipe = timezone, use_model, recipe
        self._sessions: Sessions | None = None
        self._board: Board
        self._store_failure: Failure | None = None
        self._chore_failure: Failure | None = None
        self._reading = asyncio.Lock()

    @property
    def output_dir(self) -> Path:
        return self.listed.output_dir

    @property
    def scanning(self) -> bool:
        return self.listed.scanning

    @property
    def failures(self) -> list[Failure]:
        """What went wrong that belongs to no one recording."""
        return [
            *filter(None, [self._store_failure or self._chore_failure]),
            *self.listed.scan.failures,
            *self.notices,
        ]

    @property
    def watching(self) -> bool:
        """Whether this app has a watcher of its own."""
        return self._watch is not None and not self._watch.done()

    def start_watching(self, failed: Callable[[Failure], None]) -> None:
        def prepare(sessions: "Sessions") -> Callable[[], Awaitable[None]]:
            from nwbtui.watch import Watcher

            return Watcher(
                sessions,
                self.folder,
                self.output_dir,
                timezone=self.timezone,
                recipe=self.recipe,
                use_model=self.use_model,
            ).run

        async def watch(sessions: "Sessions") -> None:
            run = await asyncio.to_thread(prepare, sessions)
            await run()

        async def see_to() -> None:
            if failure := await self.attempt(self.folder, watch):
                failed(failure)

        self._watch = asyncio.create_task(see_to())

    async def stop_watching(self) -> None:
        watch, self._watch = self._watch, None
        if watch and watch.cancel():
            await asyncio.wait([watch])

    async def reconcile(self) -> None:
        await self._keep_house(lambda sessions: sessions.reconcile())
        # Unlike tending, this is not tried again.
        if self._chore_failure and not self._store_failure:
            self.notices.append(self._chore_failure)

    async def tend(self) -> None:
        await self._keep_house(lambda sessions: sessions.tend())
        self.listed.survey_unfinished()

    async def _keep_house(self, chore: "Callable[[Sessions], Awaitable[object]]") -> None:
        self._chore_failure = await self.attempt("the session store", chore)
        self._inbox_stale = True

    async def act_on(self, entry: InboxItem, action: str) -> Failure | None:
        async def act(sessions: "Sessions") -> None:
            if entry.same:
                await answer(entry, sessions)
            elif entry.kind != "incident":
                await asyncio.to_thread(settle, entry, self._board)
            elif action == "retry":
                await sessions.retry_incident(entry.key)
            else:
                await asyncio.to_thread(sessions.dismiss_incident, entry.key)

        failure = await self.attempt(entry.about, act)
        self._inbox_stale = True
        return failure

    async def visit(self, session_id: str) -> Recording | Failure:
        async with self._reading:
            try:
                return await self.listed.visit(await self._connected(), session_id)
            except Exception as error:
                return failure_of(error, "the session store")

    async def take_settings(self, output_dir: Path) -> None:
        async with self._reading:
            self._model_stale = True
            if output_dir != self.output_dir:
                self.listed.move_output(output_dir)

    def is_thinking(self, recording: Recording | None) -> bool:
        """Whether a model or an online look-up has yet to answer about it."""
        session = recording.session if recording else None
        return bool(session and self._sessions and session.id in self._sessions.pending.values())

    async def refresh(self, shown: Recording | None) -> set[Recording]:
        """Take in what the store and the scan have to tell. The answer is the recordings that changed."""
        async with self._reading:
            changed: set[Recording] = set()
            try:
                sessions = await self._connected()
                if self._model_stale:
                    self._model_stale = False
                    self.model = await asyncio.to_thread(self._read_model, sessions)
                if await self.listed.take_store(sessions, changed, shown) or self._inbox_stale:
                    self._inbox_stale = False
                    self.inbox = await asyncio.to_thread(read_inbox, sessions, self._board)
                if shown and shown.session:
                    details = await asyncio.to_thread(_read_details, sessions, shown.session, shown.details)
                    if details != shown.details:
                        changed.add(shown)
                    shown.details = details
                self._store_failure = None
            except Exception as error:
                self._store_failure = failure_of(error, "the session store")
            changed |= self.listed.take_scan()
            return changed | self.listed.drop_outputs() if changed else changed

    def request_for(self, path: Path, session: Session | None = None) -> "Conversion":
        """A session that the chat gave another output folder or its own time zone keeps it."""
        from nwbtui.core.options import Conversion

        return Conversion(
            path=path,
            scanned=self.folder,
            output_dir=Path(session.output_dir) if session else self.output_dir,
            timezone=None if session and session.timezone else self.timezone,
            recipe=self.recipe,
            use_model=self.use_model,
        )

    async def convert(self, recording: Recording) -> None:
        request = self.request_for(Path(recording.path), recording.session)

        async def convert(sessions: "Sessions") -> None:
            recording.dataset, recording.asides = (await sessions.convert(request)).dataset, []

        recording.failure = await self._ask(recording, convert)

    async def say(self, recording: Recording, session: Session, text: str) -> None:
        async def say(sessions: "Sessions") -> None:
            if session.use_model and not self.use_model:
                await sessions.forgo_model(session.id)
            await sessions.say(session.id, text, front=self._front(sessions))

        recording.failure = await self._ask(recording, say)

    async def ask_unopened(self, recording: Recording, question: str) -> None:
        async def ask(sessions: "Sessions") -> None:
            from nwbtui.sessions.chat import answer_unopened

            about = (recording.dataset, str(self.output_dir), question, self._front(sessions))
            reply, number = await asyncio.to_thread(answer_unopened, *about), len(recording.asides)
            recording.asides = [
                *recording.asides,
                ChatMessage(number=number, speaker="user", text=question),
                ChatMessage(number=number + 1, speaker="conversation", text=reply),
            ]

        recording.failure = await self._ask(recording, ask) or recording.failure

    def _front(self, sessions: "Sessions") -> Front:
        def rows_in(folder: Path) -> list[StudyRow]:
            from nwbtui.study.overview import overview

            return overview(sessions, folder, self.output_dir, self.recipe).rows

        return Front(chat_keys(), rows_in, self.folder)

    async def explain(self, recording: Recording, check: str, words: str) -> None:
        """Ask the chat about a check. Where there is no model to ask, `words` are the answer."""
        # Nothing from the file is quoted, as the chat would take a species in it for an answer.
        question = f"What does {check} mean, and how do I put it right?"
        if (session := recording.session) is None:
            number = len(recording.asides)
            recording.asides = [
                *recording.asides,
                ChatMessage(number=number, speaker="user", text=question),
                ChatMessage(number=number + 1, speaker="evaluation", text=words),
            ]
        elif session.use_model and self.model not in (None, "off"):
            await self.say(recording, session, question)
        else:

            async def post(sessions: "Sessions") -> None:
                await asyncio.to_thread(sessions.store.post, session.id, "user", question)
                await asyncio.to_thread(sessions.store.post, session.id, "evaluation", words)

            recording.failure = await self._ask(recording, post)

    async def cancel(self, recording: Recording, session: Session) -> None:
        recording.failure = await self._ask(recording, lambda sessions: sessions.cancel(session.id))

    async def set_value(self, recording: Recording, session: Session, name: str, text: str) -> Failure | None:
        return await self._ask(recording, lambda sessions: sessions.set_values(session.id, {name: text}))

    async def _ask(
        self, recording: Recording, request: "Callable[[Sessions], Awaitable[object]]"
    ) -> Failure | None:
        async with recording.turn:
            failure = await self.attempt(recording.path, request)
            self._model_stale = True
            return failure

    async def attempt(
        self, subject: Path | str, request: "Callable[[Sessions], Awaitable[object]]"
    ) -> Failure | None:
        try:
            async with self._reading:
                sessions = await self._connected()
            await request(sessions)
        except Exception as error:
            return failure_of(error, subject)
        return None

    async def _connected(self) -> "Sessions":
        if self._sessions is None:
            self._sessions, self._board = await asyncio.to_thread(_open_sessions)
        return self._sessions

    def _read_model(self, sessions: "Sessions") -> str:
        try:
            return (self.use_model and sessions.model_label()) or "off"
        except NwbtuiError as error:
            if error.failure not in self.notices:
                self.notices.append(error.failure)
            return "off"


def _open_sessions() -> "tuple[Sessions, Board]":
    from nwbtui.sessions.sessions import Sessions
    from nwbtui.tasks.board import Board

    guidance()  # Imported here, off the event loop.
    sessions = Sessions(patient=False)
    return sessions, Board(sessions.store)


def _read_details(sessions: "Sessions", session: Session, before: Details) -> Details:
    reports = before.reports if before.session == session else sessions.reports(session)
    return Details(session, sessions.chat(session.id), sessions.store.history(session.id), reports)
