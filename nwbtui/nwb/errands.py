"""Short jobs on one NWB file, each in a process of its own: JSON on standard input, JSON on standard output."""

import contextlib
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from nwbtui.core.errors import NwbtuiError, unexpected
from nwbtui.core.shapes import Shape


def _validate(path: Path) -> Shape:
    from nwbtui.nwb.validate import validate

    return validate(path)


def _examine(path: Path, parts: list[dict[str, Any]]) -> Shape:
    from nwbtui.nwb.interfaces.examination import examine

    return examine(parts)


ERRANDS: dict[str, Callable[..., Shape]] = {"validate": _validate, "examine": _examine}


def main() -> None:
    name, path, arguments = json.load(sys.stdin)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            reply = {"reply": ERRANDS[name](Path(path), **arguments).model_dump()}
    except Exception as error:
        failure = error if isinstance(error, NwbtuiError) else unexpected(path, error)
        reply = {"error": failure.failure.model_dump()}
    json.dump(reply, sys.stdout)


if __name__ == "__main__":
    main()
