"""What a session teaches the library, and what the library tells a later one."""

import math
import re
from collections.abc import Iterator, Mapping
from datetime import date

from nwbtui.core.ages import days_in
from nwbtui.core.evidence import Claim
from nwbtui.core.library import KIND_FIELDS, NAME, NOUNS, ON, Fact, Kind, entries_of, key_of
from nwbtui.core.public_json import Value
from nwbtui.core.session import Session
from nwbtui.core.text import clip_words, count
from nwbtui.metadata.fields import START
from nwbtui.metadata.values.ages import age_fits
from nwbtui.store.library import Facts
from nwbtui.store.store import Store

DEMO_SUBJECTS = ("demo-01", "demo-02", "demo-03")
BIRTH = "date_of_birth"
_IDENTITY = ("species", "sex", BIRTH)
_TRAITS = ("strain", "genotype", "subject_description")
# These stay with an animal. Drugs and stimuli belong to one day, unless the user attaches them.
_LASTING = ("surgery", "virus")
_SURGERY = "Surgery of {}"
_SECOND_HAND = ("library", "model", "worked_out")
_UNIT_DAYS = {"Y": 366, "M": 31, "W": 7, "D": 0}

Metadata = Mapping[str, Value]


def recall(store: Store, session: Session, metadata: Metadata) -> list[Claim]:
    """What other sessions and the user's edits add to `metadata`, which was settled without the library.

    A claim on species, sex or birth date may contradict the notes, and is then for the user to settle.
    A claim on any other field takes the place of what notes and headers say on it.
    """
    if _is_demo(session):
        return []
    memory = _Memory(Facts(store.database), session, metadata)
    return [*memory.subject(), *memory.lab(), *memory.rig(), *memory.people()]


def remember(store: Store, session: Session) -> None:
    """Replace all that this session has taught with what it says now."""
    Facts(store.database).contribute(session.id, [] if _is_demo(session) else _lessons(session))


def age_after(age: str, days: int) -> str | None:
    """An age some days later, or earlier. One in months or years is not known to the day, and gives a range."""
    if not days:
        return age
    lower, slash, upper = age.partition("/")
    upper = upper if slash else lower
    least = math.floor(days_in(lower)) + days
    most = math.ceil(days_in(upper)) + days
    if upper and "T" not in upper:
        most += _UNIT_DAYS[upper[-1]]
    if not upper:
        return f"P{least}D/" if least > 0 else None
    if most < 0:
        return None
    if not lower:
        return f"/P{most}D"
    return f"P{most}D" if max(least, 0) == most else f"P{max(least, 0)}D/P{most}D"


def contradict(dated_age: str, birth: str) -> bool:
    age, _, day = dated_age.partition(ON)
    return not age_fits(age, _days_between(birth[:10], day))


def reconciled(facts: list[Fact]) -> list[Fact]:
    """Where a subject's age and birth date cannot both hold, the age stays only if it is the user's later word."""
    best = {(key_of(fact.name), fact.field): fact for fact in sorted(facts, key=lambda fact: fact.standing)}
    overruled = set()
    for (key, field), age in best.items():
        if (
            field == "age"
            and (birth := best.get((key, BIRTH)))
            and contradict(str(age.value), str(birth.value))
        ):
            overruled.add((key, BIRTH if age.by_user and age.standing > birth.standing else "age"))
    return [fact for fact in facts if (key_of(fact.name), fact.field) not in overruled]


