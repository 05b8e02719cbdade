"""Resuming, updating and giving way to the rig."""

import shutil
import sys

import numpy as np
import psutil
import pytest

from nwbtui.agents.requests import Open
from nwbtui.nwb.check.verify import verify
from nwbtui.nwb.write.checkpoint import Checkpoint
from nwbtui.recordings.demo import write_demo
from nwbtui.sessions.sessions import Sessions
from tests.running import SUBJECT, convert_here, read_nwb, start, wait_for


def saved_blocks(out):
    try:
        checkpoint = Checkpoint.from_json((out / ".long.nwb.checkpoint").read_bytes())
    except OSError:
        return 0
    return sum(len(sums.blocks) for sums in checkpoint.arrays.values())


@pytest.mark.usefixtures("real_starts")
def test_a_killed_write_carries_on_from_its_checkpoint_unless_that_is_damaged(
    long_recording, out, home, tmp_path
):
    (home / "settings.toml").write_text("[limits]\nmegabytes_per_second = 25\ncores = 1\n")
    command = start("convert", long_recording, "-o", out)
    wait_for(lambda: saved_blocks(out))
    (worker,) = psutil.Process(command.pid).children()
    if sys.platform != "win32":
        assert worker.nice() >= 10
    worker.kill()
    command.communicate()
    (home / "settings.toml").unlink()
    rotten = shutil.copytree(out, tmp_path / "rotten")
    with (rotten / ".long.nwb.partial").open("r+b") as file:
        file.seek(3_000_000)
        file.write(b"rot")

    for folder in (out, rotten):
        result = convert_here(long_recording, folder)
        assert result.exit_status == 0
        assert any("Carrying on after" in message.text for message in Sessions().chat(result.session_id))
        assert verify(folder / "long.nwb", long_recording).verified
        assert sorted(path.name for path in folder.iterdir()) == ["long.nwb", "long.report.json"]


async def test_a_conversion_waits_while_the_rig_records_to_its_disk(demo, out):
    sessions = Sessions()
    sessions.store.acquisitions.announce(demo, 600)
    session = await sessions.convert(Open(path=demo, output_dir=out, values=SUBJECT))
    async for snapshot in sessions.follow(session.id):
        if snapshot.progress and snapshot.progress.phase == "paused":
            assert not list(out.glob("*.nwb*"))
            sessions.store.acquisitions.announce(demo, 0)
    assert (snapshot.result().exit_status, sessions.store.acquisitions.busy_disks()) == (0, set())


def test_the_reserve_is_never_used(demo, out, home):
    (home / "settings.toml").write_text("[limits]\nreserve_gigabytes = 1e6\n")
    result = convert_here(demo, out)
    assert (result.error.code, list(out.iterdir())) == ("disk_full", [])
    assert "kept in reserve" in result.error.message


@pytest.mark.parametrize("change", ["grows", "shrinks"])
def test_a_watched_file_follows_a_recording_that_grows_and_never_one_that_shrinks(
    demo, out, tmp_path, change
):
    first = next(demo.rglob("recording1"))
    second = next(write_demo(tmp_path / "more", channels=4, seconds=1).rglob("recording1"))
    if change == "shrinks":
        second = second.rename(first.with_name("recording2"))
    convert_here(demo, out, watched=True)
    before = (out / "day1.nwb").read_bytes()
    if change == "grows":
        second.rename(first.with_name("recording2"))
    else:
        shutil.rmtree(second)
    result = convert_here(demo, out, watched=True)
    if change == "shrinks":
        assert (result.error.code, (out / "day1.nwb").read_bytes()) == ("source_shrank", before)
    with read_nwb(out / "day1.nwb") as nwb:
        assert np.sort([len(each.data) for each in nwb.acquisition.values()]).tolist() == [30_000, 60_000]
        assert nwb.subject.age == "P60D"


def test_a_watched_file_is_not_replaced_from_a_source_that_was_damaged_midway(tmp_path, out):
    source = write_demo(tmp_path / "wide", channels=32, seconds=2)
    convert_here(source, out, watched=True)
    before = (out / "wide.nwb").read_bytes()
    with next(source.rglob("continuous.dat")).open("r+b") as file:
        file.seek(3_000_000)
        file.write(bytes(4096))
    assert convert_here(source, out, watched=True).error.code == "source_shrank"
    assert (out / "wide.nwb").read_bytes() == before
