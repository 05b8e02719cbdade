"""The report's plots, as coordinates and labels. The template draws them, so that every name is escaped."""

import math
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from nwbtui.core.alignment import Alignment
from nwbtui.core.errors import NwbtuiError
from nwbtui.core.timeline import Timeline, timeline_of
from nwbtui.nwb.view import Noise, Signal, noise, positions, signals_of, window
from nwbtui.nwb.view.alignments import alignments_of

MOST_SIGNALS = 4
MOST_TRACES = 8
COLUMNS = 600
# A second shows spikes and rhythms; a slower signal is given time for this many samples.
SECONDS, FEWEST_SAMPLES = 1.0, 3000
LEFT, LANE = 76, 36
NOISE_WIDTH, PROBE_WIDTH, TOP, HEIGHT = 340, 150, 12, 170
TIMELINE_WIDTH = 390
_PREFIXES = ((1.0, "V"), (1e-3, "mV"), (1e-6, "µV"))

Tick = tuple[float, str]


@dataclass(frozen=True)
class Mark:
    x: float
    y: float
    title: str
    flagged: bool


@dataclass(frozen=True)
class Scatter:
    width: int
    marks: list[Mark]
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    x_label: str
    y_label: str


@dataclass(frozen=True)
class Traces:
    """`lines` are each channel's name, the height of its middle, and its SVG path."""

    height: int
    lines: list[tuple[str, float, str]]
    ticks: list[Tick]
    edges: list[float]
    scale: str
    sampled: bool


@dataclass(frozen=True)
class Figure:
    signal: Signal
    traces: Traces
    noise: Scatter | None
    probe: Scatter | None
    flagged: list[Noise]


@dataclass(frozen=True)
class Clocks:
    timeline: Timeline
    width: int
    ticks: list[Tick]
    residuals: list[tuple[Alignment, Scatter]]


@dataclass
class Figures:
    signals: list[Signal] = field(default_factory=list)
    drawn: list[Figure] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    clocks: Clocks | None = None


def figures_of(path: Path) -> Figures:
    """Samples that cannot be read cost the report a plot, never the whole page."""
    figures = Figures()
    try:
        figures.signals = signals_of(path)
    except NwbtuiError as error:
        figures.problems.append(str(error))
    for signal in figures.signals[:MOST_SIGNALS]:
        try:
            figures.drawn.append(_figure(signal))
        except NwbtuiError as error:
            figures.problems.append(f"{signal.name} could not be drawn. {error}")
    try:
        figures.clocks = _clocks(alignments_of(path))
    except NwbtuiError as error:
        figures.problems.append(f"The clocks could not be drawn. {error}")
    return figures


def _clocks(alignments: list[Alignment]) -> Clocks | None:
    if not alignments:
        return None
    timeline = timeline_of(alignments)
    ticks = _ticks(timeline.first, timeline.last, 0, TIMELINE_WIDTH / (timeline.last - timeline.first))
    residuals = [(each, _residuals(each, timeline)) for each in alignments if each.residuals]
    return Clocks(timeline, TIMELINE_WIDTH, ticks, residuals)


def _residuals(alignment: Alignment, timeline: Timeline) -> Scatter:
    points = [(time, error, f"{time:g} s: {error:g} ms", False) for time, error in alignment.residuals]
    most = 1.15 * max(0.001, *(abs(error) for _, error in alignment.residuals))
    limits = (min(timeline.first, points[0][0]), max(timeline.last, points[-1][0])), (-most, most)
    return _scatter(points, NOISE_WIDTH, limits, ("Time on the main clock, s", "Error, ms"))


def _figure(signal: Signal) -> Figure:
    levels = noise(signal) if signal.has_electrodes else []
    flagged = [level for level in levels if level.flag]
    return Figure(signal, _traces(signal), _noise(signal, levels), _probe(signal, flagged), flagged)


