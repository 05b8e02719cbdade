"""Writes RHD and RHS recordings as Intan's software does, with none of nwbtui's code."""

import struct
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from tests.rigs.truth import Trace, Truth

STEP_AMPERES = 1e-6
PER_SIGNAL = {
    "amp": "amplifier",
    "dc": "dcamplifier",
    "stim": "stim",
    "aux": "auxiliary",
    "vdd": "supply",
    "adc": "analogin",
    "dac": "analogout",
    "din": "digitalin",
    "dout": "digitalout",
}
LINES = {"din": [0, 5], "dout": [2]}


def qstring(text):
    return struct.pack("<I", len(data := text.encode("utf-16-le")) or 0xFFFFFFFF) + data


@dataclass
class Rig:
    """`data` has every signal as a traditional file stores it, time by channel."""

    family: str = "rhd"
    version: tuple = (3, 3)
    amplifiers: int = 4
    blocks: int = 12
    mode: int = 13
    sensors: int = 0
    first: int = 0
    seed: int = 0
    rate: float = 20_000.0

    def __post_init__(self):
        self.rhs = self.family == "rhs"
        self.block = 128 if self.rhs or self.version >= (2, 0) else 60
        self.length = n = self.blocks * self.block
        self.counter = self.first + np.arange(n)
        amps = [f"A-{number:03d}" for number in range(self.amplifiers)]
        chip = {"dc": amps, "stim": amps} if self.rhs else {"aux": ["A-AUX1", "A-AUX2"], "vdd": ["A-VDD1"]}
        self.names = {"amp": amps, **chip}
        self.names |= {"temp": [""] * self.sensors} if self.sensors else {}
        self.names |= {"adc": ["ANALOG-IN-1", "ANALOG-IN-2"]} | (
            {"dac": ["ANALOG-OUT-1"]} if self.rhs else {}
        )
        for kind, side in (("din", "IN"), ("dout", "OUT")):
            self.names[kind] = [f"DIGITAL-{side}-{line + 1:02d}" for line in LINES[kind]]
        self.steps = {"aux": 4, "vdd": self.block, "temp": self.block}
        random, self.data = np.random.default_rng(self.seed), {}
        for kind, names in self.names.items():
            shape = (n // self.steps.get(kind, 1), len(names))
            low, high = {"dc": (0, 1024), "temp": (3000, 4000)}.get(kind, (32568, 32968))
            self.data[kind] = random.integers(low, high, shape, np.uint16)
        row = np.arange(n)[:, None]
        self.data["din"] = ((row // 300 + 1) % 2 | (row // 450 % 2) << 5).astype(np.uint16)
        self.data["dout"] = ((row // 500 % 2) << 2).astype(np.uint16)
        if self.rhs:
            stim = self.data["stim"] = np.zeros((n, self.amplifiers), np.uint16)
            stim[100:104, 1], stim[104:108, 1], stim[108:120, 1] = 0x2100 | 200, 0xA000 | 255, 0x4000

    def header(self):
        out = struct.pack("<Ihhfh", 0xD69127AC if self.rhs else 0xC6912702, *self.version, self.rate, 1)
        bands = [1.17, 0.1, 1000, 7600] if self.rhs else [1.17, 0.1, 7600]
        out += struct.pack(f"<{2 * len(bands)}fhff", *bands, *bands, 2, 1000, 1000)
        out += struct.pack("<hhfff", 0, 0, STEP_AMPERES, 1e-6, 0) if self.rhs else b""
        out += qstring("left hemisphère") + qstring("") + qstring("")
        if self.rhs or self.version >= (1, 1):
            out += struct.pack("<h", self.rhs or self.sensors)
        if self.rhs or self.version >= (1, 3):
            out += struct.pack("<h", 14 if self.rhs else self.mode)
        if self.rhs or self.version >= (2, 0):
            out += qstring("Hardware")
        codes = {"amp": 0, "aux": 1, "vdd": 2, "adc": 3, "dac": 4, "din": 4 + self.rhs, "dout": 5 + self.rhs}
        groups = {"Port A": ["amp", "aux", "vdd"], "Board": ["adc", "dac", "din", "dout"]}
        out += struct.pack("<h", 3) + qstring("Port B") + qstring("B") + struct.pack("<hhh", 0, 32, 32)
        for group, kinds in groups.items():
            listed = [(k, i, name, 1) for k in kinds for i, name in enumerate(self.names.get(k, []))]
            listed.insert(1, (kinds[0], 15, "UNSAVED", 0))
            out += qstring(group) + qstring(group[-1]) + struct.pack("<hhh", 1, len(listed), 0)
            for kind, index, name, saved in listed:
                order = LINES[kind][index] if kind in LINES else index
                out += qstring(name) + qstring(f"site {index}" if kind == "amp" else name)
                out += struct.pack("<hhhh", order, order, codes[kind], saved) + bytes(2 * (6 + self.rhs))
                out += struct.pack("<ff", 1e5 * (index + 1), -60)
        return out

    def body(self, low=0, high=None):
        parts = [self.counter.astype("<i4")[:, None], *self.data.values()]
        turned = [part.reshape(self.blocks, -1, part.shape[1])[low:high].transpose(0, 2, 1) for part in parts]
        flat = [np.frombuffer(part.tobytes(), np.uint8).reshape(len(part), -1) for part in turned]
        return np.hstack(flat).tobytes()

    def traditional(self, path, low=0, high=None):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(self.header() + self.body(low, high))
        return path

    def in_dat(self, kind):
        """In a .dat file amplifiers are signed, and slower signals are repeated."""
        data = np.repeat(self.data[kind], self.steps.get(kind, 1), axis=0)
        return (data.astype(int) - 32768).astype("<i2") if kind == "amp" else data

    def dat(self, folder, per_channel=False):
        folder.mkdir(parents=True)
        (folder / f"info.{self.family}").write_bytes(self.header())
        self.counter.astype("<i4").tofile(folder / "time.dat")
        for kind in PER_SIGNAL.keys() & self.names:
            data = self.in_dat(kind)
            if not per_channel:
                data.tofile(folder / f"{PER_SIGNAL[kind]}.dat")
                continue
            prefix = "board" if kind in ("adc", "dac", *LINES) else kind
            for index, name in reversed(list(enumerate(self.names[kind]))):
                trace = data[:, 0] >> LINES[kind][index] & 1 if kind in LINES else data[:, index]
                trace.tofile(folder / f"{prefix}-{name}.dat")
        return folder

    def edges(self, kind, line):
        return (np.flatnonzero(np.diff(self.data[kind][:, 0] >> line & 1)) + 1) / self.rate


def spike_file(path, rig, names, spikes, snapshot=0):
    """`spikes` are (name, counter, id). A snapshot counts up from its spike's counter."""
    shared = path.name == "spike.dat"
    out = struct.pack("<IH", 0x18F8474B if shared else 0x18F88C00, 1) + b"base\0"
    out += (",".join(names).encode() + b"\0") * 2 + struct.pack(
        "<fII", rig.rate, snapshot // 2, snapshot // 2
    )
    for name, counter, kind in spikes:
        out += (name.encode() if shared else b"") + struct.pack("<iB", counter, kind)
        out += (counter + np.arange(snapshot)).astype("<u2").tobytes()
    path.write_bytes(out)


def sample(folder):
    """One file per signal type, the layout in which any cut or deleted file leaves a trace."""
    rig = Rig(blocks=30, first=-2000)
    path, times = rig.dat(folder / "mouse_240305_101500"), np.arange(rig.length) / rig.rate
    scales = {"amp": (0.195e-6, 0), "aux": (37.4e-6, 0), "vdd": (74.8e-6, 0), "adc": (312.5e-6, -10.24)}
    traces = [
        Trace(trace, times, gain, offset, electrode=kind == "amp")
        for kind, (gain, offset) in scales.items()
        for trace in rig.in_dat(kind).T
    ]
    edges = [rig.edges(kind, line) for kind, lines in LINES.items() for line in lines]
    return Truth(path, datetime(2024, 3, 5, 10, 15, tzinfo=UTC), traces, edges)


def bulk(folder, gigabytes):
    rig = Rig(amplifiers=256, blocks=240, rate=30_000.0)
    path = folder / "bulk_240305_101500.rhd"
    folder.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.write(rig.header())
        while file.tell() < gigabytes * 1e9:
            file.write(rig.body())
            rig.counter += rig.length
            rig.data["amp"] = np.roll(rig.data["amp"], 1, axis=1)
    return path
