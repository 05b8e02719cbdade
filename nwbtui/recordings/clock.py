"""From sample numbers and synchronised timestamps to seconds, without holding either in memory."""

from dataclasses import dataclass

import numpy as np

from nwbtui.core.text import count
from nwbtui.recordings.model import Regular, Rows
from nwbtui.recordings.rows import ComputedRows

BLOCK = 1 << 16  # small enough to stay in the processor's cache
TOLERANCE = 0.05  # of a sample: allowed once within a block, and once more between blocks
MOST_KNOTS_IN_BLOCK = 32
MOST_RATE_ERROR = 0.02
# Past these the numbers are not a clock with faults but rubbish, such as the zeros that a crash leaves.
MOST_JUMPS = 1_000_000
MOST_STEPS_BACK = 20


@dataclass(frozen=True)
class Runs:
    """Stretches of consecutive sample numbers: each begins at a row, with a number.

    `known` rows had their numbers read. Any after those are taken to follow on.
    """

    rows: np.ndarray
    numbers: np.ndarray
    known: int

    @classmethod
    def unbroken(cls, first: int, known: int = 0) -> "Runs":
        return cls(np.zeros(1, np.int64), np.array([first], np.int64), known)

    @classmethod
    def of(cls, numbers: Rows, length: int) -> "Runs":
        """From the first `length` sample numbers, of which there is at least one."""
        length = min(length, numbers.shape[0])
        rows, firsts = [np.zeros(1, np.int64)], [numbers.read(0, 1).reshape(-1).astype(np.int64)]
        jumps = steps_back = 0
        for start in range(0, length - 1, BLOCK):
            block = numbers.read(start, min(start + BLOCK + 1, length)).reshape(-1)
            steps = np.diff(block.astype(np.int64, copy=False))
            if len(breaks := np.flatnonzero(steps != 1)):
                rows.append(start + breaks + 1)
                firsts.append(block[breaks + 1].astype(np.int64))
                jumps += len(breaks)
                steps_back += int(np.count_nonzero(steps < 1))
                if jumps > MOST_JUMPS or steps_back > MOST_STEPS_BACK:
                    return cls(np.concatenate(rows), np.concatenate(firsts), length)._before_rubbish()
        return cls(np.concatenate(rows), np.concatenate(firsts), length)

    def _before_rubbish(self) -> "Runs":
        keep = int(np.argmax(self.skipped < 0)) + 1
        return Runs(self.rows[:keep], self.numbers[:keep], int(self.rows[keep]))

    @property
    def skipped(self) -> np.ndarray:
        """The samples that are absent before each run but the first; negative where the count went back."""
        return np.diff(self.numbers) - np.diff(self.rows)

    def numbers_at(self, rows: np.ndarray) -> np.ndarray:
        if len(self.rows) == 1:
            return rows + self.numbers[0]
        run = np.searchsorted(self.rows, rows, side="right") - 1
        return rows - self.rows[run] + self.numbers[run]


