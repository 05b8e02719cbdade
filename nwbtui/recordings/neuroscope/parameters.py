"""What a NeuroScope session's XML file says."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from nwbtui.core.errors import malformed
from nwbtui.recordings.header_text import read_header_text
from nwbtui.recordings.model import Electrode

NO_GROUP = "No group"


@dataclass(frozen=True)
class Parameters:
    """With no XML file, it has nothing to say."""

    path: Path | None = None
    text: str = ""
    root: Element = field(default_factory=lambda: Element("parameters"))

    def number(self, place: str) -> float:
        """0 where there is none above zero."""
        return positive(self.root.findtext(place, ""))

    @property
    def bits(self) -> int:
        return int(self.number("acquisitionSystem/nBits")) or 16

    @property
    def gain(self) -> float | None:
        """In volts."""
        span, factor = (self.number(f"acquisitionSystem/{key}") for key in ("voltageRange", "amplification"))
        stated = span and factor and self.number("acquisitionSystem/nBits")
        return span / 2.0**self.bits / factor if stated else None

    def rate_of(self, extension: str) -> float:
        """What NeuroScope was told of one kind of file."""
        files = (each for each in self.root.iterfind("files/file") if each.findtext("extension") == extension)
        return next((positive(each.findtext("samplingRate", "")) for each in files), 0.0)

    def electrodes(self) -> dict[int, Electrode]:
        """Those in an anatomical group. Channels count from 0, and groups from 1."""
        found: dict[int, Electrode] = {}
        for number, group in enumerate(self.root.iterfind("anatomicalDescription/channelGroups/group"), 1):
            for place, (channel, element) in enumerate(_channels(group)):
                properties = {"place_in_group": float(place), "skip": float(element.get("skip") == "1")}
                found.setdefault(channel, Electrode(f"Group {number}", str(channel), properties=properties))
        return found

    def spike_group(self, number: int) -> tuple[list[int], int]:
        """Its channels, and the samples of each waveform."""
        groups = self.root.findall("spikeDetection/channelGroups/group")
        if not 1 <= number <= len(groups):
            return [], 0
        group = groups[number - 1]
        return [channel for channel, _ in _channels(group)], int(positive(group.findtext("nSamples", "")))


def read_parameters(path: Path) -> Parameters:
    text = read_header_text(path)
    try:
        parameters = Parameters(path, text, fromstring(text.strip()))
    except (ParseError, DefusedXmlException, ValueError):
        raise malformed(path, "it is not whole, well-formed XML") from None
    if parameters.bits > 32:
        raise malformed(path, f"it gives samples of {parameters.bits} bits, and NeuroScope has at most 32")
    return parameters


def positive(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        return 0.0
    return number if 0 < number < math.inf else 0.0


def _channels(group: Element) -> list[tuple[int, Element]]:
    texts = (((each.text or "").strip(), each) for each in group.iter("channel"))
    return [(int(text), each) for text, each in texts if text.isdecimal() and len(text) < 7]
