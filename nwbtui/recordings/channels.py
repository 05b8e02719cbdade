"""One interleaved stream, parted into its electrodes and its other signals."""

from collections.abc import Sequence
from dataclasses import dataclass

from nwbtui.recordings.model import Electrode, Regular, Rows, Series
from nwbtui.recordings.rows import columns_of


@dataclass(frozen=True)
class Signal:
    """One column of a stream. A value in `unit` is `sample * gain`; an electrode's unit is volts.

    `kind` ("ADC", "AUX", "Sync") begins the name of the series that a signal with no electrode goes into.
    """

    name: str
    kind: str
    gain: float
    unit: str = "volts"
    electrode: Electrode | None = None


def split_stream(
    label: str,
    origin: str,
    samples: Rows,
    times: Regular | Rows,
    signals: Sequence[Signal],
    stream: str = "",
    file: str = "",
) -> list[Series]:
    """The electrodes as one series, then one for each kind, gain and unit. Every column is in exactly one.

    `label` ends each series' name, and `origin` ends its description ("stream A of recording 2").
    """
    wired = {column: signal.electrode for column, signal in enumerate(signals) if signal.electrode}
    plain: dict[tuple[str, float, str], list[int]] = {}
    for column, signal in enumerate(signals):
        if column not in wired:
            plain.setdefault((signal.kind, signal.gain, signal.unit), []).append(column)

    def part(name: str, description: str, columns: list[int]) -> Series:
        rows = samples if len(columns) == len(signals) else columns_of(samples, columns)
        gains = [signals[column].gain for column in columns]
        return Series(name, description, rows, times, gains, stream=stream, file=file)

    series = []
    if wired:
        series.append(part(f"ElectricalSeries_{label}", f"Electrode voltages from {origin}.", list(wired)))
        series[0].electrodes = list(wired.values())
    kinds = [kind for kind, _, _ in plain]
    for (kind, _, unit), columns in plain.items():
        names = [signals[column].name for column in columns]
        name = f"{kind}_{label}" if kinds.count(kind) == 1 else f"{kind}_{label}_{names[0]}"
        series.append(part(name, f"{kind} channels from {origin}. Columns: {', '.join(names)}.", columns))
        series[-1].unit, series[-1].channels = unit, names
    return series
