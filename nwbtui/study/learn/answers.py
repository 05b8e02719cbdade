"""What the user says of a draft: an answer to one of its questions, or a statement such as "line 3 is reward"."""

import contextlib
import math
import re
from collections.abc import Iterable

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.evidence import Claim
from nwbtui.core.options import READER
from nwbtui.core.places import EVERYWHERE, place_key, read_places
from nwbtui.core.recipe import Line, Sync
from nwbtui.core.source_plan import LEAVE_OUT
from nwbtui.metadata.chat_answers import is_question, understand
from nwbtui.metadata.fields import label_of
from nwbtui.metadata.location import LOCATION
from nwbtui.metadata.values.parse import parse_value
from nwbtui.metadata.wiring import line_name, names_and_rest, wire_in
from nwbtui.study.learn.draft import (
    KEEP,
    LINES,
    LOCATIONS,
    METADATA,
    NO,
    SAID,
    SAME,
    SESSIONS,
    UNALIGNED,
    YES,
    Draft,
)
from nwbtui.study.learn.findings import Candidate, Wire, title_of, why_not_one, wires_for
from nwbtui.study.learn.proposals import SUBJECT, questions_of

# No two sessions have these in common.
OWN_FIELDS = ("subject_id", "session_id", "session_start_time")
SHARED_FIELDS = ("species", "lab", "institution", "experiment_description", "keywords", LOCATION)
EXAMPLES = 'Write it like "line 3 is reward", "imec0 is in VISp" or "lab: Example Lab".'
NOT_UNDERSTOOD = "not_understood"
_LEAVE_OUT = re.compile(r"leave[ _-]+(?:it[ _-]+)?out|skip|nothing|none|unused")


def tell(draft: Draft, text: str) -> bool:
    """False, with nothing changed, if the words state nothing. Raises NwbtuiError if what they state cannot be."""
    if is_question(text):
        return False
    names, rest = names_and_rest(text)
    wires = [(wire_for(draft, each.line), each.name) for each in names]
    understood = understand(rest, None) if rest else None
    claims = understood.claims if understood else []
    if understood and not claims and (names or understood.refused):
        cause = understood.problem if understood.refused else f'I did not understand "{rest[:80]}".'
        raise NwbtuiError("bad_value" if understood.refused else NOT_UNDERSTOOD, f"{cause}", [EXAMPLES])
    for claim in claims:
        _check(claim)
    for wire, name in wires:
        draft.name(wire, name)
    for claim in claims:
        take_claim(draft, claim)
    draft.findings.warnings += understood.warnings if understood else []
    draft.settle()
    return bool(wires or claims)


def answer(draft: Draft, field: str, text: str) -> None:
    """`field` is a question's, or a metadata field. Raises NwbtuiError."""
    part, _, name = field.partition(".")
    word = " ".join(text.lower().split()).rstrip(".")
    if part in (SESSIONS, LINES, LOCATIONS, METADATA) and _LEAVE_OUT.fullmatch(word):
        draft.closed.add(field)
    elif field == SUBJECT:
        if word not in (YES, NO, "y", "n"):
            raise NwbtuiError("bad_value", f'"{text[:60]}" is neither yes nor no.', ["Answer yes or no."])
        draft.has_subject = word in (YES, "y") and bool(draft.findings.layout.subject)
        draft.closed.add(field)
        draft.keep_at(draft.place)
    elif part == LINES:
        _name_line(draft, name, text)
    elif field.startswith(READER):
        _answer_source(draft, name.rpartition(".")[0], word)
    else:
        field, text = (
            (LOCATION, f"{name}: {text}") if part == LOCATIONS else (field.removeprefix(f"{METADATA}."), text)
        )
        claim, warning = parse_value(field, text)
        take_claim(draft, _check(claim))
        draft.findings.warnings += [warning] if warning else []


def is_for_reader(field: str, text: str) -> bool:
    """Whether the source has to be read again with this answer."""
    is_own = field.rpartition(".")[2] in ("sync", "use") or _LEAVE_OUT.fullmatch(text.strip().lower())
    return field.startswith(READER) and not is_own


def wire_for(draft: Draft, line: Line) -> Wire:
    if len(wires := wires_for(line, draft.findings.wires)) == 1:
        return wires[0]
    present = ", ".join(each.title for each in draft.findings.wires if each.in_use)
    cause = why_not_one(title_of(line), wires)
    remedy = f"Name one of these: {present}." if present else "Learn the recipe from a session that has it."
    raise NwbtuiError("unknown_line", f"{cause[0].upper()}{cause[1:]}.", [remedy])


