"""Lists and mappings among a reader's options, which a recipe gives as such and a person types."""

import contextlib
import json
from collections.abc import Mapping
from pathlib import Path

from nwbtui.recordings.sources.model import Options
from nwbtui.recordings.sources.text_files import unusable

NONE = "none"


def _parsed(value: object) -> object:
    if isinstance(value, str) and value.startswith(("[", "{")):
        with contextlib.suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def listed(value: object) -> list[str]:
    """Typed as `a, b`."""
    if isinstance(value := _parsed(value), str):
        value = value.strip("[]").split(",")
    items = value if isinstance(value, list | tuple) else [value]
    return [name for item in items if (name := str(item).strip()) and name.lower() != NONE]


def pairs(path: Path, options: Options, key: str) -> dict[str, str]:
    """Typed as `a: one; b: two`."""
    value = _parsed(options.get(key) or {})
    if isinstance(value, str) and all(":" in part for part in value.strip("; ").split(";")):
        value = dict(part.split(":", 1) for part in value.strip("{}; ").split(";"))
    if not isinstance(value, Mapping):
        raise unusable(path, f"its `{key}` are not in pairs", "Give them as NAME: TEXT; NAME: TEXT.")
    return {str(name).strip(): str(text).strip() for name, text in value.items()}
