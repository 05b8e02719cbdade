"""Plain answers in the chat. A phrase counts only if every word of it is understood."""

import re

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.evidence import Claim
from nwbtui.core.public_json import FIELDS, Question, Shape
from nwbtui.core.text import printable
from nwbtui.metadata.fields import START, examples_of, label_of, read_label
from nwbtui.metadata.values.ages import AGE_PATTERN, spelled_as_digits
from nwbtui.metadata.values.dates import DATE_PATTERN
from nwbtui.metadata.values.parse import FREE_TEXT, WEIGHT_PATTERN, parse_value, unquoted
from nwbtui.metadata.values.places import stated_places
from nwbtui.metadata.values.species import SPECIES_PATTERN, STRAIN_PATTERN, latin_name

_LONGEST_ANSWER = 4000
_SKIP = re.compile(
    r"(?:sorry,? )?(?:skip(?: it| this| that)?(?: one| question)?|pass|next|later|not now|(?:ask me|maybe) later"
    r"|(?:i )?(?:do ?n[o']?t|can'?t) (?:know|remember)(?: yet)?|(?:i have )?no idea|(?:i'?m )?not sure|unsure"
    r"|dunno|idk|unknown|tbd|n/a)(?:,? (?:for now|please|sorry))?"
)
_CHATTER = re.compile(
    r"(?:help|retry|again|cancel|stop|quit|exit|convert|start|status|undo|back|continue|resume|validate|verify"
    r"|fix|show|open|list|clear|wait|done|go|run|save|yes|yeah|yep|y|no|nope|n|ok|okay|sure|fine|good|great|cool"
    r"|nice|right|wrong|correct|hi|hello|hey|bye|thanks?|thx|please|sorry|oops|hm+|u[hm]+|huh|lol|test|maybe"
    r"|none|nothing|whatever|what|why|how|who|where|when|which|can|could|should|do|does|i|let|tell|same|try)\b(?![-_])"
)
_ASIDES = (
    r"(?:(?:ok|okay|so|and|but|also|well|oh|no|yes|wait|sorry|hey|hi|hm+|please|thanks|actually|now)\b\W*)*"
)
_SUBJECTS = (
    r"(?:i|it|he|she|we|you|they|this|that|these|those|the|there|my|our|any\w*|all|every\w+|nwbtui|dandi)"
)
# "May 3" is a date and "Will Smith" a name, so those verbs ask only before a subject.
_OPENING = re.compile(
    rf"{_ASIDES}(?:(?:what|why|how|who|where|when|which)(?:'?s)?|whose|is|are|was|were|does|did|has|can(?! not)|could"
    rf"|should|would|(?:do|may|will|have|had|am|shall|might|must|\w+n'?t) {_SUBJECTS}|explain|tell|summari[sz]e|show"
    r"|list|any|anything|ready|(?:safe|ok|okay) to|check (?:if|whether)|i(?:'m| am| was)? wonder(?:ing)?)(?: |$)"
)
_ASKING_CLAUSE = re.compile(r"[^:=]*[,;.] (?:or )?(?:is|was|isn'?t|wasn'?t) (?:it|he|she|this|that|the)\b")
_NEGATION = re.compile(r"\b(?:not|never|neither|nor)\b|n't\b")
_FILLER = re.compile(
    r"an?|the|it|it's|its|he|he's|she|she's|this|that|that's|is|was|and|also|of|at|old|aged?|sex|species|about"
    r"|around|roughly|approximately|actually|sorry|oops|no|yes|ok|okay|oh|well|thanks|please|weigh(?:s|ed|ing|t)"
    r"|subject|animal|id|number|name|named|called|her|his|our|adult|recording|when|recorded|strain"
    r"|i|meant?|make|correction|wait|rather|instead|really|in|fact|nope"
)
_FACTS = {
    "date_of_birth": rf"(?:born|dob|birthday|birth ?date|date of birth)(?: is| was)?(?: on)? ({DATE_PATTERN})",
    "weight": rf"({WEIGHT_PATTERN})",
    "age": rf"~?({AGE_PATTERN})(?:[ -]old)?",
    "strain": rf"({STRAIN_PATTERN})",
    "species": rf"({SPECIES_PATTERN})",
    "sex": r"(female|male|hermaphrodite|(?<=sex )unknown|(?<=sex is )unknown|unknown(?= sex)|^[mf]$)",
}
_CLAUSE_BREAK = re.compile(r";|\n|,(?!\d| \d{4}\b)|(?<!\d),|(?<=\w\w)\. (?=\D)| but ")
_LABELLED = re.compile(r"(?:^|(?<=[,;\n ]))(?=([^\W\d][\w .#()]{0,40}?) ?[:=](?!//) *)")
_SPOKEN = re.compile(
    r"(?i)(?:(?:no|actually),? )?(?:set |change )?(?:the |her |his |its )?(.{2,30}?) (?:is|was|are|to) (.+)"
)
_PATTERNED = ("subject_id", "species", "sex", "age", "date_of_birth", "weight")


