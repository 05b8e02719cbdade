"""The folders that a server may touch."""

from collections.abc import Iterable
from pathlib import Path

from nwbtui.core.errors import NwbtuiError


class Roots:
    def __init__(self, folders: Iterable[Path], output_dir: Path) -> None:
        self.folders = [folder.expanduser().resolve() for folder in folders]
        self.output_dir = output_dir.expanduser().resolve()

    def holds(self, path: Path | str) -> bool:
        """Whether a path, once its links are resolved, lies in a root or in the output folder."""
        try:
            resolved = Path(path).resolve()
        except (OSError, RuntimeError, ValueError):
            return False
        return any(resolved.is_relative_to(folder) for folder in (*self.folders, self.output_dir))

    def inside(self, given: Path | str) -> Path:
        """The resolved path. A relative one starts at the first root."""
        path = self.folders[0] / given
        if self.holds(path):
            return path.resolve()
        raise NwbtuiError(
            "outside_root",
            f"{given} is outside the folders that this server may use.",
            [f"Give a path inside {', '.join(map(str, self.folders))}.", "Or start it with another --root."],
        )
