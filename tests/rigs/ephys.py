"""Small electrophysiology files in their makers' layouts, written without any reader's code."""

import struct

import numpy as np

SAMPLES = np.random.default_rng(11).integers(-2000, 2000, (2048, 8)).astype("<i2")
NEURALYNX_ZERO = 5_000_000_000
TDT_START = 1_620_295_200.0


def _made(folder):
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _neuralynx_header(kind, name, *lines):
    common = [
        "######## Neuralynx Data File Header",
        f"-FileType {kind}",
        "-FileVersion 3.4",
        "-TimeCreated 2021/05/06 10:00:01",
        '-ApplicationName Cheetah "6.3.2 "',
        "-AcquisitionSystem AcqSystem1 DigitalLynxSX",
        f"-AcqEntName {name}",
    ]
    return "\r\n".join([*common, *lines, ""]).encode().ljust(2**14, b"\0")


def _neuralynx_input(number, rate):
    lines = f"-ADChannel {number}", f"-SamplingFrequency {rate}", "-ADBitVolts 0.00000003"
    return *lines, "-InputRange 1000", "-InputInverted True"


def ncs(folder, number, rate, records):
    """`records` are each a first sample's number and how many are valid. The rest of a record is rubbish."""
    content, taken = _neuralynx_header("NCS", f"CSC{number}", *_neuralynx_input(number, rate)), 0
    for first, valid in records:
        content += struct.pack("<Q3I", NEURALYNX_ZERO + round(first * 1e6 / rate), number, rate, valid)
        content += SAMPLES[taken : taken + valid, number].tobytes().ljust(1024, b"\x7f")
        taken += valid
    (_made(folder) / f"CSC{number}.ncs").write_bytes(content)


def neuralynx(folder, records=((0, 512), (512, 512), (1024, 512)), events=((0, 0), (20_000, 4))):
    """Two channels at 32 kHz, and events as microseconds and a TTL value."""
    for number in (0, 1):
        ncs(folder / "cheetah", number, 32_000, records)
    content = _neuralynx_header("Event", "Events") + b"".join(
        struct.pack("<3hQ5h32x128s", 0, 0, 2, NEURALYNX_ZERO + moment, 11, ttl, 0, 0, 0, b"TTL %d" % ttl)
        for moment, ttl in events
    )
    (folder / "cheetah" / "Events.nev").write_bytes(content)
    return folder / "cheetah"


def nse(folder, spikes=((10_000, 1), (20_000, 2), (30_000, 1))):
    """Spikes as microseconds and a cell number."""
    content = _neuralynx_header("Spike", "SE1", *_neuralynx_input(5, 32_000)) + b"".join(
        struct.pack("<Q2I96x", NEURALYNX_ZERO + moment, 5, cell) for moment, cell in spikes
    )
    (_made(folder) / "SE1.nse").write_bytes(content)
    return folder


def plexon(folder, blocks=((400, 100), (500, 300), (4000, 200))):
    """PLX 1.06 at 40 kHz: two wideband channels, a field potential, strobed words, and two units.

    `blocks` are each a tick and a number of wideband samples.
    """
    date = (2021, 5, 6, 10, 0, 1)
    content = struct.pack("<4si128s14id", b"PLEX", 106, b"", 40_000, 1, 1, 3, 32, 8, *date, 0, 40_000, 5000)
    content = (content + struct.pack("<4B3H", 1, 1, 12, 16, 3000, 5000, 1000)).ljust(7504, b"\0")
    content += struct.pack("<32s32s5i", b"SPK01", b"SPK01", 1, 10, 1, 0, 2).ljust(1020, b"\0")
    content += struct.pack("<32si", b"Strobed", 257).ljust(296, b"\0")
    for number, (name, rate) in enumerate([(b"WB01", 40_000), (b"WB02", 40_000), (b"FP01", 1000)]):
        content += struct.pack("<32s5i", name, number, rate, 2, 1, 500).ljust(296, b"\0")

    def block(kind, tick, channel, unit=0, samples=SAMPLES[:0, 0]):
        head = struct.pack("<2HI4H", kind, 0, tick, channel, unit, bool(len(samples)), len(samples))
        return head + samples.tobytes()

    content += block(1, 800, 1, 1, SAMPLES[:32, 7]) + block(1, 4100, 1, 2, SAMPLES[:32, 7])
    content += block(4, 600, 257, 77) + block(4, 4150, 257, 78) + block(5, 440, 2, 0, SAMPLES[:10, 2])
    taken = 0
    for tick, length in blocks:
        content += b"".join(block(5, tick, each, 0, SAMPLES[taken : taken + length, each]) for each in (0, 1))
        taken += length
    path = _made(folder) / "rat.plx"
    path.write_bytes(content)
    return path


def tdt(folder):
    """A block with two channels of float volts at 1 kHz that lack their third packet, a second store, and an epoc."""
    folder, tev = _made(folder / "tank" / "rat-210506"), b""

    def row(kind, name, seconds, channel=0, value=b"", form=0, rate=0):
        return struct.pack("<2i4s2Hd8sif", 10, kind, name, channel, 0, TDT_START + seconds, value, form, rate)

    tsq = bytes(40) + row(0x8801, b"\1", 0)
    for packet, seconds in enumerate((0, 0.256, 0.768)):
        for name, channel, column in ((b"Wav1", 1, 0), (b"Wav1", 2, 1), (b"Lick", 1, 2)):
            tsq += row(0x8101, name, seconds, channel, struct.pack("<q", len(tev)), 0, 1000)
            tev += (SAMPLES[256 * packet :][:256, column] / 2**20).astype("<f4").tobytes()
    tsq += row(0x101, b"Tone", 0.5, 0, struct.pack("<d", 8000), 4) + row(0x8801, b"\2", 1.1)
    tbk = ""
    for name, kind, channels in (("Wav1", 0x8101, 2), ("Lick", 0x8101, 1), ("Tone", 0x101, 1)):
        fields = {"StoreName": name, "HeadName": name, "Enabled": 1, "CircType": 0, "NumChan": channels}
        fields |= {"StrobeMode": 0, "TankEvType": kind, "NumPoints": 256, "DataFormat": 0, "SampleFreq": 1000}
        tbk += "".join(f"NAME={key};TYPE=T;VALUE={value};\n" for key, value in fields.items())
        tbk += "[STOREHDRITEM]"
    for suffix, content in {
        "tsq": tsq,
        "tev": tev,
        "Tdx": b"",
        "Tbk": f"{tbk}[USERNOTEDELIMITER]".encode(),
    }.items():
        (folder / f"tank_rat-210506.{suffix}").write_bytes(content)
    return folder


