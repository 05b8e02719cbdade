"""A study's rows as the app last showed them, so that a large one opens before the disk has been searched."""

import contextlib
import hashlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from nwbtui.core.atomic_files import write_whole
from nwbtui.core.errors import NwbtuiError
from nwbtui.core.public_json import Shape
from nwbtui.core.settings import state_folder
from nwbtui.core.study import PARTS, Part, StudyRow
from nwbtui.study.row import name_of
from nwbtui.study.session_files import SessionFiles
from nwbtui.tui.state.row import Recording

# A smaller study is searched in less time than it takes to read a row.
FEWEST = 50
_UNPROVED = {"may_delete": False, "may_delete_reason": "It has yet to be checked."}


class _Seen(Shape):
    name: str
    format_title: str
    files: SessionFiles
    row: StudyRow


class _LastLook(Shape):
    format_version: Literal[1] = 1
    sessions: list[_Seen]


def remembered(folder: Path, output_dir: Path) -> list[Recording]:
    """Failing those, the names that the store has. The scan finds them all again in any case."""
    try:
        look = _LastLook.from_json(_path_of(folder, output_dir).read_bytes())
    except (OSError, ValueError, RecursionError):
        return _stored(folder, output_dir)
    return [
        Recording(each.files.dataset, each.name, each.format_title, on_disk=each.files, last_row=each.row)
        for each in look.sessions
    ]


def _stored(folder: Path, output_dir: Path) -> list[Recording]:
    from nwbtui.study.outlines import stored_files

    found, recordings = stored_files(folder, output_dir), []
    unknown = dict.fromkeys(PARTS, Part())
    for files in found if len(found) >= FEWEST else ():
        path = files.dataset.dataset_path
        row = StudyRow(
            folder=files.folder or path,
            name=name_of(str(folder), files.folder or path, path),
            dataset_path=path,
            subject_id=files.subject_id,
            parts=unknown,
            next_step="checking…",
            next_action="wait",
        )
        name = name_of(str(folder), path, path)
        recordings.append(Recording(files.dataset, name, files.dataset.format, on_disk=files, last_row=row))
    return recordings


def remember(folder: Path, output_dir: Path, rows: Iterable[tuple[Recording, StudyRow]]) -> None:
    """That an original may go is never remembered, as only the disk can prove it."""
    seen = [
        _Seen(name=each.name, format_title=each.format_title, files=each.session_files, row=_unproved(row))
        for each, row in rows
    ]
    path = _path_of(folder, output_dir)
    with contextlib.suppress(OSError, NwbtuiError):
        if len(seen) < FEWEST:
            path.unlink(missing_ok=True)
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        # One at a time, as the screen waits for each call of the encoder.
        sessions = ",".join(each.to_json() for each in seen)
        write_whole(path, f'{{"format_version": 1, "sessions": [{sessions}]}}'.encode())


def _unproved(row: StudyRow) -> StudyRow:
    if not row.may_delete:
        return row
    step = {"next_action": "wait", "next_step": "checking…"} if row.next_action == "delete" else {}
    return row.model_copy(update=_UNPROVED | step)


def _path_of(folder: Path, output_dir: Path) -> Path:
    name = hashlib.sha256(os.fsencode(f"{folder}\0{output_dir}")).hexdigest()[:16]
    return state_folder() / "studies" / f"{name}.json"
