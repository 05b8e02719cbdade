"""Tables with one row for the start of a thing and another for its stop."""

import re
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from nwbtui.recordings.sources.tables import heads
from nwbtui.recordings.sources.tables.layout import Table

_OPENS = {"start", "begin", "on", "onset"}
_CLOSES = {"stop", "end", "off", "offset"}
_MARKED = re.compile(rf"(.*?)(?:[ _.-]+|(?<=[a-z])(?=[A-Z]))((?i:{'|'.join(sorted(_OPENS | _CLOSES))}))")
_WHO = {"subject", "animal", "modifier", "modifiers"}


class Spans(NamedTuple):
    """For each span, its label, its first row, and its last row or -1. `unpaired` are rows with no partner."""

    labels: list[str]
    first: np.ndarray
    last: np.ndarray
    unpaired: list[int]


def status_head(table: Table) -> str | None:
    """The column that says START, STOP or POINT. One that says only "on" and "off" may be a condition."""
    for head, cells in table.columns.items():
        said = {cell.lower() for cell in cells}
        sure = (
            "start" in said or "begin" in said or heads.is_label(head) or head.lower() in ("status", "edge")
        )
        if sure and said <= _OPENS | _CLOSES | {"point", ""} and said & _OPENS and said & _CLOSES:
            return head
    return None


def spans_of(table: Table, labels: list[str], status: str | None, times: np.ndarray) -> Spans | None:
    """With no status column, labels such as `tone_on` and `tone_off` pair. None if no rows do."""
    if status:
        marks = [cell.lower() for cell in table.columns[status]]
        names = labels
    else:
        split = {
            label: (match[1], match[2].lower())
            for label in set(labels)
            if (match := _MARKED.fullmatch(label))
        }
        opened = {name for name, mark in split.values() if mark in _OPENS}
        both = {name for name, mark in split.values() if mark in _CLOSES and name in opened}
        if not both:
            return None
        split = {label: parts for label, parts in split.items() if parts[0] in both}
        names = [split.get(label, (label, ""))[0] for label in labels]
        marks = [split.get(label, (label, ""))[1] for label in labels]
    who = [cells for head, cells in table.columns.items() if _WHO & set(heads.words(head))]
    running: dict[tuple[str, ...], list[int]] = defaultdict(list)
    last: dict[int, int] = {}
    stray: set[int] = set()
    for row in np.argsort(times, kind="stable").tolist():
        waiting = running[(names[row], *(cells[row] for cells in who))]
        if marks[row] in _CLOSES and waiting:
            last[waiting.pop()] = row
            continue
        last[row] = -1
        if marks[row] in _OPENS:
            # A second start means that the stop of the first was not logged.
            stray.update(waiting)
            waiting[:] = [row]
        elif marks[row] in _CLOSES:
            stray.add(row)
    unpaired = sorted(stray.union(*running.values()))
    named = [f"{names[row]}_stop" if marks[row] in _CLOSES else names[row] for row in last]
    return Spans(named, np.array(list(last)), np.array(list(last.values())), unpaired)
