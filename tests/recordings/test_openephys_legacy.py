from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nwbtui.core.errors import NwbtuiError
from nwbtui.recordings.model import Regular
from nwbtui.recordings.openephys.legacy.records import ChannelRows, index_of
from nwbtui.recordings.openephys.legacy.start import readings
from nwbtui.recordings.scan import find_one
from tests.recordings.reading import close, read, times_of, whole
from tests.rigs import openephys as binary
from tests.rigs import openephys_legacy as legacy
from tests.rigs.openephys import cut
from tests.rigs.openephys_legacy import PAUSED, RATE, RECORD_BYTES, write_node
from tests.running import convert_here, read_nwb


def columns(experiment):
    return [
        (whole(series.samples)[:, column], times_of(series), gain, bool(series.electrodes))
        for series in experiment.series
        for column, gain in enumerate(series.gains)
    ]


def assert_has(experiment, traces, keep=slice(None)):
    found = columns(experiment)
    for trace in traces:
        [(_, times, gain, wired)] = [each for each in found if np.array_equal(each[0], trace.samples[keep])]
        close(times, trace.times[keep])
        assert (gain, wired) == (pytest.approx(trace.gain), trace.electrode)


def overwrite(path, offset, content):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(content)


@pytest.mark.parametrize("old", [True, False])
def test_experiments_with_pauses(tmp_path, old):
    nodes = [
        write_node(tmp_path, old=old, channels=11, aux=3, adc=2, recordings=PAUSED),
        write_node(tmp_path, old=old, experiment=2, channels=12),
    ]
    (tmp_path / "._100_CH1.continuous").write_bytes(b"litter")
    result = read(tmp_path)
    assert result.receipt.holds_all_data and not result.warnings
    moments = ["T14:30:15", "T15:30:15"] if old else ["T19:30:15.250000+00:00", "T20:30:15.250000+00:00"]
    assert [start.moment[10:] for start in result.survey.starts.values()] == moments
    assert result.start.offset_minutes == (None if old else -300)
    assert [each.name for each in result.first.series[0].electrodes] == [f"CH{n}" for n in range(1, 12)]
    for experiment, node in zip(result.experiments, nodes, strict=True):
        traces = [trace for each in node.traces.values() for trace in each]
        assert_has(experiment, traces)
        assert len(columns(experiment)) == len(traces)
        assert all(isinstance(series.times, Regular) for series in experiment.series)
        (ttl, messages), [spikes] = experiment.events, experiment.spikes
        for table in (ttl, messages, spikes):
            close(table.times, node.times)
        assert set(ttl.columns["line"].values) == {1} and list(ttl.columns["state"].values[:2]) == [1, 0]
        assert messages.columns["text"].values[0] == "état 60500"
        assert np.array_equal(whole(spikes.waveforms), node.waveforms)
        np.testing.assert_allclose(spikes.gains, 0.195e-6)


@pytest.mark.parametrize("rig", [binary, legacy])
def test_samples_of_the_rigs(tmp_path, rig):
    truth = rig.sample(tmp_path)
    result = read(truth.path)
    assert_has(result.first, truth.traces)
    assert datetime.fromisoformat(result.start.moment) == truth.start and result.receipt.holds_all_data


def test_real_session_agrees_with_neo(real_data):
    from neo.rawio import OpenEphysRawIO

    result = read(real_data / "openephys-0.6-legacy")
    assert (result.start.moment[:22], result.start.offset_minutes) == ("2025-04-03T11:38:45.03", 120)
    assert result.receipt.holds_all_data and result.survey.channel_count == 32
    for series, node in zip(result.first.series, (101, 105), strict=True):
        neo = OpenEphysRawIO(result.path / f"Record Node {node}")
        neo.parse_header()
        assert np.array_equal(whole(series.samples), neo.get_analogsignal_chunk(stream_index=0))
        assert (series.samples.shape, series.times) == ((133_120, 16), Regular(0, 40_000))
        np.testing.assert_allclose(series.gains, 0.05e-6)
    assert [len(each.times) for each in result.first.events] == [128, 15] * 2
    assert len(result.first.spikes) == 8
    # A waveform is a piece of its channels' signal, which proves its time and its zero.
    spikes = result.first.spikes[0]
    row = round(spikes.times[100] * 40_000) - 9
    signal = result.first.series[1].samples.read(row, row + 40)[:, :2].T
    close(spikes.waveforms.read(100, 101)[0], signal, within=1)


