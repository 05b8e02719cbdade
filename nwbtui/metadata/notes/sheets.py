"""The cells of CSV, TSV and xlsx files, as the text that a person sees in them."""

import csv
import io
import re
import warnings
import zipfile
from datetime import datetime, time

from nwbtui.core.text import size_text
from nwbtui.metadata.notes.tables import Row, fields_across, label_count
from nwbtui.metadata.notes.text import BadNotes
from nwbtui.metadata.values.dates import MONTHS

MOST_ROWS = 5000
MOST_COLUMNS = 200
LARGEST_UNPACKED = 10_000_000
_LITERAL = r'"[^"]*"|\\.| '


def delimited_rows(text: str) -> list[Row]:
    head = "\n".join(text.split("\n", 200)[:200])
    delimiter = max("\t;,|", key=lambda mark: (label_count(_rows(head, mark)), head.count(mark) > 0))
    rows, lines = _rows(text, delimiter), text.split("\n")
    for row, end in zip(rows, [*(row.line for row in rows[1:]), len(lines) + 1], strict=False):
        _require_closed_quotes(lines[row.line - 1 : end - 1], row.line, delimiter)
    if delimiter == "," and any(len(row.cells) == 2 and fields_across(row.cells[:1]) for row in rows):
        return [_rejoined(row, lines[row.line - 1]) for row in rows]
    return rows


def _require_closed_quotes(lines: list[str], number: int, delimiter: str) -> None:
    """A stray quote, or one that stands for "ditto", would take the rows below it into its cell."""
    reader = csv.reader(
        [f"{line}\n" for line in lines], delimiter=delimiter, skipinitialspace=True, strict=True
    )
    try:
        cells = next(reader)
        closed = reader.line_num == 1 or not any(
            cell[:1] in ("\n", delimiter) and cell.endswith(delimiter) for cell in cells
        )
    except csv.Error as error:
        # Text after a closing quote does no harm within one line.
        closed = reader.line_num == 1 and "end of data" not in str(error)
    if not closed:
        raise BadNotes(f"line {number} opens a quote that it does not close")


def _rejoined(row: Row, line: str) -> Row:
    """Beside a label, the comma of 24,5 or of "Curie, Marie" belongs to the value."""
    spilled = re.fullmatch(r'[^,"]+,( ?\d+,\d+ ?[a-z]*|[^ ,"][^,"]*(?:, [^,"]+)+)', line.strip())
    if spilled and fields_across(row.cells[:1]) and len(fields_across(row.cells)) == 1:
        return Row(row.line, [row.cells[0], spilled[1].strip()])
    return row


def _rows(text: str, delimiter: str) -> list[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    rows, line = [], 1
    try:
        for cells in reader:
            if any(cells):
                rows.append(Row(line, [_unguarded(cell.strip()) for cell in cells[:MOST_COLUMNS]]))
            if len(rows) > MOST_ROWS:
                raise BadNotes(f"it has over {MOST_ROWS} rows")
            line = reader.line_num + 1
    except csv.Error as error:
        raise BadNotes(f"line {line} is not a row of a table ({error})") from None
    return rows


def _unguarded(cell: str) -> str:
    """People write ="007" or '007 to keep a spreadsheet from dropping the zeros."""
    guarded = re.fullmatch(r"=\"(.*)\"|'(\d+)", cell)
    return guarded[guarded.lastindex or 0] if guarded else cell.replace("\xa0", " ")


def worksheets(raw: bytes) -> dict[str, list[Row]]:
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(raw)) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > LARGEST_UNPACKED:
                raise BadNotes(f"it unpacks to more than {size_text(LARGEST_UNPACKED)}")
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(raw), read_only=True, data_only=True)
            sheets: dict[str, list[Row]] = {}
            for sheet in book.worksheets:
                if sheet.sheet_state != "visible":
                    continue
                # The size that a worksheet declares is often wrong.
                sheet.reset_dimensions()
                rows = sheets[sheet.title] = []
                for line, cells in enumerate(sheet.iter_rows(), 1):
                    texts = [_shown(cell.value, cell.number_format or "") for cell in cells[:MOST_COLUMNS]]
                    if any(texts):
                        rows.append(Row(line, texts))
                    if len(rows) > MOST_ROWS or line > 2**20:
                        raise BadNotes(f"its worksheet {sheet.title} has over {MOST_ROWS} rows")
                width = max((len(row.cells) for row in rows), default=0)
                for row in rows:
                    row.cells.extend([""] * (width - len(row.cells)))
            return sheets
    except BadNotes:
        raise
    except Exception:  # openpyxl raises whatever a damaged part happens to cause
        raise BadNotes("it is damaged, locked by a password, or not an xlsx workbook") from None


def _shown(value: object, number_format: str) -> str:
    if isinstance(value, datetime):
        return _date_shown(value, number_format)
    if isinstance(value, int | float) and not isinstance(value, bool):
        return _number_shown(value, number_format)
    return "" if value is None else str(value)


def _date_shown(value: datetime, number_format: str) -> str:
    """A spreadsheet fills in the day of "Jan 2024" and the year of "3 Dec". Only the format tells of that."""
    parts = set(re.sub(rf"{_LITERAL}|\[.*?\]", "", number_format).lower())
    if "y" in parts and "d" not in parts:
        return f"{MONTHS[value.month - 1]} {value.year}"
    if "d" in parts and "y" not in parts:
        return f"{value.day} {MONTHS[value.month - 1]}"
    return value.date().isoformat() if value.time() == time() else value.isoformat(" ", "seconds")


def _number_shown(value: float, number_format: str) -> str:
    """Unrounded, with the zeros, the prefix and the unit that its format adds."""
    if number_format.endswith("%"):
        return f"{value * 100:.15g}%"
    digits = f"{value:.15g}"
    if not (parts := re.fullmatch(rf"((?:{_LITERAL})*)([0#.,]+|General)((?:{_LITERAL})*)", number_format)):
        return digits
    if digits.isdigit() and not parts[2].strip("0"):
        digits = digits.zfill(len(parts[2]))
    return re.sub(r'["\\]', "", parts[1] + digits + parts[3]).strip()
