"""The table of the units that a recording's own files hold."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from hdmf.common import DynamicTableRegion, VectorData, VectorIndex
from pynwb import NWBFile
from pynwb.misc import Units

from nwbtui.core.text import printable
from nwbtui.recordings.model import Unit


def add_units(
    nwbfile: NWBFile, path: str, units: Sequence[Unit], times: Any, rows: Mapping[tuple[str, str], int]
) -> None:
    """`times` are those of all the units, end to end. `rows` are the electrodes', by their group and name."""

    def ragged(column: VectorData, counts: list[int]) -> list[VectorData]:
        return [
            column,
            VectorIndex(name=f"{column.name}_index", data=np.cumsum(counts, dtype=np.uint64), target=column),
        ]

    spike_times = VectorData(name="spike_times", description="Seconds from the session's start.", data=times)
    columns = ragged(spike_times, [len(unit.times) for unit in units])
    if sites := [rows[each.group, each.name] for unit in units for each in unit.electrodes]:
        about = "The electrodes on which the unit's spikes were detected."
        region = DynamicTableRegion(
            name="electrodes", description=about, data=np.array(sites), table=nwbfile.electrodes
        )
        columns += ragged(region, [len(unit.electrodes) for unit in units])
    numbers = np.array([unit.number for unit in units], np.int64)
    columns += [
        VectorData(name=name, description=about, data=values)
        for name, about, values in [
            (
                "unit_name",
                "Its source and number, or what that number stands for.",
                [printable(each.name) for each in units],
            ),
            (
                "source",
                "The channel, tetrode or spike group that detected it.",
                [printable(each.source) for each in units],
            ),
            ("cluster_id", "Its number within its source, as the recording's own files give it.", numbers),
        ]
    ]
    table = Units(
        name=path.rpartition("/")[2],
        description="Each spike in the recording's own files, by unit. Unsorted spikes and noise are units too.",
        id=numbers if len(set(numbers)) == len(units) else np.arange(len(units)),
        columns=columns,
        resolution=1 / max(unit.rate for unit in units),
    )
    if nwbfile.units is None:
        nwbfile.units = table
        return
    module = path.split("/")[1]
    if module not in nwbfile.processing:
        nwbfile.create_processing_module(module, "Further sortings.")
    nwbfile.processing[module].add(table)
