"""Python literals in files, such as a NumPy header, read from any thread and never run."""

import ast
import threading
from contextlib import suppress
from typing import Any

_PARSING = threading.Lock()


def read_literal(text: str) -> Any:
    """Some releases of Python 3.11 raise SystemError when two threads parse at once. Ours take turns, and a
    clash with a library's thread is tried again."""
    with _PARSING:
        with suppress(SystemError):
            return ast.literal_eval(text)
        return ast.literal_eval(text)
