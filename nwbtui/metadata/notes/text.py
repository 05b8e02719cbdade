"""The bytes and the text of a file of notes."""

import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nwbtui.core.decode import Decoded
from nwbtui.core.errors import NwbtuiError, unreadable
from nwbtui.core.evidence import Evidence
from nwbtui.core.grids import BadGrid, plain_text
from nwbtui.core.text import clip_words, size_text

LARGEST_NOTES = 1_000_000
LARGEST_SHEET = 5_000_000
SHEET_SUFFIXES = (".csv", ".tsv", ".xlsx")
_OTHER_KINDS = (".xls", ".ods", ".docx", ".doc", ".rtf", ".pdf", ".xml")
_REMEDY = 'Put the facts in a text file, one to a line, as in "Species: mouse".'


class BadNotes(ValueError):
    """A file that cannot be read as notes. The message is a clause that says why."""

    def about(self, path: Path) -> NwbtuiError:
        return NwbtuiError("bad_notes", f"Cannot read {path} as notes: {self}.", [_REMEDY])


def bytes_of(path: Path) -> bytes:
    largest = LARGEST_SHEET if path.suffix.lower() in SHEET_SUFFIXES else LARGEST_NOTES
    try:
        # Opening a named pipe would wait for ever.
        if not stat.S_ISREG(path.stat().st_mode):
            raise BadNotes("it is not a file")
        if path.suffix.lower() in _OTHER_KINDS:
            raise BadNotes(f"nwbtui does not read {path.suffix.lower()} files; save it as text, CSV or xlsx")
        with path.open("rb") as file:
            raw = file.read(largest + 1)
    except OSError as error:
        raise unreadable(path, error) from None
    if len(raw) > largest:
        raise BadNotes(f"it is larger than {size_text(largest)}")
    return raw


@contextmanager
def as_notes() -> Iterator[None]:
    try:
        yield
    except BadGrid as error:
        raise BadNotes(str(error)) from None


def decoded(raw: bytes) -> Decoded:
    with as_notes():
        return plain_text(raw)


def doubt(evidence: Evidence, name: str, guessed: str | None) -> None:
    """Mark the values whose letters depend on the guess of a file's code page."""
    doubtful = [claim for claim in evidence.claims if guessed and not claim.text.isascii()]
    for claim in doubtful:
        claim.confidence = "low"
    if doubtful:
        texts = ", ".join(dict.fromkeys(f'"{clip_words(claim.text, 8)}"' for claim in doubtful))
        evidence.warnings.append(
            f"{name} was not saved as Unicode, and is read as {guessed}, so check the spelling of {texts}. "
            "If it is wrong, save the file as UTF-8, or give its encoding in the settings."
        )
