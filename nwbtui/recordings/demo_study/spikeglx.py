"""A simulated SpikeGLX run: a few channels of two Neuropixels 1.0 probes, and an NI card."""

import hashlib
from collections.abc import Collection
from datetime import datetime
from pathlib import Path

import numpy as np

from nwbtui.recordings.demo_study.task import LINES, Clock, Pulses, level

CHANNELS = 4
PROBES = {"imec0": Clock(), "imec1": Clock(0.004, -60)}
CARD = Clock(0.011, 140)
PROBE_RATE = 30_000
CARD_RATE = 25_000
WAVEFORM = np.sin(np.linspace(0, 2 * np.pi, 61)) * -np.hanning(61)


def probe_file(run: Path, probe: str) -> Path:
    return run / f"{run.name}_{probe}" / f"{run.name}_t0.{probe}.ap.bin"


def unit_shape(unit: int) -> np.ndarray:
    """Sample by channel. A unit is largest on the channel of its own number."""
    return np.outer(WAVEFORM, 0.5 ** np.abs(np.arange(CHANNELS) - unit))


def write_probe(
    run: Path, probe: str, start: datetime, seconds: float, pulses: Pulses, spikes: dict[int, np.ndarray]
) -> None:
    """`spikes` has each unit's sample numbers."""
    times = PROBES[probe].main(np.arange(round(seconds * PROBE_RATE)) / PROBE_RATE)
    random = np.random.default_rng([start.toordinal(), *f"{run.name}{probe}".encode()])
    samples = random.integers(-6, 7, (len(times), CHANNELS + 1), np.int16)
    for unit, rows in spikes.items():
        around = rows[:, None] + np.arange(len(WAVEFORM)) - 20
        samples[around, :CHANNELS] += np.rint(90 * unit_shape(unit)).astype(np.int16)
    samples[:, CHANNELS] = level(pulses, "sync", times) << 6
    channels = "".join(f"(AP{each};{each}:{each})" for each in range(CHANNELS))
    tags = {
        "typeThis": "imec",
        "acqApLfSy": "384,384,1",
        "snsApLfSy": f"{CHANNELS},0,1",
        "snsSaveChanSubset": f"0:{CHANNELS - 1},768",
        "imSampRate": PROBE_RATE,
        "imAiRangeMax": 0.6,
        "imDatPrb_type": 0,
        "imDatPrb_pn": "PRB_1_4_0480_1",
        "imDatPrb_sn": 1000 + int(probe[4:]),
        "syncImInputSlot": 2,
        "~imroTbl": "(0,384)" + "".join(f"({each} 0 0 500 250 1)" for each in range(384)),
        "~snsChanMap": f"(384,384,1){channels}(SY0;768:768)",
    }
    _write_pair(probe_file(run, probe), samples, start, seconds, tags)


def write_card(run: Path, start: datetime, seconds: float, pulses: Pulses, quiet: Collection[str]) -> None:
    """XA0 is a running wheel. The `quiet` lines stay low, as with a cable pulled out."""
    times = CARD.main(np.arange(round(seconds * CARD_RATE)) / CARD_RATE)
    word = sum(level(pulses, name, times) << line for name, line in LINES.items() if name not in quiet)
    samples = np.column_stack([np.rint(13_000 * np.sin(times)), word]).astype("<i2")
    tags = {
        "typeThis": "nidq",
        "acqMnMaXaDw": "0,0,1,1",
        "snsMnMaXaDw": "0,0,1,1",
        "snsSaveChanSubset": "all",
        "niSampRate": CARD_RATE,
        "niAiRangeMax": 5,
        "niMNGain": 200,
        "niMAGain": 1,
        "niXDChans1": "0:7",
        "niXDBytes1": 1,
        "syncNiChanType": 0,
        "syncNiChan": LINES["sync"],
        "syncNiThresh": 1.1,
        "~snsChanMap": "(0,0,1,1,1)(XA0;0:0)(XD0;1:1)",
    }
    _write_pair(run / f"{run.name}_t0.nidq.bin", samples, start, seconds, tags)


def _write_pair(
    path: Path, samples: np.ndarray, start: datetime, seconds: float, tags: dict[str, object]
) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(samples.data)
    shared = {
        "appVersion": 20230815,
        "fileName": f"D:/data/{path.name}",
        "fileCreateTime": start.isoformat(timespec="seconds"),
        "fileSizeBytes": samples.nbytes,
        "fileSHA1": hashlib.sha1(samples.data).hexdigest().upper(),
        "fileTimeSecs": seconds,
        "firstSample": 0,
        "nSavedChans": samples.shape[1],
        "syncSourceIdx": 3,
        "syncSourcePeriod": 1,
        "userNotes": "",
    }
    lines = (f"{tag}={value}\r\n" for tag, value in sorted((shared | tags).items()))
    path.with_suffix(".meta").write_bytes("".join(lines).encode())
