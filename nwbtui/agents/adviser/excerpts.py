"""The part of the notes that a model may see."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.session import Session
from nwbtui.core.text import printable
from nwbtui.metadata.notes import text_of
from nwbtui.metadata.notes.locate import own_notes

MOST_CHARACTERS = 24_000
_MOST_NUMBERS = 10
_NUMBER = re.compile(r"[-+]?[\d.]+(?:[eE][-+]?\d+)?")


class Page(NamedTuple):
    """Lines keep their numbers. `cut` is true if the end did not fit."""

    name: str
    text: str
    cut: bool = False


def notes_of(session: Session) -> list[Path]:
    """The recording's own notes. Those further up may be about other animals, and are not sent."""
    own = set(own_notes(Path(session.dataset.dataset_path)))
    return [path for path in map(Path, session.dataset.metadata_files) if path in own]


def pages_of(paths: Iterable[Path]) -> list[Page]:
    files = list(dict.fromkeys(paths))
    names = [path.name for path in files]
    pages, room = [], MOST_CHARACTERS
    for path in files:
        try:
            text = _without_samples(printable(text_of(path)))
        except NwbtuiError:
            # The offline reader reports it.
            continue
        name = path.name if names.count(path.name) == 1 else f"{path.parent.name}/{path.name}"
        # Half a sentence may say the opposite of the whole.
        shown = (
            text if len(text) <= room else text[: max(text.rfind(end, 0, room) for end in ("\n", ". ")) + 1]
        )
        if text.strip():
            pages.append(Page(printable(name), shown, shown != text))
        room -= len(shown)
    return pages


def _without_samples(text: str) -> str:
    """A trace that was exported as text can pass for notes by its name."""
    lines = text.split("\n")
    counts = [_numbers_in(line) for line in lines]
    if sum(counts) <= _MOST_NUMBERS:
        return text
    return "\n".join("" if numbers else line for line, numbers in zip(lines, counts, strict=True))


def _numbers_in(line: str) -> int:
    """How many numbers a line holds, if it holds little else."""
    words = re.findall(r"[^\s,;|\[\]\"]+", line)
    numbers = sum(bool(_NUMBER.fullmatch(word)) for word in words)
    return numbers if numbers > 0.7 * len(words) else 0
