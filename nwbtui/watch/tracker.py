"""How each recording stands: what the disk shows, against what its session was last given."""

import logging
import os
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.public_json import Failure, Result
from nwbtui.core.quota import Quota
from nwbtui.core.session import Session
from nwbtui.core.sighting import Sighting, State
from nwbtui.core.text import printable
from nwbtui.metadata.notes import find_notes
from nwbtui.store.store import Store
from nwbtui.watch.finished import Arrival
from nwbtui.watch.poll_plan import PollPlan
from nwbtui.watch.sources import Recipes, Waits

log = logging.getLogger(__name__)
# A round looks at no more after this long, so that a first look at years of data delays no pause.
ROUND_SECONDS = 0.5
# Workers stay paused for the settle time after a recording last grew, within these bounds.
PAUSE_SECONDS = (2, 20)
MOST_SECONDS_BETWEEN_LOOKS = 10
MOST_OPENINGS = 3
_PASSING = ("unreadable", "source_changed", "store_unusable", "internal_error")
_WHILE_AWAY = ("unreadable", "source_changed", "no_recording")


@dataclass(frozen=True)
class Outcome:
    """All that is kept of a session. `mark` differs for each result worth reporting, and is empty before one."""

    state: State
    detail: str = ""
    mark: str = ""
    running: bool = False
    code: str = ""

    @classmethod
    def of(cls, session: Session) -> "Outcome":
        if session.running:
            return cls("converting", running=True)
        if session.error and session.retry_at is not None:
            return cls("queued", f"Will be tried again. {session.error.message}")
        if session.error:
            code = session.error.code
            return cls("failed", session.error.message, f"{code} {session.fingerprint}", code=code)
        if session.behind:
            return cls("queued")
        result = session.result()
        detail = result.questions[0].prompt if result.questions else result.summary
        mark = (
            f"{session.fingerprint} {session.finished_revision} {result.exit_status} {len(result.questions)}"
        )
        return cls("needs you", detail, mark) if result.exit_status else cls("done", "", mark)


@dataclass
class Tracked:
    """`opening` holds the fingerprints of data and notes while a session is being opened on them."""

    arrival: Arrival
    sighting: Sighting
    outcome: Outcome | None = None
    opening: tuple[str, str] | None = None
    openings: int = 0
    look_at: float = float("-inf")


