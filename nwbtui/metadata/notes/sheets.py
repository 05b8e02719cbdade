"""The cells of a sheet of notes, as the text that a person sees in them."""

import re
from datetime import datetime, time

from nwbtui.core.grids import DELIMITERS, Limits, Row, require_closed_quotes, split_rows, workbook_rows
from nwbtui.metadata.notes.tables import fields_across, label_count
from nwbtui.metadata.notes.text import as_notes
from nwbtui.metadata.values.dates import MONTHS

LIMITS = Limits(rows=5000, columns=200, unpacked_bytes=10_000_000)
_LITERAL = r'"[^"]*"|\\.| '


def delimited_rows(text: str) -> list[Row]:
    head = "\n".join(text.split("\n", 200)[:200])
    # A line of prose may hold any number of the marks that are not its file's delimiter.
    wide = LIMITS._replace(columns=len(head))
    with as_notes():
        delimiter = max(
            DELIMITERS,
            key=lambda mark: (label_count(_narrowed(split_rows(head, mark, wide))), head.count(mark) > 0),
        )
        rows = split_rows(text, delimiter, LIMITS)
        require_closed_quotes(text, rows, delimiter)
    if delimiter == "," and any(len(row.cells) == 2 and fields_across(row.cells[:1]) for row in rows):
        lines = text.split("\n")
        return [_rejoined(row, lines[row.line - 1]) for row in rows]
    return rows


def _narrowed(rows: list[Row]) -> list[Row]:
    return [Row(row.line, row.cells[: LIMITS.columns]) for row in rows]


def _rejoined(row: Row, line: str) -> Row:
    """Beside a label, the comma of 24,5 or of "Curie, Marie" belongs to the value."""
    spilled = re.fullmatch(r'[^,"]+,( ?\d+,\d+ ?[a-z]*|[^ ,"][^,"]*(?:, [^,"]+)+)', line.strip())
    if spilled and fields_across(row.cells[:1]) and len(fields_across(row.cells)) == 1:
        return Row(row.line, [row.cells[0], spilled[1].strip()])
    return row


def worksheets(raw: bytes) -> dict[str, list[Row]]:
    with as_notes():
        return workbook_rows(raw, _shown, LIMITS)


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
