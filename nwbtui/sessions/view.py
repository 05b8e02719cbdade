"""A recording as it can be looked at: its source, through nwbtui's own readers."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from nwbtui.core.errors import NwbtuiError
from nwbtui.nwb.view import Signal, signals_in
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.scan import find_one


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
