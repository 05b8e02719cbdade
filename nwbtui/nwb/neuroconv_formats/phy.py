"""A Phy or Kilosort folder.

SpikeInterface's reader runs params.py, drops every unit that one of the tables omits, and calls the rest
"unsorted" where there are no tables. So the folder is read here.
"""

import contextlib
import csv
import math
from pathlib import Path
from typing import Any

import numpy as np
from hdmf.common import VectorData, VectorIndex
from pynwb.misc import Units

from nwbtui.core.decode import decode
from nwbtui.core.errors import malformed
from nwbtui.core.literals import read_literal
from nwbtui.nwb.write.contents import legal_name, unique
from nwbtui.recordings.receipt import Ledger

INTERFACES = ("PhySortingInterface", "KiloSortSortingInterface")
MOST_PARAMS_BYTES = 2**16
MOST_TABLE_BYTES = 2**26
# Names that a Units table keeps for itself.
RESERVED = {"id", "name", "description", "columns", "colnames", "electrodes", "electrode_group", "resolution"}
RESERVED |= {"obs_intervals", "waveforms", "waveform_mean", "waveform_sd"}
PER_SPIKE = {
    "amplitudes.npy": ("spike_amplitudes", "Each spike's scaling of its template."),
    "spike_templates.npy": ("spike_templates", "The template that each spike matched."),
    "spike_positions.npy": (
        "spike_positions",
        "Each spike's place on the probe, as the sorter estimated it.",
    ),
}


def sample_rate(folder: Path) -> float:
    """params.py is read line by line as text, and only a literal number counts."""
    path = folder / "params.py"
    if path.stat().st_size > MOST_PARAMS_BYTES:
        raise malformed(path, "it is far larger than any that a sorter writes")
    rate = None
    for line in decode(path.read_bytes()).text.splitlines():
        key, _, value = line.partition("=")
        if key.strip().lower() == "sample_rate":
            rate = None
            with contextlib.suppress(ValueError, SyntaxError, RecursionError, MemoryError, TypeError):
                rate = read_literal(value.strip())
    if not isinstance(rate, int | float) or not 0 < rate < math.inf:
        raise malformed(path, "it does not give sample_rate as a plain number above zero")
    return float(rate)


def read_units(folder: Path, name: str, ledger: Ledger) -> Units:
    rate = sample_rate(folder)
    labelled = folder / "spike_clusters.npy"
    labelled = labelled if labelled.exists() else folder / "spike_templates.npy"
    samples, labels = _load(folder / "spike_times.npy").reshape(-1), _load(labelled).reshape(-1)
    if len(samples) != len(labels) or not len(samples):
        raise malformed(
            labelled, f"it labels {len(labels):,} spikes, and spike_times.npy has {len(samples):,}"
        )
    if samples.dtype.kind == "f" and (samples % 1).any():
        raise malformed(folder / "spike_times.npy", "it does not hold whole sample numbers")
    ledger.converted(folder / "spike_times.npy", labelled)
    order = np.lexsort((samples, labels))
    ids, counts = np.unique(labels, return_counts=True)
    ragged = {"spike_times": ("Seconds from the session's start.", samples[order] / rate)}
    for file, (key, description) in PER_SPIKE.items():
        if (path := folder / file).exists() and path != labelled:
            values = _load(path)
            if values.shape[:1] == samples.shape:
                ragged[key] = (
                    description,
                    (values.reshape(-1) if values.size == len(order) else values)[order],
                )
                ledger.converted(path)
    columns: list[Any] = []
    for key, (description, values) in ragged.items():
        data = VectorData(name=key, description=description, data=values)
        columns += [data, VectorIndex(name=f"{key}_index", data=np.cumsum(counts).astype("u8"), target=data)]
    for key, (table, cells) in _properties(folder, ids.tolist(), ledger).items():
        taken = RESERVED | {column.name for column in columns}
        columns.append(
            VectorData(
                name=unique(legal_name("quality" if key == "group" else key), taken),
                description=f"The column {legal_name(key)} of {legal_name(table)}; blank where it has no value.",
                data=_typed(cells),
            )
        )
    description = "Sorted units, under the sorter's own cluster numbers."
    return Units(
        name=name, description=description, id=ids.astype(np.int64), columns=columns, resolution=1 / rate
    )


def _load(path: Path) -> np.ndarray:
    try:
        return np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))
    except (ValueError, EOFError):
        raise malformed(path, "it is cut short, or is not a plain array of numbers") from None


def _properties(folder: Path, ids: list[int], ledger: Ledger) -> dict[str, tuple[str, list[str]]]:
    """Each column of the cluster tables, with the table's name. Where two give a column, both are kept."""
    found: dict[str, tuple[str, list[str]]] = {}
    units = [str(each) for each in ids]
    for path in sorted(folder.glob("cluster_*.tsv")) + sorted(folder.glob("cluster_*.csv")):
        if path.stat().st_size > MOST_TABLE_BYTES:
            continue
        lines = decode(path.read_bytes()).text.replace("\0", "").splitlines()
        table = csv.DictReader(lines, delimiter="\t" if lines and "\t" in lines[0] else ",", restval="")
        names = list(table.fieldnames or ())
        key = next((each for each in ("cluster_id", "id") if each in names), None)
        listed = list(table) if key else []
        rows = {row[key].strip(): row for row in listed}
        strangers = rows.keys() - set(units)
        # Phy writes .tsv. A .csv is from another tool, and may describe another sorting.
        if not key or len(rows) != len(listed) or (path.suffix == ".csv" and rows.keys() != set(units)):
            ledger.left_behind(path, "its rows are not this sorting's units")
            continue
        for name in filter(key.__ne__, names):
            cells = [rows.get(unit, {}).get(name, "").strip() for unit in units]
            if any(cells) and found.get(name, ("", None))[1] != cells:
                found[f"{name}_{path.stem}" if name in found else name] = path.name, cells
        if strangers:
            ledger.left_behind(path, "its rows for clusters that have no spikes are not converted")
        ledger.converted(path)
    return found


def _typed(cells: list[str]) -> Any:
    if any("_" in cell for cell in cells):
        return cells  # Python would read the label 3_4 as 34
    with contextlib.suppress(ValueError, OverflowError):
        return np.array([int(cell) for cell in cells], np.int64)
    with contextlib.suppress(ValueError):
        return np.array([float(cell or "nan") for cell in cells])
    return cells
