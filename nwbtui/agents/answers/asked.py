"""A question as words, and the tests that the topics put to it."""

import re
from collections.abc import Iterable
from functools import lru_cache

LONGEST = 400
# These change nothing of what is asked.
_FILLER_WORDS = """
    a an the this that these those it its they them their there here he she her his him i me my we us our you your
    is are was were be been being am do does did done have has had can could may might should would will shall must
    what which who where when why how if whether and or but so of to in on at for from with by as into about
    not no yes ok okay please thanks hey hi well now yet still already just really actually exactly currently
    again ever also too then any anything some all one ones get gets got getting go goes going know tell show give
    see say says said let check wonder wondering want like need needs needed sure think mean means today right up
    out much many roughly approximately overall total file files session recording data dataset nwb nwbtui
    experiment thing things stuff kinda somehow properly quick quickly simply basically possibly maybe perhaps
    supposed something anywhere here bit little before after since yours mine own actual current
"""
FILLER = frozenset(_FILLER_WORDS.split())
_SPELLINGS = (
    (r"\bcan ?not\b|\bcan'?t\b", "can not"),
    (r"\bwon'?t\b", "will not"),
    (r"\b(is|are|was|were|do|does|did|has|have|should|would|could)n'?t\b", r"\1 not"),
    (r"\b(what|where|how|who|when|why|there|that)'?s\b|\b(it|he|she)'s\b", r"\1\2 is"),
    (r"'(?:s|m|re|ve|d|ll)\b", ""),
    (r"\bu\b", "you"),
    (r"\bsynch\b", "sync"),
    (r"\btime-?zone", "time zone"),
    # "How do I know that it is verified?" asks whether it is.
    (
        r"^(?:how (?:do|can|will) (?:i|we) (?:know|tell)|(?:can|could|do) you (?:know|tell me"
        r"|check)) (?:if|whether|that) ",
        "whether ",
    ),
)
_OPEN = r"what|which|who|where|when|why|how|explain|show|list|tell"
_TURNED = r"not|never|no|nothing|none|or|without"


def _forms(word: str) -> set[str]:
    """More than English has, which does no harm. Cutting endings off would make "not" of "notes"."""
    roots = {word, word.removesuffix("e"), word + word[-1], re.sub("y$", "i", word)}
    forms = {word, *(root + ending for root in roots for ending in ("s", "es", "ed", "ing", "ly"))}
    return forms | {form.replace("is", "iz") for form in forms}


def words_in(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


@lru_cache(maxsize=256)
def forms_of(words: str) -> frozenset[str]:
    return frozenset(form for word in words_in(words) for form in _forms(word))


class Asked:
    """`text` is in lower case, with its contractions written out and no punctuation.

    One that is not `whole` is only part of what was typed, so that it gets no yes or no.
    """

    def __init__(self, line: str, whole: bool = True) -> None:
        text = " ".join(line.casefold().replace("\u2019", "'").split())
        for pattern, spelling in _SPELLINGS:
            text = re.sub(pattern, spelling, text)
        self.whole, self.words = whole, words_in(text)
        self.text = " ".join(self.words)

    def has(self, pattern: str) -> bool:
        """Whether whole words match."""
        return bool(re.search(rf"\b(?:{pattern})\b", self.text))

    def names(self, name: str) -> bool:
        return bool(words := words_in(name)) and f" {' '.join(words)} " in f" {self.text} "

    def besides(self, vocabulary: str, names: Iterable[str] = ()) -> list[str]:
        """The words that are neither filler, nor of the vocabulary, nor part of one of the names."""
        known = FILLER | forms_of(vocabulary) | {word for name in names for word in words_in(name)}
        return [word for word in self.words if word not in known]

    def lead(self, so: bool, affirmed: str) -> str:
        """ "Yes." or "No.", only if the question plainly asks whether what `affirmed` matches is so.

        "Must I keep it?" and "is it not aligned?" get neither, as each answer reads rightly without.
        """
        if not self.whole or self.has(_OPEN) or self.has(_TURNED) or not self.has(affirmed):
            return ""
        return "Yes." if so else "No."
