"""The writer of each kind of content."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

import h5py

from nwbtui.nwb.add.channel import Channel, write_channel
from nwbtui.nwb.add.light import LightPulses, write_light
from nwbtui.nwb.add.poses import load_extension, write_poses
from nwbtui.nwb.add.tables import write_events, write_intervals, write_trace
from nwbtui.nwb.add.target import Target
from nwbtui.nwb.add.text import write_text
from nwbtui.nwb.add.units import fit_sorting, write_units
from nwbtui.nwb.add.video import write_video
from nwbtui.recordings.sources.model import EventTable, IntervalTable, Source, Text, Trace
from nwbtui.recordings.sources.poses import Poses
from nwbtui.recordings.sources.sorting import Sorting
from nwbtui.recordings.sources.video import Video

Fit = Callable[[Source, h5py.File], Source]
"""Looks at the recording's file before anything is written, and gives the source as it is to be written.

With questions, it is left out. Under the name of a source that the file holds, it is that one's successor.
"""


def _as_it_is(source: Source, recording: h5py.File) -> Source:
    return source


@dataclass(frozen=True)
class Writer:
    """`write` adds one content, as objects of its own."""

    write: Callable[[Any, Target], None]
    fit: Fit = _as_it_is


@dataclass(frozen=True)
class SharedTable:
    """For contents that go into the one table at `path`, whichever source they come from.

    `rewrite` is called once, before any Writer, with the new sources by name and the names of those whose rows
    must go. It takes the old table out with `Target.drop`, and writes none if no row is left.
    """

    path: str
    rewrite: Callable[[Mapping[str, Source], Collection[str], Target], None]
    fit: Fit = _as_it_is


WRITERS: dict[type, Writer | SharedTable] = {
    EventTable: Writer(write_events),
    IntervalTable: Writer(write_intervals),
    Trace: Writer(write_trace),
    Channel: Writer(write_channel),
    LightPulses: Writer(write_light),
    Text: Writer(write_text),
    Sorting: SharedTable("units", write_units, fit_sorting),
    Video: Writer(write_video),
    Poses: Writer(write_poses, load_extension),
}
