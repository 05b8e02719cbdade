"""Small files in the published layouts of formats that NeuroConv reads, written without any reader's code.

Each of `SAMPLES` writes into a folder and gives the path to convert. `ANSWERS` has what the files do not say.
"""

import struct
import wave

import numpy as np

from tests.rigs import ephys, optical

RATE = 20_000
UNIT_IDS = (0, 3, 4, 9)


def _random():
    return np.random.default_rng(7)


TRACES = _random().integers(-2000, 2000, (3000, 4)).astype("<i2")
SPIKE_SAMPLES = np.sort(_random().choice(RATE, 200, replace=False)).astype(np.uint64)
SPIKE_UNITS = _random().choice(UNIT_IDS, 200).astype(np.int32)
AMPLITUDES = _random().uniform(5, 30, 200)
FRAMES = _random().integers(0, 4096, (12, 24, 32)).astype(np.uint16)
FLUORESCENCE = _random().uniform(0, 900, (3, 50)).astype(np.float32)
TRIALS = (
    "start_time,stop_time,stimulus,reward\n0.1,0.30000000000000004,None,1\n0.5,0.7,,0\n0.8,0.9,tone é,1\n"
)


def _made(folder):
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def phy(folder, tables=None):
    folder = _made(folder / "sorted")
    (folder / "params.py").write_text(
        f"dat_path = 'raw.bin'\nn_channels_dat = 4\ndtype = 'int16'\noffset = 0\nsample_rate = {RATE}.\n"
    )
    np.save(folder / "spike_times.npy", SPIKE_SAMPLES[:, None])
    np.save(folder / "spike_clusters.npy", SPIKE_UNITS)
    np.save(folder / "amplitudes.npy", AMPLITUDES[:, None])
    if tables is None:
        # Phy lists only the clusters that someone has labelled.
        tables = {"cluster_group.tsv": "cluster_id\tgroup\n0\tgood\n4\tnoise\n"}
    for name, text in tables.items():
        (folder / name).write_text(text)
    return folder


def neuroscope(folder, suffix=".dat", lfp_rate=1250):
    """The last channel is in no spike group."""
    path = _made(folder) / f"rat{suffix}"
    lfp = f"<fieldPotentials><lfpSamplingRate>{lfp_rate}</lfpSamplingRate></fieldPotentials>" * bool(lfp_rate)
    TRACES.tofile(path)
    channels = "".join(f"<channel>{number}</channel>" for number in range(3))
    path.with_suffix(".xml").write_text(
        "<?xml version='1.0'?><parameters version='1.0'><generalInfo><date>2021-05-06</date></generalInfo>"
        f"<acquisitionSystem><nBits>16</nBits><nChannels>4</nChannels><samplingRate>{RATE}</samplingRate>"
        "<voltageRange>20</voltageRange><amplification>1000</amplification><offset>0</offset></acquisitionSystem>"
        f"{lfp}<anatomicalDescription><channelGroups><group>{channels}</group><group><channel>3</channel></group>"
        "</channelGroups></anatomicalDescription>"
        f"<spikeDetection><channelGroups><group><channels>{channels}</channels></group></channelGroups>"
        "</spikeDetection></parameters>"
    )
    return path


def whitematter(folder):
    path = _made(folder) / f"HSW_2022_01_02__10_20_30__00min_01sec__hsamp_4ch_{RATE}sps.bin"
    path.write_bytes(struct.pack("<Q", 0) + TRACES.tobytes())
    return path


def mda(folder):
    """Rows of peak channel, sample and label, as doubles in column order. MountainSort's labels start at 1."""
    path = _made(folder) / "firings.mda"
    firings = np.array([np.ones(len(SPIKE_UNITS)), SPIKE_SAMPLES, SPIKE_UNITS + 1], "<f8")
    path.write_bytes(struct.pack("<5i", -7, 8, 2, *firings.shape) + firings.tobytes("F"))
    return path


def tiff(folder):
    import tifffile

    path = _made(folder) / "stack.tif"
    tifffile.imwrite(path, FRAMES, photometric="minisblack")
    return path


def suite2p(folder, planes=2):
    for number in range(planes):
        plane = _made(folder / "suite2p" / f"plane{number}")
        ops = {"fs": 15.0, "nframes": 50, "Ly": 24, "Lx": 32, "nplanes": planes, "nchannels": 1}
        np.save(plane / "ops.npy", ops | {"meanImg": FRAMES.mean(0).astype(np.float32)})
        masks = [
            {"ypix": np.array([cell, cell + 1]), "xpix": np.array([5, 6]), "lam": np.float32([0.25, 0.75])}
            for cell in range(3)
        ]
        np.save(plane / "stat.npy", np.array(masks, object))
        for scale, name in enumerate(("F", "Fneu", "spks"), 1):
            np.save(plane / f"{name}.npy", FLUORESCENCE / scale + number)
        np.save(plane / "iscell.npy", np.array([[1, 0.9], [0, 0.1], [1, 0.8]]))
    return folder / "suite2p"


