"""The labels and metrics of a sorting's clusters, from the tables in its folder."""

import contextlib
import csv
from pathlib import Path

import numpy as np

from nwbtui.core.decode import decode
from nwbtui.core.errors import unreadable
from nwbtui.core.text import printable
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.sources.model import Column

MOST_TABLE_BYTES = 2**26
_PATTERNS = ("cluster_*.tsv", "cluster_*.csv", "metrics.csv", "quality_metrics.csv")
_PHY_1_LABELS = "cluster_groups.csv"


def tables_in(folder: Path) -> list[Path]:
    return [path for pattern in _PATTERNS for path in sorted(folder.glob(pattern))]


def read_tables(folder: Path, ids: list[int], ledger: Ledger) -> dict[str, Column]:
    """Each column of each table. Where two tables give a column and differ, both are kept."""
    found: dict[str, tuple[str, list[str]]] = {}
    for path in tables_in(folder):
        for name, cells in _cells(path, [str(each) for each in ids], ledger).items():
            if any(cells) and found.get(name, ("", None))[1] != cells:
                found[f"{name}_{path.stem}" if name in found else name] = path.name, cells
    labels = _labels(found)
    found.pop("group", None)
    columns = {
        f"{name}_{Path(table).stem}" if name in labels else name: Column(
            printable(f"The column {name} of {table}; blank where it has no value."), _typed(cells)
        )
        for name, (table, cells) in found.items()
    }
    return labels | columns


def _labels(found: dict[str, tuple[str, list[str]]]) -> dict[str, Column]:
    """A cluster that a curator passed over stays blank: Kilosort's "good" is not the curator's."""
    key, giver = ("group", "Phy") if "group" in found else ("KSLabel", "Kilosort")
    if key not in found:
        return {}
    cells = found[key][1]
    return {
        "quality": Column(
            "The label given in Phy, or Kilosort's own where the sorting has not been curated.",
            np.array(cells, object),
        ),
        "quality_from": Column(
            "Which of Phy and Kilosort gave the unit's quality.",
            np.array([giver if cell else "" for cell in cells], object),
        ),
    }


def _cells(path: Path, units: list[str], ledger: Ledger) -> dict[str, list[str]]:
    try:
        if path.stat().st_size > MOST_TABLE_BYTES:
            ledger.left_behind(path, "it is far larger than a table of clusters")
            return {}
        lines = decode(path.read_bytes()).text.replace("\0", "").splitlines()
        table = csv.DictReader(lines, delimiter="\t" if lines and "\t" in lines[0] else ",", restval="")
        names, listed = list(table.fieldnames or ()), list(table)
    except OSError as error:
        raise unreadable(path, error) from None
    except csv.Error:
        names, listed = [], []
    key = next((each for each in ("cluster_id", "id") if each in names), "")
    rows = {row[key].strip(): row for row in listed} if key else {}
    strangers = rows.keys() - set(units)
    # Any other .csv is from another tool, and may describe another sorting.
    by_phy = path.suffix == ".tsv" or path.name == _PHY_1_LABELS
    if not key or len(rows) != len(listed) or (strangers and not by_phy):
        ledger.left_behind(path, "its rows are not this sorting's units")
        return {}
    if strangers:
        ledger.left_behind(path, "its rows for clusters that have no spikes are not converted")
    if len(set(names)) < len(names) or any(None in row for row in listed):
        ledger.left_behind(path, "some of its values have no column head of their own")
    ledger.converted(path)
    return {
        name: [printable(rows.get(unit, {}).get(name, "").strip()) for unit in units]
        for name in names
        if name != key
    }


def _typed(cells: list[str]) -> np.ndarray:
    # Python would read the label 3_4 as 34.
    if not any("_" in cell for cell in cells):
        with contextlib.suppress(ValueError, OverflowError):
            return np.array([int(cell) for cell in cells], np.int64)
        with contextlib.suppress(ValueError):
            return np.array([float(cell or "nan") for cell in cells])
    return np.array(cells, object)
