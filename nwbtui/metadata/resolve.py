"""From evidence and the user's word to metadata, and the questions that remain."""

from collections.abc import Collection, Mapping
from datetime import date

from nwbtui.core.evidence import Claim, Evidence
from nwbtui.core.public_json import CORE_FIELDS, FIELDS, Question, Shape, Value
from nwbtui.metadata.fields import START, label_of
from nwbtui.metadata.location import LOCATION, weigh_location
from nwbtui.metadata.start_time import Timing, settle_starts
from nwbtui.metadata.values.ages import age_fits
from nwbtui.metadata.values.dandi_forms import lacks_taxon_link, species_for_dandi
from nwbtui.metadata.values.dates import day_text
from nwbtui.metadata.values.places import atlas_places
from nwbtui.metadata.values.species import C_ELEGANS
from nwbtui.metadata.verdict import Doubt, Verdict, cited, left_empty, sentence, weigh

BIRTH = "date_of_birth"
_NEEDED = ("subject_id", "species", "sex", "age")
_PROMPTS = {
    "subject_id": "What is the subject's id? The name or number that your lab uses will do.",
    "species": "What species is {subject}? A common or a Latin name will do.",
    "sex": "What sex is {subject}?",
    "age": "How old was {subject}? An age or a birth date will do.",
    BIRTH: "When was {subject} born? A birth date or an age will do.",
}


class Resolution(Shape):
    """`emptied` says why each field that is left empty with a warning is so."""

    metadata: dict[str, Value] = {}
    questions: list[Question] = []
    warnings: list[str] = []
    emptied: dict[str, str] = {}
    start_times: dict[str, str] = {}
    timezone: str | None = None
    timezone_guessed: bool = False


def resolve(
    evidence: Evidence, given: Mapping[str, Claim], *, timezone: str | None, skipped: Collection[str] = ()
) -> Resolution:
    """`given` is what the user said, and wins. The warnings include the evidence's own."""
    timings = settle_starts(evidence, given, timezone)
    first = next(iter(timings.values()))
    verdicts = {
        field: weigh(field, [claim for claim in evidence.claims if claim.field == field], given.get(field))
        for field in FIELDS
        if field != START
    }
    located = [claim for claim in evidence.claims if claim.field == LOCATION]
    verdicts[LOCATION] = weigh_location(located, given.get(LOCATION))
    warnings = [*evidence.warnings]
    warnings += [warning for timing in timings.values() for warning in timing.warnings]
    warnings += [warning for verdict in verdicts.values() for warning in verdict.warnings]
    warnings += [
        f"The {label_of(field)} is not used: the recording has no such experiment."
        for field in given
        if field.startswith(f"{START}.") and field.partition(".")[2] not in evidence.starts
    ]
    warnings += _settle_age(verdicts, given, first.settled.date() if first.settled else None)
    warnings += _settle_sex(verdicts)
    emptied = {field: verdict.emptied for field, verdict in verdicts.items() if verdict.emptied}

    values = {field: verdict.value for field, verdict in verdicts.items() if verdict.value}
    if (place := values.get("recording_location")) and "species" in values:
        atlas_name = atlas_places(place.text, values["species"].text)
        values["recording_location"] = place.model_copy(update={"value": atlas_name})
    if first.settled:
        values[START] = first.value
    questions = [*_start_questions(timings, required=bool(evidence.starts)), *_field_questions(verdicts)]
    settled = {label: timing for label, timing in timings.items() if timing.settled}
    return Resolution(
        metadata={f: values.get(f, Value()) for f in FIELDS if f in CORE_FIELDS or f in values},
        questions=sorted(questions, key=lambda question: question.field in skipped),
        warnings=list(dict.fromkeys(warnings)),
        emptied=emptied,
        start_times={label: t.value.text for label, t in settled.items() if label in evidence.starts},
        timezone=next((timing.basis for timing in settled.values()), None),
        timezone_guessed=next((timing.guessed for timing in settled.values()), False),
    )


