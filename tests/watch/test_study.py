"""A watched study: whole sessions, and what arrives or changes later, with nobody there."""

import asyncio
from pathlib import Path

import numpy as np

from nwbtui.nwb.write.hdf5 import Draft
from nwbtui.recordings.demo_study import RECIPE, write_session, write_study
from nwbtui.recordings.demo_study.sources import LATENCY
from tests.running import read_nwb
from tests.watch.test_watcher import rig  # noqa: F401


async def test_a_session_and_its_sorting_need_nobody(rig, monkeypatch):  # noqa: F811
    recipe = rig.folder / "nwbtui-recipe.yaml"
    recipe.write_text(RECIPE)
    rig.sessions.writes = True
    rig.watch(values={})
    await rig.wait(0)
    session = write_session(rig.folder, "m1")
    running = session.run / f"{session.run.name}_imec0" / "kilosort4"
    running.mkdir()
    (running / "kilosort4.log").write_text("Computing drift")
    write = Draft.write

    def while_the_sorter_works(*given):
        (running / "kilosort4.log").write_text("Extracting spikes")
        write(*given)

    monkeypatch.setattr(Draft, "write", while_the_sorter_works)
    assert await rig.settle() == {session.run.name: "done"}
    (first,) = rig.results
    assert [Path(each.path).name for each in first.not_converted] == ["kilosort4.log"]
    assert first.verified and first.awaited == [running.relative_to(session.folder).as_posix()]
    with read_nwb(first.nwb_file_path) as nwb:
        assert nwb.units is None and "Video face" in nwb.acquisition
        assert np.abs(nwb.trials["start_time"][:] - session.pulses["trial_start"]).max() < 1.5e-3
    monkeypatch.delattr(Draft, "write")

    await rig.wait(11, 600)
    assert "no results yet" in rig.sessions.store.sightings.below(rig.folder)[0].detail
    session.sort()
    await rig.wait(11, 30)
    assert len(rig.sessions.opened) == 1
    assert await rig.wait(31) == {session.run.name: "done"}
    with read_nwb(first.nwb_file_path) as nwb:
        assert len(nwb.units) == 8 and rig.results[1].awaited == []
        for row in (0, 4):
            assert np.abs(nwb.units["spike_times"][row] - session.pulses["reward"] - LATENCY).max() < 1e-4

    recipe.write_text(RECIPE + "lins: {}\n")
    await rig.wait(11, 61, 5000)
    assert len(rig.sessions.opened) == 2
    recipe.write_text(RECIPE.replace("lick:", "tongue:").replace("CA1", "CA3"))
    assert await rig.settle() == {session.run.name: "done"}
    with read_nwb(first.nwb_file_path) as nwb:
        assert "tongue" in nwb.events and "lick" not in nwb.events
        assert {each.location for each in nwb.electrode_groups.values()} == {"VISp", "CA3"}
    # The notes still say that line 2 is lick, and the file no longer does.
    left = [{Path(file.path).name for file in each.not_converted} for each in rig.results[1:]]
    assert left[1] - left[0] == {"notes.txt"}

    await rig.stop()
    rig.watch(values={})
    await rig.wait(0, 61, 61)
    assert (len(rig.sessions.opened), len(rig.results)) == (3, 3)


async def test_only_the_session_that_changed_is_opened_again(rig, tmp_path):  # noqa: F811
    first, second = write_study(rig.folder, 2, sort=False, seconds=2)
    poses = second.poses.rename(tmp_path / "poses")
    recipe = tmp_path / "recipes" / "licking.yaml"
    recipe.parent.mkdir()
    recipe.write_text(RECIPE)

    async def open_only(request, quota):
        rig.sessions.opened.append(request.path)
        return await rig.sessions.open(request)

    rig.sessions.convert, rig.sessions.tend = open_only, lambda: asyncio.sleep(0)
    rig.watch(values={}, recipe=str(recipe), jobs=9)
    await rig.wait(0, 61, 1)
    assert rig.sessions.opened == [first.run, second.run]
    poses.rename(second.poses)
    await rig.settle()
    assert rig.sessions.opened[2:] == [second.run]
    recipe.write_text(RECIPE + "# only a remark\n")
    await rig.settle()
    recipe.write_text(RECIPE + "metadata: {lab: Vision}\n")
    await rig.settle()
    assert rig.sessions.opened[3:] == [first.run, second.run]
