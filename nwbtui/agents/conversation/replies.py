"""What the chat says about a session. Nothing here changes one."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from nwbtui.agents.conversation import recipe
from nwbtui.core.ages import in_words
from nwbtui.core.public_json import CORE_FIELDS, FIELDS, Value
from nwbtui.core.session import Session
from nwbtui.core.text import clip_words, count, first_of, some_of
from nwbtui.metadata.chat_answers import understand
from nwbtui.metadata.fields import label_of, read_label

IDENTITY = ("subject_id", "species", "sex", "age")
_SEXES = {"M": "male", "F": "female", "U": "unknown", "O": "other"}
_ASKING = re.compile(
    r"(?i)\b(?:why|how|where|says who|do|does|did|you|think|say|know|get|so|that|this|it|is|was|the|a|an|s"
    r"|he|she|her|his|its|comes?|from)\b(?![-_])|[?']"
)


def shown(field: str, value: Value) -> str:
    return (
        _SEXES.get(value.text, value.text) if field == "sex" else clip_words(in_words(field, value.text), 12)
    )


def listed(values: Mapping[str, Value]) -> str:
    return ", ".join(f"{label_of(field)} {shown(field, value)}" for field, value in values.items())


def labels(fields: Iterable[str | None]) -> str:
    return ", ".join(field_name(field) for field in fields if field)


def field_name(field: str) -> str:
    return label_of(field.rpartition(".")[2] if field.startswith("reader.") else field)


def introduction(outline: str, session: Session) -> str:
    notes = session.dataset.metadata_files
    stated = {claim.field: claim for claim in session.evidence.claims if claim.file and claim.value}
    # An age that was worked out from a birth date in the notes is theirs too.
    noted = {
        field: value
        for field, value in session.metadata.items()
        if value.origin == "notes" or (value.origin == "worked_out" and "date_of_birth" in stated)
    }
    used = dict.fromkeys(
        claim.file for claim in session.evidence.claims if claim.file and claim.field in noted
    )
    lines = [f"{outline}."]
    if noted:
        facts = [shown(field, noted[field]) for field in IDENTITY if field in noted]
        if rest := len(noted) - len(facts):
            facts.append(f"and {rest} more (/status)" if facts else f"{count(rest, 'value')} (/status)")
        lines.append(f"From {', '.join(used)}: {', '.join(facts)}.")
    elif not notes:
        lines.append("There are no notes beside it.")
    warnings = first_of([*session.dataset.problems, *session.metadata_warnings])
    known = {
        field: value for field, value in session.metadata.items() if value.origin in ("library", "recognised")
    }
    if facts := [shown(field, known[field]) for field in IDENTITY if field in known and field not in noted]:
        lines.append(f"From the library: {', '.join(facts)}.")
    return "\n".join([*lines, *warnings, offers(session), recipe.offer(session)]).strip()


def offers(session: Session) -> str:
    names = [f"{Path(offer.path).name} ({offer.title})" for offer in session.offers if not offer.included]
    how = (
        'Type "include" to put it in the same NWB file'
        if len(names) == 1
        else 'Type "include" for all, or "include NAME"'
    )
    return f"With the recording lies: {', '.join(names)}. {how}." if names else ""


def draft(session: Session) -> str:
    """In full, as the user must see all that "accept" would write."""
    proposals = []
    for claim in session.draft:
        now = session.metadata.get(claim.field, Value())
        was = f" (now {shown(claim.field, now)})" if now.value else ""
        text = shown("sex", claim) if claim.field == "sex" else in_words(claim.field, claim.text)
        proposals.append(f"{label_of(claim.field)} {text or ' or '.join(claim.choices) or 'empty'}{was}")
    return f'Draft: {"; ".join(proposals)}. Type "accept" or "reject".' if proposals else ""


def next_step(session: Session) -> str:
    if question := session.next_question:
        choices = (f"  {n}. {in_words(question.field, each)}" for n, each in enumerate(question.choices, 1))
        return "\n".join([question.prompt, *choices])
    if session.questions:
        effect = "DANDI will ask for it" if session.can_write else "Nothing can be written without it"
        return f"Still open: {labels(each.field for each in session.questions)}. {effect}."
    return "I have all that DANDI needs about the subject."


def changes(
    before: Mapping[str, Value], session: Session, said: Iterable[str] = (), lead: str = "Understood"
) -> str:
    """What is new, changed and emptied. A field that was `said` is repeated back even if it is as it was."""
    new, sentences, said = {}, [], list(said)
    for field in dict.fromkeys([*said, *session.metadata, *before]):
        old, now = before.get(field, Value()), session.metadata.get(field, Value())
        if old.value and not now.value:
            sentences.append(f"The {label_of(field)} is now empty; it was {shown(field, old)}.")
        elif old.value and old.value != now.value and old.confidence != "default":
            origin = "" if old.origin == "user" else f" ({old.source})"
            sentences.append(
                f"Changed the {label_of(field)} from {shown(field, old)}{origin} to {shown(field, now)}."
            )
        elif now.value and (field in said or old.value != now.value):
            new[field] = now
        elif field in said and field not in FIELDS and session.given[field].value:
            new[field] = session.given[field]
    recalled = {field: value for field, value in new.items() if value.origin == "library"}
    recalled = {field: value for field, value in recalled.items() if field not in said}
    groups = (
        (lead, {field: new[field] for field in new if field not in recalled}),
        ("From the library", recalled),
    )
    return " ".join([*(f"{words}: {listed(values)}." for words, values in groups if values), *sentences])


def status(session: Session) -> str:
    known = {field: value for field, value in session.metadata.items() if value.value}
    lines = [
        *(f"{label_of(field)}: {shown(field, value)}" for field, value in known.items()),
        missing(session),
        offers(session),
        session.result().summary,
    ]
    return "\n".join(filter(None, lines))


def missing(session: Session) -> str:
    asked = [question.field for question in session.questions]
    empty = (field for field in CORE_FIELDS if not session.metadata.get(field, Value()).value)
    optional = [field for field in empty if field not in asked]
    lines = [
        f"Missing: {labels(asked)}." if asked else "Nothing that DANDI needs is missing.",
        f"Empty, but optional: {labels(optional)}." if optional else "",
        f"The recipe still awaits {some_of(session.plan.awaited)}." if session.plan.awaited else "",
    ]
    return "\n".join(filter(None, lines))


def field_named(text: str) -> str | None:
    label = read_label(text)
    return label.field if label else None


def why(session: Session, words: str, last_said: Iterable[str]) -> str | None:
    """The sources of the values that `words` ask about, or else of those that were last spoken of.

    None if the words ask about something other than a value.
    """
    known = {field: value for field, value in session.metadata.items() if value.value}
    topic = " ".join(_ASKING.sub(" ", words).split())
    if not topic:
        spoken = ([f for f, value in known.items() if _mentions(text, shown(f, value))] for text in last_said)
        fields = next(filter(None, spoken), [field for field in IDENTITY if field in known])
    else:
        # Values come first, as "mouse" is also a label for the subject's id.
        fields = [field for field, value in known.items() if value.text.casefold() == topic.casefold()]
        fields = fields or [claim.field for claim in understand(topic, None).claims]
        named = field_named(topic) or {"old": "age", "name": "subject_id"}.get(topic.casefold())
        if not (fields := fields or ([named] if named else [])):
            return None
    return "\n".join(origin(session, field) for field in fields) or "I have no value to explain yet."


def _mentions(text: str, value: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(value)}(?!\w)", text))


def origin(session: Session, field: str) -> str:
    value = session.metadata.get(field, Value())
    if not value.value:
        doubted = any(claim.field == field for claim in session.evidence.claims)
        prompt = next((each.prompt for each in session.questions if each.field == field), None)
        reason = "You left it so." if field in session.given else prompt if doubted else None
        return f"The {label_of(field)} is empty. {reason or 'Nothing that I read settles it.'}"
    source = re.sub(r":(\d+)$", r", line \1", value.source or "the recording")
    quote = f': "{clip_words(value.quote, 40)}"' if value.quote else ""
    whence = "You said" if value.origin == "user" else f"Source: {source}"
    return f"The {label_of(field)} is {shown(field, value)}. {whence}{quote}. Confidence: {value.confidence}."
