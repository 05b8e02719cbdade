"""`status`: a row for each session, through its whole life, from every front."""

import shutil
from pathlib import Path

import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient
from mcp import Client

import nwbtui
from nwbtui.core.recipe import RECIPE_NAME
from nwbtui.recordings.demo import write_demo
from nwbtui.recordings.demo_study import RECIPE, write_session, write_study
from nwbtui.server.mcp.server import build
from nwbtui.server.routes import router
from nwbtui.server.service import Service
from nwbtui.sessions.roots import Roots
from tests.promises.in_process import command, document, working_in

SOURCES = ("trials", "video", "poses", "units")


def states(row):
    return {name: part["state"] for name, part in row["parts"].items()}


def stamps(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


def test_sources_belong_to_their_session_and_nothing_is_written(tmp_path, home):
    made = write_study(tmp_path / "study", 4, subjects=("m2", "m10"), seconds=2)
    stray = tmp_path / "study" / "clips" / "cage.mp4"
    stray.parent.mkdir()
    shutil.copy(made[0].video, stray)
    before = stamps(tmp_path)
    *rows, loose = nwbtui.status(tmp_path / "study", tmp_path / "out").rows
    assert [row.subject_id for row in rows] == ["m2", "m2", "m10", "m10"]
    assert {row.folder for row in rows} == {str(each.folder) for each in made}
    for row in rows:
        assert [len(row.parts[name].sources) for name in SOURCES] == [1, 1, 1, 2]
        assert (row.next_action, row.nwb_files, row.may_delete) == ("recipe", [], False)
    assert (loose.dataset_path, loose.subject_id) == (str(stray), None)
    assert stamps(tmp_path) == before and not (tmp_path / "out").exists() and not stamps(home)


def test_a_row_follows_its_session_until_the_original_has_gone(tmp_path):
    study = tmp_path / "study"
    session = write_session(study, "m1")
    (study / RECIPE_NAME).write_text(RECIPE)
    video = session.video.rename(tmp_path / "face.mp4")

    def row():
        (only,) = document("status", study)["rows"]
        return only

    with working_in(tmp_path) as patch:
        assert [states(row())[name] for name in SOURCES] == ["found", "awaited", "found", "awaited"]
        video.rename(session.video)
        (nwb,) = document("convert", session.folder)["nwb_files"]
        done = row()
        assert states(done) == dict.fromkeys(states(done), "done") | {"units": "awaited"}
        assert done["parts"]["trials"]["count"] == len(session.pulses["trial_start"])
        assert done["parts"]["video"]["count"] == len(session.pulses["camera"])
        assert (done["nwb_files"], done["ready"], done["next_step"]) == ([nwb], True, "awaits units")
        assert document("status", study, "-o", tmp_path / "other")["rows"][0]["status"] == "new"

        session.sort()
        assert (states(row())["raw"], states(row())["units"], row()["next_step"]) == (
            "done",
            "found",
            "add units",
        )
        document("convert", session.folder)
        assert row()["parts"]["units"]["count"] == sum(map(len, session.spikes.values()))
        (study / RECIPE_NAME).write_text(RECIPE.replace("lick:", "tongue:"))
        assert row()["next_step"] == "apply the recipe"
        (study / RECIPE_NAME).write_text(RECIPE)
        assert (row()["next_action"], row()["may_delete"]) == ("pack", False)

        document("pack", nwb)
        assert (row()["next_action"], row()["may_delete"]) == ("delete", True)
        assert "MB may go" in command("status", study).printed
        # Another account has only the report beside the file.
        with patch.context() as other:
            other.setenv("NWBTUI_HOME", str(tmp_path / "another"))
            assert row()["may_delete"]
        (session.folder / "late.txt").write_text("lamp off")
        assert (row()["next_step"], row()["may_delete"]) == ("pack again", False)
        shutil.rmtree(session.folder)
        assert (row()["next_step"], states(row())["units"]) == ("original gone", "done")
        Path(nwb).unlink()
        assert (states(row())["raw"], row()["ready"]) == ("changed", False)
        assert "done" not in states(row()).values()


def test_what_cannot_be_used_is_named(tmp_path):
    with pytest.raises(nwbtui.NwbtuiError, match="absent"):
        nwbtui.status(tmp_path / "absent")
    assert "There is no recording" in command("status", tmp_path).printed
    write_demo(tmp_path / "rig" / "day", channels=2, seconds=0.1)
    (tmp_path / "rig" / RECIPE_NAME).write_text("version: 1\nlnies: {}\n")
    assert "lnies" in document("status", tmp_path / "rig", status=2)["error"]["message"]
    above = document("status", tmp_path)
    assert len(above["rows"]) == 1 and "lnies" in above["problems"][0]["message"]


async def test_the_servers_give_the_same_rows_within_their_roots(tmp_path, out):
    write_study(tmp_path / "study", 2, recipe=RECIPE, seconds=2)
    rows = nwbtui.status(tmp_path / "study", out).model_dump()["rows"]
    service, rest = Service(Roots([tmp_path / "study"], out), use_model=False), FastAPI()
    rest.state.service = service
    rest.include_router(router)
    assert TestClient(rest).post("/api/v1/study/status", json={"path": "."}).json()["rows"] == rows
    async with Client(build(service)) as client:
        reply = await client.call_tool("study_status", {"path": ".", "offset": 1})
        assert (reply.structured_content["rows"], reply.structured_content["total"]) == (rows[1:], 2)
        for arguments in ({"path": ".."}, {"path": ".", "recipe": "../other.yaml"}):
            assert "outside_root" in (await client.call_tool("study_status", arguments)).content[0].text
    service.close()