def _traces(signal: Signal) -> Traces:
    width = len(signal.channels)
    channels = np.linspace(0, width - 1, min(width, MOST_TRACES)).round().astype(int).tolist()
    stop = min(signal.stop, signal.start + max(SECONDS, FEWEST_SAMPLES * signal.period))
    seen = window(signal, channels, signal.start, stop, COLUMNS)
    lows, highs = np.fmin.reduce(seen.low, axis=1), np.fmax.reduce(seen.high, axis=1)
    span = float(np.nan_to_num(np.fmax.reduce(highs - lows)))
    lane = LANE * (2 if len(channels) < 3 else 1)
    lines = []
    for row, channel in enumerate(channels):
        middle = TOP + (row + 0.5) * lane
        ends = np.stack([seen.low[row], seen.high[row]], axis=1) - (lows[row] + highs[row]) / 2
        lines.append((signal.channels[channel], middle, _path(middle - ends * lane / (span or 1))))
    size, unit = _unit(signal.unit, span)
    per_second = COLUMNS / (stop - signal.start)
    return Traces(
        height=TOP + lane * len(channels),
        lines=lines,
        ticks=_ticks(signal.start, stop, LEFT, per_second),
        edges=sorted({round(LEFT + (edge.time - signal.start) * per_second) for edge in seen.edges}),
        scale=f"{_short(span / size)} {unit}".strip(),
        sampled=seen.sampled,
    )


def _path(ends: np.ndarray) -> str:
    """Down and up each column, lifting the pen where nothing was recorded."""
    steps, pen = [], "M"
    for column, (low, high) in enumerate(ends.tolist()):
        if math.isfinite(low + high):
            first, last = (high, low) if column % 2 else (low, high)
            steps.append(f"{pen}{LEFT + column} {first:.1f}V{last:.1f}")
        pen = "L" if math.isfinite(low + high) else "M"
    return "".join(steps)


def _noise(signal: Signal, levels: list[Noise]) -> Scatter | None:
    levels = [level for level in levels if math.isfinite(level.rms)]
    if not levels:
        return None
    most = max(level.rms for level in levels)
    size, unit = _unit(signal.unit, most)
    points = [
        (each.channel, each.rms / size, f"{each.name}: {_short(each.rms / size)} {unit}", bool(each.flag))
        for each in levels
    ]
    limits = (-0.5, len(signal.channels) - 0.5), (0, 1.15 * most / size or 1)
    return _scatter(points, NOISE_WIDTH, limits, ("Channel, counted from 0", f"RMS, {unit}"), least_step=1)


def _probe(signal: Signal, flagged: list[Noise]) -> Scatter | None:
    sites, bad = positions(signal), {each.channel for each in flagged}
    if not sites:
        return None
    points = [
        (site.x, site.y, f"{signal.channels[site.channel]} ({site.group})", site.channel in bad)
        for site in sites
    ]
    limits = _padded([site.x for site in sites], 0.25), _padded([site.y for site in sites], 0.05)
    return _scatter(points, PROBE_WIDTH, limits, ("x, µm", "y, µm"))


def _padded(values: list[float], share: float) -> tuple[float, float]:
    margin = share * (max(values) - min(values)) or max(10, abs(values[0]) / 100)
    return min(values) - margin, max(values) + margin


def _scatter(
    points: list[tuple],
    width: int,
    limits: tuple[tuple[float, float], tuple[float, float]],
    labels: tuple[str, str],
    least_step: float = 0,
) -> Scatter:
    (left, right), (bottom, top) = limits
    across, up = width / (right - left), -HEIGHT / (top - bottom)
    marks = [
        Mark(round((x - left) * across, 1), round(HEIGHT + (y - bottom) * up, 1), *rest)
        for x, y, *rest in points
    ]
    return Scatter(
        width,
        sorted(marks, key=lambda mark: mark.flagged),
        _ticks(left, right, 0, across, width // 40, least_step),
        _ticks(bottom, top, HEIGHT, up),
        *labels,
    )


def _ticks(
    low: float, high: float, origin: float, scale: float, most: int = 6, least_step: float = 0
) -> list[Tick]:
    rough = max(least_step, (high - low) / most)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(each * power for each in (1, 2, 5, 10) if each * power >= rough)
    values = (number * step for number in range(math.ceil(low / step), math.floor(high / step + 1e-9) + 1))
    return [(round(origin + (value - low) * scale, 1), f"{value:.10g}") for value in values]


def _unit(unit: str, amount: float) -> tuple[float, str]:
    if unit.lower() not in ("v", "volt", "volts"):
        return 1, unit
    return next((each for each in _PREFIXES if amount >= each[0]), _PREFIXES[-1])


def _short(amount: float) -> str:
    return f"{float(f'{amount:.3g}'):g}"
