"""A Trodes recording's packets. Each has its sample's number, which Neo does not read."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from nwbtui.core.errors import malformed
from nwbtui.nwb.neuroconv_formats.lazy import Reader
from nwbtui.recordings.catalogue.entry import read_at
from nwbtui.recordings.clock import Clock, Runs
from nwbtui.recordings.model import Regular, Rows
from nwbtui.recordings.receipt import Ledger

INTERFACE = "SpikeGadgetsRecordingInterface"
SYNC_BYTE = 0x55
_SCALES = ("gain_to_uV", "offset_to_uV", "physical_unit", "gain_to_physical_unit", "offset_to_physical_unit")


def mend(interface: Any, path: Path) -> None:
    """Trodes can save the channels that are in no nTrode too. Neo leaves no room for them in a packet."""
    from spikeinterface import NumpyRecording

    listed = interface.recording_extractor
    neo = listed.neo_reader
    settings, first = _settings(neo), neo._timestamp_byte + 4
    channels = int(settings["numChannels"])
    if channels == listed.get_num_channels() or _begin_in_step(neo._raw_memmap):
        return
    whole = (path.stat().st_size - neo._raw_memmap.offset) // (width := first + 2 * channels)
    packets = np.memmap(path, np.uint8, "r", neo._raw_memmap.offset, (whole, width))
    chip = int(settings.get("chanPerChip", 32))
    if channels % chip or not _begin_in_step(packets):
        return
    # The headstage's chips take turns.
    numbers = [str(number) for number in np.arange(channels).reshape(-1, chip).T.ravel()]
    names = dict(zip(listed.get_channel_ids(), listed.get_property("channel_name"), strict=True))
    recording = NumpyRecording(
        [packets[:, first:].view("<i2")], listed.sampling_frequency, channel_ids=numbers
    )
    recording.set_property("channel_name", [str(names.get(each, f"chan{each}")) for each in numbers])
    if all(len(set(values)) == 1 for key in _SCALES if (values := listed.get_property(key)) is not None):
        for key in set(_SCALES) & set(listed.get_property_keys()):
            recording.set_property(key, np.repeat(listed.get_property(key)[:1], channels))
    neo._raw_memmap = packets
    recording.neo_reader, recording.stream_id = neo, listed.stream_id
    interface.recording_extractor = recording


def _settings(neo: Any) -> dict[str, str]:
    """The attributes of the header's sections. Neo has parsed the same text, and keeps few of them."""
    header = ElementTree.fromstring(read_at(Path(neo.filename), 0, neo._raw_memmap.offset))
    sections = ("GlobalConfiguration", "HardwareConfiguration", "SpikeConfiguration")
    return {key: value for each in header if each.tag in sections for key, value in each.attrib.items()}


def _begin_in_step(packets: np.ndarray) -> bool:
    return bool((packets[:100, 0] == SYNC_BYTE).all())


def start_in(path: Path) -> datetime | None:
    """The header pairs the computer's clock with a sample's number. The first packet may come a little later."""
    from neo.rawio import SpikeGadgetsRawIO

    neo = SpikeGadgetsRawIO(str(path))
    neo.parse_header()
    settings = _settings(neo)
    milliseconds, tick = (
        settings.get(key, "").strip() for key in ("systemTimeAtCreation", "timestampAtCreation")
    )
    if not (milliseconds.isdecimal() and tick.isdecimal() and len(neo._raw_memmap)):
        return None
    first = int.from_bytes(neo._raw_memmap[0, neo._timestamp_byte :][:4].tobytes(), "little")
    return datetime.fromtimestamp(int(milliseconds) / 1000 + (first - int(tick)) / neo._sampling_rate, UTC)


def packet_clock(recording: Any, segment: int, reader: Reader, ledger: Ledger) -> Regular | Rows:
    packets, place = recording.neo_reader._raw_memmap, recording.neo_reader._timestamp_byte

    def read(start: int, stop: int) -> np.ndarray:
        ledger.working(start * packets.shape[1], packets.size)
        if (packets[start:stop, 0] != SYNC_BYTE).any():
            raise malformed(reader.place, "its packets are damaged, or not of the size that its header gives")
        return np.ascontiguousarray(packets[start:stop, place : place + 4]).view("<u4")[:, 0]

    runs = Runs.of(reader.rows((len(packets),), np.uint32, read), len(packets))
    if runs.known < len(packets):
        raise malformed(reader.place, "its packets' timestamps are not a clock")
    clock = Clock.counted(runs, len(packets), float(recording.get_sampling_frequency()))
    for fault in clock.faults(clock.first):
        ledger.lost(f"{reader.place.name} {fault}")
    return clock.times(clock.first)


def unfinished_bytes(recording: Any, path: Path) -> int:
    packets = recording.neo_reader._raw_memmap
    return int(path.stat().st_size - packets.offset - packets.size)
