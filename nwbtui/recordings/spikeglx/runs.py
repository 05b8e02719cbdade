"""A recording as its `.meta` files and sizes show it: the streams, their damage, and the clocks they share."""

import os
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import groupby
from pathlib import Path

from nwbtui.core.errors import NwbtuiError, unreadable
from nwbtui.core.evidence import Start
from nwbtui.core.text import count
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.spikeglx.cbin import INDEX_SUFFIX, CompressedRows, open_cbin
from nwbtui.recordings.spikeglx.folders import Pair
from nwbtui.recordings.spikeglx.meta import MOST_SECONDS, Meta, read_meta

# How far the computer's clock and the sample count may differ between two files of one acquisition.
SLACK_SECONDS = 30.0
SLACK_DRIFT = 0.001
# A probe that is saved one file a shank has the streams 1000 + 10 * probe + shank.
_FIRST_SHANK_STREAM = 1000


@dataclass
class Stream:
    """One `.bin` with a usable `.meta`. `first` is its first sample's time, from the start of acquisition.

    The `size` of a `.cbin` is that of the `.bin` that it unpacks to.
    """

    pair: Pair
    meta: Meta
    size: int
    first: float = 0.0
    compressed: CompressedRows | None = None

    @property
    def rate(self) -> float:
        return self.meta.rate(self.pair.device)

    @property
    def frames(self) -> int:
        return self.size // (2 * self.meta.channels)

    @property
    def catgt(self) -> bool:
        return self.pair.catgt or self.meta.catgt

    @property
    def stated_first(self) -> float | None:
        number = self.meta.whole("firstSample")
        return number / self.rate if number is not None and number / self.rate < MOST_SECONDS else None

    @property
    def date_tag(self) -> str:
        """CatGT puts the time at which it ran into fileCreateTime."""
        return "fileCreateTime_original" if self.catgt else "fileCreateTime"

    @property
    def began(self) -> datetime | None:
        """The rig's local time at the first sample, to about a second."""
        created, first = self.meta.date(self.date_tag), self.stated_first
        margin = self.meta.margin if first is None else min(self.meta.margin, first)
        return created and created - timedelta(seconds=margin)


@dataclass
class Run:
    """The streams that share one count of samples. They become one NWB file."""

    streams: list[Stream]
    label: str = ""

    @property
    def zero(self) -> float:
        return min(stream.first for stream in self.streams)

    @property
    def dated(self) -> Stream | None:
        return min((each for each in self.streams if each.began), key=lambda each: each.first, default=None)

    def start(self) -> Start:
        if (stream := self.dated) and stream.began:
            return Start(
                moment=(stream.began - timedelta(seconds=stream.first - self.zero)).isoformat(),
                source=f"header: {stream.pair.meta.name}",
                quote=f"{stream.date_tag}={stream.meta.tags[stream.date_tag]}",
            )
        return Start()


def open_runs(path: Path, pairs: list[Pair], ledger: Ledger) -> list[Run]:
    """In time order. Tells the ledger of the damage that sizes show."""
    streams = [stream for pair in pairs if (stream := _open_stream(pair, pairs, ledger))]
    runs: list[Run] = []
    for _, take in groupby(streams, lambda stream: (stream.pair.run, stream.pair.take)):
        _place(list(take), runs, ledger)
    runs = [run for run in runs if any(stream.frames for stream in run.streams)]
    if not runs:
        raise NwbtuiError(
            "empty_recording",
            " ".join([f"{path} holds no samples that can be read.", *ledger.losses[:2]]),
            ["If it is a copy, copy it again from the rig.", "Check that the recording has finished."],
        )
    runs.sort(key=lambda run: run.start().moment or "~")
    for number, run in enumerate(runs):
        pair = run.streams[0].pair
        run.label = "_".join(filter(None, [pair.run * (pair.run != runs[0].streams[0].pair.run), pair.take]))
        run.label = (run.label or f"run{number + 1}") if number else ""
        _name_absent(run, pairs, ledger)
    return runs


