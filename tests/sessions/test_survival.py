"""Work outlives a dropped SSH line, and a run of random faults."""

import getpass
import json
import shlex
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from nwbtui.nwb.check.verify import verify
from nwbtui.recordings.demo import write_demo
from nwbtui.recordings.listing import size_of
from nwbtui.store.store import Store
from tests.running import SUBJECT, sets, wait_for

SSHD = shutil.which("sshd") or shutil.which("sshd", path="/usr/sbin")


@pytest.fixture
def ssh(tmp_path):
    """The command that logs in to this test's own server."""
    if sys.platform == "win32" or not (SSHD and shutil.which("ssh")):
        pytest.skip("OpenSSH's server and client are not installed")
    for name in ("host", "user"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / name], check=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    config, log = tmp_path / "sshd_config", tmp_path / "sshd.log"
    config.write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {tmp_path}/host\nAuthorizedKeysFile {tmp_path}/user.pub\n"
        "PidFile none\nStrictModes no\nUsePAM no\nAuthenticationMethods publickey\nPermitUserRC no\n"
    )
    (tmp_path / "known").write_text(f"[127.0.0.1]:{port} {(tmp_path / 'host.pub').read_text()}")
    trial = subprocess.run([SSHD, "-t", "-f", config], capture_output=True, text=True)
    if "privilege separation directory" in trial.stderr:
        # Run as root, sshd needs the empty folder that its service makes at boot.
        Path(trial.stderr.split()[-1]).mkdir(mode=0o755, exist_ok=True)
    log.touch()
    with subprocess.Popen([SSHD, "-D", "-f", config, "-E", log]) as server:
        try:
            wait_for(lambda: "listening" in log.read_text() or server.poll() is not None, 20)
            assert server.poll() is None, log.read_text()
            options = [
                "BatchMode=yes",
                "IdentitiesOnly=yes",
                "IdentityAgent=none",
                f"UserKnownHostsFile={tmp_path}/known",
            ]
            login = ["-F", "none", "-i", tmp_path / "user", "-p", str(port), "-l", getpass.getuser()]
            yield ["ssh", *login, *(f"-o{each}" for each in options), "127.0.0.1"]
        finally:
            server.terminate()


def test_a_conversion_outlives_its_ssh_connection(ssh, home, out, tmp_path):
    def remote(*arguments):
        return shlex.join(
            map(str, ["env", f"NWBTUI_HOME={home}", sys.executable, "-m", "nwbtui", *arguments])
        )

    recording = write_demo(tmp_path / "rig" / "day1", channels=32, seconds=4)
    (home / "settings.toml").write_text("[limits]\nmegabytes_per_second = 3\nlow_priority = false\n")
    convert = remote("convert", recording, "-o", out, *sets(SUBJECT))
    with subprocess.Popen(
        ["ssh", "-tt", *ssh[1:], convert], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL
    ) as line:
        try:
            wait_for(lambda: size_of(out / ".day1.nwb.partial") or line.poll() is not None)
            assert line.poll() is None
            store = Store()
            (session,) = store.sessions()
            command = store.leases.get(session.id).process().parent()
        finally:
            line.kill()
    assert not list(out.glob("*.nwb"))

    def hung_up():
        try:
            return command.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_for(hung_up)
    assert store.get(session.id).running
    wait_for(lambda: not store.leases.held(session.id))
    listing = subprocess.run(
        [*ssh, remote("sessions", "--json")], capture_output=True, check=True, stdin=subprocess.DEVNULL
    )
    (result,) = json.loads(listing.stdout)["sessions"]
    assert (result["workflow_stage"], result["nwb_files"]) == ("completed", [str(out / "day1.nwb")])
    assert verify(out / "day1.nwb", recording).verified


def test_two_rounds_of_faults_lose_nothing():
    script = Path(__file__).parents[2] / "benchmarks" / "faults.py"
    run = subprocess.run(
        [sys.executable, script, "--rounds", "2", "--seed", "7"], capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    summary = json.loads(run.stdout)
    assert summary["problems"] == [] and summary["faults"]
