"""A NeuroScope session's spikes, events and positions, which are nearly all text."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from nwbtui.core.errors import malformed
from nwbtui.core.text import count
from nwbtui.recordings.cluster_numbers import content_of, numbers_in, read_clu
from nwbtui.recordings.header_text import read_header_text
from nwbtui.recordings.listing import size_of
from nwbtui.recordings.model import Column, Electrode, Events, Experiment, Regular, Series, Spikes
from nwbtui.recordings.neuroscope.parameters import NO_GROUP, Parameters
from nwbtui.recordings.pieces import piece_rows
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.rows import ComputedRows, array_rows
from nwbtui.recordings.vendor import in_time, units_of, unless_damaged

NOT_SEEN = -1

_EVENT = re.compile(r"\s*([-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d{1,2})?)(?:\s+(.*?))?\s*")


def stored_type(parameters: Parameters) -> np.dtype[np.signedinteger]:
    return np.dtype("<i4" if parameters.bits > 16 else "<i2")


def electrodes_of(parameters: Parameters, channels: list[int]) -> list[Electrode]:
    grouped = parameters.electrodes()
    return [grouped.get(each) or Electrode(NO_GROUP, str(each)) for each in channels]


def add_spike_group(
    number: int,
    files: Mapping[str, Path],
    parameters: Parameters,
    rate: float,
    experiment: Experiment,
    ledger: Ledger,
) -> None:
    """`files` has the group's res, and perhaps its clu and spk."""
    ticks = numbers_in(content_of(files["res"]), files["res"])
    ledger.converted(files["res"])
    clusters, meanings = np.zeros(len(ticks), int), {0: "unsorted"}
    if clu := files.get("clu"):
        with unless_damaged(clu, ledger):
            clusters, meanings = read_clu(clu, len(ticks)), {}
            ledger.converted(clu)
    (channels, samples), order = parameters.spike_group(number), in_time(ticks, files["res"], ledger)
    times, electrodes = ticks[order] / rate, electrodes_of(parameters, channels)
    experiment.units += units_of(f"Spike group {number}", times, clusters[order], electrodes, rate, meanings)
    if not (spk := files.get("spk")) or not len(ticks):
        return
    stored = stored_type(parameters)
    size = len(channels) * samples * stored.itemsize
    if not parameters.gain or not size:
        ledger.left_behind(spk, "no XML file gives its gain and the size of its waveforms")
        return
    if size * len(ticks) != size_of(spk):
        expected = f"{count(len(ticks), 'waveform')} of {count(len(channels), 'channel')}"
        ledger.lost(f"{spk} does not hold {expected}: it is cut short, or the XML file has changed since.")
        return
    rows = piece_rows(spk, order * size, stored, (samples, len(channels)))
    waveforms = ComputedRows(
        (len(ticks), len(channels), samples),
        rows.dtype,
        lambda start, stop: rows.read(start, stop).swapaxes(1, 2).copy(),
    )
    about, gains = (
        f"The waveform of each spike in {spk.name}. The units table has its cluster.",
        [parameters.gain],
    )
    experiment.spikes.append(
        Spikes(f"Spikes_group{number}", about, times, waveforms, gains * len(channels), electrodes)
    )
    ledger.converted(spk)


def add_events(name: str, path: Path, experiment: Experiment, ledger: Ledger) -> None:
    """Each line is a time in milliseconds, and a description."""
    lines = [_EVENT.fullmatch(line) for line in read_header_text(path).splitlines() if line.strip()]
    if found := [each for each in lines if each]:
        times = np.array([float(each[1]) for each in found]) / 1000
        order, labels = np.argsort(times, kind="stable"), np.array([each[2] or "" for each in found], object)
        columns = {"label": Column("The event's description.", labels[order])}
        experiment.events.append(
            Events(f"Events_{name}", f"The events of {path.name}.", times[order], columns)
        )
    if len(found) < len(lines):
        ledger.left_behind(path, f"converted but for {count(len(lines) - len(found), 'line')} with no time")
    ledger.converted(path)


def add_positions(path: Path, rate: float, experiment: Experiment, ledger: Ledger) -> None:
    """Each line has an x and a y for each light."""
    try:
        places = np.array([line.split() for line in content_of(path).splitlines() if line.strip()], float)
    except ValueError:
        raise malformed(path, "its lines are not rows of numbers of one length") from None
    if places.ndim != 2 or places.shape[1] % 2:
        raise malformed(path, "its lines are not pairs of x and y")
    for light, own in enumerate(
        np.hsplit(np.where(places == NOT_SEEN, np.nan, places), places.shape[1] // 2), 1
    ):
        about = (
            f"The x and y of light {light} in {path.name}, NaN where it was not seen. The file names no unit."
        )
        series = Series(
            f"Position_{light}", about, array_rows(own.copy()), Regular(0, rate), [1.0] * 2, "unknown"
        )
        experiment.series.append(series)
    ledger.converted(path)