def _settle_age(verdicts: dict[str, Verdict], given: Mapping[str, Claim], day: date | None) -> list[str]:
    """Holds the age, the birth date and the day of the recording against each other."""
    said_age, said_birth = (field in given and bool(given[field].value) for field in ("age", BIRTH))
    birth, age = verdicts[BIRTH].value, verdicts["age"].value
    if birth and day and birth.text[:10] > day.isoformat():
        reason = sentence(f"{cited(birth)}, but the recording is from {day_text(day)}, before that")
        verdicts[BIRTH], birth = Verdict(doubt=Doubt(reason)), None
    if doubt := verdicts[BIRTH].doubt:
        if said_age:
            verdicts[BIRTH] = Verdict(emptied=doubt.reason)
            return [left_empty(BIRTH, doubt.reason)]
        possible = tuple(choice for choice in doubt.choices if not day or choice <= day.isoformat())
        verdicts[BIRTH] = Verdict(doubt=Doubt(doubt.reason, possible))
    if said_birth and birth and not said_age:
        verdicts["age"], age = Verdict(), None
    if not (birth and day):
        return []
    days = (day - date.fromisoformat(birth.text[:10])).days
    if not age:
        doubt = verdicts["age"].doubt
        if doubt:
            verdicts["age"] = Verdict(
                doubt=Doubt(doubt.reason, tuple(dict.fromkeys([*doubt.choices, f"P{days}D"])))
            )
        else:
            source = f"worked out from the birth date ({birth.source}) and the start time"
            verdicts["age"] = Verdict(
                birth.model_copy(update={"value": f"P{days}D", "source": source, "origin": "worked_out"})
            )
        return []
    if age_fits(age.text, days):
        return []
    reason = sentence(f"{cited(age)}, but {cited(birth)}, which makes {days} days at the recording")
    if said_age and not said_birth:
        verdicts[BIRTH] = Verdict(emptied=reason)
        return [left_empty(BIRTH, reason)]
    if said_age:
        return [reason]
    verdicts["age"], verdicts[BIRTH] = Verdict(doubt=Doubt(reason, (age.text, f"P{days}D"))), Verdict()
    return []


def _settle_sex(verdicts: dict[str, Verdict]) -> list[str]:
    """NWB writes the sex of C. elegans as XO or XX, and that of every other species as M, F, U or O."""
    sex, species = verdicts["sex"].value, verdicts["species"].value
    if not (sex and species):
        return []
    code = sex.text
    if species.value == C_ELEGANS:
        code = {"M": "XO", "F": "XX"}.get(code, code)
        if code in ("U", "O"):
            return ["For C. elegans, DANDI takes only XO (male) or XX (hermaphrodite) as the sex."]
    elif code == "XX" and "hermaphrodite" in (sex.quote or "").lower():
        code = "O"
    elif code in ("XX", "XO"):
        verdicts["sex"] = Verdict(doubt=Doubt(sentence(f"{cited(sex)}, which NWB takes only for C. elegans")))
        return []
    verdicts["sex"] = Verdict(sex.model_copy(update={"value": code}))
    return []


def _start_questions(timings: dict[str, Timing], required: bool) -> list[Question]:
    questions = []
    for place, (label, timing) in enumerate(timings.items()):
        if timing.settled or not (required or timing.doubt):
            continue
        doubt = timing.doubt or Doubt(
            sentence(f"{cited(timing.told)}, with no time") if timing.told.quote else ""
        )
        what = label if len(timings) > 1 else "the recording"
        how = "" if doubt.choices else "Give the date and the time of day, as in 2024-03-05 14:30."
        prompt = f"{doubt.reason} When did {what} start? {how}".strip()
        field = f"{START}.{label}" if place else START
        questions.append(Question(field=field, prompt=prompt, choices=list(doubt.choices)))
    return questions


def _field_questions(verdicts: dict[str, Verdict]) -> list[Question]:
    subject, species, birth = verdicts["subject_id"].value, verdicts["species"].value, verdicts[BIRTH]
    worm = species is not None and species.value == C_ELEGANS
    usual = {"sex": ("hermaphrodite", "male") if worm else ("female", "male", "unknown")}
    questions = []
    for field in dict.fromkeys([*_NEEDED, BIRTH, *verdicts]):
        verdict = verdicts[field]
        needed = field in _NEEDED and not (field == "age" and (birth.value or birth.doubt))
        if verdict.value or not (verdict.doubt or needed):
            continue
        doubt = verdict.doubt or Doubt(" ".join(verdict.warnings[:1]))
        ask = _PROMPTS.get(field, f"Which {label_of(field)} should the file have?")
        prompt = f"{doubt.reason} {ask.format(subject=subject.text if subject else 'the subject')}".strip()
        questions.append(
            Question(field=field, prompt=prompt, choices=list(doubt.choices or usual.get(field, ())))
        )
    if species and lacks_taxon_link(species_for_dandi(species.text)):
        prompt = (
            f"DANDI does not know {species.text} by name, and nwbtui has no id for it. What is its id in NCBI "
            "Taxonomy (ncbi.nlm.nih.gov/taxonomy)? Give it as NCBITaxon: and the number."
        )
        questions.append(Question(field="species", prompt=prompt))
    return questions
