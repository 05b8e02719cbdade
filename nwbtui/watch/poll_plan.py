"""Which recordings to look at, and when, so that a folder where nothing happens costs next to nothing."""

import time
from collections import deque
from pathlib import Path

from nwbtui.core.outputs import stamp_of
from nwbtui.core.recipe import RECIPE_NAME
from nwbtui.metadata.notes.by_suffix import SUFFIXES
from nwbtui.recordings.scan import Found
from nwbtui.watch.events import Events
from nwbtui.watch.folders import Folders

# Shares of one core: for polling, and for reading folders again while their loose files keep changing.
POLLING_SHARE = 0.004
READING_SHARE = 0.05
# A poll looks inside the recordings that changed last, and inside some of the others in turn.
LATEST = 5
IN_TURN = 10
# Events can be lost, so there is a poll now and then all the same.
POLLS_SKIPPED_WITH_EVENTS = 6


class PollPlan:
    """`stirred` has the recordings that may have changed, and `seen` rises whenever `recordings` is renewed."""

    def __init__(
        self, folders: Folders, events: Events, recipes: list[Path], settle: float, poll_seconds: float
    ) -> None:
        self._recipes = {path: stamp_of(path) for path in recipes}
        self._in_session: dict[Path, set[Path]] = {}
        self._folders, self._events = folders, events
        self._settle, self._poll_seconds = settle, poll_seconds
        self.recordings: dict[Path, Found] = {}
        self.stirred: set[Path] = set()
        self.seen = 0
        self._unread: set[Path] = set()
        self._loose: dict[Path, float] = {}
        self._latest: deque[Path] = deque(maxlen=LATEST)
        self._turns: deque[Path] = deque()
        self._polled_at = self._read_after = self._recipes_seen_at = float("-inf")
        self._poll_cost = 0.0

    def gather(self, now: float) -> None:
        if self._events.follow():
            self._unread.add(self._folders.top)
            self._read()
            self._polled_at = float("-inf")
            self.stirred.update(self.recordings)
        changed = self._events.take()
        if now >= self._recipes_seen_at + self._poll_seconds:
            changed |= self._changed_recipes()
            self._recipes_seen_at = now
        wait = max(self._poll_seconds, self._poll_cost / POLLING_SHARE)
        if now >= self._polled_at + wait * (POLLS_SKIPPED_WITH_EVENTS if self._events.listening else 1):
            began = time.thread_time()
            changed |= self._folders.poll()
            self._polled_at, self._poll_cost = now, time.thread_time() - began
            self._turns = self._turns or deque(self.recordings)
            self.stirred.update(self._latest)
            self.stirred.update(self._turns.pop() for _ in range(min(IN_TURN, len(self._turns))))
        for path in changed:
            if path.name == RECIPE_NAME or path in self._recipes:
                # Which files are recordings of their own may have changed too.
                self._unread.update(self._folders.every())
                self.stirred.update(self.recordings)
            elif not self._folders.ignores(path):
                self._place(path, now)
        for path in [path for path, at in self._loose.items() if now >= at + self._settle]:
            del self._loose[path]
            self._stir_around(path)
        if self._unread and now >= self._read_after:
            began = time.thread_time()
            self._read()
            self._read_after = now + min((time.thread_time() - began) / READING_SHARE, self._poll_seconds)

    def note_change(self, path: Path) -> None:
        if path not in self._latest:
            self._latest.append(path)

    def note_session(self, recording: Path, folder: Path | None) -> None:
        """A change anywhere in that folder may be one to the recording's sources."""
        if folder:
            self._in_session.setdefault(folder, set()).add(recording)

    def confirm(self, path: Path) -> bool:
        """Whether this is still a recording of its own. More files can make it part of one, or several."""
        self._unread.update(self._folders.around(path))
        self._read()
        return path in self.recordings

    def _changed_recipes(self) -> set[Path]:
        before, self._recipes = self._recipes, {path: stamp_of(path) for path in self._recipes}
        return {path for path, _ in self._recipes.items() - before.items()}

    def _read(self) -> None:
        self._folders.read(self._unread)
        self._unread = set()
        self.recordings = self._folders.recordings()
        self.seen += 1

    def _place(self, path: Path, now: float) -> None:
        for folder in path.parents:
            self.stirred.update(self._in_session.get(folder, ()))
        if not (around := self._folders.around(path)):
            return
        if self._folders.is_recording(around[0]):
            self.stirred.add(around[0])
            if path != around[0]:
                return
        self._unread.update(around)
        if path != around[0]:
            # A file that never stops changing, such as a log, stirs its neighbours once.
            if path not in self._loose:
                self._stir_around(path)
            self._loose[path] = now

    def _stir_around(self, path: Path) -> None:
        name = path.name.lower()
        if name.startswith(".") or name.endswith((".nwb", ".report.json")):
            return
        if path.suffix.lower() in SUFFIXES or name in ("readme", "notes"):
            self.stirred.update(each for each in self.recordings if each.is_relative_to(path.parent))
        for folder in self._folders.around(path)[:2]:
            self.stirred.update(self._folders.lying_in(folder))
