"""What a client of either server can do. Every rule on paths, limits and revisions is kept here or below."""

import asyncio
import builtins
import logging
import subprocess
from collections.abc import Awaitable, Mapping, Sequence
from pathlib import Path
from typing import Any

from nwbtui.core.add import AddRequest
from nwbtui.core.apart import command_of, reply_of
from nwbtui.core.chat import ChatMessage, Step
from nwbtui.core.errors import NwbtuiError, unreadable
from nwbtui.core.front import Front
from nwbtui.core.library import Entry, Kind, search
from nwbtui.core.options import READER, Conversion
from nwbtui.core.outputs import rest_path_of, separate_path
from nwbtui.core.public_json import Learned, Packed, Report, Restored, Result, Verification
from nwbtui.core.recipe import RECIPE_NAME
from nwbtui.core.review import Change, Review, file_changed
from nwbtui.core.session import SavedReport, Session
from nwbtui.core.settings import time_zone
from nwbtui.core.study import Overview, StudyRow
from nwbtui.core.text import printable
from nwbtui.core.work import Incident
from nwbtui.server.shapes import Answered, SessionResult, SessionStatus
from nwbtui.sessions import root_scan
from nwbtui.sessions.confined import Confined
from nwbtui.sessions.library import Library
from nwbtui.sessions.pack import check_original
from nwbtui.sessions.review import Reviews
from nwbtui.sessions.root_scan import Scan
from nwbtui.sessions.roots import Roots
from nwbtui.sessions.sessions import Sessions, Snapshot
from nwbtui.study.learn.findings import Look
from nwbtui.study.learn.learner import learn, look_apart
from nwbtui.study.learn.save import place_for
from nwbtui.study.overview import overview

TEND_SECONDS = 1
MOST_CHECKS_AT_ONCE = 2
log = logging.getLogger(__name__)


