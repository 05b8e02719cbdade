"""What every tool has in common: its hints, a reply of bounded size, and failures that say what to do."""

import asyncio
import functools
import inspect
import json
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any, ClassVar, Self, TypeVar

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from nwbtui.core.board import MOST_TEXT_CHARACTERS
from nwbtui.core.errors import NwbtuiError, unexpected
from nwbtui.core.logs import current_log
from nwbtui.core.public_json import Shape
from nwbtui.core.text import printable

MOST_ITEMS = 100
MOST_CHARACTERS = 40_000

Offset = Annotated[int, Field(ge=0, description="How many to skip: the number that you have had so far.")]
Function = TypeVar("Function", bound=Callable[..., Any])

READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)


def changes(*, destructive: bool, idempotent: bool, online: bool = False) -> ToolAnnotations:
    """`online` is for work that may consult a language model or a registry, where the user has set one up."""
    return ToolAnnotations(
        read_only_hint=False, destructive_hint=destructive, idempotent_hint=idempotent, open_world_hint=online
    )


class Reply(Shape):
    may_shorten: ClassVar[bool] = True

    left_off: list[str] = Field(default=[], description="What was shortened to keep this reply small.")

    @classmethod
    def from_shape(cls, shape: Shape, **more: object) -> Self:
        return cls.model_validate(shape.model_dump() | more)

    def fitted(self) -> Self:
        """With its lists halved until it fits, and with text that UTF-8 can hold."""
        whole, most = self.model_dump(), MOST_ITEMS
        while True:
            left_off: list[str] = []
            short = _shortened(whole, most, "", left_off)
            short["left_off"] = list(dict.fromkeys(left_off))[:MOST_ITEMS]
            if most == 1 or not self.may_shorten or len(json.dumps(short)) <= MOST_CHARACTERS:
                return self.model_validate(short)
            most //= 2


def _shortened(value: Any, most: int, where: str, left_off: list[str]) -> Any:
    if isinstance(value, dict):
        return {
            printable(key): _shortened(each, most, f"{where}.{key}".lstrip("."), left_off)
            for key, each in value.items()
        }
    if isinstance(value, list):
        if len(value) > most:
            left_off.append(f"{where}: the last {len(value) - most} of {len(value)} items")
        return [_shortened(each, most, where, left_off) for each in value[:most]]
    if isinstance(value, str):
        if len(value) > MOST_TEXT_CHARACTERS:
            left_off.append(f"{where}: all after {MOST_TEXT_CHARACTERS} characters")
        return printable(value[:MOST_TEXT_CHARACTERS])
    return value


@contextmanager
def failing_as(kind: type[Exception], subject: str) -> Iterator[None]:
    """The SDK hides the text of any exception but its own."""
    try:
        yield
    except Exception as error:
        if isinstance(error, NwbtuiError):
            failure = error.failure
        else:
            logging.getLogger(__name__).exception("Failed on %s", subject)
            failure = unexpected(subject, error, current_log()).failure
        # A message can quote a value of any length, which must not push the remedies out.
        lines = [f"{failure.message[:MOST_TEXT_CHARACTERS]} ({failure.code})", *failure.remedies]
        raise kind(printable("\n- ".join(lines))) from None


def tool(server: MCPServer, title: str, hints: ToolAnnotations) -> Callable[[Function], Function]:
    """Offer a function that gives a Reply. Its docstring is its description, and a plain one runs in a thread."""

    def offer(function: Function) -> Function:
        @functools.wraps(function)
        async def call(**arguments: object) -> Reply:
            with failing_as(ToolError, function.__name__):
                if inspect.iscoroutinefunction(function):
                    reply = await function(**arguments)
                else:
                    reply = await asyncio.to_thread(function, **arguments)
                return await asyncio.to_thread(reply.fitted)

        description = " ".join((function.__doc__ or "").split())
        server.add_tool(call, title=title, description=description, annotations=hints, structured_output=True)
        return function

    return offer
