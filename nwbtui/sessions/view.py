"""What the plots draw: the signals of an NWB file, or of a source through nwbtui's own readers."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from nwbtui.core.errors import NwbtuiError
from nwbtui.nwb.view import Noise, Signal, Site, Window, noise, positions, signals_in, signals_of, window
from nwbtui.nwb.view.alignments import alignments_of
from nwbtui.nwb.view.signals import Checkpoint
from nwbtui.nwb.view.spikes import Event, Raster, Unit, events_of, raster, units_of
from nwbtui.nwb.view.tree import Detail, Item, children_of, detail_of
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.scan import find_one

__all__ = [
    "Checkpoint",
    "Detail",
    "Event",
    "Item",
    "Noise",
    "Raster",
    "Signal",
    "Site",
    "Unit",
    "Window",
    "alignments_of",
    "children_of",
    "counterpart",
    "detail_of",
    "events_of",
    "noise",
    "positions",
    "raster",
    "signals_of",
    "source_signals",
    "units_of",
    "window",
]


def source_signals(
    source: Path, reader_options: Mapping[str, str], checkpoint: Callable[[], None] = lambda: None
) -> list[Signal]:
    """The signals of each experiment in turn. `checkpoint` raises to give up a long pass over the source."""
    found = find_one(source, reader_options)
    if found.entries:
        raise NwbtuiError(
            "source_not_shown",
            f"{source} is read by NeuroConv, so it can be shown only as NWB.",
            ["Convert it, then look at the output."],
        )
    experiments = found.load(reader_options, Ledger(lambda done, total: checkpoint()))
    return [signal for experiment in experiments for signal in signals_in(experiment)]


def counterpart(signal: Signal, others: Sequence[Signal]) -> Signal | None:
    """The same series on the other side. Experiments repeat their series' names, but seldom their lengths."""
    named = [other for other in others if other.path == signal.path]
    return min(named, key=lambda other: abs(other.length - signal.length), default=None)
