"""A trials table, with each cell as it was written."""

import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nwbtui.core.errors import malformed
from nwbtui.nwb.contents import unique
from nwbtui.recordings.ledger import Ledger

CSV_INTERFACE = "CsvTimeIntervalsInterface"
TIMES = ["start_time", "stop_time"]
# Names that a table of intervals keeps for itself.
RESERVED = {"id", "name", "description", "columns", "colnames", "tags", "timeseries"}


def read_options(path: Path, given: dict[str, Any]) -> dict[str, Any]:
    """Left to itself, pandas rounds the last digit, takes the words "None" and "NA" for blanks, makes 7 of
    the label 007, and moves every value one column to the left if the rows end in a separator.
    """
    options = {
        "float_precision": "round_trip",
        "keep_default_na": False,
        "na_values": ["", "nan", "NaN"],
        "index_col": False,
    } | given
    with warnings.catch_warnings():
        warnings.simplefilter("error", pd.errors.ParserWarning)
        try:
            cells = pd.read_csv(path, **options | {"dtype": object})
        except pd.errors.ParserWarning:
            raise malformed(path, "its rows have more values than it has column heads") from None
    return {"dtype": {key: str for key in cells if key not in TIMES and _is_label(cells[key])}} | options


def _is_label(cells: Any) -> bool:
    """Digits that a number would lose: leading zeros, or those of a long integer that blanks make a float."""
    text = cells.dropna().astype(str).str.strip()
    long = cells.isna().any() and text.str.fullmatch(r"-?\d{16,}").any()
    return bool(long or text.str.fullmatch(r"0\d+").any())


def prepare(table: Any, name: str, ledger: Ledger) -> None:
    """NeuroConv would guess missing ends, and copies row by row, which makes floats of integers."""
    heads: list[str] = []
    for head in table.columns:
        heads.append(unique(re.sub("[/:]", "_", str(head)), {*RESERVED, *heads}))
    table.columns = heads
    if "stop_time" not in table:
        table["stop_time"] = np.nan
        ledger.warn(f"{name} has no stop_time column, so the ends of its trials are left blank.")
    for key in table.select_dtypes(exclude=["number", "bool"]):
        table[key] = table[key].fillna("").astype(str).astype(object)
    table[TIMES] = table[TIMES].astype(float)
    for key in table.select_dtypes(include="integer"):
        table[key] = table[key].astype(object)
