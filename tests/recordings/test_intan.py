import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nwbtui.core.errors import NwbtuiError
from nwbtui.recordings.intan import changes, header
from nwbtui.recordings.model import Regular
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.scan import find_one, find_recordings
from tests.rigs.intan import STEP_AMPERES, Rig, sample, spike_file
from tests.running import convert_here, read_nwb, times_of

NAME = "m_240305_101500"
SERIES = {"amp": "ElectricalSeries", "dc": "ElectricalSeries_DC", "aux": "AUX", "vdd": "Supply"}
SERIES |= {"adc": "ADC", "dac": "DAC", "temp": "Temperature"}


class Read:
    def __init__(self, path):
        self.found, self.ledger = find_one(path), Ledger()
        self.survey = self.found.survey({})
        (self.experiment,) = self.found.load({}, self.ledger)
        self.series = {each.name: each for each in reversed(self.experiment.series)}
        self.events = {each.name: each for each in self.experiment.events}
        self.whole = self.ledger.receipt(self.found.files(self.survey)).holds_all_data
        self.said = " ".join(self.ledger.warnings)

    def samples(self, name="ElectricalSeries"):
        return everything(self.series[name].samples)

    def values(self, name):
        return self.samples(name) * np.array(self.series[name].gains) + self.series[name].offset


def everything(rows):
    """In two reads that do not meet at the edge of a block."""
    middle = rows.shape[0] // 3 + 1
    return np.concatenate([rows.read(0, middle), rows.read(middle, rows.shape[0])])


def cut(path, size):
    path.write_bytes(path.read_bytes()[:size])


def write(rig, layout, folder):
    if layout == "traditional":
        return rig.traditional(folder / f"{NAME}.{rig.family}")
    return rig.dat(folder / NAME, per_channel=layout == "channel")


def split(folder, **options):
    """Three files of 16 s each."""
    rig = Rig(blocks=375, rate=1000.0, **options)
    names = [f"m_240305_1015{16 * index:02d}.rhd" for index in range(3)]
    return rig, [rig.traditional(folder / name, 125 * i, 125 * i + 125) for i, name in enumerate(names)]


@pytest.mark.parametrize("layout", ["traditional", "signal", "channel"])
@pytest.mark.parametrize(
    "options",
    [
        {"version": (1, 0)},
        {"version": (1, 3), "mode": 1},
        {"version": (2, 0)},
        {"amplifiers": 130},
        {"family": "rhs", "version": (1, 0)},
        {"family": "rhs"},
    ],
    ids=str,
)
def test_every_version_and_layout_agrees_with_the_rig_and_with_neo(tmp_path, options, layout):
    from neo.rawio import IntanRawIO

    rig = Rig(**options)
    path = write(rig, layout, tmp_path)
    read = Read(path)
    assert read.whole
    assert not read.said
    assert read.survey.starts[""].moment == "2024-03-05T10:15:00"
    for kind in SERIES.keys() & rig.data:
        stored, step = (rig.data[kind], rig.steps.get(kind, 1)) if path.is_file() else (rig.in_dat(kind), 1)
        np.testing.assert_array_equal(read.samples(SERIES[kind]), stored)
        assert read.series[SERIES[kind]].times == Regular(0.0, rig.rate / step)
    edges = read.events["DigitalIn_edges"]
    for line, first_state in ((0, 0), (5, 1)):
        own = edges.columns["line"].values == line
        np.testing.assert_allclose(edges.times[own], rig.edges("din", line))
        assert edges.columns["state"].values[own][0] == first_state
    assert read.samples("DigitalIn")[0, 0] == 1

    neo = IntanRawIO(str(path if path.is_file() else path / f"info.{rig.family}"))
    neo.parse_header()
    ours = {"2000 amplifier": "ElectricalSeries", "auxiliary": "AUX", "supply": "Supply", "ADC input": "ADC"}
    ours |= {"ADC output": "DAC", "Stim": "Stimulation"}
    compared = 0
    for index, stream in enumerate(neo.header["signal_streams"]["name"]):
        for name in (name for word, name in ours.items() if word in stream):
            raw = neo.get_analogsignal_chunk(stream_index=index)
            values = neo.rescale_signal_raw_to_float(raw, "float64", stream_index=index)
            if name == "Stimulation" and layout == "channel":
                # neo takes these files in the folder's order, so only the rig knows whose each is.
                assert not np.delete(read.values(name), 1, axis=1).any()
                values = values.sum(axis=1, keepdims=True) * [0, 1, 0, 0]
            values *= 1e-6 if name == "ElectricalSeries" else 1
            np.testing.assert_allclose(read.values(name), values, rtol=1e-6, atol=1e-12)
            compared += 1
    assert compared == 4


