"""A session's sources, each as a bar on the main clock. It is drawn from a result's alignments alone."""

from collections.abc import Sequence

from textual.content import Content

from nwbtui.core.alignment import Alignment
from nwbtui.core.timeline import Lane, timeline_of
from nwbtui.tui.safe_text import BUSY, GOOD, QUIET, WARNING, one_line, plain

SHORTEST_BAR = 12


def timeline_lines(
    alignments: Sequence[Alignment], width: int, chosen: Alignment | None = None
) -> list[Content]:
    """A line for the main clock, one for each alignment of one NWB file, and the time axis. None is too wide."""
    timeline = timeline_of(alignments)
    if not timeline.lanes:
        return []
    names = [plain(one_line(lane.name)) for lane in timeline.lanes]
    remarks = [plain(one_line(lane.remark), QUIET if lane.aligned else WARNING) for lane in timeline.lanes]
    left = max(2, min(max(name.cell_length for name in names), width // 4))
    right = max(2, min(max(remark.cell_length for remark in remarks), (width - left) // 2))
    room = max(SHORTEST_BAR, width - left - right - 4)
    drawn = []
    for lane, name, remark in zip(timeline.lanes, names, remarks, strict=True):
        mark = plain("✓", GOOD) if lane.aligned else plain("!", WARNING)
        name = name.truncate(left, ellipsis=True, pad=True)
        if chosen is not None and lane.alignment is chosen:
            mark, name = plain("▸", BUSY), name.stylize(f"bold {BUSY}")
        drawn.append(Content(" ").join([mark, name, _bar(lane, room), remark]))
    first, last = (
        f"{seconds:z,.{1 if timeline.last - timeline.first < 10 else 0}f} s"
        for seconds in (timeline.first, timeline.last)
    )
    drawn.append(plain(" " * (left + 3) + first + f" {last}".rjust(room - len(first)), QUIET))
    return [line.truncate(max(2, width), ellipsis=True) for line in drawn]


def _bar(lane: Lane, room: int) -> Content:
    def cell(share: float) -> int:
        return min(room - 1, int(share * room))

    cells = [" "] * room
    if lane.reach:
        for at in range(cell(lane.reach[0]), cell(lane.reach[1]) + 1):
            cells[at] = "━" if lane.aligned else "┄"
    for step in lane.steps:
        cells[cell(step)] = "╋"
    return plain("".join(cells), BUSY if lane.aligned else WARNING)
