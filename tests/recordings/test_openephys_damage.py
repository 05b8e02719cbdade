import errno
import os
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nwbtui.core.errors import NwbtuiError
from nwbtui.recordings.header_text import MOST_HEADER_BYTES
from nwbtui.recordings.npy import open_npy
from nwbtui.recordings.scan import find_one
from tests.recordings.reading import assert_holds, close, read, times_of, whole
from tests.rigs.openephys import Recording, Stream, cut, make_stale, write_session
from tests.systems import WINDOWS, WINE

TWO = {1: [Recording(), Recording(after_play=600)]}


@pytest.mark.parametrize("spare", [0, 3])
def test_a_cut_dat_keeps_its_whole_frames(tmp_path, spare):
    [stream] = write_session(tmp_path, experiments={1: [Recording([Stream(frames=30_000)])]}).streams
    cut(stream.folder / "continuous.dat", 20_000 * 8 + spare)
    result = read(tmp_path)
    assert np.array_equal(whole(result.first.series[0].samples), stream.samples[:20_000])
    assert "20,000 of at least 30,000" in result.losses and result.losses in result.survey.problems


@pytest.mark.parametrize("version", ["0.5.3", "0.6.7"])
def test_stale_headers_lose_nothing(tmp_path, version):
    truth = write_session(tmp_path, version=version, experiments={1: [Recording([Stream(spikes=5)])]})
    for path in tmp_path.rglob("*.npy"):
        make_stale(path)
    result = read(tmp_path)
    assert_holds(result, truth)
    assert "6 entries recovered where they say 0" in result.warnings


@pytest.mark.parametrize(
    ("gone", "source"),
    [(["sample_numbers"], "timestamps.npy"), (["sample_numbers", "timestamps"], "sync_messages")],
)
def test_missing_sample_numbers(tmp_path, gone, source):
    truth = write_session(tmp_path, experiments=TWO)
    for name in gone:
        (truth.streams[1].folder / f"{name}.npy").unlink()
    result = read(tmp_path)
    assert_holds(result, truth)
    assert f"come from {source}" in result.warnings


def test_timestamps_alone_show_a_gap(tmp_path):
    truth = write_session(tmp_path, experiments={1: [Recording([Stream(gaps={1500: 15_000})])]})
    (truth.streams[0].folder / "sample_numbers.npy").unlink()
    result = read(tmp_path)
    assert_holds(result, truth)
    assert "dropped 15,000 samples" in result.warnings


def test_a_start_that_nothing_records_is_a_loss(tmp_path):
    truth = write_session(tmp_path, experiments=TWO)
    for path in [*truth.streams[1].folder.glob("*.npy"), truth.recordings[1] / "sync_messages.txt"]:
        path.unlink()
    assert "is lost" in read(tmp_path).losses


def test_events_show_a_cut_when_no_times_are_left(tmp_path):
    [stream] = write_session(tmp_path, version="0.4.6").streams
    (stream.folder / "timestamps.npy").unlink()
    cut(stream.folder / "continuous.dat", 1000 * 8)
    assert "end before its events do" in read(tmp_path).losses


def test_times_that_end_in_zeros_are_not_believed(tmp_path):
    [stream] = write_session(tmp_path).streams
    for path in stream.folder.glob("*.npy"):
        np.save(path, np.where(np.arange(3000) < 2000, np.load(path), 0))
    result = read(tmp_path)
    close(times_of(result.first.series[0]), stream.times)
    assert "1,000 samples" in result.warnings and not result.receipt.holds_all_data


def test_a_clock_that_steps_back_is_kept_and_named(tmp_path):
    truth = write_session(tmp_path, experiments={1: [Recording([Stream(gaps={1500: -100})])]})
    result = read(tmp_path)
    assert_holds(result, truth)
    assert "steps back 1 time" in result.warnings


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text[:200], "not whole JSON"),
        (lambda text: "", "empty"),
        (lambda text: "[" * 100_000, "not whole JSON"),
        (lambda text: "[]", "not laid out"),
        (lambda text: text + " " * MOST_HEADER_BYTES, "more than rigs write"),
        (lambda text: text.replace("30000.0", "0"), "sample_rate is 0"),
        (lambda text: text.replace("0.195", "NaN"), "bit_volts is nan"),
        (lambda text: text.replace('"num_channels": 4', '"num_channels": 5'), "lists 4"),
        (lambda text: text.replace('"folder_name": "', '"folder_name": "../../'), "not inside the recording"),
        (lambda text: text.replace('"folder_name": "', '"folder_name": "C:'), "not inside the recording"),
        (None, "file not found" if WINE else "cannot find the file" if WINDOWS else "no such file"),
    ],
)
def test_a_bad_header_is_an_error_alone_and_a_loss_beside_a_good_one(tmp_path, change, cause):
    truth = write_session(tmp_path, experiments=TWO)
    path = truth.recordings[1] / "structure.oebin"
    path.write_text(change(path.read_text())) if change else path.unlink()
    with pytest.raises(NwbtuiError, match=f"structure.oebin.*{cause}"):
        read(truth.recordings[1])
    result = read(tmp_path)
    assert len(result.first.series) == 1 and cause in result.losses


