"""Which model each agent uses, if any, and what the user is told about it."""

import os
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from pydantic import ValidationError

from nwbtui.core.chat import AgentName
from nwbtui.core.errors import NwbtuiError, unreadable
from nwbtui.core.settings import ModelTable, load_settings, save_settings, settings_folder

DEFAULT_MODELS = {"anthropic": "claude-haiku-5-5", "openai": "gpt-6-luna"}
_OWN_URLS = {"anthropic": "https://api.anthropic.com", "openai": "https://api.openai.com/v1"}
_VARIABLES = {
    "provider": "LLM_PROVIDER",
    "name": "MODEL",
    "base_url": "BASE_URL",
    "temperature": "TEMPERATURE",
    "max_tokens": "MAX_TOKENS",
    "top_p": "TOP_P",
}
# A server that needs no key is often given a word such as "none" or "ollama", which is no secret.
_SHORTEST_SECRET = 8


@dataclass(frozen=True)
class ModelSetting:
    """`api` is "messages", "responses" or "chat"."""

    provider: str
    name: str
    base_url: str
    api: str
    temperature: float | None
    top_p: float | None
    max_tokens: int
    deadline_seconds: float
    key: str = field(repr=False)

    @property
    def label(self) -> str:
        return f"{self.provider} {self.name}"

    @property
    def host(self) -> str:
        return urlsplit(self.base_url).hostname or ""

    @property
    def local(self) -> bool:
        return self.host in ("localhost", "127.0.0.1", "::1")

    @property
    def lacks_key(self) -> bool:
        return not self.key and self.base_url == _OWN_URLS[self.provider]

    @property
    def disclosure(self) -> str:
        where = f"{self.host}, on this machine" if self.local else self.host
        return (
            "The text of the notes, this chat, metadata, file paths, errors, validation issues, alignments, the "
            f"recipe and the study's list of sessions are sent to {self.label} at {where}. "
            "Recorded samples are never sent."
        )

    def redacted(self, text: str) -> str:
        return text.replace(self.key, "[key]") if len(self.key) >= _SHORTEST_SECRET else text


def model_for(agent: AgentName) -> ModelSetting | None:
    """None until the user has chosen a provider. Raises NwbtuiError for a setting that cannot be used."""
    variables = environment()
    prefix = f"{agent.upper()}_AGENT_"
    own = {key: variables[prefix + name] for key, name in _VARIABLES.items() if prefix + name in variables}
    shared = load_settings().model.model_dump()
    own["provider"] = own.get("provider", shared["provider"]).lower()
    if own["provider"] == "none":
        return None
    if own["provider"] != shared["provider"]:
        # One provider's model and address mean nothing to another.
        shared |= {"name": None, "base_url": None, "api": None}
    table = _table(shared | own, {key: prefix + name for key, name in _VARIABLES.items()})
    provider = table.provider
    url = _url(table.base_url or variables.get(f"{provider.upper()}_BASE_URL") or _OWN_URLS[provider])
    openai_api = table.api or ("responses" if url == _OWN_URLS["openai"] else "chat")
    key = variables.get(f"{prefix}API_KEY") or variables.get(f"{provider.upper()}_API_KEY", "")
    if not (key.isascii() and key.isprintable()):
        message = f"The key for {provider} holds a line break or another character that no key has."
        raise NwbtuiError("bad_model_setting", message, ["Copy the key again."])
    return ModelSetting(
        **table.model_dump(exclude={"name", "base_url", "api"}),
        name=table.name or DEFAULT_MODELS[provider],
        base_url=url,
        api="messages" if provider == "anthropic" else openai_api,
        key=key,
    )


def choose_model(provider: str, model: str | None, base_url: str | None) -> None:
    """Save the shared setting. The provider "none" turns the model off."""
    chosen = {"provider": provider.strip().lower(), "name": model or None}
    chosen["base_url"] = _url(base_url) if base_url else None
    _table(chosen, {})
    moved = chosen["base_url"] != load_settings().model.base_url
    save_settings({"model": chosen | ({"api": None} if moved else {})})


def _table(values: dict[str, Any], names: dict[str, str]) -> ModelTable:
    try:
        return ModelTable.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        key = str(first["loc"][0])
        message = f"Cannot use {names.get(key, f'that {key}')}: {first['msg'].lower()}."
        raise NwbtuiError("bad_model_setting", message, ["Correct or remove it."]) from None


def _url(text: str) -> str:
    """The refusal does not repeat the address, which may hold a key."""
    try:
        parts = urlsplit(text.strip())
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        if usable and "@" not in parts.netloc and not parts.query:
            return text.strip().rstrip("/")
    except ValueError:
        pass
    raise NwbtuiError(
        "bad_model_setting",
        "The model's base URL must be an http or https address with no password or query in it.",
        ["Give it like this: http://localhost:11434/v1."],
    )


def environment() -> dict[str, str]:
    """The variables that are set, over those in the settings folder's .env file."""
    path = settings_folder() / ".env"
    saved: dict[str, str | None] = {}
    if os.path.isfile(path):  # noqa: PTH113 - unlike Path.is_file, this never raises
        from dotenv import dotenv_values

        try:
            saved = dotenv_values(path, encoding="utf-8-sig", interpolate=False)
        except (OSError, UnicodeError) as error:
            raise unreadable(path, error) from None
    pairs = (*saved.items(), *os.environ.items())
    return {name: value.strip() for name, value in pairs if value and value.strip()}
