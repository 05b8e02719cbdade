import json
import locale
import shutil
from datetime import datetime, timedelta

import numpy as np
import pytest

from nwbtui.recordings.demo import write_demo
from nwbtui.recordings.model import Regular
from nwbtui.recordings.openephys.settings import parse_date
from tests.recordings.reading import assert_holds, close, read, times_of, whole
from tests.rigs.openephys import START, Recording, Stream, write_session


def one_stream(folder, version="0.6.7", **stream):
    return write_session(folder, version=version, experiments={1: [Recording([Stream(**stream)])]})


def edit_structure(recording, change):
    path = recording / "structure.oebin"
    structure = json.loads(path.read_bytes())
    change(structure)
    path.write_text(json.dumps(structure))


@pytest.mark.parametrize("version", ["0.4.6", "0.5.3", "0.6.7", "1.0.1"])
def test_a_whole_session_of_each_version(tmp_path, version):
    def streams(channels):
        return [
            Stream(channels=channels, aux=3, adc=2, gaps={1000: 70}, spikes=9, stereotrodes=2),
            Stream(name="Slow é", source_id=102, rate=2500.0, frames=250),
        ]

    experiments = {
        1: [Recording(streams(8)), Recording(streams(8), after_play=30, messages=("µ [red]",))],
        2: [Recording(streams(12), after_play=5)],
    }
    nodes = (101,) if version < "0.5" else (101, 105)
    truth = write_session(tmp_path, version=version, nodes=nodes, experiments=experiments)
    result = read(tmp_path)
    assert_holds(result, truth)
    assert list(result.survey.starts) == ["", "experiment2"]
    starts = [start.moment for start in result.survey.starts.values()]
    if version < "0.6":
        assert starts == ["2024-03-05T14:30:15", "2024-03-05T15:30:15"]
    else:
        assert list(map(datetime.fromisoformat, starts)) == list(truth.starts.values())
    assert (result.survey.channel_count, result.survey.sampling_rate_hz) == (17 * len(nodes), 30_000)
    assert result.survey.duration_seconds == pytest.approx(0.3)
    series = result.first.series
    assert len({each.name for each in series}) == len(series)
    assert all(each.name.startswith("ElectricalSeries") == bool(each.electrodes) for each in series)
    assert len({(e.group, e.name) for each in series for e in each.electrodes or []}) == 12 * len(nodes)
    assert len(result.first.settings) == 5 * len(nodes)
    assert truth.streams[0].folder / "continuous.dat" in result.first.sources - result.experiments[1].sources


def test_the_wait_after_play_is_not_counted(tmp_path):
    write_session(tmp_path, experiments={1: [Recording(after_play=600)]}, offset_minutes=-300)
    result = read(tmp_path)
    assert (datetime.fromisoformat(result.start.moment), result.start.offset_minutes) == (START, -300)
    assert result.first.series[0].times == Regular(0.0, 30_000.0)
    assert result.warnings == ""


def test_dropped_samples_keep_their_times(tmp_path):
    one_stream(tmp_path, gaps={1500: 15_000})
    result = read(tmp_path)
    close(times_of(result.first.series[0])[1499:1501], [1499 / 30_000, 1500 / 30_000 + 0.5])
    assert "dropped 15,000 samples (0.5 s) in 1 gap, starting at 0.050 s" in result.warnings


def test_aux_and_adc_are_volts_and_not_electrodes(tmp_path):
    one_stream(tmp_path, "0.4.6", channels=8, aux=3, adc=2)
    parts = [(s.name[:3], s.samples.shape[1], s.unit, s.gains[0]) for s in read(tmp_path).first.series]
    assert parts[1:] == [("AUX", 3, "volts", 0.0000374), ("ADC", 2, "volts", 0.00015258789)]


def test_the_channel_type_outranks_its_name_and_equal_names_stay_apart(tmp_path):
    truth = one_stream(tmp_path, "1.0.1", channels=2, adc=1)

    def rename(structure):
        for channel, name in zip(
            structure["continuous"][0]["channels"], ["ADC1", "ADC1", "Lick"], strict=True
        ):
            channel["channel_name"] = name

    edit_structure(truth.recordings[0], rename)
    electrical, lick = read(tmp_path).first.series
    assert len({electrode.name for electrode in electrical.electrodes}) == 2
    assert lick.electrodes is None and "Lick" in lick.description


@pytest.mark.parametrize("version", ["0.5.3", "0.6.7"])
@pytest.mark.parametrize("unsynchronised", [0, 1200])
def test_a_drifting_stream_keeps_its_true_rate(tmp_path, version, unsynchronised):
    truth = one_stream(tmp_path, version, clock=lambda n: n / 30_003 + 0.01, unsynchronised=unsynchronised)
    result = read(tmp_path)
    assert_holds(result, truth)
    assert result.first.series[0].times.rate == pytest.approx(30_003, abs=1e-4)


