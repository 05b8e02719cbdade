"""The table that Bonsai saves for a Neurophotometrics system: a row for each frame, a column for each region."""

import io
import re
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from nwbtui.core.decode import decode
from nwbtui.core.errors import malformed, unreadable
from nwbtui.core.evidence import Claim
from nwbtui.core.public_json import Question
from nwbtui.core.text import count
from nwbtui.recordings.catalogue.entry import read_at
from nwbtui.recordings.photometry.input_table import KEY, inputs_beside
from nwbtui.recordings.photometry.model import DigitalInput, Photometer, Photometry, edges_of
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.sources.model import Column, EventTable, Options, Text, Trace

if TYPE_CHECKING:
    import pandas as pd

STREAM = "Neurophotometrics"
# The bits of a frame's state, under the maker's names.
LEDS = {"L415": 1, "L470": 2, "L560": 4}
INPUTS = {"Input0": 1 << 8, "Input1": 1 << 9}
STATES, CLOCKS = ("LedState", "Flags"), ("SystemTimestamp", "Timestamp")
UNITS = {"seconds": 1.0, "milliseconds": 1e-3, "microseconds": 1e-6}
_NO_REGION = re.compile(r".*(timestamp|counter)|ledstate|flags|stimulation|triggerevents|(in|out)put\d", re.I)
_HEADS = re.compile(rb"FrameCounter\W.*\b(LedState|Flags)\b")


def is_neurophotometrics(path: Path) -> bool:
    try:
        head = read_at(path, 0, 512) if path.suffix.lower() == ".csv" and path.is_file() else b""
    except OSError:
        return False
    return bool(_HEADS.search(head.partition(b"\n")[0]))


def read_neurophotometrics(path: Path, options: Options, ledger: Ledger) -> Photometry:
    table = _table(path, ledger)
    state, clock = (next((head for head in heads if head in table), None) for heads in (STATES, CLOCKS))
    regions = [head for head in table if not _NO_REGION.fullmatch(head)]
    if not (state and clock and regions and "FrameCounter" in table):
        raise malformed(path, "it lacks a column of frames, of LED states, of timestamps or of any region")
    stamps, states = table[clock].to_numpy(float), table[state].to_numpy()
    if states.dtype.kind != "i" or not np.isfinite(stamps).all() or (np.diff(stamps) <= 0).any():
        raise malformed(path, f"its {clock} does not rise from row to row, or a row has no {state}")
    counter = table["FrameCounter"].to_numpy()
    if counter.dtype.kind not in "iuf" or not (np.abs(counter) < 2**53).all():
        raise malformed(path, "a row's FrameCounter is not a whole number")
    step, unit = float(np.median(np.diff(stamps))), UNITS.get(str(options.get("time_unit", "")).lower())
    times = (stamps - stamps[0]) * (unit or 1.0)
    found = Photometry(STREAM, [path], 1 / (step * (unit or 1.0)), float(times[-1]))
    if not unit and (step >= 1 or "time_unit" in options):
        prompt = f"The frames of {path.name} are {step:.4g} apart in its {clock}. In what unit?"
        found.questions.append(Question(field="time_unit", prompt=prompt, choices=list(UNITS)))
    found.claims = [
        Claim(field="manufacturer", value=STREAM, confidence="medium", source=f"header: {path.name}")
    ]
    _add_traces(found, table, regions, states & sum(LEDS.values()), times)
    inputs = [
        DigitalInput.sampled(number, (table[name].to_numpy() if name in table else states & bit) > 0, times)
        for number, (name, bit) in enumerate(INPUTS.items())
    ]
    if apart := inputs_beside(path, stamps, _computer_times(table), options, ledger):
        found.files.append(apart.path)
        found.texts.append(Text(apart.path.name, apart.text))
        # These have the moment of each edge, where a frame has only the state.
        inputs = [apart.input(each.number, float(stamps[0]), times) or each for each in inputs]
    found.trains = {f"input_{each.number}": each.onsets for each in inputs}
    found.tables = [*edges_of(STREAM, inputs), _frames(path, table.drop(columns=regions), times)]
    if skipped := int((np.diff(counter) - 1).clip(0).sum()):
        ledger.warn(
            f"The frame counter of {path.name} skips {count(skipped, 'frame')}. The rest keep their times."
        )
    ledger.converted(path)
    return found


def _add_traces(
    found: Photometry, table: "pd.DataFrame", regions: list[str], lit: np.ndarray, times: np.ndarray
) -> None:
    """A trace for each region under each set of LEDs. A run begins with one frame under all of them, or none."""
    for code in np.unique(lit).tolist():
        rows, leds = lit == code, [name for name, bit in LEDS.items() if code & bit]
        if rows[0] and rows.sum() == 1:
            found.texts.append(Text(f"{found.files[0].name} first frame", table[:1].to_csv(index=False)))
            continue
        for region in regions:
            name = "_".join([region, *(leds or ["dark"])])
            about = f"The mean brightness of the region {region}, with {' and '.join(leds) or 'no LED'} lit."
            found.traces.append(Trace(name, about, table[region].to_numpy(float)[rows], times[rows], "a.u."))
    found.channels = len(found.traces)


def _computer_times(table: "pd.DataFrame") -> np.ndarray | None:
    return table["ComputerTimestamp"].to_numpy(float) if "ComputerTimestamp" in table else None


def _frames(path: Path, table: "pd.DataFrame", times: np.ndarray) -> EventTable:
    columns = {head: Column(f"The column {head}, as it was saved.", table[head].to_numpy()) for head in table}
    return EventTable(f"Frames_{STREAM}", f"Each frame of {path.name}.", times, None, columns)


def _table(path: Path, ledger: Ledger) -> "pd.DataFrame":
    import pandas as pd

    try:
        text = decode(path.read_bytes()).text.strip()
    except OSError as error:
        raise unreadable(path, error) from None
    heads = text.partition("\n")[0]
    separator = max(",;\t", key=heads.count)
    whole, _, last = text.rpartition("\n")
    if last.count(separator) < heads.count(separator):
        text = whole
        ledger.lost(f"{path} ends within a row: it is cut short, and that frame is left out.")
        ledger.left_behind(path, "converted but for its last row, which is cut short")
    try:
        table = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=separator,
            decimal="," if separator != "," and "," in text else ".",
            float_precision="round_trip",
            low_memory=False,
        )
    except ValueError:
        raise malformed(path, "its rows do not all have the same columns") from None
    table = table.dropna(how="all").dropna(axis="columns", how="all").rename(columns=str.strip)
    if len(table) < 2:
        raise malformed(path, "it has fewer than two frames")
    if table.index.dtype.kind != "i" or table.index[0] or table.index[-1] >= text.count("\n"):
        raise malformed(path, "its rows have more values than it has column heads")
    if head := next((head for head in table if table[head].dtype.kind not in "biuf"), None):
        raise malformed(path, f"some values in its column {head} are not numbers")
    return table


NEUROPHOTOMETRICS = Photometer(
    "neurophotometrics", STREAM, ".csv", is_neurophotometrics, read_neurophotometrics, ("time_unit", KEY)
)
