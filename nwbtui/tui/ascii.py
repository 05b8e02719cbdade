"""For a terminal that has only ASCII: each cell gets a stand-in on its way out, whatever drew it."""

import locale
import os
import sys
import unicodedata
from functools import lru_cache

from rich.cells import cell_len
from rich.segment import Segment
from textual.color import Color
from textual.filter import LineFilter

LOOKS_LIKE = {
    "-": "–—−‐‑",
    "'": "‘’′",
    '"': "“”″",
    ".": "·",
    "~": "…≈",
    "*": "•●◆★◐◑◒◓",
    "o": "○°◇□ø",
    ">": "›»→▶▸►≥❯▌▐🔎",
    "<": "‹«←◀◂◄≤⏎↵",
    "^": "↑▲▴",
    "v": "↓▼▾",
    "+": "✓✔±",
    "x": "✗✘×",
    "!": "⚠",
    "u": "µμ",
    "|": "▏▎▍▕▊▋▉",
    "_": "▁▂",
    "=": "▃▄▅━═╸╺",
    "#": "■║┃",
    "/": "╱",
    "\\": "╲",
    ":": "░▒",
    "F": "♀",
    "M": "♂",
    "O": "ØΩ",
    "s": "ß",
    "l": "ł",
    "L": "Ł",
}
STAND_INS = {each: plain for plain, characters in LOOKS_LIKE.items() for each in characters} | {"▔": "-"}
BRAILLE, UPPER_DOTS, LOWER_DOTS = 0x2800, 0b00011011, 0b11100100


def wants_ascii(setting: bool | None) -> bool:
    """NWBTUI_ASCII decides, then the setting, then what the terminal says of itself."""
    if asked := os.environ.get("NWBTUI_ASCII"):
        return asked.lower() not in ("0", "false", "no", "off")
    if setting is not None:
        return setting
    # Textual draws on standard error.
    terminal = sys.__stderr__
    if terminal is None or not terminal.isatty():
        return False
    return not (_is_utf8(terminal.encoding) and (sys.platform == "win32" or _locale_is_utf8()))


def _locale_is_utf8() -> bool:
    names = ["LC_ALL", "LC_CTYPE", "LANG"]
    # Python answers the C locale by turning on its UTF-8 mode and overwriting LC_CTYPE.
    if sys.flags.utf8_mode and "PYTHONUTF8" not in os.environ:
        names.remove("LC_CTYPE")
    name = next(filter(None, map(os.environ.get, names)), "")
    if name in ("C", "POSIX"):
        return False
    # The name counts even if that locale is not installed here, as is common over SSH.
    return _is_utf8(name if "." in name else locale.getencoding())


def _is_utf8(name: str) -> bool:
    return "utf8" in name.lower().replace("-", "")


def to_ascii(text: str) -> str:
    """As many cells wide as the text."""
    if text.isascii():
        return text
    # A joined emoji is not as wide as its parts.
    width = cell_len(text)
    return "".join(map(_cells, text)).ljust(width)[:width]


@lru_cache(maxsize=4096)
def _cells(character: str) -> str:
    if character.isascii():
        return character
    width = cell_len(character)
    return _stand_in(character).ljust(width)[:width]


def _stand_in(character: str) -> str:
    if character in STAND_INS:
        return STAND_INS[character]
    name = unicodedata.name(character, "")
    if name.startswith("BRAILLE"):
        dots = ord(character) - BRAILLE
        return " '.:"[bool(dots & UPPER_DOTS) + 2 * bool(dots & LOWER_DOTS)]
    if name.startswith("BOX DRAWINGS"):
        words = set(name.split())
        across, upright = words & {"HORIZONTAL", "LEFT", "RIGHT"}, words & {"VERTICAL", "UP", "DOWN"}
        return "+" if across and upright else "-" if across else "|"
    if "▀" <= character <= "▟":
        return "#"
    return unicodedata.normalize("NFKD", character).encode("ascii", "ignore").decode() or "?"


class AsciiOnly(LineFilter):
    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [Segment(to_ascii(text), style, control) for text, style, control in segments]
