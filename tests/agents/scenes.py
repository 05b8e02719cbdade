"""Sessions in the states that people ask about, all in one store."""

import asyncio
import re
from pathlib import Path

import yaml

from nwbtui.agents.answers import NOT_KNOWN
from nwbtui.agents.requests import Open, Say
from nwbtui.core.front import Front
from nwbtui.recordings.demo import write_demo
from nwbtui.sessions.sessions import Sessions
from nwbtui.study.overview import overview
from nwbtui.tui.state.front import chat_keys
from tests.promises.in_process import document
from tests.rigs.study import write_whole
from tests.running import convert_here


def write_scenes(root):
    """The id of each scene's session. Call it while `working_in(root)`.

    whole    two probes, trials, video, poses and sortings, converted and not packed
    waiting  the same study's next day, converted, with no sorting yet
    packed   the demo, complete and packed
    ageless  the demo, converted while the question of its age is open, in a time zone that was guessed
    new      the demo with no notes, not yet written, while the subject's id is asked for
    """
    study, out = root / "study", root / "nwb"
    whole = write_whole(study, "NP01/day1").sort()
    waiting = write_whole(study, "NP01/day2", streams=("imec0.ap", "nidq"), seconds=16.0, seed=1)
    demos = {
        name: write_demo(root / "rig" / name, channels=4, seconds=2) for name in ("packed", "ageless", "new")
    }
    (demos["new"] / "notes.md").unlink()
    (demos["ageless"] / "notes.md").write_text("Subject ID: m12\nSpecies: mouse\nSex: female\n")
    next(demos["ageless"].rglob("sync_messages.txt")).unlink()
    results = {
        "whole": convert_here(whole.session.folder, out, {}, timezone="UTC"),
        "waiting": convert_here(waiting.session.folder, out, {}, timezone="UTC"),
        "packed": convert_here(demos["packed"], out, {"age": "8 weeks"}),
        "ageless": convert_here(demos["ageless"], out, {}),
    }
    document("pack", results["packed"].nwb_file_path)
    new = asyncio.run(Sessions().agents.send(Open(path=demos["new"], output_dir=out)))
    return {name: result.session_id for name, result in results.items()} | {"new": new.id}


def front_of(sessions, root):
    """What the app hands down when it is open on the study."""
    return Front(chat_keys(), lambda folder: overview(sessions, folder).rows, root / "study")


async def ask(sessions, session_id, line, front):
    """The reply. It fails if the line changed anything, or asked for anything to be done."""
    before, seen = sessions.store.get(session_id), sessions.chat(session_id)[-1].number
    heard = await sessions.agents.send(Say(session_id=session_id, text=line))
    assert heard.intent == "none", line
    if heard.then:
        heard.then.front = front
        await sessions.agents.send(heard.then)
    assert sessions.store.get(session_id).model_dump(exclude={"tokens"}) == before.model_dump(
        exclude={"tokens"}
    ), line
    return "\n".join(message.text for message in sessions.chat(session_id, seen)[1:])


def questions(name):
    return yaml.safe_load((Path(__file__).with_name("questions") / f"{name}.yaml").read_text("utf-8"))


def mark(question, reply):
    says = all(re.search(pattern, reply) for pattern in question["says"])
    if says and not any(re.search(pattern, reply) for pattern in question.get("never", ())):
        return "right"
    return "not known" if reply == NOT_KNOWN else "wrong"
