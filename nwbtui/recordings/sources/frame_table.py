"""A camera's frame-time file: the time of each frame, the camera's count of it, or both."""

import io
import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from nwbtui.core.errors import NwbtuiError
from nwbtui.recordings.header_text import read_header_text
from nwbtui.recordings.npy import open_npy

if TYPE_CHECKING:
    import pandas as pd

UNITS = {
    "s|secs?|seconds?": 1.0,
    "ms|msecs?|milliseconds?": 1e-3,
    "[uµμ]s|microseconds?": 1e-6,
    "ns|nanoseconds?": 1e-9,
}
_COUNTER = re.compile(r"(cam(era)?)?(frames?(count(er)?|num(ber)?|no|id|index|idx)?|counter)")


class Unusable(Exception):
    """Why a file gives no frame times, as a clause."""


@dataclass
class FrameTable:
    """`unit` is in seconds, where the column's head names it. `others` are columns that hold more than a count."""

    rows: int
    times: np.ndarray | None
    unit: float | None
    counter: np.ndarray | None
    others: list[str]


def read_frame_table(path: Path) -> FrameTable:
    try:
        table = _columns(path)
    except NwbtuiError as error:
        raise Unusable(str(error).rstrip(".")) from None
    except ValueError:
        raise Unusable("it is not a table of numbers") from None
    if len(table) < 2:
        raise Unusable("it has fewer than two rows")
    counters = [head for head in table if _is_counter(head, table[head])]
    skipping = [head for head in counters if (table[head].diff() > 1).any()] or counters[:1]
    counter = table[skipping[0]].to_numpy(np.int64) if len(skipping) == 1 else None
    named = [head for head in table if "time" in head.lower() or _unit_in(head)]
    heads = named or [head for head in table if not _is_count(table[head]) and head not in counters]
    others = [head for head in table if head not in heads and not _is_count(table[head])]
    if not heads and counter is not None:
        return FrameTable(len(table), None, None, counter, others)
    if len(heads) != 1:
        raise Unusable("it does not have exactly one column of times")
    times = table[heads[0]].to_numpy()
    if times.dtype.kind not in "iuf" or not np.isfinite(times).all():
        raise Unusable("some of its times are not numbers")
    if (times[1:] <= times[:-1]).any():
        raise Unusable("its times do not rise from frame to frame")
    times = times.astype(float if times.dtype.kind == "f" else np.int64)
    return FrameTable(len(table), times, _unit_in(heads[0]), counter, others)


def _columns(path: Path) -> "pd.DataFrame":
    """Columns with no head are numbered from 1."""
    import pandas as pd

    if path.suffix.lower() == ".npy":
        stored = open_npy(path)
        table = pd.DataFrame(stored.read(0, stored.length))
    else:
        text = read_header_text(path).strip()
        first = text.partition("\n")[0]
        headed = not re.match(r"[-+.\d]", first)
        separator = next((each for each in "\t;," if each in first), "," if headed else r"\s+")
        table = pd.read_csv(
            io.StringIO(text),
            sep=separator,
            decimal="," if separator in "\t;" and "." not in text else ".",
            header=0 if headed else None,
            index_col=False,
            float_precision="round_trip",
        )
    table = table.dropna(axis="columns", how="all")
    return table.rename(columns=lambda head: head.strip() if isinstance(head, str) else str(head + 1))


def _unit_in(head: str) -> float | None:
    words = re.findall(r"[^\W\d_]+", head.lower())
    return next((unit for names, unit in UNITS.items() if words and re.fullmatch(names, words[-1])), None)


def _is_count(column: "pd.Series") -> bool:
    return (
        column.dtype.kind in "iuf" and column.iloc[0] in (0, 1) and bool((column.diff().iloc[1:] == 1).all())
    )


def _is_counter(head: str, column: "pd.Series") -> bool:
    named = _COUNTER.fullmatch(re.sub(r"[\W_]", "", head.lower()))
    return bool(named) and column.dtype.kind == "i" and bool((column.diff().iloc[1:] > 0).all())
