"""Neuropixels geometry, from a `.meta` file's part number and readout table."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

from nwbtui.core.errors import cause_of
from nwbtui.recordings.channels import Signal
from nwbtui.recordings.model import Probe
from nwbtui.recordings.neuropixels import contacts_of, layout_of
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.spikeglx.runs import Stream
from nwbtui.recordings.spikeglx.signals import Channel

MAKER = "imec"
MOST_TABLE_CHARACTERS = 1_000_000


def on_probe(stream: Stream, channels: list[Channel], ledger: Ledger) -> list[Signal]:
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
    wanted = ("imDatPrb_pn", "imProbeOpt", "imroTbl")
    try:
        contacts = _contacts("".join(f"{tag}={tags[tag]}\n" for tag in wanted if tag in tags))
        places = [contacts[each.number] if each.signal.electrode else {} for each in channels]
    except Exception as error:  # probeinterface raises every kind, and the samples matter more
        ledger.warn(
            f"The probe geometry cannot be read from {stream.pair.meta.name} ({cause_of(error)}), "
            "so its electrodes have no positions."
        )
        places = [{}] * len(signals)
    return [
        replace(signal, electrode=signal.electrode and replace(signal.electrode, probe=probe, **place))
        for signal, place in zip(signals, places, strict=True)
    ]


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
