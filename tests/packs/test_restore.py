"""What `restore` gives back, what it refuses, and what it says of damage."""

import json
import os
import re
import runpy
import shutil
import sys
import zipfile
from pathlib import Path

import h5py
import pytest

from nwbtui.cli.main import run
from nwbtui.core.errors import NwbtuiError
from nwbtui.nwb.clocks import align_file
from nwbtui.sessions.pack import pack_here
from tests.nwb.test_clocks import write
from tests.packs.folders import contents_of, converted, restored
from tests.rigs import intan, openephys_legacy, spikeglx
from tests.rigs.session import write_session
from tests.systems import WINDOWS, needs_links

AP = "run_g0/run_g0_imec0/run_g0_t0.imec0.ap.bin"
AP_DATA = "acquisition/ElectricalSeries_imec0_ap_g0_t0/data"


@pytest.fixture(scope="module")
def packed(tmp_path_factory):
    """The session's folder, and the folder with its NWB file and zip. Shared, so never change them."""
    top = tmp_path_factory.mktemp("packed")
    source = top / "day"
    spikeglx.gate(source / "run_g0")
    (source / "empty" / "deeper").mkdir(parents=True)
    (source / "private.log").write_text("the rig key is under the mat")
    only_on_posix = () if WINDOWS else ("back\\slash", "new\nline", os.fsdecode(b"caf\xe9.dat"))
    for name in ("sé ance [1].x", "index.json", *only_on_posix):
        (source / name).write_bytes(os.fsencode(name))
    (source / "nothing").touch(0o400)
    os.utime(source / "nothing", ns=(5, 5))
    (source / "latest").symlink_to("run_g0")
    (source / "broken").symlink_to("../nowhere")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NWBTUI_HOME", str(top / "home"))
        pack_here(nwb := converted(source, top / "out"), None)
    return source, nwb


@pytest.fixture
def nwb(packed, out):
    return Path(shutil.copytree(packed[1].parent, out)) / packed[1].name


def with_index(nwb, change):
    rest = nwb.with_suffix(".rest.zip")
    with zipfile.ZipFile(rest) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    change(index := json.loads(members["index.json"]))
    with zipfile.ZipFile(rest, "w") as archive:
        for name, data in (members | {"index.json": json.dumps(index)}).items():
            archive.writestr(name, data)


def refusal(*arguments, **options):
    with pytest.raises(NwbtuiError) as caught:
        restored(*arguments, **options)
    return caught.value.failure


def test_names_times_modes_empty_folders_and_links_come_back(packed, nwb, tmp_path, capsys):
    assert run(["restore", str(nwb), "-o", str(tmp_path / "a" / "b"), "--json"]) == 0
    said = json.loads(capsys.readouterr().out)
    assert (said["verified"], said["restored_path"]) == (True, str(tmp_path / "a" / "b"))
    assert contents_of(tmp_path / "a" / "b") == contents_of(packed[0])


def test_one_stream_comes_alone_and_the_rest_can_follow(packed, nwb, tmp_path):
    back = tmp_path / "back"
    files = restored(nwb, back, "imec0.ap").files
    assert sorted(Path(path).name for path in files) == [
        f"run_g0_t{trigger}.imec0.ap.{ending}" for trigger in (0, 1) for ending in ("bin", "meta")
    ]
    assert {path.relative_to(back).as_posix() for path in back.rglob("*") if path.is_file()} == set(files)
    assert "ElectricalSeries_imec1_ap_g0_t0" in refusal(nwb, back, "imec").remedies[0]
    assert restored(nwb, back).verified
    held = [{name: each[0] for name, each in contents_of(top).items()} for top in (back, packed[0])]
    assert held[0] == held[1]


@pytest.mark.parametrize("obstacle", ["private.log", pytest.param("run_g0", marks=needs_links)])
def test_nothing_is_overwritten_or_written_through_a_link(obstacle, nwb, tmp_path):
    (back := tmp_path / "back").mkdir()
    (tmp_path / "elsewhere").mkdir()
    if obstacle == "run_g0":
        (back / obstacle).symlink_to(tmp_path / "elsewhere")
    else:
        (back / obstacle).write_text("the rig key is under the cat")
    before = contents_of(tmp_path)
    failure = refusal(nwb, back)
    assert (failure.code, obstacle in failure.message) == ("output_exists", True)
    assert contents_of(tmp_path) == before


@pytest.mark.parametrize(
    "path",
    [
        "../out.txt",
        "{top}/out.txt",
        pytest.param("broken/out.txt", marks=needs_links),
        "empty/../../x",
        "",
        "nothing",
    ],
)
def test_an_index_cannot_lead_outside(path, nwb, tmp_path):
    with_index(nwb, lambda index: index["files"][0].update(path=path.format(top=tmp_path)))
    before = contents_of(tmp_path)
    assert refusal(nwb, tmp_path / "back").code == "damaged_zip"
    assert contents_of(tmp_path) == before


