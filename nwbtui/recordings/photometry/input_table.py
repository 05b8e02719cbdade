"""The table of digital edges that Bonsai can save beside a Neurophotometrics recording.

Its columns are the port's name and number, its new state, and the time on the device and on the computer.
"""

import contextlib
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nwbtui.core.errors import NwbtuiError, malformed
from nwbtui.recordings.catalogue.entry import read_at
from nwbtui.recordings.header_text import read_header_text
from nwbtui.recordings.listing import Listing
from nwbtui.recordings.photometry.model import DigitalInput
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.sources.model import Options

KEY = "inputs"
_NUMBER = r"\d{1,15}(?:\.\d+)?"
_ROW = re.compile(rf"^((?:In|Out)put[01]),\d+,(True|False),({_NUMBER}),({_NUMBER})\r?$", re.MULTILINE)
# Bonsai notes the computer's time of day in milliseconds, a little after the device's.
MOST_DELAY_MS = 2000


@dataclass(frozen=True)
class InputTable:
    path: Path
    text: str
    ports: np.ndarray
    states: np.ndarray
    stamps: np.ndarray
    computer: np.ndarray

    def input(self, number: int, zero: float, frames: np.ndarray) -> DigitalInput | None:
        """`zero` is the device's time of the first frame, and `frames` count from it."""
        rows = np.flatnonzero(self.ports == f"Input{number}")
        if not len(rows):
            return None
        rows = rows[np.argsort(self.stamps[rows], kind="stable")]
        times, states = self.stamps[rows] - zero, self.states[rows]
        return DigitalInput(number, times, states, np.searchsorted(frames, times), times[states])

    def belongs_to(self, stamps: np.ndarray, computer: np.ndarray | None) -> bool:
        """The device's clock starts again with its power, so the computer's must agree too, where there is one."""
        within = (stamps[0] <= self.stamps) & (self.stamps <= stamps[-1])
        if computer is None or not within.any():
            return 2 * within.sum() > len(within)
        expected = np.interp(self.stamps[within], stamps, computer)
        return bool(np.median(np.abs(self.computer[within] - expected)) < MOST_DELAY_MS)


def inputs_beside(
    path: Path, stamps: np.ndarray, computer: np.ndarray | None, options: Options, ledger: Ledger
) -> InputTable | None:
    """The one that the options name, or else the only one in the folder whose times are the recording's."""
    if named := options.get(KEY):
        fitting = [_read(path.parent / str(named))]
    else:
        fitting = []
        for name in Listing.of(path.parent).files:
            with contextlib.suppress(OSError, NwbtuiError):
                if name.lower().endswith(".csv") and re.search(
                    rb"put[01],\d", read_at(path.parent / name, 0, 256)
                ):
                    table = _read(path.parent / name)
                    fitting += [table] * bool(table.belongs_to(stamps, computer))
    if len(fitting) > 1:
        names = " and ".join(each.path.name for each in fitting)
        ledger.warn(
            f"{names} could each hold the inputs of {path.name}, so none is used. Name one as `{KEY}`."
        )
    if len(fitting) != 1:
        return None
    ledger.converted(fitting[0].path)
    return fitting[0]


def _read(path: Path) -> InputTable:
    text = read_header_text(path)
    rows = np.array(_ROW.findall(text))
    if not len(rows) or len(rows) < len(text.strip().splitlines()) - 1:
        raise malformed(path, "its rows are not a port, its number, its state and two timestamps")
    return InputTable(path, text, rows[:, 0], rows[:, 1] == "True", *rows[:, 2:].astype(float).T)
