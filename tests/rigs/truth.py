"""What a rig really recorded, in terms that no format owns. The shared suite compares NWB files with it."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np


@dataclass
class Trace:
    """One channel of one unpaused stretch. Its value in SI units is `samples * gain + offset`."""

    samples: np.ndarray
    times: np.ndarray
    gain: float
    offset: float = 0.0
    electrode: bool = True


@dataclass
class Truth:
    """One experiment. Times are seconds from `start`, which is in UTC where the files have only local time.

    Each of `edges` holds the times of one line's or one table's events, all of which one NWB table must have.
    """

    path: Path
    start: datetime
    traces: list[Trace]
    edges: list[np.ndarray]
