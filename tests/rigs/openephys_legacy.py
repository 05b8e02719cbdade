"""Writes legacy Open Ephys folders to the published format, sharing no code with the reader.

`old` is the layout of GUI 0.3 to 0.5, and otherwise it is that of 0.6 and 1.x.
"""

import struct
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path

import numpy as np

from tests.rigs.openephys import ADC_VOLTS, AUX_VOLTS, MICROVOLTS, MONTHS, START
from tests.rigs.truth import Trace, Truth

RATE = 30_000
RECORD_BYTES = 2070
# The first sample number of each record, for each recording.
PAUSED = (60_000 + 1024 * np.arange(4), 300_000 + 1024 * np.arange(3))
UNPAUSED = (60_000 + 1024 * np.arange(8),)


@dataclass
class Written:
    """`traces` has one Trace for each recording, by channel. Events and spikes are at the same `times`."""

    path: Path
    files: dict = field(default_factory=dict)
    traces: dict = field(default_factory=dict)
    times: np.ndarray = None
    waveforms: np.ndarray = None


def header(date, old=True, **fields):
    fields = {"version": 0.4 if old else 0.6, "header_bytes": 1024, "date_created": f"'{date}'"} | fields
    lines = ["header.format = 'Open Ephys Data Format'; \n"]
    return (
        "".join(lines + [f"header.{key} = {value};\n" for key, value in fields.items()]).ljust(1024).encode()
    )


def channel_header(date, name, gain, old=True):
    return header(date, old, channel=f"'{name}'", sampleRate=RATE, blockLength=1024, bitVolts=gain)


def records(numbers, recording, samples):
    rows = np.empty(len(numbers), "<i8, <u2, <u2, (1024,)>i2, (10,)u1")
    rows["f0"], rows["f1"], rows["f2"] = numbers, 1024, recording
    rows["f3"], rows["f4"] = samples.reshape(-1, 1024), [0, 1, 2, 3, 4, 5, 6, 7, 8, 255]
    return rows.tobytes()


