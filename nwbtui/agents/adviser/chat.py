"""The conversation model's replies in the chat."""

import time

from nwbtui.agents.adviser.model_use import ONLY_DATA, consulting, model_of
from nwbtui.agents.adviser.tools import PROPOSE, TOOLS, look_up, propose
from nwbtui.core.evidence import Claim
from nwbtui.core.front import Front
from nwbtui.core.session import Session
from nwbtui.core.text import printable
from nwbtui.llm.consultation import Consultation
from nwbtui.llm.exchange import Answered, ModelFailure, Prompt, Said
from nwbtui.metadata.fields import label_of
from nwbtui.store.store import Store

MOST_TURNS = 15
MOST_CALLS = 5
NO_MODEL = "No language model is in use, so I can only take facts and commands."
_RECENT_MESSAGES = 20
_LONGEST_MESSAGE = 4000
_REVISE_SECONDS = 0.2
_INSTRUCTIONS = (
    "You help an experimenter convert one neurophysiology recording to NWB for DANDI, in the program nwbtui. "
    "Answer briefly, in plain text with no Markdown. Look facts up with the tools, say where each came from, "
    "and say so if you do not know. Never invent a value. You cannot change anything: when the user wants a "
    "change, draft it with the propose tool, and do not say that it is made. Verdicts and scores come from the "
    "issues tool alone, and how to use nwbtui from the manual tool alone. "
    f"Never advise deleting source files beyond what the receipt states. {ONLY_DATA}"
)


class _Growing:
    """A chat message that is posted with its first words, and grows in place."""

    def __init__(self, store: Store, session_id: str) -> None:
        self._store, self._session_id = store, session_id
        self._number: int | None = None
        self._shown_at = -_REVISE_SECONDS
        self._text = ""

    def hear(self, text: str) -> None:
        if time.monotonic() - self._shown_at >= _REVISE_SECONDS:
            self.show(text)

    def show(self, text: str) -> None:
        if not (text := text.strip()):
            return
        if self._number is None:
            self._number = self._store.post(self._session_id, "conversation", text)
        else:
            self._store.revise(self._number, text)
        self._text, self._shown_at = text, time.monotonic()

    def break_off(self) -> None:
        if self._text:
            self.show(f"{self._text} [cut off]")


def converse(store: Store, session_id: str, text: str, front: Front | None = None) -> bool:
    """Stream a reply to the user's `text` into the chat. False, after saying why, if there is none."""
    session = store.get(session_id)
    if not (model := model_of(store, session, "conversation")):
        store.post(session_id, "conversation", NO_MODEL)
        return False
    turns: list[Said | Answered] = [*_recent(store, session, text)]
    with consulting(store, session_id, "conversation", model, "Converse") as consultation:
        if draft := _talk(store, session_id, consultation, turns, front):
            with store.edit(session_id) as session:
                session.draft = draft
                store.post(session_id, "conversation", _draft_text(session))
        return True
    return False


def _talk(
    store: Store,
    session_id: str,
    consultation: Consultation,
    turns: list[Said | Answered],
    front: Front | None,
) -> list[Claim]:
    model = consultation.model
    draft: dict[str, Claim] = {}
    for _ in range(MOST_TURNS):
        message = _Growing(store, session_id)
        try:
            reply = consultation.ask(Prompt(_INSTRUCTIONS, turns, TOOLS), message.hear)
        except ModelFailure:
            message.break_off()
            raise
        message.show(reply.text)
        if reply.ending == "too_long":
            message.break_off()
        if not reply.calls:
            return list(draft.values())
        session = store.get(session_id)
        results = [
            propose(model.redacted(call.arguments), model.name, draft)
            if call.name == PROPOSE.name
            else look_up(call.name, session, front, call.arguments)
            for call in reply.calls[:MOST_CALLS]
        ]
        results += [f"Not run: at most {MOST_CALLS} calls a turn."] * (len(reply.calls) - len(results))
        turns.append(Answered(reply, results))
    raise ModelFailure(f"it had no answer after {MOST_TURNS} turns")


def _recent(store: Store, session: Session, text: str) -> list[Said]:
    """Turns that alternate, starting and ending with the user's, as some servers demand."""
    said = [
        Said("user" if message.speaker == "user" else "assistant", message.text[:_LONGEST_MESSAGE])
        for message in store.chat(session.id)[-_RECENT_MESSAGES:]
    ]
    asked = Said("user", printable(text).strip()[:_LONGEST_MESSAGE])
    turns = [Said("user", "I have opened a recording.")]
    for role, words in said if said[-1:] == [asked] else [*said, asked]:
        turns.append(Said(role, f"{turns.pop().text}\n{words}" if turns[-1].role == role else words))
    return turns


def _draft_text(session: Session) -> str:
    lines = []
    for claim in session.draft:
        now = session.metadata.get(claim.field)
        lines.append(
            f"  {label_of(claim.field)}: {claim.text}" + (f" (now {now.text})" if now and now.value else "")
        )
    return "\n".join(["The model proposes:", *lines, 'Type "accept" or "reject".'])
