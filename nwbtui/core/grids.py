"""The cells of CSV, TSV and xlsx files, for sheets of notes and for tables of trials alike."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Callable
from typing import NamedTuple

from nwbtui.core.decode import Decoded, decode
from nwbtui.core.text import size_text

DELIMITERS = "\t;,|"


class BadGrid(ValueError):
    """A file whose cells cannot be read. The message is a clause that says why."""


class Row(NamedTuple):
    line: int
    cells: list[str]


class Limits(NamedTuple):
    rows: int
    columns: int
    unpacked_bytes: int


def plain_text(raw: bytes) -> Decoded:
    """With one kind of line ending. DOS ends a file with Ctrl+Z, and a crash may leave NULs there."""
    text, guessed = decode(raw.removesuffix(b"\x1a"))
    if "\0" in text.rstrip("\0"):
        raise BadGrid("it is not text")
    return Decoded(re.sub(r"\r+\n|\r", "\n", text.rstrip("\0").replace("\ufeff", "")), guessed)


def split_rows(text: str, delimiter: str, limits: Limits) -> list[Row]:
    """Those that are not empty."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    rows, line = [], 1
    try:
        for cells in reader:
            if any(cells):
                rows.append(_row(line, [_unguarded(cell.strip()) for cell in cells], limits))
            if len(rows) > limits.rows:
                raise BadGrid(f"it has over {limits.rows} rows")
            line = reader.line_num + 1
    except csv.Error as error:
        raise BadGrid(f"line {line} is not a row of a table ({error})") from None
    return rows


def require_closed_quotes(text: str, rows: list[Row], delimiter: str) -> None:
    """A stray quote, or one that stands for "ditto", would take the rows below it into its cell."""
    if '"' not in text:
        return
    lines = text.split("\n")
    for row, end in zip(rows, [*(row.line for row in rows[1:]), len(lines) + 1], strict=False):
        if not _is_closed(lines[row.line - 1 : end - 1], delimiter):
            raise BadGrid(f"line {row.line} opens a quote that it does not close")


def _is_closed(lines: list[str], delimiter: str) -> bool:
    reader = csv.reader(
        [f"{line}\n" for line in lines], delimiter=delimiter, skipinitialspace=True, strict=True
    )
    try:
        cells = next(reader)
    except csv.Error as error:
        # Text after a closing quote does no harm within one line.
        return reader.line_num == 1 and "end of data" not in str(error)
    return reader.line_num == 1 or not any(
        cell[:1] in ("\n", delimiter) and cell.endswith(delimiter) for cell in cells
    )


def _row(line: int, cells: list[str], limits: Limits) -> Row:
    if any(cells[limits.columns :]):
        raise BadGrid(f"line {line} has over {limits.columns} columns")
    return Row(line, cells[: limits.columns])


def _unguarded(cell: str) -> str:
    """People write ="007" or '007 to keep a spreadsheet from dropping the zeros."""
    guarded = cell.startswith(("=", "'")) and re.fullmatch(r"=\"(.*)\"|'(\d+)", cell)
    return guarded[guarded.lastindex or 0] if guarded else cell.replace("\xa0", " ")


def workbook_rows(
    raw: bytes, shown: Callable[[object, str], str], limits: Limits, first: int | None = None
) -> dict[str, list[Row]]:
    """Of each visible worksheet, or its `first` lines. `shown` makes text of a value and its number format."""
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(raw)) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > limits.unpacked_bytes:
                raise BadGrid(f"it unpacks to more than {size_text(limits.unpacked_bytes)}")
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(raw), read_only=True, data_only=True)
            sheets: dict[str, list[Row]] = {}
            for sheet in book.worksheets:
                if sheet.sheet_state != "visible":
                    continue
                # The size that a worksheet declares is often wrong.
                sheet.reset_dimensions()
                rows = sheets[sheet.title] = []
                for line, cells in enumerate(sheet.iter_rows(max_row=first), 1):
                    texts = [shown(cell.value, cell.number_format or "") for cell in cells]
                    if any(texts):
                        rows.append(_row(line, texts, limits))
                    if len(rows) > limits.rows or line > 2**20:
                        raise BadGrid(f"its worksheet {sheet.title} has over {limits.rows} rows")
                width = max((len(row.cells) for row in rows), default=0)
                for row in rows:
                    row.cells.extend([""] * (width - len(row.cells)))
            return sheets
    except BadGrid:
        raise
    except Exception:  # openpyxl raises whatever a damaged part happens to cause
        raise BadGrid("it is damaged, locked by a password, or not an xlsx workbook") from None
