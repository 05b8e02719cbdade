"""The app's dealings with the disk and the store. It knows no widget, and never blocks the event loop."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.session import ChatMessage, Progress, Session
from nwbtui.core.shapes import Failure
from nwbtui.tui.inbox import Entry, read_inbox, settle
from nwbtui.tui.recording import Details, Recording
from nwbtui.tui.reviewer import Reviewer, failure_of, guidance
from nwbtui.tui.scan import Scan, row_of, survey

if TYPE_CHECKING:
    from nwbtui.agents.messages import Open
    from nwbtui.sessions.board import Board
    from nwbtui.sessions.sessions import Sessions
    from nwbtui.store.sightings import Sighting

# The group of workers that quitting waits for.
REQUESTS = "requests"


class Desk:
    """The recordings below one folder, and those elsewhere that are at work or were asked for.

    `watched` is whether any watcher covers the folder.
    """

    def __init__(self, folder: Path, output_dir: Path, timezone: str | None, use_model: bool) -> None:
        self.folder = folder.expanduser().resolve()
        self.output_dir = output_dir.expanduser().resolve()
        self.recordings: dict[str, Recording] = {}
        self.scan = Scan(self.folder)
        self.scanning = True
        self.reviewer = Reviewer()
        self.notices: list[Failure] = []
        self.model: str | None = None
        self.inbox: list[Entry] = []
        self.watched = False
        self._watch: asyncio.Task[None] | None = None
        self._sightings: dict[str, Sighting] = {}
        self._sightings_mark = 0
        self._to_survey: set[str] = set()
        self._to_list: set[str] = set()
        self._model_stale = self._inbox_stale = True
        self._timezone, self._use_model = timezone, use_model
        self._sessions: Sessions | None = None
        self._board: Board
        self._known: dict[str, Session] = {}
        self._mark = 0
        self._store_failure: Failure | None = None
        self._chore_failure: Failure | None = None
        self._reading = asyncio.Lock()

    @property
    def failures(self) -> list[Failure]:
        """What went wrong that belongs to no one recording."""
        return [
            *filter(None, [self._store_failure or self._chore_failure]),
            *self.scan.failures,
            *self.notices,
        ]

    @property
    def watching(self) -> bool:
        """Whether this app has a watcher of its own."""
        return self._watch is not None and not self._watch.done()

    def start_watching(self, failed: Callable[[Failure], None]) -> None:
        def prepare(sessions: "Sessions") -> Callable[[], Awaitable[None]]:
            from nwbtui.sessions.watch import Watcher

            return Watcher(
                sessions, self.folder, self.output_dir, timezone=self._timezone, use_model=self._use_model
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
        self._to_survey |= {path for path, each in self.recordings.items() if each.unfinished}

    async def _keep_house(self, chore: "Callable[[Sessions], Awaitable[object]]") -> None:
        self._chore_failure = await self.attempt("the session store", chore)
        self._inbox_stale = True

    async def act_on(self, entry: Entry, action: str) -> Failure | None:
        async def act(sessions: "Sessions") -> None:
            if entry.kind != "incident":
                await asyncio.to_thread(settle, entry, self._board)
            elif action == "retry":
                await sessions.retry_incident(entry.key)
            else:
                await asyncio.to_thread(sessions.dismiss_incident, entry.key)

        failure = await self.attempt(entry.about, act)
        self._inbox_stale = True
        return failure

    async def visit(self, session_id: str) -> Recording | Failure:
        """The row of any session, which is made if the recording is outside the folder."""
        async with self._reading:
            try:
                sessions = await self._connected()
                snapshot = await asyncio.to_thread(sessions.snapshot, session_id)
                row = await asyncio.to_thread(row_of, snapshot.session.dataset, self.folder)
            except Exception as error:
                return failure_of(error, "the session store")
            recording = self.recordings.setdefault(row.path, row)
            self.scan.seen.add(row.path)
            self._take_session(snapshot.session, snapshot.progress)
            return recording

    def is_thinking(self, recording: Recording | None) -> bool:
        """Whether a model or an online look-up has yet to answer about it."""
        session = recording.session if recording else None
        return bool(session and self._sessions and session.id in self._sessions.pending.values())

    def new_scan(self) -> Scan:
        self.scan, self.scanning = Scan(self.folder), True
        return self.scan

    async def refresh(self, shown: Recording | None) -> set[Recording]:
        """Take in what the store and the scan have to tell. The answer is the recordings that changed."""
        async with self._reading:
            changed: set[Recording] = set()
            try:
                sessions = await self._connected()
                if self._model_stale:
                    self._model_stale = False
                    self.model = await asyncio.to_thread(self._read_model, sessions)
                changed |= self._take_sightings(*await asyncio.to_thread(self._read_sightings, sessions))
                for session, progress in await asyncio.to_thread(self._read_sessions, sessions):
                    changed.update(self._take_session(session, progress))
                if self._inbox_stale:
                    self._inbox_stale = False
                    self.inbox = await asyncio.to_thread(read_inbox, sessions, self._board)
                if not self.scanning:
                    changed |= await self._take_arrivals()
                if shown and shown.session:
                    details = await asyncio.to_thread(_read_details, sessions, shown.session, shown.details)
                    if details != shown.details:
                        changed.add(shown)
                    shown.details = details
                self._store_failure = None
            except Exception as error:
                self._store_failure = failure_of(error, "the session store")
            changed |= self._take_scan()
            return changed | self._drop_outputs() if changed else changed

    def request_for(self, path: Path, session: Session | None = None) -> "Open":
        """A session that the chat gave another output folder or its own time zone keeps it."""
        from nwbtui.agents.messages import Open

        return Open(
            path=path,
            output_dir=Path(session.output_dir) if session else self.output_dir,
            timezone=None if session and session.timezone else self._timezone,
            use_model=self._use_model,
        )

    async def convert(self, recording: Recording) -> None:
        request = self.request_for(Path(recording.path), recording.session)

        async def convert(sessions: "Sessions") -> None:
            recording.dataset = (await sessions.convert(request)).dataset

        recording.failure = await self._ask(recording, convert)

    async def say(self, recording: Recording, session: Session, text: str) -> None:
        async def say(sessions: "Sessions") -> None:
            if session.use_model and not self._use_model:
                await sessions.forgo_model(session.id)
            await sessions.say(session.id, text)

        recording.failure = await self._ask(recording, say)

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
            return (self._use_model and sessions.model_label()) or "off"
        except NwbtuiError as error:
            if error.failure not in self.notices:
                self.notices.append(error.failure)
            return "off"

    def _read_sessions(self, sessions: "Sessions") -> list[tuple[Session, Progress | None]]:
        """The sessions that were saved since last time, and those at work, whose worker may have died."""
        saved, mark = sessions.store.changed_since(self._mark)
        self._inbox_stale |= bool(saved)
        wanted = {path: session for path, session in self._known.items() if session.running}
        for session in saved:
            path = session.dataset.dataset_path
            rival = wanted.get(path) or self._known.get(path)
            claim = self._claim(session)
            outranks = any(claim) and (not rival or claim > self._claim(rival))
            if outranks or (rival and rival.id == session.id):
                wanted[path] = session
        news: list[tuple[Session, Progress | None]] = []
        for session in wanted.values():
            snapshot = sessions.snapshot(session.id) if session.running else None
            news.append((snapshot.session, snapshot.progress) if snapshot else (session, None))
        self._mark = mark
        return news

    def _claim(self, session: Session) -> tuple[bool, ...]:
        """A recording may have a session for each output folder. The one with the best claim is shown."""
        path = session.dataset.dataset_path
        ours = session.output_dir == str(self.output_dir)
        sighting = self._sightings.get(path)
        sighted = sighting is not None and str(sighting.output_dir) == session.output_dir
        return session.running, ours, sighted, session.next_question is not None

    def _read_sightings(self, sessions: "Sessions") -> "tuple[bool, list[Sighting]]":
        sightings = sessions.store.sightings
        if not sightings.watched(self.folder):
            self._sightings_mark = 0
            return False, []
        seen, self._sightings_mark = sightings.changed_since(self.folder, self._sightings_mark)
        return True, seen

    def _take_sightings(self, watched: bool, seen: "Iterable[Sighting]") -> set[Recording]:
        """What a watcher saw counts only while it lives."""
        touched = set() if watched else set(self._sightings)
        if not watched:
            self._sightings.clear()
        for each in seen:
            path = str(each.path)
            before = self._sightings.get(path)
            if before and before.output_dir == self.output_dir != each.output_dir:
                continue
            touched.add(path)
            if each.state == "gone":
                self._sightings.pop(path, None)
                continue
            self._sightings[path] = each
            if path not in self.recordings or (before and before.state != each.state):
                (self._to_survey if before else self._to_list).add(path)
        self.watched = watched
        changed = {self.recordings[path] for path in touched & self.recordings.keys()}
        for recording in changed:
            if (
                watched
                and recording.sighting
                and recording.path not in self._sightings
                and not recording.running
            ):
                del self.recordings[recording.path]
            recording.sighting = self._sightings.get(recording.path)
        return changed

    async def _take_arrivals(self) -> set[Recording]:
        """Rows for what the scan did not find, and fresh figures for what is growing."""
        paths = self._to_survey | (self._to_list - self.recordings.keys())
        self._to_survey, self._to_list = set(), set()
        changed = set()
        for path in sorted(paths):
            session, sighting = self._known.get(path), self._sightings.get(path)
            if sighting:
                dataset = await asyncio.to_thread(survey, sighting.path, sighting.format)
            elif session and session.running:
                dataset = session.dataset
            else:
                continue
            changed.add(self._list(await asyncio.to_thread(row_of, dataset, self.folder)))
        return changed

    def _list(self, found: Recording) -> Recording:
        recording = self.recordings.setdefault(found.path, found)
        recording.dataset, recording.session = found.dataset, self._known.get(found.path)
        recording.sighting = self._sightings.get(found.path)
        return recording

    def _take_session(self, session: Session, progress: Progress | None) -> list[Recording]:
        shown = self._known.get(session.dataset.dataset_path)
        if session.ending and shown and not shown.ending:
            # A preview or a Zarr copy must not hide the recording's real file.
            return []
        self._known[session.dataset.dataset_path] = session
        recording = self.recordings.get(session.dataset.dataset_path)
        if recording is None and session.running:
            self._to_list.add(session.dataset.dataset_path)
        if recording is None or (recording.session, recording.progress) == (session, progress):
            return []
        if recording.session is None or recording.session.dataset != session.dataset:
            # Someone has looked at the recording since the scan did.
            recording.dataset = session.dataset
        if session.running and not recording.running:
            recording.failure = None
        known = {each.path: each.stamp for each in recording.session.outputs} if recording.session else {}
        for output in session.outputs:
            path = Path(output.path)
            review = recording.reviews.get(path)
            if output.stamp not in (known.get(output.path), review and review.stamp):
                # The session has written to the file since it was read.
                recording.reviews.pop(path, None)
                recording.unread.pop(path, None)
        recording.session, recording.progress = session, progress
        return [recording]

    def _take_scan(self) -> set[Recording]:
        scan, changed = self.scan, set()
        ended = scan.ended
        while scan.found:
            found = scan.found.popleft()
            if found.path not in scan.seen:
                scan.seen.add(found.path)
                changed.add(self._list(found))
        if ended and self.scanning:
            self.scanning = False
            for path, recording in list(self.recordings.items()):
                if path not in scan.seen and not recording.running and not recording.sighting:
                    changed.add(self.recordings.pop(path))
        return changed

    def _drop_outputs(self) -> set[Recording]:
        """A recording's own NWB files are reached through it, and get no row."""
        outputs = {str(path) for each in self.recordings.values() if not each.is_nwb for path in each.files}
        return {self.recordings.pop(path) for path in outputs & self.recordings.keys()}


def _open_sessions() -> "tuple[Sessions, Board]":
    from nwbtui.sessions.board import Board
    from nwbtui.sessions.sessions import Sessions

    guidance()  # Imported here, off the event loop.
    sessions = Sessions(patient=False)
    return sessions, Board(sessions.store)


def _read_details(sessions: "Sessions", session: Session, before: Details) -> Details:
    reports = before.reports if before.session == session else sessions.reports(session)
    return Details(session, sessions.chat(session.id), sessions.store.history(session.id), reports)
