"""Checks of one NWB file, which need no session."""

from collections.abc import Callable
from pathlib import Path

from nwbtui.agents.evaluation import validate_apart
from nwbtui.agents.progress import Meter
from nwbtui.core.progress import Progress
from nwbtui.core.public_json import Verification

__all__ = ["validate_apart", "verify_here"]


def verify_here(
    path: Path, source: Path | None, show: Callable[[Progress], None] = lambda progress: None
) -> Verification:
    """In this process, which has to load HDF5 for it."""
    from nwbtui.nwb.check.verify import verify

    meter = Meter()

    def advance(done_bytes: int) -> None:
        meter.advance(done_bytes)
        show(meter.progress)

    return verify(path, source, lambda total: meter.enter("verifying", total), advance)
