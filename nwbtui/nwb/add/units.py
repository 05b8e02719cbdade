"""Writes sortings into `nwb.units`, each spike at the time of its own raw sample."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count

import h5py
import numpy as np

from nwbtui.core.review import Electrode
from nwbtui.nwb.add.sorted_probe import Placement, Unsettled, place
from nwbtui.nwb.add.target import Target
from nwbtui.nwb.add.unit_columns import own_columns
from nwbtui.nwb.add.units_table import PROBE, SORTING, UNITS, Ragged, Rows, rows_in, write_table
from nwbtui.nwb.edit.electrode_table import read_electrodes
from nwbtui.nwb.edit.fields import UNKNOWN_LOCATION, locate_units
from nwbtui.recordings.sources.model import Column, Source
from nwbtui.recordings.sources.sorting import SAMPLES, Sorting

# A unit's id is its cluster number, plus this much for each probe before its own.
ID_STEP = 1_000_000


def fit_sorting(source: Source, recording: h5py.File) -> Source:
    try:
        placement = place(_sorting(source), source.name, source.options, recording)
    except Unsettled as unsettled:
        return replace(source, questions=[unsettled.question])
    role = _role(placement, read_electrodes(recording)[0])
    return replace(source, warnings=[*source.warnings, *placement.warnings], role=role)


def write_units(new: Mapping[str, Source], gone: Collection[str], target: Target) -> None:
    electrodes, groups = read_electrodes(target.recording)
    old = target.drop(UNITS) if UNITS in target.file else None
    runs = [run for run in rows_in(old, target.file) if run.text(SORTING) not in gone]
    for name, source in new.items():
        sorting = _sorting(source)
        runs.append(_rows(sorting, name, place(sorting, name, source.options, target.recording), electrodes))
    if runs:
        target.expected |= write_table(target.file, _numbered(runs, [group.name for group in groups]), old)
        locate_units(target.file)


def _role(placement: Placement, electrodes: Sequence[Electrode]) -> str:
    """A probe's shanks, or the parts of its recording, may each have been sorted alone."""
    if not placement.join:
        return ""
    rows = placement.join.streams[0].rows if placement.electrodes is None else placement.electrodes
    shanks = sorted({electrodes[row].shank or 0 for row in rows})
    return f"units of {placement.probe}, shanks {shanks}, from {placement.join.streams[0].start:.0f} s"


def _sorting(source: Source) -> Sorting:
    return next(content for content in source.contents if isinstance(content, Sorting))


def _rows(sorting: Sorting, name: str, placement: Placement, electrodes: Sequence[Electrode]) -> Rows:
    units, sites = len(sorting.ids), _sites(sorting, placement)
    columns = {
        SORTING: Column("The sorter's folder.", np.full(units, name, object)),
        "cluster_id": Column("The unit's number in that folder, as Phy shows it.", sorting.ids),
        "sampling_rate": Column("Of the samples that were sorted, in hertz.", np.full(units, placement.rate)),
    }
    if placement.join:
        own = dict.fromkeys(electrodes[row].group for row in placement.join.streams[0].rows)
        only = next(iter(own)) if len(own) == 1 else ""
        probes = [electrodes[rows[0]].group if len(rows) else only for rows in sites]
        columns[PROBE] = Column("The name of the unit's electrode group.", np.array(probes, object))
        regions = np.full(units, UNKNOWN_LOCATION, object)
        columns["location"] = Column("The brain area of the unit's first electrode.", regions)
    ragged = {"spike_times": Ragged("Seconds from the session's start.", sorting.counts, np.empty(0))}
    for key, file in sorting.per_spike.items():
        ragged[key] = Ragged(file.description, sorting.counts, file.whole()[:0].copy())
    if (rows := np.concatenate(sites)).size:
        description = "The electrodes of the unit's template, from its largest channel down."
        ragged["electrodes"] = Ragged(description, np.array([len(each) for each in sites]), rows[:0])

    def values() -> Iterator[Mapping[str, np.ndarray]]:
        if rows.size:
            yield {"electrodes": rows}
        for piece in sorting.spikes():
            samples = piece.pop(SAMPLES)
            times = placement.join.times(samples) if placement.join else samples / placement.rate
            yield {"spike_times": times, **piece}

    return Rows(sorting.ids, columns | own_columns(sorting, {PROBE, *columns}), ragged, values)


def _sites(sorting: Sorting, placement: Placement) -> list[np.ndarray]:
    """Each unit's electrodes. With no templates, Phy's table may still give the largest channel."""
    rows, none = placement.electrodes, np.empty(0, np.int64)
    if rows is None:
        return [none] * len(sorting.ids)
    rows = rows.astype(np.int64)
    if sorting.templates and sorting.templates.channels.max() < len(rows):
        return [rows[channels[channels >= 0]] for channels in sorting.templates.channels]
    numbers = sorting.sorted_file.channel_map
    if largest := sorting.columns.get("ch"):
        row_of = dict(zip(range(len(rows)) if numbers is None else numbers.tolist(), rows, strict=True))
        return [np.array([row_of[each]]) if each in row_of else none for each in largest.values.tolist()]
    return [none] * len(sorting.ids)


def _numbered(runs: Sequence[Rows], probes: Sequence[str]) -> list[Rows]:
    """Ids and order that do not depend on which sorting came first. The recording's own units keep theirs."""
    own = [run for run in runs if not run.text(SORTING)]
    added = sorted((run for run in runs if run.text(SORTING)), key=lambda run: run.text(SORTING))
    numbers = [run.ids for run in own] + [run.columns["cluster_id"].values for run in added]
    step = max(ID_STEP, 10 ** len(str(int(np.ptp(np.concatenate([[0], *numbers]))))))
    places: dict[int, Rows | None] = {0: None} if own else {}
    for run in added:
        first = probes.index(run.text(PROBE)) if run.text(PROBE) in probes else 0
        number = next(each for each in count(first, max(1, len(probes))) if each not in places)
        clusters = run.columns["cluster_id"].values.astype(np.int64)
        places[number] = replace(run, ids=clusters + number * step)
    return own + [run for _, run in sorted(places.items()) if run]
