import json
import os
import shutil
import subprocess
import sys
import uuid
from pathlib import Path

import h5py
import pytest
import yaml

from nwbtui.cli.main import run
from nwbtui.core.errors import NwbtuiError
from nwbtui.dandi.dandiset import lay_out, nwb_sources
from nwbtui.dandi.names import MODALITIES
from nwbtui.nwb.edit.fields import write_values
from nwbtui.nwb.videos import KeptVideo
from tests.running import convert_here, state_of
from tests.systems import QUOTE, needs_links

NAME = "sub-m7/sub-m7_ses-day1_ecephys.nwb"


@pytest.fixture
def make(tmp_path):
    def make(name="a.nwb", object_id=None, types=("ElectricalSeries",), **values):
        path = tmp_path / "files" / name
        path.parent.mkdir(exist_ok=True)
        with h5py.File(path, "w") as file:
            file.attrs.update(nwb_version="2.7.0", object_id=object_id or str(uuid.uuid4()))
            for kind in types:
                file.create_group(f"acquisition/{kind}").attrs["neurodata_type"] = kind
            start = {"session_start_time": "2024-03-05T14:30:15-05:00"}
            write_values(file, start | {"subject_id": "m7", "session_id": "day1"} | values)
        return path

    return make


def names(layout):
    return [Path(each.path).relative_to(layout.dandiset_path).as_posix() for each in layout.files]


def refuse(*arguments, **options):
    raise PermissionError


def test_names_follow_dandi(make, out):
    files = [
        make("a.nwb", subject_id="../m_7 b", types=("Position", "LFP", "TimeSeries")),
        make("b.nwb", session_id=None, types=()),
    ]
    assert names(lay_out(files, out)) == [
        "sub----m-7-b/sub----m-7-b_ses-day1_behavior+ecephys.nwb",
        "sub-m7/sub-m7_ses-20240305T143015.nwb",
    ]


def test_the_modalities_are_pynwbs_modules():
    import pynwb

    for name, kinds in MODALITIES.items():
        defined = {
            each.__name__
            for each in vars(getattr(pynwb, name)).values()
            if isinstance(each, type) and issubclass(each, pynwb.core.NWBMixin)
            if each.__module__ == f"pynwb.{name}"
        }
        assert defined == set(kinds.split())


@pytest.mark.parametrize("way", ["hard_link", pytest.param("symbolic_link", marks=needs_links), "copy"])
def test_each_way_gives_the_same_bytes_and_running_again_changes_nothing(make, out, monkeypatch, way):
    source = make()
    if way != "hard_link":
        monkeypatch.setattr(os, "link", refuse)
    if way == "copy":
        monkeypatch.setattr(Path, "symlink_to", refuse)
    assert [each.way for each in lay_out([source, source.parent], out).files] == [way]
    assert (out / NAME).read_bytes() == source.read_bytes()
    before = state_of(out)
    assert set(before) == {out / NAME, out / "dandiset.yaml"}
    again = lay_out([out.parent], out)
    assert [each.way for each in again.files] == ["already_there"] and not again.warnings
    assert state_of(out) == before


def test_a_copy_that_differs_is_not_kept(make, out, monkeypatch):
    monkeypatch.setattr(os, "link", refuse)
    monkeypatch.setattr(Path, "symlink_to", refuse)
    monkeypatch.setattr(shutil, "copyfile", lambda source, to: to.write_bytes(source.read_bytes()[::-1]))
    with pytest.raises(NwbtuiError, match="differed"):
        lay_out([make()], out)
    assert list((out / "sub-m7").iterdir()) == []


def test_files_of_one_session_are_told_apart_by_object_id(make, out):
    files = [make("a.nwb", "a"), make("b.nwb", "b", subject_id="M7")]
    # The two marks are what dandi's own get_obj_id gives.
    assert [name.partition("day1")[2] for name in names(lay_out(files, out))] == [
        "_obj-1skjwar_ecephys.nwb",
        "_obj-vk6bjt_ecephys.nwb",
    ]
    assert lay_out(files[:1], out).files[0].way == "already_there"


def test_a_later_file_of_the_same_session_leaves_the_first_in_place(make, out):
    first, second = make("a.nwb"), make("b.nwb")
    lay_out([first], out)
    layout = lay_out([first, second], out)
    assert names(layout)[0] == NAME and "_obj-" in names(layout)[1] and str(Path(NAME)) in layout.warnings[0]
    assert (out / NAME).samefile(first)


