"""The times of samples that are stored in stamped blocks."""

import numpy as np

from nwbtui.core.text import count
from nwbtui.recordings.model import Regular, Rows
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.rows import ComputedRows

TOLERANCE = 0.5  # of a sample
FEWEST_BLOCKS_FOR_A_RATE = 8
# Old rigs state a rate that their clock could only come near.
RATE_ERRORS = (0.0005, 0.05)


def edges_of(lengths: np.ndarray) -> np.ndarray:
    """Each block's first row, and then the number of rows."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def span_of(edges: np.ndarray, start: int, stop: int) -> tuple[slice, slice]:
    """The blocks that hold these rows, and where the rows lie among those blocks' samples."""
    low, high = int(np.searchsorted(edges, start, "right")) - 1, int(np.searchsorted(edges, stop))
    return slice(low, high), slice(start - edges[low], stop - edges[low])


def block_times(
    seconds: np.ndarray, lengths: np.ndarray, rate: float, name: str, ledger: Ledger, exact: bool = False
) -> Regular | Rows:
    """`seconds` is when each block's first sample was taken. An `exact` rate is never corrected by them."""
    seconds, lengths = seconds[lengths > 0], lengths[lengths > 0]
    edges, steps = edges_of(lengths), np.diff(seconds)
    if len(seconds) >= FEWEST_BLOCKS_FOR_A_RATE and not exact:
        pace = float(np.median(steps / lengths[:-1])) * rate
        if RATE_ERRORS[0] < abs(pace - 1) < RATE_ERRORS[1]:
            rate /= pace
    jumps = np.flatnonzero(np.abs(steps * rate - lengths[:-1]) > TOLERANCE)
    if len(jumps):
        ledger.warn(
            f"The clock of {name} jumps {count(len(jumps), 'time')}, first at "
            f"{seconds[jumps[0]] + lengths[jumps[0]] / rate:.3f} s: it was paused, or dropped samples. "
            "Later samples keep their true times, and nothing is filled in."
        )
    else:
        for each in (rate, edges[-2] / (seconds[-1] - seconds[0] or 1)):
            if np.abs((seconds - seconds[0]) * each - edges[:-1]).max() <= TOLERANCE:
                return Regular(float(seconds[0]), float(each))

    def read(start: int, stop: int) -> np.ndarray:
        rows = np.arange(start, stop)
        blocks = np.searchsorted(edges, rows, "right") - 1
        return seconds[blocks] + (rows - edges[blocks]) / rate

    return ComputedRows((int(edges[-1]),), np.dtype(np.float64), read)
