"""A Blackrock, Plexon, Neuralynx, Axona or NeuroScope session becomes one file, read back with stock pynwb."""

from pathlib import Path

import numpy as np
import pytest

import nwbtui
from nwbtui.nwb.check.verify import verify
from nwbtui.recordings.demo import write_demo
from nwbtui.recordings.scan import find_recordings
from tests.rigs import catalogue, ephys, vendors
from tests.rigs.ephys import SAMPLES
from tests.running import SUBJECT, convert_here, gains_of, read_nwb, state_of, times_of


@pytest.fixture
def whole(attempt, tmp_path):
    """Converts the folder that a rig wrote, with no answer given, and gives the Result."""

    def run(rig, dated=True):
        folder = tmp_path / "in"
        rig(folder)
        before = state_of(folder)
        assert [each.format.name for each in find_recordings(folder)] == [rig.__name__]
        result = attempt(folder, dated)
        assert result.verified and not result.receipt.losses, result.error or result.questions
        assert verify(Path(result.nwb_file_path), folder).problems == []
        assert state_of(folder) == before
        assert {entry.path for entry in result.receipt.files if entry.from_reader} == set(map(str, before))
        assert not result.receipt.holds_all_data
        return result

    return run


def units_in(nwb):
    return {
        name: list(times)
        for name, times in zip(nwb.units["unit_name"][:], nwb.units["spike_times"][:], strict=True)
    }


def test_blackrock_spikes_keep_their_ticks_beside_a_slow_stream(whole):
    with read_nwb(whole(vendors.blackrock).nwb_file_path) as nwb:
        assert nwb.session_start_time.isoformat() == "2019-03-05T14:15:16.250000+00:00"
        for name, rate, length in (("ns2", 1000, 200), ("ns6", 30_000, 600)):
            series = nwb.acquisition[f"ElectricalSeries_{name}"]
            assert np.array_equal(series.data[:], SAMPLES[:length, :2])
            assert (series.rate, series.starting_time, series.conversion) == (rate, 0, pytest.approx(0.25e-6))
        assert units_in(nwb) == {
            "elec1 unit 1": [47 / 30_000, 3017 / 30_000],
            "elec2 unsorted": [3001 / 30_000],
        }
        spikes = nwb.acquisition["Spikes_elec1"]
        assert np.array_equal(spikes.data[:, 0], [vendors.WAVEFORM, vendors.WAVEFORM + 2])
        assert spikes.conversion == pytest.approx(250e-9)
        assert list(nwb.electrodes["channel_name"][:]) == ["elec1", "elec2"]
        assert list(nwb.units["electrodes"][1]["channel_name"]) == ["elec2"]
        digital, comments = nwb.events["DigitalInput"], nwb.events["Comments"]
        assert (list(digital["timestamp"][:]), list(digital["value"][:])) == ([100 / 30_000], [5])
        assert (list(comments["timestamp"][:]), list(comments["text"][:])) == ([0.002], ["juice on"])


def test_plexon_has_wideband_spkc_lfp_spikes_and_events(whole):
    with read_nwb(whole(vendors.plexon).nwb_file_path) as nwb:
        assert nwb.session_start_time.isoformat() == "2021-05-06T10:00:01+00:00"
        for name, samples, start, rate in [
            ("ElectricalSeries_WB", SAMPLES[:400, :2], 0.01, 40_000),
            ("ElectricalSeries_SPKC", SAMPLES[:400, 2:3], 0.01, 40_000),
            ("ElectricalSeries_FP", SAMPLES[:10, 3:4], 0.011, 1000),
            ("Analog_AI", SAMPLES[:10, 4:5], 0.011, 1000),
        ]:
            series = nwb.acquisition[name]
            assert np.array_equal(series.data[:], samples) and (series.starting_time, series.rate) == (
                start,
                rate,
            )
            np.testing.assert_allclose(gains_of(series), 5 / (2**15 * 2 * 500))
        late = (2**32 + 7) / 40_000
        assert units_in(nwb) == {
            "SPK01 unsorted": [0.01025],
            "SPK01 unit 2": [0.020025],
            "SPK03 unit 1": [late],
        }
        spikes = nwb.acquisition["Spikes_SPK03"]
        assert np.array_equal(spikes.data[0, 0], SAMPLES[:32, 3])
        assert spikes.conversion == pytest.approx(3 / (2048 * 2 * 1000))
        assert list(nwb.events["Strobed"]["value"][:]) == [77, 65535]


