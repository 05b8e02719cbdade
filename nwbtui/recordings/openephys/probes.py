"""Neuropixels geometry, from the settings that the plug-in saved."""

import re
import warnings
from dataclasses import replace

from nwbtui.core.errors import cause_of
from nwbtui.recordings.channels import Signal
from nwbtui.recordings.model import Electrode, Probe
from nwbtui.recordings.openephys.session import Session
from nwbtui.recordings.openephys.settings import Settings
from nwbtui.recordings.openephys.structure import ELECTRODE, StreamHeader


def is_neuropixels(stream: StreamHeader) -> bool:
    return bool(re.search("neuropix|onebox", stream.source, re.IGNORECASE)) or "Probe" in stream.name


def wired_signals(
    session: Session, stream: StreamHeader, group: str, settings: Settings | None
) -> list[Signal]:
    """The stream's signals, with an electrode for each one that is a headstage channel."""
    electrodes = [Electrode(group, signal.name) for signal in stream.signals if signal.kind == ELECTRODE]
    # `settings` has passed the size limit and the safe parser; probeinterface has neither.
    if electrodes and settings and is_neuropixels(stream):
        try:
            electrodes = _on_probe(electrodes, stream, settings)
        except Exception as error:  # probeinterface raises every kind, and the samples matter more
            session.ledger.warn(
                f"The probe geometry of {stream.name} cannot be read from {session.show(settings.path)} "
                f"({cause_of(error)}), so its electrodes have no positions."
            )
    by_name = {electrode.name: electrode for electrode in electrodes}
    return [replace(signal, electrode=by_name.get(signal.name)) for signal in stream.signals]


def _on_probe(electrodes: list[Electrode], stream: StreamHeader, settings: Settings) -> list[Electrode]:
    from probeinterface import read_openephys_neuropixels

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        layout = read_openephys_neuropixels(settings.path, stream_name=stream.folder.name)
    if layout.get_contact_count() != len(electrodes):
        raise ValueError(f"it has {layout.get_contact_count()} contacts for {len(electrodes)} channels")
    serial = str(layout.serial_number or "")
    probe = Probe(
        name=f"Neuropixels {layout.name or stream.name}",
        model=layout.model_name or None,
        manufacturer=layout.manufacturer or None,
        serial_number=serial if serial.strip("0") else None,
    )
    columns = {"contact_id": layout.contact_ids, "shank": layout.shank_ids}
    columns |= {name: layout.contact_annotations.get(name) for name in ("adc_group", "adc_sample_order")}
    placed = []
    for index, electrode in enumerate(electrodes):
        x, y = layout.contact_positions[index][:2]
        properties = {
            name: str(values[index]) if isinstance(values[index], str) else float(values[index])
            for name, values in columns.items()
            if values is not None and values[index] != ""
        }
        placed.append(
            replace(electrode, probe=probe, position_um=(float(x), float(y)), properties=properties)
        )
    return placed
