"""Which recordings below a folder make up a batch."""

from pathlib import Path

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.public_json import Failure
from nwbtui.recordings.scan import find_recordings


def recordings_below(folder: Path, output_dir: Path) -> tuple[list[Path], list[Path], list[Failure]]:
    """The recordings, what is left out, and a failure for each place that could not be read.

    Sortings and poses belong in a recording's file, so they count only where there is nothing else.
    """
    unread: list[NwbtuiError] = []
    found = [
        each
        for each in find_recordings(folder, unread.append)
        if not (each.path.is_relative_to(output_dir) and folder in output_dir.parents)
    ]
    if not found:
        remedies = ["Give the folder that holds the recordings.", "`nwbtui formats` lists what can be read."]
        raise (
            unread[0]
            if unread
            else NwbtuiError("no_recording", f"There is no recording in {folder}.", remedies)
        )
    every = {each.path for each in found}
    main = {each.path for each in found if not each.is_companion} or every
    return sorted(main), sorted(every - main), [error.failure for error in unread]