class _Memory:
    """The library as one session may see it: without what that session put there."""

    def __init__(self, facts: Facts, session: Session, metadata: Metadata) -> None:
        self._facts, self._session, self._metadata = facts, session, metadata
        self._day = self._said(START)[:10]

    def subject(self) -> Iterator[Claim]:
        facts = reconciled(self._leading("subjects", self._said("subject_id"), _IDENTITY))
        known = _best(facts)
        if "species" in known and self._said("species") not in ("", known["species"].value):
            # Perhaps another animal under the same id, so nothing else is carried over.
            yield _claim(known["species"])
            return
        for field in filter(known.__contains__, _IDENTITY):
            # Notes that disagree with each other go to the user, who has not yet had a word.
            rivals = [known[field]] if known[field].by_user else [f for f in facts if f.field == field]
            distinct = {str(fact.value): fact for fact in rivals}
            if self._said(field) not in distinct:
                yield from map(_claim, distinct.values())
        yield from self._gaps(known, _TRAITS)
        if "age" in known and self._day and not (BIRTH in known or self._said(BIRTH) or self._said("age")):
            yield from self._age(known["age"])
        attached = known["protocols"].value if "protocols" in known else []
        yield from self._protocols([_SURGERY.format(self._said("subject_id")), *attached])

    def lab(self) -> Iterator[Claim]:
        """The one lab that fits what the recording says. With several, none is guessed."""
        labs: dict[str, list[Fact]] = {}
        for fact in self._leading("lab"):
            labs.setdefault(key_of(fact.name), []).append(fact)
        fitting = [
            known
            for known in map(_best, labs.values())
            if all(
                key_of(self._said(field)) in ("", key_of(str(known[field].value)) if field in known else "")
                for field in KIND_FIELDS["lab"]
            )
        ]
        fitting = [known for known in fitting if "lab" in known] or fitting
        if len(fitting) == 1:
            yield from self._gaps(fitting[0], KIND_FIELDS["lab"])

    def rig(self) -> Iterator[Claim]:
        known = _best(self._leading("rigs", _system(self._session)))
        now = {field: self._metadata.get(field, Value()) for field in KIND_FIELDS["rigs"]}
        if now["device_name"].value and now["device_name"].origin != "header":
            device = known.get("device_name")
            if not device or key_of(str(device.value)) != key_of(now["device_name"].text):
                return
        for field, value in now.items():
            if (
                field in known
                and known[field].value != value.value
                and (not value.value or value.origin == "header")
            ):
                yield _claim(known[field])

    def people(self) -> Iterator[Claim]:
        said = self._metadata.get("experimenter", Value())
        if not isinstance(said.value, list):
            return
        people = {
            entry.name: entry.values.get("aliases", Value()).value or []
            for entry in entries_of(self._leading("people"))
        }
        names = list(dict.fromkeys(_full_name(name, people) for name in said.value))
        if names != said.value:
            source = f"library: the full name of {said.text} ({said.source})"
            yield Claim(
                field="experimenter",
                value=names,
                confidence="medium",
                source=source,
                quote=said.quote,
                origin="library",
            )

    def _age(self, fact: Fact) -> Iterator[Claim]:
        age, _, then = str(fact.value).partition(ON)
        days = _days_between(then, self._day)
        if now := age_after(age, days):
            since = f"{count(abs(days), 'day')} {'before' if days >= 0 else 'after'} this recording"
            source = f"library: subject {fact.name}, worked out from {age} on {then} ({fact.source}), {since}"
            yield _claim(fact).model_copy(update={"value": now, "source": source})

    def _protocols(self, names: list[str]) -> Iterator[Claim]:
        # The first is the subject's own surgery: what a later recording tells of it may not have happened yet.
        protocols = [
            _best([fact for fact in self._about("protocols", name) if fact.day <= self._day or place])
            for place, name in enumerate(names)
        ]
        for field in KIND_FIELDS["protocols"]:
            claims = [_claim(known[field]) for known in protocols if field in known]
            if claims and not self._said(field):
                text = "\n".join(dict.fromkeys(claim.text for claim in claims))
                source = "; ".join(dict.fromkeys(claim.source or "" for claim in claims))
                yield claims[0].model_copy(update={"value": text, "quote": text, "source": source})

    def _gaps(self, known: dict[str, Fact], fields: tuple[str, ...]) -> Iterator[Claim]:
        return (_claim(known[field]) for field in fields if field in known and not self._said(field))

    def _about(self, kind: Kind, name: str) -> list[Fact]:
        facts = self._facts.about(kind, name) if name else []
        return [fact for fact in facts if fact.session_id != self._session.id]

    def _leading(self, kind: Kind, name: str | None = None, by_value: tuple[str, ...] = ()) -> list[Fact]:
        """With no `name`, of every entry of that kind."""
        return [] if name == "" else self._facts.leading(kind, name, self._session.id, by_value)

    def _said(self, field: str) -> str:
        return self._metadata.get(field, Value()).text


