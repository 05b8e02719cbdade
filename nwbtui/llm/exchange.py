"""What goes to a model and what comes back, in a form that is the same for every provider."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from nwbtui.core.chat import Tokens

Ending = Literal["done", "too_long", "refused", "cut", "failed"]
# Is given all of a reply's text so far, which starts afresh with each try.
Listener = Callable[[str], None]


class ModelFailure(Exception):
    """The message is a clause that says why, and holds no key."""


class Said(NamedTuple):
    role: Literal["user", "assistant"]
    text: str


class Tool(NamedTuple):
    name: str
    description: str
    parameters: dict[str, Any]


class Call(NamedTuple):
    """`arguments` is JSON as the model wrote it, so it may not parse."""

    id: str
    name: str
    arguments: str


@dataclass
class Reply:
    """`raw` is the reply in the provider's own form, which must go back with the results of its calls.

    `reason` is the server's own, where it says that the reply failed.
    """

    text: str = ""
    calls: list[Call] = field(default_factory=list)
    ending: Ending = "cut"
    reason: str = ""
    raw: list[Any] = field(default_factory=list)
    tokens: Tokens = field(default_factory=Tokens)


class Answered(NamedTuple):
    """A reply's calls, with one result each."""

    reply: Reply
    results: list[str]

    @property
    def pairs(self) -> list[tuple[Call, str]]:
        return list(zip(self.reply.calls, self.results, strict=True))


class Prompt(NamedTuple):
    instructions: str
    turns: Sequence[Said | Answered]
    tools: Sequence[Tool] = ()
    schema: dict[str, Any] | None = None


def object_of(**properties: dict[str, Any]) -> dict[str, Any]:
    """A JSON schema in the strict form that every provider takes."""
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }
