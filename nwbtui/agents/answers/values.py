"""Answers about the metadata, and about the chat's own questions."""

from pathlib import Path

from nwbtui.agents.answers.asked import FILLER, Asked
from nwbtui.agents.answers.known import Known, sentences
from nwbtui.agents.conversation import replies
from nwbtui.core.options import READER
from nwbtui.core.public_json import FIELDS
from nwbtui.core.text import some_of
from nwbtui.metadata.chat_answers import understand
from nwbtui.metadata.fields import START, examples_of, label_of, read_label

_ANIMALS = "subject animal mouse rat monkey"
_SPOKEN = {
    "age": "how old|(?:days?|weeks?|months?|years?) old",
    "sex": "male|female",
    "weight": "weigh|weighed|how heavy",
    "species": "(?:what|which) (?:kind|type|sort) of animal|an? (?:mouse|rat|monkey)",
    "subject_id": "(?:what|which) (?:subject|animal|mouse|rat|monkey) (?:is|was|did)",
    START: "when (?:was|did) .*(?:recorded|record|start|begin|made)|what (?:day|date|time)(?! zone| is it$)",
    "experimenter": "who (?:recorded|ran|did|made|performed)",
    "recording_location": "where (?:was|were|is|are|did) .*(?:probes?|electrodes?|implanted|record|imec\\d+)",
    "date_of_birth": "born",
    "device_name": "(?:what|which) (?:(?:kind|type) of )?(?:probes?|amplifier|hardware|system)",
}
VALUE_WORDS = f"""
    {_ANIMALS} old day week month year male female weigh heavy kind type sort record start begin made date time ran
    perform probe electrode implant born use set value name call list put enter store write wrote written down
    metadata come came correct brain empty blank miss amplifier hardware system
"""
_NEEDED = ("subject_id", "species", "sex", "age", "date_of_birth")
_UNREAD = "I read its notes and headers when it is converted."


def fields_named(asked: Asked) -> tuple[list[str], list[str]]:
    """The fields that the question is about, and the words that name them."""
    fields = [field for field, pattern in _SPOKEN.items() if asked.has(pattern)]
    words = asked.words
    used: list[str] = []
    for size in (3, 2, 1):
        for at in range(len(words) - size + 1):
            run = words[at : at + size]
            label = None if set(run) & set(used) or FILLER.issuperset(run) else read_label(" ".join(run))
            # "The mouse" and "this session" are seldom what is asked for.
            is_vague = (
                size == 1
                and run[0] in f"{_ANIMALS} session experiment who user time probe recorded started".split()
            )
            if label and not is_vague:
                fields.append(label.field)
                used += run
    if not fields and asked.has(
        rf"(?:what|who) (?:is|was) the (?:{_ANIMALS.replace(' ', '|')})|the subject \w*\d\w*"
    ):
        fields = ["subject_id"]
    return list(dict.fromkeys(fields)), used


def value(asked: Asked, known: Known) -> str:
    """With no yes or no, as the value says more. A value that is only asked about is not taken."""
    session = known.stored
    fields, used = fields_named(asked)
    guessed = understand(" ".join(asked.words[1:]), None).claims
    fields = fields or [claim.field for claim in guessed]
    names = [*used, *(each.text for each in session.metadata.values() if len(each.text) < 80)]
    names += [claim.quote or "" for claim in guessed if claim.field in fields]
    if not fields or asked.besides(VALUE_WORDS, names):
        return ""
    if not known.is_opened:
        return sentences(_UNREAD, known.press("convert"))
    return "\n".join(replies.origin(session, field) for field in fields[:4])


def why_asked(asked: Asked, known: Known) -> str:
    """Why a field is wanted, and what will do as its answer."""
    session = known.stored
    fields, used = fields_named(asked)
    if asked.besides(f"{QUESTION_WORDS} {_ANIMALS}", used):
        return ""
    question = session.next_question
    field = fields[0] if fields else question.field if question else None
    if not field:
        return ""
    if field.startswith(READER) and question:
        return (
            f'{question.prompt} The files do not say, and nwbtui does not guess. "skip" leaves it for later.'
        )
    why = "It is optional, and helps others to find and use the data."
    if field in _NEEDED:
        needed = "age, or else the birth date" if field in ("age", "date_of_birth") else label_of(field)
        why = f"DANDI refuses a file without the {needed}."
    elif field.startswith(START):
        why = "Every time in an NWB file counts from its start, so nothing can be written without it."
    is_field = field.partition(".")[0] in FIELDS
    example = f"Give the {label_of(field)} like this: {examples_of(field)}." if is_field else ""
    is_open = any(each.field == field for each in session.questions)
    return sentences(why, example, '"skip" leaves it for later.' if is_open else "")


QUESTION_WORDS = """
    ask question require mandatory optional necessary matter skip leave blank empty answer type enter put write
    format form example suppose provide dandi happen remember fill later
"""


def missing(asked: Asked, known: Known) -> str:
    if not known.is_opened:
        return sentences(_UNREAD, known.press("convert"))
    return sentences(replies.missing(known.stored), known.press("pane.metadata"))


def notes(asked: Asked, known: Known) -> str:
    names = [Path(each).name for each in known.stored.dataset.metadata_files]
    if not names:
        return "There are no notes beside it."
    return sentences(f"Its notes are {some_of(names)}.", known.press("pane.metadata"))


def zone(asked: Asked, known: Known) -> str:
    session = known.stored
    told = session.timezone_used or session.timezone or "not settled yet"
    return f'The time zone is {told}. Set it as in "/timezone Europe/Berlin".' if known.is_opened else _UNREAD
