"""One of nwbtui's own commands in a child process, where a damaged file cannot take a server or the app down."""

import json
from typing import Any

from nwbtui.core.errors import FAILED, NwbtuiError
from nwbtui.core.processes import module_command
from nwbtui.core.public_json import Failure


def command_of(name: str, arguments: list[str]) -> list[str]:
    return module_command("nwbtui", name, "--json", *arguments)


def reply_of(output: bytes, file: str) -> Any:
    """The JSON that it printed about that file. Raises NwbtuiError if that is a failure, or if there is none."""
    try:
        reply = json.loads(output)
    except ValueError:
        message = f"A library stopped while it was reading {file}, which suggests that it is damaged."
        raise NwbtuiError("reader_crashed", message, ["Convert the recording again."], FAILED) from None
    if "error" in reply:
        raise NwbtuiError.of(Failure.model_validate(reply["error"]))
    return reply
