"""The clock of each stream in an experiment, and the sync line that its Record Node was set to."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from xml.etree.ElementTree import ParseError

import numpy as np
from defusedxml.ElementTree import fromstring

from nwbtui.recordings.clock import Clock
from nwbtui.recordings.model import Events, Experiment, Series, Spikes, StreamClock, plain_name
from nwbtui.recordings.pulses import sync_pulses


@dataclass
class Seen:
    """One stream, as all its Record Nodes and recordings show it. `source` is its processor's id.

    `stamped` says of each recording whether it has timestamps, and `corrected` whether the GUI made any of them
    other than sample number over rate. `unsynchronised` names the recordings that have none.
    """

    source: str
    name: str
    rate: float
    follows: str | None = None
    stamped: list[bool] = field(default_factory=list)
    corrected: bool = False
    starts: dict[str, float] = field(default_factory=dict)
    unsynchronised: list[str] = field(default_factory=list)

    @property
    def key(self) -> str:
        return f"{self.source}.{plain_name(self.name)}"

    def recorded(self, take: str, clock: Clock, zero: float) -> None:
        self.starts.setdefault(take, clock.first - zero)
        self.stamped.append(bool(clock.stamped))
        counted = (clock.runs.numbers_at(np.array([0, clock.length - 1])) / self.rate).tolist()
        moved = max(abs(clock.first - counted[0]), abs(clock.last - counted[1])) > 1e-7
        self.corrected |= bool(clock.stamped) and moved


class Streams:
    """Readers mark what they read with the `key` of its stream, and `finish` gives the streams their names."""

    def __init__(self) -> None:
        self.seen: dict[str, Seen] = {}

    def note(self, source: object, name: str, rate: float) -> Seen:
        seen = Seen(str(source), name, rate)
        return self.seen.setdefault(seen.key, seen)

    def finish(self, experiment: Experiment) -> list[str]:
        """Gives the recordings that neither the GUI nor a sync line can put on the main clock."""
        uses = Counter(plain_name(each.name) for each in self.seen.values())
        names = {
            key: each.name if uses[plain_name(each.name)] == 1 else f"{each.source}.{each.name}"
            for key, each in self.seen.items()
        }
        lines = sync_lines(text for name, text in experiment.settings.items() if name.endswith(".xml"))
        clocks = {}
        for key, seen in sorted(
            self.seen.items(), key=lambda item: (not any(item[1].stamped), not lines.get(item[0], _NONE)[1])
        ):
            clock = clocks[key] = StreamClock(names[key], seen.rate, starts=seen.starts)
            clock.follows = names.get(seen.follows or self._ap_of(seen))
            if seen.corrected:
                clock.timed_by = "whole" if all(seen.stamped) else "part"
            if line := lines.get(key, _NONE)[0]:
                clock.sync = f"line {line}"
                rises = (
                    table.times[(table.columns["line"].values == line) & (table.columns["state"].values == 1)]
                    for table in experiment.events
                    if table.stream == key and table.has_lines
                )
                clock.pulses = sync_pulses(rises, seen.rate)
        timed: list[Series | Events | Spikes] = [*experiment.series, *experiment.events, *experiment.spikes]
        for each in timed:
            each.stream = names.get(each.stream, "")
        experiment.streams = list(clocks.values())
        pulsed = {clock.name for clock in clocks.values() if len(clock.pulses) and not clock.timed_by}
        if sum(len(clock.pulses) > 0 and not clock.follows for clock in clocks.values()) < 2:
            pulsed.clear()
        return [
            shown
            for key, clock in clocks.items()
            if (clock.follows or clock.name) not in pulsed
            for shown in self.seen[key].unsynchronised
        ]

    def _ap_of(self, seen: Seen) -> str:
        """A probe's two bands count on one clock, unless the GUI has changed the times of either."""
        if not seen.name.endswith("-LFP") or seen.corrected:
            return ""
        ap = self.seen.get(Seen(seen.source, seen.name.removesuffix("LFP") + "AP", seen.rate).key)
        return ap.key if ap and not ap.corrected else ""


_NONE = (0, False)


def sync_lines(settings: Iterable[str]) -> dict[str, tuple[int, bool]]:
    """By each stream's key, its sync line from 1 and whether it is the main stream. GUI 0.6 began to save these."""
    found: dict[str, tuple[int, bool]] = {}
    for text in settings:
        try:
            processors = list(fromstring(text, forbid_dtd=True).iter("PROCESSOR"))
        except (ParseError, ValueError):
            continue
        sources: dict[str, str] = {}
        for processor in processors:
            for stream in processor.findall("STREAM"):
                sources.setdefault(stream.get("name", ""), processor.get("nodeId", ""))
        for node in (each for each in processors if "Record Node" in each.get("name", "")):
            for stream in (*node.findall("CUSTOM_PARAMETERS/STREAM"), *node.findall("STREAM")):
                # From GUI 1.0 it is one of the stream's parameters.
                line = next((each.attrib["sync_line"] for each in stream.iter() if each.get("sync_line")), "")
                if line.isascii() and line.isdigit() and len(line) < 4:
                    name = stream.get("name", "")
                    key = Seen(stream.get("source_node_id", sources.get(name, "")), name, 0).key
                    found.setdefault(key, (int(line) + 1, stream.get("isMainStream") == "1"))
    return found
