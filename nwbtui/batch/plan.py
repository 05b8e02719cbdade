"""What a batch has to do, how long that may take, and whether it will fit. Nothing here writes."""

import os
import shutil
import statistics
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from nwbtui.agents.conversation.sources import Sources
from nwbtui.agents.conversation.survey import check_output_folder, known_session, source_fingerprint
from nwbtui.agents.policy import Policy
from nwbtui.batch.items import Item, Work
from nwbtui.core.folder import files_in
from nwbtui.core.options import Conversion
from nwbtui.core.session import Session
from nwbtui.core.settings import load_settings
from nwbtui.evidence.recipe import study_for
from nwbtui.recordings.scan import find_one
from nwbtui.store.store import Store

DEFAULT_BYTES_PER_SECOND = 100e6
START_SECONDS = 5
# Below this, a conversion is mostly start-up: it keeps one core busy, and says little about speed.
SMALL_BYTES = 200e6
MOST_JOBS = 8
PAST_CONVERSIONS = 20


@dataclass(frozen=True)
class Plan:
    """`measured` is the number of past conversions behind the speed; with none, it is the default.

    `needed_bytes` counts on no compression. `free_bytes` is None if the output disk cannot be reached.
    """

    items: list[Item]
    jobs: int
    bytes_per_second: float
    measured: int
    free_bytes: int | None

    @property
    def needed_bytes(self) -> int:
        return sum(item.size_bytes for item in self.items if item.work == "convert")

    @property
    def has_room(self) -> bool:
        return self.needed_bytes <= (self.free_bytes or 0)

    @property
    def seconds(self) -> float:
        """Jobs share the disk and the cores, so only their start-ups overlap."""
        busy = sum(item.work in ("convert", "update") for item in self.items)
        return self.needed_bytes / self.bytes_per_second + START_SECONDS * -(-busy // self.jobs)


def make_plan(store: Store, items: list[Item], template: Conversion, jobs: int | None) -> Plan:
    output_dir = template.output_dir.expanduser().resolve()
    for item in items:
        if not (item.session or item.ended):
            _size_up(store, item, output_dir, template)
        elif item.session:
            item.waits_for = _waits_for(item.session, item.work)
    speeds = list(
        islice(filter(None, (_speed(store, each) for each in store.each_session())), PAST_CONVERSIONS)
    )
    limits = load_settings().limits
    small = statistics.median([item.size_bytes for item in items] or [0]) < SMALL_BYTES
    cores = limits.cores or os.cpu_count() or 1
    # One large conversion uses every core. A second fills the gaps while the first starts up or validates.
    jobs = jobs or min(cores, MOST_JOBS if small else 2)
    speed = statistics.median(speeds) if speeds else DEFAULT_BYTES_PER_SECOND
    if limits.megabytes_per_second:
        speed = min(speed, limits.megabytes_per_second * 1e6)
    for item in items:
        times = {"convert": START_SECONDS + item.size_bytes / speed, "update": START_SECONDS}
        item.seconds = times.get(item.work, 0)
    return Plan(list(items), jobs, speed, len(speeds), _free(output_dir, limits.reserve_gigabytes or 0))


def work_for(session: Session) -> Work:
    if not session.written or any(each.has_changed() for each in session.outputs):
        return "convert"
    return "nothing" if session.up_to_date else "update"


def _waits_for(session: Session, work: Work) -> str:
    if work != "nothing" and (session.written or session.can_write):
        return ""
    if session.questions:
        return session.questions[0].prompt
    result = session.result()
    return result.summary if result.exit_status else ""


def _size_up(store: Store, item: Item, output_dir: Path, template: Conversion) -> None:
    known = known_session(store, item.path, output_dir, template)
    options = known.recording_options if known else {}
    try:
        found = find_one(item.path, options)
        check_output_folder(found.path, output_dir)
        survey = found.survey(options)
        item.size_bytes, item.work = found.dataset(survey).total_size_bytes, "convert"
        if known and not template.overwrite:
            # By the old plan too, as a first recipe takes a sorting out of the recording's files, and no sample.
            before = known.ending + source_fingerprint(found, survey, known.dataset, options, known.plan)
            _take_recipe(known, found.path, output_dir, template)
            known.fingerprint = known.ending + source_fingerprint(
                found, survey, known.dataset, options, known.plan
            )
            if before == known.written_fingerprint:
                known.fingerprint = before
            item.work = work_for(known)
            item.waits_for = _waits_for(known, item.work)
    except Exception:
        # Opening it gives the reason, in its turn. No one recording may stop the plan for the rest.
        item.work = "unusable"


def _take_recipe(known: Session, path: Path, output_dir: Path, template: Conversion) -> None:
    """In memory only, so that a changed recipe or a new source shows as work to do."""
    study = study_for(template.recipe or known.recipe, path, output_dir)
    sources = Sources(path, study, known.reader_options, known, template.of(path), Policy())
    sources.onto(known, list(files_in(Path(known.folder))) if known.folder and sources.plan.sources else [])
    known.revision += sources.evidence != known.from_recipe


def _speed(store: Store, session: Session) -> float | None:
    whole = session.written and not session.preview
    if not whole or session.failures or session.dataset.total_size_bytes < SMALL_BYTES:
        return None
    writes = (s.seconds for s in store.history(session.id) if (s.action, s.outcome) == ("Write", "done"))
    seconds = max(writes, default=0)
    return session.dataset.total_size_bytes / seconds if seconds else None


def _free(folder: Path, reserve_gigabytes: float) -> int | None:
    try:
        nearest = next(each for each in (folder, *folder.parents) if each.exists())
        return max(0, shutil.disk_usage(nearest).free - round(reserve_gigabytes * 1e9))
    except (OSError, StopIteration):
        return None
