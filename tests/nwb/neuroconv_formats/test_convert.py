"""Formats of the general route, end to end, read back with stock pynwb."""

import struct
from pathlib import Path

import h5py
import numpy as np
import pytest

from nwbtui.nwb.check.validate import validate
from nwbtui.nwb.check.verify import verify
from nwbtui.recordings.catalogue.tested import UNPROVEN
from nwbtui.recordings.demo import write_demo
from tests.rigs import catalogue as rig
from tests.rigs import ephys, kilosort, optical
from tests.running import SUBJECT, convert_here, gains_of, read_nwb, state_of, times_of

START = {"session_start_time": "2021-05-06T10:00:00+00:00"}


@pytest.fixture
def convert(tmp_path, jobs_here):
    """Gives the NWB file's path and the Result, having checked that the file verifies and the source is untouched."""

    def run(source, values=START, verified=True, **options):
        before = state_of(source.parent if source.is_file() else source)
        result = convert_here(source, tmp_path / "out", SUBJECT | values, **options)
        paths = list((tmp_path / "out").glob("*.nwb"))
        assert len(paths) == 1, result.error or result.questions
        assert result.verified == verified
        for checked in (verify(paths[0]), verify(paths[0], source)):
            assert checked.verified == verified and len(checked.problems) == (not verified), checked.problems
        assert state_of(source.parent if source.is_file() else source) == before
        return paths[0], result

    return run


def kept(result):
    return {Path(entry.path).name for entry in result.receipt.files if entry.left_behind}


def reasons(result):
    return {entry.reason for entry in result.receipt.files if entry.left_behind}


def critical(path):
    return [issue for issue in validate(path).issues if issue.severity == "critical"]


def assert_spikes(units):
    assert len(units) == len(rig.UNIT_IDS)
    for row, unit in enumerate(rig.UNIT_IDS):
        expected = rig.SPIKE_SAMPLES[unit == rig.SPIKE_UNITS] / rig.RATE
        np.testing.assert_allclose(units["spike_times"][row], expected, rtol=1e-12)


def test_phy_keeps_unlabelled_units_and_names_what_it_leaves(convert, tmp_path):
    folder = rig.phy(tmp_path / "in")
    np.save(folder / "pc_features.npy", np.ones((200, 3, 4), np.float32))
    path, result = convert(folder)
    with read_nwb(path) as nwb:
        assert_spikes(nwb.units)
        assert tuple(nwb.units.id[:]) == rig.UNIT_IDS
        assert list(nwb.units["quality"][:]) == ["good", "", "noise", ""]
        assert np.array_equal(nwb.units["spike_amplitudes"][1], rig.AMPLITUDES[rig.SPIKE_UNITS == 3])
    assert kept(result) == {"pc_features.npy"}
    with h5py.File(path, "r+") as file:
        file["units/spike_times"][5] += 1
    assert "units/spike_times" in verify(path).problems[0]


@pytest.mark.parametrize("tables", [{}, {"cluster_info.csv": "cluster_id,group\n0,good\n77,mua\n"}])
def test_phy_without_its_own_labels_has_every_unit_and_no_quality(convert, tmp_path, tables):
    path, result = convert(rig.phy(tmp_path / "in", tables))
    with read_nwb(path) as nwb:
        assert_spikes(nwb.units)
        assert "quality" not in nwb.units.colnames
    assert kept(result) == set(tables)


def test_phy_1_labels_some_of_its_clusters(convert, tmp_path):
    folder = rig.phy(tmp_path / "in", {"cluster_groups.csv": "cluster_id\tgroup\n0\tgood\n3\tmua\n"})
    path, result = convert(folder)
    with read_nwb(path) as nwb:
        assert list(nwb.units["quality"][:]) == ["good", "mua", "", ""]
    assert not kept(result)


