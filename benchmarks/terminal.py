"""The real app in a pseudo-terminal (so not on Windows), for the benchmarks that time its screen."""

import contextlib
import os
import pty
import re
import select
import subprocess
import sys
import termios
import time
from collections.abc import Iterator
from pathlib import Path

# The screen counts as redrawn at the last byte before this much silence.
QUIET_SECONDS = 0.12
DOWN, UP, RIGHT, LEFT, PAGE_DOWN, F5 = "\x1b[B", "\x1b[A", "\x1b[C", "\x1b[D", "\x1b[6~", "\x1b[15~"


@contextlib.contextmanager
def app_on(folder: Path, output: Path) -> Iterator[tuple[int, int]]:
    """The terminal, and the app's process id."""
    terminal, inner = pty.openpty()
    termios.tcsetwinsize(inner, (24, 80))
    command = [sys.executable, "-m", "nwbtui", str(folder), "-o", str(output), "--no-llm"]
    environment = {**os.environ, "TERM": "xterm-256color"}
    app = subprocess.Popen(command, stdin=inner, stdout=inner, stderr=inner, env=environment)
    try:
        yield terminal, app.pid
    finally:
        app.terminate()
        app.wait()
        os.close(terminal)
        os.close(inner)


def press(terminal: int, key: str, quiet: float = QUIET_SECONDS) -> tuple[float, bytes]:
    began = time.perf_counter()
    os.write(terminal, key.encode())
    drawn, last = b"", began
    while select.select([terminal], [], [], quiet if drawn else 2)[0]:
        drawn += os.read(terminal, 1 << 16)
        last = time.perf_counter()
    return (last - began) * 1000, drawn


def press_until(terminal: int, key: str, sign: str, patience: float = 30) -> float:
    """Milliseconds until the pattern `sign` is drawn, for a screen that is never quiet."""
    while key and select.select([terminal], [], [], 0)[0]:
        os.read(terminal, 1 << 16)
    began, drawn = time.perf_counter(), b""
    os.write(terminal, key.encode())
    while not re.search(sign.encode(), drawn):
        if time.perf_counter() - began > patience:
            sys.exit(f"{sign!r} did not appear.")
        if select.select([terminal], [], [], 1)[0]:
            drawn += os.read(terminal, 1 << 16)
    return (time.perf_counter() - began) * 1000