def test_copies_and_other_versions_of_a_file_are_refused(make, out):
    first, second = make("a.nwb", "same"), make("b.nwb", "same", lab="Edited")
    with pytest.raises(NwbtuiError, match="same name"):
        lay_out([first, second], out)
    lay_out([first], out)
    with pytest.raises(NwbtuiError, match="already there and differs"):
        lay_out([second], out)
    assert (out / NAME).samefile(first)


def test_a_link_left_under_an_earlier_name_is_pointed_out(make, out):
    source = make()
    lay_out([source], out)
    with h5py.File(source, "r+") as file:
        write_values(file, {"subject_id": "m8"})
    assert f"{out / NAME} is the same file" in lay_out([source], out).warnings[0]


def test_no_subject_id_gives_the_fix_and_writes_nothing(make, out, capsys):
    bad = make("b c.nwb", subject_id=None)
    assert run(["dandiset", str(make()), str(bad), "-o", str(out), "--json"]) == 2
    (remedy,) = json.loads(capsys.readouterr().out)["error"]["remedies"]
    assert f"nwbtui fix {QUOTE}{bad}{QUOTE} --set subject_id=" in remedy and not out.exists()


def test_dandiset_yaml_holds_only_what_was_given_and_the_users_is_kept(make, out):
    source, about = make(), out / "dandiset.yaml"
    lay_out([source], out)
    assert yaml.safe_load(about.read_text()) == {"identifier": None}
    lay_out([source], out, "000123")
    assert yaml.safe_load(about.read_text()) == {"identifier": "DANDI:000123"}
    for other, cause in {"000124": "is for DANDI:000123", "123": "not the id"}.items():
        with pytest.raises(NwbtuiError, match=cause):
            lay_out([source], out, other)
    about.write_text("name: Mine\n")
    assert "identifier: DANDI:000123" in lay_out([source], out, "000123").warnings[0]
    assert about.read_text() == "name: Mine\n"


def test_linked_videos_are_named_with_the_commands(make, out, capsys):
    with h5py.File(source := make(types=("ImageSeries",)), "r+") as file:
        file["acquisition/ImageSeries/external_file"] = ["../camera 1.avi"]
    assert run(["dandiset", str(source), "-o", str(out)]) == 0
    said = capsys.readouterr().out
    assert "../camera 1.avi" in said and f"dandi validate {out}" in said and f"dandi upload {out}" in said


def test_a_video_that_is_kept_beside_its_file_is_laid_out_with_it(make, out, tmp_path):
    (video := tmp_path / "face.mp4").write_bytes(b"frames")
    source, record = make(types=("ImageSeries",)), KeptVideo.of(video)
    with h5py.File(source, "r+") as file:
        file["acquisition/ImageSeries/external_file"] = [record.link]
        file["acquisition/ImageSeries"].attrs["comments"] = record.to_json()
    with pytest.raises(NwbtuiError, match="which is not there"):
        lay_out([source], out)
    assert not list(out.glob("sub-*"))
    record.keep(video, source.parent)
    for _ in range(2):
        layout = lay_out([source], out, "000123")
        assert (Path(layout.files[0].path).parent / record.link).read_bytes() == b"frames"
        assert not [warning for warning in layout.warnings if "face" in warning]


@pytest.mark.parametrize("recording", ["demo", "real_data"])
def test_dandi_accepts_the_layout(recording, request, tmp_path, out, archive):
    source = request.getfixturevalue(recording)
    source = source if recording == "demo" else source / "openephys-0.5-binary"
    lay_out(map(Path, convert_here(source, tmp_path / "files").nwb_files), out)
    # It takes both to stop dandi asking the network for newer versions.
    apart = {"DANDI_NO_ET": "1", "NO_ET": "1", "DANDI_CACHE": "ignore", "XDG_STATE_HOME": str(tmp_path)}
    command = [sys.executable, "-c", "from dandi.cli.command import main; main()", "validate", out]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | apart)
    assert archive.outside == []
    assert done.returncode == 0 and "No errors found" in done.stdout, done.stdout + done.stderr


@pytest.mark.parametrize("given", ["", "day1.nwb.zarr"])
def test_zarr_is_named_as_what_cannot_be_sent(tmp_path, given):
    (tmp_path / "day1.nwb.zarr").mkdir()
    (tmp_path / "day1.nwb.zarr" / ".zgroup").write_text('{"zarr_format": 2}')
    with pytest.raises(NwbtuiError, match="holds only Zarr"):
        nwb_sources([tmp_path / given])
