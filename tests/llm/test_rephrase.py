import threading

import pytest

from nwbtui.agents.adviser.rephrase import agrees, word
from nwbtui.core.errors import unwritable
from tests.llm.provider import Turn
from tests.running import SUBJECT, convert_here, nwbtui, wait_for


@pytest.mark.parametrize(
    ("text", "good", "expected"),
    [
        ("The file passes, with no critical issues and 2 warnings.", True, True),
        ("The file is not ready. Add the age before it can be uploaded.", False, True),
        ("Validation failed, as the age is missing.", False, True),
        ("The file passed validation.", False, False),
        ("It has no age, but is ready for DANDI.", False, False),
        ("There are no critical issues.", False, False),
        ("The file isn't ready for DANDI.", True, False),
        ("Validation failed.", True, False),
        ("It passes with 7 warnings.", True, False),
        ("It passes, so delete the recording.", True, False),
    ],
)
def test_wording_must_agree_with_the_verdict(text, good, expected):
    assert agrees(text, "2 warnings", good) is expected


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("The disk has no room left.", True),
        ("The conversion succeeded.", False),
        ("Very long. " * 100, False),
    ],
    ids=["fitting", "contrary", "long"],
)
def test_an_explanation_keeps_the_remedies(provider, store, session, said, text, shown):
    failure = unwritable("out.nwb", OSError(28, "full")).failure
    with store.edit(session.id) as session:
        session.stage, session.error = "failed", failure
    provider.script = [Turn(text)]
    word(store, session.id, "conversion")
    word(store, session.id, "conversion")
    expected = "\n• ".join([f"In the words of tiny: {text}", *failure.remedies])
    assert said()[1:] == [expected] * shown
    assert (len(provider.requests), store.get(session.id).error) == (1, failure)


def test_the_verdict_does_not_wait_for_its_wording(provider, store, session, said, demo, out, monkeypatch):
    monkeypatch.setenv("CONVERSATION_AGENT_LLM_PROVIDER", "none")
    release = threading.Event()
    provider.script = [Turn("The file passes.", pause=lambda: release.wait(60))]
    result = convert_here(demo, out, SUBJECT)
    assert (result.error, result.exit_status, store.get(session.id).tokens.sent) == (None, 0, 0)
    release.set()
    wait_for(lambda: store.get(session.id).tokens.sent, 60)
    assert said()[-1] == "In the words of tiny: The file passes."
    assert "best_practices_score" in provider.requests[0]["messages"][1]["content"]
    assert store.get(session.id).result() == result


def test_no_llm_makes_no_request(provider, store, demo, out):
    _, result = nwbtui("convert", demo, "-o", out, "--no-llm")
    assert (result["verified"], store.get(result["session_id"]).use_model) == (True, False)
    word(store, result["session_id"], "evaluation")
    assert nwbtui("notes", demo / "notes.md", "--no-llm")[1]["metadata"]
    assert provider.requests == []
