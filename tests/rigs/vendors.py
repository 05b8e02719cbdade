"""Whole sessions of Blackrock, Plexon, Neuralynx, Axona and NeuroScope, from their published layouts."""

import struct

import numpy as np

from tests.rigs import catalogue, ephys
from tests.rigs.ephys import SAMPLES

ORIGIN = (2019, 3, 2, 5, 14, 15, 16, 250)
WAVEFORM = SAMPLES[:48, 7]


def _written(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def nsx(path, period=1, blocks=((0, 600),), stated=None):
    """Version 2.3, with two electrodes. `blocks` are each a tick and a length; `stated` replaces every length."""
    content = struct.pack("<8s2BI16s256sII8HI", b"NEURALCD", 2, 3, 446, b"", b"", period, 30_000, *ORIGIN, 2)
    for number in (1, 2):
        limits = -32764, 32764, -8191, 8191
        content += struct.pack("<2sH16s2B4h16s20x", b"CC", number, b"elec%d" % number, 1, 1, *limits, b"uV")
    taken = 0
    for tick, length in blocks:
        content += struct.pack("<BII", 1, tick, length if stated is None else stated)
        content += SAMPLES[taken : taken + length, :2].tobytes()
        taken += length
    return _written(path, content)


def nev(path, spikes=((47, 1, 1), (3001, 2, 0), (3017, 1, 1)), words=((100, 5),), comments=(), ticks=30_000):
    """`spikes` are each a tick, an electrode and a unit, in the file's order. In nanoseconds it is version 3.0."""
    kind, tick = ((b"NEURALEV", 2, 3), "I") if ticks == 30_000 else ((b"BREVENTS", 3, 0), "Q")
    size = struct.calcsize(tick) + 100
    content = struct.pack("<8s2BH4I8H288xI", *kind, 1, 336 + 64, size, ticks, 30_000, *ORIGIN, 2)
    for number in (1, 2):
        content += struct.pack("<8sH2B2H2h2BH8x", b"NEUEVWAV", number, 1, number, 250, 0, 0, -80, 0, 2, 48)
    packets = [struct.pack(f"<{tick}H2BH", at, 0, 1, 0, word) for at, word in words]
    packets += [
        struct.pack(f"<{tick}H2B", at, electrode, unit, 0) + (WAVEFORM + number).astype("<i2").tobytes()
        for number, (at, electrode, unit) in enumerate(spikes)
    ]
    packets += [struct.pack(f"<{tick}H2BI", at, 0xFFFF, 0, 0, 0) + text for at, text in comments]
    return _written(path, content + b"".join(each.ljust(size, b"\0") for each in packets))


def blackrock(folder):
    nev(folder / "m1.nev", comments=[(60, b"juice on")])
    nsx(folder / "m1.ns2", 30, [(0, 200)])
    return nsx(folder / "m1.ns6")


def plx(folder, continuous, spikes=(), events=(), wires=1):
    """`continuous` maps a name to its rate and blocks (a tick and a length), and channel N has column N's samples.

    `spikes` are each a tick, a channel and a unit, and `events` a tick and a strobed word.
    """
    date = (2021, 5, 6, 10, 0, 1)
    content = struct.pack(
        "<4si128s14id", b"PLEX", 106, b"", 40_000, 4, 1, len(continuous), 32, 8, *date, 0, 40_000, 9
    )
    content = (content + struct.pack("<4B3H", wires, wires, 12, 16, 3000, 5000, 1000)).ljust(7504, b"\0")
    for number in range(1, 5):
        content += struct.pack("<32s32s5i", b"SPK0%d" % number, b"", number, 10, 1, 0, 2).ljust(1020, b"\0")
    content += struct.pack("<32si", b"Strobed", 257).ljust(296, b"\0")
    blocks = [(tick, 1, channel, unit, SAMPLES[:32, channel]) for tick, channel, unit in spikes]
    blocks += [(tick, 4, 257, word, SAMPLES[:0, 0]) for tick, word in events]
    for number, (name, (rate, own)) in enumerate(continuous.items()):
        content += struct.pack("<32s5i", name.encode(), number, rate, 2, 1, 500).ljust(296, b"\0")
        ends = np.cumsum([length for _, length in own])
        blocks += [
            (tick, 5, number, 0, SAMPLES[end - length : end, number])
            for (tick, length), end in zip(own, ends, strict=True)
        ]
    for tick, kind, channel, unit, samples in sorted(blocks, key=lambda each: each[0]):
        content += struct.pack(
            "<2HI4H", kind, tick >> 32, tick % 2**32, channel, unit, bool(len(samples)), len(samples)
        )
        content += samples.tobytes()
    return _written(folder / "rat.plx", content)


def plexon(folder):
    wide, slow = (40_000, [(400, 100), (500, 300)]), (1000, [(440, 4), (600, 6)])
    streams = {"WB01": wide, "WB02": wide, "SPKC01": wide, "FP01": slow, "AI01": slow}
    return plx(folder, streams, [(410, 1, 0), (801, 1, 2), (2**32 + 7, 3, 1)], [(600, 77), (650, 65535)])


def neuralynx_file(path, records, *lines, created="2021/05/06 10:00:01"):
    header = "\r\n".join(["######## Neuralynx Data File Header", f"-TimeCreated {created}", *lines, ""])
    return _written(path, header.encode().ljust(2**14, b"\0") + b"".join(records))


def dated_ncs(folder, first, *lines):
    """Two records at 32 kHz, the first of them `first` microseconds from 1970."""
    records = (
        struct.pack("<Q3I", first + 16_000 * each, 0, 32_000, 512) + SAMPLES[:512, each].tobytes()
        for each in (0, 1)
    )
    return neuralynx_file(
        folder / "CSC1.ncs", records, "-SamplingFrequency 32000", "-ADBitVolts 0.00000003", *lines
    ).parent


def neuralynx(folder):
    folder, zero = ephys.nse(ephys.neuralynx(folder)), ephys.NEURALYNX_ZERO
    spikes = (
        struct.pack("<Q2I32x", zero + at, 0, cell) + SAMPLES[:32, :4].tobytes()
        for at, cell in [(77, 0), (99, 3)]
    )
    neuralynx_file(folder / "TT1.ntt", spikes, "-AcqEntName TT1", "-ADBitVolts 1e-8 1e-8 2e-8 2e-8")
    frames = (struct.pack("<6xQ1602x3i200x", zero + 33_367 * each, 300 + each, 200, 90) for each in range(3))
    neuralynx_file(folder / "VT1.nvt", frames, "-RecordSize 1828")
    return folder


def axona_file(path, content, *lines):
    header = "\r\n".join(["trial_date Thursday, 6 May 2021", "trial_time 10:00:01", *lines, "data_start"])
    return _written(path, header.encode() + content + b"\r\ndata_end\r\n")


def axona(folder):
    """Three EEG channels, one of them also at 4.8 kHz, a tetrode with its cut, positions, inputs and stimuli."""
    for column, suffix in enumerate([".eeg", ".eeg2", ".eeg3"]):
        samples = (SAMPLES[:250, column] // 16).astype("i1").tobytes()
        axona_file(folder / f"t1{suffix}", samples, "sample_rate 250.0 hz", "bytes_per_sample 1")
    axona_file(folder / "t1.egf", SAMPLES[:, 0].tobytes(), "sample_rate 4800 Hz", "bytes_per_sample 2")
    waves = (SAMPLES[:50, :4].T // 16).astype("i1")
    spikes = b"".join(
        struct.pack(">I", tick) + wave.tobytes() for tick in (961, 4801, 9601) for wave in waves
    )
    axona_file(folder / "t1.2", spikes, "num_chans 4", "timebase 96000 hz", "samples_per_spike 50")
    (folder / "t1_2.cut").write_text("n_clusters: 3\nExact_cut_for: t1 spikes: 3\n  2  0\n  2\n")
    places = [(500, 10, 20), (501, 1023, 1023), (757, 12, 22)]
    frames = b"".join(struct.pack(">I8H", *each, 1023, 1023, 9, 0, 9, 0) for each in places)
    axona_file(folder / "t1.pos", frames, "sample_rate 50.0 hz", "pos_format t,x1,y1,x2,y2,numpix1,numpix2")
    axona_file(folder / "t1.inp", struct.pack(">IcHIcH", 250, b"I", 0x130, 700, b"K", 97), "timebase 1000 hz")
    axona_file(folder / "t1.stm", struct.pack(">2I", 125, 375), "timebase 1000 hz")
    lines = ["trial_date Thursday, 6 May 2021", "trial_time 10:00:01", "ADC_fullscale_mv 1500"]
    lines += [f"gain_ch_{number} {1000 * (1 + number // 4)}" for number in range(16)]
    lines += ["EEG_ch_1 1", "EEG_ch_2 5", "EEG_ch_3 9"]
    return _written(folder / "t1.set", "\r\n".join(lines).encode())


def neuroscope(folder):
    """With an LFP, three clusters and their waveforms, events, and a channel that is in no group."""
    path = catalogue.neuroscope(folder)
    xml = path.with_suffix(".xml")
    text = xml.read_text().replace("<group><channel>3</channel></group>", "")
    xml.write_text(text.replace("</channels>", "</channels><nSamples>8</nSamples>"))
    catalogue.TRACES[::16].tofile(folder / "rat.lfp")
    (folder / "rat.res.1").write_text("10\n21\n32\n43\n")
    (folder / "rat.clu.1").write_text("3\n2\n0\n1\n2\n")
    SAMPLES[:32, :3].tofile(folder / "rat.spk.1")
    (folder / "rat.rip.evt").write_text("12.5\tripple start\r\n80 ripple stop\r\n")
    return path
