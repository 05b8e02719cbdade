"""The user's own keys, by binding id, and the check that they can all work."""

import difflib
import importlib
import inspect
import pkgutil
import string
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import combinations, product
from typing import Any

from textual.app import App
from textual.binding import Binding
from textual.dom import DOMNode
from textual.events import Key
from textual.keys import Keys, _character_to_key, key_to_character
from textual.screen import Screen

import nwbtui.tui
from nwbtui.core.public_json import Failure
from nwbtui.core.settings import settings_folder

MODIFIERS = {"alt", "ctrl", "shift"}
SPELLINGS = {"esc": "escape", "return": "enter", "pgup": "pageup", "pgdn": "pagedown", "del": "delete"}
# A terminal sends the same bytes for both.
TWINS = {"ctrl+i": "tab", "ctrl+m": "enter", "ctrl+h": "backspace", "ctrl+left_square_bracket": "escape"}
NAMES = {
    *(key.value for key in Keys if key.value.isalnum() and key.value != "any"),
    *map(_character_to_key, string.punctuation + " "),
}

Keymap = dict[str, str]

_remapped: Keymap = {}


def key_for(binding: Binding) -> str:
    """A binding's keys as the user has them, in the form of `Binding.key`."""
    return _remapped.get(binding.id or "", binding.key)


def adopt(keymap: Keymap) -> None:
    _remapped.clear()
    _remapped.update(keymap)


def read_keymap(table: Mapping[str, Any]) -> tuple[Keymap, list[Failure]]:
    """The entries of [keys] that name real keys. Quick, as it looks at no screen."""
    keymap, failures = {}, []
    for name, value in _entries(table):
        try:
            keymap[name] = ",".join(dict.fromkeys(map(_key_name, _listed(value))))
        except ValueError as error:
            failures.append(_refusal(name, str(error)))
    return keymap, failures


def check_keymap(wanted: Keymap) -> tuple[Keymap, list[Failure]]:
    """The entries that can work. Slow, as it imports every screen."""
    known, keymap, failures = all_bindings(), {}, []
    for name, keys in wanted.items():
        if name not in known:
            [nearest] = difflib.get_close_matches(name, known, n=1, cutoff=0)
            failures.append(_refusal(name, f"no action has that id; the nearest is {nearest}"))
        elif known[name].priority and _typed(keys) and not _typed(known[name].key):
            failures.append(_refusal(name, "it works while you type, so it needs a key that is not text"))
        else:
            keymap[name] = keys
    # An action that goes back to its own keys may clash in its turn.
    while clash := next(_clashes(keymap), None):
        name, key, other = clash
        failures.append(_refusal(name, f"{key} is taken by {other} in the same screen"))
        del keymap[name]
    return keymap, failures


def all_bindings() -> dict[str, Binding]:
    """Every binding of the app that has an id, as it is before remapping."""
    found = {each.id: each for owner in _owners() for each in _bindings(owner) if each.id}
    return dict(sorted(found.items()))


def _entries(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """TOML reads an unquoted `pane.chat` as a table within the table."""
    for name, value in table.items():
        if isinstance(value, Mapping):
            yield from _entries(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _listed(value: Any) -> list[str]:
    if isinstance(value, str):
        return [value] if value == "," else value.split(",")
    if isinstance(value, list) and value and all(isinstance(each, str) for each in value):
        return value
    raise ValueError('it needs keys in quotes, such as "g,ctrl+g"')


def _key_name(written: str) -> str:
    written = written.strip()
    *held, base = [written] if len(written) == 1 else written.lower().split("+")
    if held == ["shift"] and len(base) == 1 and base.isalpha():
        return base.upper()
    if len(base) == 1 and base.isprintable():
        base = _character_to_key(base)
    base = SPELLINGS.get(base, base)
    if not set(held) <= MODIFIERS or not (base in NAMES or (len(base) == 1 and base.isalnum())):
        raise ValueError(f"there is no key {written!r}")
    name = "+".join([*sorted(set(held)), base])
    if name in TWINS:
        raise ValueError(f"a terminal cannot tell {written} from {TWINS[name]}")
    return name


def _typed(keys: str) -> bool:
    return any(Key(key, key_to_character(key)).is_printable for key in keys.split(","))


def _refusal(name: str, cause: str) -> Failure:
    return Failure(
        code="bad_key",
        message=f"Cannot use {name} under [keys] in {settings_folder() / 'settings.toml'}: {cause}.",
        remedies=["Correct or remove that line. `nwbtui keys` lists the ids and their keys."],
    )


@cache
def _owners() -> list[type[DOMNode]]:
    modules = pkgutil.walk_packages(nwbtui.tui.__path__, "nwbtui.tui.")
    return [
        each
        for module in modules
        for _, each in inspect.getmembers(importlib.import_module(module.name), inspect.isclass)
        if issubclass(each, DOMNode) and each.__module__ == module.name
    ]


@cache
def _bindings(owner: type[DOMNode]) -> list[Binding]:
    """A class's own bindings, and those that it inherits and does not replace."""
    found: list[Binding] = []
    for base in owner.__mro__:
        taken = {key for each in found for key in each.key.split(",")}
        for each in vars(base).get("BINDINGS", ()):
            binding = each if isinstance(each, Binding) else Binding(*each)
            if not set(binding.key.split(",")) <= taken:
                found.append(binding)
    return found


def _inside(owner: type[DOMNode]) -> set[type[DOMNode]]:
    """What may have the keys within a screen or widget: the widgets that its methods name, and theirs."""
    if issubclass(owner, App):
        return {*_owners()} - {owner}
    found, waiting = {owner}, [owner]
    while waiting:
        bases = [base for base in waiting.pop().__mro__ if base in _owners()]
        for method in (each for base in bases for each in vars(base).values() if inspect.isfunction(each)):
            for named in map(method.__globals__.get, method.__code__.co_names):
                is_node = inspect.isclass(named) and issubclass(named, DOMNode)
                if named and is_node and not issubclass(named, Screen | App) and named not in found:
                    found.add(named)
                    waiting.append(named)
    return found - {owner}


@cache
def _rivals() -> list[tuple[Binding, Binding]]:
    """Pairs that can hear the same key press, without those that share a key by design."""
    pairs: list[tuple[Binding, Binding]] = []
    for owner in _owners():
        own = _bindings(owner)
        inner = [each for widget in sorted(_inside(owner), key=str) for each in _bindings(widget)]
        # One of Textual's own bindings has no id, and matters only where it would win.
        pairs += combinations([each for each in own if each.id], 2)
        pairs += [
            (outer, each)
            for outer, each in product(own, inner)
            if (outer.id and each.id) or (each.id if outer.priority else outer.id)
        ]
    return [
        (one, other)
        for one, other in dict.fromkeys(pairs)
        if one.id != other.id and set(one.key.split(",")).isdisjoint(other.key.split(","))
    ]


def _clashes(keymap: Keymap) -> Iterator[tuple[str, str, str]]:
    """An id, the key that it newly asks for, and what else has that key."""
    for pair in _rivals():
        for one, other in (pair[::-1], pair):
            if one.id in keymap:
                asked = set(keymap[one.id].split(",")) - set(one.key.split(","))
                for key in sorted(asked & set(keymap.get(other.id or "", other.key).split(","))):
                    yield one.id, key, other.id or f'"{other.description or other.action}"'
