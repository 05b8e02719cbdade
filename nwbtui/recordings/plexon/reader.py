"""A PLX file is one Experiment, with its continuous channels, spikes and events."""

import re
from collections import Counter
from collections.abc import Hashable
from pathlib import Path

import numpy as np

from nwbtui.recordings.blocks import block_times, edges_of, span_of
from nwbtui.recordings.channels import Signal, split_stream
from nwbtui.recordings.listing import Listing
from nwbtui.recordings.model import (
    Column,
    Electrode,
    Events,
    Experiment,
    Format,
    Options,
    Rows,
    Spikes,
    Survey,
)
from nwbtui.recordings.pieces import abreast, gathered, piece_rows, rows_by_value
from nwbtui.recordings.plexon.plx import (
    CONTINUOUS,
    EVENT,
    MARK,
    SPIKE,
    Channel,
    Header,
    index_blocks,
    read_header,
)
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.rows import ComputedRows
from nwbtui.recordings.vendor import UNKNOWN_UNIT, as_lines, begins, finished, in_time, namesakes, units_of

STROBED = 257
# OmniPlex's names for what comes from electrodes. Any other channel may be an eye position or a lever.
FROM_ELECTRODES = ("WB", "SPKC", "FP", "LFP")

_SAMPLE = np.dtype("<i2")
_Blocks = dict[int, np.ndarray]


def find(listing: Listing) -> list[Path]:
    paths = (listing.path / name for name in listing.files if name.lower().endswith(".plx"))
    return [path for path in paths if begins(path, MARK)]


def widen(path: Path) -> Path | None:
    return path if path.suffix.lower() == ".plx" and path.is_file() and begins(path, MARK) else None


def survey(path: Path, options: Options) -> Survey:
    header = read_header(path)
    rates = [each.rate for each in header.channels[CONTINUOUS].values() if each.in_use]
    return Survey(
        starts={"": header.start},
        channel_count=len(rates or header.channels[SPIKE]) or None,
        sampling_rate_hz=max(rates, default=0) or header.waveform_rate,
        duration_seconds=header.seconds or None,
        name=path.stem,
        files=namesakes(path),
    )


def load(path: Path, options: Options, ledger: Ledger) -> list[Experiment]:
    header = read_header(path)
    index = index_blocks(header, ledger)
    spikes, events, continuous = (
        {number: blocks for (own, number), blocks in index.items() if own == kind}
        for kind in (SPIKE, EVENT, CONTINUOUS)
    )
    experiment = Experiment(sources={path}, settings={f"{path.name} header": as_lines(header.facts)})
    rates = _add_continuous(header, continuous, experiment, ledger)
    _add_spikes(header, spikes, experiment, ledger)
    for number, stored in events.items():
        name = header.channels[EVENT].get(number, Channel(f"Event{number}")).name
        blocks, columns = stored[in_time(stored["tick"], path, ledger)], {}
        if number == STROBED or blocks["unit"].any():
            columns["value"] = Column("The strobed word.", blocks["unit"].copy())
        about = f"The events on channel {number} of {path.name}."
        experiment.events.append(Events(name, about, blocks["tick"] / header.ticks_a_second, columns))
    ledger.converted(path)
    return finished(experiment, path, {"spikes": header.ticks_a_second} | rates, ledger)


def _add_continuous(
    header: Header, index: _Blocks, experiment: Experiment, ledger: Ledger
) -> dict[str, float]:
    """Channels share a series if they have one prefix, and their samples the same times."""
    channels, path = header.channels[CONTINUOUS], header.path
    names = _names(channels)
    groups: dict[tuple[str, float, Hashable], list[int]] = {}
    for number, stored in index.items():
        if number not in channels or channels[number].rate <= 0:
            ledger.lost(
                f"{path} has samples of continuous channel {number}, whose rate its header does not give."
            )
        elif len(blocks := stored[stored["length"] > 0]):
            index[number], channel = blocks, channels[number]
            prefix = re.sub(r"[\W_]*\d*$", "", channel.name) or "continuous"
            groups.setdefault((prefix, channel.rate, _stretches(header, blocks, channel.rate)), []).append(
                number
            )
    rates: dict[str, float] = {}
    shared = Counter((prefix, rate) for prefix, rate, _ in groups)
    for (prefix, rate, _), numbers in groups.items():
        if shared[prefix, rate] > 1:
            ledger.warn(
                f"The {prefix} channels of {path.name} differ in length or in their times, so they are in "
                f"{shared[prefix, rate]} series. Nothing is cut or filled in."
            )
        label = prefix if prefix not in rates else f"{prefix}_{names[numbers[0]]}"
        first, wired = index[numbers[0]], prefix.upper() in FROM_ELECTRODES
        seconds = first["tick"] / header.ticks_a_second
        times = block_times(
            seconds, first["length"].astype(np.int64), rate, f"{label} in {path.name}", ledger
        )
        signals = [
            Signal(names[each], "Analog", gain, electrode=Electrode(prefix, names[each]) if wired else None)
            if (gain := channels[each].gain)
            else Signal(names[each], "Unscaled", 1.0, UNKNOWN_UNIT)
            for each in numbers
        ]
        if any(each.unit == UNKNOWN_UNIT for each in signals):
            ledger.warn(f"{path.name} does not give every channel's gain; those are kept as they are stored.")
        samples = _samples(path, [index[each] for each in numbers])
        experiment.series += split_stream(label, path.name, samples, times, signals, label)
        rates[label] = rate
    return rates


