"""The readers of videos and poses."""

import contextlib
import pickle

import h5py
import numpy as np
import pandas as pd
import pytest

from nwbtui.core.errors import NwbtuiError
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.sources.formats import format_named, format_of
from tests.rigs import camera


def read(path, ledger=None, **options):
    return format_of(path).read(path, options, ledger or Ledger()).contents[0]


def values_of(animal):
    return np.dstack([animal.points, animal.confidence])


def as_hdf5(csv, heads, layout):
    table = pd.read_csv(csv, header=list(range(heads)), index_col=0)
    table.to_hdf(csv.with_suffix(".h5"), key="df_with_missing", format=layout)
    return csv.with_suffix(".h5"), table.to_numpy()


@pytest.mark.parametrize("suffix", [".mp4", ".avi", ".mkv", ".mov"])
def test_a_video_gives_its_frames_and_rate(tmp_path, suffix):
    video = read(camera.write_video(tmp_path / f"a{suffix}", 47), ledger := Ledger())
    assert (video.width, video.height, video.frames.basis, ledger.losses) == (32, 16, "rate", [])
    np.testing.assert_allclose(video.frames.times, np.arange(47) / 30)


def test_a_video_whose_title_is_in_a_windows_code_page_is_read(tmp_path):
    path = camera.write_video(tmp_path / "a.avi", 9, title="souris 12 ete")
    assert b"12 ete" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"12 ete", "12 été".encode("cp1252")))
    assert len(read(path).frames.times) == 9


def test_a_video_of_uneven_frames_gives_the_time_of_each(tmp_path):
    times = np.delete(np.arange(30), [4, 17, 18]) / 25
    np.testing.assert_allclose(
        read(camera.write_video(tmp_path / "a.mp4", 27, 25, times)).frames.times, times
    )


def test_a_video_that_is_cut_short_says_so(tmp_path):
    avi, mp4 = (camera.write_video(tmp_path / name, 200) for name in ("a.avi", "a.mp4"))
    avi.write_bytes(avi.read_bytes()[:-5000])
    assert len(read(avi, ledger := Ledger()).frames.times) < 200 and "of the 20" in ledger.losses[0]
    mp4.write_bytes(mp4.read_bytes()[:2000])
    with pytest.raises(NwbtuiError, match="not a whole video"):
        read(mp4)


@pytest.mark.parametrize("animals", [(), ("m1", "m2")])
@pytest.mark.parametrize("layout", ["table", "fixed"])
def test_both_of_pandas_layouts_give_every_animal(tmp_path, animals, layout):
    path, table = as_hdf5(
        camera.write_deeplabcut(tmp_path / "face.mp4", 9, animals), 3 + bool(animals), layout
    )
    poses = read(path)
    assert [each.name for each in poses.animals] == list(animals or [""]) and poses.video == "face"
    np.testing.assert_array_equal(
        np.hstack([values_of(each).reshape(9, -1) for each in poses.animals]), table
    )


def test_heads_that_would_run_code_are_refused(tmp_path):
    class Marker:
        def __reduce__(self):
            return open, (str(tmp_path / "marker"), "w")

    path, _ = as_hdf5(camera.write_deeplabcut(tmp_path / "face.mp4", 3), 3, "table")
    with h5py.File(path, "r+") as file:
        file["df_with_missing/table"].attrs["values_block_0_kind"] = np.bytes_(pickle.dumps(Marker(), 0))
    with pytest.raises(NwbtuiError, match="not a table of poses"):
        read(path)
    assert not (tmp_path / "marker").exists()


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.strip().encode(),
        lambda text: (text + ",,,,,,\n\n").replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace(",", ";").replace(".", ",").encode(),
        lambda text: text.replace(",", "\t").encode("utf-16"),
    ],
)
def test_a_table_gives_the_same_however_it_was_saved(tmp_path, saved):
    path = camera.write_deeplabcut(tmp_path / "face.mp4", 9)
    path.write_bytes(saved(path.read_text()))
    np.testing.assert_array_equal(values_of(read(path, ledger := Ledger()).animals[0]), camera.positions(9))
    assert not ledger.losses


def test_a_table_that_ends_within_a_row_keeps_its_whole_frames(tmp_path):
    path = camera.write_deeplabcut(tmp_path / "face.mp4", 9)
    path.write_bytes(path.read_bytes()[:-45])
    np.testing.assert_array_equal(
        values_of(read(path, ledger := Ledger()).animals[0]), camera.positions(9)[:8]
    )
    assert "cut short" in ledger.losses[0] and ledger.entries()[0].left_behind


def test_poses_of_other_coordinates_are_refused(tmp_path):
    path = camera.write_deeplabcut(tmp_path / "face.mp4", 3)
    path.write_text(path.read_text().replace("likelihood", "z"))
    with pytest.raises(NwbtuiError, match="the columns x, y, z"):
        read(path)


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (3, 0, 2, 1)])
def test_sleap_gives_each_track_as_an_animal(tmp_path, order):
    path, tracks = camera.write_sleap(tmp_path / "labels.000_top.analysis.h5", order)
    poses = read(path)
    assert (poses.video, [each.name for each in poses.animals]) == ("top", ["m1", "m2"])
    np.testing.assert_array_equal(poses.animals[1].points[4, 2], tracks[1, :, 2, 4])


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("video", lambda folder: camera.write_video(folder / "a.avi", 5)),
        ("deeplabcut", lambda folder: camera.write_deeplabcut(folder / "a.avi", 4, ("m1", "m2"))),
    ],
)
def test_a_damaged_file_is_read_or_refused_in_plain_words(tmp_path, name, write):
    path, random = write(tmp_path), np.random.default_rng(1)
    whole, taken = path.read_bytes(), 0
    for _ in range(60):
        content = bytearray(whole[: random.integers(len(whole) * 2)])
        for at in random.integers(0, len(whole), random.integers(3)):
            content[at : at + 1] = random.choice([b",", b"\n", b'"', b"9", b"x", b"", b"-"])
        path.write_bytes(content)
        with contextlib.suppress(NwbtuiError):
            times = format_named(name).read(path, {}, Ledger()).trains["frames"]
            assert len(times) and (np.diff(times) > 0).all()
            taken += 1
    assert 0 < taken < 60
