"""The NWB file around the samples. NeuroConv makes the file, its devices and its electrodes."""

import os
import uuid
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from hdmf.backends.hdf5 import H5DataIO
from hdmf.common import VectorData
from neuroconv.tools.nwb_helpers import make_nwbfile_from_metadata
from neuroconv.tools.spikeinterface import add_recording_metadata_to_nwbfile
from pynwb import NWBFile, TimeSeries
from pynwb.behavior import SpatialSeries
from pynwb.ecephys import ElectricalSeries, SpikeEventSeries
from pynwb.event import EventsTable, TimestampVectorData
from spikeinterface.core import NumpyRecording

from nwbtui import __version__
from nwbtui.core.text import printable
from nwbtui.nwb.check import checksums
from nwbtui.nwb.clocks import record
from nwbtui.nwb.clocks.table import StoredClock, table_of
from nwbtui.nwb.edit.fields import SYSTEM_DESCRIPTION, SYSTEM_NAME, UNKNOWN_LOCATION
from nwbtui.nwb.write.chunks import Layout
from nwbtui.nwb.write.contents import Added, Contents, legal_name, unique
from nwbtui.nwb.write.units import add_units
from nwbtui.recordings.model import Electrode, Events, Experiment, Series, Spikes, Unit

# Below this size, a chunk index costs more than compression saves.
COMPRESS_FROM_BYTES = 8192
COLUMN_DESCRIPTIONS = {
    "rel_x": "Position across the probe, in micrometres.",
    "rel_y": "Position along the probe, in micrometres.",
}


def empty_file(start: datetime) -> NWBFile:
    nwbfile = make_nwbfile_from_metadata(
        {
            "NWBFile": {
                "session_start_time": start.isoformat(),
                "identifier": str(uuid.uuid4()),
                "source_script": f"nwbtui {__version__} with NeuroConv {version('neuroconv')}",
                "source_script_file_name": "nwbtui",
            }
        }
    )
    nwbfile.create_device(name=SYSTEM_NAME, description=SYSTEM_DESCRIPTION)
    return nwbfile


def build_structure(
    experiment: Experiment,
    contents: Contents,
    layouts: Mapping[str, Layout],
    start: datetime,
    folder: Path,
    streams: record.Streams | None = None,
    clocks: Sequence[StoredClock] = (),
) -> NWBFile:
    """A file for `folder` whose streamed datasets are empty, for the chunk writer to fill."""
    nwbfile = _taken_over(contents.added, layouts, start, folder) if contents.added else empty_file(start)
    with_electrodes: list[Series | Spikes | Unit] = [*contents.series.values(), *contents.spikes.values()]
    with_electrodes += experiment.units
    rows = _add_electrodes(nwbfile, (each for signal in with_electrodes for each in signal.electrodes or ()))

    def arguments(path: str, description: str, electrodes: list[Electrode] | None) -> dict[str, Any]:
        given: dict[str, Any] = {"name": path.rpartition("/")[2], "description": printable(description)}
        given |= contents.scales[path]
        given |= {
            key: _empty(layouts[f"{path}/{key}"])
            for key in ("data", "timestamps")
            if f"{path}/{key}" in layouts
        }
        if electrodes:
            region = [rows[each.group, each.name] for each in electrodes]
            given["electrodes"] = nwbfile.create_electrode_table_region(
                region, "The electrode of each channel."
            )
        return given

    made: dict[str, TimeSeries] = {}
    for path, series in contents.series.items():
        given = arguments(path, series.description, series.electrodes)
        if series.electrodes:
            made[path] = ElectricalSeries(**given, filtering=series.filtering and printable(series.filtering))
        elif series.reference_frame:
            made[path] = SpatialSeries(**given, unit=series.unit, reference_frame=series.reference_frame)
        elif len(set(series.gains)) == 1:
            made[path] = TimeSeries(**given, unit=series.unit)
        else:
            raise ValueError(f"{series.name} has several gains, which a TimeSeries cannot hold")
    for path, spikes in contents.spikes.items():
        made[path] = SpikeEventSeries(**arguments(path, spikes.description, spikes.electrodes))
    for path, signal in made.items():
        if gains := contents.tables.get(f"{path}/channel_conversion"):
            signal.channel_conversion = gains.read(0, gains.shape[0])
        (nwbfile.add_stimulus if path.startswith("stimulus/") else nwbfile.add_acquisition)(signal)
    for path, events in contents.events.items():
        nwbfile.add_events_table(_events_table(path.rpartition("/")[2], events))
    if experiment.units:
        times = contents.tables[f"{contents.units_path}/spike_times"]
        add_units(
            nwbfile, contents.units_path, experiment.units, _packed(times.read(0, times.shape[0])), rows
        )

    nwbfile.add_scratch("{}", name=checksums.NAME, description="Checksums of the data, for `nwbtui verify`.")
    if streams and streams.streams:
        nwbfile.add_scratch(streams.to_json(), name=record.NAME, description=record.DESCRIPTION)
    if clocks:
        nwbfile.add_analysis(table_of(clocks))
    for name, text in experiment.settings.items():
        nwbfile.add_scratch(
            text.replace("\0", "\ufffd").encode(errors="replace").decode(),
            name=unique(legal_name(name), nwbfile.scratch),
            description=f"The acquisition software's file {printable(name)}.",
        )
    return nwbfile


