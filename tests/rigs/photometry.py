"""Photometry files in their makers' layouts, written without any reader's code."""

import json

import numpy as np

VOLTS = [0.0001, 0.0002]


def write_ppd(path, analog, digital, mode="2 colour time div.", rate=130, dark=None, **header):
    """`analog` is cycle by LED and `digital` cycle by input. From version 1.1, `dark` has the LED-off samples."""
    words = np.array(analog, "<u2") << 1
    words[:, : digital.shape[1]] |= digital.astype("<u2")
    if dark is not None:
        words = np.stack([words, np.array(dark, "<u2") << 1], axis=2)
    told = {"subject_ID": "m7", "date_time": "2021-05-06T10:00:00", "mode": mode, "sampling_rate": rate}
    told |= {
        "volts_per_division": VOLTS,
        "LED_current": [10, 20],
        "version": "0.3" if dark is None else "1.1.0",
    }
    text = json.dumps(told | header).encode()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(len(text).to_bytes(2, "little") + text + words.tobytes())
    return path


def write_session_ppd(session, lag=-1.3, ppm=90, rate=130, seconds=22):
    """With trial starts, widened to 50 ms, on input 1. Gives the file and the true time of each cycle."""
    times = lag + np.arange(seconds * rate) / rate * (1 + ppm * 1e-6)
    since = times[:, None] - session.pulses["trial_start"]
    digital = np.column_stack([((since >= 0) & (since < 0.05)).any(axis=1), np.zeros(len(times))])
    analog = np.random.default_rng(0).integers(1, 2**15, (len(times), 2))
    return write_ppd(session.folder / "m7-2021-05-06-100000.ppd", analog, digital, rate=rate), times


def write_neurophotometrics(path, states, regions, stamps, state="LedState", clock="Timestamp", **others):
    columns = {"FrameCounter": np.arange(len(states)), clock: stamps, state: states, **others, **regions}
    rows = zip(*(np.asarray(each).tolist() for each in columns.values()), strict=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in [columns, *rows]))
    return path


def ppd(path, seed=0, cycles=50, **layout):
    random = np.random.default_rng(seed)
    analog, digital = random.integers(1, 2**15, (cycles, 2)), random.integers(0, 2, (cycles, 2))
    return write_ppd(path, analog, digital, **layout), analog, digital


def table(path, frames=41, **layout):
    states = np.array([7, *[1, 2 + 256, 1 + 256, 2] * (frames // 4)])
    regions = {name: np.random.default_rng(0).uniform(size=frames) for name in ("Region0G", "Region1R")}
    stamps = layout.pop("stamps", 100 + np.arange(frames) / 40)
    return write_neurophotometrics(path, states, regions, stamps, **layout), regions
