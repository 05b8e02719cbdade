"""Which recordings are listed, and how each stands: the scan, the sessions and any watcher, brought together."""

import asyncio
import os
import time
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from nwbtui.core.progress import Progress
from nwbtui.core.session import Session
from nwbtui.core.study import StudyRow
from nwbtui.study.session_files import SessionFiles
from nwbtui.tui.state.row import Details, Recording
from nwbtui.tui.state.scan import Scan, format_titles, row_of, survey

if TYPE_CHECKING:
    from nwbtui.core.sighting import Sighting
    from nwbtui.sessions.sessions import Sessions

CHECK_SECONDS = 2
CHECKS_AT_ONCE = 20
# More would hold up a key while their rows are made.
SESSIONS_AT_ONCE = 40


class RecordingList:
    """The recordings below one folder, and those elsewhere that are at work or were asked for.

    `watched` is whether any watcher covers the folder, and `loaded` whether the whole store has been read.
    With `with_stored`, a converted recording is listed before the scan finds it, and after it has gone.
    One call at a time may be under way.
    """

    def __init__(self, folder: Path, output_dir: Path) -> None:
        self.folder, self.output_dir = folder, output_dir
        self.recordings: dict[str, Recording] = {}
        self.scan = Scan(folder, output_dir)
        self.scanning = True
        self.watched = self.loaded = self.with_stored = False
        self._known: dict[str, Session] = {}
        self._sightings: dict[str, Sighting] = {}
        self._mark = self._sightings_mark = 0
        self._to_survey: set[str] = set()
        self._to_list: set[str] = set()
        self._to_look_at: set[str] = set()
        self._unseen: list[Recording] = []
        self._to_check: list[str] = []
        self._check_at = 0.0

    def new_scan(self, recipe: str | None = None) -> Scan:
        self.scan, self.scanning = Scan(self.folder, self.output_dir, recipe, self._known), True
        return self.scan

    def study_rows(self) -> list[StudyRow]:
        """As the study screen shows them. It does not look at the disk."""
        return [each.study_row(self.folder) for each in list(self.recordings.values()) if not each.is_nwb]

    def check_soon(self, recordings: Iterable[Recording]) -> None:
        """For those whose files something other than a session has changed."""
        self._to_check[:0] = [each.path for each in recordings]
        self._check_at = 0

    def survey_unfinished(self) -> None:
        self._to_survey |= {path for path, each in self.recordings.items() if each.unfinished}

    def move_output(self, output_dir: Path) -> None:
        """Forget each recording's session, so that the next look at the store chooses them as at start."""
        self.output_dir, self._mark = output_dir, 0
        self.loaded = False
        self._known.clear()
        for each in self.recordings.values():
            if each.session:
                each.session, each.progress, each.details = None, None, Details()
                each.reviews.clear()
                each.unread.clear()

    async def take_store(
        self, sessions: "Sessions", changed: set[Recording], shown: Recording | None = None
    ) -> bool:
        """Adds to `changed` as it goes, as the store may fail half way. True if any session was saved."""
        changed |= self._take_sightings(*await asyncio.to_thread(self._read_sightings, sessions))
        saved, news = await asyncio.to_thread(self._read_sessions, sessions, shown)
        for session, progress in news:
            changed.update(self._take_session(session, progress))
        was_loaded, self.loaded = self.loaded, self.loaded or saved < SESSIONS_AT_ONCE
        if self.loaded and not was_loaded:
            for recording in self.recordings.values():
                if (
                    (row := recording.last_row)
                    and (row.session_id or row.next_action == "wait")
                    and not recording.session
                ):
                    changed.add(recording)
                recording.last_row = None
        if not self.scanning:
            changed |= await self._take_arrivals() | await self._take_unseen() | await self._look_again()
        return self.loaded and (bool(saved) or not was_loaded)

    async def visit(self, sessions: "Sessions", session_id: str) -> Recording:
        """The row of any session, which is made if the recording is outside the folder."""
        snapshot = await asyncio.to_thread(sessions.snapshot, session_id)
        row = await asyncio.to_thread(row_of, snapshot.session.dataset, self.folder)
        recording = self.recordings.setdefault(row.path, row)
        self.scan.seen.add(row.path)
        self._take_session(await asyncio.to_thread(snapshot.session.checked), snapshot.progress)
        return recording

    def _read_sessions(
        self, sessions: "Sessions", shown: Recording | None
    ) -> tuple[int, list[tuple[Session, Progress | None]]]:
        """How many were saved since last time; and those that were, with those whose worker may have died.

        Each is checked against the disk. So, now and then, are the one on show and a few others in turn.
        """
        format_titles()  # Imported here, off the event loop.
        saved, mark = sessions.store.changed_since(self._mark, SESSIONS_AT_ONCE)
        wanted = {path: session for path, session in self._known.items() if session.running}
        for session in self._due_for_check(shown):
            wanted.setdefault(session.dataset.dataset_path, sessions.store.get(session.id))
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
            news.append(
                (snapshot.session.checked(), snapshot.progress) if snapshot else (session.checked(), None)
            )
        self._mark = mark
        return len(saved), news

    def _due_for_check(self, shown: Recording | None) -> list[Session]:
        if time.monotonic() < self._check_at:
            return []
        self._check_at = time.monotonic() + CHECK_SECONDS
        self._to_check = self._to_check or list(self._known)
        paths = [*self._to_check[:CHECKS_AT_ONCE], *([shown.path] if shown else [])]
        del self._to_check[:CHECKS_AT_ONCE]
        return [session for path in paths if (session := self._known.get(path)) and session.outputs]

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
            if self.with_stored and not self.recordings[path].unfinished:
                self._to_look_at.add(path)
        return changed

    async def _take_unseen(self) -> set[Recording]:
        """Of the converted recordings that the scan did not find, those that are no longer there."""
        unseen, self._unseen = self._unseen, []
        if unseen:
            gone = await asyncio.to_thread(lambda: [not os.path.lexists(each.path) for each in unseen])
            for recording, is_gone in zip(unseen, gone, strict=True):
                recording.on_disk = SessionFiles(dataset=recording.dataset, gone=is_gone)
        return set(unseen)

    async def _look_again(self) -> set[Recording]:
        """At the folders of sessions that have found other sources or another recipe since the scan."""
        paths = [self._to_look_at.pop() for _ in range(min(len(self._to_look_at), CHECKS_AT_ONCE))]
        recordings = {each for path in paths if (each := self.recordings.get(path))}
        for recording in recordings:
            files = await asyncio.to_thread(self.scan.look_again, Path(recording.path))
            recording.on_disk = files or recording.on_disk
        return recordings

    def _is_kept(self, session: Session | None) -> bool:
        inside = os.path.join(self.folder, "")  # noqa: PTH118 - for the separator at its end
        return bool(
            self.with_stored
            and session
            and session.outputs
            and session.dataset.dataset_path.startswith(inside)
        )

    def _list(self, found: Recording) -> Recording:
        recording = self.recordings.setdefault(found.path, found)
        recording.dataset, recording.session = found.dataset, self._known.get(found.path)
        recording.sighting = self._sightings.get(found.path)
        recording.on_disk, recording.format_title = found.on_disk or recording.on_disk, found.format_title
        return recording

    def _take_session(self, session: Session, progress: Progress | None) -> list[Recording]:
        shown = self._known.get(session.dataset.dataset_path)
        if session.ending and shown and not shown.ending:
            # A preview or a Zarr copy must not hide the recording's real file.
            return []
        self._known[session.dataset.dataset_path] = session
        recording = self.recordings.get(session.dataset.dataset_path)
        if recording is None and self.scanning and self._is_kept(session):
            recording = self.recordings[session.dataset.dataset_path] = row_of(session.dataset, self.folder)
        if recording is None and session.running:
            self._to_list.add(session.dataset.dataset_path)
        if recording is None or (recording.session, recording.progress) == (session, progress):
            return []
        scanned_first = not self.loaded and recording.path in self.scan.seen
        if not scanned_first and (recording.session is None or recording.session.dataset != session.dataset):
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
        if (
            self.loaded
            and self.with_stored
            and session.plan != (recording.session and recording.session.plan)
        ):
            self._to_look_at.add(recording.path)
        recording.session, recording.progress = session, progress
        return [recording]

    def take_scan(self) -> set[Recording]:
        scan, changed = self.scan, set()
        ended = scan.ended
        while scan.found:
            found = scan.found.popleft()
            if found.path not in scan.seen:
                scan.seen.add(found.path)
                changed.add(self._list(found))
        if ended and self.scanning and (self.loaded or not self._mark):
            self.scanning = False
            for path, recording in list(self.recordings.items()):
                if path in scan.seen or recording.running or recording.sighting:
                    continue
                if self._is_kept(recording.session):
                    self._unseen.append(recording)
                else:
                    changed.add(self.recordings.pop(path))
        return changed

    def drop_outputs(self) -> set[Recording]:
        """A recording's own NWB files are reached through it, and get no row."""
        sessions = (each.session for each in self.recordings.values() if each.session)
        outputs = {output.path for session in sessions for output in session.outputs}
        return {self.recordings.pop(path) for path in outputs & self.recordings.keys()}
