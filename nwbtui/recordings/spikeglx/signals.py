"""What each column of a `.bin` is, and what one count of it is worth."""

import re
from dataclasses import dataclass

from nwbtui.recordings.channels import Signal
from nwbtui.recordings.model import Electrode
from nwbtui.recordings.spikeglx.folders import Pair
from nwbtui.recordings.spikeglx.meta import MOST_CHANNELS, Meta

NO_UNIT = "dimensionless"

# The tags that count each type of channel end in these, and the types lie in this order.
_TYPES = {
    "im": ("ApLfSy", ("AP", "LF", "SY")),
    "ni": ("MnMaXaDw", ("MN", "MA", "XA", "XD")),
    "ob": ("XaDwSy", ("XA", "XD", "SY")),
}
_WORDS = {"XD": "Digital", "SY": "Sync"}
# By probe type, for files from before imChan0apGain.
_FIXED_GAINS = {21: 80.0, 24: 80.0, 2003: 100.0, 2004: 100.0, 2013: 100.0, 2014: 100.0}
_GAINS_IN_HEADER = 1110


@dataclass(frozen=True)
class Channel:
    """One column. `number` counts the acquired channels of its `type`, saved or not, from 0."""

    type: str
    number: int
    signal: Signal


def channels_of(pair: Pair, meta: Meta) -> list[Channel]:
    """Raises ValueError, with the cause, where the tags do not say."""
    saved = _saved(pair, meta)
    names = [entry.partition(";")[0] for entry in meta.table("snsChanMap")[1:]]
    if not len(names) == len(set(names)) == len(saved):
        names = [f"{kind}{number}" for kind, number in saved]
    imro = meta.table("imroTbl")
    channels = []
    for (kind, number), name in zip(saved, names, strict=True):
        if kind in _WORDS:
            signal = Signal(name, _WORDS[kind], 1.0, NO_UNIT)
        else:
            gain = _probe_gain(meta, imro, kind, number) if pair.band else _analog_gain(pair, meta, kind)
            electrode = Electrode(pair.device, name) if kind in ("AP", "LF", "MN") else None
            signal = Signal(name, "Analog", gain, electrode=electrode)
        channels.append(Channel(kind, number, signal))
    return channels


def unknown_channels(meta: Meta) -> list[Channel]:
    return [Channel("", n, Signal(str(n), "Unscaled", 1.0, NO_UNIT)) for n in range(meta.channels)]


def acquired_index(pair: Pair, meta: Meta, channel: Channel) -> int:
    """Its place among all the channels that were acquired, by which a `.meta` names an analog sync input."""
    ending, types = _TYPES[pair.device[:2]]
    return sum(_counts(meta, f"acq{ending}", len(types))[: types.index(channel.type)]) + channel.number


def _counts(meta: Meta, tag: str, length: int) -> list[int]:
    text = meta.tags.get(tag, "")
    if not re.fullmatch(",".join(["[0-9]{1,5}"] * length), text):
        raise ValueError(f"{tag} is missing or malformed")
    return [int(part) for part in text.split(",")]


def _saved(pair: Pair, meta: Meta) -> list[tuple[str, int]]:
    ending, types = _TYPES[pair.device[:2]]
    acquired, saved = (_counts(meta, start + ending, len(types)) for start in ("acq", "sns"))
    if sum(saved) != meta.channels:
        raise ValueError(f"sns{ending} does not add up to nSavedChans")
    kinds = [kind for kind, number in zip(types, saved, strict=True) for _ in range(number)]
    if meta.tags.get("snsSaveChanSubset") == "all":
        return [(kind, n) for kind, number in zip(types, saved, strict=True) for n in range(number)]
    indices = _subset(meta)
    firsts = {kind: sum(acquired[:place]) for place, kind in enumerate(types)}
    found = [(kind, index - firsts[kind]) for kind, index in zip(kinds, indices, strict=True)]
    if any(number < 0 for kind, number in found if kind != "SY"):
        raise ValueError(f"snsSaveChanSubset does not fit acq{ending}")
    return found


def _subset(meta: Meta) -> list[int]:
    indices: set[int] = set()
    for part in meta.tags.get("snsSaveChanSubset", "").split(",", MOST_CHANNELS):
        span = re.fullmatch(r"([0-9]{1,5})(?:[:-]([0-9]{1,5}))?", part.strip())
        if not span:
            raise ValueError("snsSaveChanSubset is missing or malformed")
        before = len(indices)
        indices.update(range(int(span[1]), int(span[2] or span[1]) + 1))
        if not before < len(indices) <= meta.channels:
            break
    if len(indices) != meta.channels:
        raise ValueError("snsSaveChanSubset does not list nSavedChans channels")
    return sorted(indices)


def _needed(meta: Meta, tag: str) -> float:
    if (value := meta.number(tag)) is None:
        raise ValueError(f"{tag} is missing or malformed")
    return value


def _analog_gain(pair: Pair, meta: Meta, kind: str) -> float:
    prefix = pair.device[:2]
    amplifier = 1.0 if kind == "XA" else _needed(meta, f"ni{kind}Gain")
    return _needed(meta, f"{prefix}AiRangeMax") / (meta.number(f"{prefix}MaxInt") or 32_768) / amplifier


def _probe_gain(meta: Meta, imro: list[str], kind: str, number: int) -> float:
    model, volts = meta.whole("imDatPrb_type") or 0, _needed(meta, "imAiRangeMax")
    if model in _FIXED_GAINS or model >= 2000:
        amplifier = meta.number("imChan0apGain") or _FIXED_GAINS.get(model) or _needed(meta, "imChan0apGain")
        most = meta.number("imMaxInt") or (8192 if model in (21, 24) else _needed(meta, "imMaxInt"))
        return volts / most / amplifier
    row = 0 if model == _GAINS_IN_HEADER else number + 1
    fields = imro[row].replace(",", " ").split() if row < len(imro) else []
    gain = fields[3 if kind == "AP" else 4] if len(fields) > 4 else ""
    if not re.fullmatch("[1-9][0-9]{0,5}", gain):
        raise ValueError(f"imroTbl has no gain for {kind}{number}")
    return volts / (meta.number("imMaxInt") or 512) / int(gain)
