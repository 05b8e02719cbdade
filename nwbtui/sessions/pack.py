"""Packing an NWB file's session, and restoring it. The work loads HDF5 into the process that does it."""

from collections.abc import Callable
from pathlib import Path

from nwbtui.agents.progress import Meter
from nwbtui.core.progress import Progress
from nwbtui.core.public_json import Packed, Restored
from nwbtui.packs.original import Original
from nwbtui.sessions import root_scan
from nwbtui.sessions.roots import Roots

Show = Callable[[Progress], None]


class _Shown(Meter):
    def __init__(self, show: Show) -> None:
        super().__init__()
        self._show = show

    def advance(self, done_bytes: int) -> None:
        super().advance(done_bytes)
        self._show(self.progress)


def pack_here(
    path: Path,
    source: Path | None,
    overwrite: bool = False,
    show: Show = lambda progress: None,
    tell: Callable[[str], None] = lambda cost: None,
) -> Packed:
    from nwbtui.packs.write import pack

    original = Original.of(path, source)
    return pack(path, original, _Shown(show), tell, overwrite)


def restore_here(
    path: Path, folder: Path, stream: str | None, rest: Path | None, show: Show = lambda progress: None
) -> Restored:
    from nwbtui.packs.restore import restore

    return restore(path, folder, _Shown(show), stream, rest)


def check_original(roots: Roots, path: Path, source: Path | None) -> None:
    """For a server: all that a pack would read lies within its roots."""
    original = Original.of(path, source)
    root_scan.whole(roots, original.folder or original.recording)
    found = root_scan.recording(roots, original.recording, {})
    for file in found.files(found.format.survey(found.path, {})):
        roots.inside(file)
