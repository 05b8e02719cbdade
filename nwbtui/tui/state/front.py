"""What the app hands down to the chat."""

from nwbtui.core.front import Key
from nwbtui.tui import keys


def chat_keys() -> dict[str, Key]:
    """The keys that work while typing, as the user has them."""
    every = {each.id: Key(keys.key_of(each.id), each.tooltip) for each in keys.COMMANDS if each.id}
    return {name: key for name, key in every.items() if len(key.name) > 1}
