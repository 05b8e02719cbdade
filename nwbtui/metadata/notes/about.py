"""What is already known of the recording that notes are read for."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class About:
    """`day` is the recording's ISO date, and `subject_id` is what the user said."""

    recording: Path | None = None
    day: str | None = None
    subject_id: str | None = None
    patterns: Sequence[str] = ()