@pytest.mark.parametrize("version", ["0.5.3", "0.6.7"])
def test_a_clock_that_is_corrected_keeps_its_timestamps(tmp_path, version):
    truth = one_stream(
        tmp_path, version, frames=150_000, channels=1, clock=lambda n: n / 30_000 + n // 30_000 * 2e-5
    )
    result = read(tmp_path)
    assert_holds(result, truth)
    assert not isinstance(result.first.series[0].times, Regular)


def test_a_stream_that_was_never_synchronised(tmp_path):
    streams = [Stream(), Stream(name="B", source_id=102, unsynchronised=3000)]
    truth = write_session(tmp_path, experiments={1: [Recording(streams)]})
    result = read(tmp_path)
    assert_holds(result, truth)
    assert result.warnings.count("was not synchronised") == 1


def test_an_unsynchronised_stream_follows_a_clock_with_another_origin(tmp_path):
    streams = [Stream(clock=lambda n: n / 30_000 - 40), Stream(name="B", source_id=102, unsynchronised=3000)]
    write_session(tmp_path, experiments={1: [Recording(streams, after_play=60)]})
    close([series.times.start for series in read(tmp_path).first.series], [0, 0])


def test_plugin_events_keep_their_data_and_metadata(tmp_path):
    truth = one_stream(tmp_path, "0.5.3")
    folder = truth.recordings[0] / "events" / "Tracker-120.0" / "BINARY_group_1"
    folder.mkdir(parents=True)
    np.save(folder / "timestamps.npy", np.array([60_300, 60_600]))
    np.save(folder / "data_array.npy", np.array([[1.5, 2], [3, 4]], "<f4"))
    np.save(
        folder / "metadata.npy",
        np.array([(b"red", [7]), (b"blue", [8])], [("led", "S8"), ("port", "<i4", (1,))]),
    )
    entry = {
        "folder_name": "Tracker-120.0/BINARY_group_1/",
        "channel_name": "Position",
        "sample_rate": 30_000,
    }
    edit_structure(truth.recordings[0], lambda structure: structure["events"].append(entry))
    result = read(tmp_path)
    table = result.first.events[-1]
    close(table.times, [0.01, 0.02])
    assert {name: column.values.tolist() for name, column in table.columns.items()} == {
        "data": [[1.5, 2], [3, 4]],
        "metadata_led": ["red", "blue"],
        "metadata_port": [7, 8],
        "sample_number": [60_300, 60_600],
    }
    assert result.receipt.holds_all_data


def test_the_device_is_claimed_from_the_header(tmp_path):
    one_stream(tmp_path, source="Rhythm FPGA")
    [claim] = read(tmp_path).survey.claims
    assert (claim.field, claim.value, claim.confidence) == ("device_name", "Rhythm FPGA", "medium")
    assert claim.source == "header: Record Node 101/experiment1/recording1/structure.oebin"


def test_missing_probe_geometry_is_only_a_warning(tmp_path):
    truth = one_stream(tmp_path, name="ProbeA-AP", source="Neuropix-PXI")
    result = read(tmp_path)
    assert_holds(result, truth)
    assert "have no positions" in result.warnings


def test_dates_are_read_alike_in_every_locale():
    before = locale.setlocale(locale.LC_TIME)
    try:
        for name in ("C", "de_DE.UTF-8"):
            try:
                locale.setlocale(locale.LC_TIME, name)
            except locale.Error:
                continue
            assert parse_date("08 Dec 2015 10:15:30") == datetime(2015, 12, 8, 10, 15, 30)
    finally:
        locale.setlocale(locale.LC_TIME, before)
    assert [parse_date(text) for text in ("", "31 Feb 2020 1:00:00", "1 Dez 2020 1:00:00")] == [None] * 3


def test_a_later_recording_is_not_given_the_first_ones_date(tmp_path):
    recordings = [Recording(), Recording(after_play=902)]
    old = write_session(tmp_path / "old", version="0.5.3", experiments={1: recordings})
    assert read(old.recordings[1]).start.moment == "2024-03-05T14:45:15"
    shutil.rmtree(old.recordings[0])
    start = read(old.path).start
    assert (start.moment, start.choices) == (None, ["2024-03-05T14:30:15"])
    start = read(write_session(tmp_path / "new", experiments={1: recordings}).recordings[1]).start
    assert datetime.fromisoformat(start.moment) == START + timedelta(minutes=15)
    assert start.offset_minutes == -300


def test_the_demo_is_a_whole_session_and_always_the_same(tmp_path):
    folders = [write_demo(tmp_path / name, channels=3, seconds=2) for name in "ab"]
    result, again = map(read, folders)
    samples = whole(result.first.series[0].samples)
    assert samples.shape == (60_000, 3) and np.array_equal(samples, whole(again.first.series[0].samples))
    assert samples.min() < -400 and samples.std() < 80
    assert (result.start.moment, result.start.offset_minutes) == ("2024-03-05T19:30:15.250000+00:00", -300)
    close(result.first.events[0].times, [0.5, 0.6, 1.5, 1.6])
    assert result.warnings == ""
    assert [np.load(path).shape for path in folders[0].glob("**/continuous/*/*.npy")] == [(60_000,)] * 2
    notes = (folders[0] / "notes.md").read_text()
    assert "simulated" in notes and "Age" not in notes