class Tracker:
    """Not for several threads at once. Only the entries that are `_open` cost anything in a round."""

    def __init__(
        self,
        store: Store,
        polls: PollPlan,
        recipes: Recipes,
        waits: Waits,
        report: Callable[[State, Result], None],
    ) -> None:
        self._store, self._polls, self._output_dir = store, polls, recipes.output_dir
        self._recipes, self._waits, self._report = recipes, waits, report
        self._entries: dict[Path, Tracked] = {}
        self._by_session: dict[str, Path] = {}
        self._open: set[Path] = set()
        self._queue: set[Path] = set()
        self._mistake = ""
        self._seen, self._mark = 0, store.sightings.sessions_mark()
        earlier = store.sightings.changed_since(recipes.top, 0)[0]
        self._absent = {each.path: each for each in earlier if each.output_dir == self._output_dir}

    @property
    def busy(self) -> bool:
        return bool(self._open or self._queue or self._polls.stirred)

    def round(self, clock: Callable[[], float], quota: Quota) -> dict[Path, list[Path]]:
        """Bring everything up to date.

        The answer is the recordings to open now, each with its unfinished sources. Tell `opened` of each.
        """
        polls = self._polls
        polls.gather(clock())
        self._take_stock()
        self._follow_sessions()
        began, watched = time.monotonic(), self._open | (polls.stirred & self._entries.keys())
        polls.stirred &= watched
        for path in sorted(watched, key=lambda path: (not self._entries[path].arrival.live, path)):
            entry, now = self._entries[path], clock()
            if path in polls.stirred or now >= entry.look_at:
                if time.monotonic() > began + ROUND_SECONDS:
                    continue
                self._look(entry, now)
            if entry.arrival.data:
                self._weigh(entry, now)
        return self._next(clock(), quota)

    def opened(self, path: Path, reply: Session | Failure, now: float) -> None:
        if not (entry := self._entries.get(path)) or not entry.opening:
            return
        (data, notes), entry.opening = entry.opening, None
        if isinstance(reply, Session):
            self._save(entry, session_id=reply.id, data=data, notes=notes)
            self._attach(entry)
        elif reply.code in _PASSING and entry.openings < MOST_OPENINGS:
            log.warning("%s", reply.message)
            entry.arrival.changed_at = entry.arrival.notes_changed_at = entry.look_at = now
            return
        else:
            entry.outcome = Outcome("failed", reply.message, f"{reply.code} {data}")
            result = Result(
                session_id=entry.sighting.session_id or "", dataset_path=str(path), workflow_stage="failed"
            )
            self._report("failed", result.fail(reply))
            self._save(entry, data=data, notes=notes, told=entry.outcome.mark)
        entry.openings = 0

    def _take_stock(self) -> None:
        polls = self._polls
        if self._seen == polls.seen:
            return
        for path in self._entries.keys() - polls.recordings.keys():
            self._absent[path] = self._entries.pop(path).sighting
            self._open.discard(path)
            self._queue.discard(path)
        for path, found in polls.recordings.items():
            if path not in self._entries:
                new = Sighting(path, self._output_dir, found.format.name, "gone")
                arrival = Arrival(found, self._waits, self._recipes)
                self._entries[path] = Tracked(arrival, self._absent.pop(path, new))
                self._open.add(path)
            self._entries[path].arrival.found = found
        for path, sighting in list(self._absent.items()):
            if sighting.state != "gone":
                self._absent[path] = replace(sighting, state="gone", detail="")
                self._store.sightings.save(self._absent[path])
            if not sighting.data:
                del self._absent[path]
        self._seen = polls.seen

    def _follow_sessions(self) -> None:
        sessions, self._mark = self._store.changed_since(self._mark)
        for session in sessions:
            if (path := self._by_session.get(session.id)) and (entry := self._entries.get(path)):
                entry.outcome = Outcome.of(session)
                self._open.add(path)

    def _look(self, entry: Tracked, now: float) -> None:
        arrival, path = entry.arrival, entry.sighting.path
        self._polls.stirred.discard(path)
        if not os.path.lexists(path) and not self._polls.confirm(path):
            return
        before = arrival.data
        arrival.look(now, entry.sighting.data)
        self._polls.note_session(path, arrival.sources.folder)
        if (mistake := arrival.sources.mistake) and mistake != self._mistake:
            log.warning("%s Its sessions wait until that is put right.", mistake)
            self._mistake = mistake
        if not before:
            self._attach(entry)
            if entry.sighting.state == "gone" and entry.outcome and entry.outcome.code in _WHILE_AWAY:
                self._save(entry, data="", told="")
                arrival.data = ""
                arrival.look(now, "")
        if arrival.data != before:
            if not entry.sighting.session_id:
                self._recognise(entry)
            if arrival.data != entry.sighting.data:
                self._polls.note_change(path)
        if arrival.live and arrival.grew:
            least, most = PAUSE_SECONDS
            self._store.acquisitions.announce(path, min(max(self._waits.settle, least), most))
        entry.look_at = now + min((now - arrival.changed_at) / 2, MOST_SECONDS_BETWEEN_LOOKS)

    def _attach(self, entry: Tracked) -> None:
        sighting = entry.sighting
        if sighting.session_id:
            try:
                entry.outcome = Outcome.of(self._store.get(sighting.session_id))
                self._by_session[sighting.session_id] = sighting.path
            except NwbtuiError as error:
                if error.failure.code != "unknown_session":
                    raise
                self._save(entry, session_id=None, data="", notes="")
        elif sighting.data:
            entry.outcome = Outcome("failed", sighting.detail, sighting.told)

    def _recognise(self, entry: Tracked) -> None:
        """Take up the session of a recording that was converted by other means, or under another name."""
        path, data = entry.sighting.path, entry.arrival.data
        if session := self._store.find(path, self._output_dir):
            outcome = Outcome.of(session)
            if session.fingerprint.startswith(data) and (outcome.mark or outcome.running):
                # A watcher that stopped while it was opening this one has not reported it.
                told = "" if entry.sighting.state == "converting" else outcome.mark
                self._save(entry, session_id=session.id, data=data, told=told)
                self._attach(entry)
            return
        for old in [*self._absent.values(), *(each.sighting for each in self._entries.values())]:
            if old.data == data and old.session_id and not os.path.lexists(old.path):
                with self._store.edit(old.session_id) as session:
                    session.dataset.dataset_path = str(path)
                    session.dataset.metadata_files = [str(note) for note in find_notes(path)]
                cut_off = session.running or (session.error and session.error.code != "cancelled")
                self._save(
                    entry,
                    session_id=session.id,
                    data="" if cut_off else data,
                    notes=old.notes,
                    told=old.told,
                )
                self._attach(entry)
                self._absent.pop(old.path, None)
                blank = Sighting(old.path, old.output_dir, old.format, "gone")
                self._store.sightings.save(blank)
                if left := self._entries.get(old.path):
                    left.sighting, left.outcome = blank, None
                log.info("%s was %s.", path, old.path)
                return

    def _weigh(self, entry: Tracked, now: float, fresh: bool = False) -> None:
        """Nothing is queued or reported on the strength of an earlier look."""
        arrival, sighting, outcome = entry.arrival, entry.sighting, entry.outcome
        path, state, detail = sighting.path, sighting.state, ""
        new_data = arrival.data != sighting.data or outcome is None
        # Notes are no reason to try again what has failed, unless their coming is what made it fail.
        given_up = outcome and outcome.state == "failed" and outcome.code != "source_changed"
        new_notes = arrival.notes != sighting.notes and not given_up
        ready = now >= (arrival.ready_at if new_data else arrival.notes_ready_at)
        queued = (new_data or new_notes) and ready and not entry.opening and not (outcome and outcome.running)
        news = outcome and outcome.mark not in ("", sighting.told) and not new_data and not entry.opening
        news = news and not (new_notes and outcome and outcome.state == "failed")
        if not fresh and (news or (queued and path not in self._queue)):
            self._look(entry, now)
            return self._weigh(entry, now, fresh=True)
        if entry.opening:
            state = "converting" if new_data else state
        elif new_data and not ready:
            state, detail = "recording" if arrival.live else "arriving", arrival.doubt or ""
            detail = arrival.sources.mistake or detail
        elif new_data:
            state, detail = "queued", arrival.doubt or ""
        elif outcome:
            state = outcome.state
            detail = outcome.detail or (arrival.sources.waits_for(now) if new_notes else "")
        if news and outcome and sighting.session_id:
            session = self._store.get(sighting.session_id)
            if Outcome.of(session) == outcome:
                self._report(outcome.state, session.result())
                self._save(entry, told=outcome.mark)
        if state != sighting.state and state not in ("done", "needs you", "failed"):
            log.info("%s: %s. %s", path, state, detail)
        self._save(entry, state=state, detail=printable(detail))
        unsettled = not queued and (new_data or new_notes or entry.opening or (outcome and outcome.running))
        (self._open.add if unsettled else self._open.discard)(path)
        (self._queue.add if queued else self._queue.discard)(path)

    def _next(self, now: float, quota: Quota) -> dict[Path, list[Path]]:
        """A recording joins the store's queue only when that has a place, so its last look is a fresh one."""
        if not self._queue:
            return {}
        opening = sum(bool(self._entries[path].opening) for path in self._open)
        free = quota.at_once - len(self._store.queue.due(quota.name)) - opening
        chosen: dict[Path, list[Path]] = {}
        while len(chosen) < free and self._queue:
            # Data that is not yet safe goes before notes.
            entry = min(
                (self._entries[path] for path in self._queue),
                key=lambda each: (
                    each.arrival.data == each.sighting.data,
                    each.arrival.ready_at,
                    each.sighting.path,
                ),
            )
            path = entry.sighting.path
            if not self._polls.confirm(path):
                self._take_stock()
                continue
            self._look(entry, now)
            self._weigh(entry, now, fresh=True)
            if path in self._queue:
                # The samples do not wait for a sorter. With no notes on record, it is opened again later.
                chosen[path] = entry.arrival.sources.unfinished(now)
                entry.opening = entry.arrival.data, "" if chosen[path] else entry.arrival.notes
                entry.openings += 1
                self._weigh(entry, now, fresh=True)
        return chosen

    def _save(self, entry: Tracked, **changes: str | None) -> None:
        sighting = replace(entry.sighting, **changes)  # type: ignore[arg-type]
        if sighting != entry.sighting:
            self._store.sightings.save(sighting)
            entry.sighting = sighting
