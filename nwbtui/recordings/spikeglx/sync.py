"""Which of a run's files share a clock, and which input of each has the sync wave."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from nwbtui.recordings.model import StreamClock
from nwbtui.recordings.pulses import sync_pulses
from nwbtui.recordings.spikeglx.meta import Meta
from nwbtui.recordings.spikeglx.runs import SLACK_DRIFT, Stream
from nwbtui.recordings.spikeglx.signals import Channel, acquired_index

SYNC_BIT = 6
# The files of one trigger begin together, and so do the counts of their samples, to within this.
START_SECONDS = 0.05


@dataclass(frozen=True)
class SyncInput:
    """A `bit` of a word, or else an analog channel that is high above `volts`."""

    column: int
    channel: Channel
    bit: int | None = None
    volts: float = 0.0

    @property
    def line(self) -> int:
        return line_of(self.channel) + (self.bit or 0)

    @property
    def title(self) -> str:
        return self.channel.signal.name if self.bit is None else f"line {self.line}"


def line_of(word: Channel) -> int:
    """That of the word's lowest bit."""
    return 16 * word.number if word.type == "XD" else 0


def has_sixteen_inputs(meta: Meta) -> bool:
    """In phases 3A and 3B1 each bit of a probe's sync word is an input. Later, all but one are flags."""
    if {"imDatPrb_port", "imDatPrb_slot", "syncImInputSlot"} & meta.tags.keys():
        return False
    early = (meta.whole("appVersion") or 10**8) < 20190000
    return early or bool({"imProbeOpt", "typeEnabled", "syncImChan"} & meta.tags.keys())


def sync_input(stream: Stream, channels: Sequence[Channel]) -> SyncInput | None:
    """None if the `.meta` names none, or that channel was not saved."""
    meta, is_card = stream.meta, stream.pair.device == "nidq"
    prefix = "syncNi" if is_card else "syncIm"
    if not is_card and not (stream.pair.band and has_sixteen_inputs(meta)):
        number, analog = SYNC_BIT, False
    elif (named := meta.whole(f"{prefix}Chan")) is not None:
        number, analog = named, meta.whole(f"{prefix}ChanType") == 1
    else:
        return None
    for column, channel in enumerate(channels):
        if channel.type in ("XD", "SY"):
            if not analog and (channel.type == "XD") == is_card and 0 <= number - line_of(channel) < 16:
                return SyncInput(column, channel, number - line_of(channel))
        elif analog and channel.type and acquired_index(stream.pair, meta, channel) == number:
            volts = meta.number(f"{prefix}Thresh")
            return SyncInput(column, channel, volts=volts) if volts else None
    return None


def stream_names(streams: Sequence[Stream]) -> list[str]:
    """Each file's device, as SpikeGLX names it. LF beside AP, and CatGT's files beside raw ones, say so."""
    present = {(each.pair.device, each.catgt, each.pair.band) for each in streams}
    raw = {each.pair.device for each in streams if not each.catgt}
    return [
        each.pair.device
        + ".tcat" * (each.catgt and each.pair.device in raw)
        + ".lf" * (each.pair.band == "lf" and (each.pair.device, each.catgt, "ap") in present)
        for each in streams
    ]


@dataclass(frozen=True)
class Wave:
    """One file's part of the sync wave. `rises` are the times of its first high samples."""

    stream: Stream
    start: float
    input: SyncInput | None
    rises: np.ndarray


def clocks_of(waves: Mapping[str, list[Wave]]) -> list[StreamClock]:
    """From each stream's files, by its name. Probes come first, so that the first of them has the main clock."""
    earliest: dict[str, float] = {}
    for wave in (each for files in waves.values() for each in files):
        earliest[wave.stream.pair.take] = min(wave.start, earliest.get(wave.stream.pair.take, wave.start))

    def order(name: str) -> tuple[bool, bool, int, str]:
        pair = waves[name][0].stream.pair
        return ".tcat" in name, not pair.band, len(pair.device), name

    clocks = []
    for name in sorted(waves, key=order):
        files = waves[name]
        if name.endswith(".lf"):
            clocks.append(StreamClock(name, files[0].stream.rate, follows=name.removesuffix(".lf")))
            continue
        if not any(len(each.rises) for each in files):
            files = waves.get(f"{name}.lf", files)
        clock = StreamClock(name, waves[name][0].stream.rate)
        clock.sync = next((each.input.title for each in files if each.input), None)
        clock.pulses = sync_pulses((each.rises for each in files), files[0].stream.rate)
        clock.starts = {
            each.stream.pair.take: each.start
            for each in files
            if each.start - earliest[each.stream.pair.take] <= START_SECONDS + SLACK_DRIFT * each.stream.first
        }
        clocks.append(clock)
    return clocks
