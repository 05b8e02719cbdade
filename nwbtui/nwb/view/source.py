"""The signals of a source recording, named as the NWB file will name them."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace

import numpy as np

from nwbtui.nwb.view.signals import EdgeTable, Opened, Signal, Site, electrodes_first, is_ttl, span_of
from nwbtui.nwb.write.contents import contents_of
from nwbtui.recordings.model import Events, Experiment, Regular, Series


def signals_in(experiment: Experiment) -> list[Signal]:
    """The series that nwbtui's own reader gave. What only NeuroConv can read is left out."""
    contents = contents_of(replace(experiment, parts=[], spikes=[]))
    edges = [_edge_table(each) for each in contents.events.values() if is_ttl(each.name, list(each.columns))]
    return electrodes_first(
        [
            _signal(path, series, experiment.label, edges)
            for path, series in contents.series.items()
            if series.samples.shape[0] and len(series.samples.shape) <= 2
        ]
    )


def _edge_table(events: Events) -> EdgeTable:
    lines, states = (events.columns.get(key) for key in ("line", "state"))
    return EdgeTable(events.name, events.times, lines and lines.values, states and states.values)


def _signal(path: str, series: Series, label: str, edges: list[EdgeTable]) -> Signal:
    def samples(start: int, stop: int, channels: Sequence[int]) -> np.ndarray:
        return series.samples.read(start, stop).reshape(-1, width)[:, list(channels)]

    length, width = (*series.samples.shape, 1)[:2]
    if isinstance(series.times, Regular):
        times, rate = None, series.times.rate
        start, stop = series.times.start, series.times.start + length / series.times.rate
    else:
        times, rate = series.times, None
        start, stop = span_of(series.times, length)
    name, electrodes = path.rpartition("/")[2], series.electrodes or []
    return Signal(
        name=f"{name} ({label.strip('_')})" if label else name,
        path=path,
        unit=series.unit,
        length=length,
        channels=[each.name for each in electrodes] or [str(number) for number in range(width)],
        start=start,
        stop=stop,
        rate=rate,
        gains=np.broadcast_to(np.asarray(series.gains, float), width),
        offset=series.offset,
        has_electrodes=bool(electrodes),
        sites=[
            Site(at, each.group, *each.position_um) for at, each in enumerate(electrodes) if each.position_um
        ],
        open=lambda: nullcontext(Opened(samples, times, edges)),
    )
