"""Writes SpikeGLX runs from its metadata guide, with none of nwbtui's code."""

import hashlib
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

from tests.rigs.truth import Trace, Truth

START = datetime(2024, 3, 5, 14, 30, 10)
AP_GAINS, LF_GAINS = (500, 1000, 250), (250, 125)


@dataclass
class Layout:
    """One stream's tags, and the name and volts per count of each saved channel."""

    ending: str
    rate: float
    tags: dict
    names: list
    gains: list


def probe(model="1.0", band="ap", saved=range(6), number=0, bank=0):
    saved, dual = list(saved), model in ("3A", "1.0")
    tags = {"typeThis": "imec", "acqApLfSy": f"384,{384 * dual},1"}
    if dual:
        tail = " 1" if model == "1.0" else ""
        rows = [f"({c} {bank} 0 {AP_GAINS[c % 3]} {LF_GAINS[c % 2]}{tail})" for c in range(384)]
        gains = [0.6 / 512 / (AP_GAINS[c % 3] if band == "ap" else LF_GAINS[c % 2]) for c in saved]
        tags |= {
            "imAiRangeMax": 0.6,
            "~imroTbl": ("(0,384)" if tail else "(641251510,3,384)") + "".join(rows),
        }
    else:
        kind, part = (24, "NP2010") if model == "2.0" else (2013, "NP2013")
        rows = [f"({c} {c // 96} 0 0 {c % 96})" for c in range(384)]
        volts, most, gain = (0.5, 8192, 80) if model == "2.0" else (0.62, 2048, 100)
        gains = [volts / most / gain] * len(saved)
        tags |= {"imAiRangeMax": volts, "imMaxInt": most, "~imroTbl": f"({kind},384)" + "".join(rows)}
        tags |= {"imDatPrb_type": kind, "imDatPrb_pn": part, "imDatPrb_sn": 2040331000 + number}
    if model == "3A":
        tags |= {"imProbeOpt": 3, "imProbeSN": 641251510}
    elif model == "1.0":
        tags |= {"imDatPrb_type": 0, "imDatPrb_pn": "PRB_1_4_0480_1", "imDatPrb_sn": 1819481000 + number}
    # An LF band that CatGT makes from the AP band is still counted as AP.
    own_lf = dual and band == "lf"
    indices = [c + 384 * own_lf for c in saved] + [768 if dual else 384]
    names = [f"{band.upper()}{c}" for c in saved] + ["SY0"]
    rate = (30_000.0 + 0.25 * number) / (12 if band == "lf" else 1)
    tags |= {"imSampRate": rate, "snsApLfSy": ("0,{},1" if own_lf else "{},0,1").format(len(saved))}
    tags |= channel_tags(tags["acqApLfSy"], names, indices)
    return Layout(f"imec{'' if model == '3A' else number}.{band}", rate, tags, names, [*gains, 1.0])


def nidq():
    names = ["MN0C0", "MN0C1", "MA0C0", "XA0", "XA1", "XD0"]
    tags = {"typeThis": "nidq", "acqMnMaXaDw": "2,1,2,1", "snsMnMaXaDw": "2,1,2,1", "niSampRate": 25_000.5}
    tags |= {"niAiRangeMax": 5, "niMNGain": 200, "niMAGain": 2, "niXDChans1": "0:15", "niXDBytes1": 2}
    tags |= channel_tags("2,1,1,2,1", names, range(6)) | {"snsSaveChanSubset": "all"}
    return Layout("nidq", 25_000.5, tags, names, [5 / 32768 / gain for gain in (200, 200, 2, 1, 1)] + [1.0])


def onebox():
    names = ["XA1", "XA3", "XD0", "SY0"]
    tags = {"typeThis": "obx", "acqXaDwSy": "4,1,1", "snsXaDwSy": "2,1,1", "obSampRate": 30_303.0}
    tags |= {"obAiRangeMax": 2.5, "obMaxInt": 32768} | channel_tags("4,1,1", names, [1, 3, 4, 5])
    return Layout("obx0.obx", 30_303.0, tags, names, [2.5 / 32768] * 2 + [1.0] * 2)


def channel_tags(header, names, indices):
    entries = "".join(f"({name};{index}:{index})" for name, index in zip(names, indices, strict=True))
    subset = ",".join(map(str, indices))
    return {"nSavedChans": len(names), "snsSaveChanSubset": subset, "~snsChanMap": f"({header}){entries}"}