class Understood(Shape):
    """`refused` marks a problem with a value that was understood, as against words that were not."""

    claims: list[Claim] = []
    warnings: list[str] = []
    skip: bool = False
    problem: str | None = None
    refused: bool = False


def is_question(text: str) -> bool:
    """With or without its question mark. Nothing is ever taken from a line that asks something."""
    words = " ".join(text.lower().replace("\u2019", "'").split())[:_LONGEST_ANSWER]
    marked = re.search(r"[?\uff1f](?:[!.)\"']*$| )", text)
    return bool(marked or _OPENING.match(words) or _ASKING_CLAUSE.match(words))


def understand(text: str, question: Question | None) -> Understood:
    text = printable(text).replace("\u2019", "'").strip()
    asked = question.field if question else None
    words = " ".join(text.lower().split()).rstrip(".!")
    heard = _Heard(asked)
    if len(text) > _LONGEST_ANSWER:
        return Understood(problem=f"That is too long for an answer. {_hint(asked)}", refused=True)
    if asked and question and (choice := _chosen(words, question.choices)):
        heard.take(asked, choice)
    elif asked == "sex" and words == "unknown":
        heard.take(asked, text)
    elif _SKIP.fullmatch(words):
        return Understood(skip=True)
    elif not is_question(text):
        lead, pairs = _labelled(text)
        if lead and not lead.startswith("/"):
            heard.plain(lead)
        for field, value in pairs:
            heard.labelled(field, value)
    return heard.result()


def _chosen(words: str, choices: list[str]) -> str | None:
    by_text = {choice.lower(): choice for choice in choices}
    by_place = {str(place): choice for place, choice in enumerate(choices, 1)}
    ordinal = re.fullmatch(r"(?:the )?(first|second|third)(?: one)?", words)
    place = str(("first", "second", "third").index(ordinal[1]) + 1) if ordinal else words.strip("#()")
    return by_text.get(words) or by_place.get(place)


def _hint(asked: str | None) -> str:
    if not asked or asked.partition(".")[0] not in FIELDS:
        return 'Tell me a fact such as "female, 8 weeks", or name the field, as in "species: rat".'
    named = ' For a name with no digit, type "subject: NAME".' if asked == "subject_id" else ""
    return f'Give the {label_of(asked)} like this: {examples_of(asked)}.{named} Or type "skip".'


