"""What a finished binary session has, beyond what its conversion cannot do without."""

import re
from collections.abc import Iterator
from pathlib import Path

from nwbtui.recordings.listing import size_of
from nwbtui.recordings.openephys.folders import NODE, listing_of
from nwbtui.recordings.openephys.layout import Recording, Session
from nwbtui.recordings.openephys.legacy.nodes import is_node
from nwbtui.recordings.openephys.sync import SYNC_MESSAGES

_NUMBERED = re.compile(r"(experiment|recording)([0-9]{1,6})")


def note_signs(session: Session) -> None:
    recordings = [each for experiment in session.experiments.values() for each in experiment]
    doubts = [doubt for each in recordings for doubt in _in_recording(session, each)]
    for doubt in [*doubts, *_in_levels(session, session.path, [each.place.path for each in recordings])]:
        session.ledger.unfinished(doubt)


def _in_recording(session: Session, recording: Recording) -> Iterator[str]:
    place = recording.place
    if not place.settings:
        yield f"There is no settings.xml for {session.show(place.path.parent)}."
    if not size_of(place.path / SYNC_MESSAGES):
        yield f"{session.show(place.path)} has no {SYNC_MESSAGES}."
    for stream in recording.streams:
        times = [each for each in (stream.numbers, stream.stamps) if each]
        # GUI 0.6 gave sample numbers a file of that name, and always writes the seconds beside it.
        paired = stream.numbers and stream.numbers.path.stem == "sample_numbers"
        if (
            not stream.numbers
            or (paired and not stream.stamps)
            or any(t.length != stream.frames for t in times)
        ):
            yield f"The samples and the times in {session.show(stream.header.folder)} do not agree."
    for table in recording.tables:
        arrays = table.arrays
        needed = {"sample_numbers", "electrode_indices"} if "waveforms" in arrays else {"sample_numbers"}
        if "sample_numbers" in arrays and arrays["sample_numbers"].path.stem == "sample_numbers":
            needed |= {"timestamps", "full_words"} if "states" in arrays else {"timestamps"}
        if (
            not arrays.keys() >= needed
            or not arrays.keys() & {"states", "text", "waveforms", "data_array"}
            or len({array.length for array in arrays.values()}) > 1
        ):
            yield f"The files in {session.show(table.header.folder)} are not all there, or do not agree."


def _in_levels(session: Session, folder: Path, recordings: list[Path]) -> Iterator[str]:
    """A copy may bring recording 2 before recording 1, or every folder before any file."""
    names = listing_of(folder).folders
    for name in names:
        numbered, inner = _NUMBERED.fullmatch(name), folder / name
        if numbered and int(numbered[2]) > 1 and f"{numbered[1]}{int(numbered[2]) - 1}" not in names:
            yield f"What comes before {session.show(inner)} is not there."
        if (numbered or NODE.fullmatch(name)) and inner not in recordings:
            if any(each.is_relative_to(inner) for each in recordings):
                yield from _in_levels(session, inner, recordings)
            elif not is_node(listing_of(inner)):
                yield f"{session.show(inner)} holds no recording."
