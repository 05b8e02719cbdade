"""How the clocks of an NWB file were aligned."""

from pathlib import Path

from nwbtui.core.alignment import Alignment
from nwbtui.nwb.clocks import alignments_in
from nwbtui.nwb.view.stored import reading


def alignments_of(path: Path) -> list[Alignment]:
    with reading(path, previews=True) as file:
        return alignments_in(file, str(path))
