"""What the chat answers with no model, and what a model may look up."""

import json
import os
from collections import Counter
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nwbtui.agents.answers import NOT_KNOWN, Known, answer
from nwbtui.agents.answers.common_questions import CHANGE, TASKS
from nwbtui.agents.answers.manual import QUESTIONS, passages_of
from nwbtui.core.alignment import Alignment
from nwbtui.core.front import Front, Key
from nwbtui.server.service import Service
from nwbtui.sessions.chat import answer_unopened
from nwbtui.sessions.roots import Roots
from nwbtui.sessions.sessions import Sessions
from tests.agents.scenes import ask, front_of, mark, questions, write_scenes
from tests.llm.provider import KEY, Provider, Turn
from tests.promises.in_process import working_in


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    root = tmp_path_factory.mktemp("scenes")
    with working_in(root) as patch:
        patch.setenv("TZ", "UTC")
        return root, write_scenes(root)


@pytest.fixture
def scenes(written):
    root, ids = written
    with working_in(root) as patch:
        sessions = Sessions()
        front = front_of(sessions, root)
        yield SimpleNamespace(
            ask=lambda scene, line: ask(sessions, ids[scene], line, front),
            known=lambda scene: Known(sessions.store.get(ids[scene]), front),
            patch=patch,
        )
        sessions.store.close()


@pytest.mark.parametrize("name", ["tuned", "aside", "further", "unseen"])
async def test_ordinary_questions_get_a_right_answer_or_none(scenes, name):
    """`ask` fails on any change to the session."""
    replies = [(each, await scenes.ask(each["scene"], each["ask"])) for each in questions(name)]
    marks = Counter(mark(*each) for each in replies)
    print(name, dict(marks))
    assert [each for each in replies if mark(*each) == "wrong"] == []
    assert marks["right"] >= 0.85 * len(replies)


@pytest.mark.parametrize(
    "line",
    [
        "can I delete the notes?",
        "can I delete the nwb file?",
        "may I remove the zip",
        "can I wipe the whole drive?",
        "must I keep the raw data?",
        "is it dangerous to delete the original?",
        "can I delete yesterday's raw data?",
        "can I delete the other sessions?",
        "can I delete day2?",
    ],
)
async def test_yes_is_said_only_of_this_original(scenes, line):
    assert not (await scenes.ask("packed", line)).startswith("Yes")


async def test_an_answer_lapses_with_the_file(scenes):
    path = Path(scenes.known("packed").stored.outputs[0].path)
    was = path.stat()
    os.utime(path, (0, 0))
    try:
        for line in (
            "may I delete the original?",
            "is it ready for DANDI?",
            "is it verified?",
            "is it finished?",
        ):
            reply = await scenes.ask("packed", line)
            assert reply.startswith("No.") and "was changed, moved or deleted" in reply
    finally:
        os.utime(path, ns=(was.st_atime_ns, was.st_mtime_ns))


def test_a_source_that_is_not_aligned_is_named_with_the_reason(scenes):
    known = scenes.known("whole")
    astray = Alignment(source="imec1", aligned=False, reason="It saw no sync wave.")
    known.stored.outputs[0].sources.alignments.append(astray)
    assert answer("are the probes in sync?", known).text.startswith(
        "No. imec1: not aligned. It saw no sync wave."
    )
    assert answer("is the video in sync?", known).text.startswith("Yes. face.mp4")
    assert answer("are the probes out of sync?", known).text.startswith("imec1: not aligned.")
    assert answer("is the video in sync with the spikes?", known).text.startswith("No. imec1")
    assert "1 source is not on the main clock" in answer("is it ready for DANDI?", known).text


def test_a_long_list_is_left_to_its_pane(scenes):
    known = scenes.known("waiting")
    rows = [known.row.model_copy(update={"name": f"m{n}/day1"}) for n in range(300)]
    front = Front({"study": Key("Esc", "List them")}, lambda folder: rows, Path())
    assert answer("which sessions lack sorting?", replace(known, front=front)).text == (
        "300 of 300 sessions lack a sorting: m0/day1, m1/day1, m2/day1, m3/day1, m4/day1 and 295 more. "
        "Press Esc to list them."
    )
    assert (
        "`nwbtui status FOLDER`" in answer("which sessions lack sorting?", replace(known, front=Front())).text
    )


