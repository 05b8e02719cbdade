"""A source that is ready to be written."""

from dataclasses import dataclass, field

from nwbtui.align.clock_map import ClockMap
from nwbtui.core.alignment import Alignment
from nwbtui.core.public_json import ReceiptEntry
from nwbtui.recordings.sources.model import Source


@dataclass
class Addition:
    """A source whose times are on the main clock already. `clock` is the map that put them there.

    `settings` is any text that changes when the way of reading or aligning it does. `entries` and `losses` are
    its part of the receipt. A source `from_recipe` comes back by itself when the file is written again.
    """

    source: Source
    alignment: Alignment | None = None
    clock: ClockMap | None = None
    settings: str = ""
    entries: list[ReceiptEntry] = field(default_factory=list)
    losses: list[str] = field(default_factory=list)
    from_recipe: bool = False
