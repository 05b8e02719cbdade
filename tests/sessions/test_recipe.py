"""A recipe in a batch, the watcher, the chat and a server, and with other kinds of recording."""

import asyncio
from pathlib import Path

import numpy as np
import pytest

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.options import Conversion
from nwbtui.core.recipe import RECIPE_NAME
from nwbtui.evidence.recipe import is_source
from nwbtui.nwb.check.verify import verify
from nwbtui.sessions.roots import Roots
from nwbtui.sessions.sessions import Sessions
from nwbtui.watch.folders import Folders
from tests.promises.in_process import command, document, working_in
from tests.rigs.photometry import write_ppd
from tests.rigs.session import Crystal, write_session
from tests.rigs.study import write_task
from tests.running import SUBJECT, convert_here, read_nwb, times_of
from tests.systems import needs_links

WITH_PHOTOMETRY = """\
version: 1
sessions: "{subject_id}/*"
metadata: {lab: Example Lab, species: mouse, sex: female, age: P90, device_name: Rig 2}
lines:
  lick: {line: 2}
sources:
  - files: "*.ppd"
    sync: {line: lick, input: digital_1}
"""
PHOTOMETER = Crystal(-1.25, 80)


@pytest.fixture
def study(tmp_path):
    """One session of an NI card, with photometry on a clock of its own."""
    session = write_session(
        tmp_path / "study/m7/day1", streams=("nidq",), seconds=12.0, crystals={"nidq": Crystal()}
    )
    true = PHOTOMETER.true(np.arange(14_000) / 1000)
    inputs = np.column_stack([session.level("lick", true), np.zeros(len(true))])
    write_ppd(session.folder / "fibre.ppd", np.ones((len(true), 2)), inputs, "2 colour continuous", 1000)
    (tmp_path / "study" / RECIPE_NAME).write_text(WITH_PHOTOMETRY)
    with working_in(tmp_path):
        yield session


def test_a_batch_converts_a_session_as_one_job_and_then_has_nothing_to_do(study, tmp_path):
    (study.folder / "notes.txt").write_text("age: P61\n")
    done = document("batch", tmp_path / "study", "--timezone", "UTC")
    (result,) = done["results"]
    assert done["left_out"] == [] and result["receipt"]["folder"] == str(study.folder)
    assert result["receipt"]["files"][0]["source"] == "fibre.ppd"
    with read_nwb(path := Path(result["nwb_file_path"])) as nwb:
        assert (nwb.subject.age, nwb.subject.subject_id, nwb.lab) == ("P61D", "m7", "Example Lab")
        edges = nwb.events["Edges_pyPhotometry"]
        assert np.abs(edges["timestamp"][:][edges["state"][:] == 1] - study.pulses["lick"]).max() < 1.5e-3
    assert result["metadata"]["device_name"]["value"] == "Rig 2"
    stamp = path.stat().st_mtime_ns
    assert (
        document("batch", tmp_path / "study")["results"][0]["verified"] and path.stat().st_mtime_ns == stamp
    )


def test_the_watcher_takes_no_source_for_a_recording(study, tmp_path):
    folders = Folders(tmp_path / "study", [], lambda path: is_source(path, None, tmp_path / "nwb"))
    folders.read([folders.top])
    assert list(folders.recordings()) == [study.run]


@pytest.mark.parametrize("name", ["convert", "batch", "watch"])
def test_a_mistake_in_the_recipe_is_a_usage_error(study, tmp_path, name):
    (tmp_path / "study" / RECIPE_NAME).write_text(WITH_PHOTOMETRY.replace("sync:", "synch:"))
    ran = command(name, study.folder)
    assert ran.status == 2 and "line 8" in ran.complaints and "Did you mean sync?" in ran.complaints


