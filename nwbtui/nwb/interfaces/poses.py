"""DeepLabCut's tables, of which NeuroConv takes any three columns for x, y and likelihood."""

from pathlib import Path
from typing import Any

from nwbtui.core.errors import NwbtuiError
from nwbtui.recordings.catalogue.entry import read_at

DEEPLABCUT = "DeepLabCutInterface"
COORDINATES = ["x", "y", "likelihood"]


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
