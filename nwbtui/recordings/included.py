"""A Blackrock, Plexon, Neuralynx, Axona or NeuroScope session that is included in another recording's file."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from nwbtui.core.errors import malformed
from nwbtui.recordings.catalogue.superseded import NEUROCONV_OPTIONS, own_reader
from nwbtui.recordings.catalogue.table import entry_named
from nwbtui.recordings.formats import format_called
from nwbtui.recordings.model import Experiment, Format, Part, Survey
from nwbtui.recordings.receipt import Ledger


def survey_included(survey: Survey) -> None:
    """Takes such parts out, as NeuroConv need not look at them."""
    for part, reader, path in _taken_out(survey.parts):
        for question in reader.survey(path, part.answers).questions:
            field = str(question.field).replace("reader.", f"reader.{_place(part).name}.", 1)
            survey.questions.append(question.model_copy(update={"field": field}))


def load_included(experiment: Experiment, ledger: Ledger) -> None:
    """A sorting brings its spikes and events, and none of the samples beside it."""
    for part, reader, path in _taken_out(experiment.parts):
        entry, told = entry_named(part.interface), Ledger(ledger.working)
        (other,) = reader.load(path, part.answers, told)
        if entry and entry.kind != "sorting":
            experiment.series += [replace(each, stream="") for each in other.series]
        experiment.events += [replace(each, stream="") for each in other.events]
        experiment.spikes += [replace(each, stream="") for each in other.spikes]
        experiment.units += other.units
        experiment.settings = other.settings | experiment.settings
        experiment.sources |= other.sources
        for message in told.warnings:
            (ledger.lost if message in told.losses else ledger.warn)(message)
        for file in part.files:
            ledger.left_behind(file, "included, but no test on a real file shows that nwbtui takes all of it")
        ledger.warn(
            f"The times in {_place(part).name} are taken to be on the recording's clock, counted from the "
            "session's start. nwbtui has not aligned them."
        )


def _place(part: Part) -> Path:
    return Path(part.arguments.get("folder_path") or part.arguments["file_path"])


def _taken_out(parts: list[Part]) -> Iterator[tuple[Part, Format, Path]]:
    seen = set()
    for part in list(parts):
        by_neuroconv = NEUROCONV_OPTIONS & part.answers.keys()
        if not by_neuroconv and (reader := format_called(own_reader(entry_named(part.interface)))):
            parts.remove(part)
            paths = list(filter(None, map(reader.widen, part.files)))
            if not paths:
                raise malformed(_place(part), f"it is not of a {reader.title} session")
            for path in paths:
                if path not in seen:
                    seen.add(path)
                    yield part, reader, path
