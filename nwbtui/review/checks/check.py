"""A row of the table of checks, and the ways in which rows find what to fix."""

import re
from collections.abc import Callable
from typing import NamedTuple

from nwbtui.core.public_json import Issue
from nwbtui.core.review import Remedy, Review, text_of
from nwbtui.metadata.fields import examples_of, label_of
from nwbtui.metadata.values.parse import read_value
from nwbtui.metadata.values.parsed import Unusable
from nwbtui.metadata.values.species import C_ELEGANS

Finder = Callable[[Issue, Review], Remedy | None]
AT_THE_SOURCE = (
    "This is in the data, which a fix never touches. Check the source and convert again, or waive it."
)
RESTRUCTURE = "The program that wrote the file has to store this differently. Write it again, or waive it."


class Check(NamedTuple):
    """`advice` is for an issue that has no fix here."""

    title: str
    why: str
    fix: Finder | None = None
    advice: str = AT_THE_SOURCE


def field(name: str, *, safe: bool = False) -> Finder:
    """A metadata field. With `safe`, its present value may only be in the wrong form."""

    def find(issue: Issue, review: Review) -> Remedy:
        worm = review.values.get("species") == C_ELEGANS
        sexes = ["hermaphrodite", "male"] if worm else ["female", "male", "unknown", "other"]
        # An empty age or weight can only be removed.
        empty = name not in review.values and " ''" in issue.message
        return Remedy(
            target=name,
            prompt=f"Give the {label_of(name)}.",
            examples=examples_of(name),
            choices=sexes if name == "sex" else [],
            safe=("" if empty else _reformed(name, review)) if safe else None,
        )

    return find


def at(
    *endings: str, prompt: str, examples: str = "", safe: Callable[[str], str | None] | None = None
) -> Finder:
    """The first of these places, after the issue's own path, that the file lets a fix change."""

    def find(issue: Issue, review: Review) -> Remedy | None:
        for target in (issue.location + ending for ending in endings):
            if target in review.present:
                sure = safe(review.present[target]) if safe else None
                return Remedy(target=target, prompt=prompt, examples=examples, safe=sure)
        return None

    return find


def quoted(pattern: str, issue: Issue) -> str:
    found = re.search(pattern, issue.message, re.DOTALL)
    return found[1] if found else ""


def _reformed(name: str, review: Review) -> str | None:
    """Nothing may be lost or guessed: each item of a list must give exactly one item."""
    value = review.values.get(name)
    items = []
    for text in value if isinstance(value, list) else [value or ""]:
        try:
            reading = read_value(name, text)
        except Unusable:
            return None
        several = isinstance(reading.value, list) and len(reading.value) > 1
        if not reading.value or reading.warning or several:
            return None
        item = text_of(reading.value)
        if name == "experimenter" and sorted(re.findall(r"\w+", item)) != sorted(re.findall(r"\w+", text)):
            return None
        if name == "related_publications" and len(text.split()) > 1 + text.lower().startswith("doi"):
            return None
        items.append(item)
    reformed = "; ".join(items)
    return reformed if reformed != text_of(value) else None
