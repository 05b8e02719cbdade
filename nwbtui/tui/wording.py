"""The way that outside text reaches the screen: never as markup, and never as an escape sequence."""

import os
import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from textual.content import Content

from nwbtui.core.shapes import Failure
from nwbtui.core.text import printable
from nwbtui.tui import keys

GOOD, BUSY, WARNING, BAD, QUIET = "$success", "$primary", "$warning", "$error", "$secondary"


def plain(text: object, style: str = "") -> Content:
    shown = printable(text).expandtabs(4)
    return Content.styled(shown, style) if style and shown else Content(shown)


def one_line(text: object) -> str:
    return re.sub(r"[\n\t\u2028\u2029]", " ", printable(text))


def lines(parts: Iterable[Content]) -> Content:
    return Content("\n").join(parts)


def short_paths(text: object) -> str:
    """With ~ for the home folder, as a narrow screen has little room for paths."""
    return _home_pattern(os.path.expanduser("~")).sub("~", str(text))  # noqa: PTH111  (Path.home can raise)


def in_app_terms(text: str) -> str:
    """An agent's words, with the key that only the app knows."""
    return short_paths(text).replace("the app's Settings", f"Settings ({keys.key_of('settings')})")


@lru_cache(maxsize=1)
def _home_pattern(home: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![^\s(\"']){re.escape(str(Path(home)))}(?=[/\\]|$)")


def failure_text(failure: Failure) -> Content:
    remedies = (plain(f"• {short_paths(remedy)}") for remedy in failure.remedies)
    return lines([plain(f"✗ {short_paths(failure.message)}", BAD), *remedies])
