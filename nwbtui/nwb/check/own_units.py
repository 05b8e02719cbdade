"""Compares the units of a recording's own files with the first rows of `units`, which a sorting may have joined."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from nwbtui.nwb.check.objects import UNREADABLE
from nwbtui.recordings.model import Unit

UNITS = "units"


def is_of_units(path: str) -> bool:
    return path.partition("/")[0] == UNITS


def unit_problems(file: Any, units: Sequence[Unit]) -> Iterator[str]:
    expected = {
        "spike_times": np.concatenate([unit.times for unit in units]),
        "spike_times_index": np.cumsum([len(unit.times) for unit in units]),
        "cluster_id": np.array([unit.number for unit in units]),
    }
    try:
        table = file[UNITS]
        for name, values in expected.items():
            if not np.array_equal(table[name][: len(values)], values):
                yield f"{UNITS}/{name} differs from the source."
        if table["id"].shape[0] > len(units) and not ("sorting" in table and table["sorting"][len(units)]):
            yield "The file has units that are not in the source."
    except UNREADABLE:
        yield f"{UNITS} is in the source, and cannot be read in the file."
