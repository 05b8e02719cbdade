"""The conversion agent's work inside the worker process."""

import contextlib
import hashlib
import os
import time
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from filelock import Timeout

from nwbtui.agents.conversation.survey import source_fingerprint
from nwbtui.agents.conversion.sources import add_planned
from nwbtui.agents.progress import Meter
from nwbtui.core.atomic_files import is_held
from nwbtui.core.errors import FAILED, NwbtuiError, in_use, unwritable
from nwbtui.core.folder_lock import folder_lock
from nwbtui.core.outputs import PREVIEW_SECONDS, stamp_of
from nwbtui.core.pack import withdraw
from nwbtui.core.session import Session
from nwbtui.core.settings import load_settings
from nwbtui.core.text import first_of, size_text
from nwbtui.core.work import Output, Plain
from nwbtui.evidence.file_values import adopt
from nwbtui.evidence.receipt import receipt_for
from nwbtui.nwb.check.checksums import Manifest, read_manifest
from nwbtui.nwb.check.source_copy import places_of
from nwbtui.nwb.check.verify import verify
from nwbtui.nwb.clocks import clocks_in
from nwbtui.nwb.clocks.acquisition import stream_warnings
from nwbtui.nwb.edit.fields import write_values
from nwbtui.nwb.edit.journal import editing
from nwbtui.nwb.neuroconv_formats import expand
from nwbtui.nwb.open import open_arrays
from nwbtui.nwb.write.chunks import MOST_THREADS
from nwbtui.nwb.write.disk_space import Space
from nwbtui.nwb.write.earlier_work import Handover, carry_over, edited, fixes_on_record, values_in
from nwbtui.nwb.write.first_seconds import shorten
from nwbtui.nwb.write.hdf5 import Draft, already_exists, discard_partial
from nwbtui.nwb.zarr.folder import editing_zarr
from nwbtui.recordings.listing import files_below, fingerprint, size_of
from nwbtui.recordings.locks import try_opening, unhindered
from nwbtui.recordings.model import Experiment
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.rows import ForecastError, source_changed
from nwbtui.recordings.scan import find_one
from nwbtui.store.store import Store

HELD_POLL_SECONDS = 0.5


def write_session(store: Store, session_id: str, meter: Meter) -> Session:
    session = store.get(session_id)
    if not session.written:
        with _alone(store, session, meter):
            try:
                _Write(store, session, meter).run(one_pass=True)
            except ForecastError as error:
                store.post(session_id, "conversion", f"{error} It is read through first, and then written.")
                _Write(store, store.get(session_id), meter).run(one_pass=False)
    else:
        for output in session.outputs:
            if output.stamp != stamp_of(path := Path(output.path)):
                _keep(store, session_id, output.model_copy(update={"verified": False}))
                with open_arrays(path) as file:
                    manifest = read_manifest(file)
                if manifest is None or manifest.label != output.label:
                    raise already_exists(path)
                _keep_found(store, session_id, _checked(path, manifest, output, meter))
    meter.enter("applying")
    session = store.get(session_id)
    for output in session.outputs:
        if changes := session.unapplied(output):
            with (editing_zarr if session.zarr else editing)(Path(output.path)) as file:
                write_values(file, changes)
                store.leases.check()
            output.applied, output.stamp = session.values_for(output.label), stamp_of(Path(output.path))
            _keep(store, session_id, output)
    add_planned(store, session_id, meter)
    return store.get(session_id)


