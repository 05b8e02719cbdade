"""Themes, read from one TOML file each, and how they are drawn with sixteen colours or none."""

import re
import tomllib
from functools import lru_cache
from pathlib import Path

from rich.color import ColorSystem
from rich.segment import Segment
from rich.style import Style
from textual.color import Color, ColorParseError
from textual.filter import LineFilter
from textual.theme import Theme

from nwbtui.core.errors import cause_of
from nwbtui.core.public_json import Failure

COLORS = (
    "background",
    "surface",
    "panel",
    "foreground",
    "primary",
    "secondary",
    "accent",
    "success",
    "warning",
    "error",
)
FIRST = ("dark", "light", "high-contrast", "16-colour")
# Textual's own styles ask an ANSI theme for the first two; the rest stay legible on any background.
ANSI_VARIABLES = {
    "ansi-background": "ansi_default",
    "ansi-foreground": "ansi_default",
    "border-blurred": "ansi_default",
    "scrollbar-background": "ansi_default",
    "scrollbar-background-hover": "ansi_default",
    "scrollbar-background-active": "ansi_default",
}
COLOURLESS = Theme("no-colour", "ansi_cyan", ansi=True, variables=ANSI_VARIABLES)
UNCOLOURED = Style(color="default", bgcolor="default")


def themes_folder() -> Path:
    """A wheel carries the themes inside the package; a checkout has them beside it."""
    package = Path(__file__).resolve().parents[1]
    installed = package / "_themes"
    return installed if installed.is_dir() else package.parent / "themes"


def load_themes(*folders: Path) -> tuple[dict[str, Theme], list[Failure]]:
    """The themes that load, by name, and why each of the others does not. A later folder wins a name."""
    themes, failures = {}, []
    for folder in folders:
        for path in sorted(folder.glob("[!.]*.toml")):
            try:
                themes[path.stem] = _theme(path)
            except (OSError, ValueError) as error:
                message = f"Cannot use the theme {path}: {cause_of(error)}."
                failures.append(
                    Failure(code="bad_theme", message=message, remedies=["Correct or remove it."])
                )
    return {name: themes[name] for name in (*FIRST, *themes) if name in themes}, failures


def _theme(path: Path) -> Theme:
    # Textual makes a CSS class of the name.
    if not re.fullmatch(r"[A-Za-z0-9_-]+", path.stem):
        raise ValueError("its name may have only the letters A to Z, digits, - and _")
    text = path.read_text(encoding="utf-8-sig")

    def fault(key: str, cause: str) -> ValueError:
        found = re.search(rf"""^[ \t\["']*(colors\.)?{re.escape(key)}\b""", text, re.MULTILINE)
        line = text.count("\n", 0, found.start()) + 1 if found else 1
        return ValueError(f"{cause} (at line {line})")

    document = tomllib.loads(text)
    dark, colors = document.pop("dark", None), document.pop("colors", None)
    if not isinstance(dark, bool):
        raise fault("dark", "it needs `dark = true` or `dark = false`")
    if not isinstance(colors, dict):
        raise fault("colors", "it needs a [colors] table")
    if strays := [*document, *(name for name in colors if name not in COLORS)]:
        raise fault(strays[0], f"{strays[0]} is not part of a theme")
    if missing := [name for name in COLORS if name not in colors]:
        raise fault("colors", f"[colors] lacks {', '.join(missing)}")
    ansi = str(colors["background"]).startswith("ansi_")
    for name in COLORS:
        try:
            color = Color.parse(str(colors[name]))
        except (ColorParseError, ValueError):
            raise fault(name, f'{name} must be a colour, such as "#5fb3f0"') from None
        if color.a < 1:
            raise fault(name, f"{name} must not be transparent")
        if (color.ansi is not None) != ansi:
            raise fault(name, f"{name} and background must both be ansi_ colours, or neither")
        colors[name] = color.hex
    return Theme(name=path.stem, dark=dark, ansi=ansi, variables=ANSI_VARIABLES if ansi else {}, **colors)


class FewColours(LineFilter):
    """Keeps to the terminal's sixteen colours, or to none. They cannot tint, so a tint is reverse video."""

    def __init__(self, coloured: bool) -> None:
        super().__init__()
        self.coloured = coloured

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [
            Segment(text, style and _reduced(style, self.coloured), control)
            for text, style, control in segments
        ]


@lru_cache(maxsize=4096)
def _reduced(style: Style, coloured: bool) -> Style:
    if style.bgcolor and not style.bgcolor.is_default:
        return style + UNCOLOURED + Style(reverse=True, dim=False)
    if coloured and style.color:
        return style + Style(color=style.color.downgrade(ColorSystem.STANDARD))
    return style + UNCOLOURED
