import shutil
from datetime import datetime, timedelta

import pytest

from nwbtui.core.errors import NwbtuiError
from nwbtui.recordings.scan import find_one, find_recordings
from nwbtui.sessions import root_scan
from nwbtui.sessions.roots import Roots
from nwbtui.watch.folders import Folders
from tests.recordings.reading import assert_holds, read
from tests.rigs.openephys import START, Recording, Stream, write_session

TWO = {1: [Recording(), Recording(after_play=9)], 2: [Recording()]}


def found_in(path):
    return [found.path for found in find_recordings(path)]


def test_sessions_are_found_at_any_depth_and_described(tmp_path):
    paths = [tmp_path / "a" / "[red]m7[b] é", tmp_path / "b2", tmp_path / "b10"]
    for path, version in zip(paths, ["0.6.7", "0.4.6", "0.4.6"], strict=True):
        write_session(path, version=version)
    assert found_in(tmp_path) == paths
    dataset = find_one(paths[0]).describe()
    assert (dataset.format, dataset.channel_count, dataset.duration_seconds) == ("openephys-binary", 4, 0.1)
    with pytest.raises(NwbtuiError, match="holds 3 recordings"):
        find_one(tmp_path)


def test_no_search_goes_into_a_zarr_output(tmp_path):
    write_session(tmp_path / "day1")
    write_session(tmp_path / "day1.nwb.zarr" / "acquisition")
    watched = Folders(tmp_path, ())
    watched.read([tmp_path])
    served = root_scan.scan(Roots([tmp_path], tmp_path / "out"), None).datasets
    assert found_in(tmp_path) == list(watched.recordings()) == [tmp_path / "day1"]
    assert [dataset.dataset_path for dataset in served] == [str(tmp_path / "day1")]


def test_a_folder_with_no_recording(tmp_path):
    (tmp_path / "experiment1" / "recording1").mkdir(parents=True)
    (tmp_path / "settings.xml").write_text("<other/>")
    with pytest.raises(NwbtuiError, match="no recording"):
        find_one(tmp_path)


@pytest.mark.parametrize(
    "levels", [["recording"], ["experiment"], ["node"], ["recording", "experiment", "node"]]
)
def test_any_level_may_be_renamed(tmp_path, levels):
    truth = write_session(tmp_path / "m7", nodes=(101, 105), experiments=TWO)
    patterns = {"recording": "*/*/recording*", "experiment": "*/experiment*", "node": "Record Node*"}
    for level in levels:
        for path in list(truth.path.glob(patterns[level])):
            path.rename(path.with_name(f"día {path.name[-1]}"))
    result = read(tmp_path)
    assert_holds(result, truth)
    assert (result.path, result.survey.starts["experiment2"].offset_minutes) == (truth.path, -300)


@pytest.mark.parametrize(
    ("level", "series", "name"),
    [
        ("Record Node 101", 3, "m7_Record Node 101"),
        ("Record Node 101/experiment2", 1, "m7_Record Node 101"),
        ("Record Node 101/experiment1/recording2", 1, "m7_Record Node 101_recording2"),
    ],
)
def test_a_lower_level_takes_only_what_is_below_it(tmp_path, level, series, name):
    write_session(tmp_path / "m7", nodes=(101, 105), experiments=TWO)
    result = read(tmp_path / "m7" / level)
    assert (sum(len(each.series) for each in result.experiments), result.survey.name) == (series, name)
    assert result.start.offset_minutes == -300 and "part of the session" in result.warnings


def test_a_path_inside_a_recording_stands_for_it(tmp_path):
    truth = write_session(tmp_path / "m7")
    recording, stream = truth.recordings[0], truth.streams[0]
    for path in (
        stream.folder.parent,
        stream.folder / "continuous.dat",
        recording / "structure.oebin",
        stream.ttl_folder,
    ):
        assert found_in(path) == [recording]
    result = read(recording)
    assert (result.survey.name, result.warnings) == ("m7", "")


def test_unrelated_recordings_in_one_folder_stay_apart(tmp_path):
    paths = [tmp_path / "pile" / name for name in ("mouse a", "mouse b", "recording1")]
    for index, path in enumerate(paths):
        shutil.copytree(write_session(tmp_path / str(index), seed=index).recordings[0], path)
    assert found_in(tmp_path / "pile") == paths


def test_a_stray_level_does_not_hide_the_sessions_beside_it(tmp_path):
    write_session(tmp_path)
    write_session(tmp_path / "m8")
    assert found_in(tmp_path) == [tmp_path / "m8", tmp_path / "Record Node 101"]


def test_nodes_from_different_days_are_warned_about(tmp_path):
    write_session(tmp_path)
    write_session(tmp_path, nodes=(105,), start=START + timedelta(days=1))
    assert "Check that they belong to one experiment" in read(tmp_path).warnings


def test_litter_and_an_empty_recording_do_no_harm(tmp_path):
    truth = write_session(tmp_path, experiments={1: [Recording([Stream(frames=0)]), Recording(after_play=9)]})
    for folder in [tmp_path, *(path for path in tmp_path.rglob("*") if path.is_dir())]:
        for name in (".DS_Store", "._structure.oebin", "._timestamps.npy"):
            (folder / name).write_bytes(b"\0\5")
    result = read(tmp_path)
    assert_holds(result, truth)
    assert datetime.fromisoformat(result.start.moment) == START + timedelta(seconds=7)
    assert "recording1 is empty" in result.warnings


@pytest.mark.parametrize(("version", "moment"), [("0.5.3", None), ("0.6.7", START.isoformat())])
def test_no_settings(tmp_path, version, moment):
    truth = write_session(tmp_path, version=version)
    (tmp_path / "Record Node 101" / "settings.xml").unlink()
    result = read(tmp_path)
    assert_holds(result, truth)
    assert (result.start.moment, result.start.offset_minutes) == (moment, None)
