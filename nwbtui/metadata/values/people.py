"""People's names in DANDI's form, "Last, First", where the order is clear."""

import re
from html.entities import html5

from nwbtui.metadata.values.parsed import Reading, Unusable

_DANDI_FORM = re.compile(r"[\w\s\-.']+,\s+[\w\s\-.']+")
_PARTICLES = {"van", "von", "de", "der", "den", "del", "della", "di", "da", "du", "dos", "la", "le", "ter"}
_EXTRAS = re.compile(r"\*|\([^()]*\)|<[^<>]*>|\b(?:Dr|Prof|Mr|Mrs|Ms)\b\.? |,? \b(?:PhD|Ph\.D\.)")


def read_people(text: str) -> Reading:
    # Whole entities only, as html.unescape would find "&reg" in "anna&regina".
    text = re.sub(r"&(\w+;)", lambda entity: html5.get(entity[1], entity[0]), text)
    text = _EXTRAS.sub("", text.replace("\u2019", "'"))
    groups = re.split(r";|,? and |&|/|\+", re.sub(r",? ?(?<!\w)(@[\w-]+),?", r";\1;", text))
    names = list(dict.fromkeys(name for group in groups for name in _names(group)))
    if not names or not all(re.search(r"[^\W\d_]", name) for name in names):
        raise Unusable("it is not a name")
    unclear = [name for name in names if not _DANDI_FORM.fullmatch(name)]
    warning = f'DANDI wants names as "Last, First". Kept as typed: {"; ".join(unclear)}.'
    return Reading(names, warning=warning if unclear else None)


def _names(group: str) -> list[str]:
    parts = [words for part in group.split(",") if (words := part.split())]
    if len(parts) == 2 and not all(_is_full_name(words) for words in parts):
        return [", ".join(" ".join(words) for words in parts)]
    return [_last_first(words) for words in parts]


def _is_initials(word: str) -> bool:
    return word.isupper() and (len(word) <= 2 or "." in word)


def _is_full_name(words: list[str]) -> bool:
    return len(words) > 1 and words[0].lower() not in _PARTICLES and not _is_initials(words[-1])


def _last_first(words: list[str]) -> str:
    split = next((at for at, word in enumerate(words) if at and word.lower() in _PARTICLES), None)
    if len(words) < 2 or words[0].lower() in _PARTICLES:
        return " ".join(words)
    if all(map(_is_initials, words[1:])):
        # "Curie M." and "Marie C." look alike.
        return " ".join(words)
    if len(words) == 2 and words[0].isupper() and not _is_initials(words[0]) and not words[1].isupper():
        return ", ".join(words)
    if split is None and all(map(_is_initials, words[1:-1])):
        split = len(words) - 1
    return " ".join(words) if split is None else f"{' '.join(words[split:])}, {' '.join(words[:split])}"
