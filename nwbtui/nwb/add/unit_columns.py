"""The columns of a Units table that a sorting fills by itself, with no recording."""

from collections.abc import Collection

import numpy as np

from nwbtui.nwb.write.contents import legal_name, unique
from nwbtui.recordings.sources.model import Column
from nwbtui.recordings.sources.sorting import Sorting

# Names that a Units table keeps for itself.
RESERVED = {"id", "name", "description", "columns", "colnames", "electrodes", "electrode_group", "resolution"}
RESERVED |= {"obs_intervals", "waveforms", "waveform_mean", "waveform_sd", "spike_times", "meanings_tables"}
RESERVED |= {"namespace", "neurodata_type", "object_id", "unit_name", "location", "template_waveform"}
RESERVED |= {"spike_amplitudes", "spike_templates", "spike_positions", "template_channels"}
_WAVEFORM = (
    "The sorter's template with its whitening undone, sample by channel, in the sorter's own units and not in "
    "volts. Its channels are those of template_channels and of electrodes, and any further ones are NaN."
)


def own_columns(sorting: Sorting, taken: Collection[str]) -> dict[str, Column]:
    """The sorter's labels, metrics and templates, under names that a Units table can hold."""
    columns: dict[str, Column] = {}
    for key, column in sorting.columns.items():
        # hdmf takes a column whose name ends in _index for the index of another.
        name = legal_name(key) + "_value" * key.endswith("_index")
        columns[unique(name, {*RESERVED, *taken, *columns})] = column
    if sorting.templates:
        channels, numbers = sorting.templates.channels, sorting.sorted_file.channel_map
        columns["template_waveform"] = Column(_WAVEFORM, sorting.templates.waveforms)
        columns["template_channels"] = Column(
            "The sorted file's channel, from 0, of each column of template_waveform; NaN for none.",
            np.where(channels < 0, np.nan, channels if numbers is None else numbers[channels]),
        )
    return columns


def ends_of(counts: np.ndarray) -> np.ndarray:
    """The index of a ragged column. SpikeInterface fails on one of 64 bits whose rows are equally long."""
    return np.cumsum(counts).astype(np.uint32 if counts.sum() < 2**32 else np.uint64)
