"""A study with a recipe: one job a session, one answer for many, and what follows a change."""

import asyncio
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import nwbtui
from nwbtui.batch import Batch
from nwbtui.core.options import Conversion
from nwbtui.nwb.write.hdf5 import Draft
from nwbtui.recordings.demo_study import RECIPE, write_session, write_study
from nwbtui.sessions import root_scan
from nwbtui.sessions.roots import Roots
from nwbtui.sessions.sessions import Sessions
from tests.promises.in_process import command, document, working_in
from tests.running import convert_here, read_nwb

TRIALS_ONLY = RECIPE.partition('  - files: "*.mp4"')[0]
PACKED = "version: 1\nsessions: '*/*'\nsources: [{files: '*.mp4', sync: same}, {files: '**/kilosort4'}]\npack: true"


@pytest.fixture
def study(tmp_path):
    with working_in(tmp_path):
        yield SimpleNamespace(folder=tmp_path / "study", out=tmp_path / "nwb")


def test_a_sessions_sources_are_no_recordings(study):
    made = write_study(study.folder, 2, recipe=RECIPE, seconds=2)
    runs = [str(each.run) for each in made]
    assert [each.dataset_path for each in nwbtui.scan(study.folder)] == runs
    served = root_scan.scan(Roots([study.folder], study.out), None)
    assert [each.dataset_path for each in served.datasets] == runs
    planned = document("batch", study.folder, "--dry-run")
    assert ([each["dataset_path"] for each in planned["results"]], planned["left_out"]) == (runs, [])
    assert [each.dataset_path for each in nwbtui.scan(made[0].poses)] == [str(made[0].poses)]


def test_one_answer_goes_to_the_sessions_that_ask(study, monkeypatch):
    made = [write_session(study.folder, "m1", day, quiet=["reward"] * day) for day in (0, 1)]
    (study.folder / "nwbtui-recipe.yaml").write_text(TRIALS_ONLY.replace("t_water", "t_milk"))
    for each in made:
        notes = each.folder / "notes.txt"
        notes.write_text(notes.read_text().replace("Date of birth: 2023-11-20\n", ""))
    files = [
        each["nwb_file_path"] for each in document("batch", study.folder, "--jobs", 1, status=3)["results"]
    ]
    monkeypatch.delattr(Draft, "write")
    monkeypatch.setattr("nwbtui.sessions.same_question.AT_ONCE", 1)
    asked = document("answer", study.folder, status=3)["questions"]
    assert [(each["field"], len(each["dataset_paths"])) for each in asked] == [
        ("date_of_birth", 2),
        ("reader.*_task.csv.times", 2),
        ("reader.reward.use", 1),
    ]
    for wrong in ("sex=male", "date_of_birth=soon", "date_of_birth="):
        assert command("answer", study.folder, "--set", wrong).status == 2
    answers = ("--set", "date_of_birth=2024-01-05", "--set", "reader.*_task.csv.times=t_water")
    left = document("answer", study.folder, *answers, status=3)["questions"]
    assert [(each["field"], each["dataset_paths"]) for each in left] == [
        ("reader.reward.use", [str(made[1].run)])
    ]
    for file, session, age in zip(files, made, ("P60D", "P61D"), strict=True):
        with read_nwb(file) as nwb:
            assert nwb.subject.age == age
            assert np.abs(nwb.trials["t_water"][:] - session.pulses["reward"]).max() < 1.5e-3


def test_a_first_recipe_is_planned_as_an_update(study):
    (session,) = write_study(study.folder, 1, seconds=2)
    sessions, request = Sessions(), Conversion(path=session.run, scanned=study.folder, output_dir=study.out)
    with sessions.store.edit(asyncio.run(sessions.open(request)).id) as known:
        known.wrote(known.fingerprint)
    (study.folder / "nwbtui-recipe.yaml").write_text(RECIPE)
    assert Batch(sessions, [session.run], request).plan().items[0].work == "update"


def test_an_answer_about_one_animal_or_one_day_goes_no_further(study):
    for each in write_study(study.folder, 4, subjects=("m1", "m2"), recipe=RECIPE, seconds=2):
        (each.folder / "notes.txt").unlink()
    for each in nwbtui.scan(study.folder):
        asyncio.run(Sessions().open(Conversion(path=Path(each.dataset_path), output_dir=study.out)))
    asked = document("answer", study.folder, status=3)["questions"]
    assert [(each["field"], each["subject_id"], len(each["dataset_paths"])) for each in asked] == [
        ("species", None, 4),
        *((field, subject, 2) for subject in ("m1", "m2") for field in ("sex", "date_of_birth")),
    ]
    refused = document("answer", study.folder, "--set", "sex=F", status=2)["error"]
    assert refused["code"] == "not_the_same_question" and "m1, m2" in refused["remedies"][0]


def test_the_plan_sees_what_is_new_and_each_add_is_packed(study):
    """The output lies in the session's own folder, where none of it may pass for a recording or a source."""
    (session,) = write_study(study.folder, 1, recipe=PACKED, sort=False, seconds=4)
    out = session.folder / "nwb"
    session.trials.unlink()
    session.poses.unlink()

    def work():
        template = Conversion(path=study.folder, scanned=study.folder, output_dir=out)
        return Batch(Sessions(), [session.run], template).plan().items[0].work

    first = convert_here(session.run, out, {}, scanned=study.folder)
    assert first.may_delete and work() == "nothing"
    (imec0,) = session.sort(["imec0"])
    assert work() == "update"
    assert document("add", first.nwb_file_path, imec0)["may_delete"]
    (imec1,) = session.sort(["imec1"])
    document("add", first.nwb_file_path, imec1, "--separate")
    (result,) = document("sessions")["sessions"]
    assert result["may_delete"] and (out / "nwb-videos").is_dir()
    assert [
        each["path"] for each in result["receipt"]["files"] if Path(each["path"]).is_relative_to(out)
    ] == []
    assert [each.dataset_path for each in nwbtui.scan(study.folder)] == [str(session.run)]
