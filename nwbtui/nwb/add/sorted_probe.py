"""Which probe a sorting is of, which electrodes its channels are, and where its samples lie in time."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

import h5py
import numpy as np

from nwbtui.core.public_json import Question
from nwbtui.core.source_plan import LEAVE_OUT
from nwbtui.core.text import count, rate_text
from nwbtui.nwb.add.sorted_samples import Join, Stream, joins_of, possible_joins, streams_in
from nwbtui.nwb.edit.fields import ELECTRODES, texts_in
from nwbtui.recordings.sources.kilosort import MISFIT, PROBE, SORTED_FROM, rate_question
from nwbtui.recordings.sources.model import Options
from nwbtui.recordings.sources.sorting import SortedFile, Sorting, probes_named
from nwbtui.recordings.spikeglx.meta import parse_meta

KEEP = "keep"
RATE_TOLERANCE = 0.01
# Slower streams hold field potentials, which no sorter is given.
LEAST_SPIKE_RATE = 10_000
# A file may have a sync channel, or auxiliary and analog inputs, after its electrodes.
MOST_OTHER_CHANNELS = 16


@dataclass
class Placement:
    """`electrodes` has the table's row for each of the sorter's channels. With no probe, `join` is None."""

    rate: float
    probe: str = ""
    join: Join | None = None
    electrodes: np.ndarray | None = None
    warnings: list[str] = field(default_factory=list)


class Unsettled(Exception):
    def __init__(self, question: Question) -> None:
        self.question = question


def place(sorting: Sorting, name: str, options: Options, file: h5py.File) -> Placement:
    """Raises Unsettled. `name` is what to call the sorting."""
    warnings: list[str] = []

    def misfit(cause: str) -> None:
        if options.get(MISFIT) != KEEP:
            prompt = f"The sorting {name} does not fit this recording: {cause}. Leave it out, or keep it all the same?"
            raise Unsettled(Question(field=MISFIT, prompt=prompt, choices=[LEAVE_OUT, KEEP]))
        warnings.append(f"The sorting {name} was added as you asked, although {cause}.")

    if not (streams := streams_in(file)):
        if sorting.rate is None:
            raise Unsettled(rate_question(sorting.folder))
        warning = f"The file has no recording that {name} was sorted from, so its times count from the start."
        return Placement(sorting.rate, warnings=[warning])
    if not (at_rate := [each for each in streams if _has_rate(each, sorting.rate)]):
        if sorting.rate is None:
            raise Unsettled(rate_question(sorting.folder))
        misfit(f"it was sorted at {rate_text(sorting.rate)}, and no electrodes were recorded at that rate")
        return Placement(sorting.rate, warnings=warnings)
    if cause := _other_recording(sorting, at_rate, file):
        misfit(cause)
    probes: dict[str, list[Stream]] = {}
    for stream in at_rate:
        probes.setdefault(stream.probe, []).append(stream)
    probe = _probe(sorting, name, options, probes, file)
    join = _join(sorting, name, options, probes[probe], misfit)
    rows = join.streams[0].rows
    electrodes = _electrodes(sorting.sorted_file, rows, _positions(file, rows))
    if electrodes is None:
        found = sorting.sorted_file
        sorted_count = found.channel_count or (
            0 if found.channel_map is None else found.channel_map.max() + 1
        )
        misfit(f"it was sorted from {count(int(sorted_count), 'channel')}, and {probe} has {len(rows):,}")
    if sorting.last_sample >= join.length:
        late = count(sorting.spikes_between(join.length, sorting.last_sample + 1), "spike")
        seconds = (sorting.last_sample + 1 - join.length) / join.streams[0].rate
        misfit(f"it has {late} past the end of {probe}'s samples, by up to {seconds:.3g} s")
    return Placement(sorting.rate or join.streams[0].rate, probe, join, electrodes, warnings)


def _has_rate(stream: Stream, rate: float | None) -> bool:
    return stream.rate >= LEAST_SPIKE_RATE if rate is None else abs(stream.rate / rate - 1) < RATE_TOLERANCE


def _other_recording(sorting: Sorting, streams: Sequence[Stream], file: h5py.File) -> str | None:
    """Files can be renamed, so the date in a `.meta` counts for more than a name."""
    found = sorting.sorted_file
    kept = (each for name, each in file.get("scratch", {}).items() if name.endswith(".meta"))
    tags = [parse_meta(texts_in(each)[0]).tags for each in kept]
    dates = {each.get(tag) for each in tags for tag in ("fileCreateTime", "fileCreateTime_original")} - {None}
    if found.created and dates:
        return None if found.created in dates else f"it was sorted from a file recorded on {found.created}"
    runs = {_run_of(stream.source) for stream in streams} - {None}
    for path in found.paths:
        if runs and _run_of(path) not in (None, *runs):
            return f"it was sorted from {PurePosixPath(path).name}, which is of another run"
    for level in ("experiment", "recording"):
        own = {part for stream in streams for part in _levels(stream.source, level)}
        named = _levels("/".join(found.paths), level) or _levels(sorting.folder.as_posix(), level)
        if own and named and named[-1] not in own:
            return f"it was sorted from {named[-1]}, which this file does not hold"
    return None


def _run_of(path: str) -> str | None:
    named = re.fullmatch(r"(.+_g\d+)_t(?:\d+|cat)\.imec\d*\.ap\.c?bin", PurePosixPath(path).name)
    return named[1] if named else None


def _levels(path: str, level: str) -> list[str]:
    return re.findall(rf"(?:^|/)({level}\d+)(?=/continuous/|/recording\d+/continuous/)", path)


def _probe(
    sorting: Sorting, name: str, options: Options, probes: dict[str, list[Stream]], file: h5py.File
) -> str:
    if (answer := str(options.get(PROBE, ""))) in probes:
        return answer
    found = sorting.sorted_file
    words = [
        probes_named(found.paths[0]) if found.paths else set(),
        probes_named("/".join(sorting.folder.parts[-4:])),
    ]
    said = words[0] | words[1]
    known = {probe: probes_named(probe) for probe in probes}
    # A probe that SpikeGLX did not number is its first.
    named = [probe for probe in probes if (known[probe] or ({"imec0"} if probe == "imec" else set())) >= said]
    if not any(known.values()) and len(said) <= 1 and not named and "imec" not in probes:
        named = list(probes)
    placed = [
        probe
        for probe, (stream, *_) in probes.items()
        if _by_position(found, stream.rows, _positions(file, stream.rows)) is not None
    ]
    if len(named) > 1:
        within = [probe for probe in named if any(each.is_named(sorting) for each in probes[probe])]
        named = within or [probe for probe in named if probe in placed] or named
    if answer:
        cause = f"The file has no probe {answer} at its rate."
    elif len(named) == 1 and (not placed or named[0] in placed):
        return named[0]
    elif len(named) == 1:
        cause = f"Its path names {named[0]}, but its channels lie as those of {' and '.join(placed)} do."
    elif named:
        cause = "Neither its folder, its dat_path nor its channel positions tell."
    elif all(words) and words[0] != words[1]:
        cause = f"Its dat_path names {min(words[0])}, and its folder {min(words[1])}."
    else:
        cause = f"Its path names {' and '.join(sorted(said))}, and the file has {', '.join(probes)}."
    prompt = f"Which probe is the sorting {name} of? {cause}"
    raise Unsettled(Question(field=PROBE, prompt=prompt, choices=[*probes, LEAVE_OUT]))


def _join(
    sorting: Sorting, name: str, options: Options, streams: list[Stream], misfit: Callable[[str], None]
) -> Join:
    joins = joins_of(streams)
    if (answer := str(options.get(SORTED_FROM, ""))) in joins:
        return joins[answer]
    possible = [] if answer else possible_joins(sorting, streams)
    if len(possible) == 1:
        return possible[0]
    if len(streams) == 1 and not answer:
        length = count(sorting.sorted_file.length or 0, "sample")
        misfit(f"it was sorted from {length}, and {streams[0].probe} has {streams[0].length:,}")
        return joins[streams[0].name]
    prompt = f"{streams[0].probe} was recorded in {count(len(streams), 'part')}. What was {name} sorted from?"
    raise Unsettled(Question(field=SORTED_FROM, prompt=prompt, choices=[*joins, LEAVE_OUT]))


def _positions(file: h5py.File, rows: np.ndarray) -> np.ndarray | None:
    table = file[ELECTRODES]
    if "rel_x" not in table or "rel_y" not in table:
        return None
    places = np.column_stack([table["rel_x"][:][rows], table["rel_y"][:][rows]])
    return places if np.isfinite(places).all() else None


def _electrodes(found: SortedFile, rows: np.ndarray, places: np.ndarray | None) -> np.ndarray | None:
    """None where the sorter's channels cannot be this probe's."""
    placed = _by_position(found, rows, places)
    if placed is not None or not _is_whole(found, rows):
        return placed
    return rows if found.channel_map is None else rows[found.channel_map]


def _is_whole(found: SortedFile, rows: np.ndarray) -> bool:
    """Whether the sorted file had the recording's own columns."""
    spare = (found.channel_count or len(rows)) - len(rows)
    if found.channel_map is None:
        return 0 <= spare <= MOST_OTHER_CHANNELS
    return (
        0 <= spare <= MOST_OTHER_CHANNELS
        and 0 <= found.channel_map.min() <= found.channel_map.max() < len(rows)
    )