def _lessons(session: Session) -> Iterator[Fact]:
    told = {field: value for field, value in session.metadata.items() if _is_first_hand(value)}
    day = session.metadata.get(START, Value()).text[:10]

    def entry(kind: Kind, name: str, values: Metadata) -> Iterator[Fact]:
        for field, value in {NAME: Value(value=name), **values}.items():
            yield Fact(
                kind=kind,
                name=name,
                field=field,
                value=value.value or "",
                source=value.source or "",
                session_id=session.id,
                day=day,
            )

    def among(*fields: str) -> dict[str, Value]:
        return {field: told[field] for field in fields if field in told}

    if lab := among(*KIND_FIELDS["lab"]):
        yield from entry("lab", next(iter(lab.values())).text, lab)
    for name in told.get("experimenter", Value()).value or []:
        if ", " in name:
            yield from entry("people", name, {})
    if (system := _system(session)) and (rig := among(*KIND_FIELDS["rigs"])):
        # What the header says, the next header will say again.
        yield from entry("rigs", system, {f: value for f, value in rig.items() if value.origin != "header"})
    if passing := among(*(field for field in KIND_FIELDS["protocols"] if field not in _LASTING)):
        title = (passing.get("protocol") or next(iter(passing.values()))).text
        yield from entry("protocols", clip_words(" ".join(title.replace(";", ",").split()), 6)[:80], passing)
    if "subject_id" in told:
        subject, values = told["subject_id"].text, among(*_IDENTITY, *_TRAITS)
        if "age" in told and day:
            values["age"] = told["age"].model_copy(update={"value": f"{told['age'].text}{ON}{day}"})
        if lasting := among(*_LASTING):
            yield from entry("protocols", _SURGERY.format(subject), lasting)
        # An id that was only recognised from the library must not keep its own entry alive.
        if values or told["subject_id"].origin != "recognised":
            yield from entry("subjects", subject, values)


def _is_first_hand(value: Value) -> bool:
    sure = value.confidence in ("high", "medium")
    return bool(value.value and sure and value.source and value.origin not in _SECOND_HAND)


def _is_demo(session: Session) -> bool:
    return any(c.field == "subject_id" and c.value in DEMO_SUBJECTS for c in session.evidence.claims)


def _system(session: Session) -> str:
    """A rig is known by the recording system that its headers name."""
    return next((claim.text for claim in session.headers.claims if claim.field == "device_name"), "")


def _best(facts: list[Fact]) -> dict[str, Fact]:
    return {fact.field: fact for fact in sorted(facts, key=lambda fact: fact.standing)}


def _claim(fact: Fact) -> Claim:
    origin = {"user": "as you gave it"}.get(fact.source, f"from {fact.source}")
    return Claim(
        field=fact.field,
        value=fact.value,
        confidence="high" if fact.kind == "subjects" and fact.field != "age" else "medium",
        source=f"library: {NOUNS[fact.kind]} {fact.name}" + (f", {origin}" if fact.session_id else ""),
        quote=Value(value=fact.value).text,
        origin="library",
    )


def _days_between(first: str, last: str) -> int:
    return (date.fromisoformat(last) - date.fromisoformat(first)).days


def _full_name(name: str, people: Mapping[str, str | list[str]]) -> str:
    """The one known person who goes by this name, or whose last name it gives with nothing against it."""
    words = re.findall(r"\w+", key_of(name))

    def fits(person: str) -> bool:
        last, _, first = (re.findall(r"\w+", part) for part in key_of(person).partition(","))
        rest = [word for word in words if word not in last]
        initials = {*(word[0] for word in first), "".join(word[0] for word in first)}
        return set(last) <= set(words) and all(word in first or word in initials for word in rest)

    called = [person for person, aliases in people.items() if key_of(name) in map(key_of, [person, *aliases])]
    matches = called or [person for person in people if fits(person)]
    return matches[0] if len(matches) == 1 else name
