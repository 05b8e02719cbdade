"""Neuropixels geometry, from a `.meta` file's part number and readout table."""

import tempfile
import warnings
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from nwbtui.core.errors import cause_of
from nwbtui.recordings.channels import Signal
from nwbtui.recordings.ledger import Ledger
from nwbtui.recordings.model import Probe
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

    probeinterface reads only files, and takes a subset of LF channels for no channels at all. So it is
    given a file in which every channel is saved.
    """
    from probeinterface import read_spikeglx

    if len(tags) > MOST_TABLE_CHARACTERS:
        raise ValueError("its imroTbl is longer than any probe's")
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        path = Path(folder) / "probe.meta"
        path.write_text(f"{tags}nSavedChans=16384\nsnsSaveChanSubset=all\n", "ascii", "replace")
        layout = read_spikeglx(path)
    columns = {"contact_id": layout.contact_ids, "shank": layout.shank_ids}
    columns |= {name: layout.contact_annotations.get(name) for name in ("adc_group", "adc_sample_order")}
    return [
        {
            "position_um": (float(position[0]), float(position[1])),
            "properties": {
                name: str(values[index]) if isinstance(values[index], str) else float(values[index])
                for name, values in columns.items()
                if values is not None and values[index] != ""
            },
        }
        for index, position in enumerate(layout.contact_positions)
    ]