def test_the_receipt_is_told_once_and_a_long_list_is_cut(written):
    root, ids = written
    with working_in(root):
        told = [each.text for each in Sessions().chat(ids["whole"]) if each.speaker == "conversion"]
    assert sum("Keep the original" in each for each in told) == 1
    assert "and 7 more." in told[-1] and "4 derived files" in told[-1]


def test_a_recording_is_asked_about_before_it_is_opened(scenes):
    known = scenes.known("new")
    replies = [
        answer_unopened(known.stored.dataset, "/data/nwb", line, known.front)
        for line in ("how long is it?", "may I delete it?", "how old is it?", "is it ready for DANDI?")
    ]
    assert replies[0] == "The recording lasts 2 s."
    assert replies[1].startswith("No. Keep the original. It has not been converted yet. Press Ctrl+S")
    assert "when it is converted" in replies[2] and replies[3].startswith("No.")


async def test_a_server_answers_from_the_root_that_the_session_lies_in(written, scenes):
    root, ids = written
    service = Service(Roots([root / "study"], root / "nwb"))
    answered = await service.answer(ids["whole"], "which sessions lack sorting?")
    assert answered.message == "1 of 2 sessions lacks a sorting: NP01/day2."


async def test_why_follows_the_last_question(scenes):
    await scenes.ask("ageless", "is it ready for DANDI?")
    assert "age is missing" in await scenes.ask("ageless", "why not?")


async def test_the_manual_is_quoted_with_its_place_and_only_where_it_fits(scenes):
    reply = await scenes.ask("new", "how do I write Zarr?")
    assert "in the manual (" in reply and "--zarr" in reply
    for line in ("how do I cite it?", "how many spikes are there?", "what is the frame rate?"):
        assert await scenes.ask("new", line) == NOT_KNOWN


async def test_a_word_of_the_glossary_is_explained_though_it_is_in_most_questions(scenes):
    assert "one sitting with one animal" in await scenes.ask("new", "what is a session?")


def test_each_common_question_has_its_answer_and_its_key(scenes):
    headings = {each.heading for each in passages_of(QUESTIONS)} - {"Common questions"}
    assert {task.heading for task in (*TASKS, CHANGE)} == headings
    assert {task.key for task in (*TASKS, CHANGE)} - {""} <= scenes.known("new").front.keys.keys()


WORDS = 'how do I can is the delete raw which sessions sync line 3 day2 warning " * ( NEAR OR ? , and é'


def test_any_line_gets_a_reply(scenes):
    known = scenes.known("whole")

    @given(st.text(max_size=30) | st.lists(st.sampled_from(WORDS.split()), max_size=7).map(" ".join))
    def check(line):
        assert len(answer(line, known).text.split()) < 200

    check()


async def test_a_model_reads_the_clocks_the_recipe_the_study_and_the_manual(scenes):
    server = Provider()
    for name, value in {"LLM_PROVIDER": "openai", "MODEL": "tiny", "BASE_URL": f"{server.url}/v1"}.items():
        scenes.patch.setenv(f"CONVERSATION_AGENT_{name}", value)
    scenes.patch.setenv("OPENAI_API_KEY", KEY)
    calls = [("alignments", {}), ("recipe", {}), ("study", {}), ("manual", {"words": "restore stream"})]
    server.script = [Turn(calls=calls), Turn("Day 2 awaits its sorting.")]
    try:
        assert (await scenes.ask("whole", "may I delete the original?")).startswith("No.")
        assert server.requests == []
        reply = await scenes.ask("whole", "would you trust this for a latency analysis?")
    finally:
        server.close()
    assert reply.endswith("Day 2 awaits its sorting.")
    clocks, recipe, study, manual = (
        json.loads(each["content"]) for each in server.requests[1]["messages"][-4:]
    )
    assert next(each["drift_ppm"] for each in clocks if each["source"] == "imec1") == pytest.approx(
        -60, abs=1
    )
    assert recipe["lines"]["reward"] == {"stream": "nidq", "line": 3}
    assert {row["name"]: row["units"] for row in study["rows"]} == {
        "NP01/day1": "done",
        "NP01/day2": "awaited",
    }
    assert any("--stream" in each["text"] for each in manual)
