"""What the parser of one kind of value hands back."""

from typing import NamedTuple


class Reading(NamedTuple):
    """A value in NWB's form, or the `choices` that an ambiguous text leaves."""

    value: str | list[str] | None = None
    choices: tuple[str, ...] = ()
    warning: str | None = None


class Unusable(ValueError):
    """Text that cannot be understood. The message is a clause that says why."""

    def __init__(self, reason: str, suggestion: str | None = None) -> None:
        super().__init__(reason)
        self.suggestion = suggestion


class Impossible(Unusable):
    """Text that is understood and cannot be true."""