def take_given(draft: Draft, given: Iterable[Claim]) -> None:
    """What the user has said of one session, where it is likely to hold for all and the recipe has nothing."""
    recipe = draft.recipe
    known = {*recipe.metadata, *([LOCATION] if recipe.locations else [])}
    for claim in given:
        if claim.value and claim.field in SHARED_FIELDS and claim.field not in known:
            take_claim(draft, claim, "you said so of this session. Take it out if it is not true of all")


def take_claim(draft: Draft, claim: Claim, evidence: str = SAID) -> None:
    recipe = draft.recipe
    places = read_places(claim.text) if claim.field == LOCATION else {}
    if not places or EVERYWHERE in places:
        recipe.metadata[claim.field] = claim.text
        draft.evidence[f"{METADATA}.{claim.field}"] = evidence
        return
    for place, area in places.items():
        recipe.locations = {
            old: at for old, at in recipe.locations.items() if place_key(old) != place_key(place)
        }
        recipe.locations[place] = area
        draft.evidence[f"{LOCATIONS}.{place}"] = evidence


def _check(claim: Claim) -> Claim:
    label = label_of(claim.field)
    if claim.field in OWN_FIELDS:
        message = f"The {label} differs from one session to the next, so it is no part of a recipe."
        raise NwbtuiError("bad_value", message, ["Give it in that session's chat, or in its notes."])
    if not claim.value:
        remedy = f"Give one of these: {', '.join(claim.choices)}." if claim.choices else "Give its value."
        raise NwbtuiError("bad_value", f"That does not settle the {label}.", [remedy])
    return claim


def _name_line(draft: Draft, key: str, text: str) -> None:
    if not (wire := next((each for each in draft.findings.wires if each.key == key), None)):
        raise _unasked(draft, f"{LINES}.{key}")
    if not (name := line_name(text)):
        message = f'"{text[:60]}" will not do as the name of {wire.title}.'
        raise NwbtuiError(
            NOT_UNDERSTOOD, message, [f"Give a few words, such as trial start, or {LEAVE_OUT}."]
        )
    draft.name(wire, name)
    draft.settle()


def _answer_source(draft: Draft, name: str, word: str) -> None:
    known = (each for each in draft.findings.candidates if name in (each.name, each.name.rpartition("/")[2]))
    if not (candidate := next(known, None)):
        raise _unasked(draft, f"{READER}{name}")
    choices = {title.lower(): choice for title, choice in draft.choices(candidate).items()}
    if _LEAVE_OUT.fullmatch(word):
        draft.closed |= {
            each.name for each in draft.findings.candidates if candidate.name in (each.name, each.video)
        }
        draft.settle()
    elif taken := draft.entry_for(candidate.name):
        message = f"The recipe takes {name} already, as {taken.files}."
        raise NwbtuiError("bad_value", message, ["Change that entry in the recipe itself."])
    elif word in choices:
        draft.add(candidate, choices[word])
    elif word in (UNALIGNED, SAME, KEEP):
        _keep(draft, candidate, word)
    elif line := wire_in(word):
        draft.add(candidate, wire_for(draft, line))
    else:
        with contextlib.suppress(ValueError):
            if math.isfinite(seconds := float(word.removesuffix("s"))):
                return draft.add(candidate, Sync(offset=seconds))
        offered = ", ".join(draft.question_on(candidate).choices)
        message = f'"{word[:60]}" does not say what to do with {name}.'
        raise NwbtuiError(
            NOT_UNDERSTOOD, message, [f"Give a line, the seconds to add, or one of: {offered}."]
        )


def _keep(draft: Draft, candidate: Candidate, word: str) -> None:
    """Its poses go with a video, and the other sortings of a probe give way to the one that is kept."""
    draft.add(candidate, word)
    for each in draft.open_candidates():
        if each.video == candidate.name:
            draft.add(each, word)
        elif candidate.probe and each.probe == candidate.probe:
            draft.closed.add(each.name)


def _unasked(draft: Draft, field: str) -> NwbtuiError:
    fields = ", ".join(str(each.field) for each in questions_of(draft))
    remedy = f"The questions are: {fields}." if fields else "There is no open question."
    return NwbtuiError("bad_options", f"This session has nothing that {field[:80]} could be about.", [remedy])
