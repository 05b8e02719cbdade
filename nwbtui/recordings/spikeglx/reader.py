"""SpikeGLX: one Experiment for each acquisition, with a series for each `.bin`."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.evidence import Claim
from nwbtui.core.text import count
from nwbtui.recordings.channels import Signal, split_stream
from nwbtui.recordings.header_text import read_header_text
from nwbtui.recordings.listing import files_below
from nwbtui.recordings.model import (
    AS_FIRST_RELEASE,
    LINES_ONLY,
    Column,
    Electrode,
    Events,
    Experiment,
    Format,
    Options,
    Regular,
    Rows,
    Survey,
)
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.rows import FileRows, ForecastRows
from nwbtui.recordings.spikeglx import folders
from nwbtui.recordings.spikeglx.forecast import forecast
from nwbtui.recordings.spikeglx.probes import MAKER, on_probe
from nwbtui.recordings.spikeglx.runs import Run, Stream, open_runs
from nwbtui.recordings.spikeglx.signals import Channel, channels_of, unknown_channels
from nwbtui.recordings.spikeglx.sweep import MOST_EDGES, Sweep, sweep_all
from nwbtui.recordings.spikeglx.sync import Wave, clocks_of, line_of, stream_names

# What CatGT and SpikeGLX write beside the samples: offsets, extracted edges, lists of missed samples.
_SIDE_FILE = re.compile(r"(?!\._).+(_g\d+_(ct_offsets|sc_offsets|fyi|tcat\..+)|\.missed_samples\..+)\.txt")


def survey(path: Path, options: Options) -> Survey:
    ledger, pairs = Ledger(), folders.pairs_in(path)
    runs = open_runs(path, pairs, ledger)
    streams = [stream for run in runs for stream in run.streams if stream.frames]
    channels = {each.pair.stream: each.meta.channels for each in reversed(runs[0].streams) if each.frames}
    first = streams[0].pair
    return Survey(
        starts={run.label: run.start() for run in runs},
        channel_count=sum(channels.values()),
        sampling_rate_hz=max(stream.rate for stream in streams),
        duration_seconds=sum(map(_duration, runs)),
        claims=_claims(streams),
        problems=ledger.warnings,
        signs=ledger.signs,
        name=None if path.is_dir() else first.run + ("" if first.gate is None else f"_g{first.gate}"),
        files=None if path.is_dir() else [file for pair in pairs for file in pair.files],
    )


def load(path: Path, options: Options, ledger: Ledger) -> list[Experiment]:
    runs = open_runs(path, folders.pairs_in(path), ledger)
    streams = [stream for run in runs for stream in run.streams if stream.frames]
    first_release = AS_FIRST_RELEASE in options
    channels = _channels_by_file(streams, ledger, first_release)
    sweeps = {each.pair.bin: Sweep(each, channels[each.pair.bin], first_release) for each in streams}
    samples = {file: _samples(sweep, ledger) for file, sweep in sweeps.items()}
    due = [sweeps[file] for file, rows in samples.items() if not isinstance(rows, ForecastRows)]
    if LINES_ONLY in options:
        due = [each for each in due if each.all_inputs or not each.stream.pair.band]
    sweep_all(due, ledger)
    experiments = [_experiment(path, run, channels, sweeps, samples, ledger) for run in runs]
    for file in sorted(file for file in files_below(path) if _SIDE_FILE.fullmatch(file.name)):
        try:
            experiments[0].settings[_show(path, file)] = read_header_text(file)
        except NwbtuiError as error:
            ledger.left_behind(file, str(error))
        else:
            ledger.read_for_metadata(file)
            experiments[0].sources.add(file)
    return experiments


def _samples(sweep: Sweep, ledger: Ledger) -> Rows:
    stream = sweep.stream
    if stream.compressed:
        return stream.compressed
    rows = FileRows(stream.pair.bin, np.dtype("<i2"), (stream.frames, stream.meta.channels))
    proof = forecast(sweep, rows) if ledger.writes_all else None
    return ForecastRows(rows.path, rows.stored, rows.shape, proof=proof) if proof else rows


def _show(path: Path, file: Path) -> str:
    return file.relative_to(path).as_posix() if path.is_dir() else file.name


def _duration(run: Run) -> float:
    """Streams run side by side, and CatGT repeats them, so the longest counts."""
    seconds: dict[tuple[str, bool], float] = {}
    for stream in run.streams:
        key = (stream.pair.stream, stream.catgt)
        seconds[key] = seconds.get(key, 0.0) + stream.frames / stream.rate
    return max(seconds.values())


def _claims(streams: list[Stream]) -> list[Claim]:
    stream = min(streams, key=lambda each: not each.pair.band)
    tags = stream.meta.tags
    if stream.pair.band:
        tag = "imDatPrb_pn" if tags.get("imDatPrb_pn") else "typeThis"
        device, maker = f"Neuropixels {tags.get('imDatPrb_pn', '')}".strip(), MAKER
    elif stream.pair.device == "nidq":
        tag, device, maker = "niDev1ProductName", tags.get("niDev1ProductName", ""), "National Instruments"
    else:
        tag, device, maker = "typeThis", "OneBox", MAKER
    source = f"header: {stream.pair.meta.name}"
    return [
        Claim(field=field, value=value, confidence="medium", source=source, quote=f"{tag}={tags[tag]}")
        for field, value in (("device_name", device), ("manufacturer", maker))
        if tags.get(tag)
    ]


def _channels_by_file(
    streams: list[Stream], ledger: Ledger, first_release: bool
) -> dict[Path, list[Channel]]:
    """Each on its probe. The triggers of a run share one list, as there may be thousands of them."""
    found, alike = {}, dict[tuple[object, ...], list[Channel]]()
    for stream in streams:
        tags = (
            (tag, value) for tag, value in stream.meta.tags.items() if not tag.startswith(("file", "first"))
        )
        if (key := (stream.pair.run, stream.pair.stream, *tags)) not in alike:
            plain = _channels(stream, ledger)
            signals = on_probe(stream, plain, ledger, first_release)
            alike[key] = [replace(each, signal=signal) for each, signal in zip(plain, signals, strict=True)]
        found[stream.pair.bin] = alike[key]
        if not alike[key][0].type:
            # Each file whose channels are unknown is a loss of its own.
            del alike[key]
    return found


def _channels(stream: Stream, ledger: Ledger) -> list[Channel]:
    try:
        return channels_of(stream.pair, stream.meta)
    except ValueError as error:
        ledger.lost(
            f"The channels and gains of {stream.pair.bin.name} are unknown, because in its .meta {error}. "
            "Its samples are kept as stored, with no unit."
        )
        return unknown_channels(stream.meta)


def _experiment(
    path: Path,
    run: Run,
    channels: dict[Path, list[Channel]],
    sweeps: dict[Path, Sweep],
    samples: dict[Path, Rows],
    ledger: Ledger,
) -> Experiment:
    experiment, zero = Experiment(run.label), run.zero
    recorded = [stream for stream in run.streams if stream.frames]
    names = dict(zip((each.pair.bin for each in recorded), stream_names(recorded), strict=True))
    alone = len({name.removesuffix(".lf") for name in names.values()}) == 1
    several = len({stream.pair.take for stream in run.streams}) > 1
    pauses: list[tuple[str, float, float]] = []
    waves: dict[str, list[Wave]] = {}
    wiring: dict[tuple[str, str], Electrode] = {}
    ends: dict[tuple[str, bool], float] = {}
    for stream in run.streams:
        pair, shown = stream.pair, _show(path, stream.pair.bin)
        experiment.settings[_show(path, pair.meta)] = stream.meta.text
        experiment.sources.update(pair.files)
        if not stream.frames:
            continue
        label, name, sweep = pair.label(several), names[pair.bin], sweeps[pair.bin]
        signals = _wired([each.signal for each in channels[pair.bin]], wiring, label)
        times = Regular(stream.first - zero, stream.rate)
        origin = f"the {'CatGT' if stream.catgt else 'SpikeGLX'} file {shown}"
        series = split_stream(label, origin, samples[pair.bin], times, signals, name, shown)
        if commands := [text for tag, text in stream.meta.tags.items() if tag.startswith("catGTCmdline")]:
            series[0].filtering = " ".join(commands) if series[0].electrodes else None
        experiment.series += series
        experiment.events += _edges(sweep, name, label, origin, times, ledger)
        rises = times.start + sweep.rises(alone) / times.rate
        waves.setdefault(name, []).append(Wave(stream, times.start, sweep.sync, rises))
        ledger.converted(pair.bin)
        if sweep.intact is False:
            ledger.lost(
                f"{shown} does not match the checksum (SHA-1) that SpikeGLX wrote for it. It has changed "
                "since, so its samples may not be those recorded. They are converted as they are."
            )
        if (key := (pair.stream, stream.catgt)) in ends:
            pauses.append((pair.bin.name, stream.first - ends[key], stream.rate))
        ends[key] = stream.first + stream.frames / stream.rate
    _warn_of_pauses([(name, pause) for name, pause, rate in pauses if abs(pause) * rate > 0.5], ledger)
    experiment.streams = clocks_of(waves)
    return experiment


def _warn_of_pauses(pauses: list[tuple[str, float]], ledger: Ledger) -> None:
    """From each file's name and the seconds before it. There is one warning for all gaps, and one for overlaps."""
    if gaps := [(name, pause) for name, pause in pauses if pause > 0]:
        (name, pause), others = gaps[0], len(gaps) - 1
        more = f" So it is with {count(others, 'other file')}." if others else ""
        ledger.warn(
            f"There is a gap of {pause:.6g} s before {name}. It is kept, and nothing is filled in.{more}"
        )
    if overlaps := [(name, pause) for name, pause in pauses if pause < 0]:
        (name, pause), others = overlaps[0], len(overlaps) - 1
        more = f" So it is with {count(others, 'other file')}." if others else ""
        ledger.warn(f"{name} overlaps the file before it by {-pause:.6g} s. Both keep their own times.{more}")