def _names(channels: dict[int, Channel]) -> dict[int, str]:
    uses = Counter(each.name for each in channels.values())
    return {
        key: each.name if uses[each.name] == 1 else f"{each.name}_{key}" for key, each in channels.items()
    }


def _stretches(header: Header, blocks: np.ndarray, rate: float) -> Hashable:
    """When a channel began and paused, and how long it is, wherever its blocks happen to be cut."""
    edges = edges_of(blocks["length"])
    late = np.rint((blocks["tick"] - blocks["tick"][0]) * rate / header.ticks_a_second - edges[:-1])
    changes = np.flatnonzero(np.diff(late, prepend=-1))
    return int(edges[-1]), edges[changes].tobytes(), blocks["tick"][changes].tobytes()


def _samples(path: Path, channels: list[np.ndarray]) -> Rows:
    edges = [edges_of(each["length"]) for each in channels]

    def read(start: int, stop: int) -> np.ndarray:
        spans = [span_of(each, start, stop) for each in edges]
        parts = [each[blocks] for each, (blocks, _) in zip(channels, spans, strict=True)]
        pieces = np.concatenate(parts)
        samples = gathered(path, pieces["start"], 2 * pieces["length"].astype(np.int64)).view(_SAMPLE)
        columns = np.split(samples, np.cumsum([each["length"].sum() for each in parts])[:-1])
        return np.column_stack([each[rows] for each, (_, rows) in zip(columns, spans, strict=True)])

    return ComputedRows((int(edges[0][-1]), len(channels)), np.dtype(np.int16), read)


def _add_spikes(header: Header, index: _Blocks, experiment: Experiment, ledger: Ledger) -> None:
    channels, path = header.channels[SPIKE], header.path
    names = {number: f"spike{number}" for number in index} | _names(channels)
    for numbers in _trodes(header, index):
        order = in_time(index[numbers[0]]["tick"], path, ledger)
        wires, name = [index[each][order] for each in numbers], names[numbers[0]]
        group = "Spikes" if len(numbers) == 1 else f"Trode {(numbers[0] - 1) // header.wires + 1}"
        electrodes = [Electrode(group, names[each]) for each in numbers]
        times = wires[0]["tick"] / header.ticks_a_second
        experiment.units += units_of(
            name, times, wires[0]["unit"], electrodes, header.ticks_a_second, {0: "unsorted"}
        )
        gains = [gain for each in numbers if each in channels and (gain := channels[each].gain)]
        for length, rows in rows_by_value(wires[0]["length"]):
            if length and len(gains) < len(numbers):
                ledger.left_behind(path, "converted but for the waveforms of channels that have no gain")
            elif length:
                waveforms = abreast(
                    [piece_rows(path, each["start"][rows], _SAMPLE, (1, length)) for each in wires]
                )
                about = f"The waveform of each spike on {name}, at {header.waveform_rate} Hz."
                experiment.spikes.append(
                    Spikes(f"Spikes_{name}", about, times[rows], waveforms, gains, electrodes)
                )


def _trodes(header: Header, index: _Blocks) -> list[list[int]]:
    """A tetrode's spike is stored once for each of its wires, and is one spike."""
    trodes: dict[Hashable, list[int]] = {}
    for number, blocks in index.items():
        same = tuple(blocks[key].tobytes() for key in ("tick", "unit", "length")) if header.wires > 1 else ()
        trodes.setdefault(((number - 1) // header.wires, same), []).append(number)
    return list(trodes.values())


PLEXON = Format("plexon", "Plexon PLX", find, widen, survey, load)
