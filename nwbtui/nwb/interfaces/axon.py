"""What an ABF file holds beyond the one channel that NeuroConv's patch-clamp interface takes."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from neo.rawio import AxonRawIO

from nwbtui.nwb.interfaces.lazy import Reader
from nwbtui.nwb.interfaces.signals import scale_of
from nwbtui.recordings.model import Experiment, Part, Regular, Series

INTERFACE = "AxonIntracellularInterface"
TELEGRAPHED_MODES = {0: "voltage_clamp", 1: "current_clamp", 2: "izero"}


def current(part: Part) -> list[Part]:
    """AbfInterface is deprecated: it rounds the start, fails without one, and guesses the clamp mode."""
    if part.interface != "AbfInterface":
        return [part]
    paths = part.arguments["file_paths"]
    return [
        replace(part, interface=INTERFACE, arguments={"file_path": path}, files=(Path(path),))
        for path in paths
    ]


def arguments_in(path: Path) -> tuple[dict[str, str], list[str]]:
    """The arguments that the header settles, and the channels' names."""
    neo = AxonRawIO(str(path))
    neo.parse_header()
    channels = neo.header["signal_channels"]
    names = [str(name).replace(" ", "") or f"ch{index}" for index, name in enumerate(channels["name"])]
    if len(names) > 1:
        return {}, names
    known = {"response_channel_name": names[0]}
    inputs = neo._axon_info.get("listADCInfo") or [{}]
    mode = (
        TELEGRAPHED_MODES.get(inputs[0].get("nTelegraphMode")) if inputs[0].get("nTelegraphEnable") else None
    )
    # Amplifiers that do not telegraph their mode leave it at 0, so the channel's unit must agree.
    if mode and scale_of(channels["units"][0])[0] == ("amperes" if mode == "voltage_clamp" else "volts"):
        known["mode"] = mode
    return known, names


def add_the_rest(interface: Any, reader: Reader, experiment: Experiment) -> None:
    """The other channels, sweep by sweep, and the header with its protocol and tags."""
    neo, name = interface._reader, reader.place.stem
    experiment.settings[f"{reader.place.name} header"] = json.dumps(neo._axon_info, default=_plain, indent=1)
    sweeps, rate = neo.segment_count(0), neo.get_signal_sampling_rate(0)
    for index, channel in enumerate(neo.header["signal_channels"]):
        if index == interface._response_channel_index:
            continue
        unit, factor = scale_of(channel["units"])
        for sweep in range(sweeps):

            def read(start: int, stop: int, sweep: int = sweep, index: int = index) -> np.ndarray:
                return neo.get_analogsignal_chunk(0, sweep, start, stop, 0, [index])

            experiment.series.append(
                Series(
                    f"{name}_{channel['name']}" + (f"_sweep{sweep + 1}" if sweeps > 1 else ""),
                    f"The channel {channel['name']} of {reader.place.name}.",
                    reader.rows((neo.get_signal_size(0, sweep, 0), 1), channel["dtype"], read),
                    Regular(float(neo.get_signal_t_start(0, sweep, 0)), float(rate)),
                    [float(channel["gain"]) * factor],
                    unit,
                    float(channel["offset"]) * factor,
                )
            )


def _plain(value: Any) -> Any:
    if isinstance(value, bytes):
        return value.rstrip(b"\0").decode("latin-1")
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)