class _Write:
    def __init__(self, store: Store, session: Session, meter: Meter) -> None:
        self.store, self.session, self.meter = store, session, meter
        meter.enter("reading")
        self.found = find_one(Path(session.dataset.dataset_path), session.recording_options)
        self.files: list[Path] = []
        with unhindered(self.files):
            self.survey = self.found.survey(session.recording_options)
            self.files += self.found.files(self.survey)
        self.ledger = Ledger(meter.reach)
        self.space = Space.of(Path(session.output_dir), session.watched)
        self.preset = session.preset(load_settings())
        # Files that are replaced unasked, as their recording has more to give.
        self.outgrown: set[Path] = set()
        # Warnings that could not wait for the end.
        self.told: list[str] = []

    def run(self, one_pass: bool) -> None:
        session, found = self.session, self.found
        # A file that is there already may be kept, and nothing would then prove a reader's forecast.
        there = any(os.path.lexists(session.output_path(label)) for label in session.start_times)
        self.ledger.writes_all = one_pass and not session.preview and (session.overwrite or not there)
        self._check_source()
        if not self.survey.parts and self.survey.starts != session.headers.starts:
            # The session was opened while a header was locked, or before it was whole.
            raise source_changed(found.path)
        with unhindered(self.files):
            experiments = found.load(session.recording_options, self.ledger)
            sources = set().union(*(experiment.sources for experiment in experiments))
            notes = set(session.dataset.metadata_files)
            try_opening((path for path in self.files if str(path) not in notes), sources)
            for experiment in experiments:
                expand(experiment, self.ledger)
                if session.preview:
                    shorten(experiment, PREVIEW_SECONDS)
        drafts = [draft for experiment in experiments if (draft := self._draft(experiment))]
        for warning in (each for draft in drafts for each in draft.warnings):
            self.ledger.warn(warning)
        if drafts:
            self.space.require(sum(draft.needed_bytes for draft in drafts))
        self.meter.enter("writing", sum(draft.source_bytes for draft in drafts))
        for draft in drafts:
            self.store.leases.check()
            self._write(draft)
        self._finish([experiment.label for experiment in experiments])

    def _draft(self, experiment: Experiment) -> Draft | None:
        """None if the file is there already."""
        session, target = self.session, self.session.output_path(experiment.label)
        self.store.leases.check()
        wanted = Manifest(
            source=fingerprint(experiment.sources, self.found.path),
            label=experiment.label,
            options=session.recording_options,
            places=places_of(session.recording_options, self.found.path),
            losses=self.ledger.losses,
            preview_seconds=PREVIEW_SECONDS if session.preview else None,
        )
        if session.overwrite or not os.path.lexists(target):
            self._earlier(target, wanted)
            return self._plan(experiment, target, wanted)
        there, known = _manifest_of(target), self._known(target)
        same = all(
            getattr(there, key) == getattr(wanted, key) for key in ("source", "options", "preview_seconds")
        )
        # The same files give fewer losses if one of them could not be opened before.
        mended = same and len(there.losses) > len(wanted.losses)
        if same and not mended:
            discard_partial(target)
            self._take_up(target, there, known)
            with open_arrays(target) as file:
                for warning in stream_warnings(experiment.streams, clocks_in(file)):
                    self.ledger.warn(warning)
            return None
        if not (mended or (session.watched and known)) or session.zarr:
            raise already_exists(target)
        draft = self._plan(experiment, target, wanted)
        if not draft.holds_all_of(there):
            raise NwbtuiError(
                "source_shrank",
                f"{self.found.path} no longer has all that {target} holds, so that file has been left as it is.",
                [
                    "If you removed the data on purpose, nothing need be done.",
                    "To replace the file, give --overwrite.",
                ],
            )
        self.outgrown.add(target)
        return draft

    def _known(self, target: Path) -> Output | None:
        outputs = self.store.get(self.session.id).outputs
        return next((each for each in outputs if each.path == str(target)), None)

    def _earlier(self, target: Path, wanted: Manifest) -> Output | None:
        """The HDF5 file at `target`, if it can be read and is of this recording. The session takes its edits."""
        if self.session.zarr or not os.path.lexists(target):
            return None
        try:
            there, (values, fixed) = _manifest_of(target), values_in(target)
        except NwbtuiError as error:
            if error.failure.code in ("file_locked", "unreadable"):
                raise
            return None
        except (OSError, KeyError, RuntimeError, ValueError):
            # HDF5's words for damage, which is a good reason to overwrite.
            return None
        with self.store.edit(self.session.id) as session:
            output = next((each for each in session.outputs if each.path == str(target)), None)
            if output is None:
                same_start = values.get("session_start_time") == session.start_times.get(wanted.label)
                if not (there.source == wanted.source or same_start):
                    return None
                output = Output(label=wanted.label, path=str(target), verified=False)
            if output.has_changed():
                adopt(self.store, session, output, values, fixed)
        return output

    def _hand_over(self, draft: Draft, old: Output | None, applied: dict[str, Plain]) -> Handover:
        """Gives the new file what was done to the old one. Unasked, nothing may be lost."""
        if old:
            revised = {
                field
                for field in old.applied | applied
                if applied.get(field) != old.applied.get(field)
                and (old.applied or field in self.session.given)
            }
            handover = carry_over(draft.target, draft.partial, revised)
        else:
            handover = fixes_on_record(draft.target)
            if os.path.lexists(draft.target) and (known := self._known(draft.target)) and known.has_changed():
                handover.lacking.append("any change that another program made")
        if handover.lacking and draft.target in self.outgrown:
            raise edited(draft.target, handover.lacking)
        return handover

    def _plan(self, experiment: Experiment, target: Path, manifest: Manifest) -> Draft:
        if not self.session.zarr:
            return Draft(experiment, target, manifest, self.preset)
        from nwbtui.nwb.zarr.write import ZarrDraft

        return ZarrDraft(experiment, target, manifest, self.preset)

    def _advance(self, done_bytes: int) -> None:
        if self.space.reserve_bytes:
            # Every thread may write a block like this one before the next look.
            self.space.require(done_bytes * MOST_THREADS)
        self.meter.advance(done_bytes)

    def _write(self, draft: Draft) -> None:
        label = draft.experiment.label
        applied: dict[str, Plain] = {}
        old, old_stamp = None, ""

        def latest_values() -> dict[str, Plain]:
            nonlocal old, old_stamp
            old, old_stamp = self._earlier(draft.target, draft.manifest), stamp_of(draft.target)
            applied.update(self.store.get(self.session.id).values_for(label))
            return applied

        if draft.resumed_bytes:
            self.meter.skip(draft.resumed_bytes)
            self.store.post(
                self.session.id,
                "conversion",
                f"Carrying on after the {size_text(draft.resumed_bytes)} already verified.",
            )
        try:
            draft.write(datetime.fromisoformat(self.session.start_times[label]), self._advance, latest_values)
            self._check_source()
            self._wait_for(draft.target)
            handover = self._hand_over(draft, old, applied)
            self.meter.advance(0)
            lacking = f"The new {draft.target} lacks what the old one had: {', '.join(handover.lacking)}."
            # The lease cannot change hands while the store is held.
            with self.store.database.transaction():
                if old and stamp_of(draft.target) != old_stamp:
                    raise in_use(draft.target)
                handover.save_history(draft.target)
                withdraw(draft.target)
                draft.publish(replace=self.session.overwrite or draft.target in self.outgrown)
                if handover.lacking:
                    self.ledger.warn(lacking)
                    self.told.append(lacking)
                    self.store.post(self.session.id, "conversion", lacking)
        except BaseException as error:
            # A share that has dropped may come back, and the next try then carries on from here.
            if not (isinstance(error, NwbtuiError) and error.failure.code == "unreadable"):
                # The partial file belongs to whoever holds the lease.
                self.store.leases.check()
                draft.discard()
            raise
        # The Zarr folder that was replaced, if any.
        draft.discard()
        verified, stamp = not draft.manifest.unverified, stamp_of(draft.target)
        output = Output(label=label, path=str(draft.target), verified=verified, stamp=stamp, applied=applied)
        _keep(self.store, self.session.id, output)
        size = sum(map(size_of, files_below(draft.target)))
        done = "Wrote and verified" if verified else "Wrote, but could not fully verify,"
        self.store.post(self.session.id, "conversion", f"{done} {draft.target} ({size_text(size)}).")

    def _wait_for(self, target: Path) -> None:
        """Hours of writing are not thrown away because the old file is open in a viewer."""
        if is_held(target):
            news = f"{in_use(target).failure.message} The new file is verified, and takes its place once it is closed."
            self.store.post(self.session.id, "conversion", news)
            while is_held(target):
                self.meter.enter("locked")
                time.sleep(HELD_POLL_SECONDS)
            self.meter.enter("writing")

    def _take_up(self, target: Path, manifest: Manifest, known: Output | None) -> None:
        """Keep a file that was made from this same source, checking it again unless it is untouched."""
        if not (known and known.stamp == stamp_of(target)):
            _keep_found(self.store, self.session.id, _checked(target, manifest, known, self.meter))

    def _check_source(self) -> None:
        now = source_fingerprint(
            self.found, self.survey, self.session.dataset, self.session.recording_options, self.session.plan
        )
        if self.session.ending + now != self.session.fingerprint:
            raise source_changed(self.found.path)

    def _finish(self, labels: list[str]) -> None:
        with self.store.edit(self.session.id) as session:
            session.receipt = receipt_for(session, self.ledger, self.found, self.survey)
            told = {*session.dataset.problems, *session.data_warnings, *self.told}
            session.data_warnings = self.ledger.warnings
            by_label = {output.label: output for output in session.outputs}
            session.outputs = [by_label[label] for label in labels]
            session.overwrite = False
            session.wrote(self.session.fingerprint)
            news = first_of([warning for warning in self.ledger.warnings if warning not in told])
            # Sources that are about to be added change the receipt, so it is told after them.
            if not session.plan.sources or all(output.sources.digest for output in session.outputs):
                news.append(session.receipt.statement)
            if news:
                self.store.post(session.id, "conversion", "\n".join(news))


