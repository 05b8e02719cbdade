"""Real files of nwbtui's own readers: samples, gains and times by Neo, events by NumPy, and every byte."""

import hashlib
import re

import numpy as np
from neo.rawio import IntanRawIO, OpenEphysBinaryRawIO, OpenEphysRawIO, SpikeGLXRawIO

from tests.formats.comparing import columns_of, is_kept_as_text, parsed, sample_bytes, take_channels
from tests.rigs.intan import Rig
from tests.running import gains_of, read_nwb, times_of

equal = np.testing.assert_array_equal


def close(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-7)


def files_of(folder):
    return {path for path in folder.rglob("*") if path.is_file()}


def test_openephys_binary(held, real_data):
    source, first, rate = real_data / "openephys-0.5-binary", 54_752, 40_000
    (folder,), unread = source.glob("*/experiment1/recording1"), files_of(source)

    def load(path):
        unread.remove(path)
        return np.load(path)

    with read_nwb(held(source)) as nwb:
        columns = columns_of(nwb)
        take_channels(columns, parsed(OpenEphysBinaryRawIO(source)), first / rate)
        assert not columns
        stored = set(folder.glob("continuous/*/continuous.dat"))
        assert sample_bytes(nwb) == sum(path.stat().st_size for path in stored)
        for stream in folder.glob("continuous/*"):
            times = times_of(nwb.acquisition[f"ElectricalSeries_{stream.name}"])
            close(times, (load(stream / "timestamps.npy") - first) / rate)
            assert (load(stream / "synchronized_timestamps.npy") <= 0).all()  # it was never synchronised

        (ttl,), table = folder.glob("events/*/TTL_1"), nwb.events["TTL_Phase_Detector-115.0"]
        close(table["timestamp"][:], (load(ttl / "timestamps.npy") - first) / rate)
        equal(table["line"][:], load(ttl / "channels.npy"))
        equal(table["state"][:], load(ttl / "channel_states.npy") > 0)
        equal(table["full_word"][:], load(ttl / "full_words.npy").ravel())
        assert not any(len(load(path)) for path in folder.glob("events/*/TEXT_group_1/*"))

        for group, kind in zip(sorted(folder.glob("spikes/*/*")), ("SE", "ST", "TT"), strict=True):
            series = nwb.acquisition[name := f"Spikes_{kind}_p110.0_n0"]
            equal(series.data[:], load(group / "spike_waveforms.npy").reshape(series.data.shape))
            np.testing.assert_allclose(gains_of(series), 0.05e-6, rtol=1e-6)
            close(series.timestamps[:], (load(group / "spike_times.npy") - first) / rate)
            equal(nwb.events[f"{name}_details"]["cluster"][:], load(group / "spike_clusters.npy"))
            assert len(set(load(group / "spike_electrode_indices.npy"))) == 1  # the series' own electrode
        assert [path for path in unread - stored if not is_kept_as_text(path, nwb)] == []


LEGACY_TTL = np.dtype(
    [("at", "<i8"), ("place", "<i2"), ("kind", "u1"), ("node", "u1"), ("state", "u1"), ("line", "u1"), ("take", "<u2")]
)  # fmt: skip
LEGACY_SPIKE = np.dtype(
    [("kind", "u1"), ("at", "<i8"), ("software", "<i8"), ("source", "<u2"), ("shape", "<u2", 2), ("cluster", "<u2"),
     ("electrode", "<u2", 2), ("colour", "u1", 3), ("projection", "<f4", 2), ("rate", "<u2"),
     ("samples", "<u2", (2, 40)), ("gains", "<f4", 2), ("thresholds", "<i2", 2), ("take", "<u2")]
)  # fmt: skip


