"""Themes, read from one TOML file each."""

import tomllib
from pathlib import Path

from textual.color import Color, ColorParseError
from textual.theme import Theme

from nwbtui.core.errors import cause_of
from nwbtui.core.shapes import Failure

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


def themes_folder() -> Path:
    """A wheel carries the themes inside the package; a checkout has them beside it."""
    package = Path(__file__).resolve().parents[1]
    installed = package / "_themes"
    return installed if installed.is_dir() else package.parent / "themes"


def load_themes(folder: Path) -> tuple[dict[str, Theme], list[Failure]]:
    """The themes that load, by name, and why each of the others does not."""
    themes, failures = {}, []
    for path in sorted(folder.glob("[!.]*.toml")):
        try:
            themes[path.stem] = _theme(path)
        except (OSError, ValueError) as error:
            message = f"Cannot use the theme {path}: {cause_of(error)}."
            failures.append(Failure(code="bad_theme", message=message, remedies=["Correct or remove it."]))
    return themes, failures


def _theme(path: Path) -> Theme:
    document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    dark, colors = document.get("dark"), document.get("colors")
    if not isinstance(dark, bool) or not isinstance(colors, dict):
        raise ValueError("it needs `dark = true` or `dark = false`, and a [colors] table")
    for name in COLORS:
        try:
            Color.parse(str(colors.get(name)))
        except ColorParseError:
            raise ValueError(f'{name} must be a colour, such as "#5fb3f0"') from None
    return Theme(name=path.stem, dark=dark, **{name: colors[name] for name in COLORS})
