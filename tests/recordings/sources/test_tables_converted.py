"""Tables and task logs from the disk to an NWB file: alone, and beside a recording."""

import pytest

from nwbtui.recordings.demo import write_demo
from nwbtui.recordings.scan import find_one
from tests.rigs import task_logs as rig
from tests.running import SUBJECT, convert_here, read_nwb

TABLE = "Day 2\nt_begin;t_finish;t_water\n1000;2000,5;1500\n5000;6500;\n"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    return tmp_path / "in"


def test_tables_and_logs_are_offered_beside_a_recording(folder):
    recording = write_demo(folder / "day1", channels=1, seconds=1)
    texts = {"task.csv": TABLE, "events.tsv": "onset\tduration\n1\t2\n", "a.txt": rig.PYCONTROL_TXT}
    texts |= {
        "a.tsv": rig.PYCONTROL_TSV,
        "scored.csv": "Event,Onset,Offset\na,1,2\n",
        "log": rig.medpc_text(),
    }
    for name, text in texts.items():
        (folder / name).write_text(text)
    logs = [write(folder) for write in (rig.bpod, rig.pybpod_json, rig.pybpod_csv)]
    offered = {offer.path for offer in find_one(recording).survey({}).offers}
    assert offered == {str(path) for path in (*logs, *(folder / name for name in texts))}


def test_a_table_alone_asks_and_is_then_held_in_full(folder, tmp_path, jobs_here):
    (path := folder / "task.csv").write_text(TABLE)
    values = SUBJECT | {"session_start_time": "2021-05-06T10:00:00+00:00"}
    assert [each.field for each in convert_here(path, tmp_path / "out", values).questions] == [
        "reader.time_unit"
    ]
    result = convert_here(path, tmp_path / "out", {"reader.time_unit": "ms"})
    assert result.verified and not any(entry.left_behind for entry in result.receipt.files)
    with read_nwb(result.nwb_file_path) as nwb:
        assert nwb.trials["stop_time"][:].tolist() == [2.0005, 6.5] and "Day 2" in nwb.trials.description


def test_a_table_alone_follows_its_recipe(folder, tmp_path, jobs_here):
    (path := folder / "task.csv").write_text(TABLE)
    recipe = "version: 1\nsources:\n  - {files: task.csv, time_unit: ms, times: [t_water]}\n"
    (folder / "nwbtui-recipe.yaml").write_text(recipe)
    result = convert_here(
        path, tmp_path / "out", SUBJECT | {"session_start_time": "2021-05-06T10:00:00+00:00"}
    )
    with read_nwb(result.nwb_file_path) as nwb:
        assert nwb.trials["t_water"][0] == 1.5


def test_a_log_alone_gives_its_own_start(folder, tmp_path, jobs_here):
    result = convert_here(rig.bpod(folder), tmp_path / "out", SUBJECT, timezone="UTC")
    assert result.verified and result.receipt.files[0].left_behind
    with read_nwb(result.nwb_file_path) as nwb:
        assert nwb.session_start_time.isoformat() == "2021-05-06T10:00:00+00:00"
        assert nwb.events["Port1In"]["timestamp"][:].tolist() == [3.25, 4, 7.5]
        assert (len(nwb.trials), len(nwb.intervals["states"])) == (2, 5)


def test_a_real_log_with_text_under_a_time_head_passes_the_inspector(real_data, tmp_path, jobs_here):
    path = real_data.with_name("samples") / "pybpod" / "_iblrig_taskData.raw.jsonable"
    result = convert_here(path, tmp_path / "out", SUBJECT, timezone="UTC")
    assert result.exit_status == 0, result.summary
    with read_nwb(result.nwb_file_path) as nwb:
        assert nwb.trials["elapsed_time_text"][0] == "0:00:14.484819"
