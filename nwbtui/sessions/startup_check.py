"""Brings the store into line with the disk. It starts no work: what it finds falls due for the scheduler."""

import contextlib
import os
from collections.abc import Iterable
from pathlib import Path

from nwbtui.agents.conversion.agent import ConversionAgent
from nwbtui.core.atomic_files import beside, remove
from nwbtui.core.folder_lock import folder_lock
from nwbtui.core.outputs import report_path_of, stamp_of
from nwbtui.core.public_json import Failure
from nwbtui.core.session import Session
from nwbtui.store.store import Store


def reconcile(store: Store, conversion: ConversionAgent) -> None:
    listings: dict[str, set[str] | None] = {}
    for session in map(conversion.current, store.each_session()):
        if session.output_dir not in listings:
            listings[session.output_dir] = _names_in(session.output_dir)
        names = listings[session.output_dir]
        if session.running or names is None or session.is_away:
            continue
        _check_outputs(store, conversion, session)
        _sweep(store, session, names)
    for lock in (store.folder / "locks").glob("*.lock"):
        _remove_under(lock, ())


def _names_in(folder: str) -> set[str] | None:
    try:
        return {path.name for path in Path(folder).iterdir()}
    except OSError:
        return None


def _is_gone(path: str) -> bool:
    try:
        os.lstat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return False


def _check_outputs(store: Store, conversion: ConversionAgent, seen: Session) -> None:
    was_missing = bool(seen.error and seen.error.code == "output_missing")
    if not (seen.stage == "completed" or was_missing):
        return
    gone = [output.path for output in seen.outputs if _is_gone(output.path)]
    changed = [
        output.path
        for output in seen.outputs
        if stamp_of(Path(output.path)) not in ("", output.stamp)
        or os.path.lexists(beside(Path(output.path), "journal"))
    ]
    if bool(gone) == was_missing and (gone or not changed):
        return
    with store.edit(seen.id) as session:
        if session != seen:
            return
        if gone:
            conversion.end(session, _missing(session, gone[0]))
            for output in session.outputs:
                output.verified &= output.path not in gone
            return
        # A worker finishes any journal, checks the file against its checksums and validates it again.
        session.complete(-1)
        for output in session.outputs:
            if output.path in changed or not output.verified:
                output.stamp = ""


def _missing(session: Session, path: str) -> Failure:
    return Failure(
        code="output_missing",
        message=f"{path} was moved or deleted after it was written.",
        remedies=[
            f"To convert it again, run `nwbtui incidents retry {session.id}`.",
            f"If you moved it on purpose, run `nwbtui incidents dismiss {session.id}`.",
        ],
    )


def _sweep(store: Store, session: Session, names: set[str]) -> None:
    """Only this store's own working files go. One that a retry could carry on from stays."""
    leftovers = []
    if session.due is None and not session.incident:
        for target in map(session.output_path, session.evidence.starts):
            checkpoint = beside(target, "checkpoint")
            leftovers += [checkpoint, *(beside(each, "partial") for each in (checkpoint, target))]
            leftovers.append(beside(report_path_of(target), "partial"))
    leftovers = [path for path in leftovers if path.name in names]
    if leftovers or session.lock_path.name in names:
        # No worker can be started for it meanwhile.
        with store.database.transaction():
            if not store.get(session.id).running:
                _remove_under(session.lock_path, leftovers)


def _remove_under(lock: Path, paths: Iterable[Path]) -> None:
    """Nothing is removed while any process holds the lock."""
    with contextlib.suppress(OSError), folder_lock(lock, timeout=0):
        for path in (*paths, lock):
            remove(path)
