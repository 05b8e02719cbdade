"""Whether a mention is stated as a fact, about the subject, at this recording."""

import re
from collections.abc import Iterator

from nwbtui.metadata.notes.prose_mentions import Mention


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?i)\b(?:{pattern})(?!\w)")


_CLAUSE_END = re.compile(
    r"[,;:](?= )|[()|]| [-\u2013\u2014] |\u2014| (?=(?:but|because|while|then|which|who|so) )"
)
_PHRASE_END = re.compile(r" (?=(?:with|and|by|to|using|from|after|before|during|for|against|near|beside) )")
_DENIAL = _words(
    r"not|no(?![.,])|never|neither|nor|without|\w+n't|instead of|rather than|unlike|except|missed|non"
)
_HEDGE = _words(
    r"maybe|perhaps|probably|possibly|presumably|likely|might|may(?! \d)(?<!\d may)|could|think|thought|guess|believe"
    r"|unsure|not sure|unclear|uncertain|either|or|whether|if|seems?|assum\w+|supposed\w*|check|tbc|tbd|wrong\w*"
    r"|mislabel\w+|mistak\w+|looks? like|unconfirmed|confirm|allegedly|apparently|iirc"
)
# What follows one of these, to the end of the sentence, is not about this recording.
_ELSEWHEN = _words(
    r"will|\w+'ll|would|should|must|plan(?:s|ned|ning)?|going to|tomorrow|next|to ?do|needs?|want\w*|intend\w*"
    r"|hop(?:e|ing)|order(?:ed)?|remember|ask|e\.g\.?|example|template|such as|usually|typically|normally|et al"
    r"|previous(?:ly)? (?:animal|mouse|rat|study|cohort|work)|paper|literature|compared?|similar to|same as|as in"
    r"|scheduled|upcoming|future|cancell?ed"
)
BYSTANDER = _words(
    r"mother|mom|mum|father|dam|sire|parents?|(?:litter|cage)[ -]?mates?|siblings?|sisters?|brothers?|intruders?"
    r"|(?:stimulus|other|another|novel|unfamiliar|control|different) (?:animal|mouse|mice|rat|male|female|monkey|bird)s?"
    r"|partner|conspecific|stranger|demonstrator|tutor|aggressor|breeders?|donor|(?:her|its|their) pups|foster\w*"
    r"|(?:housed|paired|mated|crossed|bred|interact\w+) (?:with|to)|exposed to|presented with|offspring of|born to"
    r"|urine|odou?rs?|bedding|predator|visitors?|student|technician|vet|(?:images|pictures|videos|photos|calls) of"
)
_THING = _words(
    r"anti\w*|serum|igg|\w+clonal|secondary(?! \w+ cortex)|raised in|stain\w*|connectors?|pins?|headers?|plugs?|sockets?"
    r"|cables?|adapters?|bnc|luer|computer|keyboard|usb|cursor|click\w*|wireless|bluetooth|batter(?:y|ies)|pc|atlas"
    r"|chow|voice|aav\S*|promoter|pipette tips?|pipettor"
)
_RECORDING = _words(
    r"record\w*|rec|patch\w*|imag(?:ed|ing)|session|today|ephys|acquired|experiments?|data|units|lfp"
)
_INSTRUMENT = _words(
    r"probes?|tetrodes?|electrodes?|neuropixels?|shanks?|arrays?|\w*drive|slices?|cells?|neurons?|penetration"
    r"|insert\w+|whole-cell|pipette|npx?|channels?"
)
OTHER_EVENT = _words(
    r"surger(?:y|ies)|inject\w*|implant\w*|craniotomy|perfus\w+|histology|train(?:ed|ing)|wean\w+|arriv\w+|sacrific\w+"
    r"|euthani\w+|lesion\w*|virus|aav\S*|tamoxifen|genotyp(?:ed|ing)|habituat\w+|head ?(?:plate|post|bar)\w*|sort\w+"
    r"|analy[sz]\w+|baseline|pre-?op|post-?op|yesterday|last (?:week|month|time|year)|ago|previously|earlier|since|until"
    r"|started|began|restrict\w+|depriv\w+|shipped|purchased|bought|received|died|transfer\w+|at birth|built|written"
)
_NOT_THE_SITE = _words(
    r"inject\w*|virus|aav\S*|lesion\w*|stimulat\w+|stim|fib(?:er|re)s?|cannula\w*|muscimol|reference|ref|ground|screw"
    r"|project\w+|inputs?|axons|terminals|silenc\w+|inactivat\w+|express\w+|through|avoid\w*|version|software|opto\w*"
)
_NOT_THE_BODY = _words(
    r"food|chow|pellets?|water|reward|drive|\w+drive|implant|headstage|head ?(?:plate|post|bar)|cement|lost|gained|loss"
    r"|gain|down|up|ate|fed|gave|given|needle|force|filament|sucrose|agar\w*|nacl|probe|miniscope|target|limit|below|above"
)
_NOT_OURS = _words(
    r"borrow\w*|gift\w*|courtesy|thanks?|protocol|provided|obtained|donated|collaborat\w+|broken?|visit\w*"
)
_WEIGHED = _words(r"weigh\w+|wt|bw|mass")
_ALIVE = _words(
    r"ran|run(?:s|ning)?|awake|asleep|slept|an(?:a)?estheti[sz]ed|head[ -]?fixed|freely|behav\w+|lick\w*|groom\w*|calm"
    r"|explor\w+|perform\w+|adult|juvenile|larva[el]?|sang|placed|implanted|trained|drank|brain|subject|animal|participant"
)
_AFTER_NOUN = re.compile(
    r"(?i)$|[^\w -]| ?[-(#\d\"“]| (?:was|were|is|had|has|in|on|at|of|from|with|and|under|during|that|who|today|born|aged?"
    r"|named|called|id|no|number|ran|did|slept|sat|sang|\w+ed|\w+ing|\w+ly|brain|slices?|cortex|pups?|larvae?|adults?"
    r"|animals?|subjects?|participant|patient|volunteer|session|ephys|data|experiment|monkey|bird|fly|fish|mouse)\b"
)
_OF_THE_ANIMAL = {"subject_id", "species", "sex", "age", "weight", "strain", "genotype", "date_of_birth"}
_EVERYDAY_WORDS = ("cat", "dog", "pig", "rabbit", "chicken", "sheep", "human", "humans", "rodent")


