"""Text files with a whole number for each spike, as KlustaKwik, Klusters and Tint write them."""

from pathlib import Path

import numpy as np

from nwbtui.core.errors import malformed
from nwbtui.core.text import count, size_text
from nwbtui.recordings.listing import size_of
from nwbtui.recordings.pieces import head_of

MOST_BYTES = 2_000_000_000


def content_of(path: Path) -> bytes:
    if size_of(path) > MOST_BYTES:
        raise malformed(path, f"it is over {size_text(MOST_BYTES)}")
    return head_of(path, size_of(path))


def numbers_in(content: bytes, path: Path) -> np.ndarray:
    """MATLAB may have saved them as 1.0000000e+00."""
    try:
        numbers = np.fromstring(content.strip(), np.float64, sep=" ")
    except ValueError:
        raise malformed(path, "it holds something other than numbers") from None
    if not (np.abs(numbers) < 2**53).all() or (numbers % 1).any():
        raise malformed(path, "its numbers are not all whole")
    return np.asarray(numbers, np.int64)


def read_clu(path: Path, spikes: int) -> np.ndarray:
    """Its first line is the number of clusters."""
    return one_each(numbers_in(content_of(path), path)[1:], spikes, path)


def one_each(numbers: np.ndarray, spikes: int, path: Path) -> np.ndarray:
    if len(numbers) != spikes:
        raise malformed(
            path, f"it gives the clusters of {count(len(numbers), 'spike')}, and there are {spikes:,}"
        )
    return numbers