def test_neuralynx_has_its_channels_spikes_events_and_tracking(whole):
    result = whole(vendors.neuralynx)
    with read_nwb(result.nwb_file_path) as nwb:
        series = nwb.acquisition["ElectricalSeries_32000Hz"]
        assert np.array_equal(series.data[:], SAMPLES[:1536, :2]) and list(gains_of(series)) == [-3e-8] * 2
        expected = {
            "SE1 unit 1": [0.01, 0.03],
            "SE1 unit 2": [0.02],
            "TT1 unsorted": [77e-6],
            "TT1 unit 3": [99e-6],
        }
        assert units_in(nwb) == expected
        volts = nwb.acquisition["Spikes_TT1"].data[1]
        np.testing.assert_allclose(volts, (SAMPLES[:32, :4] * [1e-8, 1e-8, 2e-8, 2e-8]).T)
        assert list(nwb.events["Events"]["ttl"][:]) == [0, 4]
        position = nwb.acquisition["Position_VT1"]
        assert position.data[:].tolist() == [[300, 200], [301, 200], [302, 200]]
        assert (position.neurodata_type, list(times_of(position))) == (
            "SpatialSeries",
            [0, 0.033367, 0.066734],
        )
        assert list(nwb.acquisition["Angle_VT1"].data[:, 0]) == [90] * 3
    assert any("check the session's start" in each for each in result.warnings)