def stated(text: str, found: list[Mention], heading_event: bool) -> Iterator[Mention]:
    """`heading_event` says that the sentence stands under a heading such as "Surgery"."""
    if text.rstrip("\"')").endswith("?"):
        return
    context = _Context(text, found, heading_event)
    for mention in found:
        field = {"span": "age", "letter": "sex"}.get(mention.field, mention.field)
        if field != "date" and context.asserted(mention) and context.fits(mention):
            yield mention._replace(field=field)


class _Context:
    def __init__(self, text: str, found: list[Mention], heading_event: bool) -> None:
        self.text, self.found, self.heading_event = text, found, heading_event
        self.clauses = self._cuts(_CLAUSE_END)
        self.phrases = sorted({*self.clauses, *self._cuts(_PHRASE_END)})
        self.starts = {each.start for each in found}
        self.closed = list(self._closed())

    def _cuts(self, pattern: re.Pattern[str]) -> list[int]:
        inside = {at for each in self.found for at in range(each.start, each.end)}
        cuts = (cut.start() for cut in pattern.finditer(self.text) if cut.start() not in inside)
        return [0, *cuts, len(self.text)]

    @staticmethod
    def _around(cuts: list[int], at: int) -> tuple[int, int]:
        return max(cut for cut in cuts if cut <= at), min(cut for cut in cuts if cut > at)

    def _reach(self, at: int) -> int:
        """A word governs the text up to the end of its brackets, or else a semicolon."""
        bracketed = self.text.rfind("(", 0, at) > self.text.rfind(")", 0, at)
        stop = re.compile(r"\)" if bracketed else r";| but ").search(self.text, at)
        return stop.start() if stop else len(self.text)

    def _closed(self) -> Iterator[tuple[int, int, bool]]:
        """Stretches that state nothing, and whether that holds only for facts about an animal."""
        text = self.text
        for word in _ELSEWHEN.finditer(text):
            yield self._around(self.clauses, word.start())[0], self._reach(word.start()), False
        for word in BYSTANDER.finditer(text):
            start = word.start() if " " in word[0] else self._around(self.phrases, word.start())[0]
            yield start, self._reach(word.start()), True
        for word in _DENIAL.finditer(text):
            start, end = self._around(self.clauses, word.start())
            # "m12 was not recorded" withdraws m12 too.
            whole = re.match(r" (?:be |been )?(?:record|used|run\b|included)", text[word.end() :])
            yield (0, self._reach(end - 1), False) if whole else (word.start(), end, False)
        for word in [*_HEDGE.finditer(text), *re.finditer(r"\?", text)]:
            start, end = self._around(self.clauses, word.start())
            bare = not any(start <= at < end for at in self.starts)
            if bare and start and len(text[start:end].split()) <= 5:
                start = self._around(self.clauses, max(start - 2, 0))[0]
            elif bare:
                end = self._reach(word.start())
            elif re.fullmatch(r"(?i)probably|likely|maybe|possibly|presumably|perhaps", word[0]) and text[
                word.end() : end
            ].strip(" ."):
                start = word.start()
            yield start, end, False

    def asserted(self, mention: Mention) -> bool:
        animal = mention.field in (*_OF_THE_ANIMAL, "span", "letter")
        return not any(
            start <= mention.start < end and (animal or not only) for start, end, only in self.closed
        )

    def _at_other_event(self, mention: Mention) -> bool:
        """The nearest event word decides: in the phrase, the clause, before it, and last the heading."""
        text = self.text
        phrase, clause = (self._around(cuts, mention.start) for cuts in (self.phrases, self.clauses))
        if re.match(
            r"(?: \w+)? (?:at|before|after) (?:the )?(?:time of )?(?:surg|impl|inj)", text[mention.end :]
        ):
            return True
        for start, end in (phrase, clause, (text.rfind(";", 0, mention.start) + 1, mention.start)):
            events = [
                (abs(word.start() - mention.start), pattern is OTHER_EVENT)
                for pattern in (OTHER_EVENT, _RECORDING)
                for word in pattern.finditer(text, start, end)
                if word[0].lower() != "today" or not OTHER_EVENT.search(text, start, end)
            ]
            if events:
                return min(events)[1]
        # "The mouse (P45, 20 g) was injected".
        verb = re.match(r"[^();]*\) (?:was|were|got|had|underwent) (\w+)", text[mention.end :])
        return self.heading_event or bool(verb and OTHER_EVENT.match(verb[1]))

    def _in_shorthand(self, mention: Mention) -> bool:
        """Whether it stands in a run of facts about an animal, with only punctuation between them."""
        others = [each for each in self.found if each.field in _OF_THE_ANIMAL and each != mention]
        before, after = self.text[: mention.start], self.text[mention.end :]
        ends = {each.end for each in self.found}
        opens = (
            re.search(r"(?i)(?:^|[,;:(/|~-]|\b(?:sex|an?|about|now)) ?$", before) or mention.start - 1 in ends
        )
        closes = re.match(r" ?(?:$|[,;.)(/|-]|today|at recording)", after) or mention.end + 1 in self.starts
        return bool(others and opens and closes)

    def fits(self, mention: Mention) -> bool:
        text, field = self.text, mention.field
        clause = text[slice(*self._around(self.clauses, mention.start))]
        phrase = text[slice(*self._around(self.phrases, mention.start))]
        before, after = text[: mention.start], text[mention.end :]
        company = any(each.field in (*_OF_THE_ANIMAL, "letter") and each != mention for each in self.found)
        alone = len(text.split()) <= len(mention.text.split()) + 1
        if field in _OF_THE_ANIMAL and _THING.search(
            clause if field in ("species", "sex") and not company else phrase
        ):
            return False
        if field in ("species", "sex"):
            if not (_AFTER_NOUN.match(after) or mention.end + 1 in self.starts) or re.match(r"-[a-z]", after):
                return False
            if mention.text.lower() in _EVERYDAY_WORDS:
                return company or bool(re.match(r" (?:participant|subject|patient|volunteer)", after))
            latin = field == "species" and " " in mention.text
            return company or alone or latin or bool(_RECORDING.search(text) or _ALIVE.search(text))
        if field == "letter":
            return self._in_shorthand(mention)
        if field in ("age", "span"):
            if field == "span" and not self._in_shorthand(mention):
                return False
            if re.match(
                r"(?i) (?:pipette|tips?|virus|solution|acsf|stock|probe|culture|implant|wave|peak|comp)",
                after,
            ):
                return False
            person = re.search(r"(?i)\b(?:he|she|age[d:]?)\b", text)
            about_animal = company or alone or person or _ALIVE.search(text) or _RECORDING.search(text)
            return bool(about_animal) and not self._at_other_event(mention)
        if field == "weight":
            if _NOT_THE_BODY.search(clause) or after.startswith(" of "):
                return False
            weighed = _WEIGHED.search(clause) or self._in_shorthand(mention)
            return bool(weighed) and not self._at_other_event(mention)
        if field == "recording_location":
            if _NOT_THE_SITE.search(phrase) or re.search(
                r"(?i)\b(?:above|rig|room|port|bank|neuropixels?) $", before
            ):
                return False
            if _NOT_THE_SITE.search(clause) and not (_RECORDING.search(phrase) or _INSTRUMENT.search(phrase)):
                return bool(re.search(r"(?i)record\w+ (?:from|in) (?:the )?$", before))
            if _INSTRUMENT.search(clause) and not re.search(r"(?i)yesterday|last |previous|ago\b", clause):
                return True
            recorded = _RECORDING.search(text) or (
                company and (self._in_shorthand(mention) or len(clause) < 25)
            )
            return bool(recorded) and not self._at_other_event(mention)
        if field == "experimenter":
            verb = re.search(
                r"(?i)(?:^|[,;] )?([^,;]*?)\b(?:performed|done|made|run|conducted|carried out)\b", clause
            )
            subject = verb[1].strip(" ,;") if verb else ""
            if re.search(r"(?i)recorded|patched|imaged", clause):
                subject = ""
            return (not subject or bool(_RECORDING.search(subject))) and not self._at_other_event(mention)
        if field == "device_name":
            return not _NOT_OURS.search(clause) and not re.search(
                r"(?i)yesterday|last |previous|ago\b", clause
            )
        if field in ("lab", "institution"):
            elsewhere = re.search(
                r"(?i)\b(?:from|by|to|with) (?:the )?[^,;]{0,40}$", phrase[: phrase.find(mention.text)]
            )
            ours = re.search(r"(?i)\b(?:in|at) (?:the )?$", before)
            gift = re.search(r"(?i)\bfrom the [^;]{1,30} lab\w*,? (?:at )?(?:the )?\(?$", before)
            return not (
                _NOT_OURS.search(text) or gift or (elsewhere and not ours) or self._at_other_event(mention)
            )
        return True
