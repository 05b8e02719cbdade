"""Stored samples as series in true units, by the scales that Intan publishes."""

import math

import numpy as np

from nwbtui.recordings.clock import Clock
from nwbtui.recordings.intan.header import Channel, Header
from nwbtui.recordings.intan.stored import Stream
from nwbtui.recordings.model import Electrode, Regular, Rows, Series
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.rows import ComputedRows

AMPLIFIER_VOLTS = 0.195e-6
MIDDLE = 32768
# The digital outputs have the same numbers as the inputs, so they count as a stream of their own.
STREAM, OUTPUTS = "intan", "intan-out"

_BOARD_VOLTS = 312.5e-6
_ADC_BY_BOARD_MODE = {0: (50.354e-6, 0), 1: (152.59e-6, MIDDLE), 13: (_BOARD_VOLTS, MIDDLE)}
_MAGNITUDE, _NEGATIVE = 0xFF, 8

# The series' name, what it is, its unit, what one count is worth, and the unsigned count that means zero.
_KINDS = {
    "amplifier": ("ElectricalSeries", "Wideband amplifier voltages", "volts", AMPLIFIER_VOLTS, MIDDLE),
    "lowpass": (
        "ElectricalSeries_lowpass",
        "Low-passed amplifier voltages",
        "volts",
        AMPLIFIER_VOLTS,
        MIDDLE,
    ),
    "highpass": (
        "ElectricalSeries_highpass",
        "High-passed amplifier voltages",
        "volts",
        AMPLIFIER_VOLTS,
        MIDDLE,
    ),
    "dc": ("ElectricalSeries_DC", "Low-gain DC amplifier voltages", "volts", -19.23e-3, 512),
    "stim": ("Stimulation", "Stimulation currents", "amperes", 1.0, 0),
    "aux": ("AUX", "Auxiliary inputs of the headstages", "volts", 37.4e-6, 0),
    "supply": ("Supply", "Supply voltages of the headstages", "volts", 74.8e-6, 0),
    "temperature": ("Temperature", "Temperatures of the headstages' chips", "degrees Celsius", 0.01, MIDDLE),
    "adc": ("ADC", "Analog inputs of the board", "volts", _BOARD_VOLTS, MIDDLE),
    "dac": ("DAC", "Analog outputs of the board", "volts", _BOARD_VOLTS, MIDDLE),
    "digital_in": ("DigitalIn", "Digital inputs of the board", "n.a.", 1.0, 0),
    "digital_out": ("DigitalOut", "Digital outputs of the board", "n.a.", 1.0, 0),
}


def name_of(stream: Stream) -> str:
    return _KINDS[stream.kind][0]


def series_of(stream: Stream, header: Header, clock: Clock, ledger: Ledger) -> Series:
    name, what, unit, gain, zero = _KINDS[stream.kind]
    if stream.kind == "adc" and header.family == "RHD":
        if (mode := header.settings.get("board_mode", 0)) not in _ADC_BY_BOARD_MODE:
            ledger.warn(f"The scale of board mode {mode} is unknown, so the ADC channels are kept as counts.")
            unit = "n.a."
        gain, zero = _ADC_BY_BOARD_MODE.get(mode, (1.0, 0))
    if stream.rows.dtype.kind == "i":
        zero -= MIDDLE
    rows, gains = stream.rows, [gain] * stream.rows.shape[1]
    series = Series(name, f"{what}.", rows, _times(stream, clock), gains, unit, -zero * gain if zero else 0.0)
    series.stream = STREAM
    if name.startswith("ElectricalSeries"):
        series.electrodes = [electrode_of(channel) for channel in stream.channels]
        series.filtering = None if stream.kind == "dc" else _filtering(stream, header)
    elif stream.packed:
        bits = ", ".join(f"{each.order} is {_called(each)}" for each in stream.channels)
        series.description += f" Each sample is a word of 16 lines, in which bit {bits}."
    else:
        series.channels = [each.name for each in stream.channels]
        series.description += f" Columns: {', '.join(map(_called, stream.channels))}."
    if stream.kind == "stim":
        series.samples = ComputedRows(rows.shape, np.dtype(np.int16), lambda a, b: _steps(rows.read(a, b)))
        series.gains, series.stimulus = [header.settings["stim_step_amperes"]] * len(gains), True
    return series


def electrode_of(channel: Channel) -> Electrode:
    """An impedance of zero was never measured."""
    properties: dict[str, str | float] = {"custom_name": channel.custom_name}
    if 0 < channel.impedance_ohms < math.inf:
        properties["imp"] = channel.impedance_ohms
        properties["impedance_phase_degrees"] = channel.impedance_phase_degrees
    return Electrode(channel.port or "Intan", channel.name, properties=properties)


def _called(channel: Channel) -> str:
    return (
        channel.name
        if channel.custom_name in ("", channel.name)
        else f"{channel.name} ({channel.custom_name})"
    )


def _steps(words: np.ndarray) -> np.ndarray:
    """The current in steps, from a magnitude and a sign bit."""
    words = words.view(np.int16)
    sign = -((words >> _NEGATIVE) & 1)
    return ((words & _MAGNITUDE) ^ sign) - sign


def _times(stream: Stream, clock: Clock) -> Regular | Rows:
    length, step, runs = stream.rows.shape[0], stream.step, clock.runs
    if len(runs.rows) == 1 or runs.rows[1] > (length - 1) * step:
        return Regular(0.0, clock.rate / step)

    def seconds(start: int, stop: int) -> np.ndarray:
        return clock.seconds_of(runs.numbers_at(np.arange(start, stop) * step))

    return ComputedRows((length,), np.dtype(np.float64), seconds)


def _filtering(stream: Stream, header: Header) -> str:
    settings = header.settings
    low, high = settings["actual_lower_bandwidth_hz"], settings["actual_upper_bandwidth_hz"]
    told = [f"Analog band-pass from {low:g} to {high:g} Hz."]
    if settings["dsp_enabled"]:
        told.append(f"On-chip high-pass at {settings['actual_dsp_cutoff_hz']:g} Hz.")
    if notch := {1: 50, 2: 60}.get(settings["notch_filter_mode"]):
        applied = "was applied" if header.version >= (3, 0) else "was for display only, and is not applied"
        told.append(f"A {notch} Hz notch {applied}.")
    if stream.kind != "amplifier":
        told.append(f"Then the {stream.kind} filter of RHX, which its settings.xml describes.")
    return " ".join(told)
