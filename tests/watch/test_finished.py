"""Whether a recording looks finished, and whether it is being recorded or only copied."""

import os
import shutil
from collections import namedtuple
from pathlib import Path

import psutil
import pytest

from nwbtui.recordings.scan import find_one
from nwbtui.watch.events import is_share
from nwbtui.watch.finished import Arrival
from nwbtui.watch.sources import Recipes, Waits
from tests.rigs import intan, openephys, openephys_legacy, spikeglx

RIGS = [openephys, openephys_legacy, spikeglx, intan]
NO_RECIPE = Recipes(None, Path("rig"), Path("nwb"))
SAMPLES = (".dat", ".bin", ".continuous")


def seen(found, now=1000):
    arrival = Arrival(found, Waits(60, 1200), NO_RECIPE)
    arrival.look(now, "")
    return arrival


@pytest.mark.parametrize("rig", RIGS)
def test_a_copy_that_lacks_any_file_or_half_of_one_is_not_finished(rig, tmp_path):
    found = find_one(rig.sample(tmp_path / "day1").path)
    assert (seen(found).doubt, seen(found).ready_at) == (None, 1060)
    unnoticed = set()
    for file in [each for each in found.path.rglob("*") if each.is_file()]:
        whole = file.read_bytes()
        file.unlink()
        if seen(found).ready_at != 2200:
            unnoticed.add(f"no {file.name}")
        file.write_bytes(whole[: len(whole) // 2 | 1])
        if seen(found).ready_at != 2200:
            unnoticed.add(f"half of {file.name}")
        file.write_bytes(whole)
    # Free text has no length that anything else states.
    assert unnoticed <= {"half of sync_messages.txt", "half of messages.events"}


@pytest.mark.parametrize(
    "name", [".continuous.dat.Xy12aB", "a.bin.partial", "a.filepart", ".~tmp~/a", "~syncthing~a.tmp"]
)
def test_a_temporary_name_shows_a_copy_in_progress(name, tmp_path):
    path = openephys.write_session(tmp_path / "day1").path
    (path / name).parent.mkdir(exist_ok=True)
    (path / name).write_text("more")
    assert "still being copied" in seen(find_one(path)).doubt


def test_a_copy_that_has_its_whole_size_from_the_start_is_not_finished(tmp_path):
    truth = openephys.write_session(
        tmp_path / "day1", experiments={1: [openephys.Recording([openephys.Stream(channels=8)])]}
    )
    samples = truth.streams[0].folder / "continuous.dat"
    os.utime(samples, (315_532_800, 315_532_800))
    assert "still being copied" in seen(find_one(truth.path)).doubt
    samples.write_bytes(samples.read_bytes()[:1000].ljust(samples.stat().st_size, b"\0"))
    assert seen(find_one(truth.path)).doubt == "continuous.dat ends in zeros."


def test_recordings_that_arrive_out_of_order_are_waited_for(tmp_path):
    recordings = [openephys.Recording(), openephys.Recording(after_play=10)]
    truth = openephys.write_session(tmp_path / "day1", experiments={1: recordings})
    first = next(truth.path.rglob("recording1"))
    shutil.rmtree(first)
    assert "recording2 is not there" in seen(find_one(truth.path)).doubt
    first.mkdir()
    assert "recording1 holds no recording" in seen(find_one(truth.path)).doubt


@pytest.mark.parametrize("rig", RIGS)
def test_a_growing_copy_is_not_taken_for_a_recording(rig, tmp_path):
    found = find_one(rig.sample(tmp_path / "day1").path)
    file = max((each for each in found.path.rglob("*") if each.suffix in SAMPLES), key=os.path.getsize)
    whole, arrival = file.read_bytes(), Arrival(found, Waits(60, 1200), NO_RECIPE)
    for second in (1, 2, 3):
        file.write_bytes(whole[: len(whole) * second // 4])
        arrival.look(1000 + second, "")
        assert not arrival.live
    assert arrival.grew


def test_spikeglx_is_recording_until_its_meta_is_closed(tmp_path):
    folder = tmp_path / "run_g0"
    spikeglx.write(folder, "run_g0_t0", spikeglx.nidq(), fileSizeBytes=None, fileSHA1=None)
    arrival = seen(find_one(folder))
    assert arrival.live and arrival.ready_at == 2200
    spikeglx.write(folder, "run_g0_t0", spikeglx.nidq(), frames=4000)
    arrival.look(1010, "")
    assert not arrival.live and arrival.ready_at == 1070


def test_intan_is_recording_when_it_grows_in_real_time(tmp_path):
    arrival = None
    for blocks in (30, 60, 90):
        rig = intan.Rig(blocks=blocks)
        path = rig.dat(tmp_path / f"{blocks}" / "mouse_240305_101500")
        shutil.copytree(path, tmp_path / path.name, dirs_exist_ok=True)
        arrival = arrival or Arrival(find_one(tmp_path / path.name), Waits(60, 1200), NO_RECIPE)
        arrival.look(1000 + rig.length / rig.rate, "")
    assert arrival.live and arrival.grew


@pytest.mark.parametrize(
    ("kind", "shared"), [("nfs4", True), ("cifs", True), ("fuse.sshfs", True), ("fuseblk", False)]
)
def test_shares_are_known_by_their_mount(kind, shared, monkeypatch):
    mount = namedtuple("mount", "mountpoint fstype opts")
    mounts = [mount("/", "ext4", "rw"), mount("/lab", "autofs", "rw"), mount("/lab", kind, "rw")]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)
    assert (is_share(Path("/lab/rig")), is_share(Path("/laboratory"))) == (shared, False)
