"""Packing an NWB file's session, and restoring it. The work loads HDF5 into the process that does it."""

import logging
from collections.abc import Callable
from pathlib import Path

from nwbtui.agents.progress import Meter
from nwbtui.core.errors import NwbtuiError, unexpected
from nwbtui.core.logs import current_log
from nwbtui.core.progress import Progress
from nwbtui.core.public_json import Packed, Restored
from nwbtui.packs.original import Original
from nwbtui.sessions import root_scan
from nwbtui.sessions.roots import Roots
from nwbtui.store.store import Store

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


def pack_if_asked(store: Store, session_id: str, meter: Meter) -> None:
    """In the worker, once the files are written. A pack that fails is a warning: the conversion stands."""
    session = store.get(session_id)
    if not (session.plan.pack and session.written) or session.preview:
        return
    if session.checked().may_delete.state in ("proved", "source_gone"):
        return
    from nwbtui.packs.write import pack

    def tell(text: str) -> None:
        store.post(session_id, "conversion", text)

    path, fault = Path(session.outputs[0].path), ""
    original = Original(Path(session.dataset.dataset_path), Path(session.folder) if session.folder else None)
    try:
        packed = pack(path, original, meter, tell, watched=session.watched)
        tell("\n".join([*packed.warnings, packed.statement]))
    except Exception as error:
        if not isinstance(error, NwbtuiError):
            logging.getLogger(__name__).exception("Packing failed")
        failure = (
            error if isinstance(error, NwbtuiError) else unexpected(path, error, current_log())
        ).failure
        if failure.code in ("cancelled", "lease_lost"):
            raise
        tell(fault := " ".join(["The session is not packed.", failure.message, *failure.remedies[:1]]))
    with store.edit(session_id) as session:
        session.pack_fault = fault
