"""Sources go into a finished file whole or not at all, and each stays apart from the others."""

import errno
import os
import shutil
from datetime import UTC, datetime

import h5py
import numpy as np
import pytest
from pynwb import NWBHDF5IO, validate

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.outputs import stamp_of
from nwbtui.core.review import HistoryStep, Write
from nwbtui.nwb.add.sources import Addition, add_sources, held_sources
from nwbtui.nwb.check.checksums import Manifest
from nwbtui.nwb.check.verify import verify
from nwbtui.nwb.edit import journal
from nwbtui.nwb.edit.fix import fix
from nwbtui.nwb.write.earlier_work import carry_over
from nwbtui.nwb.write.hdf5 import Draft
from nwbtui.recordings.demo import write_demo
from nwbtui.recordings.model import Regular
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.scan import find_one
from nwbtui.recordings.sources.model import Column, EventTable, IntervalTable, Source, Trace

TIMES = np.array([0.1, 0.35, 0.8])


def write_day(folder, seconds):
    write_demo(folder / "rec", channels=4, seconds=seconds)
    [experiment] = find_one(folder / "rec", {}).load({}, Ledger())
    draft = Draft(experiment, folder / "day.nwb", Manifest(source="rig", label=""), "fast")
    values = {"subject_id": "m1", "species": "Mus musculus", "recording_location": "CA1"}
    draft.write(datetime(2024, 5, 6, tzinfo=UTC), lambda done: None, lambda: values)
    draft.publish(replace=False)
    return folder


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    return write_day(tmp_path_factory.mktemp("day"), seconds=1)


@pytest.fixture
def nwb(written, tmp_path):
    return shutil.copytree(written, tmp_path / "day") / "day.nwb"


def task(nwb, shift=0.0, name="task.csv"):
    path = nwb.with_name(name)
    path.write_text(f"shifted by {shift}")
    times = TIMES + shift
    columns = {
        "side": Column("Which port.", np.array(["left", "right", "left"])),
        "t water": Column("Reward.", times + np.array([0.05, np.nan, 0.05]), is_time=True),
        "lick_times": Column("Licks.", times, is_time=True, ends=np.array([2, 2, 3])),
        "id": Column("The lab's number.", np.array([7, 8, 9])),
        "trial_index": Column("From one.", np.array([1, 2, 3])),
    }
    contents = [
        IntervalTable("trials", "The trials.", times, times + 0.1, columns),
        EventTable("reward", "Drops of water.", times, np.full(3, 0.02)),
        EventTable("never", "An empty table.", TIMES[:0], columns={"why": Column("?", np.array([], str))}),
        Trace("wheel", "Speed.", np.arange(5000.0), Regular(0.0, 5000.0), "m/s", place="behavior"),
    ]
    return Addition(Source(name, "trials", path, [path], contents))


def licks(nwb):
    return Addition(Source("lick", "line", nwb, [], [EventTable("lick", "Licks.", TIMES)]))


def test_stock_pynwb_reads_what_was_added_and_the_samples_lie_where_they_did(nwb):
    def chunks():
        with h5py.File(nwb) as file:
            data = next(each["data"] for each in file["acquisition"].values())
            return [data.id.get_chunk_info(number) for number in range(data.id.get_num_chunks())]

    before = chunks()
    assert add_sources(nwb, [task(nwb), licks(nwb)]).added == ["task.csv", "lick"]
    with NWBHDF5IO(nwb) as io:
        file = io.read()
        trials = file.trials.to_dataframe()
        assert trials.start_time.tolist() == TIMES.tolist()
        assert trials.side.tolist() == ["left", "right", "left"]
        assert trials["t water"].isna().tolist() == [False, True, False]
        assert [list(each) for each in trials.lick_times_seconds] == [[0.1, 0.35], [], [0.8]]
        assert trials.id_2.tolist() == [7, 8, 9]
        assert file.events["reward"]["timestamp"][:].tolist() == TIMES.tolist()
        assert file.events["reward"]["duration"][:].tolist() == [0.02] * 3
        assert file.processing["behavior"]["wheel"].data[-1] == 4999
    assert not validate(path=nwb)
    assert chunks() == before
    assert verify(nwb, nwb.parent / "rec").problems == []
    assert held_sources(nwb)["lick"].objects == ["events/lick"]