def test_a_sorting_with_no_params_is_asked_for_its_rate(convert, tmp_path):
    folder = kilosort.write_sorting(tmp_path / "in" / "ks", {0: [100, 50_000], 2: [75]}).folder
    (folder / "params.py").unlink()
    asked = convert_here(folder, tmp_path / "out", SUBJECT | START).questions
    assert [each.field for each in asked] == ["reader.sample_rate"]
    with read_nwb(convert(folder, START | {"reader.sample_rate": "25000"})[0]) as nwb:
        assert list(nwb.units["spike_times"][0]) == [0.004, 2]
        assert list(nwb.units["template_channels"][1][:2]) == [3, 2]


def test_mda(convert, tmp_path):
    path, _ = convert(rig.mda(tmp_path / "in"), START | rig.ANSWERS["mda"])
    with read_nwb(path) as nwb:
        assert_spikes(nwb.units)
        assert list(nwb.units["unit_name"][:]) == [str(each + 1) for each in rig.UNIT_IDS]


def test_whitematter(convert, tmp_path):
    path, result = convert(rig.whitematter(tmp_path / "in"))
    with read_nwb(path) as nwb:
        (series,) = nwb.acquisition.values()
        assert series.data.dtype == np.int16 and np.array_equal(series.data[:], rig.TRACES)
        np.testing.assert_allclose(gains_of(series), 6.25e-3 / 32768)
    assert reasons(result) == {UNPROVEN}


def test_tiff(convert, tmp_path):
    path, result = convert(rig.tiff(tmp_path / "in"), START | rig.ANSWERS["tiff"])
    with read_nwb(path) as nwb:
        (series,) = nwb.acquisition.values()
        assert np.array_equal(series.data[:], rig.FRAMES.transpose(0, 2, 1))
        assert (series.neurodata_type, series.rate, series.data.compression) == (
            "TwoPhotonSeries",
            7.5,
            "gzip",
        )
        assert list(nwb.devices) == ["AcquisitionSystem"]
    assert "its tags" in result.not_converted[0].reason


def test_a_hyperstacks_channels_and_planes_are_not_taken_for_time(convert, tmp_path):
    import tifffile

    source, stack = rig.tiff(tmp_path / "in"), rig.FRAMES.reshape(3, 2, 2, 24, 32)
    tifffile.imwrite(source, stack, imagej=True, metadata={"axes": "TZCYX"})
    path, result = convert(source, START | rig.ANSWERS["tiff"])
    with read_nwb(path) as nwb:
        assert len(nwb.acquisition) == 2
        for channel, series in enumerate(nwb.acquisition.values()):
            assert np.array_equal(series.data[:], stack[:, :, channel].transpose(0, 3, 2, 1))
            assert series.rate == 7.5
    assert result.not_converted[0].reason.startswith("converted but for its tags")


def test_suite2p_has_every_plane(convert, tmp_path):
    path, result = convert(rig.suite2p(tmp_path / "in"))
    with read_nwb(path) as nwb:
        found = [
            each.data[:].T for each in nwb.objects.values() if type(each).__name__ == "RoiResponseSeries"
        ]
        assert len(found) == 6
        for expected in (rig.FLUORESCENCE / scale + plane for scale in (1, 2, 3) for plane in (0, 1)):
            assert any(np.array_equal(expected, each) for each in found)
    assert kept(result) == {"ops.npy", "stat.npy", "iscell.npy"}


def of_type(nwb, kind):
    return sorted(
        (each for each in nwb.objects.values() if type(each).__name__ == kind), key=lambda each: each.name
    )


def test_suite2p_masks_and_images_lie_on_the_same_axes(convert, tmp_path):
    folder = rig.suite2p(tmp_path / "in", planes=1)
    ops = np.load(folder / "plane0/ops.npy", allow_pickle=True).item()
    np.save(
        folder / "plane0/ops.npy", ops | {"Vcorr": np.ones((20, 28)), "yrange": [1, 21], "xrange": [2, 30]}
    )
    with read_nwb(convert(folder)[0]) as nwb:
        correlation, mean = of_type(nwb, "GrayscaleImage")
        assert np.array_equal(mean.data[:], ops["meanImg"].T)
        assert np.argwhere(correlation.data[:])[[0, -1]].tolist() == [[2, 1], [29, 20]]
        mask = of_type(nwb, "PlaneSegmentation")[0]["pixel_mask"][0]
        assert (list(mask["x"]), list(mask["y"])) == ([5, 6], [0, 1])


