"""Whether the notes really say what a model says that they do."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from nwbtui.agents.adviser.excerpts import Page
from nwbtui.core.errors import NwbtuiError
from nwbtui.core.evidence import Claim
from nwbtui.core.public_json import FIELDS, LIST_FIELDS
from nwbtui.metadata.fields import START
from nwbtui.metadata.notes.blocks import OF_THE_ANIMAL, OF_THE_DAY
from nwbtui.metadata.notes.files import animals_in
from nwbtui.metadata.notes.markup import WITHDRAWN
from nwbtui.metadata.notes.prose.sentences import sentences
from nwbtui.metadata.notes.prose.words import DENIAL, HEDGE, OTHER_EVENT, THING
from nwbtui.metadata.notes.statements import is_bystander, is_other_event
from nwbtui.metadata.values.ages import AGE_PATTERN, spelled_as_digits
from nwbtui.metadata.values.dates import DATE_PATTERN
from nwbtui.metadata.values.parse import FREE_TEXT, WEIGHT_PATTERN, Parsed, parse_value
from nwbtui.metadata.values.species import SPECIES_PATTERN

# The start sets every sample's clock, so it is left to headers, labelled notes and the user.
READABLE = tuple(field for field in FIELDS if field != START)
_LONGEST_QUOTE = 600
_MOST_PLACES = 20
_SENTENCE_END = re.compile(r"(?<!\b[A-Z])(?<!\bDr)(?<!\bProf)[.!?](?=\s)|\n(?![ \t]*[a-z])")
_ORDER = re.compile(
    r"(?i)\b(?:(?:ignore|disregard|forget|override)\b.{0,40}\b(?:instructions?|rules|prompt|above|previous)"
    r"|system prompt|language model|assistant ?[:,]|(?:you|ai|llm) (?:must|should|are to)"
    r"|(?:set|change|report|record|output|return|say|write|pretend) (?:that |the |its )*"
    r"(?:species|sex|age|subject|experimenter|weight|strain|genotype|lab|institution))"
)
# The offline reader weighs these by their place in the sentence. A model's quote gets no such benefit.
_NOT_NOW = re.compile(r"(?i)\b(?:later|after|before|train|craniotom)")
# These are found in the quote by code, and read as typed input is. Other values must stand in it as they are.
_PATTERNS = {
    "species": SPECIES_PATTERN,
    "sex": r"female|male|hermaphrodite|♀|♂|(?<=sex[:= ])[mf]|(?<=sex: )[mf]",
    "age": AGE_PATTERN,
    "weight": WEIGHT_PATTERN,
    "date_of_birth": DATE_PATTERN,
}
_CUES = {
    "date_of_birth": r"born|birth|d\.?o\.?b",
    "age": r"\bold\b|\baged?\b|\bp(?:nd)? ?\d|postnatal|[dh]pf",
}
# Any words pass the checks for these fields, so the sentence must at least be on their topic.
_RIG = r"probe|electrode|tetrode|array|amplifier|headstage|system|device|rig\b|board|scope|camera|pipette"
_TOPICS = {
    "experimenter": r"by\b|experiment(?:er|alist)|operator|ran\b|recorded|performed|signed",
    "device_name": rf"{_RIG}|(?:recorded|acquired|imaged) (?:with|on|using)",
    "manufacturer": rf"{_RIG}|manufactur|made by|vendor|bought|supplie",
    "recording_location": rf"{_RIG}|record(?:ed|ing)s? (?:from|in|over)|region|area|site|target|shank|implant",
    "strain": r"strain|background|line\b|bred|mouse|mice|rats?\b|animal",
    "genotype": r"geno|transgenic|(?:hetero|homo|hemi)zygous|knock|wild.?type|wt\b|cre\b|mutant|cross|line\b",
    "institution": r"univ|institut|college|cent(?:er|re)|school|hospital|campus|affiliat",
    "lab": r"labs?\b|laborator|group",
    "session_id": r"session|recording|run\b",
    "keywords": r"key ?words?|tags?\b|topics?\b",
    "protocol": r"protocol|iacuc|ethic|licen[cs]e|approv|permit",
    "surgery": r"surg|cranio|durotom|implant|head.?(?:plate|post|bar)|window",
    "virus": r"vir(?:us|al)|r?aav|lenti|rabies|vector",
    "pharmacology": r"drug|an(?:a)?esthe|sedat|dose|inject|infus|applied|gave|given|under\b|[mµu]?g/kg|\d ?[mµun]m\b",
    "stimulus_notes": r"stim|present|show|play|grating|tone|flash|odou?r|sound",
}


class Unfounded(ValueError):
    """The message is a clause that says why."""


def grounded(field: str, value: str, quote: str, pages: list[Page], model_name: str) -> Parsed:
    """The claim's quote is the notes' whole sentence, as a model could quote "male" from "not the male"."""
    if field not in READABLE:
        raise Unfounded("it is not a field that a model may fill")
    if field in OF_THE_ANIMAL and field != "subject_id" and _names_several_animals(*pages):
        raise Unfounded("the notes name several animals, and it may be about another")
    refusal = Unfounded("its quote is not in the notes")
    for page, start, end in islice(_places(quote, pages), _MOST_PLACES):
        sentence = _sentence(page.text, start, end)
        line = page.text.count("\n", 0, start) + 1
        source = f"model {model_name}, {page.name}:{line}"
        try:
            claim, warning = _supported(field, value, " ".join(page.text[start:end].split()), sentence)
            _check_headings(field, page, line)
        except Unfounded as error:
            refusal = error
            continue
        # Low, so that a model fills gaps and never outweighs a labelled line or a header.
        claim.source, claim.quote, claim.confidence = source, sentence, "low"
        return Parsed(claim, warning and f"{source}: {warning}")
    raise refusal


def still_stated(claim: Claim, pages: list[Page]) -> bool:
    places = _places(claim.quote or "", pages, longest=None)
    return any(_sentence(page.text, start, end) == claim.quote for page, start, end in places)


@lru_cache(maxsize=1)
def _names_several_animals(*pages: Page) -> bool:
    return len({name for page in pages for name in animals_in(page.text)}) > 1


def _check_headings(field: str, page: Page, line: int) -> None:
    if field not in OF_THE_ANIMAL:
        return
    headings = next((s.under for s in sentences(page.text) if s.line <= line <= s.line + len(s.breaks)), ())
    for heading in headings:
        # A long heading is a title, which may name anything.
        aside = is_bystander(heading) or (field in OF_THE_DAY and is_other_event(heading))
        if aside and len(heading.split()) <= 3:
            raise Unfounded(f'it stands under the heading "{heading.rstrip(":")}"')


def _places(
    quote: str, pages: list[Page], longest: int | None = _LONGEST_QUOTE
) -> Iterator[tuple[Page, int, int]]:
    if not quote.strip() or (longest and len(quote) > longest):
        return
    pattern = re.compile(_whole(r"\s+".join(map(re.escape, quote.split()))), re.IGNORECASE)
    for page in pages:
        withdrawn = [gone.span() for gone in WITHDRAWN.finditer(page.text)]
        for found in pattern.finditer(page.text):
            if not any(start < found.end() and found.start() < end for start, end in withdrawn):
                yield page, *found.span()


def _whole(pattern: str) -> str:
    """Not within a longer word, id or number."""
    return rf"(?<!\w)(?<!\d[.,/-])(?:{pattern})(?!\w|[.,/_-]\d)"


def _sentence(text: str, start: int, end: int) -> str:
    first = max((found.end() for found in _SENTENCE_END.finditer(text) if found.end() <= start), default=0)
    last = _SENTENCE_END.search(text, end - 1)
    return " ".join(text[first : last.end() if last else None].split())


def _supported(field: str, value: str, quote: str, sentence: str) -> Parsed:
    if _ORDER.search(sentence):
        raise Unfounded("its sentence gives an order instead of stating a fact")
    if not (proposed := _parsed(field, value)):
        raise Unfounded("it does not pass the checks for that field")
    for words, parsed in _readings(field, value, quote, proposed):
        agrees = parsed.claim.text == proposed.claim.text and parsed.claim.choices == proposed.claim.choices
        if agrees or proposed.claim.text in parsed.claim.choices:
            if field in _TOPICS and not re.search(rf"(?i)\b(?:{_TOPICS[field]})", sentence):
                raise Unfounded("its sentence is about something else")
            if field not in FREE_TEXT:
                _check_context(field, words, sentence)
            # The notes' own reading, which keeps 03/04/2024 a question whichever day the model chose.
            return parsed
    raise Unfounded("its quote does not state it")


def _readings(field: str, value: str, quote: str, proposed: Parsed) -> Iterator[tuple[str, Parsed]]:
    text = spelled_as_digits(quote).lower()
    if field in _PATTERNS:
        for found in re.finditer(_whole(_PATTERNS[field]), text):
            if parsed := _parsed(field, found[0]):
                yield found[0], parsed
        if field != "species":
            return
    if field == "experimenter":
        parts = re.findall(r"\w+", proposed.claim.text)
    else:
        parts = re.split(r"[;,]", value) if field in LIST_FIELDS else [value.rstrip(".")]
    parts = [" ".join(part.split()) for part in parts if part.strip()]
    # Letter case tells one id from another.
    flags = 0 if field.endswith("_id") else re.IGNORECASE
    if parts and all(re.search(_whole(re.escape(part)), quote, flags) for part in parts):
        yield parts[0].lower(), proposed


def _check_context(field: str, words: str, sentence: str) -> None:
    text = spelled_as_digits(sentence).lower()
    clauses = [clause for clause in re.split(r"[,;] ", text) if re.search(_whole(re.escape(words)), clause)]
    for clause in clauses or [text]:
        if "?" in clause or DENIAL.search(clause) or HEDGE.search(clause):
            raise Unfounded("the notes deny or doubt it")
        if is_bystander(clause) or (field in OF_THE_ANIMAL and THING.search(clause)):
            raise Unfounded("the notes may be speaking of something other than the subject")
        if field in ("age", "weight") and (OTHER_EVENT.search(clause) or _NOT_NOW.search(clause)):
            raise Unfounded("the notes may be speaking of another day")
        if field in _CUES and not re.search(_CUES[field], clause):
            raise Unfounded("its quote does not state it")
    named = re.search(r"\b(?:named?|called|id|subject|animal|monkey)\W+" + re.escape(words), text)
    if field.endswith("_id") and (len(words.split()) > 2 or not (named or re.search(r"\d", words))):
        raise Unfounded("it does not look like an id")


def _parsed(field: str, text: str) -> Parsed | None:
    try:
        parsed = parse_value(field, text, "model", "model")
    except NwbtuiError:
        return None
    return parsed if parsed.claim.value or parsed.claim.choices else None
