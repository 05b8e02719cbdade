"""Free space: enough before a write begins, and a reserve that it never eats into."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from nwbtui.core.errors import FAILED, NwbtuiError, unwritable
from nwbtui.core.settings import load_settings
from nwbtui.core.text import size_text

# With nobody there to judge, a watcher leaves this share of the disk, up to this much, for the rig.
WATCHED_SHARE = 0.02
WATCHED_MOST_BYTES = 10e9


@dataclass(frozen=True)
class Space:
    folder: Path
    reserve_bytes: float

    @classmethod
    def of(cls, folder: Path, watched: bool) -> "Space":
        gigabytes = load_settings().limits.reserve_gigabytes
        if gigabytes is None and watched:
            return cls(folder, min(WATCHED_SHARE * shutil.disk_usage(folder).total, WATCHED_MOST_BYTES))
        return cls(folder, (gigabytes or 0) * 1e9)

    def require(self, needed_bytes: float) -> None:
        try:
            free = shutil.disk_usage(self.folder).free
        except OSError as error:
            raise unwritable(self.folder, error) from None
        if (short := needed_bytes + self.reserve_bytes - free) > 0:
            kept = (
                f", of which {size_text(self.reserve_bytes)} is kept in reserve" if self.reserve_bytes else ""
            )
            raise NwbtuiError(
                "disk_full",
                f"{self.folder} has {size_text(free)} free{kept}, and the conversion needs {size_text(short)} more.",
                [
                    f"Free {size_text(short)} on that disk.",
                    "Choose an output folder on another disk with -o.",
                ],
                FAILED,
            )
