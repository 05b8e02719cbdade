"""A simulated session, laid out as Open Ephys GUI 0.6 writes one."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

import numpy as np

from nwbtui.core.errors import unwritable

RATE = 30_000
FIRST_SAMPLE = 12 * RATE  # Record is pressed a little after Play
START = datetime(2024, 3, 5, 19, 30, 15, 250_000, tzinfo=UTC)
RIG_DATE = "5 Mar 2024 14:30:15"  # the same moment at -05:00
MICROVOLTS_PER_COUNT = 0.195
NOISE_COUNTS = 61  # 12 µV
SPIKES_PER_SECOND = 8
SOURCE = "Acquisition Board"
STREAM = "Rhythm Data"
STREAM_FOLDER = "Acquisition_Board-100.Rhythm Data"

NOTES = """\
# Demo session

These data are simulated. No animal was recorded.

Subject ID: demo-01
Species: mouse
Sex: female
Strain: C57BL/6J
Location: CA1
Session ID: demo-session-01
Description: Simulated spikes on noise, with one TTL pulse a second
Experiment description: A simulated recording for trying nwbtui
Keywords: simulated, demo
"""

SETTINGS = f"""\
<?xml version="1.0" encoding="UTF-8"?>

<SETTINGS>
  <INFO>
    <VERSION>0.6.7</VERSION>
    <PLUGIN_API_VERSION>8</PLUGIN_API_VERSION>
    <DATE>{RIG_DATE}</DATE>
    <OS>Simulated</OS>
  </INFO>
  <SIGNALCHAIN>
    <PROCESSOR name="{SOURCE}" insertionPoint="0" pluginName="{SOURCE}" type="4" nodeId="100"/>
    <PROCESSOR name="Record Node" insertionPoint="1" pluginName="Record Node" type="0" nodeId="101"/>
  </SIGNALCHAIN>
</SETTINGS>
"""


def write_demo(folder: Path, *, channels: int = 16, seconds: float = 10) -> Path:
    """Make the session as `folder`. The same arguments give the same bytes. Its notes lack the age."""
    frames = max(1, round(seconds * RATE))
    node = folder / "Record Node 101"
    recording = node / "experiment1" / "recording1"
    sync_messages = (
        f"Software Time (milliseconds since midnight Jan 1st 1970 UTC): {round(START.timestamp() * 1000)}\n"
        f"Start Time for {SOURCE} (100) - {STREAM} @ {RATE} Hz: {FIRST_SAMPLE}\n"
    )
    try:
        _write_stream(recording / "continuous" / STREAM_FOLDER, channels, frames)
        _write_events(recording / "events", frames)
        for path, text in {
            folder / "notes.md": NOTES,
            node / "settings.xml": SETTINGS,
            recording / "sync_messages.txt": sync_messages,
            recording / "structure.oebin": json.dumps(_structure(channels), indent=2),
        }.items():
            path.write_bytes(text.encode())
    except OSError as error:
        raise unwritable(folder, error) from None
    return folder


def _write_stream(folder: Path, channels: int, frames: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with (
        (folder / "continuous.dat").open("wb") as samples,
        (folder / "sample_numbers.npy").open("wb") as numbers,
        (folder / "timestamps.npy").open("wb") as stamps,
    ):
        _begin_npy(numbers, "<i8", frames)
        _begin_npy(stamps, "<f8", frames)
        first = FIRST_SAMPLE
        for block in _signal(channels, frames):
            counted = np.arange(first, first + len(block), dtype="<i8")
            samples.write(block.data)
            numbers.write(counted.data)
            stamps.write((counted / RATE).astype("<f8").data)
            first += len(block)


def _begin_npy(file: BinaryIO, descr: str, length: int) -> None:
    np.lib.format.write_array_header_1_0(file, {"descr": descr, "fortran_order": False, "shape": (length,)})


def _signal(channels: int, frames: int) -> Iterator[np.ndarray]:
    random = np.random.default_rng(2024)
    # Drawing from a table of normal values is several times faster than making each one.
    noise = np.rint(random.normal(0, NOISE_COUNTS, 1 << 16)).astype("<i2")
    ticks = np.arange(48)
    waveform = 0.35 * np.exp(-(((ticks - 24) / 8) ** 2)) - np.exp(-(((ticks - 12) / 3) ** 2))
    spikes = np.rint(random.uniform(400, 1100, (channels, 1)) * waveform).astype("<i2")
    step = max(1024, 2_000_000 // channels)
    for start in range(0, frames, step):
        length = min(step, frames - start)
        block = noise.take(random.integers(0, 1 << 16, (length, channels), dtype=np.uint16))
        if length > len(ticks):
            number = random.poisson(SPIKES_PER_SECOND * channels * length / RATE)
            where = random.integers(0, channels, number)
            when = random.integers(0, length - len(ticks), number)
            block[when[:, None] + ticks, where[:, None]] += spikes[where]
        yield block


def _write_events(folder: Path, frames: int) -> None:
    rises = np.arange(RATE // 2, frames - RATE // 10, RATE)
    high = np.tile([True, False], len(rises))
    _write_table(
        folder / STREAM_FOLDER / "TTL",
        np.column_stack([rises, rises + RATE // 10]).reshape(-1),
        states=np.where(high, 1, -1).astype("<i2"),
        full_words=high.astype("<u8"),
    )
    _write_table(
        folder / "MessageCenter",
        np.array([frames // 20, frames // 2]),
        text=np.array([b"Simulated baseline begins", b"Simulated stimulus begins"], "S513"),
    )


def _write_table(folder: Path, rows: np.ndarray, **columns: np.ndarray) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    numbers = (rows + FIRST_SAMPLE).astype("<i8")
    for name, values in {"sample_numbers": numbers, "timestamps": numbers / RATE, **columns}.items():
        np.save(folder / f"{name}.npy", values)


def _structure(channels: int) -> dict[str, object]:
    stream = {"sample_rate": float(RATE), "stream_name": STREAM}
    channel = {
        "description": "Headstage channel",
        "identifier": "",
        "history": f"{SOURCE} -> Record Node",
        "bit_volts": MICROVOLTS_PER_COUNT,
        "units": "uV",
    }
    continuous = {
        "folder_name": f"{STREAM_FOLDER}/",
        **stream,
        "source_processor_name": SOURCE,
        "source_processor_id": 100,
        "recorded_processor": "Record Node",
        "recorded_processor_id": 101,
        "num_channels": channels,
        "channels": [{"channel_name": f"CH{index + 1}", **channel} for index in range(channels)],
    }
    ttl = {
        "folder_name": f"{STREAM_FOLDER}/TTL/",
        "channel_name": "Rhythm FPGA TTL Input",
        "description": "Events on digital input lines of a Rhythm FPGA device",
        "identifier": "rhythm-fpga-device.events",
        **stream,
        "type": "int16",
        "source_processor": SOURCE,
        "initial_state": 0,
    }
    messages = {
        "folder_name": "MessageCenter/",
        "channel_name": "Messages",
        "description": "Broadcasts messages from the MessageCenter",
        "identifier": "messagecenter.events",
        **stream,
        "type": "string",
        "source_processor": "Message Center",
    }
    return {"GUI version": "0.6.7", "continuous": [continuous], "events": [ttl, messages], "spikes": []}
