"""The one figure by which a person knows a source."""

from nwbtui.recordings.sources.model import IntervalTable, Source
from nwbtui.recordings.sources.poses import Poses
from nwbtui.recordings.sources.sorting import Sorting
from nwbtui.recordings.sources.video import Video


def count_of(source: Source) -> int | None:
    """Its trials, frames or units."""
    for content in source.contents:
        if isinstance(content, IntervalTable) and content.name == "trials":
            return len(content.starts)
        if isinstance(content, Video):
            return len(content.frames.times)
        if isinstance(content, Poses):
            return len(content.rows)
        if isinstance(content, Sorting):
            return len(content.ids)
    return None