def video(folder):
    import cv2

    path = _made(folder) / "arena.avi"
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*"MJPG"), 25.0, (32, 24))
    for frame in FRAMES:
        writer.write(np.dstack([(frame // 16).astype(np.uint8)] * 3))
    writer.release()
    return path


def audio(folder):
    path = _made(folder) / "calls.wav"
    with wave.open(str(path), "wb") as file:
        file.setparams((2, 2, RATE, 0, "NONE", ""))
        file.writeframes(TRACES[:, :2].tobytes())
    return path


def wav(folder, samples, width, before=b"", after=b""):
    """PCM of `width` bytes a sample, with other chunks `before` and `after` those that hold it."""
    path, channels = _made(folder) / "calls.wav", samples.shape[1]
    form = struct.pack(
        "<IHHIIHH", 16, 1, channels, RATE, RATE * channels * width, channels * width, 8 * width
    )
    data = samples.astype("<i4").view(np.uint8).reshape(-1, 4)[:, :width].tobytes()
    body = b"WAVE" + before + b"fmt " + form + b"data" + struct.pack("<I", len(data)) + data + after
    path.write_bytes(b"RIFF" + struct.pack("<I", len(body)) + body)
    return path


def trials(folder, text=TRIALS):
    path = _made(folder) / "trials.csv"
    path.write_text(text, encoding="utf-8")
    return path


def blackrock(folder, nanoseconds=None):
    """NSx 2.3 at 30 kHz with a pause: three electrodes in microvolts, and an analogue input in millivolts.

    With `nanoseconds` it is NSx 3.0 as Gemini hubs write it, in which each sample has its own time.
    """
    kind, ticks = ((b"NEURALCD", 2, 3), 30_000) if nanoseconds is None else ((b"BRSMPGRP", 3, 0), 10**9)
    path = _made(folder) / "array.ns5"
    origin = (2019, 3, 2, 5, 14, 15, 16, 250)
    content = struct.pack("<8s2BI16s256sII8HI", *kind, 314 + 66 * 4, b"30 kS/s", b"", 1, ticks, *origin, 4)
    for number, limit, unit in [(1, 8191, b"uV"), (2, 8191, b"uV"), (3, 8191, b"uV"), (129, 5000, b"mV")]:
        label = f"chan{number}" if number < 129 else "ainp1"
        content += struct.pack(
            "<2sH16s2B4h16sIIHIIH",
            b"CC",
            number,
            label.encode(),
            1,
            1,
            -32764,
            32764,
            -limit,
            limit,
            unit,
            *[0] * 6,
        )
    if nanoseconds is None:
        lead, blocks = "<BII", [(0, TRACES[:2000]), (60_000, TRACES[2000:])]
    else:
        lead, blocks = "<BQI", zip(nanoseconds, TRACES[:, None], strict=True)
    packets = (struct.pack(lead, 1, tick, len(block)) + block.tobytes() for tick, block in blocks)
    path.write_bytes(content + b"".join(packets))
    return path


def abf_with_two_channels(folder):
    """ABF 1.8: three sweeps at 10 kHz, a second apart, of a membrane potential and the injected current."""
    path = _made(folder) / "cell.abf"
    header = bytearray(13 * 512)
    for offset, layout, *values in [
        (0, "4sfhi", b"ABF ", 1.83, 5, 6000),
        (16, "3i", 3, 20180618, 36_000),
        (40, "i", 13),
        (92, "2i", 12, 3),
        (120, "hf", 2, 50.0),
        (130, "f", 100.0),
        (244, "f4xi", 10.0, 32768),
        (378, "16h", *range(16)),
        (410, "16h", 0, 1, *[-1] * 14),
        (442, "10s10s", b"Vm        ", b"Im        "),
        (602, "8s8s", b"mV      ", b"pA      "),
        (730, "2f", 1, 1),
        (922, "2f", 0.0625, 0.5),
        (1050, "2f", 1, 1),
        (12 * 512, "6i", 0, 2000, 10_000, 2000, 20_000, 2000),
    ]:
        struct.pack_into(f"<{layout}", header, offset, *values)
    path.write_bytes(header + TRACES[:, :2].tobytes())
    return path


SAMPLES = {
    each.__name__: each
    for each in (phy, neuroscope, whitematter, mda, tiff, suite2p, video, audio, trials, blackrock)
} | {
    "axona": ephys.axona,
    "caiman": optical.caiman,
    "kilosort": lambda folder: phy(folder, {"cluster_KSLabel.tsv": "cluster_id\tKSLabel\n0\tgood\n3\tmua\n"}),
    "mcsraw": ephys.mcsraw,
    "neuralynx": ephys.neuralynx,
    "plexon": ephys.plexon,
    "scanimage": optical.scanimage,
    "scanimage-legacy": optical.scanimage_3,
    "spikegadgets": ephys.spikegadgets,
    "tdt": ephys.tdt,
}
ANSWERS = {
    "mda": {"reader.sampling_frequency": "20 kHz"},
    "tiff": {"reader.sampling_frequency": "7.5", "reader.microscope": "two-photon"},
    "deeplabcut": {"reader.sampling_frequency": "30"},
}
