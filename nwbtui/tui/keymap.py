"""The user's own keys, by binding id."""

from textual.binding import Binding

_remapped: dict[str, str] = {}


def key_for(binding: Binding) -> str:
    """A binding's keys as the user has them, in the form of `Binding.key`."""
    return _remapped.get(binding.id or "", binding.key)