def test_axona_has_every_eeg_file_and_asks_for_no_start(whole):
    with read_nwb(whole(vendors.axona).nwb_file_path) as nwb:
        assert nwb.session_start_time.isoformat() == "2021-05-06T10:00:01+00:00"
        eeg, egf = (nwb.acquisition[f"ElectricalSeries_{kind}"] for kind in ("eeg", "egf"))
        assert np.array_equal(eeg.data[:], SAMPLES[:250, :3] // 16) and eeg.rate == 250
        np.testing.assert_allclose(gains_of(eeg), 1.5 / 128 / np.array([1000, 2000, 3000]))
        assert np.array_equal(egf.data[:], SAMPLES[:, :1]) and egf.rate == 4800
        assert egf.conversion == pytest.approx(1.5 / 32768 / 1000)
        assert units_in(nwb) == {
            "Tetrode 2 unsorted": [4801 / 96_000],
            "Tetrode 2 unit 2": [961 / 96_000, 9601 / 96_000],
        }
        spikes = nwb.acquisition["Spikes_tetrode2"]
        assert np.array_equal(spikes.data[2], SAMPLES[:50, :4].T // 16)
        assert spikes.conversion == pytest.approx(1.5 / 128 / 2000)
        position = nwb.acquisition["Position_1"]
        np.testing.assert_array_equal(position.data[:], [[10, 20], [np.nan, np.nan], [12, 22]])
        assert list(times_of(position)) == [0, 0.02, 0.04] and "Position_2" not in nwb.acquisition
        inputs = nwb.events["Inputs"].to_dataframe()
        assert inputs.to_numpy().tolist() == [[0.25, "I", 0x130], [0.7, "K", 97]]
        assert list(nwb.events["Stimuli"]["timestamp"][:]) == [0.125, 0.375]


def test_neuroscope_clusters_keep_their_numbers(whole):
    result = whole(vendors.neuroscope, dated=False)
    with read_nwb(result.nwb_file_path) as nwb:
        assert list(nwb.units.id[:]) == list(nwb.units["cluster_id"][:]) == [0, 1, 2]
        assert [list(each * 20_000) for each in nwb.units["spike_times"][:]] == [[21], [32], [10, 43]]
        wide, lfp = (nwb.acquisition[f"ElectricalSeries_{kind}"] for kind in ("dat", "lfp"))
        assert np.array_equal(wide.data[:], catalogue.TRACES) and wide.rate == 20_000
        assert np.array_equal(lfp.data[:], catalogue.TRACES[::16]) and lfp.rate == 1250
        assert wide.conversion == pytest.approx(20 / 2**16 / 1000)
        assert list(nwb.electrodes["group_name"][:]) == ["Group_1"] * 3 + ["No_group"]
        assert np.array_equal(nwb.acquisition["Spikes_group1"].data[1], SAMPLES[8:16, :3].T)
        events = nwb.events["Events_rip"].to_dataframe()
        assert events.to_numpy().tolist() == [[0.0125, "ripple start"], [0.08, "ripple stop"]]
    assert any("1 channel in no anatomical group" in each for each in result.warnings)


def test_a_neuralynx_events_file_converts_alone(attempt, tmp_path):
    folder = ephys.neuralynx(tmp_path / "in", events=[(300, 1), (0, 0), (20_000, 4)])
    for path in folder.glob("*.ncs"):
        path.unlink()
    with read_nwb(attempt(folder / "Events.nev").nwb_file_path) as nwb:
        events = nwb.events["Events"]
        assert (list(events["timestamp"][:]), list(events["label"][:])) == (
            [0, 0.0003, 0.02],
            ["TTL 0", "TTL 1", "TTL 4"],
        )


def test_a_neuroscope_sorting_joins_another_rigs_recording(out, jobs_here, tmp_path):
    write_demo(session := tmp_path / "m7", seconds=0.2)
    (sorted_ := session / "klusters").mkdir()
    for name, text in {"m7.res.1": "10\n20\n", "m7.clu.1": "2\n0\n2\n"}.items():
        (sorted_ / name).write_text(text)
    values = SUBJECT | {"reader.include": str(sorted_)}
    asked = convert_here(session, out, values, timezone="UTC")
    assert "reader.klusters.sampling_frequency" in [each.field for each in asked.questions]
    result = convert_here(
        session, out, values | {"reader.klusters.sampling_frequency": "20 kHz"}, timezone="UTC"
    )
    with read_nwb(result.nwb_file_path) as nwb:
        assert units_in(nwb) == {"Spike group 1 unit 0": [0.0005], "Spike group 1 unit 2": [0.001]}
    assert verify(Path(result.nwb_file_path), session).problems == []


def test_a_later_sorting_joins_the_sessions_own_units(attempt, tmp_path):
    source, sorting = vendors.blackrock(tmp_path / "in"), catalogue.phy(tmp_path / "in")
    np.save(sorting / "spike_times.npy", catalogue.SPIKE_SAMPLES // 40)
    (sorting / "params.py").write_text("dat_path = 'm1.ns6'\nn_channels_dat = 2\nsample_rate = 30000.\n")
    result = attempt(source, include=str(sorting))
    with read_nwb(result.nwb_file_path) as nwb:
        assert list(nwb.units["cluster_id"][:]) == [1, 0, *catalogue.UNIT_IDS], result.questions
        assert list(nwb.units["spike_times"][0]) == [47 / 30_000, 3017 / 30_000]
    assert verify(Path(result.nwb_file_path), source).problems == []
    spikes = [(47, 1, 1), (3001, 2, 0), (3017, 1, 2)]
    vendors.nev(source.with_suffix(".nev"), spikes, comments=[(60, b"juice on")])
    assert "units/cluster_id differs from the source." in verify(Path(result.nwb_file_path), source).problems


def test_a_packed_session_comes_back(attempt, tmp_path):
    folder = vendors.blackrock(tmp_path / "in").parent
    catalogue.blackrock(folder).rename(folder / "m1.ns5")
    assert nwbtui.pack(path := attempt(folder).nwb_file_path).restorable
    assert nwbtui.restore(path, back := tmp_path / "back").verified
    assert [each.read_bytes() for each in sorted(back.iterdir())] == [
        each.read_bytes() for each in sorted(folder.iterdir())
    ]
