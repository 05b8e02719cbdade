"""A Phy or Kilosort folder as part of the first write: converted alone, or into Zarr or a preview."""

from typing import Any

import numpy as np
from hdmf.common import VectorData, VectorIndex
from pynwb.misc import Units

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.public_json import Question
from nwbtui.core.text import set_flag
from nwbtui.nwb.add.unit_columns import ends_of, own_columns
from nwbtui.nwb.neuroconv_formats.read_guard import place_of
from nwbtui.recordings.model import Part
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.sources.kilosort import RATE, rate_question, read_sorting
from nwbtui.recordings.sources.sorting import SAMPLES

INTERFACES = ("PhySortingInterface", "KiloSortSortingInterface")


def question_of_rate(part: Part) -> Question:
    folder = place_of(part)
    return rate_question(folder, f"reader.{folder.name}.{RATE}" if part.companion else f"reader.{RATE}")


def read_units(part: Part, name: str, ledger: Ledger) -> Units:
    sorting = read_sorting(place_of(part), part.answers, ledger)
    if sorting.rate is None:
        question = question_of_rate(part)
        raise NwbtuiError(
            "reader_needs_answer", question.prompt, [f"Answer with {set_flag(question.field, 'VALUE')}."]
        )
    pieces = list(sorting.spikes())

    def whole(key: str) -> np.ndarray:
        return np.concatenate([piece.pop(key) for piece in pieces])

    ragged = {"spike_times": ("Seconds from the session's start.", whole(SAMPLES) / sorting.rate)}
    ragged |= {key: (file.description, whole(key)) for key, file in sorting.per_spike.items()}
    columns: list[Any] = []
    for key, (description, values) in ragged.items():
        data = VectorData(name=key, description=description, data=values)
        columns += [data, VectorIndex(name=f"{key}_index", data=ends_of(sorting.counts), target=data)]
    for key, column in own_columns(sorting, ()).items():
        cells = column.values.tolist() if column.values.dtype == object else column.values
        columns.append(VectorData(name=key, description=column.description, data=cells))
    description = "Sorted units, under the sorter's own cluster numbers."
    return Units(
        name=name, description=description, id=sorting.ids, columns=columns, resolution=1 / sorting.rate
    )
