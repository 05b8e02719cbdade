"""What only a front knows, and hands down to the chat with each line."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from nwbtui.core.study import StudyRow


class Key(NamedTuple):
    """A key of the app as the user has it, such as "F6", and what it does, such as "See each step"."""

    name: str
    meaning: str


@dataclass(frozen=True)
class Front:
    """`keys` are by binding id. `rows_in` gives the sessions at or below a folder, and `folder` is the study's."""

    keys: Mapping[str, Key] = field(default_factory=dict)
    rows_in: Callable[[Path], list[StudyRow]] | None = None
    folder: Path | None = None
