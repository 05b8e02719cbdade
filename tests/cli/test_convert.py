import json
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import h5py
import numpy as np
import pytest

from nwbtui.cli.main import run
from nwbtui.core.public_json import CORE_FIELDS
from tests.running import SUBJECT, convert_here, gains_of, nwbtui, read_nwb, sets, start, state_of, times_of
from tests.systems import WINDOWS


def test_a_real_recording_with_no_notes_is_written_whole_and_asks_for_the_rest(real_data, out):
    source = real_data / "openephys-0.5-binary"
    before = state_of(source)
    status, result = nwbtui("convert", source, "-o", out, "--timezone", "Europe/Berlin")

    assert (status, result["verified"], result["workflow_stage"]) == (3, True, "completed")
    assert [each["field"] for each in result["questions"]] == ["subject_id", "species", "sex", "age"]
    assert set(CORE_FIELDS) <= set(result["metadata"])
    for field in ("subject_id", "species", "sex", "age", "experimenter", "recording_location"):
        assert result["metadata"][field]["value"] is None
    assert all(each["source"] for each in result["metadata"].values() if each["value"])
    assert {each["path"] for each in result["receipt"]["files"]} == set(map(str, before))
    with read_nwb(result["nwb_file_path"]) as nwb:
        assert nwb.subject is None
        assert nwb.session_start_time.isoformat() == "2021-03-22T20:05:30+01:00"
        assert len(nwb.electrodes) == 32
        for stream in ("106", "114"):
            (series,) = (
                each for name, each in nwb.acquisition.items() if stream in name and "Electrical" in name
            )
            (raw,) = source.rglob(f"File_Reader-{stream}.0/continuous.dat")
            assert np.array_equal(series.data[:], np.fromfile(raw, "<i2").reshape(122_496, 16))
            assert gains_of(series) == pytest.approx(0.05e-6)
            assert times_of(series) == pytest.approx(np.arange(122_496) / 40_000)
        (ttl,) = (table for table in nwb.events.values() if len(table) == 24)
        assert ttl["timestamp"][0] == pytest.approx((57_514 - 54_752) / 40_000)
    report = json.loads(Path(result["validation_report_path"]).read_text())
    assert (report["overall_status"], report["session_id"]) == ("failed", result["session_id"])
    assert len(report["summary"].split()) < 150

    status, again = nwbtui("convert", source, "-o", out, *sets(SUBJECT))
    assert (status, again["session_id"], again["questions"]) == (0, result["session_id"], [])
    with read_nwb(again["nwb_file_path"]) as nwb:
        assert (nwb.subject.species, nwb.subject.sex, nwb.subject.age) == ("Mus musculus", "F", "P60D")
    assert nwbtui("verify", again["nwb_file_path"], "--source", source) == (
        0,
        {"verified": True, "problems": []},
    )
    assert state_of(source) == before


def test_the_demo_converts_with_no_terminal_and_lacks_one_field(out):
    status, result = nwbtui("demo", "-o", out)
    assert (status, [each["field"] for each in result["questions"]]) == (3, ["age"])
    with read_nwb(result["nwb_file_path"]) as nwb:
        (series,) = nwb.acquisition.values()
        first_sample = nwb.session_start_time + timedelta(seconds=times_of(series)[0])
        assert first_sample == datetime(2024, 3, 5, 19, 30, 15, 250_000, tzinfo=UTC)
        assert nwb.session_start_time.utcoffset() == timedelta(hours=-5)
    assert nwbtui("sessions") == (0, {"sessions": [result]})
    _, told = nwbtui("sessions", "history", result["session_id"])
    steps = [(step["agent"], step["action"]) for step in told["history"]]
    assert steps[:3] == [("conversation", "Open"), ("conversion", "Launch"), ("conversion", "Write")]

    text, _ = start("demo", "-o", out).communicate()
    assert "Verified: " in text
    assert "--set age=" in text


def test_converting_again_changes_nothing(demo, out):
    first = convert_here(demo, out)
    before = state_of(out)
    status, again = nwbtui("convert", demo, "-o", out)
    assert (status, again) == (0, first.model_dump())
    assert state_of(out) == before