class Service:
    """Methods raise NwbtuiError. Relative paths start at the first root. `store` shows only what the roots hold."""

    def __init__(
        self,
        roots: Roots,
        *,
        use_model: bool = True,
        at_once: int = 2,
        most_waiting: int = 50,
        home: Path | None = None,
    ) -> None:
        self.roots, self.use_model = roots, use_model
        self.sessions = Sessions.within(roots, at_once, most_waiting, home)
        self.store = self.sessions.store
        self._library, self._reviews = Library(self.store), Reviews(self.store)
        self._checks = asyncio.Semaphore(MOST_CHECKS_AT_ONCE)

    def close(self) -> None:
        """Workers are processes of their own, and carry on."""
        self._reviews.close()
        self.store.close()

    async def keep_scheduling(self) -> None:
        """Runs until it is cancelled: takes up interrupted work, and starts queued jobs."""
        await _logged(self.sessions.reconcile())
        while True:
            await _logged(self.sessions.tend())
            await asyncio.sleep(TEND_SECONDS)

    async def scan(self, path: str | None = None) -> Scan:
        """With no path, every root."""
        return await asyncio.to_thread(root_scan.scan, self.roots, path)

    async def overview(self, path: str, recipe: str | None = None) -> Overview:
        def read() -> Overview:
            folder, given = root_scan.whole(self.roots, path), recipe and str(self.roots.inside(recipe))
            return overview(self.sessions, folder, self.roots.output_dir, given, Confined(self.roots))

        return await asyncio.to_thread(read)

    async def recipe(
        self,
        path: str,
        said: Sequence[str] = (),
        values: Mapping[str, str] | None = None,
        save: str | None = None,
    ) -> Learned:
        """The roots are never written to, so `save` must lie in the output folder, where a relative one starts."""
        roots, disclosures = self.roots, list[str]()

        def work() -> Learned:
            output = Roots([roots.output_dir], roots.output_dir)
            place = output.inside(save) if save else None
            if place == roots.output_dir:
                place /= RECIPE_NAME
            return learn(
                Look(path=str(roots.inside(path)), roots=[*map(str, roots.folders), str(roots.output_dir)]),
                look_apart,
                said=said,
                values=root_scan.reader_values(roots, values or {}),
                save_as=place and output.inside(place_for(place)),
                output_dir=roots.output_dir,
                disclose=disclosures.append if self.use_model else None,
                allows=roots.holds,
            )

        async with self._checks:
            learned = await asyncio.to_thread(work)
        learned.warnings[:0] = disclosures[:1]
        return learned

    async def start(
        self,
        path: str,
        values: Mapping[str, str] | None = None,
        *,
        timezone: str | None = None,
        overwrite: bool = False,
        recipe: str | None = None,
    ) -> Answered:
        """Returns once the headers and notes are read. The conversion runs, or waits its turn, meanwhile."""
        request = Conversion(
            path=await asyncio.to_thread(self.roots.inside, path),
            output_dir=self.roots.output_dir,
            values=dict(values or {}),
            timezone=time_zone(timezone).key if timezone else None,
            recipe=str(await asyncio.to_thread(self.roots.inside, recipe)) if recipe else None,
            overwrite=overwrite,
            use_model=self.use_model,
        )
        return await self._answered((await self.sessions.convert(request)).id, 0)

    async def status(self, session_id: str) -> SessionStatus:
        return await asyncio.to_thread(lambda: self._status(self.sessions.snapshot(session_id)))

    async def result(self, session_id: str, *, partial: bool = False) -> SessionResult:
        """Fails with "no_result" until the files are validated, unless a `partial` result will do."""
        snapshot = await asyncio.to_thread(self.sessions.snapshot, session_id)
        session = snapshot.session
        if not partial and (session.stage != "completed" or session.behind):
            message = f"Session {session.id} has no result yet. {self._status(snapshot).status_message}"
            remedies = (
                session.error.remedies if session.error else ["Follow its status until it is completed."]
            )
            raise NwbtuiError("no_result", message, remedies)
        issues = [issue for report in await self.reports(session_id) for issue in report.issues]
        return SessionResult(**dict(snapshot.result()), revision=session.revision, validation_issues=issues)

    async def reports(self, session_id: str) -> builtins.list[SavedReport]:
        def read() -> list[SavedReport]:
            session = self.store.get(session_id)
            session.outputs = [each for each in session.outputs if self.roots.holds(each.report_path)]
            return self.sessions.reports(session)

        return await asyncio.to_thread(read)

    async def list(self) -> builtins.list[SessionStatus]:
        """Newest first."""
        return await asyncio.to_thread(lambda: [self._status(each) for each in self.sessions.snapshots()])

    async def answer(
        self,
        session_id: str,
        text: str | None = None,
        values: Mapping[str, str] | None = None,
        revision: int | None = None,
    ) -> Answered:
        """`values` are taken first, then `text` as a line of chat. A stale `revision` changes nothing."""
        await self._taken_up(session_id)
        text = (text or "").strip()
        if not text and not values:
            remedy = 'Give a sentence such as "female, 8 weeks", or values by field.'
            raise NwbtuiError("empty_answer", "The answer has neither text nor values.", [remedy])
        values = await asyncio.to_thread(root_scan.reader_values, self.roots, values or {})
        heard = max((line.number for line in await self.chat(session_id)), default=0)
        for_reader = {field: each for field, each in values.items() if field.startswith(READER)}
        if values:
            metadata = {field: each for field, each in values.items() if field not in for_reader}
            await self.sessions.set_values(session_id, metadata, revision)
            revision = None
        if for_reader:
            replaceable = await self.sessions.make_way(session_id, for_reader)
            await self.sessions.resume(session_id, overwrite=replaceable, values=for_reader)
        if text:
            await self.sessions.say(session_id, text, revision, await self._front(session_id))
        return await self._answered(session_id, heard)

    async def _front(self, session_id: str) -> Front:
        """For the chat, a session's study is the root that it lies in."""
        path = Path((await self._get(session_id)).dataset.dataset_path)

        def rows_in(folder: Path) -> list[StudyRow]:
            inside = self.roots.inside(folder)
            return overview(self.sessions, inside, self.roots.output_dir, None, Confined(self.roots)).rows

        return Front(rows_in=rows_in, folder=next(filter(path.is_relative_to, self.roots.folders), None))

    async def cancel(self, session_id: str) -> SessionStatus:
        await self._get(session_id)
        await self.sessions.cancel(session_id)
        return await self.status(session_id)

    async def retry(self, session_id: str, *, overwrite: bool = False) -> SessionStatus:
        await self._taken_up(session_id)
        await self.sessions.resume(session_id, overwrite=overwrite)
        return await self.status(session_id)

    async def history(self, session_id: str) -> builtins.list[Step]:
        return await asyncio.to_thread(self.store.history, (await self._get(session_id)).id)

    async def chat(self, session_id: str, after: int = 0) -> builtins.list[ChatMessage]:
        return await asyncio.to_thread(self.store.chat, (await self._get(session_id)).id, after)

    async def incidents(self) -> builtins.list[Incident]:
        return await asyncio.to_thread(self.sessions.incidents)

    async def dismiss_incident(self, incident_id: str) -> None:
        await asyncio.to_thread(self.sessions.dismiss_incident, incident_id)

    async def validate(self, path: str) -> Report:
        file = await self._file(path)
        async with self._checks:
            return await self.sessions.validate(file)

    async def verify(self, path: str, source: str | None = None) -> Verification:
        arguments = [str(await self._file(path))]
        if source:
            found = await asyncio.to_thread(root_scan.recording, self.roots, source, {})
            arguments += ["--source", str(found.path)]
        return Verification.model_validate(await self._apart("verify", arguments))

    async def add(
        self,
        path: str,
        sources: Sequence[str] = (),
        values: Mapping[str, str] | None = None,
        *,
        replace: bool = False,
        separate: bool = False,
        recipe: str | None = None,
    ) -> Result:
        file = await self._file(path)
        await asyncio.to_thread(self.roots.inside, separate_path(file))
        request = AddRequest(
            path=file,
            paths=[await self._file(each) for each in sources],
            replace=replace,
            separate=separate,
            recipe=str(await self._file(recipe)) if recipe else None,
            values=await asyncio.to_thread(root_scan.reader_values, self.roots, values or {}),
        )
        async with self._checks:
            return await asyncio.to_thread(self.sessions.add, request)

    async def pack(self, path: str, source: str | None = None, *, overwrite: bool = False) -> Packed:
        file = await self._file(path)
        folder = await asyncio.to_thread(self.roots.inside, source) if source else None
        await asyncio.to_thread(self.roots.inside, rest_path_of(file))
        await asyncio.to_thread(check_original, self.roots, file, folder)
        flags = [f"--source={folder}"] * bool(folder) + ["--overwrite"] * overwrite
        return Packed.model_validate(await self._apart("pack", [str(file), *flags]))

    async def restore(
        self, path: str, folder: str, stream: str | None = None, rest: str | None = None
    ) -> Restored:
        """The roots hold recordings, which are never written to, so `folder` must lie in the output folder."""
        file, output = await self._file(path), Roots([self.roots.output_dir], self.roots.output_dir)
        flags = [f"--output={await asyncio.to_thread(output.inside, folder)}"]
        await asyncio.to_thread(self.roots.inside, rest_path_of(file))
        flags += [f"--rest={await self._file(rest)}"] if rest else []
        flags += [f"--stream={printable(stream)}"] if stream else []
        return Restored.model_validate(await self._apart("restore", [str(file), *flags]))

    async def review(self, path: str) -> Review:
        """A file's issues, values and earlier fixes, with the `stamp` that a fix may carry."""
        return await asyncio.to_thread(self._reviews.open, await self._file(path))

    async def fix(
        self,
        path: str,
        values: Mapping[str, str] | None = None,
        *,
        safe: bool = False,
        undo: bool = False,
        stamp: str | None = None,
    ) -> Review:
        """`values` are by target, as for `nwbtui fix --set`. A stale `stamp` changes nothing."""
        if undo == bool(values or safe):
            raise NwbtuiError(
                "bad_options", "A fix needs values or safe, or else undo.", ["Give one of them."]
            )
        review = await self.review(path)
        if stamp not in (None, review.stamp):
            raise file_changed(review.path)
        if undo:
            return await asyncio.to_thread(self._reviews.undo, Path(review.path), review.stamp)
        changes = self._reviews.safe_changes(review) if safe else []
        changes += [Change(target=target, text=text) for target, text in (values or {}).items()]
        if not changes:
            return review
        return await asyncio.to_thread(self._reviews.apply, Path(review.path), review.stamp, changes)

    async def search_library(self, words: str = "", kind: Kind | None = None) -> builtins.list[Entry]:
        return search(await asyncio.to_thread(self._library.entries, kind), words)

    async def edit_library(self, kind: Kind, name: str, values: Mapping[str, str]) -> Entry:
        return await asyncio.to_thread(self._library.set, kind, name, values)

    async def remove_from_library(self, kind: Kind, name: str) -> Entry:
        return await asyncio.to_thread(self._library.remove, kind, name)

    async def _apart(self, name: str, arguments: builtins.list[str]) -> Any:
        async with self._checks:
            return await asyncio.to_thread(_run_apart, name, arguments)

    async def _get(self, session_id: str) -> Session:
        return await asyncio.to_thread(self.store.get, session_id)

    async def _taken_up(self, session_id: str) -> Session:
        """A session that is about to read its notes again."""
        session = await self._get(session_id)
        for note in map(Path, session.dataset.metadata_files):
            # One that was inside may have been swapped for a link since.
            if self.roots.holds(note.parent):
                self.roots.inside(note)
        if session.use_model and not self.use_model:
            await self.sessions.forgo_model(session_id)
        return session

    async def _file(self, path: str) -> Path:
        file = await asyncio.to_thread(root_scan.whole, self.roots, path)
        try:
            file.stat()
        except OSError as error:
            raise unreadable(file, error) from None
        return file

    def _status(self, snapshot: Snapshot) -> SessionStatus:
        return SessionStatus.of(snapshot, snapshot.session.id in [*self.sessions.pending.values()])

    async def _answered(self, session_id: str, after: int) -> Answered:
        replies = [line for line in await self.chat(session_id, after) if line.speaker != "user"]
        status = await self.status(session_id)
        message = "\n".join(line.text for line in replies) or status.status_message
        return Answered(**dict(status), message=message, replies=replies)


async def _logged(work: Awaitable[object]) -> None:
    """A full disk or a locked store passes, and the queue must go on afterwards."""
    try:
        await work
    except Exception:
        log.exception("The scheduler failed")


def _run_apart(name: str, arguments: list[str]) -> Any:
    output = subprocess.run(command_of(name, arguments), stdin=subprocess.DEVNULL, capture_output=True).stdout
    return reply_of(output, arguments[0])
