"""Where nwbtui keeps its files, and the settings file."""

import os
import re
import tomllib
from pathlib import Path
from typing import Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import platformdirs
from pydantic import BaseModel, ConfigDict, ValidationError, field_validator

from nwbtui.core.errors import NwbtuiError, unreadable


def settings_folder() -> Path:
    return _home() or platformdirs.user_config_path("nwbtui", appauthor=False)


def state_folder() -> Path:
    return _home() or platformdirs.user_data_path("nwbtui", appauthor=False)


def _home() -> Path | None:
    home = os.environ.get("NWBTUI_HOME")
    return Path(home).expanduser().absolute() if home else None


def time_zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        remedy = "Give an IANA name, such as Europe/Berlin or America/New_York."
        raise NwbtuiError("bad_timezone", f"{name!r} is not a time zone.", [remedy]) from None


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    version: Literal[1] = 1
    output_dir: str | None = None
    timezone: str | None = None
    theme: str = "dark"
    path_patterns: list[str] = []

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str | None) -> str | None:
        try:
            return name and time_zone(name).key
        except NwbtuiError as error:
            raise ValueError(str(error).rstrip(".")) from None

    def output_folder(self, given: Path | None = None) -> Path:
        chosen = given or os.environ.get("OUTPUT_DIR") or self.output_dir or Path.home() / "NWB"
        return Path(chosen).expanduser().resolve()


def load_settings() -> Settings:
    path = settings_folder() / "settings.toml"
    try:
        text = path.read_text(encoding="utf-8-sig")
    except (FileNotFoundError, NotADirectoryError):
        return Settings()
    except (OSError, UnicodeError) as error:
        raise unreadable(path, error) from None
    try:
        return Settings.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        cause = str(error)
    except ValidationError as error:
        first = error.errors()[0]
        key = str(first["loc"][-1])
        found = re.search(rf"^[ \t\[]*{re.escape(key)}\b", text, re.MULTILINE)
        line = f" (at line {text.count(chr(10), 0, found.start()) + 1})" if found else ""
        reason = "not a setting" if first["type"] == "extra_forbidden" else first["msg"]
        cause = f"{key}: {reason.removeprefix('Value error, ')}{line}"
    raise NwbtuiError("bad_settings", f"Cannot use {path}: {cause}.", ["Correct or remove that line."])
