"""Opens notes of any encoding, and hands each to the reader for its kind."""

import codecs
import re
import stat
from collections.abc import Callable, Iterable
from pathlib import Path

from nwbtui.core.errors import NwbtuiError, unreadable
from nwbtui.core.evidence import Evidence
from nwbtui.core.text import printable, size_text
from nwbtui.metadata.dates import order_shown
from nwbtui.metadata.notes.about import About
from nwbtui.metadata.notes.lines import read_lines
from nwbtui.metadata.notes.statements import Statement, evidence_of

LARGEST_NOTES = 1_000_000
READERS: dict[str, Callable[[str], Iterable[Statement]]] = dict.fromkeys(
    (".txt", ".text", ".md", ".markdown", ".rst", ".org", ".notes", ".yaml", ".yml"), read_lines
)
_OTHER_KINDS = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".json", ".docx", ".doc", ".rtf", ".pdf", ".xml")
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_REMEDY = 'Put the facts in a text file, one to a line, as in "Species: mouse".'


def read_notes(paths: Iterable[Path], *, strict: bool = False, about: About = About()) -> Evidence:
    """What the files say. One that cannot be read raises if `strict`, and is otherwise a warning."""
    files = list(dict.fromkeys(paths))
    names = [path.name for path in files]
    evidence = Evidence()
    for path in files:
        try:
            text = text_of(path)
        except NwbtuiError as error:
            if strict:
                raise
            evidence.warnings.append(printable(error))
            continue
        name = path.name if names.count(path.name) == 1 else f"{path.parent.name}/{path.name}"
        statements = READERS.get(path.suffix.lower(), read_lines)(text)
        found = evidence_of(statements, printable(name), order_shown(text))
        evidence.claims += found.claims
        evidence.warnings += found.warnings
    return evidence


def text_of(path: Path) -> str:
    def refusal(cause: str) -> NwbtuiError:
        return NwbtuiError("bad_notes", f"Cannot read {path} as notes: {cause}.", [_REMEDY])

    try:
        # Opening a named pipe would wait for ever.
        if not stat.S_ISREG(path.stat().st_mode):
            raise refusal("it is not a file")
        if path.suffix.lower() in _OTHER_KINDS:
            raise refusal(f"nwbtui does not read {path.suffix.lower()} files")
        with path.open("rb") as file:
            raw = file.read(LARGEST_NOTES + 1)
    except OSError as error:
        raise unreadable(path, error) from None
    if len(raw) > LARGEST_NOTES:
        raise refusal(f"it is larger than {size_text(LARGEST_NOTES)}")
    text = _decoded(raw).rstrip("\0\x1a")
    if "\0" in text:
        raise refusal("it is not text")
    return re.sub(r"\r+\n|\r", "\n", text.replace("\ufeff", ""))


def _decoded(raw: bytes) -> str:
    for mark, encoding in _MARKS:
        if raw.startswith(mark):
            return raw.decode(encoding, "replace")
    for half, encoding in ((raw[1::2], "utf-16-le"), (raw[::2], "utf-16-be")):
        if half.count(0) > len(raw) / 4:
            return raw.decode(encoding, "replace")
    try:
        return raw.decode("utf-8")
    except UnicodeDecodeError:
        pass
    # Detection goes astray on a few accents among plain letters, and those are nearly always Windows-1252.
    if re.search(rb"[\x80-\xff]{4}|[\x81\x8d\x8f\x90\x9d]", raw):
        from charset_normalizer import from_bytes

        if best := from_bytes(raw).best():
            return str(best)
    return raw.decode("cp1252", "replace")