def test_openephys_legacy(held, real_data):
    source, first, rate = real_data / "openephys-0.6-legacy" / "Record Node 105", 251_635, 40_000
    unread = files_of(source)

    def records(path, layout):
        unread.remove(path)
        return np.frombuffer(path.read_bytes(), layout, offset=1024)  # which fails unless they fill the file

    with read_nwb(held(source.parent)) as nwb:
        columns = columns_of(nwb)
        for node in sorted(source.parent.iterdir()):
            take_channels(columns, parsed(OpenEphysRawIO(node)), first / rate)
        assert not columns
        # After its header, a channel's file has records of 1,024 samples, each in 22 bytes of framing.
        stored = set(source.parent.glob("*/*.continuous"))
        assert sample_bytes(nwb) * 2070 // 2048 == sum(path.stat().st_size - 1024 for path in stored)
        unread.remove(stamps := source / "100_example-data.timestamps")
        seconds = np.fromfile(stamps, "<f8")  # of each record's first sample
        close(
            times_of(nwb.acquisition["ElectricalSeries_100_example-data_RecordNode105"])[::1024],
            seconds - seconds[0],
        )

        edges, table = (
            records(source / "100_example-data.events", LEGACY_TTL),
            nwb.events["TTL_108_example-data_RecordNode105"],
        )
        close(table["timestamp"][:], (edges["at"] - first) / rate)
        equal([table["line"][:], table["state"][:]], [edges["line"] + 1, edges["state"]])
        messages = [line.split(", ", 1) for line in (source / "messages.events").read_text().splitlines()[2:]]
        table = nwb.events["Messages_RecordNode105"]
        close(table["timestamp"][:], [(int(at) - first) / rate for at, _ in messages])
        assert list(table["text"][:]) == [text for _, text in messages]

        for number in range(1, 9):
            spikes = records(source / f"Stereotrode{number}_example-data.spikes", LEGACY_SPIKE)
            series = nwb.acquisition[name := f"Spikes_Stereotrode_{number}_RecordNode105"]
            equal(series.data[:], spikes["samples"].astype(int) - 32_768)
            np.testing.assert_allclose(spikes["gains"] * gains_of(series), 1e-3, rtol=1e-6)
            close(series.timestamps[:], (spikes["at"] - first) / rate)
            equal(nwb.events[f"{name}_details"]["cluster"][:], spikes["cluster"])
            equal(nwb.events[f"{name}_details"]["thresholds"][:], spikes["thresholds"])
            assert not spikes["projection"].any()
        assert [path for path in unread - stored if not is_kept_as_text(path, nwb)] == []


def edges_of(word, line):
    """The sample numbers at which a line changes, and its new states."""
    states = (word.astype(int) >> line) & 1
    rows = np.flatnonzero(np.diff(states)) + 1
    return rows, states[rows]


def compare_spikeglx(path, folder):
    (stored,), (meta,) = folder.rglob("*.bin"), folder.rglob("*.meta")
    neo = parsed(SpikeGLXRawIO(folder))
    with read_nwb(path) as nwb:
        columns = columns_of(nwb)
        take_channels(columns, neo, neo.get_signal_t_start(0, 0, 0), unscaled=["SYNC"])
        assert not columns
        assert sample_bytes(nwb) == stored.stat().st_size and is_kept_as_text(meta, nwb)
        rows, states = edges_of(np.fromfile(stored, "<i2")[384::385], 6)
        assert len(nwb.events) == bool(len(rows))
        for table in nwb.events.values():
            close(table["timestamp"][:], rows / 30_000)
            equal(table["state"][:], states)
    return len(rows)


def test_spikeglx(held, public):
    folder = public("spikewrap/run-001_g0_imec0")
    compare_spikeglx(held(folder), folder)


def test_spikeglx_with_a_real_meta_and_generated_samples(held, real_data, tmp_path):
    meta = real_data / "spikeglx-meta-only/run-001_g0_imec0/run-001_g0_t0.imec0.ap.meta"
    samples = np.random.default_rng(0).integers(-8192, 8192, (600, 385), "<i2")
    samples[:, -1] = np.arange(600) // 250 % 2 * 64
    text = meta.read_text()
    changed = {
        "SHA1": hashlib.sha1(samples).hexdigest().upper(),
        "SizeBytes": samples.nbytes,
        "TimeSecs": 0.02,
    }
    for key, value in changed.items():
        text = re.sub(f"file{key}=.*", f"file{key}={value}", text)
    (folder := tmp_path / meta.parent.name).mkdir()
    (folder / meta.name).write_text(text)
    samples.tofile((folder / meta.name).with_suffix(".bin"))
    assert compare_spikeglx(held(folder), folder) == 2