def spikegadgets(folder, numbers=range(9000, 9100), extra=b""):
    """A tetrode at 30 kHz, an analogue and a digital input. `extra` follows each packet's timestamp."""
    channels = "".join(f'<SpikeChannel hwChan="{number}"/>' for number in range(4))
    header = (
        '<?xml version="1.0"?>\n<Configuration>\n<GlobalConfiguration filePrefix="rat"/>\n'
        '<HardwareConfiguration samplingRate="30000" numChannels="4"><Device name="ECU" numBytes="4">'
        '<Channel id="Din1" dataType="digital" startByte="0" bit="0"/>'
        '<Channel id="Ain1" dataType="analog" startByte="2"/></Device></HardwareConfiguration>\n'
        f'<SpikeConfiguration chanPerChip="4"><SpikeNTrode id="1" spikeScalingToUv="0.195">{channels}'
        "</SpikeNTrode></SpikeConfiguration>\n</Configuration>\n"
    )
    packets = (
        struct.pack("<BHhI", 0x55, number & 1, row[4], number) + extra + row[:4].tobytes()
        for number, row in zip(numbers, SAMPLES, strict=False)
    )
    path = _made(folder) / "rat.rec"
    path.write_bytes(header.encode() + b"".join(packets))
    return path


def mcsraw(folder, zero=32768):
    """MC_DataTool's export of two electrodes and a digital word. Its signed form has a zero of 0."""
    header = (
        'MC_DataTool binary conversion\r\nVersion 2.6.15\r\nMC_REC file = "a.mcd"\r\nSample rate = 25000\r\n'
        f"ADC zero = {zero}\r\nEl = 0.1\xb5V/AD\r\nStreams = El_12;El_13;Di_D1\r\nEOH\r\n"
    )
    path = _made(folder) / "slice.raw"
    path.write_bytes(header.encode("cp1252") + (SAMPLES[:, :3].astype(int) + zero).astype("<u2").tobytes())
    return path


def _axona_set(path):
    lines = ["trial_date Thursday, 6 May 2021", "trial_time 10:00:01", "experimenter A", "comments none"]
    lines += ["duration 1", "sw_version 1.2", "ADC_fullscale_mv 1500", "rawRate 48000"]
    lines += [f"gain_ch_{number} {1000 * (1 + number // 4)}" for number in range(64)]
    lines += [f"collectMask_{number} {int(number in (1, 3))}" for number in range(1, 17)]
    path.with_suffix(".set").write_text("\n".join([*lines, "end 0", ""]))


def axona(folder):
    """Tetrodes 1 and 3, whose channels lie at places 32 and 0 of each of a packet's three samples."""
    path, frames = _made(folder) / "trial.bin", np.zeros((300, 64), "<i2")
    frames[:, 32:36], frames[:, :4] = SAMPLES[:300, :4], SAMPLES[:300, 4:]
    path.write_bytes(
        b"".join(
            struct.pack("<4sI24x", b"ADU1", number) + packet.tobytes() + bytes(16)
            for number, packet in enumerate(frames.reshape(100, -1))
        )
    )
    _axona_set(path)
    return path


def axona_eeg(folder, name="trial", column=0):
    path = _made(folder) / f"{name}.eeg"
    header = b"trial_date Thursday, 6 May 2021\r\nsample_rate 250.0 hz\r\nnum_EEG_samples 250\r\ndata_start"
    path.write_bytes(header + (SAMPLES[:250, column] // 16).astype("i1").tobytes() + b"\r\ndata_end\r\n")
    _axona_set(path)
    return path


def edf(folder, stated_records=4):
    """Four records of a second: two EEG channels at 100 Hz, and a temperature at 2 Hz."""
    fields = [("0", 8), ("m7", 80), ("", 80), ("06.05.21", 8), ("10.00.01", 8), (1024, 8), ("", 44)]
    fields += [(stated_records, 8), (1, 8), (3, 4)]
    for width, *values in [
        (16, "Fz", "Cz", "Temp"),
        (80, "AgCl cup", "AgCl cup", "thermistor"),
        (8, "uV", "uV", "degC"),
        (8, -200, -200, 30),
        (8, 200, 200, 40),
        (8, -2000, -2000, -2000),
        (8, 2000, 2000, 2000),
        (80, "HP:0.1Hz", "HP:0.1Hz", ""),
        (8, 100, 100, 2),
        (32, "", "", ""),
    ]:
        fields += [(value, width) for value in values]
    records = (
        SAMPLES[second * rate :][:rate, column].tobytes()
        for second in range(4)
        for column, rate in enumerate((100, 100, 2))
    )
    path = _made(folder) / "night.edf"
    path.write_bytes("".join(str(text).ljust(width) for text, width in fields).encode() + b"".join(records))
    return path
