"""What lies beside a simulated recording: its trials, its video, its poses and its sortings."""

from pathlib import Path

import numpy as np

from nwbtui.recordings.demo_study.spikeglx import CHANNELS, PROBE_RATE, unit_shape
from nwbtui.recordings.demo_study.task import FRAMES_PER_SECOND, TRIAL_SECONDS, Clock, Pulses, level

MODEL = "DLC_resnet50_faceMar1shuffle1_1000"
PARTS = ("snout", "tongue")
LATENCY = 0.020


def write_trials(path: Path, pulses: Pulses, random: np.random.Generator) -> None:
    """In whole milliseconds of a computer that was switched on long before the recording."""
    clock, starts = Clock(-random.uniform(600, 6000), 95), pulses["trial_start"]
    times = np.rint(1000 * clock.own(np.column_stack([starts, starts + TRIAL_SECONDS, pulses["reward"]])))
    rows = (f"{a:.0f},{b:.0f},{c:.0f},{random.choice(['left', 'right'])}\n" for a, b, c in times)
    path.write_text("t_begin,t_finish,t_water,choice\n" + "".join(rows))


def write_video(path: Path, pulses: Pulses) -> None:
    """A frame for each of the camera's pulses, bright during a lick."""
    import av

    with av.open(str(path), "w") as file:
        stream = file.add_stream("mpeg4", rate=FRAMES_PER_SECOND)
        stream.width, stream.height = 32, 16
        stream.codec_context.thread_count = 1
        frames = [av.VideoFrame.from_ndarray(np.full((24, 32), each, "u1"), "yuv420p") for each in (60, 200)]
        for number, licks in enumerate(level(pulses, "lick", pulses["camera"])):
            frames[licks].pts = number
            file.mux(stream.encode(frames[licks]))
        file.mux(stream.encode())


def write_poses(path: Path, pulses: Pulses, random: np.random.Generator) -> None:
    """As DeepLabCut writes them. The tongue's x is 20 during a lick, and 10 otherwise."""
    values = random.uniform((8, 4, 0.9) * len(PARTS), (9, 5, 1) * len(PARTS), (len(pulses["camera"]), 6))
    values[:, 3] = 10 + 10 * level(pulses, "lick", pulses["camera"])
    heads = [
        ["scorer", *[MODEL] * 6],
        ["bodyparts", *(part for part in PARTS for _ in range(3))],
        ["coords", *("x", "y", "likelihood") * len(PARTS)],
    ]
    rows = [[str(number), *(f"{each:.3f}" for each in row)] for number, row in enumerate(values)]
    path.write_text("".join(",".join(row) + "\n" for row in heads + rows))


def draw_spikes(
    clock: Clock, seconds: float, pulses: Pulses, random: np.random.Generator
) -> dict[int, np.ndarray]:
    """Each unit's sample numbers.

    Unit 0 fires once, LATENCY after each reward. Unit 1 bursts after a trial starts, unit 2 round each lick,
    and unit 3 at random.
    """

    def burst(name: str, after: float, spread: float, spikes: int) -> np.ndarray:
        return np.repeat(pulses[name], spikes) + random.normal(after, spread, spikes * len(pulses[name]))

    def background(rate: float) -> np.ndarray:
        return random.uniform(0.05, seconds - 0.05, round(rate * seconds))

    times = (
        pulses["reward"] + LATENCY,
        np.concatenate([burst("trial_start", 0.06, 0.015, 5), background(5)]),
        np.concatenate([burst("lick", 0, 0.01, 2), background(5)]),
        background(15),
    )
    return {
        unit: np.unique(np.rint(clock.own(each) * PROBE_RATE).astype(np.int64))
        for unit, each in enumerate(times)
    }


def write_sorting(folder: Path, sorted_file: Path, spikes: dict[int, np.ndarray]) -> None:
    """As Kilosort 4 leaves it."""
    folder.mkdir(parents=True, exist_ok=True)
    samples = np.concatenate(list(spikes.values()))
    order = np.argsort(samples, kind="stable")
    units = np.repeat(np.array(list(spikes), np.int32), [len(each) for each in spikes.values()])[order]
    places = [((27, 59, 11, 43)[each % 4], 20 + each // 2 * 20) for each in range(CHANNELS)]
    arrays = {
        "spike_times": samples[order],
        "spike_clusters": units,
        "spike_templates": units,
        "amplitudes": np.full(len(samples), 15, np.float32),
        "channel_map": np.arange(CHANNELS, dtype=np.int32),
        "channel_positions": np.array(places, np.float32),
        "templates": np.array([unit_shape(unit) for unit in spikes], np.float32),
        "whitening_mat_inv": np.eye(CHANNELS, dtype=np.float32),
    }
    for name, values in arrays.items():
        np.save(folder / f"{name}.npy", values)
    labels = "".join(f"{unit}\t{'mua' if unit == 3 else 'good'}\n" for unit in spikes)
    for name in ("KSLabel", "group"):
        (folder / f"cluster_{name}.tsv").write_text(f"cluster_id\tKSLabel\n{labels}")
    (folder / "params.py").write_text(
        f"dat_path = 'D:/data/{sorted_file.name}'\nn_channels_dat = {CHANNELS + 1}\ndtype = 'int16'\n"
        f"offset = 0\nsample_rate = {PROBE_RATE}.0\nhp_filtered = False\n"
    )
