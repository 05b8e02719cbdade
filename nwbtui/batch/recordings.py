"""Which recordings below a folder make up a batch."""

from pathlib import Path

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.public_json import Failure
from nwbtui.evidence.recipe import is_source, study_for
from nwbtui.recordings.near_misses import no_recording
from nwbtui.recordings.scan import find_recordings


def recordings_below(
    folder: Path, output_dir: Path, recipe: str | None = None
) -> tuple[list[Path], list[Path], list[Failure]]:
    """The recordings, what is left out, and a failure for each place that could not be read.

    Sortings and poses belong in a recording's file, so they count only where there is nothing else. What a
    recipe's patterns match never counts.
    """
    # A mistake in it is one usage error, and not a failure of every recording.
    study_for(recipe, folder, output_dir)
    unread: list[NwbtuiError] = []
    found = [
        each
        for each in find_recordings(folder, unread.append)
        if not (each.path.is_relative_to(output_dir) and folder in output_dir.parents)
    ]
    if not found:
        raise unread[0] if unread else no_recording(folder)
    every = {each.path for each in found}
    free = [each for each in found if not is_source(each.path, recipe, output_dir)]
    main = {each.path for each in free if not each.is_companion} or {each.path for each in free}
    return sorted(main), sorted(every - main), [error.failure for error in unread]