def test_another_store_takes_up_the_file_and_its_answers(demo, out, tmp_path, monkeypatch):
    first = convert_here(demo, out)
    monkeypatch.setenv("NWBTUI_HOME", str(tmp_path / "another home"))
    again = convert_here(demo, out, {"lab": "Vision"})
    assert (again.exit_status, again.nwb_files) == (0, first.nwb_files)
    with read_nwb(again.nwb_file_path) as nwb:
        assert (nwb.lab, nwb.subject.age) == ("Vision", "P60D")


def test_a_deleted_output_is_made_again(demo, out):
    Path(convert_here(demo, out).nwb_file_path).unlink()
    again = convert_here(demo, out, {})
    assert again.exit_status == 0
    with read_nwb(again.nwb_file_path) as nwb:
        assert nwb.subject.subject_id == "m7"


def test_an_existing_file_is_replaced_only_on_request(demo, out):
    out.mkdir()
    (out / "day1.nwb").write_text("someone's work")
    refused = convert_here(demo, out)
    assert (refused.exit_status, refused.error.code, refused.nwb_files) == (2, "output_exists", [])
    assert (out / "day1.nwb").read_text() == "someone's work"
    assert convert_here(demo, out, overwrite=True).exit_status == 0
    assert h5py.is_hdf5(out / "day1.nwb")


def test_a_changed_source_does_not_pass_as_converted(demo, out):
    written = Path(convert_here(demo, out).nwb_file_path).read_bytes()
    with next(demo.rglob("continuous.dat")).open("r+b") as file:
        file.write(b"\1\2")
    again = convert_here(demo, out)
    assert (again.error.code, again.verified) == ("output_exists", False)
    assert (out / "day1.nwb").read_bytes() == written


def test_a_damaged_output_does_not_pass_as_converted(demo, out):
    with h5py.File(convert_here(demo, out).nwb_file_path, "r+") as file:
        next(iter(file["acquisition"].values()))["data"][5, 1] += 1
    again = convert_here(demo, out)
    assert (again.exit_status, again.error.code, again.verified) == (1, "verification_failed", False)


def test_two_recordings_with_one_name_get_two_files(demo, out, tmp_path):
    twin = shutil.copytree(demo, tmp_path / "m8" / "day1")
    names = [Path(convert_here(each, out).nwb_file_path).name for each in (demo, twin, demo)]
    assert names == ["day1.nwb", "m8_day1.nwb", "day1.nwb"]


def test_a_file_that_is_not_converted_is_named(demo, out):
    (demo / "camera.xyz").write_bytes(b"frames")
    result = convert_here(demo, out)
    assert [each.path for each in result.not_converted] == [str(demo / "camera.xyz")]
    assert not result.receipt.holds_all_data


def test_lost_samples_never_give_status_0(demo, out):
    with next(demo.rglob("continuous.dat")).open("r+b") as file:
        file.truncate(20_000 * 8)
    result = convert_here(demo, out)
    assert (result.exit_status, result.verified, result.receipt.holds_all_data) == (3, True, False)
    status, report = nwbtui("validate", result.nwb_file_path)
    assert (status, report["issues"][0]["check_name"]) == (3, "check_source_complete")


@pytest.mark.parametrize(
    "name", ["[red]m7[b]", "é 100% 'x'", *([] if WINDOWS else ["caf\udce9", "a\x1b[31m"])]
)
def test_any_folder_name_converts(demo, out, name):
    result = convert_here(demo.rename(demo.with_name(name)), out)
    assert (result.exit_status, result.error) == (0, None)
    assert json.loads(result.to_json())["dataset_path"] == str(demo.with_name(name))


def test_several_files_are_each_verified(demo, out, capsys):
    sound = Path(convert_here(demo, out).nwb_file_path)
    damaged = shutil.copy(sound, out / "damaged.nwb")
    with h5py.File(damaged, "r+") as file:
        next(iter(file["acquisition"].values()))["data"][0, 0] += 1
    files = [str(each) for each in (damaged, out / "gone.nwb", sound)]
    assert run(["verify", *files, "--json"]) == 1
    said = json.loads(capsys.readouterr().out)
    assert [(each["nwb_file_path"], each["verified"]) for each in said["results"]] == [
        *zip(files, (False, False, True), strict=True)
    ]
    assert not said["verified"]
    assert run(["verify", str(sound), str(sound)]) == 0
    assert "2 of 2 files are verified." in capsys.readouterr().out
