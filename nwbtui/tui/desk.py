"""The app's dealings with the disk and the store. It knows no widget, and never blocks the event loop."""

import asyncio
import os
from collections import deque
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from nwbtui.agents.messages import Open
from nwbtui.core.errors import NwbtuiError
from nwbtui.core.session import ChatMessage, Progress, Session
from nwbtui.core.shapes import Dataset, Failure
from nwbtui.tui.recording import NWB_FORMAT, Details, Recording
from nwbtui.tui.reviewer import Reviewer, failure_of, guidance

if TYPE_CHECKING:
    from nwbtui.sessions.sessions import Sessions


@dataclass
class Scan:
    """One look through the folder. `run` fills it from a thread, and the desk empties it."""

    folder: Path
    found: deque[Recording] = field(default_factory=deque)
    failures: list[Failure] = field(default_factory=list)
    seen: set[str] = field(default_factory=set)
    ended: bool = False

    def run(self, stop: Callable[[], bool]) -> None:
        try:
            # These bring numpy with them, which the first screen does not wait for.
            from nwbtui.agents.survey import scan
            from nwbtui.recordings.catalogue.table import ENTRIES
            from nwbtui.recordings.formats import FORMATS

            titles = {each.name: each.title for each in ENTRIES} | {each.name: each.title for each in FORMATS}
            if _is_nwb(self.folder.name) and self.folder.is_file():
                self._add(_nwb_file(self.folder), "NWB file")
            else:
                for dataset in scan(self.folder, lambda error: self.failures.append(error.failure), stop):
                    self._add(dataset, titles.get(dataset.format, dataset.format))
                for path in _nwb_files(self.folder, stop):
                    self._add(_nwb_file(path), "NWB file")
        except Exception as error:
            self.failures.append(failure_of(error, self.folder))
        self.ended = True

    def _add(self, dataset: Dataset, title: str) -> None:
        path = Path(dataset.dataset_path)
        name = path.relative_to(self.folder).as_posix() if self.folder in path.parents else path.name
        self.found.append(Recording(dataset, name, title))


def _is_nwb(name: str) -> bool:
    return name.lower().endswith(".nwb") and not name.startswith(".")


def _nwb_files(top: Path, stop: Callable[[], bool]) -> Iterator[Path]:
    for folder, folders, names in os.walk(top):
        if stop():
            return
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from filter(Path.is_file, (Path(folder, name) for name in sorted(filter(_is_nwb, names))))


def _nwb_file(path: Path) -> Dataset:
    from nwbtui.recordings.listing import size_of

    return Dataset(dataset_path=str(path), format=NWB_FORMAT, total_size_bytes=size_of(path), file_count=1)


class Desk:
    """The recordings below one folder, with their sessions for one output folder."""

    def __init__(self, folder: Path, output_dir: Path, timezone: str | None, use_model: bool) -> None:
        self.folder = folder.expanduser().resolve()
        self.output_dir = output_dir.expanduser().resolve()
        self.recordings: dict[str, Recording] = {}
        self.scan = Scan(self.folder)
        self.scanning = True
        self.reviewer = Reviewer()
        self.notices: list[Failure] = []
        self.model: str | None = None
        self._model_stale = True
        self._timezone, self._use_model = timezone, use_model
        self._sessions: Sessions | None = None
        self._known: dict[str, Session] = {}
        self._mark = 0
        self._store_failure: Failure | None = None
        self._reading = asyncio.Lock()

    @property
    def failures(self) -> list[Failure]:
        """What went wrong that belongs to no one recording."""
        return [*filter(None, [self._store_failure]), *self.scan.failures, *self.notices]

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
                for session, progress in await asyncio.to_thread(self._read_sessions, sessions):
                    changed.update(self._take_session(session, progress))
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

    async def convert(self, recording: Recording) -> None:
        # A session that the chat sent to another output folder stays there.
        output_dir = Path(recording.session.output_dir) if recording.session else self.output_dir
        request = Open(
            path=Path(recording.path),
            output_dir=output_dir,
            # So does one that was given its own time zone.
            timezone=None if recording.session and recording.session.timezone else self._timezone,
            use_model=self._use_model,
        )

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
            try:
                async with self._reading:
                    sessions = await self._connected()
                await request(sessions)
            except Exception as error:
                return failure_of(error, recording.path)
            finally:
                self._model_stale = True
        return None

    async def _connected(self) -> "Sessions":
        if self._sessions is None:
            self._sessions = await asyncio.to_thread(_open_sessions)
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
        wanted = {session.id: session for session in self._known.values() if session.running}
        followed = {session.id for session in self._known.values()}
        for session in saved:
            if session.id in followed or session.output_dir == str(self.output_dir):
                wanted[session.id] = session
        news: list[tuple[Session, Progress | None]] = []
        for session in wanted.values():
            snapshot = sessions.snapshot(session.id) if session.running else None
            news.append((snapshot.session, snapshot.progress) if snapshot else (session, None))
        self._mark = mark
        return news

    def _take_session(self, session: Session, progress: Progress | None) -> list[Recording]:
        self._known[session.dataset.dataset_path] = session
        recording = self.recordings.get(session.dataset.dataset_path)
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
            if found.path in scan.seen:
                continue
            recording = self.recordings.setdefault(found.path, found)
            recording.dataset, recording.session = found.dataset, self._known.get(found.path)
            scan.seen.add(found.path)
            changed.add(recording)
        if ended and self.scanning:
            self.scanning = False
            for path, recording in list(self.recordings.items()):
                if path not in scan.seen and not recording.running:
                    changed.add(self.recordings.pop(path))
        return changed

    def _drop_outputs(self) -> set[Recording]:
        """A recording's own NWB files are reached through it, and get no row."""
        outputs = {str(path) for each in self.recordings.values() if not each.is_nwb for path in each.files}
        return {self.recordings.pop(path) for path in outputs & self.recordings.keys()}


def _open_sessions() -> "Sessions":
    from nwbtui.sessions.sessions import Sessions

    guidance()  # Imported here, off the event loop.
    return Sessions(patient=False)


def _read_details(sessions: "Sessions", session: Session, before: Details) -> Details:
    reports = before.reports if before.session == session else sessions.reports(session)
    return Details(session, sessions.chat(session.id), sessions.store.history(session.id), reports)