def test_header_times(tmp_path):
    assert readings("08-Dec-2015 101530") == [datetime(2015, 12, 8, 10, 15, 30)]
    assert readings("8-Dec-2015 090507") == [datetime(2015, 12, 8, 9, 5, 7)]
    assert readings("8-Dec-2015 999999") == readings("") == []
    write_node(tmp_path, old=True, time="11530")
    saved = tmp_path / "settings.xml"
    saved.write_text(saved.read_text().replace("14:30:15", "11:05:29"))
    assert read(tmp_path).start.moment == "2024-03-05T11:05:30"
    saved.unlink()
    start = read(tmp_path).start
    assert start.moment is None
    assert [each[11:] for each in start.choices] == ["01:15:30", "11:05:30", "11:53:00"]


@pytest.mark.parametrize("name", ["100_{}", "100_CH{}_0", "100_Rhythm-A_CH{}"])
def test_other_file_names(tmp_path, name):
    node = write_node(tmp_path, old=True)
    (tmp_path / "Continuous_Data.openephys").unlink()
    for number, path in enumerate(node.files.values(), 1):
        path.rename(tmp_path / f"{name.format(number)}.continuous")
    [experiment] = read(tmp_path).experiments
    assert [each.name for each in experiment.series[0].electrodes] == list(node.files)


@pytest.mark.parametrize(
    "clock", [lambda n: 7 + n / 30_003.5, lambda n: n / RATE + (n >= 64_096) * (n - 64_096) * 1e-7]
)
def test_synchronised_times(tmp_path, clock):
    node = write_node(tmp_path, clock=clock)
    experiment = read(tmp_path).first
    close(times_of(experiment.series[0])[: 7 * 1024], node.traces["CH1"][0].times[: 7 * 1024])
    close(experiment.events[0].times, node.times)


def test_a_gap_keeps_true_times(tmp_path):
    node = write_node(tmp_path, recordings=[np.array([0, 1024, 17_048, 18_072])])
    result = read(tmp_path)
    assert_has(result.first, node.traces["CH2"])
    assert "dropped 15,000 samples (0.5 s)" in result.warnings and result.receipt.holds_all_data


def test_unequal_channels_keep_every_sample(tmp_path):
    node = write_node(tmp_path, old=True)
    cut(node.files["CH2"], 1024 + 5 * RECORD_BYTES)
    cut(node.files["CH3"], 1024 + 5 * RECORD_BYTES + 12 + 201)
    result = read(tmp_path)
    assert_has(result.first, node.traces["CH1"] + node.traces["CH4"])
    assert_has(result.first, node.traces["CH2"], slice(5120))
    assert_has(result.first, node.traces["CH3"], slice(5220))
    assert "5 of at least 8 whole records" in result.losses and result.losses in result.survey.problems


