"""The overview of a study, from the disk and the store together."""

import os
from collections.abc import Iterator
from pathlib import Path

from nwbtui.agents.policy import Policy
from nwbtui.core.errors import NwbtuiError, unreadable
from nwbtui.core.session import SavedReport, Session
from nwbtui.core.settings import load_settings
from nwbtui.core.study import Overview, StudyRow
from nwbtui.evidence.recipe import study_for
from nwbtui.recordings.listing import natural
from nwbtui.sessions.sessions import Sessions
from nwbtui.study.row import row_of
from nwbtui.study.scan import StudyScan
from nwbtui.study.session_files import SessionFiles


def overview(
    sessions: Sessions,
    folder: Path,
    output_dir: Path | None = None,
    recipe: str | None = None,
    policy: Policy | None = None,
) -> Overview:
    """A row for each session at or below `folder`, and for each converted one whose original has gone.

    With no `output_dir`, a conversion into any folder counts, and one into the usual folder comes first.
    """
    try:
        folder = folder.expanduser().resolve(strict=True)
    except (OSError, RuntimeError, ValueError) as error:
        raise unreadable(folder, error) from None
    output = load_settings().output_folder(output_dir)
    policy = policy or Policy()
    # A mistake in it is one usage error.
    study_for(recipe, folder, output, policy.allows)
    known = _known(sessions, output, policy, any_folder=output_dir is None)
    unread: list[NwbtuiError] = []
    scan = StudyScan(folder, output, recipe, unread.append, known, policy)
    found = {files.dataset.dataset_path: files for files in scan.sessions()}
    for path, session in known.items():
        if path not in found and Path(path).is_relative_to(folder) and (session.outputs or session.running):
            found[path] = SessionFiles(dataset=session.dataset, gone=not os.path.lexists(path))
    rows = []
    for path, files in found.items():
        stored, progress = known.get(path), None
        if stored and stored.running:
            snapshot = sessions.snapshot(stored.id)
            stored, progress = snapshot.session, snapshot.progress
        rows.append(row_of(str(folder), files, stored and stored.checked(), progress))
    return Overview(rows=sorted(rows, key=_order), problems=[error.failure for error in unread])


def _order(row: StudyRow) -> tuple[bool, list[tuple[int, int | str]], list[tuple[int, int | str]]]:
    return row.subject_id is None, natural(row.subject_id or ""), natural(row.name)


def _known(sessions: Sessions, output: Path, policy: Policy, any_folder: bool) -> dict[str, Session]:
    """The session that stands for each recording. A preview is none, and an HDF5 file comes before Zarr."""
    stored = sessions.store.sessions()
    fitting = [
        each
        for each in (*reversed(stored), *_reported(output, stored, policy))
        if not each.preview and (any_folder or each.output_dir == str(output))
    ]
    fitting.sort(key=lambda each: (bool(each.outputs), not each.zarr, each.output_dir == str(output)))
    return {each.dataset.dataset_path: each for each in fitting}


def _reported(output: Path, stored: list[Session], policy: Policy) -> Iterator[Session]:
    """Those that another machine or account converted, from the reports beside their files."""
    own = {str(each.report_path) for session in stored for each in session.outputs}
    for path in sorted(output.glob("*.report.json")) if os.path.isdir(output) else ():  # noqa: PTH112
        report = None if str(path) in own or not policy.allows(path) else SavedReport.read(path)
        if report and (session := report.session) and not session.running:
            places = (
                session.folder or session.dataset.dataset_path,
                *(each.path for each in session.outputs),
            )
            if all(map(policy.allows, places)):
                yield session
