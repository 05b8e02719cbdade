"""Where a table lies in its file: the delimiter, the row of heads, and the remarks around it."""

import io
import json
import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import chain
from pathlib import Path
from typing import Any

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.grids import (
    DELIMITERS,
    BadGrid,
    Limits,
    Row,
    plain_text,
    require_closed_quotes,
    split_rows,
    workbook_rows,
)
from nwbtui.recordings.sources.tables import heads
from nwbtui.recordings.sources.tables.cells import BLANKS, decimal_mark, is_figure
from nwbtui.recordings.sources.text_files import HEAD_BYTES, bytes_of, head_of, text_of, unusable
from nwbtui.recordings.sources.time_units import unit_named

WORKBOOKS = (".xlsx", ".xlsm")
LARGEST = 50_000_000
LIMITS = Limits(rows=1_000_000, columns=2000, unpacked_bytes=100_000_000)
_HEADS_WITHIN = 100
_AROUND_UNITS = "()[]-="


@dataclass
class Table:
    """`lines` has each row's line in the file. `decimal` is None if the cells do not show the mark."""

    columns: dict[str, list[str]]
    lines: list[int]
    remarks: list[str]
    decimal: str | None

    def head_named(self, name: object) -> str | None:
        """As it was written, or else with any capitals and spacing."""
        if str(name) in self.columns:
            return str(name)
        like = [
            head for head in self.columns if "".join(heads.words(head)) == "".join(heads.words(str(name)))
        ]
        return like[0] if len(like) == 1 else None


def read_tables(path: Path, warnings: list[str]) -> dict[str, Table]:
    """By worksheet. A text file has one, with no name."""
    try:
        if path.suffix.lower() in WORKBOOKS:
            tables = _worksheets(bytes_of(path, LARGEST))
        else:
            tables = _delimited(text_of(path, warnings, LARGEST))
    except BadGrid as error:
        raise unusable(path, error) from None
    if not tables:
        raise unusable(path, "it has no rows with times in them")
    return tables


def read_with_pandas(path: Path, given: Any) -> dict[str, Table]:
    """`given` is `read_kwargs`: the arguments of pandas' `read_csv`, as a mapping or as JSON."""
    import pandas as pd

    content = io.BytesIO(bytes_of(path, LARGEST))
    try:
        arguments = json.loads(given) if isinstance(given, str) else given
        defaults = {"dtype": str, "keep_default_na": False, "index_col": False}
        tables = _delimited(pd.read_csv(content, **defaults | arguments).to_csv(index=False))
    except (BadGrid, LookupError, TypeError, ValueError):
        tables = {}
    if not tables:
        raise unusable(
            path, "its `read_kwargs` give no table with times", "Leave them out: few tables need them."
        )
    return tables


def first_rows(path: Path) -> list[Table]:
    """The top of each table, to recognise it by. A fault further down is left for the reader to name."""
    try:
        if path.suffix.lower() in WORKBOOKS:
            return list(_worksheets(bytes_of(path, LARGEST), _HEADS_WITHIN).values())
        raw = head_of(path)
        text = plain_text(raw).text
        return list(_delimited(text.rpartition("\n")[0] if len(raw) == HEAD_BYTES else text, False).values())
    except (BadGrid, NwbtuiError):
        return []


def _worksheets(raw: bytes, first: int | None = None) -> dict[str, Table]:
    sheets = workbook_rows(raw, _exact, LIMITS, first)
    tables = {name: _table(rows, "", strict=False) for name, rows in sheets.items()}
    return {name: table for name, table in tables.items() if table}


