"""Measured values as they are said in a lab."""

import math

from nwbtui.tui.safe_text import one_line

_SYMBOLS = {"volts": "V", "volt": "V", "v": "V", "amperes": "A", "ampere": "A", "seconds": "s"}
_PREFIXES = ((1, ""), (1e-3, "m"), (1e-6, "µ"), (1e-9, "n"), (1e-12, "p"))


def amount(value: float, unit: str) -> str:
    if not math.isfinite(value):
        return "no value"
    symbol = _SYMBOLS.get(unit.lower())
    if symbol is None:
        return f"{value:.5g} {'' if unit == 'dimensionless' else one_line(unit)[:20]}".strip()
    size, prefix = next((each for each in _PREFIXES if abs(value) >= each[0] * 0.9995), _PREFIXES[0])
    scaled = value / size
    return f"{scaled:,.0f} {prefix}{symbol}" if abs(scaled) >= 100 else f"{scaled:.3g} {prefix}{symbol}"


def round_up(value: float) -> float:
    """To 1, 2 or 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(value))
    return next(step * power for step in (1, 2, 5, 10) if step * power >= value * (1 - 1e-9))


def next_round(value: float, step: int) -> float:
    """The neighbour above or below in the run 1, 2, 5, 10."""
    return round_up(value * (1.01 if step > 0 else 0.39))
