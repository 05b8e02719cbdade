"""A whole patch-clamp ABF file, of which NeuroConv's interface takes one channel."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from neo.rawio import AxonRawIO

from nwbtui.core.errors import NwbtuiError
from nwbtui.nwb.interfaces.lazy import Deferred, Reader
from nwbtui.nwb.interfaces.signals import scale_of
from nwbtui.recordings.model import Experiment, Regular, Rows, Series
from nwbtui.recordings.rows import ComputedRows, columns_of, joined

INTERFACE = "AxonIntracellularInterface"
TELEGRAPHED_MODES = {0: "voltage_clamp", 1: "current_clamp", 2: "izero"}
# The mode decides the unit of the series, so it must be one that the response was measured in.
MODES = {"amperes": ["voltage_clamp"], "volts": ["current_clamp", "izero"]}


def arguments_in(path: Path) -> tuple[dict[str, str], dict[str, list[str]]]:
    """The arguments that the header settles, and the clamp modes that each channel could be the response in."""
    neo = AxonRawIO(str(path))
    neo.parse_header()
    channels = neo.header["signal_channels"]
    modes = {
        str(channel["name"]).replace(" ", "") or f"ch{index}": MODES[unit]
        for index, channel in enumerate(channels)
        if (unit := scale_of(channel["units"])[0]) in MODES
    }
    if not modes:
        raise NwbtuiError(
            "wrong_format",
            f"{path} has no channel in volts or amperes, so none can be a cell's response.",
            ["Convert it with --format abf-extracellular."],
        )
    if len(channels) > 1:
        return {}, modes
    (name,) = modes
    known = {"response_channel_name": name}
    inputs = neo._axon_info.get("listADCInfo") or [{}]
    mode = (
        TELEGRAPHED_MODES.get(inputs[0].get("nTelegraphMode")) if inputs[0].get("nTelegraphEnable") else None
    )
    # Amplifiers that do not telegraph their mode leave it at 0, so the channel's unit must agree.
    if mode and mode in modes[name]:
        known["mode"] = mode
    return known, modes


def add_file(interface: Any, reader: Reader, nwbfile: Any, experiment: Experiment) -> None:
    """The response as a patch-clamp series, the other channels, and the header with its protocol and tags."""
    neo = interface._reader
    experiment.settings[f"{reader.place.name} header"] = json.dumps(neo._axon_info, default=_plain, indent=1)
    sweeps = [_sweep(neo, number, reader) for number in range(neo.segment_count(0))]
    whole, times = joined(sweeps), _times(neo, sweeps)
    for index, channel in enumerate(neo.header["signal_channels"]):
        samples = columns_of(whole, [index])
        unit, factor = scale_of(channel["units"])
        gain, offset = float(channel["gain"]) * factor, float(channel["offset"]) * factor
        if index == interface._response_channel_index:
            fields = _add_response(interface, nwbfile, samples, times, [sweep.shape[0] for sweep in sweeps])
            # NeuroConv takes a unit that it does not know, such as µV, for the SI unit.
            fields.update(conversion=gain, offset=offset)
            continue
        name = f"{reader.place.stem}_{channel['name']}"
        description = f"The channel {channel['name']} of {reader.place.name}."
        experiment.series.append(Series(name, description, samples, times, [gain], unit, offset))


def _add_response(
    interface: Any, nwbfile: Any, samples: Rows, times: Regular | Rows, lengths: list[int]
) -> Any:
    """NeuroConv would load every sample and its time. It gets stand-ins, and the series then gets the rows."""
    stand_in = np.broadcast_to(np.zeros(1, samples.dtype), samples.shape[:1])
    ranges = list(zip(np.cumsum([0, *lengths[:-1]]).tolist(), lengths, strict=True))
    interface._concatenate_channel_sweeps = lambda *_: (stand_in, np.arange(3.0), ranges)
    before = set(nwbfile.acquisition)
    interface.add_to_nwbfile(nwbfile=nwbfile, metadata=interface.get_metadata())
    (name,) = nwbfile.acquisition.keys() - before
    fields = nwbfile.acquisition[name].fields
    fields["data"] = Deferred(
        ComputedRows(samples.shape[:1], samples.dtype, lambda start, stop: samples.read(start, stop)[:, 0])
    )
    if isinstance(times, Regular):
        fields.update(starting_time=times.start, rate=times.rate)
    else:
        for key in ("starting_time", "starting_time_unit", "rate"):
            fields.pop(key, None)
        fields.update(timestamps=Deferred(times), timestamps_unit="seconds", interval=1)
    return fields


def _sweep(neo: Any, number: int, reader: Reader) -> Rows:
    channels = neo.header["signal_channels"]
    shape = (neo.get_signal_size(0, number, 0), len(channels))
    return reader.rows(
        shape, channels["dtype"][0], lambda low, high: neo.get_analogsignal_chunk(0, number, low, high, 0)
    )


def _times(neo: Any, sweeps: list[Rows]) -> Regular | Rows:
    rate = float(neo.get_signal_sampling_rate(0))
    starts = np.array([neo.get_signal_t_start(0, number, 0) for number in range(len(sweeps))], np.float64)
    edges = np.cumsum([0, *(sweep.shape[0] for sweep in sweeps)])
    if np.abs((starts - starts[0]) * rate - edges[:-1]).max() < 0.01:
        return Regular(float(starts[0]), rate)

    def compute(start: int, stop: int) -> np.ndarray:
        rows = np.arange(start, stop)
        sweep = np.searchsorted(edges, rows, "right") - 1
        return starts[sweep] + (rows - edges[sweep]) / rate

    return ComputedRows((int(edges[-1]),), np.dtype(np.float64), compute)


def _plain(value: Any) -> Any:
    if isinstance(value, bytes):
        return value.rstrip(b"\0").decode("latin-1")
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)
