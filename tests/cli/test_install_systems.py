"""What Windows and macOS need, as far as any system can show it."""

import os
import unicodedata

import pytest

from nwbtui.agents.conversation.survey import check_output_folder
from nwbtui.cli.main import expand_wildcards
from nwbtui.core import atomic_files
from nwbtui.core.errors import NwbtuiError, cause_of
from nwbtui.metadata.notes.paths import stands_in
from nwbtui.recordings.listing import fingerprint
from tests.systems import needs_links


def test_wildcards_match_files_and_leave_values_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("b[1].nwb", "a[1].nwb", "a1.nwb"):
        (tmp_path / name).touch()
    assert expand_wildcards(["*[1].nwb", "notes=why?", "*.dat"]) == [
        *("a[1].nwb", "b[1].nwb"),
        *("notes=why?", "*.dat"),
    ]


def test_a_move_waits_for_a_file_that_is_briefly_held(tmp_path, monkeypatch):
    refusals, replace = [PermissionError(), PermissionError()], type(tmp_path).replace

    def held(source, target):
        if refusals:
            raise refusals.pop()
        return replace(source, target)

    monkeypatch.setattr(type(tmp_path), "replace", held)
    monkeypatch.setattr(atomic_files, "MOVE_PAUSES", (0, 0))
    atomic_files.write_whole(tmp_path / "report", b"new")
    assert (tmp_path / "report").read_bytes() == b"new"

    refusals += [PermissionError()] * 3
    with pytest.raises(NwbtuiError):
        atomic_files.write_whole(tmp_path / "report", b"newer")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"new"]


def test_windows_gives_its_own_cause():
    error = PermissionError(13, "The file is being used by another process")
    error.winerror = 32
    assert cause_of(error) == "the file is being used by another process"


def test_the_form_of_an_accent_does_not_matter(tmp_path):
    prints = set()
    for form in ("NFC", "NFD"):
        name = unicodedata.normalize(form, "Zoé")
        file = tmp_path / form / name
        file.parent.mkdir()
        file.touch()
        os.utime(file, (1e9, 1e9))
        prints.add(fingerprint([file], file.parent))
        assert stands_in("Zoé", f"{name}_day1")
    assert len(prints) == 1


@needs_links
def test_output_is_refused_inside_the_recording_under_another_name(tmp_path):
    (tmp_path / "rig").mkdir()
    (tmp_path / "alias").symlink_to(tmp_path / "rig")
    check_output_folder(tmp_path / "rig", tmp_path / "nwb")
    with pytest.raises(NwbtuiError, match="inside the recording"):
        check_output_folder(tmp_path / "rig", tmp_path / "alias" / "nwb")
