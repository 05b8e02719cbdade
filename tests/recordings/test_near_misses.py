"""A path with no recording is told what it seems to hold, and what that lacks."""

import pytest

from nwbtui.core.errors import NwbtuiError
from nwbtui.recordings import near_misses
from nwbtui.recordings.scan import find_one
from tests.recordings.test_catalogue import NPY, tiff, write
from tests.systems import needs_links


def refusal(path):
    with pytest.raises(NwbtuiError) as caught:
        find_one(path)
    assert caught.value.failure.code == "no_recording"
    return " ".join([caught.value.failure.message, *caught.value.failure.remedies])


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, "The folder has no files."),
        ({"notes.txt": b"mouse", ".DS_Store": b"x"}, "None of its files (notes.txt) is of a format"),
        (
            {"day/rat.dat": bytes(64)},
            "day/rat.dat seems to be samples, and lacks a header, such as",
        ),
        (
            {"B1.tev": bytes(64), "B1.Tbk": b"x"},
            "lacks the block's index (.tsq). So it is with 1 other file.",
        ),
        ({"B1.tsq": bytes(64)}, "lacks its samples (B1.tev)"),
        ({"{stem}.sbx": bytes(64)}, "Scanbox movie, and lacks its header ({stem}.mat)"),
        (
            {"templates.npy": NPY, "big.mat": bytes(99)},
            "templates.npy seems to be a part of a Kilosort or Phy result",
        ),
        ({"F.npy": NPY, "stat.npy": NPY}, "Suite2p result, and lacks a folder plane0"),
        ({"cell.tif": tiff(pages=1)}, "seems to be a single image"),
        ({"cell.tif": b"\x89PNG"}, "is named like a file of TIFF, but lacks the header"),
        ({"cell.abf": b"AB"}, "cell.abf is named like a file of Axon ABF, but lacks the header"),
        ({"cell.ABF": b""}, "cell.ABF is empty."),
        ({"night.edf": b"version https://git-lfs.github.com/spec/v1\n"}, "only a link or a pointer"),
        ({"weights.csv": b"mouse,grams\nm7,21\n"}, "no column is headed as the times of trials or events"),
        ({"day.zip": b"PK"}, "seems to be an archive. Unpack it"),
        ({"day.nwb": b"x"}, "is an NWB file already"),
        ({"slice.mcd": b"MCSSTRM"}, "MC_Rack, which nwbtui does not read. Export it as raw binary"),
    ],
)
def test_what_a_folder_seems_to_hold(tmp_path, files, expected):
    assert expected in refusal(write(tmp_path, files))


def test_a_file_that_is_given_by_its_path(tmp_path):
    write(tmp_path, {"a.xyz": b"?", "B1.tsq": bytes(64)})
    assert "Neither its ending nor its first bytes" in refusal(tmp_path / "a.xyz")
    assert f"{tmp_path / 'B1.tsq'}. B1.tsq seems to be the index" in refusal(tmp_path / "B1.tsq")


def test_a_part_that_is_there_is_not_called_missing(tmp_path):
    told = refusal(write(tmp_path, {"B1.tsq": bytes(64), "B1.Tbk": b"x"}))
    assert "B1.tev" in told and "lacks the block's index" not in told


def test_a_recording_of_another_format_than_the_one_named_is_not_called_damaged(tmp_path):
    with pytest.raises(NwbtuiError, match=r"no recording of the format intan in [^ ]+$"):
        find_one(write(tmp_path, {"a.abf": b"ABF2"}), {"format": "intan"})


@needs_links
def test_a_link_to_nothing(tmp_path):
    (tmp_path / "night.edf").symlink_to(tmp_path / ".git" / "annex" / "gone")
    assert "night.edf is only a link" in refusal(tmp_path)


def test_only_so_many_files_are_looked_at(tmp_path, monkeypatch):
    monkeypatch.setattr(near_misses, "MOST_FILES", 5)
    assert "with 4 other files" in refusal(write(tmp_path, {f"{number}.zip": b"PK" for number in range(9)}))
