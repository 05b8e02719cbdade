"""A SpikeGLX session whose true times are known: two probes and an NI card, each on a clock of its own.

Every time here is in seconds on the main clock, which is imec0's, from the session's first sample.
"""

import hashlib
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path

import numpy as np

from tests.rigs import spikeglx

LINES = {"sync": 0, "camera": 1, "lick": 2, "reward": 3, "trial_start": 4}
CHANNELS = {"wheel": "XA0", "screen": "XA1", "sync": "XA2"}
VOLTS_PER_COUNT = 5 / 32768
FRAMES_PER_SECOND = 30


@dataclass(frozen=True)
class Crystal:
    """How a device's clock errs. It starts `lag` seconds late, and a positive `ppm` makes it run slow."""

    lag: float = 0.0
    ppm: float = 0.0
    wander: float = 0.0
    wander_period: float = 60.0

    def true(self, own):
        return (
            self.lag
            + own * (1 + self.ppm * 1e-6)
            + self.wander * np.sin(2 * np.pi * own / self.wander_period)
        )

    def own(self, true):
        own = true
        for _ in range(4):
            own = own - (self.true(own) - true)
        return own


CRYSTALS = {
    "imec0": Crystal(),
    "imec1": Crystal(0.004, -60),
    "nidq": Crystal(0.011, 140),
    "obx0": Crystal(0.007, 90),
}
# One that no straight line fits, so that its series need timestamps.
WANDERS = Crystal(0.004, -60, wander=0.0002, wander_period=24)


@dataclass
class File:
    """One `.bin`. `times` has the true time of each row of `samples`."""

    bin: Path
    meta: Path
    samples: np.ndarray
    times: np.ndarray


@dataclass
class Session:
    """`folder` is the session's, and `run` the SpikeGLX gate inside it.

    `files` has each stream's files ("imec0.ap", "imec0.lf", "nidq") in order. `pulses` has the onsets, and
    `widths` the length, of the pulses on each of LINES, and on "screen", which is on an analog channel.
    """

    folder: Path
    run: Path
    pulses: dict[str, np.ndarray]
    widths: dict[str, float]
    files: dict[str, list[File]] = field(default_factory=dict)

    def times(self, stream, samples=slice(None)):
        """The true times of a stream's samples, counted through its files as if they were joined."""
        return np.concatenate([file.times for file in self.files[stream]])[samples]

    def level(self, name, times):
        onsets = self.pulses[name]
        latest = np.searchsorted(onsets, times, "right") - 1
        return (latest >= 0) & (times < onsets[latest] + self.widths[name])

    @staticmethod
    def wheel(times):
        """Volts on XA0."""
        return 2 * np.sin(times)


def write_session(
    folder,
    seconds=20.0,
    seed=0,
    crystals=None,
    sync="digital",
    takes=None,
    streams=("imec0.ap", "imec0.lf", "imec1.ap", "nidq"),
    channels=4,
    **tags,
):
    """`sync` is how the NI card gets the 1 Hz wave: "digital" or "analog". With None, no stream gets it.

    `takes` gives each file's name, start and length, as in {"g0_t0": (0, 8), "g1_t0": (12, 8)}. `streams` may
    also have "obx0.obx". `crystals` replaces some of CRYSTALS, and `tags` go into every `.meta`.
    """
    takes, crystals = takes or {"g0_t0": (0.0, seconds)}, CRYSTALS | (crystals or {})
    zero, end = min(start for start, _ in takes.values()), max(map(sum, takes.values()))
    random = np.random.default_rng(seed)
    session = Session(folder, folder / "run_g0", *_pulses(end - zero, random))
    for stream in streams:
        device, layout = stream.partition(".")[0], _layout(stream, channels, sync)
        home = session.run / f"run_g0_{device}" if device.startswith("imec") else session.run
        home.mkdir(parents=True, exist_ok=True)
        for take, (start, length) in takes.items():
            first = round(start * layout.rate)
            times = (
                crystals[device].true((first + np.arange(round(length * layout.rate))) / layout.rate) - zero
            )
            samples = np.column_stack([_column(session, name, times, sync, random) for name in layout.names])
            path = home / f"run_{take}.{stream}.bin"
            path.write_bytes(samples.tobytes())
            created = (spikeglx.START + timedelta(seconds=start - zero)).isoformat(timespec="seconds")
            told = {"firstSample": first, "fileCreateTime": created, "syncSourcePeriod": 1}
            told |= {"syncSourceIdx": 3 if sync else 0} | tags
            meta = spikeglx.write_meta(path, layout, hashlib.sha1(samples.tobytes()), told)
            session.files.setdefault(stream, []).append(File(path, meta, samples, times))
    return session


def _pulses(seconds, random):
    starts = 0.6 + np.cumsum(random.uniform(0.5, 1.5, int(2 * seconds) + 1))
    starts = starts[starts < seconds - 0.8]
    rewards = starts + random.uniform(0.15, 0.3, len(starts))
    pulses = {
        "sync": np.arange(0.37, seconds + 1, 1.000012),
        "camera": np.arange(0.5, seconds - 0.5, 1 / FRAMES_PER_SECOND),
        "lick": np.sort(np.concatenate([rewards + 0.05, rewards + random.uniform(0.12, 0.17, len(starts))])),
        "reward": rewards,
        "trial_start": starts,
        "screen": starts + 0.05,
    }
    widths = {"sync": 0.5, "camera": 0.005, "lick": 0.03, "reward": 0.04, "trial_start": 0.01, "screen": 0.1}
    return pulses, widths


def _layout(stream, channels, sync):
    device, _, band = stream.partition(".")
    if device.startswith("imec"):
        layout = spikeglx.probe(band=band, saved=range(channels), number=int(device[4:]))
        layout.tags["syncImInputSlot"] = 2
        return layout
    if device != "nidq":
        return spikeglx.onebox()
    names, analog = ["XA0", "XA1", "XA2", "XD0"], sync == "analog"
    tags = {"typeThis": "nidq", "acqMnMaXaDw": "0,0,3,1", "snsMnMaXaDw": "0,0,3,1", "niSampRate": 25_000.0}
    tags |= {"niAiRangeMax": 5, "niMNGain": 200, "niMAGain": 1, "niXDChans1": "0:7", "niXDBytes1": 1}
    tags |= {"syncNiChanType": int(analog), "syncNiChan": 2 if analog else LINES["sync"], "syncNiThresh": 1.1}
    tags |= spikeglx.channel_tags("0,0,1,3,1", names, range(4)) | {"snsSaveChanSubset": "all"}
    return spikeglx.Layout("nidq", 25_000.0, tags, names, [VOLTS_PER_COUNT] * 3 + [1.0])


def _column(session, name, times, sync, random):
    if name == "SY0":
        values = session.level("sync", times) * bool(sync) << 6
    elif name == "XD0":
        wired = {key: line for key, line in LINES.items() if key != "sync" or sync == "digital"}
        values = sum(session.level(key, times).astype(np.int16) << line for key, line in wired.items())
    else:
        values = random.integers(-20, 20, len(times), np.int16)
        if name == CHANNELS["wheel"]:
            values = np.rint(session.wheel(times) / VOLTS_PER_COUNT)
        elif name == CHANNELS["screen"] or (name == CHANNELS["sync"] and sync == "analog"):
            values += session.level("screen" if name == CHANNELS["screen"] else "sync", times) * np.int16(
                26_000
            )
    return values.astype("<i2")