def test_caiman_has_no_made_up_verdict_or_mean_image(convert, tmp_path):
    with read_nwb(convert(optical.caiman(tmp_path / "in"))[0]) as nwb:
        (series,), (cells,) = of_type(nwb, "RoiResponseSeries"), of_type(nwb, "PlaneSegmentation")
        assert np.array_equal(series.data[:], optical.TRACES.T) and series.rate == 7.5
        assert cells["pixel_mask"][0].tolist() == [(30, 3, 0.5)]
        assert "is_accepted" not in cells.colnames and not of_type(nwb, "GrayscaleImage")


def test_scanimage_has_each_channel_and_no_size_made_from_angles(convert, tmp_path):
    path, _ = convert(optical.scanimage(tmp_path / "in"), {}, timezone="UTC")
    with read_nwb(path) as nwb:
        assert len(nwb.acquisition) == 2
        for channel, series in enumerate(nwb.acquisition.values()):
            assert np.array_equal(series.data[:], optical.FRAMES[channel::2].transpose(0, 2, 1))
            assert list(times_of(series)) == [0, 0.1, 0.5]
            assert series.imaging_plane.grid_spacing is None
        assert nwb.session_start_time.isoformat() == "2021-05-06T10:00:01.500000+00:00"


def test_tdt_has_every_store_its_gap_and_its_epocs_value(convert, tmp_path):
    answers = {"reader.format": "tdt", "reader.stream_name": "Wav1", "reader.gain": "1000000"}
    with read_nwb(convert(ephys.tdt(tmp_path / "in"), answers, timezone="America/Chicago")[0]) as nwb:
        other, electrodes = nwb.acquisition.values()
        assert np.array_equal(np.hstack([electrodes.data[:], other.data[:]]), ephys.SAMPLES[:768, :3] / 2**20)
        assert (electrodes.unit, list(gains_of(electrodes)), other.unit) == ("volts", [1, 1], "unknown")
        np.testing.assert_allclose(times_of(electrodes), np.r_[:512, 768:1024] / 1000, rtol=0, atol=1e-6)
        (tones,) = nwb.events.values()
        assert (tones["timestamp"][0], tones["value"][0]) == (0.5, 8000)
        assert nwb.session_start_time.isoformat() == "2021-05-06T05:00:00-05:00"


def test_spikegadgets_keeps_the_time_of_dropped_packets(convert, tmp_path):
    numbers = np.r_[9000:9050, 9080:9130]
    path, result = convert(ephys.spikegadgets(tmp_path / "in", numbers))
    with read_nwb(path) as nwb:
        (series,) = nwb.acquisition.values()
        assert np.array_equal(series.data[:], ephys.SAMPLES[:100, :4])
        np.testing.assert_allclose(times_of(series), (numbers - 9000) / 30_000, atol=1e-12)
        np.testing.assert_allclose(gains_of(series), 0.195e-6)
    assert "dropped 30 samples" in result.receipt.losses[0]
    assert "digital inputs" in result.receipt.files[0].reason


@pytest.mark.parametrize("zero", [0, 32768])
def test_mcs_raw_signed_or_not_and_its_digital_word(convert, tmp_path, zero):
    with read_nwb(convert(ephys.mcsraw(tmp_path / "in", zero))[0]) as nwb:
        digital, electrodes = nwb.acquisition.values()
        np.testing.assert_allclose(electrodes.get_data_in_units(), ephys.SAMPLES[:, :2] * 1e-7, atol=1e-12)
        assert (digital.unit, digital.conversion, digital.offset) == ("unknown", 1, 0)