@dataclass
class Written:
    bin: Path
    meta: Path
    layout: Layout
    samples: np.ndarray
    first: float
    edges: dict

    def times(self, zero=0.0):
        return self.first - zero + np.arange(len(self.samples)) / self.layout.rate


def write(folder, base, layout, second=0.0, frames=3000, start=START, **tags):
    """One pair, `second` into a run that began at `start`. A tag of None is left out.

    `edges` gives the rows at which each (word, line) changes.
    """
    path = folder / f"{base}.{layout.ending}.bin"
    random = np.random.default_rng(list(path.name.encode()))
    samples = random.integers(-500, 500, (frames, len(layout.names))).astype("<i2")
    edges = {}
    for column, name in enumerate(layout.names):
        if name[:2] in ("XD", "SY"):
            word = np.zeros(frames, np.uint16)
            for line in (0, 3, 15 if layout.ending == "nidq" else 11) if name[:2] == "XD" else (6,):
                rows = edges[name, line] = np.sort(random.choice(np.arange(1, frames), 6, replace=False))
                word |= (np.searchsorted(rows, np.arange(frames), "right") % 2 << line).astype(np.uint16)
            samples[:, column] = word.view(np.int16)
    folder.mkdir(parents=True, exist_ok=True)
    path.write_bytes(samples.tobytes())
    first = round(second * layout.rate)
    created = (start + timedelta(seconds=second)).isoformat(timespec="seconds")
    tags = {"firstSample": first, "fileCreateTime": created} | tags
    meta = write_meta(path, layout, hashlib.sha1(samples.tobytes()), tags)
    return Written(path, meta, layout, samples, first / layout.rate, edges)


def write_meta(path, layout, digest, tags):
    size = path.stat().st_size
    common = {"appVersion": 20230815, "fileName": f"D:/data/{path.name}", "fileSizeBytes": size}
    common |= {"fileSHA1": digest.hexdigest().upper(), "userNotes": ""}
    common |= {"fileTimeSecs": size / 2 / len(layout.names) / layout.rate}
    lines = sorted((common | layout.tags | tags).items())
    meta = path.with_suffix(".meta")
    meta.write_bytes("".join(f"{tag}={value}\r\n" for tag, value in lines if value is not None).encode())
    return meta


def gate(folder):
    """Two triggers of a 1.0 probe, one shank of a 2.0 probe, an NI card and a OneBox."""
    layouts = [probe(), probe(band="lf"), probe("2.0", saved=range(96, 100), number=1), nidq(), onebox()]
    enabled = {"typeImEnabled": 2, "typeNiEnabled": 1, "typeObEnabled": 1}
    written = []
    for trigger, second in enumerate((4, 14)):
        for layout in layouts:
            device = layout.ending.split(".")[0]
            home = folder / f"run_g0_{device}" if device.startswith("imec") else folder
            start = START - timedelta(seconds=4)
            written.append(write(home, f"run_g0_t{trigger}", layout, second, start=start, **enabled))
    return written


def sample(folder: Path) -> Truth:
    written = gate(folder / "run_g0")
    zero = min(each.first for each in written)
    traces = [
        Trace(each.samples[:, column], each.times(zero), gain, electrode=name[:2] in ("AP", "LF", "MN"))
        for each in written
        for column, (name, gain) in enumerate(zip(each.layout.names, each.layout.gains, strict=True))
    ]
    edges = [each.times(zero)[rows] for each in written for rows in each.edges.values()]
    return Truth(folder / "run_g0", START.replace(tzinfo=UTC), traces, edges)


def bulk(folder: Path, gigabytes: float) -> Path:
    """One whole 1.0 probe's AP band."""
    layout = probe(saved=range(384))
    path = folder / "bulk_g0" / "bulk_g0_imec0" / "bulk_g0_t0.imec0.ap.bin"
    path.parent.mkdir(parents=True)
    random, digest = np.random.default_rng(0), hashlib.sha1()
    noise = (random.standard_normal((30_000, 385), np.float32) * 61).astype("<i2")
    frames = int(gigabytes * 1e9 / 770)
    with path.open("wb") as file:
        for done in range(0, frames, len(noise)):
            block = np.roll(noise, random.integers(len(noise)), axis=0)[: frames - done]
            block[:, -1] = (np.arange(len(block)) >= 15_000) * 64
            digest.update(block.data)
            file.write(block.data)
    write_meta(path, layout, digest, {"firstSample": 0, "fileCreateTime": START.isoformat()})
    return folder / "bulk_g0"
