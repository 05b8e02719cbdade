"""The unit of a file's times, as ticks to a second. Dividing by it keeps 1 ms as near 0.001 as a float gets."""

import math
import re

import numpy as np

from nwbtui.core.public_json import Question

_NAMES = {
    1.0: "s sec secs second seconds",
    10.0: "ds decisecond deciseconds tenths",
    100.0: "cs centisecond centiseconds hundredths",
    1e3: "ms msec msecs millis millisecond milliseconds",
    1e6: "us \u00b5s \u03bcs usec micros microsecond microseconds",
    1e9: "ns nsec nanosecond nanoseconds",
    1 / 60: "min mins minute minutes",
    1 / 3600: "h hr hour hours",
}
_TICKS = {name: ticks for ticks, names in _NAMES.items() for name in names.split()}
_RATES = {"hz": 1, "fps": 1, "khz": 1000}


def unit_named(word: str) -> float | None:
    """As the last word of a column's head, where "cs" is a conditioned stimulus."""
    return None if word in ("cs", "ds") else _TICKS.get(word)


def ticks_per_second(unit: object) -> float | None:
    """From "ms", "10 ms", "30000 Hz", or the seconds in one tick. None if it is none of these."""
    match = re.fullmatch(r"(\d{1,12}(?:\.\d{1,20})?(?:e-\d\d?)?)? ?(\D*)", str(unit).strip().lower())
    if not match or not any(match.groups()) or not (count := float(match[1] or 1)):
        return None
    if match[2] in _RATES:
        return count * _RATES[match[2]] if match[1] else None
    ticks = _TICKS.get(match[2] or "s")
    return ticks and ticks / count


def typed_rate(text: str) -> float | None:
    """From "29.97", "30 fps" or "30 kHz". None unless it is a number above zero."""
    found = re.fullmatch(r"(\d+(?:\.\d*)?(?:e[+-]?\d+)?|\.\d+)\s*(khz|hz|fps)?", text.lower())
    rate = float(found[1]) * _RATES[found[2] or "hz"] if found else math.nan
    return rate if 0 < rate < math.inf else None


def unit_question(what: str, values: np.ndarray, units: list[str], refused: object = None) -> Question:
    """Says how long the file would last in each unit, which is what a person knows."""
    span = float(np.nanmax(values) - np.nanmin(values))
    lengths = "; ".join(f"in {unit}, {_length(span / (ticks_per_second(unit) or 1))}" for unit in units)
    return Question(
        field="time_unit",
        prompt=(f'"{refused}" is not a unit of time. ' if refused else "")
        + f"In what unit are {what}? They run from {np.nanmin(values):,.10g} to {np.nanmax(values):,.10g}, "
        f"which is, {lengths}. For samples or frames, give their rate, as in 30000 Hz.",
        choices=units,
    )


def _length(seconds: float) -> str:
    for size, name in ((86400, "days"), (3600, "hours"), (60, "minutes")):
        if seconds >= 2 * size:
            return f"{seconds / size:,.1f} {name}"
    return f"{seconds:.3g} seconds"