def test_edf_series_are_named_by_rate_and_keep_their_filters(convert, tmp_path):
    path, result = convert(ephys.edf(tmp_path / "in"), {}, timezone="UTC")
    with read_nwb(path) as nwb:
        assert list(nwb.acquisition) == ["night_edf_100Hz", "night_edf_2Hz"]
        degrees = nwb.acquisition["night_edf_2Hz"].get_data_in_units()[:, 0]
        np.testing.assert_allclose(degrees, 35 + ephys.SAMPLES[:8, 2] / 400)
        notes = nwb.scratch["night.edf_signals.tsv"].data.splitlines()
        assert notes[1:] == ["Fz\tAgCl cup\tHP:0.1Hz", "Cz\tAgCl cup\tHP:0.1Hz", "Temp\tthermistor\t"]
    assert result.receipt.holds_all_data


def test_kilosort(convert, tmp_path):
    with read_nwb(
        convert(rig.SAMPLES["kilosort"](tmp_path / "in"), START | {"reader.format": "kilosort"})[0]
    ) as nwb:
        assert_spikes(nwb.units)
        assert list(nwb.units["KSLabel"][:]) == ["good", "mua", "", ""]


def test_a_video_is_kept_beside_its_file(convert, tmp_path):
    source = rig.video(tmp_path / "in")
    path, result = convert(source)
    with read_nwb(path) as nwb:
        series = nwb.acquisition["Video arena"]
        assert series.rate == 25 and (Path(path).parent / series.external_file[0]).samefile(source)
    assert not kept(result)


def test_audio(convert, tmp_path):
    path, result = convert(rig.audio(tmp_path / "in"))
    with read_nwb(path) as nwb:
        assert np.array_equal(nwb.acquisition["calls"].data[:], rig.TRACES[:, :2])
        assert nwb.acquisition["calls"].rate == rig.RATE
        assert nwb.acquisition["calls"].neurodata_type == "AcousticWaveformSeries"
    assert result.receipt.holds_all_data
    assert not critical(path)
    with h5py.File(path, "r+") as file:
        del file["acquisition/calls/starting_time"].attrs["unit"]
    (issue,) = critical(path)
    assert "'unit' at acquisition/calls/starting_time" in issue.message


def test_audio_of_more_than_two_channels_is_valid(convert, tmp_path):
    path, _ = convert(rig.wav(tmp_path / "in", rig.TRACES, 3, before=b"JUNK\2\0\0\0\0\0"))
    with read_nwb(path) as nwb:
        assert np.array_equal(nwb.acquisition["calls"].data[:], rig.TRACES)
    assert not critical(path)


def assert_trials(trials):
    assert list(trials["stop_time"][:]) == [0.30000000000000004, 0.7, 0.9]
    assert list(trials["stimulus"][:]) == ["None", "", "tone é"]


def test_trials(convert, tmp_path):
    path, _ = convert(rig.trials(tmp_path / "in"))
    with read_nwb(path) as nwb:
        assert_trials(nwb.trials)


def test_trials_keep_their_columns_and_every_digit(convert, tmp_path):
    text = "start_time,stop_time,clock_ns\n0.5,1.5,1700000000000000001,\n2.5,3.5,1700000000000000003,\n"
    path, _ = convert(rig.trials(tmp_path / "in", text))
    with read_nwb(path) as nwb:
        assert list(nwb.trials["start_time"][:]) == [0.5, 2.5]
        assert nwb.trials["clock_ns"][:].tolist() == [1700000000000000001, 1700000000000000003]