def _has_no_bin_by_design(pair: Pair, pairs: list[Pair]) -> bool:
    """CatGT writes a `.meta` alone where it changes no sample, as SpikeGLX does for a probe split by shank."""
    others = (each for each in pairs if (each.run, each.gate) == (pair.run, pair.gate))
    if pair.catgt:
        return any(each.stream == pair.stream and not each.catgt for each in others)
    if pair.band != "ap" or not (number := pair.device.removeprefix("imec")):
        return False
    shanks = {f"imec{_FIRST_SHANK_STREAM + 10 * int(number) + shank}" for shank in range(4)}
    return any(each.device in shanks and each.take == pair.take for each in others)


def _open_stream(pair: Pair, pairs: list[Pair], ledger: Ledger) -> Stream | None:
    name, present = pair.bin.name, pair.bin.is_file()
    try:
        meta = read_meta(pair.meta, pair.device)
    except NwbtuiError as error:
        there = os.path.lexists(pair.meta)
        cause = str(error) if there else f"{pair.meta.name} is missing, and only that gives its channels."
        ledger.lost(f"{name} is not converted. {cause}")
        for file in pair.files:
            ledger.left_behind(file, cause)
        return None
    stream, stated = Stream(pair, meta, 0), meta.whole("fileSizeBytes")
    ledger.read_for_metadata(pair.meta)
    if not present:
        if not _has_no_bin_by_design(pair, pairs):
            amount = count(stated // (2 * meta.channels), "sample") if stated else "samples"
            ledger.lost(f"{name} is missing, with its {amount} of {count(meta.channels, 'channel')}.")
        return stream
    try:
        with pair.bin.open("rb") as opened:
            stream.size = os.fstat(opened.fileno()).st_size
    except OSError as error:
        ledger.lost(str(unreadable(pair.bin, error)))
        ledger.left_behind(pair.bin, str(unreadable(pair.bin, error)))
        return stream
    if pair.is_compressed and not _open_compressed(stream, ledger):
        return stream
    _check_size(stream, stated, ledger)
    _check_tags(stream, ledger)
    return stream


def _open_compressed(stream: Stream, ledger: Ledger) -> bool:
    path, size, stream.size = stream.pair.bin, stream.size, 0
    try:
        rows = stream.compressed = open_cbin(path, size, stream.meta.channels)
    except NwbtuiError as error:
        ledger.lost(f"{path.name} is not converted. {error}")
        ledger.left_behind(path, str(error))
        return False
    stream.size, recorded = 2 * rows.shape[0] * rows.shape[1], rows.index.chunk_bounds[-1]
    ledger.read_for_metadata(path.with_suffix(INDEX_SUFFIX))
    if stream.frames < recorded and stream.meta.whole("fileSizeBytes") is None:
        ledger.lost(
            f"{path.name} is cut short: it holds {stream.frames:,} of {recorded:,} samples a channel."
        )
    if spare := size - rows.index.chunk_offsets[rows.chunks]:
        ledger.left_behind(path, f"ends with {count(spare, 'byte')} that cannot be unpacked")
    return True


def _check_size(stream: Stream, stated: int | None, ledger: Ledger) -> None:
    name, width = stream.pair.bin.name, 2 * stream.meta.channels
    if stated != stream.size:
        ledger.unfinished(f"{stream.pair.meta.name} does not give the size that {name} has.", stated is None)
    if stated is None:
        ledger.warn(
            f"{stream.pair.meta.name} has no size, as after a crash. The length is taken from the .bin "
            f"({count(stream.frames, 'sample')} a channel), and nothing shows whether that is whole."
        )
    elif stream.size > stated:
        ledger.warn(
            f"{name} is {count(stream.size - stated, 'byte')} longer than its .meta says. "
            "The extra samples are kept, but SpikeGLX may not have written them."
        )
    recorded = -(-max(stream.size, stated or 0) // width)
    if stream.frames < recorded:
        ledger.lost(
            f"{name} is cut short: it holds {stream.frames:,} of {recorded:,} samples a channel, "
            f"so {(recorded - stream.frames) / stream.rate:.6g} s are missing from its end."
        )
    if spare := stream.size % width:
        ledger.left_behind(stream.pair.bin, f"ends with {count(spare, 'byte')} of an unfinished sample")


def _check_tags(stream: Stream, ledger: Ledger) -> None:
    meta, name = stream.meta, stream.pair.bin.name
    if meta.cut:
        ledger.unfinished(f"{stream.pair.meta.name} stops part way through a line.")
        ledger.warn(f"{stream.pair.meta.name} stops part way through a line, which is not used.")
    if any("ErrFlags" in tag and value.startswith("1") for tag, value in meta.tags.items()):
        ledger.warn(
            f"SpikeGLX noted hardware errors in {name}, and writes zeros for any samples that it missed. "
            "The sync word marks where."
        )
    if (joined := meta.whole("catNRuns") or meta.whole("catNFiles") or 0) > 1:
        ledger.warn(
            f"CatGT joined {joined:,} files into {name}. What it put into the gaps is kept as samples, "
            "and where it shortened a gap, later times are too early."
        )
    if "exported" in stream.pair.extra:
        ledger.warn(f"{name} is an excerpt. Its date is the original file's, so it may have begun later.")


def _place(take: list[Stream], runs: list[Run], ledger: Ledger) -> None:
    """Add files that were written together to the run whose clock they are on, or begin a run with them."""
    lead = min(take, key=lambda stream: (stream.stated_first is None, stream.began is None))
    named = [run for run in runs if run.streams[0].pair.run == lead.pair.run]
    for run in named if lead.catgt or lead.pair.extra else named[-1:]:
        if (first := _first_in(run, lead)) is not None:
            break
    else:
        if named:
            ledger.warn(
                f"{lead.pair.bin.name} is not on the clock of the files before it, as when acquisition is "
                "started again, so it begins another NWB file."
            )
        run, first = Run([]), lead.stated_first or 0.0
        runs.append(run)
    for stream in take:
        stream.first = first if stream.stated_first is None else stream.stated_first
        if stream.stated_first is None and stream.frames:
            ledger.warn(
                f"{stream.pair.meta.name} has no firstSample, so it is placed by "
                + ("its date, to about a second." if lead.stated_first is None else f"{lead.pair.meta.name}.")
            )
    run.streams += take


def _first_in(run: Run, stream: Stream) -> float | None:
    """When the stream began on the run's clock. None if it is on another clock, or nothing shows which."""
    first, began, last = stream.stated_first, stream.began, run.streams[-1]
    derived = stream.catgt or stream.pair.extra
    if first is not None and not derived and first <= last.first and not last.pair.extra:
        return None
    earlier = last if last.began and not derived else run.dated
    if not (began and earlier and earlier.began):
        same_gate = any(each.pair.gate == stream.pair.gate for each in run.streams)
        return first if same_gate else None
    waited = (began - earlier.began).total_seconds()
    if first is None:
        return earlier.first + waited if 0 <= waited < MOST_SECONDS else None
    return first if abs(earlier.first + waited - first) <= SLACK_SECONDS + SLACK_DRIFT * abs(waited) else None


def _name_absent(run: Run, pairs: list[Pair], ledger: Ledger) -> None:
    """Pairs that are gone altogether show only by what the others say."""
    first = run.streams[0]
    name, mine = first.pair.run, [pair for pair in pairs if pair.run == first.pair.run]
    devices = {pair.device for pair in mine}
    kinds = (("Im", "imec", "probe"), ("Ni", "nidq", "NI stream"), ("Ob", "obx", "OneBox stream"))
    for tag, prefix, noun in kinds:
        enabled = first.meta.whole(f"type{tag}Enabled") or 0
        if (here := sum(device.startswith(prefix) for device in devices)) < enabled < _FIRST_SHANK_STREAM:
            ledger.unfinished(f"The run {name} lacks the files of {count(enabled - here, noun)}.")
            ledger.warn(f"The run {name} had {count(enabled, noun)}, and the files of {here} are here.")
    raw = [each.pair for each in run.streams if each.pair.trigger is not None and not each.pair.extra]
    present = {(pair.take, pair.stream) for pair in mine}
    streams = dict.fromkeys(pair.stream for pair in raw)
    for take in dict.fromkeys(pair.take for pair in raw):
        for stream in streams:
            if (take, stream) not in present:
                ledger.lost(f"The files {name}_{take}.{stream} are missing: other triggers have that stream.")
    for gate in dict.fromkeys(pair.gate for pair in raw):
        triggers = {pair.trigger for pair in mine if pair.gate == gate and pair.trigger is not None}
        if absent := max(triggers) + 1 - len(triggers):
            ledger.unfinished(f"{name}_g{gate} lacks the files of {count(absent, 'trigger')}.")
            ledger.warn(f"{name}_g{gate} lacks the files of {count(absent, 'trigger')} before its last.")
