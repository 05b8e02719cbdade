"""Puts a stored failure or verdict into a model's plainer words, as one more chat message.

Runs as `python -m nwbtui.agents.adviser.rephrase STATE_FOLDER SESSION_ID AGENT`, so that nothing waits for it.
"""

import contextlib
import json
import re
import sys
from pathlib import Path
from typing import Literal

from nwbtui.agents.adviser.model_use import ONLY_DATA, action_on, consulting, just_done, model_of
from nwbtui.agents.adviser.tools import look_up
from nwbtui.core.errors import NwbtuiError
from nwbtui.core.processes import launcher
from nwbtui.core.session import Session
from nwbtui.core.text import clip_words, printable
from nwbtui.llm.exchange import Prompt, Said
from nwbtui.store.store import Store

Writer = Literal["conversion", "evaluation"]
WORD_LIMITS: dict[Writer, int] = {"conversion": 200, "evaluation": 150}
_TASKS: dict[Writer, str] = {
    "conversion": "A conversion to NWB failed. Explain the cause. The remedies are shown after your text.",
    "evaluation": "An NWB file was validated for DANDI. Give the verdict, and say what to put right first.",
}
_MANNER = (
    "Write for an experimenter who does not program, in plain text of at most 80 words. "
    f"Use only the facts given, add no numbers or commands, and never advise deleting anything. {ONLY_DATA}"
)
_GOOD = re.compile(
    r"\b(?:pass(?:e[sd])?|ready|succe\w+|valid|compliant|all good|fine|can (?:be |now )?upload\w*)\b"
)
_BAD = re.compile(r"\b(?:fail(?:s|ed|ure)?|invalid|rejected|critical)\b")
_DENIED = re.compile(r"\b(?:not?|never|cannot|without|none|zero|0|before|until|once|to)\b|n['’]t\b")
_HARMFUL = re.compile(r"\b(?:delet|eras|rm\b|sudo\b|https?:|remove the (?:source|original|raw|recording))")


def start_wording(store: Store, session: Session, agent: Writer) -> None:
    """Returns at once. Call it when the session's own result is stored."""
    if _facts(session, agent) and model_of(store, session, agent):
        # The result stands without the wording, whatever keeps that from starting.
        with contextlib.suppress(NwbtuiError):
            launcher().start_detached(
                __name__, [str(store.folder), session.id, agent], store.folder, store.log_path(session.id)
            )


def word(store: Store, session_id: str, agent: Writer) -> None:
    session = store.get(session_id)
    if not (facts := _facts(session, agent)) or not (model := model_of(store, session, agent)):
        return
    action = action_on("WordFailure" if agent == "conversion" else "WordSummary", model.label, facts)
    if just_done(store, session_id, action):
        return
    with consulting(store, session_id, agent, model, action) as consultation:
        reply = consultation.ask(Prompt(f"{_TASKS[agent]} {_MANNER}", [Said("user", facts)]))
        remedies = (
            [f"• {clip_words(each, 30)}" for each in session.error.remedies[:3]] if session.error else []
        )
        text = "\n".join([f"In the words of {model.name}: {reply.text.strip()}", *remedies])
        good = not session.error and session.result().overall_status != "failed"
        fits = reply.ending == "done" and len(text.split()) < WORD_LIMITS[agent]
        with store.database.transaction():
            # A retry or an answer may have changed the result meanwhile.
            if fits and agrees(reply.text, facts, good) and _facts(store.get(session_id), agent) == facts:
                store.post(session_id, agent, text)


def agrees(text: str, facts: str, good: bool) -> bool:
    """False for the opposite verdict, a number that the facts lack, or advice that could lose data."""
    text = text.lower()
    if _HARMFUL.search(text) or not _numbers(text) <= _numbers(facts) | {0}:
        return False
    for clause in re.split(r"[.,;:!\n]| but | and ", text):
        if not good and re.search(
            r"\b(?:no|zero|0|without(?: any)?) (?:critical|issues|errors|problems)", clause
        ):
            return False
        for pattern, praise in ((_GOOD, True), (_BAD, False)):
            for found in pattern.finditer(clause):
                denied = bool(_DENIED.search(clause[: found.start()]))
                if (praise != denied) != good and (praise or not denied):
                    return False
    return True


def _numbers(text: str) -> set[float]:
    return set(map(float, re.findall(r"[0-9]+(?:\.[0-9]+)?", text)))


def _facts(session: Session, agent: Writer) -> str | None:
    if agent == "evaluation":
        done = session.stage == "completed" and not session.error
        return printable(f"{session.result().summary}\n{look_up('issues', session)}") if done else None
    if not session.error or session.error.code == "cancelled":
        return None
    return json.dumps(session.error.model_dump(include={"message", "remedies"}))


if __name__ == "__main__":
    word(Store(Path(sys.argv[1])), sys.argv[2], "conversion" if sys.argv[3] == "conversion" else "evaluation")
