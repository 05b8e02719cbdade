"""How a watcher sees one recording."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

# The words that the store keeps. A session's status is mapped to them in watch/tracker.py.
State = Literal["recording", "arriving", "queued", "converting", "needs you", "done", "failed", "gone"]


@dataclass(frozen=True)
class Sighting:
    """One recording on its way to one output folder. `detail` says what it is waiting for.

    `data` and `notes` are the fingerprints of the files that its session was last given, and `told` that of
    the outcome last reported. Paths are whole and resolved.
    """

    path: Path
    output_dir: Path
    format: str
    state: State
    detail: str = ""
    session_id: str | None = None
    data: str = ""
    notes: str = ""
    told: str = ""
