"""The sessions that the store has of a study, by name alone, for a first look."""

from contextlib import closing
from pathlib import Path

from nwbtui.core.errors import NwbtuiError
from nwbtui.store.store import Store
from nwbtui.study.session_files import SessionFiles


def stored_files(folder: Path, output_dir: Path) -> list[SessionFiles]:
    """A fault of the store is told when the sessions themselves are read."""
    try:
        with closing(Store()) as store:
            outlines = store.outlines(folder, output_dir)
    except NwbtuiError:
        return []
    return [SessionFiles(dataset=each, folder=own, subject_id=subject) for each, own, subject in outlines]