def test_a_later_format_and_a_cut_zip_are_named(nwb, tmp_path):
    with_index(nwb, lambda index: index.update(format_version=2))
    assert refusal(nwb, tmp_path / "back").code == "newer_format"
    os.truncate(rest := nwb.with_suffix(".rest.zip"), 2000)
    assert refusal(nwb, tmp_path / "back").message == f"{rest} is damaged: it is cut short, or is not a zip."


@pytest.mark.parametrize("harm", ["sample", "chunk", "member"])
def test_damage_is_named_and_costs_only_what_it_touches(harm, packed, nwb, tmp_path):
    culprit, lost = (nwb.with_suffix(".rest.zip"), "private.log") if harm == "member" else (nwb, AP)
    with h5py.File(nwb, "r+") as file:
        file[AP_DATA][5, 1] += harm == "sample"
        file.flush()
        position = file[AP_DATA].id.get_chunk_info(0).byte_offset + 50
    if harm == "member":
        position = zipfile.ZipFile(culprit).getinfo(f"files/{lost}").header_offset + 30 + 17 + 9
    if harm != "sample":
        data = bytearray(culprit.read_bytes())
        data[position] ^= 0x10
        culprit.write_bytes(data)
    result = restored(nwb, tmp_path / "back")
    assert not result.verified
    assert [each.startswith(f"{lost} is not restored. {culprit} is damaged") for each in result.problems] == [
        True
    ]
    wanted = {name: each[0] for name, each in contents_of(packed[0]).items() if name != lost}
    assert {name: each[0] for name, each in contents_of(tmp_path / "back").items()} == wanted


def test_a_dandiset_has_no_zip_and_its_renamed_file_restores(packed, nwb, tmp_path):
    assert run(["dandiset", str(nwb.parent), "-o", str(tmp_path / "set")]) == 0
    (renamed,) = (path for path in (tmp_path / "set").rglob("*.*") if path.name != "dandiset.yaml")
    assert refusal(renamed, tmp_path / "back").code == "no_pack"
    assert restored(renamed, tmp_path / "back", rest=nwb.with_suffix(".rest.zip")).verified
    assert contents_of(tmp_path / "back") == contents_of(packed[0])


@pytest.mark.parametrize("kind", ["spikeglx", "legacy", "intan", "intan-dat"])
def test_the_manuals_script_restores_without_nwbtui(kind, packed, tmp_path, out, monkeypatch):
    source, nwb = packed
    if kind != "spikeglx":
        source = tmp_path / "m_240305_101500"
        if kind == "legacy":
            openephys_legacy.write_node(source / "Record Node 101", recordings=openephys_legacy.PAUSED)
        elif kind == "intan":
            intan.Rig("rhs").traditional(source / "m_240305_101500.rhs")
        else:
            intan.Rig(blocks=140, first=-50).dat(source)
        pack_here(nwb := converted(source, out), None)
    page = (Path(__file__).parents[2] / "docs" / "pack-format.md").read_text()
    (script := tmp_path / "unpack.py").write_text(re.search(r"```py\n(.*?)```", page, re.DOTALL)[1])
    assert "nwbtui" not in script.read_text()
    monkeypatch.setattr(sys, "argv", ["", str(nwb.with_suffix(".rest.zip")), str(tmp_path / "back")])
    for file in runpy.run_path(str(script))["nwb"]:
        file.close()
    back, original = (
        {name: each for name, each in contents_of(top).items() if not isinstance(each[0], Path)}
        for top in (tmp_path / "back", source)
    )
    assert back == original


def test_a_file_of_the_first_release_still_restores_once_it_is_aligned(tmp_path):
    session = write_session(tmp_path / "day", seconds=12, streams=("imec0.ap", "nidq"), channels=1)
    old = write(session.run, tmp_path / "old.nwb", first_release=True)
    assert len(pack_here(old, session.folder).rebuilt_files) == 2
    before = old.read_bytes()
    assert align_file(old) == [] and old.read_bytes() != before
    assert restored(old, tmp_path / "back").verified
    assert contents_of(tmp_path / "back") == contents_of(session.folder)


def test_an_nwb_name_too_long_for_the_disk_is_refused(nwb, tmp_path):
    with_index(nwb, lambda index: index["nwb_files"][0].update(name="m" * 400, label="other"))
    assert refusal(nwb, tmp_path / "back").code == "wrong_pack"


@pytest.mark.parametrize("wrong", [{"rows": 1, "row_step": 10**19}, {"rows": 10**19, "row_step": 0}])
def test_samples_that_no_block_could_hold_are_refused(wrong, nwb, tmp_path):
    def change(index):
        steps = (step for file in index["files"] for step in file["steps"])
        next(step for step in steps if step["step"] == "blocks")["samples"][0].update(wrong)

    with_index(nwb, change)
    assert refusal(nwb, tmp_path / "back").code == "damaged_zip"