def _checked(target: Path, manifest: Manifest, known: Output | None, meter: Meter) -> Output:
    checked = verify(target, None, lambda total: meter.enter("verifying", total), meter.advance)
    if len(checked.problems) > len(manifest.unverified):
        raise NwbtuiError(
            "verification_failed",
            f"{target} is no longer what was written. {checked.problems[-1]}",
            ["Convert again with --overwrite.", "Check the disk that it lies on."],
            FAILED,
        )
    output = Output(label=manifest.label, path=str(target), verified=checked.verified, stamp=stamp_of(target))
    output.applied = known.applied if known else {}
    return output


def _manifest_of(target: Path) -> Manifest:
    try:
        with open_arrays(target) as file:
            manifest = read_manifest(file)
    except NwbtuiError as error:
        raise error if error.failure.code == "file_locked" else already_exists(target) from None
    if manifest is None:
        raise already_exists(target)
    return manifest


def _keep_found(store: Store, session_id: str, output: Output) -> None:
    """For a file that someone else may have edited. Its metadata becomes the session's, and so the report's."""
    with store.database.transaction():
        with store.edit(session_id) as session:
            if not session.zarr:
                adopt(store, session, output, *values_in(Path(output.path)))
        _keep(store, session_id, output)


def _keep(store: Store, session_id: str, output: Output) -> None:
    with store.edit(session_id) as session:
        labels = [each.label for each in session.outputs]
        index = labels.index(output.label) if output.label in labels else len(labels)
        session.outputs[index : index + 1] = [output]


@contextlib.contextmanager
def _alone(store: Store, session: Session, meter: Meter) -> Iterator[None]:
    """One process at a time reads a recording, and one at a time writes under a name, whichever store it uses."""
    recording = hashlib.sha256(os.fsencode(session.dataset.dataset_path)).hexdigest()[:32]
    with (
        _locked(store.folder / "locks" / f"{recording}.lock", meter),
        _locked(session.lock_path, meter),
    ):
        yield


@contextlib.contextmanager
def _locked(path: Path, meter: Meter) -> Iterator[None]:
    lock = folder_lock(path)
    while not lock.is_locked:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            lock.acquire(timeout=0.2)
        except Timeout:
            meter.enter("waiting")
        except OSError as error:
            raise unwritable(path.parent, error) from None
    try:
        yield
    finally:
        # Removed while it is held; filelock makes a waiter that wins the removed file try again.
        with contextlib.suppress(OSError):
            path.unlink()
        lock.release()
