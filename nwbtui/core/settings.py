"""Where nwbtui keeps its files, and the settings file."""

import contextlib
import os
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import platformdirs
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from nwbtui.core.atomic_files import write_whole
from nwbtui.core.errors import NwbtuiError, unreadable, unwritable

Preset = Literal["fast", "balanced", "small"]

# During a rehearsal, each text that would have been saved.
_drafts: ContextVar[list[str] | None] = ContextVar("drafts", default=None)


def settings_folder() -> Path:
    return _home() or platformdirs.user_config_path("nwbtui", appauthor=False)


def state_folder() -> Path:
    return _home() or platformdirs.user_data_path("nwbtui", appauthor=False)


def settings_file() -> Path:
    return settings_folder() / "settings.toml"


def _home() -> Path | None:
    home = os.environ.get("NWBTUI_HOME")
    return Path(home).expanduser().absolute() if home else None


def time_zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        remedy = "Give an IANA name, such as Europe/Berlin or America/New_York."
        raise NwbtuiError("bad_timezone", f"{name!r} is not a time zone.", [remedy]) from None


class ModelTable(BaseModel):
    """The language model that the agents share. A key has no place here."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    provider: Literal["anthropic", "openai", "none"] = "none"
    name: str | None = None
    base_url: str | None = None
    api: Literal["responses", "chat"] | None = None
    temperature: float | None = Field(None, ge=0, le=2)
    top_p: float | None = Field(None, gt=0, le=1)
    max_tokens: int = Field(4096, gt=0)
    deadline_seconds: float = Field(90, gt=0)


class Limits(BaseModel):
    """What a conversion may take from a machine that is also recording."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    jobs: int | None = Field(None, ge=1)
    cores: int | None = Field(None, ge=1)
    megabytes_per_second: float | None = Field(None, gt=0)
    upload_megabytes_per_second: float | None = Field(None, gt=0)
    reserve_gigabytes: float | None = Field(None, ge=0)
    low_priority: bool = True
    pause_while_recording: bool = True


class WatchTable(BaseModel):
    """How a watcher tells that a recording is finished, and what it does then."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    settle_seconds: float = Field(60, ge=0)
    patience_seconds: float | None = Field(None, ge=0)
    jobs: int = Field(1, ge=1)
    poll: bool = False
    poll_seconds: float = Field(10, gt=0)
    hook: str | list[str] | None = None
    hook_seconds: float = Field(60, gt=0)


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    version: Literal[1] = 1
    output_dir: str | None = None
    timezone: str | None = None
    lab: str | None = None
    institution: str | None = None
    compression: Preset = "balanced"
    encoding: str | None = None
    theme: str = "dark"
    ascii: bool | None = None
    # The app checks these, so that a slip in one key stops no command.
    keys: dict[str, Any] = {}
    path_patterns: list[str] = []
    model: ModelTable = ModelTable()
    limits: Limits = Limits()
    watch: WatchTable = WatchTable()

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str | None) -> str | None:
        try:
            return name and time_zone(name).key
        except NwbtuiError as error:
            raise ValueError(str(error).rstrip(".")) from None

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            b"a".decode(name or "ascii", "replace")
        except (LookupError, ValueError):
            raise ValueError(f"{name!r} is not an encoding; give one such as cp1250 or shift_jis") from None
        return name

    def output_folder(self, given: Path | None = None) -> Path:
        chosen = given or os.environ.get("OUTPUT_DIR") or self.output_dir or Path.home() / "NWB"
        return Path(chosen).expanduser().resolve()


def load_settings() -> Settings:
    """The file is parsed again only when its text has changed, so the answer is shared: never change it."""
    path = settings_file()
    return _checked(path, _text_of(path))


def save_settings(changes: Mapping[str, Any]) -> None:
    """Change some settings, and keep the rest of the file with its comments.

    A mapping changes keys within a table, and None removes a key.
    """
    import tomlkit

    # Resolved, so that a link to the file stays a link.
    path = settings_file().resolve()
    text = _text_of(path)
    _checked(path, text)
    document = tomlkit.parse(text)
    _merge(document, changes)
    text = tomlkit.dumps(document)
    _checked(path, text)
    if (drafts := _drafts.get()) is not None:
        drafts.append(text)
        return
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise unwritable(path, error) from None
    write_whole(path, text.encode())


@contextlib.contextmanager
def rehearsal() -> Iterator[None]:
    """Within this, and on this thread only, saving writes nothing and loading gives what was "saved"."""
    token = _drafts.set([])
    try:
        yield
    finally:
        _drafts.reset(token)


def _merge(table: dict[str, Any], changes: Mapping[str, Any]) -> None:
    for key, value in changes.items():
        if value is None:
            table.pop(key, None)
        elif isinstance(value, Mapping):
            table.setdefault(key, {})
            _merge(table[key], value)
        else:
            table[key] = value


def _text_of(path: Path) -> str:
    if drafts := _drafts.get():
        return drafts[-1]
    try:
        return path.read_text(encoding="utf-8-sig")
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except (OSError, UnicodeError) as error:
        raise unreadable(path, error) from None


@lru_cache(maxsize=4)
def _checked(path: Path, text: str) -> Settings:
    try:
        values = tomllib.loads(text)
        return Settings.model_validate(values)
    except tomllib.TOMLDecodeError as error:
        cause = str(error)
    except ValidationError as error:
        first = error.errors()[0]
        # Pydantic adds places in a list and the names of types, which are no keys of the file.
        keys = _keys_in(values, first["loc"])
        reason = "not a setting" if first["type"] == "extra_forbidden" else first["msg"]
        cause = f"{'.'.join(keys)}: {reason.removeprefix('Value error, ')} (at line {_line_of(keys, text)})"
    raise NwbtuiError("bad_settings", f"Cannot use {path}: {cause}.", ["Correct or remove that line."])


def _keys_in(table: Any, place: Sequence[str | int]) -> list[str]:
    """As many of the keys that lead to a place as the table has."""
    if not place or not isinstance(table, dict) or place[0] not in table:
        return []
    return [str(place[0]), *_keys_in(table[place[0]], place[1:])]


def _line_of(keys: list[str], text: str) -> int:
    """The line after the longest whole beginning of the file that lacks the key, as tomllib tells no places."""
    lines, without = text.split("\n"), 0
    for length in range(1, len(lines) + 1):
        with contextlib.suppress(tomllib.TOMLDecodeError):
            if _keys_in(tomllib.loads("\n".join([*lines[:length], ""])), keys) == keys:
                break
            without = length
    return without + 1
