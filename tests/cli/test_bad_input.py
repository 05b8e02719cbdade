import json
import subprocess
import sys

import pytest

from nwbtui.cli.main import run
from nwbtui.store.store import Store
from tests.running import convert_here, nwbtui, state_of
from tests.systems import not_on_windows


@pytest.fixture
def refused(capsys):
    def check(code, *arguments, naming):
        status = run([*map(str, arguments), "--json"])
        error = json.loads(capsys.readouterr().out)["error"]
        assert (status, error["code"]) == (2, code)
        assert str(naming) in error["message"]
        assert error["remedies"]

    return check


def test_a_path_that_is_no_recording(refused, tmp_path, out):
    refused("no_recording", "convert", tmp_path, "-o", out, naming=tmp_path)
    refused("unreadable", "convert", tmp_path / "nowhere", "-o", out, naming="nowhere")
    refused("unreadable", "scan", tmp_path / "nowhere", naming="nowhere")
    refused("unreadable", "notes", tmp_path / "nowhere.md", naming="nowhere.md")
    refused("unreadable", "covnert", naming="covnert")
    assert not out.exists()


@pytest.mark.parametrize(
    "content", [b"", b'{"continuous": [', b"[1]", b'{"continuous": [{}]}', b"\xff\xfe\0"]
)
def test_a_malformed_header(refused, demo, out, content):
    header = next(demo.rglob("structure.oebin"))
    header.write_bytes(content)
    refused("malformed_header", "convert", demo, "-o", out, naming="structure.oebin")


def test_wrong_usage(refused, demo, out):
    refused("usage", "convert", naming="PATH")
    refused("usage", "convert", demo, "--set", "mouse", naming="FIELD=VALUE")
    refused("unknown_field", "convert", demo, "-o", out, "--set", "speceis=mouse", naming="speceis")
    refused("bad_value", "convert", demo, "-o", out, "--set", "age=old", naming="old")
    refused("bad_timezone", "convert", demo, "--timezone", "Mars/Olympus", naming="Mars/Olympus")
    refused("unknown_session", "sessions", "cancel", "nothing", naming="nothing")
    refused("no_terminal", demo, naming="terminal")


def test_the_output_may_not_lie_in_the_source(refused, demo):
    before = state_of(demo)
    refused("output_inside_source", "convert", demo, "-o", demo / "nwb", naming=demo / "nwb")
    assert state_of(demo) == before


def test_a_file_that_is_not_nwb(refused, demo):
    refused("not_nwb", "verify", demo / "notes.md", naming="notes.md")
    refused("not_nwb", "validate", demo / "notes.md", naming="notes.md")
    refused("not_nwb", "verify", demo, naming=demo)


@pytest.mark.parametrize("line", ['timezon = "UTC"', 'timezone = "Nowhere"', "timezone ="])
def test_a_mistake_in_the_settings_names_its_line(refused, demo, home, line):
    (home / "settings.toml").write_text(f"version = 1\n\n{line}\n")
    refused("bad_settings", "convert", demo, naming="line 3")


def test_an_output_folder_that_cannot_be_written(demo, tmp_path):
    (tmp_path / "file").write_text("")
    result = convert_here(demo, tmp_path / "file" / "out")
    assert (result.exit_status, result.error.code) == (2, "output_unwritable")
    assert str(tmp_path / "file" / "out") in result.error.message


@pytest.mark.skipif(sys.platform != "linux", reason="mounts a tmpfs")
def test_a_disk_without_room_is_refused_before_writing(demo, out):
    out.mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=1m", "small", out], capture_output=True
    ).returncode:
        pytest.skip("mounting a small disk needs root")
    try:
        result = convert_here(demo, out)
        assert (result.exit_status, result.error.code) == (1, "disk_full")
        assert "1.0 MB free" in result.error.message
        assert not list(out.iterdir())
    finally:
        subprocess.run(["umount", out], check=True)


@not_on_windows("Windows has no limit on file size to set")
@pytest.mark.parametrize("limit", [2_000_000, 30_000_000])
def test_a_write_that_fails_half_way_leaves_nothing(long_recording, out, limit):
    import resource

    # The limit holds for the store too, whose log is longest while its tables are made.
    Store().close()

    def limited():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    status, result = nwbtui("convert", long_recording, "-o", out, preexec_fn=limited)
    assert (status, result["error"]["code"], result["nwb_files"]) == (1, "file_too_large", [])
    assert not list(out.iterdir())


def test_light_commands_import_nothing_heavy(demo):
    code = (
        "import sys; from nwbtui.cli.main import run; import nwbtui.sessions.sessions;"
        f"run(['scan', {str(demo)!r}]);"
        "print(sorted({'neuroconv', 'pynwb', 'h5py', 'spikeinterface', 'textual'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()[-1] == "[]"