def _taken_over(added: Added, layouts: Mapping[str, Layout], start: datetime, folder: Path) -> NWBFile:
    """The file that NeuroConv's interfaces have begun."""
    nwbfile = added.nwbfile
    nwbfile.fields.update(session_start_time=start, timestamps_reference_time=start)
    for path, series in added.holders.items():
        series.fields[path.rpartition("/")[2]] = _empty(layouts[path])
    kept = {record.link for _, record in added.videos}
    for each in nwbfile.all_children():
        if each.fields.get("external_file") is not None and each.external_file[0] not in kept:
            each.fields["external_file"] = [_link(Path(video), folder) for video in each.external_file]
    return nwbfile


def _link(video: Path, folder: Path) -> str:
    try:
        return Path(os.path.relpath(video, folder)).as_posix()
    except ValueError:  # On Windows, no relative path leads to another drive.
        return str(video)


def _empty(layout: Layout) -> H5DataIO:
    return H5DataIO(
        shape=layout.rows.shape,
        dtype=layout.rows.dtype,
        chunks=layout.chunk,
        compression="gzip",
        compression_opts=4,
        shuffle=layout.encoder.shuffle,
    )


def _events_table(name: str, events: Events) -> EventsTable:
    times = TimestampVectorData(
        name="timestamp", description="Seconds from the session's start.", data=_packed(events.times)
    )
    columns = [
        VectorData(name=key, description=printable(column.description), data=_packed(column.values))
        for key, column in events.columns.items()
    ]
    return EventsTable(
        name=name,
        description=printable(events.description),
        id=_packed(np.arange(len(events.times))),
        columns=[times, *columns],
    )


def _packed(values: np.ndarray) -> Any:
    if values.dtype == object:
        return values.tolist()
    return (
        values if values.nbytes < COMPRESS_FROM_BYTES else H5DataIO(values, compression="gzip", shuffle=True)
    )


def _add_electrodes(nwbfile: NWBFile, mentioned: Iterable[Electrode]) -> dict[tuple[str, str], int]:
    """Give each electrode one row, however many series use it."""
    distinct: dict[tuple[str, str], Electrode] = {}
    for electrode in mentioned:
        distinct.setdefault((electrode.group, electrode.name), electrode)
    electrodes = list(distinct.values())
    if not electrodes:
        return {}
    group_names: dict[str, str] = {}
    for group in dict.fromkeys(each.group for each in electrodes):
        group_names[group] = unique(legal_name(group), group_names.values())

    # NeuroConv reads the table from a recording's channel properties, and needs none of its samples.
    recording = NumpyRecording(np.zeros((1, len(electrodes)), np.int16), sampling_frequency=1.0)
    columns = _columns(electrodes)
    for key, values in columns.items():
        recording.set_property(key, values)
    recording.set_property("group", [group_names[each.group] for each in electrodes])
    recording.set_property("group_name", [group_names[each.group] for each in electrodes])
    recording.set_property("channel_name", [printable(each.name) for each in electrodes])
    metadata = _devices_and_groups(electrodes, group_names)
    metadata["Ecephys"]["Electrodes"] = [
        {"name": key, "description": COLUMN_DESCRIPTIONS.get(key, f"The channel's {key.replace('_', ' ')}.")}
        for key in columns
    ]
    add_recording_metadata_to_nwbfile(recording, nwbfile, metadata)
    if len(nwbfile.electrodes) != len(electrodes):
        raise ValueError("two electrodes could not be told apart")
    return {key: row for row, key in enumerate(distinct)}


def _columns(electrodes: list[Electrode]) -> dict[str, np.ndarray]:
    rows = [
        {**each.properties, **dict(zip(("rel_x", "rel_y"), each.position_um or (), strict=False))}
        for each in electrodes
    ]
    columns = {}
    for key in dict.fromkeys(key for row in rows for key in row):
        if any(isinstance(row.get(key), str) for row in rows):
            columns[key] = np.array([printable(row.get(key, "")) for row in rows])
        else:
            columns[key] = np.array([row.get(key, np.nan) for row in rows], np.float64)
    return columns


def _devices_and_groups(electrodes: list[Electrode], group_names: Mapping[str, str]) -> dict[str, Any]:
    devices: dict[str, Any] = {SYSTEM_NAME: {"name": SYSTEM_NAME}}
    models, groups = {}, {}
    for group, probe in {each.group: each.probe for each in reversed(electrodes)}.items():
        key = legal_name(probe.name) if probe else SYSTEM_NAME
        if probe and key not in devices:
            devices[key] = {"name": key, "description": printable(f"The probe {probe.model or probe.name}.")}
            if probe.serial_number:
                devices[key]["serial_number"] = printable(probe.serial_number)
            if probe.model and probe.manufacturer:
                model = legal_name(probe.model)
                devices[key]["device_model_metadata_key"] = model
                models[model] = {
                    "name": model,
                    "manufacturer": printable(probe.manufacturer),
                    "model_number": printable(probe.model),
                    "description": "The probe's model, as the recording's own files give it.",
                }
        groups[group] = {
            "name": group_names[group],
            "description": printable(f"The electrodes of {group}."),
            "location": UNKNOWN_LOCATION,
            "device_metadata_key": key,
        }
    return {"Devices": devices, "DeviceModels": models, "Ecephys": {"ElectrodeGroups": groups}}
