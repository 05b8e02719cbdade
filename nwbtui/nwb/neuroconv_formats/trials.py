"""A trials table, with each cell as it was written."""

import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nwbtui.core.errors import malformed
from nwbtui.core.public_json import Question
from nwbtui.nwb.neuroconv_formats.read_guard import place_of
from nwbtui.nwb.write.contents import unique
from nwbtui.recordings.model import Part
from nwbtui.recordings.receipt import Ledger

CSV_INTERFACE = "CsvTimeIntervalsInterface"
INTERFACES = (CSV_INTERFACE, "ExcelTimeIntervalsInterface")
OUTSIDE, KEEP, LEAVE_OUT = "outside", "keep", "leave-out"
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


def outside_question(table: Any, part: Part, seconds: float) -> Question | None:
    """A task may outlast its recording by a few trials. Most of them outside it means another clock or unit."""
    if "start_time" not in table or is_kept(part) or is_left_out(part):
        return None
    starts = pd.to_numeric(table["start_time"], errors="coerce")
    stops = pd.to_numeric(table.get("stop_time", starts), errors="coerce").fillna(starts)
    outside, timed = int(((starts > seconds) | (stops < 0)).sum()), int(starts.count())
    if 2 * outside <= timed:
        return None
    name = place_of(part).name
    return Question(
        field=f"reader.{name}.{OUTSIDE}",
        prompt=f"The trials of {name} run from {starts.min():,.6g} to {stops.max():,.6g} s, but the recording "
        f"lasts {seconds:,.6g} s, so {outside:,} of {timed:,} lie outside it. They may be on another clock, in "
        "another unit or from another session. Keep their times as they are, or leave the table out?",
        choices=[KEEP, LEAVE_OUT],
    )


def is_kept(part: Part) -> bool:
    return _answer(part) == KEEP


def is_left_out(part: Part) -> bool:
    return _answer(part) == LEAVE_OUT


def _answer(part: Part) -> str:
    asked = part.companion and part.interface in INTERFACES
    return "-".join(part.answers.get(OUTSIDE, "").lower().replace("_", " ").split()) if asked else ""
