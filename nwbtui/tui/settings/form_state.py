"""The settings that the app edits: what each would come to, and putting them into effect. It knows no widget."""

import asyncio
import os
import re
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple
from zoneinfo import available_timezones

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.settings import load_settings, rehearsal, save_settings, settings_folder, time_zone
from nwbtui.tui.state.backend import Backend
from nwbtui.tui.state.row import Recording

MODEL = ("provider", "name", "base_url")
PROVIDERS = ("none", "anthropic", "openai")
MOST_ZONES = 3
_KEY = re.compile(r"\bsk-[\w-]{16,}")
_SECRET_IN_URL = re.compile(r"(?<=://)[^/]*@|\?.*")

Texts = Mapping[str, str]


class Outlook(NamedTuple):
    """By setting: what it would come to, and why it cannot be saved."""

    effects: dict[str, str]
    refusals: dict[str, str]


class Preferences:
    """`output_given` is whether this run has an output folder of its own. `shown` is the highlighted recording."""

    def __init__(self, backend: Backend, output_given: bool, shown: Recording | None) -> None:
        self._backend, self._output_given, self._shown = backend, output_given, shown
        self._sources = [Path(path) for path, each in backend.recordings.items() if not each.is_nwb]
        self.saved: dict[str, str] = {}

    def read(self) -> None:
        settings = load_settings()
        values = settings.model_dump(include={"output_dir", "timezone", "lab", "institution"})
        values |= settings.model.model_dump(include=set(MODEL))
        values["base_url"] = _SECRET_IN_URL.sub("", values["base_url"] or "")
        self.saved = {name: _KEY.sub("", value or "") for name, value in values.items()}

    def foresee(self, texts: Texts) -> Outlook:
        """Goes through the real saving, so that what passes here will be saved."""
        with rehearsal():
            refusals = self._write(texts)
            return Outlook(self._effects(), refusals)

    async def save(self, texts: Texts) -> list[str]:
        """The answer is what the user should know of the outcome."""
        refusals = (await asyncio.to_thread(self.foresee, texts)).refusals
        if refusals := refusals or await asyncio.to_thread(self._write, texts):
            raise NwbtuiError("bad_settings", next(iter(refusals.values())))
        backend, settings = self._backend, await asyncio.to_thread(load_settings)
        output_dir = (
            backend.output_dir if self._output_given else await asyncio.to_thread(settings.output_folder)
        )
        remarks = ["The settings are saved."]
        if output_dir != backend.output_dir:
            remarks.append(f"Files that were begun or made stay in {backend.output_dir}.")
            remarks += ["Watching writes there too, until you start it again."] * backend.watching
        if settings.timezone and (recording := self._unzoned()) and recording.session:
            await backend.say(recording, recording.session, f"/timezone {settings.timezone}")
        await backend.take_settings(output_dir)
        return remarks

    def _unzoned(self) -> Recording | None:
        """The highlighted recording, if its start was read in this machine's zone for want of another."""
        session = self._shown.session if self._shown else None
        guessed = session and session.timezone_guessed
        return self._shown if guessed and not self._backend.timezone else None

    def _write(self, texts: Texts) -> dict[str, str]:
        """Save what changed. The answer is the reason for each setting that was refused."""
        from nwbtui.sessions.online import choose_model

        readers: dict[str, Callable[[str], str]] = {
            "output_dir": self._folder,
            "timezone": _zone,
            "provider": _provider,
        }
        values, refusals = {}, {}
        changed = [name for name, text in texts.items() if text != self.saved[name]]
        for name, text in texts.items():
            values[name] = text = text.strip()
            try:
                if _KEY.search(text):
                    raise NwbtuiError(
                        "bad_settings", f"That looks like an API key. It belongs in {_key_file()}."
                    )
                if text and name in changed and name in readers:
                    values[name] = readers[name](text)
            except NwbtuiError as error:
                refusals[name] = _words(error)
        accepted = [name for name in changed if name not in refusals]
        if changes := {name: values[name] or None for name in accepted if name not in MODEL}:
            save_settings(changes)
        if set(MODEL) & set(accepted) and not set(MODEL) & set(refusals):
            try:
                choose_model(values["provider"] or "none", values["name"], values["base_url"])
            except NwbtuiError as error:
                refusals["base_url"] = _words(error)
        return refusals

    def _folder(self, text: str) -> str:
        """In full, unless it begins with ~, as the next run may start in another folder."""
        from nwbtui.sessions.recordings import check_output_folder

        try:
            folder = Path(text).expanduser().resolve()
            nearest = next(each for each in (folder, *folder.parents) if each.exists())
        except (OSError, RuntimeError, ValueError, StopIteration):
            raise NwbtuiError(
                "bad_settings", "That is not the path of a folder that can be reached."
            ) from None
        if not nearest.is_dir():
            raise NwbtuiError("bad_settings", f"{nearest} is a file. Give a folder.")
        if not os.access(nearest, os.W_OK):
            raise NwbtuiError("bad_settings", f"You may not write to {nearest}. Give another folder.")
        try:
            for source in self._sources:
                check_output_folder(source, folder)
        except NwbtuiError as error:
            # Its remedy is a flag.
            raise NwbtuiError("bad_settings", str(error)) from None
        return text if text.startswith("~") else str(folder)

    def _effects(self) -> dict[str, str]:
        settings, backend = load_settings(), self._backend
        output = f"NWB files go to {settings.output_folder()}."
        if os.environ.get("OUTPUT_DIR"):
            output += " The variable OUTPUT_DIR says so, and comes before this setting."
        if self._output_given:
            output += f" This run keeps {backend.output_dir}, which it was opened with."
        zone = "With none, times are read in the zone that the recording implies, or else in this machine's."
        if settings.timezone:
            also = f"{recording.name} and of " if (recording := self._unzoned()) else ""
            zone = f"The start times of {also}new conversions are read in {settings.timezone}."
        if backend.timezone:
            zone += f" This run keeps {backend.timezone}, from --timezone."
        return {
            "output_dir": output,
            "timezone": zone,
            **dict.fromkeys(
                ("lab", "institution"), "Goes into each new file, unless the notes or you name another."
            ),
            **dict.fromkeys(MODEL, self._model_effect()),
        }

    def _model_effect(self) -> str:
        from nwbtui.sessions.online import model_for

        try:
            model = model_for("conversation")
        except NwbtuiError as error:
            return _words(error)
        if model is None:
            return "The model is off, and nothing is sent to one. Converting needs none."
        words = [model.disclosure]
        if model.lacks_key:
            words.append(f"It needs a key: put {model.provider.upper()}_API_KEY=… in {_key_file()}.")
        if not self._backend.use_model:
            words.append("--no-llm keeps it out of this run.")
        return model.redacted(" ".join(words))


def _key_file() -> Path:
    return settings_folder() / ".env"


def _words(error: NwbtuiError) -> str:
    return " ".join([str(error), *error.failure.remedies[:1]])


def _provider(text: str) -> str:
    if text.casefold() not in (*PROVIDERS, "off"):
        raise NwbtuiError("bad_settings", "Give none, anthropic or openai. A local server counts as openai.")
    return text.casefold().replace("off", "none")


def _zone(text: str) -> str:
    """A zone's name in any case, or its city alone."""
    wanted = text.casefold().replace(" ", "_")
    like = [zone for zone in _zones() if wanted in zone.casefold()]
    named = [zone for zone in like if zone.casefold() == wanted]
    named = named or [zone for zone in like if zone.casefold().endswith(f"/{wanted}")]
    if like and len(named) != 1:
        remedy = f"Did you mean {' or '.join((named or like)[:MOST_ZONES])}?"
        raise NwbtuiError("bad_timezone", f"{text!r} is not a time zone.", [remedy])
    return time_zone(named[0] if named else text).key


@cache
def _zones() -> list[str]:
    return sorted(available_timezones())
