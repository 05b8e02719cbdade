"""Tab, in a real bash on a real terminal."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from nwbtui import __version__
from nwbtui.cli.main import run


def offered(monkeypatch, capsys, line):
    monkeypatch.setenv("_NWBTUI_COMPLETE", "bash_complete")
    monkeypatch.setenv("COMP_WORDS", f"nwbtui {line}")
    monkeypatch.setenv("COMP_CWORD", str(len(line.split(" "))))
    with pytest.raises(SystemExit):
        run([])
    return capsys.readouterr().out.split()


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("conv", ["file,conv", "plain,convert"]),
        ("--time", ["plain,--timezone"]),
        ("rig -o n", ["file,n"]),
        ("--json convert --over", ["plain,--overwrite"]),
        ("convert --set sp", ["plain,species="]),
        ("fix a.nwb --set ge", ["plain,genotype="]),
        ("convert --set age = P60 r", ["file,r"]),
        ("convert --set lab = l", []),
        ("convert --compression sm", ["plain,small"]),
        ("convert --timezone Nowhere --set nonsense r", ["file,r"]),
    ],
)
def test_what_is_offered(monkeypatch, capsys, line, expected):
    assert offered(monkeypatch, capsys, line) == expected


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_each_shell_has_a_script(capsys, shell):
    assert run(["completion", shell, "--json"]) == 0
    assert f"_NWBTUI_COMPLETE={shell}_complete" in json.loads(capsys.readouterr().out)["script"]


def test_version(capsys):
    assert run(["--version"]) == 0
    assert capsys.readouterr().out == f"nwbtui, version {__version__}\n"


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("bash"), reason="needs bash 4.4")
def test_tab_in_bash(tmp_path):
    (tmp_path / "rig 2").mkdir()
    keys = 'eval "$(nwbtui completion bash)"\nnwbtui conv\t--set spe\tmouse ri\t\x01printf "<%s>" \nexit\n'
    ours, theirs = os.openpty()
    os.write(ours, keys.encode())
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    try:
        shown = subprocess.run(
            ["bash", "--norc", "-i"],
            stdin=theirs,
            capture_output=True,
            cwd=tmp_path,
            env={**os.environ, "PATH": path, "TERM": "dumb", "HOME": str(tmp_path), "INPUTRC": os.devnull},
            start_new_session=True,
            timeout=120,
        ).stdout
    finally:
        os.close(ours)
        os.close(theirs)
    assert b"<nwbtui><convert><--set><species=mouse><rig 2/>" in shown
