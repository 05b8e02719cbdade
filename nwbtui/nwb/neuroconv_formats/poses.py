"""DeepLabCut's tables, of which NeuroConv takes any three columns for x, y and likelihood, and their times."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.text import count
from nwbtui.nwb.neuroconv_formats.frame_table import UNITS, FrameTable, Unusable, read_frame_table
from nwbtui.nwb.neuroconv_formats.read_guard import place_of, reading
from nwbtui.recordings.catalogue.entry import read_at
from nwbtui.recordings.catalogue.frame_times import SUFFIXES
from nwbtui.recordings.model import Part
from nwbtui.recordings.receipt import Ledger

DEEPLABCUT = "DeepLabCutInterface"
COORDINATES = ["x", "y", "likelihood"]
# A first frame later than this is on a clock that did not start with the session, such as the calendar's.
LATEST_START_SECONDS = 24 * 3600


def check_columns(interface: Any, path: Path) -> None:
    heads = interface._read_animal_dataframe().columns
    if "coords" not in heads.names:
        reason, remedy = "several animals", "Convert the .h5 file that DeepLabCut saved with it."
    elif (found := list(heads.get_level_values("coords"))) != COORDINATES * (len(found) // 3):
        reason = f"poses with the columns {', '.join(dict.fromkeys(found))}"
        remedy = "Convert each camera's own file, whose columns are x, y and likelihood."
    else:
        return
    raise NwbtuiError("format_refused", f"{path} holds {reason}, which NeuroConv misreads.", [remedy])


def cut_row(path: Path) -> str | None:
    """The trackers end every row of a CSV file, the last one too."""
    if path.suffix.lower() != ".csv" or read_at(path, path.stat().st_size - 1, 1) in b"\r\n":
        return None
    return f"{path} ends within a row: it is cut short, and its last frame may be wrong."


def with_frame_rate(part: Part) -> Part:
    """A frame-time file that names its unit leaves no need to ask for the rate."""
    try:
        table = _frame_table(part)
    except Unusable:
        return part
    if not table or not table.unit:
        return part
    with reading(part):
        frames = _frames_in(place_of(part))
    if len(table.times) != frames:
        return part
    return replace(part, answers={"sampling_frequency": repr(1 / (table.step * table.unit)), **part.answers})


def use_frame_times(interface: Any, part: Part, ledger: Ledger) -> None:
    """A file that cannot be shown to fit the poses is left behind, and the frame rate gives the times."""
    name, rate = place_of(part).name, interface.sampling_frequency
    try:
        if not (table := _frame_table(part)):
            return
        if len(table.times) != (frames := len(interface._read_animal_dataframe())):
            raise Unusable(f"it has {count(len(table.times), 'time')} for {count(frames, 'frame')}")
        # The units lie a thousandfold apart, so a rough rate is enough to tell them apart.
        unit = table.unit or next(
            (each for each in UNITS.values() if 0.5 < table.step * each * rate < 2), None
        )
        if not unit:
            raise Unusable(f"its times do not fit {rate:g} frames a second in any unit")
    except Unusable as reason:
        for path in _frame_time_files(part):
            ledger.left_behind(path, f"not used for the times of {name}: {reason}")
            ledger.warn(
                f"{path.name} is not used: {reason}. The frames of {name} are taken to be evenly spaced."
            )
        return
    (path,), first = _frame_time_files(part), table.times[0]
    unused = [f"its column {each}" for each in table.others]
    zero = first if abs(first * unit) > LATEST_START_SECONDS else 0
    if zero:
        unused.append(f"its first time, {first}")
        ledger.warn(
            f"{path.name} starts at {first}, on a clock of its own, so times count from the first frame."
        )
    interface.set_aligned_timestamps((table.times - zero) * unit)
    if unused:
        ledger.left_behind(path, f"converted but for {', '.join(unused)}")
    else:
        ledger.converted(path)


def _frame_time_files(part: Part) -> list[Path]:
    if part.interface != DEEPLABCUT:
        return []
    return [path for path in part.files if path != place_of(part) and path.suffix.lower() in SUFFIXES]


def _frame_table(part: Part) -> FrameTable | None:
    if len(files := _frame_time_files(part)) > 1:
        raise Unusable(f"{len(files)} files could give the times")
    return read_frame_table(files[0]) if files else None


def _frames_in(path: Path) -> int:
    return len(pd.read_hdf(path) if path.suffix.lower() == ".h5" else pd.read_csv(path, header=[0, 1, 2]))


def no_start(interface: Any, stated: object) -> None:
    """Lightning Pose's is taken from the folder's name, which is when the model was trained."""
