import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from nwbtui.recordings.clock import BLOCK, Clock, Runs
from nwbtui.recordings.model import Regular
from nwbtui.recordings.rows import ComputedRows, array_rows

RATE, LENGTH = 30_000.0, 2 * BLOCK + 9
ROWS = st.sampled_from([1, BLOCK - 1, BLOCK, BLOCK + 1, 2 * BLOCK, LENGTH - 1]) | st.integers(1, LENGTH - 1)


@given(st.dictionaries(ROWS, st.integers(1, 10**6), max_size=4), st.integers(0, LENGTH - 2), st.booleans())
def test_every_row_has_its_true_time(gaps, unknown, drifts):
    numbers = np.arange(LENGTH) + 18_000_000
    for row, dropped in gaps.items():
        numbers[row:] += dropped
    seconds = numbers / (RATE + 2 * drifts)
    runs = Runs.of(array_rows(numbers), LENGTH)
    assert dict(zip(runs.rows[1:], runs.skipped, strict=True)) == gaps
    clock = Clock.synchronised(
        runs, LENGTH, RATE, array_rows(np.where(np.arange(LENGTH) < unknown, -1, seconds))
    )
    assert isinstance(clock.times(0), Regular) == (not gaps)
    # Two stamps are too few to show a drift, so the rows before them may be off by it.
    first = unknown if LENGTH - unknown < 1000 else 0
    np.testing.assert_allclose(clock.seconds_at(first, LENGTH), seconds[first:], rtol=0, atol=1e-6)


def test_stamps_at_another_rate_are_no_clock():
    numbers = np.arange(1.0, 1001)
    assert Clock.synchronised(Runs.unbroken(1, 1000), 1000, RATE, array_rows(numbers)) is None


def test_no_read_is_longer_than_a_block():
    def rows(scale):
        def read(start, stop):
            assert stop - start <= BLOCK + 1
            return np.arange(start + 1, stop + 1) * scale

        return ComputedRows((20 * BLOCK,), np.dtype(type(scale)), read)

    clock = Clock.synchronised(Runs.of(rows(1), 20 * BLOCK), 20 * BLOCK, RATE, rows(1 / RATE))
    assert clock.times(clock.first) == Regular(0, RATE)