def test_temperature_and_dc_follow_the_makers_scales(tmp_path):
    # Here neo differs from Intan's own readers: a tenth of the temperature, and the DC amplifier's sign.
    rig = Rig(version=(1, 5), sensors=2)
    read = Read(write(rig, "traditional", tmp_path))
    np.testing.assert_allclose(read.values("Temperature"), rig.data["temp"] / 100)
    np.testing.assert_array_equal(read.samples("ADC"), rig.data["adc"])
    rig = Rig("rhs")
    volts = Read(write(rig, "traditional", tmp_path)).values("ElectricalSeries_DC")
    np.testing.assert_allclose(volts, -0.01923 * (rig.data["dc"] - 512.0), atol=1e-9)


def test_an_unknown_board_mode_gets_no_invented_scale(tmp_path):
    read = Read(write(Rig(mode=7), "traditional", tmp_path))
    assert (read.series["ADC"].unit, read.series["ADC"].gains) == ("n.a.", [1, 1])
    assert "board mode 7" in read.said


def test_split_stimulation_files_become_one_verified_file(tmp_path, out):
    rig, folder = Rig("rhs"), tmp_path / NAME
    rig.traditional(folder / "m_240305_101600.rhs", 6)
    rig.traditional(folder / f"{NAME}.rhs", 0, 6)
    (folder / "settings.xml").write_text("<IntanRHX/>")
    (folder / "notes.txt").write_bytes(b"400, 00:00:00, light on, left\r\n")
    result = convert_here(folder / "m_240305_101600.rhs", out)
    assert result.verified
    assert not result.not_converted
    with read_nwb(result.nwb_file_path) as nwb:
        series, current = nwb.acquisition["ElectricalSeries"], nwb.stimulus["Stimulation"]
        np.testing.assert_array_equal(series.data[:], rig.data["amp"])
        np.testing.assert_allclose(
            series.get_data_in_units(), (rig.data["amp"] - 32768.0) * 0.195e-6, atol=1e-9
        )
        np.testing.assert_allclose(times_of(series), np.arange(rig.length) / rig.rate)
        assert "60 Hz notch was applied" in series.filtering
        np.testing.assert_allclose(
            current.get_data_in_units()[[99, 100, 104, 108], 1] / STEP_AMPERES, [0, -200, 255, 0]
        )
        flags = nwb.events["Stimulation_flags"].to_dataframe()
        columns = ["sample_number", "amp_settle", "charge_recovery", "compliance_limit"]
        assert flags[columns].astype(int).to_numpy().tolist() == [
            [100, 1, 0, 0],
            [104, 1, 0, 1],
            [108, 0, 1, 0],
            [120, 0, 0, 0],
        ]
        assert set(flags["channel"]) == {"A-001"}
        assert nwb.events["LiveNotes"].to_dataframe()[["timestamp", "text"]].to_numpy().tolist() == [
            [0.02, "light on, left"]
        ]
        assert list(nwb.electrodes["imp"][:]) == [1e5, 2e5, 3e5, 4e5]
        assert nwb.electrodes["custom_name"][3] == "site 3"
        assert nwb.session_start_time.isoformat() == "2024-03-05T10:15:00+00:00"


def test_any_split_file_gives_its_own_recording_and_no_other(tmp_path):
    rig, files = split(tmp_path)
    other = Rig(rate=1000.0).traditional(tmp_path / "m_240305_101549.rhd")
    stray = Rig(rate=1000.0, first=60_000).traditional(tmp_path / "m_240305_140000.rhd")
    (tmp_path / "._m_240305_101516.rhd").write_bytes(b"litter")
    (tmp_path / "foreign.rhd").write_bytes(b"something else")
    assert [found.survey({}).files for found in find_recordings(tmp_path)] == [files, [other], [stray]]
    assert {find_one(file).path for file in files} == {files[0]}
    read = Read(files[1])
    np.testing.assert_array_equal(read.samples(), rig.data["amp"])
    assert json.loads(read.experiment.settings[f"{NAME}.rhd header"])["notes"][0] == "left hemisphère"
    assert "begins 60 s into" in Read(stray).said


@pytest.mark.parametrize("size", [None, 0, 50, -100])
def test_a_missing_or_cut_middle_file_is_a_gap_and_a_loss(tmp_path, size):
    rig, files = split(tmp_path)
    files[1].unlink() if size is None else cut(files[1], size)
    read = Read(tmp_path)
    kept = np.r_[: 32_000 - 128 if size == -100 else 16_000, 32_000:48_000]
    np.testing.assert_array_equal(read.samples(), rig.data["amp"][kept])
    np.testing.assert_allclose(everything(read.series["ElectricalSeries"].times), kept / 1000)
    np.testing.assert_allclose(everything(read.series["AUX"].times), kept[::4] / 1000)
    assert "are missing" in " ".join(read.ledger.losses)
    assert "are missing" in " ".join(read.survey.problems)