def _labelled(text: str) -> tuple[str, list[tuple[str, str]]]:
    """The words before the first "label:", and each field that is named with its text."""
    marks: list[tuple[int, int, str]] = []
    for found in _LABELLED.finditer(text):
        name, start = found[1], found.start()
        label = read_label(name)
        field = name if name.startswith(f"{START}.") else label.field if label else None
        if not field or (marks and start < marks[-1][1]):
            continue
        # "Mother's age:" and "injection date:" are not labels, but "sex=F age=P60" has two.
        separator = text.index(name, start) + len(name)
        after_break = not text[:start].strip() or text[:start].rstrip(" ")[-1] in ",;\n"
        if after_break or (marks and (text[separator] == "=" or marks[-1][2] in _PATTERNED)):
            marks.append((start, separator + len(re.split("[:=]", text[separator:])[0]) + 1, field))
            if field in FREE_TEXT:
                break
    ends = [start for start, _, _ in marks] + [len(text)]
    pairs = [
        (field, text[at:end].strip(" ,;\n")) for (_, at, field), end in zip(marks, ends[1:], strict=True)
    ]
    return text[: ends[0]].strip(" ,;\n"), pairs


class _Heard:
    """What one message has yielded so far."""

    def __init__(self, asked: str | None) -> None:
        self.asked = asked
        self.claims: list[Claim] = []
        self.warnings: list[str] = []
        self.refusals: list[str] = []
        self.missed: list[str] = []
        self.forced = False

    def take(self, field: str, text: str) -> bool:
        try:
            claim, warning = parse_value(field, text)
        except NwbtuiError as error:
            self.refusals.append(f"{error} {error.failure.remedies[0]}")
            return False
        self.claims.append(claim)
        self.warnings += [warning] if warning else []
        return True

    def labelled(self, field: str, text: str) -> None:
        if field == START and self.asked and self.asked.startswith(START):
            field = self.asked
        if field in _PATTERNED:
            first, *rest = _CLAUSE_BREAK.split(text)
            if field == "subject_id" and (_NEGATION.search(first.lower()) or first.endswith("?")):
                self.missed.append(first)
            else:
                self.take(field, first)
            self._clauses(rest, with_id=False)
        else:
            self.take(field, text)

    def plain(self, text: str) -> None:
        asked, lower = self.asked, text.lower()
        places, rest = stated_places(text)
        if places:
            self.take("recording_location", places)
            self._clauses(_CLAUSE_BREAK.split(rest), with_id=False)
            return
        negated = _NEGATION.search(lower)
        spoken = _SPOKEN.fullmatch(text)
        if spoken and not re.search(r"[A-Z\d]", spoken[2]):
            # "The area is CA1" gives a value, and "the area is wrong" does not.
            spoken = None
        if spoken and not negated and (label := read_label(spoken[1])) and label.field not in _PATTERNED:
            self.labelled(label.field, spoken[2].rstrip("."))
            return
        if asked == "subject_id" and _is_id(text.rstrip("."), named=text[0].isupper()):
            self.take(asked, text.rstrip("."))
            if _value_of("age", text):
                self.warnings.append(f'I took "{text}" as the id. If it is the age, type "age: {text}".')
            return
        if asked and asked.startswith(START):
            moment = re.sub(r"(?i)^(?:it (?:was|started) )?(?:on |at )?", "", text)
            if re.search(r"\d", moment) and not _facts(text)[0] and not negated:
                self.take(asked, moment)
                return
        if asked in ("age", "date_of_birth") and _value_of("date_of_birth", text):
            self.take("date_of_birth", text)
            return
        if (
            asked in _PATTERNED
            and asked != "subject_id"
            and _value_of(asked, text)
            and not _CHATTER.match(lower)
        ):
            self.take(asked, text)
            return
        self._clauses(_CLAUSE_BREAK.split(text), with_id=True)
        if not asked or negated or _CHATTER.match(lower) or asked.startswith(START):
            return
        if asked not in _PATTERNED and (self.missed or not self.claims):
            self.claims, self.missed = [], []
            self.take(asked, text)
        elif not self.claims and not self.refusals and asked != "subject_id" and not _value_of(asked, text):
            # The parser's own refusal says best what is wrong, as with an age that has no unit.
            self.take(asked, text)
            self.claims = []
            self.forced = len(text.split()) > 2

    def _clauses(self, clauses: list[str], with_id: bool) -> None:
        for clause in filter(None, (clause.strip(" .!") for clause in clauses)):
            if (denial := re.fullmatch(r"(?i)(.+?) (?:and )?not (.+)", clause)) and _contrasts(
                *denial.groups()
            ):
                clause = denial[1]
            facts, rest = _facts(clause)
            introduced = re.search(r"(?i)\b(?:id|name|named|called)\b", clause)
            if len(rest) == 1 and with_id and self._means_id(rest[0], clause, bool(introduced)):
                facts.append(("subject_id", unquoted(rest.pop()).lstrip("#")))
            if rest:
                self.missed.append(clause)
                continue
            for field, text in facts:
                self.take(field, text)

    def _means_id(self, word: str, clause: str, introduced: bool) -> bool:
        if not _is_id(word, named=introduced):
            return False
        if introduced or self.asked == "subject_id":
            return introduced or not word.isdigit() or not re.search(r"(?i)\b(old|aged?|weigh\w+)\b", clause)
        after_animal = re.search(r"(?i)(\w+) " + re.escape(word), clause)
        if after_animal and (
            latin_name(after_animal[1]) or read_label(after_animal[1]) == read_label("subject")
        ):
            return True
        # Unasked, m12 is an id; V1, CA1 and 60 are not.
        return self.asked in (None, *_PATTERNED) and bool(
            re.fullmatch(r"(?i)[a-df-oq-z][a-z]{0,2}[-_]?\d{2,}", word)
        )

    def result(self) -> Understood:
        claims: dict[str, Claim] = {}
        torn = set()
        for claim in self.claims:
            if claims.setdefault(claim.field, claim).value != claim.value:
                torn.add(claim.field)
        refusals = self.refusals + [f"That gives more than one {label_of(field)}." for field in sorted(torn)]
        kept = [claim for field, claim in claims.items() if field not in torn]
        if not kept:
            problem = " ".join(refusals) or f"I did not understand that. {_hint(self.asked)}"
            return Understood(problem=problem, refused=bool(refusals) and not self.forced)
        missed = [
            f'I took nothing from "{clause}".'
            for clause in self.missed
            if not clause.lower().startswith("not ")
        ]
        return Understood(claims=kept, warnings=[*self.warnings, *refusals, *missed])