@pytest.mark.parametrize("name", ["171116sh_0011.abf", "invalidDate-abf2.abf"])
def test_abf(convert, real_data, name):
    source = real_data / "abf" / name
    dated = name[0] == "1"
    path, result = convert(source, {} if dated else START, timezone="UTC")
    content = source.read_bytes()
    block, _, length = struct.unpack_from("<IIq", content, 236)
    with read_nwb(path) as nwb:
        (series,) = nwb.acquisition.values()
        assert np.array_equal(series.data[:], np.frombuffer(content, "<i2", length, block * 512))
        assert (series.neurodata_type, series.unit) == ("VoltageClampSeries", "amperes")
        assert series.conversion == pytest.approx(0.12207e-12, rel=1e-4, abs=0)
        assert len(nwb.intracellular_recordings) == (20 if dated else 50)
        expected = "2017-11-16T14:04:45.776000+00:00" if dated else START["session_start_time"]
        assert nwb.session_start_time.isoformat() == expected
    assert result.receipt.holds_all_data


def test_abf_keeps_its_other_channels_and_the_time_between_sweeps(convert, tmp_path):
    answers = {"reader.response_channel_name": "vm", "reader.mode": "current clamp"}
    path, result = convert(rig.abf_with_two_channels(tmp_path / "in"), answers, timezone="UTC")
    with read_nwb(path) as nwb:
        response, current = nwb.acquisition.values()
        assert np.array_equal(np.column_stack([response.data[:], current.data[:]]), rig.TRACES[:, :2])
        assert (response.neurodata_type, current.unit) == ("CurrentClampSeries", "amperes")
        np.testing.assert_allclose(
            [response.conversion, current.conversion], np.array([16e-3, 2e-12]) * 10 / 32768
        )
        for series in (response, current):
            np.testing.assert_allclose(times_of(series)[[0, 999, 1000, 2999]], [0, 0.0999, 1, 2.0999])
    assert result.receipt.holds_all_data


def test_edf_has_true_volts_its_annotations_and_the_fraction_of_its_start(convert, real_data):
    import pyedflib

    source = real_data / "edf" / "test_subsecond.edf"
    path, result = convert(source, {}, timezone="UTC")
    with read_nwb(path) as nwb, pyedflib.EdfReader(str(source)) as edf:
        (series,), (events,) = nwb.acquisition.values(), nwb.events.values()
        assert np.array_equal(series.data[:, 0], edf.readSignal(0, digital=True))
        np.testing.assert_allclose(series.get_data_in_units()[:, 0], edf.readSignal(0) * 1e-6, atol=1e-12)
        assert list(events["label"][:]) == ["XLSpike", "Clip Note", "XLEvent", "XLSpike"]
        assert nwb.session_start_time.isoformat() == "2020-01-24T04:05:56.394531+00:00"
    assert result.receipt.holds_all_data


def test_deeplabcut(convert, real_data):
    (source,) = (real_data / "deeplabcut").glob("*.h5")
    path, _ = convert(source, START | rig.ANSWERS["deeplabcut"])
    with read_nwb(path) as nwb, h5py.File(source) as file:
        table = file["df_with_missing/table"]["values_block_0"]
        snout = nwb.processing["behavior"]["PoseEstimationDeepLabCut"]["PoseEstimationSeriesSnout"]
        assert np.array_equal(np.column_stack([snout.data[:], snout.confidence[:]]), table[:, :3])
        np.testing.assert_allclose(times_of(snout), np.arange(len(table)) / 30)
        assert nwb.subject.subject_id == SUBJECT["subject_id"] and nwb.experimenter is None


def test_companions_join_a_first_class_recording(convert, tmp_path):
    recording = write_demo(tmp_path / "in")
    companions = [rig.phy(recording), rig.trials(recording)]
    values = {"reader.include": "\n".join(map(str, companions)), "reader.sorted.misfit": "keep"}
    path, result = convert(recording, values, timezone="UTC")
    with read_nwb(path) as nwb:
        assert_spikes(nwb.units)
        assert_trials(nwb.trials)
        assert any(each.neurodata_type == "ElectricalSeries" for each in nwb.acquisition.values())
    assert sum("trials.csv is not aligned" in warning for warning in result.warnings) == 1
    assert not kept(result) & {"spike_times.npy", "trials.csv"}