def test_settings_with_entities_are_not_expanded(tmp_path):
    write_session(tmp_path, version="0.5.3")
    (tmp_path / "Record Node 101" / "settings.xml").write_text(
        '<!DOCTYPE S [<!ENTITY a "1 Jan 2020 1:00:00">]><SETTINGS><INFO><DATE>&a;</DATE></INFO></SETTINGS>'
    )
    result = read(tmp_path)
    assert result.start.moment is None and "settings.xml" in result.warnings


def test_an_object_array_is_never_loaded(tmp_path):
    [stream] = write_session(tmp_path).streams
    np.save(stream.ttl_folder / "metadata.npy", np.array([{}] * 6))
    result = read(tmp_path)
    assert "Python objects" in result.warnings and not result.receipt.holds_all_data


def test_spikes_without_waveforms_keep_their_times(tmp_path):
    [stream] = write_session(tmp_path, experiments={1: [Recording([Stream(spikes=5)])]}).streams
    cut(next(tmp_path.rglob("waveforms.npy")), 128 + 3 * 160)
    result = read(tmp_path)
    close([*result.first.spikes[0].times, *result.first.events[-1].times], stream.spikes[0][0])
    assert "no usable waveform for 2 spikes" in result.losses


def test_a_missing_event_folder_is_not_passed_over(tmp_path):
    shutil.rmtree(write_session(tmp_path).streams[0].ttl_folder)
    result = read(tmp_path)
    assert "TTL is missing" in result.losses and not result.receipt.holds_all_data


def test_a_recording_that_cannot_be_listed_is_a_loss(tmp_path, monkeypatch):
    truth = write_session(tmp_path, experiments={1: [Recording(), Recording(after_play=9)]})
    scandir = os.scandir

    def refuse(path):
        # Permissions stop neither root nor Windows.
        if path == truth.recordings[1]:
            raise PermissionError(errno.EACCES, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refuse)
    result = read(tmp_path)
    assert "recording2: permission denied" in result.losses and not result.receipt.holds_all_data


def test_nothing_at_all_is_an_error(tmp_path):
    write_session(tmp_path, experiments={1: [Recording([Stream(frames=0)])]})
    assert "holds no samples, events or spikes" in find_one(tmp_path).describe().problems[0]


@settings(max_examples=100)
@given(st.sampled_from(["0.4.6", "0.5.3", "0.6.7"]), st.randoms(use_true_random=False))
def test_a_damaged_session_is_right_or_its_loss_is_named(version, random):
    with tempfile.TemporaryDirectory() as folder:
        streams = [Stream(frames=200, adc=1, spikes=6, stereotrodes=2)]
        recordings = [Recording(streams), Recording(streams, after_play=9)]
        truth = write_session(folder, version=version, experiments={1: recordings})
        files = sorted(path for path in truth.path.rglob("*") if path.is_file())
        for path in random.sample(files, random.randint(1, 3)):
            harm = random.choice(["cut", "delete", "stale"])
            if harm == "cut":
                cut(path, random.randrange(path.stat().st_size))
            elif harm == "delete":
                path.unlink()
            elif path.suffix == ".npy":
                make_stale(path)
        try:
            result = read(truth.path)
        except NwbtuiError as error:
            assert "structure.oebin" in str(error)
            return
        for series in (each for each in result.first.series if each.electrodes):
            kept = whole(series.samples)
            assert any(np.array_equal(kept, each.samples[: len(kept), :4]) for each in truth.streams)
        doubts = ("no full_words.npy", "nothing shows whether it is whole")
        if result.receipt.holds_all_data and not any(doubt in result.warnings for doubt in doubts):
            assert_holds(result, truth)


@settings(max_examples=100)
@given(st.sampled_from(["0.5.3", "0.6.7"]), st.randoms(use_true_random=False))
def test_scrambled_bytes_never_give_a_traceback(version, random):
    with tempfile.TemporaryDirectory() as folder:
        write_session(folder, version=version, experiments={1: [Recording([Stream(frames=50, spikes=4)])]})
        for path in random.sample(sorted(p for p in Path(folder).rglob("*.*") if p.is_file()), 2):
            content = bytearray(path.read_bytes())
            for _ in range(random.randint(1, 4)):
                content[random.randrange(len(content))] = random.choice(b'\0\x7f\xff019-.fiuS"')
            path.write_bytes(content)
        try:
            result = read(Path(folder))
        except NwbtuiError as error:
            assert error.failure.remedies
            return
        assert all(np.isfinite(times_of(series)).all() for series in result.first.series)
        assert all(len(c.values) == len(t.times) for t in result.first.events for c in t.columns.values())


@given(st.integers(0, 128 + 40))
def test_a_cut_npy_gives_its_whole_rows(tmp_path_factory, size):
    path = tmp_path_factory.mktemp("example") / "cut.npy"
    np.save(path, np.arange(10, dtype=">i2").reshape(5, 2).repeat(2, axis=1))
    expected = np.load(path)
    cut(path, size)
    if size < 128:
        with pytest.raises(NwbtuiError, match=r"cut\.npy"):
            open_npy(path)
    else:
        array = open_npy(path)
        assert np.array_equal(whole(array), expected[: (size - 128) // 8]) and array.once_held == 5
