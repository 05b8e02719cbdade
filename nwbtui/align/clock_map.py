"""A map from one device's seconds to those of the main clock, with the pulses that prove it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from nwbtui.align.fit import Times, fit
from nwbtui.core.alignment import Alignment

_ARRAYS = ("knots_own", "knots_main", "pulses_own", "pulses_main", "errors", "steps")
_PLOTTED = 120


def _nothing() -> Times:
    return np.empty(0)


@dataclass(frozen=True, eq=False)
class ClockMap:
    """Call it with own seconds for main seconds. It is straight between knots, and has the mean drift beyond.

    On the whole, main = `offset_seconds` + own x (1 + `drift_ppm` / 1e6). `errors` is, for each matched pulse,
    how many seconds late a map fitted without that pulse puts it. `steps` has the main time of the last pulse
    before each jump of a clock; as no pulse shows when the jump came, it is spread up to the next pulse.
    """

    method: str
    offset_seconds: float
    drift_ppm: float
    knots_own: Times
    knots_main: Times
    pulses_own: Times = field(default_factory=_nothing)
    pulses_main: Times = field(default_factory=_nothing)
    errors: Times = field(default_factory=_nothing)
    steps: Times = field(default_factory=_nothing)

    @classmethod
    def from_offset(cls, seconds: float, method: str = "offset") -> Self:
        return cls(method, float(seconds), 0.0, np.zeros(1), np.array([seconds], float))

    @classmethod
    def from_pairs(cls, own: ArrayLike, main: ArrayLike, method: str = "paired pulses") -> Self:
        """For pulses known to be the same, one for one. It proves nothing, so look at `worst_error_ms`."""
        x, y = np.array(own, float), np.array(main, float)
        if x.ndim != 1 or x.shape != y.shape or not len(x):
            raise ValueError("Paired pulses must be as many on one clock as on the other, and at least one.")
        if not all(np.isfinite(times).all() and (np.diff(times) > 0).all() for times in (x, y)):
            raise ValueError("The times of paired pulses must rise.")
        if len(x) == 1:
            return cls(method, float(y[0] - x[0]), 0.0, x, y, x, y, np.full(1, np.nan))
        made = fit(x, y - x)
        knots = x[made.knots]
        return cls(
            method,
            made.offset,
            made.drift * 1e6,
            knots,
            knots + made.shifts,
            x,
            y,
            made.errors,
            y[made.steps],
        )

    @classmethod
    def from_arrays(cls, method: str, arrays: Mapping[str, ArrayLike]) -> Self:
        offset, drift = np.asarray(arrays["line"], float).tolist()
        return cls(method, offset, drift, *(np.asarray(arrays[name], float) for name in _ARRAYS))

    def to_arrays(self) -> dict[str, Times]:
        """With `method`, all that `from_arrays` needs to give the same times, bit for bit. Some may be empty."""
        line = np.array([self.offset_seconds, self.drift_ppm])
        return {"line": line, **{name: getattr(self, name) for name in _ARRAYS}}

    def __call__(self, own: ArrayLike) -> Times:
        """A time that is NaN stays so."""
        return _through(own, self.knots_own, self.knots_main, self.drift_ppm / 1e6)

    def inverse(self, main: ArrayLike) -> Times:
        drift = self.drift_ppm / 1e6
        return _through(main, self.knots_main, self.knots_own, -drift / (1 + drift))

    @property
    def pulses_matched(self) -> int:
        return len(self.pulses_own)

    @property
    def worst_error_ms(self) -> float | None:
        """None where there were too few pulses to hold one out."""
        known = self.errors[np.isfinite(self.errors)]
        return float(np.abs(known).max() * 1e3) if len(known) else None

    def straight(self, first: float, last: float) -> tuple[float, float, float]:
        """The line nearest the map between two own times.

        Gives the main time at `first`, main seconds for each own second, and the most seconds that it strays.
        """
        inside = self.knots_own[(self.knots_own > first) & (self.knots_own < last)]
        own = np.concatenate([[first], inside, [last]])
        main = self(own)
        scale = (main[-1] - main[0]) / (last - first) if last > first else 1 + self.drift_ppm / 1e6
        off = main - main[0] - scale * (own - first)
        return float(main[0] + (off.max() + off.min()) / 2), float(scale), float(np.ptp(off) / 2)

    def alignment(self, source: str, span: tuple[float, float] | None = None) -> Alignment:
        """`span` is the source's first and last time on the main clock; without it, that of the pulses."""
        times = self.pulses_main
        if span is None and len(times):
            span = (float(times[0]), float(times[-1]))
        after = times[np.searchsorted(times, self.steps, side="right")]
        return Alignment(
            source=source,
            aligned=True,
            method=self.method,
            pulses_matched=self.pulses_matched,
            offset_seconds=self.offset_seconds,
            drift_ppm=self.drift_ppm,
            worst_error_ms=self.worst_error_ms,
            span_seconds=span,
            steps_seconds=list(zip(self.steps.tolist(), after.tolist(), strict=True)),
            residuals=self._residuals(),
        )

    def _residuals(self) -> list[tuple[float, float]]:
        shown = np.flatnonzero(np.isfinite(self.errors))
        if len(shown) > _PLOTTED:
            edges = np.linspace(0, len(shown), _PLOTTED // 2 + 1).astype(int)
            parts = [shown[first:last] for first, last in pairwise(edges)]
            shown = np.unique([at[pick(self.errors[at])] for at in parts for pick in (np.argmin, np.argmax)])
        times, errors = self.pulses_main[shown].round(3), (self.errors[shown] * 1e3).round(4)
        return list(zip(times.tolist(), errors.tolist(), strict=True))


def _through(times: ArrayLike, start: Times, end: Times, drift: float) -> Times:
    """Interpolates the difference of the clocks, which keeps more digits than either clock does."""
    given = np.asarray(times, float)
    beyond = given - np.clip(given, start[0], start[-1])
    moved: Times = given + (np.interp(given, start, end - start) + drift * beyond)
    return moved
