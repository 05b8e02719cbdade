"""Lightning Pose's tables."""

from pathlib import Path
from typing import Any

from nwbtui.recordings.catalogue.entry import read_at


def cut_row(path: Path) -> str | None:
    """It ends every row of a CSV file, the last one too."""
    if path.suffix.lower() != ".csv" or read_at(path, path.stat().st_size - 1, 1) in b"\r\n":
        return None
    return f"{path} ends within a row: it is cut short, and its last frame may be wrong."


def no_start(interface: Any, stated: object) -> None:
    """NeuroConv takes it from the folder's name, which is when the model was trained."""