@pytest.mark.parametrize("record", [0, 3])
@pytest.mark.parametrize("filler", [b"", b"\0" * 100, b"\xff" * 333])
def test_reading_goes_on_after_a_corrupt_record(tmp_path, record, filler):
    node = write_node(tmp_path)
    content, end = node.files["CH1"].read_bytes(), 1024 + (record + 1) * RECORD_BYTES
    node.files["CH1"].write_bytes(content[: end - 100] + filler + content[end:])
    result = read(tmp_path)
    assert_has(result.first, node.traces["CH1"], np.arange(8192) // 1024 != record)
    assert_has(result.first, node.traces["CH2"])
    assert "Corrupt records" in result.losses


def test_one_wrong_sample_number_is_mended(tmp_path):
    node = write_node(tmp_path)
    overwrite(node.files["CH1"], 1024 + 2 * RECORD_BYTES, bytes(8))
    result = read(tmp_path)
    assert_has(result.first, node.traces["CH1"])
    assert "from their neighbours" in result.warnings


@pytest.mark.parametrize("old", [True, False])
def test_any_missing_or_cut_data_file_is_a_loss(tmp_path, old):
    write_node(tmp_path, old=old, channels=2, recordings=PAUSED)
    for path in [path for path in tmp_path.iterdir() if path.suffix not in (".xml", ".openephys")]:
        content = path.read_bytes()
        for size in (0, 20, len(content) - 3):
            path.write_bytes(content[:size])
            assert read(tmp_path).losses, (path.name, size)
        path.unlink()
        # Nothing lists an older GUI's spike files.
        assert read(tmp_path).losses or (old and path.suffix == ".spikes"), path.name
        path.write_bytes(content)


@pytest.mark.parametrize("old", [True, False])
def test_spikes_and_events_alone(tmp_path, old):
    node = write_node(tmp_path, old=old, channels=0)
    result = read(tmp_path)
    close(result.first.spikes[0].times, node.times)
    assert result.start.moment and not result.losses


def test_nothing_usable_is_an_error(tmp_path):
    (tmp_path / "100_CH1.continuous").write_bytes(b"x" * 5000)
    with pytest.raises(NwbtuiError, match="no Open Ephys header"):
        read(tmp_path)


def test_opened_too_low(tmp_path):
    legacy.sample(tmp_path / "séance 1")
    result = read(tmp_path / "séance 1/Record Node 105/100_RhythmData_CH1.continuous")
    assert result.survey.name == "séance 1_Record Node 105" and "1 more Record Node" in result.warnings
    assert find_one(tmp_path).path == tmp_path / "séance 1"


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.integers(1024, 1024 + 4 * RECORD_BYTES), st.integers(0, 3000), st.integers(0, 4095))
def test_no_sample_has_a_wrong_time_after_bytes_are_lost(tmp_path_factory, start, length, row):
    path = tmp_path_factory.mktemp("example") / "lost.continuous"
    content = bytes(1024) + legacy.records(1024 * np.arange(4), 0, np.arange(4096))
    # A whole record's worth, lost from inside a record, leaves one that looks sound.
    path.write_bytes(content[:start] + content[start + length + (length == RECORD_BYTES) :])
    for stretch in index_of(path, path.stat().st_size).stretches.values():
        rows = np.arange(min(row, stretch.length - 1), stretch.length)
        assert np.array_equal(
            ChannelRows([stretch]).read(rows[0], stretch.length)[:, 0], stretch.runs.numbers_at(rows)
        )


def test_a_binary_and_a_legacy_node_share_one_file(tmp_path):
    streams = [binary.Stream(ttl_edges=2)]
    [stream] = binary.write_session(tmp_path / "s", experiments={1: [binary.Recording(streams)]}).streams
    node = write_node(tmp_path / "s/Record Node 105", adc=1)
    write_node(tmp_path / "s/Record Node 105", experiment=2)
    both = read(tmp_path / "s")
    assert both.receipt.holds_all_data and [each.label for each in both.experiments] == ["", "experiment2"]
    assert_has(both.first, node.traces["CH1"] + node.traces["ADC1"])
    result = convert_here(tmp_path / "s", tmp_path / "out")
    assert result.verified and not result.not_converted
    assert "check_column_binary_capability" not in Path(result.validation_report_path).read_text("utf-8")
    with read_nwb(result.nwb_file_path) as nwb:
        assert np.array_equal(nwb.acquisition["ElectricalSeries_Rhythm_Data"].data[:], stream.samples)
        stored = nwb.acquisition["ElectricalSeries_100_RhythmData_RecordNode105"].data[:, 2]
        assert np.array_equal(stored, node.traces["CH3"][0].samples)
        assert np.array_equal(nwb.acquisition["Spikes_Stereotrode_1_RecordNode105"].data[:], node.waveforms)
        assert list(nwb.events["TTL_Acquisition_Board-100.Rhythm_Data"]["full_word"][:]) == [1, 0]


@pytest.mark.parametrize("records", [4, 200])
def test_sample_numbers_that_jump_without_the_timestamps_are_used_and_named(tmp_path, records):
    firsts = 1024 * np.arange(1, records + 1)
    node = write_node(tmp_path, channels=1, recordings=[firsts + RATE * (firsts > 512 * records)])
    (firsts / RATE).tofile(tmp_path / "100_RhythmData.timestamps")
    result = read(tmp_path)
    assert_has(result.first, node.traces["CH1"])
    assert "disagree" in result.warnings and "first by 1 s" in result.warnings
    assert "The sample numbers give the times" in result.warnings and "true times" not in result.warnings
    assert not result.receipt.holds_all_data


def test_timestamps_that_jump_without_the_sample_numbers_are_used_and_named(tmp_path):
    firsts = 1024 * np.arange(1, 9)
    write_node(tmp_path, channels=1, recordings=[firsts], clock=lambda at: at / RATE + (at > 5000))
    result = read(tmp_path)
    close(times_of(result.first.series[0])[::1024], (firsts - 1024) / RATE + (firsts > 5000))
    assert "disagree" in result.warnings and "The timestamps give the times" in result.warnings
