"""Intan RHD and RHS in all three layouts. A recording is one Experiment."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.evidence import Claim, Start
from nwbtui.recordings.clock import Clock
from nwbtui.recordings.header_text import read_header_text
from nwbtui.recordings.intan import files as finding
from nwbtui.recordings.intan.changes import MOST_CHANGES, pass_over
from nwbtui.recordings.intan.dat import open_dat
from nwbtui.recordings.intan.signals import OUTPUTS, STREAM, name_of, series_of
from nwbtui.recordings.intan.spikes import add_spikes
from nwbtui.recordings.intan.stored import Stored, stamp_in
from nwbtui.recordings.intan.traditional import open_traditional
from nwbtui.recordings.listing import Listing
from nwbtui.recordings.model import Column, Events, Experiment, Format, Options, StreamClock, Survey
from nwbtui.recordings.receipt import Ledger

_LIVE_NOTE = re.compile(r"^([0-9]{1,15}), [0-9:-]{5,12}, ?(.*?)\r?$", re.MULTILINE)


@dataclass
class _Recording:
    """`texts` are the settings and live notes of RHX. `dated` are the paths whose names could give the start."""

    stored: Stored
    texts: dict[Path, str]
    dated: list[Path]


def survey(path: Path, options: Options) -> Survey:
    ledger = Ledger()
    recording = _open(path, ledger, afresh=False)
    stored, header = recording.stored, recording.stored.header
    source = f"header: {next(iter(stored.headers)).name}"
    told = {"device_name": f"Intan {header.family}2000", "manufacturer": "Intan Technologies"}
    return Survey(
        starts={"": _start(recording.dated)},
        channel_count=sum(len(each) for kind, each in header.channels.items() if kind not in ("dc", "stim")),
        sampling_rate_hz=header.rate,
        duration_seconds=stored.length / header.rate,
        claims=[
            Claim(field=field, value=value, confidence="medium", source=source)
            for field, value in told.items()
        ],
        problems=ledger.warnings,
        signs=ledger.signs,
        name=None if path.is_dir() else path.stem,
        files=None if path.is_dir() else [*stored.files, *recording.texts],
    )


def load(path: Path, options: Options, ledger: Ledger) -> list[Experiment]:
    recording = _open(path, ledger, afresh=True)
    stored, header = recording.stored, recording.stored.header
    clock, watched = pass_over(stored, ledger)
    for fault in clock.faults(0.0):
        ledger.warn(f"{path.name} {fault}")
    experiment = Experiment(sources={*stored.files, *recording.texts})
    experiment.series = [series_of(stream, header, clock, ledger) for stream in stored.streams]
    for changes in watched:
        if events := changes.events(clock):
            events.stream = OUTPUTS if changes.stream.kind == "digital_out" else STREAM
            events.has_lines = changes.stream.kind != "stim"
            experiment.events.append(events)
        elif changes.too_many:
            name = name_of(changes.stream)
            if changes.stream.kind == "stim":
                words = series_of(changes.stream, header, clock, ledger)
                name += "_words"
                about = (
                    "As stored: bit 13 is amplifier settling, 14 charge recovery and 15 the compliance limit."
                )
                words = replace(words, name=name, samples=changes.stream.rows, unit="n.a.")
                words.gains, words.description = [1.0] * len(words.gains), f"{words.description} {about}"
                experiment.series.append(words)
            ledger.warn(
                f"{name} changes over {MOST_CHANGES:,} times, so it is kept as a series with no table."
            )
    add_spikes(stored.spike_files, header, clock, experiment, ledger)
    earlier = None
    for file, each in stored.headers.items():
        if (each.notes, each.channels) != earlier:
            experiment.settings[f"{file.name} header"] = each.as_text()
        earlier = each.notes, each.channels
    for file, text in recording.texts.items():
        experiment.settings[file.name] = text
        ledger.converted(file)
    if notes := [text for file, text in recording.texts.items() if file.name != finding.SETTINGS]:
        experiment.events.append(_live_notes("\n".join(notes), clock))
    experiment.streams = [StreamClock(STREAM, header.rate), StreamClock(OUTPUTS, header.rate, follows=STREAM)]
    return [experiment]


def _open(path: Path, ledger: Ledger, afresh: bool) -> _Recording:
    listing = Listing.of(path) if path.is_dir() else None
    if listing and (info := finding.info_in(listing)):
        texts = _texts([path / finding.SETTINGS, path / finding.NOTES], ledger)
        stored = open_dat(listing, info, texts.get(path / finding.SETTINGS, ""), ledger)
        texts |= _texts(_dated_notes(listing, [path, info], stored), ledger)
        return _Recording(stored, texts, [path, info])
    pieces, alone = finding.pieces_of(path, afresh)
    stored, first = open_traditional(pieces, ledger), pieces[0]
    # Among several recordings, nothing shows whose the folder's name, settings and notes are.
    dated = [first.path, first.path.parent] if alone and first.first <= 0 else [first.path]
    folder = first.path.parent
    stamps = (stamp_in(piece.path.name) for piece in pieces)
    files = [folder / f"notes_{stamp.moment:%y%m%d_%H%M%S}.txt" for stamp in stamps if stamp]
    if alone:
        files += _dated_notes(Listing.of(folder), dated, stored)
        files = [folder / finding.SETTINGS, folder / finding.NOTES, *sorted(set(files))]
    return _Recording(stored, _texts(files, ledger), dated)


def _dated_notes(listing: Listing, dated: list[Path], stored: Stored) -> list[Path]:
    """Those of a folder's only recording: all but any whose names put them outside it."""
    start = next((stamp.moment for path in dated if (stamp := stamp_in(path.name))), None)
    seconds = stored.length / stored.header.rate
    return [
        listing.path / name
        for name in sorted(listing.files)
        if finding.DATED_NOTES.fullmatch(name) and (stamp := stamp_in(name))
        # Names are cut to the second, and are not all made at the same moment.
        if start is None or -2 <= (stamp.moment - start).total_seconds() <= seconds + 2
    ]


def _texts(files: list[Path], ledger: Ledger) -> dict[Path, str]:
    """A notes.txt that does not begin as those of RHX do is the lab's own, and may be private."""
    texts = {}
    for path in files:
        if not path.is_file():
            continue
        try:
            text = read_header_text(path)
        except NwbtuiError as error:
            ledger.left_behind(path, str(error))
            continue
        if path.name == finding.SETTINGS or _LIVE_NOTE.match(text):
            texts[path] = text
    return texts


def _start(dated: list[Path]) -> Start:
    for path in dated:
        if stamp := stamp_in(path.name):
            source = f"name: {path.name} (the rig's local time, with no zone)"
            return Start(
                moment=stamp.moment.isoformat(), source=source, quote=f"{stamp.moment:_%y%m%d_%H%M%S}"
            )
    return Start()


def _live_notes(text: str, clock: Clock) -> Events:
    """A note counts the samples since Record. That is the counter too, unless a trigger set it below zero."""
    notes = _LIVE_NOTE.findall(text)
    texts = Column("The note as it was typed.", np.array([note for _, note in notes], object))
    times = clock.seconds_of(np.array([int(number) for number, _ in notes]) + min(clock.runs.numbers[0], 0))
    return Events("LiveNotes", "Notes typed into RHX during the recording.", times, {"text": texts})


INTAN = Format("intan", "Intan", finding.find, finding.widen, survey, load)
