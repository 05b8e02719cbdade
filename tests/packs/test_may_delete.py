"""Only a proof lets the original go, and only for as long as all that it rests on is as it was."""

import asyncio
import os
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from mcp import Client

import nwbtui
from nwbtui.cli.main import run
from nwbtui.recordings.demo import write_demo
from nwbtui.server.mcp.server import build
from nwbtui.server.service import Service
from nwbtui.sessions.roots import Roots
from nwbtui.store.store import Store
from tests.packs.folders import contents_of, converted
from tests.rigs import intan, photometry, spikeglx
from tests.running import convert_here, read_nwb

pytestmark = pytest.mark.usefixtures("jobs_here")


@pytest.fixture
def day(tmp_path):
    spikeglx.write(folder := tmp_path / "rig" / "day" / "run_g0", "run_g0_t0", spikeglx.probe())
    (folder.parent / "rig.log").write_text("lamp 3 failed at 14:02")
    return folder.parent


def result():
    (session,) = Store().sessions()
    return session.result()


def refusal(*arguments, **options):
    with pytest.raises(nwbtui.NwbtuiError) as caught:
        nwbtui.pack(*arguments, **options)
    return caught.value.failure


def test_the_word_comes_with_the_proof_survives_edits_and_lapses_with_each_part(day, out):
    nwb = converted(day, out)
    assert not result().may_delete and result().receipt.statement.endswith("Keep the original.")
    rest = Path(nwbtui.pack(nwb).rest_path)
    assert run(["fix", str(nwb), "--set", "strain=C57BL/6J"]) == 0
    (day / ".DS_Store").write_text("from a look at the folder")
    now = result()
    assert (now.may_delete, now.receipt.holds_all_data) == (True, False)
    assert (
        now.receipt.statement.startswith(now.may_delete_reason)
        and "Keep the original" not in now.receipt.statement
    )

    for path, state in ((nwb, "nwb_changed"), (rest, "zip_changed"), (day / "rig.log", "source_changed")):
        was = path.stat().st_mtime_ns
        os.utime(path, ns=(was, was + 10**9))
        assert (result().may_delete, result().pack_state) == (False, state)
        assert not result().receipt or "may go" not in result().receipt.statement
        os.utime(path, ns=(was, was))
    (day / "new").mkdir()
    assert result().pack_state == "source_changed"
    nwbtui.pack(nwb)
    assert result().may_delete
    assert convert_here(day, out, timezone="UTC", overwrite=True).pack_state == "not_packed"
    nwbtui.pack(nwb)
    shutil.rmtree(day)
    assert (result().may_delete, result().pack_state) == (False, "source_gone")
    assert refusal(nwb).code == "no_source"


def test_a_pack_of_part_of_the_folder_or_of_a_copy_does_not_let_the_folder_go(day, out, tmp_path):
    nwb = converted(day, out)
    for source in (day / "run_g0", shutil.copytree(day, tmp_path / "copy")):
        assert nwbtui.pack(nwb, source, overwrite=True).restorable
        assert not result().may_delete


def test_a_proof_for_one_file_says_nothing_of_the_file_beside_it(tmp_path, out):
    first, second = (intan.Rig().traditional(tmp_path / "rig" / f"{name}_240305_101500.rhd") for name in "ab")
    nwb = converted(first, out)
    assert nwbtui.pack(nwb, second).restorable and not result().may_delete
    assert nwbtui.pack(nwb, overwrite=True).restorable and result().may_delete


def test_a_source_that_is_added_later_leaves_the_pack_valid(day, out, tmp_path):
    began = spikeglx.START.replace(tzinfo=None).isoformat()
    photometry.write_ppd(day / "run_g0" / "m7.ppd", np.ones((50, 2), int), np.zeros((50, 2)), date_time=began)
    nwbtui.pack(nwb := converted(day, out))
    with read_nwb(nwb) as file:
        objects = len(file.objects)
    recipe = 'version: 1\nsessions: "*"\nsources: [{files: run_g0/m7.ppd, sync: same}]\n'
    (day.parent / "nwbtui-recipe.yaml").write_text(recipe)
    added = convert_here(day, out, {"reader.run_g0/m7.ppd.day": "keep"}, timezone="UTC")
    with read_nwb(nwb) as file:
        assert len(file.objects) > objects
    assert added.may_delete and nwbtui.restore(nwb, tmp_path / "back").verified


def test_a_zip_that_is_the_last_copy_is_not_replaced(day, out):
    rest = Path(nwbtui.pack(nwb := converted(day, out)).rest_path)
    before = rest.read_bytes()
    (day / "rig.log").unlink()
    assert "rig.log" in refusal(nwb).message and rest.read_bytes() == before
    assert nwbtui.pack(nwb, overwrite=True).restorable and rest.read_bytes() != before


def test_a_damaged_file_or_another_recording_gets_no_zip(day, out, tmp_path):
    nwb = converted(day, out)
    spikeglx.write(tmp_path / "other" / "run_g0", "run_g0_t0", spikeglx.probe(), frames=100)
    assert refusal(nwb, tmp_path / "other").code == "wrong_source"
    with h5py.File(nwb, "r+") as file:
        file["acquisition/ElectricalSeries_imec0_ap/data"][7, 0] += 1
    failure = refusal(nwb)
    assert (failure.code, str(nwb) in failure.message) == ("damaged_nwb", True)
    assert [path.name for path in out.iterdir() if "zip" in path.name or "pack" in path.name] == []


def test_a_sample_file_that_has_changed_since_is_kept_whole(day, out, tmp_path):
    changed = spikeglx.write(day / "run_g0", "run_g0_t0", spikeglx.nidq()).bin
    nwb = converted(day, out)
    with changed.open("r+b") as file:
        file.write(b"\7\7")
    packed = nwbtui.pack(nwb)
    assert packed.rebuilt_files == ["run_g0/run_g0_t0.imec0.ap.bin"] and changed.name in packed.warnings[0]
    assert nwbtui.restore(nwb, tmp_path / "back").verified
    assert contents_of(tmp_path / "back") == contents_of(day)


def test_a_recipe_packs_after_the_conversion_and_a_failure_is_a_warning(day):
    recipe, out = day.parent / "nwbtui-recipe.yaml", day / "nwb"
    recipe.write_text('version: 1\nsessions: "*"\npack: true\n')
    first = convert_here(day, out, timezone="UTC")
    assert first.may_delete and "move them out" in first.may_delete_reason
    (day / "late.log").write_text("lamp 4 too")
    (day / "rig.log").unlink()
    again = convert_here(day, out, timezone="UTC")
    assert (again.error, again.may_delete) == (None, False)
    assert any(each.startswith("The session is not packed.") for each in again.warnings)


async def test_a_server_packs_and_restores_within_its_roots(tmp_path, out):
    day = write_demo(tmp_path / "rig" / "day", channels=2, seconds=0.1)
    nwb = str(await asyncio.to_thread(converted, day, out))
    (tmp_path / "other").mkdir()
    for root, allowed in ((tmp_path / "other", False), (tmp_path / "rig", True)):
        service = Service(Roots([root], out), use_model=False)
        async with Client(build(service)) as client:
            assert (await client.call_tool("pack", {"path": nwb})).is_error != allowed
            for folder in (str(root / "back"), "../back"):
                refused = await client.call_tool("restore", {"path": nwb, "folder": folder})
                assert "outside_root" in refused.content[0].text
            if allowed:
                reply = await client.call_tool("restore", {"path": nwb, "folder": "back"})
        service.close()
    assert reply.structured_content["verified"] and contents_of(out / "back") == contents_of(day)
