"""Has the conversation model read free prose for metadata."""

import json
from collections.abc import Iterable
from pathlib import Path

from nwbtui.agents.adviser.excerpts import MOST_CHARACTERS, Page, notes_of, pages_of
from nwbtui.agents.adviser.model_use import (
    ONLY_DATA,
    action_on,
    consulting,
    failure_text,
    just_done,
    model_of,
)
from nwbtui.agents.adviser.quote_check import READABLE, Unfounded, grounded, still_stated
from nwbtui.core.errors import NwbtuiError
from nwbtui.core.evidence import Claim
from nwbtui.core.text import printable
from nwbtui.evidence.gather import weigh
from nwbtui.llm.consultation import Consultation
from nwbtui.llm.exchange import ModelFailure, Prompt, Said, object_of
from nwbtui.llm.settings import model_for
from nwbtui.metadata.fields import label_of
from nwbtui.store.store import Store

# In a sheet any animal's row would make a true quote, so finding the right one is left to code.
_NOT_PROSE = (".csv", ".tsv", ".xlsx", ".json", ".toml", ".yaml", ".yml")
_MOST_ROWS = 60
_MOST_WARNINGS = 5
_INSTRUCTIONS = (
    "Read these lab notes on one neurophysiology recording, and list the metadata that they state about the "
    "recording and the animal recorded. For each fact give the field, the value in the notes' own words, and a "
    "short quote, copied exactly, that holds the value. Leave out what is not stated, what is denied, and what "
    "is about another animal, a reagent or another day. Do not infer or calculate. If the notes give two values "
    f"for a field, list both. recording_location is the brain region. {ONLY_DATA} "
    'Answer in JSON: {"facts": [{"field": ..., "value": ..., "quote": ...}]}. '
    f"The fields are: {', '.join(READABLE)}."
)
_ROW = object_of(
    field={"type": "string", "enum": READABLE}, value={"type": "string"}, quote={"type": "string"}
)
_SCHEMA = object_of(facts={"type": "array", "items": _ROW})


def extract(store: Store, session_id: str) -> bool:
    """Bring the session's model claims up to date with its notes. True if they changed."""
    session = store.get(session_id)
    model = model_of(store, session, "conversation")
    if not model and not session.model_claims:
        return False
    pages = _prose(notes_of(session))
    # Even with no model to ask, a claim must not outlive its sentence.
    changed = _keep(
        store, session_id, [claim for claim in session.model_claims if still_stated(claim, pages)]
    )
    if not (model and pages):
        return changed
    action = action_on("ReadNotes", model.label, pages)
    if changed or not just_done(store, session_id, action):
        with consulting(store, session_id, "conversation", model, action) as consultation:
            claims, warnings = _read(consultation, pages)
            changed |= _keep(store, session_id, claims)
            if warnings:
                store.post(session_id, "conversation", "\n".join(warnings))
    return changed


def extract_claims(paths: Iterable[Path]) -> tuple[list[Claim], list[str]]:
    """Claims and warnings, with no session. The caller shows the model's disclosure first."""
    try:
        model = model_for("conversation")
    except NwbtuiError as error:
        return [], [f"{error} Carrying on without a model."]
    if not model or not (pages := _prose(paths)):
        return [], []
    try:
        return _read(Consultation(model), pages)
    except ModelFailure as failure:
        return [], [failure_text(model, failure)]


def _prose(paths: Iterable[Path]) -> list[Page]:
    return pages_of(path for path in paths if path.suffix.lower() not in _NOT_PROSE)


def _keep(store: Store, session_id: str, claims: list[Claim]) -> bool:
    with store.edit(session_id) as session:
        if changed := claims != session.model_claims:
            session.model_claims = claims
            weigh(store, session)
    return changed


def _read(consultation: Consultation, pages: list[Page]) -> tuple[list[Claim], list[str]]:
    notes = json.dumps({page.name: page.text for page in pages}, ensure_ascii=False)
    answer = json.loads(consultation.ask(Prompt(_INSTRUCTIONS, [Said("user", notes)], schema=_SCHEMA)).text)
    rows = answer.get("facts") if isinstance(answer, dict) else None
    if not isinstance(rows, list):
        raise ModelFailure("its reply was not a list of facts")
    claims: list[Claim] = []
    warnings = [
        f"The model did not read all of {page.name}: it is sent {MOST_CHARACTERS:,} characters of notes at most."
        for page in pages
        if page.cut
    ]
    for row in rows[:_MOST_ROWS]:
        if not isinstance(row, dict):
            continue
        field, value, quote = (printable(row.get(key) or "") for key in ("field", "value", "quote"))
        try:
            claim, warning = grounded(field, value, quote, pages, consultation.model.name)
        except Unfounded as error:
            name = label_of(field) if field in READABLE else "value"
            warnings.append(f'The model\'s {name} "{value[:60]}" is not used: {error}.')
            continue
        if claim not in claims:
            claims.append(claim)
            warnings += [warning] if warning else []
    warnings = list(dict.fromkeys(warnings))
    if len(warnings) > _MOST_WARNINGS + 1:
        warnings[_MOST_WARNINGS:] = [f"There are {len(warnings) - _MOST_WARNINGS} more remarks like these."]
    return claims, warnings