def test_an_unchanged_source_or_a_copy_of_it_leaves_the_file_untouched(nwb):
    add_sources(nwb, [task(nwb)])
    stamp = stamp_of(nwb)
    done = add_sources(nwb, [task(nwb), task(nwb, name="copy.csv")], replace=True)
    assert done.unchanged == ["task.csv", "copy.csv"]
    assert add_sources(nwb, [task(nwb, 0.01)]).outdated == ["task.csv"]
    assert stamp_of(nwb) == stamp


def test_a_replaced_source_keeps_its_fixes_and_its_neighbours(nwb):
    add_sources(nwb, [task(nwb), licks(nwb)])
    writes = [
        Write(target="/intervals/trials/side@description", label="description", value="The chosen port."),
        Write(target="/processing/behavior/wheel/data@unit", label="unit", value="cm/s"),
    ]
    fix(nwb, stamp_of(nwb), writes, HistoryStep(at="", edits=[]))
    assert verify(nwb).verified
    assert add_sources(nwb, [task(nwb, 0.01)], replace=True).replaced == ["task.csv"]
    with NWBHDF5IO(nwb) as io:
        file = io.read()
        assert file.trials["start_time"][0] == 0.11
        assert file.trials["side"].description == "The chosen port."
        assert file.processing["behavior"]["wheel"].unit == "cm/s"
        assert "lick" in file.events
    assert verify(nwb, nwb.parent / "rec").problems == []

    assert list(add_sources(nwb, [], remove=["task.csv"]).held) == ["lick"]
    with NWBHDF5IO(nwb) as io:
        file = io.read()
        assert (file.trials, dict(file.processing)) == (None, {})
    assert verify(nwb, nwb.parent / "rec").problems == []


def test_a_second_table_of_trials_takes_another_name_and_says_so(nwb):
    done = add_sources(nwb, [task(nwb), task(nwb, 0.01, "second.csv")])
    assert "intervals/trials_2" in done.held["second.csv"].objects
    assert "so this one is trials_2" in done.held["second.csv"].warnings[0]


def test_a_source_from_another_path_replaces_the_one_whose_place_it_takes(nwb):
    def sorting(name, probe):
        (path := nwb.with_name(name)).write_text(name)
        return Addition(Source(name, "sorting", path, [path], [EventTable(probe, "?", TIMES)], role=probe))

    add_sources(nwb, [task(nwb), sorting("first", "imec0")])
    assert add_sources(nwb, [sorting("curated", "imec0")]).outdated == ["curated"]
    later = [task(nwb, 0.01, "v2.csv"), sorting("curated", "imec0"), sorting("other", "imec1")]
    done = add_sources(nwb, later, replace=True)
    assert (done.replaced, done.added) == (["v2.csv", "curated"], ["other"])
    assert list(held_sources(nwb)) == ["v2.csv", "curated", "other"]
    assert "intervals/trials" in done.held["v2.csv"].objects


def test_verify_covers_an_added_source_and_its_copy(nwb):
    add_sources(nwb, [task(nwb)])
    copy = shutil.copytree(nwb.parent, nwb.parent.with_name("copy"))
    (copy / "task.csv").write_text("another day")
    assert "the source has changed" in verify(nwb, copy / "rec").problems[0]
    (copy / "task.csv").unlink()
    assert "which this source lacks" in verify(nwb, copy / "rec").problems[0]
    with h5py.File(nwb, "r+") as file:
        file["events/reward/timestamp"][1] += 0.001
        file["intervals/trials/side"][0] = "right"
        file["processing/behavior/wheel/starting_time"].attrs["rate"] = 50.0
    problems = " ".join(verify(nwb).problems)
    assert all(each in problems for each in ("reward/timestamp", "trials/side", "wheel/starting_time"))


