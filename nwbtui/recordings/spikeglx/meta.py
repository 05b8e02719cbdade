"""A `.meta` file: one `tag=value` a line."""

import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from nwbtui.core.errors import malformed
from nwbtui.recordings.header_text import read_header_text

MOST_CHANNELS = 16_384
MOST_SECONDS = 366 * 86_400

_RATES = {"im": "imSampRate", "ni": "niSampRate", "ob": "obSampRate"}
# These triggers save some seconds from before the moment at which they open the file.
_MARGINS = ("trgTTLMarginS", "trgSpikePeriEvtS")


@dataclass(frozen=True)
class Meta:
    """`cut` says that the text stops part way through a line. That line is not among the `tags`."""

    text: str
    tags: dict[str, str]
    cut: bool

    def number(self, tag: str) -> float | None:
        """None unless it is a positive number of a size that a rig could write."""
        try:
            value = float(self.tags.get(tag, ""))
        except ValueError:
            return None
        return value if 1e-6 < value < 1e9 else None

    def whole(self, tag: str) -> int | None:
        value = self.tags.get(tag, "")
        return int(value) if re.fullmatch("[0-9]{1,18}", value) else None

    def table(self, tag: str) -> list[str]:
        """The entries of "(header)(entry)(entry)", header first."""
        return re.findall(r"\(([^()]*)\)", self.tags.get(tag, ""))

    def date(self, tag: str) -> datetime | None:
        try:
            moment = datetime.strptime(self.tags.get(tag, "")[:19], "%Y-%m-%dT%H:%M:%S")
        except ValueError:
            return None
        return moment if 2000 <= moment.year < 3000 else None

    @property
    def channels(self) -> int:
        return self.whole("nSavedChans") or 0

    def rate(self, device: str) -> float:
        return self.number(_RATES[device[:2]]) or 0.0

    @property
    def checksum(self) -> str | None:
        """A 0 means that none was computed."""
        value = self.tags.get("fileSHA1", "").lower()
        return value if re.fullmatch("[0-9a-f]{40}", value) and value.strip("0") else None

    @property
    def catgt(self) -> bool:
        return any(tag.startswith("catGTCmdline") for tag in self.tags)

    @property
    def margin(self) -> float:
        return min(max(self.number(tag) or 0.0 for tag in _MARGINS), MOST_SECONDS)


def parse_meta(text: str) -> Meta:
    *lines, last = text.split("\n")
    # Editors drop the last newline. A table is checked against its count, but a number could be cut unseen.
    cut = bool(last.strip()) and not last.rstrip().endswith(")")
    parts = (line.partition("=") for line in (lines if cut else [*lines, last]))
    return Meta(text, {tag.strip().lstrip("~"): value.strip() for tag, equals, value in parts if equals}, cut)


def read_meta(path: Path, device: str) -> Meta:
    """Refuses one without the width and the rate of its `.bin`."""
    meta = parse_meta(read_header_text(path))
    if not 0 < meta.channels <= MOST_CHANNELS:
        raise malformed(path, f"it has no channel count (nSavedChans) from 1 to {MOST_CHANNELS:,}")
    if not meta.rate(device):
        raise malformed(path, f"it has no sampling rate ({_RATES[device[:2]]})")
    return meta
