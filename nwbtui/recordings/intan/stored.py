"""What a recording holds, whichever of the three layouts it was saved in."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from nwbtui.recordings.intan.header import Channel, Header
from nwbtui.recordings.model import Rows

_STAMP = re.compile(r"_([0-9]{2})([0-9]{2})([0-9]{2})_([0-9]{2})([0-9]{2})([0-9]{2})(?![0-9])")


@dataclass
class Stream:
    """Channels of one kind and length, with a row for every `step` samples of the amplifiers.

    `packed` digital lines are the bits of one column, where otherwise each has its own. `scanned`
    has the same values as `rows`, where reading them alone is quicker.
    """

    kind: str
    channels: list[Channel]
    rows: Rows
    step: int = 1
    packed: bool = False
    scanned: Rows | None = None


@dataclass
class Stored:
    """`headers` is by file. `counter` numbers the first of the `length` samples, or all of them."""

    headers: dict[Path, Header]
    length: int
    counter: Rows | None
    streams: list[Stream]
    files: list[Path]
    spike_files: list[Path] = field(default_factory=list)

    @property
    def header(self) -> Header:
        return next(iter(self.headers.values()))


@dataclass(frozen=True)
class Stamp:
    """The _YYMMDD_HHMMSS that the software puts after the name that the user chose, its `base`."""

    base: str
    moment: datetime


def stamp_in(name: str) -> Stamp | None:
    for match in reversed(list(_STAMP.finditer(name))):
        year, month, day, hour, minute, second = map(int, match.groups())
        try:
            return Stamp(name[: match.start()], datetime(2000 + year, month, day, hour, minute, second))
        except ValueError:
            continue
    return None


def wrapped(difference: int) -> int:
    """A difference of two sample counters, which have 32 bits and turn over after 20 hours at 30 kHz."""
    return (difference + 2**31) % 2**32 - 2**31