def write_node(
    folder,
    *,
    old=False,
    experiment=1,
    channels=4,
    aux=0,
    adc=0,
    recordings=UNPAUSED,
    clock=None,
    time=None,
    seed=0,
):
    """The rig is at -05:00. `clock` gives the synchronised seconds of sample numbers; `time` is the headers'."""
    folder.mkdir(parents=True, exist_ok=True)
    written, random = Written(folder), np.random.default_rng([seed, experiment])
    clock = clock or (lambda numbers: numbers / RATE)
    zero, began = clock(recordings[0][0]), START + timedelta(hours=experiment - 1)
    local, end = began - timedelta(hours=5), f"_{experiment}" if experiment > 1 else ""
    day = f"{local.day}-{MONTHS[local.month - 1]}-{local.year}"
    unpadded = f"{local.hour}{local.minute}{local.second}"
    date = f"{day} {time or (unpadded if old else f'{local:%H:%M:%S}')}"
    stem, listed = "100" if old else "100_RhythmData", [""] * len(recordings)
    for prefix, number, gain in (
        ("CH", channels, MICROVOLTS),
        ("AUX", aux, AUX_VOLTS),
        ("ADC", adc, ADC_VOLTS),
    ):
        for name in (f"{prefix}{each + 1}" for each in range(number)):
            path = written.files[name] = folder / f"{stem}_{name}{end}.continuous"
            content = channel_header(date, name, gain, old)
            for index, firsts in enumerate(recordings):
                listed[index] += (
                    f'<CHANNEL name="{name}" bitVolts="{gain}" filename="{path.name}" position="{len(content)}"/>'
                )
                samples = random.integers(-2000, 2000, 1024 * len(firsts)).astype(np.int16)
                content += records(firsts, index, samples)
                times = clock((firsts[:, None] + np.arange(1024)).ravel()) - zero
                volts = gain * 1e-6 if prefix == "CH" else gain
                written.traces.setdefault(name, []).append(Trace(samples, times, volts, 0.0, prefix == "CH"))
            path.write_bytes(content)

    moments = [
        (int(firsts[0]) + 500 * step, n) for n, firsts in enumerate(recordings) for step in (1, 2, 3, 4)
    ]
    written.times = clock(np.array([number for number, _ in moments])) - zero
    events = folder / (f"all_channels{end}.events" if old else f"{stem}{end}.events")
    edges = (struct.pack("<qhBBBBH", at, 0, 3, 100, 1 - n % 2, 0, rec) for n, (at, rec) in enumerate(moments))
    events.write_bytes(header(date, old, sampleRate=RATE) + b"".join(edges))

    spikes = folder / (f"STp110.0n0{end}.spikes" if old else f"Stereotrode1_RhythmData{end}.spikes")
    written.waveforms = random.integers(-900, 900, (len(moments), 2, 40))
    content = header(date, old, electrode="'Stereotrode 1'", num_channels=2, sampleRate=RATE)
    for n, ((at, recording), waveform) in enumerate(zip(moments, written.waveforms, strict=True)):
        content += struct.pack("<Bqq6H3B2fH", 4, at, 0, 110, 2, 40, n % 2, 0, 0, 0, 0, 0, 0, 0, RATE)
        content += (waveform + 32768).astype("<u2").tobytes()
        content += struct.pack("<2f2hH", *[int(1 / MICROVOLTS) * 1000] * 2, -50, -50, recording)
    spikes.write_bytes(content)

    lines = []
    for index, first in enumerate(int(firsts[0]) for firsts in recordings):
        now = round((began.timestamp() + clock(first) - zero) * 1000)
        if old:
            lines += ["9123456789 Software time: 9123456789@1000000Hz"]
            lines += [f"{first} Processor: Rhythm FPGA Id: 100 subProcessor: 0 start time: {first}@{RATE}Hz"]
        else:
            lines += [f"{now}, Software Time (milliseconds since midnight Jan 1st 1970 UTC)"]
            lines += [f"{first}, Start Time for Acquisition Board (100) - RhythmData @ {RATE} Hz"]
        lines += [f"{at}{'' if old else ','} état {at}" for at, recording in moments if recording == index]
    (folder / f"messages{end}.events").write_bytes("".join(f"{line}\n" for line in lines).encode())

    if old:
        parts = [f'<PROCESSOR id="100">{each}</PROCESSOR>' for each in listed]
    else:
        clock(np.concatenate(recordings)).astype("<f8").tofile(folder / f"{stem}{end}.timestamps")
        parts = [
            f'<STREAM name="RhythmData" source_node_id="100" source_node_name="Acquisition Board">{each}'
            f'<SPIKECHANNEL bitVolts="{MICROVOLTS}" filename="{spikes.name}" position="{1024 + 864 * n}"/>'
            f'<EVENTS filename="{events.name}"/><TIMESTAMPS filename="{stem}{end}.timestamps"/></STREAM>'
            for n, each in enumerate(listed)
        ]
    body = "".join(f'<RECORDING number="{n + (not old)}">{part}</RECORDING>' for n, part in enumerate(parts))
    structure = folder / f"{'Continuous_Data' if old else 'structure'}{end}.openephys"
    structure.write_text(f'<EXPERIMENT number="{experiment}">{body}</EXPERIMENT>')
    saved = f"{day.replace('-', ' ')} {local:%H:%M:%S}"
    (folder / f"settings{end}.xml").write_text(f"<SETTINGS><INFO><DATE>{saved}</DATE></INFO></SETTINGS>")
    return written


def sample(folder):
    """Two Record Nodes, a pause, AUX and ADC channels, TTL edges, messages and spikes."""
    nodes = [
        write_node(folder / "Record Node 101", aux=1, adc=2, recordings=PAUSED),
        write_node(folder / "Record Node 105", channels=2, recordings=PAUSED, seed=1),
    ]
    traces = [trace for node in nodes for each in node.traces.values() for trace in each]
    return Truth(folder, START, traces, [node.times for node in nodes])


def bulk(folder, gigabytes):
    """128 channels of noise, and nothing else."""
    folder.mkdir(parents=True, exist_ok=True)
    random, total = np.random.default_rng(0), max(1, round(gigabytes * 1e9 / 128 / RECORD_BYTES))
    for name in (f"CH{each + 1}" for each in range(128)):
        with (folder / f"100_{name}.continuous").open("wb") as file:
            file.write(channel_header("5-Mar-2024 143015", name, MICROVOLTS))
            for low in range(0, total, 1000):
                numbers = 1024 * np.arange(low, min(total, low + 1000))
                file.write(records(numbers, 0, 61 * random.standard_normal(1024 * len(numbers), np.float32)))
    return folder
