"""A file that someone has worked on is replaced only with that work carried over, or named."""

import asyncio
import errno
import os
import shutil
from pathlib import Path

import h5py
import pytest
from pynwb import NWBHDF5IO, TimeSeries

from nwbtui.core.errors import unwritable
from nwbtui.core.outputs import report_path_of
from nwbtui.core.review import Change
from nwbtui.core.session import SavedReport
from nwbtui.nwb.check.verify import verify
from nwbtui.nwb.write.hdf5 import Draft
from nwbtui.sessions.review import Reviews
from nwbtui.sessions.sessions import Sessions
from nwbtui.store.store import Store
from tests.rigs.catalogue import SAMPLES, trials
from tests.running import SUBJECT, convert_here, read_nwb


def grow(demo):
    (experiment,) = demo.glob("Record Node*/experiment1")
    shutil.copytree(experiment / "recording1", experiment / "recording2")


def locate(reviews, path):
    return reviews.apply(path, reviews.open(path).stamp, [Change.of_location("0-1", "DG")])


def locations(path):
    with read_nwb(path) as nwb:
        return list(nwb.electrodes["location"][:])


def fix(reviews, path, **texts):
    changes = [Change(target=target, text=text) for target, text in texts.items()]
    return reviews.apply(path, reviews.open(path).stamp, changes)


def reported(path, field):
    return SavedReport.read(report_path_of(path)).metadata[field].value


@pytest.mark.parametrize("how", ["include", "grown"])
def test_a_rewrite_carries_fixes_locations_waivers_and_history_over(reviews, demo, out, tmp_path, how):
    path = Path(convert_here(demo, out, watched=how == "grown").nwb_file_path)
    with read_nwb(path) as nwb:
        series, identifier = next(iter(nwb.acquisition)), nwb.identifier
    fix(reviews, path, strain="C57BL/6N", **{"/general/notes": "The lamp was off."})
    if how == "include":
        fix(reviews, path, **{f"/acquisition/{series}@description": "From the left probe."})
    before = locate(reviews, path)
    waived = next(each for each in before.report.issues if each.check_name == "check_institution")
    reviews.waive(path, [waived], "A private lab.")
    if how == "grown":
        grow(demo)
        result = convert_here(demo, out, watched=True)
    else:
        result = convert_here(demo, out, {"reader.include": str(trials(tmp_path / "task"))}, overwrite=True)
    assert (result.error, result.verified) == (None, True)
    assert not [each for each in result.warnings if "lacks" in each]
    assert verify(path, None).verified
    with read_nwb(path) as nwb:
        assert nwb.identifier != identifier
        assert (nwb.subject.strain, nwb.notes) == ("C57BL/6N", "The lamp was off.")
        assert how == "grown" or nwb.acquisition[series].description == "From the left probe."
        assert [group.location for group in nwb.electrode_groups.values()] == ["DG; CA1"]
    assert locations(path) == ["DG", "DG", "CA1", "CA1"]
    after = reviews.open(path)
    assert after.history == before.history
    assert [each.waiver.reason for each in after.report.issues if each.waiver] == ["A private lab."]
    reviews.undo(path, after.stamp)
    assert locations(path) == ["CA1"] * 4


def test_a_rewrite_that_fails_leaves_the_old_file_its_history(reviews, demo, out, monkeypatch):
    path = Path(convert_here(demo, out).nwb_file_path)
    before = locate(reviews, path)

    def fail(self, replace):
        raise unwritable(self.target, OSError(errno.EIO, ""))

    monkeypatch.setattr(Draft, "publish", fail)
    assert convert_here(demo, out, overwrite=True).error.code == "output_unwritable"
    assert reviews.open(path).history == before.history


def test_a_fix_that_goes_with_its_source_is_named(reviews, demo, out, tmp_path, jobs_here):
    table = str(trials(tmp_path / "task"))
    path = Path(convert_here(demo, out, SUBJECT | {"reader.include": table}).nwb_file_path)
    label = fix(reviews, path, **{"/intervals/trials@description": "Go trials."}).history[0].edits[0].label
    result = convert_here(demo, out, {"reader.exclude": table})
    assert [each for each in result.warnings if f"no longer has a fix to the {label}" in each]
    with read_nwb(path) as nwb:
        assert nwb.trials is None


