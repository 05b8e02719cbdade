import signal

import psutil
import pytest

from nwbtui.agents.requests import Open
from nwbtui.batch import Batch
from nwbtui.recordings.demo import write_demo
from nwbtui.sessions.sessions import Sessions
from nwbtui.store.store import Store
from tests.running import finish, nwbtui, read_nwb, start, state_of, wait_for
from tests.systems import not_on_windows


def recording(folder):
    write_demo(folder, channels=4, seconds=1)
    (folder / "notes.md").unlink()
    return folder


@pytest.fixture
def archive(tmp_path):
    for name in ("a/day1", "b/day1", "broken"):
        recording(tmp_path / "archive" / name)
    next((tmp_path / "archive" / "broken").rglob("structure.oebin")).write_text("{")
    next((tmp_path / "archive" / "broken").rglob("continuous.dat")).unlink()
    return tmp_path / "archive"


def stored_in(home):
    """SQLite's readers note themselves in the -shm file."""
    return {path: state for path, state in state_of(home).items() if not path.name.endswith("-shm")}


def sheet_of(tmp_path, text):
    (tmp_path / "lab.csv").write_text(text)
    return tmp_path / "lab.csv"


@pytest.mark.usefixtures("real_starts")
def test_dry_run_then_batch_then_rerun(archive, tmp_path, out, home):
    sheet = sheet_of(
        tmp_path, "folder,subject_id,sex,age\na/day1,m1,F,P60\nb\\day1,m2,M,P70\nc/day9,m3,F,P80\n"
    )
    command = ("batch", archive, "-o", out, "--sheet", sheet, "--set", "species=mouse")
    status, dry = nwbtui(*command, "--dry-run")
    assert not out.exists() and not list(home.iterdir())
    assert (status, dry["unmatched_rows"]) == (1, ["lab.csv:4 (c/day9)"])
    assert [each["work"] for each in dry["plan"]["recordings"]] == ["convert", "convert", "unusable"]
    assert dry["plan"]["has_room"] and dry["plan"]["needed_bytes"] > 2 * 4 * 2 * 30_000

    status, ran = nwbtui(*command)
    first, second, broken = ran["results"]
    assert (status, broken["workflow_stage"], broken["nwb_files"]) == (1, "failed", [])
    assert second["metadata"]["age"]["source"] == "lab.csv:3"
    for result, subject in ((first, ("m1", "F", "P60D")), (second, ("m2", "M", "P70D"))):
        assert result["verified"] and not result["questions"]
        with read_nwb(result["nwb_file_path"]) as nwb:
            assert (nwb.subject.subject_id, nwb.subject.sex, nwb.subject.age) == subject

    # A worker closes the store a moment after it has given its result.
    wait_for(
        lambda: (
            not any(str(home) in (each.info["cmdline"] or ()) for each in psutil.process_iter(["cmdline"]))
        )
    )
    store = Store()
    store.post(first["session_id"], "user", "This stays in the write-ahead log.")
    files, stored = state_of(out), stored_in(home)
    _, dry = nwbtui(*command, "--dry-run")
    assert [each["work"] for each in dry["plan"]["recordings"]] == ["nothing", "nothing", "unusable"]
    assert stored_in(home) == stored
    table, _ = start("batch", archive, "-o", out).communicate()
    assert "2 already done, 1 failed." in table
    assert state_of(out) == files


def test_a_sheet_without_folders_is_matched_by_subject(tmp_path, out):
    recording(tmp_path / "archive" / "m12_day1")
    recording(tmp_path / "archive" / "m13_day1")
    sheet = sheet_of(tmp_path, "subject_id,species,sex,stran\nm12,rat,F,LE\nm99,mouse,M,\n")
    _, dry = nwbtui("batch", tmp_path / "archive", "-o", out, "--sheet", sheet, "--dry-run")
    assert [each["metadata"]["species"]["value"] for each in dry["results"]] == ["Rattus norvegicus", None]
    assert dry["unmatched_rows"] == ["lab.csv:3 (m99)"]
    assert any('their heads: "stran"' in warning for warning in dry["results"][0]["warnings"])


def test_a_row_that_fits_two_folders_is_refused(archive, tmp_path, out):
    status, reply = nwbtui("batch", archive, "-o", out, "--sheet", sheet_of(tmp_path, "folder,sex\nday1,F\n"))
    assert (status, reply["error"]["code"], out.exists()) == (2, "bad_sheet", False)


def test_an_item_can_leave_the_queue(archive, out):
    batch = Batch(Sessions(), [archive / "a/day1", archive / "b/day1"], Open(path=archive, output_dir=out))
    both = batch.plan().needed_bytes
    assert batch.remove(batch.items[0])
    assert batch.plan().needed_bytes == batch.overall().total_bytes == both / 2


@not_on_windows("no SIGINT for one process")
def test_ctrl_c_cancels_the_running_and_the_queued(archive, out):
    store = Store()
    process = start("batch", archive, "-o", out, "--jobs", 1, "--json")
    wait_for(lambda: any(session.running for session in store.sessions()))
    process.send_signal(signal.SIGINT)
    status, reply = finish(process)
    assert (status, {each["error"]["code"] for each in reply["results"]}) == (130, {"cancelled"})
    assert not list(out.glob("*.nwb")) and not any(session.running for session in store.sessions())
