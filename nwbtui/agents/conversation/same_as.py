""" "Same as yesterday": the facts that last from an earlier session to this one."""

import re
from datetime import datetime
from typing import NamedTuple

from nwbtui.agents.conversation.replies import labels
from nwbtui.core.errors import NwbtuiError
from nwbtui.core.evidence import Claim
from nwbtui.core.public_json import Value
from nwbtui.core.session import Session
from nwbtui.library.memory import age_after
from nwbtui.metadata.fields import START
from nwbtui.metadata.values.dates import day_text

_OF_THE_ANIMAL = ("subject_id", "sex", "date_of_birth", "genotype")
_OF_THE_COLONY = ("species", "strain")
_OF_THE_LAB = (
    "experimenter",
    "device_name",
    "manufacturer",
    "institution",
    "lab",
    "experiment_description",
    "keywords",
    "related_publications",
)
_LAST_TIME = re.compile(r"(?:the )?(?:last|previous)(?: time| one| session| recording)?|before|")


class Borrowed(NamedTuple):
    title: str
    claims: list[Claim]
    remarks: list[str]


def borrow(session: Session, sessions: list[Session], which: str) -> Borrowed:
    """What this recording already has is never replaced. `sessions` are newest first."""
    earlier = _choose(session, sessions, which.strip("\"' "))
    then = _start(earlier)
    title = f"session {earlier.name}" + (f" of {day_text(then.date())}" if then else "")
    fields, remarks = [*_OF_THE_LAB], []
    other_species = _differs(session, earlier, "species")
    other_animal = other_species or _differs(session, earlier, "subject_id")
    if not other_species:
        fields[:0] = _OF_THE_COLONY
    if other_animal:
        remarks.append("That was another animal, so its id, sex, age and genotype are not taken.")
    else:
        fields[:0] = _OF_THE_ANIMAL
    stated = [field for field in fields if _stated(earlier, field)]
    claims = [
        Claim(field=field, **_value(earlier, field).model_dump() | {"source": title, "origin": "session"})
        for field in stated
        if not _stated(session, field)
    ]
    if kept := [field for field in stated if _differs(session, earlier, field)]:
        remarks.append(f"This recording keeps its own {labels(kept)}.")
    born = any(_stated(each, "date_of_birth") for each in (session, earlier))
    if not (other_animal or born or _stated(session, "age")) and (age := _aged(session, earlier, title)):
        claims.append(age)
    return Borrowed(title, claims, remarks)


def _choose(session: Session, sessions: list[Session], which: str) -> Session:
    now, word = _start(session), which.casefold()
    others = [each for each in sessions if each.dataset.dataset_path != session.dataset.dataset_path]
    before = sorted(
        ((start, each) for each in others if now and (start := _start(each)) and start < now),
        key=lambda pair: pair[0],
        reverse=True,
    )
    if word in ("yesterday", "yesterday's"):
        if not now:
            raise _none("I need this recording's start time before I can tell which day came before it.")
        before = [(start, each) for start, each in before if start.date() < now.date()]
        found = [each for start, each in before if start.date() == before[0][0].date()]
        subjects = sorted({_value(each, "subject_id").text for each in found} - {""})
        if len(subjects) > 1 and _value(session, "subject_id").text not in subjects:
            raise _none(
                f'That day has sessions of {", ".join(subjects)}. Say which, as in "same as {subjects[0]}".'
            )
    elif _LAST_TIME.fullmatch(word):
        found = [each for _, each in before] if now else others
    else:
        found = [
            each
            for each in [*(each for _, each in before), *others]
            if word in (_value(each, "subject_id").text.casefold(), each.name.casefold(), each.id)
        ]
        if not found:
            raise _none(f'I know no other session or subject called "{which}".')
    if not found:
        raise _none("I know no session that was recorded before this one.")
    named = [each for each in found if _stated(each, "subject_id")] or found
    return next((each for each in named if not _differs(session, each, "subject_id")), named[0])


def _aged(session: Session, earlier: Session, title: str) -> Claim | None:
    """The earlier age, moved by the days between the two recordings."""
    age, now, then = _value(earlier, "age"), _start(session), _start(earlier)
    if not (age.value and now and then):
        return None
    if not (moved := age_after(age.text, (now.date() - then.date()).days)):
        return None
    source = f"worked out from the age in {title} and the days between the recordings"
    return Claim(
        field="age", value=moved, confidence="medium", source=source, quote=age.text, origin="worked_out"
    )


def _value(session: Session, field: str) -> Value:
    return session.metadata.get(field, Value())


def _stated(session: Session, field: str) -> bool:
    value = _value(session, field)
    return bool(value.value) and value.confidence != "default"


def _differs(session: Session, other: Session, field: str) -> bool:
    texts = {_value(each, field).text.casefold() for each in (session, other) if _stated(each, field)}
    return len(texts) > 1


def _start(session: Session) -> datetime | None:
    text = _value(session, START).text
    return datetime.fromisoformat(text) if text else None


def _none(message: str) -> NwbtuiError:
    return NwbtuiError("no_earlier_session", message)