def _value_of(field: str, text: str) -> bool:
    try:
        claim = parse_value(field, text).claim
    except NwbtuiError:
        return False
    return bool(claim.value or claim.choices)


def _facts(clause: str) -> tuple[list[tuple[str, str]], list[str]]:
    """The facts that a clause states, and the words that are neither fact nor filler."""
    clause = spelled_as_digits(clause)
    facts = []
    for field, pattern in _FACTS.items():
        whole = re.compile(rf"(?<![^\s(]){pattern}(?![^\s).])", re.IGNORECASE)
        facts += [(field, found[1]) for found in whole.finditer(clause)]
        clause = whole.sub(" ", clause)
    words = (word.strip("().") for word in clause.split())
    return facts, [word for word in words if word and not _FILLER.fullmatch(word.lower())]


def _contrasts(meant: str, denied: str) -> bool:
    """ "female not male": two values of one field, and nothing else."""
    (kept, rest), (dropped, more) = _facts(meant), _facts(denied)
    return len(kept) == len(dropped) == 1 and kept[0][0] == dropped[0][0] and not rest and not more


def _is_id(word: str, named: bool) -> bool:
    """A word with a digit is an id unless it is plainly something else. One without must be `named` as such."""
    lower = unquoted(word).lower()
    if not re.fullmatch(r"#?\w[\w./\\#+-]*", lower) or _CHATTER.fullmatch(lower) or _SKIP.fullmatch(lower):
        return False
    if re.search(r"\d", lower):
        return not re.fullmatch(rf"\d+-?(?:days?|weeks?|wks?|months?|mo)(?:-old)?|{STRAIN_PATTERN}", lower)
    facts, rest = _facts(lower)
    return named and not facts and bool(rest) and not _NEGATION.search(lower) and not read_label(lower)
