"""A file that someone has worked on is replaced only when they ask."""

import asyncio
import os
import shutil
from pathlib import Path

import h5py
import pytest
from pynwb import NWBHDF5IO, TimeSeries

from nwbtui.core.review import Change
from nwbtui.sessions.sessions import Sessions
from tests.running import SUBJECT, convert_here, read_nwb


def grow(demo):
    (experiment,) = demo.glob("Record Node*/experiment1")
    shutil.copytree(experiment / "recording1", experiment / "recording2")


def locate(reviews, path):
    return reviews.apply(path, reviews.open(path).stamp, [Change.of_location("0-1", "DG")])


def test_a_watched_update_keeps_a_file_with_fixes_of_its_own(reviews, demo, out):
    path = Path(convert_here(demo, out, watched=True).nwb_file_path)
    reviews.apply(path, reviews.open(path).stamp, [Change(target="strain", text="C57BL/6N")])
    review, before = locate(reviews, path), path.read_bytes()
    grow(demo)
    refused = convert_here(demo, out, watched=True)
    assert (refused.error.code, refused.verified, refused.receipt) == ("output_edited", False, None)
    assert path.read_bytes() == before

    reviews.undo(path, review.stamp)
    assert convert_here(demo, out, watched=True).exit_status == 0
    with read_nwb(path) as nwb:
        assert nwb.subject.strain == "C57BL/6N"


def test_a_watched_update_keeps_a_file_with_an_analysis_in_it(demo, out):
    path = Path(convert_here(demo, out, watched=True).nwb_file_path)
    with NWBHDF5IO(path, "a") as io:
        nwb = io.read()
        speed = TimeSeries(name="Speed", data=[1.0, 2.0], unit="m/s", rate=1.0, description="Running")
        nwb.create_processing_module("behavior", "Worked out later").add(speed)
        io.write(nwb)
    assert convert_here(demo, out, watched=True).verified
    before = path.read_bytes()
    grow(demo)
    refused = convert_here(demo, out, watched=True)
    assert refused.error.code == "output_edited"
    assert "/processing/behavior/Speed" in refused.error.message
    assert (path.read_bytes(), list(out.glob(".*.partial"))) == (before, [])


def test_a_watched_update_keeps_metadata_that_another_program_gave(demo, out):
    path = Path(convert_here(demo, out, watched=True).nwb_file_path)
    with h5py.File(path, "r+") as file:
        file["general/subject/sex"][()] = "O"
        file["general/virus"], file["general/notes"] = "AAV9", "The lamp was off."
    before = path.read_bytes()
    grow(demo)
    refused = convert_here(demo, out, SUBJECT | {"age": "P61D"}, watched=True)
    assert refused.error.message.endswith("/general/notes, a change to the sex, a change to the virus notes.")
    assert path.read_bytes() == before


def test_converting_to_a_moved_output_folder_undoes_no_fix(reviews, demo, out, tmp_path):
    locate(reviews, Path(convert_here(demo, out, SUBJECT | {"recording_location": "CA1"}).nwb_file_path))
    result = convert_here(demo, out.rename(tmp_path / "moved"), values={})
    assert result.exit_status == 0
    with read_nwb(result.nwb_file_path) as nwb:
        assert list(nwb.electrodes["location"][:]) == ["DG", "DG", "CA1", "CA1"]


@pytest.mark.parametrize("since", ["nothing", "a fix", "another file", "a shorter source"])
def test_reading_in_another_way_replaces_only_what_it_can_make_again(reviews, demo, out, since):
    result = convert_here(demo, out)
    path = Path(result.nwb_file_path)
    if since == "a fix":
        locate(reviews, path)
    elif since == "another file":
        path.write_text("someone else's")
    elif since == "a shorter source":
        samples = next(demo.rglob("continuous.dat"))
        os.truncate(samples, samples.stat().st_size // 2)
    assert asyncio.run(Sessions().make_way(result.session_id)) == (since == "nothing")
