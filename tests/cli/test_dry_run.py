import asyncio
import json

from nwbtui.agents.requests import Open
from nwbtui.cli.main import run
from nwbtui.recordings.demo import write_demo
from nwbtui.sessions.sessions import Sessions
from tests.agents.talking import as_finished


def test_a_dry_run_says_which_recordings_wait_for_an_answer(tmp_path, capsys):
    rig, out, sessions = tmp_path / "rig", tmp_path / "out", Sessions()
    path = write_demo(rig / "m12", channels=4, seconds=0.2)
    write_demo(rig / "m14", channels=4, seconds=0.2)
    # The second look has the library's word on the subject, as the dry run will.
    for _ in range(2):
        session = asyncio.run(sessions.agents.send(Open(path=path, output_dir=out)))
    with sessions.store.edit(session.id) as stored:
        as_finished(stored)
    command = ["batch", str(rig), "-o", str(out), "--dry-run"]
    assert run(command) == 0
    _, waiting, new, *_ = capsys.readouterr().out.splitlines()
    assert (waiting.split("  ")[0], new.split("  ")[0]) == ("needs you", "convert")
    run([*command, "--json"])
    planned = json.loads(capsys.readouterr().out)["plan"]["recordings"]
    assert [(each["work"], each["waits_for"]) for each in planned] == [
        ("nothing", session.questions[0].prompt),
        ("convert", None),
    ]