def test_an_answer_in_the_chat_adds_the_source_to_the_same_file(study, tmp_path):
    (tmp_path / "study" / RECIPE_NAME).write_text(WITH_PHOTOMETRY.replace("line: 2", "line: 1"))
    asked = document("convert", study.folder, "--timezone", "UTC", status=3)
    assert [each["field"] for each in asked["questions"]] == ["reader.fibre.ppd.sync"]
    path = Path(asked["nwb_file_path"])
    inode = path.stat().st_ino

    async def answer(sessions, text):
        await sessions.say(asked["session_id"], text)
        return [each async for each in sessions.follow(asked["session_id"])][-1].result()

    # With no pulses to prove that it belongs, its header's date counts against it.
    (question,) = asyncio.run(answer(Sessions(), "-1.25 s")).questions
    assert question.field == "reader.fibre.ppd.day" and "2021-05-06" in question.prompt
    result = asyncio.run(answer(Sessions(), "keep"))
    assert (result.exit_status, path.stat().st_ino) == (0, inode)
    assert [(each.source, each.offset_seconds) for each in result.alignments] == [("fibre.ppd", -1.25)]


def test_a_source_that_is_converted_alone_takes_nothing_else_of_its_session(study, tmp_path):
    request = Conversion(path=study.folder / "fibre.ppd", output_dir=tmp_path / "nwb")
    session = asyncio.run(Sessions().open(request))
    assert (session.plan.lines, session.folder, session.metadata["lab"].value) == ({}, None, "Example Lab")


@needs_links
def test_a_server_reads_no_recipe_and_no_source_outside_its_roots(study, tmp_path):
    def opened(root, **options):
        sessions = Sessions.within(Roots([root], tmp_path / "nwb"), 1, 1)
        return asyncio.run(sessions.open(Conversion(path=study.run, output_dir=tmp_path / "nwb", **options)))

    assert opened(study.folder).plan.recipe_path is None
    with pytest.raises(NwbtuiError, match="outside the folders"):
        opened(study.folder, recipe=str(tmp_path / "study" / RECIPE_NAME))
    assert [each.name for each in opened(tmp_path / "study").plan.sources] == ["fibre.ppd"]
    (study.folder / "linked.ppd").symlink_to((study.folder / "fibre.ppd").rename(tmp_path / "fibre.ppd"))
    with pytest.raises(NwbtuiError, match="leads outside"):
        opened(tmp_path / "study")


def test_include_and_exclude_change_a_finished_file_in_place(tmp_path, out):
    session = write_session(tmp_path / "day1", streams=("nidq",), seconds=4.0)
    path = Path(convert_here(session.run, out).nwb_file_path)
    inode, table = path.stat().st_ino, tmp_path / "trials.csv"
    table.write_text("start_time,stop_time\n1,1.5\n2,2.5\n")
    result = convert_here(session.run, out, {"reader.include": str(table)})
    assert (result.exit_status, [each.aligned for each in result.alignments]) == (0, [False])
    assert any("trials.csv is not aligned" in each for each in result.warnings)

    table.write_text("start_time,stop_time\n1,1.5\n")
    assert [each.field for each in convert_here(session.run, out).questions] == ["reader.trials.csv.replace"]
    with read_nwb(path) as nwb:
        assert len(nwb.trials) == 2
    assert convert_here(session.run, out, {"reader.exclude": str(table)}).exit_status == 0
    with read_nwb(path) as nwb:
        assert nwb.trials is None
    assert path.stat().st_ino == inode and verify(path, session.run).verified


def test_a_channel_and_a_sync_column_run_through_all_triggers(tmp_path, out):
    takes = {"g0_t0": (0.0, 7.0), "g0_t1": (8.0, 9.0)}
    session = write_session(tmp_path / "day1", streams=("nidq",), takes=takes, crystals={"nidq": Crystal()})
    write_task(session.folder / "task.csv", session.pulses["trial_start"], session.pulses["reward"])
    (recipe := tmp_path / "mine.yaml").write_text(
        "version: 1\nlines: {wheel: {channel: XA0}, water: {line: 3}}\n"
        "sources: [{files: task.csv, start: t_begin, stop: t_finish, times: [], time_unit: ms,"
        " sync: {line: water, column: t_water}}]"
    )
    result = convert_here(session.folder, out, SUBJECT, recipe=str(recipe))
    assert result.exit_status == 0 and verify(Path(result.nwb_file_path), None).verified
    with read_nwb(result.nwb_file_path) as nwb:
        wheel = nwb.acquisition["wheel"]
        assert np.abs(times_of(wheel) - session.times("nidq")).max() < 1e-6
        assert np.abs(wheel.get_data_in_units() - session.wheel(times_of(wheel))).max() < 1e-3
        assert np.abs(nwb.trials["start_time"][:] - session.pulses["trial_start"]).max() < 1.5e-3
