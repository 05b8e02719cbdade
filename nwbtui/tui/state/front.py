"""What the app hands down to the chat."""

from nwbtui.core.front import Key
from nwbtui.tui import keys


def chat_keys() -> dict[str, Key]:
    """As the user has them. Each works while typing, or is the study's and comes after the key that goes there."""
    every = {each.id: Key(keys.key_of(each.id), each.tooltip) for each in keys.COMMANDS if each.id}
    back = every["study"].name
    of_study = {each.id: every[each.id] for each in keys.STUDY_ACTIONS if each.id}
    typing = {name: key for name, key in every.items() if len(key.name) > 1}
    return typing | {name: key._replace(name=f"{back}, then {key.name},") for name, key in of_study.items()}