def compare_intan(path, source):
    neo = parsed(IntanRawIO(str(source)))
    blocks = neo._raw_data
    with read_nwb(path) as nwb:
        columns, zero = columns_of(nwb), neo.get_signal_t_start(0, 0, 0)
        take_channels(columns, neo, zero, words=["digital"])
        counter = blocks["timestamp"].ravel().astype(int)
        times = (counter - counter[0]) / neo.get_signal_sampling_rate(0)
        close(times_of(nwb.acquisition["ElectricalSeries"]), times)
        words = {
            "DigitalIn": "USB board digital input channel",
            "DigitalOut": "USB board digital output channel",
        }
        words = {name: blocks[field].ravel() for name, field in words.items() if field in blocks.dtype.names}
        assert len(columns) == len(words)
        for name, word in words.items():
            equal(nwb.acquisition[name].data[:, 0], word)
            table = nwb.events.get(f"{name}_edges")
            for line in range(16):
                rows, states = edges_of(word, line)
                if table is None:
                    assert not len(rows)
                    continue
                own = table["line"][:] == line
                close(table["timestamp"][:][own], times[rows])
                equal(table["state"][:][own], states)
        # The rest of the file is its header, which is kept as text, and a counter of 4 bytes for each sample.
        assert blocks.offset + 4 * len(counter) + sample_bytes(nwb) == source.stat().st_size
        assert f"{source.name}_header" in nwb.scratch


def test_intan(held, public):
    source = public("intan-7a2429c/sampledata.rhd")
    compare_intan(held(source, dated=False), source)


def test_intan_with_a_temperature_sensor(held, public):
    """Neo cannot open this file, so its 672 blocks are read by the layout and scales of Intan's format note."""
    content = (source := public("intan-9f2022b/sampledata.rhd")).read_bytes()
    signals = {
        "ElectricalSeries": ("<u2", 32, 60, 0.195e-6, -32_768),
        "AUX": ("<u2", 3, 15, 37.4e-6, 0),
        "Supply": ("<u2", 1, 1, 74.8e-6, 0),
        "Temperature": ("<i2", 1, 1, 0.01, 0),
        "ADC": ("<u2", 2, 60, 50.354e-6, 0),
        "DigitalIn": ("<u2", 1, 60, 1, 0),
        "DigitalOut": ("<u2", 1, 60, 1, 0),
    }
    block = np.dtype(
        [("counter", "<i4", 60), *((name, each[0], each[1:3]) for name, each in signals.items())]
    )
    blocks = np.frombuffer(content, block, offset=len(content) - 672 * block.itemsize)
    counter = blocks["counter"].ravel()
    assert len(content) - blocks.nbytes < 2 * block.itemsize and (np.diff(counter) == 1).all()
    with read_nwb(held(source, dated=False)) as nwb:
        assert set(nwb.acquisition) == set(signals)
        for name, (_, channels, length, gain, shift) in signals.items():
            series = nwb.acquisition[name]
            equal(series.data[:], blocks[name].transpose(0, 2, 1).reshape(-1, channels))
            np.testing.assert_allclose(
                [*gains_of(series), series.offset], [*[gain] * channels, shift * gain], rtol=1e-6
            )
            close(times_of(series), (counter - counter[0])[:: 60 // length] / 20_000)
        assert (
            not nwb.events
            and len(np.unique(blocks["DigitalIn"])) == len(np.unique(blocks["DigitalOut"])) == 1
        )


def test_intan_with_generated_samples(held, tmp_path):
    (source := tmp_path / "in" / "sample.rhd").parent.mkdir()
    rig = Rig()
    source.write_bytes(rig.header() + rig.body())
    compare_intan(held(source, dated=False), source)