def _wired(signals: list[Signal], wiring: dict[tuple[str, str], Electrode], label: str) -> list[Signal]:
    """A channel can be moved to another contact between files, and then needs a row of its own."""
    electrodes = [signal.electrode for signal in signals if signal.electrode]
    if all(wiring.setdefault((each.group, each.name), each) == each for each in electrodes):
        return signals
    return [
        replace(each, electrode=each.electrode and replace(each.electrode, group=label)) for each in signals
    ]


def _edges(
    sweep: Sweep, stream: str, label: str, origin: str, times: Regular, ledger: Ledger
) -> Iterator[Events]:
    for word in sweep.words:
        name, digital = word.channel.signal.name, word.channel.type == "XD"
        if word.edges > MOST_EDGES:
            ledger.warn(
                f"{name} of {sweep.stream.pair.bin.name} has over {count(MOST_EDGES, 'edge')}, so they get "
                "no table. The sampled word is kept."
            )
        elif word.edges:
            rows, bits, states = (np.concatenate(parts) for parts in zip(*word.found, strict=True))
            lines = bits.astype(np.int32) + line_of(word.channel)
            what = "digital lines" if digital or sweep.all_inputs else "sync wave"
            yield Events(
                f"Edges_{label}_{name}",
                f"Edges of the {what} in {name} of {origin}.",
                times.start + rows / times.rate,
                {
                    "line": Column("The digital line, counted from 0 as in SpikeGLX.", lines),
                    "state": Column("1 where the line went high, 0 where it went low.", states),
                    "sample_index": Column("The first sample in the new state, from the file's first.", rows),
                },
                stream,
                # A OneBox has a digital line with the same number as the bit of its sync wave.
                has_lines=digital or bool(sweep.stream.pair.band),
            )


SPIKEGLX = Format("spikeglx", "SpikeGLX", folders.find, folders.widen, survey, load)
