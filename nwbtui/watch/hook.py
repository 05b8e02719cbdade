"""The lab's own command, run when a recording is done or needs a person."""

import contextlib
import json
import logging
import os
import shlex
import subprocess
import sys
import tempfile
import time
from typing import IO

import psutil

from nwbtui.core.errors import NwbtuiError, cause_of
from nwbtui.core.public_json import Result

log = logging.getLogger(__name__)
_LAST_BYTES = 300
_SECONDS_AT_STOP = 5


class Hook:
    def __init__(self, command: str | list[str] | None, seconds: float) -> None:
        self._words = _words(command) if isinstance(command, str) else command
        self._seconds = seconds
        self._running: dict[subprocess.Popen[bytes], tuple[float, IO[bytes]]] = {}

    def start(self, result: Result) -> None:
        """Files stand in for pipes, so that a command that never reads, or never stops talking, holds up nobody."""
        if not self._words:
            return
        try:
            with tempfile.TemporaryFile() as given, contextlib.ExitStack() as on_failure:
                given.write(json.dumps(result.model_dump()).encode() + b"\n")
                given.seek(0)
                said = on_failure.enter_context(tempfile.TemporaryFile())
                process = subprocess.Popen(self._words, stdin=given, stdout=said, stderr=said)
                on_failure.pop_all()
            self._running[process] = time.monotonic() + self._seconds, said
        except (OSError, ValueError) as error:
            log.warning("Cannot run the hook %s: %s.", self._words[0], cause_of(error))

    def tend(self, out_of_time: bool = False) -> None:
        for process, (deadline, said) in list(self._running.items()):
            if process.poll() is None:
                if time.monotonic() < deadline and not out_of_time:
                    continue
                with contextlib.suppress(psutil.Error):
                    for child in psutil.Process(process.pid).children(recursive=True):
                        with contextlib.suppress(psutil.Error):
                            child.kill()
                process.kill()
                process.wait()
                log.warning("The hook ran out of time, and was ended.")
            elif process.returncode:
                said.seek(max(0, said.seek(0, os.SEEK_END) - _LAST_BYTES))
                last = said.read(_LAST_BYTES).decode(errors="replace").strip()
                log.warning("The hook ended with status %s. %s", process.returncode, last)
            said.close()
            del self._running[process]

    def close(self) -> None:
        deadline = time.monotonic() + _SECONDS_AT_STOP
        while self._running:
            time.sleep(0.02)
            self.tend(time.monotonic() > deadline)


def _words(command: str) -> list[str]:
    words = shlex.shlex(command, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if sys.platform == "win32":
        # There, a backslash and an apostrophe are parts of a path.
        words.quotes, words.escape = '"', ""
    try:
        return list(words)
    except ValueError as error:
        remedy = "Close its quotes, or put it in a script."
        raise NwbtuiError(
            "bad_hook", f"Cannot use the hook {command!r}: {cause_of(error)}.", [remedy]
        ) from None
