"""The numbers and times that cells spell."""

import re
from collections.abc import Iterable
from datetime import datetime

import numpy as np

BLANKS = frozenset({"", "nan", "na", "n/a", "#n/a", "<na>", "null"})
_NUMBER = re.compile(r"[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?|[Ii]nf)", re.ASCII)
_GROUPED = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}(?:[,'’ \u202f]\d{3})+(?:\.\d*)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}(?:[.'’ \u202f]\d{3})+(?:,\d*)?"),
}
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
# Without its fraction, 10:30 could be hours and minutes.
_CLOCK = re.compile(r"(\d+):([0-5]\d):([0-5]\d(?:[.,]\d+)?)|()(\d+):([0-5]\d[.,]\d+)")
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d.*")
_TRUTH = {"true": True, "false": False}


def digits(cell: str, decimal: str = ".") -> str | None:
    """The number as Python spells it, or None if the cell is not one."""
    if decimal == "." and _NUMBER.fullmatch(cell):
        return cell
    cell = cell.replace("\u2212", "-")
    if _GROUPED[decimal].fullmatch(cell):
        cell = re.sub(rf"[^-+\d{decimal}]", "", cell)
    elif decimal == "," and "." in cell:
        return None
    cell = cell.replace(decimal, ".")
    return cell if _NUMBER.fullmatch(cell) else None


def clock_seconds(cell: str) -> float | None:
    if not (match := _CLOCK.fullmatch(cell)):
        return None
    hours, minutes, seconds = (part for part in match.groups() if part is not None)
    return float(hours or 0) * 3600 + float(minutes) * 60 + float(seconds.replace(",", "."))


def moment(cell: str) -> datetime | None:
    try:
        return datetime.fromisoformat(cell) if _MOMENT.fullmatch(cell) else None
    except ValueError:
        return None


def is_figure(cell: str) -> bool:
    """A number or a time, however it is spelled."""
    return bool(digits(cell) or digits(cell, ",") or _CLOCK.fullmatch(cell) or _MOMENT.fullmatch(cell))


def decimal_mark(cells: Iterable[str], delimiter: str) -> str | None:
    """None if all that could tell are like 1,234. Semicolons part cells where the comma is the decimal mark."""
    points = commas = doubtful = 0
    for cell in cells:
        if _EITHER.fullmatch(cell):
            doubtful += "," in cell
        elif "," in cell or "." in cell:
            points += bool(digits(cell))
            commas += bool(digits(cell, ","))
    if points or commas:
        return "," if commas > points else "."
    if not doubtful:
        return "."
    return "," if delimiter == ";" else None


def typed(cells: list[str], decimal: str = ".") -> np.ndarray:
    """Integers, floats or truth values where every cell is one and keeps its digits. Otherwise the text."""
    text = np.array(cells, object)
    if cells and all(cell.lower() in _TRUTH for cell in cells):
        return np.array([_TRUTH[cell.lower()] for cell in cells])
    numbers = []
    for cell in cells:
        number = "nan" if cell.lower() in BLANKS else digits(cell, decimal)
        if number is None or (number[0] == "0" and len(number) > 1 and number.isdigit()):
            return text
        numbers.append(number)
    whole = [number for number in numbers if number.lstrip("+-").isdigit()]
    longest = max(map(len, whole), default=0)
    if len(whole) == len(numbers):
        fits = longest < 19 or (longest < 21 and all(abs(int(number)) < 2**63 for number in whole))
        return np.array([int(number) for number in whole], np.int64) if fits else text
    only_words = set(numbers) == {"nan"} and any(cell.lower() not in ("", "nan") for cell in cells)
    return text if longest > 15 or only_words else np.array([float(number) for number in numbers])
