"""Numbers and outside text, made fit to show."""

import re
import shlex
import subprocess
import sys
from collections.abc import Sequence

# Control characters but tab and newline, direction overrides, and the bytes of names that are not UTF-8.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: object) -> str:
    """Text that cannot send an escape sequence to a terminal, and that UTF-8 and HDF5 can hold."""
    return _UNPRINTABLE.sub("\ufffd", str(text).replace("\r\n", "\n"))


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def size_text(size: float) -> str:
    units = ["B", "kB", "MB", "GB", "TB"]
    while size >= 999.5 and len(units) > 1:
        size /= 1000
        del units[0]
    unit = units[0]
    return f"{size:.1f} {unit}" if size < 9.95 and unit != "B" else f"{size:.0f} {unit}"


def duration_text(seconds: float) -> str:
    if seconds < 59.5:
        return f"{seconds:.2g} s" if seconds < 9.95 else f"{seconds:.0f} s"
    minutes = round(seconds / 60)
    return f"{minutes} min" if minutes < 60 else f"{minutes // 60} h {minutes % 60:02d}"


def clock_text(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}:{rest:02d}" if minutes < 60 else f"{minutes // 60}:{minutes % 60:02d}:{rest:02d}"


def rate_text(hertz: float) -> str:
    return f"{hertz / 1000:.4g} kHz" if hertz >= 1000 else f"{hertz:.4g} Hz"


def clip_words(text: str, most: int) -> str:
    words = text.split(" ")
    return text if len(words) <= most else " ".join(words[:most]) + "…"


def some_of(names: Sequence[str], most: int = 3) -> str:
    """A list that is short enough for a sentence. "And 1 more" would be as long as the name."""
    if len(names) > most + 1:
        return f"{', '.join(names[:most])} and {len(names) - most:,} more"
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def first_of(sentences: Sequence[str], most: int = 3) -> list[str]:
    """For the chat, which leaves a long list of warnings to the Receipt."""
    if len(sentences) <= most + 1:
        return list(sentences)
    return [*sentences[:most], f"The Receipt lists {len(sentences) - most:,} more."]


def command_line(*words: object) -> str:
    texts = [str(word) for word in words]
    return " ".join(map(_for_windows if sys.platform == "win32" else shlex.quote, texts))


def _for_windows(word: str) -> str:
    """cmd and PowerShell both read brackets, `&` and the like in a word that has no quotes."""
    plain = subprocess.list2cmdline([word])
    return f'"{plain}"' if plain == word and re.search(r"[()&;,'^{}|<>]", word) else plain


def set_flag(field: str | None, value: str = "…") -> str:
    """A field may hold a file's name, which the shell must not split."""
    return f"--set {command_line(field or 'FIELD')}={value}"
