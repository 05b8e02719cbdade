"""`nwbtui add`, from the command to the file, its report and its session."""

import json
import shutil
import tarfile
from pathlib import Path

import h5py
import numpy as np
import pytest
from filelock import FileLock

import nwbtui
from nwbtui.cli.main import run
from nwbtui.core.session import SavedReport
from nwbtui.nwb.check.verify import verify
from nwbtui.nwb.clocks import clocks_in
from tests.nwb.test_clocks import write
from tests.rigs.session import write_session
from tests.running import convert_here, read_nwb

pytestmark = pytest.mark.usefixtures("jobs_here")
SAVED = Path(__file__).parents[1] / "promises" / "saved" / "0.1.0" / "files.tar.xz"


@pytest.fixture
def add(capsys):
    def command(*arguments):
        status = run(["add", *map(str, arguments), "--json"])
        return status, json.loads(capsys.readouterr().out)

    return command


@pytest.fixture
def nwb(demo, out):
    return Path(convert_here(demo.parent, out, timezone="UTC").nwb_file_path)


def trials(folder, first=0.1, name="task.csv"):
    (folder / name).write_text(f"start_time,stop_time,side\n{first},0.3,left\n0.4,0.6,right\n")
    return folder / name


def starts_in(path):
    with h5py.File(path) as file:
        return file["intervals/trials/start_time"][:].tolist()


def fate_of(receipt, path):
    return next(entry["fate"] for entry in receipt["files"] if entry["path"] == str(path))


def test_a_table_is_added_with_no_raw_data_once_and_replaced_only_when_asked(demo, nwb, add):
    shutil.rmtree(demo)
    table = trials(demo.parent)
    status, result = add(nwb, table, "--set", "lab=Example Lab")
    assert (status, result["verified"], starts_in(nwb)) == (0, True, [0.1, 0.4])
    assert (result["metadata"]["lab"]["value"], result["alignments"][0]["aligned"]) == ("Example Lab", False)
    report = json.loads(Path(result["validation_report_path"]).read_text())
    assert fate_of(result["receipt"], table) == fate_of(report["receipt"], table) == "converted"

    before = nwb.read_bytes()
    assert (add(nwb, table)[0], nwb.read_bytes()) == (0, before)
    status, result = add(nwb, trials(demo.parent, 0.2))
    assert (status, nwb.read_bytes()) == (3, before)
    assert "--replace" in result["questions"][0]["prompt"]
    assert fate_of(result["receipt"], table) == "not_converted"

    result = nwbtui.add(nwb, table, replace=True, metadata={"reader.task.csv.sync": "0.5"})
    assert (result.exit_status, starts_in(nwb)) == (0, [0.7, 0.9])
    with h5py.File(nwb) as file:
        assert [each.alignment.offset_seconds for each in clocks_in(file)[1:]] == [0.5]
    assert verify(nwb).verified


def test_converting_again_keeps_what_was_added(demo, nwb, out, add):
    table = trials(demo.parent)
    add(nwb, table)
    assert verify(nwb, demo).problems == verify(nwb, demo.parent).problems == []
    result = convert_here(demo.parent, out, overwrite=True)
    assert (result.exit_status, starts_in(nwb)) == (0, [0.1, 0.4])
    assert fate_of(result.receipt.model_dump(), table) == "converted"
    assert [each.source for each in result.alignments] == ["task.csv"]
    assert not any("lacks" in each for each in result.warnings)
    assert verify(nwb, demo).problems == []


def test_with_no_path_the_recipe_is_applied_and_a_separate_file_leaves_the_first_alone(demo, nwb, add):
    assert add(nwb)[1]["error"]["code"] == "nothing_to_add"
    trials(demo.parent)
    (demo.parent / "nwbtui-recipe.yaml").write_text(
        'version: 1\nsources:\n  - {files: "*.csv", format: trials, sync: {offset: 1}}\n  - {files: "*.mp4"}\n'
    )
    before = nwb.read_bytes()
    status, result = add(nwb, "--separate")
    assert (status, nwb.read_bytes()) == (0, before)
    assert starts_in(result["nwb_file_path"]) == [1.1, 1.4]
    assert SavedReport.read(Path(result["validation_report_path"])).receipt.holds_all_data
    status, result = add(nwb)
    assert (status, result["awaited"], starts_in(nwb)) == (0, ["*.mp4"], [1.1, 1.4])


def test_a_copy_that_no_store_knows_is_verified_first_and_its_report_follows(demo, nwb, tmp_path, add):
    table = trials(demo.parent)
    copy = shutil.copytree(nwb.parent, tmp_path / "copy", copy_function=shutil.copy) / nwb.name
    status, result = add(copy, table)
    assert (status, result["verified"], result["nwb_files"]) == (0, True, [str(copy)])
    assert (
        fate_of(SavedReport.read(copy.with_suffix(".report.json")).receipt.model_dump(), table) == "converted"
    )

    with h5py.File(nwb, "r+") as file:
        next(each for each in file["acquisition"].values() if "data" in each)["data"][5, 0] += 1
    status, result = add(nwb, table)
    assert (status, result["error"]["code"]) == (1, "verification_failed")


def test_what_cannot_be_used_is_refused_and_the_file_is_left_alone(demo, nwb, add):
    table, before = trials(demo.parent), nwb.read_bytes()
    (demo.parent / "photo.png").write_bytes(b"\x89PNG")
    for code, arguments in {
        "unreadable": [nwb, demo.parent / "absent.csv"],
        "unknown_format": [nwb, demo.parent / "photo.png"],
        "bad_options": [nwb, table, "--set", "reader.other.csv.sync=1"],
        "not_nwb": [table, table],
    }.items():
        status, result = add(*arguments)
        assert (status, result["error"]["code"]) == (2, code)
    with FileLock(nwb.with_name(f".{nwb.stem}.lock")):
        assert add(nwb, table)[1]["error"]["code"] == "session_busy"
    assert nwb.read_bytes() == before


def test_a_file_that_the_first_release_saved_takes_a_table(tmp_path, add):
    with tarfile.open(SAVED) as saved:
        saved.extractall(tmp_path)
    path = tmp_path / "nwb" / "day1.nwb"
    table = tmp_path / "rig" / "task.csv"
    table.write_text("start_time,stop_time\n0.01,0.02\n")
    _, result = add(path, table)
    assert (result["verified"], starts_in(path)) == (True, [0.01])
    assert verify(path, tmp_path / "rig" / "day1").problems == []


def test_a_file_of_the_first_release_is_aligned_before_anything_is_added(tmp_path, add):
    session = write_session(tmp_path / "day", streams=("imec0.ap", "nidq"))
    path = write(session.run, tmp_path / "old.nwb", first_release=True)
    assert add(path, trials(session.folder), "--separate")[1]["error"]["code"] == "not_aligned"
    _, result = add(path, trials(session.folder))
    assert {each["source"]: each["aligned"] for each in result["alignments"]} == {
        "nidq": True,
        "task.csv": False,
    }
    with read_nwb(path) as file:
        series = next(
            each for each in file.acquisition.values() if len(each.data) == len(session.times("nidq"))
        )
        assert np.abs(series.get_timestamps() - session.times("nidq")).max() < 1e-4
    assert verify(path, session.run).problems == []
    _, result = add(path, trials(session.folder, 0.2, "other.csv"), "--separate")
    assert [each["source"] for each in result["alignments"]] == ["other.csv", "nidq"]
    assert verify(Path(result["nwb_file_path"])).verified