def test_an_overwrite_names_what_it_cannot_carry(reviews, demo, out, tmp_path):
    sound = str(SAMPLES["audio"](tmp_path / "task"))
    path = Path(convert_here(demo, out, SUBJECT | {"reader.include": sound}).nwb_file_path)
    with NWBHDF5IO(path) as io:
        (name,) = (name for name, each in io.read().acquisition.items() if "Acoustic" in type(each).__name__)
    label = fix(reviews, path, **{f"/acquisition/{name}@description": "Calls."}).history[0].edits[0].label
    locate(reviews, path)
    with NWBHDF5IO(path, "a") as io:
        nwb = io.read()
        nwb.add_analysis(TimeSeries(name="Speed", data=[1.0, 2.0], unit="m/s", rate=1.0))
        nwb.add_electrode_column("noisy", "Marked by hand", data=[True, False, False, False])
        io.write(nwb)
    result = convert_here(demo, out, {"reader.exclude": sound, "recording_location": "CA3"}, overwrite=True)
    (warning,) = (each for each in result.warnings if "lacks what the old one had" in each)
    for lost in (f"a fix to the {label}", "/analysis/Speed", "electrodes/noisy", "locations by group or row"):
        assert lost in warning
    assert locations(path) == ["CA3"] * 4

    locate(reviews, path)
    path.unlink()
    assert any("had: a fix to the" in each for each in convert_here(demo, out, {}).warnings)


@pytest.mark.parametrize("then", ["convert", "overwrite", "fix"])
def test_the_report_follows_a_colleagues_fix(reviews, demo, out, tmp_path, then):
    path = Path(convert_here(demo, out).nwb_file_path)
    colleague = Reviews(Store(tmp_path / "colleague"))
    colleague._fixer.child = reviews._fixer.child
    assert fix(colleague, path, sex="male").session_id is None
    assert reported(path, "sex") == "M"
    if then == "fix":
        fix(reviews, path, weight="25 g")
    else:
        result = convert_here(demo, out, {"weight": "25 g"}, overwrite=then == "overwrite")
        assert (result.metadata["sex"].value, result.metadata["sex"].source) == ("M", "the NWB file")
    with read_nwb(path) as nwb:
        assert (nwb.subject.sex, reported(path, "sex")) == ("M", "M")
        assert nwb.subject.weight == reported(path, "weight") == "25 g"


def test_only_changed_values_are_taken_from_a_file_and_a_new_answer_wins(demo, out):
    more = {"date_of_birth": "2020-01-02", "device_name": "Rig 1/2", "keywords": "a, b", "lab": "Ours"}
    first = convert_here(demo, out, SUBJECT | more)
    with h5py.File(first.nwb_file_path, "r+") as file:
        file["general/subject/sex"][()], file["general/subject/age"][()] = "M", "young"
        del file["general/lab"]
    result = convert_here(demo, out, {"sex": "female"})
    changed = {name: each.value for name, each in result.metadata.items() if each != first.metadata[name]}
    assert changed == {"age": "young"} and "lab" not in result.metadata
    with read_nwb(result.nwb_file_path) as nwb:
        assert (nwb.subject.sex, nwb.subject.age, nwb.lab) == ("F", "young", None)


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


def test_a_watched_update_carries_metadata_that_another_program_gave(demo, out):
    path = Path(convert_here(demo, out, watched=True).nwb_file_path)
    with h5py.File(path, "r+") as file:
        file["general/subject/sex"][()] = "O"
        file["general/virus"] = "AAV9"
    grow(demo)
    assert convert_here(demo, out, SUBJECT | {"age": "P61D"}, watched=True).error is None
    with read_nwb(path) as nwb:
        assert (nwb.subject.sex, nwb.virus, nwb.subject.age) == ("O", "AAV9", "P61D")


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