def test_a_separate_file_has_the_subject_clock_and_electrodes_and_no_samples(nwb):
    before = nwb.read_bytes()
    path = add_sources(nwb, [task(nwb)], separate=True).path
    assert add_sources(nwb, [task(nwb), licks(nwb)], separate=True).added == ["lick"]
    assert nwb.read_bytes() == before
    with NWBHDF5IO(nwb) as raw_io, NWBHDF5IO(path) as io:
        raw, file = raw_io.read(), io.read()
        assert (file.subject.subject_id, file.session_start_time) == ("m1", raw.session_start_time)
        assert file.identifier != raw.identifier
        assert [each.name for each in file.electrodes["group"][:]] == list(raw.electrodes["group_name"][:])
        assert (len(file.trials), dict(file.acquisition)) == (3, {})
    assert not validate(path=path)
    assert verify(path, nwb.parent).problems == []


def test_a_kill_at_each_step_leaves_the_old_file_or_the_new(nwb, monkeypatch):
    """The folder is copied before each change to the disk, as a kill at that moment would leave it."""
    add_sources(nwb, [task(nwb)])
    addition, old, copies = task(nwb, 0.01), nwb.read_bytes(), []

    def copying(function):
        def step(*arguments):
            copies.append(nwb.parent.with_name(f"killed{len(copies)}") / nwb.name)
            shutil.copytree(nwb.parent, copies[-1].parent, ignore=shutil.ignore_patterns("rec"))
            return function(*arguments)

        return step

    with monkeypatch.context() as patch:
        for name in ("_write_at", "write_whole", "sync", "sync_folder"):
            patch.setattr(journal, name, copying(getattr(journal, name)))
        add_sources(nwb, [addition], replace=True)
    new, outcomes = nwb.read_bytes(), []
    for copy in copies:
        journal.recover(copy)
        outcomes.append([old, new].index(copy.read_bytes()))
        assert not list(copy.parent.glob(".*journal"))
    assert outcomes == sorted(outcomes)
    assert min(outcomes.count(0), outcomes.count(1)) > 5


def test_a_full_disk_leaves_the_file_as_it_was(nwb, monkeypatch):
    def full(file, start, content):
        if start > len(old) + 10_000:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        write_at(file, start, content)

    old, stamp, write_at = nwb.read_bytes(), stamp_of(nwb), journal._write_at
    monkeypatch.setattr(journal, "_write_at", full)
    with pytest.raises(NwbtuiError, match="the disk is full"):
        add_sources(nwb, [task(nwb)])
    assert (nwb.read_bytes(), stamp_of(nwb)) == (old, stamp)


def test_a_rewrite_carries_added_sources_over_or_names_them(written, nwb):
    add_sources(nwb, [task(nwb)])
    nwb.with_name("task.csv").unlink()
    same = shutil.copy(written / "day.nwb", nwb.with_name("same.nwb"))
    assert carry_over(nwb, same, ()).lacking == []
    with NWBHDF5IO(same) as io:
        assert io.read().trials["lick_times_seconds"][0].tolist() == [0.1, 0.35]
    assert verify(same).verified
    assert list(held_sources(same)) == ["task.csv"]

    longer = write_day(nwb.parent / "longer", seconds=2) / "day.nwb"
    [lacking] = carry_over(nwb, longer, ()).lacking
    assert lacking.startswith("task.csv, which `nwbtui add` can put in again")
    assert held_sources(longer) == {}


def test_zarr_is_refused(tmp_path):
    (path := tmp_path / "day.nwb.zarr").mkdir()
    (path / ".zgroup").write_text("{}")
    with pytest.raises(NwbtuiError, match="sources can be added to HDF5 files only"):
        add_sources(path, [])