def _by_position(found: SortedFile, rows: np.ndarray, places: np.ndarray | None) -> np.ndarray | None:
    """Sorters count from an origin of their own, and may have been given only some of the channels."""
    if places is None or found.positions is None or found.channel_map is None:
        return None
    numbers, own = found.channel_map, found.positions
    if _is_whole(found, rows) and _same_shape(own, places[numbers]):
        return np.asarray(rows[numbers])
    at = {tuple(each): row for each, row in zip(places.round().tolist(), rows, strict=True)}
    if len(at) == len(rows) and all(tuple(each) in at for each in own.round().tolist()):
        return np.array([at[tuple(each)] for each in own.round().tolist()])
    # Channels were left out. Only one shift may put all that remain on electrodes, in their own order.
    shifted = (
        [at.get(each, -1) for each in map(tuple, (own - own[0] + start).round().tolist())]
        for start in places[: max(0, len(rows) - len(own) + 1)]
    )
    fitting = [each for each in shifted if min(each) >= 0 and each == sorted(each)]
    return np.array(fitting[0]) if len(fitting) == 1 else None


def _same_shape(own: np.ndarray, places: np.ndarray) -> bool:
    """Along the probe alone: channel maps differ on which way across it is, and on its columns' order."""
    return bool(np.ptp(own[:, 1] - places[:, 1]) < 1) and bool(
        abs(np.ptp(own[:, 0]) - np.ptp(places[:, 0])) < 50
    )
