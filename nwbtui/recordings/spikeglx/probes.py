"""Neuropixels geometry, from a `.meta` file's part number and readout table."""

import re
from dataclasses import replace
from functools import lru_cache
from typing import Any

from nwbtui.recordings.channels import Signal
from nwbtui.recordings.model import Probe
from nwbtui.recordings.neuropixels import contacts_of, layout_of
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.spikeglx.runs import Stream
from nwbtui.recordings.spikeglx.signals import Channel

MAKER = "imec"
MOST_TABLE_CHARACTERS = 1_000_000

_OPTION_4_ENTRY = re.compile(r"\(([0-9]{1,3}) ([0-9]) ")


def on_probe(
    stream: Stream, channels: list[Channel], ledger: Ledger, first_release: bool = False
) -> list[Signal]:
    """The signals, with each electrode on its probe and at its contact."""
    signals = [channel.signal for channel in channels]
    if not stream.pair.band or not any(signal.electrode for signal in signals):
        return signals
    tags = stream.meta.tags
    serial = tags.get("imDatPrb_sn") or tags.get("imProbeSN") or ""
    probe = Probe(
        name=f"Neuropixels {stream.pair.device}",
        model=tags.get("imDatPrb_pn") or ("Phase 3A" if "imProbeOpt" in tags else None),
        manufacturer=MAKER,
        serial_number=serial if serial.strip("0") else None,
    )
    places = _places(stream, channels, ledger, first_release)
    return [
        replace(signal, electrode=signal.electrode and replace(signal.electrode, probe=probe, **place))
        for signal, place in zip(signals, places, strict=True)
    ]


def _places(
    stream: Stream, channels: list[Channel], ledger: Ledger, first_release: bool
) -> list[dict[str, Any]]:
    tags, nowhere = stream.meta.tags, [dict[str, Any]()] * len(channels)
    if not first_release and (tags.get("imIsSvyRun") == "true" or tags.get("svySBTT")):
        ledger.warn(
            f"{stream.pair.run} is a survey run, in which the channels of {stream.pair.device} move from bank to "
            "bank, so its electrodes have no positions. ~svySBTT in the kept .meta says when each bank was read."
        )
        return nowhere
    wanted = {tag: tags[tag] for tag in ("imDatPrb_pn", "imProbeOpt", "imroTbl") if tag in tags}
    if wanted.get("imProbeOpt") == "4" and "imroTbl" in wanted and not first_release:
        wanted["imroTbl"] = _OPTION_4_ENTRY.sub(_in_full_banks, wanted["imroTbl"])
    try:
        contacts = _contacts("".join(f"{tag}={value}\n" for tag, value in wanted.items()))
        return [contacts[each.number] if each.signal.electrode else {} for each in channels]
    except Exception:  # probeinterface raises every kind, and the samples matter more
        if not first_release and (mapped := _from_geometry_map(stream, channels)):
            return mapped
        ledger.warn(
            f"The probe geometry cannot be read from {stream.pair.meta.name}, which names an unknown probe "
            "or is damaged, so its electrodes have no positions."
        )
        return nowhere


def _in_full_banks(entry: re.Match[str]) -> str:
    """A bank of a 3A option 4 probe has 276 contacts, and probeinterface takes every bank for 384."""
    bank, channel = divmod(int(entry[2]) * 276 + int(entry[1]), 384)
    return f"({channel} {bank} "


def _from_geometry_map(stream: Stream, channels: list[Channel]) -> list[dict[str, Any]] | None:
    """SpikeGLX's own map: "(part,shanks,shank pitch,shank width)", then "(shank:x:y:used)" for each saved channel."""
    try:
        header, *entries = stream.meta.table("snsGeomMap")
        pitch = float(header.split(",")[2])
        sites = [(int(shank), float(x), float(y)) for shank, x, y, _ in (each.split(":") for each in entries)]
    except (ValueError, IndexError):
        return None
    if len(sites) != sum(each.signal.electrode is not None for each in channels):
        return None
    places = (
        {"position_um": (shank * pitch + x, y), "properties": {"shank": str(shank)}} for shank, x, y in sites
    )
    return [next(places) if each.signal.electrode else {} for each in channels]


@lru_cache(maxsize=16)
def _contacts(tags: str) -> list[dict[str, Any]]:
    """Every readout channel's contact.

    probeinterface takes a subset of LF channels for no channels at all. So it is given a header in
    which every channel is saved.
    """
    from probeinterface import read_spikeglx

    if len(tags) > MOST_TABLE_CHARACTERS:
        raise ValueError("its imroTbl is longer than any probe's")
    header = f"{tags}nSavedChans=16384\nsnsSaveChanSubset=all\n".encode("ascii", "replace")
    return contacts_of(layout_of(read_spikeglx, "probe.meta", header))