@dataclass(frozen=True)
class Clock:
    """When each of a stream's `length` rows was sampled, in seconds on the acquisition's own clock.

    Time is linear in the sample number between knots, and goes at `rate` outside them. `stamps` are kept
    only where one line does not fit them.
    """

    runs: Runs
    length: int
    rate: float
    knot_numbers: np.ndarray
    knot_seconds: np.ndarray
    stamps: Rows | None = None
    stamped: int = 0

    @classmethod
    def counted(cls, runs: Runs, length: int, rate: float, shift: float = 0.0) -> "Clock":
        """Sample number over rate, plus `shift`."""
        first = runs.numbers[:1].astype(np.float64)
        return cls(runs, length, rate, first, first / rate + shift)

    @classmethod
    def synchronised(cls, runs: Runs, length: int, rate: float, stamps: Rows) -> "Clock | None":
        """From timestamps in seconds, in which a negative one means unknown. None if they are no clock."""
        pieces, stamped, traced = [], 0, True
        for start in range(0, min(length, stamps.shape[0]), BLOCK):
            seconds = stamps.read(start, min(start + BLOCK, length, stamps.shape[0])).reshape(-1)
            rows = np.arange(start, start + len(seconds))
            if not (valid := is_stamp(seconds, rows)).all():
                rows, seconds = rows[valid], seconds[valid]
            if len(rows):
                numbers = runs.numbers_at(rows).astype(np.float64)
                knots, fits = _trace(numbers, seconds, TOLERANCE / rate)
                pieces.append(np.array([numbers[knots], seconds[knots]]))
                stamped, traced = stamped + len(rows), traced and fits
        if not pieces:
            return None
        numbers, seconds = np.concatenate(pieces, axis=1)
        if stamped == 1:
            return cls(runs, length, rate, numbers, seconds, None, stamped)
        steps, spans = np.diff(numbers), np.diff(seconds)
        at_rate = np.abs(spans * rate - steps) <= MOST_RATE_ERROR * np.abs(steps)
        pace = (seconds[-1] - seconds[0]) * rate / max(numbers[-1] - numbers[0], 1)
        if np.abs(steps[at_rate]).sum() < np.abs(steps).sum() / 2 and abs(pace - 1) > MOST_RATE_ERROR:
            return None
        if traced and pace > 0 and _errors(numbers, seconds).max() <= TOLERANCE / rate:
            # Rounding in the stamps must not turn 30,000 Hz into 29,999.9999997.
            nominal = abs(pace - 1) * (numbers[-1] - numbers[0]) < 1e-4
            return cls(
                runs, length, rate if nominal else rate / pace, numbers[:1], seconds[:1], None, stamped
            )
        order = np.argsort(numbers, kind="stable")
        true_rate = rate * steps[at_rate].sum() / (spans[at_rate].sum() * rate) if at_rate.any() else rate
        true_rate = true_rate if abs(true_rate / rate - 1) <= MOST_RATE_ERROR else rate
        return cls(runs, length, float(true_rate), numbers[order], seconds[order], stamps, stamped)

    def seconds_of(self, numbers: np.ndarray) -> np.ndarray:
        """The times of any sample numbers, such as those of events, whether or not they were recorded."""
        numbers = numbers.astype(np.float64)
        if len(self.knot_numbers) == 1:
            return (numbers - self.knot_numbers[0]) / self.rate + self.knot_seconds[0]
        inside = np.clip(numbers, self.knot_numbers[0], self.knot_numbers[-1])
        return np.interp(inside, self.knot_numbers, self.knot_seconds) + (numbers - inside) / self.rate

    def seconds_at(self, start: int, stop: int) -> np.ndarray:
        rows = np.arange(start, stop)
        if self.stamps is None or start >= self.stamps.shape[0]:
            return self.seconds_of(self.runs.numbers_at(rows))
        seconds = np.full(stop - start, -1.0)
        stored = self.stamps.read(start, min(stop, self.stamps.shape[0])).reshape(-1)
        seconds[: len(stored)] = stored
        if (unknown := ~is_stamp(seconds, rows)).any():
            seconds[unknown] = self.seconds_of(self.runs.numbers_at(rows[unknown]))
        return seconds

    @property
    def first(self) -> float:
        return float(self.seconds_at(0, 1)[0])

    @property
    def last(self) -> float:
        return float(self.seconds_at(self.length - 1, self.length)[0])

    def times(self, zero: float) -> Regular | Rows:
        """The rows' times from the moment `zero`."""
        if self.stamps is None and len(self.runs.rows) == 1:
            return Regular(self.first - zero, float(self.rate))
        return ComputedRows(
            (self.length,), np.dtype(np.float64), lambda start, stop: self.seconds_at(start, stop) - zero
        )

    def faults(self, zero: float) -> list[str]:
        """Gaps and steps back, each kind as a sentence that lacks its subject."""
        skipped = self.runs.skipped
        before = self.seconds_of(self.runs.numbers[1:] - skipped) - zero
        if not self.runs.known:
            skipped = np.rint(np.diff(self.knot_seconds) * self.rate - np.diff(self.knot_numbers))
            skipped, before = np.where(np.abs(skipped) > 2, skipped, 0), self.knot_seconds[:-1] - zero
        faults = []
        if (gaps := skipped > 0).any():
            total = int(skipped[gaps].sum())
            faults.append(
                f"dropped {count(total, 'sample')} ({total / self.rate:.6g} s) in "
                f"{count(int(gaps.sum()), 'gap')}, starting at {before[gaps][0]:.3f} s. "
                "Later samples keep their true times, and nothing is filled in."
            )
        if (back := skipped < 0).any():
            faults.append(
                f"has a clock that steps back {count(int(back.sum()), 'time')}, starting at "
                f"{before[back][0]:.3f} s, so some times overlap. They are kept as recorded."
            )
        return faults


def is_stamp(seconds: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Zero is a time only in the first row: later, it is space that was never written."""
    valid = (seconds > 0) & (seconds < 1e12)
    if len(rows) and rows[0] == 0 and seconds[0] == 0:
        valid[0] = len(seconds) == 1 or valid[1]
    return valid


def _errors(numbers: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """How far each point lies from the line through the first and the last."""
    errors = numbers - numbers[0]
    errors *= (seconds[-1] - seconds[0]) / (errors[-1] or 1)
    errors += seconds[0]
    errors -= seconds
    return np.abs(errors, out=errors)


def _trace(numbers: np.ndarray, seconds: np.ndarray, tolerance: float) -> tuple[list[int], bool]:
    """The few points between which the rest lie on straight lines, and whether so few were enough."""
    knots, pending = {0, len(numbers) - 1}, [(0, len(numbers) - 1)]
    while pending and len(knots) < MOST_KNOTS_IN_BLOCK:
        low, high = pending.pop(0)
        errors = _errors(numbers[low : high + 1], seconds[low : high + 1])
        if errors[worst := int(errors.argmax())] > tolerance and 0 < worst < high - low:
            knots.add(low + worst)
            pending += [(low, low + worst), (low + worst, high)]
    return sorted(knots), not pending
