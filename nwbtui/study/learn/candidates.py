"""Reads each file of a session that could be a source, and finds what ties it to the recording."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from nwbtui.align import ClockMap, match
from nwbtui.core.errors import NwbtuiError
from nwbtui.core.public_json import Question
from nwbtui.core.recipe import SourceEntry, Sync
from nwbtui.core.text import count
from nwbtui.evidence.recipe import answers_for
from nwbtui.nwb.add.frames import frames_on_line, has_frames, video_for
from nwbtui.recordings.listing import Listing, is_searched
from nwbtui.recordings.photometry.neurophotometrics import NEUROPHOTOMETRICS
from nwbtui.recordings.photometry.pyphotometry import PYPHOTOMETRY
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.sources.formats import format_of
from nwbtui.recordings.sources.frame_times import FRAMES
from nwbtui.recordings.sources.kilosort import KILOSORT
from nwbtui.recordings.sources.model import Source, SourceFormat
from nwbtui.recordings.sources.sorting import Sorting, probes_named
from nwbtui.recordings.sources.tables.reader import EVENTS, SUFFIXES, TRIALS
from nwbtui.recordings.sources.video import Video
from nwbtui.study.learn.choice import train_of
from nwbtui.study.learn.findings import Candidate, Match
from nwbtui.study.learn.tables import reader_by_heads, table_matches
from nwbtui.study.learn.trains import pairs_of, timings
from nwbtui.study.learn.wires import Pulsed, Rig

DEEPEST = 8
MOST_SOURCES = 200
# A line with this share more or fewer pulses than a video has frames may still be its camera's.
NEAR = 0.05
NO_LINES = "the recording has no line with pulses to tie it to"


def paths_in(folder: Path, depth: int = DEEPEST) -> Iterator[Path]:
    """The files below a folder. A sorting stands for all that is in it."""
    listing = Listing.of(folder)
    yield from (folder / name for name in listing.files if not name.startswith((".", "~$")))
    for inner in (folder / name for name in listing.folders if is_searched(name)):
        if KILOSORT.recognises(inner):
            yield inner
        elif depth and os.access(inner, os.R_OK):
            yield from paths_in(inner, depth - 1)


def candidates_in(
    folder: Path, paths: list[Path], rig: Rig, answers: Mapping[str, str], ledger: Ledger
) -> list[Candidate]:
    """`answers` have keys of the form NAME.KEY. A table that nwbtui does not recognise counts only if it matches."""
    readers = {path: format_of(path) for path in paths}
    readers = {path: each for path, each in readers.items() if each or path.suffix.lower() in SUFFIXES}
    if len(readers) > MOST_SOURCES:
        message = f"{folder} has {len(readers):,} tables, videos and sortings, so it is hardly one session."
        raise NwbtuiError("not_a_session", message, ["Give the folder of a session that has fewer."])
    found: dict[Path, Candidate] = {}
    sources: dict[Path, Source] = {}
    # Tables come last, as one may turn out to hold a video's frame times.
    for path in sorted(readers, key=lambda path: readers[path] in (None, TRIALS, EVENTS)):
        reader, name = readers[path], path.relative_to(folder).as_posix()
        if any(path in source.files for source in sources.values()):
            continue
        given = answers_for(path.name, answers) | answers_for(name, answers)
        entry = SourceEntry(files="", format=reader and reader.name, settings=dict(given))
        candidate = Candidate(name=name, entry=entry)
        try:
            if reader and reader not in (TRIALS, EVENTS):
                sources[path] = reader.read(path, given, Ledger(ledger.working))
                _judge(candidate, sources[path], rig)
            else:
                _judge_table(candidate, path, reader or reader_by_heads(path), given, rig)
        except NwbtuiError as error:
            candidate.doubt = f"it cannot be read. {str(error).rstrip('.')}"
        if reader or candidate.matches:
            found[path] = candidate
    videos = [each for source in sources.values() for each in source.contents if isinstance(each, Video)]
    for path, source in sources.items():
        if video := video_for(source, videos):
            found[path].video = found[video.path].name
    parts = {file for path, source in sources.items() for file in source.files if file != path}
    # DeepLabCut writes the same poses as .h5 and as .csv.
    twins = {
        path.with_suffix(".h5") for path in sources if path.suffix == ".csv" and has_frames(sources[path])
    }
    return [found[path] for path in paths if path in found and path not in parts | twins]


def _judge(candidate: Candidate, source: Source, rig: Rig) -> None:
    if sorting := next((each for each in source.contents if isinstance(each, Sorting)), None):
        _judge_sorting(candidate, sorting, rig)
    elif has_frames(source):
        _judge_frames(candidate, source, rig)
    elif source.questions:
        candidate.question = source.questions[0]
    else:
        key = "input" if source.format in (PYPHOTOMETRY.name, NEUROPHOTOMETRICS.name) else "event"
        pairs = pairs_of(source.trains, {}, rig)
        for pair, timing in zip(pairs, timings(pairs), strict=True):
            sync = Sync.model_validate({"line": pair.wire.key, key: pair.train})
            candidate.matches.append(pair.match(candidate.entry.model_copy(update={"sync": sync}), timing))
        candidate.doubt = "" if pairs else _no_match(f"{key}s", rig)


def _judge_table(
    candidate: Candidate, path: Path, reader: SourceFormat, given: Mapping[str, str], rig: Rig
) -> None:
    """A match stands only if it is proved again from the table as a conversion will read it."""
    onsets = {each.wire.key: each for each in (*rig.digital, *rig.analog)}
    read: dict[str, Source] = {}
    for found in table_matches(path, reader, given, rig):
        if (settings := repr(found.entry.settings)) not in read:
            read[settings] = reader.read(path, found.entry.settings, Ledger())
        source = read[settings]
        train = source.trains.get(train_of(found), np.empty(0))
        if source.questions:
            candidate.question = source.questions[0]
        elif isinstance(match(train, onsets[found.wire].onsets), ClockMap):
            candidate.matches.append(found)
    if candidate.matches:
        candidate.question = None
    elif not candidate.question:
        asked = reader.read(path, given, Ledger()).questions
        candidate.question = next((each for each in asked if each.field == "decimal"), None)
        candidate.doubt = _no_match("columns, in any unit,", rig)


def _no_match(what: str, rig: Rig) -> str:
    if not (rig.digital or rig.analog):
        return NO_LINES
    return f"none of its {what} matches the pulses of a line, so it may be from another session"


def _judge_frames(candidate: Candidate, source: Source, rig: Rig) -> None:
    frames = len(source.trains[FRAMES])
    fitting = _frames_on(candidate, source, rig.digital) or _frames_on(candidate, source, rig.analog)
    candidate.matches = fitting
    if not fitting:
        lines = sorted((*rig.digital, *rig.analog), key=lambda each: abs(len(each.onsets) - frames))
        near = [each for each in lines if abs(len(each.onsets) - frames) <= NEAR * frames]
        candidate.near = [each.wire.key for each in near]
        has = f"{near[0].wire.title} has {count(len(near[0].onsets), 'pulse')}" if near else ""
        counts = f"it has {count(frames, 'frame')}, and {has or 'no line has as many pulses'}"
        candidate.doubt = counts if lines else NO_LINES


def _frames_on(candidate: Candidate, source: Source, lines: list[Pulsed]) -> list[Match]:
    frames, matches, firsts = count(len(source.trains[FRAMES]), "frame"), [], list[np.ndarray]()
    for line in lines:
        if isinstance(timed := frames_on_line(source, line.onsets, line.wire.title, {}), Question):
            continue
        times, pulses = timed.source.trains[FRAMES], count(len(line.onsets), "pulse")
        firsts.append(times)
        timing = next(at for at, each in enumerate(firsts) if np.abs(each - times).max() < 1e-3)
        how = "" if len(times) == len(line.onsets) else f", which {timed.method} pairs with them"
        evidence = f"{line.wire.title} has {pulses} and {source.path.name} {frames}{how}"
        entry = candidate.entry.model_copy(update={"sync": Sync(line=line.wire.key)})
        matches.append(Match(wire=line.wire.key, entry=entry, evidence=evidence, timing=timing))
    return matches


def _judge_sorting(candidate: Candidate, sorting: Sorting, rig: Rig) -> None:
    """Each conversion places its own sortings, by their channels too, so a recipe names no probe."""
    probes = [name for name, rate in rig.probes.items() if abs(rate / (sorting.rate or rate) - 1) < 0.01]
    said = {"its folder": probes_named(candidate.name)}
    said["its dat_path"] = probes_named("/".join(sorting.sorted_file.paths[:1]))
    named = set[str]().union(*said.values())
    fitting = [each for each in probes if not named or named <= (probes_named(each) or named)]
    units, name = count(len(sorting.ids), "unit"), "/".join(candidate.name.split("/")[-2:])
    if len(fitting) == 1:
        why = next((f"{where} names it" for where in said if said[where]), "no other probe has its rate")
        candidate.probe = fitting[0]
        candidate.evidence = f"{name}, with {units}, is {fitting[0]}'s: {why}"
    elif fitting or not rig.probes:
        candidate.evidence = f"{name} has {units}. Its probe is found or asked when it is added"
    else:
        candidate.doubt = f"its name or its sampling rate fits none of {', '.join(rig.probes)}"
