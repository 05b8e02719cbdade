"""The bytes and the text of a file of notes, in any encoding."""

import codecs
import re
import stat
from pathlib import Path

from nwbtui.core.errors import NwbtuiError, unreadable
from nwbtui.core.text import size_text

LARGEST_NOTES = 1_000_000
_OTHER_KINDS = (".xls", ".ods", ".docx", ".doc", ".rtf", ".pdf", ".xml")
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_STRAY = re.compile("[\udc80-\udcff]")
_BETWEEN_WORDS = "\xa0\xad\xb4\xb7\xd7°±\u2018\u2019“”\u2013\u2014…•"
_REMEDY = 'Put the facts in a text file, one to a line, as in "Species: mouse".'


class BadNotes(ValueError):
    """A file that cannot be read as notes. The message is a clause that says why."""

    def about(self, path: Path) -> NwbtuiError:
        return NwbtuiError("bad_notes", f"Cannot read {path} as notes: {self}.", [_REMEDY])


def bytes_of(path: Path) -> bytes:
    try:
        # Opening a named pipe would wait for ever.
        if not stat.S_ISREG(path.stat().st_mode):
            raise BadNotes("it is not a file")
        if path.suffix.lower() in _OTHER_KINDS:
            raise BadNotes(f"nwbtui does not read {path.suffix.lower()} files; save it as text, CSV or xlsx")
        with path.open("rb") as file:
            raw = file.read(LARGEST_NOTES + 1)
    except OSError as error:
        raise unreadable(path, error) from None
    if len(raw) > LARGEST_NOTES:
        raise BadNotes(f"it is larger than {size_text(LARGEST_NOTES)}")
    return raw


def as_text(raw: bytes) -> str:
    text = _decoded(raw).rstrip("\0\x1a")
    if "\0" in text:
        raise BadNotes("it is not text")
    return re.sub(r"\r+\n|\r", "\n", text.replace("\ufeff", ""))


def _decoded(raw: bytes) -> str:
    for mark, encoding in _MARKS:
        if raw.startswith(mark):
            return raw.decode(encoding, "replace")
    for half, encoding in ((raw[1::2], "utf-16-le"), (raw[::2], "utf-16-be")):
        if half.count(0) > len(raw) / 4:
            return raw.decode(encoding, "replace")
    text = raw.decode("utf-8", "surrogateescape")
    if len(_STRAY.findall(text)) <= len(re.findall(r"[^\0-\x7f\udc80-\udcff]", text)):
        # UTF-8, to which another program may have added a line in its own encoding.
        return _STRAY.sub(lambda byte: bytes([ord(byte[0]) - 0xDC00]).decode("cp1252", "replace"), text)
    if not re.search(rb"[\x80-\xff]{4}", raw) and _is_garbled(raw.decode("cp1252", "replace")):
        readings = (raw.decode(encoding, "replace") for encoding in ("mac_roman", "cp1250"))
        if len(sound := [each for each in readings if not _is_garbled(each)]) == 1:
            return sound[0]
    # Detection goes astray on a few accents among plain letters, and those are nearly always Windows-1252.
    if re.search(rb"[\x80-\xff]{4}|[\x81\x8d\x8f\x90\x9d]", raw):
        from charset_normalizer import from_bytes

        if best := from_bytes(raw).best():
            return str(best)
    return raw.decode("cp1252", "replace")


def _is_garbled(text: str) -> bool:
    """A wrong encoding puts capitals and signs within words, as in "JosŽ" and "Wa³êsa"."""
    for before, odd, after in re.findall(r"(?<=([A-Za-z]))([^\0-\x7f])(?=(.?))", text):
        if odd.isupper() and (before.islower() or after.islower()):
            return True
        if not odd.isalpha() and after.isalpha() and odd not in _BETWEEN_WORDS:
            return True
    return False
