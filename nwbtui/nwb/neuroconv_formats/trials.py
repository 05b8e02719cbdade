"""A table or a task log that is written with the samples: one that is converted alone, to Zarr or as a preview.

Its reader and its writers are those of `nwb.add`.
"""

from dataclasses import replace

import numpy as np
from pynwb import NWBFile

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.options import READER
from nwbtui.core.public_json import Question
from nwbtui.core.source_plan import LEAVE_OUT
from nwbtui.core.text import set_flag
from nwbtui.nwb.add.sync import KEEP, OUTSIDE, synced
from nwbtui.nwb.add.target import Target
from nwbtui.nwb.add.writers import WRITERS, Writer
from nwbtui.nwb.neuroconv_formats.read_guard import place_of
from nwbtui.nwb.write.contents import legal_name, unique
from nwbtui.recordings.catalogue.table import entry_named
from nwbtui.recordings.model import Part
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.sources.formats import format_named
from nwbtui.recordings.sources.logs.medpc import NEUROCONV_ANSWER
from nwbtui.recordings.sources.model import Source, SourceFormat


def reader_of(part: Part) -> SourceFormat | None:
    entry = entry_named(part.interface)
    # These answers are NeuroConv's own settings for Med-PC, so they choose its reader.
    theirs = {NEUROCONV_ANSWER, "session_header"} & part.answers.keys()
    return format_named(entry.reader) if entry and entry.reader and not theirs else None


def read(reader: SourceFormat, part: Part, ledger: Ledger, seconds: float | None = None) -> Source:
    """With the fields of its questions in full. `seconds` is the length of the recording that it joins."""
    source = reader.read(place_of(part), part.answers, ledger)
    if seconds and part.companion and not source.questions and _answer(part) not in (KEEP, LEAVE_OUT):
        source.questions = synced(source, "same", {}, lambda line: np.empty(0), (0, seconds)).source.questions
    prefix = f"{READER}{source.name}." if part.companion else READER
    asked = [
        Question(field=f"{prefix}{q.field}", prompt=q.prompt, choices=q.choices) for q in source.questions
    ]
    return replace(source, questions=asked)


def add(reader: SourceFormat, part: Part, nwbfile: NWBFile, ledger: Ledger) -> Source:
    source = read(reader, part, ledger)
    if source.questions:
        remedies = [f"Answer with {set_flag(each.field, 'VALUE')}." for each in source.questions]
        raise NwbtuiError("reader_needs_answer", source.questions[0].prompt, remedies)
    target = _InMemory(nwbfile)
    for content in source.contents:
        if isinstance(writer := WRITERS[type(content)], Writer):
            writer.write(content, target)
    for warning in source.warnings:
        ledger.warn(warning)
    if _answer(part) == KEEP:
        ledger.warn(f"The trials of {source.name} are kept as they are, even if outside the recording.")
    return source


def is_left_out(part: Part) -> bool:
    return _answer(part) == LEAVE_OUT


def _answer(part: Part) -> str:
    asked = part.companion and reader_of(part)
    return "-".join(part.answers.get(OUTSIDE, "").lower().replace("_", " ").split()) if asked else ""


class _InMemory(Target):
    def __init__(self, nwbfile: NWBFile) -> None:
        self._nwbfile, self.warnings = nwbfile, []

    def name(self, wanted: str, parent: str) -> str:
        return unique(
            legal_name(wanted),
            {each.name for each in self.nwbfile.all_children() if each.parent is self.nwbfile},
        )