def _exact(value: object, number_format: str) -> str:
    if isinstance(value, datetime):
        return value.isoformat(" ")
    if isinstance(value, timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    if isinstance(value, int) and re.fullmatch("00+", number_format):
        return str(value).zfill(len(number_format))
    return "" if value is None else str(value).strip()


def _delimited(text: str, strict: bool = True) -> dict[str, Table]:
    if stated := re.match(r'"?sep=(.)"?[,;\t]*(?=\n)', text, re.IGNORECASE):
        delimiter, text = stated[1], text[stated.end() :]
    else:
        top = "\n".join(text.split("\n", 2 * _HEADS_WITHIN)[: 2 * _HEADS_WITHIN])
        # Marks that are not in the text all give the same fit, so the first of them stands for the rest.
        absent = [mark for mark in DELIMITERS if mark not in top][1:]
        marks = (mark for mark in DELIMITERS + " " if mark not in absent)
        delimiter = max(marks, key=lambda mark: _fit(top, mark))
    if delimiter in '"\n':
        raise BadGrid("its sep= line names no separator")
    rows = split_rows(text, delimiter, LIMITS)
    if strict:
        require_closed_quotes(text, rows, delimiter)
    table = _table(rows, delimiter, strict)
    return {"": table} if table else {}


def _fit(text: str, delimiter: str) -> tuple[bool, int, int]:
    """The right delimiter sets figures free, under heads."""
    try:
        rows = split_rows(text, delimiter, LIMITS)
    except BadGrid:
        return False, 0, 0
    top = _heads_at(rows)
    body = rows if top is None else rows[top + 1 :]
    if not any(is_figure(cell) for row in body for cell in row.cells):
        return False, 0, 0
    width = _extent(rows[top or 0])
    if delimiter == " " and any(
        _extent(row) != width or set(DELIMITERS) & set("".join(row.cells)) for row in body
    ):
        return False, 0, 0
    return True, top is not None, width


def _extent(row: Row) -> int:
    return next((at for at in range(len(row.cells), 0, -1) if row.cells[at - 1]), 0)


def _filled(row: Row) -> int:
    return sum(map(bool, row.cells))


def _is_units(row: Row) -> bool:
    """Or the dashes that stand for none, or that rule off the heads."""
    said = [word for cell in row.cells if (word := cell.strip(_AROUND_UNITS))]
    return not any(map(is_figure, row.cells)) and (not said or any(map(unit_named, said)))


def _heads_at(rows: list[Row]) -> int | None:
    """The fullest row of words that has figures below it. None if the figures come first."""
    rows = rows[: _HEADS_WITHIN + 2]
    figures = [sum(map(is_figure, row.cells)) for row in rows]
    found = [
        at
        for at, row in enumerate(rows[:-1])
        if (not figures[at] or (figures[at] < figures[at + 1] and any(map(heads.is_start, row.cells))))
        and (
            figures[at + 1]
            or _is_units(rows[at + 1])
            or (
                _filled(row) > 1
                and any(cell.lower() in BLANKS for cell in rows[at + 1].cells[: _extent(row)])
                and any(map(heads.is_time, row.cells))
            )
        )
    ]
    top = max(
        found, key=lambda at: (_filled(rows[at]), any(map(heads.is_time, rows[at].cells))), default=None
    )
    if (
        top
        and figures[0]
        and _filled(rows[0]) >= _filled(rows[top])
        and not any(map(heads.is_time, rows[top].cells))
    ):
        return None
    return top


def _table(rows: list[Row], delimiter: str, strict: bool) -> Table | None:
    top = _heads_at(rows)
    above, body = ([], rows) if top is None else (rows[:top], rows[top + 1 :])
    names = [] if top is None else rows[top].cells
    remarks = list(above)
    width = len(names) if top is not None else max(map(_extent, body), default=0)
    if top is not None:
        body = [row for row in body if row.cells != names]
    if body and top is not None and _is_units(body[0]):
        units = chain((cell.strip(_AROUND_UNITS) for cell in body.pop(0).cells), [""] * width)
        names = [f"{name} ({unit})" if unit else name for name, unit in zip(names, units, strict=False)]
    kept = []
    for row in body:
        first = row.cells[0]
        lone = width > 1 and not any(row.cells[1:]) and not is_figure(first) and first.lower() not in BLANKS
        if lone or first.startswith("# "):
            remarks.append(row)
        elif strict and any(row.cells[width:]):
            raise BadGrid(f"its rows have more values than it has column heads, first on line {row.line}")
        elif any(row.cells):
            kept.append(row)
    if not any(is_figure(cell) for row in kept for cell in row.cells):
        return None
    columns: dict[str, list[str]] = {}
    for at in range(max(width, *map(_extent, kept))):
        cells = [row.cells[at] if at < len(row.cells) else "" for row in kept]
        name = " ".join(names[at].removeprefix("# " if at == 0 else "").split()) if at < len(names) else ""
        if name or any(cells):
            name = name or f"column_{at + 1}"
            while name in columns:
                name = f"{name}_{at + 1}"
            columns[name] = cells
    return Table(
        columns,
        [row.line for row in kept],
        [", ".join(filter(None, row.cells)) for row in remarks],
        decimal_mark(chain.from_iterable(row.cells for row in kept[:2000]), delimiter),
    )
