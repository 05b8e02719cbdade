"""The way that outside text reaches the screen: never as markup, and never as an escape sequence."""

import os
import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from rich.cells import cell_len, chop_cells
from textual.content import Content

from nwbtui.core.public_json import Failure
from nwbtui.core.text import printable

GOOD, BUSY, WARNING, BAD, QUIET = "$success", "$primary", "$warning", "$error", "$secondary"


def plain(text: object, style: str = "") -> Content:
    shown = printable(text).expandtabs(4)
    return Content.styled(shown, style) if style and shown else Content(shown)


def one_line(text: object) -> str:
    return re.sub(r"[\n\t\u2028\u2029]", " ", printable(text))


def lines(parts: Iterable[Content]) -> Content:
    return Content("\n").join(parts)


def hanging(text: Content, width: int, indent: int = 2, after: str = " /") -> Content:
    """Wrapped with its later lines indented. Lines end `after` these signs, so a path breaks between its names."""
    if text.cell_length <= width or width <= indent + 1:
        return text
    cuts, place, used = [], 0, 0
    for word in re.findall(rf"[^{after}]*[{after}]+|[^{after}]+", text.plain):
        fits = cell_len(word.rstrip(" ")) <= width - indent
        for piece in [word] if fits else chop_cells(word, width - indent):
            if used > indent and used + cell_len(piece.rstrip(" ")) > width:
                cuts.append(place)
                used = indent
            place, used = place + len(piece), used + cell_len(piece)
    return Content("\n" + " " * indent).join(line.rstrip() for line in text.divide(cuts))


def broken_at_slashes(text: Content, width: int) -> Content:
    """Textual would cut a path that is wider than the screen in the middle of a name."""
    return lines(
        hanging(line, width, indent=0) if any(cell_len(word) > width for word in line.plain.split()) else line
        for line in text.split("\n", allow_blank=True)
    )


def short_paths(text: object) -> str:
    """With ~ for the home folder, as a narrow screen has little room for paths."""
    return _home_pattern(os.path.expanduser("~")).sub("~", str(text))  # noqa: PTH111  (Path.home can raise)


@lru_cache(maxsize=1)
def _home_pattern(home: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![^\s(\"']){re.escape(str(Path(home)))}(?=[/\\]|$)")


def failure_text(failure: Failure) -> Content:
    remedies = (plain(f"• {short_paths(remedy)}") for remedy in failure.remedies)
    return lines([plain(f"✗ {short_paths(failure.message)}", BAD), *remedies])
