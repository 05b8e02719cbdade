"""The cells of CSV, TSV and xlsx files, as the text that a person sees in them."""

import csv
import io
import re
import warnings
import zipfile
from datetime import datetime, time

from nwbtui.core.text import size_text
from nwbtui.metadata.notes.opening import BadNotes
from nwbtui.metadata.notes.tables import Row, label_count

MOST_ROWS = 5000
MOST_COLUMNS = 200
LARGEST_UNPACKED = 10_000_000


def delimited_rows(text: str) -> list[Row]:
    head = "\n".join(text.split("\n", 200)[:200])
    delimiter = max("\t;,|", key=lambda mark: (label_count(_rows(head, mark)), head.count(mark) > 0))
    return _rows(text, delimiter)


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
        return value.date().isoformat() if value.time() == time() else value.isoformat(" ", "seconds")
    if isinstance(value, int | float) and not isinstance(value, bool):
        digits = f"{value:.15g}"
        if re.fullmatch("0+", number_format) and digits.isdigit():
            return digits.zfill(len(number_format))
        unit = re.fullmatch(r'[0#.]+\\? ?"( ?[a-z]+)"', number_format)
        return digits + unit[1] if unit else digits
    return "" if value is None else str(value)
