import signal
from pathlib import Path

import psutil
import pytest

from nwbtui.agents.conversion.agent import explanation
from nwbtui.agents.requests import Open
from nwbtui.core.public_json import Failure
from nwbtui.recordings.listing import size_of
from nwbtui.sessions.sessions import Sessions
from tests.running import SUBJECT, finish, nwbtui, read_nwb, sets, start, wait_for
from tests.systems import not_on_windows


def in_mid_write(recording, out, *arguments):
    """A command and its worker, with the worker paused while samples are going into the file."""
    command = start("convert", recording, "-o", out, "--json", *arguments)
    wait_for(lambda: size_of(out / ".long.nwb.partial") > 5e6)
    (worker,) = psutil.Process(command.pid).children()
    worker.suspend()
    assert not list(out.glob("*.nwb"))
    return command, worker


def names(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.mark.usefixtures("real_starts")
def test_a_kill_leaves_no_nwb_and_the_next_run_cleans_up(long_recording, out):
    command, worker = in_mid_write(long_recording, out, *sets(SUBJECT))
    worker.kill()
    status, killed = finish(command)
    assert (status, killed["workflow_stage"], killed["error"]["code"]) == (1, "failed", "interrupted")
    assert not list(out.glob("*.nwb"))

    status, resumed = nwbtui("sessions", "resume", killed["session_id"])
    assert (status, resumed["sessions"][0]["verified"]) == (0, True)
    assert names(out) == ["long.nwb", "long.report.json"]


@pytest.mark.usefixtures("real_starts")
def test_the_work_outlives_its_command_and_takes_answers_meanwhile(long_recording, out):
    command, worker = in_mid_write(long_recording, out)
    command.kill()
    command.communicate()
    second = start("convert", long_recording, "-o", out, "--json", "--set", "age=8 weeks")
    worker.resume()
    status, result = finish(second)
    assert (status, result["verified"]) == (0, True)
    with read_nwb(result["nwb_file_path"]) as nwb:
        assert nwb.subject.age == "P56D"
    said = [message.text for message in Sessions().chat(result["session_id"])]
    assert sum(text.startswith("Wrote and verified") for text in said) == 1


@not_on_windows("sends a POSIX signal")
@pytest.mark.usefixtures("real_starts")
def test_ctrl_c_cancels(long_recording, out):
    command = start("convert", long_recording, "-o", out, "--json")
    wait_for(lambda: (out / ".long.lock").exists())
    command.send_signal(signal.SIGINT)
    status, result = finish(command)
    assert (status, result["error"]["code"]) == (130, "cancelled")
    assert names(out) == []


async def test_a_failure_is_explained_and_retried_from_the_chat(demo, out):
    out.write_text("a file where the folder should be")
    sessions = Sessions()
    session = await sessions.convert(Open(path=demo, output_dir=out))
    failed = [snapshot async for snapshot in sessions.follow(session.id)][-1].session
    assert failed.error.code == "output_unwritable"
    assert sessions.chat(session.id)[-1].text.count("•") == 3

    await sessions.say(session.id, "8 weeks")
    await sessions.say(session.id, f"output {out}2")
    result = [snapshot async for snapshot in sessions.follow(session.id)][-1].result()
    assert (result.exit_status, result.nwb_files) == (0, [str(Path(f"{out}2", "day1.nwb"))])


def test_an_explanation_stays_short():
    text = explanation(Failure(code="any", message="word " * 900, remedies=["step " * 300] * 5))
    assert len(text.split()) < 200
    assert text.count("•") == 3
