"""An ABF file's protocol, tags and layout, in the same terms for both versions of the format."""

import struct
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nwbtui.recordings.catalogue.entry import read_at

BLOCK = 512
EPISODIC = 5
FROM_EPOCHS = 1
_TAG = struct.Struct("<i56shh")
_LONG_HEADER_BYTES = 6144
_EPOCH_KEYS = (
    "nEpochType",
    "fEpochInitLevel",
    "fEpochLevelInc",
    "lEpochInitDuration",
    "lEpochDurationInc",
    "lEpochPulsePeriod",
    "lEpochPulseWidth",
)
_EPOCH_ARRAYS = ((2308, "h"), (2348, "f"), (2428, "f"), (2508, "i"), (2588, "i"), (2136, "i"), (2216, "i"))


@dataclass(frozen=True)
class Epoch:
    """A column of Clampex's waveform table. Lengths are in samples, and each sweep adds the two steps."""

    shape: int
    level: float
    level_step: float
    length: int
    length_step: int
    period: int
    width: int


@dataclass
class Output:
    """An analog output. `source` is 0 where it only holds, 1 for its epochs and 2 for a stimulus file."""

    name: str
    unit: str
    holding: float
    source: int = 0
    keeps_last_level: bool = False
    conditioned: bool = False
    epochs: list[Epoch] = field(default_factory=list)


@dataclass
class Header:
    """`tick` is the seconds in one count of a tag's or a sweep's time, and `end` the last listed byte's end."""

    episodic: bool
    sweeps: int
    planned_sweeps: int
    sweep_samples: int
    tick: float
    samples: int
    samples_at: int
    end: int
    tags: list[tuple[int, str, int]]
    changes: int
    voice_tags: int
    annotations: int
    outputs: list[Output] = field(default_factory=list)
    old: bool = False
    edited: bool = False
    user_list: bool = False
    alternates: bool = False
    digital: bool = False
    two_rates: bool = False


def read_header(path: Path, neo: Any) -> Header:
    info, channels = neo._axon_info, len(neo.header["signal_channels"])
    protocol = info.get("protocol", info)
    shared = {
        "episodic": protocol["nOperationMode"] == EPISODIC,
        "sweeps": info["lActualEpisodes"],
        "planned_sweeps": protocol["lEpisodesPerRun"],
        "sweep_samples": protocol["lNumSamplesPerEpisode"] // channels,
        # With no unit, times count the samples of all channels together.
        "tick": protocol["fSynchTimeUnit"] / 1e6 or 1 / (neo.get_signal_sampling_rate(0) * channels),
    }
    return _version_2(info, shared) if "protocol" in info else _version_1(path, info, shared)


def _version_2(info: dict[str, Any], shared: dict[str, Any]) -> Header:
    protocol, sections = info["protocol"], info["sections"]
    entries = {name.removesuffix("Section"): each["llNumEntries"] for name, each in sections.items()}
    header = Header(
        **shared,
        samples=entries["Data"],
        samples_at=sections["DataSection"]["uBlockIndex"] * BLOCK,
        # The strings' size is that of them all, and any other section's is that of one entry.
        end=max(
            each["uBlockIndex"] * BLOCK
            + each["uBytes"] * (1 if name == "StringsSection" else each["llNumEntries"])
            for name, each in sections.items()
        ),
        tags=[(tag["lTagTime"], _text(tag["sComment"]), tag["nTagType"]) for tag in info["listTag"]],
        changes=entries["Delta"],
        voice_tags=entries["VoiceTag"],
        annotations=entries["Annotation"],
        edited=bool(info["uModifierVersion"]),
        user_list=bool(entries["UserList"]),
        alternates=bool(protocol["nAlternateDACOutputState"]),
        digital=bool(protocol["nDigitalEnable"])
        and any(value for each in info["EpochInfo"] for key, value in each.items() if "Digital" in key),
    )
    for each in info["listDACInfo"]:
        table = info["dictEpochInfoPerDAC"].get(each["nDACNum"], {})
        output = Output(
            _text(each["DACChNames"]) or f"Cmd {each['nDACNum']}",
            _text(each["DACChUnits"]),
            each["fDACHoldingLevel"],
            each["nWaveformSource"] if each["nWaveformEnable"] and header.episodic else 0,
            bool(each["nInterEpisodeLevel"]),
            bool(each["nConditEnable"]),
            [Epoch(*(table[number][key] for key in _EPOCH_KEYS)) for number in sorted(table)],
        )
        header.outputs.append(output)
    return header


def _version_1(path: Path, info: dict[str, Any], shared: dict[str, Any]) -> Header:
    """Neo reads little of this version's protocol, and looks for its tags in the wrong place."""
    content = read_at(path, 0, _LONG_HEADER_BYTES).ljust(_LONG_HEADER_BYTES, b"\0")

    def at(offset: int, layout: str) -> tuple[Any, ...]:
        return struct.unpack_from(f"<{layout}", content, offset)

    width = 4 if info["nDataFormat"] else 2
    samples_at = info["lDataSectionPtr"] * BLOCK + info["nNumPointsIgnored"] * width
    tags_at, tag_bytes = info["lTagSectionPtr"] * BLOCK, max(info["lNumTagEntries"], 0) * _TAG.size
    tags = read_at(path, tags_at, min(tag_bytes, path.stat().st_size))
    header = Header(
        **shared,
        samples=info["lActualAcqLength"],
        samples_at=samples_at,
        end=max(
            samples_at + info["lActualAcqLength"] * width,
            tags_at + tag_bytes,
            info["lSynchArrayPtr"] * BLOCK + info["lSynchArraySize"] * 8,
        ),
        tags=[
            (time, _text(comment), kind)
            for time, comment, kind, _ in _TAG.iter_unpack(tags[: len(tags) - len(tags) % _TAG.size])
        ],
        changes=at(64, "i")[0],
        voice_tags=at(72, "i")[0],
        annotations=at(112, "i")[0],
        old=round(info["fFileVersionNumber"], 2) < 1.6,
        two_rates=at(126, "f")[0] not in (0, info["fADCSampleInterval"]),
    )
    if header.old:
        return header
    header.edited, header.user_list = bool(_text(at(5318, "16s")[0])), any(at(3360, "4h"))
    header.alternates = bool(at(5876, "h")[0])
    header.digital = bool(info["nDigitalEnable"]) and any(at(1588, "10h") + at(2668, "10h") + at(5878, "20h"))
    epochs = [
        Epoch(*row) for row in zip(*(at(where, f"20{kind}") for where, kind in _EPOCH_ARRAYS), strict=True)
    ]
    for number, holding in enumerate(at(1394, "4f")):
        name, unit = _text(at(1306 + 10 * number, "10s")[0]), _text(at(1346 + 8 * number, "8s")[0])
        header.outputs.append(output := Output(name or f"Cmd {number}", unit, holding))
        if number < 2 and header.episodic and info["nWaveformEnable"][number]:
            output.source = int(info["nWaveformSource"][number])
            output.keeps_last_level = bool(info["nInterEpisodeLevel"][number])
            output.conditioned = bool(at(3260, "2h")[number])
            output.epochs = epochs[10 * number : 10 * number + 10]
    return header


def _text(stored: bytes) -> str:
    return stored.partition(b"\0")[0].decode("cp1252", "replace").strip()
