"""Neuropixels geometry, from the settings that the plug-in saved."""

import re
from dataclasses import replace
from functools import partial
from xml.etree.ElementTree import Element, tostring

from defusedxml.ElementTree import fromstring

from nwbtui.recordings.channels import Signal
from nwbtui.recordings.header_text import read_header_text
from nwbtui.recordings.model import Electrode, Probe
from nwbtui.recordings.neuropixels import contacts_of, layout_of
from nwbtui.recordings.openephys.layout import Session
from nwbtui.recordings.openephys.settings import Settings
from nwbtui.recordings.openephys.structure import ELECTRODE, StreamHeader

_MAP, _NODE = "Channel Map", "Record Node"


class _MisfitError(Exception):
    """Says in the lab's words why the settings do not place the channels."""


def is_neuropixels(stream: StreamHeader) -> bool:
    return bool(re.search("neuropix|onebox", stream.source, re.IGNORECASE)) or "Probe" in stream.name


def wired_signals(
    session: Session, stream: StreamHeader, group: str, settings: Settings | None
) -> list[Signal]:
    """The stream's signals, with an electrode for each one that is a headstage channel."""
    electrodes = [Electrode(group, signal.name) for signal in stream.signals if signal.kind == ELECTRODE]
    if electrodes and settings and is_neuropixels(stream):
        try:
            electrodes = _on_probe(electrodes, stream, settings)
        except Exception as error:  # probeinterface raises every kind, and the samples matter more
            cause = (
                str(error) if isinstance(error, _MisfitError) else "it names an unknown probe or is damaged"
            )
            session.ledger.warn(
                f"The probe geometry of {stream.name} cannot be read from {session.show(settings.path)}, "
                f"as {cause}, so its electrodes have no positions."
            )
    by_name = {electrode.name: electrode for electrode in electrodes}
    return [replace(signal, electrode=by_name.get(signal.name)) for signal in stream.signals]


def _on_probe(electrodes: list[Electrode], stream: StreamHeader, settings: Settings) -> list[Electrode]:
    """probeinterface takes every Record Node for one, and a stream's map for another's. It is shown neither."""
    from probeinterface import read_openephys_neuropixels

    root = fromstring(read_header_text(settings.path), forbid_dtd=True)
    chains = root.findall("SIGNALCHAIN")
    steps = _steps_to_disk(chains, stream)
    for chain in chains:
        chain[:] = [each for each in chain if not (_is(each, _MAP) or _is(each, _NODE))]
    read = partial(read_openephys_neuropixels, stream_name=stream.folder.name)
    layout = layout_of(read, "settings.xml", tostring(root))
    contacts = contacts_of(layout)
    columns = list(range(len(contacts) + 1))  # a sync channel may follow the contacts
    for step in steps:
        columns = _passed_on(step, stream.name, columns)
    saved = [contacts[column] for column in columns if column < len(contacts)]
    if len(saved) != len(electrodes):
        raise _MisfitError(f"it has {len(saved)} contacts for {len(electrodes)} channels")
    serial = str(layout.serial_number or "")
    probe = Probe(
        name=f"Neuropixels {layout.name or stream.name}",
        model=layout.model_name or None,
        manufacturer=layout.manufacturer or None,
        serial_number=serial if serial.strip("0") else None,
    )
    return [replace(each, probe=probe, **place) for each, place in zip(electrodes, saved, strict=True)]


def _is(processor: Element, kind: str) -> bool:
    return kind in processor.get("name", "")


def _steps_to_disk(chains: list[Element], stream: StreamHeader) -> list[Element]:
    """The Channel Maps that the stream went through, and then the Record Node that wrote it."""
    steps: list[Element] = []
    for chain in chains:
        ids = [each.get("nodeId", each.get("NodeId")) for each in chain]
        if stream.node_id in ids:
            node = ids.index(stream.node_id)
            steps = [
                *(each for each in chain[:node] if _is(each, _MAP) and _carries(each, stream)),
                chain[node],
            ]
    if stream.history.count(_MAP) > sum(_is(each, _MAP) for each in steps):
        raise _MisfitError(
            f"its channels were put in order by a {_MAP} on another branch of the signal chain"
        )
    return steps


def _carries(processor: Element, stream: StreamHeader) -> bool:
    """Before GUI 0.6, a processor does not list its streams."""
    names = [each.get("name") for each in processor.findall("STREAM")]
    return not names or stream.name in names


def _passed_on(processor: Element, stream: str, columns: list[int]) -> list[int]:
    own = processor.findall("CUSTOM_PARAMETERS/STREAM")
    if not _is(processor, _MAP):
        state = next((each.get("recording_state", "") for each in own if each.get("name") == stream), "")
        if re.fullmatch("[01]+", state):
            return [column for column, saved in zip(columns, state, strict=False) if saved == "1"]
        # From GUI 1.0, a parameter lists the channels that are not saved, counted from 1.
        unsaved = [
            number
            for each in processor.findall("STREAM")
            if each.get("name") == stream
            for parameters in each.findall("PARAMETERS")
            for number in parameters.get("channels", "").split(",")
        ]
        return [column for number, column in enumerate(columns, 1) if str(number) not in unsaved]
    for listed, order in zip(processor.findall("STREAM"), own, strict=False):
        if listed.get("name") == stream:
            if listed.find("PARAMETERS[@enable_stream='0']") is not None:
                return columns
            return [
                columns[int(each.attrib["index"])]
                for each in order.findall("CH")
                if each.get("enabled") != "0"
            ]
    raise ValueError(f"its {_MAP} does not give the order of this stream")