def test_a_missing_first_file_and_a_ruined_last_one_are_losses(tmp_path):
    _, files = split(tmp_path / NAME)
    files[0].unlink()
    cut(files[2], 20)
    read = Read(tmp_path / NAME)
    assert read.survey.starts[""].moment == "2024-03-05T10:15:16"
    assert len(read.ledger.losses) == 2


def test_a_counter_that_turns_over_runs_on(tmp_path):
    rig, _ = split(tmp_path, first=2**31 - 16_000)
    read = Read(tmp_path)
    assert read.series["ElectricalSeries"].times == Regular(0.0, 1000.0)
    assert len(read.samples()) == rig.length


def test_a_renamed_recording_has_no_start(tmp_path):
    assert Read(Rig().traditional(tmp_path / "jour é 1.bin")).survey.starts[""].moment is None
    assert Read(Rig().dat(tmp_path / "m_249999_101500") / "time.dat").survey.starts[""].moment is None


def test_many_recordings_in_a_folder_are_each_opened_a_few_times(tmp_path, monkeypatch):
    rig, parse, opened = Rig(blocks=1), header._parse, []
    for minute in range(50):
        rig.traditional(tmp_path / f"m_240305_10{minute:02d}00.rhd")
    monkeypatch.setattr(header, "_parse", lambda fields: opened.append(1) or parse(fields))
    assert [found.describe().file_count for found in find_recordings(tmp_path)] == [1] * 50
    assert len(opened) == 100


def test_short_and_absent_channel_files_cost_no_other_channel_a_sample(tmp_path):
    rig = Rig()
    folder = write(rig, "channel", tmp_path)
    cut(folder / "amp-A-001.dat", 1001)
    (folder / "amp-A-002.dat").unlink()
    read = Read(folder)
    full, short = [each for each in read.experiment.series if each.electrodes]
    assert [each.name for each in full.electrodes + short.electrodes] == ["A-000", "A-003", "A-001"]
    np.testing.assert_array_equal(everything(full.samples), rig.in_dat("amp")[:, [0, 3]])
    np.testing.assert_array_equal(everything(short.samples), rig.in_dat("amp")[:500, [1]])
    assert "no amp-A-002.dat" in read.ledger.losses[0]
    assert "amp-A-001.dat is cut short, with 500" in read.ledger.losses[1]


def test_jumps_in_time_dat_keep_true_times_and_its_absence_is_told(tmp_path):
    rig = Rig()
    rig.counter[700:] += 10_000
    folder = write(rig, "signal", tmp_path)
    read = Read(folder)
    np.testing.assert_allclose(everything(read.series["ADC"].times), rig.counter / rig.rate)
    np.testing.assert_allclose(read.events["DigitalOut_edges"].times, [0.025, 0.55, 0.575])
    assert "dropped 10,000 samples (0.5 s)" in read.said
    (folder / "time.dat").unlink()
    read = Read(folder)
    assert "time.dat is missing" in read.said
    assert len(read.samples()) == rig.length


def test_auxiliary_inputs_inside_amplifier_dat(tmp_path):
    rig = Rig()
    folder = write(rig, "signal", tmp_path)
    (folder / "auxiliary.dat").unlink()
    np.hstack([rig.in_dat("amp"), (rig.in_dat("aux") ^ 0x8000).view("<i2")]).tofile(folder / "amplifier.dat")
    read = Read(folder)
    assert read.whole
    np.testing.assert_array_equal(read.samples(), rig.in_dat("amp"))
    np.testing.assert_allclose(read.values("AUX"), rig.in_dat("aux") * 37.4e-6)


def test_bands_and_spikes_of_rhx(tmp_path, out):
    rig = Rig(first=-100)
    folder = write(rig, "signal", tmp_path)
    (folder / "amplifier.dat").rename(folder / "highpass.dat")
    rig.in_dat("amp")[::8].tofile(folder / "lowpass.dat")
    (folder / "settings.xml").write_text(
        '<IntanRHX><GeneralConfig SaveWidebandAmplifierWaveforms="False"/></IntanRHX>'
    )
    spike_file(
        folder / "spike.dat", rig, rig.names["amp"], [("A-002", 100, 1), ("A-002", 300, 128)], snapshot=6
    )
    spike_file(folder / "spike-A-001.dat", rig, ["A-001"], [("A-001", 500, 1)])
    (folder / "notes.txt").write_text("1000, 00:00:00, lick")
    read = Read(folder)
    assert read.whole
    np.testing.assert_allclose(read.events["LiveNotes"].times, [0.05])
    with read_nwb(convert_here(folder, out).nwb_file_path) as nwb:
        assert nwb.acquisition["ElectricalSeries_lowpass"].rate == 2500
        np.testing.assert_array_equal(nwb.acquisition["ElectricalSeries_highpass"].data[:], rig.in_dat("amp"))
        np.testing.assert_allclose(times_of(nwb.acquisition["Spikes_A-002"]), [0.01, 0.02])
        assert nwb.acquisition["Spikes_A-002"].data[1, 0].tolist() == list(range(300, 306))
        np.testing.assert_allclose(nwb.events["Spikes_A-001"]["timestamp"][:], [0.03])
    cut(folder / "spike.dat", -3)
    assert "only 1 spike could be kept" in Read(folder).ledger.losses[0]


def test_too_many_changes_for_a_table_are_kept_as_series(tmp_path, monkeypatch):
    monkeypatch.setattr(changes, "MOST_CHANGES", 2)
    rig = Rig("rhs")
    read = Read(write(rig, "traditional", tmp_path))
    assert not read.events
    np.testing.assert_array_equal(read.samples("Stimulation_words"), rig.data["stim"])
    np.testing.assert_array_equal(read.samples("DigitalIn"), rig.data["din"])


@pytest.mark.parametrize(("keep", "cause"), [("info.rhd", "no samples"), ("*.dat", "no info.rhd")])
def test_a_header_or_samples_alone_are_an_error(tmp_path, keep, cause):
    folder = write(Rig(), "signal", tmp_path)
    for file in set(folder.iterdir()) - set(folder.glob(keep)):
        file.unlink()
    with pytest.raises(NwbtuiError, match=cause):
        Read(folder)


def test_an_endless_note_is_refused(tmp_path):
    content = Rig().header()
    (tmp_path / "a.rhd").write_bytes(content[:48] + b"\0\0\0\x7f" + content[52:])
    with pytest.raises(NwbtuiError, match="more than rigs write"):
        Read(tmp_path / "a.rhd")


@given(st.sampled_from(["rhd", "rhs"]), st.integers(0, 1500), st.binary(min_size=1, max_size=4))
def test_a_corrupt_header_is_read_or_refused(tmp_path_factory, family, at, rubbish):
    rig, path = Rig(family, blocks=3), tmp_path_factory.mktemp("rig") / f"a.{family}"
    content = rig.header() + rig.body()
    path.write_bytes(content[:at] + rubbish + content[at + len(rubbish) :])
    try:
        told = [
            len(everything(each.samples)) == each.samples.shape[0] for each in Read(path).experiment.series
        ]
    except NwbtuiError as error:
        told = [str(path) in str(error)]
    assert all(told)


@given(st.integers(0, 7), st.floats(0, 0.999) | st.none())
def test_any_cut_gives_right_samples_or_a_loss(tmp_path_factory, which, share):
    truth = sample(tmp_path_factory.mktemp("rig"))
    file = sorted(truth.path.iterdir())[which]
    file.unlink() if share is None else cut(file, int(file.stat().st_size * share))
    if file.name == "info.rhd":
        with pytest.raises(NwbtuiError, match=r"info\.rhd"):
            Read(truth.path)
        return
    read = Read(truth.path)
    assert read.whole == (file.name == "time.dat")
    if "ElectricalSeries" in read.series:
        samples = read.samples()[:, 0]
        np.testing.assert_array_equal(samples, truth.traces[0].samples[: len(samples)])


@pytest.mark.parametrize("layout", ["traditional", "type", "channel"])
def test_notes_with_a_time_in_their_name_become_events(tmp_path, layout):
    path = write(Rig(), layout, tmp_path)
    notes = (path if path.is_dir() else tmp_path) / "notes_240305_101500.txt"
    notes.write_text("1000, 00:00:00, lick\n")
    read = Read(path)
    assert read.whole and notes in read.experiment.sources
    assert read.events["LiveNotes"].columns["text"].values.tolist() == ["lick"]
    np.testing.assert_allclose(read.events["LiveNotes"].times, [0.05])


@pytest.mark.parametrize("alone", [True, False])
def test_dated_notes_go_to_the_recording_of_their_time(tmp_path, alone):
    _, files = split(tmp_path)
    if not alone:
        Rig().traditional(tmp_path / "m_240305_140000.rhd")
    for time, number in (("101500", 2000), ("101516", 20_000), ("140000", 500)):
        (tmp_path / f"notes_240305_{time}.txt").write_text(f"{number}, 00:00:00, at {time}")
    notes = Read(files[0]).events["LiveNotes"]
    assert notes.columns["text"].values.tolist() == ["at 101500", "at 101516"]
    np.testing.assert_allclose(notes.times, [2, 20])
